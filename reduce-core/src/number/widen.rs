//! The types that sums and products accumulate in.

use half::{bf16, f16};
use num_complex::Complex;
use reduce_derive::device;

use super::total::{CarrySum, Total};
use super::{Factor, Real};
use crate::Reducible;
use crate::algebra::fieldwise::{Fieldwise, Operator};
use crate::algebra::monoid::Merge;
use crate::reducers::Sum;

/// A term of a sum.
#[device]
pub trait Addend: Reducible {
    /// The type that the sum is given in.
    type Sum: Reducible;

    /// The type of the running sum.
    type Total: Total<Value = Self::Sum>;

    /// How a total of such terms merges field by field.
    const TOTAL_FIELDWISE: Fieldwise = <Self::Total as Merge<Sum>>::FIELDWISE;

    fn add_to_total(self, total: &mut Self::Total);
}

/// A number, or an array of numbers, with the type that its sums and products are given in.
#[device]
pub trait Widen: Addend<Sum = Self::Wide> {
    type Wide: Merge<Sum> + Factor;

    fn to_wide(self) -> Self::Wide;
}

#[device]
impl<T: Real> Addend for T {
    type Sum = T;
    type Total = T;

    fn add_to_total(self, total: &mut T) {
        *total = *total + self;
    }
}

#[device]
impl<T: Addend, const N: usize> Addend for [T; N] {
    type Sum = [T::Sum; N];
    type Total = [T::Total; N];
    const TOTAL_FIELDWISE: Fieldwise = T::TOTAL_FIELDWISE;

    fn add_to_total(self, totals: &mut Self::Total) {
        for i in 0..N {
            self[i].add_to_total(&mut totals[i]);
        }
    }
}

#[device]
impl<T: Real> Addend for Complex<T> {
    type Sum = Self;
    type Total = Self;

    fn add_to_total(self, total: &mut Self) {
        *total = *total + self;
    }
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
    ($wide:ty, $total:ty: $($ty:ty),+; |$x:ident, $sum:ident| $widened:expr, $add:expr, $fieldwise:expr) => {$(
        #[device]
        impl Addend for $ty {
            type Sum = $wide;
            type Total = $total;
            const TOTAL_FIELDWISE: Fieldwise = $fieldwise;

            fn add_to_total(self, $sum: &mut $total) {
                let $x = self.to_wide();
                $add;
            }
        }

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

const WRAPPING: Fieldwise = Fieldwise::Scalar(Operator::WrappingSum);

/// Fewer than 2^32 terms of up to 32 bits cannot wrap a `CarrySum`.
const NEVER_WRAPS: Fieldwise = Fieldwise::Struct(&[WRAPPING, Fieldwise::Constant]);

// One call has too few items to wrap a sum of such short integers, and only a merge joins two calls.
widen!(u64, CarrySum<u64>: bool, u8, u16; |x, sum| x as u64, sum.low = sum.low.wrapping_add(x), NEVER_WRAPS);
widen!(i64, CarrySum<i64>: i8, i16; |x, sum| x as i64, sum.low = sum.low.wrapping_add(x), NEVER_WRAPS);
widen!(u64, CarrySum<u64>: u32; |x, sum| x as u64, sum.add(x), NEVER_WRAPS);
widen!(i64, CarrySum<i64>: i32; |x, sum| x as i64, sum.add(x), NEVER_WRAPS);
widen!(u128, u128: u64, usize; |x, sum| x as u128, *sum = sum.wrapping_add(x), WRAPPING);
widen!(i128, i128: i64, isize; |x, sum| x as i128, *sum = sum.wrapping_add(x), WRAPPING);
widen!(u128, CarrySum<u128>: u128; |x, sum| x, sum.add(x), Fieldwise::SumWithCarry);
widen!(i128, CarrySum<i128>: i128; |x, sum| x, sum.add(x), Fieldwise::SumWithCarry);
widen!(f32, f32: f16, bf16; |x, sum| x.__to_f32_in_lanes(), *sum += x, Fieldwise::Opaque);

macro_rules! complex {
    ($($ty:ty),+) => {$(
        #[device]
        impl Widen for Complex<$ty> {
            type Wide = Self;

            fn to_wide(self) -> Self {
                self
            }
        }
    )+};
}

complex!(f32, f64);

/// Provides `to_f32` in a form that vectorises. The function of `half` looks for F16C on every
/// call.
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
        // A subnormal was read as if it had a leading one. The corrected value is the lesser only
        // for a subnormal.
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
