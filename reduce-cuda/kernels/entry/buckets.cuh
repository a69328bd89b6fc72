// The kernels that bring rows into the order of their buckets, if there are too many keys for one block's open leaves.
//
// A partition that sends each row straight to its bucket would write many small parts of lines. So `sort_tiles` sorts each
// tile where it lies, which leaves a *run* of each bucket there. `cut_buckets` adds up the runs, and `gather_spans` reads
// them. That kernel also stands in for `count_spans`, and those of `leaves.cuh` follow it.

#pragma once

#include "entry/leaves.cuh"

namespace rs {

// Has a row's key within its bucket, and above that its origin in the tile if the reducer reads positions.
typedef WordOf<Plan::READS_PLACE ? 4 : 2>::Word Tag;

struct SortedTiles {
    u8* columns;
    Tag* tags;
    // Holds, for each bucket and for their end, the place of its run in each tile.
    u16* firsts;
    // Holds, for each bucket, the number of its rows before each tile and in all.
    u32* befores;
    u32 tiles;

    DEVICE Op::Input rows() const { return Rows::arrays_at(columns, u64(tiles) * TILE); }
    DEVICE u16* firsts_of(u32 bucket) const { return firsts + u64(bucket) * tiles; }
    DEVICE u32* befores_of(u32 bucket) const { return befores + u64(bucket) * (tiles + 1); }
};

// Has a warp move the rows of a span's bucket from `from` up to `to`, and count their keys.
DEVICE void gather(const SortedTiles& sorted, const Span& span, u32 from, u32 to, const Gathered& gathered, u32* counts) {
    constexpr u32 MOVED = Plan::BATCH < 8 ? Plan::BATCH : 8;
    const u32* befores = sorted.befores_of(span.first_key / KEYS);
    const u16* firsts = sorted.firsts_of(span.first_key / KEYS);
    u32 tile = last_that<8>(0u, sorted.tiles - 1, [&](u32 tile) { return befores[tile] <= from; });
#pragma unroll 1
    for (; from < to; tile += WARP) {
        // Each lane looks after one run.
        const u32 own = tile + lane_id(), before = befores[min(own, sorted.tiles)];
        const u32 offset = own * TILE + firsts[min(own, sorted.tiles - 1)] - before;
        const u32 end = min(befores[min(tile + WARP, sorted.tiles)], to);
#pragma unroll 1
        for (; from < end; from += MOVED * WARP) {
            Rows::Row rows[MOVED];
            Tag tags[MOVED];
            u32 sources[MOVED];
#pragma unroll
            for (u32 i = 0; i < MOVED; i++) {
                const u32 row = from + i * WARP + lane_id();
                u32 run = 0;
#pragma unroll
                for (u32 step = WARP / 2; step > 0; step /= 2) {
                    run += __shfl_sync(ALL_LANES, before, run + step) <= row ? step : 0;
                }
                sources[i] = row + __shfl_sync(ALL_LANES, offset, run);
                load_if(row < end, tags[i], sorted.tags + sources[i]);
                rows[i].load<false>(row < end, Rows::At(sorted.rows(), sources[i]));
            }
#pragma unroll
            for (u32 i = 0; i < MOVED; i++) {
                const u32 row = from + i * WARP + lane_id(), target = span.bucket.start + row;
                if (row >= end) continue;
                Rows::store(gathered.rows(), target, rows[i]);
                gathered.keys[target] = tags[i] % KEYS;
                if constexpr (Plan::READS_PLACE) gathered.positions[target] = sources[i] / TILE * TILE + tags[i] / KEYS;
                atomicAdd(counts + tags[i] % KEYS, 1);
            }
        }
        from = end;
    }
}

}  // namespace rs

struct SortTilesParameters {
    rs::Status status;
    const Plan::Key* keys;
    rs::SortedTiles sorted;
    rs::Spans spans;
};

