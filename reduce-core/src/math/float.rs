//! The types that the functions take, and the format in which each is computed.

use half::{bf16, f16};
use reduce_derive::device;

use super::format::{Format, at_most};
use super::target::on_gpu;
use crate::number::Widen;

/// `f32`, `f64`, `f16` or `bf16`. A half float is computed as an `f32`, and then rounded once.
///
/// This trait is sealed.
pub trait Float: Computed {}

/// The conversions of a type to the format that it is computed in, and back.
#[device]
pub trait Computed: crate::Reducible {
    #[doc(hidden)]
    type Format: Format;

    #[doc(hidden)]
    fn into_format(x: Self) -> Self::Format;

    #[doc(hidden)]
    fn from_format(x: Self::Format) -> Self;
}

macro_rules! floats {
    ($($ty:ty: $format:ty, |$x:ident| $into:expr, $from:expr;)+) => {$(
        impl Float for $ty {}

        #[device]
        impl Computed for $ty {
            type Format = $format;

            fn into_format($x: Self) -> $format {
                $into
            }

            fn from_format($x: $format) -> Self {
                $from
            }
        }
    )+};
}

floats! {
    f32: f32, |x| x, x;
    f64: f64, |x| x, x;
    f16: f32, |x| x.to_wide(), nearest_f16(x);
    bf16: f32, |x| x.to_wide(), bf16::from_f32(x);
}

/// Computes `f16::from_f32` in a form that vectorises. The function of `half` looks for F16C on
/// every call.
#[device]
fn nearest_f16(x: f32) -> f16 {
    const LEAST_EXPONENT: u32 = 113 << 23;

    if on_gpu() {
        return f16::from_f32(x);
    }
    // The last place of this power of two is that of the result, so a sum with it rounds.
    let size = at_most(x.abs(), 65536.0);
    let exponent = (size.to_bits() & 0x7f80_0000).max(LEAST_EXPONENT);
    let places = (size + f32::from_bits(exponent + (13 << 23))).to_bits() & 0xfff;
    let magnitude = if x.is_nan() { 0x7e00 } else { ((exponent - LEAST_EXPONENT) >> 13) + places };
    f16::from_bits((magnitude | x.to_bits() >> 16 & 0x8000) as u16)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::bits;

    #[test]
    fn an_f32_rounds_as_the_half_crate_says() {
        // Every tie lies at a multiple of 2^12.
        for tie in (0..=u32::MAX).step_by(1 << 12) {
            for x in [tie.wrapping_sub(1), tie, tie + 1].map(f32::from_bits) {
                assert_eq!(bits(&nearest_f16(x)), bits(&f16::from_f32(x)), "{x:e}");
            }
        }
    }
}
