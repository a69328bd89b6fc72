//! Elementary functions, and the signs of zeros and NaNs.

use std::cmp::Ordering;

use num_traits::Float;
use reducible::half::{bf16, f16};
use reducible::num_complex::Complex64;
use reducible::prelude::*;
use reducible::{check, math};

use crate::{gives, late};

/// A number between 0 and 1 that looks random.
#[device]
fn uniform(seed: u64) -> f64 {
    let mixed = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    ((mixed >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
}

#[device]
fn payoff(path: u64) -> f64 {
    let angle = std::f64::consts::TAU * uniform(2 * path + 1);
    let normal = (-2.0 * uniform(2 * path).ln()).sqrt() * angle.sin();
    (100.0 * (0.03 + 0.2 * normal).exp() - 100.0).max(0.0)
}

fn payoff_by_name(path: u64) -> f64 {
    let angle = std::f64::consts::TAU * uniform(2 * path + 1);
    let normal = (-2.0 * math::ln(uniform(2 * path))).sqrt() * math::sin(angle);
    (100.0 * math::exp(0.03 + 0.2 * normal) - 100.0).max(0.0)
}

/// Declares `methods`, `paths` and `by_name`, which call the same functions in three ways.
macro_rules! elementary {
    ($($unary:ident)+; $($binary:ident)+) => {
        #[device]
        #[inline(never)]
        fn methods<T: Float>(x: T, y: T) -> [T; 26] {
            [$(x.$unary(),)+ $(x.$binary(y),)+ x.powi(-7), x.sin_cos().0, x.sin_cos().1]
        }

        #[device]
        #[inline(never)]
        fn paths<T: Float>(x: T, y: T) -> [T; 26] {
            [$(T::$unary(x),)+ $(Float::$binary(x, y),)+ T::powi(x, -7), T::sin_cos(x).0, T::cos(x)]
        }

        fn by_name<T: math::Float>(x: T, y: T) -> [T; 26] {
            [$(math::$unary(x),)+ $(math::$binary(x, y),)+ math::powi(x, -7), math::sin(x), math::cos(x)]
        }
    };
}

elementary! {
    exp exp2 exp_m1 ln ln_1p log2 log10 cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh;
    powf hypot atan2
}

/// Checks both ways to call each function on floats of one type.
macro_rules! same_as_by_name {
    ($engine:expr, $ty:ty) => {{
        let seeded = |seed| <$ty as num_traits::NumCast>::from(4.0 * uniform(seed) - 1.0).unwrap();
        let pairs: Vec<_> = (0..300).map(|n| (seeded(2 * n), seeded(2 * n + 1))).collect();
        let both = device_fn!(|(x, y): ($ty, $ty)| [methods(x, y), paths(x, y)]);
        let found = over(&pairs).on($engine).shape(&[300, 1]).axes(&[1]).map(both).reduce(Last)?;
        for (&(x, y), found) in pairs.iter().zip(found) {
            assert_eq!(format!("{found:?}"), format!("{:?}", [by_name(x, y); 2]), "{x} and {y}");
        }
    }};
}

#[derive(Clone, Copy, Debug, Reducible)]
struct Decibels(f32);

#[device]
impl Decibels {
    fn exp(self) -> f32 {
        self.0 + 1.0
    }

    fn round(&mut self) {
        self.0 = self.0.round();
    }

    fn min(a: f32, b: f32) -> f32 {
        a + b
    }
}

/// A trait with the name of a float's method, for types that need not be `Copy`.
#[device]
trait Sine {
    fn sin(self) -> Self;
}

#[device]
impl Sine for f32 {
    fn sin(self) -> f32 {
        self.sin() + 10.0
    }
}

#[device]
fn own_sine<T: Sine>(x: T) -> T {
    x.sin()
}

#[device]
const fn relu(x: f32) -> f32 {
    x.max(0.0)
}

on_each_engine! {
    fn representable_answers_are_exact(engine) {
        let roots = device_fn!(|(a, b): (f64, f64)| (a.powf(0.5) as u32, b.log2() as u32));
        gives(engine, (9.0, 8.0), roots, (3, 3));
    }

    fn option_payoffs_have_the_bits_of_the_named_functions(engine) {
        let paths = || over(0..1_u64 << 16).shape(&[1024, 64]).axes(&[1]);
        let expected = paths().on(&Engine::cpu()).map(payoff_by_name).mean()?;
        assert_eq!(paths().on(engine).map(device_fn!(|path: u64| payoff(path))).mean()?, expected);
    }

    fn every_method_is_the_named_function(engine) {
        same_as_by_name!(engine, f32);
        same_as_by_name!(engine, f64);
        same_as_by_name!(engine, f16);
        same_as_by_name!(engine, bf16);
    }

    /// The platform's own `cbrt` and `sinh` are often 1 ulp from ours.
    fn every_place_of_a_call_is_portable(engine) {
        type Real = f64;
        let xs: Vec<_> = (0..2000).map(|n| (uniform(n), math::cbrt(uniform(n)), math::sinh(uniform(n)))).collect();
        let all_match = device_fn!(|(x, root, sinh): (f64, f64, f64)| {
            assert!(x.cbrt() == root);
            assert_eq!(sinh, x.sinh());
            let (near, far) = (&x, &&x);
            let found = [near.cbrt(), far.cbrt(), Real::cbrt(x), <f64>::cbrt(x), [x].map(f64::cbrt)[0], Some(x).map_or(0.0, Float::cbrt)];
            found == [root; 6] && matches!(x.sinh(), y if y == sinh && x.cbrt() == root)
        });
        assert!(over(&xs).on(engine).map(all_match).reduce(All)?);
    }

    fn complex_methods_build_on_the_real_functions(engine) {
        for (x, y) in (0..50).map(|n| (9.0 * uniform(n), uniform(n + 50) - 0.5)) {
            let unit = Complex64::new(math::cos(x), math::sin(x));
            let expected = ([math::hypot(x, y); 2], math::atan2(y, x), [unit, unit * y]);
            let all = device_fn!(|z: Complex64| {
                ([z.norm(), Complex64::norm(z)], z.arg(), [Complex64::cis(z.re), Complex64::from_polar(z.im, z.re)])
            });
            gives(engine, Complex64::new(x, y), all, expected);
        }
    }

    fn a_users_own_method_of_such_a_name_is_left_alone(engine) {
        let own = device_fn!(|mut level: Decibels| {
            level.round();
            [level.exp(), Decibels::exp(level), Decibels::min(1.0, 2.0), own_sine(0.0), Sine::sin(0.0), 0_f32.sin()]
        });
        gives(engine, Decibels(1.7), own, [3.0, 3.0, 3.0, 10.0, 10.0, 0.0]);
    }

    /// x86 makes a negative NaN of these, and a GPU a positive one.
    fn a_computed_nan_is_the_greatest_by_total_cmp(engine) {
        #[derive(Clone, Copy, Reducible)]
        struct Greatest(f32);

        #[device]
        impl Monoid for Greatest {
            fn identity() -> Self { Greatest(f32::NEG_INFINITY) }
            fn combine(self, next: Self) -> Self { if self.0.total_cmp(&next.0).is_lt() { next } else { self } }
        }

        let pairs = late((4.0_f32, 2.0_f32), &[(0.0, 0.0), (-1.0, 1.0), (1.0, 1.0)]);
        let quotients = over(&pairs).on(engine).map(device_fn!(|(a, b): (f32, f32)| Greatest(a / b)));
        let roots = over(&pairs).on(engine).map(device_fn!(|(a, _): (f32, f32)| Greatest(a.sqrt())));
        assert!(quotients.combine()?.0.is_nan() && roots.combine()?.0.is_nan());
    }

    fn every_nan_is_positive(engine) {
        let signs = device_fn!(|x: f64| {
            let (single, half) = (x as f32, f16::from_f32(x as f32));
            (
                [x.is_sign_negative(), single.is_sign_negative(), half.is_sign_negative(), !f64::is_sign_positive(x)],
                [2_f64.copysign(x), f64::copysign(-2.0, x), f16::ONE.copysign(half).to_f64()],
                [x.total_cmp(&f64::INFINITY), x.total_cmp(&-x), f32::total_cmp(&single, &f32::NAN), half.total_cmp(&f16::MAX)],
            )
        });
        for nan in [f64::NAN, -f64::NAN, f64::from_bits(!0)] {
            let order = [Ordering::Greater, Ordering::Equal, Ordering::Equal, Ordering::Greater];
            gives(engine, nan, signs, ([false; 4], [2.0, 2.0, 1.0], order));
        }
    }

    fn minus_zero_is_below_plus_zero(engine) {
        let pairs = late((1.0_f32, 2.0_f32), &[(0.0, -0.0), (-0.0, 0.0)]);
        let signs = over(&pairs).map(device_fn!(|(a, b): (f32, f32)| a.min(b).signum()));
        assert_eq!(signs.clone().on(engine).sum()?, 4998.0);
        check::backends_agree(signs, Sum)?;

        let extremes = device_fn!(|(a, b): (f64, f64)| {
            let halves = (bf16::from_f32(a as f32), bf16::from_f32(b as f32));
            [
                [a.min(b), a.max(b)],
                [f32::min(a as f32, b as f32).into(), [a as f32, b as f32].into_iter().fold(-1.0, f32::max).into()],
                [halves.0.min(halves.1).to_f64(), halves.0.max(halves.1).to_f64()],
                [0_f32.min(-0.0).into(), (-0_f32).max(0.0).into()],
            ]
        });
        for zeros in [(0.0, -0.0), (-0.0, 0.0)] {
            gives(engine, zeros, extremes, [[-0.0, 0.0]; 4]);
        }
    }

    fn a_const_fn_cannot_call_a_portable_function(engine) {
        crate::only_the_cpu_gives(engine, -3.0, device_fn!(|x: f32| relu(x)), const { relu(-3.0) }, "drop the `const`");
    }
}
