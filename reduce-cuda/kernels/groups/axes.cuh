// The kernel for equally long groups in any layout. Each warp takes one piece of a few groups.
//
// A tile is a power of two of groups by a power of two of indices, some of which may not exist. A
// team of `Plan::LANES` lanes has each group. Of short groups, a lane has one in each of
// `Plan::TURNS` turns. The warp reads a tile in the order of memory, which is group by group unless
// `Plan::COLUMNS`. If the lanes then hold other items than they need, it goes through shared memory.
//
// Of long groups, `Plan::STACKED` warps take consecutive tiles, and make up a piece together.

namespace rs {

typedef Plan::Number Number;

struct Axes {
    u64 groups, len;
    // The groups of a warp, and the tiles of a piece.
    u32 taken, tiles;
    u64 pieces;
    // The number of warps with the same piece if `COLUMNS`, and else that with the same groups.
    Divisor neighbours;
};

struct Views {
    View<Number, Plan::GROUP_DIMENSIONS, Plan::UNIT_GROUPS> groups;
    View<Number, Plan::ITEM_DIMENSIONS, Plan::UNIT_ITEMS> items;
};

constexpr bool IS_LONG = Plan::DEPTH > 0;
constexpr u32 TEAMS = WARP / Plan::LANES, HELD = Plan::SPAN * Plan::TURNS;
constexpr u32 GROUPS = TEAMS * Plan::TURNS, INDICES = Plan::LANES * Plan::SPAN;

// A place in a tile. Each is the sum of a lane's and a constant one.
struct Slot {
    u32 group, index;

    static DEVICE Slot read(u32 number) {
        return Plan::COLUMNS ? Slot{number % GROUPS, number / GROUPS}
                             : Slot{number / INDICES, number % INDICES};
    }
    static DEVICE Slot of_lane() { return {lane_id() / Plan::LANES, lane_id() % Plan::LANES * Plan::SPAN}; }
    static DEVICE Slot held(u32 i) { return {i / Plan::SPAN * TEAMS, i % Plan::SPAN}; }

    // The inverse of `read`.
    DEVICE u32 number() const { return Plan::COLUMNS ? index * GROUPS + group : group * INDICES + index; }
};

template <class Input> struct Tiles;

template <class... Columns> struct Tiles<Input<Columns...>> {
    typedef Shelves<Plan::STAGED ? WARP * HELD : 0, (HELD > LEAF ? HELD : LEAF), Columns...> Storage;
    typedef Cells<Columns...> Held[Plan::UNROLLS ? HELD : 1];

    const Input<Columns...>& input;
    const Views& views;
    Held& held;
    Storage& storage;
    // The groups and the indices of the piece.
    Number first_group, first_index;
    u32 groups, indices;
    // How far apart the spans of neighbouring lanes start.
    u32 pitch;

    u32 turn, tile_index;

    DEVICE void fetch(u32 tile) {
        tile_index = tile * (Plan::SPREADS ? Plan::SPAN : INDICES);
        if (!Plan::UNROLLS || turn > 0) return;
        if (IS_LONG && tile_index + index({0, INDICES - 1}) < indices) read<true>();
        else read<false>();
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
        const u64 number = (first_index + tile_index + index(lane)) / Plan::SPAN * Plan::SPAN | i;
        if constexpr (Plan::UNROLLS) held[turn * Plan::SPAN + i].push(op, state, number, at);
        else op.push(state, number, at, input.Columns::items[at]...);
    }

private:
    template <bool HAS_EACH_INDEX> DEVICE void read() {
        const Slot lane = Plan::STAGED ? Slot::read(lane_id()) : Slot::of_lane();
        const i32 groups_left = groups - lane.group, indices_left = indices - tile_index - index(lane);
        Row<Columns...> row(input, 0);
        Slot last;
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            const Slot step = Plan::STAGED ? Slot::read(i * WARP) : Slot::held(i);
            // In one dimension, few distances lie between one read and the next.
            if (i == 0 || Plan::GROUP_DIMENSIONS + Plan::ITEM_DIMENSIONS > 2) {
                row = {input, position(lane, step)};
            } else {
                row = {row, i32(step.group - last.group) * views.groups.stride(0) +
                                i32(index(step) - index(last)) * views.items.stride(0)};
            }
            const bool has_index = HAS_EACH_INDEX || i32(index(step)) < indices_left;
            held[i].template load<IS_LONG>((i32(step.group) < groups_left) & has_index, row);
            last = step;
        }
    }

