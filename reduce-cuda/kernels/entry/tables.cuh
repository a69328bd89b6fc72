// The kernels that reduce by few keys with no partition, if any grouping of the rows gives the same result and no
// atomics merge the state.
//
// Each warp has consecutive rows, and a table in shared memory. Lanes that want the same entry merge their rows by
// shuffles. If the rows may come in any order, a key has several *copies* of its state where there is room, so that fewer
// lanes meet. The first kernel leaves each block's states in global memory, and the second merges them.

#pragma once

#include "collective/warp.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "keys/rows.cuh"
#include "load/slots.cuh"

namespace rs {

constexpr u32 WARPS = Plan::WARPS, THREADS = WARPS * WARP, HELD = Plan::HELD, TILE = WARP * HELD;

struct Table {
    Aligned<Op::State> states[Plan::ENTRIES];
    // Has, for each entry, a bit for each lane that wants it now.
    u32 lanes[Plan::ENTRIES];
    bool has_rows[Plan::NEEDS_ITEMS ? Plan::ENTRIES : 1];

    // Has the warp call `push(state)` on the `entry` of each lane that `has_row`.
    template <class Push> DEVICE void add(Op& op, u32 entry, bool has_row, bool may_meet, Push push) {
        const u32 own = 1 << lane_id();
        u32 peers = has_row ? own : 0;
        if (may_meet) {
            if (has_row) atomicOr(lanes + entry, own);
            __syncwarp();
            if (has_row) peers = lanes[entry];
        }
        const bool is_first = (peers & -peers) == own;
        if (!may_meet || !__any_sync(ALL_LANES, peers & ~own)) {
            if (has_row) update(op, entry, push);
        } else {
            Op::State node;
            op.identity(node);
            if (has_row) push(node);
            merge_peers(op, node, peers);
            if (is_first) update(op, entry, [&](Op::State& state) { op.merge(state, node); });
        }
        if (Plan::NEEDS_ITEMS && is_first) has_rows[entry] = true;
        if (!may_meet) return;
        __syncwarp();
        if (is_first) lanes[entry] = 0;
        __syncwarp();
    }

private:
    // Merges the nodes of each set of `peers` into that of its first lane, in their order. In each round, every other node takes in the next.
    static DEVICE void merge_peers(Op& op, Op::State& node, u32 peers) {
        u32 rank = __popc(peers & ((1u << lane_id()) - 1)), later = peers & ~1u << lane_id();
#pragma unroll 1
        do {
            Op::State next;
            op.drop_after_fault(node);
            each(next, node, FromLane{__ffs(later) - 1u & WARP - 1});
            if (rank % 2 == 1) later = 0;
            if (later != 0) op.merge(node, next);
            later &= ~__ballot_sync(ALL_LANES, rank % 2 == 1);
            rank /= 2;
        } while (__any_sync(ALL_LANES, later != 0));
        op.drop_after_fault(node);
    }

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

    // Within a long run of one key, all lanes would meet for each row. If it may, each first merges its own rows.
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
        table.lanes[entry] = 0;
        if constexpr (Plan::NEEDS_ITEMS) table.has_rows[entry] = false;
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
            if constexpr (Plan::NEEDS_ITEMS) has_rows |= tables[turn % WARPS].has_rows[entry];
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
