//! What a backend makes of a batch: for each group, the items and the nodes that its forest takes next.

use std::marker::PhantomData;
use std::ops::Range;

use reduce_core::algebra::adaptors::{decoded, shifted};
use reduce_core::algebra::decode::Numbered;
use reduce_core::algebra::forest::{Cover, Unfinished};
use reduce_core::backend::{Continued, Values};
use reduce_core::host::{copied, reserve};
use reduce_core::reducers::Required;

use super::Batches;
use super::batch::Batch;
use super::directory::{Directory, Slots};
use super::forests::Forests;
use crate::engine::{Cut, Goal, LoopKind, Request, erase, execute, visit};
use crate::pieces::message::{Message, Received};
use crate::query::{collect, fuse};
use crate::source::{Part, Row};
use crate::{
    Error, Flagged, GroupKey, Last, Optional, Pipeline, Query, Reducer, Reducible, Source,
};

/// The states of some nodes.
pub(super) struct Nodes<State> {
    states: Vec<State>,
    /// Whether each has an item that was not skipped, if the reducer needs one.
    has_items: Vec<bool>,
}

pub(super) enum Piece<T: Reducible, R: Reducer<T>> {
    /// All groups have the same cover, as those of axes do. Each of its items and nodes has a list with a place for each group.
    /// If the reducer regroups, the cover is one node.
    Alike { heads: Vec<Vec<Flagged<T>>>, nodes: Vec<Nodes<R::State>> },
    /// Each group has a cover of its own, and so many items. Each item of a head has its index beside it.
    Covers { lens: Vec<usize>, heads: Vec<Flagged<(usize, T)>>, nodes: Nodes<R::State> },
}

impl<State: Reducible> Nodes<State> {
    fn unflagged(states: Vec<State>) -> Result<Self, Error> {
        Ok(Self { states, has_items: Vec::new() })
    }

    fn flagged(both: Vec<(State, bool)>) -> Result<Self, Error> {
        let mut lists = (reserve(both.len())?, reserve(both.len())?);
        lists.extend(both);
        Ok(Self { states: lists.0, has_items: lists.1 })
    }

    #[inline(always)]
    fn at(&self, place: usize) -> (State, bool) {
        (self.states[place], self.has_items.get(place) == Some(&true))
    }

    fn write(&self, places: Range<usize>, message: &mut Message) -> Result<(), Error> {
        message.put_list(&self.states[places.clone()])?;
        message.put_list(self.has_items.get(places).unwrap_or(&[]))
    }

    fn read(message: &mut Received, count: usize) -> Result<Self, Error> {
        let (states, has_items) = (message.take_exactly(count)?, message.take_list()?);
        Ok(Self { states, has_items })
    }
}

/// The parts of the items with these indices, if all groups have the same.
fn common_cover<T: Reducible, R: Reducer<T>>(
    indices: Range<usize>,
) -> (Range<usize>, Vec<Range<usize>>) {
    match Forests::<T, R>::REGROUPS {
        true => (0..0, vec![indices]),
        false => (Cover::of(indices.clone()).head, Cover::of(indices).nodes().collect()),
    }
}

impl<T: Reducible, R: Reducer<T>> Piece<T, R> {
    /// Whether the piece of a batch, which has axes or else keys, is made of [`Covers`](Self::Covers).
    pub const fn has_covers(has_axes: bool) -> bool {
        !has_axes && !Forests::<T, R>::REGROUPS
    }

    /// Reduces a batch of `query`, whose indices start at `first_index`. For covers, each group has so many items `before`.
    pub fn of<S: Source, P: Pipeline<S::Item, Item = T>, G: Batches>(
        query: &Query<S, P, G>,
        batch: &Batch,
        reducer: R,
        first_index: usize,
        before: &[usize],
    ) -> Result<Self, Error> {
        if const { R::NEEDS_ITEMS } {
            Self::with(
                query,
                (batch, first_index, before),
                fuse(query, Unfinished(Required(reducer))),
                Nodes::flagged,
            )
        } else {
            Self::with(
                query,
                (batch, first_index, before),
                fuse(query, Unfinished(reducer)),
                Nodes::unflagged,
            )
        }
    }

