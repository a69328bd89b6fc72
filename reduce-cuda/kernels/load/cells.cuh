// A row, which is the item at one position of each array, in registers and in shared memory.

#pragma once

#include "scalar/data.cuh"

namespace rs {

// Reads `from` if it `exists`, and else gives zeros. The compiler would move all the work for the
// address under an `if`, and so repeat it for each read.
//
// A line that is read only `ONCE` should stay out of the first-level cache. If all of it is read, as of a
// `DENSE` input, its first read may as well fetch it whole.
template <bool ONCE = false, bool DENSE = false, class T>
DEVICE void load_if(bool exists, T& to, const T* from) {
#define LOAD(form, constraint, word)                                                  \
    asm("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global.nc" form " %0, [%1]; }"     \
        : "+" constraint(word) : "l"((const u8*)from + at), "r"(u32(exists)));
#define LOAD_WORD(bytes, type, constraint, word)                                      \
    if constexpr (WORD == bytes && ONCE && DENSE && sizeof(T) == WORD) {              \
        LOAD(".L1::no_allocate.L2::128B" type, constraint, word)                      \
    } else if constexpr (WORD == bytes && ONCE && sizeof(T) == WORD) {                \
        LOAD(".L1::no_allocate" type, constraint, word)                               \
    } else if constexpr (WORD == bytes) {                                             \
        LOAD(type, constraint, word)                                                  \
    }

    constexpr u32 WORD = alignof(T) < 8 ? alignof(T) : 8;
#pragma unroll
    for (u32 at = 0; at < sizeof(T); at += WORD) {
        u32 low = 0;
        u64 both = 0;
        LOAD_WORD(1, ".u8", "r", low)
        LOAD_WORD(2, ".u16", "r", low)
        LOAD_WORD(4, ".u32", "r", low)
        LOAD_WORD(8, ".u64", "l", both)
        memcpy((u8*)&to + at, WORD == 8 ? (void*)&both : &low, WORD);
    }
#undef LOAD_WORD
#undef LOAD
}

template <class T> DEVICE T loaded_if(bool exists, const T* from) {
    T value;
    load_if(exists, value, from);
    return value;
}

template <class Column> struct Cell {
    typename Column::Item item;
};

template <class... Columns> struct Cells : Cell<Columns>... {
    template <bool ONCE, bool DENSE = false>
    DEVICE void load(bool exists, const Input<Columns...>& input) {
        (load_if<ONCE, DENSE>(exists, Cell<Columns>::item, input.Columns::items), ...);
    }

    template <class Op>
    DEVICE void push(Op& op, typename Op::State& state, u64 index, u64 position) const {
        op.push(state, index, position, Cell<Columns>::item...);
    }
};

// Shared memory for `LEN` items. A gap after every `PITCH` of them puts those that lie `PITCH` apart in
// different banks.
template <class Column, u32 LEN, u32 PITCH> struct SharedColumn {
    typedef typename Column::Item Item;
    static constexpr u32 GAP = sizeof(Item) < 4 ? 4 / sizeof(Item) : 1;

    Item items[LEN + LEN / PITCH * GAP + 1];

    // Returns the item `first + step`. The sum must not carry into the multiples of `PITCH`.
    DEVICE Item& at(u32 first, u32 step) {
        return (items + first + first / PITCH * GAP)[step + step / PITCH * GAP];
    }
};

template <u32 LEN, u32 PITCH, class... Columns> struct SharedColumns : SharedColumn<Columns, LEN, PITCH>... {
    DEVICE void put(u32 first, u32 step, const Cells<Columns...>& cells) {
        ((SharedColumn<Columns, LEN, PITCH>::at(first, step) = cells.Cell<Columns>::item), ...);
    }

    DEVICE void take(u32 first, u32 step, Cells<Columns...>& cells) {
        ((cells.Cell<Columns>::item = SharedColumn<Columns, LEN, PITCH>::at(first, step)), ...);
    }
};

}  // namespace rs
