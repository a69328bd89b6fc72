// The number by which a selection orders the items of a group.
//
// An item's *word* is its key, followed by the complement of its row's number in the group. A greater word has
// an earlier rank, no two are equal, and zero stands for no item.

#pragma once

#include "scalar/indices.cuh"
#include "generated.cuh"

namespace rs {

typedef Plan::Number Number;

constexpr u32 LIMBS = ceil_div(Plan::KEY_BITS + Plan::NUMBER_BITS, 64u);
constexpr u64 NUMBER_MASK = (1ull << Plan::NUMBER_BITS) - 1;

// Shifts to the left by any distance, and to the right if that is negative.
DEVICE u64 moved(u64 bits, i32 distance) {
    return distance <= -64 || distance >= 64 ? 0 : distance < 0 ? bits >> -distance : bits << distance;
}

struct SortWord {
    // The limbs run from the least significant.
    u64 limbs[LIMBS];

    static DEVICE SortWord of(u64 bits, u32 shift) {
        SortWord word;
#pragma unroll
        for (u32 i = 0; i < LIMBS; i++) word.limbs[i] = moved(bits, shift - 64 * i);
        return word;
    }

    // The word with its lowest `count` bits set.
    static DEVICE SortWord ones(u32 count) { return of(1, count) - of(1, 0); }

    static DEVICE SortWord least() { return of(1, 0); }
    static DEVICE SortWord greatest() { return ones(Plan::KEY_BITS + Plan::NUMBER_BITS); }

    DEVICE u64 bits_from(u32 shift) const {
        u64 bits = 0;
#pragma unroll
        for (u32 i = 0; i < LIMBS; i++) bits |= moved(limbs[i], 64 * i - shift);
        return bits;
    }

    // Counts the bits up to the highest that is set.
    DEVICE u32 width() const {
        u32 width = 0;
#pragma unroll
        for (u32 i = 0; i < LIMBS; i++) width = limbs[i] ? 64 * (i + 1) - __clzll(limbs[i]) : width;
        return width;
    }

    // The first bits of the key, which are at most 32.
    static constexpr u32 HEAD_BITS = Plan::KEY_BITS < 32 ? Plan::KEY_BITS : 32;
    static constexpr u32 HEAD_SHIFT = Plan::KEY_BITS + Plan::NUMBER_BITS - HEAD_BITS;
    DEVICE u32 head() const { return bits_from(HEAD_SHIFT); }

    DEVICE bool exists() const { return SortWord{} < *this; }
    DEVICE Number number() const { return ~limbs[0] & NUMBER_MASK; }

    DEVICE bool operator<(const SortWord& other) const {
        bool is_less = limbs[0] < other.limbs[0];
#pragma unroll
        for (u32 i = 1; i < LIMBS; i++) is_less = limbs[i] == other.limbs[i] ? is_less : limbs[i] < other.limbs[i];
        return is_less;
    }

    DEVICE SortWord operator-(const SortWord& other) const {
        SortWord difference;
        bool borrows = false;
#pragma unroll
        for (u32 i = 0; i < LIMBS; i++) {
            difference.limbs[i] = limbs[i] - other.limbs[i] - borrows;
            borrows = limbs[i] == other.limbs[i] ? borrows : limbs[i] < other.limbs[i];
        }
        return difference;
    }

    DEVICE SortWord operator|(SortWord other) const {
#pragma unroll
        for (u32 i = 0; i < LIMBS; i++) other.limbs[i] |= limbs[i];
        return other;
    }
};

DEVICE SortWord greater(SortWord a, SortWord b) { return a < b ? b : a; }
DEVICE SortWord lesser(SortWord a, SortWord b) { return a < b ? a : b; }

// Returns the greatest word of each aligned team of `lanes`, which is a power of two. The whole warp calls it.
DEVICE SortWord greatest_of_lanes(SortWord word, u32 lanes) {
    for (u32 distance = 1; distance < lanes; distance *= 2) {
        SortWord other;
#pragma unroll
        for (u32 i = 0; i < LIMBS; i++) other.limbs[i] = __shfl_xor_sync(ALL_LANES, word.limbs[i], distance);
        word = greater(word, other);
    }
    return word;
}

// The words from `low` up to `high`.
struct Bracket {
    SortWord low, high;

    static DEVICE Bracket everything() { return {SortWord::least(), SortWord::greatest()}; }

    DEVICE bool holds(SortWord word) const { return !(word < low) & !(high < word); }
};

// The `Picked` of `reducers/picked.rs`, which is the state of a selection's reducer.
struct Picked {
    static constexpr u32 KEY_BYTES = Plan::KEY_BITS <= 32 ? 4 : Plan::KEY_BITS / 8;

    alignas(KEY_BYTES) u8 key[KEY_BYTES], next[KEY_BYTES];
    u64 index;
    f64 fraction;
    bool is_set, has_greatest;

    DEVICE SortWord word(Number number) const {
        u64 halves[2] = {};
        memcpy(halves, key, KEY_BYTES);
        const SortWord word = SortWord::of(halves[0], Plan::NUMBER_BITS) | SortWord::of(halves[1], Plan::NUMBER_BITS + 64);
        return is_set ? word | SortWord::of(~u64(number) & NUMBER_MASK, 0) : SortWord{};
    }

    static DEVICE void set(u8 (&key)[KEY_BYTES], SortWord word) {
        const u64 halves[2] = {word.bits_from(Plan::NUMBER_BITS), word.bits_from(Plan::NUMBER_BITS + 64)};
        memcpy(key, halves, KEY_BYTES);
    }
};

static_assert(sizeof(Picked) == sizeof(Op::State));

// Whether a key with this head may be the greatest that there can be. Among floats, only a NaN's is.
DEVICE bool is_greatest(u32 head) { return head == SortWord::greatest().head(); }

}  // namespace rs
