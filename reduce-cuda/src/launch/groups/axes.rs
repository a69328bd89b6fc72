//! Launches the kernel for equally long groups in any layout.

use reduce_core::Error;
use reduce_core::shape::Axes;

use super::common::Common;
use crate::compile::parameters::{AxesParameters, GridSlice, View};
use crate::compile::plan::scratch_size::ScratchSize;
use crate::launch::in_flight::Launch;
use crate::launch::kernel_cache::AxesKernel;
use crate::launch::sliced::Work;

/// Queues the kernel.
///
/// # Safety
///
/// The kernel and `common` are those of the job, and the axes lie in its arrays.
pub unsafe fn start(
    launch: &mut Launch,
    common: &Common,
    kernel: &AxesKernel,
    axes: &Axes,
) -> Result<(), Error> {
    let (cuda, profile) = (launch.cuda, common.profile);
    let (shape, blocks) =
        kernel.plan.grid(profile, cuda.tuning(), axes, cuda.context.gpu.multiprocessors);
    let nodes = if shape.pieces > 1 { (shape.groups * shape.pieces) as usize } else { 0 };
    let parameters = &mut AxesParameters {
        results: common.results,
        shape,
        scratch: launch.scratch.for_grid(ScratchSize::of_pieces(nodes, profile.state_bytes))?,
        slice: GridSlice::default(),
        groups: View::new(axes.groups()),
        items: View::new(axes.items()),
        outputs: View::new(axes.results()),
    };
    let steps = axes.groups().count().saturating_mul(axes.items().count() + 1);
    let work = Work { blocks, steps, reducer: &profile.reducer };
    // SAFETY: the scratch has a place for each piece, and the rest is passed on from the caller.
    unsafe { launch.run_grid(&kernel.reduce, work, common.operands, parameters) }
}
