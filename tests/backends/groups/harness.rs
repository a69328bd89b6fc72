//! Runs a reducer over groups on a backend, in every way that must not change its results.

use std::collections::BTreeSet;

use fastrand::Rng;
use rayon::prelude::*;
use reduce_core::backend::ReducerType;
use reduce_core::data::{Kind, bits};
use reduce_cuda::{GroupLayout, Slicing, Tuning};
use reducible::prelude::*;

use super::layouts::Layout;
use crate::arrays::Arrays;
use crate::engines::{cpu_levels, gpus, oracle, reducer_of};
use crate::suite::{Outcome, QUICK, Target, compare, compile};

/// The first has the kernels of a long input. The second reaches with short inputs what the first reaches only with long ones: many
/// pieces and levels of tickets, the kernel for rows, slices, and numbers of 64 bits. The third has long pieces, and the last the
/// kernels for small axes.
pub const TUNINGS: [Tuning; 4] = [
    Tuning { small_bytes: 0, ..Tuning::DEFAULT },
    Tuning {
        small_bytes: 0,
        warps: 2,
        group_warps: 2,
        fan: 1,
        block_bytes: 0,
        long_row_bytes: 8 << 10,
        lone_row_bytes: 0,
        long_segment_bytes: 2 << 10,
        held_bytes: 0,
        column_bytes: 0,
        piece_bytes: 0,
        slicing: Slicing::Blocks(3),
        long_numbers: true,
        only_sm_75: true,
        no_int128: true,
        ..Tuning::DEFAULT
    },
    Tuning {
        group_warps: 8,
        blocks_per_multiprocessor: 0,
        piece_bytes: 1 << 30,
        long_segment_bytes: 256,
        small_bytes: 0,
        ..Tuning::DEFAULT
    },
    Tuning::DEFAULT,
];

/// These are for keys alone. The first reaches caches, buckets and many spans with few keys and rows. The second is
/// the oldest GPU, and the third takes the ways of an input too long for atomics and open leaves.
pub const KEY_TUNINGS: [Tuning; 3] = [
    Tuning { shared_bytes: 12 << 10, open_leaves: 20, sort_warps: 2, fan: 1, ..Tuning::DEFAULT },
    Tuning { shared_bytes: 64 << 10, only_sm_75: true, no_int128: true, ..Tuning::DEFAULT },
    Tuning { long_numbers: true, ..Tuning::DEFAULT },
];

/// Checks `reducer` against the oracle in each layout, on seeded rows of which `draw` makes so many.
pub fn agree_in<A: Arrays + Sync, R: Reducer<A::Row>>(
    target: Target,
    layouts: &[Layout],
    draw: impl FnOnce(&mut Rng, usize) -> A,
    reducer: R,
) {
    assert_eq!(failures_in(target, layouts, draw, reducer).unwrap_or(0), 0);
}

/// Checks a reducer that can fail as [`agree_in`] does. If it is run, returns the number of layouts in which all
/// backends gave the same error.
pub fn failures_in<A: Arrays + Sync, R: Reducer<A::Row>>(
    target: Target,
    layouts: &[Layout],
    draw: impl FnOnce(&mut Rng, usize) -> A,
    reducer: R,
) -> Option<usize> {
    let all = draw(&mut Rng::with_seed(7), layouts.iter().map(Layout::rows).max().unwrap() + 16);
    failures(target, layouts, &|engine, start, layout| {
        // SAFETY: the uploads outlive the call.
        let (source, _uploads) = unsafe { all.upload(engine, start, layout.rows()) };
        let query = over(source).on(engine);
        let outputs = match layout {
            Layout::Axes { offset, shape, strides, axes } => {
                query.strided(*offset, shape, strides).axes(axes).reduce(reducer)
            }
            Layout::Segments(offsets) => query.segments(engine.upload(offsets)?).reduce(reducer),
            Layout::Keys(keys, count) => query.by_key(engine.upload(keys)?, *count).reduce(reducer),
        };
        Ok(bits(&&outputs?[..]))
    })
}

/// Gives the outcome on an engine, for a layout of the rows from a start.
pub type Reduce<'a> = dyn Fn(&Engine, usize, &Layout) -> Outcome + Sync + 'a;

/// Compares each backend with the oracle as [`failures_in`] does, on any query.
pub fn failures(target: Target, layouts: &[Layout], reduce: &Reduce) -> Option<usize> {
    let reducer = reducer_of(&|engine| _ = reduce(engine, 0, &layouts[0]));
    let engines = match target {
        Target::Nvrtc => {
            compile_all(reducer, layouts);
            return None;
        }
        Target::Gpu if layouts.iter().all(|layout| matches!(layout, Layout::Keys(..))) => {
            gpus(TUNINGS[..2].iter().copied().chain(KEY_TUNINGS))
        }
        Target::Gpu => gpus(TUNINGS),
        _ => cpu_levels(),
    };
    let fails = |&(turn, layout): &(usize, &Layout)| {
        let start = turn % 2 * (turn % 15);
        let (expected, name) = (reduce(&oracle(), start, layout), (reducer.name)());
        for (backend, engine) in &engines {
            let case = format_args!("{name}, {layout}, from {start} on {backend}");
            compare(&expected, &reduce(engine, start, layout), &case);
        }
        expected.is_err()
    };
    // A sanitizer loses track of launches from several threads. Elsewhere they compile side by side.
    Some(match target == Target::Gpu && !*QUICK {
        true => layouts.par_iter().enumerate().filter(fails).count(),
        false => layouts.iter().enumerate().filter(fails).count(),
    })
}

/// Compiles a few of the kernels, for Hopper and for the oldest architecture in turn.
fn compile_all(reducer: &ReducerType, layouts: &[Layout]) {
    let mut seen = BTreeSet::new();
    for (turn, layout) in layouts.iter().step_by(layouts.len().div_ceil(7)).enumerate() {
        let axes = layout.axes();
        let groups = match (layout, &axes) {
            (_, Some(axes)) => GroupLayout::Axes(axes),
            (Layout::Segments(offsets), _) => {
                GroupLayout::Segments(Kind::Signed(8), offsets.len() - 1)
            }
            (Layout::Keys(_, count), _) => GroupLayout::Keys(Kind::Unsigned(4), *count),
            _ => unreachable!("a view has axes"),
        };
        let oldest = if matches!(layout, Layout::Keys(..)) && turn % 4 == 2 {
            KEY_TUNINGS[1]
        } else {
            TUNINGS[1]
        };
        let (tuning, architecture) = [(oldest, 75), (TUNINGS[0], 90)][turn % 2];
        for source in reduce_cuda::group_sources(reducer, groups, layout.rows(), tuning).unwrap() {
            if seen.insert(source.clone()) {
                compile(&source, architecture);
            }
        }
    }
}
