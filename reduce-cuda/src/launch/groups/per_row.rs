//! Launches the kernels for prefixes and windows.

use reduce_core::Error;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{Groups, Job, RawArray, Stage};

use super::grids::Common;
use super::walk::{Course, Surveyor};
use super::wide;
use crate::compile::parameters::{
    Address, GridScratch, GridSlice, PrefixesParameters, WindowsParameters,
};
use crate::compile::plan::per_row::PerRowPlan;
use crate::compile::plan::profile::Profile;
use crate::compile::plan::scratch_size::ScratchSize;
use crate::compile::plan::walk::widest;
use crate::compile::strands::{CarryLayout, Strands, Written};
use crate::launch::cuda::Cuda;
use crate::launch::in_flight::{Launch, Work};
use crate::launch::kernel_sets::PerRowKernel;
use crate::launch::local_memory::Limit;

/// All kernels of a job for prefixes or windows.
pub struct PerRowKernels {
    kernel: &'static PerRowKernel,
    columns: usize,
    /// The strands that the threads have.
    strands: Option<&'static Strands>,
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
        let (reducer, cache) = (job.reducer.ty, &cuda.context.kernels);
        let strands = cache.split(job.reducer, Written::Outputs)?;
        let plan = PerRowPlan::new((reducer, profile, strands), cuda.tuning(), sequences, stage);
        Ok(Self {
            kernel: cache.per_row(reducer, strands, plan)?,
            columns: plan.walk().columns,
            strands: strands.filter(|_| plan.is_split()),
            surveyor,
        })
    }

    /// The bytes of each place of a carry.
    pub fn carried_bytes(&self, profile: &Profile) -> usize {
        self.strands.map_or(profile.state_bytes, |strands| strands.node_bytes)
    }

    /// The layout of a carry that follows earlier rows, unless its states lie whole.
    pub fn carry_layout(&self) -> Option<&CarryLayout> {
        self.strands
            .map(|strands| strands.carry.as_ref().expect("the strands have the whole state"))
    }

    /// Fails if `limit` does not allow the kernel that reduces.
    pub fn admit(&self, limit: Limit) -> Result<(), Error> {
        match self.kernel {
            PerRowKernel::Prefixes(_, kernel) => kernel.reservation,
            PerRowKernel::Windows(_, kernel) => kernel.reservation,
            PerRowKernel::WidePrefixes(_, kernel) => kernel.reservation,
            PerRowKernel::WideWindows(_, kernel) => kernel.reservation,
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

    /// Reserves the working memory for a course, and so for any shorter one.
    pub fn reserve(
        &self,
        launch: &mut Launch,
        job: &Job,
        course: &Course,
    ) -> Result<GridScratch, Error> {
        let (tuning, places) = (launch.cuda.tuning(), course.walk.places as usize);
        let bytes = |node_bytes| ScratchSize { nodes: 1, node_bytes, tickets: 0, total_bytes: 0 };
        launch.scratch.for_grid(match (self.kernel, job.stage) {
            (PerRowKernel::Prefixes(plan, _), _) => {
                bytes(plan.board_bytes(&course.walk).unwrap_or(0))
            }
            (PerRowKernel::WidePrefixes(plan, _), _) => plan.cells(tuning, places).scratch,
            (PerRowKernel::WideWindows(plan, _), Stage::Windows(width)) => {
                bytes(plan.passes(tuning, places, width).states * plan.node_bytes)
            }
            _ => bytes(0),
        })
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
        let scratch = self.reserve(launch, common.job, course)?;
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
                    let board = match plan.board_bytes(&walk) {
                        Some(bytes) => {
                            launch.clear(scratch.nodes, bytes).map(|()| scratch.nodes)?
                        }
                        None => 0,
                    };
                    let DeviceCarry { states: carry, goes_on } = carry;
                    let parameters = &mut PrefixesParameters {
                        results,
                        walk,
                        tiling,
                        board,
                        carry,
                        goes_on,
                        slice,
                        groups,
                        items,
                        outputs,
                        output_items,
                    };
                    launch.run_grid(kernel, work(blocks), common.operands, parameters)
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
                (PerRowKernel::WidePrefixes(plan, kernel), _) => {
                    wide::prefixes(launch, common, (plan, kernel), (course, carry), scratch)
                }
                (PerRowKernel::WideWindows(plan, kernel), Stage::Windows(width)) => {
                    wide::windows(launch, common, (plan, kernel), (course, width), scratch.nodes)
                }
                _ => unreachable!("the kernels were loaded for this stage"),
            }
        }
    }
}
