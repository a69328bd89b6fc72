// The kernel for long groups in which the items of each warp are consecutive. Each has `blocks` blocks, as a
// whole array has.

typedef rs::View<u64, Plan::GROUP_DIMENSIONS, false> Groups;
typedef rs::View<u64, Plan::ITEM_DIMENSIONS, true> Items;

// What each group needs of each part of `meeting`, in its elements.
struct Sizes {
    u64 nodes, tickets, totals;
};

extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce(Reducer reducer, Op::Input input, rs::Results<Op> results, Groups groups, Items items,
       Groups numbers, u64 len, u32 run, u32 blocks, rs::Meeting<Op::Node> meeting, Sizes sizes,
       rs::GridSlice slice) {
    const u32 block = slice.block<Plan>(), group = block / blocks;
    meeting.nodes += group * sizes.nodes;
    meeting.tickets += group * sizes.tickets;
    meeting.totals += group * sizes.totals;
    Op op(&reducer);
    const auto origin = [&](u64 first) { return groups.at(group) + items.at(first) - first; };
    const auto finish = [&](Op::State& state, rs::Nothing&) {
        if (rs::lane_id() == 0) results.finish(op, state, numbers.at(group), len > 0);
    };
    rs::reduce_row<Plan, rs::Nothing>(op, input, origin, len, run, block % blocks, blocks,
                                      meeting, results.status.fault, finish);
}
