// The kernel for equally long groups in any layout.
//
// Each warp takes consecutive tiles of a few groups. They are a piece, or `Plan::STACKED` warps make
// up one together. If `Plan::IN_STRIPS`, the groups here are the strips of a transposed view's, and all their pieces are whole.

#pragma once

#include "collective/grid.cuh"
#include "collective/merge_pieces.cuh"
#include "collective/piece.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "load/tiles.cuh"
#include "load/view.cuh"

#include "generated.cuh"

namespace rs {

struct AxesShape {
    // If `TRIMMED`, each group starts so many items into its view.
    u64 groups, len, skipped;
    // The groups of a warp, and its tiles.
    u32 taken, tiles;
    u64 pieces;
    // If `COLUMNS`, so many neighbours in the grid take the same piece of different groups. Otherwise so
    // many take different pieces of the same groups.
    Divisor neighbours;
    // If `IN_STRIPS`, so many consecutive strips make up a group.
    u64 strips;
};

typedef View<Number, Plan::GROUP_DIMENSIONS, false> OutputView;

// Merges the states of the first `count` warps, team by team, into the states of warp 0.
DEVICE void stack_reduce(Op& op, Op::State& state, u32 warp, u32 count, bool has_group) {
    __shared__ Op::State states[Plan::STACKED][TEAMS];
    const u32 team = Slot::of_lane().group;
#pragma unroll 1
    for (u32 distance = 1; distance < count; distance *= 2) {
        const u32 place = warp & (2 * distance - 1);
        op.drop_after_fault(state);
        if (has_group && place == distance) copy(states[warp][team], state);
        __syncthreads();
        if (has_group && place == 0 && warp + distance < count) {
            Op::State right;
            copy(right, states[warp + distance][team]);
            op.merge(state, right);
        }
    }
}

DEVICE void reduce_axes(Op& op, const Op::Input& input, const Results<Op>& results, const AxesShape& axes,
                        const Views& views, const OutputView& outputs, GridScratch<Op::Node> scratch,
                        u32 block) {
    typedef Tiles<Op::Input> Tiles;
    __shared__ Tiles::Storage stages[Plan::WARPS];

    // Find this warp's groups, and its piece of them.
    const u32 warp = warp_id();
    u64 far = Plan::STACKED > 1 ? block : u64(block) * Plan::WARPS + warp;
    const u64 near = IS_LONG ? axes.neighbours.divide(far) : 0;
    const bool is_across = IS_LONG && Plan::COLUMNS;
    const u64 first_group = (is_across ? near : far) * axes.taken, piece = is_across ? far : near;
    if (first_group >= axes.groups || piece >= axes.pieces) return;

    // Set up the tiles of that piece.
    const u32 most = IS_LONG ? axes.tiles * INDICES : INDICES;
    const u32 groups = share(axes.groups, first_group, axes.taken);
    const u64 first_index = (piece * Plan::STACKED + warp % Plan::STACKED) * most;
    const u32 indices = share(axes.len, first_index, most);
    const u32 needed = ceil_div(indices, INDICES);
    const u32 count = Plan::SPREADS ? 1 << (32 - __clz(max(needed, 1u) - 1)) : needed;
    Tiles::Held held;
    Tiles tiles{input, views, held, stages[warp], Number(first_group), Number(first_index),
                groups, indices, Plan::SPREADS ? count * Plan::SPAN : Plan::SPAN};

#pragma unroll
    for (u32 turn = 0; turn < Plan::TURNS; turn++) {
        const u32 team = turn * TEAMS + Slot::of_lane().group;
        const u64 group = first_group + team, strip = Plan::IN_STRIPS ? group % axes.strips : 0;

        // Each team reduces its group's piece, and stacked warps merge theirs.
        Op::State state;
        tiles.turn = turn;
        tiles.earlier = strip * axes.len;
        Piece<Op, Plan>::reduce(op, state, tiles, Plan::LANES, count, team < groups ? indices : 0);
        const bool has_group = team < groups && lane_id() % Plan::LANES == 0;
        if constexpr (Plan::STACKED > 1) {
            const u32 all = Plan::STACKED * most;
            stack_reduce(op, state, warp, ceil_div(share(axes.len, piece * all, all), most), has_group);
        }
        if (!has_group || warp % Plan::STACKED > 0) continue;

        // Merge the pieces of the group, and finish it.
        const u64 pieces = (Plan::IN_STRIPS ? axes.strips : 1) * axes.pieces;
        constexpr bool INTERLEAVES = Plan::COLUMNS && !Plan::IN_STRIPS;
        const u64 first = INTERLEAVES ? group : (group - strip) * axes.pieces;
        if (!IS_LONG || merge_pieces<Plan::FAN>(op, state, strip * axes.pieces + piece, pieces, scratch.nodes + first,
                                         scratch.tickets + first, INTERLEAVES ? axes.groups : 1)) {
            const u64 number = outputs.at(first_group + Slot::of_lane().group, turn * TEAMS);
            results.finish(op, state, number, axes.len > 0);
        }
    }
}

}  // namespace rs

struct AxesParameters {
    rs::Results<Op> results;
    rs::AxesShape shape;
    rs::GridScratch<Op::Node> scratch;
    rs::GridSlice slice;
    // The views give where each group starts, where its items lie from there, and where its output goes.
    alignas(rs::VIEW_SLOT) decltype(rs::Views::groups) groups;
    alignas(rs::VIEW_SLOT) decltype(rs::Views::items) items;
    alignas(rs::VIEW_SLOT) rs::OutputView outputs;
};

extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce_axes(OPERANDS, FIELDS_OF(AxesParameters)) {
    Op op(&reducer);
    rs::reduce_axes(op, input, results, shape, {groups, items, rs::Number(shape.skipped)}, outputs, scratch, slice.block<Plan>());
    results.close(op);
}
