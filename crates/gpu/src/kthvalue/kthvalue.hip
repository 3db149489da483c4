// The k-th smallest value of each row, by radix select. TEAM threads take a row, and each pass over it, from the cache,
// settles two bits of the value's key. Comparisons bound it, and the time does not depend on the data.

#include "tile/reduce.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f32;
using Bits = u32;
using Count = u32;
constexpr int THREADS = 256, TEAM = 32;
#endif

struct Params {
    const T* x;
    T* values;
    u64* indices;
    u64 rows, len, rank;
};

constexpr int BITS = 8 * sizeof(T);

// An integer in the order of the values, with every NaN last.
INLINE Bits key_of(T value) {
    constexpr Bits SIGN = Bits(1) << (BITS - 1);
    Bits bits = bit_cast<Bits>(value);
    return widen(value) != widen(value) ? Bits(~Bits(0)) : bits & SIGN ? Bits(~bits) : Bits(bits | SIGN);
}

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.rows * TEAM + THREADS - 1) / THREADS) {
        u64 row = block * (THREADS / TEAM) + threadIdx.x / TEAM;
        const T* x = p.x + row * p.len;
        Count len = row < p.rows ? p.len : 0;

        // The largest key that has at most `rank` keys below it.
        Bits selected = 0;
        NO_UNROLL_FOR (int shift = BITS - 2; shift >= 0; shift -= 2) {
            Bits prefix = selected;
            Count below[3] = {};
            for (Count at = threadIdx.x % TEAM; at < len; at += TEAM) {
                Bits key = key_of(x[at]);
                UNROLL_FOR (int d = 0; d < 3; d++) below[d] += key < Bits(prefix | Bits(d + 1) << shift);
            }
            UNROLL_FOR (int d = 0; d < 3; d++) {
                Count count = block_all_reduce<ReduceOp::Sum, THREADS, TEAM, false>(below[d]);
                if (count <= p.rank) selected = prefix | Bits(d + 1) << shift;
            }
        }

        // The first match has the most elements from it to the end.
        f64 left = 0;
        for (Count at = threadIdx.x % TEAM; at < len && left == 0; at += TEAM)
            if (key_of(x[at]) == selected) left = len - at;
        u64 index = len - (u64)block_all_reduce<ReduceOp::Max, THREADS, TEAM, false>(left);
        if (index < len && threadIdx.x % TEAM == 0) p.values[row] = x[index], p.indices[row] = index;
    }
}
