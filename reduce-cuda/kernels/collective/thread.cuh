// One thread's part of the tree.
//
// In all collectives, `Op` is a reducer: it has `push` for its `State`, and `identity` and `merge` for
// each of its parts. `push` takes an index, a position in the source, and one item from each array
// of the input.

#pragma once

#include "scalar/data.cuh"
#include "scalar/hardware.cuh"
#include "scalar/types.cuh"

namespace rs {

// Merges the first `count` of `N` neighbouring nodes into `nodes[0]`.
template <class Op, class Part, u32 N>
DEVICE void thread_reduce(Op& op, Part (&nodes)[N], u32 count) {
#pragma unroll
    for (u32 distance = 1; distance < N; distance *= 2) {
#pragma unroll
        for (u32 left = 0; left + distance < N; left += 2 * distance) {
            if (left + distance < count) op.merge(nodes[left], nodes[left + distance]);
        }
    }
}

}  // namespace rs
