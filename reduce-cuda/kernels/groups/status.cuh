// How a kernel tells the host of bad input.

namespace rs {

// For each kind of error, the complement of the first place that has it, or zero.
struct Firsts {
    u64 bad_key, bad_offset, empty_group;
};

struct Status {
    Firsts* firsts;
    // These two lie in host memory. The host reads `firsts` only if the second is set.
    u32 *fault, *has_firsts;

    DEVICE void report(u64 Firsts::*kind, u64 place) const {
        u64* first = &(firsts->*kind);
        // Millions of threads may come here, and most of them can see that they are too late.
        if (~place > __ldcg(first) && atomicMax(first, ~place) == 0) *has_firsts = 1;
    }
};

// An offset or a key. One that is no `u64` gives the greatest.
template <class Integer> DEVICE u64 natural(Integer integer) {
    return integer < 0 || Integer(u64(integer)) != integer ? ~0ull : u64(integer);
}

}  // namespace rs
