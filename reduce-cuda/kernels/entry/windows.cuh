// The kernel for windows that are narrow beside a block's shared memory.
//
// A block has a tile of consecutive starts, and reads the rows of their windows. Each thread keeps the nodes of
// `HELD` consecutive starts in registers. That number is odd, so the threads of a warp use different banks.

#pragma once

#include "collective/grid.cuh"
#include "collective/starts.cuh"
#include "collective/thread.cuh"
#include "collective/working.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "load/slots.cuh"
#include "load/walk.cuh"
#include "generated.cuh"

namespace rs {

constexpr u32 HELD = Plan::HELD, CAPACITY = THREADS / COLUMNS * HELD;

union WindowStage {
    // The last thread that has a window reads on for all its starts, and for a whole leaf from each.
    Row<Op::Input> rows[CAPACITY + 2 * LEAF][COLUMNS];
    Aligned<Op::State> nodes[CAPACITY][COLUMNS];
    Aligned<Op::Output> outputs[CAPACITY][COLUMNS];
};

struct Slide {
    Op& op;
    const Walk& walk;
    const Windows& windows;
    const Positions& source;
    WindowStage& stage;
    // The tile's windows start from `first` up to `end`, and its rows go on up to `rows_end`.
    u64 first, end, rows_end;

    // For each of this thread's starts, the index of its row, and the size of the largest node that is needed
    // there. Code that can neither fault nor loop computes every node instead, which saves the tests.
    u64 indices[HELD];
    u32 sizes[HELD];
    static constexpr u32 WINDOW = ~0u;

    static DEVICE u32 column() { return threadIdx.x % COLUMNS; }
    static DEVICE u32 own() { return threadIdx.x / COLUMNS * HELD; }

    DEVICE bool needs(u32 i, u32 size) const { return !Plan::GUARDED || sizes[i] >= size; }

    // Calls `each(sequence, starts)` with the sequences that this thread's starts lie in, up to the place `limit`.
    template <class Each> DEVICE void for_each_sequence(u64 limit, Each each) const {
#pragma unroll 1
        for (u64 place = first + own(); place < min(first + own() + HELD, limit);) {
            const Sequence sequence = walk.locate(place);
            if (walk.has(sequence.number, column())) each(sequence, Starts(windows, sequence, first, end));
            place = sequence.end;
        }
    }

    DEVICE void survey() {
#pragma unroll
        for (u32 i = 0; i < HELD; i++) indices[i] = sizes[i] = 0;
        if constexpr (!Plan::GUARDED && !Plan::READS_INDEX) return;
        for_each_sequence(rows_end, [&](const Sequence& sequence, const Starts& starts) {
#pragma unroll
            for (u32 i = 0; i < HELD; i++) {
                const u64 place = first + own() + i;
                if (place < sequence.first || place >= sequence.end) continue;
                indices[i] = walk.first_index + place - sequence.first;
                if (place - starts.first < starts.count) {
                    sizes[i] = WINDOW;
                } else if constexpr (Plan::GUARDED) {
                    for (u32 size = LEAF; starts.have_node(windows, place, size); size *= 2) sizes[i] = size;
                }
            }
        });
    }

    // Gives each start that needs a node of `size` the state of `count` rows, from `offset` rows after it on.
    DEVICE void push(Op::State (&states)[HELD], u32 offset, u32 count, u32 size) {
#pragma unroll
        for (u32 i = 0; i < HELD; i++) op.identity(states[i]);
        if (own() + offset >= CAPACITY) return;
        const auto* rows = stage.rows + (own() + offset);
        // Unrolled, each step reads only one more row.
        constexpr bool SLIDES = Plan::UNROLLED > 1;
        Row<Op::Input> held[SLIDES ? HELD + LEAF : 1];
#pragma unroll
        for (u32 i = 0; SLIDES && i + 1 < HELD; i++) held[i] = rows[i][column()];
#pragma unroll Plan::UNROLLED
        for (u32 step = 0; step < LEAF; step++) {
            if (SLIDES) held[HELD - 1 + step] = rows[HELD - 1 + step][column()];
            if (step >= count) continue;
#pragma unroll
            for (u32 i = 0; i < HELD; i++) {
                const u64 position = source.at(first + own() + offset + i + step, column());
                const auto& row = SLIDES ? held[i + step] : (rows + step)[i][column()];
                if (needs(i, size)) row.push(op, states[i], indices[i] + offset + step, position);
            }
        }
    }

