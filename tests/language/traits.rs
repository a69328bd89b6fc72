//! The standard traits on a user's types, derived or written by hand.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg};

use num_traits::{Float, FloatConst, FromPrimitive, PrimInt, Signed};
use reducible::prelude::*;

use crate::harness::{inputs, pairs, same_function};

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Reducible)]
struct Version {
    major: i8,
    parts: [f32; 2],
    flags: (bool, u16),
}

/// Its comparisons are not those of its fields.
#[derive(Clone, Copy, Debug, Reducible)]
struct Fraction(i32, i32);

#[device]
impl PartialEq for Fraction {
    fn eq(&self, other: &Self) -> bool {
        self.0 * other.1 == other.0 * self.1
    }
}

impl Eq for Fraction {}

#[device]
impl PartialOrd for Fraction {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[device]
impl Ord for Fraction {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0 * other.1).cmp(&(other.0 * self.1))
    }
}

#[device]
impl Default for Fraction {
    fn default() -> Self {
        Fraction(0, 1)
    }
}

#[device]
impl From<i32> for Fraction {
    fn from(whole: i32) -> Self {
        Fraction(whole, 1)
    }
}

#[device]
impl From<Fraction> for f32 {
    fn from(Fraction(above, below): Fraction) -> f32 {
        above as f32 / below as f32
    }
}

#[device]
impl Add for Fraction {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Fraction(self.0 * other.1 + other.0 * self.1, self.1 * other.1)
    }
}

#[device]
impl Mul<&Fraction> for &Fraction {
    type Output = Fraction;

    fn mul(self, other: &Fraction) -> Fraction {
        Fraction(self.0 * other.0, self.1 * other.1)
    }
}

#[device]
impl Neg for &Fraction {
    type Output = Fraction;

    fn neg(self) -> Fraction {
        Fraction(-self.0, self.1)
    }
}

/// A scalar trait of the user's, whose names are those of the numbers' own methods.
mod own {
    use reducible::prelude::*;

    #[device]
    trait Real: Reducible {
        fn sqrt(self) -> Self;
        fn abs(self) -> Self;
    }

    #[device]
    impl Real for f32 {
        fn sqrt(self) -> f32 {
            self.sqrt() + 1.0
        }

        fn abs(self) -> f32 {
            f32::abs(self) + 2.0
        }
    }

    #[device]
    trait Up {
        fn signum(&self) -> u32;
    }

    #[device]
    impl Up for u32 {
        fn signum(&self) -> u32 {
            self + 7
        }
    }

    #[device]
    impl Up for [f32] {
        fn signum(&self) -> u32 {
            self.len() as u32
        }
    }

    #[device]
    fn root<T: Real>(x: T) -> T {
        x.abs().sqrt()
    }

    #[device]
    pub fn calls(x: f32, n: u32) -> ([f32; 3], [u32; 2]) {
        ([root(x), x.abs().sqrt(), Real::abs(x)], [(n / 2).signum(), [x, x].signum()])
    }
}

#[device]
fn distance<T: Signed + FromPrimitive + PartialEq + Copy>(x: T) -> (T, bool) {
    ((x - T::from_f64(2.5).unwrap()).abs(), x.is_zero())
}

#[device]
fn doubled_larger<T: Add<Output = T> + PartialOrd + Default + Copy>(a: T, b: T) -> T {
    let larger = if a >= b { a } else { b };
    larger + larger + T::default()
}

#[device]
fn widened<T: Into<f64>>(value: T) -> f64 {
    value.into()
}

#[device]
fn circle<T: Float + FloatConst>(radius: T) -> T {
    Float::abs(radius).min(T::max_value()) * T::PI() * T::from(2).unwrap()
}

#[device]
fn spread<I: PrimInt, const SHIFT: usize>(value: I) -> (I, u32) {
    (value.rotate_left(3) ^ value >> SHIFT | I::one(), PrimInt::count_ones(value))
}

cases! {
    fn derived_comparisons(target) {
        let version = |major, part, flag| Version { major, parts: [1.0, part], flags: (flag, 2) };
        let versions = [
            version(-1, 0.0, true),
            version(1, 0.0, true),
            version(1, -0.0, true),
            version(1, 0.0, false),
            version(1, f32::NAN, false),
            version(1, 2.0, false),
        ];
        same_function(target, &pairs(&versions), device_fn!(|(a, b): (Version, Version)| (
            [a == b, a != b, a < b, a <= b, a > b, a >= b, Some(a) == Some(b), [a, b] < [b, a]],
            (a.partial_cmp(&b), [a, b].contains(&Version { major: 1, ..a }), (a.major, a.flags) < (b.major, b.flags)),
            Version { major: a.major, ..Default::default() },
        )));
    }

    fn hand_written_impls(target) {
        let fractions = [Fraction(1, 2), Fraction(2, 4), Fraction(2, 1), Fraction(-1, 3), Fraction(3, 7)];
        same_function(target, &pairs(&fractions), device_fn!(|(a, b): (Fraction, Fraction)| {
            let (a_ref, b_ref) = (&a, &b);
            (
                [a == b, a != b, a < b, a >= b, a_ref == b_ref, a == 2.into(), [a, a].contains(&b)],
                [a.max(b), a.min(b), a_ref * b_ref, Fraction::from(a.0), doubled_larger(a, b)],
                (a.cmp(&b), f32::from(a), [a, b].into_iter().max()),
            )
        }));
    }

    fn a_numbers_own_method_comes_first(target) {
        same_function(target, &inputs(), device_fn!(|(x, h): (f32, u64)| own::calls(x, h as u32)));
    }

    fn an_operator_on_a_reference(target) {
        same_function(target, &[Fraction(1, 2)], device_fn!(|a: Fraction| -&a));
    }

    fn generic_numbers(target) {
        same_function(target, &inputs(), device_fn!(|(x, h): (f32, u64)| (
            (circle(x), circle(f64::from(x)), doubled_larger(x, 1.0), widened(x), widened(h as i16)),
            (distance(x), distance(h as i32 % 9)),
            (spread::<_, 5>(h), spread::<i8, 2>(h as i8), other_crate::multiply(h, !h)),
            (u8::try_from(h % 400).ok(), i32::try_from(h >> 32).unwrap_or(-1)),
            (h % 9 > 0).then(|| -> u16 { (h % 7).try_into().expect("it is small") }),
        )));
    }
}
