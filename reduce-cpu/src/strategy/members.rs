//! The strategies for a tuple whose members are best not pushed together, such as a histogram beside a mean.
//!
//! A member that says `ANY_ORDER` or `SELECTS` keeps one state for all the rows. Only the others follow the
//! tree.

use std::cell::Cell;
use std::ops::Range;

use reduce_core::algebra::descriptor::{Descriptor, Shared};
use reduce_core::algebra::members::Visitor;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::HostReducer;
use reduce_core::reducers::Bins;
use reduce_core::shape::table::{RawRows, Rows, Table};
use reduce_core::{Reducer, Reducible};

use super::tree::{self, middle};
use super::{counters, for_all_members, serial, sieve};
use crate::tuning::{BLOCK_BYTES, FEW_MEMBERS, MAX_FUSED_STATE_BYTES, MAX_TABLE_BYTES_IN_LEAVES};
use crate::{Level, simd};

/// Whether each member takes a block of rows by itself, with its own strategy.
///
/// The adaptors before the members then run once for each. That is worth it for a member that would
/// keep the others from the vector lanes, and for one that selects or a large state only if no user's code is repeated.
pub const fn go_in_turn<L: Table, R: Reducer<L::Row>>() -> bool {
    let Descriptor { table_bytes, selects, counts, shared, members, .. } = R::__DESCRIPTOR;
    let has_table = counts || members > 1 && table_bytes > MAX_TABLE_BYTES_IN_LEAVES;
    simd::IS_AVAILABLE
        && match shared {
            Shared::Nothing => {
                has_table
                    || members > 1 && (selects || size_of::<R::State>() > MAX_FUSED_STATE_BYTES)
            }
            Shared::DeviceCode => has_table,
            Shared::PlainClosure => false,
        }
}

/// Whether the members are pushed together, but a large table is not started and merged for each leaf.
pub const fn keep_tables<L: Table, R: Reducer<L::Row>>() -> bool {
    R::__DESCRIPTOR.table_bytes > MAX_TABLE_BYTES_IN_LEAVES && !R::ANY_ORDER
}

/// The [`NodeFn`](super::NodeFn) for members of which some may be `None`. If only one is left, it runs as it would
/// alone, and a few go in turn.
///
/// # Safety
///
/// As that type describes.
pub unsafe fn with_options<L: Table, R: Reducer<L::Row>>(
    level: Level,
    erased: HostReducer,
    rows: &RawRows,
    range: Range<usize>,
    state: *mut u8,
) {
    #[derive(Clone, Copy)]
    struct Counter<'a>(&'a Cell<usize>);

    impl<T: Reducible> Visitor<T> for Counter<'_> {
        #[inline(always)]
        fn member<R: Reducer<T>>(self, _: &R, _: &mut R::State, _: &mut R::State) {
            self.0.update(|count| count + 1);
        }
    }

    // SAFETY: passed on from the caller. The state is set before it is borrowed.
    unsafe {
        erased.identity(state);
        let (reducer, own, count) =
            (erased.typed::<R>(), &mut *state.cast::<R::State>(), Cell::new(0));
        let other = &mut reducer.identity();
        reducer.__visit(own, other, Counter(&count));
        let Descriptor { members, counts, shared, .. } = R::__DESCRIPTOR;
        match count.get() {
            ..=1 if !counts || range.len() <= counters::MAX_ROWS => reducer.__visit(
                own,
                other,
                Block::<L> { level, rows: rows.typed(), start: range.start, end: range.end },
            ),
            left @ ..=FEW_MEMBERS if left < members && matches!(shared, Shared::Nothing) => {
                blocks::<L, R>(level, reducer, rows.typed(), range, own)
            }
            _ => (const { for_all_members::<L, R>() })(level, erased, rows, range, state),
        }
    }
}

/// The [`NodeFn`](super::NodeFn) for members that [go in turn](go_in_turn).
///
/// # Safety
///
/// As that type describes.
pub unsafe fn in_turn<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: HostReducer,
    rows: &RawRows,
    range: Range<usize>,
    state: *mut u8,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        reducer.identity(state);
        blocks::<L, R>(level, reducer.typed(), rows.typed(), range, &mut *state.cast());
    }
}

