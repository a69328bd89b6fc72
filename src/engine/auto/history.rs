//! What the calls of one reduction have taken on each backend, and which should get the next.
//!
//! All times are in seconds. Starting CUDA and compiling are paid for once the CPU has lost as much
//! as they cost, so a program never takes much more than twice as long as with the best choice.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

/// What it takes to open a GPU and to compile a reduction's kernels.
const SETUP: f64 = 0.8;

/// What a call on a GPU takes with next to no data.
pub const CALL: f64 = 20e-6;

/// The bytes a second at which a GPU is expected to take host data, once the kernels are ready.
const READY_RATE: f64 = 40e9;

/// The rate that is expected before then, so that no light reduction starts CUDA for a small gain.
const CAUTIOUS_RATE: f64 = 10e9;

/// A sample starts the threads for less work, so it may overrate the CPU's time by up to this factor.
const SAMPLE_ERROR: f64 = 2.0;

/// One call may have been disturbed, or been the first to touch its memory.
const TRUSTED_CALLS: u32 = 2;

/// The size of a call.
#[derive(Clone, Copy)]
pub struct Size {
    pub rows: usize,
    pub groups: usize,
    /// The bytes that would cross the bus.
    pub bytes: usize,
}

#[derive(Default)]
pub struct History {
    /// Once the code has been looked at: what keeps it from a GPU for good, if anything does.
    obstacle: Option<Option<Arc<str>>>,
    is_ready: bool,
    /// What the GPU would have saved while it was not ready.
    forgone: f64,
    /// The times for each power of two of rows and of groups.
    classes: HashMap<[u32; 2], Class>,
}

/// The best times for a row, among calls of about one size.
#[derive(Default)]
struct Class {
    cpu: Best,
    gpu: Best,
    /// The least that a sample allows for the CPU.
    sample: Option<f64>,
}

#[derive(Default)]
struct Best {
    per_row: f64,
    calls: u32,
}

impl Best {
    fn trusted(&self) -> Option<f64> {
        (self.calls >= TRUSTED_CALLS).then_some(self.per_row)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Barred(Arc<str>),
    Untimed,
    /// The GPU looks faster, but has yet to be worth its set-up.
    NotWorthSetup {
        cpu: f64,
        gpu: f64,
    },
    Timed {
        cpu: f64,
        gpu: f64,
    },
}

impl History {
    pub fn is_portable(&self) -> Option<bool> {
        self.obstacle.as_ref().map(Option::is_none)
    }

    pub fn set_obstacle(&mut self, obstacle: Option<String>) {
        self.obstacle = Some(obstacle.map(Arc::from));
    }

    /// Whether the GPU is open, and has the kernels.
    pub fn is_ready(&self) -> bool {
        self.is_ready
    }

    pub fn set_ready(&mut self) {
        self.is_ready = true;
    }

    /// The GPU has failed, and has to earn its next try as it did its first.
    pub fn record_failure(&mut self) {
        (self.is_ready, self.forgone) = (false, -SETUP);
    }

    fn class(&mut self, size: Size) -> &mut Class {
        self.classes.entry([size.rows, size.groups].map(|count| count.max(1).ilog2())).or_default()
    }

    /// What the call would take on the CPU and on the GPU, once the CPU has been timed.
    fn times(&mut self, size: Size) -> Option<[f64; 2]> {
        let (rate, rows) =
            (if self.is_ready { READY_RATE } else { CAUTIOUS_RATE }, size.rows as f64);
        let Class { cpu, gpu, sample } = self.class(size);
        let gpu = gpu.trusted().map_or(CALL + size.bytes as f64 / rate, |per_row| per_row * rows);
        Some([cpu.trusted().or(*sample)? * rows, gpu])
    }

    pub fn verdict(&mut self, size: Size) -> Verdict {
        if let Some(Some(obstacle)) = &self.obstacle {
            return Verdict::Barred(obstacle.clone());
        }
        match self.times(size) {
            None => Verdict::Untimed,
            Some([cpu, gpu]) if gpu < cpu && !self.is_ready && self.forgone + cpu - gpu < SETUP => {
                Verdict::NotWorthSetup { cpu, gpu }
            }
            Some([cpu, gpu]) => Verdict::Timed { cpu, gpu },
        }
    }

