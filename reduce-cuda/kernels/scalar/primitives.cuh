// Each primitive of the IR, with Rust's meaning.
//
// Floats rely on `--fmad=false`, or on `unfused.cuh`.

#pragma once

#include "scalar/hardware.cuh"
#include "scalar/int128.cuh"
#include "scalar/types.cuh"

namespace rs {

// What a thread records in place of a panic. `check_fault` reads the numbers.
enum Fault : u32 { NO_FAULT, BAD_INDEX, BAD_DIVISION, PANIC, SUM_OVERFLOW };

// The first fault is the cause. Later ones may come from its stand-in value.
DEVICE void record(u32& fault, Fault cause) {
    if (fault == NO_FAULT) fault = cause;
}

// Ends a loop that a stand-in value might keep going. The count lets the compiler drop this test
// from a short loop, which it then unrolls.
DEVICE bool gives_up(u32 fault, u32 turn) {
    // Without an effect, C++ may assume that the loop ends, and drop a later check of its condition.
    if (turn >= 64) asm volatile("");
    return turn >= 64 && fault != NO_FAULT;
}

// The unsigned type in which an integer wraps. C++ would promote a narrow one to a signed `int`.
template <int BYTES> struct Word { typedef u32 Type; };
template <> struct Word<8> { typedef u64 Type; };
template <> struct Word<16> { typedef u128 Type; };
template <class T> using Wrapping = typename Word<sizeof(T)>::Type;

template <class T>
constexpr bool is_signed = is_same<T, i8> || is_same<T, i16> || is_same<T, i32> || is_same<T, i64> || is_same<T, i128>;

// Device code cannot read a constant of a class, as `i128` may be, so these two are functions.
template <class T> DEVICE T least() { return T(Wrapping<T>(is_signed<T>) << (8 * sizeof(T) - 1)); }
template <class T> DEVICE T greatest() { return T(~least<T>()); }

// Returns the low bits of an integer.
//
// ptxas widens the result of `neg.s16` or `abs.s16` without wrapping it first, so -32768 gives +32768. An
// `i16` is therefore cut from a word that the compiler cannot see into, and so cannot compute in 16 bits.
template <class T, class Integer> DEVICE T truncate(Integer x) {
    if constexpr (is_same<T, i16>) {
        u32 word = u32(x);
        asm("" : "+r"(word));
        return T(word);
    } else {
        return T(x);
    }
}

template <class To, class From> DEVICE To transmute(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    if constexpr (is_same<To, i16>) return truncate<To>(to);
    else return to;
}

// `wide` converts a scalar to the type that it computes in, and `narrow` converts it back.
template <class T> DEVICE T wide(T x) { return x; }
DEVICE f32 wide(bf16 x) { return transmute<f32>(u32(x.bits) << 16); }
DEVICE f32 wide(f16 x) { return half_to_float(x.bits); }

template <class T, class Wide> DEVICE T narrow(Wide x) {
    if constexpr (is_same<T, f16>) {
        return {float_to_half(f32(x))};
    } else if constexpr (is_same<T, bf16>) {
        u32 bits = transmute<u32>(f32(x));
        u32 nearest_even = bits + 0x7fff + (bits >> 16 & 1);
        return {u16((x != x ? bits | 0x400000 : nearest_even) >> 16)};
    } else {
        return truncate<T>(x);
    }
}

template <class To, class From> DEVICE To cast(From from) {
    auto x = wide(from);
    typedef decltype(x) Wide;
    if constexpr (is_float<From> && !is_float<To> && sizeof(To) <= 4) {
        // The hardware saturates, so that this needs no branch.
        if constexpr (is_same<To, u32>) return x != x ? 0 : saturate_unsigned(x);
        const i32 word = x != x ? 0 : saturate_signed(x);
        return word < i32(least<To>()) ? least<To>() : word > i32(greatest<To>()) ? greatest<To>() : To(word);
    } else if constexpr (is_float<From> && !is_float<To>) {
        return x != x                    ? To(0)
               : x <= Wide(least<To>())    ? least<To>()
               : x >= Wide(greatest<To>()) ? greatest<To>()
                                         : To(x);
    } else {
        return narrow<To>(x);
    }
}

// Whether `cast` is the number `x`, but for a float's fraction and rounding.
template <class From, class To> DEVICE bool fits(From x, To cast) {
    if constexpr (is_float<To>) {
        return true;
    } else if constexpr (is_float<From>) {
        typedef decltype(wide(x)) Wide;
        return ::trunc(wide(x)) >= Wide(least<To>()) && wide(x) < 2 * Wide((greatest<To>() >> 1) + 1);
    } else {
        return From(cast) == x && (x < 0) == (cast < 0);
    }
}

#define ARITHMETIC(name, op)                                                 \
    template <class T> DEVICE T name(T a, T b) {                             \
        if constexpr (is_float<T>) return narrow<T>(wide(a) op wide(b));     \
        else return truncate<T>(Wrapping<T>(a) op Wrapping<T>(b));           \
    }
ARITHMETIC(add, +)
ARITHMETIC(sub, -)
ARITHMETIC(mul, *)
ARITHMETIC(bit_and, &)
ARITHMETIC(bit_or, |)
ARITHMETIC(bit_xor, ^)

#define COMPARISON(name, op) \
    template <class T> DEVICE bool name(T a, T b) { return wide(a) op wide(b); }
COMPARISON(eq, ==)
COMPARISON(ne, !=)
COMPARISON(lt, <)
COMPARISON(le, <=)
COMPARISON(gt, >)
COMPARISON(ge, >=)

// Defines a function of the C library under Rust's name.
#define LIBRARY(name, function) \
    template <class T, class... More> DEVICE T name(T x, More... more) { \
        return narrow<T>(::function(wide(x), wide(more)...)); \
    }
LIBRARY(sqrt, sqrt)
LIBRARY(floor, floor)
LIBRARY(ceil, ceil)
LIBRARY(round, round)
LIBRARY(round_ties_even, rint)
LIBRARY(trunc, trunc)
LIBRARY(mul_add, fma)

DEVICE u64 check_index(u32& fault, u64 index, u64 len) {
    // No fault has a lower number, so this records it in one instruction.
    static_assert(BAD_INDEX == 1);
    const u32 found = index >= len;
    fault = fault > found ? fault : found;
    return found ? 0 : index;
}

template <class T, class Count> DEVICE T shl(T x, Count count) {
    return T(Wrapping<T>(x) << (u32(count) & (8 * sizeof(T) - 1)));
}

template <class T, class Count> DEVICE T shr(T x, Count count) {
    return T(x >> (u32(count) & (8 * sizeof(T) - 1)));
}

template <class T> DEVICE T neg(T x) {
    if constexpr (is_float<T>) return narrow<T>(-wide(x));
    else return sub(T(0), x);
}

template <class T> DEVICE T bit_not(T x) { return T(~x); }
DEVICE bool bit_not(bool x) { return !x; }

template <class T> DEVICE T abs(T x) {
    if constexpr (is_float<T>) return narrow<T>(::fabs(wide(x)));
    else return x < 0 ? neg(x) : x;
}

template <class T> DEVICE bool is_nan(T x) { return ne(x, x); }
template <class T> DEVICE bool is_finite(T x) { return ::isfinite(wide(x)); }
template <class T> DEVICE bool is_infinite(T x) { return ::isinf(wide(x)); }
template <class T> DEVICE bool is_sign_negative(T x) { return ::signbit(wide(x)); }

// Returns an integer's bits, with zeros above them.
template <class T> DEVICE Wrapping<T> word_of(T x) {
    return Wrapping<T>(x) & ~Wrapping<T>(0) >> 8 * (sizeof(Wrapping<T>) - sizeof(T));
}

template <class T> DEVICE u32 count_ones(T x) {
    if constexpr (sizeof(T) == 16) return count_ones(u64(x)) + count_ones(u64(x >> 64));
    else if constexpr (sizeof(T) == 8) return __popcll(x);
    else return __popc(word_of(x));
}

template <class T> DEVICE u32 leading_zeros(T x) {
    if constexpr (sizeof(T) == 16) return u64(x >> 64) ? __clzll(x >> 64) : 64 + __clzll(x);
    else if constexpr (sizeof(T) == 8) return __clzll(x);
    else return __clz(word_of(x)) - (32 - 8 * sizeof(T));
}

template <class T> DEVICE T reverse_bits(T x) {
    if constexpr (sizeof(T) == 16) return T(Wrapping<T>(__brevll(x)) << 64 | __brevll(x >> 64));
    else if constexpr (sizeof(T) == 8) return T(__brevll(x));
    else return T(__brev(x) >> (32 - 8 * sizeof(T)));
}

// For floats, `min` and `max` ignore a NaN, and put -0 below +0.
template <class T> DEVICE T min(T a, T b) {
    if constexpr (is_float<T>) return is_nan(a) | lt(b, a) | (eq(a, b) & is_sign_negative(b)) ? b : a;
    else return b < a ? b : a;
}

template <class T> DEVICE T max(T a, T b) {
    if constexpr (is_float<T>) return is_nan(a) | gt(b, a) | (eq(a, b) & is_sign_negative(a)) ? b : a;
    else return b > a ? b : a;
}

// `minimum` and `maximum` propagate a NaN, and put -0 below +0.
template <class T> DEVICE T minimum(T a, T b) {
    return is_nan(b) | lt(b, a) | (eq(a, b) & is_sign_negative(b)) ? b : a;
}

template <class T> DEVICE T maximum(T a, T b) {
    return is_nan(b) | gt(b, a) | (eq(a, b) & is_sign_negative(a)) ? b : a;
}

#define EXTREME(name, instruction, T, Register, constraint)                             \
    DEVICE T name(T a, T b) {                                                           \
        Register result, x = transmute<Register>(a), y = transmute<Register>(b);        \
        asm(instruction "." #T " %0, %1, %2;"                                           \
            : "=" constraint(result) : constraint(x), constraint(y));                   \
        return transmute<T>(result);                                                    \
    }

// These instructions order the zeros too. NVRTC does not where it folds `fmin` or `fmax`.
#ifdef __CUDA_ARCH__
EXTREME(min, "min", f32, f32, "f")
EXTREME(max, "max", f32, f32, "f")
#endif

#ifdef HAS_SM_80
EXTREME(minimum, "min.NaN", f32, f32, "f")
EXTREME(maximum, "max.NaN", f32, f32, "f")
EXTREME(minimum, "min.NaN", f16, u16, "h")
EXTREME(maximum, "max.NaN", f16, u16, "h")
EXTREME(minimum, "min.NaN", bf16, u16, "h")
EXTREME(maximum, "max.NaN", bf16, u16, "h")
#endif

}  // namespace rs
