// The kernels that label each row with the rank of its key.
//
// `insert_keys` gives each row the slot of its key in a hash table. Once the distinct keys are in order, `rank_slots` puts the
// rank of each in its slot, and `relabel` replaces the rows' slots with those. A *small* table has a copy in shared memory,
// and its few keys are ordered by counting.

#pragma once

#include "collective/grid.cuh"
#include "collective/sums.cuh"
#include "entry/parameters.cuh"
#include "entry/pick.cuh"
#include "entry/results.cuh"
#include "find/table.cuh"
#include "load/slots.cuh"

#include "generated.cuh"

namespace rs {

constexpr u32 THREADS = Plan::THREADS, HELD = Plan::HELD, SMALL_SLOTS = Plan::SMALL_SLOTS;
constexpr bool IS_SMALL = SMALL_SLOTS > 0;

// For so many tiles, a block looks after each whether its copy of a small table lacks a key.
constexpr u32 EAGER_TURNS = 4;

// A slot, or a rank. A row that is skipped has the number of slots, and then that of the keys.
typedef Plan::Label Label;

typedef decltype(Label() + 0u) Slot;

// Sets `slot` to that of a masked word and returns true, if the copy of the table has it.
DEVICE bool look_up(const Pair* copy, const KeyWord& word, Slot& slot) {
#pragma unroll 1
    for (u32 probes = 0; probes < SMALL_SLOTS; probes++, slot = (slot + 1) % max(SMALL_SLOTS, 1u)) {
        const KeyWord theirs = copy[slot / 2].words[slot % 2];
        if (HashTable::has_zero(theirs)) return false;
        if (theirs == word) return true;
    }
    return false;
}

}  // namespace rs

struct InsertKeysParameters {
    rs::Status status;
    rs::HashTable table;
    rs::Distinct distinct;
    rs::Label* labels;
    // Each block has so many of the rows, which are whole tiles.
    u64 len, each;
    rs::GridSlice slice;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS, 4)
insert_keys(OPERANDS, FIELDS_OF(InsertKeysParameters)) {
    using namespace rs;
    __shared__ Pair copy[IS_SMALL ? SMALL_SLOTS / 2 : 1];
    Op op(&reducer);
    const u64 start = slice.block<Plan>() * each, end = min(start + each, len);
    bool is_stale = true, has_inserted = false;
    u32 turn = 0;
#pragma unroll 1
    for (u64 tile = start; tile < end; tile += THREADS * HELD) {
        const u64 first = tile + threadIdx.x;
        KeyWord words[HELD];
        if (const u64 later = tile + (THREADS + threadIdx.x) * HELD; later < end) prefetch_row(input, later);
        const bool has_no_room = !IS_SMALL && is_full(distinct);
        const u32 kept = Picker<Op::Input>::read(op, input, words, first, THREADS, share(end, first, HELD * THREADS));
        if (!IS_SMALL && __any_sync(ALL_LANES, has_no_room)) break;

        // The copy is made again after any thread has missed a key in it.
        if (IS_SMALL && is_stale) {
            for (u32 slot = 2 * threadIdx.x; slot < SMALL_SLOTS; slot += 2 * THREADS) copy[slot / 2] = table.pair_at(slot);
            if (__syncthreads_or(threadIdx.x == 0 && is_full(distinct))) break;
        }

        // Look in the first two slots of all keys at once.
        u32 missed = 0;
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            words[i] = table.masked(words[i]);
            const Slot home = table.home(words[i]);
            const Pair pair = IS_SMALL ? copy[home / 2] : table.pair_at(home);
            const bool is_second = pair.words[1] == words[i], is_kept = kept >> i & 1;
            const bool is_found = ((pair.words[0] == words[i]) | is_second) & !HashTable::has_zero(words[i]);
            if (first + i * THREADS < end) labels[first + i * THREADS] = is_kept ? home + is_second : table.size();
            missed |= u32(is_kept & !is_found) << i;
        }

        // Search for the others. The lanes take theirs side by side, whichever rows those are.
        u32 added = 0;
#pragma unroll 1
        for (; missed; missed &= missed - 1) {
            const u32 next = __ffs(missed) - 1;
            // A choice among whole words would put them in local memory.
            KeyWord word = {};
#pragma unroll
            for (u32 i = 0; i < HELD * Plan::HALVES; i++) {
                word.halves[i % Plan::HALVES] |= words[i / Plan::HALVES].halves[i % Plan::HALVES] & -u64(i / Plan::HALVES == next);
            }
            Slot slot = table.home(word);
            if (!look_up(copy, word, slot)) {
                // A small table fills up within a tile, so its keys are counted at once.
                slot = insert(table, distinct, word, [&](u64 slot) {
                    if (IS_SMALL) list(distinct, atomicAdd(distinct.count, 1ull), table.masked(word), slot, first + next * THREADS);
                    else added |= 1 << next;
                });
                has_inserted = true;
            }
            labels[first + next * THREADS] = slot;
        }
        if constexpr (IS_SMALL) {
            // Most keys turn up early, so later the warps wait for each other less often.
            const bool waits = ++turn < EAGER_TURNS || turn % (2 * EAGER_TURNS) == 0;
            is_stale = waits && __syncthreads_or(has_inserted);
            has_inserted &= !waits;
        } else if (__any_sync(ALL_LANES, added)) {
            // The warp takes the places of all its new keys together.
            const u32 through = sum_through_lane(u32(__popc(added)));
            u64 place = lane_id() == WARP - 1 ? atomicAdd(distinct.count, u64(through)) : 0;
            place = __shfl_sync(ALL_LANES, place, WARP - 1) + through - __popc(added);
#pragma unroll
            for (u32 i = 0; i < HELD; i++) {
                const u64 row = first + i * THREADS;
                if (added >> i & 1) list(distinct, place++, table.masked(words[i]), labels[row], row);
            }
        }
    }
    Results<Op>{nullptr, status}.close(op);
}

