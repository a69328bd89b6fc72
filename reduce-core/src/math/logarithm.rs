//! The logarithms, by `x = 2^k (1 + f)` with `1 + f` between the roots of 1/2 and 2.

use std::f64::consts::FRAC_1_SQRT_2;

use reduce_derive::device;

use super::format::{Format, PerFormat, at_most, powers, round_to};
use super::pair::{Pair, add_to_product, exact_mul_add, fast_two_sum, plus, rounded};

/// The step at which `f` is split into a multiple `a` and the rest `b`. Then `a - a^2 / 2` is short
/// enough for its product with a constant of five bits to be exact, and so is its sum with a
/// multiple of `LN_2.0`.
const STEP: f64 = 1.0 / 32.0;

/// Computes `ln(1 + f) - f + f^2 / 2`.
#[device]
fn beyond_square<T: Format>(f: T) -> T {
    if T::IS_SINGLE {
        return f * f * f * T::ln_series(f);
    }
    // An `f64` would need twenty terms, and needs seven by `ln(1 + f) = 2 atanh(s)`.
    let s = f / (T::of(2.0) + f);
    s * exact_mul_add(T::of(0.5), f * f, s * s * T::ln_series(s * s))
}

/// Computes `ln(1 + a + b) - b`, where `f` is `a + b` rounded.
#[device]
fn ln_reduced<T: Format>(f: T, a: T, b: T) -> Pair<T> {
    let half = T::of(0.5);
    Pair {
        hi: exact_mul_add(-half * a, a, a),
        lo: beyond_square(f) - b * exact_mul_add(half, b, a),
    }
}

/// Adds `k ln(2) + b` to a result of `ln_reduced`.
#[device]
fn assemble<T: Format>(k: T, b: T, rest: Pair<T>) -> T {
    let (ln_2_hi, ln_2_lo) = T::LN_2;
    exact_mul_add(k, ln_2_hi, rest.hi) + (b + (rest.lo + k * ln_2_lo))
}

/// Returns `k` and `f` such that `x = 2^k (1 + f)`.
#[device]
fn reduce<T: Format>(x: T) -> (T, T) {
    let (k, mantissa) = T::decompose(x, T::of(FRAC_1_SQRT_2));
    (k, mantissa - T::of(1.0))
}

/// Returns `k`, `a` and `b` such that `x = 2^k (1 + a + b)`, for a normalised `x` whose `hi` is
/// normal. Its `lo` must be 0 if `hi` is huge.
#[device]
fn reduce_pair<T: Format>(x: Pair<T>) -> (T, T, Pair<T>) {
    const HUGE: PerFormat = powers(48, 106);

    let (one, unit) = (T::of(1.0), T::unit(x.hi, T::of(FRAC_1_SQRT_2)));
    let mantissa = T::over(x.hi, unit);
    let centre = round_to(mantissa, T::of(STEP));
    let lo = x.lo * T::over(one, at_most(unit, T::own(HUGE)));
    (T::exponent(unit), centre - one, Pair { hi: mantissa - centre, lo })
}

/// Returns `logarithm` if `x` is positive and finite, and otherwise the special value that a
/// logarithm of `x` has in any base.
#[device]
fn or_special<T: Format>(x: T, logarithm: T) -> T {
    let zero = T::of(0.0);
    let low = if x == zero { T::neg_infinity() } else { T::nan() };
    let high = if x < T::infinity() { logarithm } else { x };
    if x > zero { high } else { low }
}

#[device]
pub fn ln<T: Format>(x: T) -> T {
    let (k, f) = reduce(x);
    if T::IS_SINGLE {
        // An `f32` does without the split of `f`. A trial of every input shows that it stays under 1 ulp.
        let (ln_2_hi, ln_2_lo) = T::LN_2;
        let head = add_to_product(k, ln_2_hi, f);
        let small = head.lo + k * ln_2_lo + beyond_square(f);
        return or_special(x, head.hi + exact_mul_add(T::of(-0.5), f * f, small));
    }
    let a = round_to(f, T::of(STEP));
    or_special(x, assemble(k, f - a, ln_reduced(f, a, f - a)))
}

/// Computes `ln(2^doublings x)`, for a finite `x` that `reduce_pair` takes.
#[device]
pub fn ln_of_pair<T: Format>(x: Pair<T>, doublings: T) -> T {
    let (k, a, b) = reduce_pair(x);
    assemble(k + doublings, b.hi, plus(ln_reduced(a + rounded(b), a, rounded(b)), b.lo))
}

#[device]
pub fn ln_1p<T: Format>(x: T) -> T {
    let sum = fast_two_sum(T::of(1.0), x);
    let (k, a, b) = reduce_pair(sum);
    // Where `k` is 0 and the result may be small, `b` is `x - a` exactly.
    let b = rounded(b);
    let logarithm = assemble(k, b, ln_reduced(a + b, a, b));
    or_special(sum.hi, if x == T::of(0.0) { x } else { logarithm })
}

/// Computes the logarithm of `x` in another base. `log_2` and `log_e` are the logarithms of 2 and
/// of `e` in that base, each in two parts.
#[device]
fn in_base<T: Format>(x: T, log_2: (T, T), log_e: (T, T)) -> T {
    let (k, f) = reduce(x);
    let a = round_to(f, T::of(STEP));
    let (b, rest) = (f - a, ln_reduced(f, a, f - a));
    let small = (rest.hi + b) * log_e.1 + rest.lo * (log_e.0 + log_e.1);
    let small = if log_2.1 == T::of(0.0) { small } else { small + k * log_2.1 };
    or_special(x, exact_mul_add(rest.hi, log_e.0, k * log_2.0) + exact_mul_add(b, log_e.0, small))
}

#[device]
pub fn log2<T: Format>(x: T) -> T {
    in_base(x, (T::of(1.0), T::of(0.0)), T::LOG2_E)
}

#[device]
pub fn log10<T: Format>(x: T) -> T {
    in_base(x, T::LOG10_2, T::LOG10_E)
}
