// Gathers the probabilities of a sample's labels from each row of x, and writes the row's softmax as its gradient,
// which gradient.hip then corrects. A team takes a row. Memory-bound: its later passes over the row hit in the caches.

#include "ctc/ctc.h"

constexpr int UNROLL = 4;
constexpr f64 LOG2_E = 1.4426950408889634;

// Calls `use` with the row's elements, UNROLL at a time and TEAM apart. Those past its end are -inf.
template <class Use>
INLINE void for_each_batch(const Params& p, const Row& row, Use use) {
    const T* x = p.x + row.offset(p.x_strides);
    for (u64 start = row.rank; start < row.classes; start += UNROLL * TEAM) {
        Compute values[UNROLL];
        UNROLL_FOR (int i = 0; i < UNROLL; i++) {
            values[i] = start + i * TEAM < row.classes ? widen(x[(start + i * TEAM) * p.x_strides[2]]) : -infinity();
        }
        use(start, values);
    }
}

KERNEL(p) {
    FOR_EACH_BLOCK (block, Row::blocks(p)) {
        Row row(p, block);
        Compute max = 0;
        f64 sum = 1;
        if (p.applies_softmax) {
            max = -infinity(), sum = 0;
            for_each_batch(p, row, [&](u64, const Compute* values) {
                UNROLL_FOR (int i = 0; i < UNROLL; i++) max = fmax(max, values[i]);
            });
            max = block_all_reduce<ReduceOp::Max, THREADS, TEAM, false>(max);
            for_each_batch(p, row, [&](u64, const Compute* values) {
                Compute part = 0;
                UNROLL_FOR (int i = 0; i < UNROLL; i++) part += exp(values[i] - max);
                sum += part;
            });
            sum = block_all_reduce<ReduceOp::Sum, THREADS, TEAM, false>(sum);
        }
        f64 logarithm = log(sum);
        for (u32 at = row.rank; row.classes > 0 && at <= row.own.labels; at += TEAM) {
            u64 label = at < row.own.labels ? row.label(p, at) : p.blank;
            f64 x = widen(p.x[row.offset(p.x_strides) + label * p.x_strides[2]]),
                binary = (x - max - logarithm) * LOG2_E;
            binary = binary < ZERO ? ZERO : binary;
            row.emissions(p)[at] = floor(binary) + (exp2(binary - floor(binary)) - 1);
        }
        // The gradient may be x itself.
        __syncthreads();
        T* gradient = p.gradients + row.offset(p.gradient_strides);
        Compute inverse = 1 / sum;
        for_each_batch(p, row, [&](u64 start, const Compute* values) {
            UNROLL_FOR (int i = 0; i < UNROLL; i++) {
                Compute softmax = p.applies_softmax ? exp(values[i] - max) * inverse : 0;
                if (start + i * TEAM < row.classes)
                    gradient[(start + i * TEAM) * p.gradient_strides[2]] = convert<T>(softmax);
            }
        });
    }
}
