// The kernels that reduce by keys in the order of the tree, with no partition.
//
// `count_spans` and `place_spans` find the slot at which each key goes on in each span. `fold_spans` then pushes the rows
// of a span, and writes a state for each leaf that starts there. It sets aside the rows that continue a leaf of an earlier
// span, which `mend_leaves` pushes. `merge_leaves` merges the leaves of each key. With many keys, the kernels of
// `buckets.cuh` come first.

#pragma once

#include "collective/merge_pieces.cuh"
#include "collective/warp.cuh"
#include "entry/parameters.cuh"
#include "entry/results.cuh"
#include "keys/sorted_tile.cuh"
#include "keys/spans.cuh"
#include "load/slots.cuh"
#include "scalar/shared.cuh"

namespace rs {

// The leaves of a piece.
constexpr u32 PIECE = WARP * Plan::FAN;

// A loop over a part of a leaf is short, and is unrolled less than one over a whole leaf.
constexpr u32 PART_UNROLL = Plan::UNROLL < 4 ? Plan::UNROLL : 4;

struct Leaves {
    Op::State* states;
    // The rows of the sequels, and their positions if the reducer reads those.
    Rows::Row* rows;
    u32* positions;

    static_assert(sizeof(Rows::Row) <= Plan::ROW_BYTES);

    DEVICE void store(Op& op, Op::State& state, u32 slot) const {
        op.drop_after_fault(state);
        copy(states[slot / LEAF], state);
    }
};

// The rows in the order of their buckets, with their keys within those, and their positions if the reducer reads those.
struct Gathered {
    u8* columns;
    u16* keys;
    u32* positions;
    // The length of each array.
    u64 room;

    DEVICE Op::Input rows() const { return Rows::arrays_at(columns, room); }

    // Returns these keys if there are buckets, and else those of the input.
    template <class Key> DEVICE auto keys_or(const Key* of_input) const {
        if constexpr (Plan::HAS_BUCKETS) return (const u16*)keys;
        else return of_input;
    }
};

// Says where a row came from. Rows of buckets have been moved, and bring their positions along.
typedef WordOf<Plan::HAS_BUCKETS ? 4 : 2>::Word Origin;

struct Folding {
    SortedTile<0, Plan::READS_PLACE, Origin> tile;
    // Holds the slot of each key's first row in the tile.
    u32 slots[KEYS];

    // Reads the row at a place, and returns its position if the reducer reads that. The tile's rows begin at `start`.
    DEVICE u32 take(u32 place, Rows::Row& row, u32 start) {
        tile.rows.take(place, 0, row);
        return Plan::READS_PLACE ? (Plan::HAS_BUCKETS ? 0 : start) + tile.tags.at(place, 0) : 0;
    }

    // Pushes `len` rows from a place on.
    template <u32 UNROLL> DEVICE void push(Op& op, Op::State& state, u32 first, u32 len, u32 start) {
#pragma unroll(UNROLL)
        for (u32 i = 0; i < len; i++) {
            Rows::Row row;
            const u32 position = take(first + i, row, start);
            row.push(op, state, position, position);
        }
    }

    // Folds the leaf that has a row at this place, if all its rows lie in the tile. There are so many `keys`.
    DEVICE void fold_whole_leaf(Op& op, const Leaves& leaves, u32 place, u32 keys, u32 start) {
        if (place >= tile.firsts[keys]) return;
        const u32 key = tile.digit_at(place), before = place - tile.firsts[key], slot = slots[key] + before;
        const u32 first = place - slot % LEAF;
        if (slot % LEAF > before || first + LEAF > tile.firsts[key + 1]) return;
        Op::State state;
        op.identity(state);
        push<Plan::UNROLL>(op, state, first, LEAF, start);
        leaves.store(op, state, slot);
    }
};

// The leaf of one key that the tiles so far have left unfinished.
struct OpenLeaf {
    static constexpr u32 NO_SEQUEL = ~0u;

    Op::State state;
    // The slot of the key's next row, and the leaf's sequel if the leaf started in an earlier span.
    u32 slot = 0, sequel = NO_SEQUEL;

    DEVICE void open(Op& op, const Span& span, u32 key) {
        op.identity(state);
        if (key >= span.keys) return;
        slot = span.slots_of(key)[span.number];
        if (slot % LEAF != 0) sequel = span.sequel(key);
    }

