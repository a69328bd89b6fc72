//! The shape of the kernels for groups of consecutive rows, of any lengths.

use reduce_core::algebra::order::LEAF;
use reduce_core::data::Kind;

use super::profile::{PiecePlan, Profile};
use super::survey::SurveyPlan;
use super::{SHARED_BYTES, WARP, power_within};
use crate::compile::tuning::Tuning;

/// The lists of `segments.cuh` have room for no more warps.
const MAX_WARPS: usize = 8;

/// The shared memory of the lists in `segments.cuh`.
const LIST_BYTES: usize = 3 << 10;

/// The `Plan` of `survey.cuh` and `segments.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SegmentsPlan {
    pub piece: PiecePlan,
    warps: usize,
    staged: bool,
    reorders: bool,
    offset: Kind,
}

impl SegmentsPlan {
    pub fn new(profile: &Profile, tuning: Tuning, offset: Kind, reorders: bool) -> Self {
        // Narrow items that are staged share a register.
        let per_word = if reorders {
            1
        } else {
            size_of::<u32>() / profile.row_bytes().clamp(1, size_of::<u32>())
        };
        let mut piece = profile.piece_plan(
            tuning,
            tuning.held_bytes * if profile.sizes.is_empty() { 1 } else { per_word },
        );
        if let Some(share) = profile.min_share() {
            (piece.span, piece.unrolls) =
                (if profile.leaf_bytes.is_none() { share } else { LEAF }, false);
        }
        let tiles = (profile.min_piece() / (WARP * piece.span)).max(1);
        piece.depth = tiles.ilog2().min(profile.max_depth());

        let stage_bytes = |size: &usize| WARP * (piece.span * size + size.max(&4));
        let warp_bytes: usize = profile.sizes.iter().map(stage_bytes).sum();
        let warps = tuning.group_warps.clamp(2, MAX_WARPS);
        // A block stages its share and one piece more.
        let least = 2 << piece.depth;
        let fitting = (SHARED_BYTES - LIST_BYTES).checked_div(warp_bytes).map(power_within);
        match fitting.map(|fitting| fitting.min(warps)) {
            Some(warps) if piece.unrolls && !reorders && warps >= least => {
                Self { piece, warps, staged: true, reorders, offset }
            }
            _ => Self { piece, warps, staged: false, reorders, offset },
        }
    }

    pub fn survey(&self) -> SurveyPlan {
        let (span, piece) = (self.piece.span, (WARP * self.piece.span) << self.piece.depth);
        let share = self.threads() * span - if self.staged { piece } else { 0 };
        let segment_cost = (span / LEAF / 2).max(1);
        SurveyPlan { offset: self.offset, piece, share, segment_cost, reorders: self.reorders }
    }

    pub fn threads(&self) -> usize {
        self.warps * WARP
    }

    /// The members of the C++ `Plan`, beside those of the piece.
    pub fn members(&self) -> String {
        let (Self { warps, staged, .. }, survey) = (self, self.survey().members());
        format!(
            "{survey}
    static constexpr u32 WARPS = {warps};
    static constexpr bool STAGED = {staged};"
        )
    }
}
