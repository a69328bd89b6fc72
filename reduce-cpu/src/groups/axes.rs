//! Shares equally long groups among threads: blocks of groups, and parts of long ones.

use std::ops::Range;

use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{RawArray, Values};
use reduce_core::host::{map_tasks, run_tasks, task_len, thread_count};
use reduce_core::shape::table::Table;
use reduce_core::shape::{Axes, Dimension};
use reduce_core::{Error, Reducer};

use super::Context;
use super::across::{Across, AcrossLoops, Target};
use super::along::{Along, AlongLoops};
use super::mixed::{Mixed, MixedLoops};
use super::swept::{Slab, SweptLoops};
use crate::simd::batch::{BATCH, CACHE_LINE, LANES};
use crate::tuning::{SHARED_PART, SHORT_ROW_BATCHES};

/// A part's rows take this many times the bytes of its state, at least.
const PART_TO_STATE: usize = 64;

/// The states of all parts take about this much at most, however often a view repeats its rows.
const MAX_NODE_BYTES: usize = 64 << 20;

/// The loops for axes, of one reducer.
pub struct AxesLoops {
    along: AlongLoops,
    across: Option<AcrossLoops>,
    mixed: Option<MixedLoops>,
    swept: Option<SweptLoops>,
}

impl AxesLoops {
    pub const fn of<L: Table, R: Reducer<L::Row>>() -> Self {
        let across = AcrossLoops::of::<L, R>();
        let swept = if across.is_none() { SweptLoops::of::<L, R>() } else { None };
        Self { along: AlongLoops::of::<L, R>(), across, mixed: None, swept }
    }

    /// The same, with the loops that go across the groups of a mixed view.
    pub const fn of_mixed<L: Table, R: Reducer<L::Row>>() -> Self {
        let plain = Self::of::<L, R>();
        Self {
            mixed: if plain.across.is_some() { Some(MixedLoops::of::<L, R>()) } else { None },
            ..plain
        }
    }
}

/// The loops that suit some axes.
struct Chosen<'a> {
    along: &'a AlongLoops,
    across: Option<&'a AcrossLoops>,
    mixed: Option<&'a MixedLoops>,
    /// Beside the loop stands how many columns it takes together.
    swept: Option<(SweptLoops, usize)>,
}

/// # Safety
///
/// The loops were made for the context's reducer, and the context has a result for each group. The arrays are those of its rows.
pub unsafe fn reduce(
    context: &Context,
    loops: &AxesLoops,
    (arrays, axes): (&[RawArray], &Axes),
) -> Result<(), Error> {
    assert!(axes.span().end <= context.rows.count());
    let (groups, len) = (axes.groups().count(), axes.items().count());
    let reducer = context.walker.reducer;
    let (row_bytes, state_bytes) = (reducer.row_bytes(), reducer.state_type().size());
    let is_wide = axes.groups().inner().len >= LANES;
    let suits_across =
        is_wide && len > 0 && (axes.are_columns() || len < SHORT_ROW_BATCHES * BATCH);
    let mixed = loops.mixed.as_ref().filter(|_| !axes.placements().is_empty());
    let across = loops
        .across
        .as_ref()
        .filter(|_| suits_across && (mixed.is_some() || axes.placements().is_empty()));
    let goes_across = across.is_some();
    let swept = loops.swept.and_then(|swept| Some((swept, swept.width(axes, state_bytes)?)));

    // The groups that a task takes together, and how much of each.
    let width = match axes.are_columns() {
        true if goes_across => Across::columns(axes),
        true => swept.map_or(LANES.max(CACHE_LINE / row_bytes), |(_, width)| width),
        false if goes_across => LANES,
        false => 1,
    }
    .min(groups.max(1));
    let task = task_len(groups * len.max(1), row_bytes);
    let most = if axes.are_columns() && !goes_across && swept.is_none() {
        SHARED_PART
    } else {
        usize::MAX
    };
    let least = LEAF.max(PART_TO_STATE * state_bytes / row_bytes);
    let least = least.max(groups * len / (MAX_NODE_BYTES / state_bytes.max(1)));
    // The strips of a transposed view stay together, as far as each thread has work.
    let strips = if axes.are_columns() { 0 } else { loops.along.most(axes) };
    let least = least.max(strips.min(groups * len / thread_count()));
    let part = (task / width).min(most).max(least).next_power_of_two();
    let block = (task / width / part.min(len).max(1)).max(1) * width;
    let (blocks, parts) = (groups.div_ceil(block), len.div_ceil(part).max(1));

    let nodes = Values::new(reducer.state_type(), if parts > 1 { groups * parts } else { 0 })?;
    let groups_of = |number: usize| number * block..groups.min((number + 1) * block);
    let outcomes = map_tasks(blocks * parts, 1, &|task| {
        let (groups, number) = (groups_of(task.start % blocks), task.start / blocks);
        let indices = number * part..len.min((number + 1) * part);
        let nodes = (parts > 1).then(|| (nodes.array().part(number..groups.end * parts), parts));
        // SAFETY: passed on from the caller. No other task has this part of these groups.
        unsafe {
            reduce_block(
                context,
                Chosen { along: &loops.along, across, mixed, swept },
                (arrays, axes),
                groups,
                indices,
                nodes,
            )
        }
    });
    outcomes.into_iter().collect::<Result<(), _>>()?;
    if parts > 1 {
        run_tasks(blocks, &|task| {
            for group in groups_of(task) {
                let own = nodes.array().part(group * parts..(group + 1) * parts);
                // SAFETY: every part of every group has been set, and no other task has this group.
                unsafe {
                    reducer.merge_nodes(own);
                    context.results.finish_erased(
                        reducer,
                        axes.results().position(group),
                        own.address,
                        true,
                    );
                }
            }
        });
    }
    Ok(())
}

