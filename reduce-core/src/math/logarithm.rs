//! The logarithms, by `x = 2^k (1 + f)` with `1 + f` between the roots of 1/2 and 2.

use std::f64::consts::FRAC_1_SQRT_2;

use reduce_derive::device;

use super::exponential::inverse_power;
use super::format::{Format, PerFormat, powers, round_to};
use super::pair::{Pair, exact_mul_add, fast_two_sum, plus, rounded, times_short, two_sum};

/// For a multiple `a` of this, `k LN_2.0 + a - a^2 / 2` is exact.
const STEP: PerFormat = powers(-8, -20);

/// `ln(1 + f) - f + f^2 / 2`.
#[device]
fn beyond_square<T: Format>(f: T) -> T {
    if T::IS_SINGLE {
        return f * f * f * T::ln_series(f);
    }
    // An `f64` would need twenty terms, and needs seven by `ln(1 + f) = 2 atanh(s)`.
    let s = f / (T::of(2.0) + f);
    s * exact_mul_add(T::of(0.5), f * f, s * s * T::ln_series(s * s))
}

/// `ln(1 + a + b) - b`, where `a` is a multiple of `STEP`, and `f` is `a + b` rounded.
#[device]
fn ln_reduced<T: Format>(f: T, a: T, b: T) -> Pair<T> {
    let half = T::of(0.5);
    Pair {
        hi: exact_mul_add(-half * a, a, a),
        lo: beyond_square(f) - b * exact_mul_add(half, b, a),
    }
}

/// `k ln(2) + b` plus a result of `ln_reduced`.
#[device]
fn assemble<T: Format>(k: T, b: T, rest: Pair<T>) -> T {
    let (ln_2_hi, ln_2_lo) = T::LN_2;
    exact_mul_add(k, ln_2_hi, rest.hi) + (b + (rest.lo + k * ln_2_lo))
}

/// `k`, `b`, and the result of `ln_reduced`.
#[device]
fn parts<T: Format>(x: T) -> (T, T, Pair<T>) {
    let (k, mantissa) = T::decompose(x, T::of(FRAC_1_SQRT_2));
    let f = mantissa - T::of(1.0);
    let a = round_to(f, T::own(STEP));
    (k, f - a, ln_reduced(f, a, f - a))
}

/// `logarithm` if `x` is positive and finite, and else what every logarithm of `x` is.
#[device]
fn or_special<T: Format>(x: T, logarithm: T) -> T {
    let zero = T::of(0.0);
    let low = if x == zero { T::neg_infinity() } else { T::nan() };
    let high = if x < T::infinity() { logarithm } else { x };
    if x > zero { high } else { low }
}

#[device]
pub fn ln<T: Format>(x: T) -> T {
    let (k, b, rest) = parts(x);
    or_special(x, assemble(k, b, rest))
}

/// `ln(2^doublings x)`, for a normalised `x`.
#[device]
pub fn ln_of_pair<T: Format>(x: Pair<T>, doublings: T) -> T {
    let (k, mantissa) = T::decompose(x.hi, T::of(FRAC_1_SQRT_2));
    let f = mantissa - T::of(1.0);
    let a = round_to(f, T::own(STEP));
    let b = fast_two_sum(f - a, x.lo * inverse_power(k + T::SHIFTER));
    let rest = plus(ln_reduced(a + b.hi, a, b.hi), b.lo);
    or_special(x.hi, assemble(k + doublings, b.hi, rest))
}

#[device]
pub fn ln_1p<T: Format>(x: T) -> T {
    let logarithm = ln_of_pair(two_sum(T::of(1.0), x), T::of(-0.0));
    if x == T::of(0.0) { x } else { logarithm }
}

/// `k`, and `ln(1 + f)` times a constant.
#[device]
fn in_base<T: Format>(x: T, log_e: (T, T)) -> (T, Pair<T>) {
    let (k, b, rest) = parts(x);
    // Both terms of `hi` are multiples of the last place of `1 + f`, so their sum is exact.
    (k, times_short(Pair { hi: rest.hi + b, lo: rest.lo }, log_e))
}

#[device]
pub fn log2<T: Format>(x: T) -> T {
    let (k, rest) = in_base(x, T::SHORT_LOG2_E);
    or_special(x, rounded(plus(fast_two_sum(k, rest.hi), rest.lo)))
}

#[device]
pub fn log10<T: Format>(x: T) -> T {
    let (k, rest) = in_base(x, T::SHORT_LOG10_E);
    let (log_2_hi, log_2_lo) = T::LOG10_2;
    or_special(x, rounded(plus(fast_two_sum(k * log_2_hi, rest.hi), rest.lo + k * log_2_lo)))
}
