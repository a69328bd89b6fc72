// The kernel for a large state that is split into strands, on a whole input, a node of one, or equally long groups in any layout.

#pragma once

#include "entry/parameters.cuh"
#include "load/chain.cuh"
#include "load/view.cuh"
#include "strands/piece.cuh"

namespace rs {

struct StrandShape {
    Divisor groups;
    // Each group starts so many items into its view.
    u64 len, skipped, pieces;
    // If `Plan::GIVES_STATES`, what is added to each index and to each position that `push` gets.
    u64 first_index, first_position;
    // The rows of a piece, which are a power of two of leaves.
    u32 piece;
    // Whether the only group is a whole input, which an error does not number.
    bool is_whole;
};

typedef View<Plan::Number, Plan::GROUP_DIMENSIONS, false> GroupView;
typedef View<Plan::Number, Plan::ITEM_DIMENSIONS, Plan::UNIT_ITEMS> ItemView;

struct ViewedRows {
    const Op::Input& input;
    const StrandShape& shape;
    const ItemView& items;
    // The position of the group, and the index of the piece's first row.
    u64 start, first;
    u32 len;
    // If `Plan::CHAINED`, the arrays of the current stretch, and its end.
    const Stretches& stretches;
    Arrays::At stretch;
    u64 stretch_end;

    DEVICE void enter(u32 number) {
        if (Plan::CHAINED && first + number >= stretch_end) stretch = stretches.of_thread(input, first + number, stretch_end);
    }

    DEVICE u64 position(u32 number, u32 step, bool) const { return start + items.at(shape.skipped + first + number, step); }

    // Only a node may start within a leaf. Elsewhere the compiler can see the low bits of an index.
    DEVICE u64 index(u32 number, u32 step, u64) const {
        return Plan::GIVES_STATES ? shape.first_index + first + number + step : (first + number) / LEAF * LEAF | step;
    }

    DEVICE u64 origin(u64 position) const { return (Plan::GIVES_STATES ? shape.first_position : 0) + position; }
    DEVICE Arrays::At at(u64 position) const { return {Plan::CHAINED ? stretch : input, position}; }
};

// A task is a piece of a group. Neighbouring tasks have neighbouring groups.
struct AxesWork {
    const Op::Input& input;
    const StrandShape& shape;
    const StrandScratch& scratch;
    const Stretches& stretches;
    const GroupView &groups, &outputs;
    const ItemView& items;

    template <class Strand> DEVICE void operator()(Strand& op, const Results<Strand>& results, u64 piece) const {
        const u64 group = shape.groups.divide(piece), first = piece * shape.piece;
        if (piece >= shape.pieces) return;
        const ViewedRows rows{input, shape, items, groups.at(group), first, share(shape.len, first, shape.piece), stretches, {input, 0}, 0};
        typename Strand::State state;
        if (!scratch.reduce(op, state, rows, piece, shape.pieces, group, shape.groups.value)) return;
        if (shape.is_whole && op.fault == NO_FAULT && op.is_empty(state, true)) publish_fault(EMPTY, results.status.fault);
        else results.finish(op, state, outputs.at(group), shape.len > 0);
    }
};

}  // namespace rs

struct StrandAxesParameters {
    rs::Results<Op> results;
    rs::StrandShape shape;
    rs::StrandScratch scratch;
    // Where the arrays lie, if `Plan::CHAINED`.
    rs::Stretches stretches;
    rs::GridSlice slice;
    // The views give where each group starts, where its items lie from there, and where its output goes.
    alignas(rs::VIEW_SLOT) rs::GroupView groups;
    alignas(rs::VIEW_SLOT) rs::ItemView items;
    alignas(rs::VIEW_SLOT) rs::GroupView outputs;
};

extern "C" __global__ void __launch_bounds__(Plan::THREADS)
strand_axes(OPERANDS, FIELDS_OF(StrandAxesParameters)) {
    rs::run_strand(Classes{}, &reducer, results, slice.block<Plan>(), rs::AxesWork{input, shape, scratch, stretches, groups, outputs, items});
}