    // Takes the key's rows in a tile before its first whole leaf, and those after its last.
    DEVICE void advance(Op& op, Folding& folding, const Leaves& leaves, u32 key, u32 start) {
        const u32 first = folding.tile.firsts[key], len = folding.tile.firsts[key + 1] - first;
        const u32 missing = -slot % LEAF, leading = min(len, missing), trailing = (len - leading) % LEAF;
        if (sequel == NO_SEQUEL) {
            folding.push<PART_UNROLL>(op, state, first, leading, start);
            if (missing > 0 && len >= missing) leaves.store(op, state, slot);
        } else {
#pragma unroll 1
            for (u32 i = 0, to = sequel * LEAF + slot % LEAF; i < leading; i++, to++) {
                Rows::Row row;
                const u32 position = folding.take(first + i, row, start);
                leaves.rows[to] = row;
                if constexpr (Plan::READS_PLACE) leaves.positions[to] = position;
            }
        }
        if (len >= missing) op.identity(state), sequel = NO_SEQUEL;
        folding.push<PART_UNROLL>(op, state, first + len - trailing, trailing, start);
        slot += len;
    }

    DEVICE void close(Op& op, const Leaves& leaves) {
        if (sequel == NO_SEQUEL && slot % LEAF != 0) leaves.store(op, state, slot);
    }
};

// Gives out consecutive parts of an array, of which each thread wants `own`. Returns where this thread's begins. All threads
// call this.
DEVICE u32 take_parts(u32* taken, u32 own) {
    __shared__ u32 sums[Plan::HELPER_THREADS / WARP], first;
    u32 total;
    const u32 before = sum_before(own, total, sums);
    if (threadIdx.x == 0 && total > 0) first = atomicAdd(taken, total);
    __syncthreads();
    return total > 0 ? first + before : 0;
}

// The leaves of one key.
struct KeyLeaves {
    const Op::State* states;
    u32 count;

    DEVICE KeyLeaves(const Spans& spans, const Leaves& leaves, u32 key) {
        const Span span = spans.first_of(key / KEYS);
        const u32* slots = span.slots_of(key % KEYS);
        states = leaves.states + slots[0] / LEAF;
        count = ceil_div(slots[span.bucket.spans] - slots[0], LEAF);
    }

    // Merges up to `Plan::FAN` leaves from `first` on. With too few it rereads the last, so that no read waits for a branch.
    DEVICE void merge(Op& op, Op::State& node, u32 first) const {
        Op::State nodes[Plan::FAN];
#pragma unroll
        for (u32 i = 0; i < Plan::FAN; i++) copy(nodes[i], states[min(first + i, count - 1)]);
        thread_reduce(op, nodes, share(count, first, Plan::FAN));
        copy(node, nodes[0]);
    }
};

}  // namespace rs

struct CountSpansParameters {
    const Plan::Key* keys;
    rs::Spans spans;
};

// Each block counts the rows of each key in its span of the input.
extern "C" __global__ void __launch_bounds__(Plan::COUNT_THREADS) count_spans(FIELDS_OF(CountSpansParameters)) {
    using namespace rs;
    constexpr u32 COUNTED = sizeof(Plan::Key) <= 4 ? 16 : 4, STEP = Plan::COUNT_THREADS * COUNTED;
    if (blockIdx.x == 0 && threadIdx.x == 0) *spans.taken = {};
    const Span span = spans.of_block();
    count_span(span, [&](u32* counts) {
        // The block goes backwards, so that the cache ends with the keys that `fold_spans` reads first.
#pragma unroll 1
        for (u32 turn = ceil_div(span.end() - span.start(), STEP); turn-- > 0;) {
            u32 held[COUNTED];
            Stripes<COUNTED>(span.start() + turn * STEP + warp_id() * WARP * COUNTED, span.end()).load_keys(held, keys);
#pragma unroll
            for (u32 i = 0; i < COUNTED; i++) {
                if (held[i] < span.keys) atomicAdd(counts + held[i], 1);
            }
        }
    });
}

struct PlaceSpansParameters {
    rs::Spans spans;
};

