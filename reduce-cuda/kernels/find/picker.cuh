// Reads keys through a *picker*: a reducer whose output for a single row is that row's key, and whether it has one.

#pragma once

#include "load/cells.cuh"
#include "load/input.cuh"
#include "scalar/parts.cuh"

#include "generated.cuh"

namespace rs {

// Stands for a key, in one or two halves. The first is the more significant, and words are in the order of their keys.
struct KeyWord {
    u64 halves[Plan::HALVES];

    DEVICE bool operator==(const KeyWord& other) const {
        return (halves[0] == other.halves[0]) & (halves[Plan::HALVES - 1] == other.halves[Plan::HALVES - 1]);
    }

    DEVICE bool operator<(const KeyWord& other) const {
        const u32 half = halves[0] == other.halves[0] ? Plan::HALVES - 1 : 0;
        return half ? halves[Plan::HALVES - 1] < other.halves[Plan::HALVES - 1] : halves[0] < other.halves[0];
    }

    // Makes room for so many `BITS` at the end, and sets them.
    template <u32 BITS> DEVICE void append(u64 bits) {
        u64& last = halves[Plan::HALVES - 1];
        if constexpr (Plan::HALVES > 1) halves[0] = halves[0] << (BITS - 1) << 1 | last >> (64 - BITS);
        last = last << (BITS - 1) << 1 | bits;
    }
};

// Appends the scalar of a key that lies so many bytes into it.
template <class T, u32 OFFSET> DEVICE void append(KeyWord& word, const u8* key) {
    constexpr u32 BITS = 8 * sizeof(T);
    T scalar;
    memcpy(&scalar, key + OFFSET, sizeof scalar);
    if constexpr (BITS > 64) {
        word.append<64>(u64(scalar >> 64) ^ u64(is_signed<T>) << 63);
        word.append<64>(u64(scalar));
    } else {
        word.append<BITS>((u64(scalar) ^ u64(is_signed<T>) << (BITS - 1)) & ~0ull >> (64 - BITS));
    }
}

template <class... Types, u32... OFFSETS> DEVICE KeyWord word_of(const u8* key, List<Plan::Scalar<Types, OFFSETS>...>) {
    KeyWord word = {};
    (append<Types, OFFSETS>(word, key), ...);
    return word;
}

template <class Input> struct Picker;

template <class... Columns> struct Picker<Input<Columns...>> {
    // Reads the keys of `HELD` rows, which lie `step` apart from `first` on and end `len` rows after that. Returns a bit for each that is kept.
    template <u32 HELD>
    static DEVICE u32 read(Op& op, const Input<Columns...>& input, KeyWord (&words)[HELD], u64 first, u32 step, u32 len) {
        Cells<Columns...> rows[Plan::HOLDS_ROWS ? HELD : 1];
        if constexpr (Plan::HOLDS_ROWS) {
#pragma unroll
            for (u32 i = 0; i < HELD; i++) rows[i].template load<true, true>(i * step < len, InputAt<Columns...>(input, first + i * step));
        }
        u32 kept = 0;
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            words[i] = {};
            if (i * step >= len) continue;
            const u64 position = first + i * step;
            Op::State state;
            Op::Output output;
            op.identity(state);
            if constexpr (Plan::HOLDS_ROWS) rows[i].push(op, state, position, position);
            else op.push(state, position, position, input.Columns::items[position]...);
            if (op.fault != NO_FAULT) continue;
            op.finish(output, state);
            // The flag follows the key.
            words[i] = word_of((const u8*)&output, Plan::Scalars{});
            kept |= u32(((const u8*)&output)[Plan::PICKED_BYTES] != 0) << i;
        }
        return kept;
    }
};

}  // namespace rs
