// The operators on integers of a build that checks overflow. An overflow is a fault, and the wrapped
// result stands in.

#pragma once

#include "scalar/primitives.cuh"

namespace rs {

template <class T> DEVICE T unless(u32& fault, bool overflows, T wrapped) {
    if (overflows) record(fault, PANIC);
    return wrapped;
}

template <class T> DEVICE T checked_add(u32& fault, T a, T b) {
    return unless(fault, (add(a, b) < a) != (b < 0), add(a, b));
}

template <class T> DEVICE T checked_sub(u32& fault, T a, T b) {
    return unless(fault, (sub(a, b) > a) != (b < 0), sub(a, b));
}

template <class T> DEVICE T checked_neg(u32& fault, T x) { return checked_sub(fault, T(0), x); }

template <class T> DEVICE T checked_mul(u32& fault, T a, T b) {
    // The absolute values are multiplied in halves, so that no wider type is needed.
    typedef Wrapping<T> Word;
    constexpr u32 HALF = 4 * sizeof(Word);
    const Word LOW = ~Word(0) >> HALF;
    const Word x = word_of(abs(a)), y = word_of(abs(b));
    const Word cross = (x >> HALF) * (y & LOW) + (x & LOW) * (y >> HALF), low = (x & LOW) * (y & LOW);
    const bool is_wide = (x > LOW && y > LOW) || cross > LOW || x * y < low;
    const Word limit = Word(greatest<T>()) + ((a < 0) != (b < 0));
    return unless(fault, is_wide || x * y > limit, mul(a, b));
}

template <class T, class Count> DEVICE bool is_too_far(Count count) {
    return count < 0 || Wrapping<Count>(count) >= 8 * sizeof(T);
}

template <class T, class Count> DEVICE T checked_shl(u32& fault, T x, Count count) {
    return unless(fault, is_too_far<T>(count), shl(x, count));
}

template <class T, class Count> DEVICE T checked_shr(u32& fault, T x, Count count) {
    return unless(fault, is_too_far<T>(count), shr(x, count));
}

}  // namespace rs
