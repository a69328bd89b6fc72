//! The automatic choice for data on the host. It times the backends, and `history` weighs the times.

mod brief;
mod history;

use std::any::TypeId;
use std::collections::HashMap;
use std::fmt;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Instant;

use reduce_core::device::ir::Program;
use reduce_core::shape::table::Table;
use reduce_cpu::{Cpu, Level, row_bytes};
use reduce_cuda::{Cuda, Reservation, keeping_context};

use self::history::{History, Size, Verdict};
use crate::fallback::reason;
use crate::inputs::Located;
use crate::{Engine, Error, Reducer};

/// A smaller input never starts CUDA.
const MIN_BYTES: usize = 128 << 10;

/// Nor does it go to a GPU that is open with fewer rows, whose leaves would fill only a warp or two.
const MIN_ROWS: usize = 1024;

/// From here on, even the first call is too long to spend on the wrong backend, so a sample is timed.
const SAMPLED_FROM_BYTES: usize = 64 << 20;

/// The same for a call that earlier ones, of any length, show to take so many seconds.
const SAMPLED_FROM_SECONDS: f64 = 10e-3;

/// An input is at most this many times as long as its sample.
const INPUT_TO_SAMPLE: usize = 64;

/// Enough for every thread to take part.
const MIN_SAMPLE_BYTES: usize = 1 << 20;

/// Where a reduction runs, and why: what [`explain`](crate::Query::explain) gives.
///
/// Its text is for people, and may change.
#[derive(Clone, Debug)]
pub struct Explanation {
    is_gpu: bool,
    text: String,
}

impl Explanation {
    pub(crate) fn new(gpu: Option<&Cuda>, reason: impl fmt::Display) -> Self {
        let backend = gpu.map_or_else(|| Cpu(Level::best()).to_string(), Cuda::to_string);
        Self { is_gpu: gpu.is_some(), text: format!("{backend}: {reason}") }
    }

    /// Whether it runs on a GPU.
    pub fn is_gpu(&self) -> bool {
        self.is_gpu
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

/// A reduction of rows on the host, with its types hidden, so that what follows is compiled once.
pub(crate) struct Work<'a> {
    types: TypeId,
    size: Size,
    row_bytes: usize,
    lower: fn() -> Result<Program, Error>,
    compile: fn(&Cuda) -> Result<(), Error>,
    /// Reduces so many of the first rows on the CPU.
    sample: &'a dyn Fn(usize),
}

#[inline]
fn is_small(rows: usize, row_bytes: usize) -> bool {
    rows < MIN_BYTES / row_bytes && (rows < MIN_ROWS || !reduce_cuda::first_is_open())
}

impl Work<'_> {
    /// Whether the call stays on the CPU, and is not even timed.
    #[inline]
    pub(crate) fn is_slight<L: Table, R>(rows: usize) -> bool {
        is_small(rows, row_bytes::<L>())
            || rows <= brief::rows(typeid::of::<(L, R)>())
            || reduce_cuda::is_forked()
    }

    pub(crate) fn of<L: Table, R: Reducer<L::Row>, O>(
        located: &Located<L>,
        reducer: &R,
        then: impl FnOnce(&Work) -> O,
    ) -> O {
        let rows = located.host_rows();
        then(&Work {
            types: typeid::of::<(L, R)>(),
            size: Size { rows: rows.count(), copied_bytes: rows.count() * L::BYTES },
            row_bytes: row_bytes::<L>(),
            lower: Program::of::<L, R>,
            compile: |gpu| gpu.warm_up::<L, R>(None),
            sample: &|len| {
                std::hint::black_box(Cpu(Level::best()).node(&rows.part(0..len, 0), reducer));
            },
        })
    }

