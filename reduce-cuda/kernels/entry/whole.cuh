// The kernel that reduces a whole array.

#pragma once

#include "collective/output_buffer.cuh"
#include "collective/sequence.cuh"
#include "entry/parameters.cuh"
#include "load/chain.cuh"

#include "generated.cuh"

struct WholeParameters {
    u64 len;
    // The items of each warp.
    u32 run;
    rs::GridScratch<Op::Node> scratch;
    // The output goes to `host_result`, or to `output` if that is null. Neither is written after a fault of
    // the root's warp.
    u64* host_result;
    Op::Output* output;
    u32* fault;
    // Where the arrays lie, if `Plan::CHAINED`.
    rs::Stretches stretches;
    rs::GridSlice slice;
};

extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce(OPERANDS, FIELDS_OF(WholeParameters)) {
    typedef rs::OutputBuffer<Op::Output> OutputBuffer;
    Op op(&reducer);
    const auto finish = [&](Op::State& state, OutputBuffer& buffer) {
        bool is_empty = false;
        if (!Op::FINISH_COPIES && rs::lane_id() == 0 && op.fault == rs::NO_FAULT) {
            is_empty = op.is_empty(state, true);
            if (is_empty) rs::publish_fault(rs::EMPTY, fault);
            if (!is_empty) op.finish(buffer.value(), state);
        }
        if (__any_sync(rs::ALL_LANES, is_empty || op.fault != rs::NO_FAULT)) return;
        const OutputBuffer& finished = Op::FINISH_COPIES ? (const OutputBuffer&)state : buffer;
        if (host_result) finished.store_host_result(host_result);
        else finished.store(output);
    };
    const auto locate = [&](const Op::Input& input, u64 first) {
        if constexpr (Plan::CHAINED) return stretches(input, first);
        else return rs::AtStart{}(input, first);
    };
    rs::reduce_sequence<Plan, OutputBuffer>(op, input, locate, len, run, slice.block<Plan>(),
                                            slice.blocks<Plan>(), scratch, fault, finish);
}
