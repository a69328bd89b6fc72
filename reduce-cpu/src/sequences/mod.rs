//! Jobs that take each group as a sequence, and give its prefixes or its windows.
//!
//! This file shares the sequences among threads. `prefixes` and `windows` go along one of them. `windows` and
//! `columns` also take neighbouring columns, with one in each vector lane. All keep their states in `packets`.

mod block;
mod columns;
mod packets;
mod prefixes;
pub mod track;
mod windows;

use std::ops::Range;

use reduce_core::Error;
use reduce_core::backend::{Carry, Groups, Job, Output, Prefixes, Stage};
use reduce_core::host::{map_tasks, reserve, task_len, thread_count};
use reduce_core::shape::{Axes, Integers, window_count};

pub use self::block::PrefixLoops;
use self::prefixes::{Scan, Scanner};
use self::track::{Sequence, Track};
pub use self::windows::WindowLoops;
use self::windows::{Slide, Slider};
use crate::groups::partition::Keyed;
use crate::groups::placed::Gatherer;
use crate::groups::results::Results;
use crate::groups::{Context, GroupLoops, placed, segments};
use crate::simd::batch::LANES;
use crate::strategy::{Walker, with_state};
use crate::tuning::SCANNED_COLUMN_BYTES;

/// Runs a job for prefixes or windows.
///
/// # Safety
///
/// As for `Backend::run`. The walker and the loops were made for the job's reducer.
pub unsafe fn run(
    walker: Walker,
    loops: &GroupLoops,
    job: &Job,
    output: Output,
) -> Result<usize, Error> {
    if let (Groups::Axes(axes), [_, ..], Some(1..)) =
        (job.groups, job.placements(), job.result_count())
        && !slides_group_by_group(job, axes)
    {
        // SAFETY: passed on from the caller.
        return unsafe { placed::with_dense(job, axes, |job| run(walker, loops, job, output)) };
    }
    // SAFETY: the job is valid, and its arrays lie on the host.
    let (rows, integers) =
        unsafe { (job.host_rows(0..job.len, 0), job.integers().map(|array| Integers::new(array))) };
    if let Groups::Axes(axes) = job.groups {
        assert!(axes.span().end <= job.len);
    }
    let starts = match (job.stage, integers) {
        (Stage::Windows(width), Some(offsets)) => first_windows(offsets, job.len, width)?,
        _ => Vec::new(),
    };
    let count = job.result_count().unwrap_or_else(|| starts[starts.len() - 1]);
    let results = Results::new(output.reserve(count)?);
    let context = &Context { walker, rows: &rows, results: &results };
    // SAFETY: passed on from the caller. There is a result for each prefix or window.
    unsafe {
        match (job.stage, loops) {
            (Stage::Prefixes(prefixes), GroupLoops::Prefixes(loops)) => {
                let scan = Scan { context, loops, is_exclusive: prefixes.is_exclusive };
                let carry = scan_groups(scan, prefixes, job, integers)?;
                results.check()?;
                prefixes.earlier.zip(carry).inspect(|(earlier, carry)| carry.store(*earlier));
            }
            (Stage::Windows(_), _) if count == 0 => {}
            (Stage::Windows(width), GroupLoops::Windows(loops)) => {
                slide_groups(Slide { context, loops, width }, job, integers, &starts)?;
                results.check()?;
            }
            _ => panic!("the job has the loops for another kind of groups"),
        }
    }
    Ok(count)
}

/// Whether each group of a mixed view is brought together by itself. Wide windows have far fewer results than the view has items.
fn slides_group_by_group(job: &Job, axes: &Axes) -> bool {
    matches!(job.stage, Stage::Windows(_))
        && Gatherer::new(job.arrays, axes).go_together(job.reducer.host, &(0..axes.items().count()))
}

/// Calls `task` with ranges of `step` numbers below `len`, on many threads, up to the first error.
pub fn try_tasks(
    len: usize,
    step: usize,
    task: &(dyn Fn(Range<usize>) -> Result<(), Error> + Sync),
) -> Result<(), Error> {
    map_tasks(len, step, task).into_iter().collect()
}

/// Whether neighbouring groups can each take a vector lane.
fn has_lanes(axes: &Axes) -> bool {
    let is_dense =
        |view: &reduce_core::shape::View| view.inner().stride == 1 && view.inner().len >= LANES;
    is_dense(axes.groups()) && is_dense(axes.results()) && axes.items().dimensions().len() == 1
}

