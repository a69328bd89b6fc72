// The kernel that reduces a whole array. The generated `Reducer`, `Op` and `Plan` come before it.

namespace rs {

template <class Op>
DEVICE void reduce_whole(Op op, const typename Op::Input& input, u64 len, u32 run,
                         typename Op::Node* nodes, u32* tickets, u32* totals,
                         typename Op::Output* output, u32* fault) {
    typedef Run<Op, Plan, typename Op::Input> Run;
    typedef Tallies<Op, Plan> Tallies;

    __shared__ typename Op::Node warp_nodes[Plan::WARPS];
    __shared__ typename Run::Staging::Storage stages[Plan::WARPS];
    __shared__ typename Tallies::Storage tallies;

    const u32 warp = warp_id();
    const u64 block_first = u64(blockIdx.x) * Plan::WARPS * run, first = block_first + warp * run;
    typename Op::Node node;
    if constexpr (Tallies::EXIST) Tallies::start(op, tallies);
    Run::reduce(op, node, input, len, first, share(len, first, run), stages[warp]);
    if constexpr (Tallies::EXIST) Tallies::flush(tallies, totals);
    block_reduce(op, node, ceil_div(share(len, block_first, Plan::WARPS * run), run), warp_nodes);

    if (warp == 0 && grid_reduce<Plan::FAN>(op, node, nodes, tickets)) {
        typename Op::State* state;
        if constexpr (Tallies::EXIST) state = &Tallies::collect(op, tallies, totals, node);
        else state = &node;
        if (lane_id() == 0 && op.fault == NO_FAULT) op.finish(*output, *state);
    }
    if (op.fault != NO_FAULT) *fault = op.fault;
}

}  // namespace rs

// Each warp takes `run` items, in whole tiles. If any member is ordered, those are a power of two,
// and at most 32.
extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce_whole(Reducer reducer, Op::Input input, u64 len, u32 run,
             Op::Node* nodes, u32* tickets, u32* totals, Op::Output* output, u32* fault) {
    rs::reduce_whole(Op(&reducer), input, len, run, nodes, tickets, totals, output, fault);
}