// Turns counts into slots, and lists the pieces of each key with more leaves than one thread merges. A bucket has a
// block for each span, and they share its keys. The more spans there are, the more lanes a key's team has.
extern "C" __global__ void __launch_bounds__(Plan::HELPER_THREADS) place_spans(FIELDS_OF(PlaceSpansParameters)) {
    using namespace rs;
    if (!spans.has_block()) return;
    const Span span = spans.of_block();
    const u32 count = span.bucket.spans, lanes = min(1u << (31 - __clz(count)), WARP), teams = Plan::HELPER_THREADS / lanes;
    const u32 member = threadIdx.x % lanes, each = ceil_div(count, lanes);
    const u32 first = member * each, end = min(first + each, count);
#pragma unroll 1
    for (u32 first_key = span.number * teams; first_key < span.keys; first_key += count * teams) {
        // Add up the counts of the key.
        const u32 key = first_key + threadIdx.x / lanes, leader = lane_id() - member;
        u32 *slots = span.slots_of(key), own = 0;
        const bool is_key = key < span.keys;
        for (u32 i = first; is_key && i < end; i++) own += slots[i];
        const u32 through = sum_through_lane(own), earlier = __shfl_sync(ALL_LANES, through - own, leader);
        const u32 len = __shfl_sync(ALL_LANES, through, leader + lanes - 1) - earlier;

        // Take its leaves and pieces.
        const u32 leaves = ceil_div(len, LEAF), pieces = leaves > Plan::FAN ? ceil_div(leaves, PIECE) : 0;
        const u32 first_leaf = __shfl_sync(ALL_LANES, take_parts(&spans.taken->leaves, member == 0 ? leaves : 0), leader);
        const u32 first_piece = __shfl_sync(ALL_LANES, take_parts(&spans.taken->pieces, member == 0 ? pieces : 0), leader);
        if (!is_key) continue;
        for (u32 i = first, slot = first_leaf * LEAF + through - own - earlier; i < end; i++) {
            const u32 in_span = slots[i];
            slots[i] = slot;
            slot += in_span;
        }
        if (member == 0) slots[count] = first_leaf * LEAF + len;
        for (u32 i = member; i < pieces; i += lanes) spans.pieces[first_piece + i] = {span.first_key + key, i};
    }
}

struct FoldSpansParameters {
    rs::Status status;
    // If `Plan::HAS_BUCKETS`, the rows lie in `gathered`. Else they are the input, with these keys.
    const Plan::Key* keys;
    rs::Gathered gathered;
    rs::Spans spans;
    rs::Leaves leaves;
};

// Each block takes its span tile by tile. A thread keeps the open leaves of a few keys. Whole leaves go to all threads, so
// a frequent key costs no more than a rare one.
extern "C" __global__ void __launch_bounds__(rs::THREADS, Plan::RESIDENT)
fold_spans(OPERANDS, FIELDS_OF(FoldSpansParameters)) {
    using namespace rs;
    constexpr u32 OWNED = ceil_div(KEYS, THREADS);
    if (!spans.has_block()) return;
    const Span span = spans.of_block();
    const Op::Input rows = Plan::HAS_BUCKETS ? gathered.rows() : input;
    const auto own_keys = gathered.keys_or(keys);
    Folding& folding = shared_as<Folding, Plan::SHARED_BYTES>();
    Op op(&reducer);
    OpenLeaf open[OWNED];
#pragma unroll
    for (u32 i = 0; i < OWNED; i++) open[i].open(op, span, threadIdx.x + i * THREADS);

#pragma unroll 1
    for (u32 start = span.start(), end = span.end(); start < end; start += TILE) {
        // Sort the tile.
        const Stripes<HELD> stripes = stripes_of_tile(start, end);
        u32 held[HELD];
        stripes.load_keys(held, own_keys);
        prefetch_tile(rows, start, end);
        if constexpr (Plan::HAS_BUCKETS && Plan::READS_PLACE) prefetch_tile(gathered.positions, start, end);
        const auto origin = [&](u32 i, u32) {
            return Plan::HAS_BUCKETS ? __ldg(gathered.positions + stripes.position(i)) : origin_of(i);
        };
        folding.tile.sort(op, rows, stripes, held, span.keys, status, origin, [&] {
            prefetch_tile(own_keys, start + TILE, end);
#pragma unroll
            for (u32 i = 0; i < OWNED; i++) {
                if (threadIdx.x + i * THREADS < KEYS) folding.slots[threadIdx.x + i * THREADS] = open[i].slot;
            }
        });

        // Fold the leaves. Each whole one has just one row whose place is a multiple of a leaf's length.
        folding.fold_whole_leaf(op, leaves, threadIdx.x * LEAF, span.keys, start);
#pragma unroll
        for (u32 i = 0; i < OWNED; i++) {
            const u32 key = threadIdx.x + i * THREADS;
            if (key < span.keys) open[i].advance(op, folding, leaves, key, start);
        }
    }
#pragma unroll
    for (u32 i = 0; i < OWNED; i++) open[i].close(op, leaves);
    Results<Op>{nullptr, status}.close(op);
}

