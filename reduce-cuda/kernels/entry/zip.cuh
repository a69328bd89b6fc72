// The kernel that copies the items of an array into a member of larger ones. It knows no types.

#pragma once

#include "entry/parameters.cuh"
#include "load/view.cuh"

struct SpreadParameters {
    const void* from;
    void* to;
    // An item is so many words of `bytes`, which are 1 or 4. Each goes `pitch` words after the one before.
    u64 len;
    rs::Divisor words;
    u32 bytes, pitch;
};

extern "C" __global__ void spread(FIELDS_OF(SpreadParameters)) {
#pragma unroll 4
    for (u64 word = u64(blockIdx.x) * blockDim.x + threadIdx.x; word < len * words.value; word += gridDim.x * u64(blockDim.x)) {
        u64 item = word;
        const u64 within = words.divide(item), place = item * pitch + within;
        if (bytes == 4) ((u32*)to)[place] = __ldg((const u32*)from + word);
        else ((u8*)to)[place] = __ldg((const u8*)from + word);
    }
}
