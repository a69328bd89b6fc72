// Gives each thread one strand of one task. A strand is a few scalars of a large state, as `compile/strands` explains.
//
// Each of the `Classes` is an operator for `COUNT` strands, which follow `FIRST` others whose states take `BYTES_BEFORE`. It reads
// only its own scalars of a row, into a `Row`, and writes only its own of an output.

#pragma once

#include "entry/results.cuh"
#include "load/cells.cuh"
#include "load/copy.cuh"
#include "load/input.cuh"

namespace rs {

// Reads one scalar of a row, as `load_if` does. A plain read takes a row that exists, and that the kernel may overwrite.
template <bool IS_PLAIN, bool ONCE, class T> DEVICE void load_scalar(bool exists, T& to, const T* from) {
    if constexpr (IS_PLAIN) to = *from;
    else load_if<ONCE, true>(exists, to, from);
}

// The only class of a reducer whose state is not split.
template <class Op> struct Unsplit : Op {
    static constexpr u32 FIRST = 0, COUNT = 1, BYTES_BEFORE = 0, number = 0;
    static constexpr bool UNROLLS = false;

    DEVICE Unsplit(const void* reducer, u32) : Op((decltype(Op::reducer))reducer) {}
};

}  // namespace rs

#include "generated.cuh"

namespace rs {

template <class Input> struct ArraysOf;

template <class... Columns> struct ArraysOf<Input<Columns...>> {
    typedef InputAt<Columns...> At;

    static DEVICE void prefetch(const At& at) { (prefetch_line(at.Columns::items), ...); }
};

typedef ArraysOf<Op::Input> Arrays;

// Pushes a row straight from global memory.
template <class Strand> DEVICE void push_to(Strand& op, typename Strand::State& state, const Op::Input& input, u64 index, u64 position) {
    if constexpr (is_same<Strand, Unsplit<Op>>) {
        push_row(op, state, input, index, position);
    } else {
        typename Strand::Row row;
        op.template load<true>(row, true, Arrays::At(input, position));
        op.push(state, row, index, position);
    }
}

// Returns a strand's state at a place, among so many `places` for each strand. The states of one class lie together.
template <class Strand> DEVICE typename Strand::State& state_at(const Strand& op, u8* states, u64 places, u64 place) {
    return ((typename Strand::State*)(states + places * Strand::BYTES_BEFORE))[place * Strand::COUNT + op.number];
}

// Returns a strand's ticket at a place, likewise.
template <class Strand> DEVICE u32* ticket_at(const Strand& op, u32* tickets, u64 places, u64 place) {
    return tickets + places * Strand::FIRST + place * Strand::COUNT + op.number;
}

template <class Strand, class Work>
DEVICE void run_class(const Reducer* reducer, const Results<Op>& results, u64 first_task, u32 within, const Work& work) {
    const u32 own = within - Strand::FIRST * WARP;
    if (own >= Strand::COUNT * WARP) return;
    Strand op(reducer, own % Strand::COUNT);
    const Results<Strand> own_results{results.outputs, results.status};
    work(op, own_results, first_task + own / Strand::COUNT);
    own_results.close(op);
}

// Calls `work` with the strand of this thread, its results, and the number of its task.
//
// The threads take a warp's width of tasks at a time, class by class. So no warp has strands of two classes.
template <class... Strands, class Work>
DEVICE void run_strand(List<Strands...>, const Reducer* reducer, const Results<Op>& results, u32 block, const Work& work) {
    const u64 thread = u64(block) * Plan::THREADS + threadIdx.x;
    (run_class<Strands>(reducer, results, thread / (STRANDS * WARP) * WARP, thread % (STRANDS * WARP), work), ...);
}

}  // namespace rs
