//! Queues the kernels for groups whose state is split into strands.

use reduce_core::Error;
use reduce_core::algebra::order::LEAF;
use reduce_core::shape::Axes;

use super::grids::{Common, Segments};
use crate::compile::parameters::{GridSlice, StrandScratch, StrandSegmentsParameters, Stretches};
use crate::compile::strands::Strands;
use crate::launch::chains;
use crate::launch::in_flight::{Launch, Work};
use crate::launch::kernel_sets::Surveyed;
use crate::launch::strands::{Extent, StrandAxes};

/// Queues the kernel for `axes`, or else for the whole input.
///
/// # Safety
///
/// The kernel and `common` are those of the job, and the axes lie in its arrays.
pub unsafe fn axes(
    launch: &mut Launch,
    common: &Common,
    kernel: StrandAxes,
    axes: Option<&Axes>,
) -> Result<(), Error> {
    let Common { job, operands, results, .. } = *common;
    let extent = axes
        .map_or(Extent::Sequence { len: job.len, first_index: 0, first_position: 0 }, Extent::Axes);
    let scratch = launch.scratch.for_grid(kernel.scratch_size(launch.cuda, extent))?;
    // SAFETY: passed on from the caller. A thread looks for its stretch at the start of a leaf.
    unsafe {
        let stretches = if job.chains.is_empty() {
            Stretches::default()
        } else {
            chains::stretches(launch, job, LEAF)?
        };
        kernel.start(launch, operands, extent, (scratch, stretches), results)
    }
}

/// Queues the survey of the offsets, and then the kernel for segments.
///
/// # Safety
///
/// The kernels and `common` are those of the job, and `segments` has its rows.
pub unsafe fn segments(
    launch: &mut Launch,
    common: &Common,
    (strands, kernels): (&Strands, &Surveyed<StrandSegmentsParameters>),
    &Segments { offsets, order, .. }: &Segments,
) -> Result<(), Error> {
    let Common { job, operands, results, .. } = *common;
    let (places, size) = strands.scratch_for(kernels.plan.nodes(job.len));
    let scratch = StrandScratch { scratch: launch.scratch.for_grid(size)?, places };
    // SAFETY: the scratch has room, and the kernel reads no row unless the survey has found every offset within the rows.
    unsafe {
        let (shares, starts) = kernels.start_survey(launch, common, offsets)?;
        let work = Work {
            blocks: strands.blocks_for(shares),
            steps: job.len + offsets.segments as usize,
            reducer: &strands.reducer,
        };
        let (shares, slice) = (shares as u64, GridSlice::default());
        let parameters = &mut StrandSegmentsParameters {
            results,
            offsets,
            order,
            starts,
            shares,
            scratch,
            slice,
        };
        launch.run_grid(&kernels.reduce, work, operands, parameters)
    }
}
