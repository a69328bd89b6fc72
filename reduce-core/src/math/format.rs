//! The operations on the bits of `f32` and `f64` that the algorithms need.
//!
//! An integer travels as a *shifted* float, its sum with `SHIFTER`. The addition rounds to an
//! integer and leaves that in the low bits, and unlike a conversion it vectorises on every
//! instruction set.

use reduce_derive::device;

use super::constants::Constants;
use super::turns::Turns;

/// A constant for `f32`, and its counterpart for `f64`.
pub type PerFormat = (f64, f64);

/// Returns `2^single` for `f32`, and `2^double` for `f64`.
pub const fn powers(single: i64, double: i64) -> PerFormat {
    (f64::from_bits(((1023 + single) as u64) << 52), f64::from_bits(((1023 + double) as u64) << 52))
}

/// The number of bits in a significand.
pub const PRECISION: PerFormat = (24.0, 53.0);

/// The square of any number below this bound is far below the last place of 1.
pub const NEGLIGIBLE: PerFormat = powers(-24, -53);

/// A format that the functions compute in.
#[device]
pub trait Format: Constants + Turns + num_traits::Float {
    const IS_SINGLE: bool;

    /// One and a half times the least float whose last place is 1.
    const SHIFTER: Self;

    /// Returns the nearest float to a constant.
    fn of(value: f64) -> Self;

    /// Selects the constant for this format.
    fn own(values: PerFormat) -> Self;

    /// Returns two to a shifted power. The result must be normal, except that the power below the
    /// least gives 0.
    fn two_to(shifted: Self) -> Self;

    /// Multiplies `x` by two to a shifted power. Both `x` and the result must be normal.
    fn scale_normal(x: Self, shifted: Self) -> Self;

    /// Multiplies `x` by two to a shifted power of up to twice the normal range, with one rounding.
    fn scale(x: Self, shifted: Self) -> Self;

    /// Computes `(k, m)` with `x = 2^k m` and `least <= m < 2 least`, for a finite `x > 0` and
    /// `least <= 1`.
    fn decompose(x: Self, least: Self) -> (Self, Self);

    /// Returns the `2^k` of `decompose`, for a normal `x`. The result may be infinite, and still
    /// stands for that power.
    fn unit(x: Self, least: Self) -> Self;

    /// Returns the exponent `k` of a result of `unit`.
    fn exponent(unit: Self) -> Self;

    /// Computes `x / unit`. Both `x` and the result must be normal.
    fn over(x: Self, unit: Self) -> Self;

    /// Computes `1 / x` within 5.1%. It is finite for 0.
    fn rough_recip(x: Self) -> Self;

    /// Rounds `x` to half a significand, so that the product of two such floats is exact.
    fn upper_half(x: Self) -> Self;

    /// Returns whether any bit of `mask` is set in `x`.
    fn has_bit(x: Self, mask: u32) -> bool;

    fn has_sign_bit(x: Self) -> bool;

    /// Negates `x` if `sign` has its sign bit set.
    fn times_sign(x: Self, sign: Self) -> Self;

    /// Selects a value without a branch, so that the compiler cannot move work into the arms of
    /// one.
    fn blend(condition: bool, then: Self, otherwise: Self) -> Self;
}

