// Copies of words from global to shared memory, which a warp starts and later waits for.

#pragma once

#include "scalar/hardware.cuh"
#include "scalar/indices.cuh"

namespace rs {

DEVICE void start_copy(uint4* to_shared, const uint4* from_global) {
#ifdef HAS_SM_80
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;"
                 ::"r"(u32(__cvta_generic_to_shared(to_shared))), "l"(from_global) : "memory");
#else
    *to_shared = __ldg(from_global);
#endif
}

// Copies a narrower word. One of fewer than 4 bytes goes through a register.
template <class Word> DEVICE void start_copy(Word* to_shared, const Word* from_global) {
#ifdef HAS_SM_80
    if constexpr (sizeof(Word) >= 4) {
        asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2;"
                     ::"r"(u32(__cvta_generic_to_shared(to_shared))), "l"(from_global), "n"(sizeof(Word))
                     : "memory");
        return;
    }
#endif
    *to_shared = *from_global;
}

DEVICE void prefetch_line(const void* global) { asm volatile("prefetch.global.L2 [%0];" ::"l"(global)); }

// The copy of a word that may reach past the input. Each lane holds one of its bytes until it is needed.
// `cp.async` can stop short too, but compute-sanitizer reports that as a read of the whole word.
struct PartialCopy {
    u32 byte;

    // Reads the first `bytes` of the word. Zeros stand for the rest.
    DEVICE void start(const uint4* from_global, u32 bytes) {
        byte = 0;
        if (lane_id() < bytes) byte = __ldg((const u8*)from_global + lane_id());
    }

    DEVICE void end(uint4* to_shared) const {
        if (lane_id() < sizeof(uint4)) ((u8*)to_shared)[lane_id()] = byte;
    }
};

// Waits for the copies of the whole warp.
DEVICE void await_copies() {
#ifdef HAS_SM_80
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncwarp();
}

}  // namespace rs
