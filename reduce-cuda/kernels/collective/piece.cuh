// A team of lanes reduces a piece: consecutive items of one group, which make up a node of its tree.
//
// The piece comes in tiles, in which each lane has a span of `Plan::SPAN` items. `Items` has
// `fetch(tile)`, which the whole warp calls, and `push(op, state, i)` for item `i` of the lane's span
// in that tile. A tile is consecutive items, unless `Plan::SPREADS`: then a lane's spans are, which
// takes fewer merges across lanes. There are no tallies here, so a `Node` is a `State`.

#pragma once

#include "collective/thread.cuh"
#include "collective/warp.cuh"
#include "scalar/indices.cuh"
#include "scalar/parts.cuh"

namespace rs {

// The nodes of earlier tiles that wait for their right neighbours, for up to `1 << DEPTH` tiles.
//
// They lie in local memory, whose writes go on to the second-level cache and hold up the reads of items
// there. Half of them wait on the `lowest` level, so the caller keeps that apart, in registers.
template <class Op, u32 DEPTH> struct PendingNodes {
    typedef typename Op::Leaf Leaf;

    Leaf higher[DEPTH > 1 ? DEPTH - 1 : 1];

    // Adds the node of one tile. After the last tile, `node` is the root of all tiles.
    DEVICE void add(Op& op, Leaf& lowest, Leaf& node, u32 tile, bool is_last) {
        if constexpr (DEPTH > 0 && !is_same<Leaf, Nothing>) {
            u32 level = 0;
#pragma unroll 1
            for (; is_last ? tile != 0 : tile % 2 == 1; tile /= 2, level++) {
                if (tile % 2 == 0) continue;
                Leaf left;
                if (level == 0) copy(left, lowest);
                else copy(left, higher[level - 1]);
                op.merge(left, node);
                copy(node, left);
            }
            if (is_last) return;
            if (level == 0) copy(lowest, node);
            else copy(higher[level - 1], node);
        }
    }
};

template <class Op, class Plan> struct Piece {
    typedef typename Op::State State;
    typedef typename Op::Leaf Leaf;
    typedef typename Op::Kept Kept;

    static constexpr u32 SPAN = Plan::SPAN;

    // Leaves the state of `count` items in the first of each team of `lanes`. All lanes agree on
    // `lanes`, and on `tiles`, which is a power of two if `Plan::SPREADS`.
    template <class Items>
    static DEVICE void reduce(Op& op, State& state, Items& items, u32 lanes, u32 tiles, u32 count) {
        const u32 member = lane_id() & (lanes - 1);
        Kept spare_kept, &kept = either(state, spare_kept);
        op.identity(kept);
        op.put(state, kept);

        // Reduce tile after tile, and merge the ordered members of each with those before.
        PendingNodes<Op, Plan::DEPTH> pending;
        Leaf lowest, node;
        op.identity(node);
        u32 tile = 0;
#pragma unroll 1
        do {
            const u32 first = (Plan::SPREADS ? member * tiles + tile : tile * lanes + member) * SPAN;
            const u32 mine = share(count, first, SPAN);
            items.fetch(tile);
            // With a constant count, there is no test for each item.
            constexpr bool IS_OFTEN_FULL = Plan::DEPTH > 0 && Plan::UNROLLS;
            if (IS_OFTEN_FULL && mine == SPAN) reduce_span(op, state, node, items, SPAN);
            else if (mine > 0) reduce_span(op, state, node, items, mine);

            if constexpr (Plan::SPREADS) {
                const bool is_last = tile + 1 == tiles || first + SPAN >= count;
                if (mine > 0) pending.add(op, lowest, node, tile, is_last);
            } else {
                const u32 in_tile = share(count, tile * lanes * SPAN, lanes * SPAN);
                team_reduce(op, node, member, ceil_div(in_tile, SPAN), lanes);
                const bool is_last = first + lanes * SPAN >= count;
                if (member == 0 && in_tile > 0) pending.add(op, lowest, node, tile, is_last);
            }
        } while (Plan::DEPTH > 0 && ++tile < tiles);

        // Merge across the team what its lanes still hold.
        const u32 used = min(ceil_div(count, Plan::SPREADS ? tiles * SPAN : SPAN), lanes);
        if constexpr (Plan::SPREADS) team_reduce(op, node, member, used, lanes);
        op.take(kept, state);
        team_reduce(op, kept, member, used, lanes);
        op.put(state, kept);
        if constexpr (is_same<Leaf, State>) copy(state, node);
        else op.put(state, node);
    }

private:
    // With nothing ordered, a span of any length is as good as one leaf.
    static constexpr u32 LEAVES = is_same<Leaf, Nothing> || SPAN < LEAF ? 1 : SPAN / LEAF;
    static constexpr u32 EACH = SPAN / LEAVES;

    // A short span skips its missing pushes in stretches of this length.
    static constexpr u32 STRETCH = EACH < 8 ? EACH : 8;

    template <class Items>
    static DEVICE void reduce_span(Op& op, State& state, Leaf& node, Items& items, u32 count) {
        Leaf leaves[LEAVES];
#pragma unroll
        for (u32 leaf = 0; leaf < LEAVES; leaf++) {
            State& target = either(leaves[leaf], state);
            op.identity(leaves[leaf]);
            op.put(target, leaves[leaf]);
            if constexpr (Plan::UNROLLS) {
#pragma unroll
                for (u32 first = leaf * EACH; first < (leaf + 1) * EACH; first += STRETCH) {
                    if (first >= count) continue;
#pragma unroll
                    for (u32 i = first; i < first + STRETCH; i++) {
                        if (i < count) items.push(op, target, i);
                    }
                }
            } else {
#pragma unroll 1
                for (u32 i = leaf * EACH; i < min(count, (leaf + 1) * EACH); i++) {
                    items.push(op, target, i);
                }
            }
            op.take(leaves[leaf], target);
        }
        thread_reduce(op, leaves, ceil_div(count, LEAF));
        copy(node, leaves[0]);
    }
};

}  // namespace rs
