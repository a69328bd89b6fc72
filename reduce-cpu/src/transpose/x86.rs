//! SSE2, AVX2 and AVX-512 vectors.
//!
//! The loads are assembly because items may have padding, and an intrinsic that reads
//! uninitialised bytes is undefined behaviour. Assembly gives some value for them.

use std::arch::asm;
use std::arch::x86_64::*;

use super::Vector;

#[inline(always)]
pub fn prefetch(line: *const u8) {
    // SAFETY: a prefetch takes any address, and every x86-64 chip has it.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(line.cast()) }
}

macro_rules! vector {
    ($name:ident, $feature:literal, $ty:ty, $register:ident, [$($load:literal),+],
     ($low32:ident, $high32:ident), ($low64:ident, $high64:ident)) => {
        impl Vector for $ty {
            const PIECES: usize = size_of::<Self>() / super::PIECE;

            #[inline]
            #[target_feature(enable = $feature)]
            unsafe fn load(from: *const u8, stride: usize) -> Self {
                let vector;
                // SAFETY: this reads the pieces that the caller vouches for, and nothing else.
                unsafe {
                    asm!(
                        $($load,)+ "/* {stride} {stride3} */",
                        v = out($register) vector,
                        from = in(reg) from,
                        stride = in(reg) stride,
                        stride3 = in(reg) 3 * stride,
                        options(pure, readonly, nostack, preserves_flags),
                    );
                }
                vector
            }

            #[inline(always)]
            unsafe fn store(self, to: *mut u8) {
                // SAFETY: the caller gives aligned room.
                unsafe { to.cast::<Self>().write(self) }
            }

            #[inline]
            #[target_feature(enable = $feature)]
            unsafe fn zip32(self, other: Self) -> [Self; 2] {
                [$low32(self, other), $high32(self, other)]
            }

            #[inline]
            #[target_feature(enable = $feature)]
            unsafe fn zip64(self, other: Self) -> [Self; 2] {
                [$low64(self, other), $high64(self, other)]
            }
        }

        /// # Safety
        ///
        /// As for [`super::transpose`].
        #[target_feature(enable = $feature)]
        pub unsafe fn $name(from: *const u8, to: *mut u8, leaf_bytes: usize, wide: bool) {
            // SAFETY: passed on from the caller.
            unsafe { super::transpose::<$ty>(from, to, leaf_bytes, wide) }
        }
    };
}

vector!(
    sse2,
    "sse2",
    __m128i,
    xmm_reg,
    ["movdqu {v}, [{from}]"],
    (_mm_unpacklo_epi32, _mm_unpackhi_epi32),
    (_mm_unpacklo_epi64, _mm_unpackhi_epi64)
);

vector!(
    avx2,
    "avx2",
    __m256i,
    ymm_reg,
    ["vmovdqu {v:x}, [{from}]", "vinserti128 {v}, {v}, [{from} + {stride}], 1"],
    (_mm256_unpacklo_epi32, _mm256_unpackhi_epi32),
    (_mm256_unpacklo_epi64, _mm256_unpackhi_epi64)
);

vector!(
    avx512,
    "avx512f,avx512vl",
    __m512i,
    zmm_reg,
    [
        "vmovdqu32 {v:x}, [{from}]",
        "vinserti32x4 {v:y}, {v:y}, [{from} + {stride}], 1",
        "vinserti32x4 {v}, {v}, [{from} + 2 * {stride}], 2",
        "vinserti32x4 {v}, {v}, [{from} + {stride3}], 3"
    ],
    (_mm512_unpacklo_epi32, _mm512_unpackhi_epi32),
    (_mm512_unpacklo_epi64, _mm512_unpackhi_epi64)
);
