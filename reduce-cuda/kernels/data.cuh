// Compound values, and how to move them without touching their padding.

namespace rs {

template <class T, u64 N> struct Array { T at[N]; };

// Every type without bytes. C++ gives it one, so it is left out of structs.
struct Unit {};

// A place that holds nothing: one of a type without bytes, or an element of an empty array.
template <class T> DEVICE T& nowhere() {
    static T place;
    return place;
}

// Sets each scalar of `to` to `f` of the same scalar of `from`. Each struct has an overload.
template <class T, class F> DEVICE void each(T& to, const T& from, F f) { to = f(from); }

template <class F> DEVICE void each(Unit&, const Unit&, F) {}

template <class T, u64 N, class F>
DEVICE void each(Array<T, N>& to, const Array<T, N>& from, F f) {
#pragma unroll(sizeof to <= 256 ? N : 1)
    for (u32 i = 0; i < N; i++) each(to.at[i], from.at[i], f);
}

struct Same {
    template <class T> DEVICE T operator()(T scalar) const { return scalar; }
};

template <class T> DEVICE void copy(T& to, const T& from) { each(to, from, Same{}); }

}  // namespace rs

using rs::each;

#define OFFSET_OF(Struct, field) __INTADDR__(&((Struct*)0)->field)
