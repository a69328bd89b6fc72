// The kernel that runs before each kernel for segments. It checks the offsets, and shares out the work.
//
// Each segment is cut into pieces of `PIECE` items, and an empty one has one piece. A piece's *cost*
// is the position of its first item, plus `SEGMENT_COST` for each segment before it. The share `b` has the
// pieces whose cost is in `b * SHARE..(b + 1) * SHARE`, so no spread of lengths gives it much more.

#pragma once

#include "entry/parameters.cuh"
#include "entry/status.cuh"
#include "load/offsets.cuh"
#include "scalar/indices.cuh"

#include "generated.cuh"

namespace rs {

constexpr u32 PIECE = Plan::PIECE;

typedef OffsetsOf<Plan::Offset> Offsets;

// The first piece of a share.
struct Start {
    u64 segment, position;

    DEVICE bool is_before(Start other) const { return segment < other.segment || position < other.position; }
};

// Finds the first piece whose cost is at least `cost`. On bad offsets it gives any result.
DEVICE Start start_at(Offsets offsets, u64 cost) {
    const u64 low = last_that<8>(0ull, offsets.segments, [&](u64 segment) {
        return offsets[segment] + segment * Plan::SEGMENT_COST <= cost;
    });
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
    u64 shares;
    rs::Status status;
};

// Sets `shares + 1` starts. Each thread checks `Plan::CHECKED` offsets.
extern "C" __global__ void survey(FIELDS_OF(SurveyParameters)) {
    offsets.check<Plan::CHECKED>(len, status);

    // Find where one share of the next kernel starts.
    const u64 own = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (own <= shares) starts[own] = rs::start_at(offsets, own * Plan::SHARE);
}
