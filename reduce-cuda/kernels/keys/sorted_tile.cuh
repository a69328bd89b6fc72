// A block's tile of rows, sorted stably in shared memory by a *digit*: the bits of the key from `SHIFT` on.

#pragma once

#include "collective/match.cuh"
#include "collective/sums.cuh"
#include "keys/rows.cuh"
#include "keys/spans.cuh"
#include "load/copy.cuh"

namespace rs {

constexpr u32 WARPS = Plan::WARPS, THREADS = WARPS * WARP, HELD = Plan::HELD, TILE = THREADS * HELD;

// Returns the rows of this thread's warp in the tile that begins at `start`.
DEVICE Stripes<HELD> stripes_of_tile(u32 start, u32 end) { return {start + warp_id() * WARP * HELD, end}; }

// Returns where in its tile this thread's row `i` lies.
DEVICE u32 origin_of(u32 i) { return threadIdx.x / WARP * WARP * HELD + i * WARP + lane_id(); }

// Asks the second-level cache for the items of a tile in one array. A tile's keys are asked for half a tile's time before
// their use, and so are its rows. Any earlier, and the cache would drop some of them again.
template <class Item> DEVICE void prefetch_tile(const Item* items, u32 start, u32 end) {
    constexpr u32 FETCHED_BYTES = 64, EACH = ceil_div(FETCHED_BYTES, u32(sizeof(Item)));
#pragma unroll
    for (u32 first = 0; first < TILE; first += THREADS * EACH) {
        const u32 row = first + threadIdx.x * EACH;
        if (row < TILE && start + row < end) prefetch_line(items + start + row);
    }
}

template <class... Columns> DEVICE void prefetch_tile(const Input<Columns...>& input, u32 start, u32 end) {
    (prefetch_tile(input.Columns::items, start, end), ...);
}

// If the tile `HAS_TAGS`, each row has a `Tag` beside it.
template <u32 SHIFT, bool HAS_TAGS, class Tag> struct SortedTile {
    // Holds each warp's count of each digit, and then the place of the first of those rows. Two digits share a word. Rows
    // with no valid key count as the digit after the last.
    alignas(16) u32 counters[WARPS][KEYS / 2 + 4];
    // Holds the place of each digit's first row, and then the number of rows.
    alignas(16) u16 firsts[KEYS + 8];
    u32 sums[WARPS];
    Rows::Shared<TILE> rows;
    SharedColumn<Column<0, Tag>, HAS_TAGS ? TILE : 0, LEAF> tags;

    // Sorts the rows whose keys are below `count`, and reports any other that no mask skips. `tag_of` gets the number of one
    // of the thread's rows and its key. `meanwhile` is called when no thread reads the last tile any more.
    template <class TagOf, class Meanwhile>
    DEVICE void sort(Op& op, const Op::Input& input, const Stripes<HELD>& stripes, u32 (&keys)[HELD], u32 count,
                     Status status, TagOf tag_of, Meanwhile meanwhile) {
        // Rank each row among those of its warp with the same digit. A row then keeps its key above that rank.
        u32* own = counters[warp_id()];
#pragma unroll
        for (u32 word = 0; word <= KEYS / 8; word += WARP) {
            if (word + lane_id() <= KEYS / 8) ((uint4*)own)[word + lane_id()] = uint4{};
        }
        __syncwarp();
        const u32 invalid = ceil_div(count, 1u << SHIFT) << SHIFT;
#pragma unroll
        for (u32 i = 0; i < HELD; i++) keys[i] = SHIFT == 0 ? min(keys[i], count) : keys[i] < count ? keys[i] : invalid;
        if constexpr (KEYS <= MAX_BALLOT_DIGITS) rank_by_ballots(own, keys, count);
        else rank_by_atomics(own, keys);
        __syncthreads();

        find_places();
        meanwhile();
        Rows::Row batch[Plan::BATCH];
        stripes.load_rows(batch, input);
        __syncthreads();

        // Move the rows to their places, batch by batch.
#pragma unroll
        for (u32 from = 0; from < HELD; from += Plan::BATCH) {
            if (from > 0) stripes.load_rows(batch, input, from);
#pragma unroll
            for (u32 i = from; i < from + Plan::BATCH; i++) {
                const u32 key = keys[i] / RANKS, place = ((u16*)own)[key >> SHIFT] + keys[i] % RANKS;
                if (key >= count) continue;
                rows.put(place, 0, batch[i - from]);
                if constexpr (HAS_TAGS) tags.at(place, 0) = tag_of(i, key);
            }
            stripes.check_keys(op, batch, keys, count * RANKS, status, from);
        }
        __syncthreads();
    }

    // Returns the digit of the row at a place.
    DEVICE u32 digit_at(u32 place) const {
        u32 digit = 0;
#pragma unroll
        for (u32 step = KEYS / 2; step > 0; step /= 2) digit += firsts[digit + step] <= place ? step : 0;
        return digit;
    }

private:
    static constexpr u32 RANKS = WARP * HELD;

    // Each bit of a digit takes a ballot. With more digits than these, atomics are faster.
    static constexpr u32 MAX_BALLOT_DIGITS = 256;

    static DEVICE void rank_by_ballots(u32* own, u32 (&keys)[HELD], u32 count) {
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            keys[i] = keys[i] * RANKS + rank_in_warp<KEYS>((u16*)own, keys[i] >> SHIFT, keys[i] < count);
        }
    }

