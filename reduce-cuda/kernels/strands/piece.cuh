// A thread reduces one strand of a piece. A strand is a few scalars of a large state, as `compile/strands` explains.
//
// Each of the `Classes` is an operator for `COUNT` strands, which follow `FIRST` others whose states take `BYTES_BEFORE`. It reads
// only its own scalars of a row, into a `Row`, and writes only its own of an output.

#pragma once

#include "collective/merge_pieces.cuh"
#include "collective/piece.cuh"
#include "entry/results.cuh"
#include "load/cells.cuh"
#include "load/copy.cuh"
#include "load/input.cuh"

#include "generated.cuh"

namespace rs {

template <class Input> struct ArraysOf;

template <class... Columns> struct ArraysOf<Input<Columns...>> {
    typedef InputAt<Columns...> At;

    static DEVICE void prefetch(const At& at) { (prefetch_line(at.Columns::items), ...); }
};

typedef ArraysOf<Op::Input> Arrays;

// The rows of a piece, as `Piece` takes items.
//
// `Rows` has their number in `len`, and hears of each leaf through `enter`. It gives the `position` and the `index` of the row that lies
// some steps into a leaf, and for that position the row's `origin` in the source, and the arrays `at` it.
template <class Strand, class Rows> struct StrandOf {
    Rows rows;
    u32 first;
    typename Strand::Row held[Strand::BATCH];
    u64 positions[Strand::BATCH];

    DEVICE void fetch(u32 leaf) {
        first = leaf * LEAF;
        rows.enter(first);
    }

    DEVICE void push(Strand& op, typename Strand::State& state, u32 i) {
        // All strands read the same few lines, so few of those are on their way unless some ask for later ones.
        if constexpr (Strand::PREFETCHES) {
            const u32 later = first + 2 * LEAF + op.number % LEAF;
            if (i == 0 && later < rows.len) Arrays::prefetch(rows.at(rows.position(later, 0, true)));
        }
        if (i % Strand::BATCH == 0) {
#pragma unroll
            for (u32 step = i; step < i + Strand::BATCH; step++) {
                const bool exists = step < share(rows.len, first, LEAF);
                positions[step - i] = rows.position(first, step, exists);
                op.load(held[step - i], exists, rows.at(positions[step - i]));
            }
        }
        const u64 position = positions[i % Strand::BATCH];
        op.push(state, held[i % Strand::BATCH], rows.index(first, i, position), rows.origin(position));
    }
};

// The nodes and the tickets of all strands. Each strand has so many `places`, and the nodes of one class lie together.
struct StrandScratch {
    GridScratch<u8> scratch;
    u64 places;

    // Reduces the piece `piece` of `pieces`, and returns whether this thread ends with the root of all of them in `state`. Their
    // places lie `step` apart, from `first` on.
    template <class Strand, class Rows>
    DEVICE bool reduce(Strand& op, typename Strand::State& state, const Rows& rows, u64 piece, u64 pieces, u64 first, u64 step) const {
        StrandOf<Strand, Rows> items{rows};
        Piece<Strand, Strand>::reduce(op, state, items, 1, ceil_div(rows.len, LEAF), rows.len);
        const u64 own = first * Strand::COUNT + op.number;
        auto* nodes = (typename Strand::State*)(scratch.nodes + places * Strand::BYTES_BEFORE) + own;
        u32* tickets = scratch.tickets + places * Strand::FIRST + own;
        return merge_pieces<Strand::FAN>(op, state, piece, pieces, nodes, tickets, step * Strand::COUNT);
    }
};

template <class Strand, class Work>
DEVICE void run_class(const Reducer* reducer, const Results<Op>& results, u64 first_task, u32 within, const Work& work) {
    const u32 own = within - Strand::FIRST * WARP;
    if (own >= Strand::COUNT * WARP) return;
    Strand op(reducer, own % Strand::COUNT);
    const Results<Strand> own_results{results.outputs, results.status};
    work(op, own_results, first_task + own / Strand::COUNT);
    own_results.close(op);
}

// Calls `work` with the strand of this thread, its results, and the number of its task.
//
// The threads take a warp's width of tasks at a time, class by class. So no warp has strands of two classes.
template <class... Strands, class Work>
DEVICE void run_strand(List<Strands...>, const Reducer* reducer, const Results<Op>& results, u32 block, const Work& work) {
    const u64 thread = u64(block) * Plan::THREADS + threadIdx.x;
    (run_class<Strands>(reducer, results, thread / (STRANDS * WARP) * WARP, thread % (STRANDS * WARP), work), ...);
}

}  // namespace rs
