//! A sequence in pieces, with the bits of the whole.

mod bytes;
mod groups;
mod message;
mod piece;
mod prefixes;

use std::fmt;
use std::mem::MaybeUninit;
use std::ops::Range;

use reduce_core::algebra::forest::Forest;
use reduce_core::algebra::order::LEAF;
use reduce_core::host::in_default_mode;

pub use self::groups::{Batches, Exchange, RunningGroups, Shard, Shards};
pub(crate) use self::piece::Latest;
use crate::{Error, Pipeline, Query, Reducer, Reducible, Source};

/// What `R` has made of a range of a longer sequence of `T`, from [`Query::partial`].
///
/// Those of neighbouring ranges merge, in any grouping, to the bits of the whole. One holds at most
/// two states for each power of two in its length, and up to 15 items at its start.
///
/// ```
/// use reducible::{Partial, prelude::*};
///
/// let xs: Vec<f32> = (0..1000).map(|i| (i as f32).sin()).collect();
/// let bytes = over(&xs[333..]).partial(Sum, 333)?.to_bytes(); // on another machine
///
/// let mut total = over(&xs[..333]).partial(Sum, 0)?;
/// total.merge(&Partial::from_bytes(Sum, &bytes)?)?;
/// assert_eq!(total.finish()?, over(&xs).sum()?);
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone)]
pub struct Partial<T: Reducible, R: Reducer<T>> {
    reducer: R,
    range: Range<usize>,
    /// The items before the first whole leaf. One that was skipped is `None`.
    head: Vec<Option<T>>,
    forest: Forest<R::State>,
    /// The state of the items after the last whole leaf, if there are any.
    tail: Option<R::State>,
    /// Whether any item was not skipped. It may also be set if the reducer needs none.
    has_items: bool,
}

impl<T: Reducible, R: Reducer<T>> Partial<T, R> {
    fn empty(reducer: R, start: usize) -> Self {
        let (head, forest, tail) = Default::default();
        Self { reducer, range: start..start, head, forest, tail, has_items: false }
    }

    /// The indices that it covers.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// Adds the range that follows this one.
    ///
    /// # Errors
    ///
    /// [`Error::NotAdjacent`] for a gap or an overlap, and [`Error::WrongFingerprint`] if the two
    /// reducers have different fields. Nothing is changed then.
    pub fn merge(&mut self, next: &Self) -> Result<(), Error> {
        if bytes::hash_of_fields(&self.reducer) != bytes::hash_of_fields(&next.reducer) {
            return Err(Error::WrongFingerprint);
        }
        check_adjacent(self.range.end, next.range.start).map(|()| self.append(next))
    }

    /// The result for all items so far. It runs on the CPU.
    ///
    /// # Errors
    ///
    /// [`Error::NotAdjacent`] unless the range starts at 0, and [`Error::Empty`] and
    /// [`Error::Overflow`] as for a whole input.
    pub fn finish(&self) -> Result<R::Output, Error> {
        check_adjacent(0, self.range.start)?;
        in_default_mode(|| {
            let state = self.forest.root(&self.reducer, self.tail);
            let mut output = MaybeUninit::uninit();
            // SAFETY: the output has room, and is written unless there is an error.
            unsafe {
                reduce_core::backend::finish(
                    &self.reducer,
                    &state,
                    self.has_items,
                    output.as_mut_ptr(),
                )
                .check(None)?;
                Ok(output.assume_init())
            }
        })
    }

    fn append(&mut self, next: &Self) {
        in_default_mode(|| {
            next.head.iter().for_each(|&item| self.push_item(item));
            for (node, state) in next.forest.nodes() {
                self.push_node(node.clone(), *state);
            }
            if let Some(tail) = next.tail {
                self.push_node(self.range.end..next.range.end, tail);
            }
        });
        self.has_items |= next.has_items;
    }

    fn push_item(&mut self, item: Option<T>) {
        let index = self.range.end;
        self.has_items |= item.is_some();
        if index < self.range.start.next_multiple_of(LEAF) {
            self.range.end += 1;
            return self.head.push(item);
        }
        let mut leaf = self.tail.take().unwrap_or_else(|| self.reducer.identity());
        if let Some(item) = item {
            self.reducer.push(&mut leaf, item, index);
        }
        self.push_node(index / LEAF * LEAF..index + 1, leaf);
    }

    /// Adds a node of whole leaves, or the start of a leaf.
    fn push_node(&mut self, node: Range<usize>, state: R::State) {
        self.range.end = node.end;
        match node.len() {
            ..LEAF => self.tail = Some(state),
            _ => self.forest.push(&self.reducer, node, state),
        }
    }
}

fn check_adjacent(end: usize, start: usize) -> Result<(), Error> {
    if end == start { Ok(()) } else { Err(Error::NotAdjacent { end, start }) }
}

impl<T: Reducible, R: Reducer<T>> fmt::Debug for Partial<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Partial").field("range", &self.range).finish_non_exhaustive()
    }
}

/// A reduction of a sequence that arrives in pieces. It gives the bits of the whole.
///
/// The pieces may have any lengths, and each may lie and run anywhere. Its memory grows with the
/// logarithm of their total.
///
/// ```
/// use reducible::prelude::*;
///
/// let xs: Vec<f32> = (0..1000).map(|i| (i as f32).sin()).collect();
/// let mut running = Running::new((Sum, ArgMax));
/// for chunk in xs.chunks(77) {
///     running.push(over(chunk))?;
/// }
/// assert_eq!(running.finish()?, over(&xs).reduce((Sum, ArgMax))?);
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone)]
pub struct Running<T: Reducible, R: Reducer<T>>(Partial<T, R>);

impl<T: Reducible, R: Reducer<T>> Running<T, R> {
    /// A reduction with no items yet.
    pub fn new(reducer: R) -> Self {
        Self(Partial::empty(reducer, 0))
    }

    /// Adds the items of `piece`, whose indices go on from those of the pieces before.
    ///
    /// # Errors
    ///
    /// Those of [`Query::partial`]. Nothing is changed then, so the piece can be pushed again.
    pub fn push<S: Source, P: Pipeline<S::Item, Item = T>>(
        &mut self,
        piece: Query<S, P>,
    ) -> Result<(), Error> {
        piece.partial(self.0.reducer, self.0.range.end).map(|next| self.0.append(&next))
    }

    /// The result for all pieces so far. More may follow.
    ///
    /// # Errors
    ///
    /// [`Error::Empty`] and [`Error::Overflow`] as for a whole input.
    pub fn finish(&self) -> Result<R::Output, Error> {
        self.0.finish()
    }
}

impl<T: Reducible, R: Reducer<T>> fmt::Debug for Running<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running").field("len", &self.0.range.end).finish_non_exhaustive()
    }
}
