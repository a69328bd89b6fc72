// The kernels that prepare segments for a walk. They know no reducer.
//
// The generated code defines `Offset`.

#pragma once

#include "collective/grid.cuh"
#include "collective/sums.cuh"
#include "entry/parameters.cuh"
#include "entry/status.cuh"
#include "load/offsets.cuh"
#include "generated.cuh"

namespace rs {

constexpr u32 THREADS = 256, EACH = NUMBERED_TOGETHER / THREADS;

}  // namespace rs

struct DirectoryParameters {
    rs::OffsetsOf<Offset> offsets;
    // The number of rows, which no offset may exceed.
    u64 len;
    u64* directory;
    rs::Status status;
};

// Checks the offsets, and sets the directory up to the first multiple of its step that is past the rows.
extern "C" __global__ void __launch_bounds__(rs::THREADS) make_directory(FIELDS_OF(DirectoryParameters)) {
    using namespace rs;
    offsets.check<EACH>(len, status);
    const u64 entry = u64(blockIdx.x) * THREADS + threadIdx.x;
    if (entry > len / DIRECTORY_STEP + 1) return;
    directory[entry] = last_that<8>(0ull, offsets.segments, [&](u64 segment) {
        return offsets[segment] <= entry * DIRECTORY_STEP;
    });
}

struct NumberWindowsParameters {
    rs::OffsetsOf<Offset> offsets;
    u64 width;
    // The windows before each segment within its block, and those before each block and after the last.
    u64 *in_block, *before_block;
    // The ticket is zero before and after.
    u32* ticket;
};

// Counts the windows before each segment. On bad offsets it gives any counts.
extern "C" __global__ void __launch_bounds__(rs::THREADS) number_windows(FIELDS_OF(NumberWindowsParameters)) {
    using namespace rs;
    __shared__ u64 sums[THREADS / WARP];

    // Each block counts within its own segments.
    u64 earlier = 0, total;
    for (u32 turn = 0; turn < EACH; turn++, earlier += total) {
        const u64 segment = (u64(blockIdx.x) * EACH + turn) * THREADS + threadIdx.x;
        const bool exists = segment < offsets.segments;
        const u64 count = exists ? window_count(offsets[segment + 1] - offsets[segment], width) : 0;
        const u64 before = earlier + sum_before(count, total, sums);
        if (exists) in_block[segment] = before;
    }

    // The last block to arrive adds up the blocks.
    if (threadIdx.x == 0) before_block[blockIdx.x] = earlier;
    if (!__syncthreads_or(threadIdx.x == 0 && take_ticket(ticket, gridDim.x - 1) == gridDim.x - 1)) return;
    earlier = 0;
    for (u32 first = 0; first <= gridDim.x; first += THREADS, earlier += total) {
        const u32 block = first + threadIdx.x;
        const u64 before = earlier + sum_before(block < gridDim.x ? __ldcg(before_block + block) : 0, total, sums);
        if (block <= gridDim.x) before_block[block] = before;
    }
}
