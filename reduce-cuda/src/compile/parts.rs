//! The parts of a fused reducer's state, as `parts.cuh` describes them.

use reduce_core::device::ir::{Member, Program, Rule, Sharing};

use super::layout::{Layout, scalar_count};
use super::plan::WARP;

/// A larger state lies in local memory, where unrolled code only takes long to compile.
pub const MAX_REGISTER_BYTES: usize = 256;
const MAX_REGISTER_SCALARS: usize = 64;

/// Some of a reducer's members, each with its number.
pub struct Part<'a> {
    pub members: Vec<(usize, &'a Member)>,
    /// Whether the part has all members, and so has the type of the state.
    pub is_whole: bool,
    pub bytes: usize,
}

#[derive(Clone, Copy)]
pub struct TallySharing {
    /// The most copies that are of use. Only additions wait for each other, and any other rule has the less to write the more it has seen.
    pub max_copies: usize,
    /// The planes of a total, which `rules.cuh` explains.
    pub planes: usize,
}

impl<'a> Part<'a> {
    pub fn leaf(program: &'a Program) -> Self {
        Self::of(program, &[Sharing::Ordered])
    }

    pub fn kept(program: &'a Program) -> Self {
        Self::of(program, &[Sharing::AnyOrder])
    }

    pub fn node(program: &'a Program) -> Self {
        Self::of(program, &[Sharing::Ordered, Sharing::AnyOrder])
    }

    pub fn tallies(program: &'a Program) -> Self {
        Self::of(program, &[Sharing::Tally])
    }

    fn of(program: &'a Program, sharings: &[Sharing]) -> Self {
        let all = program.members.iter().enumerate();
        let members: Vec<_> = all.filter(|(_, m)| sharings.contains(&m.sharing)).collect();
        let is_whole = members.len() == program.members.len();
        let layout = match is_whole {
            true => Layout::of(program.state),
            false => Layout::in_order(members.iter().map(|(_, member)| ("", member.state.ty))),
        };
        Self { members, is_whole, bytes: layout.size.max(1) }
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// Estimates the instructions of all members' merges, given the estimate for each function.
    pub fn merge_instructions(&self, estimates: &[usize]) -> usize {
        self.members.iter().fold(0, |sum, (_, member)| estimates[member.merge].saturating_add(sum))
    }

    /// How threads share these tallies.
    pub fn sharing(&self) -> TallySharing {
        let rules = || self.members.iter().map(|(_, member)| member.rule);
        let adds = rules().any(|rule| matches!(rule, Rule::Add | Rule::CheckedAdd(_)));
        let planes = |rule| {
            if let Rule::Max(kind) | Rule::Min(kind) = rule {
                size_of::<u32>() / kind.size()
            } else {
                1
            }
        };
        TallySharing {
            max_copies: if adds { WARP } else { 1 },
            planes: rules().map(planes).fold(1, usize::max),
        }
    }

    pub fn fits_registers(&self) -> bool {
        let scalars: usize = self.members.iter().map(|(_, m)| scalar_count(m.state.ty)).sum();
        self.bytes <= MAX_REGISTER_BYTES && scalars <= MAX_REGISTER_SCALARS
    }
}
