// Finds a warp's run in arrays that lie in parts.
//
// The host cuts the rows into *stretches*, in each of which every array's items are consecutive. Each starts with a
// run. A run that straddles the parts of an array has been copied together.

#pragma once

#include "load/input.cuh"
#include "load/offsets.cuh"
#include "scalar/indices.cuh"

namespace rs {

// The `Locate` of such arrays.
struct Stretches {
    // Has the first row of each stretch. Then for each, it has the address that each array would have for the row 0.
    const u64* words;
    u64 count;

    // All lanes call this, and search together.
    template <class... Columns> DEVICE InputAt<Columns...> operator()(const Input<Columns...>& input, u64 first) const {
        u32 low = 0;
#pragma unroll 1
        for (u32 span = count; span > 1;) {
            const u32 step = ceil_div(span, WARP), own = lane_id() * step;
            const u32 passed = (__popc(__ballot_sync(ALL_LANES, own < span && __ldg(words + low + own) <= first)) - 1) * step;
            low += passed;
            span = min(step, span - passed);
        }
        return arrays_of(input, low);
    }

    // One thread searches alone, and also gets the `end` of the stretch.
    template <class... Columns> DEVICE InputAt<Columns...> of_thread(const Input<Columns...>& input, u64 first, u64& end) const {
        const u32 own = last_that<8>(0u, u32(count - 1), [&](u32 stretch) { return __ldg(words + stretch) <= first; });
        end = own + 1 < count ? __ldg(words + own + 1) : ~0ull;
        return arrays_of(input, own);
    }

private:
    template <class... Columns> DEVICE InputAt<Columns...> arrays_of(const Input<Columns...>& input, u32 stretch) const {
        InputAt<Columns...> arrays(input, 0);
        const u64* addresses = words + count + u64(stretch) * sizeof...(Columns);
        ((arrays.Columns::items = (const typename Columns::Item*)__ldg(addresses++)), ...);
        return arrays;
    }
};

}  // namespace rs
