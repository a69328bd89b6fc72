//! Equally long groups in any layout: the shape of the tiles, and the launch.

use reduce_core::Error;
use reduce_core::backend::{Job, ReducerType};
use reduce_core::data::Kind;
use reduce_core::device::ir::Program;
use reduce_core::shape::Axes;

use super::profile::{Lane, Profile};
use super::view::{Divisor, View};
use super::{Common, lower, position_for};
use crate::launch::{Launch, arguments, input_of, narrow};
use crate::plan::{SHARED_BYTES, WARP, power_within};
use crate::reducer_kernel::{ReducerKernel, Size};
use crate::scratch::Needs;
use crate::tuning::{FEW_PIECES, LONG_COLUMN, MIN_DEPTH};
use crate::{Cuda, Tuning};

/// The `Plan` of `tiles.cuh` and `axes.cuh`. It follows from the shape's rounded lengths, so few shapes
/// differ in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Plan {
    lane: Lane,
    warps: usize,
    lanes: usize,
    turns: usize,
    stacked: usize,
    columns: bool,
    staged: bool,
    dense: bool,
    number: Kind,
    /// For the groups and for the items: the dimensions, and whether the innermost stride is 1.
    views: [(usize, bool); 2],
}

/// The `Axes` of `axes.cuh`.
#[repr(C)]
struct Shape {
    groups: u64,
    len: u64,
    taken: u32,
    tiles: u32,
    pieces: u64,
    neighbours: Divisor,
}

impl Plan {
    pub fn new(profile: &Profile, tuning: Tuning, axes: &Axes) -> Self {
        let len = axes.items().count();
        // A large ordered state has no room to wait on many levels, so it needs tall tiles.
        let columns = axes.are_columns() && profile.leaf_fits;
        let teams = if columns { axes.groups().inner().len.next_power_of_two() } else { 1 };
        let is_alone = teams >= WARP && len >= LONG_COLUMN && !profile.merges_slowly(tuning);
        let mut lane =
            profile.lane(tuning, if is_alone { tuning.column_bytes } else { tuning.held_bytes });
        let (held, rounded) = (lane.span, len.next_power_of_two());
        let lanes =
            (rounded / profile.least_share().unwrap_or(0).max(held)).min(WARP / teams).max(1);
        lane.span = held.min(rounded);
        let turns =
            if lane.unrolls { (held / lane.span).min(profile.most_turns(tuning)) } else { 1 };
        if len > lanes * lane.span {
            let tiles = (profile.least_piece() / (lanes * lane.span)).max(1);
            lane.depth = tiles.ilog2().max(MIN_DEPTH).min(profile.most_depth());
        }

        let is_read_as_needed = columns && lanes == 1 || rounded == 1;
        let staged = lane.unrolls && !is_read_as_needed && !profile.sizes.is_empty();
        let stage_bytes = |size: &usize| WARP * (lane.span * turns * size + 2 * size.max(&4));
        let warp_bytes = if staged { profile.sizes.iter().map(stage_bytes).sum() } else { 1 };
        let view =
            |view: &reduce_core::shape::View| (view.dimensions().len(), view.inner().stride == 1);
        let warps = tuning.group_warps.min(power_within(SHARED_BYTES / warp_bytes));
        let fits = warps * (warp_bytes + WARP / lanes * profile.state_bytes) <= SHARED_BYTES;
        let stacked =
            if lane.unrolls && fits && len >= warps * lanes * lane.span { warps } else { 1 };
        lane.spreads = lane.depth > 0 && lanes > 1 && profile.merges_slowly(tuning);
        Self {
            lane,
            warps,
            stacked,
            lanes,
            turns,
            columns,
            staged,
            dense: lane.depth > 0
                && axes.span().len() / 2 <= len.saturating_mul(axes.groups().count()),
            number: position_for(len.max(axes.groups().count()), tuning),
            views: [view(axes.groups()), view(axes.items())],
        }
    }

