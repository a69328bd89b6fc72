//! One rank's steps in a grouped reduction across several. Each step turns the messages of one round into those of the next.
//!
//! Every rank *owns* a range of the groups. It tells the others how many items come before theirs, merges their pieces in
//! the order of the ranks, and finishes its groups. So no rank merges or holds much more than its share.

use std::hash::Hash;
use std::ops::Range;

use reduce_core::backend::Stage;
use reduce_core::host::reserve;
use reduce_core::shape::table::Positions;
use reduce_core::shape::word_of;
use xxhash_rust::xxh3::Xxh3;

use super::batch::{self, Batch};
use super::directory::{Directory, has_keys};
use super::piece::Piece;
use super::{Batches, RunningGroups};
use crate::engine::{Cut, Goal, LoopKind, Request, erase, execute};
use crate::pieces::bytes::fingerprint;
use crate::pieces::message::{Message, Received};
use crate::pieces::piece::LONGEST;
use crate::query::{Whole, collect};
use crate::source::at_most;
use crate::{Count, Error, Grouping, Pipeline, Query, Reducer, Source};

/// The keys of each rank from which the ranges of the owners are chosen.
const SAMPLES: usize = 64;

/// A grouping that can be reduced across ranks: none, or one whose groups go on from one batch to the next.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "this query cannot be reduced across ranks",
    note = "one without groups can, and so can those with `group_by`, `by_key` or `axes`"
)]
pub trait Shards: Grouping {
    /// Hands the query to the method of `exchange` for its kind.
    #[doc(hidden)]
    fn hand_to<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>, X: Exchange>(
        query: Query<S, P, Self>,
        reducer: R,
        exchange: X,
    ) -> Result<Option<Self::Of<R::Output>>, X::Error>;
}

/// Reduces the shards of several ranks. A rank that does not get the results gives `None`.
pub trait Exchange {
    /// Why it has failed.
    type Error;

    /// Reduces a query without groups.
    fn whole<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        self,
        query: Query<S, P>,
        reducer: R,
    ) -> Result<Option<R::Output>, Self::Error>;

    /// Reduces a query with groups, by the steps of a [`Shard`].
    #[allow(clippy::type_complexity)]
    fn groups<S: Source, P: Pipeline<S::Item>, G: Batches, R: Reducer<P::Item>>(
        self,
        query: Query<S, P, G>,
        reducer: R,
    ) -> Result<Option<Vec<G::Entry<R::Output>>>, Self::Error>;
}

impl Shards for Whole {
    fn hand_to<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>, X: Exchange>(
        query: Query<S, P>,
        reducer: R,
        exchange: X,
    ) -> Result<Option<R::Output>, X::Error> {
        exchange.whole(query, reducer)
    }
}

impl<G: Batches> Shards for G {
    fn hand_to<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>, X: Exchange>(
        query: Query<S, P, G>,
        reducer: R,
        exchange: X,
    ) -> Result<Option<Self::Of<R::Output>>, X::Error> {
        exchange.groups(query, reducer)
    }
}

/// One message for each rank, or from each.
type Round = Vec<Vec<u8>>;

/// A rank's fingerprint, the hash of its layout, and the numbers of its indices and groups. Its samples follow.
type Summary = (u128, u128, usize, usize);

/// Whether an owner's groups overflow, the first of them that is empty, and their number. Their entries follow.
type Outcome = (bool, Option<usize>, usize);

/// One rank's part in a reduction. Its methods are called once each, in their order.
pub struct Shard<'a, S: Source, P: Pipeline<S::Item>, G: Batches, R: Reducer<P::Item>> {
    query: &'a Query<S, P, G>,
    batch: Batch<'a>,
    reducer: R,
    rank: usize,
    summary: Summary,
    keys: Vec<G::Key>,
    /// The indices of each rank, and the most groups that any has.
    indices: Vec<Range<usize>>,
    most_groups: usize,
    /// This rank's groups that each rank owns.
    owned: Vec<Range<usize>>,
}

impl<'a, S: Source, P: Pipeline<S::Item>, G: Batches, R: Reducer<P::Item>> Shard<'a, S, P, G, R> {
    const HAS_COVERS: bool = Piece::<P::Item, R>::has_covers(G::HAS_AXES);

