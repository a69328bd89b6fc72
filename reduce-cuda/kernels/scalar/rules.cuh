// The rules by which threads change the counters that they share.
//
// A shared counter starts at zero, and is `read` once no thread changes it. A rule's `merge` joins two values that were read, and `onto`
// joins one with a counter of an ordinary state. If the rule `is_plain`, a shared counter is the same as an ordinary one that starts at zero.
//
// Blocks `publish` their values to a *total* in global memory. That has `PLANES` words, which lie so many words apart.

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

// The low half of a shared counter of 128 bits is signed. A sum that changes its sign then has no carry into the high half.
template <class T> DEVICE void accumulate(T* counter, T amount) {
    u32* words = (u32*)counter;
    if constexpr (sizeof(T) < 16) {
        accumulate_words<1>(words, amount);
    } else {
        const i64 low = i64(amount);
        const u32 first = u32(low), carry = atomicAdd(words, first) + first < first, second = u32(low >> 32) + carry;
        const u32 before = atomicAdd(words + 1, second), after = before + second, sign = u32(low >> 32);
        const bool overflows = i32((after ^ before) & (after ^ sign)) < 0;
        const u64 high = u64(amount >> 64) - u64(low >> 63);
        if (overflows || high != 0) accumulate_words<1>(words + 2, high + (overflows ? u64(low >> 63 | 1) : 0));
    }
}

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
    static constexpr u32 PLANES = 1;

    template <class Counter> static DEVICE bool is_plain(Counter) { return CHECKED || sizeof(Counter) < 16; }

    template <class Counter> static DEVICE Counter read(Counter shared) {
        if constexpr (CHECKED || sizeof(Counter) < 16) return shared;
        else return shared - (Counter(u64(shared) >> 63) << 64);
    }

    template <class Counter> static DEVICE Counter merge(u32& fault, Counter a, Counter b) {
        if constexpr (CHECKED) return checked_add(fault, a, b);
        else return a + b;
    }

    template <class Counter> static DEVICE Counter onto(u32& fault, Counter own, Counter shared) { return merge(fault, own, shared); }

    // Global memory adds 64 bits at once, so nothing waits for a carry.
    template <class Counter> static DEVICE void publish(u32& fault, Counter* total, u32, Counter sum) {
        if (sum == 0) return;
        if constexpr (CHECKED) checked_accumulate(fault, total, sum);
        else if constexpr (sizeof sum == sizeof(u64)) atomicAdd((u64*)total, u64(sum));
        else accumulate_words<1>((u32*)total, sum);
    }
};

// The counters are words, in which each field of so many `BITS` keeps the greatest unsigned value that it has been given.
//
// A shared word has the bits in `FLIPPED` inverted. That makes a maximum of a signed one or of a minimum, and with fields of one bit
// it makes an or of an and.
template <u32 BITS, u32 FLIPPED> struct Raises {
    // No atomic compares a part of a word, and blocks that swapped whole words would all wait for each other. So each field of a total
    // has a word of its own.
    static constexpr u32 PLANES = BITS == 1 ? 1 : 32 / BITS, FIELD = ~0u >> (32 - 32 / PLANES);

    static DEVICE bool is_plain(u32) { return FLIPPED == 0; }
    static DEVICE u32 read(u32 shared) { return shared; }
    static DEVICE u32 merge(u32&, u32 a, u32 b) { return greater(a, b); }
    static DEVICE u32 onto(u32&, u32 own, u32 shared) { return greater(own ^ FLIPPED, shared) ^ FLIPPED; }

    static DEVICE void publish(u32&, u32* total, u32 apart, u32 word) {
#pragma unroll
        for (u32 plane = 0; plane < PLANES; plane++) {
            if (const u32 field = word & FIELD << plane * BITS) raise(total + plane * apart, field);
        }
    }

    // Most values change nothing, and those cost only a read.
    template <class T> static DEVICE void update(T* cell, T value) {
        if constexpr (sizeof(T) < 4) {
            constexpr u32 OWN = (1 << 8 * sizeof(T)) - 1;
            const u32 bits = (u32(value) ^ FLIPPED) & OWN;
            if (is_news(bits, sizeof(T) == 1 ? *(volatile u8*)cell : *(volatile u16*)cell)) {
                const u32 before = u64(cell) & 3;
                raise_field((u32*)((u8*)cell - before), bits << 8 * before, OWN << 8 * before);
            }
        } else {
#pragma unroll
            for (u32 word = 0; word < sizeof(T) / 4; word++) {
                const u32 bits = u32(value >> 32 * word) ^ FLIPPED;
                if (is_news(bits, ((volatile u32*)cell)[word])) raise((u32*)cell + word, bits);
            }
        }
    }

private:
    static DEVICE u32 greater(u32 a, u32 b) {
        if constexpr (BITS == 1) return a | b;
        u32 fields = 0;
#pragma unroll
        for (u32 plane = 0; plane < PLANES; plane++) fields |= max(a & FIELD << plane * BITS, b & FIELD << plane * BITS);
        return fields;
    }

    static DEVICE bool is_news(u32 bits, u32 seen) { return BITS == 1 ? (bits & ~seen) != 0 : bits > seen; }

    // Raises a word that has no other field.
    static DEVICE void raise(u32* word, u32 bits) {
        if constexpr (BITS == 1) atomicOr(word, bits);
        else atomicMax(word, bits);
    }

    static DEVICE void raise_field(u32* word, u32 bits, u32 field) {
        if constexpr (BITS == 1) return raise(word, bits);
        u32 seen = *(volatile u32*)word;
        const auto swap = [&] {
            const u32 raised = (seen & ~field) | bits, found = atomicCAS(word, seen, raised);
            seen = found == seen ? raised : found;
        };
        // A warp does not wait for lanes that are in a loop over an atomic, and then runs all later code in parts. So the loop is a last resort.
        if (bits > (seen & field)) swap();
        if (bits <= (seen & field)) return;
        swap();
        if (bits > (seen & field)) swap();
        while (bits > (seen & field)) swap();
    }
};

// Returns the value of a total whose planes lie so many words `apart`.
template <class Rule, class Counter> DEVICE Counter read_total(const Counter* total, u32 apart) {
    Counter value = *total;
    if constexpr (Rule::PLANES > 1) {
#pragma unroll
        for (u32 plane = 1; plane < Rule::PLANES; plane++) value |= total[plane * apart];
    }
    return value;
}

template <class Rule, class Counter> DEVICE void clear_total(Counter* total, u32 apart) {
#pragma unroll
    for (u32 plane = 0; plane < Rule::PLANES; plane++) total[plane * apart] = 0;
}

}  // namespace rs
