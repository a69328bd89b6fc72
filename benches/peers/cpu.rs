//! Wall time on all threads, beside rayon's `map` and `reduce` and a bare read.

use std::hint::black_box;
use std::time::Instant;

use bytemuck::Pod;
use rayon::prelude::*;
use reducible::half::f16;
use reducible::num_complex::Complex32;
use reducible::prelude::*;

use crate::operators::Peak;
use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::workloads::{self, Affine, Bounds, Detection, Stats};
use crate::{Fallible, GIB, bare, median};

const ROUNDS: usize = 11;

/// What we want of a row: a share of a bare read, and a multiple of rayon.
type Targets = [Option<f64>; 2];
const NONE: Targets = [None, Some(1.0)];
const NEAR_A_READ: Targets = [Some(0.9), Some(1.0)];

struct Table<'a> {
    noise: &'a [u64],
    sheet: Sheet,
}

pub fn table(noise: &[u64]) -> Fallible<()> {
    let cpu = &Engine::cpu();
    let title = format!("{cpu}, {} threads, 1024 MiB, wall time", rayon::current_num_threads());
    let columns = ["Reduction", "Ours, GB/s", "rayon", "Bare read", "Of a bare read", "Of rayon"];
    let mut table = Table { noise, sheet: Sheet::new(title, &columns) };

    table.row(
        "sum f32",
        NEAR_A_READ,
        |xs: &[f32]| over(xs).on(cpu).sum(),
        |xs| xs.par_iter().sum::<f32>(),
    )?;
    table.row(
        "sum f64",
        NEAR_A_READ,
        |xs: &[f64]| over(xs).on(cpu).sum(),
        |xs| xs.par_iter().sum::<f64>(),
    )?;
    table.row(
        "sum f16",
        NEAR_A_READ,
        |xs: &[f16]| over(xs).on(cpu).sum(),
        |xs| xs.par_iter().map(|x| x.to_f32()).sum::<f32>(),
    )?;
    table.row(
        "sum u8",
        NEAR_A_READ,
        |xs: &[u8]| over(xs).on(cpu).sum(),
        |xs| xs.par_iter().map(|&x| u64::from(x)).sum::<u64>(),
    )?;
    table.row(
        "sum complex f32",
        NEAR_A_READ,
        |xs: &[Complex32]| over(xs).on(cpu).sum(),
        |xs| xs.par_iter().sum::<Complex32>(),
    )?;
    table.row(
        "min f32",
        NEAR_A_READ,
        |xs: &[f32]| over(xs).on(cpu).min(),
        |xs| xs.par_iter().copied().reduce(|| f32::INFINITY, f32::min),
    )?;
    table.row(
        "argmax f32",
        NEAR_A_READ,
        |xs: &[f32]| over(xs).on(cpu).argmax(),
        argmax_by_rayon,
    )?;
    table.row(
        "argmax f32, without NaNs",
        NONE,
        |xs: &[f32]| over(xs).on(cpu).skip_nan().argmax(),
        argmax_by_rayon,
    )?;
    table.row(
        "a user's argmax",
        NEAR_A_READ,
        |xs: &[f32]| over(xs).on(cpu).reduce(Peak),
        argmax_by_rayon,
    )?;
    table.row(
        "variance f32",
        [Some(0.75), Some(1.0)],
        |xs: &[f32]| over(xs).on(cpu).reduce(Variance::POPULATION),
        // The textbook's sums, which a large mean makes cancel.
        |xs| {
            let powers = xs.par_iter().map(|&x| (f64::from(x), f64::from(x) * f64::from(x)));
            powers.reduce(|| (0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1))
        },
    )?;
    table.row(
        "logsumexp f32",
        NONE,
        |xs: &[f32]| over(xs).on(cpu).reduce(LogSumExp),
        |xs| {
            let peak = xs.par_iter().copied().reduce(|| f32::NEG_INFINITY, greater);
            peak + xs.par_iter().map(|x| (x - peak).exp()).sum::<f32>().ln()
        },
    )?;
    let histogram = Histogram::<256>::new(-1.0..=1.0)?;
    table.row(
        "histogram, 256 bins",
        NONE,
        |xs: &[f32]| over(xs).on(cpu).reduce(histogram),
        histogram_by_rayon,
    )?;
    // The sum leaves the bin's number in the low bits, where a cast would not vectorise.
    let bin = device_fn!(|x: f32| (x * 128.0 + 127.5 + 12_582_912.0).to_bits() & 255);
    table.row(
        "a user's histogram",
        NONE,
        |xs: &[f32]| over(xs).on(cpu).map(bin).reduce(BinCount::<256>),
        histogram_by_rayon,
    )?;
    table.row(
        "histogram and mean",
        NONE,
        |xs: &[f32]| over(xs).on(cpu).reduce((histogram, Mean)),
        |xs| (histogram_by_rayon(xs), xs.par_iter().sum::<f32>()),
    )?;
    table.row(
        "best 24-byte box",
        NONE,
        |xs| over(xs).on(cpu).max_by_key(device_fn!(|d: Detection| d.score)),
        |xs| xs.par_iter().reduce_with(|a, b| if b.score > a.score { b } else { a }).copied(),
    )?;
    table.row(
        "bounds of 12-byte points",
        NONE,
        |xs| over(xs).on(cpu).map(device_fn!(|p: [f32; 3]| Bounds::of(p))).combine(),
        |xs| {
            xs.par_iter().map(|&p| Bounds::of(p)).reduce(Bounds::identity, |a, b| Bounds {
                lo: [0, 1, 2].map(|i| lesser(a.lo[i], b.lo[i])),
                hi: [0, 1, 2].map(|i| greater(a.hi[i], b.hi[i])),
                n: a.n + b.n,
            })
        },
    )?;
    table.row(
        "four-field struct",
        [Some(0.9), Some(2.0)],
        |xs| over(xs).on(cpu).map(device_fn!(|x: f32| Stats::of(x))).combine(),
        |xs| {
            xs.par_iter().map(|&x| Stats::of(x)).reduce(Stats::identity, |a, b| Stats {
                lo: lesser(a.lo, b.lo),
                hi: greater(a.hi, b.hi),
                sum: a.sum + b.sum,
                squares: a.squares + b.squares,
            })
        },
    )?;
    table.row(
        "affine chain",
        NONE,
        |xs: &[Affine]| over(xs).on(cpu).combine(),
        |xs| xs.par_iter().copied().reduce(Affine::identity, Affine::combine),
    )?;
    table.row(
        "dot product f32",
        NONE,
        |xs: &[f32]| {
            over(xs.split_at(xs.len() / 2))
                .on(cpu)
                .map(device_fn!(|(a, b): (f32, f32)| a * b))
                .sum()
        },
        |xs| xs.split_at(xs.len() / 2).into_par_iter().map(|(a, b)| a * b).sum::<f32>(),
    )?;
    let (items, mask) = crate::masked(noise, GIB);
    table.row(
        "masked sum f32",
        NONE,
        |_: &[f32]| over(items).on(cpu).mask(&mask).sum(),
        |_| {
            (items, &mask)
                .into_par_iter()
                .map(|(&x, &keep)| if keep { x } else { 0.0 })
                .sum::<f32>()
        },
    )
}

