// The scalar operations that only a GPU's compiler has. `primitives.cuh` is plain C++ on top of them.
//
// No system header is included, because NVRTC can be installed without any. `IN_HEADER` says that the
// templates stand in a user's file, which nvcc may compile as well.

#pragma once

#define DEVICE __device__ __forceinline__

#if __CUDA_ARCH__ >= 800 && !ONLY_SM_75
#define HAS_SM_80
#endif

// With `NO_INT128`, a compiler that has `__int128` can test the code for one that does not.
#if defined(__CUDACC_RTC_INT128__) || (!defined(__CUDACC_RTC__) && defined(__SIZEOF_INT128__))
#ifndef NO_INT128
#define HAS_INT128
#endif
#endif

#ifdef __CUDACC_RTC__
#define OFFSET_OF(Struct, field) __INTADDR__(&((Struct*)0)->field)
#else
#define OFFSET_OF(Struct, field) __builtin_offsetof(Struct, field)
#endif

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

// The conversions round towards zero, and saturate at the ends of the range. A NaN gives any value.
DEVICE int saturate_signed(float x) { return __float2int_rz(x); }
DEVICE int saturate_signed(double x) { return __double2int_rz(x); }
DEVICE unsigned saturate_unsigned(float x) { return __float2uint_rz(x); }
DEVICE unsigned saturate_unsigned(double x) { return __double2uint_rz(x); }