    /// A sample says that the call would take so long on the CPU.
    pub fn record_sample(&mut self, size: Size, seconds: f64) {
        self.class(size).sample = Some(seconds / SAMPLE_ERROR / size.rows as f64);
    }

    pub fn record(&mut self, size: Size, is_gpu: bool, seconds: f64) {
        let (class, per_row) = (self.class(size), seconds / size.rows as f64);
        let best = if is_gpu { &mut class.gpu } else { &mut class.cpu };
        // Noise only ever adds time.
        best.per_row = if best.calls == 0 { per_row } else { per_row.min(best.per_row) };
        best.calls = best.calls.saturating_add(1);
        if let Some([cpu, gpu]) = self.times(size).filter(|_| !self.is_ready) {
            self.forgone += (cpu - gpu).max(0.0);
        }
    }
}

impl Verdict {
    pub fn is_gpu(&self) -> bool {
        matches!(self, Self::Timed { cpu, gpu } if gpu < cpu)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cpu, gpu) = match *self {
            Self::Barred(ref obstacle) => return f.write_str(obstacle),
            Self::Untimed => return f.write_str("the reduction has not been timed yet"),
            Self::Timed { cpu, gpu } | Self::NotWorthSetup { cpu, gpu } => (1e3 * cpu, 1e3 * gpu),
        };
        write!(f, "it counts as {cpu:.3} ms on the CPU and {gpu:.3} ms on a GPU with the copy")?;
        match self {
            Self::NotWorthSetup { .. } => {
                write!(f, ", which has yet to make up for {SETUP} s of set-up")
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: Size = Size { rows: 1 << 24, groups: 1, bytes: 64 << 20 };

    /// Runs calls that take the given times, and returns their total and whether each took the GPU.
    fn simulate(history: &mut History, calls: usize, [cpu, gpu]: [f64; 2]) -> (f64, Vec<bool>) {
        let mut total = 0.0;
        let call = |_| {
            let is_gpu = history.verdict(SIZE).is_gpu();
            if is_gpu && !history.is_ready() {
                total += SETUP;
                history.set_ready();
            }
            let seconds = if is_gpu { gpu } else { cpu };
            history.record(SIZE, is_gpu, seconds);
            total += seconds;
            is_gpu
        };
        let choices = (0..calls).map(call).collect();
        (total, choices)
    }

    fn ready() -> History {
        History { is_ready: true, ..History::default() }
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
            let best = (calls as f64 * 50e-3).min(SETUP + calls as f64 * 2e-3);
            assert!(total < 2.2 * best, "{calls} calls take {total} s against {best} s");
        }
    }

    #[test]
    fn after_four_calls_the_faster_backend_gets_all() {
        for times in [[1e-3, 2e-3], [2e-3, 20e-3], [3e-3, 2e-3], [1.0, 2e-3]] {
            let (_, choices) = simulate(&mut ready(), 50, times);
            assert_eq!(choices[4..], [times[1] < times[0]; 46], "{times:?}");
        }
    }

    #[test]
    fn one_disturbed_call_decides_nothing() {
        let mut history = ready();
        simulate(&mut history, 1, [20e-3, 5e-3]);
        assert!(!simulate(&mut history, 9, [1e-3, 5e-3]).1.contains(&true));
    }

    #[test]
    fn a_sample_that_comes_close_to_the_gpu_is_checked_by_whole_calls() {
        let choices = |sample, cpu| {
            let mut history = ready();
            history.record_sample(SIZE, sample);
            simulate(&mut history, 6, [cpu, 10e-3]).1
        };
        assert_eq!(choices(11.5e-3, 7.8e-3), [true, true, false, false, false, false]);
        assert_eq!(choices(15e-3, 15e-3), [true, true, false, false, true, true]);
        assert_eq!(choices(25e-3, 25e-3), [true; 6]);
    }

    #[test]
    fn each_number_of_groups_is_timed_by_itself() {
        let mut history = ready();
        simulate(&mut history, 4, [1.0, 2e-3]);
        assert_eq!(history.verdict(Size { groups: 1000, ..SIZE }), Verdict::Untimed);
    }

    #[test]
    fn a_sample_moves_a_long_first_call_and_a_failure_holds_the_next_back() {
        let mut history = History::default();
        history.record_sample(SIZE, 1.7);
        assert!(history.verdict(SIZE).is_gpu());
        history.record_failure();
        assert!(matches!(history.verdict(SIZE), Verdict::NotWorthSetup { .. }));
    }
}
