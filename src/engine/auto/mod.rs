//! The automatic choice for data on the host. It times the backends, and `history` weighs the times.

mod history;
mod short_calls;

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Instant;

use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{Backend, ErasedReducer, Groups, Job, Output, Stage, Values};

use self::history::{History, Size, Verdict};
use super::backends::{cpu, cuda, first_gpu};
use super::{Call, Explanation};
use crate::Error;

/// A smaller input never starts CUDA.
const MIN_BYTES: usize = 128 << 10;

/// An input with fewer rows never leaves the CPU, because its leaves would fill only a warp or two.
const MIN_ROWS: usize = 1024;

/// From here on, even the first call is too long to spend on the wrong backend, so a sample is timed.
const SAMPLED_FROM_BYTES: usize = 64 << 20;

/// An input is about this many times as long as its sample.
const INPUT_TO_SAMPLE: usize = 64;

/// A sample is long enough for every thread to take part.
const MIN_SAMPLE_BYTES: usize = 1 << 20;

/// Writes a call's results with a backend.
pub type Run<'a> = dyn FnMut(&dyn Backend, &Job) -> Result<usize, Error> + 'a;

/// The types of a reduction, and its kind of groups and of results.
type Key = (TypeId, u8);

/// The kind of groups in the key of a whole input.
const WHOLE: u8 = 0;

/// Whether so many rows stay on the CPU by their size alone.
#[inline(always)]
fn is_small(reducer: &ErasedReducer, rows: usize) -> bool {
    rows < MIN_ROWS
        || rows.saturating_mul(reducer.host.row_bytes()) < MIN_BYTES && !cuda::first_is_open()
}

/// Whether the CPU gets so many rows of a kind of groups, without even being timed.
#[inline(always)]
fn is_untimed(reducer: &ErasedReducer, kind: u8, rows: usize) -> bool {
    is_small(reducer, rows)
        || rows <= short_calls::rows(((reducer.ty.id)(), kind))
        || !cuda::is_usable()
}

/// Whether the CPU gets a whole input of so many rows, without even being timed.
#[inline(always)]
pub(super) fn leaves_whole_to_cpu(reducer: &ErasedReducer, rows: usize) -> bool {
    is_untimed(reducer, WHOLE, rows)
}

/// Makes the choice for one call with all its arrays on the host.
pub(super) struct Chooser<'a> {
    call: &'a Call<'a>,
    job: Job<'a>,
    key: Key,
    size: Size,
}

impl<'a> Chooser<'a> {
    pub fn new(call: &'a Call<'a>) -> Self {
        let job = call.job();
        let rows = job.pushed_rows();
        let results = job.result_count().unwrap_or(rows);
        let copied =
            job.arrays.iter().map(|array| array.item.size() * array.len.min(rows)).sum::<usize>()
                + job.integers().map_or(0, |integers| integers.bytes());
        let bytes = copied.saturating_add(results.saturating_mul(job.result_type().size()));
        let groups = if matches!(job.groups, Groups::Whole) { 1 } else { results };
        let kind = match job.groups {
            Groups::Whole => WHOLE,
            Groups::Axes(axes) => 1 + u8::from(axes.are_columns()),
            Groups::Segments(_) => 3,
            Groups::Keys(..) => 4,
        };
        let (kind, groups) = match job.stage {
            Stage::Finished | Stage::States { .. } => (kind, groups),
            Stage::Prefixes(_) => (kind + 8, groups),
            Stage::Select(_) => (kind + 24, results),
            // A window's time grows with its width, which therefore picks the class in place of the groups.
            Stage::Windows(width) => (kind + 16, width),
        };
        let key = ((job.reducer.ty.id)(), kind);
        Self { call, job, key, size: Size { rows, groups, bytes } }
    }

    /// Calls `run` with the faster backend, and with the CPU if that was a GPU and its error
    /// `is_failure`.
    pub fn run(&self, run: &mut Run, is_failure: fn(&Error) -> bool) -> Result<usize, Error> {
        if is_untimed(&self.job.reducer, self.key.1, self.size.rows) {
            return run(cpu(), &self.job);
        }
        if self.verdict(false).is_gpu()
            && let Some(gpu) = self.open()
        {
            match self.timed(gpu, run) {
                Err(error) if is_failure(&error) => self.give_up(&error),
                outcome => return outcome,
            }
        }
        self.timed(cpu(), run)
    }

    pub fn explain(&self) -> Explanation {
        if is_small(&self.job.reducer, self.size.rows) {
            return Explanation::new(cpu(), "the input is too small to gain from a GPU");
        } else if let Err(error) = cuda::check_usable() {
            return Explanation::new(cpu(), error);
        }
        let verdict = self.verdict(true);
        match verdict.is_gpu().then(|| self.open()) {
            Some(Some(gpu)) => Explanation::new(gpu, verdict),
            Some(None) => Explanation::new(cpu(), self.verdict(false)),
            None => Explanation::new(cpu(), verdict),
        }
    }

