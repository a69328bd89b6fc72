// Copies of 16 bytes from global to shared memory, which a warp starts and later waits for.

namespace rs {

DEVICE void start_copy(uint4* to_shared, const uint4* from_global) {
#ifdef HAS_SM_80
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;"
                 ::"r"(u32(__cvta_generic_to_shared(to_shared))), "l"(from_global) : "memory");
#else
    *to_shared = __ldg(from_global);
#endif
}

// The same for only the word's first bytes, with zeros for the rest. No byte past an input is read.
DEVICE void start_copy(uint4* to_shared, const uint4* from_global, u32 bytes) {
#ifdef HAS_SM_80
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
                 ::"r"(u32(__cvta_generic_to_shared(to_shared))), "l"(from_global), "r"(bytes) : "memory");
#else
    *to_shared = bytes == sizeof(uint4) ? __ldg(from_global) : uint4{};
#pragma unroll 1
    for (u32 i = 0; i < bytes % sizeof(uint4); i++) ((u8*)to_shared)[i] = __ldg((const u8*)from_global + i);
#endif
}

// Waits for the copies of the whole warp.
DEVICE void await_copies() {
#ifdef HAS_SM_80
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncwarp();
}

}  // namespace rs
