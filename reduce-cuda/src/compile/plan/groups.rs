//! Chooses the kernels that reduce groups to a result each.

use reduce_core::backend::ReducerType;
use reduce_core::data::Kind;
use reduce_core::shape::Axes;

use super::axes::AxesPlan;
use super::keys::{KeysPlan, RowsPlan};
use super::long_segments::LongSegmentsPlan;
use super::profile::Profile;
use super::segments::SegmentsPlan;
use super::strands::{StrandsCut, StrandsPlan};
use super::strips::StripsPlan;
use super::survey::SurveyPlan;
use super::tallies::{TalliedCut, TalliesPlan};
use super::{contiguous, position_for};
use crate::compile::strands::Strands;
use crate::compile::tuning::Tuning;

/// A contiguous group of tallies with fewer bytes shares its block with others.
const LONE_TALLY_BYTES: usize = 64 << 10;

/// The threads in a block of `entry/finish_states.cuh`.
pub const FINISH_THREADS: usize = 64;

/// All that the kernels for groups depend on, beside the reducer and the number of rows.
#[derive(Clone, Copy)]
pub enum GroupLayout<'a> {
    /// Equally long groups.
    Axes(&'a Axes),
    /// So many segments, whose offsets have this type.
    Segments(Kind, usize),
    /// Segments of a list of positions. Those and the offsets have this type.
    Listed(Kind),
    /// So many keys of this type.
    Keys(Kind, usize),
}

/// What the choice needs to know of a job's reducer.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub reducer: &'a ReducerType,
    pub profile: &'a Profile,
    pub strands: Option<&'a Strands>,
    /// Whether no key is bad.
    pub may_lack_keys: bool,
}

/// The kernel that reduces. Keys need a partition before any but their own.
pub enum GroupsPlan<'a> {
    Contiguous,
    /// So many of the kernel's groups make up one of the job's.
    Axes(AxesPlan, usize),
    Strips(StripsPlan),
    Segments(SegmentsPlan),
    /// Their offsets have this type.
    LongSegments(Kind),
    Strands(&'a Strands, StrandsPlan),
    Keys(KeysPlan),
    Tallies(TalliesPlan),
}

impl<'a> Subject<'a> {
    /// Chooses the kernel for `len` rows. Also returns any axes that it takes in place of those of the layout.
    pub fn plan(
        self,
        layout: GroupLayout,
        len: usize,
        tuning: Tuning,
    ) -> (GroupsPlan<'a>, Option<Axes>) {
        match layout {
            GroupLayout::Axes(axes) => self.of_axes(axes, tuning),
            GroupLayout::Segments(offset, count) => match self.of_segments(offset, false, tuning) {
                GroupsPlan::Segments(_)
                    if LongSegmentsPlan::suits(self.profile, tuning, count, len) =>
                {
                    (GroupsPlan::LongSegments(offset), None)
                }
                plan => (plan, None),
            },
            GroupLayout::Listed(position) => (self.of_segments(position, true, tuning), None),
            GroupLayout::Keys(key, count) => (self.of_keys(key, count, len, tuning), None),
        }
    }

    fn of_axes(self, axes: &Axes, tuning: Tuning) -> (GroupsPlan<'a>, Option<Axes>) {
        let Self { reducer, profile, .. } = self;
        if let Some(strands) = self.strands {
            return (GroupsPlan::Strands(strands, StrandsPlan::of_axes(tuning, axes)), None);
        }
        // If nothing shows the order of a group's items, they are taken in the order of memory.
        let is_free = profile.leaf_bytes.is_none() && !profile.reads_index;
        let ordered = is_free.then(|| axes.in_memory_order()).flatten();
        let axes = ordered.as_ref().unwrap_or(axes);
        let tallies = TalliesPlan::of_axes(profile, tuning, axes);
        if let Some(strips) =
            axes.of_strips().filter(|_| tallies.is_none() && !profile.is_small(axes, tuning))
        {
            if let Some(plan) = AxesPlan::of_strips(profile, tuning, &strips) {
                let count = axes.items().count() / strips.items().count();
                return (GroupsPlan::Axes(plan, count), Some(strips));
            }
            if let Some(plan) = StripsPlan::new(profile, tuning, axes) {
                return (GroupsPlan::Strips(plan), ordered);
            }
        }
        let is_contiguous = contiguous::suit(reducer, profile, tuning, axes);
        let is_alone =
            is_contiguous && axes.items().count() * profile.row_bytes() >= LONE_TALLY_BYTES;
        let plan = match tallies.filter(|_| !is_alone) {
            Some(plan) => GroupsPlan::Tallies(plan),
            None if is_contiguous => GroupsPlan::Contiguous,
            None => GroupsPlan::Axes(AxesPlan::new(profile, tuning, axes), 1),
        };
        (plan, ordered)
    }

    fn of_keys(self, key: Kind, count: usize, len: usize, tuning: Tuning) -> GroupsPlan<'a> {
        let (profile, descriptor) = (self.profile, &self.reducer.descriptor);
        if self.strands.is_some() {
            return self.of_segments(position_for(len, tuning), true, tuning);
        }
        let rows = RowsPlan::new(descriptor, tuning, key, self.may_lack_keys);
        (TalliesPlan::of_keys(profile, tuning, rows, count).map(GroupsPlan::Tallies))
            .or_else(|| {
                KeysPlan::new((profile, descriptor), tuning, (rows, count), len)
                    .map(GroupsPlan::Keys)
            })
            .unwrap_or_else(|| {
                self.of_segments(position_for(len, tuning), !profile.moves_rows(), tuning)
            })
    }

    fn of_segments(self, offset: Kind, reorders: bool, tuning: Tuning) -> GroupsPlan<'a> {
        if let Some(strands) = self.strands {
            return GroupsPlan::Strands(
                strands,
                StrandsPlan::of_segments(strands, tuning, offset, reorders),
            );
        }
        match TalliesPlan::of_segments(self.profile, tuning, offset, reorders) {
            Some(plan) => GroupsPlan::Tallies(plan),
            None => GroupsPlan::Segments(SegmentsPlan::new(self.profile, tuning, offset, reorders)),
        }
    }
}

impl GroupsPlan<'_> {
    /// The survey before the kernel, if that takes the segments of a partition.
    pub fn survey(&self) -> Option<SurveyPlan> {
        match self {
            Self::Segments(plan) => Some(plan.survey()),
            Self::Strands(_, StrandsPlan { cut: StrandsCut::Segments(survey), .. })
            | Self::Tallies(TalliesPlan { cut: TalliedCut::Segments(survey), .. }) => Some(*survey),
            _ => None,
        }
    }
}
