// The two ways to a tile's items other than whole spans in registers. Each takes any count of them.
//
// `push` takes `count` items of one lane, from the tile's item `first` on.

#pragma once

#include "load/cells.cuh"
#include "load/input.cuh"
#include "load/stage.cuh"

namespace rs {

// Reads from shared memory, where a ragged tile of one step has arrived.
// The reads of a batch go out together.
template <class Plan, class... Columns> struct FromStage {
    const Stages<Plan, Columns...>& stage;
    u64 origin, tile_index;

    template <class Op> DEVICE void push(Op& op, typename Op::State& state, u32 first, u32 count) const {
#pragma unroll 1
        for (u32 done = 0; done < count; done += Plan::BATCH) {
            // A batch is aligned, which the compiler can use for addresses and indices.
            const u32 start = (first + done) / Plan::BATCH * Plan::BATCH;
            Cells<Columns...> batch[Plan::BATCH];
#pragma unroll
            for (u32 i = 0; i < Plan::BATCH; i++) {
                (stage.Stage<Columns, Plan>::read_item(start | i, batch[i].Cell<Columns>::item), ...);
            }
#pragma unroll
            for (u32 i = 0; i < Plan::BATCH; i++) {
                const u64 index = tile_index | start | i;
                if (i < count - done) batch[i].push(op, state, index, origin + index);
            }
        }
    }
};

// Reads straight from global memory. This takes any item, but is slow: neighbouring lanes read far apart.
template <class... Columns> struct FromMemory {
    const InputAt<Columns...>& shifted;
    u64 tile_index;

    template <class Op> DEVICE void push(Op& op, typename Op::State& state, u32 first, u32 count) const {
        const u64 start = tile_index + first;
        (prefetch(shifted.Columns::items + start, count), ...);
#pragma unroll 1
        for (u32 i = 0; i < count; i++) {
            op.push(state, start + i, shifted.origin + start + i, shifted.Columns::items[start + i]...);
        }
    }

private:
    // Starts the reads that would else be waited for one by one.
    template <class Item> static DEVICE void prefetch(const Item* items, u32 count) {
        constexpr u32 SECTOR = 32, MAX_BYTES = 512;
        u32 bytes = min(count * u32(sizeof(Item)), MAX_BYTES);
#pragma unroll 1
        for (u32 offset = 0; offset < bytes; offset += SECTOR) {
            asm volatile("prefetch.global.L1 [%0];" ::"l"((const u8*)items + offset));
        }
    }
};

}  // namespace rs
