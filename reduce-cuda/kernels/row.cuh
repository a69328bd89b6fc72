// Some blocks reduce a row of consecutive items together.

namespace rs {

// Each thread of each of `blocks` blocks calls this, and one calls `finish` with the row's state.
//
// Each warp takes `run` items, in whole tiles. If any member is ordered, those are a power of two,
// and at most 32.
template <class Plan, class Op, class Finish>
DEVICE void reduce_row(Op& op, const typename Op::Input& input, u64 origin, u64 len, u32 run,
                       u32 block, u32 blocks, Meeting<typename Op::Node> meeting, Finish finish) {
    typedef Run<Op, Plan, typename Op::Input> Run;
    typedef Tallies<Op, Plan> Tallies;

    __shared__ typename Op::Node warp_nodes[Plan::WARPS];
    __shared__ typename Run::Staging::Storage stages[Plan::WARPS];
    __shared__ typename Tallies::Storage tallies;

    const u32 warp = warp_id();
    const u64 block_first = u64(block) * Plan::WARPS * run, first = block_first + warp * run;
    typename Op::Node node;
    if constexpr (Tallies::EXIST) Tallies::start(op, tallies);
    Run::reduce(op, node, {input, origin}, len, first, share(len, first, run), stages[warp]);
    if constexpr (Tallies::EXIST) Tallies::flush(tallies, meeting.totals);
    block_reduce(op, node, ceil_div(share(len, block_first, Plan::WARPS * run), run), warp_nodes);

    if (warp == 0 && grid_reduce<Plan::FAN>(op, node, block, blocks, meeting.nodes, meeting.tickets)) {
        typename Op::State* state;
        if constexpr (Tallies::EXIST) state = &Tallies::collect(op, tallies, meeting.totals, node);
        else state = &node;
        if (lane_id() == 0 && op.fault == NO_FAULT) finish(*state);
    }
}

}  // namespace rs
