//! Elementary functions that give the same bits everywhere.
//!
//! They use only integers and the operations that IEEE 754 rounds exactly. So that they vectorise, they
//! have no loop, only branches whose arms can both be computed, and on a CPU no `mul_add`, `round` or
//! `floor`, which are library calls on its baseline instruction set.

mod angle;
mod circular;
mod constants;
mod decay;
mod exponential;
mod float;
mod format;
mod gaussian;
mod hyperbolic;
mod logarithm;
mod pair;
mod power;
pub(crate) mod target;
mod turns;

pub(crate) use decay::Decay;
pub use float::Float;
use reduce_derive::device;

/// `e^x`.
#[device]
pub fn exp<T: Float>(x: T) -> T {
    T::from_format(exponential::exp(T::into_format(x)))
}

/// `2^x`.
#[device]
pub fn exp2<T: Float>(x: T) -> T {
    T::from_format(exponential::exp2(T::into_format(x)))
}

/// `e^x - 1`, which keeps its digits for an `x` near 0.
#[device]
pub fn exp_m1<T: Float>(x: T) -> T {
    T::from_format(exponential::exp_m1(T::into_format(x)))
}

/// The natural logarithm. It is NaN for a negative number, and minus infinity for a zero.
#[device]
pub fn ln<T: Float>(x: T) -> T {
    T::from_format(logarithm::ln(T::into_format(x)))
}

/// `ln(1 + x)`, which keeps its digits for an `x` near 0.
#[device]
pub fn ln_1p<T: Float>(x: T) -> T {
    T::from_format(logarithm::ln_1p(T::into_format(x)))
}

/// The logarithm to base 2.
#[device]
pub fn log2<T: Float>(x: T) -> T {
    T::from_format(logarithm::log2(T::into_format(x)))
}

/// The logarithm to base 10.
#[device]
pub fn log10<T: Float>(x: T) -> T {
    T::from_format(logarithm::log10(T::into_format(x)))
}

/// The cube root, with the sign of `x`.
#[device]
pub fn cbrt<T: Float>(x: T) -> T {
    T::from_format(power::cbrt(T::into_format(x)))
}

/// `sqrt(x^2 + y^2)`, with no overflow or underflow on the way.
#[device]
pub fn hypot<T: Float>(x: T, y: T) -> T {
    T::from_format(power::hypot(T::into_format(x), T::into_format(y)))
}

/// `x` to the power `n`. It is NaN for a finite `x < 0` unless `n` is an integer.
#[device]
pub fn powf<T: Float>(x: T, n: T) -> T {
    T::from_format(power::powf(T::into_format(x), T::into_format(n)))
}

/// `x` to the power `n`, by squaring and multiplying from the lowest bit of `|n|`, and then a
/// reciprocal if `n` is negative. Each step rounds, so the error grows with `|n|`.
#[device]
pub fn powi<T: Float>(x: T, n: i32) -> T {
    T::from_format(power::powi(T::into_format(x), n))
}

/// The sine of an angle in radians.
#[device]
pub fn sin<T: Float>(x: T) -> T {
    sin_cos(x).0
}

/// The cosine of an angle in radians.
#[device]
pub fn cos<T: Float>(x: T) -> T {
    sin_cos(x).1
}

/// [`sin()`] and [`cos()`], for little more than the cost of one.
#[device]
pub fn sin_cos<T: Float>(x: T) -> (T, T) {
    let (sin, cos) = circular::sin_cos(T::into_format(x));
    (T::from_format(sin), T::from_format(cos))
}

/// The tangent of an angle in radians.
#[device]
pub fn tan<T: Float>(x: T) -> T {
    T::from_format(circular::tan(T::into_format(x)))
}

/// The arc sine, from `-pi / 2` to `pi / 2`. It is NaN outside -1 to 1.
#[device]
pub fn asin<T: Float>(x: T) -> T {
    T::from_format(angle::asin(T::into_format(x)))
}

/// The arc cosine, from 0 to `pi`. It is NaN outside -1 to 1.
#[device]
pub fn acos<T: Float>(x: T) -> T {
    T::from_format(angle::acos(T::into_format(x)))
}

/// The arc tangent, from `-pi / 2` to `pi / 2`.
#[device]
pub fn atan<T: Float>(x: T) -> T {
    T::from_format(angle::atan(T::into_format(x)))
}

/// The angle of the point `(x, y)`, from `-pi` to `pi`.
#[device]
pub fn atan2<T: Float>(y: T, x: T) -> T {
    T::from_format(angle::atan2(T::into_format(y), T::into_format(x)))
}

/// The hyperbolic sine.
#[device]
pub fn sinh<T: Float>(x: T) -> T {
    T::from_format(hyperbolic::sinh(T::into_format(x)))
}

/// The hyperbolic cosine.
#[device]
pub fn cosh<T: Float>(x: T) -> T {
    T::from_format(hyperbolic::cosh(T::into_format(x)))
}

/// The hyperbolic tangent.
#[device]
pub fn tanh<T: Float>(x: T) -> T {
    T::from_format(hyperbolic::tanh(T::into_format(x)))
}

/// The inverse hyperbolic sine.
#[device]
pub fn asinh<T: Float>(x: T) -> T {
    T::from_format(hyperbolic::asinh(T::into_format(x)))
}

/// The inverse hyperbolic cosine. It is NaN below 1.
#[device]
pub fn acosh<T: Float>(x: T) -> T {
    T::from_format(hyperbolic::acosh(T::into_format(x)))
}

/// The inverse hyperbolic tangent. It is infinite at -1 and 1, and NaN beyond.
#[device]
pub fn atanh<T: Float>(x: T) -> T {
    T::from_format(hyperbolic::atanh(T::into_format(x)))
}

/// The error function, within 2 ulp.
#[device]
pub fn erf<T: Float>(x: T) -> T {
    T::from_format(gaussian::erf(T::into_format(x)))
}

/// `1 - erf(x)`, which keeps its digits for a large `x`, within 2 ulp.
#[device]
pub fn erfc<T: Float>(x: T) -> T {
    T::from_format(gaussian::erfc(T::into_format(x)))
}
