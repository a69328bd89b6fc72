// The top of a group's tree: of each `FAN` neighbouring nodes, the last thread to arrive merges them
// and carries the result up a level.

#pragma once

#include "collective/grid.cuh"
#include "collective/thread.cuh"
#include "scalar/data.cuh"
#include "scalar/indices.cuh"

namespace rs {

// Returns whether this thread ends with the root in `node`, which is the piece `piece` of `pieces`.
//
// `nodes` and `tickets` have a place for each piece, `step` apart. A parent takes the place of its
// first child, and its ticket that of the second. The tickets are zero before and after.
template <u32 FAN, class Op>
DEVICE bool merge_pieces(Op& op, typename Op::Node& node, u64 piece, u64 pieces, typename Op::Node* nodes,
                  u32* tickets, u64 step) {
#pragma unroll 1
    for (; pieces > 1; pieces = ceil_div(pieces, u64(FAN)), piece /= FAN, step *= FAN) {
        const u64 first = piece / FAN * FAN;
        const u32 size = share(pieces, first, FAN);
        if (size == 1) continue;
        op.drop_after_fault(node);
        copy(nodes[piece * step], node);
        if (take_ticket(tickets + (first + 1) * step, size - 1) != size - 1) return false;

        // With too few nodes the thread rereads the last, so that no read waits for a branch.
        typename Op::Node all[FAN];
#pragma unroll
        for (u32 i = 0; i < FAN; i++) copy(all[i], nodes[(first + min(i, size - 1)) * step]);
        thread_reduce(op, all, size);
        copy(node, all[0]);
    }
    return true;
}

}  // namespace rs
