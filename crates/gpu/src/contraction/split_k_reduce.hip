// Adds the partial sums of a split contraction, always in the same order. LANES threads share an element of D.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"

typedef Contraction Params;

KERNEL(p) {
    u64 count = p.batch.len.value * p.rows.size * p.columns.len.value;
    constexpr int ELEMENTS = THREADS / LANES;
    __shared__ Sum shares[LANES][ELEMENTS];
    u32 slot = threadIdx.x % ELEMENTS, lane = threadIdx.x / ELEMENTS;
    FOR_EACH_BLOCK (block, (count + ELEMENTS - 1) / ELEMENTS) {
        u64 index = block * ELEMENTS + slot;
        Sum sum = 0;
        // In two levels, so that no accumulator rounds too often.
        NO_UNROLL_FOR (u64 first = lane; index < count && first < p.splits.value; first += 256 * LANES) {
            u64 end = min_of(first + 256 * LANES, p.splits.value);
            Sum run = 0;
            _Pragma("unroll 8") for (u64 split = first; split < end; split += LANES) run +=
                p.partial_sums[split * count + index];
            sum += run;
        }
        if (LANES > 1) {
            shares[lane][slot] = sum;
            __syncthreads();
            if (lane == 0)
                for (int other = 1; other < LANES; other++) sum += shares[other][slot];
            __syncthreads();
        }
        if (index >= count || lane != 0) continue;
        bool columns_first = p.columns_first;
        u64 column = columns_first ? p.columns.len.divmod(index) : 0;
        u64 row = p.row_count.divmod(index);
        if (!columns_first) column = p.columns.len.divmod(index);
        Writer(p, index, 0, true).write(row, p.rows.locate(row), column, sum);
    }
}
