// The kernel for segments that are long on average. Each warp has a share, and reads its pieces as it would those of a whole input.

#pragma once

#include "collective/merge_pieces.cuh"
#include "collective/run.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "entry/survey.cuh"

struct LongSegmentsParameters {
    rs::Results<Op> results;
    rs::Offsets offsets;
    const rs::Start* starts;
    u64 shares;
    rs::GridScratch<Op::Node> scratch;
    rs::GridSlice slice;
};

extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce_long_segments(OPERANDS, FIELDS_OF(LongSegmentsParameters)) {
    using namespace rs;
    typedef Run<Op, Plan, Op::Input> Run;
    __shared__ Run::Staging::Storage stages[Plan::WARPS];
    const u32 warp = warp_id();
    const u64 own = u64(slice.block<Plan>()) * Plan::WARPS + warp;
    if (own >= shares) return;
    Start at = starts[own];
    const Start end = starts[own + 1];
    if (results.status.has_bad_integers()) return;
    Op op(&reducer);
#pragma unroll 1
    while (at.is_before(end)) {
        const u64 first = offsets[at.segment], last = offsets[at.segment + 1], index = at.position - first;
        const u32 count = share(last, at.position, PIECE);
        Op::Node node;
        Run::reduce(op, node, {input, first}, index, count, stages[warp]);

        // With two places for each piece's worth of rows, no two long segments share one.
        const u64 place = first / PIECE * 2;
        if (lane_id() == 0 && merge_pieces<Plan::PIECES_FAN>(op, node, index / PIECE, ceil_div(last - first, u64(PIECE)),
                                                             scratch.nodes + place, scratch.tickets + place, 1)) {
            results.finish(op, node, at.segment, last > first);
        }
        __syncwarp();
        at.position += count;
        at.segment += at.position == last;
    }
    results.close(op);
}
