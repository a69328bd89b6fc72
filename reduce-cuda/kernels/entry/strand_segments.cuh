// The kernel for a large state that is split into strands, on segments of any lengths.

#pragma once

// The generated code needs what this includes.
#include "strands/piece.cuh"

#include "entry/parameters.cuh"
#include "entry/survey.cuh"

namespace rs {

struct ListedRows {
    const Op::Input& input;
    const Plan::Offset* order;
    // The number of the piece's first row among all, and its index in its segment.
    u64 first, first_index;
    u32 len;

    DEVICE void enter(u32) {}

    DEVICE u64 position(u32 number, u32 step, bool exists) const {
        if constexpr (Plan::REORDERS) return loaded_if(exists, order + first + number + step);
        else return first + number + step;
    }

    DEVICE u64 index(u32 number, u32 step, u64 position) const { return Plan::REORDERS ? position : (first_index + number) / LEAF * LEAF | step; }
    DEVICE u64 origin(u64 position) const { return position; }
    DEVICE Arrays::At at(u64 position) const { return {input, position}; }
};

// A task is a share of the survey.
struct SegmentsWork {
    const Op::Input& input;
    const StrandScratch& scratch;
    Offsets offsets;
    const Plan::Offset* order;
    const Start* starts;
    u64 shares;

    template <class Strand> DEVICE void operator()(Strand& op, const Results<Strand>& results, u64 task) const {
        if (task >= shares || results.status.has_bad_integers()) return;
        const Start end = starts[task + 1];
#pragma unroll 1
        for (Start at = starts[task]; at.is_before(end);) {
            const u64 first = offsets[at.segment], last = offsets[at.segment + 1], index = at.position - first;
            const ListedRows rows{input, order, at.position, index, share(last, at.position, PIECE)};
            typename Strand::State state;
            // With two places for each piece's worth of rows, no two long segments share one.
            if (scratch.reduce(op, state, rows, index / PIECE, ceil_div(last - first, u64(PIECE)), first / PIECE * 2, 1)) {
                results.finish(op, state, at.segment, last > first);
            }
            at.position += rows.len;
            at.segment += at.position == last;
        }
    }
};

}  // namespace rs

struct StrandSegmentsParameters {
    rs::Results<Op> results;
    rs::Offsets offsets;
    // Holds the position of each row if `Plan::REORDERS`.
    const Plan::Offset* order;
    const rs::Start* starts;
    u64 shares;
    rs::StrandScratch scratch;
    rs::GridSlice slice;
};

extern "C" __global__ void __launch_bounds__(Plan::THREADS)
strand_segments(OPERANDS, FIELDS_OF(StrandSegmentsParameters)) {
    rs::run_strand(Classes{}, &reducer, results, slice.block<Plan>(), rs::SegmentsWork{input, scratch, offsets, order, starts, shares});
}
