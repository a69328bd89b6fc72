// The offsets of segments.

#pragma once

#include "entry/status.cuh"
#include "scalar/indices.cuh"

namespace rs {

// Returns the last number from `low` to `high` for which `holds` is true, or else `low`. It is true up to some
// number, and false after it. The reads of a turn go out together, so more `WAYS` wait less often.
template <u32 WAYS, class Number, class Test> DEVICE Number last_that(Number low, Number high, Test holds) {
    while (low < high) {
        const Number step = ceil_div(high - low + 1, Number(WAYS));
        u32 passed = 0;
#pragma unroll
        for (u32 way = 1; way < WAYS; way++) {
            passed += (low + way * step <= high) & holds(min(low + way * step, high));
        }
        low += passed * step;
        high = min(high, low + step - 1);
    }
    return low;
}

template <class Offset> struct OffsetsOf {
    const Offset* __restrict__ offsets;
    u64 segments;

    DEVICE u64 operator[](u64 segment) const { return offsets[segment]; }

    // Checks that the offsets ascend, and stay within `len` rows. Each thread of the grid checks `EACH`.
    template <u32 EACH> DEVICE void check(u64 len, Status status) const {
        u64 bad = ~0ull;
#pragma unroll
        for (u32 turn = 0; turn < EACH; turn++) {
            const u64 i = min((u64(blockIdx.x) * EACH + turn) * blockDim.x + threadIdx.x, segments);
            const u64 offset = natural(offsets[i]), before = offsets[i - (i > 0)];
            if (offset > len || offset < before) bad = min(bad, i);
        }
        if (bad != ~0ull) status.report(&FirstErrors::bad_offset, bad);
    }
};

// A *directory* names the segment at every multiple of this many rows, so that the search for any other is short.
constexpr u32 DIRECTORY_STEP = 1024;

// The windows of the segments are numbered in blocks of so many segments.
constexpr u32 NUMBERED_TOGETHER = 2048;

// Counts the windows of `width` in `len` rows.
DEVICE u64 window_count(u64 len, u64 width) { return len >= width ? len - width + 1 : 0; }

}  // namespace rs
