//! The functions of `math`: the generated code against Rust, and then their values.

mod values;

use reducible::half::{bf16, f16};
use reducible::math::{self, Float};
use reducible::prelude::*;

use crate::harness::{pairs, same_function};

/// A float of any size, or one of up to a thousand, or one near 1, or one of up to 4.
fn drawn(rng: &mut fastrand::Rng, most_exponent: i32) -> f64 {
    let signed = 2.0 * rng.f64() - 1.0;
    match rng.u8(..4) {
        0 => signed * 2_f64.powi(rng.i32(-most_exponent..=most_exponent)),
        1 => signed * 2_f64.powi(rng.i32(-30..=10)),
        2 => 1.0 + signed * 2_f64.powi(rng.i32(-40..0)),
        _ => signed * 4.0,
    }
}

/// Every pair of some edge values, and then seeded pairs.
fn inputs<T>(most_exponent: i32, from: fn(f64) -> T) -> Vec<(T, T)> {
    let huge = 2_f64.powi(most_exponent);
    let edges = [0.0, 1.0 / huge / 64.0, 0.5, 1.0, 3.0, huge, f64::INFINITY, f64::NAN];
    let mut all = pairs(&[edges, edges.map(|x| -x)].concat());
    let rng = &mut fastrand::Rng::with_seed(4);
    all.extend((0..1000).map(|_| (drawn(rng, most_exponent), drawn(rng, most_exponent))));
    all.into_iter().map(|(x, y)| (from(x), from(y))).collect()
}

#[device]
fn powers<T: Float>(x: T, y: T) -> [T; 8] {
    let (exp, exp2, exp_m1) = (math::exp(x), math::exp2(x), math::exp_m1(x));
    let (square, inverse) = (math::powi(x, 2), math::powi(x, -13));
    [exp, exp2, exp_m1, math::cbrt(x), math::hypot(x, y), math::powf(x, y), square, inverse]
}

#[device]
fn logarithms<T: Float>(x: T) -> [T; 7] {
    let (asinh, acosh, atanh) = (math::asinh(x), math::acosh(x), math::atanh(x));
    [math::ln(x), math::ln_1p(x), math::log2(x), math::log10(x), asinh, acosh, atanh]
}

#[device]
fn circular<T: Float>(x: T, y: T) -> [T; 9] {
    let (sin, cos) = math::sin_cos(y);
    let (asin, acos, atan) = (math::asin(x), math::acos(x), math::atan(x));
    [math::sin(x), math::cos(x), sin, cos, math::tan(x), asin, acos, atan, math::atan2(y, x)]
}

#[device]
fn sigmoids<T: Float>(x: T) -> [T; 5] {
    [math::sinh(x), math::cosh(x), math::tanh(x), math::erf(x), math::erfc(x)]
}

macro_rules! every_function {
    ($ty:ty) => {
        device_fn!(|(x, y): ($ty, $ty)| (powers(x, y), logarithms(x), circular(x, y), sigmoids(x)))
    };
}

cases! {
    fn of_f32(target) {
        same_function(target, &inputs(127, |x| x as f32), every_function!(f32));
    }

    fn of_f64(target) {
        same_function(target, &inputs(1023, |x| x), every_function!(f64));
    }

    fn of_f16(target) {
        same_function(target, &inputs(15, |x| f16::from_f32(x as f32)), every_function!(f16));
    }

    fn of_bf16(target) {
        same_function(target, &inputs(127, |x| bf16::from_f32(x as f32)), every_function!(bf16));
    }

    fn powi_of_any_exponent(target) {
        let exponents = [i32::MIN, -1075, -1, 0, 1, 7, 100, i32::MAX];
        let bases = [0.0, -0.0, -1.0, 1.000_000_1, -0.7, 2.0, f64::INFINITY, f64::NAN];
        let inputs: Vec<_> = exponents.into_iter().flat_map(|n| bases.map(|x| (x, n))).collect();
        same_function(target, &inputs, device_fn!(|(x, n): (f64, i32)| {
            (math::powi(x, n), math::powi(x as f32, n))
        }));
    }
}
