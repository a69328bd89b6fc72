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

// Pushes `count` items from the index `first` on, straight from global memory. This takes any
// item and any count, but is slow: neighbouring lanes read far apart.
template <class Op, class... Columns>
DEVICE void push_from_memory(Op& op, typename Op::State& state, const Row<Columns...>& row,
                             u64 first, u32 count) {
#pragma unroll 1
    for (u32 i = 0; i < count; i++) {
        op.push(state, first + i, row.origin + first + i, row.Columns::items[first + i]...);
    }
}

// Starts the reads that `push_from_memory` would wait for one by one.
template <class Item> DEVICE void prefetch(const Item* items, u32 count) {
    constexpr u32 SECTOR = 32, MOST_BYTES = 512;
    u32 bytes = min(count * u32(sizeof(Item)), MOST_BYTES);
#pragma unroll 1
    for (u32 offset = 0; offset < bytes; offset += SECTOR) {
        asm volatile("prefetch.global.L1 [%0];" ::"l"((const u8*)items + offset));
    }
}

}  // namespace rs
