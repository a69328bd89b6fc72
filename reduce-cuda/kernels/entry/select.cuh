// The kernel that selects from each group.
//
// A thread has a short group to itself, and a block a longer one. The groups from the length `split_from` on are
// left to the kernel with `Plan::SPLIT`, whose blocks each have a span of the walk.

#pragma once

#include "entry/parameters.cuh"
#include "select/search.cuh"

namespace rs {

constexpr u32 SHORT = 32;

// Each step after the last is one more round of merging.
enum Step : u32 { SAMPLE, SIFT, NARROW, COLLECT, SORT, MERGE };

struct Searches {
    u64 split_from;
    // A block has so many groups, or with `Plan::SPLIT` so many places, which are at most `split_from`.
    u64 each;
    // A group has `room` for so many winners. If they lie in global memory, there are two arrays of them.
    u64 room;
    SortWord *winners, *other_winners;
    // With `Plan::SPLIT`, the arrays have a *slot* for each multiple of `split_from`.
    Progress* progress;
    u64* totals;
    u32* tickets;
    // A list has a word for every `ROWS_TO_LIST` rows, and so many spare ones, but no more than rows.
    SortWord* lists;
    u64 spare;
    u32 step;
};

constexpr u32 ROWS_TO_LIST = 32;

}  // namespace rs

struct SelectParameters {
    rs::Results<Op> results;
    rs::Walk walk;
    rs::Wanted wanted;
    rs::Searches searches;
    rs::GridSlice slice;
    // The views give where each group starts, where its items lie from there, and its number among the results.
    alignas(rs::VIEW_SLOT) rs::GroupView groups;
    alignas(rs::VIEW_SLOT) rs::ItemView items;
    alignas(rs::VIEW_SLOT) rs::GroupView outputs;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS, Plan::RESIDENT)
select_items(OPERANDS, FIELDS_OF(SelectParameters)) {
    using namespace rs;
    if (Plan::SEGMENTS && results.status.has_bad_integers()) return;
    __shared__ Storage storage;
    Op op(&reducer);
    // In sorted input, the blocks at one end of a group have all the best items, so both ends go first.
    const u32 turn = slice.first_block + blockIdx.x;
    const u32 block = !Plan::SPLIT || Plan::QUANTILES ? turn : turn % 2 ? slice.grid_blocks - 1 - turn / 2 : turn / 2;
    const u64 first = u64(block) * searches.each, room = searches.room;
    const auto picks_of = [&](Sequence group) {
        const u64 origin = Plan::SEGMENTS ? group.first : groups.at(group.number) + (Plan::DENSE ? items.offset : 0);
        const Rows rows{op, input, walk, items, origin, Number(wanted.k > 0 ? group.end - group.first : 0)};
        const u64 number = Plan::SEGMENTS || Plan::SINGLE ? group.number : outputs.at(group.number);
        return Picks{results, wanted, rows, number, Plan::SEGMENTS ? group.first : number * rows.len};
    };

    if constexpr (Plan::SPLIT) {
        // A span meets at most two long groups: at its first place and at its last.
        const Sequence covered = walk.covered();
        const u64 start = max(first, covered.first), end = min(first + searches.each, covered.end);
#pragma unroll 1
        for (u64 place = start; place < end;) {
            const Sequence group = walk.locate(place);
            place = max(group.end, end - 1);
            if (group.end - group.first < searches.split_from) continue;
            const Picks picks = picks_of(group);
            const u64 slot = group.first / searches.split_from, len = picks.rows.len;
            SortWord* list = searches.lists + group.first / ROWS_TO_LIST + packed_start(slot, searches.spare, group.first);
            const u64 winners = packed_start(slot, room, group.first), leader = group.first / searches.each;
            const Workspace space{searches.progress[slot],
                                  {list, Number(min(len / ROWS_TO_LIST + searches.spare, len))},
                                  {searches.winners + winners, searches.other_winners + winners},
                                  min(room, len),
                                  searches.totals + slot * BINS,
                                  searches.tickets + slot};
            const Search search{picks, space, storage, u32(block - leader),
                                u32((group.end - 1) / searches.each - leader + 1)};
            if (searches.step == SAMPLE) search.sample();
            else if (searches.step == SIFT) search.sift();
            else if (searches.step == NARROW) search.narrow();
            else if (searches.step == COLLECT) search.collect();
            else if (searches.step == SORT) search.sort();
            else search.merge(searches.step - MERGE);
            __syncthreads();
        }
    } else {
        const u32 count = share(Plan::SEGMENTS ? walk.offsets.segments : walk.groups, first, searches.each);
        const auto group_at = [&](u64 number) -> Sequence {
            if constexpr (Plan::SEGMENTS) return {walk.offsets[number], walk.offsets[number + 1], number};
            const u64 len = walk.places ? walk.len.value : 0;
            return {number * len, (number + 1) * len, number};
        };
        const Sequence own = group_at(first + min(threadIdx.x, count - 1));
        if (threadIdx.x < count && own.end - own.first <= SHORT) {
            const Picks picks = picks_of(own);
            SortWord words[SHORT];
            u32 kept = 0;
#pragma unroll 1
            for (u32 number = 0; number < picks.rows.len; number++) {
                const SortWord word = picks.rows.word(number);
                if (word.exists()) insert(words, kept, Plan::QUANTILES ? SHORT : min(wanted.k, u64(SHORT)), word);
            }
            if constexpr (Plan::QUANTILES) {
                picks.quantile(words, kept, 0, kept, kept > 0 && is_greatest(words[0].head()));
            } else {
#pragma unroll 1
                for (u32 rank = 0; rank < kept; rank++) picks.best(rank, words[rank]);
                picks.close(kept, 0, 1);
            }
        }
        if (!__syncthreads_or(own.end - own.first > SHORT)) return results.close(op);

        __shared__ Progress progress;
#pragma unroll 1
        for (u64 number = first; number < first + count; number++) {
            const Sequence group = group_at(number);
            if (group.end - group.first <= SHORT || group.end - group.first >= searches.split_from) continue;
            const Picks picks = picks_of(group);
            const u64 winners = packed_start(group.number, room, group.first);
            const Workspace space{progress,
                                  {storage.buffer, BUFFER},
                                  {searches.winners ? searches.winners + winners : storage.winners,
                                   searches.other_winners + winners},
                                  min(room, u64(picks.rows.len))};
            const Search search{picks, space, storage, 0, 1};
            __syncthreads();
            search.sample();
            __syncthreads();
            search.sift();
            __syncthreads();
            for (u32 round = 0; round < ROUNDS && search.narrow(); round++) __syncthreads();
            search.collect();
            __syncthreads();
            search.sort();
            __syncthreads();
            for (u32 round = 0; search.merge(round); round++) __syncthreads();
        }
    }
    results.close(op);
}
