// Stands in for `hardware.cuh` before the generated code, and for the kernel after it.

#include <math.h>
#include <stddef.h>
#include <string.h>

#define __device__
#define __noinline__
#define DEVICE inline
#define HAS_INT128
#define OFFSET_OF offsetof

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(unsigned long long x) { return x ? __builtin_clzll(x) : 64; }

inline unsigned long long __brevll(unsigned long long x) {
    unsigned long long reversed = 0;
    for (int bit = 0; bit < 64; bit++) reversed = reversed << 1 | (x >> bit & 1);
    return reversed;
}

inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline float half_to_float(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
inline unsigned short float_to_half(float x) { return __builtin_bit_cast(unsigned short, _Float16(x)); }

GENERATED

template <class... Columns>
void node(Op& op, Op::State& state, const rs::Input<Columns...>& input, u64 first, u64 count) {
    if (count <= 16) {
        op.identity(state);
        for (u64 i = first; i < first + count; i++) op.push(state, i, input.Columns::items[i]...);
        return;
    }
    const u64 left = u64(1) << (63 - __clzll(count - 1));
    Op::State right;
    node(op, state, input, first, left);
    node(op, right, input, first + left, count - left);
    op.merge(state, right);
}

extern "C" u32 reduce(const u8* argument, const Op::Input* input, u64 len, u8* result) {
    Reducer reducer;
    memcpy(&reducer, argument, sizeof reducer);
    Op op{&reducer, rs::NO_FAULT};
    Op::State root;
    Op::Output output{};
    node(op, root, *input, 0, len);
    if (op.fault == rs::NO_FAULT) op.finish(output, root);
    memcpy(result, &output, sizeof output);
    return op.fault;
}