    /// Does the work of [`of`](Self::of) with the `fused` reducer, from whose outputs `nodes_of` makes nodes.
    fn with<S: Source, P: Pipeline<S::Item, Item = T>, G: Batches, F: Reducer<Row<S>>>(
        query: &Query<S, P, G>,
        (batch, first_index, before): (&Batch, usize, &[usize]),
        fused: F,
        nodes_of: impl Fn(Vec<F::Output>) -> Result<Nodes<R::State>, Error>,
    ) -> Result<Self, Error> {
        let latest = Optional(Last).flagged();
        if const { Self::has_covers(G::HAS_AXES) } {
            return batch.with_part(&query.source, 0..batch.len, &mut |part, cut| {
                let (fused, items) = (
                    placed::<S, _>(fused, part, first_index),
                    fuse(query, decoded(Numbered(PhantomData), latest)),
                );
                let items = placed::<S, _>(items, part, first_index);
                let continued =
                    Continued { before, items: erase::<{ LoopKind::NONE }, S::Table, _>(&items) };
                let request = Request {
                    source: part,
                    ..query.request::<{ LoopKind::KEYS }, S::Table, _>(&fused, cut)
                };
                // SAFETY: both reducers take the part's rows, and neither fails to finish. The lists have their outputs.
                unsafe {
                    let covered =
                        visit(&request, None, |backend, job| backend.cover(job, continued))?;
                    Ok(Self::Covers {
                        heads: listed(&covered.heads)?,
                        nodes: nodes_of(listed(&covered.nodes)?)?,
                        lens: covered.lens,
                    })
                }
            });
        }
        let (head, nodes) = common_cover::<T, R>(first_index..first_index + batch.len);
        let node = |indices: Range<usize>| {
            nodes_of(match const { G::HAS_AXES } {
                true => outputs::<{ LoopKind::AXES }, _, _, _, _>(
                    query,
                    batch,
                    fused,
                    first_index,
                    indices,
                ),
                false => outputs::<{ LoopKind::KEYS }, _, _, _, _>(
                    query,
                    batch,
                    fused,
                    first_index,
                    indices,
                ),
            }?)
        };
        let item = |index| match const { G::HAS_AXES && !Forests::<T, R>::REGROUPS } {
            true => outputs::<{ LoopKind::AXES }, _, _, _, _>(
                query,
                batch,
                fuse(query, latest),
                first_index,
                index..index + 1,
            ),
            false => unreachable!("a reducer that regroups has no head"),
        };
        let nodes = nodes.into_iter().filter(|node| !node.is_empty());
        Ok(Self::Alike {
            heads: head.map(item).collect::<Result<_, _>>()?,
            nodes: nodes.map(node).collect::<Result<_, _>>()?,
        })
    }

    /// The items of each group, if they have covers of their own.
    pub fn lens(&self) -> Option<&[usize]> {
        match self {
            Self::Alike { .. } => None,
            Self::Covers { lens, .. } => Some(lens),
        }
    }

    /// Adds each group's part to its slot, which has room. The batch has these `indices`.
    pub fn push_to<K: GroupKey>(
        &self,
        forests: &mut Forests<T, R>,
        slots: &Slots,
        directory: &Directory<K>,
        indices: Range<usize>,
    ) {
        match self {
            Self::Alike { heads, nodes } => {
                let cover = common_cover::<T, R>(indices);
                for (index, items) in cover.0.zip(heads) {
                    items.iter().enumerate().for_each(|(group, &item)| {
                        forests.push_item(slots.at(group), index, item, index)
                    });
                }
                for (node, nodes) in cover.1.into_iter().zip(nodes) {
                    (0..nodes.states.len()).for_each(|group| {
                        forests.push_node(slots.at(group), node.start, node.len(), nodes.at(group))
                    });
                }
            }
            Self::Covers { lens, heads, nodes } => {
                let (mut heads, mut places) = (heads.iter(), 0..);
                for (slot, len) in
                    lens.iter().enumerate().map(|(group, len)| (slots.at(group), len))
                {
                    let cover = Cover::of(directory.len_at(slot)..directory.len_at(slot) + len);
                    for (place, &Flagged { value: (index, value), is_some }) in
                        cover.head.clone().zip(&mut heads)
                    {
                        forests.push_item(slot, place, Flagged { value, is_some }, index);
                    }
                    cover.nodes().zip(&mut places).for_each(|(node, place)| {
                        forests.push_node(slot, node.start, node.len(), nodes.at(place))
                    });
                }
            }
        }
    }

