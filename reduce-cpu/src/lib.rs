//! The CPU backend of `reducible`: threads over nodes of the tree, and vector lanes over leaves.
//!
//! `schedule` cuts an input into tasks, and `groups` does so for a job with many results. Each task takes a
//! `strategy`, whose inner loops are in `simd`. Those loops are compiled for each reducer, and reach the
//! backend as its [`Loops`].

mod groups;
mod loops;
mod schedule;
mod simd;
mod strategy;
mod tuning;

use reduce_core::Error;
use reduce_core::backend::{Backend, Groups, Job, Output, Stage};

pub use self::loops::Loops;
pub use self::simd::level::Level;
use self::strategy::{Walker, with_state};

/// Reduces host arrays in the caller's rayon pool, or else beside the library's own.
#[derive(Clone, Copy, Debug)]
pub struct Cpu(pub Level);

impl Backend for Cpu {
    /// The job's reducer has to come with the [`Loops`] for its kind of groups.
    unsafe fn run(&self, job: &Job, output: Output) -> Result<usize, Error> {
        let compiled: &dyn std::any::Any = job.reducer.compiled;
        let loops: &Loops = compiled.downcast_ref().expect("the job has the CPU's loops");
        let walker = Walker { level: self.0, reducer: job.reducer.host, node: loops.node };
        if !matches!(job.groups, Groups::Whole) {
            // SAFETY: passed on from the caller.
            return unsafe { groups::run(walker, &loops.groups, job, output) };
        }
        // SAFETY: the job is valid, and each result has its place in the output.
        unsafe {
            match job.stage {
                Stage::Finished => {
                    let (result, rows) = (output.reserve(1)?.address, job.host_rows(0..job.len, 0));
                    with_state(walker.reducer, |state| {
                        schedule::node(walker, &rows, state)?;
                        walker.reducer.finish(state, job.len > 0, result).check(None).map(|()| 1)
                    })
                }
                Stage::States { first_index, nodes } => {
                    let states = output.reserve(nodes.len())?;
                    for (number, node) in nodes.iter().enumerate() {
                        let range = node.start - first_index..node.end - first_index;
                        schedule::node(
                            walker,
                            &job.host_rows(range, node.start),
                            states.at(number),
                        )?;
                    }
                    Ok(nodes.len())
                }
            }
        }
    }
}

impl std::fmt::Display for Cpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "CPU ({})", self.0.name())
    }
}
