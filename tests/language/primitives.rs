//! Each primitive on edge values. Only operations that a debug build does not panic on are here.

use num_traits::{AsPrimitive, Float, ToPrimitive};
use reducible::half::{bf16, f16};
use reducible::math;
use reducible::num_complex::Complex32;
use reducible::prelude::*;

use crate::harness::{pairs, same_function};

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

/// What every integer has. Each operation that could panic is guarded.
macro_rules! integers {
    ($($name:ident: $ty:ty, |$a:ident, $b:ident| $own:expr;)+) => {cases! {$(
        fn $name(target) {
            let (min, max) = (<$ty>::MIN, <$ty>::MAX);
            let edges = [0, 1, 2, 7, 100, !0, !6, min, min + 1, max, max - 1, max / 3, max / 2 + 1];
            same_function(target, &pairs(&edges), device_fn!(|($a, $b): ($ty, $ty)| {
                let (a, b, count) = ($a, $b, $b as u32);
                let operators = (
                    [a & b, a | b, a ^ b, !a, a << (count % <$ty>::BITS), a >> (count % <$ty>::BITS)],
                    a.checked_div(b).map(|_| [a / b, a % b, a.div_euclid(b), a.rem_euclid(b)]),
                    [a == b, a != b, a < b, a <= b, a > b, a >= b],
                    (a.min(b), a.max(b), a.cmp(&b), a.midpoint(b), a.abs_diff(b), 7.clamp(a.min(b), a.max(b))),
                    (a as u8, a as i8, a as u16, a as i32, a as u64, a as i128, a as f32, a as f64),
                );
                let overflows = (
                    [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_neg()],
                    [a.wrapping_shl(count), a.wrapping_shr(count), a.wrapping_pow(count), (a % 5).pow(3)],
                    [a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b)],
                    [a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_rem(b)],
                    [a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b)],
                );
                let bits = (
                    [a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros()],
                    [a.leading_ones(), a.trailing_ones()],
                    [a.reverse_bits(), a.swap_bytes(), a.rotate_left(count), a.rotate_right(count)],
                    (a.to_be_bytes(), <$ty>::from_be_bytes(a.to_le_bytes())),
                    (a > 0).then(|| (a.ilog2(), a.isqrt())),
                    (a.to_u8(), a.to_i32(), a.to_u64(), a.to_f32()),
                );
                (operators, overflows, bits, $own)
            }));
        }
    )+}};
}

macro_rules! unsigned_and_signed {
    ($($unsigned_name:ident: $unsigned:ty, $signed_name:ident: $signed:ty;)+) => {integers! {$(
        $unsigned_name: $unsigned, |a, b| (
            (a.cast_signed(), a.is_power_of_two(), a.is_multiple_of(b), (a / 2).next_power_of_two()),
            (b > 0).then(|| (a.div_ceil(b), (a / 2).next_multiple_of(b))),
        );
        $signed_name: $signed, |a, b| (
            (a.cast_unsigned(), a.unsigned_abs(), a.wrapping_abs(), (b / 2).abs(), -(b / 2)),
            (a.signum(), a.is_positive(), a.is_negative()),
        );
    )+}};
}

unsigned_and_signed! {
    on_u8: u8, on_i8: i8;
    on_u16: u16, on_i16: i16;
    on_u32: u32, on_i32: i32;
    on_u64: u64, on_i64: i64;
    on_u128: u128, on_i128: i128;
}

cases! {
    /// Ties, and bits far below them, on either side of the border between the words.
    fn wide_integers_round_to_floats_and_back(target) {
        let ties = [24, 53].into_iter().flat_map(|digits| (digits..128).map(move |top| 1_u128 << top | 1 << (top - digits)));
        let inputs: Vec<_> = ties.flat_map(|tie| [tie - 1, tie, tie + 1, tie | tie << 1]).collect();
        same_function(target, &inputs, device_fn!(|a: u128| {
            let b = (a as i128).wrapping_neg();
            let floats = (a as f32, a as f64, b as f32, b as f64);
            (floats, floats.0 as u128, floats.1 as u128, floats.2 as i128, (floats.3 / 3.0) as i128)
        }));
    }
}

/// What all four float types have.
#[device]
fn arithmetic<T: Float>(a: T, b: T) -> ([T; 22], [bool; 10]) {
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
            a.fract(),
            a.recip(),
            a.signum(),
            a.to_degrees(),
            a.to_radians(),
            a.clamp(-T::one(), T::one()),
            a.min(b),
            a.max(b),
        ],
        [
            a == b,
            a != b,
            a < b,
            a <= b,
            a > b,
            a >= b,
            a.is_nan(),
            a.is_finite(),
            a.is_infinite(),
            a.is_normal(),
        ],
    )
}

