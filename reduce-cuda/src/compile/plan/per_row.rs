//! Picks the kernel for prefixes or windows, which have up to one result for each row.

use reduce_core::backend::{ReducerType, Stage};

use super::prefixes::{LeafPlan, PrefixesPlan};
use super::profile::Profile;
use super::walk::{Sequences, WalkPlan, is_packed};
use super::wide::WidePlan;
use super::windows::WindowsPlan;
use crate::compile::strands::Strands;
use crate::compile::tuning::Tuning;

/// The kernel for some prefixes or windows, with its plan.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PerRowPlan {
    Prefixes(PrefixesPlan),
    Windows(WindowsPlan),
    WidePrefixes(WidePlan, LeafPlan),
    WideWindows(WidePlan),
}

impl PerRowPlan {
    /// The plan for a `stage` of prefixes or windows, of a reducer that may have `strands`. Arrays that `are_wide` are as
    /// [`WalkPlan::new`] says.
    pub fn new(
        (reducer, profile, strands): (&ReducerType, &Profile, Option<&Strands>),
        tuning: Tuning,
        sequences: Sequences,
        (stage, are_wide): (Stage, bool),
    ) -> Self {
        let walk = WalkPlan::new(profile, tuning, sequences, are_wide);
        let are_results_packed = !matches!(sequences, Sequences::Axes(axes) if !is_packed(axes.results(), axes.result_items()));
        let walk = WalkPlan { is_packed: walk.is_packed && are_results_packed, ..walk };
        match stage {
            Stage::Prefixes(prefixes) => {
                let walk = WalkPlan { is_reversed: prefixes.is_reversed, ..walk };
                let leaf = LeafPlan {
                    is_exclusive: prefixes.is_exclusive,
                    regroups: reducer.descriptor.regroups,
                };
                let strands = strands.filter(|strands| {
                    (strands.carry.is_some() || prefixes.earlier.is_none())
                        && (strands.may_overwrite || !prefixes.is_in_place)
                });
                match PrefixesPlan::new(profile, tuning, sequences, walk, leaf) {
                    Some(plan) if strands.is_none() => Self::Prefixes(plan),
                    _ => Self::WidePrefixes(WidePlan::new(profile, strands, walk), leaf),
                }
            }
            Stage::Windows(width) => {
                match WindowsPlan::new(profile, tuning, sequences, walk, width) {
                    Some(plan) if strands.is_none() => Self::Windows(plan),
                    _ => Self::WideWindows(WidePlan::new(profile, strands, walk)),
                }
            }
            _ => unreachable!("only prefixes and windows take groups as sequences"),
        }
    }

    /// Whether the threads have strands.
    pub fn is_split(&self) -> bool {
        matches!(self, Self::WidePrefixes(plan, _) | Self::WideWindows(plan) if plan.is_split)
    }

    pub fn walk(&self) -> &WalkPlan {
        match self {
            Self::Prefixes(PrefixesPlan { walk, .. })
            | Self::Windows(WindowsPlan { walk, .. })
            | Self::WidePrefixes(WidePlan { walk, .. }, _)
            | Self::WideWindows(WidePlan { walk, .. }) => walk,
        }
    }
}
