// A fused reducer's state, in parts.
//
// `Op::push` works on a whole `State`. `Op` starts and merges three parts of it: the `Leaf` has the
// ordered members, `Kept` those that a thread keeps for all its items, and the `Node` both. `take`
// copies a part out of a state, and `put` copies it in. The remaining members are tallies.
//
// A part with all members has the type `State`, and has to be the very object that `take` and `put`
// are given, so that a large state is not copied.

namespace rs {

// A part with no members.
struct Nothing {};

template <class F> DEVICE void each(Nothing&, const Nothing&, F) {}

// `first` if it is a `T`, and else `second`.
template <class T, class First> DEVICE T& either(First& first, T& second) {
    if constexpr (is_same<First, T>) return first;
    else return second;
}

// A member that is `COUNT` counters, from the state's word `FIRST` on.
template <class Counter, u32 FIRST, u32 COUNT> struct Tally {};

template <class...> struct List {};

// What every `Op` has, and all that one with a single member needs beside its own functions.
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
// Shared memory has atomic additions for no more than 32 bits.
template <class T> DEVICE void accumulate(T* counter, T amount) {
    Wrapping<T> rest = amount;
#pragma unroll
    for (u32 word = 0; word < sizeof(T) / 4; word++) {
        const u32 low = u32(rest), sum = atomicAdd((u32*)counter + word, low) + low;
        if constexpr (sizeof(T) > 4) {
            rest = (rest >> 32) + (sum < low);
            if (rest << 32 * word << 32 == 0) return;
        }
    }
}

// A block has too few items for a carry. With its result unused, this is one fast instruction.
template <class T> DEVICE void increment(T* counter) { atomicAdd((u32*)counter, 1); }

}  // namespace rs
