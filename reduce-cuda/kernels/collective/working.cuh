// The few states that a thread of a walk works on.
//
// They are variables, unless `Plan::STATE_PITCH` puts them so far apart in shared memory. A large variable would lie in local
// memory, which the driver reserves for every thread that the GPU can hold.

#pragma once

#include "scalar/data.cuh"
#include "scalar/shared.cuh"

#include "generated.cuh"

namespace rs {

// A thread has one state of each kind at a time.
enum Working : u32 { OWN_STATE, OTHER_STATE, LEFT_STATE };

// Returns a `variable`, or the place that stands in for it.
template <Working KIND, class T> DEVICE T& working(T& variable) {
    if constexpr (Plan::STATE_PITCH == 0) return variable;
    else return *(T*)(dynamic_shared + (KIND * Plan::THREADS + threadIdx.x) * Plan::STATE_PITCH);
}

// Replaces `state` with the merge of `earlier` and it.
template <class Op, class State> DEVICE void merge_before(Op& op, const State& earlier, State& state) {
    State spare, &left = working<LEFT_STATE>(spare);
    copy(left, earlier);
    op.merge(left, state);
    copy(state, left);
}

}  // namespace rs
