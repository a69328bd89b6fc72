//! The messages between the ranks of one call, and how a failure of one rank reaches all.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use mpi::Rank;
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Root, Source};
use reducible::__private::filled;

use crate::communicator::duplicate;
use crate::{Error, wire};

/// MPI counts the bytes of a message in an `i32`.
const LONGEST_MESSAGE: usize = 1 << 30;

/// One rank's view of the ranks in a call.
///
/// A rank that has failed still takes part in every exchange up to the next [`agree`](Self::agree).
/// It sends `None` in place of its bytes.
pub(crate) struct Team {
    communicator: SimpleCommunicator,
    pub(crate) rank: Rank,
    pub(crate) size: Rank,
    error: Option<Error>,
    panic: Option<Box<dyn Any + Send>>,
}

impl Team {
    pub(crate) fn new(communicator: &(impl Communicator + ?Sized)) -> Self {
        let communicator = duplicate(communicator);
        let (rank, size) = (communicator.rank(), communicator.size());
        Self { communicator, rank, size, error: None, panic: None }
    }

    /// Records `error`, unless this rank has failed already.
    pub(crate) fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    /// Does `work` unless this rank has failed, and keeps its error or panic.
    pub(crate) fn attempt<T>(
        &mut self,
        work: impl FnOnce() -> Result<T, reducible::Error>,
    ) -> Option<T> {
        if self.error.is_some() {
            return None;
        }
        // Nothing that a panic may have left half done is read: later attempts are skipped.
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(value)) => return Some(value),
            Ok(Err(cause)) => self.fail(Error::Reduction { rank: self.rank, cause }),
            Err(panic) => {
                self.fail(Error::Panicked { rank: self.rank, message: message(&*panic).into() });
                self.panic = Some(panic);
            }
        }
        None
    }

    /// Fails on all ranks if any has failed.
    pub(crate) fn agree(&mut self) -> Result<(), Error> {
        let (own, mut lowest) = (if self.error.is_some() { self.rank } else { self.size }, 0);
        self.communicator.all_reduce_into(&own, &mut lowest, SystemOperation::min());
        if lowest == self.size {
            return Ok(());
        }
        let bytes = self.broadcast(lowest, self.error.as_ref().map(wire::encode));
        if let Some(panic) = self.panic.take() {
            resume_unwind(panic);
        }
        let theirs = || wire::decode(lowest, &bytes.unwrap_or_default());
        Err(self.error.take().unwrap_or_else(theirs))
    }

    /// Returns the sum of `len` over the ranks below this one.
    ///
    /// It can wrap only above a rank whose shard ends past the longest sequence, and that rank
    /// fails.
    pub(crate) fn sum_below(&self, len: usize) -> usize {
        let mut sum = 0;
        self.communicator.scan_into(&len, &mut sum, SystemOperation::sum());
        usize::wrapping_sub(sum, len)
    }

    /// Broadcasts the `value` of the rank `from`, and returns it on every rank.
    pub(crate) fn value_of(&self, from: Rank, mut value: i64) -> i64 {
        self.communicator.process_at_rank(from).broadcast_into(&mut value);
        value
    }

    /// Broadcasts the `bytes` of the rank `from`, and returns them on every rank.
    pub(crate) fn broadcast(&self, from: Rank, bytes: Option<Vec<u8>>) -> Option<Vec<u8>> {
        let mut bytes = bytes.unwrap_or_default();
        bytes.resize(self.value_of(from, bytes.len() as i64) as usize, 0);
        if bytes.is_empty() {
            return None;
        }
        self.communicator.process_at_rank(from).broadcast_into(&mut bytes[..]);
        Some(bytes)
    }

    /// Sends each rank any bytes that there are for it, and returns those from each. It first [agrees](Self::agree).
    pub(crate) fn exchange<'a>(
        &mut self,
        bytes_for: impl Fn(Rank) -> Option<&'a [u8]>,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let outgoing = Vec::from_iter((0..self.size).map(|to| bytes_for(to).unwrap_or(&[])));
        let (sent, mut lens) = (
            Vec::from_iter(outgoing.iter().map(|bytes| bytes.len())),
            vec![0_usize; outgoing.len()],
        );
        self.communicator.all_to_all_into(&sent[..], &mut lens[..]);
        let incoming =
            self.attempt(|| lens.iter().map(|&len| filled(0, len)).collect::<Result<Vec<_>, _>>());
        self.agree()?;
        let mut incoming = incoming.expect("no rank has failed");
        for distance in 0..self.size {
            let (to, from) = (
                (self.rank + distance) % self.size,
                (self.rank + self.size - distance) % self.size,
            );
            mpi::request::scope(|scope| {
                let parts = outgoing[to as usize].chunks(LONGEST_MESSAGE);
                let sends =
                    Vec::from_iter(parts.map(|part| {
                        self.communicator.process_at_rank(to).immediate_send(scope, part)
                    }));
                for part in incoming[from as usize].chunks_mut(LONGEST_MESSAGE) {
                    self.communicator.process_at_rank(from).receive_into(part);
                }
                sends.into_iter().for_each(|send| send.wait_without_status());
            });
        }
        Ok(incoming)
    }

    pub(crate) fn send(&self, to: Rank, bytes: Option<Vec<u8>>) {
        self.communicator.process_at_rank(to).send(&bytes.unwrap_or_default()[..]);
    }

    pub(crate) fn receive(&self, from: Rank) -> Option<Vec<u8>> {
        let (bytes, _) = self.communicator.process_at_rank(from).receive_vec();
        (!bytes.is_empty()).then_some(bytes)
    }
}

fn message(panic: &(dyn Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| panic.downcast_ref().copied()).unwrap_or("its payload is not text")
}
