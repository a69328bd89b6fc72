//! Groups whose items arrive in batches, with the bits of the whole.
//!
//! A `batch` gives a `piece` of each of its groups. The `directory` says which group that is, and the `forests` take it.
//! `shard` shares all this among the ranks of a parallel program.

mod batch;
mod directory;
mod forests;
mod piece;
mod shard;

use std::fmt;
use std::ops::Range;

use reduce_core::host::{in_default_mode, reserve};

pub use self::batch::Batches;
use self::batch::Layout;
use self::directory::{Directory, Slots};
use self::forests::Forests;
use self::piece::Piece;
pub use self::shard::{Exchange, Shard, Shards};
use super::piece::LONGEST;
use crate::source::at_most;
use crate::{Error, GroupKey, Pipeline, Query, Reducer, Reducible, Source};

/// The most bytes of host data that a backend gets at once. A GPU takes a few times that.
const BATCH_BYTES: usize = 256 << 20;

/// A grouped reduction of items that arrive in batches. It gives the bits of the whole.
///
/// Each batch is a query with [`group_by`](Query::group_by), with [`by_key`](Query::by_key), or with
/// [`axes`](Query::axes) that include the first. The batches may have any lengths, and each may lie and run anywhere. The
/// memory grows with the groups and with the logarithm of their lengths.
///
/// `K` is the type of the keys of `group_by`, and else `()`.
///
/// ```
/// use reducible::prelude::*;
///
/// let (xs, ids): (Vec<f32>, Vec<u64>) = (0..1000).map(|i| ((i as f32).sin(), i % 7 << 40)).unzip();
/// let mut totals = RunningGroups::new(Sum);
/// for (xs, ids) in xs.chunks(77).zip(ids.chunks(77)) {
///     totals.push(over(xs).group_by(ids))?;
/// }
/// assert_eq!(totals.finish()?, over(&xs).group_by(&ids).sum()?);
///
/// let mut columns = RunningGroups::new(Mean);
/// columns.push(over(&[1.0, 2.0, 3.0, 4.0]).shape(&[2, 2]).axes(&[0]))?;
/// columns.push(over(&[8.0, 0.0]).shape(&[1, 2]).axes(&[0]))?;
/// assert_eq!(columns.finish()?, [4.0, 2.0]);
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone)]
pub struct RunningGroups<T: Reducible, R: Reducer<T>, K: GroupKey = ()> {
    /// That of every batch, once there has been one.
    layout: Option<Layout>,
    /// The index of the next item: the rows so far, or for axes the items of each group.
    len: usize,
    directory: Directory<K>,
    forests: Forests<T, R>,
    batch_bytes: usize,
}

impl<T: Reducible, R: Reducer<T>, K: GroupKey> RunningGroups<T, R, K> {
    /// A reduction with no groups yet.
    pub fn new(reducer: R) -> Self {
        Self {
            layout: None,
            len: 0,
            directory: Directory::default(),
            forests: Forests::new(reducer),
            batch_bytes: BATCH_BYTES,
        }
    }

    /// Lets a test reach with short batches what only long ones do.
    #[doc(hidden)]
    pub fn __with_batch_bytes(self, batch_bytes: usize) -> Self {
        Self { batch_bytes, ..self }
    }

    /// Adds the items of `batch`, whose indices go on from those of the batches before.
    ///
    /// A long batch on the host is taken part by part, so it may be larger than a GPU's memory. The count of `by_key` may
    /// grow from one batch to the next.
    ///
    /// # Errors
    ///
    /// Those of [`Query::partial`] and of the grouping, and [`Error::BadShape`] unless the batch goes on from those before.
    /// Nothing is changed then, so the batch can be pushed again.
    pub fn push<S: Source, P: Pipeline<S::Item, Item = T>, G: Batches<Key = K>>(
        &mut self,
        batch: Query<S, P, G>,
    ) -> Result<(), Error> {
        let extent = batch::extent(&batch, self.forests.reducer())?;
        self.layout.as_ref().map_or(Ok(()), |layout| layout.check_continued_by(&extent.layout))?;
        let step = 1 << (self.batch_bytes / extent.host_bytes.max(1)).max(1).ilog2();
        if extent.host_bytes == 0 || extent.places <= step {
            self.push_places(&batch, 0..extent.places)?;
        } else {
            let mut copy = self.try_clone()?;
            for start in (0..extent.places).step_by(step) {
                copy.push_places(&batch, start..extent.places.min(start + step))?;
            }
            *self = copy;
        }
        self.layout = Some(extent.layout);
        Ok(())
    }

