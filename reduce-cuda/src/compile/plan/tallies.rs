//! The shape of the kernels for groups whose members are all tallies.

use reduce_core::data::Kind;
use reduce_core::shape::Axes;

use super::keys::RowsPlan;
use super::profile::Profile;
use super::survey::SurveyPlan;
use super::{WARP, narrow, position_for, power_within};
use crate::compile::parameters::{Dimensions, Divisor, TallyShape, dimensions_of};
use crate::compile::parts::TallySharing;
use crate::compile::slicing::Slicing;
use crate::compile::tuning::{MAX_SPAN_INSTRUCTIONS, Tuning};

/// A smaller state is as well off in a thread's registers.
const MIN_STATE_BYTES: usize = 64;

/// So many threads share so much shared memory, which lets a multiprocessor hold six such blocks.
const THREADS: usize = 256;
const TABLE_BYTES: usize = 36 << 10;

/// A state of up to so many bytes gets half of both. Its blocks then have fewer totals to add up.
const SMALL_STATE_BYTES: usize = 256;

/// The most threads of a block.
const MAX_THREADS: usize = 1024;

/// The alignment of a table, which is also the most that its stride adds to a state.
const GAP_BYTES: usize = 16;

/// The shared memory that a kernel declares beside its table.
const OTHER_BYTES: usize = 2 << 10;

/// The rows that a thread reads at once, and the most bytes that they take.
const MAX_HELD: usize = 16;
const HELD_BYTES: usize = 64;

/// A larger row would not fit a thread's registers.
const MAX_ROW_BYTES: usize = 256;

/// The rows of a part take at least so many bytes, and this many times those of the states that it adds to the totals.
const PART_BYTES: usize = 64 << 10;
const PART_TO_STATES: usize = 8;

/// An increment has no carry, so a part has no more rows than this.
const MAX_PART: usize = 1 << 30;

