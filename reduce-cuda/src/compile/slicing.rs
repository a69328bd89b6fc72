//! Cuts a grid into launches that a display's watchdog allows.
//!
//! A GPU with a display ends all CUDA work of a process whose launch runs too long: after 2 s on Windows.
//! No block of our kernels waits for a later one, and they meet only through memory. So a grid can
//! be launched in *slices* of consecutive blocks, and builds the same tree.

use std::time::Duration;

/// How a grid is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slicing {
    /// The grid is one launch.
    Off,
    /// The grid is cut into launches of about this time.
    Timed(Duration),
    /// The grid is cut into launches of so many blocks, so that a short input can test sliced kernels.
    Blocks(usize),
}

impl Slicing {
    /// The slicing for a GPU with a watchdog. Later items may take 40 times as long as those that were
    /// timed, and the display gets its turn 20 times a second.
    pub const WATCHDOG: Self = Self::Timed(Duration::from_millis(50));
}

/// The instructions that the slowest multiprocessor runs in a second, summed over its threads. On a
/// consumer GPU, it does two `f64` operations in a cycle.
const MIN_INSTRUCTIONS_PER_SECOND: f64 = 1e9;

/// A short slice says little about a long one, so each is at most this many times the last.
const MAX_GROWTH: usize = 16;

/// A grid that is to be cut.
#[derive(Clone, Copy)]
pub struct Workload {
    pub blocks: usize,
    /// A rough count of all its instructions, unless the code has a loop, whose turns are unknown.
    pub instructions: Option<usize>,
    pub multiprocessors: usize,
    /// The blocks that a multiprocessor holds at once.
    pub resident: usize,
}

impl Slicing {
    /// The blocks of a slice before any has been timed: those that surely end in time, and at least those
    /// that run at once.
    ///
    /// Earlier calls are no guide, because a captured value can make the same kernel far slower.
    pub(crate) fn first_slice(self, workload: Workload) -> usize {
        let Workload { blocks, instructions, multiprocessors, resident } = workload;
        match self {
            Self::Off => blocks,
            Self::Blocks(blocks) => blocks,
            Self::Timed(time) => {
                let budget =
                    time.as_secs_f64() * MIN_INSTRUCTIONS_PER_SECOND * multiprocessors as f64;
                let share = instructions.map_or(0.0, |all| budget / all.max(1) as f64);
                ((share * blocks as f64) as usize).max(multiprocessors * resident)
            }
        }
    }

    /// The blocks of the slice after one of `blocks` that `took` so long.
    pub(crate) fn next_slice(self, workload: Workload, blocks: usize, took: Duration) -> usize {
        let Self::Timed(time) = self else { return blocks };
        let fitting = (blocks as f64 * time.div_duration_f64(took)) as usize;
        // With fewer blocks than multiprocessors, a launch would end no sooner.
        fitting.min(blocks * MAX_GROWTH).max(workload.multiprocessors)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRID: Workload =
        Workload { blocks: 1 << 20, instructions: None, multiprocessors: 40, resident: 4 };

    /// The times of the launches, where a block takes `nanos` by its number.
    fn launches(nanos: impl Fn(usize) -> u64) -> Vec<Duration> {
        let (mut first, mut blocks, mut times) = (0, Slicing::WATCHDOG.first_slice(GRID), vec![]);
        while first < GRID.blocks {
            let slice = first..GRID.blocks.min(first + blocks);
            let took = Duration::from_nanos(10_000 + slice.map(&nanos).sum::<u64>());
            (first, blocks) = (first + blocks, Slicing::WATCHDOG.next_slice(GRID, blocks, took));
            times.push(took);
        }
        times
    }

    #[test]
    fn launches_settle_at_the_time_that_is_asked_for() {
        let times = launches(|_| 10_000);
        assert!(times.iter().all(|time| time.as_millis() <= 50) && times.len() < 220, "{times:?}");
    }

    #[test]
    fn light_work_takes_few_launches() {
        assert_eq!(launches(|_| 1).len(), 5);
        let counted = Workload { instructions: Some(1 << 30), ..GRID };
        assert!(Slicing::WATCHDOG.first_slice(counted) >= GRID.blocks);
    }

    #[test]
    fn items_that_get_thirty_times_slower_stay_within_two_seconds() {
        let times = launches(|block| if block < 300_000 { 1000 } else { 30_000 });
        assert!(times.iter().all(|time| time.as_secs() < 2), "{times:?}");
    }
}
