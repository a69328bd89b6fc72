// The input, seen from one of its rows.

#pragma once

#include "scalar/data.cuh"

namespace rs {

// The arrays of the input from the position `origin` on, which has the index 0.
template <class... Columns> struct InputAt : Input<Columns...> {
    u64 origin;

    DEVICE InputAt(const Input<Columns...>& input, u64 origin) : origin(origin) {
        ((Columns::items = input.Columns::items + origin), ...);
    }
};

}  // namespace rs
