// `u128` and `i128`: the compiler's own, or else two 64-bit words that act as those do.
//
// NVRTC has `__int128` only on Linux, and nvcc only where its host compiler does.

#pragma once

#include "scalar/hardware.cuh"
#include "scalar/types.cuh"

#ifdef HAS_INT128
typedef unsigned __int128 u128;
typedef __int128 i128;
#else
namespace rs {

template <bool SIGNED> struct Int128;

// Names `Result` only if `T` is one of C++'s own numbers.
template <class T, class Result, bool = __is_class(T)> struct IfBuiltIn {};
template <class T, class Result> struct IfBuiltIn<T, Result, false> { typedef Result Type; };

template <bool SIGNED> struct alignas(16) Int128 {
    u64 low, high;

    Int128() = default;
    DEVICE Int128(u64 low, u64 high) : low(low), high(high) {}
    DEVICE Int128(const Int128<!SIGNED>& other) : low(other.low), high(other.high) {}

    // A float loses its fraction, and must be in range.
    template <class T, typename IfBuiltIn<T, int>::Type = 0> DEVICE Int128(T x) {
        if constexpr (is_float<T>) {
            // Each step is exact: `rest` has only some of the digits of `size`.
            const f64 size = ::fabs(f64(x)), upper = ::trunc(size * 0x1p-64), rest = size - upper * 0x1p64;
            *this = Int128(u64(rest), u64(upper)).negated_if(x < 0);
        } else {
            low = u64(x);
            high = T(-1) < T(0) ? u64(i64(x) >> 63) : 0;
        }
    }

    template <class T, typename IfBuiltIn<T, int>::Type = 0> DEVICE operator T() const {
        if constexpr (is_same<T, bool>) {
            return (low | high) != 0;
        } else if constexpr (is_float<T>) {
            const T size = negated_if(is_negative()).template unsigned_to_float<T>();
            return is_negative() ? -size : size;
        } else {
            return T(low);
        }
    }

    DEVICE bool is_negative() const { return SIGNED && i64(high) < 0; }

private:
    DEVICE Int128 negated_if(bool negates) const {
        return negates ? Int128(0 - low, 0 - high - (low != 0)) : *this;
    }

    // The leading 64 bits round as all do, if their last is set whenever a later one is.
    template <class Float> DEVICE Float unsigned_to_float() const {
        if (high == 0) return Float(low);
        const u32 zeros = __clzll(high);
        const u64 leading = high << zeros | low >> 1 >> (63 - zeros) | (low << zeros != 0);
        return Float(leading) * Float(u64(1) << (63 - zeros)) * 2;
    }
};

// The type in which two operands meet, if either has 128 bits.
template <class A, class B> struct Common {};
template <bool SIGNED, class B> struct Common<Int128<SIGNED>, B> : IfBuiltIn<B, Int128<SIGNED>> {};
template <class A, bool SIGNED> struct Common<A, Int128<SIGNED>> : IfBuiltIn<A, Int128<SIGNED>> {};
template <bool FIRST, bool SECOND> struct Common<Int128<FIRST>, Int128<SECOND>> {
    typedef Int128<FIRST && SECOND> Type;
};

#define WIDE_OPERATOR(Result, op, value)                                     \
    template <class A, class B, class Wide = typename Common<A, B>::Type>    \
    DEVICE Result operator op(A first, B second) {                           \
        const Wide a = first, b = second;                                    \
        return value;                                                        \
    }
WIDE_OPERATOR(Wide, +, Wide(a.low + b.low, a.high + b.high + (a.low + b.low < a.low)))
WIDE_OPERATOR(Wide, -, Wide(a.low - b.low, a.high - b.high - (a.low < b.low)))
WIDE_OPERATOR(Wide, *, Wide(a.low * b.low, __umul64hi(a.low, b.low) + a.low * b.high + a.high * b.low))
WIDE_OPERATOR(Wide, &, Wide(a.low & b.low, a.high & b.high))
WIDE_OPERATOR(Wide, |, Wide(a.low | b.low, a.high | b.high))
WIDE_OPERATOR(Wide, ^, Wide(a.low ^ b.low, a.high ^ b.high))
WIDE_OPERATOR(bool, ==, a.low == b.low && a.high == b.high)
WIDE_OPERATOR(bool, !=, !(a == b))
WIDE_OPERATOR(bool, <, a.high == b.high ? a.low < b.low : (a.high < b.high) ^ a.is_negative() ^ b.is_negative())
WIDE_OPERATOR(bool, >, b < a)
WIDE_OPERATOR(bool, <=, !(b < a))
WIDE_OPERATOR(bool, >=, !(a < b))

template <bool SIGNED, class B> DEVICE void operator+=(Int128<SIGNED>& a, B b) { a = a + b; }
template <bool SIGNED> DEVICE Int128<SIGNED> operator~(Int128<SIGNED> x) { return {~x.low, ~x.high}; }

// The count of a shift is below 128. A word is shifted in two steps where it may be 64.
template <bool SIGNED, class Count> DEVICE Int128<SIGNED> operator<<(Int128<SIGNED> x, Count count) {
    const u32 bits = u32(count) % 64;
    if (u32(count) >= 64) return {0, x.low << bits};
    return {x.low << bits, x.high << bits | x.low >> 1 >> (63 - bits)};
}

template <bool SIGNED, class Count> DEVICE Int128<SIGNED> operator>>(Int128<SIGNED> x, Count count) {
    const u32 bits = u32(count) % 64;
    const u64 high = SIGNED ? u64(i64(x.high) >> bits) : x.high >> bits;
    if (u32(count) >= 64) return {high, 0 - u64(x.is_negative())};
    return {x.low >> bits | x.high << 1 << (63 - bits), high};
}

// Long division in base 2, by a `divisor` of more than 64 bits. `divide.cuh` has all other cases.
DEVICE Int128<false> operator/(Int128<false> rest, Int128<false> divisor) {
    u64 quotient = 0;
    for (i32 bit = __clzll(divisor.high); bit >= 0; bit--) {
        if (rest < divisor << bit) continue;
        rest = rest - (divisor << bit);
        quotient |= u64(1) << bit;
    }
    return quotient;
}

}  // namespace rs

typedef rs::Int128<false> u128;
typedef rs::Int128<true> i128;
#endif
