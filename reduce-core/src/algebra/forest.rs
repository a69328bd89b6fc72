//! A sequence in pieces: the nodes of the tree that cover a range, and how they grow together.

use std::ops::Range;

use crate::algebra::order::LEAF;
use crate::{Reducer, Reducible};

/// The part of `range` that consists of whole leaves. It is empty if there is none, and then stands
/// at the first start of a leaf, or else at the range's end.
pub fn whole_leaves(range: &Range<usize>) -> Range<usize> {
    let start = range.start.checked_next_multiple_of(LEAF).map_or(range.end, |n| n.min(range.end));
    start..(range.end / LEAF * LEAF).max(start)
}

/// The largest nodes that cover `leaves`, from left to right. The bounds are those of whole leaves.
pub fn nodes(leaves: Range<usize>) -> impl Iterator<Item = Range<usize>> + Clone {
    let mut start = leaves.start;
    std::iter::from_fn(move || {
        let level = (leaves.end - start).checked_ilog2()?.min(start.trailing_zeros());
        start += 1 << level;
        Some(start - (1 << level)..start)
    })
}

/// The states of neighbouring nodes, no two of which are siblings. So there are at most two of each
/// size, and they are those of [`nodes`], however they came together.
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
