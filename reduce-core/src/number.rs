//! What the built-ins need from a number: an order, and a wider type to accumulate in.

use half::{bf16, f16};
use num_complex::Complex;
use reduce_derive::device;

use crate::Reducible;
use crate::monoid::Merge;
use crate::monoid::operators::{Product, Sum};

/// A scalar in the order of `min` and `max`: NaN wins either contest, and -0 is below +0.
#[device]
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no built-in order",
    note = "numbers and `bool` have one: use `min_by_key` or `max_by_key` with such a key"
)]
pub trait Ordered: Reducible {
    /// The identity of `greater`.
    const LEAST: Self;

    /// The identity of `lesser`.
    const GREATEST: Self;

    /// The winner of `min`.
    fn lesser(self, other: Self) -> Self;

    /// The winner of `max`.
    fn greater(self, other: Self) -> Self;

    /// Whether `winner`, the lesser or greater of `self` and a rival, is the rival and no tie.
    fn lost_to(self, winner: Self) -> bool;
}

macro_rules! totally_ordered {
    ($least:expr, $greatest:expr; $($ty:ty),+) => {$(
        #[device]
        impl Ordered for $ty {
            const LEAST: Self = $least;
            const GREATEST: Self = $greatest;

            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }

            fn greater(self, other: Self) -> Self {
                self.max(other)
            }

            fn lost_to(self, winner: Self) -> bool {
                self != winner
            }
        }
    )+};
}

totally_ordered!(false, true; bool);
totally_ordered!(Self::MIN, Self::MAX; u8, u16, u32, u64, u128, usize);
totally_ordered!(Self::MIN, Self::MAX; i8, i16, i32, i64, i128, isize);

macro_rules! ordered_floats {
    ($($ty:ty),+) => {$(
        #[device]
        impl Ordered for $ty {
            const LEAST: Self = Self::NEG_INFINITY;
            const GREATEST: Self = Self::INFINITY;

            fn lesser(self, other: Self) -> Self {
                self.ieee_minimum(other)
            }

            fn greater(self, other: Self) -> Self {
                self.ieee_maximum(other)
            }

            fn lost_to(self, winner: Self) -> bool {
                !self.is_nan() & (self.to_bits() != winner.to_bits())
            }
        }
    )+};
}

ordered_floats!(f16, bf16, f32, f64);

/// The CPU's side of `Primitive::Minimum` and `Primitive::Maximum`, free of branches.
trait Extremes {
    fn ieee_minimum(self, other: Self) -> Self;

    fn ieee_maximum(self, other: Self) -> Self;
}

macro_rules! native_extremes {
    ($($ty:ty),+) => {$(
        impl Extremes for $ty {
            /// The two selections agree unless the operands tie or one is NaN. Then each gives
            /// one operand, and their bits together are -0 or a NaN.
            #[inline(always)]
            fn ieee_minimum(self, other: Self) -> Self {
                let a = if self < other { self } else { other };
                let b = if other < self { other } else { self };
                Self::from_bits(a.to_bits() | b.to_bits())
            }

            /// Here a tie needs the bits that both have, and a NaN is set apart.
            #[inline(always)]
            fn ieee_maximum(self, other: Self) -> Self {
                let a = if self > other { self } else { other };
                let b = if other > self { other } else { self };
                let nan = if self.is_nan() | other.is_nan() { !0 } else { 0 };
                Self::from_bits(a.to_bits() & b.to_bits() | nan)
            }
        }
    )+};
}

native_extremes!(f32, f64);

macro_rules! half_extremes {
    ($($ty:ty),+) => {$(
        impl Extremes for $ty {
            /// Compares as integers: with the magnitude of a negative number inverted, they rank
            /// as the floats do.
            #[inline(always)]
            fn ieee_minimum(self, other: Self) -> Self {
                let invert = |bits: i16| bits ^ ((bits >> 15) & i16::MAX);
                let rank = |x: Self| match x.to_bits() & 0x7fff > Self::INFINITY.to_bits() {
                    true => i16::MIN,
                    false => invert(x.to_bits().cast_signed()),
                };
                Self::from_bits(invert(rank(self).min(rank(other))).cast_unsigned())
            }

            #[inline(always)]
            fn ieee_maximum(self, other: Self) -> Self {
                let negate = |x: Self| Self::from_bits(x.to_bits() ^ 0x8000);
                negate(negate(self).ieee_minimum(negate(other)))
            }
        }
    )+};
}