struct OrderKeysParameters {
    rs::Distinct distinct;
    // Gets the place in the list of the key with each rank.
    rs::Label* order;
    u64 count;
};

// Each warp counts the keys below one.
extern "C" __global__ void order_keys(FIELDS_OF(OrderKeysParameters)) {
    using namespace rs;
    const u32 place = (blockIdx.x * THREADS + threadIdx.x) / WARP;
    if (place >= count) return;
    const auto word_at = [&](u32 place) {
        KeyWord word;
        for (u32 half = 0; half < Plan::HALVES; half++) word.halves[half] = distinct.halves[half * distinct.capacity + place];
        return word;
    };
    const KeyWord own = word_at(place);
    u32 rank = 0;
#pragma unroll 4
    for (u32 other = lane_id(); other < count; other += WARP) rank += word_at(other) < own;
    for (u32 distance = 1; distance < WARP; distance *= 2) rank += __shfl_sync(ALL_LANES, rank, lane_id() ^ distance);
    if (lane_id() == 0) order[rank] = place;
}

struct RankSlotsParameters {
    rs::Distinct distinct;
    const rs::Label* order;
    u64 count;
    // Gets the rank of the key in each slot that has one.
    rs::Label* ranks;
    // Gets a row with the key of each rank.
    u64* rows;
};

extern "C" __global__ void rank_slots(FIELDS_OF(RankSlotsParameters)) {
    const u64 rank = u64(blockIdx.x) * rs::THREADS + threadIdx.x;
    if (rank >= count) return;
    ranks[distinct.slots[order[rank]]] = rank;
    rows[rank] = distinct.rows[order[rank]];
}

struct RelabelParameters {
    // It has room for whole words of 16 bytes.
    rs::Label* labels;
    u64 len;
    // The rank for each of so many slots, and the number of keys.
    const rs::Label* ranks;
    u64 slots, count;
    // Gets the labels, if it is given. Otherwise they stay in their places.
    u8* bytes;
};

extern "C" __global__ void relabel(FIELDS_OF(RelabelParameters)) {
    using namespace rs;
    constexpr u32 EACH = sizeof(uint4) / sizeof(Label);
    __shared__ Label copy[IS_SMALL ? SMALL_SLOTS : 1];
    for (u32 slot = threadIdx.x; slot < SMALL_SLOTS; slot += THREADS) copy[slot] = ranks[slot];
    __syncthreads();
    const auto rank_of = [&](Label slot) { return slot >= slots ? Label(count) : IS_SMALL ? copy[slot] : __ldg(ranks + slot); };

    const u64 threads = u64(gridDim.x) * THREADS, thread = u64(blockIdx.x) * THREADS + threadIdx.x;
#pragma unroll 2
    for (u64 word = thread; word < len / EACH; word += threads) {
        alignas(uint4) Label wide[EACH];
        alignas(EACH) u8 narrow[EACH];
        *(uint4*)wide = ((const uint4*)labels)[word];
#pragma unroll
        for (u32 i = 0; i < EACH; i++) narrow[i] = wide[i] = rank_of(wide[i]);
        if (IS_SMALL && bytes) ((u64*)bytes)[word] = *(const u64*)narrow;
        else ((uint4*)labels)[word] = *(const uint4*)wide;
    }
    if (const u64 row = len / EACH * EACH + thread; row < len) {
        if (IS_SMALL && bytes) bytes[row] = rank_of(labels[row]);
        else labels[row] = rank_of(labels[row]);
    }
}
