// Division and remainder, with Rust's meaning.

#pragma once

#include "scalar/int128.cuh"
#include "scalar/primitives.cuh"

namespace rs {

template <class T> DEVICE T quotient(T a, T b) { return T(a / b); }

// The general 128-bit division goes bit by bit, and the compiler would take long over each copy of it.
#ifdef IN_HEADER
static
#endif
__device__ __noinline__ u128 quotient_by_wide(u128 a, u128 b) { return a / b; }

// One step of long division in base 2^32, after Knuth. It takes in `digit`, and leaves the
// remainder in `rest`. The top bit of `divisor` is set, and `rest` is below it.
DEVICE u32 next_digit(u64& rest, u32 digit, u64 divisor) {
    const u128 dividend = u128(rest) << 32 | digit;
    u64 guess = min(rest / (divisor >> 32), u64(0xffffffff));
    // The estimate is too large by two at most.
    i128 left = dividend - u128(guess) * divisor;
    if (left < 0) left += divisor, guess--;
    if (left < 0) left += divisor, guess--;
    rest = u64(left);
    return u32(guess);
}

// With a constant divisor, as in modular arithmetic, only multiplications are left of this division.
DEVICE u128 quotient(u128 a, u128 b) {
    if (b >> 64) return quotient_by_wide(a, b);
    const u64 high = u64(a >> 64) / u64(b), shift = leading_zeros(u64(b));
    const u128 shifted = (a - (u128(high * u64(b)) << 64)) << shift;
    u64 rest = u64(shifted >> 64);
    const u64 middle = next_digit(rest, u32(shifted >> 32), u64(b) << shift);
    return u128(high) << 64 | middle << 32 | next_digit(rest, u32(shifted), u64(b) << shift);
}

DEVICE i128 quotient(i128 a, i128 b) {
    const i128 size = quotient(u128(abs(a)), u128(abs(b)));
    return (a < 0) == (b < 0) ? size : neg(size);
}

template <class T> DEVICE bool divides(u32& fault, T a, T b) {
    bool is_defined = b != 0 && !(is_signed<T> && a == least<T>() && b == T(-1));
    if (!is_defined) record(fault, BAD_DIVISION);
    return is_defined;
}

template <class T> DEVICE T div(u32& fault, T a, T b) {
    if constexpr (is_float<T>) return narrow<T>(wide(a) / wide(b));
    else return divides(fault, a, b) ? quotient(a, b) : T(0);
}

template <class T> DEVICE T rem(u32& fault, T a, T b) {
    if constexpr (is_float<T>) return narrow<T>(::fmod(wide(a), wide(b)));
    else return divides(fault, a, b) ? sub(a, mul(quotient(a, b), b)) : T(0);
}

}  // namespace rs
