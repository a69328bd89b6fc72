// A user's kernels, after the sources of the monoids.

// The macros from before the sources have lasted, and the sources have left no name behind.
static_assert(N == 3 && WARP == 64 && DEVICE == 7 && F == 2);
#if defined(OFFSET_OF) || defined(RS_OFFSET_OF) || defined(RS_DEVICE) || defined(RS_HAS_INT128)
#error a macro is left
#endif
__device__ int u32, f16, Op, Reducer, each, rs, detail, Value, half_to_float;

#define KERNEL extern "C" __global__ void __launch_bounds__(1024)

extern __shared__ __align__(16) unsigned char dynamic[];

__device__ unsigned threads() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ unsigned thread() {
    return threadIdx.x + blockDim.x * threadIdx.y + blockDim.x * blockDim.y * threadIdx.z;
}

__device__ void dirty(void* storage, unsigned bytes) {
    for (unsigned i = thread(); i < bytes; i += threads()) ((unsigned char*)storage)[i] = 0xff;
    __syncthreads();
}

// Reduces the block and each warp for each count, with no barrier of its own between the calls.
// Each thread reports its two results and its two flags. The idle ones hold the last item.
#define SWEEP(name)                                                                            \
    KERNEL sweep_##name(const name::Value* items, const unsigned* counts, unsigned rounds,     \
                        unsigned is_dynamic, name::Value* results, bool* failures) {           \
        __shared__ name::Value fixed[name::storage_len(1024)];                                 \
        name::Value* storage = is_dynamic ? (name::Value*)dynamic : fixed;                     \
        dirty(storage, name::storage_len(threads()) * sizeof(name::Value));                    \
        for (unsigned round = 0; round < rounds; round++) {                                    \
            const unsigned count = counts[round], before = min(count, thread() / 32 * 32);     \
            const unsigned at = 2 * (round * threads() + thread());                            \
            const name::Value& mine = items[thread() < count ? thread() : threads()];          \
            results[at] = name::block_reduce(mine, count, storage, failures + at);             \
            results[at + 1] = name::warp_reduce(mine, count - before, failures + at + 1);      \
        }                                                                                      \
    }
SWEEP(trace)
SWEEP(large)

// Reduces each block's share of the items. The idle threads leave their values unset.
#define BLOCKS(name)                                                                           \
    __device__ name::Value share(const name::Value* items, unsigned len, name::Value* storage) { \
        name::Value mine;                                                                      \
        if (threadIdx.x < len) mine = items[threadIdx.x];                                      \
        return name::block_reduce(mine, len, storage);                                         \
    }                                                                                          \
    KERNEL blocks_##name(const name::Value* items, unsigned len, name::Value* results) {       \
        __shared__ name::Value storage[name::storage_len(1024)];                               \
        dirty(storage, sizeof storage);                                                        \
        const unsigned first = blockIdx.x * blockDim.x;                                        \
        const name::Value all = share(items + first, len - first, storage);                    \
        if (threadIdx.x == 0) results[blockIdx.x] = all;                                       \
    }
BLOCKS(best)
BLOCKS(total)

// Names each kind of field. It runs as one warp.
KERNEL fields(unsigned* results) {
    const unsigned lane = threadIdx.x;
    odd::Value mine = odd::identity();
    mine.new__ = 1;
    mine.new_ = 2;
    mine.u32_ = lane;
    mine.pair._0._0.at[1] = 3;
    mine.pair._1._0.at[0] = 4;
    mine.first.value = lane;
    mine.first.is_some = lane >= 5;
    mine.half.bits = 0x3c00;
    mine.z._0.im = 0.5f;
    const odd::Value warp = odd::warp_reduce(mine, 32), all = odd::combine(warp, mine);
    nothing::warp_reduce(nothing::identity(), 32);
    if (lane != 31) return;
    const unsigned found[] = {all.new__, all.new_, all.u32_, all.pair._0._0.at[1],
                              all.pair._1._0.at[0], all.first.value, all.half.bits,
                              __float_as_uint(all.z._0.im)};
    for (unsigned i = 0; i < 8; i++) results[i] = found[i];
}
