//! What the plans for prefixes, windows and selections share: the walk of `load/walk.cuh`, and the slots of `slots.cuh`.

use reduce_core::data::Kind;
use reduce_core::shape::{Axes, View};

use super::profile::Profile;
use super::{WARP, power_within};
use crate::compile::parameters::{Dimensions, dimensions_of};
use crate::compile::tuning::{MAX_INLINED_INSTRUCTIONS, Tuning};

/// The threads in a block of the kernels in `entry/directory.cuh`.
pub const DIRECTORY_THREADS: usize = 256;

/// The constants of `load/offsets.cuh`.
pub const DIRECTORY_STEP: usize = 1024;
pub const NUMBERED_TOGETHER: usize = 2048;

/// How rows fall into sequences.
#[derive(Clone, Copy)]
pub enum Sequences<'a> {
    /// All rows are one.
    Whole,
    /// Equally long groups.
    Axes(&'a Axes),
    /// Segments, whose offsets have this type.
    Segments(Kind),
    /// Segments of a partition, whose offsets and positions have this type.
    Keys(Kind),
}

/// The part of the C++ `Plan` that every walk has.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WalkPlan {
    pub threads: usize,
    pub columns: usize,
    /// The distance between the states that threads keep in shared memory, or 0 if they keep none there.
    pub state_pitch: usize,
    pub dimensions: Dimensions,
    pub offset: Option<Kind>,
    pub is_keyed: bool,
    pub is_single: bool,
    pub is_packed: bool,
    pub is_reversed: bool,
    pub is_wide: bool,
    pub inlines_push: bool,
    pub only_sm_75: bool,
    pub no_int128: bool,
}

impl WalkPlan {
    /// The plan for one warp and one column. Arrays that `are_wide` are aligned to the [`widest`] word of their items.
    pub fn new(profile: &Profile, tuning: Tuning, sequences: Sequences, are_wide: bool) -> Self {
        Self {
            threads: WARP,
            columns: 1,
            state_pitch: 0,
            dimensions: if let Sequences::Axes(axes) = sequences {
                dimensions_of(axes)
            } else {
                [1, 1, 0]
            },
            offset: sequences.offset(),
            is_keyed: matches!(sequences, Sequences::Keys(_)),
            is_single: matches!(sequences, Sequences::Whole),
            is_packed: match sequences {
                Sequences::Axes(axes) => is_packed(axes.groups(), axes.items()),
                _ => !matches!(sequences, Sequences::Keys(_)),
            },
            is_reversed: false,
            is_wide: are_wide,
            inlines_push: profile.state_fits
                && profile.push_instructions <= MAX_INLINED_INSTRUCTIONS,
            only_sm_75: tuning.only_sm_75,
            no_int128: tuning.no_int128,
        }
    }

    /// The members of the C++ `Plan`.
    pub fn members(&self) -> String {
        let Self {
            threads,
            columns,
            state_pitch,
            dimensions: [groups, items, _],
            is_keyed,
            is_single,
            is_packed,
            is_reversed,
            is_wide,
            ..
        } = self;
        let is_packed = *is_packed && *columns == 1;
        let (offset, has_segments) =
            (self.offset.unwrap_or(Kind::Unsigned(4)), self.offset.is_some());
        format!(
            "typedef {offset} Offset;
    static constexpr u32 THREADS = {threads}, COLUMNS = {columns}, GROUP_DIMENSIONS = {groups}, ITEM_DIMENSIONS = {items};
    static constexpr u32 STATE_PITCH = {state_pitch};
    static constexpr bool SEGMENTS = {has_segments}, KEYED = {is_keyed}, WIDE = {is_wide};
    static constexpr bool SINGLE = {is_single}, PACKED = {is_packed}, REVERSED = {is_reversed};"
        )
    }
}

impl Sequences<'_> {
    /// The type of the offsets, if there are any.
    pub fn offset(self) -> Option<Kind> {
        if let Self::Segments(kind) | Self::Keys(kind) = self { Some(kind) } else { None }
    }

    /// How many neighbouring groups are worth taking side by side, if `room` may be.
    pub fn columns(self, room: usize) -> usize {
        match self {
            Self::Axes(axes) if axes.are_columns() => {
                power_within(room.min(WARP)).min(axes.groups().inner().len.next_power_of_two())
            }
            _ => 1,
        }
    }
}

/// Whether each group's items are consecutive, and follow those of the group before.
pub fn is_packed(groups: &View, items: &View) -> bool {
    let steps_by = |view: &View, stride: usize| matches!(view.dimensions(), [only] if only.len <= 1 || only.stride == stride as isize);
    steps_by(items, 1) && steps_by(groups, items.count())
}

/// The widest word, of up to 16 bytes, of which an item of this size has a whole number.
pub fn widest(size: usize) -> usize {
    1 << (size | 16).trailing_zeros()
}

/// The bytes of shared memory that hold a row, or else any one of the `others`, at most.
pub fn slot_bytes(profile: &Profile, others: &[usize]) -> usize {
    let row =
        profile.sizes.iter().fold(0, |end: usize, &size| end.next_multiple_of(widest(size)) + size);
    let align = profile.sizes.iter().chain(others).map(|&size| widest(size)).fold(1, usize::max);
    others.iter().copied().fold(row, usize::max).next_multiple_of(align)
}
