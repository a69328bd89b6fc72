// The kernel for windows of any width and any state. Each launch takes one size of nodes, in global memory.
//
// A thread has one start. Starts only ever meet those that lie a multiple of a leaf away, so a launch can take
// one of the places in each leaf, and then needs a sixteenth of the memory.

#pragma once

#include "collective/grid.cuh"
#include "collective/starts.cuh"
#include "collective/thread.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "load/slots.cuh"
#include "load/walk.cuh"
#include "generated.cuh"

namespace rs {

struct Level {
    // The windows start from `first` up to `end`. The nodes have `size` rows.
    u64 first, end, size;
    // Of each leaf from `first` on, the launch takes `phases` places from the place `phase` on.
    u32 phases, phase;
    // Holds the nodes of half the size and of this size, and the end of each window that smaller nodes cover.
    Op::State *halves, *nodes, *later;
};

}  // namespace rs

struct WideWindowsParameters {
    rs::Results<Op> results;
    rs::Walk walk;
    rs::Windows windows;
    rs::Level level;
    rs::GridSlice slice;
    // The views give where each group starts and where its items lie from there, and the same for its results.
    alignas(rs::VIEW_SLOT) rs::GroupView groups;
    alignas(rs::VIEW_SLOT) rs::ItemView items;
    alignas(rs::VIEW_SLOT) rs::GroupView outputs;
    alignas(rs::VIEW_SLOT) rs::ItemView output_items;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS)
reduce_wide_windows(OPERANDS, FIELDS_OF(WideWindowsParameters)) {
    using namespace rs;
    const u64 slot = u64(slice.first_block + blockIdx.x) * THREADS + threadIdx.x, size = level.size;
    const u64 place = level.first + (level.phases == LEAF ? slot : slot * LEAF + level.phase);
    const Sequence covered = walk.covered();
    if (place < covered.first || place >= covered.end) return;
    const Sequence sequence = walk.locate(place);
    const Starts starts(windows, sequence, level.first, level.end);
    const Positions source{walk, walk.len, groups, items}, target{walk, windows.count, outputs, output_items};

    Op op(&reducer);
    const auto push = [&](Op::State& state, u64 first, u32 count) {
        op.identity(state);
#pragma unroll 1
        for (u64 at = first; at < first + count; at++) {
            push_row(op, state, input, walk.first_index + at - sequence.first, source.at(at, 0));
        }
    };
    const auto half_at = [&](u64 offset) -> Op::State& { return level.halves[slot + offset / LEAF * level.phases]; };
    const bool is_top = 2 * size > windows.width;

    // Compute the node at this start.
    Op::State node, other;
    if (starts.have_node(windows, place, size)) {
        if (size == LEAF) {
            push(node, place, LEAF);
        } else {
            copy(node, half_at(0));
            copy(other, half_at(size / 2));
            op.merge(node, other);
        }
        op.drop_after_fault(node);
        if (!is_top) copy(level.nodes[slot], node);
    }

    // If a window starts here, extend its end by the nodes of half the size, and finish it with the largest.
    if (place - starts.first < starts.count) {
        const u64 covered_rows = windows.width & (size - 1), half = size / 2;
        const bool grows = size == LEAF ? covered_rows > 0 : covered_rows >= half;
        if (size > LEAF && covered_rows % half > 0 && (grows || is_top)) copy(other, level.later[slot]);
        if (grows && size == LEAF) push(other, place + windows.whole(), covered_rows);
        else if (grows && covered_rows == half) copy(other, half_at(windows.start_of(half)));
        else if (grows) merge_before(op, half_at(windows.start_of(half)), other);
        if (is_top) {
            if (windows.width < LEAF) copy(node, other);
            else if (covered_rows > 0) op.merge(node, other);
            results.finish(op, node, target.at(windows.before(sequence, place), 0), true);
        } else if (grows) {
            op.drop_after_fault(other);
            copy(level.later[slot], other);
        }
    }
    results.close(op);
}
