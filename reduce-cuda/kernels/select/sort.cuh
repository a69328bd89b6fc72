// Sorts words from the greatest down.

#pragma once

#include "select/words.cuh"

namespace rs {

// Has the block sort `count` words in shared memory, by a bitonic network in which all comparisons point one way.
// So the places past the end need not exist.
DEVICE void sort_in_block(SortWord* words, u32 count) {
    const u32 pairs = count > 1 ? 1 << (31 - __clz(count - 1)) : 0;
    __syncthreads();
#pragma unroll 1
    for (u32 half = 1; half <= pairs; half *= 2) {
#pragma unroll 1
        for (u32 distance = half; distance > 0; distance /= 2) {
            for (u32 pair = threadIdx.x; pair < pairs; pair += THREADS) {
                const u32 first = 2 * pair - (pair & (distance - 1));
                const u32 second = first ^ (distance == half ? 2 * half - 1 : distance);
                if (second >= count) continue;
                const SortWord a = words[first], b = words[second];
                if (a < b) words[first] = b, words[second] = a;
            }
            // A warp keeps to its own words while no pair lies further apart than its width.
            if (distance > WARP || (distance == 1 && half >= WARP)) __syncthreads();
            else __syncwarp();
        }
    }
    __syncthreads();
}

// Has the warp count those of `count` words that are greater than a `word`.
DEVICE u32 rank_in_warp(const SortWord* words, u32 count, SortWord word) {
    u32 rank = 0;
#pragma unroll 8
    for (u32 i = lane_id(); i < count; i += WARP) rank += word < words[i];
    for (u32 distance = 1; distance < WARP; distance *= 2) rank += __shfl_xor_sync(ALL_LANES, rank, distance);
    return rank;
}

// So many sorted runs are merged at once.
constexpr u32 WAYS = 8;

// Returns where the word at a `place` goes when the runs around it are merged. Each but the last has `run` words,
// which is a power of two.
DEVICE u64 merged_place(const WordList& runs, u64 run, u64 place) {
    const SortWord word = runs.words[place];
    const u64 first = place & ~(WAYS * run - 1);
    Number before[WAYS] = {};
    // The searches of all runs go side by side, so that their reads wait together.
#pragma unroll 1
    for (u64 step = run; step > 0; step /= 2) {
#pragma unroll
        for (u32 way = 0; way < WAYS; way++) {
            const u64 next = before[way] + step, at = first + way * run + next - 1;
            if ((next <= run) & (at < runs.len) & (word < runs.words[min(at, u64(runs.len - 1))])) before[way] = next;
        }
    }
    u64 merged = first;
#pragma unroll
    for (const Number count : before) merged += count;
    return min(merged, u64(runs.len - 1));
}

// Adds a word to `count` sorted ones, of which at most `room` are kept. One thread has them all.
DEVICE void insert(SortWord* words, u32& count, u32 room, SortWord word) {
    if (count == room && !(words[count - 1] < word)) return;
    count = min(count + 1, room);
    u32 place = count - 1;
    for (; place > 0 && words[place - 1] < word; place--) words[place] = words[place - 1];
    words[place] = word;
}

}  // namespace rs
