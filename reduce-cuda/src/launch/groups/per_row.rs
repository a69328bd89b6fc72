//! Launches the kernels for prefixes and windows.

use reduce_core::Error;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{Groups, Job, RawArray, Stage};

use super::grids::Common;
use super::walk::{Course, Surveyor};
use crate::compile::parameters::{
    Address, GridSlice, Level, PrefixesParameters, WideWindowsParameters, WindowsParameters,
};
use crate::compile::plan::narrow;
use crate::compile::plan::per_row::PerRowPlan;
use crate::compile::plan::prefixes::PrefixesPlan;
use crate::compile::plan::profile::Profile;
use crate::compile::plan::scratch_size::ScratchSize;
use crate::compile::plan::walk::widest;
use crate::compile::plan::windows::{Passes, WIDE_THREADS};
use crate::launch::cuda::Cuda;
use crate::launch::in_flight::{Launch, Work};
use crate::launch::kernel::ReducerKernel;
use crate::launch::kernel_sets::PerRowKernel;
use crate::launch::local_memory::Limit;

/// All kernels of a job for prefixes or windows.
pub struct PerRowKernels {
    kernel: &'static PerRowKernel,
    columns: usize,
    surveyor: Surveyor,
}

/// Where a scan finds the states before its rows, and whether it brings them up to date.
#[derive(Clone, Copy, Default)]
pub struct DeviceCarry {
    pub states: Address,
    pub goes_on: bool,
}

impl PerRowKernels {
    /// Finds or compiles the kernels for `job`. Without an `output`, it takes that to be aligned.
    pub fn load(
        cuda: &Cuda,
        job: &Job,
        profile: &Profile,
        output: Option<&RawArray>,
    ) -> Result<Self, Error> {
        if job.is_automatic
            && profile.reducer.can_fault
            && matches!(job.stage, Stage::Prefixes(prefixes) if prefixes.is_in_place)
        {
            return Err(Error::HostOnly(
                "it may panic, and the CPU could not repeat a scan in place".into(),
            ));
        }
        let (surveyor, sequences) = Surveyor::load(cuda, job)?;
        let is_wide = |array: &RawArray| {
            array.device.is_none() || array.address.addr().is_multiple_of(widest(array.item.size()))
        };
        let stage = (job.stage, job.arrays.iter().chain(output).all(is_wide));
        let plan = PerRowPlan::new(job.reducer.ty, profile, cuda.tuning(), sequences, stage);
        Ok(Self {
            kernel: cuda.context.kernels.per_row(job.reducer.ty, plan)?,
            columns: plan.walk().columns,
            surveyor,
        })
    }

    /// Fails if `limit` does not allow the kernel that reduces.
    pub fn admit(&self, limit: Limit) -> Result<(), Error> {
        match self.kernel {
            PerRowKernel::Prefixes(_, kernel) => kernel.reservation,
            PerRowKernel::Windows(_, kernel) => kernel.reservation,
            PerRowKernel::WideWindows(kernel) => kernel.reservation,
        }
        .admit(limit)
    }

    /// Queues all kernels of a job that lies on the GPU, and follows no earlier rows.
    ///
    /// # Safety
    ///
    /// The kernels and `common` are those of the job. It has a result, or offsets or keys to check.
    pub unsafe fn start(&self, launch: &mut Launch, common: &Common) -> Result<(), Error> {
        let job = common.job;
        let width = if let Stage::Windows(width) = job.stage { Some(width) } else { None };
        // SAFETY: passed on from the caller.
        unsafe {
            let course = self.surveyor.start(launch, common, self.columns)?;
            if job.len >= width.unwrap_or(1) || matches!(job.groups, Groups::Axes(_)) {
                self.walk(launch, common, &course, DeviceCarry::default())?;
            }
        }
        Ok(())
    }

    /// Reserves the working memory for a course, and so for any shorter one. Returns the addresses of the board
    /// and of the spilled states.
    pub fn reserve(
        &self,
        launch: &mut Launch,
        common: &Common,
        course: &Course,
    ) -> Result<[Address; 2], Error> {
        let (tuning, places) = (launch.cuda.tuning(), course.walk.places as usize);
        let (board, spilled) = match (self.kernel, common.job.stage) {
            (PerRowKernel::Prefixes(plan, _), _) => {
                let blocks = plan.grid(&course.walk, 0, 0).1;
                let spilled = plan
                    .block_bytes()
                    .map(|bytes| bytes * blocks.min(spilling_blocks(launch.cuda, plan)));
                (plan.board_bytes(&course.walk), spilled.unwrap_or(0))
            }
            (PerRowKernel::WideWindows(_), Stage::Windows(width)) => {
                let passes = Passes::new(common.profile, tuning, places, width);
                (
                    None,
                    (2 * passes.slots(passes.places + width) + passes.slots(passes.places))
                        * common.profile.state_bytes,
                )
            }
            _ => (None, 0),
        };
        let board = board.map(|node_bytes| {
            launch.scratch.for_grid(ScratchSize {
                nodes: 1,
                node_bytes,
                tickets: 0,
                total_bytes: 0,
            })
        });
        Ok([
            board.transpose()?.map_or(0, |scratch| scratch.nodes),
            launch.scratch.spilled.reserve(spilled)?,
        ])
    }