/// The `Plan` of `tallies/table.cuh`, and of one of the kernels that are built on it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TalliesPlan {
    pub cut: TalliedCut,
    pub table: TablePlan,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TalliedCut {
    /// Axes with these dimensions, whose groups and items are numbered in this type.
    Axes(Dimensions, Kind),
    Segments(SurveyPlan),
    Keys(RowsPlan),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TablePlan {
    pub threads: usize,
    entries: usize,
    max_copies: usize,
    held: usize,
    planes: usize,
    state_bytes: usize,
    row_bytes: usize,
    pub is_sliced: bool,
    pub only_sm_75: bool,
    pub no_int128: bool,
}

impl TablePlan {
    /// The plan for at least so many `entries`, if the reducer suits and shared memory has room.
    fn new(profile: &Profile, tuning: Tuning, entries: usize) -> Option<Self> {
        let (state_bytes, row_bytes) = (profile.state_bytes, profile.row_bytes().max(1));
        let (stride, room) =
            (state_bytes + GAP_BYTES, tuning.shared_bytes.saturating_sub(OTHER_BYTES));
        let fitting = (room / stride).saturating_sub(1);
        let [threads, table_bytes] =
            [THREADS, TABLE_BYTES].map(|whole| whole >> u8::from(state_bytes <= SMALL_STATE_BYTES));
        let usual = power_within((table_bytes / stride).min(fitting).min(threads));
        let TallySharing { max_copies, planes } = profile.tallies?;
        let suits = !profile.needs_items
            && state_bytes >= MIN_STATE_BYTES
            && profile.state_alignment <= GAP_BYTES
            && row_bytes <= MAX_ROW_BYTES;
        (suits && entries.max(1) <= fitting).then(|| {
            let entries = entries.next_power_of_two().min(fitting).max(usual);
            let held =
                (HELD_BYTES / row_bytes).min(MAX_SPAN_INSTRUCTIONS / profile.push_instructions);
            Self {
                threads: (threads * (entries * stride).div_ceil(table_bytes).next_power_of_two())
                    .min(MAX_THREADS),
                entries,
                max_copies: max_copies.min(power_within(entries)),
                held: power_within(held.min(MAX_HELD)),
                planes,
                state_bytes,
                row_bytes,
                is_sliced: tuning.slicing != Slicing::Off,
                only_sm_75: tuning.only_sm_75,
                no_int128: tuning.no_int128,
            }
        })
    }

    pub fn shared_bytes(&self) -> usize {
        (self.entries + 1) * (self.state_bytes + GAP_BYTES) + 2 * GAP_BYTES
    }

    /// The bytes of one group's total.
    pub fn total_bytes(&self) -> usize {
        self.planes * self.state_bytes
    }

    /// The copies that are worth clearing and adding up for a group of `len` rows.
    pub fn copies_for(&self, len: usize) -> usize {
        power_within(
            (len.saturating_mul(2 * self.row_bytes) / self.state_bytes).min(self.max_copies),
        )
    }

    /// The rows of each part, if so many `groups` have `len` rows together and about so many `parts` are wanted.
    fn part_len(&self, len: usize, groups: usize, parts: usize) -> usize {
        let least = PART_BYTES.max(PART_TO_STATES * groups * self.state_bytes) / self.row_bytes;
        len.div_ceil(parts.max(1))
            .max(least)
            .min(MAX_PART)
            .next_multiple_of(self.threads * self.held)
    }

    /// The copies of each of `count` keys, and the rows of each block, in a grid of at most so many `blocks`.
    pub fn of_keys(&self, len: usize, count: usize, blocks: usize) -> (usize, usize) {
        (
            power_within((self.entries / count).min(self.max_copies)),
            self.part_len(len, count, blocks),
        )
    }

    /// The turns of `axes`, in a grid of at most so many `blocks`.
    pub fn of_axes(&self, axes: &Axes, blocks: usize) -> TallyShape {
        let (groups, len) = (axes.groups().count(), axes.items().count());
        let neighbours =
            if axes.are_columns() { axes.groups().inner().len.next_power_of_two() } else { 1 };
        let width = neighbours.min(WARP).min(self.entries);
        let taken =
            (self.entries / self.copies_for(len)).min(groups.next_power_of_two()).max(width);
        let sets = groups.div_ceil(taken);
        let part_len = (self.part_len(taken * len, taken, blocks / sets)).div_ceil(taken);
        TallyShape {
            groups: groups as u64,
            len: len as u64,
            skipped: axes.items().skipped() as u64,
            sets: Divisor::new(sets),
            parts: narrow(len.div_ceil(part_len).max(1)),
            part_len: narrow(part_len),
            taken: narrow(taken),
            copies: narrow((self.entries / taken).min(self.max_copies)),
            width: narrow(width),
        }
    }
}

impl TalliesPlan {
    pub fn of_axes(profile: &Profile, tuning: Tuning, axes: &Axes) -> Option<Self> {
        let most = (axes.items().skipped() + axes.items().count()).max(axes.groups().count());
        let cut = TalliedCut::Axes(dimensions_of(axes), position_for(most, tuning));
        TablePlan::new(profile, tuning, 1).map(|table| Self { cut, table })
    }

    pub fn of_segments(
        profile: &Profile,
        tuning: Tuning,
        offset: Kind,
        reorders: bool,
    ) -> Option<Self> {
        let table = TablePlan::new(profile, tuning, 1)?;
        // Each share has a total, and those take at most a 32nd of the rows' bytes.
        let share = table.part_len(0, 32 * table.planes / PART_TO_STATES, 1);
        let segment_cost = table.state_bytes.div_ceil(table.row_bytes);
        let survey = SurveyPlan { offset, piece: share, share, segment_cost, reorders };
        Some(Self { cut: TalliedCut::Segments(survey), table })
    }

    pub fn of_keys(
        profile: &Profile,
        tuning: Tuning,
        rows: RowsPlan,
        count: usize,
    ) -> Option<Self> {
        let table = TablePlan::new(profile, tuning, count).filter(|_| count > 0)?;
        Some(Self { cut: TalliedCut::Keys(rows), table })
    }

    /// The members of the C++ `Plan`.
    pub fn members(&self) -> String {
        let (TablePlan { threads, entries, max_copies, held, is_sliced, .. }, bytes) =
            (self.table, self.table.shared_bytes());
        let own = match self.cut {
            TalliedCut::Axes([groups, items, _], number) => format!(
                "typedef {number} Number;\n    static constexpr u32 GROUP_DIMENSIONS = {groups}, ITEM_DIMENSIONS = {items};"
            ),
            TalliedCut::Segments(survey) => survey.members(),
            TalliedCut::Keys(rows) => rows.members(),
        };
        format!(
            "{own}\n    static constexpr u32 THREADS = {threads}, ENTRIES = {entries}, MAX_COPIES = {max_copies};\n    static constexpr u32 HELD = {held}, TABLE_BYTES = {bytes};\n    static constexpr bool SLICED = {is_sliced};"
        )
    }
}