/// Reduces the `indices` of each of `groups`. The state of group `g` goes to place `g * step` of `nodes`
/// if there are any, and else the group is finished.
///
/// # Safety
///
/// As for [`reduce`], and no other thread has those places or results.
unsafe fn reduce_block(
    context: &Context,
    Chosen { along, across, mixed, swept }: Chosen,
    (arrays, axes): (&[RawArray], &Axes),
    groups: Range<usize>,
    indices: Range<usize>,
    nodes: Option<(RawArray, usize)>,
) -> Result<(), Error> {
    let (reducer, has_rows) = (context.walker.reducer, !indices.is_empty());
    // SAFETY: passed on from the caller. Each strip is of groups of `axes`, which lie in the rows.
    unsafe {
        let mixed = mixed.map(|loops| Mixed::new(context, loops, arrays, axes));
        let mut across = across.map(|loops| Across::new(context, loops, axes, mixed));
        let mut along = Along::new(context, along, arrays, axes);
        let states = Values::new(reducer.state_type(), swept.map_or(0, |(_, width)| width))?;
        for strip in axes.groups().strips(groups) {
            let start = axes.groups().position(strip.start);
            let target = match nodes {
                Some((nodes, step)) => Target::Nodes { first: nodes.at(strip.start * step), step },
                None => {
                    let first = axes.results().position(strip.start);
                    Target::Results { first, step: axes.results().inner() }
                }
            };
            if let Some(across) = &mut across {
                across.nodes(start, strip.len(), indices.clone(), target);
                continue;
            }
            let (size, groups) = (
                reducer.state_type().size(),
                Dimension { len: strip.len(), ..axes.groups().inner() },
            );
            let mut deliver = |n: usize, state: *mut u8| match target {
                Target::Nodes { first, step } => first.add(n * step * size).copy_from(state, size),
                Target::Results { first, step } => {
                    context.results.finish_erased(reducer, step.advance(first, n), state, has_rows)
                }
            };
            let Some((swept, width)) = swept else {
                along.nodes(start, groups, indices.clone(), &mut deliver)?;
                continue;
            };
            for first in (0..groups.len).step_by(width) {
                let (start, groups) = (
                    groups.advance(start, first),
                    Dimension { len: width.min(groups.len - first), ..groups },
                );
                swept.run(
                    context,
                    &Slab { start, groups, items: axes.items(), indices: indices.clone() },
                    &states,
                );
                (0..groups.len).for_each(|n| deliver(first + n, states.at(n)));
            }
        }
    }
    Ok(())
}
