//! Sets up the parameters and the grid of each kernel that reduces groups or reports on them.

use reduce_core::Error;
use reduce_core::backend::{Job, RawArray};
use reduce_core::data::Kind;
use reduce_core::shape::{self, Axes};

use crate::compile::parameters::{
    Address, AxesParameters, CheckKeysParameters, ContiguousParameters, ErrorContext, GridScratch,
    GridSlice, Input, LongSegmentsParameters, Offsets, ReportParameters, Results,
    SegmentsParameters, Start, Status, StripsParameters, SurveyParameters, View, dimensions_of,
};
use crate::compile::plan::contiguous::stretch;
use crate::compile::plan::narrow;
use crate::compile::plan::profile::Profile;
use crate::compile::plan::scratch_size::ScratchSize;
use crate::compile::plan::sequence::Extent;
use crate::compile::plan::strips::StripsPlan;
use crate::compile::plan::survey::{SURVEY_CHECKED, SURVEY_THREADS};
use crate::launch::cuda::Cuda;
use crate::launch::in_flight::{Launch, Work};
use crate::launch::input::{integer_kind, is_skewed};
use crate::launch::kernel::{Kernel, Operands, ReducerKernel};
use crate::launch::kernel_cache::{CHECK_KEYS_THREADS, Cached};
use crate::launch::kernel_sets::{
    AxesKernel, LongSegmentsKernels, SegmentsKernels, SequenceKernel, Surveyed,
};
use crate::memory::transfer;

/// What all kernels of one job share.
pub struct Common<'a> {
    pub job: &'a Job<'a>,
    pub profile: &'a Profile,
    /// The job's reducer, and its arrays as they were before any partition.
    pub operands: Operands<'a>,
    pub results: Results,
}

impl Common<'_> {
    /// Makes room for the nodes and the tickets of so many pieces.
    fn scratch_for(&self, launch: &mut Launch, pieces: usize) -> Result<GridScratch, Error> {
        launch.scratch.for_grid(ScratchSize::of_pieces(pieces, self.profile.state_bytes))
    }
}

/// Finds or compiles the kernel for contiguous groups, for these `axes` of `job`. A small input gets the one that takes any start.
pub fn contiguous_kernel(
    cuda: &Cuda,
    job: &Job,
    axes: &Axes,
    is_small: bool,
) -> Cached<SequenceKernel<ContiguousParameters>> {
    let strides = |view: &shape::View| {
        Vec::from_iter(
            view.dimensions().iter().filter(|d| d.len > 1).map(|d| d.stride.unsigned_abs()),
        )
    };
    // Each stretch starts at the offset, plus multiples of the strides but for the 1 of its own items.
    let steps = |offset: usize, mut strides: Vec<usize>| {
        strides.iter().position(|&stride| stride == 1).map(|own| strides.swap_remove(own));
        strides.iter().fold(offset, |all, stride| all | stride)
    };
    let skewed = job.arrays.iter().enumerate().any(|(number, array)| {
        is_skewed(
            array,
            match axes.placements().get(number) {
                None => steps(
                    axes.groups().offset(),
                    [strides(axes.groups()), strides(axes.items())].concat(),
                ),
                // The array's view may have joined other dimensions to that of the stretch.
                Some(own) => {
                    steps(own.view.offset(), strides(&own.view)) | axes.items().inner().len
                }
            },
        )
    });
    cuda.context
        .kernels
        .contiguous(job.reducer.ty, cuda.variant(skewed || is_small, dimensions_of(axes)))
}

