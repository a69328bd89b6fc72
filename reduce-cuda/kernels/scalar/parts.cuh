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

// A member that is `COUNT` counters, from the state's word `FIRST` on, and changes by one of `rules.cuh`.
template <class Counter, u32 FIRST, u32 COUNT, class Rule> struct Tally {};

template <class...> struct List {};

// The base of every `Op`. An `Op` with a single member needs only this beside its own functions.
template <class State> struct Parts {
    typedef List<> Tallied;
    // The most planes of any tally's rule.
    static constexpr u32 PLANES = 1;
    // Whether the state is all tallies, and its bytes are those of the output.
    static constexpr bool FINISH_COPIES = false;

    DEVICE void identity(Nothing&) {}
    DEVICE void merge(Nothing&, Nothing&) {}
    DEVICE void take(Nothing&, const State&) {}
    DEVICE void put(State&, const Nothing&) {}
    DEVICE void take(State&, const State&) {}
    DEVICE void put(State&, const State&) {}
};

}  // namespace rs
