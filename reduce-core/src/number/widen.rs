//! The types that sums and products accumulate in.

use half::{bf16, f16};
use num_complex::Complex;
use reduce_derive::device;

use super::Real;
use crate::Reducible;
use crate::monoid::Merge;
use crate::reducers::{Product, Sum};

/// A number, or an array of numbers, with the type that its sums and products accumulate in.
#[device]
pub trait Widen: Reducible {
    type Wide: Merge<Sum> + Merge<Product>;

    fn to_wide(self) -> Self::Wide;
}

#[device]
impl<T: Real> Widen for T {
    type Wide = T;

    fn to_wide(self) -> T {
        self
    }
}

#[device]
impl<T: Widen, const N: usize> Widen for [T; N] {
    type Wide = [T::Wide; N];

    fn to_wide(self) -> Self::Wide {
        let mut wide = <Self::Wide as Merge<Sum>>::neutral();
        for i in 0..N {
            wide[i] = self[i].to_wide();
        }
        wide
    }
}

macro_rules! widen {
    ($wide:ty: $($ty:ty),+; |$x:ident| $widened:expr) => {$(
        #[device]
        impl Widen for $ty {
            type Wide = $wide;

            fn to_wide(self) -> $wide {
                let $x = self;
                $widened
            }
        }
    )+};
}

widen!(u64: bool, u8, u16, u32; |x| x as u64);
widen!(i64: i8, i16, i32; |x| x as i64);
widen!(u128: u64, usize; |x| x as u128);
widen!(i128: i64, isize; |x| x as i128);
widen!(f32: f16, bf16; |x| x.__to_f32_in_lanes());
widen!(Self: Complex<f32>, Complex<f64>; |x| x);

/// `to_f32` in a form that vectorises. That of `half` looks for F16C on every call.
trait Half {
    fn __to_f32_in_lanes(self) -> f32;
}

impl Half for f16 {
    /// No step has a subnormal `f32`, which is slow on many chips.
    #[inline(always)]
    fn __to_f32_in_lanes(self) -> f32 {
        const REBIAS: f32 = 1.0 / (1_u128 << 112) as f32;

        // With three ones above its exponent, an infinity or a NaN is one in an `f32` too.
        let bits = u32::from(self.to_bits()) << 16;
        let normal = f32::from_bits(bits >> 3 | 0x7000_0000) * REBIAS;
        // A subnormal was read as if it had a leading one. Only for one is this the lesser.
        let subnormal = normal + (normal - f16::MIN_POSITIVE.to_f32_const());
        let magnitude = if subnormal < normal { subnormal } else { normal };
        f32::from_bits(magnitude.to_bits() | bits & 0x8000_0000)
    }
}

impl Half for bf16 {
    #[inline(always)]
    fn __to_f32_in_lanes(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::bits;

    #[test]
    fn every_half_widens_as_the_half_crate_says() {
        for word in 0..=u16::MAX {
            let (a, b) = (f16::from_bits(word), bf16::from_bits(word));
            assert_eq!(bits(&a.__to_f32_in_lanes()), bits(&a.to_f32()), "f16 {word:#x}");
            assert_eq!(bits(&b.__to_f32_in_lanes()), bits(&b.to_f32()), "bf16 {word:#x}");
        }
    }
}
