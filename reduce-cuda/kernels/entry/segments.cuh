// The kernel for segments of any lengths.
//
// A block copies its items to shared memory, and meanwhile sorts its pieces into classes. A piece of
// class `c` gets a team of `1 << c` lanes. A segment of one span needs only a lane, and no list.

#pragma once

#include "collective/grid.cuh"
#include "collective/merge_pieces.cuh"
#include "collective/piece.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "entry/survey.cuh"
#include "load/input.cuh"
#include "load/spans.cuh"

#include "generated.cuh"

namespace rs {

constexpr u32 THREADS = Plan::WARPS * WARP, CLASSES = 6;

// A block has fewer than this many pieces of one segment, or last pieces of long segments.
constexpr u32 FEW = 16;

struct Lists {
    // Each class has at most half as many pieces as the one before, and a few.
    static DEVICE constexpr u32 first(u32 c) {
        return 2 * THREADS - (4 * THREADS >> c) + FEW * (c - 1);
    }

    u32 counts[CLASSES];
    // An entry is the number of its segment within the block, times `FEW`, plus the number of the piece
    // among that segment's pieces in this block.
    u32 entries[2 * THREADS + FEW * CLASSES];

    // Lists the pieces of a segment that ends at `last`, which start from `at` on and before `end`.
    DEVICE void add(u32 segment, u64 at, u64 last, u64 end) {
#pragma unroll 1
        for (u32 entry = segment * FEW; at < min(last, end); at += PIECE, entry++) {
            const u32 spans = ceil_div(share(last, at, PIECE), Plan::SPAN);
            const u32 c = min(32 - __clz(max(spans, 2u) - 1), CLASSES - 1);
            entries[first(c) + atomicAdd(counts + c, 1)] = entry;
        }
    }
};

template <bool STAGED, class... Columns> struct StageOf { typedef SpanColumns<THREADS> Stage; };
template <class... Columns> struct StageOf<true, Columns...> { typedef SpanColumns<THREADS, Columns...> Stage; };

template <class Input> struct Spans;

template <class... Columns> struct Spans<Input<Columns...>> {
    typedef typename StageOf<Plan::STAGED, Columns...>::Stage Stage;
    typedef typename Stage::Storage Storage;

    const Input<Columns...>& input;
    // Holds the position of each row, if the segments come from a partition that has moved no row.
    const Plan::Offset* order;
    Storage& storage;
    u64 origin;

    // This lane's span has `first_index` in the first tile, and starts `first` rows after `origin`.
    u64 first_index;
    u32 first, tile_first;
    Stage stage;

    DEVICE void load(u32 count) {
        if constexpr (Plan::STAGED) stage.load(input, origin, count);
    }

    DEVICE void fetch(u32 tile) { tile_first = tile * WARP * Plan::SPAN; }

    DEVICE void push(Op& op, Op::State& state, u32 i) {
        const u32 at = first + tile_first + i;
        const u64 index = (first_index + tile_first) / Plan::SPAN * Plan::SPAN | i;
        if constexpr (Plan::STAGED) {
            stage.push(op, state, storage, first + tile_first, i, index, origin + first + tile_first + i);
        } else {
            const u64 position = Plan::REORDERS ? u64(order[origin + at]) : origin + at;
            op.push(state, Plan::REORDERS ? position : index, position,
                    input.Columns::items[position]...);
        }
    }
};

DEVICE void reduce_segments(Op& op, const Op::Input& input, const Results<Op>& results,
                            Offsets offsets, const Plan::Offset* order, const Start* starts,
                            GridScratch<Op::Node> scratch, u32 block) {
    typedef Spans<Op::Input> Spans;
    __shared__ Spans::Storage storage;
    __shared__ Lists lists;

    // Find the block's share, and leave if an earlier kernel has found a bad key or offset.
    const Start start = starts[block], end = starts[block + 1];
    const bool is_bad = results.status.has_bad_integers();
    if (threadIdx.x < CLASSES) lists.counts[threadIdx.x] = 0;
    __syncthreads();
    if (is_bad) return;

    // Start to read the block's rows.
    Spans spans{input, order, storage, start.position};
    const u32 items = end.position - start.position, segments = end.segment - start.segment;
    spans.load(items);

    // List the pieces of long segments. The next block's first segment may have pieces here too.
    const u32 touched = segments + (end.segment < offsets.segments);
    const Plan::Offset* own = offsets.offsets + start.segment;
#pragma unroll 4
    for (u32 segment = threadIdx.x; segment < touched; segment += THREADS) {
        const Plan::Offset first = own[segment], last = own[segment + 1];
        if (last - first <= i32(Plan::SPAN)) continue;
        lists.add(segment, max(u64(first), start.position), last, end.position);
    }
    spans.stage.store(storage);
    __syncthreads();

    // Reduce each short segment in one lane.
#pragma unroll 1
    for (u32 segment = threadIdx.x; segment < segments; segment += THREADS) {
        const Plan::Offset first = own[segment], len = own[segment + 1] - first;
        if (len > i32(Plan::SPAN)) continue;
        spans.first = u32(first) - u32(start.position);
        spans.first_index = 0;
        Op::State state;
        Piece<Op, Plan>::reduce(op, state, spans, 1, 1, len);
        results.finish(op, state, start.segment + segment, len > 0);
    }

    // Reduce the listed pieces. The warps take the teams of all classes in turn.
    u32 c = 0, count = 0;
#pragma unroll 1
    for (u32 lane = threadIdx.x;; lane += THREADS) {
        while (lane >= ceil_div(count << c, WARP) * WARP) {
            lane -= ceil_div(count << c, WARP) * WARP;
            if (++c == CLASSES) return;
            count = lists.counts[c];
        }
        const u32 team = lane >> c, member = lane - (team << c);
        const bool is_real = team < count;
        const u32 entry = is_real ? lists.entries[Lists::first(c) + team] : 0;
        const u64 segment = start.segment + entry / FEW;
        const u64 first = offsets[segment], len = offsets[segment + 1] - first;
        const u64 position = max(first, start.position) + entry % FEW * PIECE;
        const u32 in_piece = is_real ? share(len, position - first, PIECE) : 0;

        spans.first = position - start.position + member * Plan::SPAN;
        spans.first_index = position - first + member * Plan::SPAN;
        const u32 tiles = c + 1 < CLASSES ? 1 : ceil_div(in_piece, WARP * Plan::SPAN);
        Op::State state;
        Piece<Op, Plan>::reduce(op, state, spans, 1 << c, tiles, in_piece);
        if (!is_real || member > 0) continue;

        // Merge the segment's pieces, and finish it.
        // With two places for each piece's worth of items, no two long segments share one.
        const u64 place = first / PIECE * 2;
        if (merge_pieces<Plan::FAN>(op, state, (position - first) / PIECE, ceil_div(len, u64(PIECE)),
                             scratch.nodes + place, scratch.tickets + place, 1)) {
            results.finish(op, state, segment, len > 0);
        }
    }
}

}  // namespace rs

struct SegmentsParameters {
    rs::Results<Op> results;
    rs::Offsets offsets;
    // Holds the position of each row if `Plan::REORDERS`.
    const Plan::Offset* order;
    const rs::Start* starts;
    rs::GridScratch<Op::Node> scratch;
    rs::GridSlice slice;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS)
reduce_segments(OPERANDS, FIELDS_OF(SegmentsParameters)) {
    Op op(&reducer);
    rs::reduce_segments(op, input, results, offsets, order, starts, scratch, slice.block<Plan>());
    results.close(op);
}
