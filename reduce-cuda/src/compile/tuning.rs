//! The values that decide a kernel's speed, each with its reason. None changes a result's bits.

use std::path::Path;
use std::time::Duration;

use super::slicing::Slicing;

/// The choices that shape a kernel, and that differ between GPUs or in tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tuning {
    /// The most warps in a block, which is a power of two. Shared memory usually allows fewer.
    pub warps: usize,
    /// A lane's bytes in a tile. More of them mean fewer merges across the warp.
    pub span_bytes: usize,
    /// A lane's bytes in one copy to shared memory. They all pass through its registers at once.
    /// A step shorter than the span reads memory with gaps, which is slower.
    pub step_bytes: usize,
    /// A block's bytes, once the GPU is full. Long blocks take fewer tickets. Short ones keep the
    /// reads of the whole GPU close together, which memory serves faster.
    pub block_bytes: usize,
    /// The blocks for each multiprocessor that count as full.
    pub blocks_per_multiprocessor: usize,
    /// The nodes that a lane merges at each level of the grid: a power of two. More of them mean
    /// fewer levels, but a longer wait for the last.
    pub fan: usize,
    /// The bytes from which a group of consecutive items, or of long stretches of them, is reduced as a
    /// whole array is. That reads 16 bytes at a time, but has a block for each group.
    pub long_row_bytes: usize,
    /// The bytes up to which each of many long contiguous groups has only one block, and so takes no ticket.
    pub lone_row_bytes: usize,
    /// The mean bytes from which segments are read as a whole array is. That has a warp for each, however short.
    pub long_segment_bytes: usize,
    /// The warps in a block for axes or segments, which is a power of two.
    /// Fewer of them wait less for each other.
    pub group_warps: usize,
    /// A lane's bytes in a tile of axes or segments. The lane reads them item by item, all at once.
    pub held_bytes: usize,
    /// A lane's bytes in a tile if it has a long column to itself, and merges are light. With nothing to
    /// pass through shared memory, the lane has registers for more.
    pub column_bytes: usize,
    /// The bytes of a piece of long groups, at most. Each piece takes a ticket. With longer
    /// pieces, more of the GPU waits for the last.
    pub piece_bytes: usize,
    /// The bytes up to which axes take one of a few kernels that suit many shapes. A better one would save a few microseconds, and
    /// take a third of a second to compile.
    pub small_bytes: usize,
    /// The most bytes of a warp's table of keys. With larger ones, a multiprocessor has too few warps to keep memory
    /// busy. A table takes at most half of that unless the keys need more.
    pub table_bytes: usize,
    /// The most shared memory that a block asks for. A GPU that has less lowers this.
    pub shared_bytes: usize,
    /// The bytes of a block's table for atomics, unless the keys need more. A larger one has more copies of each key, or
    /// caches more keys, but takes longer to clear and to merge.
    pub atomic_table_bytes: usize,
    /// The most warps in a block that sorts tiles by key, which is a power of two.
    pub sort_warps: usize,
    /// The most keys that get open leaves without buckets. With more, a tile has too few rows of each key.
    pub open_leaves: usize,
    /// The slots of the first hash table that is too large for shared memory. It stays in the second-level cache.
    pub table_slots: usize,

    /// The bytes of a tile of prefixes. It waits in shared memory for the tiles before it, so the tiles of a
    /// multiprocessor have to hold all that memory delivers meanwhile.
    pub scan_bytes: usize,
    /// A thread's bytes in such a tile. With fewer threads, each has more registers.
    pub scan_thread_bytes: usize,
    /// The bytes of prefixes that a thread takes through the nodes before them at once.
    pub scan_held_bytes: usize,
    /// The bytes of published nodes that a thread merges into one, for each word of a node up to four. More of them mean
    /// shorter chains of waits, but more registers.
    pub look_back_bytes: usize,
    /// How far ahead of its tile a scan asks for rows. Much further, and the cache drops them before their use.
    pub scan_ahead_bytes: usize,
    /// The bytes of the neighbouring columns that prefixes take side by side. Windows take half as many.
    pub side_by_side_bytes: usize,
    /// The most warps in a block of windows. Wider windows take more, so that less is computed twice.
    pub window_warps: usize,
    /// The bytes of the states that prefixes or windows keep in global memory, unless a width or a long input needs more.
    pub spilled_bytes: usize,
    /// The rows from which several blocks may share a group of a selection. That takes ten launches or more.
    pub split_rows: usize,
    /// The rows that each of those blocks sifts.
    pub sifted_rows: usize,
    /// A thread's bytes in a tile of a selection.
    pub select_held_bytes: usize,
    /// The blocks of a selection that a multiprocessor is to hold, which limits their registers.
    pub select_resident: usize,
    /// How many standard deviations a bracket reaches beyond the rank that a sample expects. With 4, about one group in
    /// 10,000 is read again. A quantile's bracket costs far more, and takes three quarters of that, which fails for one in
    /// 400. With a negative number, a test makes nearly every sample mislead.
    pub deviations: i8,
    /// The most bytes of host arrays that cross the bus at once. Each chunk costs a launch, and a wait for the
    /// threads that stage it. With shorter chunks, the bus waits less for the first.
    pub chunk_bytes: usize,
    /// How long a call watches for its result before it waits as the context says, which may be asleep.
    /// Watching gains 2 µs.
    pub watch: Duration,
    /// How a grid is cut into launches. Only a GPU with a watchdog needs that.
    pub slicing: Slicing,
    /// Numbers items in 64 bits, so that a short input can test the code for long ones.
    pub long_numbers: bool,
    /// Keeps to the instructions of the oldest GPUs, so that a newer one can test that code.
    pub only_sm_75: bool,
    /// Does without `__int128`, so that Linux can test the code for other systems.
    pub no_int128: bool,
}

