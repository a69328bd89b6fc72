// The states of a few groups in a block's shared memory, for a reducer whose members are all tallies.
//
// A block takes its groups in *turns*. It clears the table, adds the rows, and finishes each state where it lies. A group
// has a power of two of neighbouring entries, its *copies*, so that fewer lanes wait for one counter.

#pragma once

#include "collective/grid.cuh"
#include "entry/results.cuh"
#include "load/cells.cuh"
#include "load/input.cuh"
#include "load/words.cuh"
#include "scalar/shared.cuh"

#include "generated.cuh"

namespace rs {

constexpr u32 THREADS = Plan::THREADS, HELD = Plan::HELD;

template <class Input> struct CellsOf;
template <class... Columns> struct CellsOf<Input<Columns...>> { typedef Cells<Columns...> Row; };
typedef CellsOf<Op::Input>::Row Row;

// The blocks that have rows of the same groups. If they are several, they add their states up in `totals`, and the last
// to take the ticket finishes those, unless any has had a fault. All this memory is zero before and after.
struct Split {
    struct Flags {
        u32 ticket, has_fault;
    };

    // The words of one plane of a total, and of all.
    static constexpr u32 PLANE = sizeof(Op::State) / 4, WORDS = Op::PLANES * PLANE;

    u32 parts;
    u32* totals;
    Flags* flags;

    // The groups have the totals from `total` on, and the flags with this `number`.
    DEVICE Split(u32 parts, GridScratch<Op::Node> scratch, u64 total, u64 number)
        : parts(parts), totals(scratch.totals + total * WORDS), flags((Flags*)scratch.tickets + number) {}

    template <class Counter, u32 FIRST> DEVICE Counter* total(u32 group, u32 i) const {
        return (Counter*)(totals + group * WORDS + FIRST) + i;
    }
};

struct TallyTable {
    typedef Op::State State;

    // An odd multiple of the alignment spreads one counter of all entries over the banks.
    static constexpr u32 ALIGNMENT = alignof(State) > 4 ? alignof(State) : 4;
    static constexpr u32 STRIDE = (sizeof(State) / ALIGNMENT | 1) * ALIGNMENT / 4;

    struct Storage {
        alignas(16) u32 identity[STRIDE];
        uint4 entries[(Plan::ENTRIES * STRIDE + 3) / 4];
    };

    Storage& storage = shared_as<Storage, Plan::TABLE_BYTES>();
    // Whether any bit of the identity is set.
    bool has_identity;

    // Every thread of the block makes one.
    DEVICE explicit TallyTable(Op& op) {
        for (u32 i = threadIdx.x; i < STRIDE; i += THREADS) storage.identity[i] = 0;
        __syncthreads();
        if (threadIdx.x == 0) op.start_tallies(identity());
        __syncthreads();
        u32 bits = 0;
        for (u32 i = threadIdx.x; i < STRIDE; i += THREADS) bits |= storage.identity[i];
        has_identity = __syncthreads_or(bits != 0);
    }

    // Has the block begin a turn with so many entries.
    DEVICE void clear(u32 entries) {
        __syncthreads();
        for (u32 i = threadIdx.x; i < ceil_div(entries * STRIDE, 4u); i += THREADS) storage.entries[i] = {};
        __syncthreads();
    }

    DEVICE void push(Op& op, u32 entry, const Row& row, u64 index, u64 position) {
        op.tallies = &at(entry);
        row.push(op, at(entry), index, position);
    }

    // Has the block end a turn. `number` says where the output of each of its groups goes.
    template <class Number>
    DEVICE void finish(Op& op, const Results<Op>& results, u32 groups, u32 copies, Split split, Number number) {
        // After a fault, the table may hold stand-ins.
        if (!__syncthreads_or(op.fault != NO_FAULT)) fold(Op::Tallied{}, op.fault, groups, copies, split);
        bool is_spoilt = false;
        if (split.parts > 1) {
            if (op.fault != NO_FAULT) split.flags->has_fault = 1;
            __threadfence();
            __syncthreads();
            const u32 last = split.parts - 1;
            if (!__syncthreads_or(threadIdx.x == 0 && take_ticket(&split.flags->ticket, last) == last)) return;
            is_spoilt = threadIdx.x == 0 && atomicExch(&split.flags->has_fault, 0u);
            drain(Op::Tallied{}, op.fault, groups, copies, split);
        }
        if (__syncthreads_or(is_spoilt || op.fault != NO_FAULT || results.status.has_bad_integers())) return;
        if constexpr (Op::FINISH_COPIES) {
            typedef typename WordOf<alignof(Op::Output) < 4 ? 1 : 4>::Word Word;
#pragma unroll 1
            for (u32 group = warp_id(); group < groups; group += THREADS / WARP) {
                Word *to = (Word*)(results.outputs + number(group)), *from = (Word*)&at(group * copies);
#pragma unroll 4
                for (u32 i = lane_id(); i < sizeof(State) / sizeof(Word); i += WARP) to[i] = from[i];
            }
        } else {
#pragma unroll 1
            for (u32 group = threadIdx.x; group < groups; group += THREADS) {
                results.finish(op, at(group * copies), number(group), true);
            }
        }
    }

private:
    DEVICE State& at(u32 entry) { return *(State*)((u32*)storage.entries + entry * STRIDE); }
    DEVICE State& identity() { return *(State*)storage.identity; }