    pub fn warm_up(&self) {
        if cuda::is_usable() && self.is_portable() {
            // Groups of another shape may need other kernels than those that are ready.
            self.prepare().inspect_err(|error| self.give_up(error)).ok();
        }
    }

    fn timed(&self, backend: &dyn Backend, run: &mut Run) -> Result<usize, Error> {
        let (start, is_gpu) = (Instant::now(), backend.as_device().is_some());
        let count = self.call.with_job(backend, true, |job| run(backend, job))?;
        let seconds = start.elapsed().as_secs_f64();
        self.history(|history| history.record(self.size, is_gpu, seconds));
        if !is_gpu && seconds < history::CALL {
            short_calls::note(self.key, self.size.rows);
        }
        Ok(count)
    }

    fn verdict(&self, always_samples: bool) -> Verdict {
        let ask = || self.history(|history| history.verdict(self.size));
        let may_sample = || {
            let is_ready = self.history(|history| history.is_ready());
            let least = if is_ready { 2 * MIN_SAMPLE_BYTES } else { SAMPLED_FROM_BYTES };
            self.key.1 == WHOLE
                && (always_samples || self.size.rows >= least / self.job.reducer.host.row_bytes())
        };
        match ask() {
            // A sample runs the code twice for its items, which only a plain closure could notice.
            Verdict::Untimed if may_sample() && self.is_portable() => self.time_sample(),
            // An explanation names what keeps the code from a GPU, even before any call.
            Verdict::Untimed if always_samples => _ = self.is_portable(),
            Verdict::Untimed => {}
            verdict if !verdict.is_gpu() || self.is_portable() => return verdict,
            _ => {}
        }
        ask()
    }

    /// Times the CPU on a node of the input.
    fn time_sample(&self) {
        let (first_index, rows) = match self.job.stage {
            Stage::States { first_index, nodes } => (
                first_index,
                nodes.iter().max_by_key(|node| node.len()).cloned().unwrap_or_default(),
            ),
            _ => (0, 0..self.size.rows),
        };
        let least = MIN_SAMPLE_BYTES / self.job.reducer.host.row_bytes();
        let len = 1 << (self.size.rows / INPUT_TO_SAMPLE).max(least).min(rows.len()).max(1).ilog2();
        if len < LEAF {
            return;
        }
        let Ok(state) = Values::new(self.job.reducer.host.state_type(), 1) else { return };
        let node = rows.start..rows.start + len;
        let nodes = std::slice::from_ref(&node);
        let sample = Job { stage: Stage::States { first_index, nodes }, ..self.job };
        // The first run wakes the threads.
        let [first, second] = [(); 2].map(|()| {
            let start = Instant::now();
            // SAFETY: the node is an aligned run of a power of two of leaves, within a valid job's rows.
            unsafe { cpu().run(&sample, Output::Array(state.array())) }.ok();
            start.elapsed().as_secs_f64() * self.size.rows as f64 / len as f64
        });
        self.history(|history| history.record_sample(self.size, first.min(second)));
    }

    /// Whether a GPU can run the code. If not, the history learns why.
    fn is_portable(&self) -> bool {
        if let Some(is_portable) = self.history(|history| history.is_portable()) {
            return is_portable;
        }
        let obstacle = self.job.reducer.ty.program().err().map(|error| format!("the code {error}"));
        let is_portable = obstacle.is_none();
        self.history(|history| history.set_obstacle(obstacle));
        is_portable
    }

    /// GPU 0, with the kernels compiled.
    fn open(&self) -> Option<&'static dyn Backend> {
        let is_ready = self.history(|history| history.is_ready());
        let gpu = if is_ready { first_gpu().map(|gpu| &**gpu) } else { self.prepare() };
        gpu.inspect_err(|error| self.give_up(error)).ok()
    }

    fn prepare(&self) -> Result<&'static dyn Backend, Error> {
        let gpu = &**first_gpu()?;
        self.call.with_job(gpu, true, |job| gpu.prepare(job))?;
        self.history(History::set_ready);
        Ok(gpu)
    }

    fn give_up(&self, error: &Error) {
        let is_expected = matches!(error, Error::Unavailable(_) | Error::HostOnly(_));
        let level = if is_expected { log::Level::Info } else { log::Level::Warn };
        log::log!(level, "a reduction runs on the CPU instead of the GPU: {error}");
        match is_expected || matches!(error, Error::TooLarge { .. }) {
            true => self.history(|history| history.set_obstacle(Some(error.to_string()))),
            false => self.history(History::record_failure),
        }
    }

    fn history<O>(&self, work: impl FnOnce(&mut History) -> O) -> O {
        static HISTORIES: LazyLock<Mutex<HashMap<Key, History>>> = LazyLock::new(Mutex::default);
        work(HISTORIES.lock().unwrap_or_else(PoisonError::into_inner).entry(self.key).or_default())
    }
}
