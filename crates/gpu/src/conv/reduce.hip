// Adds up split-K partials, always in the same order. `lanes` threads share four adjacent sums, whose index is a row, a
// tap and a column of the output. Bound by L2, or by latency.

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
typedef f16 T;
constexpr int THREADS = 256;
#endif

struct Params {
    const f32* partials;
    T* output;
    Divisor pitch, taps;
    u32 columns, elements, splits, lanes;  // A row of partials is `pitch` long, and `elements` are one split's.
    u32 strides[3], is_dense;
};

KERNEL(p) {
    __shared__ Vector<f32, 4> shares[THREADS];
    u32 width = THREADS / p.lanes, lane = threadIdx.x / width;
    FOR_EACH_BLOCK (block, (p.elements / 4 + width - 1) / width) {
        u32 index = ((u32)block * width + threadIdx.x % width) * 4;
        Vector<f32, 4> sums = {};
        auto add = [&](Vector<f32, 4> terms) {
            UNROLL_FOR (int e = 0; e < 4; e++) sums.at[e] += terms.at[e];
        };
        constexpr u32 BATCH = 6;
        NO_UNROLL_FOR (u32 first = lane; first < p.splits && index < p.elements; first += BATCH * p.lanes) {
            Vector<f32, 4> terms[BATCH];
            UNROLL_FOR (u32 i = 0, split = first; i < BATCH; i++, split += p.lanes)
                terms[i] = load_or_zero<4>(p.partials + ((u64)split * p.elements + index), split < p.splits);
            UNROLL_FOR (u32 i = 0; i < BATCH; i++) add(terms[i]);
        }
        if (p.lanes > 1) {
            shares[threadIdx.x] = sums;
            __syncthreads();
            for (u32 other = 1; other < p.lanes && lane == 0; other++) add(shares[other * width + threadIdx.x]);
            __syncthreads();
        }
        if (lane > 0 || index >= p.elements) continue;
        Vector<T, 4> values;
        UNROLL_FOR (int e = 0; e < 4; e++) values.at[e] = convert<T>(sums.at[e]);
        if (p.is_dense) {
            store(p.output + index, values);
            continue;
        }
        u32 column = p.pitch.divmod(index), tap = p.taps.divmod(index);
        T* to = p.output + (index * p.strides[0] + tap * p.strides[1] + column * p.strides[2]);
        UNROLL_FOR (u32 e = 0; e < 4; e++)
            if (column + e < p.columns) to[e * p.strides[2]] = values.at[e];
    }
}