impl Tuning {
    /// The tuning that is best on an H100. Its blocks are one tile in each warp.
    pub const DEFAULT: Self = Self {
        warps: 8,
        span_bytes: 256,
        step_bytes: 384,
        block_bytes: 32 << 10,
        blocks_per_multiprocessor: 8,
        fan: 4,
        long_row_bytes: 32 << 10,
        lone_row_bytes: 128 << 10,
        long_segment_bytes: 8 << 10,
        group_warps: 4,
        held_bytes: 128,
        column_bytes: 256,
        piece_bytes: 48 << 10,
        small_bytes: 4 << 20,
        table_bytes: 24_000,
        shared_bytes: 227 << 10,
        atomic_table_bytes: 64 << 10,
        sort_warps: 32,
        open_leaves: 2048,
        table_slots: 1 << 21,
        scan_bytes: 32 << 10,
        scan_thread_bytes: 128,
        scan_held_bytes: 64,
        look_back_bytes: 16,
        scan_ahead_bytes: 3 << 20,
        side_by_side_bytes: 128,
        window_warps: 16,
        spilled_bytes: 64 << 20,
        split_rows: 256 << 10,
        sifted_rows: 32 << 10,
        select_held_bytes: 32,
        select_resident: 6,
        deviations: 4,
        chunk_bytes: 16 << 20,
        watch: Duration::from_micros(200),
        slicing: Slicing::Off,
        long_numbers: false,
        only_sm_75: false,
        no_int128: false,
    };

    /// The tuning for a GPU whose memory delivers this many bytes a second to each multiprocessor.
    ///
    /// A ticket takes a fixed time, so faster memory needs longer blocks to hide it. An H100 has
    /// 25 GB/s and is 2% faster with short blocks. An H200 has 36 and is 10% faster with long ones.
    pub(crate) fn for_bandwidth(bytes_per_second: u64) -> Self {
        match bytes_per_second {
            ..30_000_000_000 => Self::DEFAULT,
            _ => Self { block_bytes: 128 << 10, ..Self::DEFAULT },
        }
    }

    /// Windows' driver may hold a launch back until it is waited for, so there a call does not watch.
    /// WSL 2 reaches that driver through `dxg` in the folder of `devices`.
    pub(crate) fn for_system(self, devices: &Path) -> Self {
        let are_batched = cfg!(windows) || devices.join("dxg").exists();
        if are_batched { Self { watch: Duration::ZERO, ..self } } else { self }
    }
}

