// Brings a block's consecutive rows to shared memory, from where each lane takes a span that may start anywhere.
//
// The block has up to `Plan::SPAN` rows for each of its `THREADS`. A thread holds its part of them between `load` and `store`.

#pragma once

#include "load/cells.cuh"
#include "load/input.cuh"

#include "generated.cuh"

namespace rs {

template <class Column, u32 THREADS, bool IS_PACKED = (sizeof(typename Column::Item) <= 2)> struct SpanColumn {
    typedef typename Column::Item Item;
    typedef SharedColumn<Column, THREADS * Plan::SPAN, Plan::SPAN> Storage;

    Item held[Plan::SPAN];

    DEVICE void load(const Item* items, u32 count) {
#pragma unroll
        for (u32 i = 0; i < Plan::SPAN; i++) {
            load_if<true>(i32(i * THREADS) < i32(count - threadIdx.x), held[i], items + threadIdx.x + i * THREADS);
        }
    }

    DEVICE void store(Storage& storage) const {
#pragma unroll
        for (u32 i = 0; i < Plan::SPAN; i++) storage.at(threadIdx.x, i * THREADS) = held[i];
    }

    // Returns the item `i` of the span that begins at `first`. The items of a span are taken in their order.
    DEVICE Item take(Storage& storage, u32 first, u32 i) { return storage.at(first + i, 0); }
};

// Narrow items move in aligned words. The bytes of a word that reaches past either end of the rows move one by one.
template <class Column, u32 THREADS> struct SpanColumn<Column, THREADS, true> {
    typedef typename Column::Item Item;

    static constexpr u32 PER_WORD = 4 / sizeof(Item), WORDS = Plan::SPAN / PER_WORD;

    struct Words : Column {
        typedef u32 Item;
    };
    typedef SharedColumn<Words, THREADS * WORDS + 2, WORDS> Storage;

    u32 held[WORDS];
    u8 edge;
    // The rows take the bytes from `skew` up to `end` of the words.
    u32 skew, end;
    // The word that has the next item of a span, and the aligned word in which that ends.
    u32 current, later;

    DEVICE void load(const Item* items, u32 count) {
        skew = u64(items) % 4;
        end = skew + count * sizeof(Item);
        const u8* bytes = (const u8*)items - skew;
#pragma unroll
        for (u32 i = 0; i < WORDS; i++) load_if<true>(has_word(i), held[i], (const u32*)bytes + threadIdx.x + i * THREADS);
        load_if(has_edge(), edge, bytes + edge_byte());
    }

    DEVICE void store(Storage& storage) const {
#pragma unroll
        for (u32 i = 0; i < WORDS; i++) {
            if (has_word(i)) storage.at(threadIdx.x, i * THREADS) = held[i];
        }
        if (has_edge()) ((u8*)&storage.at(edge_byte() / 4, 0))[threadIdx.x % 4] = edge;
    }

    DEVICE Item take(Storage& storage, u32 first, u32 i) {
        const u32 byte = skew + first * sizeof(Item);
        if (i == 0) later = storage.at(byte / 4, 0);
        if (i % PER_WORD == 0) {
            const u32 earlier = later;
            later = storage.at(byte / 4 + i / PER_WORD + 1, 0);
            current = __funnelshift_r(earlier, later, 8 * byte);
        }
        const u32 bits = current >> i % PER_WORD * 8 * sizeof(Item);
        Item item;
        memcpy(&item, &bits, sizeof item);
        return item;
    }

private:
    DEVICE bool has_word(u32 i) const { return i32(i * THREADS) < i32(end / 4 - threadIdx.x) && (i > 0 || 4 * threadIdx.x >= skew); }

    // Four threads have the bytes of the first word, and four more those of the last.
    DEVICE u32 edge_byte() const { return threadIdx.x < 4 ? threadIdx.x : end / 4 * 4 + threadIdx.x % 4; }

    DEVICE bool has_edge() const {
        const bool is_partial = threadIdx.x < 4 ? skew > 0 && end >= 4 : threadIdx.x < 8;
        return is_partial && edge_byte() >= skew && edge_byte() < end;
    }
};

template <u32 THREADS, class... Columns> struct SpanColumns : SpanColumn<Columns, THREADS>... {
    struct Storage : SpanColumn<Columns, THREADS>::Storage... {};

    DEVICE void load(const Input<Columns...>& input, u64 first, u32 count) {
        (SpanColumn<Columns, THREADS>::load(input.Columns::items + first, count), ...);
    }

    DEVICE void store(Storage& storage) const { (SpanColumn<Columns, THREADS>::store(storage), ...); }

    template <class Op> DEVICE void push(Op& op, typename Op::State& state, Storage& storage, u32 first, u32 i, u64 index, u64 position) {
        op.push(state, index, position, SpanColumn<Columns, THREADS>::take(storage, first, i)...);
    }
};

}  // namespace rs
