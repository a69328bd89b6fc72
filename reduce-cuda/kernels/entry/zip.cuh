// The kernel that copies the items of an array into a member of larger ones. It knows no types.

#pragma once

#include "entry/parameters.cuh"
#include "scalar/hardware.cuh"
#include "scalar/types.cuh"

struct SpreadParameters {
    const void* from;
    void* to;
    // An item is so many words of `bytes`, which are 1 or 4. Each goes `pitch` words after the one before.
    u64 len;
    u32 bytes, words, pitch;
};

extern "C" __global__ void spread(FIELDS_OF(SpreadParameters)) {
    const u64 item = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    for (u32 word = 0; item < len && word < words; word++) {
        if (bytes == 4) ((u32*)to)[item * pitch + word] = ((const u32*)from)[item * words + word];
        else ((u8*)to)[item * pitch + word] = ((const u8*)from)[item * words + word];
    }
}
