// A windowed contraction whose B is all ones: each element of D adds up its taps in A. A is usually in the cache.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"

typedef Contraction Params;

KERNEL(p) {
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile<u32> tile(p, index, THREADS, 1);
        u32 row = tile.row + threadIdx.x;
        if (row >= p.rows.size) continue;
        Point at = p.rows.locate(row);
        const In* a = p.a + tile.start(p, A) + at.offset[A];
        Sum sum = 0;
        _Pragma("unroll 9") for (u32 depth = 0; depth < tile.depth_end; depth++) {
            Point tap = p.depth.locate(depth);
            bool inside = true;
            UNROLL_FOR (int dim = 0; dim < 3; dim++)
                inside &= (u32)(p.window_start[dim] + at.place[dim] + tap.place[dim]) < (u32)p.window_lens[dim];
            sum += load_or_zero<1>(a + (i32)tap.offset[A], inside).at[0];
        }
        Writer(p, tile.batch, 0).write(row, at, 0, sum);
    }
}
