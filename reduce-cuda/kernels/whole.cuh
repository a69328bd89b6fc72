// The kernel that reduces a whole array. The generated `Reducer`, `Op` and `Plan` come before it.

// What stands in place of a `Fault` if filters have left no item.
constexpr u32 EMPTY = 5;

// The output goes to `post` on the host, or to `output` if that is null. Neither is written after a fault
// of the root's warp.
extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce(Reducer reducer, Op::Input input, u64 len, u32 run, rs::Meeting<Op::Node> meeting,
       u64* post, Op::Output* output, u32* fault, rs::GridSlice slice) {
    typedef rs::Parcel<Op::Output> Parcel;
    Op op(&reducer);
    const auto finish = [&](Op::State& state, Parcel& parcel) {
        bool is_empty = false;
        if (rs::lane_id() == 0 && op.fault == rs::NO_FAULT) {
            is_empty = op.is_empty(state, true);
            // Another thread's fault may be why no item is left.
            if (is_empty && *(volatile u32*)fault == rs::NO_FAULT) *fault = EMPTY;
            if (!is_empty) op.finish(parcel.value(), state);
        }
        if (__any_sync(rs::ALL_LANES, is_empty || op.fault != rs::NO_FAULT)) return;
        if (post) parcel.post(post);
        else parcel.store(output);
    };
    rs::reduce_row<Plan, Parcel>(op, input, rs::AtStart{}, len, run, slice.block<Plan>(),
                                 slice.blocks<Plan>(), meeting, fault, finish);
}
