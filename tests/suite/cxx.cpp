// Stands in for `hardware.cuh` before the generated code, and for the kernel after it.

#include <math.h>
#include <stddef.h>
#include <string.h>

#define __device__
#define __noinline__
#define DEVICE inline
#ifndef NO_INT128
#define HAS_INT128
#endif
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

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}

inline unsigned atomicAdd(unsigned* to, unsigned x) { return __atomic_fetch_add(to, x, 0); }
inline unsigned long long atomicAdd(unsigned long long* to, unsigned long long x) { return __atomic_fetch_add(to, x, 0); }
inline void atomicOr(unsigned* to, unsigned x) { *to |= x; }
inline void atomicMax(unsigned* to, unsigned x) { *to = *to < x ? x : *to; }
inline unsigned atomicCAS(unsigned* to, unsigned old, unsigned x) { return __sync_val_compare_and_swap(to, old, x); }
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline int saturate_signed(double x) { return fmin(fmax(x, -0x1p31), 0x1p31 - 1); }
inline unsigned saturate_unsigned(double x) { return fmin(fmax(x, 0), 0x1p32 - 1); }
inline float half_to_float(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
inline unsigned short float_to_half(float x) { return __builtin_bit_cast(unsigned short, _Float16(x)); }

GENERATED

// One thread takes all items, and keeps in `state` what is not ordered.
template <class... Columns>
void node(Op& op, Op::Leaf& leaf, Op::State& state, const rs::Input<Columns...>& input, u64 first,
          u64 count) {
    if (count <= 16) {
        Op::State& target = rs::either(leaf, state);
        op.identity(leaf);
        op.put(target, leaf);
        for (u64 i = first; i < first + count; i++) op.push(target, i, i, input.Columns::items[i]...);
        op.take(leaf, target);
        return;
    }
    const u64 left = u64(1) << (63 - __clzll(count - 1));
    Op::Leaf right;
    node(op, leaf, state, input, first, left);
    node(op, right, state, input, first + left, count - left);
    op.merge(leaf, right);
}

template <class Op, class... Counter, u32... FIRST, u32... COUNT, class... Rule>
void collect(Op& op, typename Op::State& state, rs::List<rs::Tally<Counter, FIRST, COUNT, Rule>...>) {
    auto add = [&](auto rule, auto* to, auto* from, u32 count) {
        for (u32 i = 0; i < count; i++) {
            decltype(rule.read(*from)) total[rule.PLANES] = {};
            rule.publish(op.fault, total, 1, rule.read(from[i]));
            to[i] = rule.onto(op.fault, to[i], rs::read_total<decltype(rule)>(total, 1));
        }
    };
    if constexpr (sizeof...(Counter) > 0) op.start_tallies(state);
    (add(Rule{}, (Counter*)((u32*)&state + FIRST), (Counter*)((u32*)op.tallies + FIRST), COUNT), ...);
}

extern "C" u32 reduce(const u8* argument, const Op::Input* input, u64 len, u8* result) {
    Reducer reducer;
    memcpy(&reducer, argument, sizeof reducer);
    Op op(&reducer);
    alignas(Op::State) alignas(4) Op::State state, tallies;
    memset((void*)&tallies, 0, sizeof tallies);
    op.tallies = &tallies;

    // Two halves keep a state each, so that the kept members are merged too.
    Op::Leaf spare_root, &root = rs::either(state, spare_root);
    Op::Kept spare_kept, &kept = rs::either(state, spare_kept);
    op.identity(kept);
    op.put(state, kept);
    if (len <= 16) {
        node(op, root, state, *input, 0, len);
    } else {
        const u64 left = u64(1) << (63 - __clzll(len - 1));
        Op::State other;
        Op::Leaf spare_right, &right = rs::either(other, spare_right);
        Op::Kept spare_next, &next = rs::either(other, spare_next);
        op.identity(next);
        op.put(other, next);
        node(op, root, state, *input, 0, left);
        node(op, right, other, *input, left, len - left);
        op.take(kept, state);
        op.take(next, other);
        op.merge(root, right);
        op.merge(kept, next);
        op.put(state, kept);
    }
    op.put(state, root);
    collect(op, state, Op::Tallied{});

    Op::Output output{};
    if (op.fault == rs::NO_FAULT) op.is_empty(state, true);
    if (op.fault == rs::NO_FAULT) op.finish(output, state);
    memcpy(result, &output, sizeof output);
    return op.fault;
}
