// A warp's part of the tree. All its lanes call each function together.

#pragma once

#include "scalar/data.cuh"
#include "scalar/indices.cuh"
#include "scalar/parts.cuh"

namespace rs {

// Reads a scalar from the lane `source`.
struct FromLane {
    u32 source;

    // There is no loop over an array of words, which the compiler at times leaves in local memory.
    template <class T> DEVICE T operator()(T scalar) const {
        if constexpr (sizeof(T) == 16) {
            return T(Wrapping<T>((*this)(u64(scalar >> 64))) << 64 | (*this)(u64(scalar)));
        } else {
            Wrapping<T> bits = 0;
            static_assert(sizeof scalar <= sizeof bits, "a struct needs its own `each`");
            memcpy(&bits, &scalar, sizeof scalar);
            bits = __shfl_sync(lane_mask(), bits, source);
            memcpy(&scalar, &bits, sizeof scalar);
            return scalar;
        }
    }
};

// Merges neighbouring nodes within teams of lanes, into the node of each team's first lane. A team is a
// power of two of lanes, among which this one is `member`, and its first `count` have a node. All
// lanes agree on `reach`, which no count is above.
//
// Only real nodes are merged, so user code never sees a value that the CPU would not show it. That
// holds after a fault too: a lane gives up its node before any other can see it.
template <class Op, class Part>
DEVICE void team_reduce(Op& op, Part& node, u32 member, u32 count, u32 reach) {
    if constexpr (is_same<Part, Nothing>) return;
    for (u32 distance = 1; distance < reach; distance *= 2) {
        Part right;
        op.drop_after_fault(node);
        each(right, node, FromLane{lane_id() ^ distance});
        if ((member & (2 * distance - 1)) == 0 && (member | distance) < count) op.merge(node, right);
    }
    op.drop_after_fault(node);
}

// Merges the neighbouring nodes of the first `count` lanes into the node of lane 0.
template <class Op, class Part> DEVICE void warp_reduce(Op& op, Part& node, u32 count) {
    team_reduce(op, node, lane_id(), count, count);
}

}  // namespace rs
