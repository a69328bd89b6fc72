//! The hyperbolic functions and their inverses, by their definitions in pairs of floats.

use std::f64::consts::FRAC_1_SQRT_2;

use reduce_derive::device;

use super::exponential::{MAX_ARGUMENT, STEP, exp_reduced_finely, inverse_power, reduce, scale_up};
use super::format::{Format, PerFormat, at_most, powers};
use super::logarithm::ln_of_pair;
use super::pair::{
    Pair, add_product, add_to_product, exact_mul_add, exactly, fast_two_sum, normalised, plus,
    quotient, residual, rounded, split_at, two_product, two_sum,
};

/// Below this argument, an odd function equals the first two terms of its series.
const SMALL: PerFormat = powers(-7, -15);

/// From this argument on, `asinh` and `acosh` are `ln(2 x)`.
const LARGE: PerFormat = powers(12, 26);

/// Completes an odd function of `x`, given its coefficient of `x^3` and its `value` at `|x|`.
#[device]
fn odd<T: Format>(x: T, cubic: T, value: T) -> T {
    let size = x.abs();
    T::times_sign(if size < T::own(SMALL) { size + size * size * size * cubic } else { value }, x)
}

/// Computes `(e^x + sign e^-x) / 2` for `x >= 0`. Both powers come from the even and odd parts of
/// `e^r`.
#[device]
fn mean_of_powers<T: Format>(x: T, sign: T) -> T {
    let (one, half) = (T::of(1.0), T::of(0.5));
    let (shifted, r) = reduce(exactly(at_most(x, T::own(MAX_ARGUMENT))));
    let Pair { hi: a, lo: b } = split_at(r, T::own(STEP));
    let r = a + b;
    let z = r * r;
    let even_hi = exact_mul_add(half * a, a, one);
    let even_lo = b * exact_mul_add(half, b, a) + z * z * T::cosh_series(z);
    let odd_lo = b + r * z * T::sinh_series(z);

    // The power of two in `e^-x` is 2^-2k times that in `e^x`.
    let ratio = sign * inverse_power(shifted + (shifted - T::SHIFTER));
    let head = add_product(even_hi + a, ratio, even_hi - a);
    let sum = plus(head, (one + ratio) * even_lo + (one - ratio) * odd_lo);
    scale_up(rounded(sum), T::of(2.0), shifted)
}

#[device]
pub fn sinh<T: Format>(x: T) -> T {
    T::times_sign(mean_of_powers(x.abs(), T::of(-1.0)), x)
}

#[device]
pub fn cosh<T: Format>(x: T) -> T {
    mean_of_powers(x.abs(), T::of(1.0))
}

#[device]
pub fn tanh<T: Format>(x: T) -> T {
    /// Above this argument, the result rounds to 1.
    const SATURATION: PerFormat = (10.0, 20.0);

    // (e^2x - 1) / (e^2x + 1), with both divided by 2^k.
    let (shifted, r) = reduce(exactly(T::of(2.0) * at_most(x.abs(), T::own(SATURATION))));
    let (power, unit) = (exp_reduced_finely(r), T::two_to(T::of(2.0) * T::SHIFTER - shifted));
    let n = normalised(plus(fast_two_sum(power.hi, -unit), power.lo));
    let d = normalised(plus(fast_two_sum(power.hi, unit), power.lo));
    odd(x, T::of(-1.0 / 3.0), rounded(quotient(n, d)))
}

/// Computes `ln(sum)`, or `ln(2 x)` for a large `x`, whose sum may have overflowed.
#[device]
fn area<T: Format>(x: T, sum: Pair<T>) -> T {
    let is_large = x >= T::own(LARGE);
    let (argument, doublings) = if is_large { (exactly(x), T::of(1.0)) } else { (sum, T::of(0.0)) };
    T::blend(x < T::infinity(), ln_of_pair(argument, doublings), x)
}

#[device]
pub fn asinh<T: Format>(x: T) -> T {
    let size = x.abs();
    let square = two_product(size, size);
    let radicand = plus(two_sum(T::of(1.0), square.hi), square.lo);
    // The logarithm of a sum near 1 needs more of the root than `root` gives.
    let hi = radicand.hi.sqrt();
    let lo = (residual(radicand.hi, hi, hi) + radicand.lo) / (hi + hi);
    odd(x, T::of(-1.0 / 6.0), area(size, plus(fast_two_sum(hi, size), lo)))
}

#[device]
pub fn acosh<T: Format>(x: T) -> T {
    let square = two_product(x, x);
    let radicand = Pair { hi: square.hi - T::of(1.0), lo: square.lo };
    let hi = rounded(radicand).sqrt();
    let lo = (residual(radicand.hi, hi, hi) + radicand.lo) * T::rough_recip(hi + hi);
    T::blend(x < T::of(1.0), T::nan(), area(x, plus(fast_two_sum(x, hi), lo)))
}

#[device]
pub fn atanh<T: Format>(x: T) -> T {
    // Above 1/2, atanh(x) = k ln(2) / 2 + atanh(s), where 2^k is near (1 + x) / (1 - x). Only the
    // quotient `s` and the last sum of its divisor round.
    let (one, half, size) = (T::of(1.0), T::of(0.5), x.abs());
    let unit = T::unit((one + size) * T::rough_recip(one - size), T::of(FRAC_1_SQRT_2));
    let n = exact_mul_add(unit, size - one, one) + size;
    let reduced = n / (exact_mul_add(unit, one - size, one) + size);
    let k = T::blend(size > half, T::exponent(unit), T::of(0.0));
    let s = T::blend(size > half, reduced, size);

    let ((ln_2_hi, ln_2_lo), z) = (T::LN_2, s * s);
    let rest = k * (half * ln_2_lo) + s * z * T::atanh_series(z);
    let value = rounded(plus(add_to_product(k, half * ln_2_hi, s), rest));
    let beyond = if size == one { T::infinity() } else { T::nan() };
    T::times_sign(T::blend(size < one, value, beyond), x)
}
