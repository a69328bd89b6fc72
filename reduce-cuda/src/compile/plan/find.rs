//! The shapes of the kernels that find groups.

use reduce_core::backend::Grouped;
use reduce_core::data::{Kind, Shape, Type};

use super::profile::Profile;
use super::{position_for, power_within};
use crate::compile::layout::Layout;
use crate::compile::slicing::Slicing;
use crate::compile::tuning::{MAX_SPAN_INSTRUCTIONS, Tuning};

/// The threads of a block.
pub const THREADS: usize = 256;

/// The rows of a thread in a tile, and the most bytes of them that it reads at once.
const MAX_HELD: usize = 8;
const HELD_BYTES: usize = 256;

/// The bytes of a table that has a copy in shared memory.
const SMALL_TABLE_BYTES: usize = 32 << 10;

/// A table that has filled up gives way to one with so many times its slots.
const GROWTH: usize = 8;

/// So many tiles go first into a small table, if the rows are this many times as many. If they fill it, the others are not read.
const SAMPLED_TILES: usize = 4;
const ROWS_TO_SAMPLE: usize = 256;

/// The most blocks that mark runs. Each of those that list them adds up the counts of all before it.
const MAX_BLOCKS: usize = 4096;

/// Sorting takes a pass for each byte of a key. It beats a table outside the cache once that has a slot for so many bytes of keys.
const SORTED_BYTES_TO_SLOT: usize = 4;

/// How the groups are found.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Search {
    Runs,
    /// In a hash table that has a copy in shared memory.
    SmallTable,
    Table,
    Sort,
}

/// The `Plan` of `entry/labels.cuh`, `entry/sorted_labels.cuh` or `entry/runs.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FindPlan {
    pub search: Search,
    /// The type of a key, and its size.
    pub key: Type,
    key_bytes: usize,
    /// The type of a label, or of an offset.
    pub label: Kind,
    held: usize,
    holds_rows: bool,
    is_sliced: bool,
    pub only_sm_75: bool,
    pub no_int128: bool,
}

impl FindPlan {
    /// The plan for the runs of `len` rows, or for their first table.
    pub fn new(
        profile: &Profile,
        tuning: Tuning,
        Grouped { key, in_runs }: Grouped,
        len: usize,
    ) -> Self {
        Self {
            search: if in_runs { Search::Runs } else { Search::SmallTable },
            key: key.ty,
            key_bytes: key.size(),
            label: if in_runs { position_for(len, tuning) } else { Kind::Unsigned(2) },
            held: power_within(MAX_SPAN_INSTRUCTIONS / profile.push_instructions).min(MAX_HELD),
            holds_rows: profile.row_bytes() * MAX_HELD <= HELD_BYTES,
            is_sliced: tuning.slicing != Slicing::Off,
            only_sm_75: tuning.only_sm_75,
            no_int128: tuning.no_int128,
        }
    }

    /// The slots and the plan of the table that follows one with so many `slots`, for `len` rows. There is none if they are to be sorted.
    pub fn grown(self, slots: usize, tuning: Tuning, len: usize) -> Option<(usize, Self)> {
        let slots = (GROWTH * slots).max(tuning.table_slots);
        if slots > tuning.table_slots
            && slots * SORTED_BYTES_TO_SLOT >= len * self.key.packed_size()
        {
            return None;
        }
        let slots = slots.min((len + len / 2).next_power_of_two().max(2));
        Some((slots, Self { search: Search::Table, label: position_for(slots, tuning), ..self }))
    }

    /// The rows that show about how many keys there are, once a table with so many `slots` has filled up. The table has room for theirs.
    pub fn surveyed_rows(&self, slots: usize) -> Option<usize> {
        (self.search == Search::Table).then(|| self.capacity(slots))
    }

    /// The plan that sorts the same keys of `len` rows.
    pub fn sorting(self, tuning: Tuning, len: usize) -> Self {
        Self { search: Search::Sort, label: position_for(len, tuning), ..self }
    }

    /// The slots of a table that has a copy in shared memory, or 0.
    pub fn small_slots(&self) -> usize {
        let slot_bytes = self.halves() * size_of::<u64>();
        if self.search == Search::SmallTable { SMALL_TABLE_BYTES / slot_bytes } else { 0 }
    }

    /// The halves of a key's word.
    pub fn halves(&self) -> usize {
        self.key.packed_size().div_ceil(size_of::<u64>())
    }

    /// The type of each half in a list of words.
    pub fn half(&self) -> Kind {
        let is_narrow = self.search == Search::Sort && self.key.packed_size() <= size_of::<u32>();
        Kind::Unsigned(if is_narrow { size_of::<u32>() } else { size_of::<u64>() })
    }

    /// The most keys in a table with so many slots. A warp waits for its longest search, which counts most in a small one.
    pub fn capacity(&self, slots: usize) -> usize {
        if self.search == Search::SmallTable { slots / 8 * 5 } else { slots - slots / 4 }
    }

    /// The rows of each block and the number of blocks, for `len` rows on a GPU that holds so many blocks at once.
    pub fn grid(&self, len: usize, resident: usize) -> (usize, usize) {
        // Each block has to fill its copy of a small table, so few of them take long.
        let blocks = if self.search == Search::SmallTable && !self.is_sliced {
            resident
        } else {
            MAX_BLOCKS
        };
        let each = len.div_ceil(blocks).max(1).next_multiple_of(THREADS * self.held);
        (each, len.div_ceil(each).max(1))
    }

    /// The rows of each block and the number of blocks of the grid that goes before that for `len` rows, if any does.
    pub fn sample(&self, len: usize) -> Option<(usize, usize)> {
        let tile = THREADS * self.held;
        (self.search == Search::SmallTable && len >= ROWS_TO_SAMPLE * SAMPLED_TILES * tile)
            .then_some((tile, SAMPLED_TILES))
    }

    /// The members of the C++ `Plan`.
    pub fn members(&self) -> String {
        let Self { key, key_bytes, label, held, holds_rows, is_sliced, .. } = self;
        let (half, halves, small_slots) = (self.half(), self.halves(), self.small_slots());
        let scalars = scalars_of(*key, 0).join(", ");
        format!(
            "typedef {label} Label;
    typedef {half} Half;
    static constexpr u32 THREADS = {THREADS}, HELD = {held}, SMALL_SLOTS = {small_slots};
    template <class, u32> struct Scalar {{}};
    typedef rs::List<{scalars}> Scalars;
    static constexpr u32 HALVES = {halves}, PICKED_BYTES = {key_bytes};
    static constexpr bool HOLDS_ROWS = {holds_rows}, SLICED = {is_sliced};"
        )
    }
}

/// Estimates the number of all keys, if some `rows` have so many `distinct` ones, from how often a key has come again. Uneven keys make
/// the estimate too low.
pub fn estimate_keys(rows: usize, distinct: usize) -> usize {
    distinct.saturating_mul(distinct) / (2 * (rows - distinct) + 1)
}

/// The C++ type and the offset of each scalar of a key, in the order in which they are compared. That need not be the one of memory.
fn scalars_of(ty: Type, offset: usize) -> Vec<String> {
    match *ty.shape {
        Shape::Scalar(kind) => vec![format!("Scalar<{kind}, {offset}>")],
        Shape::Array(element, len) => (0..len)
            .flat_map(|n| scalars_of(element, offset + n * Layout::of(element).size))
            .collect(),
        Shape::Struct { fields, .. } => {
            fields.iter().flat_map(|field| scalars_of(field.ty, offset + field.offset)).collect()
        }
        _ => unreachable!("a key is made of integers"),
    }
}
