// Follows queued kernels for groups. It moves any `Firsts` to the host, with the bad key or offset, whose
// array may be gone when the host looks, and clears them for the next call.

typedef unsigned long long u64;

struct Facts {
    u64 count, len, integer_bytes, is_signed;
};

struct Report {
    unsigned fault, has_firsts;
    u64 firsts[3];
    Facts facts;
    unsigned char integer[16];
};

extern "C" __global__ void report(u64* firsts, const unsigned char* integers, Facts facts, Report* to) {
    if ((firsts[0] | firsts[1] | firsts[2]) == 0) return;
    if (const u64 bad = firsts[0] ? firsts[0] : firsts[1]) {
        const unsigned char* integer = integers + ~bad * facts.integer_bytes;
        for (u64 i = 0; i < facts.integer_bytes; i++) to->integer[i] = integer[i];
    }
    to->facts = facts;
    for (int i = 0; i < 3; i++) {
        to->firsts[i] = firsts[i];
        firsts[i] = 0;
    }
}
