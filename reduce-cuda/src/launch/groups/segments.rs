//! Launches the kernels for groups of consecutive rows: the survey of the offsets, and then the reduction.

use reduce_core::Error;

use super::common::Common;
use crate::compile::parameters::{
    Address, GridSlice, Input, Offsets, SegmentsParameters, Start, SurveyParameters,
};
use crate::compile::plan::scratch_size::ScratchSize;
use crate::compile::plan::segments::{SURVEY_CHECKED, SURVEY_THREADS};
use crate::launch::in_flight::Launch;
use crate::launch::kernel::Operands;
use crate::launch::kernel_cache::SegmentsKernels;
use crate::launch::sliced::Work;

/// Rows that lie segment by segment, or whose positions do.
pub struct Segments {
    pub input: Input,
    pub offsets: Offsets,
    /// The address of each row's position, in the offsets' type, or 0 if the rows themselves are in order.
    pub order: Address,
}

/// Queues both kernels.
///
/// # Safety
///
/// The kernels and `common` are those of the job, and `segments` has its rows.
pub unsafe fn start(
    launch: &mut Launch,
    common: &Common,
    SegmentsKernels { plan, survey, reduce }: &SegmentsKernels,
    Segments { input, offsets, order }: &Segments,
) -> Result<(), Error> {
    let (len, count) = (common.job.len, offsets.segments as usize);
    let blocks = plan.blocks(len, count);
    let starts = launch.scratch.starts.reserve((blocks + 1) * size_of::<Start>())?;
    let scratch = launch
        .scratch
        .for_grid(ScratchSize::of_pieces(plan.nodes(len), common.profile.state_bytes))?;

    let (results, offsets, order) = (common.results, *offsets, *order);
    let threads = (blocks + 1).max((count + 1).div_ceil(SURVEY_CHECKED));
    let parameters = &SurveyParameters {
        offsets,
        len: len as u64,
        starts,
        blocks: blocks as u64,
        status: results.status,
    };
    // SAFETY: there is room for a start for each block and one more.
    unsafe { launch.run(survey, threads.div_ceil(SURVEY_THREADS), parameters) }?;

    let work = Work { blocks, steps: len + count, reducer: &common.profile.reducer };
    let parameters = &mut SegmentsParameters {
        results,
        offsets,
        order,
        starts,
        scratch,
        slice: GridSlice::default(),
    };
    // SAFETY: the scratch has room, and the kernel reads no row unless the survey has found every offset
    // within the rows.
    unsafe { launch.run_grid(reduce, work, Operands { input, ..common.operands }, parameters) }
}
