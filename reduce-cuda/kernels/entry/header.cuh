// What a user's kernel calls. All but `detail` is stable, and `reducible::kernel` documents it.
//
// If the Rust code would panic, a function sets `*failed` and returns the identity.

#pragma once

#include "collective/block.cuh"
#include "collective/warp.cuh"
#include "scalar/unfused.cuh"

#include "generated.cuh"

typedef detail::Op::State Value;

namespace detail {

// An idle thread's value may be unset, so it is not read. What stands for it is never merged.
DEVICE void start(Op& op, Value& node, const Value& value, bool is_valid) {
    if (is_valid) rs::copy(node, value);
    else op.identity(node);
}

DEVICE void conclude(Value& node, bool has_fault, bool* failed) {
    if (!has_fault) return;
    if (failed) *failed = true;
    Op(nullptr).identity(node);
}

}  // namespace detail

DEVICE Value identity(bool* failed = nullptr) {
    detail::Op op(nullptr);
    Value node;
    op.identity(node);
    if (op.fault && failed) *failed = true;
    return node;
}

// Combines `first` with `next`, which follows it.
DEVICE Value combine(Value first, Value next, bool* failed = nullptr) {
    detail::Op op(nullptr);
    op.merge(first, next);
    detail::conclude(first, op.fault, failed);
    return first;
}

// Combines the values of the warp's first `count` lanes. All its lanes call this with one count,
// and all get the result.
DEVICE Value warp_reduce(const Value& value, unsigned count, bool* failed = nullptr) {
    namespace rs = detail::rs;
    detail::Op op(nullptr);
    Value node;
    count = rs::min(count, rs::lane_count());
    detail::start(op, node, value, rs::lane_id() < count);
    rs::warp_reduce(op, node, count);
    detail::each(node, node, rs::FromLane{0});
    detail::conclude(node, __any_sync(rs::lane_mask(), op.fault), failed);
    return node;
}

// How many values of shared memory `block_reduce` needs in a block of so many threads.
__host__ __device__ constexpr unsigned storage_len(unsigned threads) {
    return (threads + detail::rs::WARP - 1) / detail::rs::WARP;
}

// Combines the values of the block's first `count` threads. All its threads call this with one
// count, and all get the result. `storage` may hold anything before, and is free again after.
DEVICE Value block_reduce(const Value& value, unsigned count, Value* storage,
                          bool* failed = nullptr) {
    namespace rs = detail::rs;
    detail::Op op(nullptr);
    Value node;
    count = rs::min(count, rs::thread_count());
    detail::start(op, node, value, rs::thread_id() < count);
    rs::warp_reduce(op, node, rs::share(count, rs::warp_id() * rs::WARP, rs::WARP));
    rs::block_reduce(op, node, storage_len(count), storage);
    if (rs::thread_id() == 0) rs::copy(storage[0], node);
    __syncthreads();
    rs::copy(node, storage[0]);
    // This barrier also keeps the storage until every thread has read it.
    detail::conclude(node, __syncthreads_or(op.fault), failed);
    return node;
}
