//! The walk for a reducer that counts, as a histogram does. Vector lanes find the counter of each item,
//! so that only the additions are left to be done one by one.

use std::ops::Range;

use reduce_core::Reducer;
use reduce_core::shape::table::{Rows, Table};

use crate::batch::prefetch_rows;
use crate::level::on_level;
use crate::tuning::{COUNTED_AHEAD, COUNTED_TOGETHER, COUNTER_COPIES, MIN_COUNTED_ROWS};
use crate::{Level, walk};

/// Those of the largest histogram, and one for the items that are left out.
const MAX_COUNTERS: usize = 1028;

/// The rows that share one set of counts, which cannot overflow on so few.
const MAX_ROWS: usize = 1 << 20;

pub const fn suits<L: Table, R: Reducer<L::Row>>() -> bool {
    R::__COUNTERS > 0 && (R::__COUNTERS as usize) < MAX_COUNTERS
}

/// The state of the rows in `range`, which make up one node of the tree.
pub fn node<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
) -> R::State {
    match range.len() {
        ..MIN_COUNTED_ROWS => walk::in_sequence(reducer, rows, range),
        MIN_COUNTED_ROWS..=MAX_ROWS => {
            on_level!(level, count(reducer: &R, rows: &Rows<L>, range: Range<usize>) -> R::State)
        }
        _ => walk::join(reducer, range, |half| node(level, reducer, rows, half)),
    }
}

#[inline(always)]
fn count<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
) -> R::State {
    assert!(range.end <= rows.count());
    let mut counts = [[0_u32; COUNTER_COPIES]; MAX_COUNTERS];
    let end = range.end - range.len() % COUNTED_TOGETHER;
    for start in (range.start..end).step_by(COUNTED_TOGETHER) {
        prefetch_rows(rows, start + COUNTED_AHEAD, COUNTED_TOGETHER);
        let mut counters = [0; COUNTED_TOGETHER];
        for (counter, number) in counters.iter_mut().zip(start..) {
            // SAFETY: it lies in the rows.
            *counter = reducer.__counter(unsafe { rows.get(number) }, rows.index(number));
        }
        for neighbours in counters.as_chunks::<COUNTER_COPIES>().0 {
            for (copy, &counter) in neighbours.iter().enumerate() {
                counts[counter as usize][copy] += 1;
            }
        }
    }
    let mut state = reducer.__counted(|counter| counts[counter].iter().sum::<u32>() as usize);
    for (index, row) in rows.between(end, range.end) {
        reducer.push(&mut state, row, index);
    }
    state
}
