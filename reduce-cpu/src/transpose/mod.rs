//! Turns a batch of leaves on its side, so that each word of a leaf lies next to the same word
//! of its neighbours.
//!
//! This moves bytes and knows no types, so it is compiled once for each instruction set.

mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::mem::MaybeUninit;

use reduce_core::order::LEAF;

use crate::Level;
use crate::lanes::BATCH;
use crate::level::Isa;

/// The leaves of a batch: two AVX-512 vectors of 32-bit words.
pub const LANES: usize = 32;

/// The bytes of a leaf that move together. Every leaf is a whole number of pieces.
const PIECE: usize = 16;

const CACHE_LINE: usize = 64;

/// How far ahead of the items in hand memory is asked for.
const PREFETCH_DISTANCE: usize = 4096;

/// A batch, with word `w` of leaf `lane` at word `w * LANES + lane`.
#[repr(align(64))]
pub struct Transposed<T>(MaybeUninit<[T; BATCH]>);

impl<T: Copy> Transposed<T> {
    /// Words are as wide as the widest field can be, so that none has to be put together.
    const WIDE: bool = align_of::<T>() >= 8;

    #[inline(always)]
    pub fn new<'a>(level: Level, batch: &[T; BATCH], room: &'a mut MaybeUninit<Self>) -> &'a Self {
        let (from, to) = (batch.as_ptr().cast(), room.as_mut_ptr().cast());
        let leaf_bytes = LEAF * size_of::<T>();
        // SAFETY: both hold `LANES` leaves, `room` is aligned, and the level proves that the chip
        // has the features. `Self` may hold any bytes.
        unsafe {
            match level.isa() {
                Isa::Portable => portable::transpose(from, to, leaf_bytes, Self::WIDE),
                #[cfg(target_arch = "x86_64")]
                Isa::Sse2 => x86::sse2(from, to, leaf_bytes, Self::WIDE),
                #[cfg(target_arch = "x86_64")]
                Isa::Avx2 => x86::avx2(from, to, leaf_bytes, Self::WIDE),
                #[cfg(target_arch = "x86_64")]
                Isa::Avx512 => x86::avx512(from, to, leaf_bytes, Self::WIDE),
            }
            room.assume_init_ref()
        }
    }

    /// The item at `POSITION` in the leaf `lane`.
    #[inline(always)]
    pub fn item<const POSITION: usize>(&self, lane: usize) -> T {
        if Self::WIDE { self.read::<u64, POSITION>(lane) } else { self.read::<u32, POSITION>(lane) }
    }

    #[inline(always)]
    fn read<Word, const POSITION: usize>(&self, lane: usize) -> T {
        assert!(POSITION < LEAF && lane < LANES);
        let first = const { POSITION * size_of::<T>() / size_of::<Word>() };
        let skip = const { POSITION * size_of::<T>() % size_of::<Word>() };
        let count = (skip + size_of::<T>()).div_ceil(size_of::<Word>());

        let mut copy = MaybeUninit::<(T, [Word; 2])>::uninit();
        let from = self.0.as_ptr().cast::<MaybeUninit<Word>>();
        let to = copy.as_mut_ptr().cast::<MaybeUninit<Word>>();
        // SAFETY: these are the words of the leaf that the item overlaps. They are less than two
        // words longer than it, and from `skip` on they are its bytes.
        unsafe {
            for word in 0..count {
                to.add(word).write(from.add((first + word) * LANES + lane).read());
            }
            to.byte_add(skip).cast::<T>().read_unaligned()
        }
    }
}

/// Asks for the memory that follows `batch`, for a walk that does not transpose it.
#[inline(always)]
pub fn prefetch_ahead<T>(batch: &[T; BATCH]) {
    prefetch(batch.as_ptr().cast(), size_of_val(batch));
}

#[inline(always)]
fn prefetch(reading: *const u8, bytes: usize) {
    for offset in (0..bytes).step_by(CACHE_LINE) {
        let _line = reading.wrapping_add(PREFETCH_DISTANCE + offset);
        #[cfg(target_arch = "x86_64")]
        x86::prefetch(_line);
    }
}

/// A register of one or more pieces. Every shuffle works within each piece.
///
/// All methods need the instruction set of the type.
trait Vector: Copy {
    const PIECES: usize;

    /// Reads piece `p` at `from + p * stride`. The bytes may be padding.
    unsafe fn load(from: *const u8, stride: usize) -> Self;

    /// Writes to an aligned address.
    unsafe fn store(self, to: *mut u8);

    /// Alternates the 32-bit words of two vectors: their low halves, and their high halves.
    unsafe fn zip32(self, other: Self) -> [Self; 2];

    /// The same for 64-bit words.
    unsafe fn zip64(self, other: Self) -> [Self; 2];
}

/// Transposes `LANES` leaves, in 64-bit words if `wide` and else in 32-bit words.
///
/// # Safety
///
/// `from` and `to` each hold `LANES * leaf_bytes` bytes, `to` is aligned to 64, `leaf_bytes` is a
/// multiple of `PIECE`, and the chip has the instruction set of `V`.
#[inline(always)]
unsafe fn transpose<V: Vector>(from: *const u8, to: *mut u8, leaf_bytes: usize, wide: bool) {
    // SAFETY: passed on from the caller.
    unsafe {
        if wide {
            squares(
                from,
                to,
                leaf_bytes,
                #[inline(always)]
                |[a, b]: [V; 2]| a.zip64(b),
            );
        } else {
            squares(
                from,
                to,
                leaf_bytes,
                #[inline(always)]
                |[a, b, c, d]: [V; 4]| {
                    let ([ab_low, ab_high], [cd_low, cd_high]) = (a.zip32(b), c.zip32(d));
                    let ([w0, w1], [w2, w3]) = (ab_low.zip64(cd_low), ab_high.zip64(cd_high));
                    [w0, w1, w2, w3]
                },
            );
        }
    }
}

/// A piece from each of `N` neighbouring leaves is a square of `N` by `N` words, which `turn`
/// transposes. A vector holds `V::PIECES` such squares, of the leaves that come next.
///
/// # Safety
///
/// As for [`transpose`].
#[inline(always)]
unsafe fn squares<V: Vector, const N: usize>(
    mut from: *const u8,
    to: *mut u8,
    leaf_bytes: usize,
    turn: impl Fn([V; N]) -> [V; N],
) {
    let (word_bytes, leaves) = (PIECE / N, N * V::PIECES);
    let mut ahead = from;
    // SAFETY: each piece of each leaf is read once, and each of its words goes to its own place.
    unsafe {
        for first_leaf in (0..LANES).step_by(leaves) {
            for piece in 0..leaf_bytes / PIECE {
                // Spread out like this, the requests do not fill the queue of cache misses.
                prefetch(ahead, leaves * PIECE);
                ahead = ahead.wrapping_add(leaves * PIECE);
                let mut rows = [V::load(from.add(piece * PIECE), N * leaf_bytes); N];
                for (leaf, row) in rows.iter_mut().enumerate().skip(1) {
                    *row = V::load(from.add(leaf * leaf_bytes + piece * PIECE), N * leaf_bytes);
                }
                for (word, column) in turn(rows).into_iter().enumerate() {
                    column.store(to.add(((piece * N + word) * LANES + first_leaf) * word_bytes));
                }
            }
            from = from.add(leaves * leaf_bytes);
        }
    }
}
