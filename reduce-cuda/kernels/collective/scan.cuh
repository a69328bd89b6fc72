// A block finds the prefixes of a *tile*: whole sequences, or pieces of `PIECE` places from their starts.
//
// A tile is cut into *cells* of a leaf's length, and a thread takes the leaves that start in its cell. At most one of those is
// whole, and the cell keeps the largest node that ends with that one. Only nodes that some prefix has are computed.

#pragma once

#include "collective/leaf_prefixes.cuh"
#include "collective/look_back.cuh"
#include "collective/thread.cuh"
#include "entry/results.cuh"
#include "load/slots.cuh"
#include "load/walk.cuh"
#include "generated.cuh"

namespace rs {

constexpr u32 CELLS = Plan::CELLS, PIECE = CELLS / COLUMNS * LEAF;

struct Nodes {
    Op::State cells[CELLS];
    // The nodes before the tile's first piece, from the last to the first.
    Op::State earlier[Plan::EARLIER][COLUMNS];
};

template <bool STAGED, class Op> struct TileStage {};

template <class Op> struct TileStage<true, Op> {
    // Holds a row, and then its output.
    union Slot {
        Row<typename Op::Input> row;
        Aligned<typename Op::Output> output;
        u32 word;
    };

    // A gap after every `PITCH` places puts the rows of neighbouring cells in different banks.
    static constexpr u32 PITCH = COLUMNS == 1 && sizeof(Slot) == 4 ? 2 * LEAF : LEAF;
    Slot slots[(PIECE + ceil_div(PIECE, PITCH)) * COLUMNS];

    // Returns the slot `step` places after the start of a leaf.
    DEVICE Slot& at(u32 start, u32 step, u32 column) {
        Slot* first = slots + (start + start / PITCH) * COLUMNS + column;
        const bool is_past_gap = !Plan::ALIGNED && start % PITCH >= PITCH - step;
        return (is_past_gap ? first + COLUMNS : first)[step * COLUMNS];
    }

    // Returns the slot of a place that is `later` than a thread's `own`, by a multiple of the block's places.
    DEVICE Slot& moved(u32 own, u32 later, u32 column) {
        if constexpr (THREADS / COLUMNS % PITCH != 0) return at(own + later, 0, column);
        return (&at(own, 0, column))[(later + later / PITCH) * COLUMNS];
    }
};

// The `Scan` of `leaf_prefixes.cuh`.
template <class Op> struct Scan {
    typedef typename Op::State State;
    static constexpr u32 EACH = CELLS / THREADS, HELD = Plan::HELD;

    // Code that can neither fail nor loop goes on to the end of a short leaf, if the slots there are free. That saves
    // the tests.
    static constexpr bool FILLS = Plan::STAGED && Plan::ALIGNED && !Plan::GUARDED;

    Op& op;
    const typename Op::Input& input;
    const Results<Op>& results;
    const Walk& walk;
    const Positions &source, &target;
    TileStage<Plan::STAGED, Op>& stage;
    Nodes& nodes;
    u64* board;
    State* carry;
    bool goes_on;

    // Consecutive places of one sequence, within a tile and a leaf.
    struct Leaf {
        u64 tile, index;
        // The place at which it starts in the tile, its number in its piece, and the rows that the earlier nodes cover.
        u32 start, number;
        u64 before;
    };

    // Every thread of the block calls this, for the `len` places from `first` on.
    DEVICE void tile(u64 first, u32 len) {
        if constexpr (Plan::STAGED) {
            source.for_each<PIECE>(first, len, [&](u32 own, u32 later, u32 column, u64 position) {
                stage.moved(own, later, column).row.template fetch<Plan::WIDE>(input, position);
            });
        }
        const Sequence leading = walk.locate(first);
        Sequence sequences[EACH];
#pragma unroll
        for (u32 turn = 0; turn < EACH; turn++) {
            const u64 place = first + min(start_of(turn), len - 1);
            sequences[turn] = Plan::SINGLE || place < leading.end ? leading : walk.locate(place);
        }
        await_copies();
        __syncthreads();

        build_nodes(first, len, sequences);
        const u64 before = look_back(first, leading);
        __syncthreads();

#pragma unroll 1
        for (u32 turn = 0; turn < EACH; turn++) {
            scan_cell(first, len, start_of(turn), sequences[0], before);
#pragma unroll
            for (u32 later = 1; later < EACH; later++) sequences[later - 1] = sequences[later];
        }
        if constexpr (Plan::STAGED) {
            __syncthreads();
            target.for_each<PIECE>(first, len, [&](u32 own, u32 later, u32 column, u64 position) {
                stage.moved(own, later, column).output.template store<Plan::WIDE>(results.outputs + position);
            });
        }
    }

    DEVICE void push(State& state, const Leaf& leaf, u32 step) {
        const u64 position = source.at(leaf.tile + leaf.start + step, column());
        const u64 index = Plan::KEYED ? position : leaf.index + step;
        if constexpr (Plan::STAGED) stage.at(leaf.start, step, column()).row.push(op, state, index, position);
        else push_row(op, state, input, index, position);
    }

    DEVICE void finish(State& state, const Leaf& leaf, u32 step) {
        const auto place = [&] { return target.at(leaf.tile + leaf.start + step, column()); };
        const bool has_rows = !Plan::EXCLUSIVE || leaf.index + step > 0;
        if constexpr (Plan::STAGED) {
            auto& output = stage.at(leaf.start, step, column()).output;
            // The bytes of a row need not be a valid output.
            if (!results.finish_to(op, state, output.value, place, has_rows)) output.clear();
        } else {
            results.finish(op, state, place(), has_rows);
        }
    }

    template <class Each> DEVICE void for_each_node(const Leaf& leaf, Each each) {
#pragma unroll 1
        for (u32 end = leaf.number; end != 0; end &= end - 1) {
            each(cell(leaf.start, leaf.number - end + 1), lowest_bit(end * LEAF));
        }
        u64 before = leaf.before;
#pragma unroll 1
        for (u32 earlier = 0, count = __popcll(before); earlier < count; earlier++, before &= before - 1) {
            each(nodes.earlier[earlier][column()], lowest_bit(before));
        }
    }

    DEVICE State& carried(u32 place) const { return carry[place]; }

private:
    static DEVICE u32 column() { return threadIdx.x % COLUMNS; }

    // Returns the first place of one of this thread's cells, from the start of the tile.
    static DEVICE u32 start_of(u32 turn) { return (turn * THREADS + threadIdx.x) / COLUMNS * LEAF; }

    // Returns the node of the cell that is so many before the one of a place.
    DEVICE State& cell(u32 place, u32 back) { return nodes.cells[(place / LEAF - back) * COLUMNS + column()]; }

    DEVICE Leaf leaf_at(u64 tile, u32 start, const Sequence& sequence, u64 before) const {
        const u64 number = tile + start - sequence.first;
        return {tile, walk.first_index + number, start, u32(number % PIECE / LEAF), sequence.first <= tile ? before : 0};
    }

    // Gives each cell its node, if the leaf that ends its places is whole and another row follows that.
    DEVICE void build_nodes(u64 first, u32 len, const Sequence (&sequences)[EACH]) {
        // Holds how many leaves of its piece each cell's node ends, or 0 without a node.
        u32 ends[EACH];
#pragma unroll
        for (u32 turn = 0; turn < EACH; turn++) {
            const u32 last = start_of(turn) + LEAF - 1;
            ends[turn] = 0;
            if (last >= len) continue;
            Sequence sequence = sequences[turn];
            if (!Plan::ALIGNED) sequence = walk.locate_from(sequence, first + last);
            const u32 number = (first + last - sequence.first) % PIECE;
            const u32 start = Plan::ALIGNED ? start_of(turn) : last - number % LEAF;
            if (first + start + LEAF >= sequence.end || !walk.has(sequence.number, column())) continue;
            ends[turn] = number / LEAF + 1;
            State state;
            op.identity(state);
#pragma unroll Plan::UNROLLED
            for (u32 step = 0; step < LEAF; step++) push(state, leaf_at(first, start, sequence, 0), step);
            op.drop_after_fault(state);
            copy(cell(last, 0), state);
        }

        // A node takes in its left sibling for each trailing zero of that count.
#pragma unroll(Plan::SINGLE && HELD >= 8 ? 16 : 1)
        for (u32 size = 1; size <= PIECE / LEAF; size *= 2) {
            const auto grows = [&](u32 turn) { return (ends[turn] & -ends[turn]) > size; };
            bool any_grows = false;
#pragma unroll
            for (u32 turn = 0; turn < EACH; turn++) any_grows |= grows(turn);
            // The piece of a single sequence starts with the tile, so its small nodes lie within a warp.
            if (Plan::SINGLE && size < WARP && size < PIECE / LEAF) __syncwarp();
            else if (Plan::SINGLE) __syncthreads();
            else if (!__syncthreads_or(any_grows)) break;
#pragma unroll
            for (u32 turn = 0; turn < EACH; turn++) {
                if (!grows(turn)) continue;
                State left, right;
                copy(left, cell(start_of(turn), size));
                copy(right, cell(start_of(turn), 0));
                op.merge(left, right);
                op.drop_after_fault(left);
                copy(cell(start_of(turn), 0), left);
            }
        }
    }

    // Publishes the tile's node if another piece follows, and sets the earlier nodes. Returns the rows that they
    // cover. Only the `leading` sequence of a tile can have other pieces.
    DEVICE u64 look_back(u64 first, const Sequence& leading) {
        typedef LookBack<Op, Plan::RADIX_BITS> LookBack;
        const u32 piece = (first - leading.first) / PIECE;
        const u64 before = walk.first_index / LEAF * LEAF + u64(piece) * PIECE;
        if (!walk.has(leading.number, column())) return before;
        const LookBack pieces{board + (leading.first / PIECE * COLUMNS + column()) * LookBack::WORDS, COLUMNS};
        if (threadIdx.x < COLUMNS && first + PIECE < leading.end) {
            State node;
            copy(node, cell(PIECE - 1, 0));
            pieces.publish(op, piece, node);
        }

        // The last threads gather, so that they seldom share a warp with those that publish.
#pragma unroll 1
        for (u32 number = (THREADS - 1 - threadIdx.x) / COLUMNS; number < __popcll(before); number += THREADS / COLUMNS) {
            u64 levels = before;
            for (u32 lower = 0; lower < number; lower++) levels &= levels - 1;
            const u32 level = lowest_bit(levels);
            State node;
            if (walk.first_index >> level & 1) copy(node, carry[level]);
            else pieces.gather(op, piece, level - lowest_bit(PIECE), node);
            op.drop_after_fault(node);
            copy(nodes.earlier[number][column()], node);
        }
        return before;
    }

    // Finishes the leaves that start in a cell, whose first place is in `sequence`.
    DEVICE void scan_cell(u64 first, u32 len, u32 cell_start, Sequence sequence, u64 before) {
        const u32 end = min(cell_start + LEAF, len);
        u32 start = cell_start;
        if (!Plan::ALIGNED) start += share(sequence.end, first + start, u32(sequence.first - first - start) % LEAF);
#pragma unroll 1
        while (start < end) {
            if (!Plan::ALIGNED) sequence = walk.locate_from(sequence, first + start);
            const u32 count = share(sequence.end, first + start, LEAF);
            if (walk.has(sequence.number, column())) {
                scan_leaf(*this, leaf_at(first, start, sequence, before), count, first + start + count == sequence.end);
            }
            if constexpr (Plan::ALIGNED) break;
            start += count;
        }
    }
};

}  // namespace rs
