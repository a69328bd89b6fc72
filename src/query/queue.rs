//! The terminal that hands a query to a queue.

use crate::engine::Goal;
use crate::source::Room;
use crate::{Destination, Error, Grouping, Pipeline, Query, Queue, Reducer, Source};

impl Queue {
    /// Queues a reduction that writes its results to the start of `destination`, and returns their number.
    ///
    /// It follows the work on the streams of its arrays, and later work on those follows it. So the
    /// arrays can be changed or dropped at once.
    ///
    /// A warm call waits for nothing. One does that compiles its kernel, needs more working memory than
    /// any before, copies anything from the host, [joins a chain](crate::chain), or has [`group_by`](Query::group_by) or [`runs`](Query::runs). With [`Engine::auto`](crate::Engine::auto), so
    /// does one whose kernels may find an error, because the CPU would report that here.
    ///
    /// # Errors
    ///
    /// Those that are known before the kernels run, such as [`Error::ShortDestination`].
    /// [`Error::DifferentDevices`] unless the destination lies where the queue runs, and
    /// [`Error::NotQueued`] on a GPU if a result holds an enum or the per-thread stream is being captured.
    pub fn push<S: Source, P: Pipeline<S::Item>, G: Grouping, R: Reducer<P::Item>>(
        &mut self,
        query: Query<S, P, G>,
        reducer: R,
        destination: &mut (impl Destination<G::Each<R::Output>> + ?Sized),
    ) -> Result<usize, Error> {
        // SAFETY: the room is for the grouping's results.
        self.submit(query, destination, |query, goal| unsafe { G::submit(query, reducer, goal) })
    }

    /// Has `submit` reach the goal of writing to `destination` in this queue.
    #[inline(always)]
    pub(super) fn submit<S: Source, P: Pipeline<S::Item>, G: Grouping, T>(
        &mut self,
        query: Query<S, P, G>,
        destination: &mut (impl Destination<T> + ?Sized),
        submit: impl FnOnce(&Query<S, P, G>, Goal) -> Result<usize, Error>,
    ) -> Result<usize, Error> {
        if P::HAS_KEYS {
            self.check_may_wait()?;
        }
        let query = match self.host_engine() {
            Some(engine) => query.on(engine),
            None => query,
        };
        let (is_on_device, mut room) = (self.host_engine().is_none(), destination.room());
        // A graph may change the items with no borrow, so a copy on the host could go stale.
        if let (Room::Buffer(buffer), true) = (&mut room, self.allows_capture()) {
            buffer.pin();
        }
        let count = submit(&query, Goal::Write { room, queue: Some(self), shape: None });
        if is_on_device {
            destination.record_write();
        }
        count
    }
}
