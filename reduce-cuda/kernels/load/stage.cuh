// Brings consecutive items to each lane of a warp, with coalesced reads.
//
// In a tile, each lane has a span of `Plan::LEAVES` leaves. Read directly, neighbouring lanes
// would be a span apart. So the warp copies a step of every span to shared memory, with
// neighbouring lanes on neighbouring words, and each lane then reads its own strip. The next step
// may be on its way while the lane works on this one from its registers.

#pragma once

#include "load/copy.cuh"
#include "load/unpack.cuh"
#include "scalar/data.cuh"
#include "scalar/indices.cuh"

namespace rs {

// Moves one column through shared memory.
template <class Column, class Plan> struct Stage {
    typedef typename Column::Item Item;

    static constexpr u32 WORD = sizeof(uint4);
    static constexpr u32 SPAN = Plan::LEAVES * LEAF;
    static constexpr u32 STEPS = SPAN / Plan::STEP_ITEMS;
    static constexpr u32 SPAN_WORDS = SPAN * sizeof(Item) / WORD;
    static constexpr u32 STEP_WORDS = SPAN_WORDS / STEPS;
    // Copies are of aligned words. If the input is not aligned, a step overlaps one word more.
    static constexpr u32 COPIED = STEP_WORDS + Plan::SKEWED;

    // One warp's shared memory: a strip for each lane, and then the extra words.
    struct alignas(Plan::STAGED ? 128 : WORD) Storage {
        uint4 words[Plan::STAGED ? WARP * COPIED : 1];
    };

    // A copy is a fifth slower unless it goes from whole lines to whole lines. So a tile of one step, which
    // is contiguous, keeps its place in the line.
    static constexpr u32 ALIGNMENT = STEPS == 1 ? 128 : WORD;

    // A lane's words of one step, and then its items.
    struct Step {
        uint4 strip[COPIED];
        Item items[Plan::STEP_ITEMS];
    };

    uint4* words;
    const uint4* source;
    u32 skew;
    PartialCopy last_word;

    // Starts on the tiles at `items`.
    DEVICE Stage(Storage& storage, const Item* items)
        : words(storage.words), skew(Plan::SKEWED ? u64(items) % ALIGNMENT : 0) {
        source = (const uint4*)((const u8*)items - skew);
    }

    // Starts the copy of the step with this number.
    DEVICE void request(u32 step) {
        const uint4* from = source + step / STEPS * WARP * SPAN_WORDS + step % STEPS * STEP_WORDS;
#pragma unroll
        for (u32 i = 0; i < STEP_WORDS; i++) {
            // Whole strips are added last, behind a barrier to the optimiser, so that they become each
            // instruction's constant.
            const u32 strips = i * WARP / STEP_WORDS, slot = i * WARP % STEP_WORDS + lane_id();
            const u32 strip = slot / STEP_WORDS, column = slot % STEP_WORDS;
            const uint4* word = from + (STEPS == 1 ? slot : strip * SPAN_WORDS + column);
            asm("" : "+l"(word));
            if (i > 0 || lane_id() >= lead()) {
                start_copy(words + position(strip + strips % 8, column) + strips / 8 * 8 * STEP_WORDS,
                           word + strips * SPAN_WORDS);
            }
        }
        if constexpr (Plan::SKEWED) {
            const auto extra = [&](u32 number) {
                return from + (STEPS == 1 ? WARP * STEP_WORDS + number : number * SPAN_WORDS + STEP_WORDS);
            };
            if (lane_id() < last_extra()) start_copy(words + WARP * STEP_WORDS + lane_id(), extra(lane_id()));
            last_word.start(extra(last_extra()), skew % WORD);
        }
    }

    // Stores a skewed step's last word. This comes between a request and the wait for its copies.
    DEVICE void complete() {
        if constexpr (Plan::SKEWED) last_word.end(words + WARP * STEP_WORDS + last_extra());
    }

    // Starts the copy of the `count` items of a ragged tile of one step. Zeros fill its last leaf.
    DEVICE void request_ragged(u32 tile, u32 count) {
        const uint4* from = source + tile * WARP * SPAN_WORDS;
        const u32 end = skew + count * sizeof(Item);
        const u32 filled = skew + ceil_div(count, LEAF) * LEAF * sizeof(Item);
        last_word.start(from + end / WORD, end % WORD);
#pragma unroll 2
        for (u32 word = lane_id(); word < end / WORD; word += WARP) {
            if (word >= lead()) start_copy(words + position(word), from + word);
        }
#pragma unroll 1
        for (u32 word = end / WORD + 1 + lane_id(); word * WORD < filled; word += WARP) words[position(word)] = {};
    }

    // Stores the last word of a ragged tile, before the wait for its copies.
    DEVICE void complete_ragged(u32 count) {
        last_word.end(words + position((skew + count * sizeof(Item)) / WORD));
    }

    // Reads this lane's words of the step that has arrived.
    DEVICE void read(Step& step) const {
        if constexpr (Plan::SKEWED && STEPS == 1) {
            u32 first = lane_id() * STEP_WORDS + lead();
            // Without this barrier, the compiler would keep each address in a register, from tile to tile.
            asm volatile("" : "+r"(first));
#pragma unroll
            for (u32 i = 0; i < COPIED; i++) step.strip[i] = words[position(first + i)];
        } else {
#pragma unroll
            for (u32 i = 0; i < STEP_WORDS; i++) {
                step.strip[i] = (words + position(lane_id(), i % ALIKE))[i - i % ALIKE];
            }
            if constexpr (Plan::SKEWED) step.strip[STEP_WORDS] = words[WARP * STEP_WORDS + lane_id()];
        }
    }

    // Reads the item with this number in a tile of one step.
    DEVICE void read_item(u32 number, Item& item) const {
        constexpr u32 PIECE = alignof(Item) < WORD ? alignof(Item) : WORD;
#pragma unroll
        for (u32 at = 0; at < sizeof(Item); at += PIECE) {
            const u32 byte = skew + number * sizeof(Item) + at;
            const u8* piece = (const u8*)(words + position(byte / WORD)) + byte % WORD;
            memcpy((u8*)&item + at, __builtin_assume_aligned(piece, PIECE), PIECE);
        }
    }

    DEVICE void unpack(Step& step) const { rs::unpack<Plan::SKEWED>(step.items, step.strip, skew % WORD); }

private:
    // Eight lanes read at once, and eight words cover the banks. `ALIKE` of their strips begin in
    // the same bank.
    static constexpr u32 ALIKE = STEP_WORDS % 8 ? STEP_WORDS & -STEP_WORDS : 8;

    // Returns where a word lies. Strips that begin in the same bank order their words differently. Padding
    // would part them too, but a copy is slower if its target is not aligned like its source.
    static DEVICE u32 position(u32 strip, u32 column) {
        return strip * STEP_WORDS + (column ^ (strip / (8 / ALIKE) % ALIKE));
    }

    // Returns where the word with this number lies. The extra words keep their places.
    static DEVICE u32 position(u32 word) { return word ^ (word / (8 / ALIKE * STEP_WORDS) % ALIKE); }

    // Counts the whole words before the first item.
    DEVICE u32 lead() const { return skew / WORD; }

    // Returns the extra word in which a step ends. The extra words before it can be read whole.
    DEVICE u32 last_extra() const { return STEPS == 1 ? lead() : WARP - 1; }
};

// Stages all columns, step by step together.
template <class Plan, class... Columns> struct Stages : Stage<Columns, Plan>... {
    struct Storage : Stage<Columns, Plan>::Storage... {};
    struct Step : Stage<Columns, Plan>::Step... {};

    static constexpr u32 STEPS = Plan::LEAVES * LEAF / Plan::STEP_ITEMS;

    u32 steps, requested = 0;

    // Starts on `tiles` whole tiles from the index `first` on.
    DEVICE Stages(Storage& storage, const Input<Columns...>& input, u64 first, u32 tiles)
        : Stage<Columns, Plan>(storage, input.Columns::items + first)..., steps(tiles * STEPS) {
        request_next();
    }

    // Copies the `count` items that follow the last whole tile, if a tile is one step.
    DEVICE void fetch_ragged(u32 count) {
        (Stage<Columns, Plan>::request_ragged(steps, count), ...);
        (Stage<Columns, Plan>::complete_ragged(count), ...);
        await_copies();
    }

    // Waits for the next step, and gives this lane its items.
    DEVICE void take(Step& step) {
        if constexpr (sizeof...(Columns) > 0) {
            (Stage<Columns, Plan>::complete(), ...);
            await_copies();
            (Stage<Columns, Plan>::read(step), ...);
            __syncwarp();
            request_next();
            (Stage<Columns, Plan>::unpack(step), ...);
        }
    }

private:
    DEVICE void request_next() {
        if (requested == steps) return;
        (Stage<Columns, Plan>::request(requested), ...);
        requested++;
    }
};

}  // namespace rs
