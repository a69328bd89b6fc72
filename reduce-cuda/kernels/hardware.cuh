// The scalar operations that only a GPU's compiler has. Those of `scalar.cuh` are plain C++ on top.
//
// No header is included, because NVRTC can be installed without any.

#define DEVICE __device__ __forceinline__

#if __CUDA_ARCH__ >= 800 && !ONLY_SM_75
#define HAS_SM_80
#endif

#ifdef __CUDACC_RTC_INT128__
#define HAS_INT128
#endif

#define OFFSET_OF(Struct, field) __INTADDR__(&((Struct*)0)->field)

DEVICE float half_to_float(unsigned short bits) {
    float result;
    asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(bits));
    return result;
}

DEVICE unsigned short float_to_half(float x) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}
