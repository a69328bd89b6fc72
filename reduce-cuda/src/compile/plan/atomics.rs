//! The shape of the kernels that reduce by keys with atomics.

use super::keys::RowsPlan;
use super::profile::Profile;
use super::{WARP, power_within};
use crate::compile::tuning::{MAX_SPAN_INSTRUCTIONS, Tuning};

/// The threads in a block that fills a table. Large blocks have few tables to merge.
pub const FILL_THREADS: usize = 1024;

/// A thread's bytes of rows and keys in a tile, and the most rows there.
const HELD_BYTES: usize = 64;
const MAX_HELD: usize = 16;

/// The most accesses to global memory for each row with which a cache is faster than buckets. On an H100,
/// each takes 0.7 ms for 2^26 rows.
const MAX_GLOBAL_ACCESSES: usize = 2;

/// The threads in a block of the kernel that finishes the keys.
pub const FINISH_THREADS: usize = 256;

/// An estimate of the instructions that merge one word into a table.
const ACCESS_INSTRUCTIONS: usize = 16;

/// The `Plan` of `entry/atomics.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AtomicsPlan {
    pub rows: RowsPlan,
    held: usize,
    entries: usize,
    /// The bytes of all words of one key.
    pub word_bytes: usize,
    caches: bool,
    accesses: usize,
}

impl AtomicsPlan {
    /// The plan for so many keys, if the state merges field by field.
    pub fn new(profile: &Profile, tuning: Tuning, rows: RowsPlan, count: usize) -> Option<Self> {
        let fields = profile.fields.as_ref()?;
        let word_bytes = fields.word_bytes();
        let usual_bytes = tuning.atomic_table_bytes.min(tuning.shared_bytes);
        // A table is cleared in words of 16 bytes.
        let max_entries = tuning.shared_bytes / word_bytes / 4 * 4;
        let caches = count > max_entries;
        let entries = match caches {
            true => power_within(usual_bytes / (word_bytes + size_of::<u32>())),
            false => power_within(usual_bytes / word_bytes)
                .max(count.next_power_of_two())
                .min(max_entries),
        };
        // A row has its code twice, and one of the two runs.
        let instructions =
            profile.push_instructions.saturating_add(fields.accesses() * ACCESS_INSTRUCTIONS);
        let held = (HELD_BYTES / (profile.row_bytes() + rows.key.size()))
            .clamp(1, MAX_HELD)
            .min(2 * MAX_SPAN_INSTRUCTIONS / instructions);
        (held > 0).then(|| Self {
            rows,
            held: power_within(held),
            entries: entries.max(4),
            word_bytes,
            caches,
            accesses: fields.accesses(),
        })
    }

    /// Whether each row would take so many atomics in global memory that open leaves are faster.
    pub fn is_slow(&self) -> bool {
        self.caches && self.accesses > MAX_GLOBAL_ACCESSES
    }

    pub fn shared_bytes(&self) -> usize {
        self.entries * (self.word_bytes + if self.caches { size_of::<u32>() } else { 0 })
    }

    /// The members of the C++ `Plan`, beside those of the rows. `words` is the type of a key's words.
    pub fn members(&self, words: &str) -> String {
        let Self { held, entries, word_bytes, caches, .. } = self;
        format!(
            "typedef {words} Words;
    static constexpr u32 THREADS = {FILL_THREADS}, HELD = {held}, ENTRIES = {entries};
    static constexpr u32 WORD_BYTES = {word_bytes}, SHARED_BYTES = {};
    static constexpr bool CACHES = {caches};",
            self.shared_bytes()
        )
    }

    /// The copies of each of so many keys in a block's table.
    pub fn copies(&self, count: usize) -> usize {
        power_within(self.entries / count).min(WARP)
    }

    /// The blocks for `len` rows, on a GPU that holds so many at once.
    pub fn blocks(&self, len: usize, resident: usize) -> usize {
        len.div_ceil(FILL_THREADS * self.held).clamp(1, resident)
    }
}
