// The kernel for long groups in which the items of each warp are consecutive. Each group is reduced as a
// whole array is.

#pragma once

#include "collective/sequence.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "load/view.cuh"

#include "generated.cuh"

struct ContiguousParameters {
    rs::Results<Op> results;
    // The items of each group.
    u64 len;
    // The items of each warp, and the blocks of each group.
    u32 run, blocks;
    rs::GridScratch<Op::Node> scratch;
    // Each group has so many elements of each part of the scratch.
    u64 group_nodes, group_tickets, group_totals;
    rs::GridSlice slice;
    // The views give where each group starts, where its items lie from there, and where its output goes.
    alignas(rs::VIEW_SLOT) rs::View<u64, Plan::GROUP_DIMENSIONS, false> groups;
    alignas(rs::VIEW_SLOT) rs::View<u64, Plan::ITEM_DIMENSIONS, !rs::IS_MIXED> items;
    alignas(rs::VIEW_SLOT) rs::View<u64, Plan::GROUP_DIMENSIONS, false> outputs;
};

extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce_contiguous(OPERANDS, FIELDS_OF(ContiguousParameters)) {
    const u32 block = slice.block<Plan>(), group = block / blocks;
    scratch.nodes += group * group_nodes;
    scratch.tickets += group * group_tickets;
    scratch.totals += group * group_totals;
    Op op(&reducer);
    const auto locate = [&](const Op::Input& input, u64 first) {
        return rs::InputAt(input, groups.at(group) + items.at(first) - first, first);
    };
    const auto finish = [&](Op::State& state, rs::Nothing&) {
        if (rs::lane_id() == 0) results.finish(op, state, outputs.at(group), len > 0);
    };
    rs::reduce_sequence<Plan, rs::Nothing>(op, input, locate, len, run, block % blocks, blocks,
                                           scratch, results.status.fault, finish);
}
