//! What the calls of one reduction have taken on each backend, and which should get the next.
//!
//! All times are in seconds. Starting CUDA and compiling are paid for once the CPU has lost as much
//! as they cost, so a program never takes much more than twice as long as with the best choice.

use std::fmt;
use std::sync::Arc;

/// Opening a GPU.
const START: f64 = 0.5;

/// Compiling a reduction's kernels.
const COMPILE: f64 = 0.3;

/// A call on a GPU with next to no data.
pub const CALL: f64 = 20e-6;

/// The bytes a second at which a GPU is expected to take host data until it has been timed.
const HOPED_RATE: f64 = 40e9;

/// The same while CUDA is not started, so that no light reduction starts it for a small gain.
const CAUTIOUS_RATE: f64 = 10e9;

/// The slower backend is timed again once the faster has run this many times as long as that takes.
const RETRY_AFTER: f64 = 32.0;

/// A sample starts the threads for less work, so it may overrate the CPU's time by up to this factor.
const SAMPLE_ERROR: f64 = 2.0;

/// One call may have been disturbed, or been the first to touch its memory.
const TRUSTED_CALLS: u32 = 2;

#[derive(Clone, Copy)]
pub struct Size {
    pub rows: usize,
    pub copied_bytes: usize,
}

impl Size {
    fn class(self) -> usize {
        self.rows.max(1).ilog2() as usize
    }
}

#[derive(Default)]
pub struct History {
    /// Once the code has been looked at: what keeps it from a GPU for good, if anything does.
    obstacle: Option<Option<Arc<str>>>,
    is_compiled: bool,
    /// What the GPU would have saved while it was not ready.
    forgone: f64,
    /// For the lengths from each power of two on: the CPU's and the GPU's.
    paces: Vec<[Pace; 2]>,
}

#[derive(Clone, Copy, Default)]
struct Pace {
    per_row: f64,
    calls: u32,
    /// How long the other backend has run since this one did.
    waited: f64,
    /// Whether the figure is that of a sample alone.
    is_sampled: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Barred(Arc<str>),
    Untimed,
    /// The GPU looks faster, but has yet to be worth its `setup`.
    NotWorthSetup {
        cpu: f64,
        gpu: f64,
        setup: f64,
    },
    Faster {
        cpu: f64,
        gpu: f64,
    },
    /// The slower backend is due to be timed again.
    Retried {
        cpu: f64,
        gpu: f64,
    },
}

impl History {
    pub fn is_portable(&self) -> Option<bool> {
        self.obstacle.as_ref().map(Option::is_none)
    }

    pub fn vet(&mut self, obstacle: Option<String>) {
        self.obstacle = Some(obstacle.map(Arc::from));
    }

    pub fn is_compiled(&self) -> bool {
        self.is_compiled
    }

    pub fn set_compiled(&mut self) {
        self.is_compiled = true;
    }

    /// The GPU has failed, and has to earn its next try as it did its first.
    pub fn fail(&mut self) {
        (self.is_compiled, self.forgone) = (false, -COMPILE);
    }

    fn paces(&mut self, size: Size) -> &mut [Pace; 2] {
        let class = size.class();
        self.paces.resize(self.paces.len().max(class + 1), Default::default());
        &mut self.paces[class]
    }

    /// What the call would take on the CPU and on the GPU.
    fn times(&mut self, size: Size, cuda_is_open: bool) -> [f64; 2] {
        let ([cpu, gpu], rows) = (*self.paces(size), size.rows as f64);
        let rate = if cuda_is_open { HOPED_RATE } else { CAUTIOUS_RATE };
        let guess = CALL + size.copied_bytes as f64 / rate;
        [cpu.per_row * rows, if gpu.calls < TRUSTED_CALLS { guess } else { gpu.per_row * rows }]
    }

    pub fn verdict(&mut self, size: Size, cuda_is_open: bool) -> Verdict {
        if let Some(Some(obstacle)) = &self.obstacle {
            return Verdict::Barred(obstacle.clone());
        }
        let ([on_cpu, on_gpu], [cpu, gpu]) = (*self.paces(size), self.times(size, cuda_is_open));
        let setup = if cuda_is_open { COMPILE } else { START + COMPILE };
        let is_in_doubt = on_cpu.is_sampled && cpu < SAMPLE_ERROR * gpu;
        if on_cpu.calls < TRUSTED_CALLS {
            Verdict::Untimed
        } else if gpu < cpu && !self.is_compiled && self.forgone + cpu - gpu < setup {
            Verdict::NotWorthSetup { cpu, gpu, setup }
        } else if gpu < cpu && (is_in_doubt || on_cpu.waited > RETRY_AFTER * cpu)
            || cpu <= gpu && self.is_compiled && on_gpu.waited > RETRY_AFTER * gpu
        {
            Verdict::Retried { cpu, gpu }
        } else {
            Verdict::Faster { cpu, gpu }
        }
    }

    /// What the call would take on the CPU, at the pace of the nearest length that it has run.
    pub fn foresee(&self, size: Size) -> f64 {
        let timed = self.paces.iter().enumerate().filter(|(_, [cpu, _])| cpu.calls > 0);
        let nearest = timed.min_by_key(|(class, _)| class.abs_diff(size.class()));
        nearest.map_or(0.0, |(_, [cpu, _])| cpu.per_row * size.rows as f64)
    }

    /// A sample says that the call would take so long on the CPU.
    pub fn estimate(&mut self, size: Size, seconds: f64) {
        let per_row = seconds / size.rows as f64;
        self.paces(size)[0] = Pace { per_row, calls: TRUSTED_CALLS, waited: 0.0, is_sampled: true };
    }

