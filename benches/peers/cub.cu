// The GPU's peers, as a shared library: CUB, and kernels that only read or copy.
//
// Every entry queues its work on a stream and returns a CUDA status. Where there are several ways
// to do a job, each is a `variant`, and the benchmark keeps the fastest. A variant past the last
// returns -1.

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#if __has_include(<cub/device/device_topk.cuh>)
#include <cub/device/device_topk.cuh>
#define HAS_TOP_K
#endif
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/tabulate_output_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/tuple.h>

using u64 = unsigned long long;
using Reduce = cub::DeviceReduce;

struct Call {
    const void* items;
    u64 bytes;
    // The second array, if there is one.
    const void* other;
    u64 other_bytes;
    void* output;
    void* scratch;
    size_t scratch_bytes;
    cudaStream_t stream;
    int variant;

    template <class T> const T* as() const { return static_cast<const T*>(items); }
    template <class T> unsigned count() const { return unsigned(bytes / sizeof(T)); }
};

constexpr int NO_SUCH_VARIANT = -1;

template <class Item, class State, class Op> int reduce(Call c, Op op, State identity) {
    return Reduce::Reduce(c.scratch, c.scratch_bytes, c.as<Item>(), (State*)c.output,
                          c.count<Item>(), op, identity, c.stream);
}

template <class Item, class State, class Op, class Map>
int map_reduce(Call c, Op op, Map map, State identity) {
    return Reduce::TransformReduce(c.scratch, c.scratch_bytes, c.as<Item>(), (State*)c.output,
                                   c.count<Item>(), op, map, identity, c.stream);
}

template <class T> struct Add {
    __device__ T operator()(T a, T b) const { return a + b; }
};

template <class T> struct Convert {
    template <class Item> __device__ T operator()(Item x) const { return x; }
};

template <class Item, class Wide> int sum(Call c) {
    switch (c.variant) {
        case 0: return reduce<Item>(c, Add<Wide>{}, Wide(0));
        case 1: return map_reduce<Item>(c, cuda::std::plus<>{}, Convert<Wide>{}, Wide(0));
        case 2:
            // `Sum` does not compile for halves with a float result.
            if constexpr (sizeof(Item) != 2) {
                return Reduce::Sum(c.scratch, c.scratch_bytes, c.as<Item>(), (Wide*)c.output,
                                   c.count<Item>(), c.stream);
            }
        default: return NO_SUCH_VARIANT;
    }
}

extern "C" int sum_u8(Call c) { return sum<unsigned char, u64>(c); }
extern "C" int sum_i32(Call c) { return sum<int, long long>(c); }
extern "C" int sum_f16(Call c) { return sum<__half, float>(c); }
extern "C" int sum_bf16(Call c) { return sum<__nv_bfloat16, float>(c); }
extern "C" int sum_f32(Call c) { return sum<float, float>(c); }
extern "C" int sum_f64(Call c) { return sum<double, double>(c); }

struct AddComplex {
    __device__ float2 operator()(float2 a, float2 b) const { return {a.x + b.x, a.y + b.y}; }
};

extern "C" int sum_complex(Call c) {
    return c.variant ? NO_SUCH_VARIANT : reduce<float2>(c, AddComplex{}, float2{0, 0});
}

// These two have no rule for NaN or for signed zeros.
extern "C" int min_f32(Call c) {
    if (c.variant) return NO_SUCH_VARIANT;
    return Reduce::Min(c.scratch, c.scratch_bytes, c.as<float>(), (float*)c.output, c.count<float>(),
                       c.stream);
}

extern "C" int argmax(Call c) {
    if (c.variant) return NO_SUCH_VARIANT;
    return Reduce::ArgMax(c.scratch, c.scratch_bytes, c.as<float>(), (float*)c.output,
                          (long long*)c.output + 1, c.count<float>(), c.stream);
}

struct Detection {
    float rectangle[4], score;
    unsigned label;
};

// CUB reorders operands, so this is some best box, and not the first.
struct Better {
    __device__ Detection operator()(Detection a, Detection b) const {
        return a.score < b.score ? b : a;
    }
};

extern "C" int best_box(Call c) {
    if (c.variant) return NO_SUCH_VARIANT;
    return reduce<Detection>(c, Better{}, Detection{{}, -INFINITY, 0});
}

struct Bounds {
    float3 lo, hi;
    u64 n;
};

struct BoundsOfPoint {
    __device__ Bounds operator()(float3 p) const { return {p, p, 1}; }
};

