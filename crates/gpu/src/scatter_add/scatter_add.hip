// dx[indices] += dy without atomics, so every run gives the same bits. Locate finds each row's offset in dx. Passes of
// Sort then order the rows by it: each merges WAYS sorted runs, in which a thread finds its row's rank by binary
// search. In Add, a thread sums one column of all the rows with one offset, in f64. Memory bounds that.

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f32;
using Index = i32;
constexpr int THREADS = 256, WAYS = 8;
#endif

enum : u64 { LOCATE, SORT, ADD };

// The offset of a row with an index out of range. It sorts last.
constexpr u64 NOWHERE = ~0ull;

struct alignas(16) Entry {
    u64 offset, row;
};

struct Indexed {
    const Index* indices;
    i64 len, stride;
};

struct Params {
    T* dx;
    const T* dy;
    i32* error;
    const Entry* from;
    Entry* to;
    u64 phase, rows, run_len, error_stride, index_count;
    Indexed indexed[8];
    Divisor columns;
    LoopNest column_nest;
};

// The first position in a sorted range whose offset is above `offset`, or else equal to it if that counts.
INLINE u64 search(const Entry* entries, u64 start, u64 end, u64 offset, bool stops_at_equal) {
    while (start < end) {
        u64 middle = start + (end - start) / 2, found = entries[middle].offset;
        if (found > offset || (found == offset && stops_at_equal)) end = middle;
        else start = middle + 1;
    }
    return start;
}

INLINE void locate(const Params& p, u64 row) {
    u64 offset = 0;
    UNROLL_FOR (int which = 0; which < 8; which++) {
        if (which >= p.index_count) break;
        i64 index = p.indexed[which].indices[row], len = p.indexed[which].len;
        if (index < 0) index += len;
        if (index < 0 || index >= len) p.error[which * p.error_stride] = -1, offset = NOWHERE;
        if (offset != NOWHERE) offset += index * p.indexed[which].stride;
    }
    p.to[row] = {offset, row};
}

// Stable: equal offsets in earlier runs come first. The runs' length is a power of two.
INLINE void sort(const Params& p, u64 at) {
    Entry own = p.from[at];
    u64 first = at & -(p.run_len * WAYS), rank = at & (p.run_len - 1), own_start = at - rank;
    NO_UNROLL_FOR (u64 start = first; start < min_of(first + p.run_len * WAYS, p.rows); start += p.run_len) {
        if (start == own_start) continue;
        rank += search(p.from, start, min_of(start + p.run_len, p.rows), own.offset, start > own_start) - start;
    }
    p.to[first + rank] = own;
}

INLINE void add(const Params& p, u64 at) {
    u64 column = p.columns.divmod(at), offset = p.from[at].offset, end = at + 1;
    if (offset == NOWHERE || (at > 0 && p.from[at - 1].offset == offset)) return;
    // With the end known, the loads of a long run need not wait for each other.
    if (end < p.rows && p.from[end].offset == offset) end = search(p.from, end, p.rows, offset, false);
    T* to = p.dx + offset + p.column_nest.locate<1>(column).of[0];
    f64 total = widen(*to);
    for (; at < end; at++) total += widen(p.dy[p.from[at].row * p.columns.value + column]);
    *to = convert<T>(total);
}

KERNEL(p) {
    FOR_EACH_THREAD (index, p.phase == ADD ? p.rows * p.columns.value : p.rows) {
        if (p.phase == LOCATE) locate(p, index);
        else if (p.phase == SORT) sort(p, index);
        else add(p, index);
    }
}
