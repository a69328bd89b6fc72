//! The strategy for a member that counts, as a histogram does. Vector lanes find the counter of each item,
//! so that only the additions are left to be done one by one.

use std::ops::Range;

use reduce_core::reducers::Bins;
use reduce_core::shape::table::{Rows, Table};

use crate::Level;
use crate::simd::batch::prefetch_rows;
use crate::simd::level::on_level;
use crate::tuning::{COUNTED_AHEAD, COUNTED_TOGETHER, COUNTER_COPIES, MIN_COUNTED_ROWS};

/// The most rows at a time. They share one set of counts, which cannot overflow on so few.
pub const MAX_ROWS: usize = 1 << 20;

/// The copies of each counter of [`Bins`], and then those for the items that are skipped.
#[repr(C)]
struct Counts<const BINS: usize>([[u32; COUNTER_COPIES]; BINS], [[u32; COUNTER_COPIES]; 4]);

/// Adds the rows in `range` to `bins`, given the `counter` of a row at an index.
pub fn extend<L: Table, const BINS: usize, F: Fn(L::Row, usize) -> u32>(
    level: Level,
    counter: &F,
    rows: &Rows<L>,
    range: Range<usize>,
    bins: &mut Bins<BINS>,
) {
    assert!(range.end <= rows.count() && range.len() <= MAX_ROWS);
    let mut done = range.start;
    if range.len() >= MIN_COUNTED_ROWS {
        done = range.end - range.len() % COUNTED_TOGETHER;
        let mut all = Counts([[0; _]; BINS], [[0; _]; _]);
        // SAFETY: the struct is two arrays of these, with nothing between them.
        let counts = unsafe { std::slice::from_raw_parts_mut((&raw mut all).cast(), BINS + 4) };
        let (whole, copies) = (range.start..done, &mut *counts);
        on_level!(level, count::<L: Table, F: Fn(L::Row, usize) -> u32>(
            counter: &F, rows: &Rows<L>, whole: Range<usize>, copies: &mut [[u32; COUNTER_COPIES]]
        ));
        add(counts, bins);
    }
    for number in done..range.end {
        // SAFETY: the number lies in the rows.
        let counter = counter(unsafe { rows.get(number) }, rows.index(number));
        if let Some(count) = bins.counter_mut(counter as usize) {
            *count += 1;
        }
    }
}

fn add<const BINS: usize>(counts: &[[u32; COUNTER_COPIES]], bins: &mut Bins<BINS>) {
    for (counter, copies) in counts.iter().enumerate() {
        if let Some(count) = bins.counter_mut(counter) {
            *count += copies.iter().sum::<u32>() as usize;
        }
    }
}

/// Counts the rows in `range`, which are a multiple of [`COUNTED_TOGETHER`].
#[inline(always)]
fn count<L: Table, F: Fn(L::Row, usize) -> u32>(
    counter: &F,
    rows: &Rows<L>,
    range: Range<usize>,
    counts: &mut [[u32; COUNTER_COPIES]],
) {
    assert!(range.end <= rows.count() && range.len().is_multiple_of(COUNTED_TOGETHER));
    let skipped = u32::try_from(counts.len() - 1).expect("there are few counters");
    for start in range.step_by(COUNTED_TOGETHER) {
        prefetch_rows(rows, start + COUNTED_AHEAD, COUNTED_TOGETHER);
        let mut counters = [0; COUNTED_TOGETHER];
        for (place, number) in counters.iter_mut().zip(start..) {
            // SAFETY: the number lies in the rows.
            *place = counter(unsafe { rows.get(number) }, rows.index(number)).min(skipped);
        }
        for neighbours in counters.as_chunks::<COUNTER_COPIES>().0 {
            for (copy, &counter) in neighbours.iter().enumerate() {
                // SAFETY: no counter is past the last.
                unsafe { counts.get_unchecked_mut(counter as usize)[copy] += 1 };
            }
        }
    }
}
