// The order in which prefixes, windows and selections take the rows of all groups.
//
// The groups are *sequences*, which a *walk* lays end to end. A row's number in the walk is its *place*.
// `Plan::COLUMNS` neighbouring groups go side by side, as the columns of one sequence. A reversed walk takes
// all places from the last to the first. With `Plan::SINGLE` there is one sequence, and with `Plan::PACKED` the
// rows and the results lie as their places do.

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

    // Returns the place that has the same row in the walk that is not reversed.
    DEVICE u64 forward(u64 place) const { return Plan::REVERSED ? places - 1 - place : place; }

    // Returns the places that belong to any sequence.
    DEVICE Sequence covered() const {
        if constexpr (Plan::SEGMENTS) return turned({offsets[0], offsets[offsets.segments], 0});
        else return {0, places, 0};
    }

    // Finds the sequence of a place that is covered.
    DEVICE Sequence locate(u64 place) const {
        u64 number = forward(place);
        if constexpr (Plan::SEGMENTS) {
            const u64 *near = directory + number / DIRECTORY_STEP, low = near[0], span = near[1] - low;
            // The offsets ascend within the rows, so their own type holds the row.
            const Plan::Offset *from = offsets.offsets + low, row = number;
            // Only empty segments can make the span too long for a narrow search.
            if (span >> 30) number = low + last_that<2>(0ull, span, [&](u64 step) { return from[step] <= row; });
            else number = low + last_that<4>(0u, u32(span), [&](u32 step) { return from[step] <= row; });
            return turned({offsets[number], offsets[number + 1], number});
        } else if constexpr (Plan::SINGLE) {
            return {0, places, 0};
        } else {
            len.divide(number);
            return turned({number * len.value, (number + 1) * len.value, number});
        }
    }

    // Finds the sequence of a covered place, which lies in a `known` one or after it.
    DEVICE Sequence locate_from(const Sequence& known, u64 place) const {
        if (Plan::SINGLE || place < known.end) return known;
        if constexpr (Plan::SEGMENTS) {
            const u64 number = Plan::REVERSED ? known.number - 1 : known.number + 1;
            const Sequence next = turned({offsets[number], offsets[number + 1], number});
            if (place < next.end) return next;
        }
        return locate(place);
    }

    // Whether a sequence has this column. Only the last may lack some.
    DEVICE bool has(u64 sequence, u32 column) const {
        return COLUMNS == 1 || sequence * COLUMNS + column < groups;
    }

private:
    DEVICE Sequence turned(Sequence sequence) const {
        if (!Plan::REVERSED) return sequence;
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
        if constexpr (Plan::PACKED) return groups.offset + items.offset + sequence;
        const u64 number = len.divide(sequence);
        return groups.at(sequence * COLUMNS + column) + items.at(number);
    }

    // Has the block call `each(own, later, column, position)` for `count` places from `first` on, and at most `MOST`.
    // The place is `own + later`, of which the second is a multiple of the block's places, as `MOST` is.
    // Neighbouring threads take neighbouring columns, and then neighbouring places.
    template <u32 MOST, class Each> DEVICE void for_each(u64 first, u32 count, Each each) const {
        constexpr u32 STEP = THREADS / COLUMNS, BATCH = MOST / STEP >= 32 ? 8 : 4;
        const u32 column = threadIdx.x % COLUMNS, own = threadIdx.x / COLUMNS;
        if (own >= count) return;
        if (is_line(first, count)) {
            if (!has(first, column)) return;
            const u64 forward = Plan::PACKED ? 1 : items.stride(0), step = Plan::REVERSED ? -forward : forward;
            u64 position = at(first + own, column);
            // Unrolled, each address is a constant away from the first.
            if (Plan::PACKED && count == MOST) {
#pragma unroll
                for (u32 later = 0; later < MOST; later += STEP) each(own, later, column, position + later * step);
                return;
            }
            u32 offset = own;
#pragma unroll 1
            for (; offset + (BATCH - 1) * STEP < count; offset += BATCH * STEP, position += BATCH * STEP * step) {
#pragma unroll
                for (u32 later = 0; later < BATCH * STEP; later += STEP) {
                    each(offset, later, column, position + later * step);
                }
            }
#pragma unroll
            for (u32 later = 0; later < (BATCH - 1) * STEP; later += STEP) {
                if (offset + later < count) each(offset, later, column, position + later * step);
            }
        } else {
#pragma unroll 4
            for (u32 offset = own; offset < count; offset += STEP) {
                if (has(first + offset, column)) each(offset, 0, column, at(first + offset, column));
            }
        }
    }

private:
    DEVICE u64 sequence_of(u64 place) const {
        u64 sequence = walk.forward(place);
        len.divide(sequence);
        return sequence;
    }

    DEVICE bool has(u64 place, u32 column) const { return COLUMNS == 1 || walk.has(sequence_of(place), column); }

    // Whether the positions of these places lie equally far apart.
    DEVICE bool is_line(u64 first, u32 count) const {
        if constexpr (Plan::PACKED || Plan::KEYED || Plan::ITEM_DIMENSIONS > 1) return Plan::PACKED;
        return sequence_of(first) == sequence_of(first + count - 1);
    }
};

}  // namespace rs
