//! Finds the offsets of the runs of equal keys.

use reduce_core::Error;
use reduce_core::backend::RawArray;

use super::{Groups, Picker};
use crate::compile::parameters::{
    GridSlice, ListRunsParameters, MarkRunsParameters, Marks, Numbers,
};
use crate::compile::plan::WARP;
use crate::compile::plan::find::FindPlan;
use crate::launch::in_flight::{Launch, Work};
use crate::launch::local_memory::Limit;
use crate::launch::report::check_fault;
use crate::memory::transfer;

/// # Safety
///
/// The picker's input lies on the GPU, and the plan is its own.
pub(super) unsafe fn find(
    launch: &mut Launch,
    picker: &Picker,
    plan: FindPlan,
) -> Result<Groups, Error> {
    let (&Picker { job, profile, operands, status }, cuda) = (picker, launch.cuda);
    let kernels = cuda.context.kernels.runs(job.reducer.ty, plan)?;
    kernels.mark.reservation.admit(Limit::of(job))?;
    let (each, blocks) = plan.grid(job.len, 0);
    let mut counts = vec![0_u64; blocks];
    let parts = launch
        .scratch
        .partition
        .reserve_parts([job.len.div_ceil(WARP) * size_of::<u32>(), size_of_val(&counts[..])])?;
    let marks = Marks { words: parts[0], counts: parts[1], len: job.len as u64, each: each as u64 };
    // SAFETY: there is a bit for each row and a count for each block, and then an offset for each run and one more.
    unsafe {
        let work = Work { blocks, steps: job.len, reducer: &profile.reducer };
        launch.run_grid(
            &kernels.mark,
            work,
            operands,
            &mut MarkRunsParameters { status, marks, slice: GridSlice::default() },
        )?;
        transfer::download(&cuda.stream, marks.counts, RawArray::on_host(&raw mut counts[..]))?;
        check_fault(launch.scratch.fault())?;
        let (count, bytes) = (counts.iter().sum::<u64>() as usize, plan.label.size());
        let offsets = launch.scratch.starts.reserve((count + 1) * bytes)?;
        launch.run(&kernels.list, blocks, &ListRunsParameters { marks, offsets })?;
        let rows = Numbers { address: offsets, bytes: bytes as u64 };
        Ok(Groups { integers: (offsets, plan.label, count + 1), count, rows, pick: &kernels.pick })
    }
}
