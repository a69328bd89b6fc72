// A warp's run of consecutive tiles. In a tile, each lane has a span of leaves.

#pragma once

#include "collective/thread.cuh"
#include "collective/warp.cuh"
#include "load/input.cuh"
#include "load/ragged.cuh"
#include "load/stage.cuh"
#include "scalar/parts.cuh"

namespace rs {

template <class Op, class Plan, class Input> struct Run;

template <class Op, class Plan, class... Columns> struct Run<Op, Plan, Input<Columns...>> {
    typedef InputAt<Columns...> Arrays;
    typedef typename Op::State State;
    typedef typename Op::Leaf Leaf;
    typedef typename Op::Kept Kept;
    typedef Stages<Plan, Columns...> Staging;

    static constexpr u32 SPAN = Plan::LEAVES * LEAF;
    static constexpr u32 TILE = WARP * SPAN;

    // Leaves the node of `count` items, from the index `first` on, in lane 0.
    static DEVICE void reduce(Op& op, typename Op::Node& node, const Arrays& input, u64 first,
                              u32 count, typename Staging::Storage& storage) {
        State spare_state, &state = either(node, spare_state);
        // Lane `t` holds the ordered members of tile `t`. Each lane keeps the rest of its own items.
        Leaf spare_tiles, &tiles = either(node, spare_tiles);
        Kept spare_kept, &kept = either(node, spare_kept);
        op.identity(tiles);
        op.identity(kept);
        op.put(state, kept);
        u32 tile = 0;

        // Reduce the tiles that come through shared memory.
        if constexpr (Plan::STAGED) {
            Staging stage(storage, input, first, count / TILE);
#pragma unroll 1
            for (; tile < count / TILE; tile++) {
                Leaves leaves;
                push_staged(op, state, leaves, stage, input.origin,
                            (first / SPAN + (tile * WARP + lane_id())) * SPAN);
                close_tile(op, tiles, leaves, tile, Plan::LEAVES, WARP);
            }
            if constexpr (Staging::STEPS == 1) {
                if (count % TILE > 0) {
                    stage.fetch_ragged(count % TILE);
                    const FromStage<Plan, Columns...> items{stage, input.origin, first + tile * TILE};
                    reduce_ragged(op, state, tiles, items, tile++, count % TILE);
                }
            }
        }

        // Reduce the remaining tiles straight from global memory.
        if constexpr (!Plan::STAGED || Staging::STEPS > 1) {
#pragma unroll 1
            for (; tile * TILE < count; tile++) {
                const FromMemory<Columns...> items{input, first + tile * TILE};
                reduce_ragged(op, state, tiles, items, tile, share(count, tile * TILE, TILE));
            }
        }

        // Merge the tiles in order, and what the lanes have kept.
        op.take(kept, state);
        warp_reduce(op, tiles, tile);
        warp_reduce(op, kept, min(ceil_div(count, SPAN), WARP));
        op.put(state, tiles);
        op.put(state, kept);
        op.take(node, state);
    }

private:
    typedef Leaf Leaves[Plan::LEAVES];

    static constexpr bool IS_ORDERED = !is_same<Leaf, Nothing>;

    static DEVICE void start_leaf(Op& op, State& state, Leaf& leaf) {
        op.identity(leaf);
        op.put(state, leaf);
    }

    // Pushes a whole span, which begins at the index `first`.
    static DEVICE void push_staged(Op& op, State& state, Leaves& leaves, Staging& stage, u64 origin,
                                   u64 first) {
#pragma unroll
        for (u32 step = 0; step < SPAN; step += Plan::STEP_ITEMS) {
            typename Staging::Step taken;
            stage.take(taken);
#pragma unroll
            for (u32 i = step; i < step + Plan::STEP_ITEMS; i++) {
                Leaf& leaf = leaves[i / LEAF];
                State& target = either(leaf, state);
                if (i % LEAF == 0) start_leaf(op, target, leaf);
                // A span is aligned, and `|` shows the compiler that the high word stays.
                op.push(target, first | i, origin + first + i,
                        static_cast<typename Stage<Columns, Plan>::Step&>(taken).items[i - step]...);
                if (i % LEAF == LEAF - 1) op.take(leaf, target);
            }
        }
    }

    // Pushes a tile of `count` items, and closes it.
    template <class Items>
    static DEVICE void reduce_ragged(Op& op, State& state, Leaf& tiles, const Items& items, u32 tile,
                                     u32 count) {
        const u32 first = lane_id() * SPAN, mine = share(count, first, SPAN);
        if constexpr (IS_ORDERED) {
            // Each leaf starts in the last place and moves down, as registers have no run-time index.
            // All have a value from the start, or NVRTC 12.0 moves them two places at a time.
            Leaves leaves;
#pragma unroll
            for (u32 leaf = 1; leaf < Plan::LEAVES; leaf++) op.identity(leaves[leaf]);
            Leaf& last = leaves[Plan::LEAVES - 1];
#pragma unroll 1
            for (u32 start = 0; start < SPAN; start += LEAF) {
#pragma unroll
                for (u32 leaf = 1; leaf < Plan::LEAVES; leaf++) copy(leaves[leaf - 1], leaves[leaf]);
                State& target = either(last, state);
                start_leaf(op, target, last);
                items.push(op, target, first + start, share(mine, start, LEAF));
                op.take(last, target);
            }
            close_tile(op, tiles, leaves, tile, ceil_div(mine, LEAF), ceil_div(count, SPAN));
        } else {
            items.push(op, state, first, mine);
        }
    }

    // Merges `count` leaves in each of `lanes` lanes, and hands the node to the lane `tile`.
    static DEVICE void close_tile(Op& op, Leaf& tiles, Leaves& leaves, u32 tile, u32 count,
                                  u32 lanes) {
        if constexpr (IS_ORDERED) {
            thread_reduce(op, leaves, count);
            warp_reduce(op, leaves[0], lanes);
            each(leaves[0], leaves[0], FromLane{0});
            if (lane_id() == tile) copy(tiles, leaves[0]);
        }
    }
};

}  // namespace rs
