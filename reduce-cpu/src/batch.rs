//! The items that the vector lanes work on together: a few leaves from each of four streams.

use reduce_core::order::LEAF;

/// The distant parts of the input that a thread reads side by side. The chip's prefetcher follows
/// each, and so keeps more reads in flight than it does for one.
pub const STREAMS: usize = 4;

/// The leaves of a batch: one AVX-512 vector of 32-bit words. With more, the reads of a batch
/// would not fit the queue of cache misses, and would not overlap with computing.
pub const LANES: usize = 16;

/// The neighbouring leaves that a batch takes from each stream.
pub const CHUNK_LEAVES: usize = LANES / STREAMS;

/// The items in those leaves.
pub const CHUNK: usize = CHUNK_LEAVES * LEAF;

/// The items of a batch.
pub const BATCH: usize = LANES * LEAF;

const CACHE_LINE: usize = 64;

/// How far ahead of a stream's chunk memory is asked for, at least.
const PREFETCH_BYTES: usize = 512;

/// Lane `l` has leaf `l % CHUNK_LEAVES` of chunk `l / CHUNK_LEAVES`.
pub struct Batch<'a, T>(pub [&'a [T; CHUNK]; STREAMS]);

impl<T> Batch<'_, T> {
    /// The cache lines of a chunk.
    pub const LINES: usize = CHUNK * size_of::<T>() / CACHE_LINE;

    /// The first byte of this lane's leaf.
    #[inline(always)]
    pub fn leaf(&self, lane: usize) -> *const u8 {
        self.0[lane / CHUNK_LEAVES][lane % CHUNK_LEAVES * LEAF..].as_ptr().cast()
    }

    /// Asks for one of the [`Self::LINES`] of a later chunk, in each stream.
    #[inline(always)]
    pub fn prefetch(&self, line: usize) {
        for chunk in self.0 {
            let ahead = PREFETCH_BYTES.max(size_of_val(chunk)) + line * CACHE_LINE;
            prefetch(chunk.as_ptr().cast::<u8>().wrapping_add(ahead));
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch(line: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: a prefetch takes any address, and every x86-64 chip has it.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(line.cast()) }
}

/// Stable Rust has no prefetch for other chips.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn prefetch(_line: *const u8) {}
