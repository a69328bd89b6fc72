//! The shapes of the kernels that find groups, and of the one that picks rows.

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

/// The `Plan` of `entry/pick.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PickPlan {
    bytes: usize,
    is_sliced: bool,
    pub only_sm_75: bool,
    pub no_int128: bool,
}

impl PickPlan {
    /// The plan that keeps so many `bytes` of each output.
    pub fn new(bytes: usize, tuning: Tuning) -> Self {
        Self {
            bytes,
            is_sliced: tuning.slicing != Slicing::Off,
            only_sm_75: tuning.only_sm_75,
            no_int128: tuning.no_int128,
        }
    }

    /// The members of the C++ `Plan`.
    pub fn members(&self) -> String {
        format!(
            "static constexpr u32 PICKED_BYTES = {};\n    static constexpr bool SLICED = {};",
            self.bytes, self.is_sliced
        )
    }
}

/// The `Plan` of `entry/labels.cuh` or of `entry/runs.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FindPlan {
    pub pick: PickPlan,
    pub in_runs: bool,
    /// The type of a key.
    pub key: Type,
    /// The type of a label, or of an offset.
    pub label: Kind,
    /// The slots of a table that has a copy in shared memory, or 0.
    pub small_slots: usize,
    held: usize,
    holds_rows: bool,
}

impl FindPlan {
    /// The plan for the runs of `len` rows, or for their first table.
    pub fn new(
        profile: &Profile,
        tuning: Tuning,
        Grouped { key, in_runs }: Grouped,
        len: usize,
    ) -> Self {
        let (key_bytes, holds_rows) =
            (key.ty.packed_size(), profile.row_bytes() * MAX_HELD <= HELD_BYTES);
        let small_slots = SMALL_TABLE_BYTES / key_bytes.next_multiple_of(size_of::<u64>());
        Self {
            pick: PickPlan::new(key.size(), tuning),
            in_runs,
            key: key.ty,
            label: if in_runs { position_for(len, tuning) } else { Kind::Unsigned(2) },
            small_slots: if in_runs { 0 } else { small_slots },
            held: power_within(MAX_SPAN_INSTRUCTIONS / profile.push_instructions).min(MAX_HELD),
            holds_rows,
        }
    }

    /// The slots and the plan of the table that follows one with so many `slots`, for `len` rows.
    pub fn grown(self, slots: usize, tuning: Tuning, len: usize) -> (usize, Self) {
        let slots = (GROWTH * slots)
            .max(tuning.table_slots)
            .min((len + len / 2).next_power_of_two().max(2));
        (slots, Self { label: position_for(slots, tuning), small_slots: 0, ..self })
    }

    /// The halves of a key's word.
    pub fn halves(&self) -> usize {
        self.key.packed_size().div_ceil(size_of::<u64>())
    }

    /// The most keys in a table with so many slots. A warp waits for its longest search, which counts most in a small one.
    pub fn capacity(&self, slots: usize) -> usize {
        if self.small_slots > 0 { slots / 8 * 5 } else { slots - slots / 4 }
    }

    /// The rows of each block and the number of blocks, for `len` rows on a GPU that holds so many blocks at once.
    pub fn grid(&self, len: usize, resident: usize) -> (usize, usize) {
        // Each block has to fill its copy of a small table, so few of them take long.
        let blocks =
            if self.small_slots > 0 && !self.pick.is_sliced { resident } else { MAX_BLOCKS };
        let each = len.div_ceil(blocks).max(1).next_multiple_of(THREADS * self.held);
        (each, len.div_ceil(each).max(1))
    }

    /// The rows of each block and the number of blocks of the grid that goes before that for `len` rows, if any does.
    pub fn sample(&self, len: usize) -> Option<(usize, usize)> {
        let tile = THREADS * self.held;
        (self.small_slots > 0 && len >= ROWS_TO_SAMPLE * SAMPLED_TILES * tile)
            .then_some((tile, SAMPLED_TILES))
    }

    /// The members of the C++ `Plan`.
    pub fn members(&self) -> String {
        let (Self { key, label, small_slots, held, holds_rows, .. }, halves) =
            (self, self.halves());
        let scalars = scalars_of(*key, 0).join(", ");
        format!(
            "typedef {label} Label;
    static constexpr u32 THREADS = {THREADS}, HELD = {held}, SMALL_SLOTS = {small_slots};
    template <class, u32> struct Scalar {{}};
    typedef rs::List<{scalars}> Scalars;
    static constexpr u32 HALVES = {halves};
    static constexpr bool HOLDS_ROWS = {holds_rows};
    {}",
            self.pick.members()
        )
    }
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
