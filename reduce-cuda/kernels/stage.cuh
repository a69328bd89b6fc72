// Brings consecutive items to each lane of a warp, with coalesced reads.
//
// In a tile, each lane has a span of `Plan::LEAVES` leaves. Read directly, neighbouring lanes
// would be a span apart. So the warp copies a step of every span to shared memory, with
// neighbouring lanes on neighbouring words, and each lane then reads its own row. A ring of
// `Plan::STAGES` slots keeps later steps in flight.

namespace rs {

DEVICE void start_copy(uint4* to_shared, const uint4* from_global) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;"
                 ::"r"(u32(__cvta_generic_to_shared(to_shared))), "l"(from_global) : "memory");
#else
    *to_shared = __ldg(from_global);
#endif
}

DEVICE void close_copy_group() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits until at most `PENDING` of this thread's latest groups are unfinished.
template <u32 PENDING> DEVICE void await_copy_groups() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

template <class Item, class Plan> struct Stage {
    static constexpr u32 WORD = sizeof(uint4);
    static constexpr u32 SPAN = Plan::LEAVES * LEAF;
    static constexpr u32 STEPS = SPAN / Plan::STEP_ITEMS;
    static constexpr u32 SPAN_WORDS = SPAN * sizeof(Item) / WORD;
    static constexpr u32 STEP_WORDS = SPAN_WORDS / STEPS;
    // Copies are of aligned words. If the input is not aligned, a step overlaps one word more.
    static constexpr u32 COPIED = STEP_WORDS + Plan::SKEWED;
    // An odd pitch puts the rows of any eight neighbouring lanes in different banks.
    static constexpr u32 PITCH = COPIED | 1;

    // One warp's shared memory.
    struct Storage { uint4 words[Plan::STAGES][Plan::STAGED ? WARP * PITCH : 1]; };

    Storage& storage;
    const uint4* source;
    u32 skew, steps, taken;

    // Starts on `tiles` whole tiles at `items`.
    DEVICE Stage(Storage& storage, const Item* items, u32 tiles)
        : storage(storage), skew(Plan::SKEWED ? u64(items) % WORD : 0), steps(tiles * STEPS),
          taken(0) {
        source = (const uint4*)((const u8*)items - skew);
#pragma unroll
        for (u32 step = 0; step < Plan::STAGES; step++) request(step);
    }

    // This lane's items of the next step.
    DEVICE void take(Item (&items)[Plan::STEP_ITEMS]) {
        await_copy_groups<Plan::STAGES - 1>();
        __syncwarp();
        uint4 row[COPIED];
#pragma unroll
        for (u32 i = 0; i < COPIED; i++) {
            row[i] = storage.words[taken % Plan::STAGES][lane_id() * PITCH + i];
        }
        __syncwarp();
        request(taken++ + Plan::STAGES);

        u32 words[4 * COPIED];
        memcpy(words, row, sizeof row);
        if constexpr (Plan::SKEWED) straighten(words);
        memcpy(items, words, sizeof items);
    }

private:
    DEVICE void request(u32 step) {
        if (step < steps) {
            const uint4* from = source + step / STEPS * WARP * SPAN_WORDS;
            from += step % STEPS * STEP_WORDS;
            uint4* to = storage.words[step % Plan::STAGES];
#pragma unroll
            for (u32 i = 0; i < STEP_WORDS; i++) {
                // Whole rows are added last, so that they become each instruction's constant.
                const u32 rows = i * WARP / STEP_WORDS, slot = i * WARP % STEP_WORDS + lane_id();
                const u32 row = slot / STEP_WORDS, column = slot % STEP_WORDS;
                start_copy(to + (row * PITCH + column) + rows * PITCH,
                           from + (row * SPAN_WORDS + column) + rows * SPAN_WORDS);
            }
            if constexpr (Plan::SKEWED) {
                start_copy(to + lane_id() * PITCH + STEP_WORDS,
                           from + lane_id() * SPAN_WORDS + STEP_WORDS);
            }
        }
        // An empty group keeps the count of `await_copy_groups` right.
        close_copy_group();
    }

    // Drops the first `skew` bytes, one bit of `skew` at a time: registers have no run-time index.
    DEVICE void straighten(u32 (&words)[4 * COPIED]) const {
        constexpr u32 KEPT = 4 * STEP_WORDS;
#pragma unroll
        for (u32 i = 0; i < KEPT + 2; i++) words[i] = skew & 8 ? words[i + 2] : words[i];
        if constexpr (alignof(Item) < 8) {
#pragma unroll
            for (u32 i = 0; i < KEPT + 1; i++) words[i] = skew & 4 ? words[i + 1] : words[i];
        }
        if constexpr (alignof(Item) < 4) {
#pragma unroll
            for (u32 i = 0; i < KEPT; i++) {
                words[i] = __funnelshift_r(words[i], words[i + 1], skew % 4 * 8);
            }
        }
    }
};

}  // namespace rs
