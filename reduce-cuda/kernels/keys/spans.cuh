// Where the rows of each key stand among its leaves.
//
// A *bucket* has the rows of up to `KEYS` neighbouring keys. Unless `Plan::HAS_BUCKETS`, the input is the only one. A bucket
// is cut into *spans*, one for each block, with a *border* between each two. A *slot* numbers the rows as if they had been
// partitioned by key, with each key starting at a whole leaf. So the slot `s` belongs to the leaf `s / LEAF`.

#pragma once

#include "load/offsets.cuh"
#include "scalar/indices.cuh"

#include "generated.cuh"

namespace rs {

constexpr u32 KEYS = Plan::KEYS;

struct Bucket {
    // Its `len` rows begin at the position `start`, and lie in so many `spans` of `each`.
    u32 start, len, spans, each;
    // The number of its first border among all, and where its slots begin in their table.
    u32 first_border, first_slots;
};

// Some neighbouring leaves of a key, which one warp merges.
struct LeafPiece {
    u32 key, number;
};

// How much of each array has been given out. Buckets and keys take their parts in any order.
struct Taken {
    u32 rows, borders, slots, leaves, pieces;
};

struct Span {
    Bucket bucket;
    // Holds, for each key of the bucket, its first slot in each span and then its end. At first it holds each span's count.
    u32* slots;
    // The span's number in its bucket, the first key of that, and the number of its keys.
    u32 number, first_key, keys;

    DEVICE u32 start() const { return bucket.start + min(number * bucket.each, bucket.len); }
    DEVICE u32 end() const { return bucket.start + min((number + 1) * bucket.each, bucket.len); }

    // Here a key is counted from the bucket's first.
    DEVICE u32* slots_of(u32 key) const { return slots + key * (bucket.spans + 1); }

    // A leaf that goes on past its first span has a *sequel*, with room for its later rows. That belongs to the key and to
    // the first border within the leaf. This returns the sequel of the leaf that is open where this span starts.
    DEVICE u32 sequel(u32 key) const {
        const u32 *own = slots_of(key), leaf = own[number] / LEAF * LEAF;
        u32 border = number - 1;
        if (own[border] > leaf) border = last_that<8>(0u, border, [&](u32 span) { return own[span] <= leaf; });
        return (bucket.first_border + border) * KEYS + key;
    }
};

struct Spans {
    u32* slots;
    Taken* taken;
    LeafPiece* pieces;
    // If `Plan::HAS_BUCKETS`, these hold the buckets and the bucket of each border. Else there is only `whole`.
    Bucket* buckets;
    u32* owners;
    Bucket whole;
    // The number of keys.
    u32 count;

    DEVICE u32 bucket_count() const { return Plan::HAS_BUCKETS ? ceil_div(count, KEYS) : 1; }

    DEVICE Span first_of(u32 number) const {
        const Bucket bucket = Plan::HAS_BUCKETS ? buckets[number] : Bucket{0, whole.len, whole.spans, whole.each, 0, 0};
        const u32 first_key = Plan::HAS_BUCKETS ? number * KEYS : 0;
        return {bucket, slots + bucket.first_slots, 0, first_key, Plan::HAS_BUCKETS ? min(count - first_key, KEYS) : count};
    }

    // A grid has room for the most borders that there may be.
    DEVICE bool has_border(u32 border) const { return border < (Plan::HAS_BUCKETS ? taken->borders : whole.spans - 1); }

    DEVICE Span after(u32 border) const {
        Span span = first_of(Plan::HAS_BUCKETS ? owners[border] : 0);
        span.number = border - span.bucket.first_border + 1;
        return span;
    }

    // The first blocks have the first span of each bucket, and the others the span after each border.
    DEVICE bool has_block() const { return blockIdx.x < bucket_count() || has_border(blockIdx.x - bucket_count()); }

    DEVICE Span of_block() const {
        if constexpr (Plan::HAS_BUCKETS) {
            return blockIdx.x < bucket_count() ? first_of(blockIdx.x) : after(blockIdx.x - bucket_count());
        } else {
            return after(blockIdx.x - 1);
        }
    }
};

// Has the block count the rows of each key in its span. `count_rows` gets the counters, which lie in shared memory.
template <class CountRows> DEVICE void count_span(const Span& span, CountRows count_rows) {
    __shared__ u32 counts[KEYS];
    for (u32 key = threadIdx.x; key < KEYS; key += blockDim.x) counts[key] = 0;
    __syncthreads();
    count_rows(counts);
    __syncthreads();
    for (u32 key = threadIdx.x; key < span.keys; key += blockDim.x) span.slots_of(key)[span.number] = counts[key];
}

}  // namespace rs
