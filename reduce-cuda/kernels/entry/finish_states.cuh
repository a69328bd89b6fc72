// The kernel that finishes the states which other kernels have left in global memory, member by member.

#pragma once

#include "collective/grid.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"

#include "generated.cuh"

struct FinishStatesParameters {
    rs::Results<Op> results;
    // The word in which those kernels have reported any fault.
    const u8* fault;
    Op::State* states;
    u64 count;
    // Whether each group has rows. Those flags lie `pitch` bytes apart.
    const bool* has_rows;
    u64 pitch;
    rs::GridSlice slice;
};

extern "C" __global__ void finish_states(OPERANDS, FIELDS_OF(FinishStatesParameters)) {
    const u64 group = u64(slice.first_block + blockIdx.x) * blockDim.x + threadIdx.x;
    if (group < sizeof(u32) && fault[group] != 0) ((volatile u8*)results.status.fault)[group] = fault[group];
    // After an error, some states are unset.
    if (group >= count || *(const u32*)fault != 0 || results.status.has_bad_integers()) return;
    Op op(&reducer);
    results.finish(op, states[group], group, has_rows[group * pitch]);
    results.close(op);
}
