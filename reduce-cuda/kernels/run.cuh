// A warp's run of consecutive tiles. In a tile, each lane has a span of leaves.

namespace rs {

template <class Op, class Plan, class Input> struct Run;

template <class Op, class Plan, class... Columns> struct Run<Op, Plan, Input<Columns...>> {
    typedef Row<Columns...> Arrays;
    typedef typename Op::State State;
    typedef typename Op::Leaf Leaf;
    typedef typename Op::Kept Kept;
    typedef Stages<Plan, Columns...> Staging;

    static constexpr u32 SPAN = Plan::LEAVES * LEAF;
    static constexpr u32 TILE = WARP * SPAN;

    // Leaves the node of `count` items, from the index `first` on, in lane 0. The input has `len`
    // items in all.
    static DEVICE void reduce(Op& op, typename Op::Node& node, const Arrays& input, u64 len,
                              u64 first, u32 count, typename Staging::Storage& storage) {
        State spare_state, &state = either(node, spare_state);
        // Lane `t` holds the ordered members of tile `t`. Each lane keeps the rest of its own items.
        Leaf spare_tiles, &tiles = either(node, spare_tiles);
        Kept spare_kept, &kept = either(node, spare_kept);
        op.identity(tiles);
        op.identity(kept);
        op.put(state, kept);
        u32 tile = 0;

        if constexpr (Plan::STAGED) {
            // A skewed copy reads up to a word past its tile, which the input has to cover.
            u32 whole = share(len, first + Staging::SLACK, count) / TILE;
            Staging stage(storage, input, first, whole);
#pragma unroll 1
            for (; tile < whole; tile++) {
                Leaves leaves;
                push_staged(op, state, leaves, stage, input.origin,
                            first + tile * TILE + lane_id() * SPAN);
                close_tile(op, tiles, leaves, tile, Plan::LEAVES, WARP);
            }
        }

#pragma unroll 1
        for (; tile * TILE < count; tile++) {
            u32 in_tile = share(count, tile * TILE, TILE);
            u32 mine = share(in_tile, lane_id() * SPAN, SPAN);
            Leaves leaves;
            push_ragged(op, state, leaves, input, first + tile * TILE + lane_id() * SPAN, mine);
            close_tile(op, tiles, leaves, tile, ceil_div(mine, LEAF), ceil_div(in_tile, SPAN));
        }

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
                op.push(target, first | i, origin + (first | i),
                        static_cast<typename Stage<Columns, Plan>::Step&>(taken).items[i - step]...);
                if (i % LEAF == LEAF - 1) op.take(leaf, target);
            }
        }
    }

    // Pushes the `count` items that a span has.
    static DEVICE void push_ragged(Op& op, State& state, Leaves& leaves, const Arrays& input,
                                   u64 first, u32 count) {
        (prefetch(input.Columns::items + first, count), ...);
        if constexpr (IS_ORDERED) {
#pragma unroll
            for (u32 leaf = 0; leaf < Plan::LEAVES; leaf++) {
                State& target = either(leaves[leaf], state);
                start_leaf(op, target, leaves[leaf]);
                push_from_memory(op, target, input, first + leaf * LEAF,
                                 share(count, leaf * LEAF, LEAF));
                op.take(leaves[leaf], target);
            }
        } else {
            push_from_memory(op, state, input, first, count);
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
