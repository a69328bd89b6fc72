//! Sets up the parameters and the grids of the kernels for groups whose members are all tallies.

use reduce_core::Error;
use reduce_core::backend::RawArray;
use reduce_core::shape::Axes;

use super::grids::{Common, Segments};
use crate::compile::parameters::{
    GridScratch, GridSlice, TallyAxesParameters, TallyKeysParameters, TallySegmentsParameters, View,
};
use crate::compile::plan::narrow;
use crate::compile::plan::scratch_size::ScratchSize;
use crate::compile::plan::tallies::TablePlan;
use crate::launch::in_flight::{Launch, Work};
use crate::launch::kernel::{Operands, ReducerKernel};
use crate::launch::kernel_sets::Surveyed;
use crate::memory::transfer;

/// The most blocks of a grid. Those are as many as the GPU holds at once, unless a watchdog needs them to be short.
fn most_blocks<P>(launch: &Launch, plan: &TablePlan, kernel: &ReducerKernel<P>) -> usize {
    if plan.is_sliced {
        usize::MAX
    } else {
        kernel.resident * launch.cuda.context.gpu.multiprocessors
    }
}

/// The work of so many `blocks` on so many `rows`.
fn work<'a>(common: &Common<'a>, blocks: usize, rows: usize) -> Work<'a> {
    Work { blocks, steps: rows, reducer: &common.profile.reducer }
}

/// Makes room for so many totals and tickets. Beside each ticket lies a flag for faults.
fn scratch_for(
    launch: &mut Launch,
    plan: &TablePlan,
    totals: usize,
    tickets: usize,
) -> Result<GridScratch, Error> {
    let total_bytes = totals * plan.total_bytes();
    launch.scratch.for_grid(ScratchSize {
        nodes: 0,
        node_bytes: 0,
        tickets: 2 * tickets,
        total_bytes,
    })
}

/// Queues the kernel for axes.
///
/// # Safety
///
/// The kernel and `common` are those of the job, and the axes lie in its arrays.
pub unsafe fn axes(
    launch: &mut Launch,
    common: &Common,
    (plan, kernel): (&TablePlan, &ReducerKernel<TallyAxesParameters>),
    axes: &Axes,
) -> Result<(), Error> {
    let most = most_blocks(launch, plan, kernel);
    let shape = plan.of_axes(axes, most);
    let (sets, is_split) = (shape.sets.value as usize, usize::from(shape.parts > 1));
    let parameters = &mut TallyAxesParameters {
        slice: GridSlice::default(),
        results: common.results,
        shape,
        scratch: scratch_for(launch, plan, is_split * axes.groups().count(), is_split * sets)?,
        groups: View::new(axes.groups()),
        items: View::new(axes.items()),
        outputs: View::new(axes.results()),
    };
    let work = work(
        common,
        most.min(sets * shape.parts as usize),
        axes.groups().count() * axes.items().count(),
    );
    // SAFETY: split groups have a total each and a ticket for each set. The rest is passed on from the caller.
    unsafe { launch.run_grid(kernel, work, common.operands, parameters) }
}

/// Queues the survey of the offsets, and then the kernel for segments.
///
/// # Safety
///
/// The kernels and `common` are those of the job, and `segments` has its rows.
pub unsafe fn segments(
    launch: &mut Launch,
    common: &Common,
    (plan, kernels): (&TablePlan, &Surveyed<TallySegmentsParameters>),
    &Segments { ref input, offsets, order }: &Segments,
) -> Result<(), Error> {
    // SAFETY: each share has a total and a ticket, and the kernel reads no row unless the survey has found every offset within the rows.
    unsafe {
        let (shares, starts) = kernels.start_survey(launch, common, offsets)?;
        let parameters = &mut TallySegmentsParameters {
            slice: GridSlice::default(),
            results: common.results,
            offsets,
            order,
            starts,
            shares: shares as u64,
            scratch: scratch_for(launch, plan, shares, shares)?,
            usual_copies: narrow(
                plan.copies_for(common.job.len / (offsets.segments as usize).max(1)),
            ),
        };
        let work =
            work(common, most_blocks(launch, plan, &kernels.reduce).min(shares), common.job.len);
        launch.run_grid(&kernels.reduce, work, Operands { input, ..common.operands }, parameters)
    }
}

/// Queues the kernel for `count` keys.
///
/// # Safety
///
/// The kernel and `common` are those of the job.
pub unsafe fn keys(
    launch: &mut Launch,
    common: &Common,
    (plan, kernel): (&TablePlan, &ReducerKernel<TallyKeysParameters>),
    (keys, count): (&RawArray, usize),
) -> Result<(), Error> {
    assert!(keys.len == common.job.len);
    let (copies, each) = plan.of_keys(keys.len, count, most_blocks(launch, plan, kernel));
    let parameters = &mut TallyKeysParameters {
        slice: GridSlice::default(),
        results: common.results,
        keys: transfer::address(keys),
        len: keys.len as u64,
        each: each as u64,
        scratch: scratch_for(launch, plan, count, 1)?,
        count: narrow(count),
        copies: narrow(copies),
    };
    let work = work(common, keys.len.div_ceil(each).max(1), keys.len);
    // SAFETY: each key has a total and an entry for each copy. The rest is passed on from the caller.
    unsafe { launch.run_grid(kernel, work, common.operands, parameters) }
}
