//! The error function and its complement. One polynomial covers the whole range of each.

use reduce_derive::device;

use super::exponential::{exp_reduced, reduce};
use super::format::{Format, PerFormat, at_least, at_most, powers};
use super::pair::{
    Pair, exact_mul_add, exactly, fast_two_sum, normalised, quotient, rounded, split_at,
};

/// From this argument on, `erf` rounds to 1.
const SATURATION: PerFormat = (4.0, 6.0);

#[device]
pub fn erf<T: Format>(x: T) -> T {
    // erf(x) = 1 - e^(-x (1 + series))
    let size = at_most(x.abs(), T::own(SATURATION));
    let (shifted, r) = reduce(fast_two_sum(-size, -size * T::erf_series(size)));
    let (whole, unit) = (rounded(r), T::two_to(shifted));
    let beyond = whole * whole * (T::of(0.5) + whole * T::exp_m1_series(whole));
    T::times_sign((T::of(1.0) - unit) - unit * (r.hi + (r.lo + beyond)), x)
}

#[device]
pub fn erfc<T: Format>(x: T) -> T {
    /// From this argument on, `erfc` rounds to 0.
    const END: PerFormat = (10.3, 27.4);
    /// The square of a multiple of this step is exact, up to `END`.
    const STEP: PerFormat = powers(-8, -21);
    /// The argument at which the variable of `erfc_series` is 0.
    const PIVOT: PerFormat = (2.0, 4.0);

    // erfc(x) = e^(-x^2) / (1 + x (3/2 + series))
    let size = at_most(at_least(x, -T::own(SATURATION)).abs(), T::own(END));
    let Pair { hi: a, lo: b } = split_at(exactly(size), T::own(STEP));
    let (shifted, r) = reduce(Pair { hi: -a * a, lo: -b * (size + a) });

    let series = T::erfc_series((size - T::own(PIVOT)) / (size + T::own(PIVOT)));
    let slope = T::of(1.5);
    let divisor = fast_two_sum(exact_mul_add(slope, a, T::of(1.0)), slope * b + size * series);
    let tail = T::scale(rounded(quotient(normalised(exp_reduced(r)), divisor)), shifted);
    if x < T::of(0.0) { T::of(2.0) - tail } else { tail }
}
