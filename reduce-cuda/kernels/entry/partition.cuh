// The kernels of a stable partition by one digit of the keys. They know no reducer.
//
// Each block has a tile of consecutive rows. `count` finds how many of them have each digit, `scan`
// how many come before, and `scatter` moves them. The blocks that run together thus write next to
// each other. The generated code defines `Key`, `Position` and `MAX_MOVES`.

#pragma once

#include "collective/match.cuh"
#include "collective/sums.cuh"
#include "entry/parameters.cuh"
#include "entry/status.cuh"
#include "load/cells.cuh"
#include "scalar/indices.cuh"

#include "generated.cuh"

namespace rs {

constexpr u32 THREADS = 256, WARPS = THREADS / WARP;
// Thread `d` looks after the digit `d`.
constexpr u32 DIGITS = THREADS;
constexpr u32 HELD = 16, TILE = THREADS * HELD;

struct Keys {
    const Key* __restrict__ keys;
    // Holds the position of each key, if the keys themselves have not been moved.
    const Position* __restrict__ order;
    u64 len;

    DEVICE Key operator[](u64 i) const { return keys[order ? order[i] : i]; }
};

struct Pass {
    Keys keys;
    // A key that is not below this is bad, and has the greatest digit in every pass.
    u64 bound;
    // For each digit, `table` has a count for each block, and `totals` has the sum of those counts.
    Position *table, *totals;
    u32 shift, bits;

    DEVICE u32 digits() const { return 1 << bits; }
    DEVICE Position& entry() const { return table[u64(threadIdx.x) * gridDim.x + blockIdx.x]; }

    // Returns the place in a tile of this thread's row `i`. The rows of a warp are consecutive.
    static DEVICE u32 row(u32 i) { return threadIdx.x / WARP * WARP * HELD + lane_id() + i * WARP; }

    static DEVICE bool has_row(u32 i, u32 len) { return i32(i * WARP) < i32(len - row(0)); }

    // Sets the digits of this thread's rows in a tile, and any digit for those past its `len`.
    // Returns the first of them whose key is bad, or `TILE`.
    DEVICE u32 read(u32 (&digit)[HELD], u64 tile, u32 len) const {
        const u64 first = tile + row(0);
        u32 bad = TILE;
        Key key[HELD];
        if (keys.order) {
#pragma unroll
            for (u32 i = 0; i < HELD; i++) {
                Position position;
                load_if(has_row(i, len), position, keys.order + first + i * WARP);
                load_if(has_row(i, len), key[i], keys.keys + position);
            }
        } else {
#pragma unroll
            for (u32 i = 0; i < HELD; i++) {
                load_if(has_row(i, len), key[i], keys.keys + first + i * WARP);
            }
        }
#pragma unroll
        for (u32 i = HELD; i-- > 0;) {
            const bool is_bad = natural(key[i]) >= bound;
            digit[i] = (is_bad ? ~0u : u32(Wrapping<Key>(key[i]) >> shift)) & ((1 << bits) - 1);
            if (has_row(i, len) & is_bad) bad = row(i);
        }
        return bad;
    }
};

// An array to move, in `words` words of `bytes` for each row. With no source, it is the positions.
struct Move {
    const void* from;
    void* to;
    u32 bytes, words;
};

struct Moves {
    u64 count;
    Move at[MAX_MOVES];
};

// One block's tile, on its way into the order of the digits.
struct Sorting {
    u32 counts[WARPS][DIGITS];
    // Holds, for each digit, where the tile's first place would go if it had that digit.
    Position bases[DIGITS];
    u8 digits[TILE];
    u32 words[TILE];
    Position sums[WARPS];

    // Finds each row's place in the sorted tile. `next` is where this thread's digit goes.
    DEVICE void rank(u32 (&place)[HELD], const Pass& pass, u64 tile, u32 len, Position next) {
        // Rank each row among those of its warp with the same digit.
        u32 digit[HELD], (&own)[DIGITS] = counts[threadIdx.x / WARP];
        pass.read(digit, tile, len);
        for (u32 d = lane_id(); d < DIGITS; d += WARP) own[d] = 0;
        __syncwarp();
#pragma unroll
        for (u32 i = 0; i < HELD; i++) place[i] = rank_in_warp<DIGITS>(own, digit[i], Pass::has_row(i, len));
        __syncthreads();

        // Find where each warp's rows of each digit start in the tile.
        Position count = 0, total;
#pragma unroll
        for (u32 warp = 0; warp < WARPS; warp++) count += counts[warp][threadIdx.x];
        u32 first = sum_before(count, total, sums);
        bases[threadIdx.x] = next - first;
#pragma unroll
        for (u32 warp = 0; warp < WARPS; warp++) {
            const u32 in_warp = counts[warp][threadIdx.x];
            counts[warp][threadIdx.x] = first;
            first += in_warp;
        }
        __syncthreads();

        // Add those starts to the ranks.
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            place[i] += own[digit[i]];
            if (Pass::has_row(i, len)) digits[place[i]] = digit[i];
        }
    }

