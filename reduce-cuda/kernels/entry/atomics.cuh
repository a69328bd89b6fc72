// The kernels that reduce by keys with atomics, if the state merges field by field.
//
// A block merges its rows into a table in shared memory, and that into one table in global memory. Where there is room, a
// key has several *copies* of its entry, so that fewer lanes meet. With more keys than entries, the table in shared memory
// is a cache. The first key to ask for an entry keeps it, and frequent keys ask early.

#pragma once

#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "keys/words.cuh"
#include "scalar/shared.cuh"

#include "keys/rows.cuh"

namespace rs {

constexpr u32 THREADS = Plan::THREADS, HELD = Plan::HELD, ENTRIES = Plan::ENTRIES;

typedef Plan::Words KeyWords;

struct BlockTable {
    struct Storage {
        u32 words[Plan::WORD_BYTES / 4 * ENTRIES + (Plan::CACHES ? ENTRIES : 0)];
    };

    SharedTable<ENTRIES> shared;
    GlobalTable global;
    u32 count, copies;

    // Holds, for each entry of a cache, one more than its key, or 0.
    DEVICE u32* tags() const { return shared.words + Plan::WORD_BYTES / 4 * ENTRIES; }

    DEVICE void clear() const {
        for (u32 word = threadIdx.x; word < sizeof(Storage) / 16; word += THREADS) {
            ((uint4*)shared.words)[word] = uint4{};
        }
    }

    // Merges each of a lane's rows whose key is valid. All lanes call this.
    //
    // Within a run of one key, the lanes would all wait for the same entry. So there they first merge their rows in
    // registers: across the warp before a cache, whose misses cost far more than shuffles, and else each lane its own.
    template <class WordsOf> DEVICE void merge_rows(const u32 (&keys)[HELD], WordsOf words_of) const {
        if (Plan::CACHES && __popc(run_starts(keys[0])) <= WARP / 2) {
#pragma unroll
            for (u32 i = 0; i < HELD; i++) merge_runs(keys[i], keys[i] < count ? words_of(i) : KeyWords{});
        } else if (!Plan::CACHES && has_one_key(keys, count)) {
            KeyWords words;
#pragma unroll
            for (u32 i = 0; i < HELD; i++) words.merge(words_of(i));
            merge(keys[0], words);
        } else {
#pragma unroll
            for (u32 i = 0; i < HELD; i++) {
                if (keys[i] < count) merge(keys[i], words_of(i));
                // Lanes that an atomic's loop has parted would else stay apart.
                __syncwarp();
            }
        }
    }

    // Merges all entries into the table in global memory.
    DEVICE void flush() const {
        if constexpr (Plan::CACHES) {
            for (u32 entry = threadIdx.x; entry < ENTRIES; entry += THREADS) {
                if (tags()[entry] != 0) KeyWords::read(shared, entry).merge_into(global, tags()[entry] - 1);
            }
        } else {
            for (u32 key = threadIdx.x; key < count; key += THREADS) {
                KeyWords words;
                // Neighbouring keys start at different copies, and so in different banks.
                for (u32 turn = 0; turn < copies; turn++) {
                    words.merge(KeyWords::read(shared, key * copies + ((key + turn) & (copies - 1))));
                }
                words.merge_into(global, key);
            }
        }
    }

private:
    // Returns the lanes whose key differs from that of the lane before, and the first.
    static DEVICE u32 run_starts(u32 key) { return __ballot_sync(ALL_LANES, key != __shfl_up_sync(ALL_LANES, key, 1)) | 1; }

    // Has the first lane of each run merge the words of all its lanes.
    DEVICE void merge_runs(u32 key, KeyWords words) const {
        const u32 starts = run_starts(key), later = starts >> lane_id() >> 1;
        const u32 len = later != 0 ? __ffs(later) : WARP - lane_id();
#pragma unroll 1
        for (u32 distance = 1; distance < WARP; distance *= 2) {
            const KeyWords next = words.from_lane(lane_id() + distance);
            if (distance < len) words.merge(next);
        }
        if ((starts >> lane_id() & 1) && key < count) merge(key, words);
    }

    DEVICE void merge(u32 key, KeyWords words) const {
        if constexpr (Plan::CACHES) {
            u32 entry = __umulhi(key * 0x9e3779b1u, ENTRIES);
            if (claims(entry, key) || claims(entry ^= 1, key)) words.merge_into(shared, entry);
            else words.merge_into(global, key);
        } else {
            words.merge_into(shared, key * copies + (lane_id() & (copies - 1)));
        }
    }

    DEVICE bool claims(u32 entry, u32 key) const {
        const u32 tag = atomicCAS(tags() + entry, 0, key + 1);
        return tag == 0 || tag == key + 1;
    }
};

}  // namespace rs

struct FillWordsParameters {
    rs::Status status;
    const Plan::Key* keys;
    u64 len;
    // The table starts as zeros.
    rs::GlobalTable table;
    // The number of keys, and that of the copies of each, which is a power of two.
    u32 count, copies;
};

extern "C" __global__ void __launch_bounds__(rs::THREADS)
fill_words(OPERANDS, FIELDS_OF(FillWordsParameters)) {
    using namespace rs;
    const BlockTable block{{shared_as<BlockTable::Storage, Plan::SHARED_BYTES>().words}, table, count, copies};
    Op op(&reducer);
    block.clear();
    __syncthreads();

    const u64 step = u64(gridDim.x) * THREADS * HELD;
#pragma unroll 1
    for (u64 start = (u64(blockIdx.x) * THREADS + warp_id() * WARP) * HELD; start < len; start += step) {
        // Read the rows and their keys.
        const Stripes<HELD> stripes(start, len);
        Rows::Row rows[HELD];
        u32 held[HELD];
        stripes.load_rows(rows, input);
        stripes.load_keys(held, keys);
        stripes.check_keys(op, rows, held, count, status);
        block.merge_rows(held, [&](u32 i) { return KeyWords::of(op, rows[i], stripes.position(i)); });
    }

    __syncthreads();
    block.flush();
    Results<Op>{nullptr, status}.close(op);
}

struct FinishWordsParameters {
    rs::Results<Op> results;
    rs::GlobalTable table;
    u32 count;
};

// Each thread finishes one key.
extern "C" __global__ void finish_words(OPERANDS, FIELDS_OF(FinishWordsParameters)) {
    using namespace rs;
    const u32 key = blockIdx.x * blockDim.x + threadIdx.x;
    if (key >= count || results.status.has_bad_integers()) return;
    Op op(&reducer);
    Op::State state;
    KeyWords words = KeyWords::read(table, key);
    words.decode(op, input, state);
    results.finish(op, state, key, words.has_rows());
    results.close(op);
}
