// Finishes dw and db, both in one launch. Each parameter has outer x inner terms, which LANES threads add up in f64.
// There are few, so latency bounds the speed.

#include "tile/reduce.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using Compute = f32;
constexpr int THREADS = 256, LANES = 16;
#endif

struct Params {
    const Compute* terms[2];  // Of lengths [outer, parameters, inner].
    TypedPointer sums[2];
    u64 outer, parameters, blocks;
    Divisor inner;
};

KERNEL(p) {
    constexpr int COLUMNS = THREADS / LANES;
    FOR_EACH_BLOCK (block, 2 * p.blocks) {
        const Compute* terms = block % 2 ? p.terms[1] : p.terms[0];
        if (!terms) continue;
        u64 parameter = block / 2 * COLUMNS + threadIdx.x % COLUMNS,
            count = parameter < p.parameters ? p.outer * p.inner.value : 0;
        f64 sum = 0;
        for (u64 first = threadIdx.x / COLUMNS; first < count; first += 8 * LANES) {
            Compute loaded[8];
            UNROLL_FOR (int n = 0; n < 8; n++) {
                u64 outer = first + n * LANES, inner = p.inner.value > 1 ? p.inner.divmod(outer) : 0;
                loaded[n] = outer < p.outer ? terms[(outer * p.parameters + parameter) * p.inner.value + inner] : 0;
            }
            UNROLL_FOR (int n = 0; n < 8; n++) sum += loaded[n];
        }
        sum = block_all_reduce<ReduceOp::Sum, THREADS, LANES, true>(sum);
        if (count > 0 && threadIdx.x < COLUMNS) (block % 2 ? p.sums[1] : p.sums[0]).set(parameter, sum);
    }
}
