//! Powers and roots.

use std::f64::consts::FRAC_1_SQRT_2;

use reduce_derive::device;

use super::exponential::{MAX_ARGUMENT, MIN_ARGUMENT, exp_in_range};
use super::format::{Format, NEGLIGIBLE, PerFormat, at_least, at_most, powers, round_to};
use super::pair::{
    Pair, add_product, exact_mul_add, exactly, fast_two_sum, plus, quotient, root, rounded,
    two_product,
};

/// Computes `ln(x)` for a finite `x > 0`, with 13 bits more than a float has.
///
/// With `x = 2^k m`, and a centre `c` near `m`, it is
/// `k ln(2) + ln(c) + 2 atanh((m - c) / (m + c))`.
#[device]
fn long_ln<T: Format>(x: T) -> Pair<T> {
    /// Nine times the cube of a multiple of this step is exact, up to a third of the greatest `s`.
    const STEP: PerFormat = powers(-12, -21);

    let (two, third) = (T::of(2.0), T::of(1.0 / 3.0));
    let (k, m) = T::decompose(x, T::of(0.841));
    let is_upper = m > T::of(1.189);
    let centre = if is_upper { T::of(181.0 / 128.0) } else { T::of(1.0) };
    let (centre_hi, centre_lo) = if is_upper { T::LN_CENTRE } else { (T::of(0.0), T::of(0.0)) };
    let Pair { hi: s, lo: s_lo } =
        quotient(exactly(m - centre), fast_two_sum(centre + centre, m - centre));

    // With `a` three times a short float, `a^3 / 3` is exact, and it is nearly all of `s^3 / 3`.
    let short = round_to(s * third, T::own(STEP));
    let (a, z) = (T::of(3.0) * short, s * s);
    let cubic = (s - a) * third * (z + a * (s + a));
    let rest = (s_lo + s_lo * z) + (cubic + s * z * z * T::powf_series(z));
    let atanh = plus(add_product(s, a * a, short), rest);

    let (ln_2_hi, ln_2_lo) = T::LN_2;
    let sum = add_product(exact_mul_add(k, ln_2_hi, centre_hi), two, atanh.hi);
    plus(sum, exact_mul_add(two, atanh.lo, k * ln_2_lo + centre_lo))
}

#[device]
pub fn powf<T: Format>(x: T, y: T) -> T {
    /// From this exponent on, the power of any float but 1 and -1 is 0 or infinite.
    const SATURATING: PerFormat = powers(32, 64);

    let (zero, one, base) = (T::of(0.0), T::of(1.0), x.abs());
    let y = at_most(at_least(y, -T::own(SATURATING)), T::own(SATURATING));
    let logarithm = long_ln(base);
    // The product's error underflows only where the power rounds to 1 in any case.
    let product = plus(two_product(y, logarithm.hi), y * logarithm.lo);
    let hi = at_most(at_least(product.hi, T::own(MIN_ARGUMENT)), T::own(MAX_ARGUMENT));
    let power = exp_in_range(Pair { hi, lo: if hi == product.hi { product.lo } else { zero } });
    if (x > zero) & (x < T::infinity()) & !y.is_nan() {
        return power;
    }

    let (is_integer, is_odd) = parity(y.abs());
    let limit = if (base == zero) == (y < zero) { T::infinity() } else { zero };
    let finite = if is_integer { power } else { T::nan() };
    let magnitude = if (base == zero) | (base == T::infinity()) { limit } else { finite };
    let signed = if is_odd { T::times_sign(magnitude, x) } else { magnitude };
    let checked = if x.is_nan() | y.is_nan() { T::nan() } else { signed };
    if (x == one) | (y == zero) { one } else { checked }
}

/// Returns whether `y >= 0` is an integer, and whether it is an odd one.
#[device]
fn parity<T: Format>(y: T) -> (bool, bool) {
    /// The least float whose last place is 1.
    const WHOLE: PerFormat = powers(23, 52);

    let whole = T::own(WHOLE);
    let shifter = if y < whole { whole } else { T::of(0.0) };
    let is_integer = (y + shifter) - shifter == y;
    (is_integer, is_integer & (y < whole + whole) & T::has_bit(y + shifter, 1))
}

#[device]
pub fn powi<T: Format>(x: T, n: i32) -> T {
    let (mut power, mut square, mut rest) = (T::of(1.0), x, n.unsigned_abs());
    while rest > 0 {
        if rest & 1 == 1 {
            power = power * square;
        }
        square = square * square;
        rest >>= 1;
    }
    if n < 0 { T::of(1.0) / power } else { power }
}

#[device]
pub fn cbrt<T: Format>(x: T) -> T {
    /// The cube of a multiple of this step is exact, below the root of 2.
    const STEP: PerFormat = powers(-7, -16);

    // |x| = 2^(3 k + j) m, where j is -1, 0 or 1.
    let (exponent, m) = T::decompose(x.abs(), T::of(FRAC_1_SQRT_2));
    let shifted = exponent * T::of(1.0 / 3.0) + T::SHIFTER;
    let j = exact_mul_add(T::SHIFTER - shifted, T::of(3.0), exponent);
    let reduced = T::scale_normal(m, j + T::SHIFTER);

    // This parabola goes through the cube roots of 1/2, 1 and 2.
    let slope = exact_mul_add(j, T::of(0.026_810_79), T::of(0.233_110_26));
    let factor = exact_mul_add(j, slope, T::of(1.0));
    let estimate = round_to(T::cbrt_estimate(m) * factor, T::own(STEP));
    let error = exact_mul_add(-estimate * estimate, estimate, reduced) / reduced;
    let refined = estimate + estimate * error * T::cbrt_series(error);

    let is_ordinary = (x.abs() > T::of(0.0)) & (x.abs() < T::infinity());
    T::blend(is_ordinary, T::times_sign(T::scale_normal(refined, shifted), x), x)
}

#[device]
pub fn hypot<T: Format>(x: T, y: T) -> T {
    /// The greatest power of two whose reciprocal is normal.
    const LARGE: PerFormat = powers(126, 1022);

    let (x, y) = (x.abs(), y.abs());
    let (long, short) = if x < y { (y, x) } else { (x, y) };
    let one = T::of(1.0);
    let unit = T::unit(at_most(at_least(long, T::min_positive_value()), T::own(LARGE)), one);
    let inverse = T::over(one, unit);
    let (long, short) = (long * inverse, short * inverse);
    // The error of a smaller square could underflow.
    let short = if short < T::own(NEGLIGIBLE) { T::of(0.0) } else { short };

    let (a, b) = (two_product(long, long), two_product(short, short));
    let length = rounded(root(plus(fast_two_sum(a.hi, b.hi), a.lo + b.lo))) * unit;
    if (x == T::infinity()) | (y == T::infinity()) { T::infinity() } else { length }
}
