//! Launches the kernel for long contiguous groups, each of which is reduced as a whole array is.

use reduce_core::Error;
use reduce_core::backend::Job;
use reduce_core::shape::Axes;

use super::common::Common;
use crate::compile::parameters::{ContiguousParameters, GridSlice, View, dimensions_of};
use crate::compile::plan::contiguous::stretch;
use crate::compile::plan::narrow;
use crate::compile::plan::sequence::Extent;
use crate::launch::cuda::Cuda;
use crate::launch::in_flight::Launch;
use crate::launch::input::is_skewed;
use crate::launch::kernel_cache::{Cached, SequenceKernel};
use crate::launch::sliced::Work;

/// Finds or compiles the kernel for these `axes` of `job`.
pub fn kernel(cuda: &Cuda, job: &Job, axes: &Axes) -> Cached<SequenceKernel<ContiguousParameters>> {
    let outer = axes.items().dimensions().iter().rev().skip(1);
    let strides = axes.groups().dimensions().iter().chain(outer).filter(|d| d.len > 1);
    let strides = strides.map(|dimension| dimension.stride.unsigned_abs());
    let steps = strides.fold(axes.groups().offset(), |all, stride| all | stride);
    let skewed = job.arrays.iter().any(|array| is_skewed(array, steps));
    cuda.context.kernels.contiguous(job.reducer.ty, cuda.variant(skewed, dimensions_of(axes)))
}

/// Queues the kernel.
///
/// # Safety
///
/// The kernel and `common` are those of the job, and the axes lie in its arrays.
pub unsafe fn start(
    launch: &mut Launch,
    common: &Common,
    SequenceKernel { reduce, plan, reducer, .. }: &SequenceKernel<ContiguousParameters>,
    axes: &Axes,
) -> Result<(), Error> {
    let (count, len) = (axes.groups().count(), axes.items().count());
    let extent = Extent { sequences: count, len, stretch: stretch(axes) };
    let grid = plan.grid(extent, launch.cuda.context.gpu.multiprocessors, reduce.resident);
    let parameters = &mut ContiguousParameters {
        results: common.results,
        len: len as u64,
        run: narrow(grid.run),
        blocks: narrow(grid.blocks),
        scratch: launch.scratch.for_grid(grid.scratch.times(count))?,
        group_nodes: grid.scratch.nodes as u64,
        group_tickets: grid.scratch.tickets as u64,
        group_totals: (grid.scratch.total_bytes / size_of::<u32>()) as u64,
        slice: GridSlice::default(),
        groups: View::new(axes.groups()),
        items: View::new(axes.items()),
        outputs: View::new(axes.results()),
    };
    let work = Work { blocks: count * grid.blocks, steps: count * len, reducer };
    // SAFETY: the scratch has room for each group's blocks, and the rest is passed on from the caller.
    unsafe { launch.run_grid(reduce, work, common.operands, parameters) }
}