// `fminf` ignores NaN, which costs no more than propagating it.
struct Union {
    __device__ Bounds operator()(Bounds a, Bounds b) const {
        return {{fminf(a.lo.x, b.lo.x), fminf(a.lo.y, b.lo.y), fminf(a.lo.z, b.lo.z)},
                {fmaxf(a.hi.x, b.hi.x), fmaxf(a.hi.y, b.hi.y), fmaxf(a.hi.z, b.hi.z)},
                a.n + b.n};
    }
};

extern "C" int bounds(Call c) {
    if (c.variant) return NO_SUCH_VARIANT;
    Bounds none{{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0};
    return map_reduce<float3>(c, Union{}, BoundsOfPoint{}, none);
}

// Chan's merge, in `float`, which is faster than our `double` and loses digits to a large mean.
struct Spread {
    float count, mean, squares;
};

struct SpreadOfItem {
    __device__ Spread operator()(float x) const { return {1, x, 0}; }
};

struct JoinSpreads {
    __device__ Spread operator()(Spread a, Spread b) const {
        const float count = a.count + b.count, gap = b.mean - a.mean;
        const float step = gap * __fdividef(b.count, fmaxf(count, 1));
        return {count, a.mean + step, a.squares + b.squares + gap * step * a.count};
    }
};

extern "C" int variance(Call c) {
    return c.variant ? NO_SUCH_VARIANT : map_reduce<float>(c, JoinSpreads{}, SpreadOfItem{}, Spread{});
}

template <class State> struct KeepLast {
    State* output;
    unsigned last;

    __device__ void operator()(unsigned index, State state) const {
        if (index == last) *output = state;
    }
};

// CUB's reduce cannot keep an order. A scan can, of which only the last result is written, and so can a
// reduction by one key.
template <class State, class Items, class Op> int ordered(Call c, Items items, unsigned count, Op op) {
    State* output = (State*)c.output;
    int* key_and_runs = (int*)(output + 1);
    switch (c.variant) {
        case 0:
            return cub::DeviceScan::InclusiveScan(
                c.scratch, c.scratch_bytes, items,
                thrust::make_tabulate_output_iterator(KeepLast<State>{output, count - 1}), op, count, c.stream);
        case 1:
            return Reduce::ReduceByKey(c.scratch, c.scratch_bytes, thrust::constant_iterator<int>(0),
                                       key_and_runs, items, output, key_and_runs + 1, op, count, c.stream);
        default: return NO_SUCH_VARIANT;
    }
}

struct Compose {
    __device__ float2 operator()(float2 f, float2 g) const { return {f.x * g.x, f.y * g.x + g.y}; }
};

extern "C" int affine(Call c) { return ordered<float2>(c, c.as<float2>(), c.count<float2>(), Compose{}); }

struct MultiplyMatrices {
    __device__ uint4 operator()(uint4 a, uint4 b) const {
        return {a.x * b.x + a.y * b.z, a.x * b.y + a.y * b.w, a.z * b.x + a.w * b.z, a.z * b.y + a.w * b.w};
    }
};

extern "C" int matrix(Call c) {
    return ordered<uint4>(c, c.as<uint4>(), c.count<uint4>(), MultiplyMatrices{});
}

template <class State, class Items, class Op> int scan(Call c, Items items, unsigned count, Op op) {
    if (c.variant) return NO_SUCH_VARIANT;
    return cub::DeviceScan::InclusiveScan(c.scratch, c.scratch_bytes, items, (State*)c.output, op, count, c.stream);
}

template <class T, class Op> int scan(Call c, Op op) { return scan<T>(c, c.as<T>(), c.count<T>(), op); }

extern "C" int scan_f32(Call c) { return scan<float>(c, cuda::std::plus<>{}); }
extern "C" int scan_f64(Call c) { return scan<double>(c, cuda::std::plus<>{}); }
extern "C" int scan_affine(Call c) { return scan<float2>(c, Compose{}); }
extern "C" int scan_matrix(Call c) { return scan<uint4>(c, MultiplyMatrices{}); }

// The initial value makes the sums floats.
extern "C" int scan_f16(Call c) {
    if (c.variant) return NO_SUCH_VARIANT;
    return cub::DeviceScan::InclusiveScanInit(c.scratch, c.scratch_bytes, c.as<__half>(), (float*)c.output,
                                              Add<float>{}, 0.0f, c.count<__half>(), c.stream);
}

// The size of the second array is k. The items and then their indices come in any order, and ties fall either way.
extern "C" int top_k(Call c) {
#ifdef HAS_TOP_K
    namespace execution = cuda::execution;
    const auto terms = execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
    const unsigned k = c.other_bytes;
    if (c.variant == 0) {
        return cub::DeviceTopK::MaxPairs(c.scratch, c.scratch_bytes, c.as<float>(), (float*)c.output,
                                         thrust::counting_iterator<unsigned>(0), (unsigned*)c.output + k,
                                         c.count<float>(), k, cuda::std::execution::env{cuda::stream_ref{c.stream}, terms});
    }
#endif
    return NO_SUCH_VARIANT;
}

struct Drawdown {
    float high, low, fall;
};

struct DrawdownOfPrice {
    __host__ __device__ Drawdown operator()(float price) const { return {price, price, 0}; }
};

struct JoinDrawdowns {
    __device__ Drawdown operator()(Drawdown a, Drawdown b) const {
        return {fmaxf(a.high, b.high), fminf(a.low, b.low), fmaxf(fmaxf(a.fall, b.fall), a.high - b.low)};
    }
};

extern "C" int drawdown(Call c) {
    return ordered<Drawdown>(c, thrust::make_transform_iterator(c.as<float>(), DrawdownOfPrice{}),
                             c.count<float>(), JoinDrawdowns{});
}

struct Square {
    __device__ double operator()(float x) const { return double(x) * x; }
};

extern "C" int norm_l2(Call c) {
    return c.variant ? NO_SUCH_VARIANT : map_reduce<float>(c, cuda::std::plus<>{}, Square{}, 0.0);
}

// A peak, and the sum of `e^(item - peak)`. It has no rule for infinities, and uses the hardware's
// approximate `exp`.
struct JoinExponentials {
    __device__ float2 operator()(float2 a, float2 b) const {
        const float factor = __expf(-fabsf(a.x - b.x));
        return a.x > b.x ? float2{a.x, a.y + b.y * factor} : float2{b.x, b.y + a.y * factor};
    }
};

struct ExponentialOfItem {
    __device__ float2 operator()(float x) const { return {x, 1}; }
};

extern "C" int logsumexp(Call c) {
    if (c.variant) return NO_SUCH_VARIANT;
    return map_reduce<float>(c, JoinExponentials{}, ExponentialOfItem{}, float2{-INFINITY, 0});
}

// It finds a bin in `float`, has 32-bit counts, and drops what is out of range.
extern "C" int histogram(Call c) {
    if (c.variant) return NO_SUCH_VARIANT;
    return cub::DeviceHistogram::HistogramEven(c.scratch, c.scratch_bytes, c.as<float>(),
                                               (unsigned*)c.output, 257, -1.0f, 1.0f,
                                               int(c.count<float>()), c.stream);
}

// CUB needs a pass for each.
extern "C" int histogram_and_sum(Call c) {
    const int status = histogram(c);
    return status ? status : sum_f32(c);
}

// The second array has the offsets.
extern "C" int segmented_sum(Call c) {
    if (c.variant) return NO_SUCH_VARIANT;
    const int* offsets = (const int*)c.other;
    return cub::DeviceSegmentedReduce::Sum(c.scratch, c.scratch_bytes, c.as<float>(), (float*)c.output,
                                           c.other_bytes / sizeof(int) - 1, offsets, offsets + 1, c.stream);
}

// Sums the runs of equal keys, after a sort if it `SORTS`. The output has room for four times the input, and starts with the sums.
template <class Key, bool SORTS> int sum_by_key(Call c) {
    if (c.variant) return NO_SUCH_VARIANT;
    const int len = c.count<float>();
    float *sums = (float*)c.output, *sorted_items = sums + len;
    Key *unique = (Key*)(sorted_items + len), *sorted_keys = unique + len;
    size_t bytes = 2 * (c.bytes + c.other_bytes);
    const Key* keys = (const Key*)c.other;
    if (SORTS) {
        const int status = cub::DeviceRadixSort::SortPairs(sorted_keys + len, bytes, keys, sorted_keys, c.as<float>(), sorted_items, len, 0,
                                                           8 * sizeof(Key), c.stream);
        if (status) return status;
    }
    return Reduce::ReduceByKey(sorted_keys + len, bytes, SORTS ? sorted_keys : keys, unique, SORTS ? sorted_items : c.as<float>(), sums,
                               (int*)c.scratch, cuda::std::plus<>{}, len, c.stream);
}

extern "C" int sort_and_sum_u32(Call c) { return sum_by_key<unsigned, true>(c); }
extern "C" int sort_and_sum_u64(Call c) { return sum_by_key<u64, true>(c); }
extern "C" int sum_of_runs_u32(Call c) { return sum_by_key<unsigned, false>(c); }

struct Multiply {
    __device__ float operator()(thrust::tuple<float, float> pair) const {
        return thrust::get<0>(pair) * thrust::get<1>(pair);
    }
};

struct Keep {
    __device__ float operator()(thrust::tuple<float, bool> pair) const {
        return thrust::get<1>(pair) ? thrust::get<0>(pair) : 0.0f;
    }
};

// Reads four items of each array at once, which CUB does not do through a zip iterator.
template <class Other, class Map> struct Fours {
    struct alignas(4 * sizeof(Other)) Others { Other at[4]; };
    const float4* items;
    const Others* others;

    __device__ float operator()(int i) const {
        float4 a = items[i];
        Others b = others[i];
        return Map{}({a.x, b.at[0]}) + Map{}({a.y, b.at[1]}) + Map{}({a.z, b.at[2]}) +
               Map{}({a.w, b.at[3]});
    }
};

template <class Other, class Map> int zipped_sum(Call c) {
    auto sum = [&](auto items, int count, auto map) {
        return Reduce::TransformReduce(c.scratch, c.scratch_bytes, items, (float*)c.output, count,
                                       cuda::std::plus<>{}, map, 0.0f, c.stream);
    };
    typedef Fours<Other, Map> Wide;
    switch (c.variant) {
        case 0:
            return sum(thrust::make_zip_iterator(c.as<float>(), (const Other*)c.other),
                       c.count<float>(), Map{});
        case 1:
            return sum(thrust::counting_iterator<int>(0), c.count<float4>(),
                       Wide{c.as<float4>(), (const typename Wide::Others*)c.other});
        default: return NO_SUCH_VARIANT;
    }
}

extern "C" int dot(Call c) { return zipped_sum<float, Multiply>(c); }
extern "C" int masked_sum(Call c) { return zipped_sum<bool, Keep>(c); }

constexpr int READ_THREADS = 256;

// The store all but never happens, but keeps the compiler from dropping the loads.
template <int LOADS>
__global__ void read_words(const uint4* words, unsigned blocks, const uint4* other, unsigned* output) {
    const bool is_first = blockIdx.x < blocks;
    words = (is_first ? words : other) + threadIdx.x +
            u64(blockIdx.x - (is_first ? 0 : blocks)) * READ_THREADS * LOADS;
    unsigned mixed = 0;
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
        uint4 word = __ldg(words + i * READ_THREADS);
        mixed ^= word.x ^ word.y ^ word.z ^ word.w;
    }
    if (mixed == 0x9e3779b9) *output = mixed;
}

