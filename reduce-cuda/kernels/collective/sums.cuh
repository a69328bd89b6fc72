// Sums of counts across a block, for the kernels that know no reducer.

#pragma once

#include "scalar/indices.cuh"

namespace rs {

// Returns the sum of the values of this lane and those before it, if it is among the first `LANES`. All lanes call it.
template <u32 LANES = WARP, class Count> DEVICE Count sum_through_lane(Count sum) {
#pragma unroll
    for (u32 distance = 1; distance < LANES; distance *= 2) {
        const Count earlier = __shfl_up_sync(ALL_LANES, sum, distance);
        if (lane_id() >= distance) sum += earlier;
    }
    return sum;
}

// Returns the sum of the values of the threads before this one. All threads call it.
template <class Count, u32 WARPS> DEVICE Count sum_before(Count value, Count& total, Count (&storage)[WARPS]) {
    Count sum = sum_through_lane(value);
    __syncthreads();
    if (lane_id() == WARP - 1) storage[threadIdx.x / WARP] = sum;
    __syncthreads();
    const Count of_warp = lane_id() < WARPS ? storage[lane_id()] : 0, through_warp = sum_through_lane<WARPS>(of_warp);
    total = __shfl_sync(ALL_LANES, through_warp, WARPS - 1);
    return __shfl_sync(ALL_LANES, through_warp - of_warp, threadIdx.x / WARP) + sum - value;
}

// Returns the sum of the `counts` of all blocks before this one. All threads call it.
template <u32 WARPS> DEVICE u64 sum_before_block(const u64* counts, u64 (&storage)[WARPS]) {
    u64 own = 0, total;
    for (u32 block = threadIdx.x; block < blockIdx.x; block += WARPS * WARP) own += counts[block];
    sum_before(own, total, storage);
    return total;
}

}  // namespace rs
