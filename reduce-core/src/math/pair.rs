//! Arithmetic that keeps its rounding errors, in pairs of floats.
//!
//! A GPU finds the error of a product by a fused multiply-add, and a CPU by Dekker's method. Both are
//! exact, and so agree, unless a step overflows or the error underflows. Each caller rules that out,
//! or uses the result only where it cannot change a bit.

use reduce_derive::{Reducible, device};

use super::format::{Format, round_to};
use super::target::on_gpu;

/// The sum `hi + lo`, not rounded. It is *normalised* if `lo` is about the last place of `hi`, or less.
#[derive(Clone, Copy, Reducible)]
pub struct Pair<T> {
    pub hi: T,
    pub lo: T,
}

/// Converts `x` to a pair. Its low part is -0, which changes no sum, so the compiler drops it.
#[device]
pub fn exactly<T: Format>(x: T) -> Pair<T> {
    Pair { hi: x, lo: T::of(-0.0) }
}

#[device]
pub fn rounded<T: Format>(x: Pair<T>) -> T {
    x.hi + x.lo
}

/// Adds to `x` a term that is small beside `x.hi`.
#[device]
pub fn plus<T: Format>(x: Pair<T>, small: T) -> Pair<T> {
    Pair { hi: x.hi, lo: x.lo + small }
}

/// Returns the exact sum of `a` and `b`. `a` must be a multiple of the last place of `b`, as it is
/// if it is 0 or the larger.
#[device]
pub fn fast_two_sum<T: Format>(a: T, b: T) -> Pair<T> {
    let hi = a + b;
    Pair { hi, lo: b - (hi - a) }
}

/// Returns the exact sum of any `a` and `b`.
#[device]
pub fn two_sum<T: Format>(a: T, b: T) -> Pair<T> {
    let hi = a + b;
    let from_b = hi - a;
    Pair { hi, lo: (a - (hi - from_b)) + (b - from_b) }
}

#[device]
pub fn normalised<T: Format>(x: Pair<T>) -> Pair<T> {
    fast_two_sum(x.hi, x.lo)
}

/// Computes `a b + c`, where `a b` is exact, so that fusing the two steps changes nothing.
#[device]
pub fn exact_mul_add<T: Format>(a: T, b: T, c: T) -> T {
    if on_gpu() { a.mul_add(b, c) } else { a * b + c }
}

/// Computes `fast_two_sum(c, a b)`, where `a b` is exact.
#[device]
pub fn add_product<T: Format>(c: T, a: T, b: T) -> Pair<T> {
    let hi = exact_mul_add(a, b, c);
    Pair { hi, lo: exact_mul_add(a, b, c - hi) }
}

/// Computes `fast_two_sum(a b, c)`, where `a b` is exact.
#[device]
pub fn add_to_product<T: Format>(a: T, b: T, c: T) -> Pair<T> {
    let hi = exact_mul_add(a, b, c);
    Pair { hi, lo: exact_mul_add(a, b, -hi) + c }
}

/// Returns the exact product of `a` and `b`.
#[device]
pub fn two_product<T: Format>(a: T, b: T) -> Pair<T> {
    let hi = a * b;
    if on_gpu() {
        return Pair { hi, lo: a.mul_add(b, -hi) };
    }
    let (a_hi, b_hi) = (T::upper_half(a), T::upper_half(b));
    let (a_lo, b_lo) = (a - a_hi, b - b_hi);
    Pair { hi, lo: (a_hi * b_hi - hi) + a_hi * b_lo + a_lo * b_hi + a_lo * b_lo }
}

/// Computes `c - a b` with one rounding, where `a b` is within a factor of two of `c`.
#[device]
pub fn residual<T: Format>(c: T, a: T, b: T) -> T {
    if on_gpu() {
        return (-a).mul_add(b, c);
    }
    let product = two_product(a, b);
    (c - product.hi) - product.lo
}

/// Multiplies `x` by a constant whose first part has half a significand. The result is not
/// normalised.
#[device]
pub fn times_short<T: Format>(x: Pair<T>, constant: (T, T)) -> Pair<T> {
    let head = T::upper_half(x.hi);
    let tail = (x.hi - head) + x.lo;
    Pair { hi: head * constant.0, lo: head * constant.1 + tail * (constant.0 + constant.1) }
}

/// Returns the quotient of two normalised pairs.
#[device]
pub fn quotient<T: Format>(n: Pair<T>, d: Pair<T>) -> Pair<T> {
    let inverse = T::of(1.0) / d.hi;
    let hi = n.hi * inverse;
    Pair { hi, lo: (residual(n.hi, hi, d.hi) + (n.lo - hi * d.lo)) * inverse }
}

/// Returns the square root of a normalised pair, with about four bits more than a float has.
#[device]
pub fn root<T: Format>(x: Pair<T>) -> Pair<T> {
    let hi = x.hi.sqrt();
    Pair { hi, lo: (residual(x.hi, hi, hi) + x.lo) * T::rough_recip(hi + hi) }
}

/// Splits `x.hi + x.lo` into a multiple of `step` and the rest.
#[device]
pub fn split_at<T: Format>(x: Pair<T>, step: T) -> Pair<T> {
    let hi = round_to(x.hi, step);
    Pair { hi, lo: (x.hi - hi) + x.lo }
}
