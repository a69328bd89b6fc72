//! A vector in plain Rust, for every chip.

use std::mem::MaybeUninit;

use super::Vector;

type Words = [MaybeUninit<u32>; 4];

impl Vector for Words {
    const PIECES: usize = 1;

    #[inline(always)]
    unsafe fn load(from: *const u8, _stride: usize) -> Self {
        // SAFETY: the caller gives a piece, and `MaybeUninit` may hold padding.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        // SAFETY: the caller gives aligned room.
        unsafe { to.cast::<Self>().write(self) }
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

/// # Safety
///
/// As for [`super::transpose`].
pub unsafe fn transpose(from: *const u8, to: *mut u8, leaf_bytes: usize, wide: bool) {
    // SAFETY: passed on from the caller.
    unsafe { super::transpose::<Words>(from, to, leaf_bytes, wide) }
}
