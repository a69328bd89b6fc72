// Brings a tile of equally long groups, in any layout, to the lanes of a warp.
//
// A tile is a power of two of groups by a power of two of indices, some of which may not exist. A
// team of `Plan::LANES` lanes has each group. Of short groups, a lane has one in each of
// `Plan::TURNS` turns. The warp reads a tile in the order of memory, which is group by group unless
// `Plan::COLUMNS`. If the lanes then hold other items than they need, it goes through shared memory.

#pragma once

#include "load/cells.cuh"
#include "load/input.cuh"
#include "load/view.cuh"
#include "scalar/indices.cuh"

#include "generated.cuh"

namespace rs {

typedef Plan::Number Number;

struct Views {
    View<Number, Plan::GROUP_DIMENSIONS, Plan::UNIT_GROUPS> groups;
    View<Number, Plan::ITEM_DIMENSIONS, Plan::UNIT_ITEMS> items;
    Number skipped;
};

constexpr bool IS_LONG = Plan::DEPTH > 0;
constexpr u32 TEAMS = WARP / Plan::LANES, HELD = Plan::SPAN * Plan::TURNS;
constexpr u32 GROUPS = TEAMS * Plan::TURNS, INDICES = Plan::LANES * Plan::SPAN;

// A place in a tile. Each is the sum of a slot that depends on the lane and a constant slot.
struct Slot {
    u32 group, index;

    static DEVICE Slot read(u32 number) {
        return Plan::COLUMNS ? Slot{number % GROUPS, number / GROUPS}
                             : Slot{number / INDICES, number % INDICES};
    }

    static DEVICE Slot of_lane() {
        return {lane_id() / Plan::LANES, lane_id() % Plan::LANES * Plan::SPAN};
    }

    static DEVICE Slot held(u32 i) { return {i / Plan::SPAN * TEAMS, i % Plan::SPAN}; }

    // Returns the slot's number in the order of memory, which is the inverse of `read`.
    DEVICE u32 number() const {
        return Plan::COLUMNS ? index * GROUPS + group : group * INDICES + index;
    }
};

template <class Input> struct Tiles;

template <class... Columns> struct Tiles<Input<Columns...>> {
    typedef SharedColumns<Plan::STAGED ? WARP * HELD : 0, (HELD > LEAF ? HELD : LEAF), Columns...> Storage;
    typedef Cells<Columns...> Held[Plan::UNROLLS ? HELD : 1];

    const Input<Columns...>& input;
    const Views& views;
    Held& held;
    Storage& storage;
    // The warp's groups and indices.
    Number first_group, first_index;
    u32 groups, indices;
    // How far apart the spans of neighbouring lanes start.
    u32 pitch;

    u32 turn, tile_index;
    // If `Plan::IN_STRIPS`, the items of the strips before this lane's.
    u64 earlier;

    DEVICE void fetch(u32 tile) {
        tile_index = tile * (Plan::SPREADS ? Plan::SPAN : INDICES);
        if (!Plan::UNROLLS || turn > 0) return;
        // Read the tile in the order of memory.
        if (IS_LONG && tile_index + index({0, INDICES - 1}) < indices) read<true>();
        else read<false>();
        // Hand each item to its lane through shared memory.
        if constexpr (Plan::STAGED) {
            __syncwarp();
#pragma unroll
            for (u32 i = 0; i < HELD; i++) storage.put(lane_id(), i * WARP, held[i]);
            __syncwarp();
#pragma unroll
            for (u32 i = 0; i < HELD; i++) {
                storage.take(Slot::of_lane().number(), Slot::held(i).number(), held[i]);
            }
        }
    }

    DEVICE void push(Op& op, Op::State& state, u32 i) {
        const Slot lane = Slot::of_lane(), step = Slot::held(turn * Plan::SPAN + i);
        const u64 at = position(lane, step);
        // A span is aligned, and `|` shows the compiler that the high word stays.
        const u64 number = (Plan::IN_STRIPS ? earlier : 0) + (first_index + tile_index + index(lane)) / Plan::SPAN * Plan::SPAN | i;
        if constexpr (Plan::UNROLLS) held[turn * Plan::SPAN + i].push(op, state, number, at);
        else push_row(op, state, input, number, at);
    }

private:
    template <bool HAS_EACH_INDEX> DEVICE void read() {
        const Slot lane = Plan::STAGED ? Slot::read(lane_id()) : Slot::of_lane();
        const i32 groups_left = groups - lane.group, indices_left = indices - tile_index - index(lane);
        InputAt<Columns...> shifted(input, 0);
        Slot last;
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            const Slot step = Plan::STAGED ? Slot::read(i * WARP) : Slot::held(i);
            // In one dimension, few distances lie between one read and the next.
            if (i == 0 || Plan::GROUP_DIMENSIONS + Plan::ITEM_DIMENSIONS > 2) {
                shifted = {input, position(lane, step)};
            } else {
                const i32 groups = step.group - last.group, items = index(step) - index(last);
                shifted.step(input, groups, items, groups * views.groups.stride(0) + items * views.items.stride(0));
            }
            const bool has_index = HAS_EACH_INDEX || i32(index(step)) < indices_left;
            // In a mixed view, many lanes and warps may read the same item.
            held[i].template load<IS_LONG && !IS_MIXED, Plan::DENSE>((i32(step.group) < groups_left) & has_index, shifted);
            last = step;
        }
    }

    // Returns how far a slot's index lies from the tile's first.
    DEVICE u32 index(Slot slot) const {
        return slot.index / Plan::SPAN * pitch + slot.index % Plan::SPAN;
    }

    DEVICE u64 position(Slot lane, Slot step) const {
        return views.groups.at(first_group + lane.group, step.group) +
               views.items.at((Plan::TRIMMED ? views.skipped : 0) + first_index + tile_index + index(lane), index(step));
    }
};

}  // namespace rs
