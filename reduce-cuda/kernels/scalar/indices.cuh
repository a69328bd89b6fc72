// The sizes of a leaf and of a warp, and a thread's place in its block.

#pragma once

#include "scalar/primitives.cuh"

namespace rs {

constexpr u32 LEAF = 16;

template <class T> DEVICE constexpr T ceil_div(T a, T b) { return (a + b - 1) / b; }

// Returns how many of `total` things fall into the part of `size` that begins at `first`.
DEVICE u32 share(u64 total, u64 first, u32 size) {
    return total > first ? u32(min(total - first, u64(size))) : 0;
}

constexpr u32 WARP = 32;
constexpr u32 ALL_LANES = 0xffffffff;

#ifdef IN_HEADER
// A user's block has up to three dimensions, and its last warp may be short of lanes.
DEVICE u32 thread_id() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
DEVICE u32 thread_count() { return blockDim.x * blockDim.y * blockDim.z; }
DEVICE u32 lane_count() { return share(thread_count(), thread_id() / WARP * WARP, WARP); }
DEVICE u32 lane_mask() { return ALL_LANES >> (WARP - lane_count()); }
#else
DEVICE u32 thread_id() { return threadIdx.x; }
DEVICE u32 lane_mask() { return ALL_LANES; }
#endif

DEVICE u32 lane_id() { return thread_id() % WARP; }

// The shuffle shows the compiler that all lanes agree, so that branches on it need no fallback
// for a divergent warp.
DEVICE u32 warp_id() { return __shfl_sync(lane_mask(), thread_id() / WARP, 0); }

}  // namespace rs
