//! Brings a piece of a sequence to its backend: its whole leaves as nodes, and its ends as items.

use std::ops::Range;

use reduce_core::algebra::forest::{nodes, whole_leaves};
use reduce_core::host::run_tasks;
use reduce_core::reducers::Required;
use reduce_core::shape::table::Table;
use reduce_cpu::{Cpu, Level};
use reduce_cuda::{AnyRows, Cuda};

use super::Partial;
use crate::inputs::{Located, check_on_host};
use crate::query::{fuse, may_skip_all};
use crate::source::{Row, at_most};
use crate::whole::dispatch;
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
        reduce_core::check_sizes::<S::Table, P::Item, R>()?;
        reduce_core::check_sizes::<S::Table, P::Item, Latest>()?;
        check_on_host(&reducer)?;
        self.with_fallback(|query| {
            if const { may_skip_all::<S, P, R>() } {
                query.piece(reducer, &fuse(query, Required(reducer)), start, |flagged| flagged)
            } else {
                query.piece(reducer, &fuse(query, reducer), start, |state| (state, true))
            }
        })
    }

    /// `split` gives the state of `reducer` in that of `fused`, and whether it has items.
    fn piece<R: Reducer<P::Item>, F: Reducer<Row<S>>>(
        &self,
        reducer: R,
        fused: &F,
        start: usize,
        split: fn(F::State) -> (R::State, bool),
    ) -> Result<Partial<P::Item, R>, Error> {
        let engine = self.engine.as_ref();
        let located = Located::new(&self.source, fused, engine)?;
        let gpu = located.gpu(engine)?;
        let range = start..at_most(LONGEST, start as u128 + located.len() as u128)?;
        let leaves = whole_leaves(&range);

        let states = dispatch(&located, gpu, engine, fused, |gpu| {
            states(gpu, &located, start, &leaves, fused)
        })?;
        let ends = (start..leaves.start).chain(leaves.end..range.end);
        let mut ends = items(&located, start, ends, &fuse(self, Latest))?.into_iter();

        let mut partial = Partial::empty(reducer, start);
        ends.by_ref().take(leaves.start - start).for_each(|item| partial.push_item(item));
        for (node, state) in states {
            let (state, has_items) = split(state);
            partial.push_node(node, state);
            partial.has_items |= has_items;
        }
        ends.for_each(|item| partial.push_item(item));
        Ok(partial)
    }
}

type Nodes<State> = Vec<(Range<usize>, State)>;

/// The nodes that cover `leaves`, where the first row has the index `start`.
fn states<L: Table, R: Reducer<L::Row>>(
    gpu: Option<&Cuda>,
    located: &Located<L>,
    start: usize,
    leaves: &Range<usize>,
    reducer: &R,
) -> Result<Nodes<R::State>, Error> {
    let (on_host, mut states) = (located.on_host(), Vec::new());
    let Some(gpu) = gpu else {
        let (rows, cpu) = (located.host_rows(), Cpu(Level::best()));
        for node in nodes(leaves.clone(), usize::MAX) {
            let rows = rows.part(node.start - start..node.end - start, node.start);
            states.push((node, cpu.node(&rows, reducer)));
        }
        return Ok(states);
    };
    let longest = if on_host.is_some() { gpu.chunk_len::<L>() } else { usize::MAX };
    let nodes: Vec<_> = nodes(leaves.clone(), longest).collect();
    let take = &mut |node, state| states.push((node, state));
    match on_host {
        Some(rows) => {
            gpu.reduce_nodes(AnyRows::OnHost(&rows, run_tasks), start, &nodes, reducer, take)
        }
        None => located.on_gpu(gpu, |rows| {
            gpu.reduce_nodes(AnyRows::Resident(rows), start, &nodes, reducer, take)
        }),
    }?;
    Ok(states)
}

/// What the adaptors in `latest` make of the rows with these indices. They run where the rows lie.
fn items<L: Table, T: Reducible>(
    located: &Located<L>,
    start: usize,
    indices: impl Iterator<Item = usize>,
    latest: &impl Reducer<L::Row, State = Option<T>>,
) -> Result<Vec<Option<T>>, Error> {
    let mut items = Vec::new();
    if let Some(gpu) = located.inputs.gpu() {
        let alone: Vec<_> = indices.map(|index| index..index + 1).collect();
        let take = &mut |_, item| items.push(item);
        located.on_gpu(gpu, |rows| {
            gpu.reduce_nodes(AnyRows::Resident(rows), start, &alone, latest, take)
        })?;
    } else if let Some(rows) = located.on_host() {
        for index in indices {
            let mut item = None;
            for (_, row) in rows.between(index - start, index - start + 1) {
                latest.push(&mut item, row, index);
            }
            items.push(item);
        }
    }
    Ok(items)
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
