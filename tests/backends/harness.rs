//! Runs a reducer on a backend, in every way that must not change its result.

use std::any::type_name;
use std::time::Duration;

use fastrand::Rng;
use reduce_core::Backend;
use reduce_core::algebra::order::Oracle;
use reduce_core::shape::table::Table;
use reduce_cpu::{Cpu, Level};
use reduce_cuda::{Slicing, Tuning};
use reducible::prelude::*;

use crate::suite::{Arrays, QUICK, Runner, Target, compare};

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
pub fn agree_over<A: Arrays, R: Reducer<<A::Table as Table>::Row>>(
    target: Target,
    draw: impl FnOnce(&mut Rng, usize) -> A,
    reducer: R,
) {
    let runner = Runner::new::<A::Table, R>(target, &TUNINGS, &[false, true]);
    if target == Target::Nvrtc {
        return;
    }
    // A large state makes each item cost as a large one does.
    let mut lengths = lengths(A::Table::BYTES.max(size_of::<R::State>() / 16).max(1));
    // The host's compiler checks the scalar code, for which more items show nothing new.
    lengths.retain(|&len| target != Target::Cxx || len < 2000);
    let all = draw(&mut Rng::with_seed(7), lengths.iter().max().unwrap() + 128);
    for (turn, len) in lengths.into_iter().enumerate() {
        for start in [0, turn * 29 % 127 + 1] {
            let rows = all.rows(start, len);
            let on_level = |level: Level| (level.name().into(), Cpu(level).reduce(&rows, &reducer));
            let found = match &runner {
                Some(runner) => runner.outputs(&all, start, len, &reducer),
                None => Level::available().map(on_level).collect(),
            };
            let case = format_args!("{}, {len} items from {start}", type_name::<R>());
            compare(&Oracle.reduce(&rows, &reducer).unwrap(), found, &case);
        }
    }
}
