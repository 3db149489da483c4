// Forward convolution of f16 or bf16 images of up to four channels, in any layout, on Hopper's tensor cores.
//
// A block keeps the weights of 64 output channels in registers, as the wgmma's A, and the patch is its B. Bound by the
// output's memory. The blocks on an SM hide each other's loads and stores.

#include "conv/stem/patch.h"

#ifndef ENTRY                          // The planner defines these. The values here let the file parse alone.
constexpr int BLOCKS = 3, STEPS = 14;  // STEPS: of 16 along K.
#endif

INLINE void load_weights(const Params& p, u32 (&a)[STEPS][4], u32 first_channel) {
    UNROLL_FOR (int index = 0; index < 4 * STEPS; index++) {
        const TapRun& run = p.runs[index / 2];
        u32 channel = first_channel + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + index % 2 * 8, halves[2];
        UNROLL_FOR (u32 e = 0; e < 2; e++) {
            u32 tap = (threadIdx.x % 4 * 2 + e) / PITCH, input = (threadIdx.x % 4 * 2 + e) % PITCH;
            const T* from =
                p.other + (run.weight + tap * p.w_strides[0] + input * p.w_strides[1] + channel * p.w_strides[2]);
            halves[e] = load_bits_if(tap < run.taps && input < INPUTS && channel < p.to.channels, from);
        }
        a[index / 4][index % 4] = halves[0] | halves[1] << 16;
    }
}

// Each warp passes its 16 channels through its own rows of the staging, and stores eight pixels at a time.
INLINE void store_row_vectors(const Params& p, Staging& staging, const Accumulators& acc, u32 channel, i32 offset) {
    u32 thread = no_hoist(threadIdx.x), lane = thread % 32, first = thread / 32 * 16;
    Biases biases(p.to, channel, thread);
    UNROLL_FOR (int pixel = 0; pixel < COLUMNS; pixel += 16) {
        u32 words[4];
        biases.finish(words, p.to, acc, 0, pixel);
        stmatrix<false>(&staging.rows[first + lane % 16][pixel + lane / 16 * 8], words);
    }
    warp_sync();
    UNROLL_FOR (u32 i = 0, row = first + lane / 8; i < 4; i++, row += 4) {
        T* to = p.to.output + (offset + (channel + row) * p.to.channel_stride);
        store_if(offset >= 0 && channel + row < p.to.channels, to, load<8>(&staging.rows[row][lane % 8 * 8]));
    }
    warp_sync();
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    Staging& staging = *(Staging*)memory;
    u8* patch = memory + sizeof(Staging);
    // The grid is a multiple of the tiles of channels.
    u32 index = blockIdx.x, channel = p.channel_tiles.divmod(index) * BOX, a[STEPS][4];
    load_weights(p, a, channel);
    if (threadIdx.x < COLUMNS) ((Vec128*)(patch + p.zeros))[threadIdx.x] = {};
    NO_UNROLL_FOR (; index < p.items; index += p.channel_tiles.divide_small(gridDim.x)) {
        Tile tile(p, index);
        load_patch<8>(p, patch, tile);
        fence_proxy_async();
        __syncthreads();
        u32 width = tile.lens[0], height = tile.lens[1];
        NO_UNROLL_FOR (u32 first = 0; first < (height - 1) * (u32)p.pitch.value + width; first += COLUMNS) {
            Accumulators acc = {};
            fence_accumulators(acc);
            wgmma_fence();
            UNROLL_FOR (int step = 0; step < STEPS; step++) {
                u32 own = p.runs[2 * step].slot + first * 16;
                u32 next =
                    step < STEPS - 1 || p.runs[2 * step + 1].taps ? p.runs[2 * step + 1].slot + first * 16 : p.zeros;
                wgmma_blocks<T, false>(acc[0], a[step], patch + own, next - own, 128);
            }
            wgmma_commit();
            u32 row = first + (p.has_row_vectors ? threadIdx.x % 8 * 8 : threadIdx.x % COLUMNS),
                column = p.pitch.divmod(row);
            u32 offset = (tile.corner[0] + column) * p.y_strides[0] + (tile.corner[1] + row) * p.y_strides[1] +
                         tile.image * p.y_strides[2];
            if (column >= width || row >= height) offset = -1;
            if (threadIdx.x < COLUMNS) staging.offsets[threadIdx.x] = offset;
            wgmma_wait_all();
            fence_accumulators(acc);
            if (p.has_row_vectors) store_row_vectors(p, staging, acc, channel, offset);
            else staging.store_tile(p.to, acc, channel, COLUMNS, 1, no_hoist(threadIdx.x));
        }
        if (p.has_row_vectors) __syncthreads();
    }
}
