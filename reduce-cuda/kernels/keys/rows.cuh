// Rows and their keys, as a thread holds them. Its rows lie a warp's width apart, so any alignment is as fast.

#pragma once

#include "entry/status.cuh"
#include "load/cells.cuh"
#include "load/input.cuh"
#include "scalar/indices.cuh"

#include "generated.cuh"

namespace rs {

// Stands for the key of a row that does not exist, and for a key that does not fit 32 bits. A count of keys is below 2^31,
// so neither this nor a negative key is below it.
constexpr u32 NO_KEY = ~0u;

template <class Input> struct RowsOf;

template <class... Columns> struct RowsOf<Input<Columns...>> {
    typedef Cells<Columns...> Row;
    typedef InputAt<Columns...> At;
    template <u32 LEN> using Shared = SharedColumns<LEN, LEAF, Columns...>;

    template <class Operator> static DEVICE bool is_masked(Operator& op, const Row& row, u64 position) {
        if constexpr (Plan::MASKS) return op.is_masked(position, position, row.Cell<Columns>::item...);
        else return false;
    }

    // Lays out an array of `len` items for each column, one after the other. `len` keeps them aligned.
    static DEVICE Input<Columns...> arrays_at(const u8* bytes, u64 len) {
        Input<Columns...> arrays;
        ((arrays.Columns::items = (const typename Columns::Item*)bytes, bytes += len * sizeof *arrays.Columns::items), ...);
        return arrays;
    }

    static DEVICE void store(const Input<Columns...>& arrays, u32 position, const Row& row) {
        ((((typename Columns::Item*)arrays.Columns::items)[position] = row.Cell<Columns>::item), ...);
    }
};

typedef RowsOf<Op::Input> Rows;

// Up to `WARP * HELD` consecutive rows that a warp takes together.
//
// A full set has loads of its own. With a test for each load, the compiler runs out of predicates, and then waits for some
// loads before it starts the others.
template <u32 HELD> struct Stripes {
    // The position of this lane's first row, and the number of the warp's rows.
    u64 first;
    u32 len;

    // The warp's rows begin at `start`, and none lies at or after `end`.
    DEVICE Stripes(u64 start, u64 end) : first(start + lane_id()), len(share(end, start, WARP * HELD)) {}

    DEVICE bool has(u32 i) const { return i32(i * WARP) < i32(len - lane_id()); }
    DEVICE u64 position(u32 i) const { return first + i * WARP; }

    template <class Key> DEVICE void load_keys(u32 (&to)[HELD], const Key* keys) const {
        if (len == WARP * HELD) load_keys_if<true>(to, keys);
        else load_keys_if<false>(to, keys);
    }

    // Reads `N` rows, from the row `from` on.
    template <u32 N> DEVICE void load_rows(Rows::Row (&to)[N], const Op::Input& input, u32 from = 0) const {
        if (len == WARP * HELD) load_rows_if<true>(to, input, from);
        else load_rows_if<false>(to, input, from);
    }

    // Reports the first of those rows whose key is not below `count`, unless a mask skips it.
    template <u32 N>
    DEVICE void check_keys(Op& op, const Rows::Row (&rows)[N], const u32 (&keys)[HELD], u32 count, Status status,
                           u32 from = 0) const {
        u32 greatest = 0, bad = HELD;
#pragma unroll
        for (u32 i = from; i < from + N; i++) greatest = max(greatest, keys[i]);
        if (Plan::MAY_LACK_KEYS || greatest < count) return;
#pragma unroll
        for (u32 i = from + N; i-- > from;) {
            if (keys[i] >= count && !(Plan::MASKS && has(i) && Rows::is_masked(op, rows[i - from], position(i)))) bad = i;
        }
        if (bad < HELD && has(bad)) status.report(&FirstErrors::bad_key, position(bad));
    }

private:
    template <bool IS_FULL, class Key> DEVICE void load_keys_if(u32 (&to)[HELD], const Key* keys) const {
        Key held[HELD];
#pragma unroll
        for (u32 i = 0; i < HELD; i++) load_if<true, true>(IS_FULL || has(i), held[i], keys + first + i * WARP);
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            const u32 key = sizeof(Key) <= 4 ? u32(held[i]) : u32(min(natural(held[i]), u64(NO_KEY)));
            to[i] = IS_FULL || has(i) ? key : NO_KEY;
        }
    }

    template <bool IS_FULL, u32 N> DEVICE void load_rows_if(Rows::Row (&to)[N], const Op::Input& input, u32 from) const {
        const Rows::At shifted(input, first);
#pragma unroll
        for (u32 i = 0; i < N; i++) {
            to[i].template load<true, true>(IS_FULL || has(from + i), Rows::At(shifted, (from + i) * WARP));
        }
    }
};

// Whether each lane's keys are all the same, and below `count`. All lanes call this.
template <u32 HELD> DEVICE bool has_one_key(const u32 (&keys)[HELD], u32 count) {
    u32 differences = 0;
#pragma unroll
    for (u32 i = 1; i < HELD; i++) differences |= keys[i] ^ keys[0];
    return __all_sync(ALL_LANES, differences == 0 && keys[0] < count);
}

}  // namespace rs
