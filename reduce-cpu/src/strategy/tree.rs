//! One thread's descent of the tree, down to tiles for the vector lanes or to single leaves.
//!
//! The descent is compiled once. Only the tiles, and the leaves of a short input, have code for each reducer.

use std::mem::MaybeUninit;
use std::ops::Range;

use reduce_core::Reducer;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::HostReducer;
use reduce_core::shape::table::{RawRows, Rows, Table};

use super::with_state;
use crate::Level;
use crate::simd::batch::{BATCH, LANES, STREAMS};
use crate::simd::lanes::{self, StreamStates, Tile, TileFn};
use crate::tuning::MAX_TABLE_BYTES_IN_LEAVES;

/// What the descent knows of a reducer.
struct Shape {
    any_order: bool,
    /// The bytes that are read for a row.
    bytes: usize,
    tile: Option<TileFn>,
    /// Reduces less than a batch of an ordered reducer.
    leaves: Option<unsafe fn(HostReducer, &RawRows, Range<usize>, *mut u8)>,
}

/// Whether the tree takes vector lanes for `R`.
pub const fn has_lanes<L: Table, R: Reducer<L::Row>>() -> bool {
    R::__DESCRIPTOR.table_bytes <= MAX_TABLE_BYTES_IN_LEAVES && lanes::fit::<L::Row, R::State>()
}

/// The [`NodeFn`](super::NodeFn) that pushes every row.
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
    let shape = const {
        let has_lanes = has_lanes::<L, R>();
        &Shape {
            any_order: R::ANY_ORDER,
            bytes: L::BYTES,
            tile: if has_lanes { Some(lanes::tile::<L, R>) } else { None },
            leaves: if has_lanes && !R::ANY_ORDER { Some(leaf_by_leaf::<L, R>) } else { None },
        }
    };
    // SAFETY: passed on from the caller.
    unsafe { Descent { level, reducer, rows, shape }.node(range, state) }
}

/// The [`NodeFn`](super::NodeFn) for any reducer, with no loop of its own.
///
/// # Safety
///
/// As that type describes.
pub unsafe fn plain_node(
    level: Level,
    reducer: HostReducer,
    rows: &RawRows,
    range: Range<usize>,
    state: *mut u8,
) {
    let shape = &Shape { any_order: false, bytes: 0, tile: None, leaves: None };
    // SAFETY: passed on from the caller.
    unsafe { Descent { level, reducer, rows, shape }.node(range, state) }
}

/// The state of the rows in `range`, which make up one node of the tree.
#[inline(always)]
pub fn state_of<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
) -> R::State {
    assert!(range.end <= rows.count());
    let (erased, mut state) =
        (HostReducer::new::<L, R>(reducer), MaybeUninit::<R::State>::uninit());
    // SAFETY: the types are those of the function, which sets the state.
    unsafe {
        node::<L, R>(level, erased, rows.raw(), range, state.as_mut_ptr().cast());
        state.assume_init()
    }
}

/// Where the children of the node over `parts` meet.
///
/// The left child is the largest whole tree that leaves something for the right one. Built from
/// the top like this, the tree is the one in which an odd last node moves up.
#[inline(always)]
pub fn middle(parts: &Range<usize>) -> usize {
    parts.start + (parts.end - parts.start).next_power_of_two() / 2
}

/// The rows are those of the reducer's table, and the shape is that of the reducer.
struct Descent<'a> {
    level: Level,
    reducer: HostReducer<'a>,
    rows: &'a RawRows<'a>,
    shape: &'a Shape,
}

