// Starts the backward pass: finds each query's terms from its statistics, O and dO. Eight lanes take a query.
// Memory-bound.

#include "attention/softmax.h"

typedef Attention Params;

KERNEL(p) {
    constexpr int LANES = 8, WIDTH = VECTORS ? 16 / sizeof(T) : 1;
    FOR_EACH_BLOCK (block, p.tiles) {
        u64 batch = block;
        i32 query = p.row_tiles.divmod(batch) * ROWS + threadIdx.x / LANES;
        u64 head_in_batch = batch, head = p.row_heads.divmod(batch);
        Matrix o = p.o.matrix(batch, head, 0, p.queries, p.sizes[1]),
               d_o = p.d_o.matrix(batch, head, 0, p.queries, p.sizes[1]);
        u64 at = head_in_batch * p.queries + min_of(query, p.queries - 1);
        Compute shift = shift_of(p.statistics[0][at]), factor = p.statistics[1] ? p.statistics[1][at] : 1, sum = 0;
        _Pragma("unroll 4") for (i32 first = 0; first < SIZE_1; first += LANES * WIDTH) {
            i32 column = first + threadIdx.x % LANES * WIDTH;
            auto a = load_or_zero<WIDTH>(o.at(query, column), o.contains(query, column));
            auto b = load_or_zero<WIDTH>(d_o.at(query, column), o.contains(query, column));
            UNROLL_FOR (int e = 0; e < WIDTH; e++) sum += widen(a.at[e]) * widen(b.at[e]);
        }
        Compute delta = warp_sum<LANES>(sum) * p.delta.get();
        if (query >= p.queries || threadIdx.x % LANES) continue;
        QueryTerms* to = p.terms + head_in_batch * p.terms_pitch + query;
        // A folded shift is raised by as much as it can have been rounded, so that a huge score overflows no weight.
        if (FOLDS) *(FoldedTerms*)to = {f32((shift + fabs(shift) * 0x1p-22f) * LOG2_E - log2f(factor)), f32(delta)};
        else *(PlainTerms*)to = {shift, delta, factor};
    }
}
