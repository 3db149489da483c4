// The second pass of few_outputs.rs: a convolution whose weights are all ones, so that each element of D is the sum of
// its taps in A. A thread takes one element. Bound by L2, where A usually is.

#include "contraction/contraction.h"

#ifndef ENTRY  // The planner defines this. The value here lets the file parse alone.
constexpr int THREADS = 256;
#endif

typedef Contraction Params;

KERNEL(p) {
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile<> tile(p, index, THREADS, 1);
        u32 m = tile.m + threadIdx.x;
        if (m >= p.m.size) continue;
        Point at = p.m.locate(m);
        const In* a = p.a + tile.base(p, A) + at.offset[A];
        Acc sum = 0;
#pragma unroll 9
        for (u32 k = 0; k < tile.k_end; k++) {
            Point tap = p.k.locate(k);
            bool valid = true;
            UNROLL_FOR (int dim = 0; dim < 3; dim++)
                valid &= (u32)(p.image_start[dim] + at.coord[dim] + tap.coord[dim]) < (u32)p.image_lens[dim];
            sum += widen(load_or_zero<1>(a + (i32)tap.offset[A], valid).at[0]);
        }
        Epilogue(p, tile.batch, 0).store_element(m, at, 0, sum);
    }
}