    // Among many digits few lanes meet. Atomics rank those in no stated order, which ballots then put right.
    static DEVICE void rank_by_atomics(u32* own, u32 (&keys)[HELD]) {
        constexpr u32 TOGETHER = 4;
#pragma unroll
        for (u32 first = 0; first < HELD; first += TOGETHER) {
            u32 words[TOGETHER], counts[TOGETHER];
#pragma unroll
            for (u32 i = 0; i < TOGETHER; i++) {
                const u32 digit = keys[first + i] >> SHIFT;
                words[i] = atomicAdd(own + digit / 2, 1 << digit % 2 * 16);
                __syncwarp();
                counts[i] = ((volatile u16*)own)[digit];
                __syncwarp();
            }
#pragma unroll
            for (u32 i = 0; i < TOGETHER; i++) {
                const u32 digit = keys[first + i] >> SHIFT;
                u32 rank = words[i] >> digit % 2 * 16 & 0xffff;
                for (u32 unsettled = __ballot_sync(ALL_LANES, counts[i] > rank + 1); unsettled != 0;) {
                    const bool is_alike = digit == __shfl_sync(ALL_LANES, digit, 31 - __clz(unsettled));
                    const u32 alike = __ballot_sync(ALL_LANES, is_alike);
                    if (is_alike) rank = counts[i] - __popc(alike >> lane_id());
                    unsettled &= ~alike;
                }
                keys[first + i] = keys[first + i] * RANKS + rank;
            }
        }
    }

    // Turns the counts into places. No sum reaches 2^16, so the two digits of a word are added together.
    DEVICE void find_places() {
        constexpr u32 WORDS = KEYS / 2, EACH = ceil_div(WORDS, THREADS);
        if (WORDS <= WARP && warp_id() > 0) return;
        const u32 first = threadIdx.x * EACH;
        u32 pairs[EACH] = {}, own = 0, total;
        if (first < WORDS) {
#pragma unroll
            for (u32 i = 0; i < EACH; i++) {
#pragma unroll
                for (u32 warp = 0; warp < WARPS; warp++) pairs[i] += counters[warp][first + i];
                own += u16(pairs[i]) + (pairs[i] >> 16);
            }
        }
        u32 place = WORDS <= WARP ? sum_through_lane(own) - own : sum_before(own, total, sums);
        if (first >= WORDS) return;
#pragma unroll
        for (u32 i = 0; i < EACH; i++) {
            u32 places = ((u32*)firsts)[first + i] = place | (place + u16(pairs[i])) << 16;
            place += u16(pairs[i]) + (pairs[i] >> 16);
#pragma unroll
            for (u32 warp = 0; warp < WARPS; warp++) {
                const u32 counts = counters[warp][first + i];
                counters[warp][first + i] = places;
                places += counts;
            }
        }
        if (first + EACH == WORDS) firsts[KEYS] = place;
    }
};

}  // namespace rs
