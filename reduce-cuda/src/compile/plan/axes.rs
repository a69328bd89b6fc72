//! The shape of the tiles and of the grid for equally long groups in any layout.

use reduce_core::data::Kind;
use reduce_core::shape::Axes;

use super::profile::{PiecePlan, Profile};
use super::{SHARED_BYTES, WARP, narrow, position_for, power_within};
use crate::compile::parameters::{AxesShape, Dimensions, Divisor, dimensions_of};
use crate::compile::tuning::{FEW_PIECES, LONG_COLUMN, MIN_DEPTH, Tuning};

/// Small axes take the plan for the first of these lengths that their groups do not pass.
const SMALL_LENS: [usize; 3] = [16, 256, 1 << 30];

/// The `Plan` of `tiles.cuh` and `axes.cuh`. It follows from the shape's rounded lengths, so few shapes
/// differ in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AxesPlan {
    pub piece: PiecePlan,
    warps: usize,
    lanes: usize,
    turns: usize,
    stacked: usize,
    columns: bool,
    staged: bool,
    dense: bool,
    trimmed: bool,
    in_strips: bool,
    number: Kind,
    /// Holds, for the groups and for the items, their dimensions and whether the innermost stride is 1.
    views: [(usize, bool); 2],
    /// The dimensions of the arrays' placements, or 0.
    placed: usize,
}

impl AxesPlan {
    pub fn new(profile: &Profile, tuning: Tuning, axes: &Axes) -> Self {
        let (count, is_small) = (axes.items().count(), profile.is_small(axes, tuning));
        let len = SMALL_LENS.into_iter().find(|&len| is_small && count <= len).unwrap_or(count);
        // A large ordered state has no room to wait on many levels, so it needs tall tiles.
        let columns = axes.are_columns()
            && profile.leaf_fits
            && !(is_small && axes.groups().inner().len < WARP);
        let teams = if columns { axes.groups().inner().len.next_power_of_two() } else { 1 };
        let is_alone = teams >= WARP && len >= LONG_COLUMN && !profile.merges_slowly();
        let mut piece = profile
            .piece_plan(tuning, if is_alone { tuning.column_bytes } else { tuning.held_bytes });
        let (held, rounded) = (piece.span, len.next_power_of_two());
        let lanes = (rounded / profile.min_share().unwrap_or(0).max(held)).min(WARP / teams).max(1);
        piece.span = held.min(rounded);
        let turns = if piece.unrolls { (held / piece.span).min(profile.max_turns()) } else { 1 };
        if len > lanes * piece.span {
            let tiles = (profile.min_piece() / (lanes * piece.span)).max(1);
            piece.depth = tiles.ilog2().max(MIN_DEPTH).min(profile.max_depth());
        }

        let is_read_as_needed = columns && lanes == 1 || rounded == 1;
        let staged = piece.unrolls && !is_read_as_needed && !profile.sizes.is_empty();
        let stage_bytes = |size: &usize| WARP * (piece.span * turns * size + 2 * size.max(&4));
        let warp_bytes = if staged { profile.sizes.iter().map(stage_bytes).sum() } else { 1 };
        let view = |view: &reduce_core::shape::View| {
            (view.dimensions().len(), view.inner().stride == 1 && !is_small)
        };
        let warps = tuning.group_warps.min(power_within(SHARED_BYTES / warp_bytes));
        let fits = warps * (warp_bytes + WARP / lanes * profile.state_bytes) <= SHARED_BYTES;
        let stacked =
            if piece.unrolls && fits && len >= warps * lanes * piece.span { warps } else { 1 };
        piece.spreads = piece.depth > 0 && lanes > 1 && profile.merges_slowly();
        Self {
            piece,
            warps,
            stacked,
            lanes,
            turns,
            columns,
            staged,
            dense: piece.depth > 0
                && !is_small
                && axes.span().len() / 2 <= len.saturating_mul(axes.groups().count()),
            trimmed: axes.items().skipped() > 0,
            in_strips: false,
            number: position_for(
                (axes.items().skipped() + count).max(axes.groups().count()),
                tuning,
            ),
            views: [view(axes.groups()), view(axes.items())],
            placed: dimensions_of(axes)[2],
        }
    }

    /// The plan for the [strips](Axes::of_strips) of a transposed view, if those can be cut into nodes that are worth handing on.
    pub fn of_strips(profile: &Profile, tuning: Tuning, strips: &Axes) -> Option<Self> {
        let plan = Self { in_strips: true, ..Self::new(profile, tuning, strips) };
        let least = (plan.stacked * plan.lanes * plan.piece.span).max(profile.min_piece());
        (plan.columns && plan.piece.depth > 0 && strips.items().count().is_multiple_of(least))
            .then_some(plan)
    }

    pub fn threads(&self) -> usize {
        self.warps * WARP
    }

    /// The members of the C++ `Plan`, beside those of the piece.
    pub fn members(&self) -> String {
        let Self {
            warps,
            lanes,
            turns,
            stacked,
            columns,
            staged,
            dense,
            trimmed,
            in_strips,
            number,
            views,
            ..
        } = self;
        let [(group_dimensions, unit_groups), (item_dimensions, unit_items)] = views;
        format!(
            "typedef {number} Number;
    static constexpr u32 WARPS = {warps}, LANES = {lanes}, TURNS = {turns}, STACKED = {stacked};
    static constexpr u32 GROUP_DIMENSIONS = {group_dimensions}, ITEM_DIMENSIONS = {item_dimensions};
    static constexpr bool UNIT_GROUPS = {unit_groups}, UNIT_ITEMS = {unit_items};
    static constexpr bool COLUMNS = {columns}, STAGED = {staged}, DENSE = {dense}, TRIMMED = {trimmed}, IN_STRIPS = {in_strips};"
        )
    }

    pub fn dimensions(&self) -> Dimensions {
        [self.views[0].0, self.views[1].0, self.placed]
    }

    /// Returns how the warps share out the groups, and the number of blocks. So many `strips` of the axes make up a group.
    pub fn grid(
        &self,
        profile: &Profile,
        tuning: Tuning,
        (axes, strips): (&Axes, usize),
        multiprocessors: usize,
    ) -> (AxesShape, usize) {
        let (groups, len) = (axes.groups().count(), axes.items().count());
        let (capacity, indices) = (WARP / self.lanes * self.turns, self.lanes * self.piece.span);
        // A warp's groups do not straddle the innermost dimension, if it has room for all of that.
        let inner = axes.groups().inner().len;
        let taken = if inner < capacity { capacity / inner * inner } else { capacity };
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
            .max(profile.min_piece() / indices / self.stacked)
            .min(1 << self.piece.depth);
        let tiles = if self.in_strips {
            tiles.min((1 << len.trailing_zeros()) / (self.stacked * indices))
        } else {
            tiles
        };
        let pieces = len.div_ceil(self.stacked * tiles * indices).max(1);
        let neighbours = Divisor::new(if self.columns { blocks } else { pieces });
        let (groups, len, taken, tiles) = (groups as u64, len as u64, narrow(taken), narrow(tiles));
        (
            AxesShape {
                groups,
                len,
                skipped: axes.items().skipped() as u64,
                taken,
                tiles,
                pieces: pieces as u64,
                neighbours,
                strips: strips as u64,
            },
            (blocks * pieces * self.stacked).div_ceil(self.warps),
        )
    }
}
