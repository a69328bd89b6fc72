// A block's part of the tree.

#pragma once

#include "collective/warp.cuh"
#include "scalar/data.cuh"
#include "scalar/indices.cuh"

namespace rs {

// Merges the neighbouring nodes in lane 0 of the first `count` warps into the node of thread 0.
//
// Every thread of the block calls this. `storage` is shared memory for `count` states, and may
// hold anything before the call.
template <class Op>
DEVICE void block_reduce(Op& op, typename Op::Node& node, u32 count, typename Op::Node* storage) {
    const u32 warp = warp_id();
    if (lane_id() == 0 && warp < count) copy(storage[warp], node);
    __syncthreads();
    if (warp == 0) {
        if (lane_id() < count) copy(node, storage[lane_id()]);
        warp_reduce(op, node, count);
    }
}

}  // namespace rs
