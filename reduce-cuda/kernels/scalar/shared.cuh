// The shared memory that a launch asks for, which may be more than a kernel can declare.

#pragma once

#include "scalar/hardware.cuh"
#include "scalar/types.cuh"

namespace rs {

extern __shared__ __align__(128) u8 dynamic_shared[];

// Returns the block's `T`, for which the launch has asked for so many `BYTES`.
template <class T, u32 BYTES> DEVICE T& shared_as() {
    static_assert(sizeof(T) <= BYTES);
    return *(T*)dynamic_shared;
}

}  // namespace rs
