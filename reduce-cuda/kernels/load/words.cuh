// The type in which so many bytes move at once.

#pragma once

#include "scalar/types.cuh"

namespace rs {

template <u32 BYTES> struct WordOf;
template <> struct WordOf<1> { typedef u8 Word; };
template <> struct WordOf<2> { typedef u16 Word; };
template <> struct WordOf<4> { typedef u32 Word; };
template <> struct WordOf<8> { typedef uint2 Word; };
template <> struct WordOf<16> { typedef uint4 Word; };

}  // namespace rs
