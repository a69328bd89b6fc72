// The kernel for equally long groups in any layout, if all members are tallies.
//
// In each turn a thread stays with one group, and the threads of a group take its items by turns.

#pragma once

#include "entry/parameters.cuh"
#include "load/view.cuh"
#include "tallies/table.cuh"

namespace rs {

struct TallyShape {
    // Each group starts so many items into its view.
    u64 groups, len, skipped;
    // The sets of groups that a turn takes, and the parts into which each is split.
    Divisor sets;
    u32 parts, part_len;
    // Powers of two: the groups of a set, the copies of each, and the groups that neighbouring threads take.
    u32 taken, copies, width;
};

}  // namespace rs

struct TallyAxesParameters {
    rs::Results<Op> results;
    rs::TallyShape shape;
    rs::GridScratch<Op::Node> scratch;
    rs::GridSlice slice;
    // The views give where each group starts, where its items lie from there, and where its output goes.
    alignas(rs::VIEW_SLOT) rs::View<Plan::Number, Plan::GROUP_DIMENSIONS, false> groups;
    alignas(rs::VIEW_SLOT) rs::View<Plan::Number, Plan::ITEM_DIMENSIONS, false> items;
    alignas(rs::VIEW_SLOT) rs::View<Plan::Number, Plan::GROUP_DIMENSIONS, false> outputs;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS)
tally_axes(OPERANDS, FIELDS_OF(TallyAxesParameters)) {
    using namespace rs;
    Op op(&reducer);
    TallyTable table(op);
    const u32 lanes = THREADS / shape.taken, member = threadIdx.x / shape.width % lanes;
    const u32 own = threadIdx.x / shape.width / lanes * shape.width + threadIdx.x % shape.width;
    const u32 entry = own * shape.copies + member % shape.copies;
#pragma unroll 1
    for (u64 turn = slice.block<Plan>(); turn < shape.sets.value * shape.parts; turn += slice.blocks<Plan>()) {
        u64 part = turn;
        const u64 set = shape.sets.divide(part), first_group = set * shape.taken, first_index = part * shape.part_len;
        const u32 count = share(shape.groups, first_group, shape.taken);
        table.clear(count * shape.copies);
        if (own < count) {
            const u64 origin = groups.at(first_group + own);
            for_each_row(
                input, member, share(shape.len, first_index, shape.part_len), lanes,
                [&](u32 number, u32 steps, bool) {
                    const u64 first = shape.skipped + first_index + number;
                    if constexpr (Plan::ITEM_DIMENSIONS == 1) return origin + items.at(first) + steps * (lanes * items.stride(0));
                    else return origin + items.at(first, steps * lanes);
                },
                [&](const Row& row, u32 number, u64 position) { table.push(op, entry, row, first_index + number, position); });
        }
        const Split split(shape.parts, scratch, first_group, set);
        table.finish(op, results, count, shape.copies, split, [&](u32 group) { return outputs.at(first_group + group); });
    }
    results.close(op);
}
