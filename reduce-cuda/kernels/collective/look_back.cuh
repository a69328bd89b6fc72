// How the pieces of one sequence hand their nodes to the later ones, within a grid.
//
// With a radix of `1 << BITS`, a piece publishes the largest node of a power of the radix of pieces that ends
// with it. It waits only for the nodes within that one, so the pieces form no long chain. A later piece rebuilds
// any other node from a few of those.
//
// A piece waits only for earlier ones, which have taken earlier tickets. Those are running or have ended,
// whatever order the blocks start in. So no grid can hang.

#pragma once

#include "collective/thread.cuh"
#include "scalar/data.cuh"

namespace rs {

template <class Op, u32 BITS> struct LookBack {
    typedef typename Op::State State;
    static constexpr u32 RADIX = 1 << BITS;

    // Each part of a node shares a word with a mark, so no fence is needed. All words start as zero.
    static constexpr u32 PART = sizeof(State) % 4 ? sizeof(State) & -sizeof(State) : 4;
    static constexpr u32 WORDS = sizeof(State) / PART, UNROLLED = WORDS > 64 ? 1 : WORDS;

    // The words of the sequence's first piece. Those of each next piece lie `step` nodes on.
    volatile u64* words;
    u32 step;

    // Publishes what ends with this piece, given the piece's own `node`.
    DEVICE void publish(Op& op, u32 piece, State& node) const {
#pragma unroll 1
        for (u32 size = 1; ((piece + 1) & (size * RADIX - 1)) == 0; size *= RADIX) {
            State nodes[RADIX];
            await(nodes, piece + 1 - size * RADIX, size, RADIX - 1);
            copy(nodes[RADIX - 1], node);
            thread_reduce(op, nodes, RADIX);
            copy(node, nodes[0]);
        }
        op.drop_after_fault(node);
#pragma unroll UNROLLED
        for (u32 word = 0; word < WORDS; word++) {
            u32 part = 0;
            memcpy(&part, (const u8*)&node + word * PART, PART);
            words[u64(piece) * step * WORDS + word] = u64(1) << 32 | part;
        }
    }

    // Gives the node of `1 << level` pieces before `piece`, which has that bit set.
    DEVICE void gather(Op& op, u32 piece, u32 level, State& node) const {
        State nodes[RADIX / 2];
        const u32 count = 1 << level % BITS;
        await(nodes, (piece >> level ^ 1) << level, 1 << level / BITS * BITS, count);
        thread_reduce(op, nodes, count);
        copy(node, nodes[0]);
    }

private:
    // Waits for `count` nodes of `size` pieces each, from the piece `first` on. All reads go out together.
    template <u32 N> DEVICE void await(State (&nodes)[N], u32 first, u32 size, u32 count) const {
        while (true) {
            u32 marks = 1;
#pragma unroll
            for (u32 i = 0; i < N; i++) {
                const volatile u64* from = words + u64(first + min(i + 1, count) * size - 1) * step * WORDS;
#pragma unroll UNROLLED
                for (u32 word = 0; word < WORDS; word++) {
                    const u64 marked = from[word];
                    marks &= marked >> 32;
                    memcpy((u8*)&nodes[i] + word * PART, &marked, PART);
                }
            }
            if (marks) return;
            __nanosleep(100);
        }
    }
};

}  // namespace rs