// Each size is rounded down to whole blocks.
template <int LOADS> int read_all(Call c) {
    unsigned blocks = c.count<uint4>() / (READ_THREADS * LOADS);
    unsigned more = c.other_bytes / (sizeof(uint4) * READ_THREADS * LOADS);
    read_words<LOADS><<<blocks + more, READ_THREADS, 0, c.stream>>>(
        c.as<uint4>(), blocks, (const uint4*)c.other, (unsigned*)c.output);
    return cudaGetLastError();
}

extern "C" int bare_read(Call c) {
    switch (c.variant) {
        case 0: return read_all<2>(c);
        case 1: return read_all<4>(c);
        case 2: return read_all<8>(c);
        case 3: return read_all<16>(c);
        default: return NO_SUCH_VARIANT;
    }
}

template <int LOADS> __global__ void copy_words(const uint4* from, uint4* to) {
    const u64 first = threadIdx.x + u64(blockIdx.x) * READ_THREADS * LOADS;
    uint4 words[LOADS];
#pragma unroll
    for (int i = 0; i < LOADS; i++) words[i] = __ldg(from + first + i * READ_THREADS);
#pragma unroll
    for (int i = 0; i < LOADS; i++) __stcs(to + first + i * READ_THREADS, words[i]);
}

template <int LOADS> int copy_all(Call c) {
    const unsigned blocks = c.count<uint4>() / (READ_THREADS * LOADS);
    copy_words<LOADS><<<blocks, READ_THREADS, 0, c.stream>>>(c.as<uint4>(), (uint4*)c.output);
    return cudaGetLastError();
}

extern "C" int bare_copy(Call c) {
    switch (c.variant) {
        case 0: return cudaMemcpyAsync(c.output, c.items, c.bytes, cudaMemcpyDeviceToDevice, c.stream);
        case 1: return copy_all<1>(c);
        case 2: return copy_all<4>(c);
        default: return NO_SUCH_VARIANT;
    }
}

extern "C" int cub_version() { return CUB_VERSION; }
