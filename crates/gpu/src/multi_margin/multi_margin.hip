// The multi-class hinge loss of each sample, as ops/multi_margin.rs defines it. TEAM threads take a sample.
// Memory-bound.

#include "tile/reduce.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f16;
using Compute = f32;
constexpr int THREADS = 256, TEAM = 32;
#endif

// The terms that a thread adds in Compute before it adds their sum in f64.
constexpr int UNROLL = 4;

struct Params {
    const T *x, *weights;
    const u64* targets;
    TypedPointer losses;
    u64 samples, classes, loss_stride;
    f64 margin, scale;
    u32 is_squared, is_summed;
};

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.samples * TEAM + THREADS - 1) / THREADS) {
        u64 sample = block * (THREADS / TEAM) + threadIdx.x / TEAM;
        u64 target = sample < p.samples ? p.targets[sample] : p.classes;
        bool is_valid = target < p.classes;
        const T* x = p.x + sample * p.classes;
        Compute shift = is_valid ? (Compute)p.margin - widen(x[target]) : 0;
        f64 total = 0;
        for (u64 first = threadIdx.x % TEAM; is_valid && first < p.classes; first += UNROLL * TEAM) {
            Compute sum = 0;
            UNROLL_FOR (int i = 0; i < UNROLL; i++) {
                u64 at = first + i * TEAM;
                Compute hinge = at < p.classes && at != target ? widen(x[at]) + shift : 0;
                sum += hinge < 0 ? 0 : p.is_squared ? hinge * hinge : hinge;
            }
            total += sum;
        }
        total = block_all_reduce<ReduceOp::Sum, THREADS, TEAM, false>(total);
        if (threadIdx.x % TEAM == 0 && (is_valid || (p.is_summed && sample < p.samples)))
            p.losses.set(sample * p.loss_stride, is_valid ? p.scale * widen(p.weights[target]) * total : 0);
    }
}
