//! Runs a reducer over groups on a backend, in every way that must not change its results.

use std::any::type_name;
use std::collections::BTreeSet;
use std::mem::MaybeUninit;

use fastrand::Rng;
use rayon::prelude::*;
use reduce_core::Backend;
use reduce_core::algebra::order::Oracle;
use reduce_core::data::Kind;
use reduce_core::shape::Groups;
use reduce_core::shape::table::Table;
use reduce_cpu::{Cpu, Level};
use reduce_cuda::{Results, Slicing, Tuning};
use reducible::Error;
use reducible::prelude::*;

use super::layouts::Layout;
use crate::suite::{Arrays, GPU, Labelled, QUICK, Target, compare, compile};

/// The second reaches with short inputs what the first reaches only with long ones: many pieces and
/// levels of tickets, the kernel for rows, slices, and numbers of 64 bits. The third has long pieces.
const TUNINGS: [Tuning; 3] = [
    Tuning::DEFAULT,
    Tuning {
        warps: 2,
        group_warps: 2,
        fan: 1,
        block_bytes: 0,
        long_row_bytes: 8 << 10,
        lone_row_bytes: 0,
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
        ..Tuning::DEFAULT
    },
];

/// The outputs that `reduce` sets, out of `count`.
fn collect<O: Copy>(
    count: usize,
    reduce: impl FnOnce(&mut [MaybeUninit<O>]) -> Result<(), Error>,
) -> Result<Vec<O>, Error> {
    let mut outputs = Box::new_uninit_slice(count);
    // SAFETY: a backend that does not fail sets them all.
    reduce(&mut outputs).map(|()| unsafe { outputs.assume_init() }.into_vec())
}

/// Checks `reducer` against the oracle in each layout, on seeded rows of which `draw` makes so many.
pub fn agree_in<A: Arrays + Sync, R: Reducer<<A::Table as Table>::Row>>(
    target: Target,
    layouts: &[Layout],
    draw: impl FnOnce(&mut Rng, usize) -> A,
    reducer: R,
) {
    assert_eq!(failures_in(target, layouts, draw, reducer).unwrap_or(0), 0);
}

/// The same for a reducer that can fail. If it is run, returns the number of layouts in which all
/// backends gave the same error.
pub fn failures_in<A: Arrays + Sync, R: Reducer<<A::Table as Table>::Row>>(
    target: Target,
    layouts: &[Layout],
    draw: impl FnOnce(&mut Rng, usize) -> A,
    reducer: R,
) -> Option<usize> {
    if target == Target::Nvrtc {
        compile_all::<A::Table, R>(layouts);
        return None;
    }
    let all = draw(&mut Rng::with_seed(7), layouts.iter().map(Layout::rows).max().unwrap() + 16);
    let fails = |&(turn, layout): &(usize, &Layout)| {
        !succeeds(target, &all, turn % 2 * (turn % 15), layout, &reducer)
    };
    // A sanitizer loses track of launches from several threads. Elsewhere they compile side by side.
    Some(match target == Target::Gpu && !*QUICK {
        true => layouts.par_iter().enumerate().filter(fails).count(),
        false => layouts.iter().enumerate().filter(fails).count(),
    })
}

fn succeeds<A: Arrays, R: Reducer<<A::Table as Table>::Row>>(
    target: Target,
    all: &A,
    start: usize,
    layout: &Layout,
    reducer: &R,
) -> bool {
    let (offsets, keys);
    let groups: Groups<&dyn reduce_core::shape::HostIntegers> = match layout {
        Layout::Axes(axes) => Groups::Axes(axes),
        Layout::Segments(own) => Groups::Segments({
            offsets = &own[..];
            &offsets
        }),
        Layout::Keys(own, count) => {
            keys = &own[..];
            Groups::Keys(&keys, *count)
        }
    };
    let (rows, count) = (all.rows(start, layout.rows()), groups.count(|integers| integers.count()));
    let found: Vec<Labelled<_>> = if target == Target::Gpu {
        let integers = match layout {
            Layout::Segments(offsets) => GPU.upload(offsets),
            Layout::Keys(keys, _) => GPU.upload(keys),
            Layout::Axes(_) => GPU.upload::<u8>(&[]),
        };
        let integers = integers.unwrap();
        all.on_gpu(start, layout.rows(), |rows| {
            let (gpu, array) = (|tuning| GPU.clone().with_tuning(tuning), integers.array());
            let on = |tuning| {
                collect(count, |out| {
                    gpu(tuning).reduce_groups(
                        &rows,
                        groups.with(&array),
                        reducer,
                        Results::OnHost(out),
                    )
                })
            };
            TUNINGS.map(|tuning| (format!("{tuning:?}"), on(tuning))).into()
        })
    } else {
        let on =
            |level| collect(count, |out| Cpu(level).reduce_groups(&rows, groups, reducer, out));
        Level::available().map(|level| (level.name().into(), on(level))).collect()
    };

    let expected = collect(count, |out| Oracle.reduce_groups(&rows, groups, reducer, out));
    let case = format!("{}, {layout}, from {start}", type_name::<R>());
    for (backend, found) in found {
        assert_eq!(found.as_ref().err(), expected.as_ref().err(), "{case} on {backend}");
        for (group, (expected, found)) in
            expected.iter().flatten().zip(found.iter().flatten()).enumerate()
        {
            if reduce_core::data::bits(expected) != reduce_core::data::bits(found) {
                compare(
                    expected,
                    vec![(backend.clone(), Ok(*found))],
                    &format_args!("{case}, group {group}"),
                );
            }
        }
    }
    expected.is_ok()
}

/// Compiles a few of the kernels, for Hopper and for the oldest architecture in turn.
fn compile_all<L: Table, R: Reducer<L::Row>>(layouts: &[Layout]) {
    let mut seen = BTreeSet::new();
    for (turn, layout) in layouts.iter().step_by(layouts.len().div_ceil(7)).enumerate() {
        let groups = match layout {
            Layout::Axes(axes) => Groups::Axes(axes),
            Layout::Segments(_) => Groups::Segments(Kind::Signed(8)),
            Layout::Keys(_, count) => Groups::Keys(Kind::Unsigned(4), *count),
        };
        let (tuning, architecture) = [(TUNINGS[1], 75), (TUNINGS[0], 90)][turn % 2];
        for source in reduce_cuda::group_sources::<L, R>(groups, layout.rows(), tuning).unwrap() {
            if seen.insert(source.clone()) {
                compile(&source, architecture);
            }
        }
    }
}
