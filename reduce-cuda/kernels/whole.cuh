// The kernel that reduces a whole array. The generated `Reducer`, `Op` and `Plan` come before it.

extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce(Reducer reducer, Op::Input input, u64 len, u32 run, rs::Meeting<Op::Node> meeting,
       Op::Output* output, u32* fault) {
    Op op(&reducer);
    rs::reduce_row<Plan>(op, input, 0, len, run, blockIdx.x, gridDim.x, meeting,
                         [&](Op::State& state) { op.finish(*output, state); });
    if (op.fault != rs::NO_FAULT) *fault = op.fault;
}
