// A thread reduces one strand of a piece.

#pragma once

#include "collective/merge_pieces.cuh"
#include "collective/piece.cuh"
#include "strands/classes.cuh"

namespace rs {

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

// The nodes and the tickets of all strands. Each strand has so many `places`.
struct StrandScratch {
    GridScratch<u8> scratch;
    u64 places;

    // Reduces the piece `piece` of `pieces`, and returns whether this thread ends with the root of all of them in `state`. Their
    // places lie `step` apart, from `first` on.
    template <class Strand, class Rows>
    DEVICE bool reduce(Strand& op, typename Strand::State& state, const Rows& rows, u64 piece, u64 pieces, u64 first, u64 step) const {
        StrandOf<Strand, Rows> items{rows};
        Piece<Strand, Strand>::reduce(op, state, items, 1, ceil_div(rows.len, LEAF), rows.len);
        return merge_pieces<Strand::FAN>(op, state, piece, pieces, &state_at(op, scratch.nodes, places, first),
                                         ticket_at(op, scratch.tickets, places, first), step * Strand::COUNT);
    }
};

}  // namespace rs
