//! One thread's descent of the tree, down to tiles for the vector lanes or to single leaves.
//!
//! The descent is compiled once. Only the tiles, and the leaves of a short input, have code for each reducer.

use std::mem::MaybeUninit;
use std::ops::Range;

use reduce_core::Reducer;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::HostReducer;
use reduce_core::shape::table::{RawRows, Rows, Table};

use super::{NodeFn, serial, with_state};
use crate::Level;
use crate::simd::batch::{BATCH, LANES, STREAMS};
use crate::simd::lanes::{self, StreamStates, Tile, TileFn};
use crate::tuning::{MAX_LANE_STATE_BYTES, MAX_TABLE_BYTES_IN_LEAVES, SHORT_STREAM_BYTES};

/// Writes the state of some rows through the pointer.
type LeavesFn = unsafe fn(HostReducer, &RawRows, Range<usize>, *mut u8);

/// What the descent knows of a reducer.
struct Shape {
    any_order: bool,
    /// The bytes that are read for a row.
    bytes: usize,
    tile: Option<TileFn>,
    /// Reduces up to a batch, for an ordered reducer with a small state.
    leaves: Option<LeavesFn>,
    /// Pushes rows to the identity, for a reducer that takes any order, or whose own loops are long enough for vectors.
    serial: Option<NodeFn>,
}

/// Whether the tree takes vector lanes for `R`.
pub const fn has_lanes<L: Table, R: Reducer<L::Row>>() -> bool {
    R::__DESCRIPTOR.table_bytes <= MAX_TABLE_BYTES_IN_LEAVES && lanes::fit::<L::Row, R::State>()
}

/// The [`NodeFn`] that pushes every row.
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
    const fn has_leaves<L: Table, R: Reducer<L::Row>>() -> bool {
        size_of::<R::State>() <= MAX_LANE_STATE_BYTES && !R::ANY_ORDER
    }

    const fn is_serial<L: Table, R: Reducer<L::Row>>() -> bool {
        R::ANY_ORDER || size_of::<R::State>() > MAX_LANE_STATE_BYTES
    }

    let shape = const {
        &Shape {
            any_order: R::ANY_ORDER,
            bytes: L::BYTES,
            tile: if has_lanes::<L, R>() { Some(lanes::tile::<L, R>) } else { None },
            leaves: if has_leaves::<L, R>() { Some(leaf_by_leaf::<L, R>) } else { None },
            serial: if is_serial::<L, R>() { Some(serial::node::<L, R>) } else { None },
        }
    };
    let len = range.end - range.start;
    // SAFETY: passed on from the caller.
    unsafe {
        // A short node does without the descent's large frame.
        if len <= LEAF {
            reducer.identity(state);
            reducer.push(state, rows, range);
        } else if const { R::ANY_ORDER } && len < BATCH {
            serial::node::<L, R>(level, reducer, rows, range, state);
        } else if const { has_leaves::<L, R>() } && len < BATCH {
            leaf_by_leaf::<L, R>(reducer, rows, range, state);
        } else {
            Descent { level, reducer, rows, shape }.node(range, state);
        }
    }
}

/// The [`NodeFn`] for any reducer, with no loop of its own.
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
    let shape = &Shape { any_order: false, bytes: 0, tile: None, leaves: None, serial: None };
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
                        let bytes = quarter * shape.bytes;
                        let least = if bytes <= SHORT_STREAM_BYTES { bytes } else { 0 };
                        let (start, ahead) = (range.start, reading.lanes_ahead.max(least));
                        let quarters = Tile { start, stride: quarter, len: quarter, ahead };
                        return self.in_quarters(tile, quarters, state);
                    }
                }
                _ if len <= LEAF || shape.any_order => {
                    if let Some(push) = shape.serial {
                        return push(level, reducer, rows, range, state);
                    }
                    reducer.identity(state);
                    return reducer.push(state, rows, range);
                }
                (_, Some(leaves)) if len <= BATCH => return leaves(reducer, rows, range, state),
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
            if self.shape.any_order || tile.len <= lanes::LONGEST {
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

/// Reduces up to a batch. With no calls in between, the chip works on several leaves at once.
///
/// # Safety
///
/// As for a [`NodeFn`]. The range has more than a leaf, and at most a batch.
#[inline(never)]
unsafe fn leaf_by_leaf<L: Table, R: Reducer<L::Row>>(
    erased: HostReducer,
    raw_rows: &RawRows,
    range: Range<usize>,
    root: *mut u8,
) {
    const LEVELS: usize = LANES.ilog2() as usize;
    // The finished node of 2^k leaves, if bit k of their count is set.
    let mut waiting = [const { MaybeUninit::<R::State>::uninit() }; LEVELS];
    let (before_last, mut count) = ((range.end - range.start - 1) / LEAF, 0);
    // SAFETY: passed on from the caller. Only a level whose bit is set is read.
    unsafe {
        let (reducer, rows) = (erased.typed::<R>(), raw_rows.typed::<L>());
        while count < before_last {
            let (mut number, mut state) = (range.start + count * LEAF, reducer.identity());
            let end = number + LEAF;
            while number != end {
                reducer.push(&mut state, rows.get(number), rows.index(number));
                number += 1;
            }
            // A leaf completes a node for each trailing one of its number.
            let mut level = 0;
            while count >> level & 1 == 1 {
                let mut left = waiting[level].assume_init();
                reducer.merge(&mut left, &state);
                (state, level) = (left, level + 1);
            }
            waiting[level] = MaybeUninit::new(state);
            count += 1;
        }
        // The last leaf completes all.
        let mut last = reducer.identity();
        erased.push((&raw mut last).cast(), raw_rows, range.start + count * LEAF..range.end);
        let (mut state, mut level) = (last, 0);
        while level < LEVELS {
            if count >> level & 1 == 1 {
                let mut left = waiting[level].assume_init();
                reducer.merge(&mut left, &state);
                state = left;
            }
            level += 1;
        }
        root.cast::<R::State>().write(state);
    }
}