    /// Calls `reduce` with the faster backend, and with the CPU if that was the GPU and it failed.
    pub(crate) fn run(
        &self,
        reduce: &mut dyn FnMut(Option<&Cuda>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut timed = |gpu: Option<&Cuda>| {
            let start = Instant::now();
            reduce(gpu)?;
            let (seconds, is_open) = (start.elapsed().as_secs_f64(), reduce_cuda::first_is_open());
            self.history(|history| history.record(self.size, gpu.is_some(), seconds, is_open));
            if gpu.is_none() && seconds < history::CALL {
                brief::note(self.types, self.size.rows);
            }
            Ok(())
        };
        if self.verdict(false).is_gpu()
            && let Some(gpu) = self.open()
        {
            match keeping_context(|| timed(Some(&gpu))) {
                Ok(()) => return Ok(()),
                Err(error) => self.give_up(&error),
            }
        }
        timed(None)
    }

    pub(crate) fn explain(&self) -> Explanation {
        if is_small(self.size.rows, self.row_bytes) {
            return Explanation::new(None, "the input is too small to gain from a GPU");
        } else if let Err(error) = reduce_cuda::check_not_forked() {
            return Explanation::new(None, error);
        }
        let verdict = self.verdict(true);
        match verdict.is_gpu().then(|| self.open()) {
            Some(Some(gpu)) => Explanation::new(Some(&gpu), verdict),
            Some(None) => Explanation::new(None, self.verdict(false)),
            None => Explanation::new(None, verdict),
        }
    }

    pub(crate) fn warm_up(&self) {
        if !reduce_cuda::is_forked() && self.is_portable() {
            self.open();
        }
    }

    /// Whether a call is so long that two samples cost less than two calls on the wrong backend.
    fn is_worth_a_sample(&self) -> bool {
        self.size.rows >= SAMPLED_FROM_BYTES / self.row_bytes
            || self.size.rows >= 2 * MIN_SAMPLE_BYTES / self.row_bytes
                && self.history(|history| history.foresee(self.size)) >= SAMPLED_FROM_SECONDS
    }

    fn verdict(&self, always_samples: bool) -> Verdict {
        let ask =
            || self.history(|history| history.verdict(self.size, reduce_cuda::first_is_open()));
        let may_sample = || always_samples || self.is_worth_a_sample();
        match ask() {
            // A sample runs the code twice for its items, which only a plain closure could notice.
            Verdict::Untimed if may_sample() && self.is_portable() => self.time_sample(),
            Verdict::Untimed => {}
            verdict if !verdict.is_gpu() || self.is_portable() => return verdict,
            _ => {}
        }
        ask()
    }

    fn time_sample(&self) {
        let rows = self.size.rows;
        let len = (rows / INPUT_TO_SAMPLE).max(MIN_SAMPLE_BYTES / self.row_bytes).min(rows);
        // The first run wakes the threads.
        let [first, second] = [(); 2].map(|()| {
            let start = Instant::now();
            (self.sample)(len);
            start.elapsed().as_secs_f64() * rows as f64 / len as f64
        });
        self.history(|history| history.estimate(self.size, first.min(second)));
    }

    /// Whether a GPU can run the code. If not, the history learns why.
    fn is_portable(&self) -> bool {
        if let Some(is_portable) = self.history(|history| history.is_portable()) {
            return is_portable;
        }
        let obstacle = (self.lower)().err().map(|error| format!("the code {error}"));
        let is_portable = obstacle.is_none();
        self.history(|history| history.vet(obstacle));
        is_portable
    }

    /// GPU 0, with the kernels compiled.
    fn open(&self) -> Option<Cuda> {
        let open = || {
            let gpu = Engine::first_gpu()?;
            if !self.history(|history| history.is_compiled()) {
                (self.compile)(&gpu)?;
                self.history(History::set_compiled);
            }
            Ok(gpu)
        };
        keeping_context(open).inspect_err(|error| self.give_up(error)).ok()
    }

    fn give_up(&self, error: &Error) {
        let is_missing = matches!(error, Error::Unavailable(_));
        let is_expected = is_missing || Reservation::refused_by(error).is_some();
        let level = if is_expected { log::Level::Info } else { log::Level::Warn };
        let reason = reason(error);
        log::log!(level, "a reduction runs on the CPU instead of the GPU: {reason}");
        let lasts = is_missing || matches!(error, Error::TooLarge { .. });
        self.history(|history| if lasts { history.vet(Some(reason)) } else { history.fail() });
    }

    fn history<O>(&self, work: impl FnOnce(&mut History) -> O) -> O {
        static HISTORIES: LazyLock<Mutex<HashMap<TypeId, History>>> = LazyLock::new(Mutex::default);
        work(
            HISTORIES.lock().unwrap_or_else(PoisonError::into_inner).entry(self.types).or_default(),
        )
    }
}
