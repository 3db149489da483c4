// Lays B out once, where many tiles would each do it. A tile of this launch has all the rows and all the depth.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"
#include "contraction/places.h"
#include "tile/wgmma.h"
#include "tile/bf16x3.h"
#include "contraction/wgmma/scale.h"
#include "contraction/wgmma/stage.h"
KERNEL(p) {
    DYNAMIC_SHARED(memory);
    Stage& stage = *(Stage*)memory;
    i32* b_offsets = (i32*)(&stage + 1);
    FOR_EACH_BLOCK (index, p.tiles * max_of<u32>((p.depth.size + DEPTH - 1) / DEPTH, 1)) {
        Tile<u32> tile(p, index % p.tiles, ROWS, COLUMNS);
        u32 depth = index / p.tiles * DEPTH;
        if (threadIdx.x < DEPTH)
            stage.table[threadIdx.x] = look_up(p, tile, depth + threadIdx.x, b_offsets[threadIdx.x]);
        __syncthreads();
        Stager stager(threadIdx.x);
        fetch_b(p, stager, tile, depth, b_offsets);
        stager.lay_out(stage);
        __syncthreads();
        u32* to = (u32*)staged_step(p, tile, depth);
        UNROLL_FOR (u32 word = 0; word < sizeof(Stage) / 4; word += 4 * THREADS) {
            u32 own = word + 4 * threadIdx.x;
            if (own < sizeof(Stage) / 4) store(to + own, load<4>((u32*)&stage + own));
        }
        __syncthreads();
    }
}
