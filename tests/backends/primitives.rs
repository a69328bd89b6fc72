//! Each primitive on edge values. Only operations that a debug build does not panic on are here.

use reducible::half::{bf16, f16};
use reducible::num_complex::Complex32;
use reducible::prelude::*;

use crate::harness::same_function;

fn pairs<T: Copy>(values: &[T]) -> Vec<(T, T)> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).collect()
}

const FLOATS: [f64; 21] = [
    0.0,
    -0.0,
    0.1,
    -0.5,
    1.5,
    2.5,
    -3.0,
    127.9,
    300.0,
    -129.0,
    65_519.0,
    2_147_483_648.0,
    -9.3e18,
    1.9e19,
    3.4e38,
    6e-8,
    1e-40,
    1e-310,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

macro_rules! integers {
    ($($name:ident: $ty:ty),+) => {cases! {$(
        fn $name(target) {
            let (min, max) = (<$ty>::MIN, <$ty>::MAX);
            let edges = [0, 1, 2, 7, 100, !0, !6, min, min + 1, max, max - 1, max / 3, max / 2 + 1];
            same_function(target, &pairs(&edges), device_fn!(|(a, b): ($ty, $ty)| {
                let divides = b != 0 && (a != <$ty>::MIN || b != !0);
                let count = b as u32 % <$ty>::BITS;
                (
                    [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_neg()],
                    if divides { Some([a / b, a % b]) } else { None },
                    [a & b, a | b, a ^ b, !a, a << count, a >> count, a.min(b), a.max(b)],
                    [a == b, a != b, a < b, a <= b, a > b, a >= b, a.wrapping_add(1) > a],
                    (a as u8, a as i8, a as u16, a as i32, a as u64, a as i128),
                    (a as f32, a as f64),
                )
            }));
        }
    )+}};
}

integers!(on_u8: u8, on_i8: i8, on_u16: u16, on_i16: i16, on_u32: u32, on_i32: i32);
integers!(on_u64: u64, on_i64: i64, on_u128: u128, on_i128: i128);

/// What all four float types have. Adding zero hides the sign of a zero from `min` and `max`.
#[device]
fn arithmetic<T: num_traits::Float>(a: T, b: T) -> ([T; 16], [bool; 9]) {
    (
        [
            a + b,
            a - b,
            a * b,
            a / b,
            a % b,
            -a,
            a * b - a,
            a.mul_add(b, -a),
            a.abs(),
            a.sqrt(),
            a.floor(),
            a.ceil(),
            a.round(),
            a.trunc(),
            a.min(b) + T::zero(),
            a.max(b) + T::zero(),
        ],
        [a == b, a != b, a < b, a <= b, a > b, a >= b, a.is_nan(), a.is_finite(), a.is_infinite()],
    )
}

macro_rules! floats {
    ($($name:ident: $ty:ty),+) => {cases! {$(
        fn $name(target) {
            same_function(target, &pairs(&FLOATS.map(|x| x as $ty)), device_fn!(|(a, b): ($ty, $ty)| (
                arithmetic(a, b),
                (a as u8, a as i8, a as u16, a as i16, a as u32, a as i32, a as u64, a as i64),
                (a as u128, a as i128, a as f32, a as f64, f16::from_f32(a as f32), bf16::from_f32(a as f32)),
                if b.is_nan() { None } else { Some((a.copysign(b), b.is_sign_negative(), b.to_bits())) },
            )));
        }
    )+}};
}

floats!(on_f32: f32, on_f64: f64);

cases! {
    fn on_halves(target) {
        let (halves, brains) = (FLOATS.map(f16::from_f64), FLOATS.map(bf16::from_f64));
        same_function(target, &pairs(&halves), device_fn!(|(a, b): (f16, f16)| (arithmetic(a, b), a.to_f32())));
        same_function(target, &pairs(&brains), device_fn!(|(a, b): (bf16, bf16)| (arithmetic(a, b), a.to_f32())));
    }

    fn on_bool(target) {
        same_function(target, &pairs(&[false, true]), device_fn!(|(a, b): (bool, bool)| {
            ([a & b, a | b, a ^ b, !a, a && b, a || b, a == b, a.max(b)], a as i8)
        }));
    }

    fn on_complex(target) {
        let values = [(0.1, -0.7), (3.0, 1e-3), (-0.0, 0.0), (1e30, 2.0), (f32::INFINITY, 1.0)];
        let inputs = pairs(&values.map(|(re, im)| Complex32::new(re, im)));
        same_function(target, &inputs, device_fn!(|(a, b): (Complex32, Complex32)| {
            let mut c = Complex32::new(b.im, 2.0);
            c += a;
            c *= b;
            c -= a * 0.3;
            ([a + b, a - b, a.conj() * b, a / b, -a, c], a.norm_sqr())
        }));
    }
}
