// A fused reducer's state, in parts.
//
// `Op::push` works on a whole `State`. `Op` starts and merges three parts of it: the `Leaf` has the
// ordered members, `Kept` those that a thread keeps for all its items, and the `Node` both. `take`
// copies a part out of a state, and `put` copies it in. The remaining members are tallies.
//
// A part with all members has the type `State`, and has to be the very object that `take` and `put`
// are given, so that a large state is not copied.

#pragma once

#include "scalar/data.cuh"
#include "scalar/primitives.cuh"

namespace rs {

// A part with no members.
struct Nothing {};

template <class F> DEVICE void each(Nothing&, const Nothing&, F) {}

// Returns `first` if it is a `T`, and else `second`.
template <class T, class First> DEVICE T& either(First& first, T& second) {
    if constexpr (is_same<First, T>) return first;
    else return second;
}

// A member that is `COUNT` counters, from the state's word `FIRST` on. If they are `CHECKED`, an
// overflow is a fault.
template <class Counter, u32 FIRST, u32 COUNT, bool CHECKED> struct Tally {};

template <class...> struct List {};

// The base of every `Op`. An `Op` with a single member needs only this beside its own functions.
template <class State> struct Parts {
    typedef List<> Tallied;

    DEVICE void identity(Nothing&) {}
    DEVICE void merge(Nothing&, Nothing&) {}
    DEVICE void take(Nothing&, const State&) {}
    DEVICE void put(State&, const Nothing&) {}
    DEVICE void take(State&, const State&) {}
    DEVICE void put(State&, const State&) {}
};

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

}  // namespace rs
