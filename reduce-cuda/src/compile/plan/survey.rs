//! How the survey shares segments out.

use reduce_core::data::Kind;

/// The threads in a block of the survey.
pub const SURVEY_THREADS: usize = 256;

/// The offsets that each thread of the survey checks.
pub const SURVEY_CHECKED: usize = 8;

/// The part of the C++ `Plan` that `survey.cuh` reads and explains.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SurveyPlan {
    pub offset: Kind,
    pub piece: usize,
    pub share: usize,
    pub segment_cost: usize,
    /// Whether the next kernel finds the position of each row in a list.
    pub reorders: bool,
}

impl SurveyPlan {
    /// The shares of so many `segments` with `len` rows in all.
    pub fn shares(&self, len: usize, segments: usize) -> usize {
        (len + segments * self.segment_cost) / self.share + 1
    }

    /// The places for nodes that the segments of `len` rows may need.
    pub fn nodes(&self, len: usize) -> usize {
        if len > self.piece { 2 * len.div_ceil(self.piece) } else { 0 }
    }

    /// The members of the C++ `Plan`.
    pub fn members(&self) -> String {
        let Self { offset, piece, share, segment_cost, reorders } = self;
        format!(
            "typedef {offset} Offset;
    static constexpr u32 PIECE = {piece}, SHARE = {share}, SEGMENT_COST = {segment_cost}, CHECKED = {SURVEY_CHECKED};
    static constexpr bool REORDERS = {reorders};"
        )
    }
}
