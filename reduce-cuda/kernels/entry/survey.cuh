// The kernel that runs before the kernel for segments. It checks the offsets, and shares out the work.
//
// Each segment is cut into pieces of `PIECE` items, and an empty one has one piece. A piece's *cost*
// is the position of its first item, plus `SEGMENT_COST` for each segment before it. Block `b` gets the
// pieces whose cost is in `b * SHARE..(b + 1) * SHARE`, so no spread of lengths gives it much more.

#pragma once

#include "entry/parameters.cuh"
#include "entry/status.cuh"
#include "scalar/indices.cuh"

#include "generated.cuh"

namespace rs {

constexpr u32 PIECE = WARP * Plan::SPAN << Plan::DEPTH;

struct Offsets {
    const Plan::Offset* __restrict__ offsets;
    u64 segments;

    DEVICE u64 operator[](u64 segment) const { return offsets[segment]; }
};

// The first piece of a block.
struct Start {
    u64 segment, position;
};

// Finds the first piece whose cost is at least `cost`. On bad offsets it gives any result.
DEVICE Start start_at(Offsets offsets, u64 cost) {
    u64 low = 0, high = offsets.segments;
    // The reads of a turn go out together, so a wide search waits less often than a binary one.
    constexpr u32 WAYS = 8;
    while (low < high) {
        const u64 step = ceil_div(high - low + 1, u64(WAYS));
        u32 passed = 0;
#pragma unroll
        for (u32 way = 1; way < WAYS; way++) {
            const u64 segment = min(low + way * step, high);
            passed += (low + way * step <= high) & (offsets[segment] + segment * Plan::SEGMENT_COST <= cost);
        }
        low += passed * step;
        high = min(high, low + step - 1);
    }
    const u64 first = offsets[low], own = first + low * Plan::SEGMENT_COST;
    if (own >= cost || low == offsets.segments) return {low, first};
    const u64 position = first + ceil_div(cost - own, u64(PIECE)) * PIECE, end = offsets[low + 1];
    return position < end ? Start{low, position} : Start{low + 1, end};
}

}  // namespace rs

struct SurveyParameters {
    rs::Offsets offsets;
    // The number of rows, which no offset may exceed.
    u64 len;
    rs::Start* starts;
    u64 blocks;
    rs::Status status;
};

// Sets `blocks + 1` starts. Each thread checks `Plan::CHECKED` offsets.
extern "C" __global__ void survey(FIELDS_OF(SurveyParameters)) {
    // Check that the offsets ascend, and stay within the rows.
    const u64 first = u64(blockIdx.x) * blockDim.x;
    u64 bad = ~0ull;
#pragma unroll
    for (u32 turn = 0; turn < Plan::CHECKED; turn++) {
        const u64 i = min(first * Plan::CHECKED + turn * blockDim.x + threadIdx.x, offsets.segments);
        const u64 offset = rs::natural(offsets.offsets[i]), before = offsets[i - (i > 0)];
        if (offset > len || offset < before) bad = min(bad, i);
    }
    if (bad != ~0ull) status.report(&rs::FirstErrors::bad_offset, bad);

    // Find where one block of the next kernel starts.
    const u64 block = first + threadIdx.x;
    if (block <= blocks) starts[block] = rs::start_at(offsets, block * Plan::SHARE);
}