impl Descent<'_> {
    /// # Safety
    ///
    /// The range lies in the rows, and `state` has room for a state.
    unsafe fn node(&self, range: Range<usize>, state: *mut u8) {
        let (&Self { level, reducer, rows, shape }, len) = (self, range.end - range.start);
        // SAFETY: passed on from the caller. Each child sets its state.
        unsafe {
            match (shape.tile, shape.leaves) {
                (Some(tile), _) if len >= BATCH => {
                    let (reading, quarter) = (level.reading(), len / STREAMS);
                    if len.is_power_of_two() && quarter * shape.bytes <= reading.apart {
                        let (start, ahead) = (range.start, reading.lanes_ahead);
                        let quarters = Tile { start, stride: quarter, len: quarter, ahead };
                        return self.in_quarters(tile, quarters, state);
                    }
                }
                _ if len <= LEAF || shape.any_order => {
                    reducer.identity(state);
                    return reducer.push(state, rows, range);
                }
                (_, Some(leaves)) => return leaves(reducer, rows, range, state),
                _ => {}
            }
            let middle = middle(&range);
            self.node(range.start..middle, state);
            with_state(reducer, |right| {
                self.node(middle..range.end, right);
                reducer.merge(state, right);
            });
        }
    }

    /// # Safety
    ///
    /// As for [`Self::node`], for the node whose quarters are the streams of `tile`.
    unsafe fn in_quarters(&self, reduce: TileFn, tile: Tile, state: *mut u8) {
        let (mut states, size) = (StreamStates::EMPTY, self.reducer.state_type().size());
        // SAFETY: passed on from the caller. The state of each stream is set first.
        unsafe {
            self.streams(reduce, tile, &mut states);
            let [a, b, c, d] = states.addresses(size);
            self.reducer.merge(a, b);
            self.reducer.merge(c, d);
            self.reducer.merge(a, c);
            state.copy_from_nonoverlapping(a, size);
        }
    }

    /// Descends four subtrees in step, so that memory is read along four streams.
    ///
    /// # Safety
    ///
    /// The tile lies in the rows.
    unsafe fn streams(&self, reduce: TileFn, tile: Tile, states: &mut StreamStates) {
        // SAFETY: passed on from the caller. Both halves set their states.
        unsafe {
            if tile.len <= lanes::LONGEST {
                return reduce(self.level, self.reducer, self.rows, &tile, states);
            }
            let (left, mut rights) = (Tile { len: tile.len / 2, ..tile }, StreamStates::EMPTY);
            self.streams(reduce, left, states);
            self.streams(reduce, Tile { start: tile.start + left.len, ..left }, &mut rights);
            let size = self.reducer.state_type().size();
            for (state, next) in states.addresses(size).into_iter().zip(rights.addresses(size)) {
                self.reducer.merge(state, next);
            }
        }
    }
}

/// Reduces less than a batch. With no calls in between, the chip works on several leaves at once.
///
/// # Safety
///
/// As for a [`NodeFn`](super::NodeFn). The range has more than a leaf, and less than a batch.
unsafe fn leaf_by_leaf<L: Table, R: Reducer<L::Row>>(
    erased: HostReducer,
    raw_rows: &RawRows,
    range: Range<usize>,
    root: *mut u8,
) {
    // The finished node of 2^k leaves, if bit k of their count is set.
    let mut waiting = [MaybeUninit::<R::State>::uninit(); LANES.ilog2() as usize];
    let (before_last, mut count) = ((range.end - range.start - 1) / LEAF, 0);
    // SAFETY: passed on from the caller. Only a level whose bit is set is read.
    unsafe {
        let (reducer, rows) = (erased.typed::<R>(), raw_rows.typed::<L>());
        loop {
            let (start, mut state) = (range.start + count * LEAF, reducer.identity());
            let is_last = count == before_last;
            if is_last {
                let mut ragged = state;
                erased.push((&raw mut ragged).cast(), raw_rows, start..range.end);
                state = ragged;
            } else {
                let mut offset = 0;
                while offset < LEAF {
                    reducer.push(&mut state, rows.get(start + offset), rows.index(start + offset));
                    offset += 1;
                }
            }
            // A leaf completes a node for each trailing one of its number, and the last leaf completes all.
            let mut lefts = if is_last { count } else { count & !(count + 1) };
            while lefts != 0 {
                let mut left =
                    waiting[lefts.trailing_zeros() as usize % waiting.len()].assume_init();
                reducer.merge(&mut left, &state);
                (state, lefts) = (left, lefts & (lefts - 1));
            }
            if is_last {
                return root.cast::<R::State>().write(state);
            }
            waiting[count.trailing_ones() as usize % (LANES.ilog2() as usize)].write(state);
            count += 1;
        }
    }
}
