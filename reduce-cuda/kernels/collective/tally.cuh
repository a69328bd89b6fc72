// Tallies are the members that threads update together, first in a block's shared memory, then in `totals`.
//
// A copy and each plane of the totals have the layout of a `State`, of which only the tallies are used. `totals` is zero between grids.

#pragma once

#include "scalar/indices.cuh"
#include "scalar/parts.cuh"
#include "scalar/rules.cuh"

namespace rs {

template <class Op, class Plan, class List = typename Op::Tallied> struct Tallies;

template <class Op, class Plan, class... Members> struct Tallies<Op, Plan, List<Members...>> {
    typedef typename Op::State State;

    // The lanes of a warp add to different copies, so that equal items do not wait for each other.
    // An odd stride puts one counter of each copy in a bank of its own.
    static constexpr u32 COPIES = Plan::TALLY_COPIES, STRIDE = sizeof(State) / 4 | 1;

    static constexpr bool EXIST = sizeof...(Members) > 0;

    struct alignas(16) Storage {
        u32 words[EXIST ? COPIES * STRIDE : 1];
    };

    // Clears the block's tallies. Every thread of the block calls this before its first `push`.
    static DEVICE void start(Op& op, Storage& storage) {
        for (u32 i = threadIdx.x; i < COPIES * STRIDE; i += Plan::WARPS * WARP) storage.words[i] = 0;
        op.tallies = (State*)(storage.words + threadIdx.x % COPIES * STRIDE);
        __syncthreads();
    }

    // Adds the block's tallies to `totals`. Every thread calls this after its last `push`, and a barrier
    // has to follow.
    static DEVICE void flush(Op& op, const Storage& storage, u32* totals) {
        __syncthreads();
        (flush(Members{}, op.fault, storage, totals), ...);
    }

    // Returns the state of the whole input, and clears `totals`. The warp with the root in lane 0
    // calls this.
    static DEVICE State& collect(Op& op, Storage& storage, u32* totals, typename Op::Node& root) {
        State& state = *(State*)storage.words;
        if (lane_id() == 0) {
            op.start_tallies(state);
            op.put(state, root);
        }
        __syncwarp();
        (drain(Members{}, op.fault, totals, storage), ...);
        // Once the host has its result, a kernel on another stream may use the totals.
        __threadfence();
        __syncwarp();
        return state;
    }

private:
    template <class Counter, u32 FIRST, u32 COUNT, class Rule>
    static DEVICE void flush(Tally<Counter, FIRST, COUNT, Rule>, u32& fault, const Storage& storage,
                             u32* totals) {
        constexpr u32 WORDS = sizeof(Counter) / 4;
#pragma unroll 1
        for (u32 i = threadIdx.x; i < COUNT; i += Plan::WARPS * WARP) {
            Counter sum = 0;
#pragma unroll 4
            for (u32 copy = 0; copy < COPIES; copy++) {
                const u32* words = storage.words + copy * STRIDE + FIRST + i * WORDS;
                Wrapping<Counter> count = 0;
#pragma unroll
                for (u32 word = 0; word < WORDS; word++) count += Wrapping<Counter>(words[word]) << 32 * word;
                sum = Rule::merge(fault, sum, Rule::read(Counter(count)));
            }
            Rule::publish(fault, (Counter*)(totals + FIRST) + i, sizeof(State) / 4, sum);
        }
    }

    template <class Counter, u32 FIRST, u32 COUNT, class Rule>
    static DEVICE void drain(Tally<Counter, FIRST, COUNT, Rule>, u32& fault, u32* totals, Storage& storage) {
        Counter *from = (Counter*)(totals + FIRST), *to = (Counter*)(storage.words + FIRST);
#pragma unroll 8
        for (u32 i = lane_id(); i < COUNT; i += WARP) to[i] = Rule::onto(fault, to[i], read_total<Rule>(from + i, sizeof(State) / 4));
        for (u32 i = lane_id(); i < COUNT; i += WARP) clear_total<Rule>(from + i, sizeof(State) / 4);
    }
};

}  // namespace rs