    /// Finds the groups of this `rank`'s query.
    pub fn new(query: &'a Query<S, P, G>, reducer: R, rank: usize) -> Result<Self, Error> {
        let (extent, mut layout) = (batch::extent(query, reducer)?, Xxh3::new());
        let batch = G::batch(query, 0..extent.places)?;
        (extent.layout, typeid::of::<G::Key>()).hash(&mut layout);
        let summary = (fingerprint(&reducer), layout.digest128(), batch.len, batch.count);
        // SAFETY: the batch has the keys of its grouping.
        let keys = reduce_core::host::copied(&unsafe { batch.keys() }?)?;
        Ok(Self {
            query,
            batch,
            reducer,
            rank,
            summary,
            keys,
            indices: Vec::new(),
            most_groups: 0,
            owned: Vec::new(),
        })
    }

    /// The message that goes to every rank first.
    pub fn summary(&self) -> Result<Vec<u8>, Error> {
        let sampled = if has_keys::<G::Key>() { &self.keys[..] } else { &[] };
        let samples = Vec::from_iter(
            sampled.iter().step_by(sampled.len().div_ceil(SAMPLES).max(1)).map(word_of::<u128>),
        );
        Message::of(|message| {
            message.put_list(&[self.summary]).and_then(|()| message.put_list(&samples))
        })
    }

    /// Takes each rank's summary, and tells each owner how many items this rank has in its groups.
    pub fn counts(&mut self, summaries: &Round) -> Result<Round, Error> {
        self.share_out(summaries)?;
        if const { !Self::HAS_COVERS } {
            return Ok(vec![Vec::new(); summaries.len()]);
        }
        let lens = self.lens()?;
        let counts = |groups: &Range<usize>| {
            Message::of(|message| {
                message
                    .put_list(&self.keys[groups.clone()])
                    .and_then(|()| message.put_list(&lens[groups.clone()]))
            })
        };
        self.owned.iter().map(counts).collect()
    }

    /// Takes each rank's counts, and tells it how many items come before its own in each of those groups.
    pub fn starts(&self, counts: &Round) -> Result<Round, Error> {
        let mut directory = Directory::<G::Key>::default();
        let mut starts = |bytes: &[u8], most: usize| {
            let mut received = Received::new(bytes)?;
            let keys = self.take_keys(&mut received)?;
            let (slots, lens) =
                (directory.slots_of(&keys)?, received.take_exactly::<usize>(keys.len())?);
            let before = directory.lens_of(&slots, keys.len())?;
            if lens.iter().any(|&len| len > most) {
                return Err(Error::BadPartial);
            }
            directory.reserve(&slots, true)?;
            directory.add(&keys, &slots, Some(&lens));
            Message::of(|message| message.put_list(&before))
        };
        let each = |(bytes, indices): (&Vec<u8>, &Range<usize>)| {
            if Self::HAS_COVERS { starts(bytes, indices.len()) } else { Ok(Vec::new()) }
        };
        counts.iter().zip(&self.indices).map(each).collect()
    }

    /// Takes each owner's starts, reduces this rank's items, and gives each owner the piece of its groups.
    pub fn pieces(&self, starts: &Round) -> Result<Round, Error> {
        let (first_index, mut before) = (
            self.indices[self.rank].start,
            reserve(if Self::HAS_COVERS { self.batch.count } else { 0 })?,
        );
        for (bytes, groups) in starts.iter().zip(&self.owned).filter(|_| Self::HAS_COVERS) {
            before.extend(Received::new(bytes)?.take_exactly::<usize>(groups.len())?);
        }
        if before.iter().any(|&before| before > first_index) {
            return Err(Error::BadPartial);
        }
        let piece = Piece::of(self.query, &self.batch, self.reducer, first_index, &before)?;
        let mut messages =
            Vec::from_iter(self.owned.iter().map(|groups| (groups.clone(), Message::default())));
        messages
            .iter_mut()
            .try_for_each(|(groups, message)| message.put_list(&self.keys[groups.clone()]))?;
        piece.write(&before, &mut messages)?;
        Ok(messages.into_iter().map(|(_, message)| message.sealed()).collect())
    }

    /// Takes each rank's piece, and gives the results of the groups that this rank owns.
    pub fn finish(&self, pieces: Round) -> Result<Vec<u8>, Error> {
        let mut running = RunningGroups::<P::Item, R, G::Key>::new(self.reducer);
        for (bytes, indices) in pieces.into_iter().zip(&self.indices) {
            let mut received = Received::new(&bytes)?;
            let keys = self.take_keys(&mut received)?;
            let slots = running.directory.slots_of(&keys)?;
            let before = Self::HAS_COVERS
                .then(|| running.directory.lens_of(&slots, keys.len()))
                .transpose()?;
            let piece = Piece::read(&mut received, keys.len(), indices.clone(), before.as_deref())?;
            running.append(&keys, &slots, &piece, indices.len())?;
        }
        let count = running.directory.count();
        let (outcome, entries): (Outcome, _) = match running.entries(|key, output| (key, output)) {
            Ok(entries) => ((false, None, count), entries),
            Err(Error::Empty { group }) => ((false, group, count), Vec::new()),
            Err(Error::Overflow) => ((true, None, count), Vec::new()),
            Err(error) => return Err(error),
        };
        Message::of(|message| {
            message.put_list(&[outcome]).and_then(|()| message.put_list(&entries))
        })
    }

