//! The walk for a reducer that selects, as argmax does. In most inputs few items beat all before them,
//! so vector lanes only look for those, and they alone are pushed.

use std::ops::Range;

use reduce_core::Reducer;
use reduce_core::input::{Rows, Table};
use reduce_core::order::LEAF;

use crate::batch::{BATCH, STREAMS, prefetch_rows};
use crate::level::on_level;
use crate::threads::row_bytes;
use crate::tuning::{
    MOST_SIFTED_ITEM_BYTES, MOST_SIFTED_STATE_BYTES, MOST_STREAM_BYTES, PATIENCE, PUSH_COST,
    SIFTED_BYTES, STREAMS_FROM_BYTES,
};
use crate::{Level, lanes, walk};

pub const fn suits<L: Table, R: Reducer<L::Row>>() -> bool {
    R::__SELECTS
        && size_of::<L::Row>() <= MOST_SIFTED_ITEM_BYTES
        && size_of::<R::State>() <= MOST_SIFTED_STATE_BYTES
}

/// Whether the tree is any faster than pushes by themselves.
const fn has_lanes<L: Table, R: Reducer<L::Row>>() -> bool {
    R::__MAKEUP.table_bytes == 0 && lanes::fit::<L::Row, R::State>()
}

/// A power of two of leaves.
const fn block_len<L: Table>() -> usize {
    LEAF * (SIFTED_BYTES / 2 / LEAF / row_bytes::<L>() + 1).next_power_of_two()
}

/// A part of the rows, on its way into a state.
struct Stream<S> {
    state: S,
    rest: Range<usize>,
    /// The position up to which the tree would have come by now.
    due: usize,
    patience: usize,
}

/// The state of the rows in `range`, which starts with a leaf.
pub fn node<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
) -> R::State {
    // Many of the first items are the best so far, so the tree takes those.
    let stream = |part: Range<usize>| {
        let (state, start) = match const { has_lanes::<L, R>() } && part.len() >= BATCH {
            true => (
                walk::tree(level, reducer, rows, part.start..part.start + BATCH),
                part.start + BATCH,
            ),
            false => (reducer.identity(), part.start),
        };
        Stream { state, rest: start..part.end, due: start, patience: PATIENCE }
    };
    let sift = |streams: &mut [Stream<R::State>]| on_level!(level, sift(level: Level, reducer: &R, rows: &Rows<L>, streams: &mut [Stream<R::State>]));
    if range.len() <= LEAF {
        walk::in_sequence(reducer, rows, range)
    } else if level.reading().sieve_ahead.is_none()
        || size_of::<R::State>() > MOST_STREAM_BYTES
        || range.len() < STREAMS_FROM_BYTES / row_bytes::<L>()
    {
        let mut streams = [stream(range)];
        sift(&mut streams);
        streams[0].state
    } else {
        let len = range.len().div_ceil(STREAMS).next_multiple_of(block_len::<L>());
        let start = |number: usize| range.end.min(range.start + number * len);
        let mut streams: [_; STREAMS] = std::array::from_fn(|n| stream(start(n)..start(n + 1)));
        sift(&mut streams);
        let [first, later @ ..] = &mut streams;
        later.iter().for_each(|next| walk::merge(reducer, &mut first.state, &next.state));
        first.state
    }
}

/// Takes a block from each stream in turn, until all are empty.
#[inline(always)]
fn sift<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    rows: &Rows<L>,
    streams: &mut [Stream<R::State>],
) {
    let (block, mut goes_on) = (const { block_len::<L>() }, true);
    let ahead = level.reading().sieve_ahead.filter(|_| streams.len() > 1);
    while std::mem::take(&mut goes_on) {
        for Stream { state, rest, due, patience } in &mut *streams {
            let (start, end) = (rest.start, rest.end.min(rest.start + block));
            rest.start = end;
            goes_on |= end < rest.end;
            if let Some(bytes) = ahead {
                prefetch_rows(rows, start + block.max(bytes / row_bytes::<L>()), block);
            }
            if end - start == block && !may_take(reducer, state, rows, start, block) {
                continue;
            }

            let before = if const { has_lanes::<L, R>() } { Some(*state) } else { None };
            *due = start.max(*due);
            for leaf in (start..end).step_by(LEAF) {
                if end - leaf >= LEAF && !may_take(reducer, state, rows, leaf, LEAF) {
                    continue;
                }
                *due += PUSH_COST * push_some(reducer, state, rows, leaf..end.min(leaf + LEAF));
                if let Some(before) = before.filter(|_| *due > end + PATIENCE) {
                    // From the block's start, it gets whole batches.
                    (*state, rest.start) = (before, start + (rest.end - start).min(*patience));
                    walk::merge(
                        reducer,
                        state,
                        &walk::tree(level, reducer, rows, start..rest.start),
                    );
                    (*due, *patience) = (rest.start + PATIENCE, patience.saturating_mul(4));
                    break;
                }
            }
        }
    }
}

/// Whether any of `len` rows from `start` on may change `state`.
#[inline(always)]
fn may_take<L: Table, R: Reducer<L::Row>>(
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
        // SAFETY: it lies in the rows.
        let row = unsafe { rows.get(start + offset) };
        any |= reducer.__may_take(&state, row, rows.index(start + offset));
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
    for (index, row) in rows.between(range.start, range.end) {
        if reducer.__may_take(state, row, index) {
            reducer.push(state, row, index);
            pushes += 1;
        }
    }
    pushes
}