macro_rules! formats {
    ($($ty:ident: $bits:ident),+) => {$(
        const _: () = {
            const FRACTION: u32 = $ty::MANTISSA_DIGITS - 1;
            const BIAS: $bits = $ty::MAX_EXP as $bits - 1;
            const ONE: $bits = BIAS << FRACTION;
            const FRACTION_MASK: $bits = (1 << FRACTION) - 1;
            const SIGN: $bits = 1 << ($bits::BITS - 1);
            /// The biased exponent of 1, shifted.
            const ZERO: $ty = <$ty as Format>::SHIFTER + BIAS as $ty;

            #[device]
            impl Format for $ty {
                const IS_SINGLE: bool = $bits::BITS == 32;
                const SHIFTER: Self = (3_u64 << (FRACTION - 1)) as $ty;

                fn of(value: f64) -> Self {
                    value as $ty
                }

                fn own(values: PerFormat) -> Self {
                    Self::of(if Self::IS_SINGLE { values.0 } else { values.1 })
                }

                fn two_to(shifted: Self) -> Self {
                    Self::scale_normal(1.0, shifted)
                }

                fn scale_normal(x: Self, shifted: Self) -> Self {
                    $ty::from_bits((shifted.to_bits() << FRACTION).wrapping_add(x.to_bits()))
                }

                fn scale(x: Self, shifted: Self) -> Self {
                    let half = shifted.to_bits() >> 1 << FRACTION;
                    let rest = (shifted.to_bits() << FRACTION).wrapping_sub(half);
                    x * $ty::from_bits(half.wrapping_add(ONE)) * $ty::from_bits(rest.wrapping_add(ONE))
                }

                fn decompose(x: Self, least: Self) -> (Self, Self) {
                    const LIFT: $ty = (2_u64 << FRACTION) as $ty;
                    const LIFTED_ZERO: $ty = ZERO + (FRACTION + 1) as $ty;

                    let is_subnormal = x < $ty::MIN_POSITIVE;
                    let normal = if is_subnormal { x * LIFT } else { x };
                    let bits = normal.to_bits().wrapping_add(ONE - least.to_bits());
                    let shifted = $ty::from_bits(bits >> FRACTION | Self::SHIFTER.to_bits());
                    let exponent = shifted - if is_subnormal { LIFTED_ZERO } else { ZERO };
                    (exponent, $ty::from_bits((bits & FRACTION_MASK) + least.to_bits()))
                }

                fn unit(x: Self, least: Self) -> Self {
                    $ty::from_bits(x.to_bits().wrapping_add(ONE - least.to_bits()) & !FRACTION_MASK)
                }

                fn exponent(unit: Self) -> Self {
                    $ty::from_bits(unit.to_bits() >> FRACTION | Self::SHIFTER.to_bits()) - ZERO
                }

                fn over(x: Self, unit: Self) -> Self {
                    $ty::from_bits(x.to_bits().wrapping_sub(unit.to_bits()).wrapping_add(ONE))
                }

                fn rough_recip(x: Self) -> Self {
                    // A float's bits are nearly its logarithm. Subtracting 13/128 of a binade
                    // centres the error.
                    const MIRROR: $bits = 2 * ONE - (13 << (FRACTION - 7));
                    $ty::from_bits(MIRROR.wrapping_sub(x.to_bits()))
                }

                fn upper_half(x: Self) -> Self {
                    const PLACE: $bits = 1 << $ty::MANTISSA_DIGITS.div_ceil(2);
                    $ty::from_bits(x.to_bits().wrapping_add(PLACE >> 1) & !(PLACE - 1))
                }

                fn has_bit(x: Self, mask: u32) -> bool {
                    x.to_bits() & mask as $bits != 0
                }

                fn has_sign_bit(x: Self) -> bool {
                    x.to_bits() & SIGN != 0
                }

                fn times_sign(x: Self, sign: Self) -> Self {
                    $ty::from_bits(x.to_bits() ^ sign.to_bits() & SIGN)
                }

                fn blend(condition: bool, then: Self, otherwise: Self) -> Self {
                    let mask = (condition as $bits).wrapping_neg();
                    $ty::from_bits(then.to_bits() & mask | otherwise.to_bits() & !mask)
                }
            }
        };
    )+};
}

formats!(f32: u32, f64: u64);

/// Returns the nearest multiple of `step`, which is a power of two.
#[device]
pub fn round_to<T: Format>(x: T, step: T) -> T {
    (x + T::SHIFTER * step) - T::SHIFTER * step
}

/// Returns the lesser of `x` and `most`, or `x` if that is NaN.
#[device]
pub fn at_most<T: Format>(x: T, most: T) -> T {
    if x > most { most } else { x }
}

/// Returns the greater of `x` and `least`, or `x` if that is NaN.
#[device]
pub fn at_least<T: Format>(x: T, least: T) -> T {
    if x < least { least } else { x }
}
