//! The walk for a large member that says `ANY_ORDER` beside ordered ones, such as a histogram
//! beside a mean. It keeps one state for all the rows, and only the others follow the tree.

use std::ops::Range;

use reduce_core::algebra::members::Visitor;
use reduce_core::algebra::order::LEAF;
use reduce_core::shape::table::{Rows, Table};
use reduce_core::{Reducer, Reducible};

use crate::walk::middle;

/// The state of the rows in `range`, which make up one node of the tree.
pub fn node<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
) -> R::State {
    let mut state = reducer.identity();
    let levels = range.len().div_ceil(LEAF).next_power_of_two().ilog2() as usize;
    descend(reducer, rows, range, &mut state, &mut vec![reducer.identity(); levels]);
    state
}

/// Pushes the rows to `state`, whose ordered members begin as the identity. Those of each of
/// `waiting` are the identity before and after, and hold a left child in between.
fn descend<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    range: Range<usize>,
    state: &mut R::State,
    waiting: &mut [R::State],
) {
    if range.len() <= LEAF {
        for (index, row) in rows.between(range.start, range.end) {
            reducer.push(state, row, index);
        }
        return;
    }
    let (left, deeper) = waiting.split_first_mut().expect("each level has a state");
    descend(reducer, rows, range.start..middle(&range), state, deeper);
    reducer.__visit(state, left, SetAside);
    descend(reducer, rows, middle(&range)..range.end, state, deeper);
    reducer.__visit(state, left, Rejoin);
}

#[derive(Clone, Copy)]
struct SetAside;

impl Visitor for SetAside {
    #[inline(always)]
    fn member<T: Reducible, R: Reducer<T>>(self, _: &R, state: &mut R::State, left: &mut R::State) {
        if !R::ANY_ORDER {
            std::mem::swap(state, left);
        }
    }
}

#[derive(Clone, Copy)]
struct Rejoin;

impl Visitor for Rejoin {
    #[inline(always)]
    fn member<T: Reducible, R: Reducer<T>>(
        self,
        reducer: &R,
        state: &mut R::State,
        left: &mut R::State,
    ) {
        if !R::ANY_ORDER {
            reducer.merge(left, state);
            *state = std::mem::replace(left, reducer.identity());
        }
    }
}
