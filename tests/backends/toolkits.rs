//! Each family of kernels, for the oldest and the newest GPU that an NVRTC knows.

use reduce_core::backend::{Prefixes, ReducerType, Selection, Stage, Wanted};
use reduce_core::data::Kind;
use reduce_core::device::ir::Program;
use reduce_core::reducers::{Interpolating, Leading};
use reduce_core::shape::table::Array;
use reduce_core::shape::{Axes, View};
use reduce_cuda::{
    GroupLayout, Sequences, Slicing, Tuning, group_sources, node_source, per_row_sources,
    report_source, selection_sources, source,
};
use reducible::half::{bf16, f16};
use reducible::prelude::*;
use reducible::{Error, check};

use crate::suite::{NVRTC, compile};

fn of_whole_inputs<T: Reducible, R: Reducer<T>>(_: R) -> Result<Vec<String>, Error> {
    let program = Program::of::<Array<T>, R>()?;
    Ok(vec![source(&program, Tuning::DEFAULT, true), node_source(&program, Tuning::DEFAULT, false)])
}

fn of_groups<T: Reducible, R: Reducer<T>>(_: R) -> Result<Vec<String>, Error> {
    let view = View::dense(&[4, 1 << 22], 1 << 24)?;
    let (columns, rows) = (Axes::new(&view, &[0])?, Axes::new(&view, &[1])?);
    let listed = [
        GroupLayout::Segments(Kind::Signed(4), 1 << 20),
        GroupLayout::Segments(Kind::Signed(4), 9),
        GroupLayout::Keys(Kind::Unsigned(2), 16),
    ];
    let all = [GroupLayout::Axes(&columns), GroupLayout::Axes(&rows)].into_iter().chain(listed);
    let sources = all.map(|groups| {
        group_sources(ReducerType::of::<Array<T>, R>(), groups, 1 << 24, Tuning::DEFAULT)
    });
    Ok(sources.collect::<Result<Vec<_>, _>>()?.concat())
}

/// Few and many keys of a type. Under a watchdog they take a partition.
fn of_keys<T: Reducible, R: Reducer<T>>(_: R, key: Kind) -> Result<Vec<String>, Error> {
    let sliced = Tuning { slicing: Slicing::Blocks(3), ..Tuning::DEFAULT };
    let sources =
        [(16, Tuning::DEFAULT), (1 << 20, Tuning::DEFAULT), (16, sliced)].map(|(count, tuning)| {
            group_sources(
                ReducerType::of::<Array<T>, R>(),
                GroupLayout::Keys(key, count),
                99,
                tuning,
            )
        });
    Ok(sources.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
}

fn of_walks() -> Result<Vec<String>, Error> {
    let (sum, segments) =
        (ReducerType::of::<Array<f32>, Sum>(), Sequences::Segments(Kind::Signed(4)));
    let stages =
        [Stage::Prefixes(&Prefixes::default()), Stage::Windows(20), Stage::Windows(1 << 20)];
    let per_row = stages.map(|stage| per_row_sources(sum, segments, stage, Tuning::DEFAULT));
    let wide = stages[..2].iter().map(|&stage| {
        per_row_sources(
            ReducerType::of::<Array<[f32; 80]>, Sum>(),
            segments,
            stage,
            Tuning::DEFAULT,
        )
    });
    let median = &Selection { wanted: Wanted::Quantiles(&[0.5]), key_bits: 64 };
    let best = &Selection { wanted: Wanted::Padded(9), key_bits: 32 };
    let selections = [
        selection_sources(
            ReducerType::of::<Array<f64>, Interpolating>(),
            Sequences::Whole,
            [999, 1],
            median,
            Tuning::DEFAULT,
        ),
        selection_sources(
            ReducerType::of::<Array<f32>, Leading<Max>>(),
            Sequences::Whole,
            [1 << 24, 1],
            best,
            Tuning::DEFAULT,
        ),
    ];
    Ok(per_row.into_iter().chain(wide).chain(selections).collect::<Result<Vec<_>, _>>()?.concat())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_each_family_for_its_oldest_and_newest_gpu() -> Result<(), Error> {
    let sources = [
        of_whole_inputs::<f32, _>((Histogram::<9>::new(0.0..=1.0)?, LogSumExp, MinMax))?,
        of_whole_inputs::<(f16, bf16, i64), _>((
            mapped(
                device_fn!(|(a, b, _): (f16, bf16, i64)| (a * a).to_f32() + (b * b).to_f32()),
                Max,
            ),
            mapped(device_fn!(|(_, _, n): (f16, bf16, i64)| n), Mean),
        ))?,
        of_whole_inputs::<u8, _>(Sum)?,
        of_groups::<f32, _>((Sum, ArgMax))?,
        of_whole_inputs::<f64, _>(ExactSum)?,
        of_keys::<i64, _>(Sum, Kind::Signed(16))?,
        of_keys::<f16, _>((Min, ArgMax), Kind::Unsigned(1))?,
        of_keys::<i32, _>(Product, Kind::Signed(8))?,
        group_sources(
            ReducerType::of::<Array<u64>, Sum>(),
            GroupLayout::Segments(Kind::Unsigned(16), 9),
            99,
            Tuning::DEFAULT,
        )?,
        of_keys::<f32, _>(Sum, Kind::Signed(16))?,
        of_walks()?,
        crate::find::sources::<(u8, i64)>(Tuning::DEFAULT).collect(),
        vec![report_source()],
    ];
    let newest = NVRTC.architectures().into_iter().max().unwrap();
    std::thread::scope(|scope| {
        for architecture in [75, newest] {
            let sources = &sources;
            scope.spawn(move || {
                sources.iter().flatten().for_each(|code| compile(code, architecture))
            });
        }
    });
    Ok(())
}

/// The compiler for Blackwell would drop it, and with it any later check of the same condition.
#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_keeps_a_loop_that_may_never_end() -> Result<(), Error> {
    let newest = NVRTC.architectures().into_iter().max().unwrap() as u16;
    #[allow(clippy::while_immutable_condition)]
    let waits = device_fn!(|x: u32| {
        while x == 0x5ca1_ab1e {}
        x
    });
    let cubin = check::compile_cuda(over(&[0]).map(waits), Max, newest)?;
    assert!(cubin.windows(4).any(|bytes| bytes == 0x5ca1_ab1e_u32.to_le_bytes()));
    Ok(())
}
