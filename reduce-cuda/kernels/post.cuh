// How a fault and a result leave a kernel.
//
// The host learns of a kernel's end 2 µs after its last write. So a result for the host goes as *post*:
// each word stands beside a mark in one store of 64 bits, and the host watches for the marks.

namespace rs {

// An overflow in the end may come from the stand-in value of another thread's fault, which then stays.
DEVICE void publish(u32 own, u32* fault) {
    if (own != SUM_OVERFLOW || *(volatile u32*)fault == NO_FAULT) *(volatile u32*)fault = own;
}

// Each thread calls this before it hands a node on, so the host has its fault before any post.
//
// Another thread writes the marks, with no release, which would cost every call a trip over the bus.
// Instead, this fence and one that the host runs after it has seen the marks are both sequentially
// consistent, so one precedes the other. If the host's did, its read of a mark would precede the write
// of that mark, by way of the barriers and tickets. So this one does, and the host sees the fault.
template <class Op> DEVICE void report(const Op& op, u32* fault) {
    if (op.fault == NO_FAULT) return;
    publish(op.fault, fault);
    __threadfence_system();
}

// A value in shared memory. A warp writes it to the host in few transfers, and a thread in one for
// each scalar.
template <class T> struct Parcel {
    static constexpr u32 WORDS = (sizeof(T) + 3) / 4;

    alignas(T) alignas(u32) u8 bytes[4 * WORDS];

    DEVICE T& value() { return *(T*)bytes; }

    // All lanes call one of the next two, after lane 0 has set the value.
    DEVICE void post(u64* words) const {
        __syncwarp();
        for (u32 i = lane_id(); i < WORDS; i += WARP) {
            const u64 marked = u64(1) << 32 | piece<u32>(i);
            asm volatile("st.relaxed.sys.global.u64 [%0], %1;" ::"l"(words + i), "l"(marked) : "memory");
        }
    }

    DEVICE void store(T* place) const {
        __syncwarp();
        if constexpr (alignof(T) < sizeof(u32)) store_pieces((u8*)place);
        else store_pieces((u32*)place);
    }

private:
    template <class Piece> DEVICE Piece piece(u32 number) const { return ((const Piece*)bytes)[number]; }

    template <class Piece> DEVICE void store_pieces(Piece* place) const {
        for (u32 i = lane_id(); i < sizeof(T) / sizeof(Piece); i += WARP) place[i] = piece<Piece>(i);
    }
};

}  // namespace rs
