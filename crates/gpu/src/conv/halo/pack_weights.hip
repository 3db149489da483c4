// Packs the weights for halo.hip, as [group][tile of N][K block][vector][output channel]. It is launch-bound.

#include "conv/halo/params.h"

KERNEL(p) {
    u32 col = threadIdx.x % TILE_N, count = p.batch.len.value * p.n_tiles.value * p.k_blocks * p.k_vectors;
    FOR_EACH_BLOCK (block, count / (THREADS / TILE_N)) {
        u32 index = block * (THREADS / TILE_N) + threadIdx.x / TILE_N;
        // Each divmod below leaves its quotient in the variable that it divides.
        u32 source = p.k_order[index % p.k_vectors], z = index / p.k_vectors % p.k_blocks;
        u32 group = index / p.k_vectors / p.k_blocks, n = p.n_tiles.divmod(group) * TILE_N + col;
        u32 channel = p.channel_blocks.divmod(z) * BLOCK_VECTORS * 8 + (source >> 8) * 8;
        u32 y = source & 0xff, x = p.k.spatial[0].len.divmod(y);
        const In* from = p.b + p.origins[B] + group * p.batch.strides[B] + n * p.n.strides[B] +
                         x * p.k.spatial[0].strides[B] + y * p.k.spatial[1].strides[B] + z * p.k.spatial[2].strides[B];
        u32 halves[8];
        UNROLL_FOR (int e = 0; e < 8; e++) {
            bool valid = source != 0xffff && n < p.n.len.value && channel + e < p.k.channel.len.value;
            halves[e] = valid ? from[(channel + e) * p.k.channel.strides[B]].bits : 0;
        }
        store((u32*)((Vec128*)p.packed_b + (u64)index * TILE_N + col), pack_halves<8>(halves));
    }
}