    DEVICE u32 index(Slot slot) const { return slot.index / Plan::SPAN * pitch + slot.index % Plan::SPAN; }

    DEVICE u64 position(Slot lane, Slot step) const {
        return views.groups.at(first_group + lane.group, step.group) +
               views.items.at(first_index + tile_index + index(lane), index(step));
    }
};

typedef View<Number, Plan::GROUP_DIMENSIONS, false> Numbers;

// Merges the states of the first `count` warps, team by team, into those of warp 0.
DEVICE void stack_reduce(Op& op, Op::State& state, u32 warp, u32 count, bool has_group) {
    __shared__ Op::State states[Plan::STACKED][TEAMS];
    const u32 team = Slot::of_lane().group;
#pragma unroll 1
    for (u32 distance = 1; distance < count; distance *= 2) {
        op.drop_after_fault(state);
        if (has_group && warp % (2 * distance) == distance) copy(states[warp][team], state);
        __syncthreads();
        if (has_group && warp % (2 * distance) == 0 && warp + distance < count) {
            Op::State right;
            copy(right, states[warp + distance][team]);
            op.merge(state, right);
        }
    }
}

DEVICE void reduce_axes(Op& op, const Op::Input& input, const Results<Op>& results, const Axes& axes,
                        const Views& views, const Numbers& numbers, Meeting<Op::Node> meeting) {
    typedef Tiles<Op::Input> Tiles;
    __shared__ Tiles::Storage stages[Plan::WARPS];

    const u32 warp = warp_id();
    u64 far = Plan::STACKED > 1 ? blockIdx.x : u64(blockIdx.x) * Plan::WARPS + warp;
    const u64 near = IS_LONG ? axes.neighbours.divide(far) : 0;
    const bool is_across = IS_LONG && Plan::COLUMNS;
    const u64 first_group = (is_across ? near : far) * axes.taken, piece = is_across ? far : near;
    if (first_group >= axes.groups || piece >= axes.pieces) return;

    const u32 most = IS_LONG ? axes.tiles * INDICES : INDICES;
    const u32 groups = share(axes.groups, first_group, axes.taken);
    const u64 first_index = (piece * Plan::STACKED + warp % Plan::STACKED) * most;
    const u32 indices = share(axes.len, first_index, most);
    const u32 needed = ceil_div(indices, INDICES);
    const u32 count = Plan::SPREADS ? 1 << 32 - __clz(max(needed, 1u) - 1) : needed;
    Tiles::Held held;
    Tiles tiles{input, views, held, stages[warp], Number(first_group), Number(first_index), groups, indices,
                Plan::SPREADS ? count * Plan::SPAN : Plan::SPAN};

#pragma unroll
    for (u32 turn = 0; turn < Plan::TURNS; turn++) {
        const u32 team = turn * TEAMS + Slot::of_lane().group;
        const u64 group = first_group + team;
        Op::State state;
        tiles.turn = turn;
        Piece<Op, Plan>::reduce(op, state, tiles, Plan::LANES, count, team < groups ? indices : 0);
        const bool has_group = team < groups && lane_id() % Plan::LANES == 0;
        if constexpr (Plan::STACKED > 1) {
            const u32 all = Plan::STACKED * most;
            stack_reduce(op, state, warp, ceil_div(share(axes.len, piece * all, all), most), has_group);
        }
        if (!has_group || warp % Plan::STACKED > 0) continue;

        const u64 first = Plan::COLUMNS ? group : group * axes.pieces;
        if (!IS_LONG || climb<Plan::FAN>(op, state, piece, axes.pieces, meeting.nodes + first,
                                         meeting.tickets + first, Plan::COLUMNS ? axes.groups : 1)) {
            const u64 number = numbers.at(first_group + Slot::of_lane().group, turn * TEAMS);
            results.finish(op, state, number, axes.len > 0);
        }
    }
}

}  // namespace rs

extern "C" __global__ void __launch_bounds__(Plan::WARPS * rs::WARP)
reduce(Reducer reducer, Op::Input input, rs::Results<Op> results, rs::Axes axes,
       decltype(rs::Views::groups) groups, decltype(rs::Views::items) items, rs::Numbers numbers,
       rs::Meeting<Op::Node> meeting) {
    Op op(&reducer);
    rs::reduce_axes(op, input, results, axes, {groups, items}, numbers, meeting);
    results.close(op);
}
