// The kernel for transposed views whose strips cannot be cut into nodes.
//
// A *strip* runs along the innermost dimension of a group's items, and its neighbours lie beside it in memory. A block reads a range of
// rows in a *band* of neighbouring strips, and reduces the pieces that start there. Each strip's pieces start at other rows, and the
// last may go on into the next strip. So the rows pass through shared memory.

#pragma once

#include "collective/merge_pieces.cuh"
#include "collective/piece.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "load/cells.cuh"
#include "load/input.cuh"
#include "load/view.cuh"

#include "generated.cuh"

namespace rs {

constexpr u32 PIECE = Plan::LANES * Plan::SPAN, RANGE = Plan::PIECES * PIECE;
constexpr u32 STRIP_THREADS = Plan::PIECES * Plan::LANES, THREADS = Plan::WIDTH * STRIP_THREADS;

typedef View<u64, Plan::GROUP_DIMENSIONS, false> GroupView;
typedef View<u64, Plan::ITEM_DIMENSIONS, false> ItemView;

struct StripsShape {
    // The items of a group and of a strip.
    u64 len, strip;
    Divisor ranges, bands;
};

// The items of the pieces that start in one range of one strip.
struct Window {
    // The index of the first, the rows of the range before it, and their number.
    u64 first;
    u32 lead, count;

    DEVICE Window(const StripsShape& shape, u64 strip, u64 row) {
        const u64 start = strip * shape.strip + row, end = start + share(shape.strip, row, RANGE);
        first = ceil_div(start, u64(PIECE)) * PIECE;
        lead = first - start;
        count = share(min(ceil_div(end, u64(PIECE)) * PIECE, shape.len), first, RANGE);
    }
};

template <class Input> struct Band;

template <class... Columns> struct Band<Input<Columns...>> {
    typedef SharedColumns<THREADS * Plan::SPAN, Plan::SPAN, Columns...> Storage;

    static constexpr u32 READS = (RANGE + PIECE) / STRIP_THREADS;

    Storage& storage;
    const ItemView& items;
    // The position of the group, and the index of this lane's span.
    u64 origin, first;

    // Has the block read the range from `row` on. Neighbouring threads take neighbouring strips.
    DEVICE void read(const Input<Columns...>& input, const StripsShape& shape, u64 first_strip, u64 row) {
        const u32 own = threadIdx.x % Plan::WIDTH, ahead = threadIdx.x / Plan::WIDTH;
        const Window window(shape, first_strip + own, row);
        const u64 step = items.stride(0), index = (first_strip + own) * shape.strip;
        const u64 here = origin + items.at(index) + (row + ahead) * step;
        const u64 beyond = origin + items.at(index + shape.strip) + (row + ahead - shape.strip) * step;
        const u32 left = share(shape.strip, row + ahead, RANGE + PIECE), number = ahead - window.lead;
        Cells<Columns...> held[READS];
#pragma unroll
        for (u32 i = 0; i < READS; i++) {
            const u32 later = i * STRIP_THREADS;
            const InputAt<Columns...> at(input, (later < left ? here : beyond) + later * step);
            held[i].template load<false>(number + later < window.count, at);
        }
#pragma unroll
        for (u32 i = 0; i < READS; i++) {
            const u32 later = i * STRIP_THREADS;
            if (number + later < window.count) storage.put(own * RANGE + (number + later), 0, held[i]);
        }
        __syncthreads();
    }

    DEVICE void fetch(u32) {}

    DEVICE void push(Op& op, Op::State& state, u32 i) {
        Cells<Columns...> cells;
        storage.take(threadIdx.x * Plan::SPAN, i, cells);
        cells.push(op, state, first | i, origin + items.at(first | i));
    }
};

}  // namespace rs

struct StripsParameters {
    rs::Results<Op> results;
    rs::StripsShape shape;
    rs::GridScratch<Op::Node> scratch;
    rs::GridSlice slice;
    // The views give where each group starts, where its items lie from there, and where its output goes.
    alignas(rs::VIEW_SLOT) rs::GroupView groups;
    alignas(rs::VIEW_SLOT) rs::ItemView items;
    alignas(rs::VIEW_SLOT) rs::GroupView outputs;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS)
reduce_strips(OPERANDS, FIELDS_OF(StripsParameters)) {
    using namespace rs;
    __shared__ Band<Op::Input>::Storage storage;
    u64 group = slice.block<Plan>();
    const u64 first_strip = shape.bands.divide(group) * Plan::WIDTH, row = shape.ranges.divide(group) * RANGE;
    const Window window(shape, first_strip + threadIdx.x / STRIP_THREADS, row);
    const u32 own = threadIdx.x % STRIP_THREADS, count = share(window.count, own / Plan::LANES * PIECE, PIECE);
    Band<Op::Input> band{storage, items, groups.at(group), window.first + own * Plan::SPAN};
    band.read(input, shape, first_strip, row);

    Op op(&reducer);
    Op::State state;
    Piece<Op, Plan>::reduce(op, state, band, Plan::LANES, 1, count);
    const u64 pieces = ceil_div(shape.len, u64(PIECE)), place = group * pieces;
    if (count > 0 && own % Plan::LANES == 0 &&
        merge_pieces<Plan::FAN>(op, state, band.first / PIECE, pieces, scratch.nodes + place, scratch.tickets + place, 1)) {
        results.finish(op, state, outputs.at(group), true);
    }
    results.close(op);
}
