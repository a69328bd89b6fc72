//! The sine, cosine and tangent, by `|x| = k pi / 2 + r` with `|r| <= pi / 4`.

use std::f64::consts::FRAC_2_PI;

use reduce_derive::device;

use super::format::{Format, PerFormat, powers};
use super::pair::{
    Pair, add_product, exact_mul_add, fast_two_sum, normalised, plus, quotient, rounded,
    times_short,
};
use super::target::on_gpu;

/// Below this argument, the number of quadrants `k` has exact products with the parts of
/// `QUADRANT`.
const HUGE: PerFormat = powers(9, 20);

/// Reduces `x >= 0` to `k pi / 2 + r`. It returns `k` as a shifted float that is correct modulo 4,
/// and `r`, which is NaN if `x` is not finite.
#[device]
fn reduce<T: Format>(x: T) -> (T, Pair<T>) {
    // This is Cody and Waite's method. Only the product with the last part rounds.
    let shifted = x * T::of(FRAC_2_PI) + T::SHIFTER;
    let minus_k = T::SHIFTER - shifted;
    let (first, second, third, fourth) = T::QUADRANT;
    let most = exact_mul_add(minus_k, second, exact_mul_add(minus_k, first, x));
    let near = plus(add_product(most, minus_k, third), minus_k * fourth);

    // A GPU skips the reduction of huge arguments. Vector lanes cannot skip it, and under a branch
    // they could not read the table.
    let is_huge = (x >= T::own(HUGE)) & (x < T::infinity());
    if on_gpu() && !is_huge {
        return (shifted, near);
    }
    let (quadrants, high, middle, low) = T::quadrants(x);
    let far = normalised(times_short(plus(fast_two_sum(high, middle), low), T::SHORT_QUADRANT));
    let (hi, lo) = (T::blend(is_huge, far.hi, near.hi), T::blend(is_huge, far.lo, near.lo));
    (T::blend(is_huge, quadrants, shifted), Pair { hi, lo })
}

#[device]
pub fn sin_cos<T: Format>(x: T) -> (T, T) {
    let (k, Pair { hi: r, lo }) = reduce(x.abs());
    let z = r * r;
    let parabola = add_product(T::of(1.0), T::of(-0.5), z);
    let sin = r + (r * z * T::sin_series(z) + lo * parabola.hi);
    let cos = rounded(plus(parabola, z * z * T::cos_series(z) - r * lo));

    let (sin, cos) = if T::has_bit(k, 1) { (cos, -sin) } else { (sin, cos) };
    let (sin, cos) = if T::has_bit(k, 2) { (-sin, -cos) } else { (sin, cos) };
    (T::times_sign(sin, x), cos)
}

#[device]
pub fn tan<T: Format>(x: T) -> T {
    let (k, Pair { hi: r, lo }) = reduce(x.abs());
    let z = r * r;
    let parabola = add_product(T::of(1.0), T::of(-0.25), z);
    // The low part of the angle turns the vector `(d, n)`, which is roughly `(parabola, r)`.
    let n = fast_two_sum(r, r * z * T::tan_numerator(z) + lo * parabola.hi);
    let d = normalised(plus(parabola, z * z * T::tan_denominator(z) - r * lo));

    let is_odd = T::has_bit(k, 1);
    let (n, d) = if is_odd { (d, n) } else { (n, d) };
    let tan = rounded(quotient(n, d));
    T::times_sign(if is_odd { -tan } else { tan }, x)
}