// No test or GPU needs other values for the constants below. Their instructions are those that
// `instruction_estimate` counts.

/// The most items that a lane has in a tile. Each is one inlined `push`, which takes time to compile.
pub const MAX_SPAN_ITEMS: usize = 128;

/// The most instructions of a lane's pushes in a tile, unless one leaf has more. Longer code outgrows the
/// instruction cache, and takes seconds to compile.
pub const MAX_SPAN_INSTRUCTIONS: usize = 2048;

/// A lane's bytes in one batch of a ragged tile, whose reads are waited for together.
pub const RAGGED_BYTES: usize = 128;

/// The most instructions of the pushes in one batch of a ragged tile. Once they take longer than the wait
/// for the reads, more of them only add to the time to compile.
pub const RAGGED_INSTRUCTIONS: usize = 256;

/// The shared memory for the copies of a block's tallies. More copies mean fewer lanes that wait for one
/// counter, but fewer blocks that fit a multiprocessor.
pub const TALLY_BYTES: usize = 9 << 10;

/// The input bytes of a block with tallies, which have to outweigh clearing the tallies and adding them to
/// the totals.
pub const TALLY_BLOCK_BYTES: usize = 256 << 10;

/// Even before the GPU is full, a block with tallies reads this many times the bytes of its state, if each
/// multiprocessor still gets a block. All blocks add to the same totals, and wait for each other there.
pub const TALLY_BLOCK_STATES: usize = 64;

/// The input bytes of a block that may leave out its items. It still has to start and to take its ticket, so fewer blocks end sooner.
pub const STOPPING_BLOCK_BYTES: usize = 128 << 10;

/// The most instructions of a light merge.
///
/// A heavier ordered merge gets blocks of twice the length, to hide the merges at their end, and of four
/// times if heavy pushes cut its span short. A far heavier merge in any order, as of a top-k list, gets
/// the longest blocks, because such a state also changes less the more items it has seen.
pub const LIGHT_MERGE_INSTRUCTIONS: usize = 24;

/// The most bytes of states that the threads of a multiprocessor keep, so that large states stay in its
/// first-level cache.
pub const MAX_KEPT_BYTES: usize = 160 << 10;

/// The most warps of a multiprocessor that keep states. Fewer warps have fewer states to fill and to merge,
/// but hide less of memory's delay.
pub const MAX_KEPT_WARPS: usize = 16;

/// The most instructions of a `push` that is inlined. Beside a heavier one a call costs little, and its
/// copies would take long to compile.
pub const MAX_INLINED_INSTRUCTIONS: usize = 1024;

/// The bytes that a lane may spend on states that wait to be merged.
pub const WAITING_STATE_BYTES: usize = 256;

/// The bytes that a lane may spend on waiting states in the kernels for axes and segments, where it also
/// holds a tile of items.
pub const GROUP_WAITING_BYTES: usize = 128;

/// The levels of tiles that a warp has room for, even if a small state needs no long piece.
pub const MIN_DEPTH: u32 = 5;

/// The items from which a column fills several of the longest tiles.
pub const LONG_COLUMN: usize = 1024;

/// A group of fewer pieces than this is better off as one, which takes no ticket.
pub const FEW_PIECES: usize = 3;

/// Under a watchdog, a block of code that may be slow is as short as it can be. But it still takes this
/// many times the bytes of its state, which it has to start and to merge.
pub const SHORT_BLOCK_TO_STATE: usize = 4096;

/// The short blocks under a watchdog grow once their nodes would take more bytes than this.
pub const SHORT_BLOCKS_NODE_BYTES: usize = 64 << 20;

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_call_does_not_watch_for_its_result_under_wsl() {
        let devices = tempfile::tempdir().unwrap();
        assert_eq!(Tuning::DEFAULT.for_system(devices.path()), Tuning::DEFAULT);
        std::fs::write(devices.path().join("dxg"), "").unwrap();
        assert_eq!(Tuning::DEFAULT.for_system(devices.path()).watch, Duration::ZERO);
    }
}
