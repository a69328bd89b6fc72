// A hash table of the keys' words in global memory, to which all threads add with no lock.
//
// A slot is taken half by half, each by a compare-and-swap from zero. So that no half is zero, the table holds each word
// with a random mask flipped. If one is zero all the same, or if there are too many keys, the host starts again. The
// hash is random too, so no input can aim at it.

#pragma once

#include "find/picker.cuh"

namespace rs {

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

    // Returns what a slot holds, or held earlier.
    DEVICE KeyWord at(u64 slot) const {
        KeyWord word;
#pragma unroll
        for (u32 half = 0; half < Plan::HALVES; half++) word.halves[half] = *(volatile u64*)(slots[slot].halves + half);
        return word;
    }
};

DEVICE bool is_full(const Distinct& distinct) { return *(volatile u64*)distinct.count > distinct.capacity; }

// Lists a key that has got a slot.
DEVICE void list(const Distinct& distinct, const KeyWord& word, u64 slot, u64 row) {
    const u64 place = atomicAdd(distinct.count, 1ull);
    if (place >= distinct.capacity) return;
#pragma unroll
    for (u32 half = 0; half < Plan::HALVES; half++) distinct.halves[half * distinct.capacity + place] = word.halves[half];
    distinct.slots[place] = slot;
    distinct.rows[place] = row;
}

// Returns the slot of a masked word, which is that of a `row`, by a search from `slot` on.
DEVICE u64 insert(const HashTable& table, const Distinct& distinct, const KeyWord& word, u64 slot, u64 row) {
    if (HashTable::has_zero(word)) return atomicAdd(distinct.count, distinct.capacity + 1), 0;
#pragma unroll 1
    for (u32 probes = 1;; probes++, slot = (slot + 1) & (table.size() - 1)) {
        KeyWord theirs = table.at(slot);
        bool is_new = false;
#pragma unroll
        for (u32 half = 0; half < Plan::HALVES; half++) {
            if (theirs.halves[half] == 0) {
                const u64 earlier = atomicCAS(table.slots[slot].halves + half, 0ull, word.halves[half]);
                is_new = earlier == 0 && half + 1 == Plan::HALVES;
                theirs.halves[half] = earlier ? earlier : word.halves[half];
            }
            if (theirs.halves[half] != word.halves[half]) break;
        }
        if (is_new) list(distinct, table.masked(word), slot, row);
        if (theirs == word || (probes % 16 == 0 && is_full(distinct))) return slot;
    }
}

}  // namespace rs
