// The words of all fields of a state, and tables of them in shared and in global memory.
//
// A table has an array for each field, so that neighbouring keys lie in different banks.

#pragma once

#include "collective/warp.cuh"
#include "keys/fields.cuh"
#include "scalar/rules.cuh"

namespace rs {

template <Atomic ATOMIC, class Word> DEVICE Word merge_words(Word a, Word b) {
    if constexpr (ATOMIC == Atomic::ADD) return a + b;
    else if constexpr (ATOMIC == Atomic::MAX) return max(a, b);
    else if constexpr (ATOMIC == Atomic::OR) return a | b;
    else return a ^ b;
}

template <Atomic ATOMIC, class Word> DEVICE void merge_atomically(Word* to, Word word) {
    if constexpr (ATOMIC == Atomic::ADD) atomicAdd(to, word);
    else if constexpr (ATOMIC == Atomic::MAX) atomicMax(to, word);
    else if constexpr (ATOMIC == Atomic::OR) atomicOr(to, word);
    else atomicXor(to, word);
}

// Whether a merged word of this field is 0 only if the words of all its rows are.
template <class Field> constexpr bool only_grows = Field::ATOMIC == Atomic::MAX || Field::ATOMIC == Atomic::OR;

// A table in shared memory, whose atomics have 32 bits but for a compare-and-swap. A wider word has an array for each 32
// of its bits, unless it is a maximum.
template <u32 ENTRIES> struct SharedTable {
    u32* words;

    template <class Field> DEVICE void merge(u32 entry, typename Field::Word word) const {
        u32* first = words + Field::START / 4 * ENTRIES;
        if constexpr (Field::ATOMIC == Atomic::ADD) {
            accumulate_words<ENTRIES>(first + entry, word);
        } else if constexpr (Field::ATOMIC == Atomic::MAX && sizeof word == 8) {
            // This atomic is a loop, which most rows can see that they do not need.
            if (word > ((volatile u64*)first)[entry]) atomicMax((u64*)first + entry, word);
        } else {
#pragma unroll
            for (u32 i = 0; i < sizeof word / 4; i++) {
                merge_atomically<Field::ATOMIC>(first + i * ENTRIES + entry, u32(word >> 32 * i));
            }
        }
    }

    template <class Field> DEVICE typename Field::Word read(u32 entry) const {
        typedef typename Field::Word Word;
        const u32* first = words + Field::START / 4 * ENTRIES;
        if constexpr (Field::ATOMIC == Atomic::MAX) return ((const Word*)first)[entry];
        Word word = 0;
#pragma unroll
        for (u32 i = 0; i < sizeof word / 4; i++) word = word | Word(first[i * ENTRIES + entry]) << 32 * i;
        return word;
    }
};

struct GlobalTable {
    u8* bytes;
    // The length of each array, which is a multiple of 4.
    u64 entries;

    template <class Field> DEVICE typename Field::Word* at(u32 key) const {
        return (typename Field::Word*)(bytes + Field::START * entries) + key;
    }

    template <class Field> DEVICE void merge(u32 key, typename Field::Word word) const {
        if (word == 0) return;
        if constexpr (sizeof word == 16) {
            u64 *halves = (u64*)at<Field>(key), low = u64(word), high = u64(word >> 64);
            if constexpr (Field::ATOMIC == Atomic::ADD) high += atomicAdd(halves, low) + low < low;
            else merge_atomically<Field::ATOMIC>(halves, low);
            if (high != 0) merge_atomically<Field::ATOMIC>(halves + 1, high);
        } else {
            // A word that only grows seldom changes, and a read costs less than an atomic.
            if constexpr (only_grows<Field>) {
                const auto seen = __ldcg(at<Field>(key));
                if (merge_words<Field::ATOMIC>(seen, word) == seen) return;
            }
            merge_atomically<Field::ATOMIC>(at<Field>(key), word);
        }
    }

    template <class Field> DEVICE typename Field::Word read(u32 key) const { return *at<Field>(key); }
};

template <class Field> struct WordOfField {
    typename Field::Word word = 0;
};

template <class... Fields> struct Words : WordOfField<Fields>... {
    // Gives the words of the row at a position.
    template <class Op, class Row> static DEVICE Words of(Op& op, const Row& row, u32 position) {
        typename Op::State state;
        op.identity(state);
        row.push(op, state, position, position);
        Words words;
        ((words.template get<Fields>() = Fields::encode(state, position)), ...);
        const bool leaves_trace = words.has_rows();
        ((words.template get<Fields>() =
              is_seen<Fields> ? typename Fields::Word(!leaves_trace) : words.template get<Fields>()), ...);
        return words;
    }

    template <class Table> static DEVICE Words read(const Table& table, u32 entry) {
        Words words;
        ((words.template get<Fields>() = table.template read<Fields>(entry)), ...);
        return words;
    }

    DEVICE void merge(Words other) {
        ((get<Fields>() = merge_words<Fields::ATOMIC>(get<Fields>(), other.template get<Fields>())), ...);
    }

    // Gives the words of the lane `source`. All lanes call this.
    DEVICE Words from_lane(u32 source) {
        Words words;
        ((words.template get<Fields>() = FromLane{source}(get<Fields>())), ...);
        return words;
    }

    template <class Table> DEVICE void merge_into(const Table& table, u32 entry) {
        ((is_seen<Fields> && get<Fields>() == 0 ? void() : table.template merge<Fields>(entry, get<Fields>())), ...);
    }

    // Whether the words stand for any row. This is reliable only if one of the fields is `Seen`.
    DEVICE bool has_rows() { return ((only_grows<Fields> && get<Fields>() != 0) || ...); }

    template <class Op> DEVICE void decode(Op& op, const typename Op::Input& input, typename Op::State& state) {
        op.identity(state);
        (Fields::decode(op, input, state, get<Fields>()), ...);
    }

private:
    template <class Field> static constexpr bool is_seen = is_same<Field, Placed<Field::START, Seen>>;

    template <class Field> DEVICE typename Field::Word& get() { return WordOfField<Field>::word; }
};

}  // namespace rs
