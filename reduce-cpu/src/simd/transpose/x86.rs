//! SSE2, AVX2 and AVX-512 vectors. They must not be given padding, which is no valid integer.

use std::arch::x86_64::*;

use super::Vector;

macro_rules! vector {
    ($ty:ty, $feature:literal, $pieces:literal, |$piece:ident| $load:expr,
     $low32:ident, $high32:ident, $low64:ident, $high64:ident) => {
        impl Vector for $ty {
            const PIECES: usize = $pieces;

            #[inline]
            #[target_feature(enable = $feature)]
            unsafe fn load(address: impl Fn(usize) -> *const u8) -> Self {
                // SAFETY: the loads read the pieces that the caller vouches for.
                let $piece = |n: usize| unsafe { _mm_loadu_si128(address(n).cast()) };
                $load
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
    };
}

vector! {
    __m128i, "sse2", 1, |piece| piece(0),
    _mm_unpacklo_epi32, _mm_unpackhi_epi32, _mm_unpacklo_epi64, _mm_unpackhi_epi64
}

vector! {
    __m256i, "avx2", 2, |piece| _mm256_set_m128i(piece(1), piece(0)),
    _mm256_unpacklo_epi32, _mm256_unpackhi_epi32, _mm256_unpacklo_epi64, _mm256_unpackhi_epi64
}

vector! {
    __m512i, "avx512f", 4, |piece| {
        let low = _mm512_castsi256_si512(_mm256_set_m128i(piece(1), piece(0)));
        _mm512_inserti64x4::<1>(low, _mm256_set_m128i(piece(3), piece(2)))
    },
    _mm512_unpacklo_epi32, _mm512_unpackhi_epi32, _mm512_unpacklo_epi64, _mm512_unpackhi_epi64
}
