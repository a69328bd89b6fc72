//! Ways of writing a reduction that should cost nothing on a CPU: a tuple for several calls, and a short loop for its turns.

use reducible::prelude::*;
use reducible::{Function, device, math};

use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::wall::race;
use crate::{Fallible, workloads};

/// Each measurement has so many bytes of items, in calls of one of the lengths.
const BYTES: usize = 64 << 20;
const LENGTHS: [usize; 2] = [50_257, BYTES / size_of::<f32>()];

pub fn tables(noise: &[u64]) -> Fallible<()> {
    let (xs, cpu) = (workloads::items::<f32>(noise, BYTES), &Engine::cpu());
    let title =
        format!("{cpu}, {} threads, 64 MiB of f32, wall time, ms", rayon::current_num_threads());
    let sheet = &mut Sheet::new(&title, &["Members", "A tuple", "One after the other", "Of those"]);
    let histogram = Histogram::<256>::new(-1.0..=1.0)?;
    pair(sheet, "Min, Max", xs, Min, Max);
    pair(sheet, "Sum, ArgMax", xs, Sum, ArgMax);
    pair(sheet, "Variance, Max", xs, Variance::POPULATION, Max);
    pair(sheet, "LogSumExp, TopK<4>", xs, LogSumExp, TopK::<4>);
    pair(sheet, "LogSumExp, TopK<40>", xs, LogSumExp, TopK::<40>);
    pair(sheet, "LogSumExp, Moments", xs, LogSumExp, Moments);
    pair(sheet, "Mean, Histogram<256>", xs, Mean, histogram);
    pair(sheet, "Sum, ExactSum", xs, Sum, ExactSum);
    pair(sheet, "Count, Last", xs, Count, Last);

    let sheet = &mut Sheet::new(&title, &["Operator", "A loop", "Written out", "Of that"]);
    looped(
        sheet,
        "a polynomial of 8 terms",
        xs,
        device_fn!(|x: f32| WEIGHTS.iter().fold(0.0, |sum, weight| sum * x + weight)),
        device_fn!(|x: f32| {
            let [a, b, c, d, e, f, g, h] = WEIGHTS;
            (((((((0.0 * x + a) * x + b) * x + c) * x + d) * x + e) * x + f) * x + g) * x + h
        }),
    );
    looped(
        sheet,
        "a mixture of 8 densities",
        xs,
        device_fn!(|x: f32| {
            let mut sum = 0.0;
            for weight in WEIGHTS {
                sum += density(x, weight);
            }
            sum
        }),
        device_fn!(|x: f32| mixture(x)),
    );
    looped(
        sheet,
        "the same by an iterator",
        xs,
        device_fn!(|x: f32| WEIGHTS.iter().map(|&weight| density(x, weight)).sum::<f32>()),
        device_fn!(|x: f32| mixture(x)),
    );
    looped(
        sheet,
        "6 steps for Kepler's equation",
        xs,
        device_fn!(|x: f32| {
            let mut angle = x;
            for _ in 0..6 {
                angle = step(x, angle);
            }
            angle
        }),
        device_fn!(|x: f32| step(x, step(x, step(x, step(x, step(x, step(x, x))))))),
    );
    Ok(())
}

const WEIGHTS: [f32; 8] = [0.9, -0.7, 0.5, 0.4, -0.3, 0.25, 0.2, 0.1];

#[device]
fn density(x: f32, mean: f32) -> f32 {
    math::exp(-(x - mean) * (x - mean))
}

#[device]
fn mixture(x: f32) -> f32 {
    let [a, b, c, d, e, f, g, h] = WEIGHTS;
    density(x, a)
        + density(x, b)
        + density(x, c)
        + density(x, d)
        + density(x, e)
        + density(x, f)
        + density(x, g)
        + density(x, h)
}

#[device]
fn step(mean: f32, angle: f32) -> f32 {
    mean + 0.3 * math::sin(angle)
}

fn pair<A: Reducer<f32>, B: Reducer<f32>>(sheet: &mut Sheet, name: &str, xs: &[f32], a: A, b: B) {
    let cpu = &Engine::cpu();
    let query = |xs| over(xs).on(cpu);
    let apart = |xs| query(xs).reduce(a).and_then(|first| Ok((first, query(xs).reduce(b)?)));
    let bits = |pair: Result<_, _>| pair.map(|pair| reduce_core::data::bits(&pair));
    assert_eq!(bits(query(xs).reduce((a, b))), bits(apart(xs)));
    for len in LENGTHS {
        let [together, apart] = race([
            &mut || {
                assert!(
                    xs.chunks(len).all(|xs| std::hint::black_box(query(xs).reduce((a, b))).is_ok())
                )
            },
            &mut || assert!(xs.chunks(len).all(|xs| std::hint::black_box(apart(xs)).is_ok())),
        ]);
        sheet.row(
            format!("{name}, {len} items"),
            [Number(together, 1), Number(apart, 1), Ratio(apart / together, Some(1.0))],
        );
    }
}

fn looped(
    sheet: &mut Sheet,
    name: &str,
    xs: &[f32],
    with_loop: impl Function<f32, Output = f32> + Copy,
    written_out: impl Function<f32, Output = f32> + Copy,
) {
    let (cpu, mut ours, mut theirs) = (&Engine::cpu(), Ok(0.0), Ok(1.0));
    let [with_loop, written_out] =
        race([&mut || ours = over(xs).on(cpu).map(with_loop).sum(), &mut || {
            theirs = over(xs).on(cpu).map(written_out).sum()
        }]);
    assert_eq!(ours, theirs);
    sheet.row(
        name,
        [Number(with_loop, 1), Number(written_out, 1), Ratio(written_out / with_loop, Some(0.9))],
    );
}
