//! The shape of the kernel for segments that are long on average.

use reduce_core::algebra::order::LEAF;
use reduce_core::data::Kind;
use reduce_core::device::ir::Program;

use super::profile::{MAX_HELD_ROW_BYTES, Profile};
use super::sequence::SequencePlan;
use super::survey::SurveyPlan;
use super::{WARP, power_within};
use crate::compile::tuning::{LIGHT_MERGE_INSTRUCTIONS, Tuning};

/// A block ends only with its slowest warp, and their shares differ in time.
const MAX_WARPS: usize = 2;

/// A warp reads only so fast, so an input has at least this many times the bytes of a small one. It then has pieces for all.
const INPUT_TO_SMALL: usize = 8;

/// A piece has so many times the cost of a segment, so a warp has at most so many short ones.
const PIECE_TO_SEGMENT: usize = 8;

/// The `Plan` of `survey.cuh` and `long_segments.cuh`.
pub struct LongSegmentsPlan {
    pub sequence: SequencePlan,
    pub survey: SurveyPlan,
    fan: usize,
}

impl LongSegmentsPlan {
    /// Whether the kernel suits so many `segments` with `len` rows in all.
    pub fn suits(profile: &Profile, tuning: Tuning, segments: usize, len: usize) -> bool {
        let bytes = len.saturating_mul(profile.row_bytes());
        profile.state_fits
            && profile.row_bytes() <= MAX_HELD_ROW_BYTES
            && bytes > INPUT_TO_SMALL * tuning.small_bytes
            && bytes / segments.max(1) >= tuning.long_segment_bytes
    }

    /// The plan for offsets of a type. The program shares no tallies.
    pub fn new(program: &Program, tuning: Tuning, offset: Kind) -> Self {
        let profile = Profile::of(program);
        let sequence = SequencePlan::new(
            program,
            Tuning { warps: tuning.warps.min(MAX_WARPS), ..tuning },
            true,
        );
        // Longer pieces have fewer of the merges across a warp.
        let bytes =
            tuning.piece_bytes << u8::from(profile.merge_instructions > LIGHT_MERGE_INSTRUCTIONS);
        let tile = WARP * sequence.leaves * LEAF;
        let piece = tile * power_within(bytes / (tile * profile.row_bytes())).min(WARP);
        let survey = SurveyPlan {
            offset,
            piece,
            share: piece,
            segment_cost: piece / PIECE_TO_SEGMENT,
            reorders: false,
        };
        Self { sequence, survey, fan: profile.fan(tuning) }
    }

    /// The members of the C++ `Plan`.
    pub fn members(&self) -> String {
        let (sequence, survey) = (self.sequence.members(), self.survey.members());
        format!("{sequence}\n    {survey}\n    static constexpr u32 PIECES_FAN = {};", self.fan)
    }
}
