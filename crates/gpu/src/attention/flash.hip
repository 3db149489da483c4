// Flash attention for any chip, forward and backward. A block takes one work item of work.h. The products bound the
// speed.

#include "attention/results.h"
#if TENSOR_CORES
#include "attention/mma_products.h"
#else
#include "attention/fma_products.h"
#endif

typedef Attention Params;

INLINE void columns_of(const Params& p, const Work& work, Matrix (&to)[2]) {
    to[0] = (KEY_ROWS ? p.q : p.k).matrix(work.batch, work.column_head, work.column, work.end_column, p.sizes[0]);
    to[1] = (KEY_ROWS ? p.d_o : p.v).matrix(work.batch, work.column_head, work.column, work.end_column, p.sizes[1]);
}

KERNEL(p) {
    DYNAMIC_SHARED(memory);
    Products products(memory);
    Weights weights(p);
    Totals totals;

    FOR_EACH_BLOCK (index, p.tiles) {
        Work work(p, index);
        Matrix current[2] = {work.own(p, KEY_ROWS ? p.k : p.q, 0), work.own(p, KEY_ROWS ? p.v : p.d_o, 1)}, next[2];
        columns_of(p, work, next);
        products.start(current, next);
        weights.start(p, work);
        Results results;
        for (;; work.advance()) {
            Work after = work;
            after.advance();
            columns_of(p, work, current), columns_of(p, after, next);
            products.advance(current, next, !work.is_last(p), work.hides(p));

            Compute s[SCORES] = {}, dp[SCORES] = {};
            weights.mask.load_ahead(p, work);
            products.dots<0>(s);
            if constexpr (WEIGHS_0) products.dots<1>(dp);
            weights.weigh(p, work, work.terms(p), s, dp);
            results.prepare(weights, totals);
            if constexpr (WEIGHS_1) products.add_weighted<1>(results.of<1>(), s);
            if constexpr (WEIGHS_0) products.add_weighted<0>(results.of<0>(), dp);
            if (work.is_last(p)) break;
        }
        results.finish(p, work, weights, weights.softmax, totals);
    }
}
