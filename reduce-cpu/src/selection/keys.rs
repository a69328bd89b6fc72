//! Reads the keys of a selection. This is its only loop that is compiled for each reducer.

use reduce_core::Reducer;
use reduce_core::reducers::{Picked, SortKey};
use reduce_core::shape::table::{Rows, Table};

use crate::groups::Context;
use crate::sequences::track::{Items, Strip};
use crate::simd::batch::prefetch_rows;
use crate::simd::level::on_level;

/// The rows whose keys are read together. They stay in the first-level cache while each search looks at them.
pub const BLOCK: usize = 256;

/// How many rows ahead memory is asked for.
const AHEAD: usize = 4 * BLOCK;

/// The keys of some rows.
pub struct Block<K> {
    pub keys: [K; BLOCK],
    /// Whether each row has an item, which no filter has skipped.
    pub is_kept: [bool; BLOCK],
}

/// Sets a [`Block`] of the reducer's keys, for up to `BLOCK` rows that lie in the context's.
pub type KeysFn = unsafe fn(&Context, &Items, *mut ());

/// The [`KeysFn`] for `R`.
///
/// # Safety
///
/// As that type describes.
pub unsafe fn read_keys<L: Table, K: SortKey, R: Reducer<L::Row, State = Picked<K>>>(
    context: &Context,
    items: &Items,
    block: *mut (),
) {
    // SAFETY: passed on from the caller.
    unsafe {
        let (reducer, rows) = (context.walker.reducer.typed::<R>(), context.rows.typed::<L>());
        let (block, len) = (&mut *block.cast::<Block<K>>(), items.len.min(BLOCK));
        if let (Strip { first, step: 1, list: None }, Some(index), true) =
            (items.positions, items.first_index, crate::simd::IS_AVAILABLE)
        {
            let range = first..first + len;
            on_level!(context.walker.level, consecutive::<L: Table, K: SortKey, R: Picker<L, K>>(
                reducer: &R, rows: &Rows<L>, range: std::ops::Range<usize>, index: usize, block: &mut Block<K>
            ));
        } else {
            for number in 0..len {
                let (row, index) = items.get(rows, number);
                (block.keys[number], block.is_kept[number]) = key_of(reducer, row, index);
            }
        }
    }
}

/// Names the bound of a selection's reducer.
trait Picker<L: Table, K: SortKey>: Reducer<L::Row, State = Picked<K>> {}

impl<L: Table, K: SortKey, R: Reducer<L::Row, State = Picked<K>>> Picker<L, K> for R {}

#[inline(always)]
fn consecutive<L: Table, K: SortKey, R: Picker<L, K>>(
    reducer: &R,
    rows: &Rows<L>,
    range: std::ops::Range<usize>,
    index: usize,
    block: &mut Block<K>,
) {
    assert!(range.end <= rows.count());
    prefetch_rows(rows, range.start + AHEAD, BLOCK);
    for number in 0..range.len().min(BLOCK) {
        // SAFETY: the row lies in the range.
        let row = unsafe { rows.get(range.start + number) };
        (block.keys[number], block.is_kept[number]) = key_of(reducer, row, index + number);
    }
}

#[inline(always)]
fn key_of<T: reduce_core::Reducible, K: SortKey>(
    reducer: &impl Reducer<T, State = Picked<K>>,
    row: T,
    index: usize,
) -> (K, bool) {
    let mut picked = Picked::default();
    reducer.push(&mut picked, row, index);
    (picked.key, picked.is_set)
}
