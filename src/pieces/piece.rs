//! Brings a piece of a sequence to its backend: the items before its first leaf by themselves, and the rest as nodes.

use std::ops::Range;

use reduce_core::algebra::forest::Cover;
use reduce_core::backend::check_sizes;
use reduce_core::host::in_default_mode;
use reduce_core::reducers::Required;

use super::Partial;
use crate::engine::{Cut, Goal, LoopKind, execute};
use crate::query::{collect, fuse, len, may_skip_all};
use crate::source::{Row, at_most, check_on_host};
use crate::{Error, Pipeline, Query, Reducer, Reducible, Source, device};

/// The most items in a sequence.
pub(super) const LONGEST: usize = isize::MAX as usize;

impl<S: Source, P: Pipeline<S::Item>> Query<S, P> {
    /// Reduces the items as those of a longer sequence from the index `start` on.
    ///
    /// # Errors
    ///
    /// Those of [`reduce`](Self::reduce) but `Empty`. The result is merged on the CPU, so a `reducer`
    /// that itself borrows an array that you have put on a GPU is [`Error::WrongEngine`]. Adaptors may borrow one.
    pub fn partial<R: Reducer<P::Item>>(
        self,
        reducer: R,
        start: usize,
    ) -> Result<Partial<P::Item, R>, Error> {
        check_sizes::<S::Table, P::Item, R>()?;
        check_sizes::<S::Table, P::Item, Latest>()?;
        check_on_host(&reducer)?;
        let range = start..at_most(LONGEST, start as u128 + len(&self)? as u128)?;
        let cover = Cover::of(range);
        let (nodes, head) = (
            Vec::from_iter(cover.nodes()),
            Vec::from_iter(cover.head.map(|index| index..index + 1)),
        );

        let states = if const { may_skip_all::<S, P, R>() } {
            self.states::<{ LoopKind::WHOLE }, _>(&fuse(&self, Required(reducer)), start, &nodes)?
        } else {
            let states =
                self.states::<{ LoopKind::WHOLE }, _>(&fuse(&self, reducer), start, &nodes)?;
            states.into_iter().map(|state| (state, true)).collect()
        };
        let items = match head.is_empty() {
            true => Vec::new(),
            false => self.states::<{ LoopKind::NONE }, _>(&fuse(&self, Latest), start, &head)?,
        };

        let mut partial = Partial::empty(reducer, start);
        in_default_mode(|| {
            items.iter().for_each(|&item| partial.push_item(item));
            for (node, (state, has_items)) in nodes.into_iter().zip(states) {
                partial.push_node(node, state);
                partial.has_items |= has_items;
            }
        });
        Ok(partial)
    }

    /// The state of `fused` for each of the `nodes`, where the first row has the index `start`.
    fn states<const KIND: u8, F: Reducer<Row<S>>>(
        &self,
        fused: &F,
        start: usize,
        nodes: &[Range<usize>],
    ) -> Result<Vec<F::State>, Error> {
        let cut = Cut::Nodes { first_index: start, nodes, are_few_rows: KIND == LoopKind::NONE };
        let request = self.request::<KIND, S::Table, F>(fused, cut);
        // SAFETY: the nodes are those of a cover of the source's rows, and the room is for their states.
        unsafe { collect(|room| execute(&request, &mut Goal::write(room))) }
    }
}

/// Hands back the item that was pushed last.
#[derive(Clone, Copy, Reducible)]
pub(crate) struct Latest;

#[device]
impl<T: Reducible> Reducer<T> for Latest {
    type State = Option<T>;
    type Output = Option<T>;

    fn identity(&self) -> Option<T> {
        None
    }

    fn push(&self, state: &mut Option<T>, item: T, _index: usize) {
        *state = Some(item);
    }

    fn merge(&self, state: &mut Option<T>, next: &Option<T>) {
        *state = next.or(*state);
    }

    fn finish(&self, state: Option<T>) -> Option<T> {
        state
    }
}
