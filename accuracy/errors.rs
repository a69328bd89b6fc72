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
                in_lanes(#[inline(always)] || {
                    for ((&$x, &$y), result) in xs.iter().zip(ys).zip(results) {
                        *result = math::$name($($argument),+);
                    }
                })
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

/// One call of the oracle serves both signs of these functions' arguments.
const ODD: [&str; 10] =
    ["cbrt", "sin", "tan", "asin", "atan", "sinh", "tanh", "asinh", "atanh", "erf"];

/// An error, and its arguments.
type Worst = (f64, (f64, f64));

const NONE: Worst = (0.0, (0.0, 0.0));

fn worse(a: Worst, b: Worst) -> Worst {
    if b.0 > a.0 { b } else { a }
}

/// Runs `work` with AVX2 if this chip has it. The command `agreement` shows that the bits are the same.
#[inline(always)]
fn in_lanes<O>(work: impl FnOnce() -> O) -> O {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<O>(work: impl FnOnce() -> O) -> O {
            work()
        }
        // SAFETY: the chip has it.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// Whether the two are the same float, and whether they differ in sign or in being NaN.
#[inline(always)]
fn compare(found: f64, exact: f64) -> (bool, bool) {
    let difference = found.to_bits() ^ exact.to_bits();
    let is_same = found.is_nan() & exact.is_nan() | (difference == 0);
    (is_same, !is_same & (found.is_nan() | exact.is_nan() | (difference >> 63 == 1)))
}

#[inline(always)]
fn single_error(found: f32, exact: f64) -> f64 {
    const BEYOND: f64 = f64::from_bits((1023 + 128) << 52);

    let (is_same, is_wrong) = compare(found.into(), exact);
    let (found, exact) = (f64::from(found).abs().min(BEYOND), exact.abs().min(BEYOND));
    let binade = exact.max(f32::MIN_POSITIVE.into()).to_bits() >> 52;
    let error = (found - exact).abs() * f64::from_bits((2 * 1023 + 23 - binade) << 52);
    let error =
        if is_wrong | (exact == BEYOND) & (found != BEYOND) { f64::INFINITY } else { error };
    if is_same { 0.0 } else { error }
}

fn double_error(found: f64, exact: &Number) -> f64 {
    let nearest = exact.scaled(0);
    match compare(found, nearest) {
        (_, true) => f64::INFINITY,
        (true, _) if !nearest.is_finite() => 0.0,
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
    fn worst_of_block(&self, xs: &Block, ys: &Block, exact: &[f64; BLOCK]) -> Worst {
        let (mut results, mut errors) = ([0.0; BLOCK], [0.0; BLOCK]);
        (self.singles)(xs, ys, &mut results);
        in_lanes(
            #[inline(always)]
            || {
                for (n, error) in errors.iter_mut().enumerate() {
                    *error = single_error(results[n], exact[n]);
                }
                // The errors are not negative, so their bits have their order.
                let key = |n: usize| errors[n].to_bits() as i64 & !(BLOCK as i64 - 1) | n as i64;
                let n = (0..BLOCK).map(key).fold(0, i64::max) as usize % BLOCK;
                (errors[n], (xs[n].into(), ys[n].into()))
            },
        )
    }

    fn worst_single(&self, stride: usize) -> Worst {
        let exact = |xs: &Block, ys: &Block| from_fn(|n| (self.libm)(xs[n].into(), ys[n].into()));
        let of_unary = |block: usize| {
            let xs = from_fn(|n| f32::from_bits(((block * BLOCK + n) * stride) as u32));
            let (negated, values) = (xs.map(|x| -x), exact(&xs, &xs));
            let mirrored = match self.name {
                "cos" | "cosh" => values,
                name if ODD.contains(&name) => values.map(|value| -value),
                _ => exact(&negated, &xs),
            };
            worse(
                self.worst_of_block(&xs, &xs, &values),
                self.worst_of_block(&negated, &xs, &mirrored),
            )
        };
        let of_binary = |block: usize| {
            let pairs: [_; BLOCK] = from_fn(|n| inputs::pair(block * BLOCK + n, SINGLE));
            let (xs, ys) = (pairs.map(|(x, _)| x as f32), pairs.map(|(_, y)| y as f32));
            self.worst_of_block(&xs, &ys, &exact(&xs, &ys))
        };
        let blocks =
            |count: usize| (0..count.div_ceil(stride * BLOCK)).into_par_iter().with_max_len(1024);
        match self.mpfr {
            mpfr::Function::Unary(_) => blocks(1 << 31).map(of_unary).reduce(|| NONE, worse),
            mpfr::Function::Binary(_) => blocks(16 * SEEDED).map(of_binary).reduce(|| NONE, worse),
        }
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
