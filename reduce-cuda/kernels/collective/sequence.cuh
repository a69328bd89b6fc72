// Some blocks reduce a *sequence* together: a whole input, a node of one, or a long contiguous group.

#pragma once

#include "collective/block.cuh"
#include "collective/fault.cuh"
#include "collective/grid.cuh"
#include "collective/run.cuh"
#include "collective/tally.cuh"

namespace rs {

// The `Locate` of a sequence that is the whole input.
struct AtStart {
    template <class... Columns> DEVICE InputAt<Columns...> operator()(const Input<Columns...>& input, u64) const { return {input, 0}; }
};

// If `Plan::STOPS`, no item after a settled state changes the result, or can be a fault. A warp then need not read its own.
struct Search {
    // The complement of the number of the first warp that is known to have settled, or zero.
    u32* first;
    u32 own;

    // All lanes call this.
    DEVICE bool is_over() const { return __any_sync(ALL_LANES, *(volatile u32*)first > own); }

    DEVICE void report(bool has_settled) const {
        if (has_settled) atomicMax(first, own);
    }

    // Once the host has its result, a kernel on another stream may use the word.
    DEVICE void clear() const {
        if (lane_id() == 0) *first = 0;
        __threadfence();
    }
};

// Each thread of each of `blocks` blocks calls this. One warp calls `finish`, with the sequence's state in
// lane 0 unless that has a fault, and with a `Spare` in shared memory.
//
// Each warp takes `run` items, in whole tiles. If any member is ordered, those are a power of two,
// and at most 32. They are consecutive, and `locate` gives their arrays from the input and their first index.
template <class Plan, class Spare, class Op, class Locate, class Finish>
DEVICE void reduce_sequence(Op& op, const typename Op::Input& input, Locate locate, u64 len, u32 run,
                       u32 block, u32 blocks, GridScratch<typename Op::Node> scratch, u32* fault,
                       Finish finish) {
    typedef Run<Op, Plan, typename Op::Input> Run;
    typedef Tallies<Op, Plan> Tallies;

    __shared__ union {
        struct {
            typename Run::Staging::Storage stages[Plan::WARPS];
            typename Op::Node nodes[Plan::WARPS];
        } warps;
        Spare spare;
    } shared;
    __shared__ typename Tallies::Storage tallies;

    // The last block has any ragged tile, which takes longest, so it starts first.
    block = (block ? block : blocks) - 1;

    const u32 warp = warp_id();
    const u64 block_first = u64(block) * Plan::WARPS * run, first = block_first + warp * run;
    typename Op::Node node;

    // Each warp reduces its run, while the block counts its tallies.
    if constexpr (Tallies::EXIST) Tallies::start(op, tallies);
    const Search search{scratch.totals, ~(block * Plan::WARPS + warp)};
    const u32 count = Plan::STOPS && search.is_over() ? 0 : share(len, first, run);
    Run::reduce(op, node, locate(input, first), first, count, shared.warps.stages[warp]);
    if constexpr (Plan::STOPS) search.report(lane_id() == 0 && op.is_settled(node));
    if constexpr (Tallies::EXIST) Tallies::flush(op, tallies, scratch.totals);
    report_fault(op, fault);

    // The block merges its warps.
    block_reduce(op, node, ceil_div(share(len, block_first, Plan::WARPS * run), run), shared.warps.nodes);

    // The grid merges its blocks, and only the root's warp goes on.
    if (warp > 0 || !grid_reduce<Plan::FAN>(op, node, block, blocks, scratch, fault)) return;

    // The root's warp collects the tallies and finishes.
    if constexpr (Plan::STOPS) search.clear();
    typename Op::State* state;
    if constexpr (Tallies::EXIST) state = &Tallies::collect(op, tallies, scratch.totals, node);
    else state = &node;
    __syncwarp();
    finish(*state, shared.spare);
    report_fault(op, fault);
}

}  // namespace rs
