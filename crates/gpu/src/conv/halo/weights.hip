// Lays the weights out as halo.hip copies them: by group, tile of outputs, chunk, cell and output.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"
#include "conv/halo/frame.h"
KERNEL(p) {
    u32 row = threadIdx.x % TILE_CHANNELS, count = p.batch.len.value * p.column_tiles.value * p.chunks * p.cells;
    FOR_EACH_BLOCK (block, count / (THREADS / TILE_CHANNELS)) {
        u32 index = block * (THREADS / TILE_CHANNELS) + threadIdx.x / TILE_CHANNELS;
        u32 origin = p.origins_of_cells[index % p.cells], chunk = index / p.cells % p.chunks,
            group = index / p.cells / p.chunks;
        u32 column = p.column_tiles.divmod(group) * TILE_CHANNELS + row;
        u32 channel = p.channel_chunks.divmod(chunk) * CHUNK_CELLS * 8 + (origin >> 8) * 8;
        u32 down = origin & 0xff, across = p.depth.spatial[0].len.divmod(down);
        const In* from = p.b + p.origins[B] + group * p.batch.strides[B] + column * p.columns.strides[B] +
                         across * p.depth.spatial[0].strides[B] + down * p.depth.spatial[1].strides[B] +
                         chunk * p.depth.spatial[2].strides[B];
        u32 halves[8];
        UNROLL_FOR (int e = 0; e < 8; e++) {
            bool exists = origin != 0xffff && column < p.columns.len.value && channel + e < p.depth.channel.len.value;
            halves[e] = exists ? from[(channel + e) * p.depth.channel.strides[B]].bits : 0;
        }
        store((u32*)((Cell*)p.staged + (u64)index * TILE_CHANNELS + row), packed(halves));
    }
}
