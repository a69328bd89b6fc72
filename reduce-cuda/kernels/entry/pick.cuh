// The kernel that reads the key of each group, from one of its rows.

#pragma once

#include "collective/grid.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "load/slots.cuh"

#include "generated.cuh"

namespace rs {

// An array of unsigned integers of 4 or 8 bytes.
struct Numbers {
    const void* address;
    u64 bytes;

    DEVICE u64 operator[](u64 i) const { return bytes == 4 ? ((const u32*)address)[i] : ((const u64*)address)[i]; }
};

}  // namespace rs

struct PickRowsParameters {
    rs::Status status;
    rs::Numbers positions;
    u64 count;
    // Gets the first `Plan::PICKED_BYTES` of each output.
    void* outputs;
    rs::GridSlice slice;
};

extern "C" __global__ void pick_rows(OPERANDS, FIELDS_OF(PickRowsParameters)) {
    using namespace rs;
    typedef WordOf<alignof(Op::Output) < 8 ? alignof(Op::Output) : 8>::Word Word;
    constexpr u32 WORDS = Plan::PICKED_BYTES / sizeof(Word);
    const u64 number = u64(slice.block<Plan>()) * blockDim.x + threadIdx.x;
    if (number >= count) return;
    Op op(&reducer);
    Op::State state;
    Op::Output output;
    const u64 position = positions[number];
    op.identity(state);
    push_row(op, state, input, position, position);
    if (op.fault != NO_FAULT) return Results<Op>{nullptr, status}.close(op);
    op.finish(output, state);
#pragma unroll
    for (u32 i = 0; i < WORDS; i++) memcpy((Word*)outputs + number * WORDS + i, (const Word*)&output + i, sizeof(Word));
}
