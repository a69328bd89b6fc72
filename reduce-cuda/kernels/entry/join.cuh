// The kernel that copies the parts of arrays together. It knows no types.

#pragma once

#include "entry/parameters.cuh"
#include "scalar/hardware.cuh"
#include "scalar/types.cuh"

namespace rs {

struct Copy {
    u64 from, to, bytes;

    // The block reads a batch of words before it writes any, and so waits once for them.
    template <class Word> DEVICE void run() const {
        constexpr u32 BATCH = 8;
        const u32 words = bytes / sizeof(Word);
#pragma unroll 1
        for (u32 first = threadIdx.x; first < words; first += BATCH * blockDim.x) {
            Word batch[BATCH];
#pragma unroll
            for (u32 i = 0; i < BATCH; i++) batch[i] = ((const Word*)from)[first + i * blockDim.x < words ? first + i * blockDim.x : first];
#pragma unroll
            for (u32 i = 0; i < BATCH; i++) {
                if (first + i * blockDim.x < words) ((Word*)to)[first + i * blockDim.x] = batch[i];
            }
        }
    }
};

}  // namespace rs

struct JoinParameters {
    // Each block has one.
    const rs::Copy* copies;
};

extern "C" __global__ void join_parts(FIELDS_OF(JoinParameters)) {
    const rs::Copy copy = copies[blockIdx.x];
    const u64 all = copy.from | copy.to | copy.bytes;
    if (all % 16 == 0) copy.run<uint4>();
    else if (all % 4 == 0) copy.run<u32>();
    else if (all % 2 == 0) copy.run<u16>();
    else copy.run<u8>();
}
