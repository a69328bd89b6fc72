//! A sequence in pieces: the nodes of the tree that cover a range, and how they grow together.

use std::ops::Range;

use reduce_derive::{Reducible, device};

use crate::algebra::descriptor::Descriptor;
use crate::algebra::members::{List, Visitor};
use crate::algebra::order::LEAF;
use crate::{Reducer, Reducible};

/// The parts of a range of a sequence.
pub struct Cover {
    /// The items before the first start of a leaf.
    pub head: Range<usize>,
    rest: Range<usize>,
}

impl Cover {
    /// Covers `range`.
    #[inline]
    pub fn of(range: Range<usize>) -> Self {
        let start =
            range.start.checked_next_multiple_of(LEAF).map_or(range.end, |n| n.min(range.end));
        Self { head: range.start..start, rest: start..range.end }
    }

    /// The items in all heads and the number of all nodes, for sequences that go on by `lens` from so many items `before`.
    pub fn sizes(before: &[usize], lens: &[usize]) -> [usize; 2] {
        let covers = before.iter().zip(lens).map(|(&before, &len)| Self::of(before..before + len));
        covers.fold([0; 2], |[items, nodes], cover| {
            [items + cover.head.len(), nodes + cover.nodes().count()]
        })
    }

    /// The largest nodes that cover the whole leaves, from left to right, and then any items after those.
    #[inline]
    pub fn nodes(&self) -> impl Iterator<Item = Range<usize>> + Clone + use<> {
        let Range { mut start, end } = self.rest;
        std::iter::from_fn(move || {
            let (first, level) =
                (start, (end - start).checked_ilog2()?.min(start.trailing_zeros()));
            start = if end - start < LEAF { end } else { start + (1 << level) };
            Some(first..start)
        })
    }
}

/// The states of neighbouring nodes, no two of which are siblings. So there are at most two of each
/// size, and they are those of a [`Cover`], however they came together.
#[derive(Clone)]
pub struct Forest<State>(Vec<(Range<usize>, State)>);

impl<State> Default for Forest<State> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<State: Reducible> Forest<State> {
    /// Adds the next node. Only the last of a sequence may have any other length than a power of two.
    pub fn push<T: Reducible>(
        &mut self,
        reducer: &impl Reducer<T, State = State>,
        mut range: Range<usize>,
        mut state: State,
    ) {
        while let Some((sibling, mut left)) =
            self.0.pop_if(|(left, _)| left.len() == range.len() && left.start & left.len() == 0)
        {
            reducer.merge(&mut left, &state);
            (range.start, state) = (sibling.start, left);
        }
        self.0.push((range, state));
    }

    /// Each node's items and state.
    pub fn nodes(&self) -> &[(Range<usize>, State)] {
        &self.0
    }

    /// The state of a sequence that starts with these nodes, and ends with them or with a `last` leaf.
    pub fn root<T: Reducible>(
        &self,
        reducer: &impl Reducer<T, State = State>,
        last: Option<State>,
    ) -> State {
        let states = self.0.iter().map(|&(_, state)| state).chain(last);
        let join = |right, mut left| {
            reducer.merge(&mut left, &right);
            left
        };
        states.rev().reduce(join).unwrap_or_else(|| reducer.identity())
    }
}

/// Gives the state of the inner reducer in place of its output, so that later items can be merged with it.
#[derive(Clone, Copy, Reducible)]
pub struct Unfinished<R>(pub R);

#[device]
impl<T: Reducible, R: Reducer<T>> Reducer<T> for Unfinished<R> {
    type State = R::State;
    type Output = R::State;
    const ANY_ORDER: bool = R::ANY_ORDER;
    const SELECTS: bool = R::SELECTS;
    const __DESCRIPTOR: Descriptor =
        Descriptor { is_long_ranking: false, may_lack_items: false, ..R::__DESCRIPTOR };

    fn identity(&self) -> R::State {
        self.0.identity()
    }

    fn push(&self, state: &mut R::State, item: T, index: usize) {
        self.0.push(state, item, index);
    }

    fn merge(&self, state: &mut R::State, next: &R::State) {
        self.0.merge(state, next);
    }

    fn finish(&self, state: R::State) -> R::State {
        state
    }

    fn may_change(&self, state: &R::State, item: T, index: usize) -> bool {
        self.0.may_change(state, item, index)
    }

    fn __is_masked(&self, item: T, index: usize) -> bool {
        self.0.__is_masked(item, index)
    }

    #[__host]
    #[inline(always)]
    fn __visit(&self, state: &mut R::State, other: &mut R::State, visitor: impl Visitor<T>) {
        self.0.__visit(state, other, visitor);
    }

    #[__host]
    fn __list(mut list: List) {
        R::__list(list.within(Some(0), None));
    }
}
