// The kernel that finishes the states which other kernels have left in global memory, member by member.

#pragma once

#include "collective/grid.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"

#include "generated.cuh"

struct FinishStatesParameters {
    rs::Results<Op> results;
    Op::State* states;
    u64 count;
    // Whether each group has rows. Those flags lie `pitch` bytes apart.
    const bool* has_rows;
    u64 pitch;
    rs::GridSlice slice;
};

extern "C" __global__ void finish_states(OPERANDS, FIELDS_OF(FinishStatesParameters)) {
    // After an error, some states are unset.
    if (__syncthreads_or(threadIdx.x == 0 && (results.status.has_bad_integers() || *(volatile u32*)results.status.fault))) return;
    const u64 group = u64(slice.first_block + blockIdx.x) * blockDim.x + threadIdx.x;
    if (group >= count) return;
    Op op(&reducer);
    results.finish(op, states[group], group, has_rows[group * pitch]);
    results.close(op);
}
