// Where a selection reads words: in the rows of a group, or in a list.

#pragma once

#include "load/cells.cuh"
#include "load/input.cuh"
#include "load/walk.cuh"
#include "select/word.cuh"

namespace rs {

// A block reads a tile of words at once. Each thread holds those that lie a block's width apart.
constexpr u32 HELD = Plan::HELD, TILE = THREADS * HELD;

typedef SortWord Held[HELD];

// The numbers from `first` up to `end`.
struct Range {
    Number first, end;
};

template <class Input> struct RowsOf;

template <class... Columns> struct RowsOf<Input<Columns...>> {
    Op& op;
    const Input<Columns...>& input;
    const Walk& walk;
    const ItemView& items;
    // The position of the group, or with keys its first place.
    u64 origin;
    Number len;

    DEVICE u64 position(u64 number) const {
        if constexpr (Plan::KEYED) return walk.order[origin + number];
        return origin + (Plan::DENSE ? number : items.at(number));
    }

    DEVICE u64 index(Number number) const { return Plan::KEYED ? position(number) : walk.first_index + number; }

    DEVICE SortWord word(Number number) const {
        const u64 at = position(number);
        return word_of(number, [&](Op::State& state) { push_row(op, state, input, index(number), at); });
    }

    // Reads the rows with these numbers, all at once. Only the first `count` exist. Returns how many have an item.
    template <class Numbers> DEVICE u32 gather(Held& words, i32 count, Numbers numbers) const {
        Cells<Columns...> cells[Plan::LOADS_AHEAD ? HELD : 1];
        if constexpr (Plan::LOADS_AHEAD) {
#pragma unroll
            for (i32 i = 0; i < HELD; i++) {
                const InputAt<Columns...> row(input, Plan::KEYED && i >= count ? 0 : position(numbers(i)));
                cells[i].template load<true, Plan::DENSE>(i < count, row);
            }
        }
        u32 kept = 0;
#pragma unroll
        for (i32 i = 0; i < HELD; i++) {
            const Number number = numbers(i);
            const auto push = [&](Op::State& state) { cells[i].push(op, state, index(number), position(number)); };
            words[i] = i >= count ? SortWord{} : Plan::LOADS_AHEAD ? word_of(number, push) : word(number);
            kept += Plan::SKIPS ? words[i].exists() : i < count;
        }
        return kept;
    }

    // Reads `count` rows from the number `first` on, a block's width apart.
    DEVICE u32 read(Held& words, Number first, i32 count) const {
        return gather(words, count, [&](u32 i) { return u64(first) + i * THREADS; });
    }

private:
    template <class Push> DEVICE SortWord word_of(Number number, Push push) const {
        Op::State state;
        op.identity(state);
        push(state);
        Picked picked;
        memcpy(&picked, &state, sizeof picked);
        picked.is_set |= !Plan::SKIPS;
        return picked.word(number);
    }
};

typedef RowsOf<Op::Input> Rows;

struct WordList {
    SortWord* words;
    Number len;

    DEVICE u32 read(Held& held, Number first, i32 count) const {
        u32 kept = 0;
#pragma unroll
        for (i32 i = 0; i < HELD; i++) held[i] = i < count ? words[first + i * THREADS] : SortWord{};
#pragma unroll
        for (i32 i = 0; i < HELD; i++) kept += held[i].exists();
        return kept;
    }
};

DEVICE u32 greatest_head(const Held& words) {
    u32 head = 0;
#pragma unroll
    for (const SortWord& word : words) head = max(head, word.head());
    return head;
}

// Returns a word that none exceeds of those of the rows from the number `first` on. It takes one comparison for each.
DEVICE SortWord bound_of(const Held& words, Number first) {
    const SortWord earliest = SortWord::of(~u64(first) & NUMBER_MASK, 0);
    const SortWord rest = Plan::KEY_BITS > 32 ? SortWord::ones(SortWord::HEAD_SHIFT) : earliest;
    return SortWord::of(greatest_head(words), SortWord::HEAD_SHIFT) | rest;
}

// How many of the `left` numbers from a tile's first on are this thread's.
DEVICE i32 held_of(Number left) { return (u32(min(left, Number(TILE))) + THREADS - 1 - threadIdx.x) / THREADS; }

// Has each thread call `each(words, kept, first)` for each tile in a range. If it `IS_HOT`, full tiles have code
// of their own.
template <bool IS_HOT = false, class Source, class Each>
DEVICE void for_each_tile(const Source& source, Range range, Each each) {
    Held words;
    if constexpr (IS_HOT && Plan::LOADS_AHEAD) {
#pragma unroll 1
        for (; range.end - range.first >= TILE; range.first += TILE) {
            each(words, source.read(words, range.first + threadIdx.x, HELD), range.first);
        }
    }
#pragma unroll 1
    for (; range.first < range.end; range.first += TILE) {
        each(words, source.read(words, range.first + threadIdx.x, held_of(range.end - range.first)), range.first);
    }
}

}  // namespace rs
