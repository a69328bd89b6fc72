//! The shape of the kernels in which each thread has a strand of a large state.

use reduce_core::algebra::order::LEAF;
use reduce_core::data::Kind;
use reduce_core::shape::Axes;

use super::scratch_size::ScratchSize;
use super::survey::SurveyPlan;
use super::{WARP, position_for, power_within};
use crate::compile::parameters::{Dimensions, dimensions_of};
use crate::compile::slicing::Slicing;
use crate::compile::strands::{Strands, Written};
use crate::compile::tuning::Tuning;

pub const THREADS: usize = 128;

/// Pieces are as long as they can be while each multiprocessor gets so many threads.
const THREADS_PER_MULTIPROCESSOR: usize = 2048;

/// The fewest rows of a piece of a segment.
const MIN_SEGMENT_PIECE: usize = 256;

/// The places for nodes are a multiple of this, which keeps those of each class aligned.
pub const PLACES_STEP: usize = 16;

/// The `Plan` of `entry/strand_axes.cuh` or of `entry/strand_segments.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StrandsPlan {
    pub cut: StrandsCut,
    pub written: Written,
    is_sliced: bool,
    pub only_sm_75: bool,
    pub no_int128: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum StrandsCut {
    Axes { dimensions: Dimensions, number: Kind, unit_items: bool, chained: bool },
    Segments(SurveyPlan),
}

impl StrandsPlan {
    fn new(cut: StrandsCut, written: Written, tuning: Tuning) -> Self {
        let Tuning { slicing, only_sm_75, no_int128, .. } = tuning;
        Self { cut, written, is_sliced: slicing != Slicing::Off, only_sm_75, no_int128 }
    }

    /// The plan for one group of consecutive rows, which lie in parts if they are `chained`.
    pub fn of_sequence(written: Written, tuning: Tuning, chained: bool) -> Self {
        let number = Kind::Unsigned(size_of::<u64>());
        Self::new(
            StrandsCut::Axes { dimensions: [1, 1, 0], number, unit_items: true, chained },
            written,
            tuning,
        )
    }

    pub fn of_axes(tuning: Tuning, axes: &Axes) -> Self {
        let (dimensions, items) = (dimensions_of(axes), axes.items());
        // Only a view with several dimensions divides, which is quicker in 32 bits.
        let most = if dimensions == [1, 1, 0] {
            usize::MAX
        } else {
            (items.skipped() + items.count()).max(axes.groups().count())
        };
        let (number, unit_items) = (position_for(most, tuning), items.inner().stride == 1);
        Self::new(
            StrandsCut::Axes { dimensions, number, unit_items, chained: false },
            Written::Outputs,
            tuning,
        )
    }

    pub fn of_segments(strands: &Strands, tuning: Tuning, offset: Kind, reorders: bool) -> Self {
        let rows = strands.min_piece.max(MIN_SEGMENT_PIECE);
        let survey =
            SurveyPlan { offset, piece: rows, share: rows, segment_cost: LEAF / 2, reorders };
        Self::new(StrandsCut::Segments(survey), Written::Outputs, tuning)
    }

    /// The members of the C++ `Plan`.
    pub fn members(&self) -> String {
        let own = match self.cut {
            StrandsCut::Axes { dimensions: [groups, items, _], number, unit_items, chained } => {
                format!(
                    "typedef {number} Number;
    static constexpr u32 GROUP_DIMENSIONS = {groups}, ITEM_DIMENSIONS = {items};
    static constexpr bool UNIT_ITEMS = {unit_items}, CHAINED = {chained};"
                )
            }
            StrandsCut::Segments(survey) => survey.members(),
        };
        format!(
            "{own}\n    static constexpr u32 THREADS = {THREADS};\n    static constexpr bool SLICED = {}, GIVES_STATES = {};",
            self.is_sliced,
            self.written == Written::States
        )
    }
}

impl Strands {
    /// The rows of each piece, for so many `groups` of `len` rows.
    pub fn piece_for(&self, groups: usize, len: usize, multiprocessors: usize) -> usize {
        let threads = multiprocessors * THREADS_PER_MULTIPROCESSOR;
        let rows = groups.saturating_mul(len).saturating_mul(self.count) / threads.max(1);
        power_within(rows).clamp(LEAF, LEAF << self.depth)
    }

    /// The blocks for so many tasks, each of which has a thread for each strand.
    pub fn blocks_for(&self, tasks: usize) -> usize {
        (tasks.next_multiple_of(WARP) * self.count).div_ceil(THREADS)
    }

    /// The number of places and the scratch for so many nodes of each strand.
    pub fn scratch_for(&self, nodes: usize) -> (u64, ScratchSize) {
        let (places, node_bytes) = (nodes.next_multiple_of(PLACES_STEP), self.node_bytes);
        (
            places as u64,
            ScratchSize { nodes: places, node_bytes, tickets: places * self.count, total_bytes: 0 },
        )
    }
}
