//! Each function's worst error, in units of the exact result's last place.
//!
//! The oracle of an `f64` is MPFR. That of an `f32` is the C library's `f64` function, whose own error is
//! some 2^-28 of an `f32`'s last place. An infinite result counts as the power of two after the greatest
//! float. A zero of the wrong sign, or a NaN on one side alone, is an infinite error.

use std::array::from_fn;
use std::error::Error;

use rayon::prelude::*;
use reducible::math;

use crate::inputs::{self, DOUBLE, SEEDED, SINGLE};
use crate::mpfr::{self, Number};

/// So many `f32` results are computed together, in vector lanes.
const BLOCK: usize = 256;

type Block = [f32; BLOCK];

struct Subject {
    name: &'static str,
    singles: fn(&Block, &Block, &mut Block),
    double: fn(f64, f64) -> f64,
    libm: fn(f64, f64) -> f64,
    mpfr: mpfr::Function,
}

macro_rules! subjects {
    ($($kind:ident $name:ident $libm:ident $mpfr:ident;)+) => {[$(
        subjects!(@one $kind $name $libm $mpfr)
    ),+]};
    (@one Unary $($rest:tt)+) => { subjects!(@with Unary (x) x _y $($rest)+) };
    (@one Binary $($rest:tt)+) => { subjects!(@with Binary (x, y) x y $($rest)+) };
    (@with $kind:ident ($($argument:ident),+) $x:ident $y:ident $name:ident $libm:ident $mpfr:ident) => {{
        unsafe extern "C" {
            safe fn $libm($($argument: f64),+) -> f64;
        }
        Subject {
            name: stringify!($name),
            singles: |xs, ys, results| {
                for ((&$x, &$y), result) in xs.iter().zip(ys).zip(results) {
                    *result = math::$name($($argument),+);
                }
            },
            double: |$x, $y| math::$name($($argument),+),
            libm: |$x, $y| $libm($($argument),+),
            mpfr: mpfr::Function::$kind(mpfr::$mpfr),
        }
    }};
}

const SUBJECTS: [Subject; 25] = subjects! {
    Unary exp exp mpfr_exp;
    Unary exp2 exp2 mpfr_exp2;
    Unary exp_m1 expm1 mpfr_expm1;
    Unary ln log mpfr_log;
    Unary ln_1p log1p mpfr_log1p;
    Unary log2 log2 mpfr_log2;
    Unary log10 log10 mpfr_log10;
    Unary cbrt cbrt mpfr_cbrt;
    Binary hypot hypot mpfr_hypot;
    Binary powf pow mpfr_pow;
    Unary sin sin mpfr_sin;
    Unary cos cos mpfr_cos;
    Unary tan tan mpfr_tan;
    Unary asin asin mpfr_asin;
    Unary acos acos mpfr_acos;
    Unary atan atan mpfr_atan;
    Binary atan2 atan2 mpfr_atan2;
    Unary sinh sinh mpfr_sinh;
    Unary cosh cosh mpfr_cosh;
    Unary tanh tanh mpfr_tanh;
    Unary asinh asinh mpfr_asinh;
    Unary acosh acosh mpfr_acosh;
    Unary atanh atanh mpfr_atanh;
    Unary erf erf mpfr_erf;
    Unary erfc erfc mpfr_erfc;
};

/// An error, and its arguments.
type Worst = (f64, (f64, f64));

const NONE: Worst = (0.0, (0.0, 0.0));

fn worse(a: Worst, b: Worst) -> Worst {
    if b.0 > a.0 { b } else { a }
}

/// The error, if the result is not a matter of degree.
fn special_error(found: f64, exact: f64) -> Option<f64> {
    let is_right = found.is_nan() && exact.is_nan() || found.to_bits() == exact.to_bits();
    let is_wrong = found.is_nan() || exact.is_nan() || found.signum() != exact.signum();
    (is_right || is_wrong).then_some(if is_right { 0.0 } else { f64::INFINITY })
}