/// Brings the rows in `range` into `state`, whose members that follow the tree begin as the identity.
fn blocks<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
    state: &mut R::State,
) {
    let block = const {
        let shared = (BLOCK_BYTES / L::COST).next_power_of_two();
        if R::__DESCRIPTOR.members == 1 {
            counters::MAX_ROWS
        } else if shared > LEAF {
            shared
        } else {
            LEAF
        }
    };
    let left = &mut reducer.identity();
    if range.len() <= block {
        return reducer.__visit(
            state,
            left,
            Block { level, rows, start: range.start, end: range.end },
        );
    }
    blocks(level, reducer, rows, range.start..middle(&range), state);
    reducer.__visit(state, left, SetAside);
    blocks(level, reducer, rows, middle(&range)..range.end, state);
    reducer.__visit(state, left, Rejoin);
}

/// Brings the rows from `start` up to `end`, which make up a node, into each member.
struct Block<'a, L> {
    level: Level,
    rows: &'a Rows<'a, L>,
    start: usize,
    end: usize,
}

impl<L> Clone for Block<'_, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L> Copy for Block<'_, L> {}

impl<L: Table> Visitor<L::Row> for Block<'_, L> {
    #[inline(always)]
    fn member<R: Reducer<L::Row>>(self, reducer: &R, state: &mut R::State, _: &mut R::State) {
        let (Self { level, rows, .. }, range) = (self, self.start..self.end);
        if const { sieve::suits::<L, R>() } {
            sieve::extend(level, reducer, rows, range, state);
        } else if const { is_kept::<L::Row, R>() && !tree::has_lanes::<L, R>() } {
            serial::extend(level, reducer, rows, range, state);
        } else if const { is_kept::<L::Row, R>() } {
            reducer.merge(state, &tree::state_of(level, reducer, rows, range));
        } else {
            *state = tree::state_of(level, reducer, rows, range);
        }
    }

    #[inline(always)]
    fn counts<const BINS: usize>(
        self,
        _: &impl Reducer<L::Row, State = Bins<BINS>>,
        counter: impl Fn(L::Row, usize) -> u32,
        bins: &mut Bins<BINS>,
        _: &mut Bins<BINS>,
    ) {
        counters::extend(self.level, &counter, self.rows, self.start..self.end, bins);
    }
}

/// The [`NodeFn`](super::NodeFn) for members that [keep their tables](keep_tables).
///
/// # Safety
///
/// As that type describes.
pub unsafe fn with_tables_kept<L: Table, R: Reducer<L::Row>>(
    _: Level,
    reducer: HostReducer,
    rows: &RawRows,
    range: Range<usize>,
    state: *mut u8,
) {
    let levels = range.len().div_ceil(LEAF).next_power_of_two().ilog2() as usize;
    // SAFETY: passed on from the caller.
    unsafe {
        reducer.identity(state);
        let state = &mut *state.cast::<R::State>();
        leaves::<L, R>(reducer.typed(), rows.typed(), range, state, &mut vec![*state; levels]);
    }
}

/// Pushes the rows to `state`, whose members that follow the tree begin as the identity. Those of each of
/// `waiting` are the identity before and after, and hold a left child in between.
fn leaves<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
    state: &mut R::State,
    waiting: &mut [R::State],
) {
    if range.len() <= LEAF {
        let erased = HostReducer::new::<L, R>(reducer);
        // SAFETY: the state and the rows are those of the reducer.
        return unsafe { erased.push((&raw mut *state).cast(), rows.raw(), range) };
    }
    let (left, deeper) = waiting.split_first_mut().expect("each level has a state");
    leaves(reducer, rows, range.start..middle(&range), state, deeper);
    reducer.__visit(state, left, SetAside);
    leaves(reducer, rows, middle(&range)..range.end, state, deeper);
    reducer.__visit(state, left, Rejoin);
}

/// Whether a member keeps one state for all the rows, because any grouping gives the same result.
const fn is_kept<T: Reducible, R: Reducer<T>>() -> bool {
    R::ANY_ORDER || R::SELECTS
}

/// Moves the left child of each member that follows the tree to the other state.
#[derive(Clone, Copy)]
struct SetAside;

impl<T: Reducible> Visitor<T> for SetAside {
    #[inline(always)]
    fn member<R: Reducer<T>>(self, _: &R, state: &mut R::State, left: &mut R::State) {
        if const { !is_kept::<T, R>() } {
            std::mem::swap(state, left);
        }
    }
}

/// Merges that left child with the right one.
#[derive(Clone, Copy)]
struct Rejoin;

impl<T: Reducible> Visitor<T> for Rejoin {
    #[inline(always)]
    fn member<R: Reducer<T>>(self, reducer: &R, state: &mut R::State, left: &mut R::State) {
        if const { !is_kept::<T, R>() } {
            reducer.merge(left, state);
            *state = std::mem::replace(left, reducer.identity());
        }
    }
}
