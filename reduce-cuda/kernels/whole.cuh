// The kernel that reduces a whole array. The generated `Reducer`, `Op` and `Plan` come before it.

// What stands in place of a `Fault` if filters have left no item.
constexpr u32 EMPTY = 4;

extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce(Reducer reducer, Op::Input input, u64 len, u32 run, rs::Meeting<Op::Node> meeting,
       Op::Output* output, u32* fault) {
    Op op(&reducer);
    rs::reduce_row<Plan>(op, input, 0, len, run, blockIdx.x, gridDim.x, meeting, [&](Op::State& state) {
        if (op.is_empty(state, true)) *fault = EMPTY;
        else op.finish(*output, state);
    });
    if (op.fault != rs::NO_FAULT) *fault = op.fault;
}
