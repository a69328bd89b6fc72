// The rules by which threads change the counters that they share.
//
// A shared counter starts at zero. A rule's `merge` joins two such counters, and `onto` joins one with a counter of an ordinary state.

#pragma once

#include "scalar/checked.cuh"
#include "scalar/primitives.cuh"

namespace rs {

// Adds to a counter that other threads add to, one word at a time, as far as there is a carry.
// Shared memory has atomic additions for no more than 32 bits. The counter's words lie `STRIDE` apart.
template <u32 STRIDE, class T> DEVICE void accumulate_words(u32* counter, T amount) {
    Wrapping<T> rest = amount;
#pragma unroll
    for (u32 word = 0; word < sizeof(T) / 4; word++) {
        const u32 low = u32(rest), sum = atomicAdd(counter + word * STRIDE, low) + low;
        if constexpr (sizeof(T) > 4) {
            rest = (rest >> 32) + (sum < low);
            if (rest << 32 * word << 32 == 0) return;
        }
    }
}

template <class T> DEVICE void accumulate(T* counter, T amount) { accumulate_words<1>((u32*)counter, amount); }

// Adds to a shared counter as `accumulate` does, and records an overflow as a fault.
// Only the top word can show one.
template <class T> DEVICE void checked_accumulate(u32& fault, T* counter, T amount) {
    constexpr u32 TOP = sizeof(T) / 4 - 1;
    i64 carry = 0;
#pragma unroll
    for (u32 word = 0; word < TOP; word++) {
        const i64 part = u32(amount >> 32 * word) + carry;
        carry = (atomicAdd((u32*)counter + word, u32(part)) + part) >> 32;
    }
    const auto extend = [](u32 word) { return is_signed<T> ? i64(i32(word)) : i64(word); };
    const i64 part = extend(u32(amount >> 32 * TOP)) + carry;
    const i64 top = extend(atomicAdd((u32*)counter + TOP, u32(part))) + part;
    if (top != extend(u32(top))) record(fault, PANIC);
}

// Adds 1 to a counter in shared memory. A block has too few items for a carry, and with its result unused,
// the addition is one fast instruction.
template <class T> DEVICE void increment(T* counter) { atomicAdd((u32*)counter, 1); }

// The counters are added to. If they are `CHECKED`, an overflow is a fault.
template <bool CHECKED> struct Adds {
    template <class Counter> static DEVICE Counter merge(u32& fault, Counter a, Counter b) {
        if constexpr (CHECKED) return checked_add(fault, a, b);
        else return a + b;
    }

    template <class Counter> static DEVICE Counter onto(u32& fault, Counter own, Counter shared) { return merge(fault, own, shared); }

    // Merges a counter into one in global memory. That adds 64 bits at once, so nothing waits for a carry.
    template <class Counter> static DEVICE void publish(u32& fault, Counter* total, Counter sum) {
        if (sum == 0) return;
        if constexpr (CHECKED) checked_accumulate(fault, total, sum);
        else if constexpr (sizeof sum == sizeof(u64)) atomicAdd((u64*)total, u64(sum));
        else accumulate(total, sum);
    }
};

// The counters are words, in which each field of so many `BITS` keeps the greatest unsigned value that it has been given.
//
// A shared word has the bits in `FLIPPED` inverted. That makes a maximum of a signed one or of a minimum, and with fields of one bit
// it makes an or of an and.
template <u32 BITS, u32 FLIPPED> struct Raises {
    static DEVICE u32 merge(u32&, u32 a, u32 b) { return greater(a, b); }
    static DEVICE u32 onto(u32&, u32 own, u32 shared) { return greater(own ^ FLIPPED, shared) ^ FLIPPED; }
    static DEVICE void publish(u32&, u32* total, u32 word) { raise(total, word); }

    template <class T> static DEVICE void update(T* cell, T value) {
        if constexpr (sizeof(T) < 4) {
            const u32 before = u64(cell) & 3, bits = (u32(value) ^ FLIPPED) & ((1 << 8 * sizeof(T)) - 1);
            raise((u32*)((u8*)cell - before), bits << 8 * before);
        } else {
#pragma unroll
            for (u32 word = 0; word < sizeof(T) / 4; word++) raise((u32*)cell + word, u32(value >> 32 * word) ^ FLIPPED);
        }
    }

private:
    static DEVICE u32 greater(u32 a, u32 b) {
        if constexpr (BITS == 1) return a | b;
        u32 fields = 0;
#pragma unroll
        for (u32 first = 0; first < 32; first += BITS) {
            const u32 field = ~0u >> (32 - BITS) << first;
            fields |= (a & field) > (b & field) ? a & field : b & field;
        }
        return fields;
    }

    // Most values change nothing, and those cost only a read.
    static DEVICE void raise(u32* word, u32 bits) {
        for (u32 seen = *(volatile u32*)word, wanted; (wanted = greater(seen, bits)) != seen;) {
            const u32 found = atomicCAS(word, seen, wanted);
            seen = found == seen ? wanted : found;
        }
    }
};

}  // namespace rs