    template <class Counter, u32 FIRST> static DEVICE Counter& counter(State& state, u32 i) {
        return ((Counter*)((u32*)&state + FIRST))[i];
    }

    template <class... Members> DEVICE void fold(List<Members...>, u32& fault, u32 groups, u32 copies, Split split) {
        (fold(Members{}, fault, groups, copies, split), ...);
    }

    // Adds the copies of each group to its total, or to the identity in its first copy.
    template <class Counter, u32 FIRST, u32 COUNT, class Rule>
    DEVICE void fold(Tally<Counter, FIRST, COUNT, Rule>, u32& fault, u32 groups, u32 copies, Split split) {
        if (copies == 1 && split.parts == 1 && !has_identity && Rule::is_plain(Counter(0))) return;
#pragma unroll 1
        for (u32 n = threadIdx.x; n < groups * COUNT; n += THREADS) {
            const u32 group = n / COUNT, i = n % COUNT;
            Counter& first = counter<Counter, FIRST>(at(group * copies), i);
            Counter sum = Rule::read(first);
#pragma unroll 2
            for (u32 copy = 1; copy < copies; copy++) {
                sum = Rule::merge(fault, sum, Rule::read(counter<Counter, FIRST>(at(group * copies + copy), i)));
            }
            if (split.parts > 1) Rule::publish(fault, split.total<Counter, FIRST>(group, i), Split::PLANE, sum);
            else first = Rule::onto(fault, counter<Counter, FIRST>(identity(), i), sum);
        }
    }

    template <class... Members> DEVICE void drain(List<Members...>, u32& fault, u32 groups, u32 copies, Split split) {
        (drain(Members{}, fault, groups, copies, split), ...);
    }

    // Adds the total of each group to the identity in its first copy, and clears that total.
    template <class Counter, u32 FIRST, u32 COUNT, class Rule>
    DEVICE void drain(Tally<Counter, FIRST, COUNT, Rule>, u32& fault, u32 groups, u32 copies, Split split) {
#pragma unroll 4
        for (u32 n = threadIdx.x; n < groups * COUNT; n += THREADS) {
            const u32 group = n / COUNT, i = n % COUNT;
            const Counter total = read_total<Rule>(split.total<Counter, FIRST>(group, i), Split::PLANE);
            counter<Counter, FIRST>(at(group * copies), i) =
                Rule::onto(fault, counter<Counter, FIRST>(identity(), i), total);
        }
        for (u32 n = threadIdx.x; n < groups * COUNT; n += THREADS) {
            clear_total<Rule>(split.total<Counter, FIRST>(n / COUNT, n % COUNT), Split::PLANE);
        }
    }
};

// Calls `each(row, number, position)` for every `step`th number from `first` up to `end`, after reading several at once.
// `position_of` gets a number, how many steps lie between that and the row, and whether the row exists.
template <class... Columns, class Position, class Each>
DEVICE void for_each_row(const Input<Columns...>& input, u32 first, u32 end, u32 step, Position position_of, Each each) {
    const auto take = [&](bool is_full) {
        Row rows[HELD];
        u64 positions[HELD];
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            const bool exists = is_full || first + i * step < end;
            positions[i] = position_of(first, i, exists);
            rows[i].load<false>(exists, InputAt<Columns...>(input, positions[i]));
        }
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            if (is_full || first + i * step < end) each(rows[i], first + i * step, positions[i]);
        }
    };
#pragma unroll 1
    for (; first + (HELD - 1) * step < end; first += HELD * step) take(true);
    if (first < end) take(false);
}

}  // namespace rs