    /// Writes each of the consecutive ranges of groups to its message. For covers, each group has so many items `before`.
    pub fn write(
        &self,
        before: &[usize],
        messages: &mut [(Range<usize>, Message)],
    ) -> Result<(), Error> {
        let mut first = [0; 2];
        messages.iter_mut().try_for_each(|(groups, message)| match self {
            Self::Alike { heads, nodes } => {
                heads.iter().try_for_each(|items| message.put_list(&items[groups.clone()]))?;
                nodes.iter().try_for_each(|nodes| nodes.write(groups.clone(), message))
            }
            Self::Covers { lens, heads, nodes } => {
                let ([head, node], [items, count]) =
                    (first, Cover::sizes(&before[groups.clone()], &lens[groups.clone()]));
                first = [head + items, node + count];
                message.put_list(&lens[groups.clone()])?;
                message.put_list(&heads[head..head + items])?;
                nodes.write(node..node + count, message)
            }
        })
    }

    /// Reads the piece of so many `groups` of a batch with these `indices`. It has covers if there are items `before` them.
    pub fn read(
        message: &mut Received,
        groups: usize,
        indices: Range<usize>,
        before: Option<&[usize]>,
    ) -> Result<Self, Error> {
        let Some(before) = before else {
            let (head, nodes) = common_cover::<T, R>(indices);
            let heads = head.map(|_| message.take_exactly(groups)).collect::<Result<_, _>>()?;
            let nodes =
                nodes.iter().filter(|node| !node.is_empty()).map(|_| Nodes::read(message, groups));
            return Ok(Self::Alike { heads, nodes: nodes.collect::<Result<_, _>>()? });
        };
        let lens = message.take_exactly::<usize>(groups)?;
        if lens.iter().try_fold(indices.len(), |rest, &len| rest.checked_sub(len)).is_none() {
            return Err(Error::BadPartial);
        }
        let [items, count] = Cover::sizes(before, &lens);
        Ok(Self::Covers {
            lens,
            heads: message.take_exactly(items)?,
            nodes: Nodes::read(message, count)?,
        })
    }
}

/// `reducer`, for the rows of `part` and with indices from `first_index` on.
fn placed<S: Source, F: Reducer<Row<S>>>(
    reducer: F,
    part: &Part,
    first_index: usize,
) -> impl Reducer<Row<S>, Output = F::Output> + use<S, F> {
    shifted::<S::Table, _>(reducer, part.rows.as_ref().map_or(0, |rows| rows.start), first_index)
}

/// The output of `fused` for the items with these `indices` in each group. The batch's indices start at `first_index`.
fn outputs<const KIND: u8, S: Source, P: Pipeline<S::Item>, G, F: Reducer<Row<S>>>(
    query: &Query<S, P, G>,
    batch: &Batch,
    fused: F,
    first_index: usize,
    indices: Range<usize>,
) -> Result<Vec<F::Output>, Error> {
    batch.with_part(
        &query.source,
        indices.start - first_index..indices.end - first_index,
        &mut |part, cut: Cut| {
            let fused = placed::<S, _>(fused, part, indices.start);
            let request =
                Request { source: part, ..query.request::<KIND, S::Table, _>(&fused, cut) };
            // SAFETY: the reducer takes the part's rows, and the room is for its outputs.
            unsafe { collect(|room| execute(&request, &mut Goal::write(room))) }
        },
    )
}

/// # Safety
///
/// The values are valid `X`s.
unsafe fn listed<X: Copy>(values: &Values) -> Result<Vec<X>, Error> {
    // SAFETY: passed on from the caller.
    copied(unsafe { std::slice::from_raw_parts(values.at(0).cast(), values.array().len) })
}