/// Cuts some groups of `axes` into runs of up to `most` whole packets, and single groups. It gives the first
/// group of each, and its packets or 0.
fn bundles(axes: &Axes, groups: Range<usize>, most: usize) -> impl Iterator<Item = (usize, usize)> {
    let most = if has_lanes(axes) { most } else { 0 };
    axes.groups().strips(groups).flat_map(move |mut strip| {
        std::iter::from_fn(move || {
            let (first, packets) = (strip.start, most.min(strip.len() / LANES));
            strip.start += (packets * LANES).max(1);
            (first < strip.end).then_some((first, packets))
        })
    })
}

/// Finishes the prefixes of all groups. For a whole input, it returns the carry after them.
///
/// # Safety
///
/// The job is the context's, and the prefixes and the integers are its own.
unsafe fn scan_groups<'a>(
    scan: Scan<'a>,
    prefixes: &Prefixes,
    job: &Job,
    integers: Option<Integers>,
) -> Result<Option<Carry<'a>>, Error> {
    let (len, row_bytes) = (scan.context.rows.count(), scan.context.walker.reducer.row_bytes());
    // SAFETY: passed on from the caller. No two tasks have the same group, and so the same results.
    unsafe {
        let between = |offsets: Integers, order: Option<&[usize]>| {
            segments::share(offsets, row_bytes, &|segments| {
                let (mut scanner, mut start) = (Scanner::new(scan)?, segments.start);
                segments.ends.iter().try_for_each(|&end| {
                    let sequence =
                        Sequence::segment(std::mem::replace(&mut start, end)..end, order);
                    scanner.carry.clear();
                    scanner.sequence(&sequence.turned(prefixes.is_reversed), segments.longest)
                })
            })
        };
        match (job.groups, integers) {
            (Groups::Axes(axes), _) => scan_axes(scan, axes, prefixes.is_reversed)?,
            (Groups::Segments(_), Some(offsets)) => {
                offsets.check_all_offsets(len)?;
                let [first, end] =
                    [0, offsets.count() - 1].map(|number| offsets.value(number) as usize);
                (0..first).chain(end..len).for_each(|row| finish_empty(scan.context, row));
                between(offsets, None)?;
            }
            (Groups::Keys(_, count), Some(keys)) => {
                let (order, offsets) = Keyed::new(scan.context, job, keys).order()?;
                keys.for_each_block(
                    0..if order.len() < len { len } else { 0 },
                    &mut |first, keys| {
                        (first..)
                            .zip(keys)
                            .filter(|(_, key)| **key >= count)
                            .for_each(|(row, _)| finish_empty(scan.context, row));
                        Ok(())
                    },
                )?;
                between(Integers::of(&offsets), Some(&order))?;
            }
            _ => {
                let mut scanner = Scanner::new(scan)?;
                if let Some(earlier) = prefixes.earlier {
                    scanner.carry.restore(earlier.len, |place| earlier.states.at(place));
                    scanner.goes_on = true;
                }
                scanner
                    .sequence(&Sequence::consecutive(0..len, 0).turned(prefixes.is_reversed), 0)?;
                return Ok(Some(scanner.carry));
            }
        }
    }
    Ok(None)
}

/// # Safety
///
/// The axes are those of the context's job.
unsafe fn scan_axes(scan: Scan, axes: &Axes, is_reversed: bool) -> Result<(), Error> {
    let (groups, len) = (axes.groups().count(), axes.items().count());
    let task = task_len(groups * len, scan.context.walker.reducer.row_bytes());
    let most = (SCANNED_COLUMN_BYTES / scan.loops.packets.packet.size().max(1)).max(1);
    // Columns are not cut, so each thread needs some of its own.
    let least =
        if has_lanes(axes) { most.min(groups.div_ceil(LANES * thread_count())) * LANES } else { 1 };
    try_tasks(
        if len > 0 { groups } else { 0 },
        (task / len.max(1)).max(1).next_multiple_of(least),
        &|groups| {
            let mut scanner = Scanner::new(scan)?;
            bundles(axes, groups, most).try_for_each(|(group, packets)| {
                let sequence = &Sequence::of_axes(axes, group).turned(is_reversed);
                scanner.carry.clear();
                // SAFETY: passed on from the caller. No other task has these groups.
                unsafe {
                    if packets > 0 {
                        columns::scan(scan, sequence, packets)
                    } else {
                        scanner.sequence(sequence, 2 * task)
                    }
                }
            })
        },
    )
}

