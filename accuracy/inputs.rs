//! Seeded inputs, which crowd where the functions are hard or change their method.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_4, LN_2, PI, SQRT_2};

use fastrand::Rng;

/// The inputs of each seeded kind, at a stride of 1.
pub const SEEDED: usize = 1 << 24;

/// The range of a format's exponents, subnormal floats included.
#[derive(Clone, Copy)]
pub struct Exponents(pub i32, pub i32);

pub const SINGLE: Exponents = Exponents(-149, 128);
pub const DOUBLE: Exponents = Exponents(-1074, 1024);

/// Every pair of these comes first. The last is the `f64` nearest to a multiple of `pi / 2`.
const EDGES: [f64; 20] = [
    0.0,
    5e-324,
    f64::MIN_POSITIVE,
    1e-45,
    f32::MIN_POSITIVE as f64,
    0.5,
    1.0,
    2.0,
    3.0,
    8_388_609.0,
    16_777_215.0,
    16_777_218.0,
    4_503_599_627_370_497.0,
    9_007_199_254_740_991.0,
    9_007_199_254_740_994.0,
    f32::MAX as f64,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
    5.319_372_648_326_541e255,
];

/// Input `number` of the sequence. A function of one argument takes the first.
pub fn pair(number: usize, exponents: Exponents) -> (f64, f64) {
    let signed = 2 * EDGES.len();
    if number < signed * signed {
        let edge = |n: usize| if n.is_multiple_of(2) { EDGES[n / 2] } else { -EDGES[n / 2] };
        return (edge(number % signed), edge(number / signed));
    }
    let rng = &mut Rng::with_seed((number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let x = one(rng, exponents);
    // The exponent that takes a power of `x` anywhere from underflow to overflow.
    let far = f64::from(exponents.0) * (2.02 * rng.f64() - 1.01) / x.abs().log2();
    let y = match rng.u8(..6) {
        0 => one(rng, exponents),
        1 => x * in_binades(rng, -2, 2),
        2 => x * in_binades(rng, -60, 60),
        3 => far.round(),
        _ => far,
    };
    (x, y)
}

fn one(rng: &mut Rng, Exponents(least, most): Exponents) -> f64 {
    let centre = match rng.u8(..12) {
        0 | 1 => return in_binades(rng, least, most),
        2 | 3 => return in_binades(rng, -60, 30),
        4..=6 => {
            return (2.0 * rng.f64() - 1.0) * [1.0, 2.0, 7.0, 30.0, 760.0, 1100.0][rng.usize(..6)];
        }
        7 => [1.0, 0.5, 2.0, FRAC_1_SQRT_2, SQRT_2, 0.841, 1.189, 1.682][rng.usize(..8)],
        8 => in_binades(rng, 0, 24).round() * FRAC_PI_4,
        9 => in_binades(rng, 0, 12).round() * LN_2 / 2.0,
        10 => f64::from(rng.i32(-30..30)).exp2() + f64::from(rng.u8(..2)),
        _ => return in_binades(rng, 0, 50).round() * (PI / 2.0),
    };
    centre * (1.0 + in_binades(rng, -54, -3)) * if rng.bool() { 1.0 } else { -1.0 }
}

/// A float of either sign, with an exponent from `least` up to `most`.
fn in_binades(rng: &mut Rng, least: i32, most: i32) -> f64 {
    let significand = f64::from_bits(1_f64.to_bits() | rng.u64(..) & (1 << 63 | ((1 << 52) - 1)));
    significand * f64::from(rng.i32(least..most)).exp2()
}
