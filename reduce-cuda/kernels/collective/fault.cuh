// How a thread's fault reaches the host.

#pragma once

#include "scalar/primitives.cuh"

namespace rs {

// A kernel reports this in place of a `Fault` if filters have left no item of a whole input.
constexpr u32 EMPTY = 5;

// Marks a fault in the `finish` of a strand. The CPU would not have finished a state that overflows in any other strand.
constexpr u32 IN_FINISH = 8;

// Writes a thread's fault to the host, which takes the lowest byte of the word that is set. The overflow of a final sum or a lack of
// items may come from the stand-in value of another thread's fault, so each has a higher byte. A marked fault has the highest.
DEVICE void publish_fault(u32 own, u32* fault) {
    ((volatile u8*)fault)[own < SUM_OVERFLOW ? 0 : min(own - SUM_OVERFLOW + 1, 3u)] = own % IN_FINISH;
}

// Each thread calls this before it hands a node on, so the host has its fault before any host result.
//
// Another thread writes the marks, with no release, which would cost every call a trip over the bus.
// Instead, this fence and one that the host runs after it has seen the marks are both sequentially
// consistent, so one precedes the other. If the host's did, its read of a mark would precede the write
// of that mark, by way of the barriers and tickets. So this one does, and the host sees the fault.
template <class Op> DEVICE void report_fault(const Op& op, u32* fault) {
    if (op.fault == NO_FAULT) return;
    publish_fault(op.fault, fault);
    __threadfence_system();
}

}  // namespace rs
