// The kernels that label each row with the rank of its key, if the keys are too many for a hash table in the cache.
//
// `list_keys` lists the word of each row. Once the list is sorted, `count_keys` counts the words that differ from the one before, and
// `rank_rows` gives each row the number of those before its own.

#pragma once

#include "collective/grid.cuh"
#include "collective/sums.cuh"
#include "entry/parameters.cuh"
#include "entry/pick.cuh"
#include "entry/results.cuh"
#include "find/picker.cuh"

#include "generated.cuh"

namespace rs {

constexpr u32 THREADS = Plan::THREADS, WARPS = THREADS / WARP, HELD = Plan::HELD;

// A rank, or the position of a row.
typedef Plan::Label Label;

// The words of the rows that are kept, half by half, and the positions of those rows.
struct KeyList {
    Plan::Half* halves[2];
    Label* rows;

    // Whether the word at a place of the sorted list is the first of its kind.
    DEVICE bool is_new(u64 place) const {
        bool differs = place == 0;
#pragma unroll
        for (u32 half = 0; half < Plan::HALVES; half++) differs |= halves[half][place] != halves[half][place - (place > 0)];
        return differs;
    }
};

// A sorted list of so many words. Each block has `each` of them, and counts those that are new.
struct SortedKeys {
    KeyList list;
    u64 len, each;
    u64* counts;
};

}  // namespace rs

struct ListKeysParameters {
    rs::Status status;
    // It has a place for each row. The positions of those that are skipped fill it from its end.
    rs::KeyList list;
    // The numbers of the rows that are kept and of the others, which start as zeros.
    u64* listed;
    // Each block has so many of the rows, which are whole tiles.
    u64 len, each;
    rs::GridSlice slice;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS) list_keys(OPERANDS, FIELDS_OF(ListKeysParameters)) {
    using namespace rs;
    Op op(&reducer);
    const u64 start = slice.block<Plan>() * each, end = min(start + each, len);
#pragma unroll 1
    for (u64 tile = start + warp_id() * WARP * HELD; tile < end; tile += THREADS * HELD) {
        KeyWord words[HELD];
        const u64 first = tile + lane_id();
        const u32 kept = Picker<Op::Input>::read(op, input, words, first, WARP, share(end, first, WARP * HELD));

        // The warp takes the places of all its rows together.
        const u32 count = __shfl_sync(ALL_LANES, sum_through_lane(u32(__popc(kept))), WARP - 1);
        const u32 taken = lane_id() == 0 ? count : lane_id() == 1 ? share(end, tile, WARP * HELD) - count : 0;
        const u64 before = taken > 0 ? atomicAdd(listed + lane_id(), u64(taken)) : 0;
        u64 place = __shfl_sync(ALL_LANES, before, 0), skipped = __shfl_sync(ALL_LANES, before, 1);
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            const u64 row = first + i * WARP;
            const u32 lanes = __ballot_sync(ALL_LANES, kept >> i & 1), earlier = __popc(lanes & ((1u << lane_id()) - 1));
            if (kept >> i & 1) {
#pragma unroll
                for (u32 half = 0; half < Plan::HALVES; half++) list.halves[half][place + earlier] = words[i].halves[half];
                list.rows[place + earlier] = row;
            } else if (row < end) {
                list.rows[len - 1 - (skipped + lane_id() - earlier)] = row;
            }
            place += __popc(lanes);
            skipped += WARP - __popc(lanes);
        }
    }
    Results<Op>{nullptr, status}.close(op);
}

struct CountKeysParameters {
    rs::SortedKeys sorted;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS) count_keys(FIELDS_OF(CountKeysParameters)) {
    using namespace rs;
    __shared__ u64 sums[WARPS];
    const u64 start = blockIdx.x * sorted.each, end = min(start + sorted.each, sorted.len);
    u64 count = 0, total;
#pragma unroll 8
    for (u64 place = start + threadIdx.x; place < end; place += THREADS) count += sorted.list.is_new(place);
    sum_before(count, total, sums);
    if (threadIdx.x == 0) sorted.counts[blockIdx.x] = total;
}

struct RankRowsParameters {
    rs::SortedKeys sorted;
    // The positions of so many rows that are skipped, which get the number of the keys.
    const rs::Label* skipped;
    u64 skipped_len, count;
    // The first gets the label of each row, and the second a row with the key of each rank.
    rs::Label *labels, *rows;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS) rank_rows(FIELDS_OF(RankRowsParameters)) {
    using namespace rs;
    __shared__ u64 sums[WARPS];
    u64 next = sum_before_block(sorted.counts, sums);

    const u64 start = blockIdx.x * sorted.each, end = min(start + sorted.each, sorted.len);
#pragma unroll 1
    for (u64 tile = start, total; tile < end; tile += THREADS, next += total) {
        const u64 place = tile + threadIdx.x;
        const bool is_new = place < end && sorted.list.is_new(place);
        const Label row = place < end ? sorted.list.rows[place] : 0;
        const u64 rank = next + sum_before(u64(is_new), total, sums) - !is_new;
        if (place < end) labels[row] = rank;
        if (is_new) rows[rank] = row;
    }
    for (u64 place = u64(blockIdx.x) * THREADS + threadIdx.x; place < skipped_len; place += u64(gridDim.x) * THREADS) labels[skipped[place]] = count;
}
