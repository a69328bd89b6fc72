// The kernel that copies a member of the items of one array into those of another. It knows no types.

#pragma once

#include "entry/parameters.cuh"
#include "load/view.cuh"

struct SpreadParameters {
    const void* from;
    void* to;
    // A member is so many words of `bytes`, which are 1 or 4. In each array, it lies a pitch of words after the one before.
    u64 len;
    rs::Divisor words;
    u32 bytes, from_pitch, to_pitch;
};

extern "C" __global__ void spread(FIELDS_OF(SpreadParameters)) {
#pragma unroll 4
    for (u64 word = u64(blockIdx.x) * blockDim.x + threadIdx.x; word < len * words.value; word += gridDim.x * u64(blockDim.x)) {
        u64 item = word;
        const u64 within = words.divide(item), source = item * from_pitch + within, target = item * to_pitch + within;
        if (bytes == 4) ((u32*)to)[target] = __ldg((const u32*)from + source);
        else ((u8*)to)[target] = __ldg((const u8*)from + source);
    }
}