    pub fn source(&self, program: &Program) -> String {
        let Self { lane, warps, lanes, turns, stacked, columns, staged, dense, number, views } =
            self;
        let [(group_dimensions, unit_groups), (item_dimensions, unit_items)] = views;
        let plan = format!(
            "typedef {number} Number;
    static constexpr u32 WARPS = {warps}, LANES = {lanes}, TURNS = {turns}, STACKED = {stacked};
    static constexpr u32 GROUP_DIMENSIONS = {group_dimensions}, ITEM_DIMENSIONS = {item_dimensions};
    static constexpr bool UNIT_GROUPS = {unit_groups}, UNIT_ITEMS = {unit_items};
    static constexpr bool COLUMNS = {columns}, STAGED = {staged}, DENSE = {dense};"
        );
        let kernel = concat!(
            include_str!("../../kernels/groups/tiles.cuh"),
            include_str!("../../kernels/groups/axes.cuh")
        );
        lane.source(program, &plan, kernel)
    }

    /// The argument, and the number of warps.
    fn shape(
        &self,
        profile: &Profile,
        tuning: Tuning,
        axes: &Axes,
        multiprocessors: usize,
    ) -> (Shape, usize) {
        let (groups, len) = (axes.groups().count(), axes.items().count());
        let (room, indices) = (WARP / self.lanes * self.turns, self.lanes * self.lane.span);
        // A warp's groups do not straddle the innermost dimension, if it has room for all of that.
        let inner = axes.groups().inner().len;
        let taken = if inner < room { room / inner * inner } else { room };
        let blocks = groups.div_ceil(taken);

        let full = (multiprocessors * tuning.blocks_per_multiprocessor * tuning.group_warps).max(1);
        let row_bytes = profile.row_bytes().max(1);
        let tile_bytes = self.stacked * groups.div_ceil(blocks) * indices * row_bytes;
        // Each lane hands a node on, so a larger one needs a longer piece to hide that.
        let has_large_nodes = self.lanes == 1 && profile.state_bytes > size_of::<u64>();
        let piece_bytes = tuning.piece_bytes << u8::from(has_large_nodes);
        let usual =
            power_within((piece_bytes / tile_bytes).min(blocks * len.div_ceil(indices) / full));
        let all = len.div_ceil(self.stacked * indices);
        let tiles = if all < FEW_PIECES * usual { all.next_power_of_two() } else { usual }
            .max(profile.least_piece() / indices / self.stacked)
            .min(1 << self.lane.depth);
        let pieces = len.div_ceil(self.stacked * tiles * indices).max(1);
        let neighbours = Divisor::new(if self.columns { blocks } else { pieces });
        let (groups, len, taken, tiles) = (groups as u64, len as u64, narrow(taken), narrow(tiles));
        (
            Shape { groups, len, taken, tiles, pieces: pieces as u64, neighbours },
            blocks * pieces * self.stacked,
        )
    }
}

pub fn kernel(
    cuda: &Cuda,
    reducer: &ReducerType,
    plan: Plan,
) -> Result<&'static ReducerKernel, Error> {
    let context = cuda.context;
    context.groups.axes.get(((reducer.id)(), plan), &|| {
        let [function] = context.load(&plan.source(&lower(reducer)?), ["reduce"])?;
        ReducerKernel::new(context, function, plan.warps * WARP, reducer)
    })
}

/// # Safety
///
/// `profile` and `common` are those of the call, and the axes lie in its arrays.
pub unsafe fn start(
    launch: &mut Launch,
    job: &Job,
    plan: &Plan,
    kernel: &ReducerKernel,
    profile: &Profile,
    common: &Common,
    axes: &Axes,
) -> Result<(), Error> {
    let (cuda, context) = (launch.cuda, launch.cuda.context);
    let (shape, warps) = plan.shape(profile, cuda.tuning(), axes, context.multiprocessors);
    let nodes = if shape.pieces > 1 { (shape.groups * shape.pieces) as usize } else { 0 };
    let meeting = launch.scratch.meeting(Needs::climbing(nodes, profile.state_bytes))?;
    let [groups, items, numbers] = [axes.groups(), axes.items(), axes.results()].map(View::new);
    let input = input_of(job.arrays, 0);
    let arguments =
        arguments![common.reducer.0, input, common.results, shape, groups, items, numbers, meeting];
    let steps = axes.groups().count().saturating_mul(axes.items().count() + 1);
    let size = Size { blocks: warps.div_ceil(plan.warps), steps, reducer: &profile.reducer };
    // SAFETY: the arguments are those of `axes.cuh`, and the scratch has a place for each piece.
    unsafe { kernel.run(launch, size, arguments) }
}
