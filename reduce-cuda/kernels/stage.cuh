// Brings consecutive items to each lane of a warp, with coalesced reads.
//
// In a tile, each lane has a span of `Plan::LEAVES` leaves. Read directly, neighbouring lanes
// would be a span apart. So the warp copies a step of every span to shared memory, with
// neighbouring lanes on neighbouring words, and each lane then reads its own row. The next step
// is on its way while the lane works on this one from its registers.

namespace rs {

DEVICE void start_copy(uint4* to_shared, const uint4* from_global) {
#ifdef HAS_SM_80
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;"
                 ::"r"(u32(__cvta_generic_to_shared(to_shared))), "l"(from_global) : "memory");
#else
    *to_shared = __ldg(from_global);
#endif
}

// Waits for the copies of the whole warp.
DEVICE void await_copies() {
#ifdef HAS_SM_80
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncwarp();
}

// One column's way through shared memory.
template <class Column, class Plan> struct Stage {
    typedef typename Column::Item Item;

    static constexpr u32 WORD = sizeof(uint4);
    static constexpr u32 SPAN = Plan::LEAVES * LEAF;
    static constexpr u32 STEPS = SPAN / Plan::STEP_ITEMS;
    static constexpr u32 SPAN_WORDS = SPAN * sizeof(Item) / WORD;
    static constexpr u32 STEP_WORDS = SPAN_WORDS / STEPS;
    // Copies are of aligned words. If the input is not aligned, a step overlaps one word more.
    static constexpr u32 COPIED = STEP_WORDS + Plan::SKEWED;

    // One warp's shared memory: a row for each lane, and then the extra words.
    struct alignas(Plan::STAGED ? 128 : WORD) Storage {
        uint4 words[Plan::STAGED ? WARP * COPIED : 1];
    };

    // The items past a tile that a skewed copy may read.
    static constexpr u32 SLACK = Plan::SKEWED ? (WORD - 1) / sizeof(Item) + 1 : 0;

    // A lane's words of one step, and then its items.
    struct Step {
        uint4 row[COPIED];
        Item items[Plan::STEP_ITEMS];
    };

    uint4* words;
    const uint4* source;
    u32 skew;

    // Starts on whole tiles at `items`.
    DEVICE Stage(Storage& storage, const Item* items)
        : words(storage.words), skew(Plan::SKEWED ? u64(items) % WORD : 0) {
        source = (const uint4*)((const u8*)items - skew);
    }

    // Starts the copy of the step with this number.
    DEVICE void request(u32 step) {
        const uint4* from = source + step / STEPS * WARP * SPAN_WORDS + step % STEPS * STEP_WORDS;
#pragma unroll
        for (u32 i = 0; i < STEP_WORDS; i++) {
            // Whole rows are added last, so that they become each instruction's constant.
            const u32 rows = i * WARP / STEP_WORDS, slot = i * WARP % STEP_WORDS + lane_id();
            const u32 row = slot / STEP_WORDS, column = slot % STEP_WORDS;
            start_copy(words + position(row + rows % 8, column) + rows / 8 * 8 * STEP_WORDS,
                       from + (row * SPAN_WORDS + column) + rows * SPAN_WORDS);
        }
        if constexpr (Plan::SKEWED) {
            start_copy(words + WARP * STEP_WORDS + lane_id(),
                       from + lane_id() * SPAN_WORDS + STEP_WORDS);
        }
    }

    // Reads this lane's words of the step that has arrived.
    DEVICE void read(Step& step) const {
#pragma unroll
        for (u32 i = 0; i < STEP_WORDS; i++) {
            step.row[i] = (words + position(lane_id(), i % ALIKE))[i - i % ALIKE];
        }
        if constexpr (Plan::SKEWED) step.row[STEP_WORDS] = words[WARP * STEP_WORDS + lane_id()];
    }

    DEVICE void unpack(Step& step) const {
        u32 quarters[4 * COPIED];
        memcpy(quarters, step.row, sizeof step.row);
        if constexpr (Plan::SKEWED) straighten(quarters);
        memcpy(step.items, quarters, sizeof step.items);
    }

private:
    // Eight lanes read at once, and eight words cover the banks. This many of their rows begin in
    // the same bank.
    static constexpr u32 ALIKE = STEP_WORDS % 8 ? STEP_WORDS & -STEP_WORDS : 8;

    // Where a word lies. Each of those rows orders its words in its own way. Padding would part
    // them too, but a copy is slower if its target is not aligned like its source.
    static DEVICE u32 position(u32 row, u32 column) {
        return row * STEP_WORDS + (column ^ (row / (8 / ALIKE) % ALIKE));
    }

    // Drops the first `skew` bytes, one bit of `skew` at a time: registers have no run-time index.
    DEVICE void straighten(u32 (&q)[4 * COPIED]) const {
        constexpr u32 KEPT = 4 * STEP_WORDS;
#pragma unroll
        for (u32 i = 0; i < KEPT + 2; i++) q[i] = skew & 8 ? q[i + 2] : q[i];
        if constexpr (alignof(Item) < 8) {
#pragma unroll
            for (u32 i = 0; i < KEPT + 1; i++) q[i] = skew & 4 ? q[i + 1] : q[i];
        }
        if constexpr (alignof(Item) < 4) {
#pragma unroll
            for (u32 i = 0; i < KEPT; i++) q[i] = __funnelshift_r(q[i], q[i + 1], skew % 4 * 8);
        }
    }
};

// All columns, step by step together.
template <class Plan, class... Columns> struct Stages : Stage<Columns, Plan>... {
    struct Storage : Stage<Columns, Plan>::Storage... {};
    struct Step : Stage<Columns, Plan>::Step... {};

    // At least that of each column.
    static constexpr u32 SLACK = (0 | ... | Stage<Columns, Plan>::SLACK);

    u32 steps, requested = 0;

    // Starts on `tiles` whole tiles from the index `first` on.
    DEVICE Stages(Storage& storage, const Input<Columns...>& input, u64 first, u32 tiles)
        : Stage<Columns, Plan>(storage, input.Columns::items + first)...,
          steps(tiles * (Plan::LEAVES * LEAF / Plan::STEP_ITEMS)) {
        request_next();
    }

    // This lane's items of the next step.
    DEVICE void take(Step& step) {
        if constexpr (sizeof...(Columns) > 0) {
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
