// The kernel for the prefixes of a large state. A thread has one strand, or else a whole state in shared memory.
//
// Each sequence is cut into *pieces* of a power of two of leaves, and the walk into *cells* of that length. A thread takes the pieces
// that start in its cell, of which at most one is whole. A first launch leaves in each cell the largest node that ends with that
// one, and a second finds the prefixes. Only nodes that some prefix has are computed.

#pragma once

// The generated code needs what this includes.
#include "strands/classes.cuh"

#include "collective/grid.cuh"
#include "collective/leaf_prefixes.cuh"
#include "entry/parameters.cuh"

namespace rs {

// The places of a carry, as on the host.
constexpr u32 CARRY_PLACES = 64;

// The nodes in global memory.
struct CellNodes {
    // Each cell has a ticket, and a state at each of `depth + 1` heights. The top is its node, and the others are the nodes before the
    // current leaf in its piece.
    GridScratch<u8> scratch;
    u64 cells;
    // A piece has 2 to this power of leaves.
    u32 depth;
};

// What all threads of a launch share.
struct WideWalk {
    const Op::Input& input;
    const Walk& walk;
    const Positions &source, &target;
    const CellNodes& nodes;
    u8* carry;
    bool goes_on;
};

// The `Scan` of `leaf_prefixes.cuh`, for one strand of one cell.
template <class Strand> struct CellScan : WideWalk {
    typedef typename Strand::State State;
    static constexpr u32 HELD = !Strand::UNROLLS || sizeof(State) > 16 ? 1 : sizeof(State) > 8 ? 4 : 8;
    static constexpr bool FILLS = false;

    struct Leaf {
        u64 place, index;
    };

    Strand& op;
    const Results<Strand>& results;
    u64 cell;
    Sequence sequence;

    // Gives the cell its node, if the piece that ends its places is whole and another row follows that.
    DEVICE void build() {
        const u64 last = ((cell + 1) << level()) - 1;
        const Sequence covered = walk.covered();
        if (last < covered.first || last >= covered.end) return;
        sequence = walk.locate(last);
        const u64 piece = (last - sequence.first) >> level(), pieces = (sequence.end - sequence.first - 1) >> level();
        if (piece >= pieces) return;
#pragma unroll 1
        for (u32 number = 0; number >> nodes.depth == 0; number++) add_leaf(leaf_at(sequence.first + (piece << level()) + u64(number) * LEAF), number);

        // Of two siblings, the one that arrives last merges both into the cell of the right one.
#pragma unroll 1
        for (u64 size = 1; (piece | (2 * size - 1)) < pieces; size *= 2) {
            const u64 right = cell - piece + (piece | (2 * size - 1));
            if (take_ticket(ticket_at(op, nodes.scratch.tickets, nodes.cells, right - size), 1) == 0) return;
            State spare, &state = working<OWN_STATE>(spare);
            copy(state, node(nodes.depth, right - size));
            op.merge(state, node(nodes.depth, right));
            op.drop_after_fault(state);
            copy(node(nodes.depth, right), state);
        }
    }

    // Finishes the pieces that start in the cell.
    DEVICE void scan() {
        const u64 piece = u64(1) << level(), start = cell << level();
        if (start >= walk.places) return;
        if constexpr (Plan::SEGMENTS) finish_uncovered(op, results, target, {start, min(start + piece, walk.places)}, 0, 1);
        const Sequence covered = walk.covered();
        const u64 first = max(start, covered.first), end = min(start + piece, covered.end);
        if (first >= end) return;
        sequence = walk.locate(first);
#pragma unroll 1
        for (u64 place = next_piece(sequence, first, piece); place < end;) {
            sequence = walk.locate_from(sequence, place);
            const u64 piece_end = min(place + piece, sequence.end);
#pragma unroll 1
            for (u32 number = 0; place < piece_end; number++) {
                const u32 count = share(piece_end, place, LEAF);
                // This reads the rows before any results replace them, and changes no node that the leaf itself follows.
                if (place + count < piece_end) add_leaf(leaf_at(place), number);
                scan_leaf(*this, leaf_at(place), count, place + count == sequence.end);
                place += count;
            }
        }
    }

    DEVICE void push(State& state, const Leaf& leaf, u32 step) {
        const u64 position = source.at(leaf.place + step, 0);
        push_to(op, state, input, Plan::KEYED ? position : leaf.index + step, position);
    }

    DEVICE void finish(State& state, const Leaf& leaf, u32 step) {
        results.finish(op, state, target.at(leaf.place + step, 0), !Plan::EXCLUSIVE || leaf.index + step > 0);
    }

    template <class Each> DEVICE void for_each_node(const Leaf& leaf, Each each) {
#pragma unroll 1
        for (u64 end = leaf.index / LEAF * LEAF; end != 0; end &= end - 1) {
            const u32 own = lowest_bit(end);
            const u64 home = own < level() ? cell : ((sequence.first + end - walk.first_index) >> level()) - 1;
            each(walk.first_index >> own & 1 ? carried(own) : node(min(own - lowest_bit(LEAF), nodes.depth), home), own);
        }
    }

    DEVICE State& carried(u32 place) const { return state_at(op, carry, CARRY_PLACES, place); }

private:
    // A piece has 2 to this power of places.
    DEVICE u32 level() const { return lowest_bit(LEAF) + nodes.depth; }

    DEVICE State& node(u32 height, u64 home) const {
        return state_at(op, nodes.scratch.nodes, (nodes.depth + 1) * nodes.cells, height * nodes.cells + home);
    }

    DEVICE Leaf leaf_at(u64 place) const { return {place, walk.first_index + place - sequence.first}; }

    // Keeps the largest node that ends with a whole leaf, which has this `number` in its piece.
    DEVICE void add_leaf(const Leaf& leaf, u32 number) {
        State spare, &state = working<OWN_STATE>(spare);
        op.identity(state);
#pragma unroll(HELD)
        for (u32 step = 0; step < LEAF; step++) push(state, leaf, step);
        u32 height = 0;
#pragma unroll 1
        for (; number >> height & 1; height++) merge_before(op, node(height, cell), state);
        op.drop_after_fault(state);
        copy(node(height, cell), state);
    }
};

// A task is a cell.
struct PrefixesWork {
    WideWalk shared;
    bool builds;

