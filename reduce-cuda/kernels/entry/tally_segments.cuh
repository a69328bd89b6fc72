// The kernel for segments of any lengths, if all members are tallies.
//
// A turn takes either whole segments, or the part of a long one that falls into a share. Each warp has consecutive rows of
// the turn, so the segment of a lane only moves forwards.

#pragma once

#include "entry/parameters.cuh"
#include "entry/survey.cuh"
#include "tallies/table.cuh"

struct TallySegmentsParameters {
    rs::Results<Op> results;
    rs::Offsets offsets;
    // Holds the position of each row if `Plan::REORDERS`.
    const Plan::Offset* order;
    const rs::Start* starts;
    u64 shares;
    // Each share has a total and a ticket, for the long segment that begins in it.
    rs::GridScratch<Op::Node> scratch;
    // The copies of each whole segment.
    u32 usual_copies;
    rs::GridSlice slice;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS)
tally_segments(OPERANDS, FIELDS_OF(TallySegmentsParameters)) {
    using namespace rs;
    static_assert(PIECE == Plan::SHARE);
    // The rows of the turn before each of its segments.
    __shared__ u32 bounds[Plan::ENTRIES + 1];
    if (results.status.has_bad_integers()) return;
    Op op(&reducer);
    TallyTable table(op);
#pragma unroll 1
    for (u64 block = slice.block<Plan>(); block < shares; block += slice.blocks<Plan>()) {
        const Start end = starts[block + 1];
#pragma unroll 1
        for (Start at = starts[block]; at.is_before(end);) {
            // Find the turn's segments and rows.
            const u64 first = offsets[at.segment], len = offsets[at.segment + 1] - first;
            const bool is_split = at.position > first || at.segment == end.segment;
            const u32 copies = is_split ? Plan::MAX_COPIES : usual_copies;
            const u32 count = is_split ? 1 : share(end.segment, at.segment, Plan::ENTRIES / copies);
            const u64 last = offsets[at.segment + count];
            const u32 rows = min(last, end.position) - at.position;
            for (u32 i = threadIdx.x; i <= count; i += THREADS) {
                bounds[i] = i == 0 ? 0 : share(offsets[at.segment + i], at.position, rows);
            }
            table.clear(count * copies);

            // Add the rows of this warp.
            const u32 each = ceil_div(rows, THREADS) * WARP, start = warp_id() * each;
            u32 own = last_that<2>(0u, count - 1, [&](u32 i) { return bounds[i] <= start; }), own_end = bounds[own + 1];
            for_each_row(
                input, start + lane_id(), min(start + each, rows), WARP,
                [&](u32 number, u32 steps, bool exists) {
                    const u64 row = at.position + number + steps * WARP;
                    return Plan::REORDERS ? u64(loaded_if(exists, order + row)) : row;
                },
                [&](const Row& row, u32 number, u64 position) {
                    while (number >= own_end) own_end = bounds[++own + 1];
                    const u64 index = Plan::REORDERS ? position : at.position - first + (number - bounds[own]);
                    table.push(op, own * copies + (lane_id() & (copies - 1)), row, index, position);
                });

            // Each piece of a long segment lies in the share after that of the piece before.
            const u64 home = (first + at.segment * Plan::SEGMENT_COST) / Plan::SHARE;
            const u32 parts = is_split ? ceil_div(len, u64(PIECE)) : 1;
            const Split split(parts, scratch, home, home);
            table.finish(op, results, count, copies, split, [&](u32 group) { return at.segment + group; });
            at = last > end.position ? end : Start{at.segment + count, last};
        }
    }
    results.close(op);
}
