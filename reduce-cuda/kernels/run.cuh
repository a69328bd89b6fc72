// A warp's run of up to 32 consecutive tiles. In a tile, each lane has a span of leaves.

namespace rs {

template <class Op, class Plan, class Input> struct Run;

template <class Op, class Plan, class... Columns> struct Run<Op, Plan, Input<Columns...>> {
    typedef Input<Columns...> Arrays;
    typedef typename Op::State State;
    typedef Stages<Plan, Columns...> Staging;

    static constexpr u32 SPAN = Plan::LEAVES * LEAF;
    static constexpr u32 TILE = WARP * SPAN;

    // Leaves the state of `count` items, from the index `first` on, in lane 0's `result`. The
    // input has `len` items in all.
    static DEVICE void reduce(Op& op, State& result, const Arrays& input, u64 len, u64 first,
                              u32 count, typename Staging::Storage& storage) {
        // Lane `t` keeps the node of tile `t`. In any order, each lane keeps its own items.
        op.identity(result);
        u32 tile = 0;

        if constexpr (Plan::STAGED) {
            // A skewed copy reads up to a word past its tile, which the input has to cover.
            u32 whole = share(len, first + Staging::SLACK, count) / TILE;
            Staging stage(storage, input, first, whole);
#pragma unroll 1
            for (; tile < whole; tile++) {
                State leaves[Plan::LEAVES];
                push_staged(op, result, leaves, stage, first + tile * TILE + lane_id() * SPAN);
                close_tile(op, result, leaves, tile, Plan::LEAVES, WARP);
            }
        }

#pragma unroll 1
        for (; tile * TILE < count; tile++) {
            u32 in_tile = share(count, tile * TILE, TILE);
            u32 mine = share(in_tile, lane_id() * SPAN, SPAN);
            State leaves[Plan::LEAVES];
            push_ragged(op, result, leaves, input, first + tile * TILE + lane_id() * SPAN, mine);
            close_tile(op, result, leaves, tile, ceil_div(mine, LEAF), ceil_div(in_tile, SPAN));
        }

        warp_reduce(op, result, Op::ANY_ORDER ? min(ceil_div(count, SPAN), WARP) : tile);
    }

private:
    typedef State Leaves[Plan::LEAVES];

    // Pushes a whole span, which begins at the index `first`.
    static DEVICE void push_staged(Op& op, State& result, Leaves& leaves, Staging& stage,
                                   u64 first) {
#pragma unroll
        for (u32 step = 0; step < SPAN; step += Plan::STEP_ITEMS) {
            typename Staging::Step taken;
            stage.take(taken);
#pragma unroll
            for (u32 i = step; i < step + Plan::STEP_ITEMS; i++) {
                State& state = Op::ANY_ORDER ? result : leaves[i / LEAF];
                if (!Op::ANY_ORDER && i % LEAF == 0) op.identity(state);
                // A span is aligned, and `|` shows the compiler that the high word stays.
                op.push(state, first | i,
                        static_cast<typename Stage<Columns, Plan>::Step&>(taken).items[i - step]...);
            }
        }
    }

    // Pushes the `count` items that a span has.
    static DEVICE void push_ragged(Op& op, State& result, Leaves& leaves, const Arrays& input,
                                   u64 first, u32 count) {
        (prefetch(input.Columns::items + first, count), ...);
        if constexpr (Op::ANY_ORDER) {
            push_from_memory(op, result, input, first, count);
        } else {
#pragma unroll
            for (u32 leaf = 0; leaf < Plan::LEAVES; leaf++) {
                op.identity(leaves[leaf]);
                push_from_memory(op, leaves[leaf], input, first + leaf * LEAF,
                                 share(count, leaf * LEAF, LEAF));
            }
        }
    }

    // Merges `count` leaves in each of `lanes` lanes, and hands the node to the lane `tile`.
    static DEVICE void close_tile(Op& op, State& result, Leaves& leaves, u32 tile, u32 count,
                                  u32 lanes) {
        if constexpr (!Op::ANY_ORDER) {
            thread_reduce(op, leaves, count);
            warp_reduce(op, leaves[0], lanes);
            each(leaves[0], leaves[0], FromLane{0});
            if (lane_id() == tile) copy(result, leaves[0]);
        }
    }
};

}  // namespace rs
