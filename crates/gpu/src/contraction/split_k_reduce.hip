// Adds up the partials of a split-K, always in the same order, and applies the epilogue. Memory-bound.

#include "contraction/contraction.h"

#ifndef ENTRY                            // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256, LANES = 8;  // LANES threads share an element of D.
#endif

typedef Contraction Params;

KERNEL(p) {
    u64 count = p.batch.len.value * p.m.size * p.n.len.value;
    constexpr int ELEMENTS = THREADS / LANES;
    __shared__ Acc lane_sums[LANES][ELEMENTS];
    u32 element = threadIdx.x % ELEMENTS, lane = threadIdx.x / ELEMENTS;
    FOR_EACH_BLOCK (block, (count + ELEMENTS - 1) / ELEMENTS) {
        u64 index = block * ELEMENTS + element;
        Acc sum = 0;
        // Two-level summation limits the rounding error.
        NO_UNROLL_FOR (u64 first = lane; index < count && first < p.splits.value; first += 256 * LANES) {
            u64 end = min_of(first + 256 * LANES, p.splits.value);
            Acc inner = 0;
#pragma unroll 8
            for (u64 split = first; split < end; split += LANES) inner += p.partials[split * count + index];
            sum += inner;
        }
        if (LANES > 1) {
            lane_sums[lane][element] = sum;
            __syncthreads();
            if (lane == 0)
                for (int other = 1; other < LANES; other++) sum += lane_sums[other][element];
            __syncthreads();
        }
        if (index >= count || lane != 0) continue;
        bool row_major = p.row_major;
        u64 n = row_major ? p.n.len.divmod(index) : 0, m = p.m_divisor.divmod(index);
        if (!row_major) n = p.n.len.divmod(index);
        Epilogue(p, index, 0, true).store_element(m, p.m.locate(m), n, sum);
    }
}