    pub fn record(&mut self, size: Size, is_gpu: bool, seconds: f64, cuda_is_open: bool) {
        let (paces, new) = (self.paces(size), seconds / size.rows as f64);
        paces[usize::from(!is_gpu)].waited += seconds;
        let Pace { per_row, calls, .. } = paces[usize::from(is_gpu)];
        // Noise only ever adds time, so the figure falls at once and rises slowly.
        let per_row = if calls == 0 { new } else { new.min(1.1 * per_row) };
        paces[usize::from(is_gpu)] =
            Pace { per_row, calls: calls.saturating_add(1), ..Pace::default() };
        if !self.is_compiled && calls > 0 {
            let [cpu, gpu] = self.times(size, cuda_is_open);
            self.forgone += (cpu - gpu).max(0.0);
        }
    }
}

impl Verdict {
    pub fn is_gpu(&self) -> bool {
        match *self {
            Self::Faster { cpu, gpu } => gpu < cpu,
            Self::Retried { cpu, gpu } => cpu <= gpu,
            _ => false,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cpu, gpu, rest) = match *self {
            Self::Barred(ref obstacle) => return f.write_str(obstacle),
            Self::Untimed => return f.write_str("the reduction has not been timed yet"),
            Self::Faster { cpu, gpu } => (cpu, gpu, String::new()),
            Self::Retried { cpu, gpu } => {
                (cpu, gpu, ", and the slower is due to be timed again".into())
            }
            Self::NotWorthSetup { cpu, gpu, setup } => {
                (cpu, gpu, format!(", which has yet to make up for about {setup:.1} s of set-up"))
            }
        };
        let [cpu, gpu] = [cpu, gpu].map(|seconds| 1e3 * seconds);
        write!(
            f,
            "it takes about {cpu:.3} ms on the CPU and {gpu:.3} ms on a GPU with the copy{rest}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: Size = Size { rows: 1 << 24, copied_bytes: 64 << 20 };

    /// Runs calls that take the given times, and returns their total and whether each took the GPU.
    fn simulate(history: &mut History, calls: usize, [cpu, gpu]: [f64; 2]) -> (f64, Vec<bool>) {
        let mut total = 0.0;
        let call = |_| {
            let is_open = history.is_compiled;
            let is_gpu = history.verdict(SIZE, is_open).is_gpu();
            if is_gpu && !is_open {
                total += START + COMPILE;
                history.set_compiled();
            }
            let seconds = if is_gpu { gpu } else { cpu };
            history.record(SIZE, is_gpu, seconds, is_open);
            total += seconds;
            is_gpu
        };
        let choices = (0..calls).map(call).collect();
        (total, choices)
    }

    #[test]
    fn a_light_reduction_never_starts_cuda() {
        let (_, choices) = simulate(&mut History::default(), 10_000, [3e-3, 2e-3]);
        assert!(!choices.contains(&true));
    }

    #[test]
    fn a_heavy_reduction_takes_at_most_twice_the_best_for_any_number_of_calls() {
        for calls in [1, 5, 16, 17, 20, 100, 10_000] {
            let (total, _) = simulate(&mut History::default(), calls, [50e-3, 2e-3]);
            let best = (calls as f64 * 50e-3).min(START + COMPILE + calls as f64 * 2e-3);
            assert!(total < 2.2 * best, "{calls} calls take {total} s against {best} s");
        }
    }

    #[test]
    fn in_the_long_run_it_is_within_a_twentieth_of_the_better_backend() {
        for times in [[1e-3, 2e-3], [2e-3, 20e-3], [3e-3, 2e-3], [1.0, 2e-3]] {
            let mut history = History { is_compiled: true, ..History::default() };
            simulate(&mut history, 10, times);
            let (total, _) = simulate(&mut history, 50_000, times);
            assert!(total < 1.05 * 50_000.0 * times[0].min(times[1]), "{times:?}: {total}");
        }
    }

    #[test]
    fn a_disturbed_timing_is_corrected() {
        let mut history = History { is_compiled: true, ..History::default() };
        simulate(&mut history, 2, [20e-3, 5e-3]);
        let (_, choices) = simulate(&mut history, 200, [1e-3, 5e-3]);
        assert_eq!((choices[0], choices[199]), (true, false));
    }

    #[test]
    fn a_sample_that_comes_close_to_the_gpu_is_checked_by_one_whole_call() {
        let choices = |sample, cpu| {
            let mut history = History { is_compiled: true, ..History::default() };
            history.estimate(SIZE, sample);
            simulate(&mut history, 8, [cpu, 10e-3]).1
        };
        // The GPU's first two calls tell its pace.
        assert_eq!(
            choices(11.5e-3, 7.8e-3),
            [true, true, false, false, false, false, false, false]
        );
        assert_eq!(choices(15e-3, 15e-3), [true, true, false, true, true, true, true, true]);
        assert_eq!(choices(25e-3, 25e-3), [true; 8]);
    }

    #[test]
    fn a_new_length_is_foreseen_from_the_nearest_that_has_run() {
        let (mut history, size) =
            (History::default(), |rows| Size { rows, copied_bytes: 4 * rows });
        assert_eq!(history.foresee(SIZE), 0.0);
        history.record(size(1 << 10), false, 1.0, true);
        history.record(size(1 << 20), false, 64.0, true);
        history.record(size(1 << 23), true, 1.0, true);
        assert_eq!([1 << 12, 1 << 23].map(|rows| history.foresee(size(rows))), [4.0, 512.0]);
    }

    #[test]
    fn a_sample_moves_a_long_first_call_and_a_failure_holds_the_next_back() {
        let mut history = History::default();
        history.estimate(SIZE, 0.9);
        assert!(history.verdict(SIZE, false).is_gpu());
        history.fail();
        assert!(matches!(history.verdict(SIZE, false), Verdict::NotWorthSetup { .. }));
    }
}
