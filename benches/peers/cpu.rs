//! Wall time on all threads, beside rayon's `map` and `reduce` and a bare read.

use std::hint::black_box;
use std::time::Instant;

use bytemuck::Pod;
use rayon::prelude::*;
use reducible::half::f16;
use reducible::num_complex::Complex32;
use reducible::prelude::*;

use crate::workloads::{self, Affine, Bounds, Detection, Stats};
use crate::{Fallible, GIB, judged, median};

const ROUNDS: usize = 11;

/// What we want of a row: a share of a bare read, and a multiple of rayon.
type Targets = [Option<f64>; 2];
const NONE: Targets = [None, None];

pub fn table(noise: &[u64]) -> Fallible<()> {
    let cpu = &Engine::cpu();
    println!("\n{cpu}, {} threads, 1024 MiB, wall time\n", rayon::current_num_threads());
    println!("| Reduction | Ours, GB/s | rayon | Bare read | Of a bare read | Of rayon |");
    println!("|---|---|---|---|---|---|");

    row(
        noise,
        "sum f32",
        [Some(0.85), None],
        |xs: &[f32]| over(xs).on(cpu).sum(),
        |xs| xs.par_iter().sum::<f32>(),
    )?;
    row(
        noise,
        "sum f64",
        NONE,
        |xs: &[f64]| over(xs).on(cpu).sum(),
        |xs| xs.par_iter().sum::<f64>(),
    )?;
    row(
        noise,
        "sum f16",
        [Some(0.75), None],
        |xs: &[f16]| over(xs).on(cpu).sum(),
        |xs| xs.par_iter().map(|x| x.to_f32()).sum::<f32>(),
    )?;
    row(
        noise,
        "sum u8",
        NONE,
        |xs: &[u8]| over(xs).on(cpu).sum(),
        |xs| xs.par_iter().map(|&x| u64::from(x)).sum::<u64>(),
    )?;
    row(
        noise,
        "sum complex f32",
        NONE,
        |xs: &[Complex32]| over(xs).on(cpu).sum(),
        |xs| xs.par_iter().sum::<Complex32>(),
    )?;
    row(
        noise,
        "min f32",
        NONE,
        |xs: &[f32]| over(xs).on(cpu).min(),
        |xs| xs.par_iter().copied().reduce(|| f32::INFINITY, f32::min),
    )?;
    row(
        noise,
        "argmax f32",
        [Some(0.75), None],
        |xs: &[f32]| over(xs).on(cpu).argmax(),
        |xs| {
            let indexed = xs.par_iter().copied().enumerate();
            indexed.reduce(|| (0, f32::NEG_INFINITY), |a, b| if b.1 > a.1 { b } else { a })
        },
    )?;
    row(
        noise,
        "variance f32",
        [Some(0.75), None],
        |xs: &[f32]| over(xs).on(cpu).reduce(Variance::POPULATION),
        // The textbook's sums, which a large mean makes cancel.
        |xs| {
            let powers = xs.par_iter().map(|&x| (f64::from(x), f64::from(x) * f64::from(x)));
            powers.reduce(|| (0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1))
        },
    )?;
    row(
        noise,
        "logsumexp f32",
        NONE,
        |xs: &[f32]| over(xs).on(cpu).reduce(LogSumExp),
        |xs| {
            let peak = xs.par_iter().copied().reduce(|| f32::NEG_INFINITY, greater);
            peak + xs.par_iter().map(|x| (x - peak).exp()).sum::<f32>().ln()
        },
    )?;
    let histogram = Histogram::<256>::new(-1.0..=1.0)?;
    row(
        noise,
        "histogram, 256 bins",
        NONE,
        |xs: &[f32]| over(xs).on(cpu).reduce(histogram),
        |xs| {
            let count = |part: &[f32]| {
                let mut counts = [0_usize; 256];
                part.iter().for_each(|x| counts[usize::from(((x + 1.0) * 128.0) as u8)] += 1);
                counts
            };
            xs.par_chunks(1 << 18)
                .map(count)
                .reduce_with(|a, b| std::array::from_fn(|n| a[n] + b[n]))
        },
    )?;
    row(
        noise,
        "best 24-byte box",
        NONE,
        |xs| over(xs).on(cpu).max_by_key(device_fn!(|d: Detection| d.score)),
        |xs| xs.par_iter().reduce_with(|a, b| if b.score > a.score { b } else { a }).copied(),
    )?;
    row(
        noise,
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
    row(
        noise,
        "four-field struct",
        [None, Some(2.0)],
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
    row(
        noise,
        "affine chain",
        NONE,
        |xs: &[Affine]| over(xs).on(cpu).combine(),
        |xs| xs.par_iter().copied().reduce(Affine::identity, Affine::combine),
    )?;
    row(
        noise,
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
    row(
        noise,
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

// rayon gets the cheapest extremes, of one instruction each, which have no rule for NaN.

fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

fn row<T: Pod, A, B>(
    noise: &[u64],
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

    let items = black_box(workloads::items::<T>(noise, GIB));
    ours(items)?;
    let rounds: Vec<_> = (0..ROUNDS)
        .map(|_| {
            let reads = READS
                .iter()
                .map(|&read| rate(|| noise.par_chunks(1 << 18).map(read).sum::<Mixed>()));
            [rate(|| ours(items)), rate(|| rayon(items))]
                .into_iter()
                .chain(reads)
                .collect::<Vec<_>>()
        })
        .collect();
    let column = |at: usize| median(rounds.iter().map(|round| round[at]).collect());
    let (ours, rayon) = (column(0), column(1));
    let read = (0..READS.len()).map(|variant| column(2 + variant)).fold(0.0, f64::max);
    let (of_read, of_rayon) = (judged(ours / read, of_read), judged(ours / rayon, of_rayon));
    println!("| {name} | {ours:.1} | {rayon:.1} | {read:.1} | {of_read} | {of_rayon} |");
    Ok(())
}

type Mixed = std::num::Wrapping<u64>;

/// Ways to read memory and no more. The fastest counts.
const READS: [fn(&[u64]) -> Mixed; 6] =
    [read::<1, 0>, read::<1, 4096>, read::<4, 0>, read::<4, 1024>, read::<8, 0>, read::<8, 1024>];

/// Reads one word of each cache line, which moves the whole line, along `STREAMS` parts at once,
/// and prefetches `AHEAD` bytes on.
fn read<const STREAMS: usize, const AHEAD: usize>(words: &[u64]) -> Mixed {
    let lines = words.as_chunks::<8>().0;
    let streams: [_; STREAMS] =
        std::array::from_fn(|n| &lines[n * lines.len() / STREAMS..][..lines.len() / STREAMS]);
    let mut mixed = 0;
    for at in 0..lines.len() / STREAMS {
        for stream in streams {
            #[cfg(target_arch = "x86_64")]
            if AHEAD > 0 {
                use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
                let ahead = stream[at].as_ptr().wrapping_byte_add(AHEAD);
                // SAFETY: a prefetch takes any address.
                unsafe { _mm_prefetch::<_MM_HINT_T0>(ahead.cast()) };
            }
            mixed ^= stream[at][0];
        }
    }
    std::num::Wrapping(mixed)
}
