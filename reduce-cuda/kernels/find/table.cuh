// A hash table of the keys' words in global memory, to which all threads add with no lock.
//
// A slot is taken half by half, each by a compare-and-swap from zero. So that no half is zero, the table holds each word
// with a random mask flipped. If one is zero all the same, or if there are too many keys, the host starts again. The
// hash is random too, so no input can aim at it.

#pragma once

#include "find/picker.cuh"

namespace rs {

// An even slot and the next.
struct alignas(16) Pair {
    KeyWord words[2];
};

// The distinct keys, in the order in which they were found.
struct Distinct {
    // Their number, which is above the capacity if the table is of no use.
    u64* count;
    u64 capacity;
    // Each has a place for each key: the halves of the words, one list after the other, the slots, and a row with the key.
    u64 *halves, *slots, *rows;
};

struct HashTable {
    KeyWord* slots;
    // There are `1 << bits` slots.
    u32 bits;
    u64 mask, multipliers[2];

    DEVICE u64 size() const { return u64(1) << bits; }

    DEVICE KeyWord masked(KeyWord word) const {
        for (u64& half : word.halves) half ^= mask;
        return word;
    }

    // Returns the slot at which the search for a masked word starts. It is even, so that one read has the next too.
    DEVICE u64 home(const KeyWord& word) const {
        u64 hash = 0;
#pragma unroll
        for (u64 half : word.halves) {
            hash = (hash ^ half) * multipliers[0];
            hash ^= hash >> 32;
        }
        return hash * multipliers[1] >> (64 - bits) & ~1ull;
    }

    static DEVICE bool has_zero(const KeyWord& word) { return !word.halves[0] | !word.halves[Plan::HALVES - 1]; }

    // Returns what an even slot and the next hold, or held earlier, with one request for each 16 bytes.
    DEVICE Pair pair_at(u64 slot) const {
        Pair pair;
#pragma unroll
        for (u32 half = 0; half < Plan::HALVES; half++) ((uint4*)&pair)[half] = __ldcg((const uint4*)(slots + slot) + half);
        return pair;
    }

    // Tries to put a masked word in a slot, which held `theirs`. Returns whether the slot has the word then.
    DEVICE bool claim(u64 slot, KeyWord theirs, const KeyWord& word, bool& is_new) const {
#pragma unroll
        for (u32 half = 0; half < Plan::HALVES; half++) {
            if (theirs.halves[half] == 0) {
                const u64 earlier = atomicCAS(slots[slot].halves + half, 0ull, word.halves[half]);
                is_new = earlier == 0 && half + 1 == Plan::HALVES;
                theirs.halves[half] = earlier ? earlier : word.halves[half];
            }
            if (theirs.halves[half] != word.halves[half]) return false;
        }
        return true;
    }
};

DEVICE bool is_full(const Distinct& distinct) { return *(volatile u64*)distinct.count > distinct.capacity; }

// Puts a key that has got a slot at a place of the list.
DEVICE void list(const Distinct& distinct, u64 place, const KeyWord& word, u64 slot, u64 row) {
    if (place >= distinct.capacity) return;
#pragma unroll
    for (u32 half = 0; half < Plan::HALVES; half++) distinct.halves[half * distinct.capacity + place] = word.halves[half];
    distinct.slots[place] = slot;
    distinct.rows[place] = row;
}

// A table may fill up before its keys are counted, so a search ends after so many pairs. Within the capacity, fewer than
// one search in 10^8 is as long.
constexpr u32 MAX_PAIRS = 256;

// Returns the slot of a masked word. If this call has put the word there, it calls `added` with that slot.
template <class Added> DEVICE u64 insert(const HashTable& table, const Distinct& distinct, const KeyWord& word, Added added) {
    u64 slot = table.home(word);
#pragma unroll 1
    for (u32 pairs = 1; pairs <= MAX_PAIRS && !HashTable::has_zero(word); pairs++, slot = (slot + 2) & (table.size() - 1)) {
        const Pair pair = table.pair_at(slot);
        bool is_new = false;
        const bool is_first = table.claim(slot, pair.words[0], word, is_new);
        if (is_first || table.claim(slot + 1, pair.words[1], word, is_new)) {
            if (is_new) added(slot + !is_first);
            return slot + !is_first;
        }
        if (pairs % 8 == 0 && is_full(distinct)) return 0;
    }
    atomicMax(distinct.count, distinct.capacity + 1);
    return 0;
}

}  // namespace rs
