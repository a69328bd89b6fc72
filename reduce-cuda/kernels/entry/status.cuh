// How a kernel tells the host of bad input.

#pragma once

#include "scalar/int128.cuh"
#include "scalar/types.cuh"

namespace rs {

// Holds, for each kind of error, the complement of the first place that has it, or zero.
struct FirstErrors {
    u64 bad_key, bad_offset, empty_group;
};

struct Status {
    FirstErrors* first_errors;
    // Both words lie in host memory. The host reads `first_errors` only if `has_errors` is set.
    u32 *fault, *has_errors;

    // Whether an earlier kernel has found a bad key or offset.
    DEVICE bool has_bad_integers() const { return first_errors->bad_key | first_errors->bad_offset; }

    DEVICE void report(u64 FirstErrors::*kind, u64 place) const {
        u64* first = &(first_errors->*kind);
        // Millions of threads may come here, and most of them can see that they are too late.
        if (~place > __ldcg(first) && atomicMax(first, ~place) == 0) *has_errors = 1;
    }
};

// Converts an offset or a key. One that does not fit a `u64` gives the greatest `u64`.
template <class Integer> DEVICE u64 natural(Integer integer) {
    return integer < 0 || Integer(u64(integer)) != integer ? ~0ull : u64(integer);
}

}  // namespace rs
