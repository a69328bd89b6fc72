// The kernel for windows of any width and any state. Each launch takes one size of nodes, in global memory.
//
// A thread has one strand of one start. Starts only ever meet those that lie a multiple of a leaf away, so a launch can take
// one of the places in each leaf, and then needs a sixteenth of the memory.

#pragma once

// The generated code needs what this includes.
#include "strands/classes.cuh"

#include "collective/grid.cuh"
#include "collective/starts.cuh"
#include "collective/working.cuh"
#include "entry/parameters.cuh"

namespace rs {

struct Level {
    // The windows start from `first` up to `end`. The nodes have `size` rows.
    u64 first, end, size;
    // Of each leaf from `first` on, the launch takes `phases` places from the place `phase` on.
    u32 phases, phase;
    // Each strand has so many `places` among the states. From the last three on lie the nodes of half the size and of this size, and
    // the end of each window that smaller nodes cover.
    u8* states;
    u64 places, halves, nodes, later;
};

// A task is the slot of a start.
struct WindowsWork {
    const Op::Input& input;
    const Walk& walk;
    const Positions &source, &target;
    const Windows& windows;
    const Level& level;

    template <class Strand> DEVICE void operator()(Strand& op, const Results<Strand>& results, u64 slot) const {
        typedef typename Strand::State State;
        const u64 size = level.size, place = level.first + (level.phases == LEAF ? slot : slot * LEAF + level.phase);
        const Sequence covered = walk.covered();
        if (place < covered.first || place >= covered.end) return;
        const Sequence sequence = walk.locate(place);
        const Starts starts(windows, sequence, level.first, level.end);

        const auto push = [&](State& state, u64 first, u32 count) {
            op.identity(state);
#pragma unroll(Strand::UNROLLS ? 4 : 1)
            for (u32 step = 0; step < count; step++) {
                push_to(op, state, input, walk.first_index + first + step - sequence.first, source.at(first + step, 0));
            }
        };
        const auto stored = [&](u64 first) -> State& { return state_at(op, level.states, level.places, first + slot); };
        const auto half_at = [&](u64 offset) -> State& { return stored(level.halves + offset / LEAF * level.phases); };
        const bool is_top = 2 * size > windows.width;

        // Compute the node at this start.
        State spare_node, &node = working<OWN_STATE>(spare_node), spare_other, &other = working<OTHER_STATE>(spare_other);
        if (starts.have_node(windows, place, size)) {
            if (size == LEAF) {
                push(node, place, LEAF);
            } else {
                copy(node, half_at(0));
                op.merge(node, half_at(size / 2));
            }
            op.drop_after_fault(node);
            if (!is_top) copy(stored(level.nodes), node);
        }

        // If a window starts here, extend its end by the nodes of half the size, and finish it with the largest.
        if (place - starts.first >= starts.count) return;
        const u64 covered_rows = windows.width & (size - 1), half = size / 2;
        const bool grows = size == LEAF ? covered_rows > 0 : covered_rows >= half;
        if (size > LEAF && covered_rows % half > 0 && (grows || is_top)) copy(other, stored(level.later));
        if (grows && size == LEAF) push(other, place + windows.whole(), covered_rows);
        else if (grows && covered_rows == half) copy(other, half_at(windows.start_of(half)));
        else if (grows) merge_before(op, half_at(windows.start_of(half)), other);
        if (is_top) {
            if (windows.width < LEAF) copy(node, other);
            else if (covered_rows > 0) op.merge(node, other);
            results.finish(op, node, target.at(windows.before(sequence, place), 0), true);
        } else if (grows) {
            op.drop_after_fault(other);
            copy(stored(level.later), other);
        }
    }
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
    const Positions source{walk, walk.len, groups, items}, target{walk, windows.count, outputs, output_items};
    run_strand(Classes{}, &reducer, results, slice.first_block + blockIdx.x, WindowsWork{input, walk, source, target, windows, level});
}
