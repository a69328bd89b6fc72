// The top of the tree, in the same grid: of each group of neighbouring nodes, the last to
// arrive merges the group and carries it up a level. No block ever waits for another.

#pragma once

#include "collective/fault.cuh"
#include "collective/thread.cuh"
#include "collective/warp.cuh"
#include "scalar/data.cuh"
#include "scalar/indices.cuh"

namespace rs {

// The global memory through which blocks hand nodes to each other. The counters are zero between grids.
template <class Node> struct GridScratch {
    Node* nodes;
    u32 *tickets, *totals;
};

// The consecutive blocks of a grid that this launch has. Unless `Plan::SLICED`, it has all.
struct GridSlice {
    u32 first_block, grid_blocks;

    // `block` is this block's number in the whole grid, and `blocks` counts the blocks of that grid.
    template <class Plan> DEVICE u32 block() const { return blockIdx.x + (Plan::SLICED ? first_block : 0); }
    template <class Plan> DEVICE u32 blocks() const { return Plan::SLICED ? grid_blocks : gridDim.x; }
};

// Returns the counter's value, and raises the counter by one, or sets it back to zero from `last`. Earlier
// writes are released before that, and the writes of earlier tickets are acquired after it.
DEVICE u32 take_ticket(u32* counter, u32 last) {
    u32 ticket;
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(ticket) : "l"(counter), "r"(last) : "memory");
    return ticket;
}

// Returns whether this warp ends with the root, in lane 0's `node`.
//
// One warp of each of `count` blocks calls this, with the block's `position` among them and its node
// in lane 0. A group is `WARP * FAN` nodes. The scratch has room for the nodes of every level, and
// a ticket for each group.
template <u32 FAN, class Op>
DEVICE bool grid_reduce(Op& op, typename Op::Node& node, u32 position, u32 count,
                        GridScratch<typename Op::Node> scratch, u32* fault) {
    constexpr u32 GROUP = WARP * FAN;
    // If all members are tallies, there is nothing to merge, and one level of tickets is enough.
    constexpr bool IS_EMPTY = is_same<typename Op::Node, Nothing>;
    const u32 width = IS_EMPTY ? count : GROUP;
    typename Op::Node* nodes = scratch.nodes;
    u32* tickets = scratch.tickets;
#pragma unroll 1
    while (count > 1) {
        const u32 group = position / width, size = share(count, group * width, width);

        // Publish this node, and leave unless it is the last of its group to arrive.
        report_fault(op, fault);
        __syncwarp();
        bool is_last = false;
        if (lane_id() == 0) {
            copy(nodes[position], node);
            is_last = take_ticket(tickets + group, size - 1) == size - 1;
        }
        if (!__shfl_sync(ALL_LANES, is_last, 0)) return false;
        __syncwarp();
        if constexpr (IS_EMPTY) return true;

        // Merge the group. A lane with too few nodes rereads the last, so that no read waits for a branch.
        typename Op::Node mine[FAN];
#pragma unroll
        for (u32 i = 0; i < FAN; i++) {
            copy(mine[i], nodes[group * GROUP + min(lane_id() * FAN + i, size - 1)]);
        }
        thread_reduce(op, mine, share(size, lane_id() * FAN, FAN));
        warp_reduce(op, mine[0], ceil_div(size, FAN));
        copy(node, mine[0]);

        // Go up a level.
        nodes += count;
        count = ceil_div(count, GROUP);
        tickets += count;
        position = group;
    }
    return true;
}

}  // namespace rs
