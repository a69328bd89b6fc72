// The kernel for keys whose states all fit a block's shared memory, if all members are tallies.

#pragma once

#include "entry/parameters.cuh"
#include "keys/rows.cuh"
#include "tallies/table.cuh"

struct TallyKeysParameters {
    rs::Results<Op> results;
    const Plan::Key* keys;
    // Each block has so many of the rows.
    u64 len, each;
    // Each key has a total.
    rs::GridScratch<Op::Node> scratch;
    u32 count, copies;
    rs::GridSlice slice;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS)
tally_keys(OPERANDS, FIELDS_OF(TallyKeysParameters)) {
    using namespace rs;
    Op op(&reducer);
    TallyTable table(op);
    table.clear(count * copies);
    const u64 start = slice.block<Plan>() * each, end = min(start + each, len);
#pragma unroll 1
    for (u64 first = start + warp_id() * WARP * HELD; first < end; first += THREADS * HELD) {
        const Stripes<HELD> stripes(first, end);
        Rows::Row rows[HELD];
        u32 held[HELD];
        stripes.load_rows(rows, input);
        stripes.load_keys(held, keys);
        stripes.check_keys(op, rows, held, count, results.status);
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            const u32 entry = held[i] * copies + (lane_id() & (copies - 1));
            if (held[i] < count) table.push(op, entry, rows[i], stripes.position(i), stripes.position(i));
        }
    }
    table.finish(op, results, count, copies, Split(slice.blocks<Plan>(), scratch, 0, 0), [](u32 key) { return key; });
    results.close(op);
}