fn histogram_by_rayon(xs: &[f32]) -> Option<[usize; 256]> {
    let count = |part: &[f32]| {
        let mut counts = [0_usize; 256];
        part.iter().for_each(|x| counts[usize::from(((x + 1.0) * 128.0) as u8)] += 1);
        counts
    };
    xs.par_chunks(1 << 18).map(count).reduce_with(|a, b| std::array::from_fn(|n| a[n] + b[n]))
}

// rayon gets the cheapest extremes, of one instruction each, which have no rule for NaN.

pub fn argmax_by_rayon(xs: &[f32]) -> (usize, f32) {
    let indexed = xs.par_iter().copied().enumerate();
    indexed.reduce(|| (0, f32::NEG_INFINITY), |a, b| if b.1 > a.1 { b } else { a })
}

fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

impl Table<'_> {
    fn row<T: Pod, A, B>(
        &mut self,
        name: &str,
        [of_read, of_rayon]: Targets,
        ours: impl Fn(&[T]) -> Result<A, reducible::Error>,
        rayon: impl Fn(&[T]) -> B,
    ) -> Fallible<()> {
        fn rate<O>(run: impl FnOnce() -> O) -> f64 {
            let start = Instant::now();
            black_box(run());
            GIB as f64 / start.elapsed().as_secs_f64() / 1e9
        }

        let noise = self.noise;
        let items = black_box(workloads::items::<T>(noise, GIB));
        ours(items)?;
        let rounds: Vec<_> = (0..ROUNDS)
            .map(|_| {
                let reads =
                    bare::READS.iter().map(|&read| rate(|| bare::on_all_threads(noise, read)));
                [rate(|| ours(items)), rate(|| rayon(items))]
                    .into_iter()
                    .chain(reads)
                    .collect::<Vec<_>>()
            })
            .collect();
        let column = |at: usize| median(rounds.iter().map(|round| round[at]).collect());
        let (ours, rayon) = (column(0), column(1));
        let read = (0..bare::READS.len()).map(|variant| column(2 + variant)).fold(0.0, f64::max);
        let ratios = [Ratio(ours / read, of_read), Ratio(ours / rayon, of_rayon)];
        self.sheet
            .row(name, [ours, rayon, read].map(|rate| Number(rate, 1)).into_iter().chain(ratios));
        Ok(())
    }
}
