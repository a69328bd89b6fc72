//! The shape of the kernels that keep a table of keys for each warp.

use super::keys::RowsPlan;
use super::profile::Profile;
use super::{SHARED_BYTES, WARP, power_within};
use crate::compile::tuning::{MAX_SPAN_INSTRUCTIONS, Tuning};

const MAX_WARPS: usize = 4;

/// The rows of a thread in a tile, and the most bytes that they and their keys take.
const MAX_HELD: usize = 8;
const HELD_BYTES: usize = 128;

/// A warp has at least so many rows for each entry that it has to start and to merge.
const ROWS_TO_ENTRY: usize = 4;

/// The `Plan` of `entry/tables.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TablesPlan {
    pub rows: RowsPlan,
    pub warps: usize,
    entries: usize,
    held: usize,
    /// Whether the rows may come in any order, so that a key can have several entries.
    pub has_copies: bool,
    needs_items: bool,
}

impl TablesPlan {
    /// The plan for so many keys of a reducer that regroups, if a table has room for them.
    pub fn new(profile: &Profile, tuning: Tuning, rows: RowsPlan, count: usize) -> Option<Self> {
        let entry_bytes = profile.state_bytes + size_of::<u32>() + usize::from(profile.needs_items);
        let has_copies = profile.leaf_bytes.is_none();
        let least = tuning.table_bytes / if has_copies { 2 } else { 4 } / entry_bytes;
        let entries = power_within(least).max(count.next_power_of_two()).max(4);
        // A row's code has two pushes, and the merges of lanes that meet.
        let instructions =
            profile.merge_instructions.saturating_mul(3).saturating_add(profile.push_instructions);
        let held = (HELD_BYTES / (profile.row_bytes() + rows.key.size()))
            .min(MAX_SPAN_INSTRUCTIONS / instructions)
            .min(MAX_HELD);
        (held > 0 && entries.saturating_mul(entry_bytes) <= tuning.table_bytes).then(|| Self {
            rows,
            warps: power_within(SHARED_BYTES / (entries * entry_bytes)).min(MAX_WARPS),
            entries,
            held: power_within(held),
            has_copies,
            needs_items: profile.needs_items,
        })
    }

    /// The members of the C++ `Plan`, beside those of the rows.
    pub fn members(&self) -> String {
        let Self { warps, entries, held, has_copies, needs_items, .. } = self;
        format!(
            "static constexpr u32 WARPS = {warps}, ENTRIES = {entries}, HELD = {held};
    static constexpr bool HAS_COPIES = {has_copies}, NEEDS_ITEMS = {needs_items};"
        )
    }

    /// The copies of each of so many keys in a table.
    pub fn copies(&self, count: usize) -> usize {
        if self.has_copies { power_within(self.entries / count).min(WARP) } else { 1 }
    }

    /// The rows of each warp and the number of blocks, for `len` rows of `count` keys on a GPU that holds so many blocks
    /// at once.
    pub fn grid(&self, len: usize, count: usize, resident: usize) -> (usize, usize) {
        let each = len
            .div_ceil(resident * self.warps)
            .max(ROWS_TO_ENTRY * count * self.copies(count))
            .next_multiple_of(WARP * self.held);
        (each, len.div_ceil(each * self.warps).max(1))
    }
}
