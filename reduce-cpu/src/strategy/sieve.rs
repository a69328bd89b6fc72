//! The strategy for a reducer that selects, as argmax does. In most inputs few items beat all before them,
//! so vector lanes only look for those, and they alone are pushed.

use std::ops::Range;

use reduce_core::Reducer;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::HostReducer;
use reduce_core::shape::table::{RawRows, Rows, Table};

use super::tree;
use crate::simd::batch::{BATCH, STREAMS, along_stream, prefetch_rows};
use crate::simd::lanes;
use crate::simd::level::on_level;
use crate::tuning::{
    MAX_SIFTED_ITEM_BYTES, MAX_SIFTED_STATE_BYTES, PATIENCE, PUSH_COST, SIFTED_BYTES,
    STREAMS_FROM_BYTES, TURNS_PER_BLOCK,
};
use crate::{Level, simd};

/// Whether `R` takes the sieve.
pub const fn suits<L: Table, R: Reducer<L::Row>>() -> bool {
    simd::IS_AVAILABLE
        && R::SELECTS
        && size_of::<L::Row>() <= MAX_SIFTED_ITEM_BYTES
        && size_of::<R::State>() <= MAX_SIFTED_STATE_BYTES
}

/// Whether the tree is any faster than pushes by themselves. A state of one byte, as a flag is, soon stops
/// changing.
const fn has_lanes<L: Table, R: Reducer<L::Row>>() -> bool {
    R::__DESCRIPTOR.table_bytes == 0
        && size_of::<R::State>() > 1
        && lanes::fit::<L::Row, R::State>()
}

/// The rows that share one branch: a power of two of leaves.
const fn block_len<L: Table>() -> usize {
    LEAF * (SIFTED_BYTES / 2 / LEAF / L::COST + 1).next_power_of_two()
}

/// One bit for each block of a stretch, which is clear if none of its rows can change the state.
type Marks = u128;

const STRETCH_BLOCKS: usize = Marks::BITS as usize;

/// The [`NodeFn`](super::NodeFn) of the sieve.
///
/// # Safety
///
/// As that type describes.
pub unsafe fn node<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: HostReducer,
    rows: &RawRows,
    range: Range<usize>,
    state: *mut u8,
) {
    // SAFETY: passed on from the caller. The state is set before it is borrowed.
    unsafe {
        // Many of the first items are the best so far, so the tree takes those.
        let done = if const { has_lanes::<L, R>() } && range.len() >= BATCH {
            tree::node::<L, R>(level, reducer, rows, range.start..range.start + BATCH, state);
            range.start + BATCH
        } else {
            reducer.identity(state);
            if range.len() <= LEAF {
                return reducer.push(state, rows, range);
            }
            range.start
        };
        sift_on::<L, R>(level, reducer.typed(), rows.typed(), range, &mut *state.cast(), done);
    }
}

/// Brings the rows in `range`, which starts with a leaf, into `state`.
#[inline(always)]
pub fn extend<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
    state: &mut R::State,
) {
    let done = range.start;
    sift_on(level, reducer, rows, range, state, done);
}

#[inline(always)]
fn sift_on<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
    state: &mut R::State,
    done: usize,
) {
    on_level!(level, sift::<L: Table, R: Reducer<L::Row>>(
        level: Level, reducer: &R, rows: &Rows<L>, range: Range<usize>, state: &mut R::State, done: usize
    ));
}

