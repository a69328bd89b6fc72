// What a selection wants of each group, and where that goes. `backend/selection.rs` describes the layouts.

#pragma once

#include "entry/results.cuh"
#include "select/words.cuh"

namespace rs {

enum Format : u32 {
    // Each group has so many places, and free ones fill up the rest. One quantile has one place.
    PADDED,
    // An entry with their number comes before the results. The outputs were zeros.
    COUNTED,
    // Each group has a `Ranking`, and needs an item.
    RANKING,
    // The same, for a whole input, which an error does not number.
    WHOLE_RANKING,
};

struct Wanted {
    // The best `k` items, or with `Plan::QUANTILES` the quantile at a share.
    u64 k;
    f64 share;
    // How far a bracket reaches beyond the rank that a sample expects.
    f32 deviations;
    u32 format;
    // Unless they are `COUNTED`: the bytes of a group's results, and where its entries and its length lie in them.
    u64 group_bytes, entries_offset, len_offset;

    // The rank of the last of the best items, or of the item at or before the quantile. There is an item.
    DEVICE u64 rank(u64 kept) const { return Plan::QUANTILES ? u64(f64(kept - 1) * share) : min(k, kept) - 1; }

    // The last rank that the results need.
    DEVICE u64 last_rank(u64 kept) const { return min(rank(kept) + Plan::QUANTILES, kept - 1); }
};

// Where a group's part of an array starts, if each has up to `room` places but no more than it has rows.
DEVICE u64 packed_start(u64 group, u64 room, u64 rows_before) {
    return __umul64hi(group, room) ? rows_before : min(group * room, rows_before);
}

// Writes the results of one group.
struct Picks {
    const Results<Op>& results;
    const Wanted& wanted;
    Rows rows;
    // The group's number among the results, and the rows of the groups before it there.
    u64 group, rows_before;

    DEVICE void best(u64 rank, SortWord word) const {
        Picked picked{};
        Picked::set(picked.key, word);
        picked.index = rows.index(min(word.number(), rows.len - 1));
        picked.is_set = true;
        if (rank < wanted.k) write(rank + (wanted.format == COUNTED), picked);
    }

    // Writes all but the best items of a group that has `kept` so many. This is the `own` of some `threads`.
    DEVICE void close(u64 kept, u64 own, u64 threads) const {
        const u64 count = min(kept, wanted.k);
        Picked picked{};
        if (wanted.format == COUNTED) {
            picked.index = count + 1, picked.is_set = true;
            if (own == 0) write(0, picked);
            return;
        }
#pragma unroll 1
        for (u64 place = count + own; place < wanted.k; place += threads) write(place, picked);
        if (own > 0 || wanted.format == PADDED) return;
        *(u64*)(start() + wanted.len_offset) = count;
        if (count > 0 || rows.op.fault) return;
        if (wanted.format == RANKING) results.status.report(&FirstErrors::empty_group, group);
        else rows.op.fault = EMPTY;
    }

    // Writes the quantile, given `count` words in order that have its ranks and follow so many `above` them.
    DEVICE void quantile(const SortWord* words, u64 count, u64 above, u64 kept, bool has_greatest) const {
        Picked picked{};
        if (count > 0) {
            Picked::set(picked.key, words[min(wanted.rank(kept) - above, count - 1)]);
            Picked::set(picked.next, words[min(wanted.last_rank(kept) - above, count - 1)]);
            picked.fraction = f64(kept - 1) * wanted.share - f64(wanted.rank(kept));
            picked.is_set = true, picked.has_greatest = has_greatest;
        }
        write(0, picked);
    }

private:
    DEVICE u8* start() const {
        if (wanted.format != COUNTED) return (u8*)results.outputs + group * wanted.group_bytes;
        return (u8*)(results.outputs + packed_start(group, wanted.k, rows_before) + group);
    }

    DEVICE void write(u64 place, const Picked& picked) const {
        Op::State state;
        memcpy(&state, &picked, sizeof state);
        rows.op.finish(((Op::Output*)(start() + wanted.entries_offset))[place], state);
    }
};

}  // namespace rs
