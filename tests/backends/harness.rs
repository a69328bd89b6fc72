//! Runs a reducer on a backend, in every way that must not change its result.

use std::time::Duration;

use fastrand::Rng;
use reduce_core::data::bits;
use reduce_cuda::{Slicing, Tuning};
use reducible::prelude::*;

use crate::arrays::Arrays;
use crate::engines::{cpu_levels, gpus, named, oracle, reducer_of};
use crate::suite::{Cxx, Outcome, QUICK, Target, compare, compile_whole, in_words};

/// Launch shapes that reach, with short inputs, what the default reaches only with long ones.
const TUNINGS: [Tuning; 3] = [
    Tuning::DEFAULT,
    // Tiny blocks, and so several levels of tickets. They also run the code for old GPUs, and in
    // slices as under a watchdog.
    Tuning {
        warps: 1,
        span_bytes: 0,
        block_bytes: 0,
        fan: 1,
        slicing: Slicing::Blocks(7),
        only_sm_75: true,
        ..Tuning::DEFAULT
    },
    // Long runs of tiles, in small steps. The result is not watched for.
    Tuning {
        watch: Duration::ZERO,
        warps: 2,
        step_bytes: 32,
        block_bytes: 1 << 30,
        blocks_per_multiprocessor: 0,
        ..Tuning::DEFAULT
    },
];

/// Every leaf, batch, tile, run, block and task holds a power of two of items. These lengths lie
/// on both sides of each, and of each with a ragged neighbour.
fn lengths(bytes_per_item: usize) -> Vec<usize> {
    // Just past where the CPU starts threads.
    let threaded = (512 << 10) / bytes_per_item + 21;
    if *QUICK {
        let few = [0, 1, 16, 17, 100, 511, 512, 1025, 2047, 4096, 8193, 19_000];
        return few.into_iter().filter(|&len| len < threaded).chain([threaded]).collect();
    }
    let powers =
        (5..=20).map(|exponent| 1 << exponent).filter(|len| len * bytes_per_item <= 4 << 20);
    let around =
        powers.flat_map(|len| [len - 1, len, len + 1, len + 16, len / 2 * 3 + 5, len / 8 * 7]);
    (0..=18).chain(around).chain([threaded]).collect()
}

/// Checks `reducer` against the oracle, on seeded items from `sample`, at all [`lengths`] and at
/// aligned and unaligned starts.
pub fn agree<T: Reducible, R: Reducer<T>>(
    target: Target,
    mut sample: impl FnMut(&mut Rng) -> T,
    reducer: R,
) {
    agree_over(target, |rng, len| (0..len).map(|_| sample(rng)).collect::<Vec<_>>(), reducer);
}

/// [`agree`] for any input, of which `draw` makes so many rows.
pub fn agree_over<A: Arrays, R: Reducer<A::Row>>(
    target: Target,
    draw: impl FnOnce(&mut Rng, usize) -> A,
    reducer: R,
) {
    // A large state makes each item cost as a large one does.
    let lengths = lengths_for(target, A::BYTES.max(size_of::<R::State>() / 16).max(1));
    let all = draw(&mut Rng::with_seed(7), lengths.iter().max().unwrap() + 128);
    agree_at(target, &lengths, &|engine, start, len| {
        // SAFETY: the uploads outlive the call.
        let (source, _uploads) = unsafe { all.upload(engine, start, len) };
        Ok(bits(&over(source).on(engine).reduce(reducer)?))
    });
}

fn lengths_for(target: Target, bytes_per_item: usize) -> Vec<usize> {
    let mut lengths = lengths(bytes_per_item);
    // The host's compiler checks the scalar code, for which more items show nothing new.
    lengths.retain(|&len| matches!(target, Target::Cpu | Target::Gpu) || len < 2000);
    lengths
}

/// `reduce` gives the outcome on an engine, for so many rows from a start.
fn agree_at(target: Target, lengths: &[usize], reduce: &dyn Fn(&Engine, usize, usize) -> Outcome) {
    let reducer = reducer_of(&|engine| _ = reduce(engine, 0, 1));
    let engines = match target {
        Target::Cpu => cpu_levels(),
        Target::Gpu => gpus(TUNINGS.into_iter().chain(in_words(reducer))),
        Target::Cxx => Cxx::build(reducer).into_iter().map(named).collect(),
        Target::Nvrtc => return compile_whole(reducer, &[false, true]),
    };
    for (turn, &len) in lengths.iter().enumerate() {
        for start in [0, turn * 29 % 127 + 1] {
            let (expected, name) = (reduce(&oracle(), start, len), (reducer.name)());
            assert!(expected.is_ok() || len == 0, "{name}, {len} items: {expected:?}");
            for (backend, engine) in &engines {
                let case = format_args!("{name}, {len} items from {start} on {backend}");
                compare(&expected, &reduce(engine, start, len), &case);
            }
        }
    }
}
