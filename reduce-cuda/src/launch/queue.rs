//! Reductions that are queued on a stream, and waited for together.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use cudarc::driver::CudaStream;
use reduce_core::Error;
use reduce_core::data::Type;

use super::cuda::Cuda;
use super::in_flight::Launch;
use super::report::check_report;
use crate::compile::parameters::Report;
use crate::driver::fork::{ParentOwned, is_forked};
use crate::driver::{self, Capture, failed, is_capturing};
use crate::memory::region::Region;
use crate::memory::scratch::Scratch;

/// Whether `stream` is `CU_STREAM_PER_THREAD`, which means another stream on each thread.
///
/// That orders nothing for an array or a queue that moves to another thread. So a queue puts the legacy default stream in
/// its place, which waits for those of all threads, as they do for it.
fn is_per_thread(stream: &CudaStream) -> bool {
    stream.cu_stream().addr() == 2
}

/// Refuses to touch the legacy stream while the calling thread's own is being captured, which would end the capture.
fn check_per_thread(cuda: &Cuda) -> Result<(), Error> {
    match is_capturing(&cuda.stream.context().per_thread_stream()) {
        true => Err(Error::NotQueued(
            "the per-thread stream is being captured: make one with `new_stream`".into(),
        )),
        false => Ok(()),
    }
}

/// Runs jobs on the stream of `cuda` without waiting for them.
pub struct StreamQueue {
    pub cuda: Cuda,
    pub state: QueueState,
}

/// What the jobs of a queue share. They run one after the other, so one scratch and one report serve all.
pub struct QueueState {
    scratch: Scratch,
    report: Arc<Region>,
    /// Whether jobs may go into a graph.
    pub allows_capture: bool,
    /// Whether a kernel since the last wait may report an error.
    pub may_fail: bool,
    /// Whether the user has asked for the per-thread stream.
    is_per_thread: bool,
}

impl StreamQueue {
    pub fn new(mut cuda: Cuda) -> Result<Self, Error> {
        cuda.bind()?;
        let is_per_thread = is_per_thread(&cuda.stream);
        if is_per_thread {
            check_per_thread(&cuda)?;
            cuda.stream = ParentOwned::new(cuda.stream.context().default_stream());
        }
        let _capture = Capture::of(&cuda.stream)?;
        let mut report = Region::default();
        report.reserve_on_host(size_of::<Report>())?;
        let (scratch, report) = (Scratch::queued_on(&cuda.stream), Arc::new(report));
        Ok(Self {
            cuda,
            state: QueueState {
                scratch,
                report,
                allows_capture: false,
                may_fail: false,
                is_per_thread,
            },
        })
    }
}

impl QueueState {
    /// Has `work` queue kernels that use the arrays of `streams`, and write results of the type `output`.
    ///
    /// Whatever is queued on one of those streams afterwards, such as the freeing of an array, follows the
    /// kernels. So nothing has to stay borrowed.
    pub fn submit<'a>(
        &mut self,
        cuda: &Cuda,
        streams: impl Iterator<Item = &'a CudaStream> + Clone,
        output: Type,
        work: impl FnOnce(&mut Launch) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // After a fault an output may hold a stand-in, which for an enum need not be a valid value.
        if output.holds_enum() {
            return Err(Error::NotQueued(format!("`{output}` holds an enum: output an integer")));
        }
        cuda.bind()?;
        let legacy = (self.is_per_thread || streams.clone().any(is_per_thread))
            .then(|| check_per_thread(cuda).map(|()| cuda.stream.context().default_stream()))
            .transpose()?;
        let streams = streams
            .map(|stream| legacy.as_deref().filter(|_| is_per_thread(stream)).unwrap_or(stream));
        let capture = Capture::of(&cuda.stream)?;
        if capture.is_some() && !self.allows_capture {
            return Err(Error::NotQueued(
                "its stream is being captured: call `allow_capture`".into(),
            ));
        }
        // A graph cannot depend on work outside it.
        let streams = streams.filter(|stream| capture.is_none() || is_capturing(stream));
        cuda.follow(streams.clone())?;

        let mut own = Scratch::of_graph();
        let scratch = if capture.is_some() { &mut own } else { &mut self.scratch };
        // Some kernels may be queued whatever fails, and `work` calls user code, which may panic.
        let launch = || {
            let mut launch = Launch::queued(cuda, scratch, self.report.address());
            let outcome = work(&mut launch);
            self.may_fail |= launch.may_fail;
            outcome
        };
        let outcome = catch_unwind(AssertUnwindSafe(launch));
        let kept = capture.as_ref().map_or(Ok(()), |capture| {
            let (pool, report) = (&cuda.context.pool, self.report.clone());
            capture.on_release(Box::new(move || pool.release(own, report)))
        });
        let joined = (cuda.others_among(streams))
            .map(|stream| {
                driver::join(stream, &cuda.stream).map_err(failed("making another stream wait"))
            })
            .fold(kept, Result::and);
        outcome.unwrap_or_else(|panic| resume_unwind(panic)).and(joined)
    }

    /// Waits for the stream, and gives an error of the calls since the last wait.
    pub fn wait(&mut self, cuda: &Cuda) -> Result<(), Error> {
        cuda.bind()?;
        driver::synchronize(&cuda.stream).map_err(failed("running a kernel"))?;
        cuda.context.pool.free_released();
        self.may_fail = false;
        // SAFETY: any bytes are a report. A graph that runs on another stream can only tear it.
        unsafe {
            let report = self.report.on_host_at(0).cast::<Report>();
            let outcome = check_report(&report.read_volatile());
            report.write_bytes(0, 1);
            outcome
        }
    }
}

impl Drop for StreamQueue {
    fn drop(&mut self) {
        // A wait would end a capture. Either call fails only in a context that is already lost.
        if self.cuda.bind().is_ok()
            && !is_capturing(&self.cuda.stream)
            && (!self.state.is_per_thread || check_per_thread(&self.cuda).is_ok())
        {
            let _ = driver::synchronize(&self.cuda.stream);
            self.cuda.context.pool.free_released();
        } else if !is_forked() {
            let scratch = std::mem::take(&mut self.state.scratch);
            self.cuda.context.pool.release(scratch, self.state.report.clone());
        }
    }
}
