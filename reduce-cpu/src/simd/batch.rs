//! The items that the vector lanes work on together: a few leaves from each of four streams.

use reduce_core::Reducible;
use reduce_core::algebra::order::LEAF;
use reduce_core::shape::table::{Rows, Table, Visitor};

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

pub const CACHE_LINE: usize = 64;

/// The batch of each array in turn: a chunk from the index `start + s * stride` on, in stream `s`.
pub struct Batches<'a> {
    pub arrays: &'a [*const u8],
    pub start: usize,
    pub stride: usize,
    /// How far apart the leaves of a chunk start. Within one group, that is a leaf.
    pub step: usize,
    /// How many bytes past the end of each chunk memory is asked for.
    pub ahead: usize,
}

impl Batches<'_> {
    #[inline(always)]
    pub fn next<T>(&mut self) -> Batch<T> {
        let array = self.arrays.split_off_first().expect("each array has an address").cast::<T>();
        let chunk = |stream| array.wrapping_add(self.start + stream * self.stride);
        let (ahead, stream) = (CHUNK * size_of::<T>() + self.ahead, self.stride * size_of::<T>());
        let offset = (self.start & self.stride.wrapping_sub(1)) * size_of::<T>();
        let ahead = along_stream(offset, ahead, stream);
        Batch { chunks: std::array::from_fn(chunk), step: self.step, ahead }
    }
}

/// The distance in memory to what lies so far `ahead` of `offset`, in a stream of `len`.
///
/// Where a stream ends, the next one starts. So it goes on past all of them.
#[inline(always)]
pub fn along_stream(offset: usize, ahead: usize, len: usize) -> usize {
    if offset + ahead >= len { ahead + (STREAMS - 1) * len } else { ahead }
}

/// Asks for the memory that follows each batch.
pub struct Prefetch<'a>(pub Batches<'a>);

impl Visitor for Prefetch<'_> {
    #[inline(always)]
    fn next<T: Reducible>(&mut self) {
        let batch = self.0.next::<T>();
        (0..Batch::<T>::LINES).for_each(|line| batch.prefetch(line));
    }
}

/// Asks for `len` rows from the number `start` on, which need not exist.
#[inline(always)]
pub fn prefetch_rows<L: Table>(rows: &Rows<L>, start: usize, len: usize) {
    struct Lines<'a>(std::slice::Iter<'a, *const u8>, usize, usize);

    impl Visitor for Lines<'_> {
        #[inline(always)]
        fn next<T: Reducible>(&mut self) {
            let array = self.0.next().expect("each array has an address").cast::<T>();
            for offset in (0..self.2 * size_of::<T>()).step_by(CACHE_LINE) {
                prefetch(array.wrapping_add(self.1).wrapping_byte_add(offset).cast());
            }
        }
    }

    L::visit(&mut Lines(rows.addresses().iter(), start, len));
}

/// Lane `l` has leaf `l % CHUNK_LEAVES` of chunk `l / CHUNK_LEAVES`.
pub struct Batch<T> {
    chunks: [*const T; STREAMS],
    step: usize,
    /// The bytes from each chunk to the later one that is asked for.
    ahead: usize,
}

impl<T> Batch<T> {
    /// The cache lines of a chunk.
    pub const LINES: usize = CHUNK * size_of::<T>() / CACHE_LINE;

    /// The first byte of this lane's leaf.
    #[inline(always)]
    pub fn leaf(&self, lane: usize) -> *const u8 {
        self.chunks[lane / CHUNK_LEAVES].wrapping_add(lane % CHUNK_LEAVES * self.step).cast()
    }

    /// Asks for one of the [`Self::LINES`] of a later chunk, in each stream, if chunks are contiguous.
    #[inline(always)]
    pub fn prefetch(&self, line: usize) {
        if self.step != LEAF {
            return;
        }
        for chunk in self.chunks {
            prefetch(chunk.cast::<u8>().wrapping_add(self.ahead + line * CACHE_LINE));
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn prefetch(line: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: a prefetch takes any address, and every x86-64 chip has it.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(line.cast()) }
}

/// Stable Rust has no prefetch for other chips.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub fn prefetch(_line: *const u8) {}
