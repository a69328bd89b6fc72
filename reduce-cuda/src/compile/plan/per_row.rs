//! Picks the kernel for prefixes or windows, which have up to one result for each row.

use reduce_core::backend::{ReducerType, Stage};

use super::prefixes::PrefixesPlan;
use super::profile::Profile;
use super::walk::{Sequences, WalkPlan, is_packed};
use super::windows::{WIDE_THREADS, WindowsPlan};
use crate::compile::tuning::Tuning;

/// The kernel for some prefixes or windows, with its plan.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PerRowPlan {
    Prefixes(PrefixesPlan),
    Windows(WindowsPlan),
    WideWindows(WalkPlan),
}

impl PerRowPlan {
    /// The plan for a `stage` of prefixes or windows. Arrays that `are_wide` are as [`WalkPlan::new`] says.
    pub fn new(
        reducer: &ReducerType,
        profile: &Profile,
        tuning: Tuning,
        sequences: Sequences,
        (stage, are_wide): (Stage, bool),
    ) -> Self {
        let walk = WalkPlan::new(profile, tuning, sequences, are_wide);
        let are_results_packed = !matches!(sequences, Sequences::Axes(axes) if !is_packed(axes.results(), axes.result_items()));
        let walk = WalkPlan { is_packed: walk.is_packed && are_results_packed, ..walk };
        match stage {
            Stage::Prefixes(prefixes) => {
                let (walk, kind) = (
                    WalkPlan { is_reversed: prefixes.is_reversed, ..walk },
                    [prefixes.is_exclusive, reducer.descriptor.regroups],
                );
                Self::Prefixes(PrefixesPlan::new(profile, tuning, sequences, walk, kind))
            }
            Stage::Windows(width) => WindowsPlan::new(profile, tuning, sequences, walk, width)
                .map_or(
                    Self::WideWindows(WalkPlan { threads: WIDE_THREADS, is_wide: false, ..walk }),
                    Self::Windows,
                ),
            _ => unreachable!("only prefixes and windows take groups as sequences"),
        }
    }

    pub fn walk(&self) -> &WalkPlan {
        match self {
            Self::Prefixes(PrefixesPlan { walk, .. })
            | Self::Windows(WindowsPlan { walk, .. })
            | Self::WideWindows(walk) => walk,
        }
    }
}
