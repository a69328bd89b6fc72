// The kernel that gives the state of one node of a longer sequence. The generated `Reducer`, `Op` and
// `Plan` come before it.

// Counts from the node's first item on.
struct Shifted : Op {
    u64 first_index, first_position;

    DEVICE Shifted(Reducer* reducer, u64 index, u64 position)
        : Op(reducer), first_index(index), first_position(position) {}

    template <class... Cells>
    DEVICE void push(State& state, u64 index, u64 position, const Cells&... cells) {
        Op::push(state, first_index + index, first_position + position, cells...);
    }
};

extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce(Reducer reducer, Op::Input input, u64 len, u32 run, rs::Meeting<Op::Node> meeting,
       Op::State* output, u32* fault, u64 index, u64 position, rs::GridSlice slice) {
    typedef rs::Parcel<Op::State> Parcel;
    Shifted op(&reducer, index, position);
    const auto finish = [&](Op::State& state, Parcel& parcel) {
        if (rs::lane_id() == 0) rs::copy(parcel.value(), state);
        parcel.store(output);
    };
    rs::reduce_row<Plan, Parcel>(op, input, rs::AtStart{}, len, run, slice.block<Plan>(),
                                 slice.blocks<Plan>(), meeting, fault, finish);
}