/// Queues the kernel for long contiguous groups, each of which is reduced as a whole array is.
///
/// # Safety
///
/// The kernel and `common` are those of the job, and the axes lie in its arrays.
pub unsafe fn contiguous(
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

/// Queues the kernel for equally long groups in any layout. So many `strips` of the axes make up a group.
///
/// # Safety
///
/// The kernel and `common` are those of the job, and the axes lie in its arrays.
pub unsafe fn axes(
    launch: &mut Launch,
    common: &Common,
    kernel: &AxesKernel,
    (axes, strips): (&Axes, usize),
) -> Result<(), Error> {
    let (cuda, profile) = (launch.cuda, common.profile);
    let (shape, blocks) =
        kernel.plan.grid(profile, cuda.tuning(), (axes, strips), cuda.context.gpu.multiprocessors);
    let nodes =
        if shape.pieces * shape.strips > 1 { (shape.groups * shape.pieces) as usize } else { 0 };
    let parameters = &mut AxesParameters {
        results: common.results,
        shape,
        scratch: common.scratch_for(launch, nodes)?,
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

/// Queues the kernel for transposed views whose strips cannot be cut into nodes.
///
/// # Safety
///
/// The kernel and `common` are those of the job, and the axes lie in its arrays.
pub unsafe fn strips(
    launch: &mut Launch,
    common: &Common,
    (plan, kernel): (&StripsPlan, &ReducerKernel<StripsParameters>),
    axes: &Axes,
) -> Result<(), Error> {
    let (profile, (shape, blocks, nodes)) = (common.profile, plan.grid(axes));
    let parameters = &mut StripsParameters {
        results: common.results,
        shape,
        scratch: common.scratch_for(launch, nodes)?,
        slice: GridSlice::default(),
        groups: View::new(axes.groups()),
        items: View::new(axes.items()),
        outputs: View::new(axes.results()),
    };
    let work = Work {
        blocks,
        steps: axes.groups().count() * axes.items().count(),
        reducer: &profile.reducer,
    };
    // SAFETY: the scratch has a place for each piece, and the rest is passed on from the caller.
    unsafe { launch.run_grid(kernel, work, common.operands, parameters) }
}

/// Rows that lie segment by segment, or whose positions do.
pub struct Segments {
    pub input: Input,
    pub offsets: Offsets,
    /// The address of each row's position, in the offsets' type, or 0 if the rows themselves are in order.
    pub order: Address,
}

impl Segments {
    /// The rows of `input` between `offsets`, which lie on the GPU.
    pub fn of(input: Input, offsets: &RawArray) -> Self {
        let offsets =
            Offsets { offsets: transfer::address(offsets), segments: offsets.len as u64 - 1 };
        Self { input, offsets, order: 0 }
    }
}

impl<P> Surveyed<P> {
    /// Queues the survey of the offsets. Returns the number of shares, and the address of their starts.
    ///
    /// # Safety
    ///
    /// The offsets are those of the job's rows.
    pub unsafe fn start_survey(
        &self,
        launch: &mut Launch,
        common: &Common,
        offsets: Offsets,
    ) -> Result<(usize, Address), Error> {
        let (len, count) = (common.job.len, offsets.segments as usize);
        let shares = self.plan.shares(len, count);
        let starts = launch.scratch.starts.reserve((shares + 1) * size_of::<Start>())?;
        let threads = (shares + 1).max((count + 1).div_ceil(SURVEY_CHECKED));
        let parameters = &SurveyParameters {
            offsets,
            len: len as u64,
            starts,
            shares: shares as u64,
            status: common.results.status,
        };
        // SAFETY: there is room for a start for each share and one more.
        unsafe { launch.run(&self.survey, threads.div_ceil(SURVEY_THREADS), parameters) }?;
        Ok((shares, starts))
    }
}

/// Queues the survey of the offsets, and then the kernel that reduces the segments.
///
/// # Safety
///
/// The kernels and `common` are those of the job, and `segments` has its rows.
pub unsafe fn segments(
    launch: &mut Launch,
    common: &Common,
    kernels: &SegmentsKernels,
    &Segments { ref input, offsets, order }: &Segments,
) -> Result<(), Error> {
    let Common { job, profile, operands, results } = *common;
    let scratch = common.scratch_for(launch, kernels.plan.nodes(job.len))?;
    // SAFETY: the scratch has room, and the kernel reads no row unless the survey has found every offset
    // within the rows.
    unsafe {
        let (blocks, starts) = kernels.start_survey(launch, common, offsets)?;
        let work =
            Work { blocks, steps: job.len + offsets.segments as usize, reducer: &profile.reducer };
        let parameters = &mut SegmentsParameters {
            results,
            offsets,
            order,
            starts,
            scratch,
            slice: GridSlice::default(),
        };
        launch.run_grid(&kernels.reduce, work, Operands { input, ..operands }, parameters)
    }
}

/// Queues the survey of the offsets, and then the kernel for long segments.
///
/// # Safety
///
/// The kernels and `common` are those of the job, and the offsets are those of its rows.
pub unsafe fn long_segments(
    launch: &mut Launch,
    common: &Common,
    LongSegmentsKernels { warps, kernels }: &LongSegmentsKernels,
    offsets: Offsets,
) -> Result<(), Error> {
    let Common { job, profile, operands, results } = *common;
    let scratch = common.scratch_for(launch, kernels.plan.nodes(job.len))?;
    // SAFETY: the scratch has room, and the kernel reads no row unless the survey has found every offset within the rows.
    unsafe {
        let (shares, starts) = kernels.start_survey(launch, common, offsets)?;
        let work = Work {
            blocks: shares.div_ceil(*warps),
            steps: job.len + offsets.segments as usize,
            reducer: &profile.reducer,
        };
        let (shares, slice) = (shares as u64, GridSlice::default());
        let parameters =
            &mut LongSegmentsParameters { results, offsets, starts, shares, scratch, slice };
        launch.run_grid(&kernels.reduce, work, operands, parameters)
    }
}

/// The blocks for each multiprocessor when keys are checked, which are enough to fill it.
const BLOCKS_PER_MULTIPROCESSOR: usize = 8;

/// Queues the check that each row is masked or has a key below `count`. The partition cannot check
/// that, because it knows no reducer.
///
/// # Safety
///
/// The kernel and `common` are those of the job, and the keys are as many as its rows.
pub unsafe fn check_keys(
    launch: &mut Launch,
    common: &Common,
    kernel: &Kernel<CheckKeysParameters>,
    keys: &RawArray,
    count: usize,
) -> Result<(), Error> {
    let max_blocks = BLOCKS_PER_MULTIPROCESSOR * launch.cuda.context.gpu.multiprocessors;
    let blocks = keys.len.div_ceil(CHECK_KEYS_THREADS).clamp(1, max_blocks);
    let parameters = &CheckKeysParameters {
        keys: transfer::address(keys),
        len: keys.len as u64,
        count: count as u64,
        status: common.results.status,
    };
    // SAFETY: passed on from the caller.
    unsafe { launch.run_on(kernel, blocks, common.operands, parameters) }
}

/// Queues the kernel that fills a queue's report on `count` groups of `len` rows.
///
/// # Safety
///
/// The launch is a queue's, and `status` and `integers` are those of its kernels.
pub unsafe fn report(
    launch: &mut Launch,
    kernel: &Kernel<ReportParameters>,
    status: Status,
    integers: Option<&RawArray>,
    count: usize,
    len: usize,
) -> Result<(), Error> {
    let kind = integers.map_or(Kind::Bool, integer_kind);
    let (integer_bytes, is_signed) = (kind.size() as u64, matches!(kind, Kind::Signed(_)).into());
    let context = ErrorContext { count: count as u64, len: len as u64, integer_bytes, is_signed };
    let integers = integers.map_or(0, transfer::address);
    // A queue's fault word is the start of its report.
    let parameters = &ReportParameters {
        first_errors: status.first_errors,
        integers,
        context,
        to: status.fault,
    };
    // SAFETY: passed on from the caller.
    unsafe { launch.run(kernel, 1, parameters) }
}
