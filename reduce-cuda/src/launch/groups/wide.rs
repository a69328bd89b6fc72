//! Queues the kernels for the prefixes and windows that fit no block.

use reduce_core::Error;
use reduce_core::algebra::order::LEAF;

use super::grids::Common;
use super::per_row::DeviceCarry;
use super::walk::Course;
use crate::compile::parameters::{
    Address, CellNodes, GridScratch, GridSlice, Level, WidePrefixesParameters,
    WideWindowsParameters,
};
use crate::compile::plan::narrow;
use crate::compile::plan::wide::WidePlan;
use crate::launch::in_flight::{Launch, Work};
use crate::launch::kernel::ReducerKernel;

/// Queues the launch that builds the nodes, if any sequence may have one, and then the launch that finds the prefixes.
///
/// # Safety
///
/// As for `PerRowKernels::walk`, which has reserved the `scratch`.
pub unsafe fn prefixes(
    launch: &mut Launch,
    common: &Common,
    (plan, kernel): (&WidePlan, &ReducerKernel<WidePrefixesParameters>),
    (course, DeviceCarry { states: carry, goes_on }): (&Course, DeviceCarry),
    scratch: GridScratch,
) -> Result<(), Error> {
    let Course { walk, views: [groups, items, outputs, output_items], .. } = *course;
    let cells = plan.cells(launch.cuda.tuning(), walk.places as usize);
    let nodes = CellNodes { scratch, cells: cells.count as u64, depth: cells.depth };
    let work = Work {
        blocks: plan.blocks(cells.count),
        steps: walk.places as usize * 2 * LEAF,
        reducer: &common.profile.reducer,
    };
    let has_nodes = walk.len.value as usize > LEAF << cells.depth;
    [true, false].into_iter().filter(|&builds| has_nodes || !builds).try_for_each(|builds| {
        let (results, slice) = (common.results, GridSlice::default());
        let parameters = &mut WidePrefixesParameters {
            results,
            walk,
            nodes,
            carry,
            goes_on,
            builds,
            slice,
            groups,
            items,
            outputs,
            output_items,
        };
        // SAFETY: each cell has its nodes and its tickets, and the rest is passed on from the caller.
        unsafe { launch.run_grid(kernel, work, common.operands, parameters) }
    })
}

/// Queues a launch for each size of nodes, for one part of the windows after the other.
///
/// # Safety
///
/// As for `PerRowKernels::walk`, which has reserved the `states`.
pub unsafe fn windows(
    launch: &mut Launch,
    common: &Common,
    (plan, kernel): (&WidePlan, &ReducerKernel<WideWindowsParameters>),
    (course, width): (&Course, usize),
    states: Address,
) -> Result<(), Error> {
    let Course { walk, views: [groups, items, outputs, output_items], .. } = *course;
    let (places, windows) = (walk.places as usize, course.windows(width));
    let passes = plan.passes(launch.cuda.tuning(), places, width);
    let [mut halves, mut nodes, later] = [0, 1, 2].map(|number| (number * passes.nodes) as u64);
    let starts = places - (width - 1);
    for first in (0..starts).step_by(passes.places) {
        let end = starts.min(first + passes.places);
        for phase in (0..LEAF).step_by(passes.phases) {
            for size in (LEAF.ilog2()..=width.max(LEAF).ilog2()).map(|level| 1 << level) {
                let slots = passes.slots(end - first + (width / size * size).saturating_sub(size));
                let [first, end, size, places] =
                    [first, end, size, passes.states].map(|n| n as u64);
                let (phases, phase) = (narrow(passes.phases), narrow(phase));
                let level =
                    Level { first, end, size, phases, phase, states, places, halves, nodes, later };
                let (results, slice) = (common.results, GridSlice::default());
                let parameters = &mut WideWindowsParameters {
                    results,
                    walk,
                    windows,
                    level,
                    slice,
                    groups,
                    items,
                    outputs,
                    output_items,
                };
                let work = Work {
                    blocks: plan.blocks(slots),
                    steps: slots * 2 * LEAF,
                    reducer: &common.profile.reducer,
                };
                // SAFETY: each start that a window needs has a slot, and the rest is passed on from the caller.
                unsafe { launch.run_grid(kernel, work, common.operands, parameters) }?;
                (halves, nodes) = (nodes, halves);
            }
        }
    }
    Ok(())
}
