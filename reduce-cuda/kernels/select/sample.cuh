// Guesses from a sample which bracket holds the wanted ranks. A wrong guess costs only time.

#pragma once

#include "select/picks.cuh"
#include "select/radix.cuh"

namespace rs {

// One *clump* of neighbouring rows from each of `count` equal stretches of a group. Its greatest word stands for it,
// which can only lower the bracket of the best items. A quantile has clumps of one row.
struct Sample {
    u32 count, clump;

    DEVICE Sample(const Wanted& wanted, Number len) {
        clump = !Plan::QUANTILES && wanted.k < len / 64 ? 8 : 1;
        count = min(len / (16 * clump), Number(Plan::SAMPLES));
    }

    // Has the block write the clumps of a range of the sample's rows.
    DEVICE void take(const Rows& rows, Range range, SortWord* to) const {
        const u64 stretch = (u64(rows.len) << 16) / count;
#pragma unroll 1
        for (u32 first = range.first + threadIdx.x; first - threadIdx.x < range.end; first += TILE) {
            const i32 held = held_of(range.end - (first - threadIdx.x));
            Held words;
            rows.gather(words, held, [&](u32 i) {
                const u32 number = (first + i * THREADS) >> __popc(clump - 1), mixed = (number + 1) * 0x9e3779b9;
                const u32 offset = __umulhi((mixed ^ mixed >> 15) * 0x85ebca6b, (stretch >> 16) - clump);
                const u64 row = (number * stretch >> 16) + offset;
                // An aligned clump lies in one sector.
                return row - min(row, (rows.origin + row) & (clump - 1)) + (threadIdx.x & (clump - 1));
            });
#pragma unroll
            for (i32 i = 0; i < HELD; i++) {
                const SortWord word = greatest_of_lanes(words[i], clump);
                if (i < held && (threadIdx.x & (clump - 1)) == 0) to[(first + i * THREADS) >> __popc(clump - 1)] = word;
            }
        }
    }

    // Has the block find the bracket, given all clumps.
    DEVICE Bracket bracket(const Wanted& wanted, Number len, SortWord* clumps, u32* bins) const {
        const WordList list{clumps, count};
        u32 kept = 0;
        SortWord highest{}, depth{};
        for_each_tile(list, {0, count}, [&](const Held& words, u32 own, Number) {
            kept += own;
#pragma unroll
            for (const SortWord& word : words) {
                highest = greater(highest, word);
                if (word.exists()) depth = greater(depth, SortWord::greatest() - word);
            }
        });
        if constexpr (Plan::QUANTILES) kept = sum_of_block(kept);
        const f32 share = wanted.share, expected = Plan::QUANTILES ? share * kept : f32(wanted.k) * count * clump / len;
        const f32 margin = wanted.deviations * (sqrtf(Plan::QUANTILES ? expected * (1 - share) : expected) + 1);
        if (!Plan::QUANTILES && expected + margin < THREADS / 4) {
            return {of_threads(highest, max(expected + margin, 0.f), (SortWord*)bins), SortWord::greatest()};
        }

        const SortWord lowest = SortWord::greatest() - greatest_of_block(depth);
        const Counted all{{lowest, greatest_of_block(highest)}, 0, Plan::QUANTILES ? kept : sum_of_block(kept)};
        Bracket bracket = Bracket::everything();
#pragma unroll 1
        for (u32 side = 0; side <= Plan::QUANTILES; side++) {
            const f32 rank = side ? expected - margin : expected + margin;
            if (rank < 0 || rank >= all.inside) continue;
            Counted near = all;
            for (u32 round = 0; round < ROUNDS && near.inside > max(margin / 4, 1.f); round++) {
                near.count(bins, list, {0, count});
                near.keep(bins, u32(rank));
            }
            if (side) bracket.high = near.high;
            else bracket.low = near.low;
        }
        return bracket;
    }

private:
    // Returns the word of a `rank` among one of each thread, or the least if too few have any. As with clumps, that is
    // at most the word of this rank among all.
    static DEVICE SortWord of_threads(SortWord own, u32 rank, SortWord* room) {
        room[threadIdx.x] = own;
        if (threadIdx.x == 0) room[THREADS] = SortWord::least();
        __syncthreads();
        u32 before = 0;
#pragma unroll 16
        for (u32 i = 0; i < THREADS; i++) before += own < room[i];
        if (before == rank && own.exists()) room[THREADS] = own;
        __syncthreads();
        return room[THREADS];
    }
};

}  // namespace rs
