// Sums of counts across a block, for the kernels that know no reducer.

#pragma once

#include "scalar/indices.cuh"

namespace rs {

// Returns the sum of the values of the threads before this one. All threads call it.
template <class Count, u32 WARPS> DEVICE Count sum_before(Count value, Count& total, Count (&storage)[WARPS]) {
    Count sum = value;
#pragma unroll
    for (u32 distance = 1; distance < WARP; distance *= 2) {
        const Count earlier = __shfl_up_sync(ALL_LANES, sum, distance);
        if (lane_id() >= distance) sum += earlier;
    }
    __syncthreads();
    if (lane_id() == WARP - 1) storage[threadIdx.x / WARP] = sum;
    __syncthreads();
    total = 0;
#pragma unroll
    for (u32 warp = 0; warp < WARPS; warp++) {
        if (warp == threadIdx.x / WARP) sum += total;
        total += storage[warp];
    }
    return sum - value;
}

}  // namespace rs
