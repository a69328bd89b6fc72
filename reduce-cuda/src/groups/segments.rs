//! Groups of consecutive rows, of any lengths: the survey of the offsets, and the launch.

use cudarc::driver::CudaFunction;
use reduce_core::Error;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{Job, RawArray, ReducerType};
use reduce_core::data::Kind;
use reduce_core::device::ir::Program;

use super::profile::{Lane, Profile};
use super::{Common, lower};
use crate::launch::{self, Launch, arguments, input_of};
use crate::plan::{SHARED_BYTES, WARP, power_within};
use crate::reducer_kernel::{ReducerKernel, Size};
use crate::scratch::Needs;
use crate::{Cuda, Tuning, transfer};

/// `segments.cuh` has room in its lists for no more.
const MAX_WARPS: usize = 8;

/// The shared memory of those lists.
const LIST_BYTES: usize = 3 << 10;

/// The threads of the survey's blocks, and the offsets that each checks.
const SURVEY: (usize, usize) = (256, 8);

/// The `Start` of `survey.cuh`.
type Start = [u64; 2];

/// The `Plan` of `survey.cuh` and `segments.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Plan {
    lane: Lane,
    warps: usize,
    staged: bool,
    reorders: bool,
    offset: Kind,
}

pub struct Kernels {
    plan: Plan,
    survey: CudaFunction,
    pub reduce: ReducerKernel,
}

/// What the kernels read.
pub struct Input {
    pub arrays: launch::Input,
    pub offsets: u64,
    pub segments: usize,
    /// The address of each row's position, in the offsets' type, if the rows are not in their order.
    pub order: Option<u64>,
}

impl Input {
    pub fn new(arrays: &[RawArray], offsets: &RawArray) -> Self {
        let (arrays, segments) = (input_of(arrays, 0), offsets.len - 1);
        Self { arrays, offsets: transfer::address(offsets), segments, order: None }
    }
}

impl Plan {
    pub fn new(profile: &Profile, tuning: Tuning, offset: Kind, reorders: bool) -> Self {
        let mut lane = profile.lane(tuning, tuning.held_bytes);
        if let Some(share) = profile.least_share() {
            (lane.span, lane.unrolls) =
                (if profile.leaf_bytes.is_none() { share } else { LEAF }, false);
        }
        let tiles = (profile.least_piece() / (WARP * lane.span)).max(1);
        lane.depth = tiles.ilog2().min(profile.most_depth());

        let stage_bytes = |size: &usize| WARP * (lane.span * size + size.max(&4));
        let warp_bytes: usize = profile.sizes.iter().map(stage_bytes).sum();
        let warps = tuning.group_warps.clamp(2, MAX_WARPS);
        // A block stages its share and one piece more.
        let least = 2 << lane.depth;
        let fitting = (SHARED_BYTES - LIST_BYTES).checked_div(warp_bytes).map(power_within);
        match fitting.map(|fitting| fitting.min(warps)) {
            Some(warps) if lane.unrolls && !reorders && warps >= least => {
                Self { lane, warps, staged: true, reorders, offset }
            }
            _ => Self { lane, warps, staged: false, reorders, offset },
        }
    }

    fn piece(&self) -> usize {
        (WARP * self.lane.span) << self.lane.depth
    }

    fn share(&self) -> usize {
        self.warps * WARP * self.lane.span - if self.staged { self.piece() } else { 0 }
    }

    fn weight(&self) -> usize {
        (self.lane.span / LEAF / 2).max(1)
    }

    pub fn source(&self, program: &Program) -> String {
        let Self { lane, warps, staged, reorders, offset } = self;
        let (share, weight, checked) = (self.share(), self.weight(), SURVEY.1);
        let plan = format!(
            "typedef {offset} Offset;
    static constexpr u32 WARPS = {warps}, SHARE = {share}, WEIGHT = {weight}, CHECKED = {checked};
    static constexpr bool STAGED = {staged}, REORDERS = {reorders};"
        );
        let kernels = concat!(
            include_str!("../../kernels/groups/survey.cuh"),
            include_str!("../../kernels/groups/segments.cuh")
        );
        lane.source(program, &plan, kernels)
    }
}

pub fn kernels(cuda: &Cuda, reducer: &ReducerType, plan: Plan) -> Result<&'static Kernels, Error> {
    let context = cuda.context;
    context.groups.segments.get(((reducer.id)(), plan), &|| {
        let [survey, reduce] =
            context.load(&plan.source(&lower(reducer)?), ["survey", "reduce"])?;
        let reduce = ReducerKernel::new(context, reduce, plan.warps * WARP, reducer)?;
        Ok(Kernels { plan, survey, reduce })
    })
}

/// # Safety
///
/// `profile` and `common` are those of the call, and `input` has its rows.
pub unsafe fn start(
    launch: &mut Launch,
    job: &Job,
    kernels: &Kernels,
    profile: &Profile,
    common: &Common,
    input: Input,
) -> Result<(), Error> {
    let plan = &kernels.plan;
    let blocks = (job.len + input.segments * plan.weight()) / plan.share() + 1;
    let starts = launch.scratch.starts.reserve((blocks + 1) * size_of::<Start>())?;
    let nodes = if job.len > plan.piece() { 2 * job.len.div_ceil(plan.piece()) } else { 0 };
    let meeting = launch.scratch.meeting(Needs::climbing(nodes, profile.state_bytes))?;

    let (offsets, order) = ([input.offsets, input.segments as u64], input.order.unwrap_or(0));
    let (len, count) = (job.len as u64, blocks as u64);
    let threads = (blocks + 1).max((input.segments + 1).div_ceil(SURVEY.1));
    let size = Size { blocks, steps: job.len + input.segments, reducer: &profile.reducer };
    // SAFETY: the arguments are those of `survey.cuh` and `segments.cuh`, and the scratch has room.
    // The second reads no row unless the first has found every offset within the rows.
    unsafe {
        let arguments = arguments![offsets, len, starts, count, common.results.status];
        launch.run(&kernels.survey, threads.div_ceil(SURVEY.0), SURVEY.0, arguments)?;
        let arguments = arguments![
            common.reducer.0,
            input.arrays,
            common.results,
            offsets,
            order,
            starts,
            meeting
        ];
        kernels.reduce.run(launch, size, arguments)
    }
}
