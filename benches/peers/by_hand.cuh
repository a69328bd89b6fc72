// Operators as a CUDA programmer would write them, to stand in for the generated ones.

// What the kernel needs of an operator beside `identity`, `push`, `merge`, and `each` for a struct.
template <class Parameters, class Item, class S, class Ordered = S, class Unordered = rs::Nothing>
struct Operator : rs::Parts<S> {
    typedef rs::Input<rs::Column<0, Item>> Input;
    typedef S State, Node, Output;
    typedef Ordered Leaf;
    typedef Unordered Kept;

    const Parameters* reducer;
    u32 fault = rs::NO_FAULT;

    DEVICE Operator(const Parameters* reducer) : reducer(reducer) {}
    DEVICE void finish(Output& output, const State& state) { output = state; }
    DEVICE bool is_empty(State&, bool) { return false; }
    template <class Part> DEVICE void drop_after_fault(Part&) {}
};

#define INFINITE __int_as_float(0x7f800000)

namespace above {

struct Reducer { float limit; };

struct Op : Operator<Reducer, float, u64, rs::Nothing, u64> {
    using Operator::Operator, Operator::identity, Operator::merge;
    DEVICE void identity(u64& count) { count = 0; }
    DEVICE void push(u64& count, u64, u64, float item) { count += item > reducer->limit; }
    DEVICE void merge(u64& count, u64 next) { count += next; }
};

}  // namespace above

namespace affine {

struct Reducer {};
struct Affine { float a, b; };

template <class F> DEVICE void each(Affine& to, const Affine& from, F f) {
    to = {f(from.a), f(from.b)};
}

struct Op : Operator<Reducer, Affine, Affine> {
    using Operator::Operator, Operator::identity, Operator::merge;
    DEVICE void identity(Affine& f) { f = {1, 0}; }
    DEVICE void push(Affine& f, u64, u64, Affine next) { merge(f, next); }
    DEVICE void merge(Affine& f, Affine next) { f = {f.a * next.a, f.b * next.a + next.b}; }
};

}  // namespace affine

namespace drawdown {

struct Reducer {};
struct Drawdown { float high, low, fall; };

template <class F> DEVICE void each(Drawdown& to, const Drawdown& from, F f) {
    to = {f(from.high), f(from.low), f(from.fall)};
}

struct Op : Operator<Reducer, float, Drawdown> {
    using Operator::Operator, Operator::identity, Operator::merge;
    DEVICE void identity(Drawdown& d) { d = {-INFINITE, INFINITE, 0}; }
    DEVICE void push(Drawdown& d, u64, u64, float price) { merge(d, {price, price, 0}); }
    DEVICE void merge(Drawdown& d, Drawdown next) {
        d = {fmaxf(d.high, next.high), fminf(d.low, next.low),
             fmaxf(fmaxf(d.fall, next.fall), d.high - next.low)};
    }
};

}  // namespace drawdown

namespace top {

struct Reducer {};
struct Best { float at[3]; };

template <class F> DEVICE void each(Best& to, const Best& from, F f) {
    to = {f(from.at[0]), f(from.at[1]), f(from.at[2])};
}

struct Op : Operator<Reducer, float, Best> {
    using Operator::Operator, Operator::identity, Operator::merge;
    DEVICE void identity(Best& best) { best = {-INFINITE, -INFINITE, -INFINITE}; }
    DEVICE void push(Best& best, u64, u64, float item) {
#pragma unroll
        for (float& kept : best.at) {
            const float lesser = fminf(kept, item);
            kept = fmaxf(kept, item);
            item = lesser;
        }
    }
    DEVICE void merge(Best& best, const Best& next) {
#pragma unroll
        for (float item : next.at) push(best, 0, 0, item);
    }
};

}  // namespace top
