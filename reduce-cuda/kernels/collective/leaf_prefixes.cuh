// What the kernels for prefixes share: a thread finds those that end in one leaf.
//
// A prefix is the nodes before its leaf, merged from the smallest to the largest into that leaf so far. A `Scan` has:
//
// - `push` and `finish`, for the place that lies some steps into a leaf. It finishes `HELD` prefixes at a time, and if it
//   `FILLS`, it also takes the places past the end of a short leaf.
// - `for_each_node`, which calls a function with each node before a leaf and its level, from the last to the first.
// - `carried`, which gives the state before `walk.first_index` at a place of the host's `Carry`. If the walk `goes_on`, those
//   states are brought up to date.

#pragma once

#include "collective/working.cuh"
#include "entry/results.cuh"
#include "load/walk.cuh"

namespace rs {

DEVICE u32 lowest_bit(u64 bits) { return __ffsll(bits) - 1; }

// Returns the first start of a `piece` of so many places, from a place of a sequence on.
DEVICE u64 next_piece(const Sequence& sequence, u64 place, u64 piece) {
    return min(sequence.first + ((place - sequence.first + piece - 1) & -piece), sequence.end);
}

// Writes the nodes that cover all rows up to the end of the last leaf, which starts as `open`. Each goes to a place that the rows
// before the walk left free, so no other thread reads it.
template <class Scan>
DEVICE void update_carry(Scan& scan, const typename Scan::State& open, const typename Scan::Leaf& leaf, u32 count) {
    typedef typename Scan::State State;
    State spare, &state = working<OTHER_STATE>(spare);
    copy(state, open);
#pragma unroll 1
    for (u32 step = 0; step < count; step++) scan.push(state, leaf, step);
    const u64 end = leaf.index + count;
    const u32 place = end % LEAF ? 0 : lowest_bit(end);
    scan.for_each_node(leaf, [&](const State& node, u32 level) {
        if (level < place) merge_before(scan.op, node, state);
        else if (!(scan.walk.first_index >> level & 1)) copy(scan.carried(level), node);
    });
    scan.op.drop_after_fault(state);
    copy(scan.carried(place), state);
}

// Finishes the `count` places of a leaf, which may be the last of its sequence.
template <class Scan> DEVICE void scan_leaf(Scan& scan, const typename Scan::Leaf& leaf, u32 count, bool is_last) {
    typedef typename Scan::State State;
    constexpr u32 HELD = Scan::HELD;
    State spare, &state = working<OWN_STATE>(spare);
    const bool is_open = scan.walk.first_index % LEAF != 0;
    if (is_open) copy(state, scan.carried(0));
    else scan.op.identity(state);
    if (is_last && scan.goes_on) update_carry(scan, state, leaf, count);
    // No exclusive prefix has the last row.
    const u32 pushed = count - (Plan::EXCLUSIVE && is_last);

    // If any grouping gives the same, the rows are pushed to the state of all before them.
    if constexpr (Plan::REGROUPS) scan.for_each_node(leaf, [&](const State& node, u32) { merge_before(scan.op, node, state); });
#pragma unroll 1
    for (u32 done = 0; done < count; done += HELD) {
        // The places past the leaf repeat its last state, so that no merge needs a test.
        State spare_held[HELD], (&held)[HELD] = working<OTHER_STATE>(spare_held);
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            if constexpr (Plan::EXCLUSIVE) copy(held[i], state);
            if (Scan::FILLS || done + i < pushed) scan.push(state, leaf, done + i);
            if constexpr (!Plan::EXCLUSIVE) copy(held[i], state);
        }
        if constexpr (!Plan::REGROUPS) {
            // The first exclusive prefix of a leaf has none of its rows, and so ends with the last node.
            bool is_bare = Plan::EXCLUSIVE && done == 0 && !is_open;
            scan.for_each_node(leaf, [&](const State& stored, u32) {
                // A node that serves several prefixes is read only once.
                State read;
                if constexpr (HELD > 1) copy(read, stored);
                const State& node = HELD > 1 ? read : stored;
#pragma unroll
                for (u32 i = 0; i < HELD; i++) {
                    if (i == 0 && is_bare) copy(held[i], node);
                    else merge_before(scan.op, node, held[i]);
                }
                is_bare = false;
            });
        }
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            if (Scan::FILLS || done + i < count) scan.finish(held[i], leaf, done + i);
        }
        if constexpr (HELD == LEAF) break;
    }
}

// Gives the output of no rows to the places of a `share` that are in no segment. The thread takes one in so many `steps`.
template <class Op>
DEVICE void finish_uncovered(Op& op, const Results<Op>& results, const Positions& target, Sequence share, u32 own, u32 steps) {
    const Sequence covered = target.walk.covered();
    if (covered.first <= share.first && share.end <= covered.end) return;
#pragma unroll 1
    for (u64 place = share.first + own; place < share.end; place += steps) {
        if (covered.first <= place && place < covered.end) continue;
        typename Op::State spare, &state = working<OWN_STATE>(spare);
        op.identity(state);
        results.finish(op, state, target.at(place, 0), false);
    }
}

}  // namespace rs
