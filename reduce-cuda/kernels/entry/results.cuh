// The outputs of all groups.

#pragma once

#include "collective/fault.cuh"
#include "entry/status.cuh"

namespace rs {

template <class Op> struct Results {
    typename Op::Output* outputs;
    Status status;

    DEVICE void finish(Op& op, typename Op::State& state, u64 group, bool has_rows) const {
        finish_to(op, state, outputs[group], [&] { return group; }, has_rows);
    }

    // Finishes a state to any `output`, and returns whether it has. Only an error asks for the `group`.
    template <class Group>
    DEVICE bool finish_to(Op& op, typename Op::State& state, typename Op::Output& output, Group group,
                          bool has_rows) const {
        if (op.fault != NO_FAULT) return false;
        const bool is_empty = op.is_empty(state, has_rows);
        if (is_empty) status.report(&FirstErrors::empty_group, group());
        else op.finish(output, state);
        return !is_empty && op.fault == NO_FAULT;
    }

    // Reports the thread's fault. Each thread calls this last.
    DEVICE void close(const Op& op) const {
        if (op.fault != NO_FAULT) publish_fault(op.fault, status.fault);
    }
};

}  // namespace rs
