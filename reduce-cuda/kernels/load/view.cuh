// Turns an item's number in row-major order into its position.

#pragma once

#include "scalar/hardware.cuh"
#include "scalar/types.cuh"

namespace rs {

struct Divisor {
    u64 value;
    // The greatest `u64`, divided by `value`.
    u64 inverse;

    // Returns the remainder, and leaves the quotient. The product falls short by at most one.
    template <class Number> DEVICE Number divide(Number& number) const {
        Number quotient;
        if constexpr (sizeof number == 4) quotient = __umulhi(number, u32(inverse >> 32));
        else quotient = __umul64hi(number, inverse);
        const Number rest = number - quotient * Number(value);
        const bool is_short = rest >= Number(value);
        number = quotient + is_short;
        return is_short ? rest - Number(value) : rest;
    }
};

// A strided view. Its dimensions run from the innermost, whose stride is 1 if `IS_UNIT`. Positions wrap.
template <class Number, u32 DIMENSIONS, bool IS_UNIT> struct View {
    u64 offset;
    struct {
        Divisor len;
        u64 stride;
    } dimensions[DIMENSIONS];

    // Returns the position of `first + step`. In one dimension, a constant step becomes a load's offset.
    DEVICE u64 at(Number first, u32 step = 0) const {
        if constexpr (DIMENSIONS == 1) return offset + first * stride(0) + step * stride(0);
        Number number = first + step;
        u64 position = offset;
#pragma unroll
        for (u32 d = 0; d + 1 < DIMENSIONS; d++) {
            position += dimensions[d].len.divide(number) * stride(d);
        }
        return position + number * stride(DIMENSIONS - 1);
    }

    DEVICE u64 stride(u32 d) const { return IS_UNIT && d == 0 ? 1 : dimensions[d].stride; }
};

// The size of a view depends on its dimensions. In a struct of parameters it has this alignment, so that it
// lies at the same offset whatever they are.
constexpr u32 VIEW_SLOT = 512;

}  // namespace rs