    // Moves one word of each row through shared memory, so that neighbours write to neighbours.
    template <class Word>
    DEVICE void move(const Move& move, u32 word, const u32 (&place)[HELD], u64 tile, u32 len) {
        const u64 first = tile + Pass::row(0);
        const Word* from = (const Word*)move.from + first * move.words + word;
        Word held[HELD];
#pragma unroll
        for (u32 i = 0; i < HELD; i++, from += WARP * move.words) {
            load_if(move.from && Pass::has_row(i, len), held[i], from);
        }
        if (sizeof(Word) == 4 && !move.from) {
            // No tile straddles a multiple of 2^32.
#pragma unroll
            for (u32 i = 0; i < HELD; i++) held[i] = word ? first >> 32 : u32(first) + i * WARP;
        }
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            if (Pass::has_row(i, len)) words[place[i]] = held[i];
        }
        __syncthreads();
#pragma unroll 8
        for (u32 i = threadIdx.x; i < len; i += THREADS) {
            const Position target = bases[digits[i]] + i;
            ((Word*)move.to)[u64(target) * move.words + word] = words[i];
        }
        __syncthreads();
    }
};

}  // namespace rs

struct CountParameters {
    rs::Pass pass;
    // Whether the kernel also reports the first bad key.
    bool checks;
    rs::Status status;
};

// Counts the rows of each digit in each tile.
extern "C" __global__ void __launch_bounds__(rs::THREADS)
count(FIELDS_OF(CountParameters)) {
    using namespace rs;
    __shared__ u32 counts[DIGITS];
    counts[threadIdx.x] = 0;
    __syncthreads();
    const u64 tile = u64(blockIdx.x) * TILE;
    const u32 len = share(pass.keys.len, tile, TILE);
    u32 digit[HELD];
    const u32 bad = pass.read(digit, tile, len);
    if (bad < TILE && checks) status.report(&FirstErrors::bad_key, tile + bad);
#pragma unroll
    for (u32 i = 0; i < HELD; i++) {
        if (Pass::has_row(i, len)) atomicAdd(counts + digit[i], 1);
    }
    __syncthreads();
    if (threadIdx.x < pass.digits()) pass.entry() = counts[threadIdx.x];
}

struct ScanParameters {
    rs::Pass pass;
    u32 tiles;
};

// Block `d` replaces the count of the digit `d` in each tile by the sum of the counts before it.
extern "C" __global__ void __launch_bounds__(rs::THREADS) scan(FIELDS_OF(ScanParameters)) {
    using namespace rs;
    __shared__ Position sums[WARPS];
    Position *entries = pass.table + u64(blockIdx.x) * tiles, earlier = 0, total;
    for (u32 first = 0; first < tiles; first += TILE, earlier += total) {
        const u32 own = first + threadIdx.x * HELD;
        Position counts[HELD], sum = 0;
#pragma unroll
        for (u32 i = 0; i < HELD; i++) sum += counts[i] = own + i < tiles ? entries[own + i] : 0;
        sum = earlier + sum_before(sum, total, sums);
#pragma unroll
        for (u32 i = 0; i < HELD; sum += counts[i++]) {
            if (own + i < tiles) entries[own + i] = sum;
        }
    }
    if (threadIdx.x == 0) pass.totals[blockIdx.x] = earlier;
}

struct ScatterParameters {
    rs::Pass pass;
    rs::Moves moves;
};

// Moves the rows of each tile to their places in the new order.
extern "C" __global__ void __launch_bounds__(rs::THREADS, 4)
scatter(FIELDS_OF(ScatterParameters)) {
    using namespace rs;
    __shared__ Sorting sorting;
    const u64 tile = u64(blockIdx.x) * TILE;
    const u32 len = share(pass.keys.len, tile, TILE);

    // Find where the tile's rows of this thread's digit go.
    const bool is_digit = threadIdx.x < pass.digits();
    Position total, before = is_digit ? pass.entry() : 0;
    before += sum_before(is_digit ? pass.totals[threadIdx.x] : 0, total, sorting.sums);

    // Sort the tile, and move each word of each array.
    u32 place[HELD];
    sorting.rank(place, pass, tile, len, before);
    for (u32 number = 0; number < moves.count; number++) {
        const Move& move = moves.at[number];
        for (u32 word = 0; word < move.words; word++) {
            if (move.bytes == 4) sorting.move<u32>(move, word, place, tile, len);
            else if (move.bytes == 2) sorting.move<u16>(move, word, place, tile, len);
            else sorting.move<u8>(move, word, place, tile, len);
        }
    }
}

struct FindOffsetsParameters {
    rs::Keys keys;
    u64 count;
    Position* offsets;
};

// Sets `count + 1` offsets, each to the number of sorted keys below its own.
extern "C" __global__ void find_offsets(FIELDS_OF(FindOffsetsParameters)) {
    const u64 key = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (key > count) return;
    u64 low = 0, high = keys.len;
    while (low < high) {
        const u64 middle = (low + high) / 2;
        if (rs::natural(keys[middle]) < key) low = middle + 1;
        else high = middle;
    }
    offsets[key] = low;
}
