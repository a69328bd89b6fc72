// The kernel that gives the states of a batch of consecutive nodes of a longer sequence. Each node has blocks of its own.

#pragma once

#include "collective/output_buffer.cuh"
#include "collective/sequence.cuh"
#include "entry/parameters.cuh"

#include "generated.cuh"

// Adds the index of the node's first item and the position of the batch's to those that `push` gets.
struct Shifted : Op {
    u64 first_index, first_position;

    DEVICE Shifted(const Reducer* reducer, u64 index, u64 position)
        : Op(reducer), first_index(index), first_position(position) {}

    template <class... Cells>
    DEVICE void push(State& state, u64 index, u64 position, const Cells&... cells) {
        Op::push(state, first_index + index, first_position + position, cells...);
    }
};

namespace rs {

struct Batch {
    static constexpr u32 NODES = 32;

    // The rows and the blocks of the batch before each node, and before the next. Past the last node, those are all.
    u64 rows[NODES + 1];
    u32 blocks[NODES + 1];
};

}  // namespace rs

struct NodeParameters {
    rs::Batch batch;
    // The items of each warp.
    u32 run;
    // Each block has two nodes and a ticket of the scratch, and each node of the batch so many words of the totals.
    rs::GridScratch<Op::Node> scratch;
    u32 total_words;
    Op::State* outputs;
    u32* fault;
    u64 first_index, first_position;
    rs::GridSlice slice;
};

extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce_node(OPERANDS, FIELDS_OF(NodeParameters)) {
    typedef rs::OutputBuffer<Op::State> OutputBuffer;
    const u32 block = slice.block<Plan>();
    u32 number = 0;
#pragma unroll
    for (u32 step = rs::Batch::NODES / 2; step > 0; step /= 2) number += batch.blocks[number + step] <= block ? step : 0;
    const u64 start = batch.rows[number];
    const u32 first_block = batch.blocks[number];
    scratch.nodes += 2 * u64(first_block);
    scratch.tickets += first_block;
    scratch.totals += number * total_words;

    Shifted op(&reducer, first_index + start, first_position);
    const auto locate = [&](const Op::Input& input, u64) { return rs::InputAt(input, start); };
    const auto finish = [&](Op::State& state, OutputBuffer& buffer) {
        if (rs::lane_id() == 0) rs::copy(buffer.value(), state);
        buffer.store(outputs + number);
    };
    rs::reduce_sequence<Plan, OutputBuffer>(op, input, locate, batch.rows[number + 1] - start, run, block - first_block,
                                            batch.blocks[number + 1] - first_block, scratch, fault, finish);
}
