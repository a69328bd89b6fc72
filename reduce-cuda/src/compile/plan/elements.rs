//! Decides which reducers of arrays go element by element, and shapes the kernel for their segments.

use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{Elements, ReducerType};
use reduce_core::data::Kind;

use super::profile::{PiecePlan, Profile};
use super::survey::SurveyPlan;
use crate::compile::tuning::Tuning;

/// A narrower array stays with one thread, whose registers hold its state.
const MIN_ELEMENTS: usize = 24;

/// A piece has 2 to this power of leaves.
const DEPTH: u32 = 4;

pub const THREADS: usize = 128;

/// The elements of `reducer`, if each should have threads of its own.
#[inline]
pub fn of(reducer: &ReducerType) -> Option<Elements> {
    reducer.elements.filter(|elements| elements.count >= MIN_ELEMENTS)
}

/// The `Plan` of `entry/elements.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ElementsPlan {
    pub piece: PiecePlan,
    pub survey: SurveyPlan,
}

impl ElementsPlan {
    /// The plan for a reducer of one element, with this `profile`.
    pub fn new(profile: &Profile, tuning: Tuning, offset: Kind, reorders: bool) -> Self {
        let mut piece = profile.piece_plan(tuning, 0);
        (piece.span, piece.depth) = (LEAF, DEPTH);
        let rows = LEAF << DEPTH;
        Self {
            piece,
            survey: SurveyPlan {
                offset,
                piece: rows,
                share: rows,
                segment_cost: LEAF / 2,
                reorders,
            },
        }
    }

    /// The members of the C++ `Plan`, beside those of the piece.
    pub fn members(&self) -> String {
        format!("{}\n    static constexpr u32 THREADS = {THREADS};", self.survey.members())
    }
}