    template <class Strand> DEVICE void operator()(Strand& op, const Results<Strand>& results, u64 cell) const {
        CellScan<Strand> scan{shared, op, results, cell};
        if (builds) scan.build();
        else scan.scan();
    }
};

}  // namespace rs

struct WidePrefixesParameters {
    rs::Results<Op> results;
    rs::Walk walk;
    rs::CellNodes nodes;
    u8* carry;
    // Whether more rows follow the walk, and whether this is the first launch.
    bool goes_on, builds;
    rs::GridSlice slice;
    // The views give where each group starts and where its items lie from there, and the same for its results.
    alignas(rs::VIEW_SLOT) rs::GroupView groups;
    alignas(rs::VIEW_SLOT) rs::ItemView items;
    alignas(rs::VIEW_SLOT) rs::GroupView outputs;
    alignas(rs::VIEW_SLOT) rs::ItemView output_items;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS)
reduce_wide_prefixes(OPERANDS, FIELDS_OF(WidePrefixesParameters)) {
    using namespace rs;
    if (Plan::SEGMENTS && results.status.has_bad_integers()) return;
    const Positions source{walk, walk.len, groups, items}, target{walk, walk.len, outputs, output_items};
    const PrefixesWork work{{input, walk, source, target, nodes, carry, goes_on}, builds};
    run_strand(Classes{}, &reducer, results, slice.first_block + blockIdx.x, work);
}
