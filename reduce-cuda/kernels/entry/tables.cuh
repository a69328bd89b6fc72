// The kernels that reduce by few keys with no partition, if any grouping of the rows gives the same result and no
// atomics merge the state.
//
// Each warp has consecutive rows, and a table in shared memory. Lanes that want the same entry take turns, in their
// order. If the rows may come in any order, a key has several *copies* of its state where there is room, so that fewer
// lanes meet. The first kernel leaves each block's states in global memory, and the second merges them.

#pragma once

#include "collective/warp.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "keys/rows.cuh"
#include "load/slots.cuh"

namespace rs {

constexpr u32 WARPS = Plan::WARPS, THREADS = WARPS * WARP, HELD = Plan::HELD, TILE = WARP * HELD;

// From so many lanes that wait for one entry on, they merge their rows by shuffles.
constexpr u32 CROWD = 4;

struct Table {
    Aligned<Op::State> states[Plan::ENTRIES];
    // Holds, for each entry, 0 until it has a row and then 1. In between, the first lane that wants it bids the most.
    u32 bids[Plan::ENTRIES];

    // Has the warp call `push(state)` on the `entry` of each lane that `has_row`.
    template <class Push> DEVICE void add(Op& op, u32 entry, bool has_row, bool may_meet, Push push) {
        if (!may_meet) {
            if (has_row) update(op, entry, push);
            if (has_row && Plan::NEEDS_ITEMS) bids[entry] = 1;
            return;
        }
#pragma unroll 1
        while (true) {
            const u32 bid = 2 * WARP - lane_id();
            if (has_row) atomicMax(bids + entry, bid);
            __syncwarp();
            const bool has_turn = has_row && bids[entry] == bid;
            __syncwarp();
            if (has_turn) update(op, entry, push), bids[entry] = 1;
            has_row &= !has_turn;
            __syncwarp();
            const u32 waiting = __ballot_sync(ALL_LANES, has_row);
            if (waiting == 0) return;
            if (__popc(waiting) < CROWD) continue;

            const u32 wanted = __shfl_sync(ALL_LANES, entry, __ffs(waiting) - 1);
            const bool is_in_crowd = has_row && entry == wanted;
            if (__popc(__ballot_sync(ALL_LANES, is_in_crowd)) < CROWD) continue;
            Op::State crowd;
            op.identity(crowd);
            if (is_in_crowd) push(crowd);
            warp_reduce(op, crowd, WARP);
            if (lane_id() == 0) update(op, wanted, [&](Op::State& state) { op.merge(state, crowd); });
            has_row &= !is_in_crowd;
        }
    }

private:
    template <class Change> DEVICE void update(Op& op, u32 entry, Change change) {
        Aligned<Op::State> state = states[entry];
        change(state.value);
        op.drop_after_fault(state.value);
        states[entry] = state;
    }
};

// The state of each key in each block, and whether that has seen the key.
struct Partials {
    Op::State* states;
    u8* has_rows;
    u32 count, blocks;
};

// Has the warp add a tile of rows.
DEVICE void add_tile(Op& op, const Op::Input& input, const Plan::Key* keys, const Stripes<HELD>& stripes, u32 count,
                     u32 copies, Table& table, Status status) {
    Rows::Row rows[HELD];
    u32 held[HELD];
    stripes.load_rows(rows, input);
    stripes.load_keys(held, keys);
    stripes.check_keys(op, rows, held, count, status);
    const u32 own_copy = lane_id() & (copies - 1);

    // Within a long run of one key, all lanes would take turns for each row. If it may, each first merges its own rows.
    if (Plan::HAS_COPIES && copies < WARP && has_one_key(held, count)) {
        Op::State own;
        op.identity(own);
#pragma unroll
        for (u32 i = 0; i < HELD; i++) rows[i].push(op, own, stripes.position(i), stripes.position(i));
        op.drop_after_fault(own);
        table.add(op, held[0] * copies + own_copy, true, true, [&](Op::State& state) { op.merge(state, own); });
        return;
    }
#pragma unroll
    for (u32 i = 0; i < HELD; i++) {
        table.add(op, held[i] * copies + own_copy, held[i] < count, copies < WARP,
                  [&](Op::State& state) { rows[i].push(op, state, stripes.position(i), stripes.position(i)); });
    }
}

}  // namespace rs

struct FillTablesParameters {
    rs::Status status;
    const Plan::Key* keys;
    // Each warp has so many of the rows, which are whole tiles.
    u64 len, each;
    rs::Partials partials;
    // A power of two.
    u32 copies;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS)
fill_tables(OPERANDS, FIELDS_OF(FillTablesParameters)) {
    using namespace rs;
    __shared__ Table tables[WARPS];
    Table& table = tables[warp_id()];
    Op op(&reducer);
    for (u32 entry = lane_id(); entry < partials.count * copies; entry += WARP) {
        op.identity(table.states[entry].value);
        table.bids[entry] = 0;
    }
    __syncwarp();

    const u64 start = (u64(blockIdx.x) * WARPS + warp_id()) * each, end = min(start + each, len);
#pragma unroll 1
    for (u64 first = start; first < end; first += TILE) {
        // The next tile comes to the cache while this one is pushed.
        if (const u64 later = first + TILE + lane_id() * HELD; later < end) {
            prefetch_line(keys + later);
            prefetch_row(input, later);
        }
        add_tile(op, input, keys, Stripes<HELD>(first, end), partials.count, copies, table, status);
    }

    __syncthreads();
    for (u32 key = threadIdx.x; key < partials.count; key += THREADS) {
        Op::State state;
        op.identity(state);
        bool has_rows = false;
#pragma unroll 1
        for (u32 turn = 0; turn < WARPS * copies; turn++) {
            // Neighbouring keys start at different copies, and so in different banks.
            const u32 entry = key * copies + ((turn / WARPS + key) & (copies - 1));
            op.merge(state, tables[turn % WARPS].states[entry].value);
            has_rows |= tables[turn % WARPS].bids[entry] != 0;
        }
        op.drop_after_fault(state);
        const u64 place = u64(key) * gridDim.x + blockIdx.x;
        copy(partials.states[place], state);
        partials.has_rows[place] = has_rows;
    }
    Results<Op>{nullptr, status}.close(op);
}

struct FinishTablesParameters {
    rs::Results<Op> results;
    rs::Partials partials;
};

// Each warp merges and finishes one key.
extern "C" __global__ void __launch_bounds__(rs::THREADS)
finish_tables(OPERANDS, FIELDS_OF(FinishTablesParameters)) {
    using namespace rs;
    const u32 key = blockIdx.x * WARPS + warp_id();
    if (key >= partials.count || results.status.has_bad_integers()) return;
    Op op(&reducer);
    Op::State state;
    op.identity(state);
    bool has_rows = false;
    const u32 each = ceil_div(partials.blocks, WARP), end = min((lane_id() + 1) * each, partials.blocks);
#pragma unroll 8
    for (u32 block = lane_id() * each; block < end; block++) {
        Op::State next;
        copy(next, partials.states[u64(key) * partials.blocks + block]);
        op.merge(state, next);
        has_rows |= partials.has_rows[u64(key) * partials.blocks + block];
    }
    warp_reduce(op, state, WARP);
    has_rows = __any_sync(ALL_LANES, has_rows);
    if (!__any_sync(ALL_LANES, op.fault != NO_FAULT) && lane_id() == 0) results.finish(op, state, key, has_rows);
    results.close(op);
}
