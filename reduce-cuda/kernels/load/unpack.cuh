// Turns the words in a lane's registers into its items.

#pragma once

#include "scalar/hardware.cuh"
#include "scalar/types.cuh"

namespace rs {

// Moves the quarters down by `COUNT`. As plain assignments, its three instances would become twice as many
// selections.
template <u32 COUNT, u32 N> DEVICE void drop_quarters(u32 (&q)[N]) {
#pragma unroll
    for (u32 i = 0; i < N - 3; i++) asm volatile("mov.b32 %0, %1;" : "=r"(q[i]) : "r"(q[i + COUNT]));
}

// Drops the first `skew` bytes, which are fewer than a word's and a multiple of `ALIGN`. Registers have no
// run-time index, so each count of whole quarters has code of its own.
template <u32 ALIGN, u32 N> DEVICE void straighten(u32 (&q)[N], u32 skew) {
    if (skew / 4 == 2) drop_quarters<2>(q);
    else if (ALIGN < 8 && skew / 4 == 1) drop_quarters<1>(q);
    else if (ALIGN < 8 && skew / 4 == 3) drop_quarters<3>(q);
    if constexpr (ALIGN < 4) {
#pragma unroll
        for (u32 i = 0; i < N - 4; i++) q[i] = __funnelshift_r(q[i], q[i + 1], skew % 4 * 8);
    }
}

// Extracts a byte by a dot product, which leaves the integer unit to the reducer. A shift and a mask would
// fill that unit.
DEVICE u8 byte_of(u32 quarter, u32 number) {
    u32 byte;
    asm("dp4a.u32.u32 %0, %1, %2, 0;" : "=r"(byte) : "r"(quarter), "r"(1u << 8 * number));
    __builtin_assume(byte < 256);
    return byte;
}

// If the words are `SKEWED`, there is one more word than the items fill, and the items start
// at the byte `skew`.
template <bool SKEWED, class Item, u32 ITEMS, u32 WORDS>
DEVICE void unpack(Item (&items)[ITEMS], const uint4 (&words)[WORDS], u32 skew) {
    u32 quarters[4 * WORDS];
    memcpy(quarters, words, sizeof words);
    if constexpr (SKEWED) straighten<alignof(Item)>(quarters, skew);
    if constexpr (is_same<Item, u8>) {
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) items[i] = byte_of(quarters[i / 4], i % 4);
    } else {
        memcpy(items, quarters, sizeof items);
    }
}

}  // namespace rs
