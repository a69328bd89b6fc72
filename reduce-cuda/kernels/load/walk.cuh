// The order in which prefixes and windows take the rows of all groups.
//
// The groups are *sequences*, which a *walk* lays end to end. A row's number in the walk is its *place*.
// `Plan::COLUMNS` neighbouring groups go side by side, as the columns of one sequence. A reversed walk takes
// all places from the last to the first.

#pragma once

#include "load/offsets.cuh"
#include "load/view.cuh"
#include "scalar/indices.cuh"
#include "generated.cuh"

namespace rs {

constexpr u32 THREADS = Plan::THREADS, COLUMNS = Plan::COLUMNS;

typedef View<u64, Plan::GROUP_DIMENSIONS, false> GroupView;
typedef View<u64, Plan::ITEM_DIMENSIONS, false> ItemView;

// The places from `first` up to `end` are those of the sequence with this number.
struct Sequence {
    u64 first, end, number;
};

struct Walk {
    u64 places, groups;
    // The length of every sequence. With `Plan::SEGMENTS`, that is all places, and the offsets cut them.
    Divisor len;
    OffsetsOf<Plan::Offset> offsets;
    const u64* __restrict__ directory;
    // Holds the position of each place if `Plan::KEYED`.
    const Plan::Offset* __restrict__ order;
    // The index of each sequence's first row.
    u64 first_index;
    bool is_reversed;

    // Returns the place that has the same row in the walk that is not reversed.
    DEVICE u64 forward(u64 place) const { return is_reversed ? places - 1 - place : place; }

    // Returns the places that belong to any sequence.
    DEVICE Sequence covered() const {
        if constexpr (Plan::SEGMENTS) return turned({offsets[0], offsets[offsets.segments], 0});
        else return {0, places, 0};
    }

    // Finds the sequence of a place that is covered.
    DEVICE Sequence locate(u64 place) const {
        u64 number = forward(place);
        if constexpr (Plan::SEGMENTS) {
            const u64 row = number, *near = directory + row / DIRECTORY_STEP;
            number = last_that<4>(near[0], near[1], [&](u64 segment) { return offsets[segment] <= row; });
            return turned({offsets[number], offsets[number + 1], number});
        } else {
            len.divide(number);
            return turned({number * len.value, (number + 1) * len.value, number});
        }
    }

    // Whether a sequence has this column. Only the last may lack some.
    DEVICE bool has(u64 sequence, u32 column) const {
        return COLUMNS == 1 || sequence * COLUMNS + column < groups;
    }

private:
    DEVICE Sequence turned(Sequence sequence) const {
        if (!is_reversed) return sequence;
        return {places - sequence.end, places - sequence.first, sequence.number};
    }
};

// Where the places of a walk lie in an array: the source, or the results.
struct Positions {
    const Walk& walk;
    // The places of each sequence.
    Divisor len;
    const GroupView& groups;
    const ItemView& items;

    DEVICE u64 at(u64 place, u32 column) const {
        u64 sequence = walk.forward(place);
        if constexpr (Plan::KEYED) return walk.order[sequence];
        if constexpr (Plan::SEGMENTS) return sequence;
        const u64 number = len.divide(sequence);
        return groups.at(sequence * COLUMNS + column) + items.at(number);
    }

    // Has the block call `each(offset, column, position)` for `count` places from `first` on. Neighbouring
    // threads take neighbouring columns, and then neighbouring places.
    template <class Each> DEVICE void for_each(u64 first, u32 count, Each each) const {
        constexpr u32 STEP = THREADS / COLUMNS;
        const u32 column = threadIdx.x % COLUMNS, own = threadIdx.x / COLUMNS;
        if (own >= count) return;
        if (is_line(first, count)) {
            if (!has(first, column)) return;
            const u64 forward = Plan::SEGMENTS ? 1 : items.stride(0), step = walk.is_reversed ? -forward : forward;
            u64 position = at(first + own, column);
#pragma unroll 8
            for (u32 turn = 0; turn < ceil_div(count - own, STEP); turn++, position += STEP * step) {
                each(own + turn * STEP, column, position);
            }
        } else {
#pragma unroll 4
            for (u32 offset = own; offset < count; offset += STEP) {
                if (has(first + offset, column)) each(offset, column, at(first + offset, column));
            }
        }
    }

private:
    DEVICE u64 sequence_of(u64 place) const {
        u64 sequence = walk.forward(place);
        len.divide(sequence);
        return sequence;
    }

    DEVICE bool has(u64 place, u32 column) const { return walk.has(sequence_of(place), column); }

    // Whether the positions of these places lie equally far apart.
    DEVICE bool is_line(u64 first, u32 count) const {
        if constexpr (Plan::SEGMENTS || Plan::ITEM_DIMENSIONS > 1) return Plan::SEGMENTS && !Plan::KEYED;
        if (COLUMNS == 1 && Plan::GROUP_DIMENSIONS == 1 && groups.stride(0) == len.value * items.stride(0)) return true;
        return sequence_of(first) == sequence_of(first + count - 1);
    }
};

}  // namespace rs
