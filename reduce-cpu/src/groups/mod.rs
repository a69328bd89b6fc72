//! Jobs with many groups.
//!
//! `axes` cuts equally long groups into tasks. Each task goes `across` them, with a group in each vector
//! lane, or `along` one after the other, unless they are columns that can be `swept`. If each array has a layout of its own, `mixed` and `placed` read them. `segments` goes along, and `keys` keeps tables or open
//! `leaves`, or else makes segments.

mod across;
mod along;
mod axes;
mod gather;
mod keys;
mod leaves;
mod mixed;
pub mod partition;
pub mod placed;
pub mod results;
pub mod segments;
mod swept;

use reduce_core::Error;
use reduce_core::backend::{Groups, Job, Output};
use reduce_core::shape::Integers;
use reduce_core::shape::table::RawRows;

pub use self::axes::AxesLoops;
pub use self::keys::{KeyLoops, cover};
use self::partition::Keyed;
use self::results::Results;
use self::segments::SegmentsFn;
pub use self::segments::segments_loop;
use crate::find::FindLoops;
use crate::selection::KeysFn;
use crate::sequences::{PrefixLoops, WindowLoops};
use crate::strategy::Walker;

/// The loops for one kind of groups.
pub enum GroupLoops {
    None,
    Axes(AxesLoops),
    Segments(SegmentsFn),
    Keys(KeyLoops),
    Prefixes(PrefixLoops),
    Windows(WindowLoops),
    Selection(KeysFn),
    Find(FindLoops),
}

/// What every task of one job works with. The rows are those of the walker's table, and the results have
/// the type of its output.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub walker: Walker<'a>,
    pub rows: &'a RawRows<'a>,
    pub results: &'a Results<'a>,
}

/// Runs a job with many results.
///
/// # Safety
///
/// As for `Backend::run`. The walker and the loops were made for the job's reducer.
pub unsafe fn run(
    walker: Walker,
    loops: &GroupLoops,
    job: &Job,
    output: Output,
) -> Result<usize, Error> {
    // SAFETY: the job is valid, and its arrays lie on the host.
    let (rows, integers) =
        unsafe { (job.host_rows(0..job.len, 0), job.integers().map(|array| Integers::new(array))) };
    let count = job.result_count().expect("each group has one result");
    let results = Results::new(output.reserve(count)?);
    let context = &Context { walker, rows: &rows, results: &results };
    // SAFETY: passed on from the caller. There is a result for each group.
    unsafe {
        match (job.groups, loops, integers) {
            (Groups::Axes(axes), GroupLoops::Axes(loops), _) => {
                axes::reduce(context, loops, (job.arrays, axes))
            }
            (Groups::Segments(_), &GroupLoops::Segments(each), Some(offsets)) => {
                segments::reduce(context, each, offsets)
            }
            (Groups::Keys(..), GroupLoops::Keys(loops), Some(keys)) => {
                keys::reduce(&Keyed::new(context, job, keys), loops)
            }
            _ => panic!("the job has the loops for another kind of groups"),
        }
    }?;
    results.check().map(|()| count)
}
