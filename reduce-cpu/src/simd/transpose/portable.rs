//! A vector in plain Rust, for every chip, and for items with padding.

use std::mem::MaybeUninit;

use super::Vector;

/// A vector of four words, which may hold any bytes.
pub type Portable = [MaybeUninit<u32>; 4];

impl Vector for Portable {
    const PIECES: usize = 1;

    #[inline(always)]
    unsafe fn load(piece: impl Fn(usize) -> *const u8) -> Self {
        // SAFETY: the caller gives a piece.
        unsafe { piece(0).cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn zip32(self, b: Self) -> [Self; 2] {
        [[self[0], b[0], self[1], b[1]], [self[2], b[2], self[3], b[3]]]
    }

    #[inline(always)]
    unsafe fn zip64(self, b: Self) -> [Self; 2] {
        [[self[0], self[1], b[0], b[1]], [self[2], self[3], b[2], b[3]]]
    }
}
