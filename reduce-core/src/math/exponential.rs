//! The exponentials, by `e^x = 2^k e^r` with `|r| <= ln(2) / 2`.

use std::f64::consts::LOG2_E;

use reduce_derive::device;

use super::format::{Format, PRECISION, PerFormat, at_least, at_most, powers};
use super::pair::{
    Pair, exact_mul_add, exactly, fast_two_sum, plus, rounded, split_at, times_short, two_sum,
};

/// Below this argument, `e^x` rounds to 0.
pub const MIN_ARGUMENT: PerFormat = (-110.0, -752.0);

/// Above this argument, even `e^x / 2` overflows. Its `k` is 2 beyond the greatest exponent.
pub const MAX_ARGUMENT: PerFormat = (89.6, 710.6);

/// For a multiple `a` of this step, `1 + a + a^2 / 2` is exact.
pub const STEP: PerFormat = powers(-11, -25);

/// Reduces an `x` between `MIN_ARGUMENT` and `MAX_ARGUMENT` to `k ln(2) + r`, and returns `k` as a
/// shifted float, and `r`.
#[device]
pub fn reduce<T: Format>(x: Pair<T>) -> (T, Pair<T>) {
    let shifted = rounded(x) * T::of(LOG2_E) + T::SHIFTER;
    let minus_k = T::SHIFTER - shifted;
    let (ln_2_hi, ln_2_lo) = T::LN_2;
    (shifted, Pair { hi: exact_mul_add(minus_k, ln_2_hi, x.hi), lo: minus_k * ln_2_lo + x.lo })
}

/// Computes `e^r`, within a third of the last place.
#[device]
pub fn exp_reduced<T: Format>(r: Pair<T>) -> Pair<T> {
    let whole = rounded(r);
    plus(fast_two_sum(T::of(1.0), r.hi), r.lo + whole * whole * T::exp_series(whole))
}

/// Computes `e^r` accurately enough for 1 to be subtracted from it. The first three terms are
/// mostly in `hi`.
#[device]
pub fn exp_reduced_finely<T: Format>(r: Pair<T>) -> Pair<T> {
    let (one, half) = (T::of(1.0), T::of(0.5));
    let Pair { hi: a, lo: b } = split_at(r, T::own(STEP));
    let r = a + b;
    let rest = b * exact_mul_add(half, b, a) + r * r * r * T::exp_m1_series(r);
    Pair { hi: exact_mul_add(a, exact_mul_add(a, half, one), one), lo: b + rest }
}

/// Computes `2^-k` for a shifted `k`. It clamps `k` where the power has long been negligible beside
/// 1.
#[device]
pub fn inverse_power<T: Format>(shifted: T) -> T {
    let most = T::SHIFTER + T::of(2.0) * T::own(PRECISION);
    T::two_to(T::of(2.0) * T::SHIFTER - at_most(shifted, most))
}

/// Computes `x 2^k factor / 4`, where `2^k / 4` is normal. It takes fewer steps than `scale`.
#[device]
pub fn scale_up<T: Format>(x: T, factor: T, shifted: T) -> T {
    x * factor * T::scale_normal(T::of(0.25), shifted)
}

/// Computes `e^x`, for an `x` between `MIN_ARGUMENT` and `MAX_ARGUMENT`.
#[device]
pub fn exp_in_range<T: Format>(x: Pair<T>) -> T {
    let (shifted, r) = reduce(x);
    T::scale(rounded(exp_reduced(r)), shifted)
}

#[device]
pub fn exp<T: Format>(x: T) -> T {
    exp_in_range(exactly(at_most(at_least(x, T::own(MIN_ARGUMENT)), T::own(MAX_ARGUMENT))))
}

#[device]
pub fn exp2<T: Format>(x: T) -> T {
    const LIMIT: PerFormat = (160.0, 1090.0);

    let x = at_most(at_least(x, -T::own(LIMIT)), T::own(LIMIT));
    let shifted = x + T::SHIFTER;
    let r = times_short(exactly(x - (shifted - T::SHIFTER)), T::SHORT_LN_2);
    T::scale(rounded(exp_reduced(r)), shifted)
}

#[device]
pub fn exp_m1<T: Format>(x: T) -> T {
    /// Below this argument, the result rounds to -1.
    const SATURATION: PerFormat = (-18.0, -38.0);

    let (shifted, r) =
        reduce(exactly(at_most(at_least(x, T::own(SATURATION)), T::own(MAX_ARGUMENT))));
    let power = exp_reduced_finely(r);
    let difference = plus(two_sum(power.hi, -inverse_power(shifted)), power.lo);
    T::blend(x == T::of(0.0), x, scale_up(rounded(difference), T::of(4.0), shifted))
}