struct MendLeavesParameters {
    rs::Status status;
    rs::Spans spans;
    rs::Leaves leaves;
};

// Each thread pushes the rows of one sequel, if that has a leaf.
extern "C" __global__ void __launch_bounds__(Plan::HELPER_THREADS)
mend_leaves(OPERANDS, FIELDS_OF(MendLeavesParameters)) {
    using namespace rs;
    const u32 sequel = blockIdx.x * Plan::HELPER_THREADS + threadIdx.x;
    if (!spans.has_border(sequel / KEYS)) return;
    const Span span = spans.after(sequel / KEYS);
    if (sequel % KEYS >= span.keys) return;
    const u32 *slots = span.slots_of(sequel % KEYS), slot = slots[span.number], leaf = slot / LEAF * LEAF;
    const u32 len = min(slots[span.bucket.spans] - leaf, LEAF);
    if (slot == leaf || slots[span.number - 1] > leaf) return;
    Op op(&reducer);
    Op::State state;
    copy(state, leaves.states[slot / LEAF]);
#pragma unroll(PART_UNROLL)
    for (u32 i = slot % LEAF; i < len; i++) {
        const u32 position = Plan::READS_PLACE ? leaves.positions[sequel * LEAF + i] : 0;
        leaves.rows[sequel * LEAF + i].push(op, state, position, position);
    }
    leaves.store(op, state, slot);
    Results<Op>{nullptr, status}.close(op);
}

struct MergeLeavesParameters {
    rs::Results<Op> results;
    rs::Spans spans;
    rs::Leaves leaves;
    // The scratch has a place for each piece.
    rs::GridScratch<Op::Node> scratch;
};

// Merges the leaves of each key, and finishes it.
extern "C" __global__ void __launch_bounds__(Plan::HELPER_THREADS)
merge_leaves(OPERANDS, FIELDS_OF(MergeLeavesParameters)) {
    using namespace rs;
    if (results.status.has_bad_integers()) return;
    const u32 threads = gridDim.x * Plan::HELPER_THREADS, thread = blockIdx.x * Plan::HELPER_THREADS + threadIdx.x;
    Op op(&reducer);
    Op::State node;

    // Each warp takes pieces. The last to arrive for a key finishes it.
#pragma unroll 1
    for (u32 place = thread / WARP, pieces = spans.taken->pieces; place < pieces; place += threads / WARP) {
        const LeafPiece piece = spans.pieces[place];
        const KeyLeaves own(spans, leaves, piece.key);
        own.merge(op, node, piece.number * PIECE + lane_id() * Plan::FAN);
        warp_reduce(op, node, ceil_div(share(own.count, piece.number * PIECE, PIECE), Plan::FAN));
        const bool has_fault = __any_sync(ALL_LANES, op.fault != NO_FAULT);
        const u32 first = place - piece.number;
        const bool has_root = lane_id() == 0 && merge_pieces<Plan::FAN>(op, node, piece.number, ceil_div(own.count, PIECE),
                                                                         scratch.nodes + first, scratch.tickets + first, 1);
        if (has_root && !has_fault) results.finish(op, node, piece.key, true);
    }

    // Each thread takes keys that have no pieces.
#pragma unroll 1
    for (u32 key = thread; key < spans.count; key += threads) {
        const KeyLeaves own(spans, leaves, key);
        if (own.count > Plan::FAN) continue;
        if (own.count == 0) op.identity(node);
        else own.merge(op, node, 0);
        results.finish(op, node, key, own.count > 0);
    }
    results.close(op);
}