// Sorts each tile by bucket. It drops the rows whose keys are not valid.
extern "C" __global__ void __launch_bounds__(rs::THREADS, Plan::RESIDENT)
sort_tiles(OPERANDS, FIELDS_OF(SortTilesParameters)) {
    using namespace rs;
    auto& tile = shared_as<SortedTile<Plan::KEY_BITS, true, Tag>, Plan::SORT_SHARED_BYTES>();
    if (blockIdx.x == 0 && threadIdx.x == 0) *spans.taken = {};
    Op op(&reducer);
#pragma unroll 1
    for (u32 number = blockIdx.x; number < sorted.tiles; number += gridDim.x) {
        const Stripes<HELD> stripes = stripes_of_tile(number * TILE, spans.whole.len);
        u32 held[HELD];
        stripes.load_keys(held, keys);
        prefetch_tile(input, number * TILE, spans.whole.len);
        const auto tag_of = [](u32 i, u32 key) { return key % KEYS + (Plan::READS_PLACE ? origin_of(i) * KEYS : 0); };
        tile.sort(op, input, stripes, held, spans.count, status, tag_of,
                  [&] { prefetch_tile(keys, (number + gridDim.x) * TILE, spans.whole.len); });

        for (u32 bucket = threadIdx.x; bucket <= spans.bucket_count(); bucket += THREADS) {
            sorted.firsts_of(bucket)[number] = tile.firsts[bucket];
        }

        // Write the whole tile, so that no read waits for a branch. What follows its last row is never used.
        const Rows::At rows(sorted.rows(), number * TILE + threadIdx.x);
        Tag* tags = sorted.tags + rows.origin;
#pragma unroll
        for (u32 step = 0; step < TILE; step += THREADS) {
            Rows::Row row;
            tile.rows.take(threadIdx.x, step, row);
            Rows::store(rows, step, row);
            tags[step] = tile.tags.at(threadIdx.x, step);
        }
    }
    Results<Op>{nullptr, status}.close(op);
}

struct CutBucketsParameters {
    rs::SortedTiles sorted;
    // No span has more rows than `spans.whole.each`.
    rs::Spans spans;
};

// Each block adds up the runs of one bucket, and cuts that into spans.
extern "C" __global__ void __launch_bounds__(Plan::HELPER_THREADS) cut_buckets(FIELDS_OF(CutBucketsParameters)) {
    using namespace rs;
    constexpr u32 EACH = 8, STEP = Plan::HELPER_THREADS * EACH;
    __shared__ u32 sums[Plan::HELPER_THREADS / WARP];
    const u16 *firsts = sorted.firsts_of(blockIdx.x), *ends = sorted.firsts_of(blockIdx.x + 1);
    u32 *befores = sorted.befores_of(blockIdx.x), len = 0, total;
#pragma unroll 1
    for (u32 start = 0; start < sorted.tiles; start += STEP, len += total) {
        const u32 first = start + threadIdx.x / WARP * WARP * EACH + lane_id();
        u32 own[EACH], in_warp = 0;
#pragma unroll
        for (u32 i = 0; i < EACH; i++) {
            const u32 tile = min(first + i * WARP, sorted.tiles - 1);
            own[i] = u32(ends[tile] - firsts[tile]) * (tile == first + i * WARP);
        }
#pragma unroll
        for (u32 i = 0; i < EACH; i++) {
            const u32 through = sum_through_lane(own[i]);
            own[i] = in_warp + through - own[i];
            in_warp += __shfl_sync(ALL_LANES, through, WARP - 1);
        }
        const u32 before = len + sum_before(lane_id() == WARP - 1 ? in_warp : 0, total, sums);
#pragma unroll
        for (u32 i = 0; i < EACH; i++) {
            if (first + i * WARP < sorted.tiles) befores[first + i * WARP] = before + own[i];
        }
    }
    if (threadIdx.x > 0) return;

    befores[sorted.tiles] = len;
    Bucket bucket;
    bucket.start = atomicAdd(&spans.taken->rows, ceil_div(len, WARP) * WARP);
    bucket.len = len;
    bucket.spans = max(ceil_div(len, spans.whole.each), 1u);
    bucket.each = ceil_div(len, bucket.spans * TILE) * TILE;
    bucket.first_border = atomicAdd(&spans.taken->borders, bucket.spans - 1);
    bucket.first_slots = atomicAdd(&spans.taken->slots, (bucket.spans + 1) * KEYS);
    spans.buckets[blockIdx.x] = bucket;
    for (u32 border = 0; border + 1 < bucket.spans; border++) spans.owners[bucket.first_border + border] = blockIdx.x;
}

struct GatherSpansParameters {
    rs::SortedTiles sorted;
    rs::Spans spans;
    rs::Gathered gathered;
};

// Each block gathers the rows of its span, and counts those of each key. Each warp takes an equal share.
extern "C" __global__ void __launch_bounds__(Plan::GATHER_THREADS) gather_spans(FIELDS_OF(GatherSpansParameters)) {
    using namespace rs;
    if (!spans.has_block()) return;
    const Span span = spans.of_block();
    const u32 each = ceil_div(span.end() - span.start(), Plan::GATHER_THREADS) * WARP;
    const u32 from = span.start() - span.bucket.start + warp_id() * each;
    const u32 to = min(from + each, span.end() - span.bucket.start);
    count_span(span, [&](u32* counts) {
        if (from < to) gather(sorted, span, from, to, gathered, counts);
    });
}