    /// The result of each group so far, as a terminal gives them for the whole. More batches may follow.
    ///
    /// # Errors
    ///
    /// [`Error::Empty`] and [`Error::Overflow`] as for the whole.
    pub fn finish(&self) -> Result<Vec<K::Entry<R::Output>>, Error> {
        self.entries(K::entry)
    }

    /// What `entry` makes of each key and result, in the order of the keys.
    fn entries<E>(&self, entry: impl Fn(K, R::Output) -> E) -> Result<Vec<E>, Error> {
        let (mut entries, mut first_empty) = (reserve(self.directory.count())?, None);
        in_default_mode(|| {
            self.directory.for_each(|group, slot, key, len| {
                match self.forests.finish(slot, len.unwrap_or(self.len)) {
                    Ok(output) => entries.push(entry(key, output)),
                    // An overflow in a later group outranks this.
                    Err(Error::Empty { .. }) => first_empty = first_empty.or(Some(group)),
                    Err(error) => return Err(error),
                }
                Ok(())
            })
        })?;
        first_empty.map_or(Ok(entries), |_| Err(Error::Empty { group: first_empty }))
    }

    fn try_clone(&self) -> Result<Self, Error> {
        Ok(Self {
            layout: self.layout.clone(),
            directory: self.directory.try_clone()?,
            forests: self.forests.try_clone()?,
            ..*self
        })
    }

    /// Adds some rows of a query, or some places along its first axis.
    fn push_places<S: Source, P: Pipeline<S::Item, Item = T>, G: Batches<Key = K>>(
        &mut self,
        query: &Query<S, P, G>,
        places: Range<usize>,
    ) -> Result<(), Error> {
        let batch = G::batch(query, places)?;
        at_most(LONGEST, self.len as u128 + batch.len as u128)?;
        // SAFETY: the batch has the keys of its grouping.
        let keys = unsafe { batch.keys::<K>() }?;
        let slots = self.directory.slots_of(&keys)?;
        let before = if Piece::<T, R>::has_covers(G::HAS_AXES) {
            self.directory.lens_of(&slots, keys.len())?
        } else {
            Vec::new()
        };
        let piece = Piece::of(query, &batch, self.forests.reducer(), self.len, &before)?;
        self.append(&keys, &slots, &piece, batch.len)
    }

    /// Adds a piece of the groups with these keys and slots, whose batch has so many indices.
    fn append(
        &mut self,
        keys: &[K],
        slots: &Slots,
        piece: &Piece<T, R>,
        len: usize,
    ) -> Result<(), Error> {
        // All that can fail comes before the first change that shows.
        self.directory.reserve(slots, piece.lens().is_some())?;
        self.forests.reserve_groups(slots.end())?;
        match piece.lens() {
            Some(lens) => (0..lens.len()).try_for_each(|group| {
                let slot = slots.at(group);
                self.forests.reserve_levels(slot + 1, self.directory.len_at(slot) + lens[group])
            })?,
            None => self.forests.reserve_levels(slots.end(), self.len + len)?,
        }
        in_default_mode(|| {
            piece.push_to(&mut self.forests, slots, &self.directory, self.len..self.len + len)
        });
        self.directory.add(keys, slots, piece.lens());
        self.len += len;
        Ok(())
    }
}

impl<T: Reducible, R: Reducer<T>, K: GroupKey> fmt::Debug for RunningGroups<T, R, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunningGroups")
            .field("groups", &self.directory.count())
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}
