//! `exp` and `ln` that give the same bits everywhere.
//!
//! They use only the operations that IEEE 754 rounds exactly, and no branch, so they vectorise. They
//! do without `mul_add`, which is a library call on a CPU's baseline instruction set.

use reduce_derive::device;

use crate::Reducible;

/// `f32` or `f64`.
///
/// This trait is sealed.
pub trait Float: Elementary {}

/// `e^x`, within 2 ulp, with the same bits on every backend.
#[device]
pub fn exp<T: Float>(x: T) -> T {
    T::portable_exp(x)
}

/// The natural logarithm, within 2 ulp, with the same bits on every backend.
///
/// It is NaN for a negative number, and minus infinity for a zero.
#[device]
pub fn ln<T: Float>(x: T) -> T {
    T::portable_ln(x)
}

pub(crate) use sealed::Elementary;

mod sealed {
    #[reduce_derive::device]
    pub trait Elementary: crate::Reducible {
        #[doc(hidden)]
        fn portable_exp(x: Self) -> Self;

        #[doc(hidden)]
        fn portable_ln(x: Self) -> Self;

        /// `e^-|x|`, in fewer steps. It is 0 for a NaN, and for most results that are subnormal.
        #[doc(hidden)]
        fn portable_decay(x: Self) -> Self;

        /// `e^x` as a factor near 1 and a power of two, for an `x` of at most a few thousand.
        #[doc(hidden)]
        fn split_exp(x: Self) -> (Self, i32);

        /// `2^power` if that is normal, and 0 for the power below.
        #[doc(hidden)]
        fn two_to(power: i32) -> Self;
    }
}

/// A polynomial's value. The coefficient of the highest power comes first.
#[device]
fn polynomial<T: Reducible + num_traits::Float, const N: usize>(x: T, coefficients: [T; N]) -> T {
    let mut value = coefficients[0];
    for &coefficient in &coefficients[1..] {
        value = value * x + coefficient;
    }
    value
}

/// `ln_2` is in two parts, of which the first times any exponent is exact. The series are Chebyshev
/// fits: `exp` of `(e^r - 1 - r) / r^2` for `|r| <= ln(2) / 2`, and `ln` of `(2 atanh(s) / s - 2) / z`
/// in `z = s^2`, for `|s| <= 3 - 2 sqrt(2)`.
macro_rules! elementary {
    ($($ty:ident, $bits:ty, $signed:ty { ln_2: $ln_2:expr, exp: $exp:expr, ln: $ln:expr })+) => {$(
        const _: () = {
            use std::$ty::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

            const FRACTION: i32 = $ty::MANTISSA_DIGITS as i32 - 1;
            const BIAS: i32 = $ty::MAX_EXP - 1;
            const LN_2_HIGH: $ty = $ln_2.0;
            const LN_2_LOW: $ty = $ln_2.1;

            impl Float for $ty {}

            #[device]
            impl Elementary for $ty {
                fn portable_exp(x: $ty) -> $ty {
                    // Beyond these, the result is 0 or infinite.
                    const LEAST: $ty = -(BIAS + FRACTION + 2) as $ty * LN_2;
                    const MOST: $ty = (BIAS + 2) as $ty * LN_2;

                    let x = if x < LEAST { LEAST } else { x };
                    let (factor, power) = Self::split_exp(if x > MOST { MOST } else { x });
                    // Each half of the power is normal, so only the last product rounds.
                    factor * Self::two_to(power >> 1) * Self::two_to(power - (power >> 1))
                }

                fn portable_decay(x: $ty) -> $ty {
                    const LEAST: $ty = -BIAS as $ty * LN_2;

                    let (factor, power) = Self::split_exp((-x.abs()).max(LEAST));
                    factor * Self::two_to(power)
                }

                fn split_exp(x: $ty) -> ($ty, i32) {
                    // A sum with this is rounded to an integer, which then stands in its low bits.
                    const SHIFTER: $ty = (3_u64 << (FRACTION - 1)) as $ty;

                    let shifted = x * LOG2_E + SHIFTER;
                    let power = shifted - SHIFTER;
                    let r = x - power * LN_2_HIGH - power * LN_2_LOW;
                    let factor = 1.0 + (r + r * r * polynomial(r, $exp));
                    (factor, shifted.to_bits().wrapping_sub(SHIFTER.to_bits()) as i32)
                }

                fn two_to(power: i32) -> $ty {
                    $ty::from_bits((power.wrapping_add(BIAS) as $bits) << FRACTION)
                }

                fn portable_ln(x: $ty) -> $ty {
                    let lift = if x < $ty::MIN_POSITIVE { FRACTION } else { 0 };
                    let bits = (x * Self::two_to(lift)).to_bits() as $signed;

                    // x = 2^power (1 + f), with 1 + f between the roots of 1/2 and of 2.
                    let power = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits() as $signed) >> FRACTION;
                    let f = $ty::from_bits(bits.wrapping_sub(power << FRACTION) as $bits) - 1.0;
                    let power = (power as i32 - lift) as $ty;

                    // ln(1 + f) = 2 atanh(s), and 2 s = f - s f, which keeps the largest term exact.
                    let s = f / (2.0 + f);
                    let rest = s * (f - s * s * polynomial(s * s, $ln));
                    let finite = power * LN_2_HIGH + (f - (rest - power * LN_2_LOW));

                    let special = if x < 0.0 { $ty::NAN } else { x };
                    let special = if x == 0.0 { $ty::NEG_INFINITY } else { special };
                    if (x > 0.0) & (x < $ty::INFINITY) { finite } else { special }
                }
            }
        };
    )+};
}

elementary! {
    f32, u32, i32 {
        ln_2: (0.693_115_23, 3.194_618_3e-5),
        exp: [0.001_392_625, 0.008_363_233, 0.041_666_552, 0.166_665_76, 0.5],
        ln: [0.295_800_54, 0.399_887_77, 0.666_666_87]
    }
    f64, u64, i64 {
        ln_2: (0.693_147_180_559_208_2, 7.371_002_565_167_799e-13),
        exp: [
            2.510_047_250_569_499_6e-8,
            2.762_020_159_103_154_7e-7,
            2.755_726_827_690_569_6e-6,
            2.480_152_105_786_820_4e-5,
            1.984_126_986_317_155_7e-4,
            1.388_888_891_736_708_1e-3,
            8.333_333_333_330_039e-3,
            4.166_666_666_662_382_4e-2,
            0.166_666_666_666_666_69,
            0.500_000_000_000_000_1,
        ],
        ln: [
            0.146_165_854_248_886_23,
            0.153_317_106_182_107_73,
            0.181_828_894_556_749_47,
            0.222_222_111_302_598_78,
            0.285_714_286_260_032_7,
            0.399_999_999_998_994_44,
            0.666_666_666_666_667,
        ]
    }
}
