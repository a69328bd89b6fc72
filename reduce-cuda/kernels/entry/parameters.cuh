// How a kernel takes its parameters.
//
// Each kernel has a struct of them, whose layout the host checks against its own. The kernel takes each
// field as a parameter of that name, because the compiler allocates registers differently for values that
// it loads from one large struct. The host defines the list of fields at the top of the source.

#pragma once

#define FIELDS_OF(Struct) Struct##_FIELDS

// What a reducer's kernel takes before those. Without the qualifier, each thread would copy the reducer to local memory if any
// call that is not inlined gets its address.
#define OPERANDS const __grid_constant__ Reducer reducer, Op::Input input