    /// Takes each owner's results, and gives those of the whole.
    pub fn results(&self, results: &Round) -> Result<Vec<G::Entry<R::Output>>, Error> {
        let (mut parts, mut groups, mut first_empty) = (Vec::new(), 0_usize, None);
        for bytes in results {
            let mut received = Received::new(bytes)?;
            let (overflows, empty, count) = received.take_exactly::<Outcome>(1)?[0];
            if overflows {
                return Err(Error::Overflow);
            }
            first_empty = first_empty.or(empty.map(|group| groups.saturating_add(group)));
            groups = groups.saturating_add(count);
            parts.push((received, count));
        }
        first_empty.map_or(Ok(()), |_| Err(Error::Empty { group: first_empty }))?;
        let lists = parts
            .into_iter()
            .map(|(mut received, count)| received.take_exactly::<(G::Key, R::Output)>(count));
        let (lists, mut entries) = (lists.collect::<Result<Vec<_>, _>>()?, reserve(groups)?);
        entries.extend(lists.into_iter().flatten().map(|(key, output)| G::entry(key, output)));
        Ok(entries)
    }

    /// Checks this rank against the first, and works out the indices and the groups of each.
    fn share_out(&mut self, summaries: &Round) -> Result<(), Error> {
        let (mut samples, mut groups, mut end) = (Vec::new(), 0, 0);
        for (rank, bytes) in summaries.iter().enumerate() {
            let mut received = Received::new(bytes)?;
            let (fingerprint, layout, len, count) = received.take_exactly::<Summary>(1)?[0];
            if rank == 0 && fingerprint != self.summary.0 {
                return Err(Error::WrongFingerprint);
            } else if rank == 0 && layout != self.summary.1 {
                return Err(Error::BadShape("the shard differs from that of rank 0 in its kind of keys, its axes, or its lengths after the first".into()));
            }
            samples.extend(received.take_list::<u128>()?);
            self.indices.push(end..at_most(LONGEST, end as u128 + len as u128)?);
            (end, groups) = (end + len, count.max(groups));
        }
        self.most_groups = groups;
        samples.sort_unstable();
        let first_of = |owner: usize| {
            let share =
                |all: usize| (all as u128 * owner as u128 / summaries.len() as u128) as usize;
            match samples.get(share(samples.len())) {
                _ if !has_keys::<G::Key>() => share(groups).min(self.keys.len()),
                Some(&least) => self.keys.partition_point(|key| word_of::<u128>(key) < least),
                None => self.keys.len(),
            }
        };
        self.owned =
            (0..summaries.len()).map(|owner| first_of(owner)..first_of(owner + 1)).collect();
        Ok(())
    }

    /// The number of rows with each key. Bad keys are found later, when the rows are reduced.
    fn lens(&self) -> Result<Vec<usize>, Error> {
        self.batch.with_part(&(0..self.batch.len), 0..self.batch.len, &mut |source, cut| {
            let Cut::Keys { keys, count, .. } = cut else { unreachable!("only keys have covers") };
            let (reducer, cut) = (
                erase::<{ LoopKind::KEYS }, Positions, _>(&Count),
                Cut::Keys { keys, count, may_lack_keys: true },
            );
            let request = Request {
                source,
                reducer,
                cut,
                stage: &Stage::Finished,
                engine: self.query.engine.as_ref(),
            };
            // SAFETY: the reducer takes the positions of a range, and the room is for its outputs.
            unsafe { collect(|room| execute(&request, &mut Goal::write(room))) }
        })
    }

    /// Reads keys, which have to ascend.
    fn take_keys(&self, received: &mut Received) -> Result<Vec<G::Key>, Error> {
        let keys = received.take_list::<G::Key>()?;
        let ascend = !has_keys::<G::Key>()
            || keys.is_sorted_by(|a, b| word_of::<u128>(a) < word_of::<u128>(b));
        if ascend && keys.len() <= self.most_groups { Ok(keys) } else { Err(Error::BadPartial) }
    }
}