    /// Queues the kernel that reduces, for a course with at least one place.
    ///
    /// # Safety
    ///
    /// The kernels and `common` are those of the job, and the course lies in its rows and its results. Any carry
    /// has the states before the course, which lies within one node that may follow them.
    pub unsafe fn walk(
        &self,
        launch: &mut Launch,
        common: &Common,
        course: &Course,
        carry: DeviceCarry,
    ) -> Result<(), Error> {
        let [board, spilled] = self.reserve(launch, common, course)?;
        let (Course { walk, views: [groups, items, outputs, output_items], .. }, results) =
            (*course, common.results);
        let (places, slice) = (walk.places as usize, GridSlice::default());
        // A prefix or a window takes a push and a merge for each level, at most.
        let work = |blocks| Work {
            blocks,
            steps: places * self.columns * 2 * LEAF,
            reducer: &common.profile.reducer,
        };
        // SAFETY: the scratch has room, and the rest is passed on from the caller.
        unsafe {
            match (self.kernel, common.job.stage) {
                (PerRowKernel::Prefixes(plan, kernel), _) => {
                    let ahead =
                        if course.is_dense { launch.cuda.tuning().scan_ahead_bytes } else { 0 };
                    let (tiling, blocks) = plan.grid(&walk, common.profile.row_bytes(), ahead);
                    plan.board_bytes(&walk).map_or(Ok(()), |bytes| launch.clear(board, bytes))?;
                    let (block_nodes, DeviceCarry { states: carry, goes_on }) = (spilled, carry);
                    let parameters = &mut PrefixesParameters {
                        results,
                        walk,
                        tiling,
                        board,
                        block_nodes,
                        carry,
                        goes_on,
                        slice,
                        groups,
                        items,
                        outputs,
                        output_items,
                    };
                    launch.run_grid_within(
                        spilling_blocks(launch.cuda, plan),
                        kernel,
                        work(blocks),
                        common.operands,
                        parameters,
                    )
                }
                (PerRowKernel::Windows(plan, kernel), Stage::Windows(width)) => {
                    let windows = course.windows(width);
                    let parameters = &mut WindowsParameters {
                        results,
                        walk,
                        windows,
                        slice,
                        groups,
                        items,
                        outputs,
                        output_items,
                    };
                    launch.run_grid(
                        kernel,
                        work(plan.blocks(places, width)),
                        common.operands,
                        parameters,
                    )
                }
                (PerRowKernel::WideWindows(kernel), Stage::Windows(width)) => {
                    wide_windows(launch, common, kernel, (course, width), spilled)
                }
                _ => unreachable!("the kernels were loaded for this stage"),
            }
        }
    }
}

/// The most blocks of one launch, which have room for their nodes.
fn spilling_blocks(cuda: &Cuda, plan: &PrefixesPlan) -> usize {
    plan.block_bytes().map_or(usize::MAX, |bytes| (cuda.tuning().spilled_bytes / bytes).max(1))
}

/// Queues a launch for each size of nodes, for one part of the windows after the other.
///
/// # Safety
///
/// As for [`PerRowKernels::walk`], which has reserved the `spilled` states.
unsafe fn wide_windows(
    launch: &mut Launch,
    common: &Common,
    kernel: &ReducerKernel<WideWindowsParameters>,
    (course, width): (&Course, usize),
    spilled: Address,
) -> Result<(), Error> {
    let Course { walk, views: [groups, items, outputs, output_items], .. } = *course;
    let (places, windows) = (walk.places as usize, course.windows(width));
    let passes = Passes::new(common.profile, launch.cuda.tuning(), places, width);
    let node_bytes = passes.slots(passes.places + width) * common.profile.state_bytes;
    let [mut halves, mut nodes, later] =
        [0, 1, 2].map(|number| spilled + (number * node_bytes) as u64);
    let starts = places - (width - 1);
    for first in (0..starts).step_by(passes.places) {
        let end = starts.min(first + passes.places);
        for phase in (0..LEAF).step_by(passes.phases) {
            for size in (LEAF.ilog2()..=width.max(LEAF).ilog2()).map(|level| 1 << level) {
                let slots = passes.slots(end - first + (width / size * size).saturating_sub(size));
                let (first, end, size, phases, phase) =
                    (first as u64, end as u64, size as u64, narrow(passes.phases), narrow(phase));
                let level = Level { first, end, size, phases, phase, halves, nodes, later };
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
                    blocks: slots.div_ceil(WIDE_THREADS),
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