#[device]
fn through_traits<T: Float + AsPrimitive<i16>>(x: T) -> (i16, Option<T>, Option<f64>, Option<u16>) {
    (x.as_(), T::from(0.1), x.to_f64(), num_traits::NumCast::from(x))
}

macro_rules! floats {
    ($($name:ident: $ty:ty),+) => {cases! {$(
        fn $name(target) {
            same_function(target, &pairs(&FLOATS.map(|x| x as $ty)), device_fn!(|(a, b): ($ty, $ty)| (
                arithmetic(a, b),
                (a as u8, a as i8, a as u16, a as i16, a as u32, a as i32, a as u64, a as i64),
                (a as u128, a as i128, a as f32, a as f64, f16::from_f32(a as f32), bf16::from_f32(a as f32)),
                (a.copysign(b), b.is_sign_negative(), (a / b).is_sign_positive(), (!b.is_nan()).then(|| b.to_bits())),
                [a.round_ties_even(), a.div_euclid(b), a.rem_euclid(b), <$ty>::from_le_bytes(a.to_le_bytes())],
                (a.total_cmp(&b), a.partial_cmp(&b), a.is_subnormal(), (-1.0..=b).contains(&a), (a..b).is_empty()),
                (a.to_u8(), a.to_i8(), a.to_i32(), a.to_u32(), a.to_i64(), a.to_u64(), a.to_f32()),
                through_traits::<$ty>(a),
            )));
        }
    )+}};
}

floats!(on_f32: f32, on_f64: f64);

#[device]
fn polynomial<T: num_traits::NumAssign + Copy>(x: T, y: T) -> T {
    let mut sum = x * x + T::one();
    sum -= y / x;
    sum
}

cases! {
    fn on_halves(target) {
        let (halves, brains) = (FLOATS.map(f16::from_f64), FLOATS.map(bf16::from_f64));
        same_function(target, &pairs(&halves), device_fn!(|(a, b): (f16, f16)| {
            (arithmetic(a, b), a.to_f32(), f64::from(a), polynomial(a, b), a.total_cmp(&b), f16::MAX.to_bits())
        }));
        same_function(target, &pairs(&brains), device_fn!(|(a, b): (bf16, bf16)| {
            (arithmetic(a, b), a.to_f32(), f64::from(a), polynomial(a, b), a.total_cmp(&b), bf16::from(7_u8))
        }));
    }

    /// Runs of ones and zeros reach the corrections of long division, which random bits miss.
    fn wide_division(target) {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut runs = || (0..4).fold(0, |bits: u128, _| bits ^ u128::MAX >> rng.u32(..128));
        let inputs: Vec<_> = (0..300).map(|_| [(); 16].map(|()| (runs(), runs() | 1))).collect();
        same_function(target, &inputs, device_fn!(|pairs: [(u128, u128); 16]| pairs.map(|(a, b)| {
            let narrow = b as u64 as u128;
            (a / b, a / narrow, a % narrow, (a as i128).checked_rem(-(narrow as i128)))
        })));
    }

    fn portable_exp_and_ln(target) {
        let mut rng = fastrand::Rng::with_seed(2);
        let drawn = (0..200).map(|_| rng.f64() * 1500.0 - 750.0);
        let inputs: Vec<_> = FLOATS.into_iter().chain(drawn).collect();
        same_function(target, &inputs, device_fn!(|x: f64| {
            (math::exp(x), math::ln(x), math::exp(x as f32 / 7.0), math::ln(x as f32))
        }));
    }

    fn on_bool(target) {
        same_function(target, &pairs(&[false, true]), device_fn!(|(a, b): (bool, bool)| {
            ([a & b, a | b, a ^ b, !a, a && b, a || b, a == b, a.max(b), !a & b], a as i8, f32::from(a), a.cmp(&b))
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
            let mut d = Complex32::from(b.re) + Complex32::i();
            d /= a;
            d *= 0.7;
            (
                [a + b, a - b, a.conj() * b, a / b, -a, c, d, a.inv(), a.scale(b.re), a.unscale(b.im)],
                [a + b.re, a - b.re, a / b.re, b.re + a, b.re - a, b.re * a, b.re / a],
                [[a, b].iter().sum::<Complex32>(), [a, b].into_iter().product(), polynomial(a, b)],
                (a.norm_sqr(), a.l1_norm(), a == b, a.is_nan(), a.is_finite()),
            )
        }));
    }
}
