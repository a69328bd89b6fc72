//! Reductions whose results stay on a GPU, with nothing waited for.

use std::fmt;

use reduce_core::host::in_default_mode;
use reduce_cuda::{DeviceQueue, Results};

use crate::destination::Room;
use crate::inputs::{Located, apart};
use crate::source::Row;
use crate::{Destination, Engine, Error, Grouping, Pipeline, Query, Reducer, Source, many};

/// Runs reductions on an engine's stream without waiting for them. [`Engine::queue`] makes one.
///
/// Each result goes to a destination on that GPU, where later work on the stream can read it. On the CPU
/// each reduction runs at once, so the same code works without a GPU.
///
/// ```
/// use reducible::prelude::*;
///
/// let engine = Engine::auto();
/// let xs = engine.upload(&[1.0_f32, 8.0, 3.0, 4.0])?;
/// let (mut total, mut peaks) = (engine.upload(&[0.0])?, engine.upload(&[0.0; 2])?);
///
/// let mut queue = engine.queue()?;
/// queue.push(over(&xs), Sum, &mut total)?;
/// queue.push(over(&xs).shape(&[2, 2]).axes(&[1]), Max, &mut peaks)?;
/// queue.wait()?;
/// assert_eq!((total.to_vec()?, peaks.to_vec()?), (vec![16.0], vec![8.0, 4.0]));
/// # Ok::<(), reducible::Error>(())
/// ```
///
/// Dropping it waits too, but loses any error.
pub struct Queue {
    pub(crate) on_gpu: Option<DeviceQueue>,
    /// Whether it belongs to `Engine::auto`, and so has to act as the CPU's does.
    pub(crate) is_auto: bool,
}

impl Queue {
    /// Queues a reduction that writes its results to the start of `destination`, and returns their number.
    ///
    /// It follows the work on the streams of its arrays, and later work on those follows it. So the
    /// arrays can be changed or dropped at once.
    ///
    /// A warm call waits for nothing. One does that compiles its kernel, needs more working memory than
    /// any before, copies anything from the host, or counts [runs](Query::runs). With [`Engine::auto`], so
    /// does one whose kernels may find an error, because the CPU would report that here.
    ///
    /// # Errors
    ///
    /// Those that are known before the kernels run, such as [`Error::ShortDestination`].
    /// [`Error::DifferentDevices`] unless the destination lies where the queue runs, and
    /// [`Error::NotQueued`] on a GPU if a result holds an enum or an array is on the per-thread stream.
    pub fn push<S: Source, P: Pipeline<S::Item>, G: Grouping, R: Reducer<P::Item>>(
        &mut self,
        query: Query<S, P, G>,
        reducer: R,
        destination: &mut (impl Destination<G::Each<R::Output>> + ?Sized),
    ) -> Result<usize, Error> {
        reduce_core::check_sizes::<S::Table, P::Item, R>()?;
        let Self { on_gpu, is_auto } = self;
        if on_gpu.as_ref().is_some_and(DeviceQueue::allows_capture) {
            destination.pin_to_gpu();
        }
        let query = match on_gpu {
            None => query.on(&Engine::cpu()),
            Some(_) => query,
        };
        let is_queued = on_gpu.is_some() && !*is_auto;
        let mut attempt = |query: &Query<S, P, G>| {
            // A queue that was asked for on a GPU leaves nothing to the CPU.
            let is_for_cpu = query.is_for_cpu() && !is_queued;
            destination.with_room(is_for_cpu, &mut |room| match (room, on_gpu.as_mut()) {
                (room @ Room::OnHost(_), _) if is_for_cpu => G::write(query, reducer, room),
                (Room::OnDevice(room, gpu), Some(queue)) if gpu.shares_context(queue.cuda()) => {
                    let count = G::write(query, reducer, Room::Queued(room, queue));
                    let waited = if *is_auto && queue.may_fail() { queue.wait() } else { Ok(()) };
                    count.and_then(|count| waited.map(|()| count))
                }
                (room, queue) => Err(apart(queue.as_deref().map(DeviceQueue::cuda), room.gpu())),
            })
        };
        match is_queued {
            true => in_default_mode(|| attempt(&query)),
            false => query.with_fallback(attempt),
        }
    }

    /// Lets [`push`](Self::push) add to a CUDA graph while the stream is being captured. Without this,
    /// that is [`Error::NotQueued`].
    ///
    /// The graph owns the working memory of such a call, and may outlive the queue. The errors of each
    /// replay go to [`wait`](Self::wait). A call that copies from the host or counts runs cannot be captured.
    ///
    /// # Safety
    ///
    /// A graph keeps no borrow. Whenever it runs, the arrays of each call in it must still exist, nothing
    /// else may write to them, and nothing else may read the destination.
    pub unsafe fn allow_capture(&mut self) {
        if let Some(queue) = &mut self.on_gpu {
            // SAFETY: passed on from the caller.
            unsafe { queue.allow_capture() };
        }
    }

    /// Waits for all work on the stream.
    ///
    /// # Errors
    ///
    /// One of those that the kernels have found since the last wait, such as [`Error::Empty`],
    /// [`Error::BadIndex`] or [`Error::BadKey`]. The destination of that call may hold anything. Those of
    /// the others hold their results, and the queue goes on working.
    pub fn wait(&mut self) -> Result<(), Error> {
        self.on_gpu.as_mut().map_or(Ok(()), DeviceQueue::wait)
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Queue({})", self.on_gpu.as_ref().map_or("CPU", |queue| queue.cuda().name()))
    }
}

/// Queues the reduction of a whole input. The reducer shows if filters leave it no item.
pub(crate) fn whole<S: Source, P, R: Reducer<Row<S>>>(
    query: &Query<S, P>,
    reducer: &R,
    room: Room<R::Output>,
) -> Result<(), Error> {
    let located = Located::new(&query.source, reducer, query.engine.as_ref())?;
    let many::Call { located, room, gpu } =
        many::Call::new(located, query.engine.as_ref(), None, room)?;
    if R::NEEDS_ITEMS && located.len() == 0 {
        return Err(Error::Empty { group: None });
    }
    let gpu = gpu.expect("the room lies on one");
    located.on_gpu(&gpu, |rows| {
        let push = |results: Results<_>| match results {
            Results::Queued(room, queue) => queue.push(rows, reducer, room),
            _ => unreachable!("the room is a queue's"),
        };
        // SAFETY: the kernel writes a valid output, or the room has no enum.
        unsafe { room.fill(1, push) }
    })
}