/// Brings the rest of `range` into `state`, which has its rows up to `done`.
#[inline(always)]
fn sift<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
    state: &mut R::State,
    mut done: usize,
) {
    let block = const { block_len::<L>() };
    let is_long = range.len() >= STREAMS_FROM_BYTES / L::COST;
    let ahead = level.reading().sieve_ahead.filter(|_| is_long);
    // `due` is the position up to which the tree would have come by now.
    let (mut due, mut patience) = (done, PATIENCE);

    for first in range.clone().step_by(STRETCH_BLOCKS * block) {
        let len = (range.end - first).min(STRETCH_BLOCKS * block);
        let mut marks = match ahead {
            _ if first + len <= done => continue,
            Some(bytes) if len == STRETCH_BLOCKS * block => {
                survey(reducer, state, rows, first, bytes)
            }
            _ => Marks::MAX >> (STRETCH_BLOCKS - len.div_ceil(block)),
        };
        while marks != 0 {
            let start = first + marks.trailing_zeros() as usize * block;
            let (start, end) = (start.max(done), range.end.min(start + block));
            marks &= marks - 1;
            if end <= start
                || end - start == block && !any_may_change(reducer, state, rows, start, block)
            {
                continue;
            }

            let before = if const { has_lanes::<L, R>() } { Some(*state) } else { None };
            due = start.max(due);
            for leaf in (start..end).step_by(LEAF) {
                if end - leaf >= LEAF && !any_may_change(reducer, state, rows, leaf, LEAF) {
                    continue;
                }
                due += PUSH_COST * push_some(reducer, state, rows, leaf..end.min(leaf + LEAF));
                if const { has_lanes::<L, R>() }
                    && let Some(before) = before.filter(|_| due > end + PATIENCE)
                {
                    // From the block's start, the tree gets whole batches.
                    (*state, done) = (before, start + (range.end - start).min(patience));
                    reducer.merge(state, &tree::state_of(level, reducer, rows, start..done));
                    (due, patience) = (done + PATIENCE, patience.saturating_mul(4));
                    break;
                }
            }
        }
    }
}

/// Marks the stretch from the row `first` on. As it changes no state, it can read several streams side by
/// side. It asks for memory so many bytes ahead.
#[inline(always)]
fn survey<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    state: &R::State,
    rows: &Rows<L>,
    first: usize,
    ahead_bytes: usize,
) -> Marks {
    const STREAM_BLOCKS: usize = u32::BITS as usize;
    const { assert!(STREAMS * STREAM_BLOCKS == STRETCH_BLOCKS) };
    let block = const { block_len::<L>() };
    let (stride, turn) = (STREAM_BLOCKS * block, (block / TURNS_PER_BLOCK).max(LEAF));
    let ahead = turn.max(ahead_bytes / L::COST);

    let mut marks = [0_u32; STREAMS];
    for offset in (0..stride).step_by(turn) {
        let ahead = along_stream(offset, ahead, stride);
        for (stream, marks) in marks.iter_mut().enumerate() {
            let start = first + stream * stride + offset;
            prefetch_rows(rows, start + ahead, turn);
            *marks |=
                u32::from(any_may_change(reducer, state, rows, start, turn)) << (offset / block);
        }
    }
    marks.into_iter().rfold(0, |later, marks| later << STREAM_BLOCKS | Marks::from(marks))
}

/// Whether any of `len` rows from `start` on may change `state`.
#[inline(always)]
fn any_may_change<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    state: &R::State,
    rows: &Rows<L>,
    start: usize,
    len: usize,
) -> bool {
    assert!(start <= rows.count() && len <= rows.count() - start);
    // Behind a filter, only some rows read the state. The compiler vectorises that only for a local one.
    let (state, mut any) = (*state, false);
    for offset in 0..len {
        // SAFETY: the block lies in the rows.
        let row = unsafe { rows.get(start + offset) };
        any |= reducer.may_change(&state, row, rows.index(start + offset));
    }
    any
}

/// Pushes the rows that may change `state`, and counts them.
#[inline(never)]
fn push_some<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    state: &mut R::State,
    rows: &Rows<L>,
    range: Range<usize>,
) -> usize {
    let mut pushes = 0;
    assert!(range.end <= rows.count());
    for number in range {
        // SAFETY: the number lies in the rows.
        let (row, index) = (unsafe { rows.get(number) }, rows.index(number));
        if reducer.may_change(state, row, index) {
            reducer.push(state, row, index);
            pushes += 1;
        }
    }
    pushes
}
