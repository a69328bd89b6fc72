// The kernel for segments of wide arrays, if the reducer goes element by element.
//
// `Op` reduces a single element. Each thread takes one element of all rows in a share, so a warp reads neighbouring ones.

#pragma once

#include "collective/merge_pieces.cuh"
#include "collective/piece.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "entry/survey.cuh"
#include "load/cells.cuh"
#include "load/input.cuh"

#include "generated.cuh"

namespace rs {

// One element of each row of a piece, as `Piece` takes items.
template <class Input> struct Strand;

template <class... Columns> struct Strand<Input<Columns...>> {
    const Input<Columns...>& input;
    const Plan::Offset* order;
    u64 width, element, first;
    u32 len;
    Cells<Columns...> held[Plan::SPAN];

    DEVICE void fetch(u32 tile) {
#pragma unroll
        for (u32 i = 0; i < Plan::SPAN; i++) {
            const u32 number = tile * Plan::SPAN + i;
            Plan::Offset moved = 0;
            if constexpr (Plan::REORDERS) load_if(number < len, moved, order + first + number);
            const u64 row = Plan::REORDERS ? u64(moved) : first + number;
            held[i].template load<true>(number < len, InputAt<Columns...>(input, row * width + element));
        }
    }

    // No reducer that goes element by element has any use for an index.
    DEVICE void push(Op& op, Op::State& state, u32 i) { held[i].push(op, state, 0, 0); }
};

}  // namespace rs

struct ElementsParameters {
    rs::Results<Op> results;
    rs::Offsets offsets;
    // Holds the position of each row if `Plan::REORDERS`.
    const Plan::Offset* order;
    const rs::Start* starts;
    u64 shares;
    // The elements of a row.
    rs::Divisor width;
    rs::GridScratch<Op::Node> scratch;
    rs::GridSlice slice;
};

extern "C" __global__ void __launch_bounds__(Plan::THREADS)
reduce_elements(OPERANDS, FIELDS_OF(ElementsParameters)) {
    using namespace rs;
    u64 own = u64(slice.block<Plan>()) * Plan::THREADS + threadIdx.x;
    const u64 element = width.divide(own);
    if (own >= shares || results.status.has_bad_integers()) return;
    Op op(&reducer);
    const Start end = starts[own + 1];
#pragma unroll 1
    for (Start at = starts[own]; at.is_before(end);) {
        const u64 first = offsets[at.segment], last = offsets[at.segment + 1];
        Strand<Op::Input> strand{input, order, width.value, element, at.position, share(last, at.position, PIECE)};
        Op::State state;
        Piece<Op, Plan>::reduce(op, state, strand, 1, ceil_div(strand.len, Plan::SPAN), strand.len);

        // With two places for each piece's worth of rows, no two long segments share one.
        const u64 place = first / PIECE * 2 * width.value + element;
        if (merge_pieces<Plan::FAN>(op, state, (at.position - first) / PIECE, ceil_div(last - first, u64(PIECE)),
                                    scratch.nodes + place, scratch.tickets + place, width.value)) {
            results.finish(op, state, at.segment * width.value + element, last > first);
        }
        at.position += strand.len;
        at.segment += at.position == last;
    }
    results.close(op);
}
