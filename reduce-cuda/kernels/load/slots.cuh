// Rows and outputs on their way through shared memory, so that global memory is read and written in order.

#pragma once

#include "load/copy.cuh"
#include "load/input.cuh"
#include "load/words.cuh"

namespace rs {

// The widest word, of up to 16 bytes, of which a `T` has a whole number.
template <class T> constexpr u32 widest = sizeof(T) % 16 ? sizeof(T) & -sizeof(T) : 16;

// The word in which a `T` moves. An array that is `WIDE` is aligned to the widest.
template <class T, bool WIDE> using WordFor = typename WordOf<WIDE ? widest<T> : alignof(T)>::Word;

template <class T> struct alignas(widest<T>) Aligned {
    T value;

    // Starts to read the value from global memory. `await_copies` waits for it.
    template <bool WIDE> DEVICE void fetch(const T* from) {
        typedef WordFor<T, WIDE> Word;
#pragma unroll
        for (u32 i = 0; i < sizeof(T) / sizeof(Word); i++) start_copy((Word*)&value + i, (const Word*)from + i);
    }

    template <bool WIDE> DEVICE void store(T* to) const {
        typedef WordFor<T, WIDE> Word;
#pragma unroll
        for (u32 i = 0; i < sizeof(T) / sizeof(Word); i++) __stcs((Word*)to + i, ((const Word*)&value)[i]);
    }

    DEVICE void clear() { memset(&value, 0, sizeof value); }
};

template <class Column> struct CellOf {
    Aligned<typename Column::Item> cell;
};

// One item of each array.
template <class Input> struct Row;

template <class... Columns> struct Row<Input<Columns...>> : CellOf<Columns>... {
    template <bool WIDE> DEVICE void fetch(const Input<Columns...>& input, u64 position) {
        (CellOf<Columns>::cell.template fetch<WIDE>(item_at<Columns>(input, position)), ...);
    }

    template <class Op> DEVICE void push(Op& op, typename Op::State& state, u64 index, u64 position) const {
        op.push(state, index, position, CellOf<Columns>::cell.value...);
    }
};

// Asks the second-level cache for the line of each array at a position.
template <class... Columns> DEVICE void prefetch_row(const Input<Columns...>& input, u64 position) {
    (prefetch_line(item_at<Columns>(input, position)), ...);
}

}  // namespace rs
