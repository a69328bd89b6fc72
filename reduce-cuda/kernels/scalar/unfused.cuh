// Float arithmetic that no compiler fuses, for a user's file, which may lack `--fmad=false`.
//
// The half floats need no such overloads, as they are rounded by hand after each operation.

#pragma once

#include "scalar/primitives.cuh"

namespace rs {

DEVICE f32 add(f32 a, f32 b) { return __fadd_rn(a, b); }
DEVICE f32 sub(f32 a, f32 b) { return __fsub_rn(a, b); }
DEVICE f32 mul(f32 a, f32 b) { return __fmul_rn(a, b); }
DEVICE f64 add(f64 a, f64 b) { return __dadd_rn(a, b); }
DEVICE f64 sub(f64 a, f64 b) { return __dsub_rn(a, b); }
DEVICE f64 mul(f64 a, f64 b) { return __dmul_rn(a, b); }

}  // namespace rs
