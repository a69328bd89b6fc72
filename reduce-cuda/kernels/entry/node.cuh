// The kernel that gives the state of one node of a longer sequence.

#pragma once

#include "collective/output_buffer.cuh"
#include "collective/sequence.cuh"
#include "entry/parameters.cuh"

#include "generated.cuh"

// Adds the index and the position of the node's first item to those that `push` gets.
struct Shifted : Op {
    u64 first_index, first_position;

    DEVICE Shifted(const Reducer* reducer, u64 index, u64 position)
        : Op(reducer), first_index(index), first_position(position) {}

    template <class... Cells>
    DEVICE void push(State& state, u64 index, u64 position, const Cells&... cells) {
        Op::push(state, first_index + index, first_position + position, cells...);
    }
};

struct NodeParameters {
    u64 len;
    // The items of each warp.
    u32 run;
    rs::GridScratch<Op::Node> scratch;
    Op::State* output;
    u32* fault;
    u64 first_index, first_position;
    rs::GridSlice slice;
};

extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce_node(OPERANDS, FIELDS_OF(NodeParameters)) {
    typedef rs::OutputBuffer<Op::State> OutputBuffer;
    Shifted op(&reducer, first_index, first_position);
    const auto finish = [&](Op::State& state, OutputBuffer& buffer) {
        if (rs::lane_id() == 0) rs::copy(buffer.value(), state);
        buffer.store(output);
    };
    rs::reduce_sequence<Plan, OutputBuffer>(op, input, rs::AtStart{}, len, run, slice.block<Plan>(),
                                            slice.blocks<Plan>(), scratch, fault, finish);
}
