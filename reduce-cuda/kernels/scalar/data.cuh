// Compound values, and how to move them without touching their padding.

#pragma once

#include "scalar/primitives.cuh"

namespace rs {

template <class T, u64 N, bool BULKY = (N > 128 || N * sizeof(T) > 512)> struct Array { T at[N]; };

// Stands for every type without bytes. C++ gives it one byte, so it is left out of structs.
struct Unit {};

// Sets each scalar of `to` to `f` of the same scalar of `from`. Each struct has an overload.
template <class T, class F> DEVICE void each(T& to, const T& from, F f) { to = f(from); }

template <class F> DEVICE void each(Unit&, const Unit&, F) {}

struct Same {
    template <class T> DEVICE T operator()(T scalar) const { return scalar; }
};

template <class T, u64 N, class F>
DEVICE void each(Array<T, N>& to, const Array<T, N>& from, F f) {
    // A long array lies in memory. The reads of a batch go out together, before any write that they
    // might overlap, and so wait once.
    constexpr bool IS_SHORT = N <= 64 && sizeof to <= 256;
    constexpr u32 BATCH = sizeof(T) < 4 ? 16 : 128 / sizeof(T);
    constexpr u32 BATCHED = IS_SHORT || BATCH < 2 ? 0 : N / BATCH * BATCH;
    if constexpr (BATCHED > 0) {
#pragma unroll 1
        for (u32 i = 0; i < BATCHED; i += BATCH) {
            T batch[BATCH];
#pragma unroll
            for (u32 j = 0; j < BATCH; j++) each(batch[j], from.at[i + j], f);
#pragma unroll
            for (u32 j = 0; j < BATCH; j++) each(to.at[i + j], batch[j], Same{});
        }
    }
#pragma unroll(IS_SHORT ? N : 1)
    for (u32 i = BATCHED; i < N; i++) each(to.at[i], from.at[i], f);
}

template <class T> DEVICE void copy(T& to, const T& from) { each(to, from, Same{}); }

// The compiler unrolls every implicit copy, however long, and then takes minutes over it.
template <class T, u64 N> struct Array<T, N, true> {
    T at[N];

    Array() = default;
    DEVICE Array(const Array& other) { *this = other; }
    DEVICE void operator=(const Array& other) { copy(*this, other); }
};

template <class T, u64 N, bool BULKY> DEVICE void fill(Array<T, N, BULKY>& array, T element) {
#pragma unroll(BULKY ? 4 : N)
    for (u32 i = 0; i < N; i++) array.at[i] = element;
}

// Returns a place that holds nothing, for a value of a type without bytes or an element of an empty array.
template <class T> DEVICE T& nowhere() {
    static T place;
    return place;
}

// A reference to a slice. `at[0]` can be read even if it is empty: a bad index falls back to it.
template <class T> struct Slice {
    T* at;
    u64 len;
};

template <class T> DEVICE Slice<T> subslice(u32& fault, Slice<T> whole, u64 start, u64 end) {
    if (start > end || end > whole.len) record(fault, BAD_INDEX);
    if (start >= end || end > whole.len) return {whole.at, 0};
    return {whole.at + start, end - start};
}

// One of the input's arrays. Its number tells it from others of its type.
template <u32 NUMBER, class T> struct Column {
    typedef T Item;
    const T* __restrict__ items;
};

#ifdef ARRAY_DIMENSIONS
// Each array has a layout of its own. `load/input.cuh` defines this.
template <class Column> struct Placement;

template <class... Columns> struct Input : Columns..., Placement<Columns>... {};
#else
template <class... Columns> struct Input : Columns... {};
#endif

struct InPlace {
    void* address;
};

}  // namespace rs

using rs::each;

#ifdef IN_HEADER
// A namespace cannot hold an `operator new`.
#define RS_BUILD(place, call) place = call
#else
DEVICE void* operator new(decltype(sizeof 0), rs::InPlace place) { return place.address; }

// Does `place = call`, with no temporary in between.
#define RS_BUILD(place, call) new (rs::InPlace{&place}) auto(call)
#endif
