//! The float methods whose results std lets depend on the sign of a zero or of a NaN.
//!
//! Here -0 is below +0, and every NaN is positive, because chips give computed NaNs different signs.

use std::cmp::Ordering;

use num_traits::{Float, Zero};
use reduce_derive::device;

use crate::number::{Extremes, Ordered};

/// Returns the lesser of two numbers. A NaN is ignored.
#[device]
pub fn min<T: Extremes>(x: T, y: T) -> T {
    x.__minimum_number(y)
}

/// Returns the greater of two numbers. A NaN is ignored.
#[device]
pub fn max<T: Extremes>(x: T, y: T) -> T {
    x.__maximum_number(y)
}

/// Clamps `x`. It checks the bounds itself, because `num_traits` checks those of a half float only
/// in a debug build.
#[device]
pub fn clamp<T: Float>(x: T, least: T, greatest: T) -> T {
    assert!(least <= greatest, "the bounds of `clamp` are in the wrong order, or one is NaN");
    let raised = if x < least { least } else { x };
    if raised > greatest { greatest } else { raised }
}

#[device]
pub fn total_cmp<T: Ordered>(x: &T, y: &T) -> Ordering {
    x.rank().cmp(&y.rank())
}

#[device]
pub fn is_sign_negative<T: Ordered<Rank: Zero>>(x: T) -> bool {
    x.rank() < T::Rank::zero()
}

#[device]
pub fn is_sign_positive<T: Ordered<Rank: Zero>>(x: T) -> bool {
    !is_sign_negative(x)
}

#[device]
pub fn copysign<T: Float + Ordered<Rank: Zero>>(x: T, sign: T) -> T {
    if is_sign_negative(sign) { -x.abs() } else { x.abs() }
}
