// The bare read, as in `peers/cub.cu`. The store all but never happens, but keeps the loads.

template <int LOADS> __device__ void read_words(const uint4* words, unsigned* output) {
    words += threadIdx.x + (unsigned long long)blockIdx.x * 256 * LOADS;
    unsigned mixed = 0;
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
        uint4 word = __ldg(words + i * 256);
        mixed ^= word.x ^ word.y ^ word.z ^ word.w;
    }
    if (mixed == 0x9e3779b9) *output = mixed;
}

#define READ(LOADS)                                                                 \
    extern "C" __global__ void read_##LOADS(const uint4* words, unsigned* output) { \
        read_words<LOADS>(words, output);                                           \
    }
READ(2)
READ(4)
READ(8)
READ(16)
