//! The CPU backend of `reducible`: threads over nodes of the tree, and vector lanes over leaves.
//!
//! `schedule` cuts an input into tasks, `chains` reads one that lies in parts, and `groups` shares out a job with many results. `sequences` has
//! prefixes and windows, and `selection` the best items and quantiles. `find` makes groups of any keys.
//! Each task takes a
//! `strategy`, whose inner loops are in `simd`. Those loops are compiled for each reducer, and reach the
//! backend as its [`Loops`].

mod chains;
mod find;
mod groups;
mod loops;
mod schedule;
mod selection;
mod sequences;
mod simd;
mod strategy;
mod tuning;

use reduce_core::Error;
use reduce_core::backend::{
    Backend, Continued, Covered, ErasedReducer, Finished, Found, Grouped, Groups, Job, Output,
    Stage,
};
use reduce_core::host::is_short;
use reduce_core::shape::table::RawRows;

pub use self::loops::Loops;
pub use self::simd::level::Level;
use self::strategy::{Walker, with_state};

/// Reduces host arrays in the caller's rayon pool, or else beside the library's own.
#[derive(Clone, Copy, Debug)]
pub struct Cpu(pub Level);

impl Cpu {
    /// Reduces and finishes a whole input on the calling thread, with less set-up than a job takes. It gives
    /// `None` for an input that is worth more threads.
    ///
    /// # Safety
    ///
    /// The reducer comes with the [`Loops`] for a whole input, the rows are those of its table, and `output`
    /// has room for its output.
    #[inline(always)]
    pub unsafe fn run_short(
        &self,
        reducer: &ErasedReducer,
        rows: &RawRows,
        output: *mut u8,
    ) -> Option<Finished> {
        let len = rows.count();
        is_short(len, reducer.host.row_bytes()).then(|| {
            let walker =
                Walker { level: self.0, reducer: reducer.host, node: loops_of(reducer).node };
            // SAFETY: passed on from the caller.
            with_state(walker.reducer, |state| unsafe {
                walker.node(rows, 0..len, state);
                walker.reducer.finish(state, len > 0, output)
            })
        })
    }
}

#[inline(always)]
fn loops_of(reducer: &ErasedReducer) -> &'static Loops {
    let compiled: &dyn std::any::Any = reducer.compiled;
    compiled.downcast_ref().expect("the reducer comes with the CPU's loops")
}

impl Backend for Cpu {
    /// The job's reducer has to come with the [`Loops`] for its kind of groups.
    unsafe fn run(&self, job: &Job, output: Output) -> Result<usize, Error> {
        let loops = loops_of(&job.reducer);
        let walker = Walker { level: self.0, reducer: job.reducer.host, node: loops.node };
        // SAFETY: the job is valid, and each result has its place in the output.
        unsafe {
            let is_node = matches!(
                (job.groups, job.stage),
                (Groups::Whole, Stage::Finished | Stage::States { .. })
            );
            match job.stage {
                _ if !is_node && !job.chains.is_empty() => {
                    job.with_joined(|job| self.run(job, output))
                }
                Stage::Select(wanted) => selection::run(walker, &loops.groups, job, wanted, output),
                Stage::Prefixes(_) | Stage::Windows(_) => {
                    sequences::run(walker, &loops.groups, job, output)
                }
                _ if !matches!(job.groups, Groups::Whole) => {
                    groups::run(walker, &loops.groups, job, output)
                }
                Stage::Finished => {
                    let result = output.reserve(1)?.address;
                    with_state(walker.reducer, |state| {
                        schedule::node_of_job(walker, job, 0..job.len, 0, state)?;
                        walker.reducer.finish(state, job.len > 0, result).check(None).map(|()| 1)
                    })
                }
                Stage::States { first_index, nodes } => {
                    let states = output.reserve(nodes.len())?;
                    for (number, node) in nodes.iter().enumerate() {
                        let range = node.start - first_index..node.end - first_index;
                        schedule::node_of_job(walker, job, range, node.start, states.at(number))?;
                    }
                    Ok(nodes.len())
                }
            }
        }
    }

    unsafe fn find(&self, job: &Job, grouped: Grouped) -> Result<Found, Error> {
        // SAFETY: passed on from the caller. The loops were made for the picker.
        unsafe {
            job.with_joined(|job| find::run(self.0, &loops_of(&job.reducer).groups, job, grouped))
        }
    }

    unsafe fn cover(&self, job: &Job, continued: Continued) -> Result<Covered, Error> {
        let loops = loops_of(&job.reducer);
        let walker = Walker { level: self.0, reducer: job.reducer.host, node: loops.node };
        // SAFETY: passed on from the caller.
        unsafe { job.with_joined(|job| groups::cover(walker, &loops.groups, job, continued)) }
    }
}

impl std::fmt::Display for Cpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "CPU ({})", self.0.name())
    }
}