half_extremes!(f16, bf16);

/// `to_f32` in a form that vectorises. That of `half` looks for F16C on every call.
trait Half {
    fn to_f32_in_lanes(self) -> f32;
}

impl Half for f16 {
    #[inline(always)]
    fn to_f32_in_lanes(self) -> f32 {
        const ONE_EXPONENT: u32 = 1 << 23;
        const REBIAS: u32 = (127 - 15) * ONE_EXPONENT;
        const LEAST_NORMAL: f32 = f32::from_bits(REBIAS + ONE_EXPONENT);

        let bits = u32::from(self.to_bits());
        let (sign, magnitude) = ((bits & 0x8000) << 16, (bits & 0x7fff).cast_signed());
        let normal = (magnitude << 13).cast_unsigned() + REBIAS;
        // A subnormal is read as if it had a leading one, which is then taken away.
        let subnormal = f32::from_bits(normal + ONE_EXPONENT) - LEAST_NORMAL;
        let finite = if magnitude < 0x0400 { subnormal.to_bits() } else { normal };
        f32::from_bits(sign | (finite + if magnitude >= 0x7c00 { REBIAS } else { 0 }))
    }
}

impl Half for bf16 {
    #[inline(always)]
    fn to_f32_in_lanes(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }
}

/// A number, with the type that its sums and products accumulate in.
#[device]
pub trait Widen: Reducible {
    type Wide: Merge<Sum> + Merge<Product>;

    fn widen(self) -> Self::Wide;
}

/// `f32` and `f64`. They share one impl of `Widen`, so that rustc can infer the type of float
/// literals from that of their sum.
pub trait Real: Merge<Sum> + Merge<Product> + num_traits::Num {}

impl Real for f32 {}
impl Real for f64 {}

#[device]
impl<T: Real> Widen for T {
    type Wide = T;

    fn widen(self) -> T {
        self
    }
}

macro_rules! widen {
    ($wide:ty: $($ty:ty),+; |$x:ident| $widened:expr) => {$(
        #[device]
        impl Widen for $ty {
            type Wide = $wide;

            fn widen(self) -> $wide {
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
widen!(f32: f16, bf16; |x| x.to_f32_in_lanes());
widen!(Self: Complex<f32>, Complex<f64>; |x| x);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::bits;

    #[test]
    fn every_half_widens_as_the_half_crate_says() {
        for word in 0..=u16::MAX {
            let (a, b) = (f16::from_bits(word), bf16::from_bits(word));
            assert_eq!(bits(&a.to_f32_in_lanes()), bits(&a.to_f32()), "f16 {word:#x}");
            assert_eq!(bits(&b.to_f32_in_lanes()), bits(&b.to_f32()), "bf16 {word:#x}");
        }
    }

    #[test]
    fn extremes_follow_ieee_754() {
        let rising = [f32::NEG_INFINITY, -2.5, -1.0, -0.0, 0.0, 0.5, 3.0, f32::INFINITY];
        let values = || rising.into_iter().chain([f32::NAN, -f32::NAN]);
        for (a, b) in values().flat_map(|a| values().map(move |b| (a, b))) {
            let expected = match a.total_cmp(&b) {
                _ if a.is_nan() || b.is_nan() => [f32::NAN; 2],
                std::cmp::Ordering::Less => [a, b],
                _ => [b, a],
            };
            fn check<T: Ordered>(from: fn(f32) -> T, a: f32, b: f32, expected: [f32; 2]) {
                let found = [from(a).lesser(from(b)), from(a).greater(from(b))];
                assert_eq!(bits(&found), bits(&expected.map(from)), "{a} and {b}");
            }
            check(f16::from_f32, a, b, expected);
            check(bf16::from_f32, a, b, expected);
            check(f32::from, a, b, expected);
            check(f64::from, a, b, expected);
        }
    }
}
