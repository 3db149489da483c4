// Pooling with any window, one pixel of the output a thread. The backward pass gathers from the windows that hold its
// pixel, so nothing is written twice. Overlapping windows meet in the caches.

#include "tile/common.h"
#include "tile/epilogue.h"
#include "pooling/piece.h"

INLINE void forward(const Params& p, const Piece& at) {
    const Extent &deep = p.extents[0], &high = p.extents[1], &wide = p.extents[2];
    Compute results[LANES];
    u32 winners[LANES];
    bool is_empty = deep.is_empty(at.d) || high.is_empty(at.h) || wide.is_empty(at.w);
    u32 first = deep.index_term(at.d, deep.first_held(at.d)) + high.index_term(at.h, high.first_held(at.h)) +
                wide.index_term(at.w, wide.first_held(at.w));
    UNROLL_FOR (int e = 0; e < LANES; e++) {
        results[e] = is_empty ? (Compute)p.empty_result : identity();
        winners[e] = is_empty ? 0 : first;
    }
    for (Int d = deep.first_held(at.d); d < deep.end_held(at.d); d++) {
        for (Int h = high.first_held(at.h); h < high.end_held(at.h); h++) {
            u32 row_index = deep.index_term(at.d, d) + high.index_term(at.h, h);
            _Pragma("unroll 4") for (Int w = wide.first_held(at.w); w < wide.end_held(at.w); w++) {
                auto x = load<LANES>(p.input + p.image.at(at.n, at.c, d, h, w));
                UNROLL_FOR (int e = 0; e < LANES; e++) {
                    absorb(results[e], winners[e], widen(x.at[e]), row_index + wide.index_term(at.w, w));
                }
            }
        }
    }
    Vector<Index, LANES> indices;
    UNROLL_FOR (int e = 0; e < LANES; e++) {
        if (MODE != Mode::Max) results[e] /= deep.divisor(at.d) * high.divisor(at.h) * wide.divisor(at.w);
        indices.at[e] = winners[e];
    }
    T* y = p.output + p.pooled.at(at.n, at.c, at.d, at.h, at.w);
    blend<LANES>(y, y, results, p.alpha, p.beta);
    if (INDEXED) store<LANES>(p.indices + p.indexed.at(at.n, at.c, at.d, at.h, at.w), indices);
}

INLINE void backward(const Params& p, const Piece& at) {
    const Extent &deep = p.extents[0], &high = p.extents[1], &wide = p.extents[2];
    Compute sums[LANES] = {};
    for (Int d = deep.first_holding(at.d); d < deep.end_holding(at.d); d++) {
        for (Int h = high.first_holding(at.h); h < high.end_holding(at.h); h++) {
            for (Int w = wide.first_holding(at.w); w < wide.end_holding(at.w); w++) {
                auto dy = load<LANES>(p.input + p.pooled.at(at.n, at.c, d, h, w));
                if (INDEXED) {
                    auto winners = load<LANES>(p.indices + p.indexed.at(at.n, at.c, d, h, w));
                    u32 own = deep.index_term(d, at.d) + high.index_term(h, at.h) + wide.index_term(w, at.w);
                    UNROLL_FOR (int e = 0; e < LANES; e++)
                        if ((u32)winners.at[e] == own) sums[e] += widen(dy.at[e]);
                } else {
                    Compute weight = 1 / (deep.divisor(d) * high.divisor(h) * wide.divisor(w));
                    UNROLL_FOR (int e = 0; e < LANES; e++) sums[e] += weight * widen(dy.at[e]);
                }
            }
        }
    }
    T* dx = p.output + p.image.at(at.n, at.c, at.d, at.h, at.w);
    blend<LANES>(dx, dx, sums, p.alpha, p.beta);
}

INLINE void solve(const Params& p, const Piece& piece) { BACKWARD ? backward(p, piece) : forward(p, piece); }
