//! Shares equally long groups among threads: blocks of groups, and parts of long ones.

use std::ops::Range;

use reduce_core::algebra::order::LEAF;
use reduce_core::shape::Axes;
use reduce_core::shape::table::Table;
use reduce_core::{Error, Reducer};

use super::Job;
use super::across::Across;
use super::along::Along;
use super::results::Places;
use crate::batch::{BATCH, LANES};
use crate::lanes;
use crate::threads::{join_nodes, row_bytes, task_len};
use crate::tuning::{MAX_ACROSS, SHARED_PART, SHORT_ROW_BATCHES};
use reduce_core::host::reserve;
use reduce_core::host::run_tasks;

/// A part's rows take this many times the bytes of its state, at least.
const PART_TO_STATE: usize = 64;

/// The states of all parts take about this much at most, however often a view repeats its rows.
const MAX_NODE_BYTES: usize = 64 << 20;

pub fn reduce<L: Table, R: Reducer<L::Row>>(
    job: &Job<L, R, R::Output>,
    axes: &Axes,
) -> Result<(), Error> {
    assert!(axes.span().end <= job.rows.count());
    let (groups, len) = (axes.groups().count(), axes.items().count());
    let is_wide = axes.groups().inner().len >= LANES;
    let goes_across = lanes::fit::<L::Row, R::State>()
        && R::__MAKEUP.table_bytes == 0
        && is_wide
        && len > 0
        && (axes.are_columns() || len < SHORT_ROW_BATCHES * BATCH);

    // The groups that a task takes together, and how much of each.
    let width = match axes.are_columns() {
        true if goes_across => MAX_ACROSS,
        true => LANES,
        false if goes_across => LANES,
        false => 1,
    }
    .min(groups.max(1));
    let task = task_len::<L>(groups * len.max(1));
    let most = if axes.are_columns() && !goes_across { SHARED_PART } else { usize::MAX };
    let least = LEAF.max(PART_TO_STATE * size_of::<R::State>() / row_bytes::<L>());
    let least = least.max(groups * len / (MAX_NODE_BYTES / size_of::<R::State>().max(1)));
    let part = (task / width).min(most).max(least).next_power_of_two();
    let block = (task / width / part.min(len).max(1)).max(1) * width;
    let (blocks, parts) = (groups.div_ceil(block), len.div_ceil(part).max(1));

    let mut nodes = reserve(if parts > 1 { groups * parts } else { 0 })?;
    let places = Places::new(nodes.spare_capacity_mut());
    // SAFETY: each group has a result of its own, and is finished by one task.
    let finish = |result, state| unsafe { job.results.finish(job.reducer, result, state, len > 0) };
    let groups_of = |number: usize| number * block..groups.min((number + 1) * block);
    run_tasks(blocks * parts, &|task| {
        let (groups, number) = (groups_of(task % blocks), task / blocks);
        let indices = number * part..len.min((number + 1) * part);
        each_node(
            job,
            axes,
            goes_across,
            groups,
            indices,
            #[inline(always)]
            |group, result, node| match parts {
                1 => finish(result, node),
                // SAFETY: no other task has this part of this group.
                _ => unsafe { places.set(group * parts + number, node) },
            },
        );
    });
    if parts > 1 {
        // SAFETY: every part of every group has been set.
        unsafe { nodes.set_len(groups * parts) };
        run_tasks(blocks, &|task| {
            for group in groups_of(task) {
                let root = join_nodes(job.reducer, &nodes[group * parts..][..parts]);
                finish(axes.results().position(group), root);
            }
        });
    }
    Ok(())
}

/// Gives `take` the number of each of `groups`, that of its result, and the state of its `indices`.
#[inline(always)]
fn each_node<L: Table, R: Reducer<L::Row>>(
    job: &Job<L, R, R::Output>,
    axes: &Axes,
    goes_across: bool,
    groups: Range<usize>,
    indices: Range<usize>,
    take: impl Fn(usize, usize, R::State),
) {
    let (mut across, mut along) = (Across::default(), Along::default());
    let (step, result_step) = (axes.groups().inner(), axes.results().inner());
    for strip in axes.groups().strips(groups) {
        let [start, result] =
            [axes.groups(), axes.results()].map(|view| view.position(strip.start));
        let take = |n: usize, node| take(strip.start + n, result_step.advance(result, n), node);
        if const { lanes::fit::<L::Row, R::State>() } && goes_across {
            // SAFETY: these are groups of `axes`, which lie in the rows.
            unsafe { across.nodes(job, axes, start, strip.len(), indices.clone(), take) };
        } else {
            for n in 0..strip.len() {
                take(n, along.node(job, axes, step.advance(start, n), indices.clone()));
            }
        }
    }
}
