//! The methods of `Complex` that build on the real functions, with the formulas of `num_complex`.

use num_complex::Complex;
use reduce_derive::device;

use crate::math::{self, Float};

#[device]
pub fn norm<T: Float>(z: Complex<T>) -> T {
    math::hypot(z.re, z.im)
}

#[device]
pub fn arg<T: Float>(z: Complex<T>) -> T {
    math::atan2(z.im, z.re)
}

#[device]
pub fn cis<T: Float>(phase: T) -> Complex<T> {
    let (im, re) = math::sin_cos(phase);
    Complex { re, im }
}

#[device]
pub fn from_polar<T: Float + num_traits::Float>(radius: T, phase: T) -> Complex<T> {
    let unit = cis(phase);
    Complex { re: radius * unit.re, im: radius * unit.im }
}
