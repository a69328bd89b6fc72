// The kernel that reduces a whole array. The generated `Reducer`, `Op` and `Plan` come before it.

// Each warp takes `run` items: a power of two of tiles, and at most 32.
extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce_whole(Reducer reducer, Op::Input input, u64 len, u32 run,
             Op::State* nodes, u32* tickets, Op::Output* output, u32* fault) {
    using namespace rs;
    typedef Run<Op, Plan, Op::Input> Run;

    __shared__ Op::State warp_nodes[Plan::WARPS];
    __shared__ Run::Staging::Storage stages[Plan::WARPS];

    const u32 warp = warp_id();
    Op op{&reducer, NO_FAULT};
    Op::State node;
    const u64 block_first = u64(blockIdx.x) * Plan::WARPS * run, first = block_first + warp * run;
    Run::reduce(op, node, input, len, first, share(len, first, run), stages[warp]);
    block_reduce(op, node, ceil_div(share(len, block_first, Plan::WARPS * run), run), warp_nodes);

    if (warp == 0 && grid_reduce<Plan::FAN>(op, node, nodes, tickets) && threadIdx.x == 0) {
        if (op.fault == NO_FAULT) op.finish(*output, node);
    }
    if (op.fault != NO_FAULT) *fault = op.fault;
}
