//! The values that decide the CPU's speed, each with its reason. None changes a result's bits.
//!
//! The shape of a batch is in `batch`, as the code depends on it.

// Memory

/// How a thread reads its streams. The distances are in bytes.
#[derive(Clone, Copy)]
pub struct Reading {
    /// How far apart the streams lie, at most.
    pub apart: usize,
    /// How far past the end of a stream's chunk the vector lanes ask for memory.
    pub lanes_ahead: usize,
    /// How far ahead the sieve's streams ask for it, which is at least a turn. Without this, the sieve
    /// reads one stream and leaves that to the chip.
    pub sieve_ahead: Option<usize>,
}

impl Reading {
    /// A Xeon reads fastest when the streams are a few pages apart. With a third of the lanes' distance,
    /// it is 5% slower.
    pub const INTEL: Self = Self { apart: 16 << 10, lanes_ahead: 1536, sieve_ahead: Some(1536) };

    /// A Zen core reads faster the longer each stream goes on, and up to 30% slower at the Xeon's distances.
    /// The sieve of a Zen 4 gains nothing from four streams that lie far apart, and may lose a fifth.
    pub const OTHERS: Self = Self { apart: usize::MAX, lanes_ahead: 0, sieve_ahead: None };

    /// The sieve of a Zen 3, which has no AVX-512, is a third faster with four streams. At the Xeon's
    /// distance it loses 8%.
    #[cfg(target_arch = "x86_64")]
    pub const OTHERS_WITH_AVX2: Self = Self { sieve_ahead: Some(512), ..Self::OTHERS };
}

/// A chip's prefetcher finds no stream as short as this, so each asks for its part of the rows that follow all four.
pub const SHORT_STREAM_BYTES: usize = 4 << 10;

// Vector lanes

/// The most leaves in a tile. The last merges of a tile fill no vector, so it should be large.
pub const TILE_LEAVES: usize = 256;

/// With larger items or states, a batch and a tile would not stay near the first-level cache.
pub const MAX_LANE_ITEM_BYTES: usize = 64;
pub const MAX_LANE_STATE_BYTES: usize = 192;

/// A larger table, such as a top-k list, costs more to start and merge than vector lanes save.
pub const MAX_TABLE_BYTES_IN_LEAVES: usize = 64;

/// How far ahead rows that take no lanes are asked for. The merges between their leaves would else leave memory idle.
pub const SERIAL_AHEAD_BYTES: usize = 2 << 10;

// Searches

/// A reducer that may stop early first takes so many rows, and then twice as many each time.
pub const FIRST_SEARCHED_ROWS: usize = 1 << 16;

// Tuples

/// Members that go in turn take this much of the input at a time, which stays in the second-level cache.
pub const BLOCK_BYTES: usize = 128 << 10;

/// Members with larger states are bound by arithmetic, and together they would run out of registers, or all take the narrower vectors of one.
pub const MAX_FUSED_STATE_BYTES: usize = 24;

/// So many members are faster in turn than together with one that is `None`, whose state the vector lanes still carry.
pub const FEW_MEMBERS: usize = 3;

// The sieve

/// The bytes that share one branch, at most. More of them take fewer branches, but are likelier to be
/// looked at twice.
pub const SIFTED_BYTES: usize = 512;

/// A shorter input is likely to lie in a cache. There, streams would only look at some blocks twice.
pub const STREAMS_FROM_BYTES: usize = 256 << 10;

/// Each stream reads a block in so many turns, at most. With whole blocks, a Xeon's 16 threads are 3% slower.
pub const TURNS_PER_BLOCK: usize = 2;

/// The sieve copies items and states freely, which for larger ones costs more than it saves.
pub const MAX_SIFTED_ITEM_BYTES: usize = 256;
pub const MAX_SIFTED_STATE_BYTES: usize = 2 << 10;

/// A push by itself takes as long as the tree takes for so many items.
pub const PUSH_COST: usize = 16;

/// When pushes have cost so many more items than were passed, as in a sorted input, the tree takes over
/// for this many. That grows fourfold each time.
pub const PATIENCE: usize = 1024;

// Counters

/// An addition waits for the last one to the same place, so neighbouring items get different copies.
pub const COUNTER_COPIES: usize = 4;

/// The rows whose counters are found together: a few vectors of them.
pub const COUNTED_TOGETHER: usize = 64;

/// How many rows ahead memory is asked for, so that it has arrived when they are counted.
pub const COUNTED_AHEAD: usize = 8 * COUNTED_TOGETHER;

/// Fewer rows do not make up for clearing the counts.
pub const MIN_COUNTED_ROWS: usize = 512;

// Groups

/// The most groups at a time. As columns of `f32`, they fill a page in each row.
pub const MAX_ACROSS: usize = 1024;

/// Short rows are read many times over, a leaf of each at a time, so only about this many bytes of
/// them are taken together.
pub const ACROSS_BYTES: usize = 8 << 10;

