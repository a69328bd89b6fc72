// The kernel for the prefixes of any groups, if the state is small. It reads each row once.

#pragma once

#include "collective/grid.cuh"
#include "collective/scan.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "load/walk.cuh"
#include "generated.cuh"

namespace rs {

// How blocks share out the places.
struct Tiling {
    // A block has so many places: whole sequences, or one piece. Among segments, it has the pieces that start there.
    u32 places;
    // So many blocks ahead, rows are asked into the cache. A piece waits for the slowest read before it.
    u32 ahead;
    // If sequences have several pieces, so many neighbouring blocks take the same piece of different sequences
    // if there are `COLUMNS`, and else different pieces of the same sequence.
    Divisor neighbours;

    DEVICE Sequence of(const Walk& walk, u64 block) const {
        if (Plan::SEGMENTS || Plan::SINGLE || walk.len.value <= PIECE) {
            const u64 first = block * places;
            return {first, min(first + places, walk.places)};
        }
        const u64 near = neighbours.divide(block);
        const u64 start = (COLUMNS > 1 ? near : block) * walk.len.value, offset = (COLUMNS > 1 ? block : near) * PIECE;
        return {start + offset, start + min(offset + PIECE, walk.len.value)};
    }
};

// Finds the pieces that start in a block's `share`. If they are too long for one tile, `middle` cuts off the last.
DEVICE Sequence pieces_in(const Walk& walk, Sequence share, u64& middle) {
    const Sequence covered = walk.covered();
    const u64 first = max(share.first, covered.first), end = min(share.end, covered.end);
    if (first >= end) return {0, 0};
    const Sequence leading = walk.locate(first), last = walk.locate(end - 1);
    const Sequence pieces{next_piece(leading, first, PIECE), next_piece(last, end, PIECE)};
    const bool fits = pieces.end - pieces.first <= PIECE;
    middle = fits ? pieces.first : last.first + (end - 1 - last.first) / PIECE * PIECE;
    return pieces;
}

}  // namespace rs

struct PrefixesParameters {
    rs::Results<Op> results;
    rs::Walk walk;
    rs::Tiling tiling;
    // The board starts with a ticket, and then has the words of `LookBack`. It is null if no piece has to wait.
    u64* board;
    Op::State* carry;
    bool goes_on;
    rs::GridSlice slice;
    // The views give where each group starts and where its items lie from there, and the same for its results.
    alignas(rs::VIEW_SLOT) rs::GroupView groups;
    alignas(rs::VIEW_SLOT) rs::ItemView items;
    alignas(rs::VIEW_SLOT) rs::GroupView outputs;
    alignas(rs::VIEW_SLOT) rs::ItemView output_items;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS, Plan::BLOCKS)
reduce_prefixes(OPERANDS, FIELDS_OF(PrefixesParameters)) {
    using namespace rs;
    __shared__ TileStage<Plan::STAGED, Op> stage;
    __shared__ struct alignas(Nodes) { u8 bytes[sizeof(Nodes)]; } nodes;
    __shared__ u32 ticket;
    if (Plan::SEGMENTS && results.status.has_bad_integers()) return;

    // Take the next block's places.
    u32 block = slice.first_block + blockIdx.x;
    if (board) {
        if (threadIdx.x == 0) ticket = atomicAdd((u32*)board, 1);
        __syncthreads();
        block = ticket;
    }
    const Positions source{walk, walk.len, groups, items}, target{walk, walk.len, outputs, output_items};
    if (tiling.ahead > 0 && block + tiling.ahead < slice.grid_blocks) {
        const Sequence later = tiling.of(walk, block + tiling.ahead);
        for (u64 place = later.first + threadIdx.x * Plan::LINE; place < later.end; place += THREADS * Plan::LINE) {
            prefetch_row(input, source.at(place, 0));
        }
    }
    Op op(&reducer);
    Sequence own = tiling.of(walk, block);
    u64 middle = own.first;
    if constexpr (Plan::SEGMENTS) {
        finish_uncovered(op, results, target, own, threadIdx.x, THREADS);
        own = pieces_in(walk, own, middle);
    }

    // The later tile goes first, because other blocks may wait for it and it waits for none.
    Scan<Op> scan{op, input, results, walk, source, target, stage, (Nodes&)nodes, board + 2, carry, goes_on};
#pragma unroll 1
    while (own.first < own.end) {
        scan.tile(middle, own.end - middle);
        if (!Plan::SEGMENTS || middle == own.first) break;
        own.end = middle;
        middle = own.first;
        __syncthreads();
    }
    results.close(op);
}
