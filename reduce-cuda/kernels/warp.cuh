// A warp's part of the tree. All its lanes call each function together.

namespace rs {

constexpr u32 WARP = 32;
constexpr u32 ALL_LANES = 0xffffffff;

#ifdef IN_HEADER
// A user's block has up to three dimensions, and its last warp may be short of lanes.
DEVICE u32 thread_id() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
DEVICE u32 thread_count() { return blockDim.x * blockDim.y * blockDim.z; }
DEVICE u32 lane_count() { return share(thread_count(), thread_id() / WARP * WARP, WARP); }
DEVICE u32 lane_mask() { return ALL_LANES >> (WARP - lane_count()); }
#else
DEVICE u32 thread_id() { return threadIdx.x; }
DEVICE u32 lane_mask() { return ALL_LANES; }
#endif

DEVICE u32 lane_id() { return thread_id() % WARP; }

// The shuffle shows the compiler that all lanes agree, so that branches on it need no fallback
// for a divergent warp.
DEVICE u32 warp_id() { return __shfl_sync(lane_mask(), thread_id() / WARP, 0); }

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

// Merges neighbouring nodes within teams of lanes, into that of each team's first. A team is a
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

// Merges the neighbouring nodes of the first `count` lanes into that of lane 0.
template <class Op, class Part> DEVICE void warp_reduce(Op& op, Part& node, u32 count) {
    team_reduce(op, node, lane_id(), count, count);
}

}  // namespace rs
