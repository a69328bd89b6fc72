// How the root's warp writes a result out of the kernel.
//
// The host learns of a kernel's end 2 µs after its last write. So a *host result* goes to mapped host
// memory, each word beside a mark in one store of 64 bits, and the host watches for the marks.

#pragma once

#include "scalar/indices.cuh"

namespace rs {

// Holds a value in shared memory. From there a warp writes it to the host in few transfers, where one
// thread would take a transfer for each scalar.
template <class T> struct OutputBuffer {
    static constexpr u32 WORDS = (sizeof(T) + 3) / 4;

    alignas(T) alignas(u32) u8 bytes[4 * WORDS];

    DEVICE T& value() { return *(T*)bytes; }

    // Writes the value as a host result. All lanes call this, after lane 0 has set the value.
    DEVICE void store_host_result(u64* words) const {
        __syncwarp();
        for (u32 i = lane_id(); i < WORDS; i += WARP) {
            const u64 marked = u64(1) << 32 | chunk<u32>(i);
            asm volatile("st.relaxed.sys.global.u64 [%0], %1;" ::"l"(words + i), "l"(marked) : "memory");
        }
    }

    // Writes the value as it is. All lanes call this, after lane 0 has set the value.
    DEVICE void store(T* place) const {
        __syncwarp();
        if constexpr (alignof(T) < sizeof(u32)) store_chunks((u8*)place);
        else store_chunks((u32*)place);
    }

private:
    template <class Chunk> DEVICE Chunk chunk(u32 number) const { return ((const Chunk*)bytes)[number]; }

    template <class Chunk> DEVICE void store_chunks(Chunk* place) const {
        for (u32 i = lane_id(); i < sizeof(T) / sizeof(Chunk); i += WARP) place[i] = chunk<Chunk>(i);
    }
};

}  // namespace rs