    // Calls `each(i, node)` with the node that starts `offset` rows after each start that needs one of `size`.
    template <class Each> DEVICE void with_nodes(u32 offset, u32 size, Each each) {
        if (own() + offset > CAPACITY - HELD) return;
        const auto* nodes = stage.nodes + (own() + offset);
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            if (!needs(i, size)) continue;
            Op::State node;
            copy(node, nodes[i][column()].value);
            each(i, node);
        }
    }

    // Leaves the state of each of this thread's windows in `later`, which first has only their last rows.
    DEVICE void reduce(Op::State (&later)[HELD]) {
        const u32 width = windows.width, whole = width / LEAF * LEAF;
        push(later, whole, width % LEAF, WINDOW);
        if (whole == 0) return;
        Op::State nodes[HELD];
        push(nodes, 0, LEAF, LEAF);
        const auto join = [&](u32 i, const Op::State& node, u32 size) {
            if ((width & (size - 1)) == 0) copy(later[i], node);
            else merge_before(op, node, later[i]);
        };
        u32 size = LEAF;
#pragma unroll 1
        for (; 2 * size <= width; size *= 2) {
            __syncthreads();
#pragma unroll
            for (u32 i = 0; i < HELD; i++) {
                op.drop_after_fault(nodes[i]);
                copy((stage.nodes + own())[i][column()].value, nodes[i]);
            }
            __syncthreads();
            if (width & size) {
                with_nodes(windows.start_of(size), WINDOW, [&](u32 i, Op::State& node) { join(i, node, size); });
            }
            with_nodes(size, 2 * size, [&](u32 i, Op::State& node) { op.merge(nodes[i], node); });
        }
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            if (needs(i, WINDOW)) join(i, nodes[i], size);
        }
    }
};

}  // namespace rs

struct WindowsParameters {
    rs::Results<Op> results;
    rs::Walk walk;
    rs::Windows windows;
    rs::GridSlice slice;
    // The views give where each group starts and where its items lie from there, and the same for its results.
    alignas(rs::VIEW_SLOT) rs::GroupView groups;
    alignas(rs::VIEW_SLOT) rs::ItemView items;
    alignas(rs::VIEW_SLOT) rs::GroupView outputs;
    alignas(rs::VIEW_SLOT) rs::ItemView output_items;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS)
reduce_windows(OPERANDS, FIELDS_OF(WindowsParameters)) {
    using namespace rs;
    __shared__ WindowStage stage;

    // Find the tile, and leave if it has no window.
    const u32 tile = CAPACITY - (windows.width - 1);
    const u64 start = u64(slice.first_block + blockIdx.x) * tile;
    const Sequence covered = walk.covered();
    const u64 first = max(start, covered.first), end = min(start + tile, covered.end);
    if (first >= end) return;
    const u64 first_result = windows.before(walk.locate(first), first);
    const u32 count = windows.before(walk.locate(end - 1), end) - first_result;
    if (count == 0) return;

    // Read its rows.
    const Positions source{walk, walk.len, groups, items}, target{walk, windows.count, outputs, output_items};
    const u64 rows_end = min(end + windows.width - 1, covered.end);
    source.for_each<CAPACITY>(first, rows_end - first, [&](u32 own, u32 later, u32 column, u64 position) {
        (stage.rows + own)[later][column].fetch<Plan::WIDE>(input, position);
    });
    Op op(&reducer);
    Slide slide{op, walk, windows, source, stage, first, end, rows_end};
    slide.survey();
    await_copies();
    __syncthreads();

    Op::State states[HELD];
    slide.reduce(states);

    // Finish the windows next to each other, and write them.
    __syncthreads();
    slide.for_each_sequence(end, [&](const Sequence& sequence, const Starts& starts) {
        const u32 offset = starts.first - first, before = windows.before(sequence, starts.first) - first_result;
        auto* own_outputs = stage.outputs + i32(before + Slide::own() - offset);
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            const u32 number = Slide::own() + i - offset;
            if (number >= u32(starts.count)) continue;
            auto& output = own_outputs[i][Slide::column()];
            const auto place = [&] { return target.at(first_result + before + number, Slide::column()); };
            if (!results.finish_to(op, states[i], output.value, place, true)) output.clear();
        }
    });
    __syncthreads();
    target.for_each<CAPACITY>(first_result, count, [&](u32 own, u32 later, u32 column, u64 position) {
        (stage.outputs + own)[later][column].store<Plan::WIDE>(results.outputs + position);
    });
    results.close(op);
}
