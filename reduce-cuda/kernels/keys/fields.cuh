// The fields of a state as unsigned words, which merge by an atomic operation. The identity is the word 0.
//
// Each field has `encode`, which gives the word of the state of one row, and `decode`, which sets the field from the
// merged word. It lies at the byte `OFFSET` of the state.

#pragma once

#include "load/slots.cuh"
#include "scalar/primitives.cuh"

namespace rs {

enum class Atomic { ADD, MAX, OR, XOR };

template <class T, u32 OFFSET, class State> DEVICE T& field_of(State& state) { return *(T*)((u8*)&state + OFFSET); }

// The bits that a `T` has.
template <class T> DEVICE Wrapping<T> all_bits() {
    return is_same<T, bool> ? Wrapping<T>(1) : ~Wrapping<T>(0) >> 8 * (sizeof(Wrapping<T>) - sizeof(T));
}

// Numbers the values of `T` from the worst to the best, for a maximum if `IS_MAX` and else for a minimum. The worst has
// the rank 0, and any NaN the highest.
template <class T, bool IS_MAX> struct Ranks {
    typedef Wrapping<T> Word;
    static constexpr Word SIGN = Word(1) << (8 * sizeof(T) - 1);
    static constexpr u32 FRACTION_BITS = is_same<T, f64> ? 52 : is_same<T, f32> ? 23 : is_same<T, f16> ? 10 : 7;
    static constexpr Word INFINITE = (SIGN - 1) >> FRACTION_BITS << FRACTION_BITS, OF_NAN = 2 * INFINITE + 2;

    static DEVICE Word of(T value) {
        Word bits = 0;
        memcpy(&bits, &value, sizeof value);
        if constexpr (!is_float<T>) return bits ^ flipped();
        const Word magnitude = bits & (SIGN - 1);
        if (magnitude > INFINITE) return OF_NAN;
        return (bits >= SIGN) == IS_MAX ? INFINITE - magnitude : INFINITE + 1 + magnitude;
    }

    static DEVICE T value(Word rank) {
        Word bits = rank ^ flipped();
        if constexpr (is_float<T>) {
            const bool is_low = rank <= INFINITE;
            bits = (is_low ? INFINITE - rank : rank - INFINITE - 1) | (is_low == IS_MAX ? SIGN : 0);
            if (rank == OF_NAN) bits = SIGN - 1;
        }
        T value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }

private:
    static DEVICE Word flipped() { return (is_signed<T> ? SIGN : 0) ^ (IS_MAX ? 0 : all_bits<T>()); }
};

// An integer or a `bool` that merges by `OPERATION`. An `and` is the `OR` of the values that it `INVERTS`.
template <class T, u32 OFFSET, Atomic OPERATION, bool INVERTS = false> struct Bits {
    typedef Wrapping<T> Word;
    static constexpr Atomic ATOMIC = OPERATION;

    template <class State> static DEVICE Word encode(State& state, u32) {
        return word_of(field_of<T, OFFSET>(state)) ^ (INVERTS ? all_bits<T>() : Word(0));
    }

    template <class Op> static DEVICE void decode(Op&, const typename Op::Input&, typename Op::State& state, Word word) {
        field_of<T, OFFSET>(state) = truncate<T>(word ^ (INVERTS ? all_bits<T>() : Word(0)));
    }
};

// A minimum or a maximum.
template <class T, u32 OFFSET, bool IS_MAX> struct Extreme {
    typedef Wrapping<T> Word;
    static constexpr Atomic ATOMIC = Atomic::MAX;

    template <class State> static DEVICE Word encode(State& state, u32) {
        return Ranks<T, IS_MAX>::of(field_of<T, OFFSET>(state));
    }

    template <class Op> static DEVICE void decode(Op&, const typename Op::Input&, typename Op::State& state, Word word) {
        field_of<T, OFFSET>(state) = Ranks<T, IS_MAX>::value(word);
    }
};

// A sum of 64 bits, and at the byte `WRAPS` the count of how often it has wrapped.
template <class T, u32 OFFSET, u32 WRAPS> struct SumWithCarry {
    typedef u128 Word;
    static constexpr Atomic ATOMIC = Atomic::ADD;

    template <class State> static DEVICE Word encode(State& state, u32) {
        const T low = field_of<T, OFFSET>(state);
        return Word(u64(field_of<i64, WRAPS>(state)) - (low < 0)) << 64 | Word(u64(low));
    }

    template <class Op> static DEVICE void decode(Op&, const typename Op::Input&, typename Op::State& state, Word word) {
        const T low = field_of<T, OFFSET>(state) = T(u64(word));
        field_of<i64, WRAPS>(state) = i64(u64(word >> 64) + (low < 0));
    }
};

// The `BYTES` of state of the first row whose key is the best. That key lies at the byte `KEY`, and a flag at `FOUND`
// says whether there is a row. The word has the key's rank above the complement of the position.
template <class T, u32 OFFSET, bool IS_MAX, u32 BYTES, u32 KEY, u32 FOUND> struct FirstWith {
    typedef u64 Word;
    static constexpr Atomic ATOMIC = Atomic::MAX;

    template <class State> static DEVICE Word encode(State& state, u32 position) {
        const u64 rank = Ranks<T, IS_MAX>::of(field_of<T, KEY>(state));
        return field_of<bool, FOUND>(state) ? rank << 32 | ~position : 0;
    }

    template <class Op>
    static DEVICE void decode(Op& op, const typename Op::Input& input, typename Op::State& state, Word word) {
        if (word == 0) return;
        typename Op::State winner;
        op.identity(winner);
        push_row(op, winner, input, ~u32(word), ~u32(word));
        memcpy(&field_of<u8, OFFSET>(state), &field_of<u8, OFFSET>(winner), BYTES);
    }
};

// A word that is no part of the state. It is set by a row that might else leave no trace.
struct Seen {
    typedef u32 Word;
    static constexpr Atomic ATOMIC = Atomic::OR;

    template <class State> static DEVICE Word encode(State&, u32) { return 0; }
    template <class Op> static DEVICE void decode(Op&, const typename Op::Input&, typename Op::State&, Word) {}
};

// A field whose word starts at the byte `AT` of all the words of a key.
template <u32 AT, class Field> struct Placed : Field {
    static constexpr u32 START = AT;
};

}  // namespace rs
