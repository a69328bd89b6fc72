//! One thread's descent of the tree, down to tiles for the vector lanes or to single leaves.

use std::mem::MaybeUninit;
use std::ops::Range;

use reduce_core::algebra::order::LEAF;
use reduce_core::shape::table::{Rows, Table};
use reduce_core::{Reducer, Reducible};

use crate::batch::{BATCH, LANES, STREAMS};
use crate::lanes::{self, Tile};
use crate::tuning::MAX_TABLE_BYTES_IN_LEAVES;
use crate::{Level, apart, counters, sieve};

/// The state of the rows in `range`, which make up one node of the tree.
#[inline(always)]
pub fn node<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
) -> R::State {
    if const { sieve::suits::<L, R>() } {
        sieve::node(level, reducer, rows, range)
    } else if const { counters::suits::<L, R>() } {
        counters::node(level, reducer, rows, range)
    } else {
        tree(level, reducer, rows, range)
    }
}

/// The same, with every row pushed.
pub fn tree<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
) -> R::State {
    let len = range.len();
    // Constant conditions, so that a way which is not taken is not even compiled.
    if const { R::__MAKEUP.table_bytes > MAX_TABLE_BYTES_IN_LEAVES } {
        return match const { R::ANY_ORDER } {
            true => in_sequence(reducer, rows, range),
            false => apart::node(reducer, rows, range),
        };
    } else if const { lanes::fit::<L::Row, R::State>() } {
        if len < BATCH {
            return match const { R::ANY_ORDER } {
                true => in_sequence(reducer, rows, range),
                false => leaf_by_leaf(reducer, rows, range),
            };
        } else if len.is_power_of_two() && len / STREAMS * L::BYTES <= level.reading().apart {
            let (start, len, ahead) = (range.start, len / STREAMS, level.reading().lanes_ahead);
            return in_quarters(level, reducer, Tile { rows, start, stride: len, len, ahead });
        }
    } else if len <= LEAF || R::ANY_ORDER {
        return in_sequence(reducer, rows, range);
    }
    join(reducer, range, |half| tree(level, reducer, rows, half))
}

/// Less than a batch. With no calls in between, the chip works on several leaves at once.
fn leaf_by_leaf<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
) -> R::State {
    // The finished node of 2^k leaves, if bit k of their count is set.
    let mut waiting = [const { MaybeUninit::<R::State>::uninit() }; LANES.ilog2() as usize];
    let join = |left: &MaybeUninit<R::State>, right| {
        // SAFETY: each caller has a level whose bit is set.
        let mut state = unsafe { left.assume_init() };
        reducer.merge(&mut state, &right);
        state
    };
    let before_last = range.len().saturating_sub(1) / LEAF;
    for count in 0..before_last {
        let (start, level) = (range.start + count * LEAF, count.trailing_ones() as usize);
        let leaf = in_sequence(reducer, rows, start..start + LEAF);
        let node = waiting[..level].iter().fold(leaf, |right, left| join(left, right));
        waiting[level].write(node);
    }
    let last = in_sequence(reducer, rows, range.start + before_last * LEAF..range.end);
    let lefts = waiting.iter().enumerate().filter(|(level, _)| before_last >> level & 1 == 1);
    lefts.fold(last, |right, (_, left)| join(left, right))
}

fn in_quarters<L: Table, R: Reducer<L::Row>>(level: Level, reducer: &R, tile: Tile<L>) -> R::State {
    let [mut a, b, mut c, d] = streams(level, reducer, tile);
    merge(reducer, &mut a, &b);
    merge(reducer, &mut c, &d);
    merge(reducer, &mut a, &c);
    a
}

/// Descends four subtrees in step, so that memory is read along four streams.
fn streams<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    tile: Tile<L>,
) -> [R::State; STREAMS] {
    if tile.len <= lanes::LONGEST {
        return lanes::tile(level, reducer, tile);
    }
    let left = Tile { len: tile.len / 2, ..tile };
    let right = Tile { start: tile.start + left.len, ..left };
    let mut states = streams(level, reducer, left);
    for (state, next) in states.iter_mut().zip(&streams(level, reducer, right)) {
        merge(reducer, state, next);
    }
    states
}

/// Where the children of the node over `parts` meet.
///
/// The left child is the largest whole tree that leaves something for the right one. Built from
/// the top like this, the tree is the one in which an odd last node moves up.
#[inline(always)]
pub fn middle(parts: &Range<usize>) -> usize {
    parts.start + parts.len().next_power_of_two() / 2
}

/// Merges the two children of the node over `parts`, each given by `child` of its own.
#[inline(always)]
pub fn join<T: Reducible, R: Reducer<T>>(
    reducer: &R,
    parts: Range<usize>,
    child: impl Fn(Range<usize>) -> R::State,
) -> R::State {
    let middle = middle(&parts);
    let mut state = child(parts.start..middle);
    merge(reducer, &mut state, &child(middle..parts.end));
    state
}

// These two are functions of their own, so that the temporaries of user code, which can be many
// times a large state, are not part of each frame of the recursion.

pub fn merge<T: Reducible, R: Reducer<T>>(reducer: &R, state: &mut R::State, next: &R::State) {
    reducer.merge(state, next);
}

pub fn in_sequence<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
) -> R::State {
    let mut state = reducer.identity();
    for (index, row) in rows.between(range.start, range.end) {
        reducer.push(&mut state, row, index);
    }
    state
}
