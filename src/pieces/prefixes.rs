//! The prefixes of a sequence that arrives in pieces.

use std::ops::Range;

use reduce_core::algebra::forest::Cover;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{Carry, Earlier, ItemType, Prefixes, Stage, Values, check_sizes};
use reduce_core::reducers::Required;

use super::piece::LONGEST;
use super::{Partial, Running};
use crate::engine::{Cut, Goal, LoopKind, Request, execute};
use crate::query::{collect, fuse, len, may_skip_all};
use crate::source::{Row, at_most, check_on_host};
use crate::{Error, Pipeline, Query, Reducer, Reducible, Source};

impl<T: Reducible, R: Reducer<T>> Running<T, R> {
    /// Adds the items of `piece` as [`push`](Self::push) does, and gives the result so far after each of them.
    ///
    /// The results have the bits that [`prefixes`](Query::prefixes) gives for the whole sequence.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let mut running = Running::new(Sum);
    /// assert_eq!(running.push_prefixes(over(&[4.0_f32, 7.0]))?, [4.0, 11.0]);
    /// assert_eq!(running.push_prefixes(over(&[1.0]))?, [12.0]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of `push`, and those of a prefix, such as [`Error::Empty`] with its place in this piece. Nothing
    /// is changed then.
    pub fn push_prefixes<S: Source, P: Pipeline<S::Item, Item = T>>(
        &mut self,
        piece: Query<S, P>,
    ) -> Result<Vec<R::Output>, Error> {
        let Partial { reducer, has_items, .. } = self.0;
        check_sizes::<S::Table, T, R>()?;
        check_on_host(&reducer)?;
        if const { may_skip_all::<S, P, R>() } {
            self.scan(
                &piece,
                &fuse(&piece, Required(reducer)),
                |state| (state, has_items),
                |state| state,
            )
        } else {
            self.scan(&piece, &fuse(&piece, reducer), |state| state, |state| (state, true))
        }
    }

    /// Scans a piece with its `fused` reducer. `flagged` gives the state of that for one of `R`, and `plain`
    /// takes it apart again, with whether it may have items.
    fn scan<S: Source, P: Pipeline<S::Item>, F: Reducer<Row<S>>>(
        &mut self,
        piece: &Query<S, P>,
        fused: &F,
        flagged: impl Fn(R::State) -> F::State,
        plain: impl Fn(F::State) -> (R::State, bool),
    ) -> Result<Vec<F::Output>, Error> {
        let Partial { reducer, ref range, ref forest, tail, .. } = self.0;
        let end = at_most(LONGEST, range.end as u128 + len(piece)? as u128)?;
        let states = Values::new(ItemType::of::<F::State>(), Carry::PLACES)?;
        let place = |node: &Range<usize>| {
            let place = if node.len() < LEAF { Carry::OPEN } else { node.len().ilog2() as usize };
            states.at(place).cast::<F::State>()
        };
        let nodes = forest.nodes().iter().cloned().chain(tail.map(|tail| (0..1, tail)));
        // SAFETY: each place has room for a state.
        nodes.for_each(|(node, state)| unsafe { place(&node).write(flagged(state)) });

        let earlier = Some(Earlier { len: range.end, states: states.array() });
        let stage = &Stage::Prefixes(&Prefixes { earlier, ..Prefixes::default() });
        let request = Request {
            stage,
            ..piece.request::<{ LoopKind::PREFIXES }, S::Table, F>(fused, Cut::Whole)
        };
        // SAFETY: the states are those of the earlier items, and the room is for the reducer's outputs.
        let outputs = unsafe { collect(|room| execute(&request, &mut Goal::write(room))) }?;

        if end > range.end {
            let mut grown = Partial::empty(reducer, 0);
            for node in Cover::of(0..end).nodes() {
                // SAFETY: the job has set the state of each node.
                let (state, has_items) = plain(unsafe { place(&node).read() });
                grown.push_node(node, state);
                grown.has_items |= has_items;
            }
            self.0 = grown;
        }
        Ok(outputs)
    }
}
