// Packs B into wgmma.hip's stages once, in global memory, where many tiles would otherwise each do it. A block is one
// warpgroup and packs one step of one tile of N. Memory-bound.

#include "contraction/wgmma/stage.h"

KERNEL(p) {
    DYNAMIC_SHARED(memory);
    Stage& stage = *(Stage*)memory;
    i32* b_offsets = (i32*)(&stage + 1);
    FOR_EACH_BLOCK (index, p.tiles * k_steps(p)) {
        Tile<> tile(p, index % p.tiles, TILE_M, TILE_N);
        u32 k = index / p.tiles * TILE_K;
        if (threadIdx.x < TILE_K)
            stage.k_table[threadIdx.x] = locate_k(p, tile, k + threadIdx.x, b_offsets[threadIdx.x]);
        __syncthreads();
        LoaderB b(threadIdx.x);
        b.load_step(p, tile, k, b_offsets);
        b.store_to(stage);
        __syncthreads();
        u32* to = (u32*)packed_stage(p, tile, k);
        UNROLL_FOR (u32 first = 0; first < sizeof(Stage) / 4; first += 4 * THREADS) {
            u32 word = first + 4 * threadIdx.x;
            if (word < sizeof(Stage) / 4) store(to + word, load<4>((u32*)&stage + word));
        }
        __syncthreads();
    }
}