fn single_error(found: f32, exact: f64) -> f64 {
    const BEYOND: f64 = f64::from_bits((1023 + 128) << 52);

    special_error(found.into(), exact).unwrap_or_else(|| {
        if exact.abs() >= BEYOND {
            return if found.is_infinite() { 0.0 } else { f64::INFINITY };
        }
        let binade = (exact.abs().to_bits() >> 52).max(1023 - 126);
        let per_place = f64::from_bits((2 * 1023 + 23 - binade) << 52);
        (f64::from(found).abs().min(BEYOND) - exact.abs()).abs() * per_place
    })
}

fn double_error(found: f64, exact: &Number) -> f64 {
    let nearest = exact.scaled(0);
    match special_error(found, nearest) {
        Some(error) if error > 0.0 || !nearest.is_finite() => error,
        _ if exact.binade() >= 1024 => f64::INFINITY,
        _ => {
            let found = match found.is_infinite() {
                true => Number::new(found.signum(), 1024),
                false => Number::new(found, 0),
            };
            found.minus(exact).scaled(52 - exact.binade().max(-1022)).abs()
        }
    }
}

impl Subject {
    fn worst_single(&self, stride: usize) -> Worst {
        let is_unary = matches!(self.mpfr, mpfr::Function::Unary(_));
        let count = usize::div_ceil(if is_unary { 1 << 32 } else { 16 * SEEDED }, stride);
        let of_block = |block: usize| {
            let pairs: [_; BLOCK] = from_fn(|n| match (is_unary, block * BLOCK + n) {
                (true, number) => (f32::from_bits((number * stride) as u32), 0.0),
                (false, number) => {
                    let (x, y) = inputs::pair(number, SINGLE);
                    (x as f32, y as f32)
                }
            });
            let mut results = [0.0; BLOCK];
            (self.singles)(&from_fn(|n| pairs[n].0), &from_fn(|n| pairs[n].1), &mut results);
            let errors = pairs.iter().zip(&results).map(|(&(x, y), &found)| {
                let (x, y) = (x.into(), y.into());
                (single_error(found, (self.libm)(x, y)), (x, y))
            });
            errors.fold(NONE, worse)
        };
        let blocks = (0..count.div_ceil(BLOCK)).into_par_iter().with_max_len(1024);
        blocks.map(of_block).reduce(|| NONE, worse)
    }

    /// MPFR is slow, so this takes an eighth of the seeded inputs.
    fn worst_double(&self, stride: usize) -> Worst {
        let error = |number| {
            let (x, y) = inputs::pair(number, DOUBLE);
            let exact = Number::of(self.mpfr, &Number::new(x, 0), &Number::new(y, 0));
            (double_error((self.double)(x, y), &exact), (x, y))
        };
        (0..(SEEDED / 8 / stride).max(1 << 16)).into_par_iter().map(error).reduce(|| NONE, worse)
    }
}

pub fn run(stride: usize, is_wanted: &dyn Fn(&str) -> bool) -> Result<(), Box<dyn Error>> {
    println!("| Function | f32, ulp | At | f64, ulp | At |\n|---|---|---|---|---|");
    let mut failed = Vec::new();
    for subject in SUBJECTS.iter().filter(|subject| is_wanted(subject.name)) {
        let (single, double) = (subject.worst_single(stride), subject.worst_double(stride));
        let at = |(x, y): (f64, f64)| match subject.mpfr {
            mpfr::Function::Unary(_) => format!("{x:e}"),
            mpfr::Function::Binary(_) => format!("{x:e}, {y:e}"),
        };
        let name = subject.name;
        println!(
            "| {name} | {:.3} | {} | {:.3} | {} |",
            single.0,
            at(single.1),
            double.0,
            at(double.1)
        );
        if single.0.max(double.0) >= if name.starts_with("erf") { 2.0 } else { 1.0 } {
            failed.push(name);
        }
    }
    if failed.is_empty() { Ok(()) } else { Err(format!("beyond their limits: {failed:?}").into()) }
}
