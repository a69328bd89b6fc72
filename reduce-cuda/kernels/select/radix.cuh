// Narrows a bracket around one rank, by counting its words in equal bins.

#pragma once

#include "collective/sums.cuh"
#include "select/words.cuh"

namespace rs {

constexpr u32 BINS = 1 << Plan::DIGIT_BITS, OWN_BINS = BINS / THREADS;

// So many rounds leave one word of any bracket.
constexpr u32 ROUNDS = ceil_div(Plan::KEY_BITS + Plan::NUMBER_BITS, Plan::DIGIT_BITS);

// A bracket, with the number of words above it and inside it.
struct Counted : Bracket {
    u64 above, inside;

    // The bins run from the top, and each spans two to this power.
    DEVICE u32 shift() const { return max((high - low).width(), Plan::DIGIT_BITS) - Plan::DIGIT_BITS; }

    // Has the block set its `bins` to the counts of the words in a range.
    template <class Source> DEVICE void count(u32* bins, const Source& source, Range range) const {
        __syncthreads();
        for (u32 bin = threadIdx.x; bin < BINS; bin += THREADS) bins[bin] = 0;
        __syncthreads();
        const u32 shift = this->shift();
        for_each_tile(source, range, [&](const Held& words, u32, Number) {
#pragma unroll
            for (const SortWord& word : words) {
                if (holds(word)) atomicAdd(bins + u32((high - word).bits_from(shift)), 1u);
            }
        });
        __syncthreads();
    }

    // Has the block narrow the bracket to the bin that holds a `rank`, given all counts.
    template <class Count> DEVICE void keep(const Count* bins, u64 rank) {
        __shared__ Number sums[THREADS / WARP], kept[3];
        Number counts[OWN_BINS], own = 0, total;
#pragma unroll
        for (u32 i = 0; i < OWN_BINS; i++) own += counts[i] = bins[threadIdx.x * OWN_BINS + i];
        Number before = sum_before(own, total, sums);
        // Only a fault in the reducer's code can lose the rank.
        if (rank - above >= total) return void(inside = 0);
#pragma unroll
        for (u32 i = 0; i < OWN_BINS; before += counts[i++]) {
            if (Number(rank - above) - before >= counts[i]) continue;
            kept[0] = threadIdx.x * OWN_BINS + i, kept[1] = before, kept[2] = counts[i];
        }
        __syncthreads();
        const u32 shift = this->shift();
        high = high - SortWord::of(kept[0], shift);
        low = high - lesser(high - low, SortWord::ones(shift));
        above += kept[1], inside = kept[2];
    }
};

// Returns the greatest word that any thread of the block has.
DEVICE SortWord greatest_of_block(SortWord word) {
    __shared__ SortWord of_warps[THREADS / WARP];
    word = greatest_of_lanes(word, WARP);
    __syncthreads();
    if (lane_id() == 0) of_warps[threadIdx.x / WARP] = word;
    __syncthreads();
    return greatest_of_lanes(of_warps[lane_id() % (THREADS / WARP)], THREADS / WARP);
}

// Returns the sum of the counts of the block's threads.
DEVICE u32 sum_of_block(u32 count) {
    __shared__ u32 sums[THREADS / WARP];
    u32 total;
    sum_before(count, total, sums);
    return total;
}

}  // namespace rs
