//! Reductions whose results stay on a GPU, with nothing waited for.

use std::fmt;
use std::sync::Arc;

use reduce_core::backend::{self, Backend, Device, Job, RawArray};

use crate::{Engine, Error};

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
pub struct Queue(Runner);

enum Runner {
    /// An engine on the host, which runs each call at once.
    Host(Engine),
    Device {
        queue: Box<dyn backend::Queue>,
        backend: Arc<dyn Backend>,
        /// Whether the queue belongs to `Engine::auto`, and so has to act as the CPU's queue does.
        is_automatic: bool,
        allows_capture: bool,
    },
}

impl Queue {
    pub(super) fn new(engine: &Engine) -> Result<Self, Error> {
        let is_automatic = engine.is_auto();
        Ok(Self(match engine.device() {
            Some(backend) => {
                let queue = backend.as_device().expect("it is a device").queue()?;
                Runner::Device { queue, backend, is_automatic, allows_capture: false }
            }
            None => Runner::Host(if is_automatic { Engine::cpu() } else { engine.clone() }),
        }))
    }

    /// The engine that runs each call at once, unless it is a device's queue.
    pub(crate) fn host_engine(&self) -> Option<&Engine> {
        match &self.0 {
            Runner::Host(engine) => Some(engine),
            Runner::Device { .. } => None,
        }
    }

    pub(super) fn device(&self) -> Option<&dyn Device> {
        match &self.0 {
            Runner::Host(_) => None,
            Runner::Device { backend, .. } => backend.as_device(),
        }
    }

    /// Whether the user has asked for its device.
    pub(super) fn is_bound_to_device(&self) -> bool {
        matches!(self.0, Runner::Device { is_automatic: false, .. })
    }

    /// Refuses a call that has to wait for the number of its groups, while the stream is being captured.
    pub(crate) fn check_may_wait(&self) -> Result<(), Error> {
        match &self.0 {
            Runner::Device { queue, .. } if queue.is_capturing() => Err(Error::NotQueued(
                "a graph cannot wait for the number of groups: use `by_key` or `segments`".into(),
            )),
            _ => Ok(()),
        }
    }

    /// Whether the queue's calls may go into a graph.
    pub(crate) fn allows_capture(&self) -> bool {
        matches!(self.0, Runner::Device { allows_capture: true, .. })
    }

    /// # Safety
    ///
    /// As for `backend::Queue::push`. It is a device's queue.
    pub(super) unsafe fn push_job(&mut self, job: &Job, output: RawArray) -> Result<usize, Error> {
        let Runner::Device { queue, is_automatic, .. } = &mut self.0 else {
            unreachable!("it is a device's queue")
        };
        // SAFETY: passed on from the caller.
        let count = unsafe { queue.push(job, output) };
        let waited = if *is_automatic && queue.may_fail() { queue.wait() } else { Ok(()) };
        count.and_then(|count| waited.map(|()| count))
    }

    /// Lets [`push`](Self::push) add to a CUDA graph while the stream is being captured. Without this,
    /// that is [`Error::NotQueued`].
    ///
    /// The graph owns the working memory of such a call, and may outlive the queue. The errors of each
    /// replay go to [`wait`](Self::wait). A call that copies from the host or has `group_by`, `runs` or a chain cannot be captured.
    ///
    /// # Safety
    ///
    /// A graph keeps no borrow. Whenever it runs, the arrays of each call in it must still exist, nothing
    /// else may write to them, and nothing else may read the destination.
    pub unsafe fn allow_capture(&mut self) {
        if let Runner::Device { queue, allows_capture, .. } = &mut self.0 {
            // SAFETY: passed on from the caller.
            unsafe { queue.allow_capture() };
            *allows_capture = true;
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
        match &mut self.0 {
            Runner::Host(_) => Ok(()),
            Runner::Device { queue, .. } => queue.wait(),
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Runner::Host(engine) => write!(f, "Queue({engine})"),
            Runner::Device { backend, .. } => write!(f, "Queue({backend})"),
        }
    }
}
