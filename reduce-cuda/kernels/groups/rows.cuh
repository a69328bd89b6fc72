// The kernel for long groups of consecutive items. Each has `blocks` blocks, as a whole array has.

typedef rs::View<u64, Plan::GROUP_DIMENSIONS, false> Groups;

// What each group needs of each part of `meeting`, in its elements.
struct Sizes {
    u64 nodes, tickets, totals;
};

extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce(Reducer reducer, Op::Input input, rs::Results<Op> results, Groups groups, Groups numbers,
       u64 len, u32 run, u32 blocks, rs::Meeting<Op::Node> meeting, Sizes sizes) {
    const u32 group = blockIdx.x / blocks;
    meeting.nodes += group * sizes.nodes;
    meeting.tickets += group * sizes.tickets;
    meeting.totals += group * sizes.totals;
    Op op(&reducer);
    rs::reduce_row<Plan>(
        op, input, groups.at(group), len, run, blockIdx.x % blocks, blocks, meeting,
        [&](Op::State& state) { results.finish(op, state, numbers.at(group), len > 0); });
    results.close(op);
}
