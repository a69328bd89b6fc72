// Finds the lanes of a warp that hold the same number. Ballots do that faster than the instruction `match`.

#pragma once

#include "scalar/indices.cuh"

namespace rs {

// Returns the lanes that agree with this one on whether `bit` is zero.
DEVICE u32 lanes_like(u32 bit) {
    u32 lanes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0;"
                 "  vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
                 : "=r"(lanes) : "r"(bit));
    return lanes;
}

// Counts each lane's `number`, which is below `BOUND`, if that lane `has_one`. Returns how many equal numbers the warp's
// `counters` and the lanes before this one have had. All lanes call this.
template <u32 BOUND, class Counter> DEVICE u32 rank_in_warp(Counter* counters, u32 number, bool has_one) {
    u32 alike = __ballot_sync(ALL_LANES, has_one);
#pragma unroll
    for (u32 bit = 1; bit < BOUND; bit *= 2) alike &= lanes_like(number & bit);
    const u32 rank = counters[number] + __popc(alike & ((1 << lane_id()) - 1));
    __syncwarp();
    if (alike >> lane_id() == 1) counters[number] = rank + 1;
    __syncwarp();
    return rank;
}

}  // namespace rs
