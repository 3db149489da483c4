// Finishes dw and db, both in one launch. Each parameter has outer x inner terms, which LANES threads add up in f64.
// There are few, so latency bounds the speed.

#include "tile/reduce.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using Compute = f32;
constexpr int THREADS = 256, LANES = 16, LOADS = 10;
constexpr bool HAS_INNER = true;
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
        u64 parameter = block / 2 * COLUMNS + threadIdx.x % COLUMNS, inner = p.inner.value,
            pitch = p.parameters * inner;
        u64 count = parameter < p.parameters ? p.outer * inner : 0;
        f64 sum = 0;
        for (u64 first = threadIdx.x / COLUMNS; first < count; first += LOADS * LANES) {
            Compute loaded[LOADS];
            const Compute* from = terms + first * pitch + parameter;
            u32 left = min_of<u64>(count - first, LOADS * LANES);
            UNROLL_FOR (int n = 0; n < LOADS; n++, from += LANES * pitch) {
                if (HAS_INNER) {
                    u64 outer = first + n * LANES, within = p.inner.divmod(outer);
                    from = terms + outer * pitch + parameter * inner + within;
                }
                loaded[n] = n * LANES < left ? *from : 0;
            }
            UNROLL_FOR (int n = 0; n < LOADS; n++) sum += loaded[n];
        }
        sum = block_all_reduce<ReduceOp::Sum, THREADS, LANES, true>(sum);
        if (count > 0 && threadIdx.x < COLUMNS) (block % 2 ? p.sums[1] : p.sums[0]).set(parameter, sum);
    }
}
