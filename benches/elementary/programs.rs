//! Whole programs on all threads, beside the same code under rayon with std's functions.

use std::f64::consts::TAU;
use std::hint::black_box;
use std::time::Instant;

use rayon::prelude::*;
use reducible::prelude::*;

use crate::functions::items;
use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::{Fallible, check_near, median};

const ITEMS: usize = 1 << 24;
const ROUNDS: usize = 7;

/// The part of a Weibull log-likelihood that depends on `x`.
#[device]
fn weibull(x: f32, shape: f32, scale: f32) -> f32 {
    (shape - 1.0) * (x / scale).ln() - (x / scale).powf(shape)
}

fn weibull_by_std(x: f32, shape: f32, scale: f32) -> f32 {
    (shape - 1.0) * (x / scale).ln() - (x / scale).powf(shape)
}

/// The same, with the power taken from the logarithm.
#[device]
fn weibull_exp(x: f32, shape: f32, scale: f32) -> f32 {
    let logarithm = (x / scale).ln();
    (shape - 1.0) * logarithm - (shape * logarithm).exp()
}

fn weibull_exp_by_std(x: f32, shape: f32, scale: f32) -> f32 {
    let logarithm = (x / scale).ln();
    (shape - 1.0) * logarithm - (shape * logarithm).exp()
}

/// Number `counter` of SplitMix64, as a float above 0 and at most 1.
#[device]
fn uniform(counter: u64) -> f64 {
    let bits = counter.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    2.0 - f64::from_bits(1_f64.to_bits() | (bits ^ bits >> 31) >> 12)
}

/// What a call option pays on two paths, as in the example `option_price`.
#[device]
fn payoffs(pair: u64, drift: f64, spread: f64) -> f64 {
    let radius = spread * (-2.0 * uniform(2 * pair).ln()).sqrt();
    let (sin, cos) = (TAU * uniform(2 * pair + 1)).sin_cos();
    let (a, b) = ((drift + radius * sin).exp(), (drift + radius * cos).exp());
    (a - 1.05).max(0.0) + (b - 1.05).max(0.0)
}

fn payoffs_by_std(pair: u64, drift: f64, spread: f64) -> f64 {
    let radius = spread * (-2.0 * uniform(2 * pair).ln()).sqrt();
    let (sin, cos) = (TAU * uniform(2 * pair + 1)).sin_cos();
    let (a, b) = ((drift + radius * sin).exp(), (drift + radius * cos).exp());
    (a - 1.05).max(0.0) + (b - 1.05).max(0.0)
}

pub fn table() -> Fallible<()> {
    let (cpu, xs) = (Engine::cpu(), items::<f32>((0.001, 8.0), ITEMS));
    let title = format!("{cpu}, {} threads, 2^24 items", rayon::current_num_threads());
    let mut sheet =
        Sheet::new(title, &["Program", "Ours, ms", "rayon and std, ms", "Times as fast"]);
    let mut row =
        |name, target, tolerance, both: [&dyn Fn() -> Fallible<f64>; 2]| -> Fallible<()> {
            check_near(name, both[0]()?, both[1]()?, tolerance)?;
            let mut times = [vec![], vec![]];
            for _ in 0..ROUNDS {
                for (times, work) in times.iter_mut().zip(both) {
                    let start = Instant::now();
                    black_box(work()?);
                    times.push(start.elapsed().as_secs_f64() * 1e3);
                }
            }
            let [ours, peer] = times.map(median);
            sheet.row(name, [Number(ours, 1), Number(peer, 1), Ratio(peer / ours, Some(target))]);
            Ok(())
        };

    let (shape, scale): (f32, f32) = black_box((1.7, 3.0));
    let by_powf = device_fn!([shape, scale] |x: f32| weibull(x, shape, scale));
    let ours = || Ok(over(&xs).on(&cpu).map(by_powf).sum()?.into());
    let peer = || Ok(xs.par_iter().map(|&x| f64::from(weibull_by_std(x, shape, scale))).sum());
    row("f32 likelihood by `ln` and `powf`", 3.0, 1e-5, [&ours, &peer])?;

    let by_exp = device_fn!([shape, scale] |x: f32| weibull_exp(x, shape, scale));
    let ours = || Ok(over(&xs).on(&cpu).map(by_exp).sum()?.into());
    let peer = || Ok(xs.par_iter().map(|&x| f64::from(weibull_exp_by_std(x, shape, scale))).sum());
    row("f32 likelihood by `ln` and `exp`", 3.0, 1e-5, [&ours, &peer])?;

    let ((drift, spread), pairs): ((f64, f64), _) = (black_box((0.03, 0.2)), ITEMS as u64);
    let paid = device_fn!([drift, spread] |pair: u64| payoffs(pair, drift, spread));
    let ours = || Ok(over(0..pairs).on(&cpu).map(paid).sum()?);
    let peer = || Ok((0..pairs).into_par_iter().map(|n| payoffs_by_std(n, drift, spread)).sum());
    row("f64 option pricer", 2.0, 1e-10, [&ours, &peer])
}
