// One thread's part of the tree.
//
// From here on, `Op` is a reducer: it has `push` for its `State`, and `identity` and `merge` for
// each of its parts. `push` takes an index, a position in the source, and one item from each array
// of the input.

namespace rs {

constexpr u32 LEAF = 16;

template <class T> DEVICE T ceil_div(T a, T b) { return (a + b - 1) / b; }

// How many of `total` things fall into the part of `size` that begins at `first`.
DEVICE u32 share(u64 total, u64 first, u32 size) {
    return total > first ? u32(min(total - first, u64(size))) : 0;
}

// The input from the position `origin` on, where the index is 0.
template <class... Columns> struct Row : Input<Columns...> {
    u64 origin;

    DEVICE Row(const Input<Columns...>& input, u64 origin) : origin(origin) {
        ((Columns::items = input.Columns::items + origin), ...);
    }
};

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
