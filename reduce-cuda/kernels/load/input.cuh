// The input, seen from one of its rows.
//
// If `ARRAY_DIMENSIONS` is defined, the view is *mixed*: a row's position is its row-major number, and each array
// has a placement that leads from there to its item.

#pragma once

#include "load/view.cuh"
#include "scalar/data.cuh"

namespace rs {

#ifdef ARRAY_DIMENSIONS
constexpr bool IS_MIXED = true;

template <class Column> struct Placement {
    View<u64, ARRAY_DIMENSIONS, false> view;
    // The array's strides along the innermost dimensions of the groups and of the items.
    u64 group_step, item_step;
};
#else
constexpr bool IS_MIXED = false;

template <class Column> struct Placement;
#endif

// Returns the address of one array's item in the row at a position.
template <class Column, class Input> DEVICE const typename Column::Item* item_at(const Input& input, u64 position) {
    if constexpr (IS_MIXED) position = static_cast<const Placement<Column>&>(input).view.at(position);
    return static_cast<const Column&>(input).items + position;
}

// The arrays of the input from the position `origin` on, which has the index 0. It has no placements.
template <class... Columns> struct InputAt : Input<Columns...> {
    u64 origin;

    // In a mixed view, only the row with the index `first` is found, and those whose items follow its own.
    DEVICE InputAt(const Input<Columns...>& input, u64 origin, u64 first = 0) : origin(origin) {
        const u64 found = IS_MIXED ? first : 0;
        ((Columns::items = item_at<Columns>(input, origin + found) - found), ...);
    }

    // Moves on by so many groups and items, which `input` has in one dimension each. `distance` is that of their positions.
    DEVICE void step(const Input<Columns...>& input, i32 groups, i32 items, u64 distance) {
        ((Columns::items += step_of<Columns>(input, groups, items, distance)), ...);
    }

private:
    template <class Column> static DEVICE u64 step_of(const Input<Columns...>& input, i32 groups, i32 items, u64 distance) {
        if constexpr (IS_MIXED) {
            const auto& own = static_cast<const Placement<Column>&>(input);
            return groups * own.group_step + items * own.item_step;
        } else {
            return distance;
        }
    }
};

// Pushes a row straight from global memory.
template <class Op, class... Columns>
DEVICE void push_row(Op& op, typename Op::State& state, const Input<Columns...>& input, u64 index, u64 position) {
    op.push(state, index, position, *item_at<Columns>(input, position)...);
}

}  // namespace rs
