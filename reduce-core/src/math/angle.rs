//! The inverses of the sine, cosine and tangent: a multiple of `pi / 4`, and a series for the rest.

use reduce_derive::device;

use super::format::{Format, NEGLIGIBLE, PerFormat, at_least, powers};
use super::pair::{
    Pair, add_product, exact_mul_add, exactly, fast_two_sum, plus, residual, root, rounded,
};

/// Computes `octants pi / 4 + factor angle`, where `factor` is a power of two or its negative.
#[device]
fn from_octants<T: Format>(octants: T, factor: T, angle: Pair<T>) -> T {
    let (octant_hi, octant_lo) = T::OCTANT;
    let sum = add_product(octants * octant_hi, factor, angle.hi);
    rounded(plus(sum, exact_mul_add(factor, angle.lo, octants * octant_lo)))
}

/// Returns `(true, acos(x) / 2)` if `x` is above 1/2, and otherwise `(false, asin(x))`.
#[device]
fn arc<T: Format>(x: T) -> (bool, Pair<T>) {
    let half = T::of(0.5);
    let is_steep = x > half;
    let haversine = exact_mul_add(-half, x, half);
    let (z, steep) = (if is_steep { haversine } else { x * x }, root(exactly(haversine)));
    let sine =
        Pair { hi: T::blend(is_steep, steep.hi, x), lo: T::blend(is_steep, steep.lo, T::of(0.0)) };
    (is_steep, plus(sine, sine.hi * z * T::asin_series(z)))
}

#[device]
pub fn asin<T: Format>(x: T) -> T {
    let (is_steep, angle) = arc(x.abs());
    let (octants, factor) =
        if is_steep { (T::of(2.0), T::of(-2.0)) } else { (T::of(0.0), T::of(1.0)) };
    T::times_sign(from_octants(octants, factor, angle), x)
}

#[device]
pub fn acos<T: Format>(x: T) -> T {
    let (is_steep, angle) = arc(x.abs());
    let end = if x < T::of(0.0) { T::of(4.0) } else { T::of(0.0) };
    let (octants, factor) = if is_steep { (end, T::of(2.0)) } else { (T::of(2.0), T::of(-1.0)) };
    from_octants(octants, T::times_sign(factor, x), angle)
}

#[device]
pub fn atan<T: Format>(x: T) -> T {
    // Where the slope is rounded, it is at most 1/4 or the result is above 1, so that costs little.
    let (one, size) = (T::of(1.0), x.abs());
    let (octants, n, d) =
        if size > T::of(0.6) { (one, size - one, size + one) } else { (T::of(0.0), size, one) };
    let (octants, n, d) =
        if size > T::of(1.666_667) { (T::of(2.0), -one, size) } else { (octants, n, d) };
    let slope = n / d;
    let z = slope * slope;
    let angle = Pair { hi: slope, lo: slope * z * T::atan_series(z) };
    T::times_sign(from_octants(octants, one, angle), x)
}

/// Returns the angle of `(x, y)`, or of `(-x, y)` if `is_left`. Both coordinates must be at least
/// 0. The greater must be far from underflow, and either infinite or far from overflow.
#[device]
fn direction<T: Format>(y: T, x: T, is_left: bool) -> T {
    let (zero, one) = (T::of(0.0), T::of(1.0));
    let is_steep = y > x;
    let (short, long) = if is_steep { (x, y) } else { (y, x) };

    // From a slope of 1/2 on, the angle is taken from the diagonal, and the difference is exact.
    let is_diagonal = short + short > long;
    let n = if is_diagonal { short - long } else { short };
    let d = fast_two_sum(long, if is_diagonal { short } else { zero });
    let slope = n / d.hi;
    let z = slope * slope;
    // The arc tangent's derivative, `1 / (1 + z)`, is within 1% of this factor.
    let factor = (one - T::of(0.82) * z) * T::rough_recip(d.hi);
    let rest = (residual(n, slope, d.hi) - slope * d.lo) * factor + slope * z * T::atan_series(z);
    // The residual of a negligible slope may have underflowed or overflowed.
    let rest = if slope.abs() < T::own(NEGLIGIBLE) { zero } else { rest };

    let octants = if is_diagonal { one } else { zero };
    let octants = if is_steep { T::of(2.0) - octants } else { octants };
    let octants = if is_left { T::of(4.0) - octants } else { octants };
    let sense = if is_steep == is_left { one } else { -one };
    from_octants(octants, sense, Pair { hi: slope, lo: rest })
}

#[device]
pub fn atan2<T: Format>(y: T, x: T) -> T {
    /// Coordinates below `LARGE` are multiplied by `LIFT`, and others by 1/16.
    const LARGE: PerFormat = powers(20, 20);
    const LIFT: PerFormat = powers(100, 996);

    let (across, up) = (x.abs(), y.abs());
    let scale = if across + up < T::own(LARGE) { T::own(LIFT) } else { T::of(0.0625) };
    // In place of an `x` of 0, this float is negligible beside any `y` but 0, so no slope is 0 / 0.
    let (across, up) = (at_least(across * scale, T::min_positive_value()), up * scale);
    let is_corner = (across == T::infinity()) & (up == T::infinity());
    let (across, up) = if is_corner { (T::of(1.0), T::of(1.0)) } else { (across, up) };
    T::times_sign(direction(up, across, T::has_sign_bit(x)), y)
}
