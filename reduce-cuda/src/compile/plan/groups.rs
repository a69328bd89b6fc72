//! Chooses the kernels that reduce groups to a result each.

use std::borrow::Cow;

use reduce_core::backend::{Elements, ReducerType};
use reduce_core::data::Kind;
use reduce_core::shape::Axes;

use super::axes::AxesPlan;
use super::elements::{self, ElementsPlan};
use super::keys::{KeysPlan, RowsPlan};
use super::profile::Profile;
use super::segments::SegmentsPlan;
use super::survey::SurveyPlan;
use super::tallies::{TalliedCut, TalliesPlan};
use super::{contiguous, position_for};
use crate::compile::tuning::Tuning;

/// A contiguous group of tallies with fewer bytes shares its block with others.
const LONE_TALLY_BYTES: usize = 64 << 10;

/// All that the kernels for groups depend on, beside the reducer and the number of rows.
#[derive(Clone, Copy)]
pub enum GroupLayout<'a> {
    /// Equally long groups.
    Axes(&'a Axes),
    /// Segments, whose offsets have this type.
    Segments(Kind),
    /// So many keys of this type.
    Keys(Kind, usize),
}

/// The work that the kernels get, which has the same results as the job.
pub struct Task<'a> {
    /// The job's reducer, or that of one element.
    pub reducer: &'a ReducerType,
    /// The elements of a row, if each is reduced alone.
    pub width: Option<usize>,
    /// The axes that the kernels take, if the layout has any.
    pub axes: Option<Cow<'a, Axes>>,
    layout: GroupLayout<'a>,
}

/// The kernel that reduces. Keys need a partition before any but their own.
pub enum GroupsPlan {
    Contiguous,
    /// So many of the task's groups make up one of the job's.
    Axes(AxesPlan, usize),
    Segments(SegmentsPlan),
    Elements(ElementsPlan),
    Keys(KeysPlan),
    Tallies(TalliesPlan),
}

impl<'a> Task<'a> {
    pub fn new(reducer: &'a ReducerType, layout: GroupLayout<'a>) -> Self {
        let axes = if let GroupLayout::Axes(axes) = layout { Some(axes) } else { None };
        let split = elements::of(reducer).and_then(|Elements { count, reducer }| {
            let axes = match axes {
                Some(axes) => Some(Cow::Owned(axes.of_elements(count)?)),
                None => None,
            };
            Some(Self { reducer, width: Some(count), axes, layout })
        });
        split.unwrap_or(Self { reducer, width: None, axes: axes.map(Cow::Borrowed), layout })
    }

    /// Chooses the kernel for `len` rows, given the profile of [`Self::reducer`]. If rows `may_lack_keys`, no key is bad.
    ///
    /// If nothing shows the order of a group's items, this puts those of the axes into the order of memory. Otherwise
    /// it may cut a transposed view into strips.
    pub fn plan(
        &mut self,
        profile: &Profile,
        tuning: Tuning,
        len: usize,
        may_lack_keys: bool,
    ) -> GroupsPlan {
        if let Some(axes) = &mut self.axes {
            let is_free = profile.leaf_bytes.is_none() && !profile.reads_index;
            if let Some(ordered) = is_free.then(|| axes.in_memory_order()).flatten() {
                *axes = Cow::Owned(ordered);
            }
            let tallies = TalliesPlan::of_axes(profile, tuning, axes);
            if tallies.is_none()
                && let Some(strips) = axes.of_strips()
                && let Some(plan) = AxesPlan::of_strips(profile, tuning, &strips)
            {
                let count = axes.items().count() / strips.items().count();
                *axes = Cow::Owned(strips);
                return GroupsPlan::Axes(plan, count);
            }
            let is_contiguous = contiguous::suit(self.reducer, profile, tuning, axes);
            let is_alone =
                is_contiguous && axes.items().count() * profile.row_bytes() >= LONE_TALLY_BYTES;
            return match tallies.filter(|_| !is_alone) {
                Some(plan) => GroupsPlan::Tallies(plan),
                None if is_contiguous => GroupsPlan::Contiguous,
                None => GroupsPlan::Axes(AxesPlan::new(profile, tuning, axes), 1),
            };
        }
        let (offset, reorders) = match self.layout {
            GroupLayout::Axes(_) => unreachable!("axes have their plan"),
            GroupLayout::Segments(offset) => (offset, false),
            GroupLayout::Keys(..) if self.width.is_some() => (position_for(len, tuning), true),
            GroupLayout::Keys(key, count) => {
                let descriptor = &self.reducer.descriptor;
                let rows = RowsPlan::new(descriptor, tuning, key, may_lack_keys);
                let direct = (TalliesPlan::of_keys(profile, tuning, rows, count)
                    .map(GroupsPlan::Tallies))
                .or_else(|| {
                    KeysPlan::new((profile, descriptor), tuning, (rows, count), len)
                        .map(GroupsPlan::Keys)
                });
                match direct {
                    Some(plan) => return plan,
                    None => (position_for(len, tuning), !profile.moves_rows()),
                }
            }
        };
        match TalliesPlan::of_segments(profile, tuning, offset, reorders) {
            _ if self.width.is_some() => {
                GroupsPlan::Elements(ElementsPlan::new(profile, tuning, offset, reorders))
            }
            Some(plan) => GroupsPlan::Tallies(plan),
            None => GroupsPlan::Segments(SegmentsPlan::new(profile, tuning, offset, reorders)),
        }
    }
}

impl GroupsPlan {
    /// The survey before the kernel, if that takes segments.
    pub fn survey(&self) -> Option<SurveyPlan> {
        match self {
            Self::Segments(plan) => Some(plan.survey()),
            Self::Elements(ElementsPlan { survey, .. })
            | Self::Tallies(TalliesPlan { cut: TalliedCut::Segments(survey), .. }) => Some(*survey),
            _ => None,
        }
    }
}
