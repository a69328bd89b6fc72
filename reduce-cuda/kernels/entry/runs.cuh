// The kernels that find the runs of equal keys. `mark_runs` sets a bit for each row that starts one, and once the host has made
// room for their number, `list_runs` turns the bits into offsets.

#pragma once

#include "collective/grid.cuh"
#include "collective/sums.cuh"
#include "collective/warp.cuh"
#include "entry/parameters.cuh"
#include "entry/pick.cuh"
#include "entry/results.cuh"
#include "find/picker.cuh"

#include "generated.cuh"

namespace rs {

constexpr u32 THREADS = Plan::THREADS, WARPS = THREADS / WARP, HELD = Plan::HELD;

// A lane lists the runs of its word by itself if no word of its warp has more.
constexpr u32 FEW_STARTS = 8;

struct Marks {
    // A bit for each row.
    u32* words;
    // The runs that start in each block.
    u64* counts;
    // Each block has so many of the rows, which are whole tiles.
    u64 len, each;
};

DEVICE KeyWord from_lane(KeyWord word, u32 lane) {
    for (u64& half : word.halves) half = Plan::PICKED_BYTES <= 4 ? FromLane{lane}(u32(half)) : FromLane{lane}(half);
    return word;
}

}  // namespace rs

struct MarkRunsParameters {
    rs::Status status;
    rs::Marks marks;
    rs::GridSlice slice;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS)
mark_runs(OPERANDS, FIELDS_OF(MarkRunsParameters)) {
    using namespace rs;
    __shared__ u64 sums[WARPS];
    Op op(&reducer);
    // Each warp has consecutive rows, so it reads only one key twice.
    const u64 start = slice.block<Plan>() * marks.each + warp_id() * (marks.each / WARPS), end = min(start + marks.each / WARPS, marks.len);
    KeyWord before[1];
    Picker<Op::Input>::read(op, input, before, start - (start > 0), 1, start < end);
    u64 count = 0, total;
    const auto mark = [&](u64 tile, bool is_full) {
        KeyWord words[HELD];
        const u64 first = tile + lane_id();
        Picker<Op::Input>::read(op, input, words, first, WARP, is_full ? WARP * HELD : share(end, first, WARP * HELD));
        u32 own = 0;
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            // The last lane hands the first its key of the step before.
            const KeyWord earlier = from_lane(lane_id() == WARP - 1 ? before[0] : words[i], lane_id() + WARP - 1 & WARP - 1);
            const u32 starts = __ballot_sync(ALL_LANES, !(earlier == words[i]));
            before[0] = words[i];
            if (lane_id() == i) own = starts;
        }
        const u32 rows = lane_id() < HELD ? share(end, tile + lane_id() * WARP, WARP) : 0;
        if (rows == 0) return;
        own = (own | (first == 0)) & ALL_LANES >> (WARP - rows);
        marks.words[tile / WARP + lane_id()] = own;
        count += __popc(own);
    };
    u64 tile = start;
#pragma unroll 1
    for (; tile + WARP * HELD <= end; tile += WARP * HELD) mark(tile, true);
    if (tile < end) mark(tile, false);
    sum_before(count, total, sums);
    if (threadIdx.x == 0) marks.counts[slice.block<Plan>()] = total;
    Results<Op>{nullptr, status}.close(op);
}

struct ListRunsParameters {
    rs::Marks marks;
    // Gets the start of each run, and then the number of rows.
    Plan::Label* offsets;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS) list_runs(FIELDS_OF(ListRunsParameters)) {
    using namespace rs;
    __shared__ u64 sums[WARPS];
    u64 next = sum_before_block(marks.counts, sums);

    const u64 start = blockIdx.x * marks.each, end = min(start + marks.each, marks.len);
#pragma unroll 1
    for (u64 tile = start, total; tile < end; tile += THREADS * WARP, next += total) {
        const u64 first = tile + threadIdx.x * WARP;
        const u32 own = first < end ? marks.words[first / WARP] : 0;
        const u64 place = next + sum_before(u64(__popc(own)), total, sums);
        if (!__any_sync(ALL_LANES, __popc(own) > FEW_STARTS)) {
            u64 at = place;
            for (u32 bits = own; bits; bits &= bits - 1) offsets[at++] = first + __ffs(bits) - 1;
            continue;
        }
        // The warp takes its lanes' words in turn, so that neighbours write to neighbours.
        for (u32 lanes = __ballot_sync(ALL_LANES, own != 0); lanes; lanes &= lanes - 1) {
            const u32 lane = __ffs(lanes) - 1, bits = FromLane{lane}(own);
            const u64 at = FromLane{lane}(place) + __popc(bits & ((1u << lane_id()) - 1));
            if (bits >> lane_id() & 1) offsets[at] = first - lane_id() * WARP + lane * WARP + lane_id();
        }
    }
    if (blockIdx.x + 1 == gridDim.x && threadIdx.x == 0) offsets[next] = marks.len;
}
