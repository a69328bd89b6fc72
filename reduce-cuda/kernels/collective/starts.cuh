// What the kernels for windows share: which nodes a run of windows has, and where their results go.
//
// The leaf at every start is pushed first. A node at every start is then two nodes of half its size, and a
// window is the nodes that the bits of its width name, and then the rows after its whole leaves.

#pragma once

#include "load/offsets.cuh"
#include "load/walk.cuh"

namespace rs {

// The windows of a walk.
struct Windows {
    u64 width;
    // The windows of each sequence, unless they are segments.
    Divisor count;
    // The windows before each segment, as `number_windows` counts them.
    const u64 *__restrict__ in_block, *__restrict__ before_block;

    // The rows in whole leaves.
    DEVICE u64 whole() const { return width / LEAF * LEAF; }

    // Returns where the node of `size` rows starts in a window, if the width has that bit.
    DEVICE u64 start_of(u64 size) const { return width & -(2 * size); }

    // Counts the windows that start before a place, which lies in `sequence` or at its end.
    DEVICE u64 before(const Sequence& sequence, u64 place) const {
        const u64 own = min(place - sequence.first, window_count(sequence.end - sequence.first, width));
        if constexpr (!Plan::SEGMENTS) return sequence.number * count.value + own;
        else return before_block[sequence.number / NUMBERED_TOGETHER] + in_block[sequence.number] + own;
    }
};

// The windows of one sequence that start within some places. They start at `count` places from `first` on.
struct Starts {
    u64 first, count;

    DEVICE Starts(const Windows& windows, const Sequence& sequence, u64 from, u64 end) : first(max(sequence.first, from)) {
        count = first < end ? min(end - first, window_count(sequence.end - first, windows.width)) : 0;
    }

    // Whether any of them has the node of `size` rows at a place. User code must see no other.
    DEVICE bool have_node(const Windows& windows, u64 place, u64 size) const {
        return size <= windows.width && ((place - first) & (size - 1)) < count &&
               place - first + size < (windows.width & -size) + count;
    }
};

}  // namespace rs
