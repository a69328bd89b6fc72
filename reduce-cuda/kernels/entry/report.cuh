// The kernel that follows a queue's kernels for groups. It moves any `FirstErrors` to the host, and clears
// them for the next job. The bad key or offset goes along, because its array may be gone when the host looks.

#pragma once

#include "entry/parameters.cuh"
#include "scalar/hardware.cuh"
#include "scalar/types.cuh"

struct ErrorContext {
    u64 count, len, integer_bytes, is_signed;
};

struct Report {
    u32 fault, has_errors;
    u64 first_errors[3];
    ErrorContext context;
    u8 integer[16];
};

struct ReportParameters {
    u64* first_errors;
    // The job's keys or offsets.
    const u8* integers;
    ErrorContext context;
    Report* to;
};

extern "C" __global__ void report(FIELDS_OF(ReportParameters)) {
    if ((first_errors[0] | first_errors[1] | first_errors[2]) == 0) return;
    if (const u64 bad = first_errors[0] ? first_errors[0] : first_errors[1]) {
        const u8* integer = integers + ~bad * context.integer_bytes;
        for (u64 i = 0; i < context.integer_bytes; i++) to->integer[i] = integer[i];
    }
    to->context = context;
    for (int i = 0; i < 3; i++) {
        to->first_errors[i] = first_errors[i];
        first_errors[i] = 0;
    }
}
