//! The shape of the kernel for segments that are long on average.

use reduce_core::data::Kind;
use reduce_core::device::ir::Program;

use super::profile::{MAX_HELD_ROW_BYTES, Profile};
use super::sequence::SequencePlan;
use super::survey::SurveyPlan;
use crate::compile::tuning::Tuning;

/// The fewest bytes of a piece, which takes a ticket, and the most. A warp reads only so fast, and the GPU waits for the last.
const MIN_PIECE_BYTES: usize = 8 << 10;
const MAX_PIECE_BYTES: usize = 32 << 10;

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
            && bytes > tuning.small_bytes
            && bytes / segments.max(1) >= tuning.long_segment_bytes
    }

    /// The plan for offsets of a type. The program shares no tallies.
    pub fn new(program: &Program, tuning: Tuning, offset: Kind) -> Self {
        let sequence = SequencePlan::new(program, tuning, true);
        let piece = sequence.run_within(MIN_PIECE_BYTES, MAX_PIECE_BYTES);
        let survey = SurveyPlan {
            offset,
            piece,
            share: piece,
            segment_cost: piece / PIECE_TO_SEGMENT,
            reorders: false,
        };
        Self { sequence, survey, fan: Profile::of(program).fan(tuning) }
    }

    /// The members of the C++ `Plan`.
    pub fn members(&self) -> String {
        let (sequence, survey) = (self.sequence.members(), self.survey.members());
        format!("{sequence}\n    {survey}\n    static constexpr u32 PIECES_FAN = {};", self.fan)
    }
}
