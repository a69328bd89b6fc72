// The outputs of all groups.

#pragma once

#include "collective/fault.cuh"
#include "entry/status.cuh"

namespace rs {

template <class Op> struct Results {
    typename Op::Output* outputs;
    Status status;

    DEVICE void finish(Op& op, typename Op::State& state, u64 group, bool has_rows) const {
        if (op.fault != NO_FAULT) return;
        if (op.is_empty(state, has_rows)) status.report(&FirstErrors::empty_group, group);
        else op.finish(outputs[group], state);
    }

    // Reports the thread's fault. Each thread calls this last.
    DEVICE void close(const Op& op) const {
        if (op.fault != NO_FAULT) publish_fault(op.fault, status.fault);
    }
};

}  // namespace rs
