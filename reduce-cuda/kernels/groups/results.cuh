// The outputs of all groups.

namespace rs {

template <class Op> struct Results {
    typename Op::Output* outputs;
    Status status;

    DEVICE void finish(Op& op, typename Op::State& state, u64 group, bool has_rows) const {
        if (op.fault != NO_FAULT) return;
        if (op.is_empty(state, has_rows)) status.report(&Firsts::empty_group, group);
        else op.finish(outputs[group], state);
    }

    // Each thread calls this last.
    DEVICE void close(const Op& op) const {
        if (op.fault != NO_FAULT) publish(op.fault, status.fault);
    }
};

}  // namespace rs