/// Finishes the prefix of a row that is in no group.
///
/// # Safety
///
/// No other thread has its result.
unsafe fn finish_empty(context: &Context, row: usize) {
    let reducer = context.walker.reducer;
    // SAFETY: passed on from the caller. The state is set first.
    with_state(reducer, |state| unsafe {
        reducer.identity(state);
        context.results.finish_erased(reducer, row, state, false);
    });
}

/// Checks the offsets of `len` rows, and returns the place of each segment's first window, and of their end.
fn first_windows(offsets: Integers, len: usize, width: usize) -> Result<Vec<usize>, Error> {
    offsets.check_all_offsets(len)?;
    let (mut starts, mut first, mut total) =
        (reserve(offsets.count())?, offsets.value(0) as usize, 0);
    offsets.for_each_block(0..offsets.count(), &mut |_, ends| {
        starts.extend(ends.iter().map(|&end| {
            total += window_count(end - std::mem::replace(&mut first, end), width);
            total
        }));
        Ok(())
    })?;
    Ok(starts)
}

/// Finishes the windows of all groups, of which there is at least one. Those of segments go to their `starts`.
///
/// # Safety
///
/// The job is the context's, and the width and the valid offsets are its own.
unsafe fn slide_groups(
    slide: Slide,
    job: &Job,
    offsets: Option<Integers>,
    starts: &[usize],
) -> Result<(), Error> {
    // A window costs as much as reading a few rows.
    let (len, row_bytes) =
        (slide.context.rows.count(), slide.context.walker.reducer.row_bytes() * 4);
    // SAFETY: passed on from the caller. No two tasks have the same windows.
    let windows = |slider: &mut Slider, sequence: &Sequence, lanes: usize, longest: usize| unsafe {
        let slide = slider.slide;
        let count = window_count(sequence.len, slide.width);
        if count * lanes <= longest {
            return slider.windows(sequence, lanes, 0..count);
        }
        let task = (task_len(count * lanes, row_bytes) / lanes)
            .max(1)
            .next_multiple_of(slide.tile_len(lanes));
        try_tasks(count, task, &|numbers| Slider::new(slide).windows(sequence, lanes, numbers))
    };
    match (job.groups, offsets) {
        (Groups::Axes(axes), _) if !axes.placements().is_empty() => {
            let (groups, len) = (axes.groups().count(), axes.items().count());
            let task = task_len(groups * len, row_bytes);
            try_tasks(groups, (task / len).max(1), &|mut groups| {
                let mut gatherer = Gatherer::new(job.arrays, axes);
                gatherer.reserve(len)?;
                groups.try_for_each(|group| {
                    // SAFETY: passed on from the caller. A group with a window has rows.
                    let rows = &unsafe { gatherer.rows(axes.groups().position(group), 0..len) };
                    let context = &Context { rows, ..*slide.context };
                    let slider = &mut Slider::new(Slide { context, ..slide });
                    windows(
                        slider,
                        &Sequence { rows: Track::from(0), ..Sequence::of_axes(axes, group) },
                        1,
                        2 * task,
                    )
                })
            })
        }
        (Groups::Axes(axes), _) => {
            let (groups, len) = (axes.groups().count(), axes.items().count());
            let task = task_len(groups * len, row_bytes);
            try_tasks(
                groups,
                (task / len).max(1).next_multiple_of(if has_lanes(axes) { LANES } else { 1 }),
                &|groups| {
                    let slider = &mut Slider::new(slide);
                    bundles(axes, groups, 1).try_for_each(|(group, packets)| {
                        windows(
                            slider,
                            &Sequence::of_axes(axes, group),
                            (packets * LANES).max(1),
                            2 * task,
                        )
                    })
                },
            )
        }
        (_, Some(offsets)) => segments::share(offsets, row_bytes, &|segments| {
            let (slider, mut start) = (&mut Slider::new(slide), segments.start);
            segments.ends.iter().zip(&starts[segments.first..]).try_for_each(
                |(&end, &first_result)| {
                    windows(
                        slider,
                        &Sequence::consecutive(
                            std::mem::replace(&mut start, end)..end,
                            first_result,
                        ),
                        1,
                        segments.longest,
                    )
                },
            )
        }),
        _ => windows(&mut Slider::new(slide), &Sequence::consecutive(0..len, 0), 1, 0),
    }
}
