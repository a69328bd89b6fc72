//! The cheap exponential of `LogSumExp`, whose terms need neither the last bit nor the whole range.

use reduce_derive::device;

use super::format::Format;
use super::pair::exact_mul_add;
use super::target::on_gpu;

/// The floats that have the cheap exponential, which are `f32` and `f64`.
#[device]
pub trait Decay: crate::Reducible {
    /// Computes `e^-|x|`, within 2 ulp. It is 0 for a NaN, and for most results that are subnormal.
    #[doc(hidden)]
    fn portable_decay(x: Self) -> Self;
}

/// Evaluates a polynomial at `-x`. The coefficient of the highest power comes first.
#[device]
fn at_negative<T: Format, const N: usize>(x: T, coefficients: [T; N]) -> T {
    let mut value = coefficients[0];
    for &coefficient in &coefficients[1..] {
        value = coefficient - value * x;
    }
    value
}

/// Implements [`Decay`]. `ln_2` is in two parts, of which the first times any exponent is exact.
/// The series is a Chebyshev fit of `(e^r - 1 - r) / r^2` for `|r| <= ln(2) / 2`.
macro_rules! decays {
    ($($ty:ident { ln_2: $ln_2:expr, series: $series:expr })+) => {$(
        #[device]
        impl Decay for $ty {
            fn portable_decay(x: $ty) -> $ty {
                const MAX_ARGUMENT: $ty = ($ty::MAX_EXP - 1) as $ty * std::$ty::consts::LN_2;
                const ABOVE_MAX_ARGUMENT: $ty = MAX_ARGUMENT.next_up();
                const LN_2: ($ty, $ty) = $ln_2;

                // Both bounds give the same size. With `MAX_ARGUMENT` the choice compiles to a
                // minimum, which takes a GPU more instructions than a comparison for an `f64`.
                let bound = if on_gpu() && !$ty::IS_SINGLE { ABOVE_MAX_ARGUMENT } else { MAX_ARGUMENT };
                let size = if x.abs() < bound { x.abs() } else { MAX_ARGUMENT };
                let shifted = $ty::SHIFTER - size * std::$ty::consts::LOG2_E;
                let k = shifted - $ty::SHIFTER;
                let minus_r = exact_mul_add(k, LN_2.0, size) + k * LN_2.1;
                let rest = minus_r * minus_r * at_negative(minus_r, $series);
                (1.0 + (rest - minus_r)) * $ty::two_to(shifted)
            }
        }
    )+};
}

decays! {
    f32 {
        ln_2: (0.693_115_23, 3.194_618_3e-5),
        series: [0.001_392_625, 0.008_363_233, 0.041_666_552, 0.166_665_76, 0.5]
    }
    f64 {
        ln_2: (0.693_147_180_559_208_2, 7.371_002_565_167_799e-13),
        series: [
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
        ]
    }
}
