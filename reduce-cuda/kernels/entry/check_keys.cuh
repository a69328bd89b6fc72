// The kernel that checks the keys of rows that have a mask. Only a row that the mask keeps needs a valid key.

#pragma once

#include "entry/parameters.cuh"
#include "entry/status.cuh"
#include "scalar/data.cuh"

#include "generated.cuh"

template <class... Columns> DEVICE bool is_masked(Op& op, const rs::Input<Columns...>& input, u64 row) {
    return op.is_masked(row, row, input.Columns::items[row]...);
}

struct CheckKeysParameters {
    const Key* __restrict__ keys;
    // There are `len` keys, which have to be below `count`.
    u64 len, count;
    rs::Status status;
};

extern "C" __global__ void check_keys(OPERANDS, FIELDS_OF(CheckKeysParameters)) {
    Op op(&reducer);
    const u64 threads = u64(gridDim.x) * blockDim.x;
    u64 first_bad = len;
#pragma unroll 8
    for (u64 row = u64(blockIdx.x) * blockDim.x + threadIdx.x; row < len; row += threads) {
        if (rs::natural(keys[row]) >= count && !is_masked(op, input, row)) first_bad = rs::min(first_bad, row);
    }
    if (first_bad < len) status.report(&rs::FirstErrors::bad_key, first_bad);
}
