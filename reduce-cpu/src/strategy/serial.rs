//! Rows that are pushed to one state, one after the other. Only the reducer's own loops and plain sums are vectorised.

use std::ops::Range;

use reduce_core::Reducer;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::HostReducer;
use reduce_core::shape::table::{RawRows, Rows, Table};

use super::tree::has_lanes;
use crate::Level;
use crate::simd::batch::{CACHE_LINE, prefetch_rows};
use crate::simd::level::on_level;
use crate::tuning::SERIAL_AHEAD_BYTES;

/// The [`NodeFn`](super::NodeFn) for a leaf, or for any node of a reducer that takes any order.
///
/// # Safety
///
/// As that type describes.
#[inline(always)]
pub unsafe fn node<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: HostReducer,
    rows: &RawRows,
    range: Range<usize>,
    state: *mut u8,
) {
    // SAFETY: passed on from the caller. The state is set before it is borrowed.
    unsafe {
        let (reducer, state) = (reducer.typed::<R>(), state.cast::<R::State>());
        state.write(reducer.identity());
        extend(level, reducer, rows.typed::<L>(), range, &mut *state);
    }
}

/// Pushes the rows in `range`, which make up a node, to `state`.
#[inline(always)]
pub fn extend<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
    state: &mut R::State,
) {
    assert!(range.end <= rows.count());
    debug_assert!(rows.index(range.start).is_multiple_of(LEAF));
    // SAFETY: the range lies in the rows.
    on_level!(narrow level, push::<L: Table, R: Reducer<L::Row>>(
        reducer: &R, rows: &Rows<L>, range: Range<usize>, state: &mut R::State
    ));
}

/// # Safety
///
/// The range lies in the rows.
#[inline(always)]
unsafe fn push<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
    state: &mut R::State,
) {
    let ahead = SERIAL_AHEAD_BYTES.div_ceil(L::COST);
    // SAFETY: each number lies in the range.
    unsafe {
        if const { L::BYTES >= CACHE_LINE || has_lanes::<L, R>() } {
            for number in range {
                if const { !has_lanes::<L, R>() && L::BYTES <= SERIAL_AHEAD_BYTES } {
                    prefetch_rows(rows, number + ahead, 1);
                }
                reducer.push(state, rows.get(number), rows.index(number));
            }
            return;
        }
        for first in range.clone().step_by(LEAF) {
            prefetch_rows(rows, first + ahead, LEAF);
            // Knowing an item's place in its leaf, the compiler reads a bitmap once for the leaf.
            let index = rows.index(first) & !(LEAF - 1);
            for place in 0..LEAF.min(range.end - first) {
                reducer.push(state, rows.get(first + place), index | place);
            }
        }
    }
}