/// Rows up to this size are asked for in the order of their addresses, which saves up to a third. At four
/// times the size, a Xeon would lose a fifth.
pub const MAX_DENSE_BYTES: usize = 512;

/// A row of fewer batches than this is too short for the lanes by itself, so each lane takes a row.
pub const SHORT_ROW_BATCHES: usize = 4;

/// Of short columns, so many are taken together, so that all their rows are read side by side.
pub const SHORT_COLUMNS: usize = 128;

/// The part of a group that is read at once, if others share its cache lines. They still find them
/// in the second-level cache.
pub const SHARED_PART: usize = 8192;

/// The states of the columns that are swept together stay in the second-level cache, and memory is asked for so far ahead of them.
pub const SWEPT_STATE_BYTES: usize = 256 << 10;
pub const SWEPT_AHEAD_BYTES: usize = 1 << 10;

/// The rows that are brought together at once stay in the first-level cache.
pub const GATHERED_BYTES: usize = 16 << 10;

/// Strips that share cache lines are brought together at once, if they take no more than this. The first is for neighbouring
/// groups, which stay in the second-level cache. The second is for the strips of one group, which have to be whole.
pub const GATHERED_GROUPS_BYTES: usize = 512 << 10;
pub const GATHERED_STRIPS_BYTES: usize = 16 << 20;

/// So many rows of each such strip are copied in turn. Their lines fit one set of the first-level cache.
pub const GATHERED_TOGETHER: usize = 8;

/// How many rows ahead in the strips memory is asked for.
pub const GATHERED_AHEAD: usize = 16;

/// A node of so many bytes is copied if it straddles the parts of a chain. A longer one is halved.
pub const JOINED_BYTES: usize = 4 << 10;

/// So many rows of a mixed view are taken together. They share the transposition of an array that all of them repeat, and what
/// each repeats along itself stays in the first-level cache.
pub const SHARING_GROUPS: usize = 64;

/// How many columns ahead the rows of a mixed view are asked for.
pub const COLUMNS_AHEAD: usize = 64;

/// A segment costs as much as this many rows more.
pub const SEGMENT_WEIGHT: usize = 4;

/// A larger table of keys is likely to leave the second-level cache, so its entries are asked for ahead.
pub const CACHED_TABLE_BYTES: usize = 1 << 20;

/// How many rows ahead a loop over keys asks for those and for the rows.
pub const KEYS_AHEAD: usize = 512;

/// The keys that are read before any of their entries is written.
pub const KEYS_TOGETHER: usize = 8;

// Finding groups

/// The slots that a hash table starts with.
pub const MIN_SLOTS: usize = 256;

/// A small table has so many slots for each word, so that hardly any word is in neither of its first two.
pub const SLOTS_TO_FEW_WORDS: usize = 16;

/// A table with more slots than this would leave the first-level cache, and is kept fuller.
pub const SPARSE_SLOTS: usize = 4096;

// Prefixes and windows

/// The leaves of a block of prefixes. Its states stay in the first-level cache between its passes.
pub const SCANNED_LEAVES: usize = 32;

/// How many rows and results ahead a scan asks for memory, which then arrives while two blocks are merged.
pub const SCANNED_AHEAD: usize = 1024;

/// The bytes of states of the columns that are scanned together. Each level of the tree has as many.
pub const SCANNED_COLUMN_BYTES: usize = 2 << 10;

/// The bytes of states in a tile of narrow windows. A few tiles' worth stay in the first-level cache.
pub const WINDOW_TILE_BYTES: usize = 8 << 10;

/// A tile has this many times as many windows as each is wide, so that little is computed twice.
pub const TILE_TO_WIDTH: usize = 4;

/// A tile with more bytes of states than this shrinks, down to the width divided by [`WIDTH_TO_TILE`].
pub const MAX_WINDOW_TILE_BYTES: usize = 1 << 20;
pub const WIDTH_TO_TILE: usize = 8;

// Selection

/// A group with up to so many rows for each quantile is listed whole, because a sample would save little.
pub const LISTED_WHOLE: usize = 2048;

/// A group has this many rows for each sample. A quantile's bracket shrinks only with the root of the samples,
/// so it takes more of them.
pub const ROWS_TO_BEST_SAMPLE: usize = 256;
pub const ROWS_TO_QUANTILE_SAMPLE: usize = 16;

/// With so many samples, the bracket of a median has under 2% of the rows.
pub const MAX_SAMPLES: usize = 1 << 16;

/// A bracket reaches so many standard deviations to either side. It then misses about once in 10,000 times.
pub const SAMPLE_DEVIATIONS: f64 = 4.0;

/// A group has this many rows for each word that a list has room for.
pub const ROWS_TO_LIST: usize = 16;

/// The brackets that share one read of the rows.
pub const BRACKETS_PER_PASS: usize = 4;

/// The bits that one pass gains when it narrows a bracket. Its counts fit the first-level cache.
pub const DIGIT_BITS: u32 = 11;

/// A bracket of so many words is narrow enough to be listed.
pub const NARROW_BRACKET: usize = 2048;
