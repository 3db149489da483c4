// Forward convolution of f16 or bf16 images of up to four channels, in any layout, on Hopper's tensor cores.
//
// A block keeps the weights of 64 output channels in registers, as the wgmma's A. A tile is some rows of a strip of the
// output. Its patch of the input lies in shared memory as one vector for each *position*: the adjacent pixels that the
// first taps of an output read. So each later run of taps only moves B's address. Bound by the output's memory. The
// blocks on an SM hide each other's loads and stores.

#include "conv/load_bits.h"
#include "conv/staging.h"
#include "tile/wgmma_gather.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 128, BLOCKS = 3, INPUTS = 3, STEPS = 14;  // STEPS: of 16 along K.
#endif

constexpr int PITCH = INPUTS == 3 ? 4 : INPUTS, RUN = 8 / PITCH, MAX_STEPS = 16;

// One vector of K.
struct TapRun {
    u32 slot, weight;  // Its offsets in the patch, in bytes, and in the weights.
    u32 taps;          // 0 if it only completes a step. It then reads zeros.
};

// Pairs are width and height.
struct Params {
    const T *x, *w;
    Destination to;
    Divisor channel_tiles, tiles[2], pitch, row_phases;  // The rows of each phase of the stride have a plane.
    u32 items, tile_lens[2], x_lens[2], y_lens[2], strides[2], pads[2];
    u32 x_strides[4], y_strides[3];  // Then the images, and the channels.
    u32 w_strides[3];                // The width, and the channels of x and y.
    u32 patch_positions, plane_bytes;
    // A last run of fewer taps has planes of its own, without the other pixels, which may be infinite.
    u32 has_whole_runs, last_taps, last_planes, zeros, unused;
    TapRun runs[2 * MAX_STEPS];
};

INLINE void load_weights(const Params& p, u32 (&a)[STEPS][4], u32 first_channel) {
    UNROLL_FOR (int index = 0; index < 4 * STEPS; index++) {
        const TapRun& run = p.runs[index / 2];
        u32 channel = first_channel + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + index % 2 * 8, halves[2];
        UNROLL_FOR (u32 e = 0; e < 2; e++) {
            u32 tap = (threadIdx.x % 4 * 2 + e) / PITCH, input = (threadIdx.x % 4 * 2 + e) % PITCH;
            const T* from =
                p.w + (run.weight + tap * p.w_strides[0] + input * p.w_strides[1] + channel * p.w_strides[2]);
            halves[e] = load_bits_if(tap < run.taps && input < INPUTS && channel < p.to.channels, from);
        }
        a[index / 4][index % 4] = halves[0] | halves[1] << 16;
    }
}

INLINE void load_patch(const Params& p, u8* patch, const u32 (&corner)[2], u32 image) {
    constexpr u32 BATCH = 8;
    NO_UNROLL_FOR (u32 first = no_hoist(threadIdx.x); first < p.patch_positions; first += BATCH * THREADS) {
        u32 loaded[BATCH][8] = {};
        UNROLL_FOR (u32 i = 0; i < BATCH; i++) {
            u32 row = first + i * THREADS, x = (corner[0] + p.pitch.divmod(row)) * p.strides[0] - p.pads[0];
            u32 y = corner[1] * p.strides[1] - p.pads[1] + row;
            u32 width = y < p.x_lens[1] && first + i * THREADS < p.patch_positions ? p.x_lens[0] : 0;
            const T* from = p.x + (i32)(x * p.x_strides[0] + y * p.x_strides[1] + image * p.x_strides[2]);
            UNROLL_FOR (u32 e = 0; e < 8; e++) {
                if (e % PITCH >= INPUTS) continue;
                loaded[i][e] = load_bits_if(x + e / PITCH < width,
                                            from + (e / PITCH * p.x_strides[0] + e % PITCH * p.x_strides[3]));
            }
        }
        UNROLL_FOR (u32 i = 0; i < BATCH; i++) {
            if (first + i * THREADS >= p.patch_positions) break;
            u32 row = first + i * THREADS, position = p.pitch.divmod(row), phase = p.row_phases.divmod(row);
            u8* to = patch + phase * p.plane_bytes + (row * (u32)p.pitch.value + position) * 16;
            if (p.has_whole_runs) store((u32*)to, pack_halves<8>(loaded[i]));
            UNROLL_FOR (u32 e = PITCH; e < 8; e++) loaded[i][e] = e / PITCH < p.last_taps ? loaded[i][e] : 0;
            if (p.last_taps) store((u32*)(to + p.last_planes), pack_halves<8>(loaded[i]));
        }
    }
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
        u32 image = index, corner[2];
        UNROLL_FOR (int dim = 0; dim < 2; dim++) corner[dim] = p.tiles[dim].divmod(image) * p.tile_lens[dim];
        load_patch(p, patch, corner, image);
        fence_proxy_async();
        __syncthreads();
        u32 width = min_of(p.tile_lens[0], p.y_lens[0] - corner[0]),
            height = min_of(p.tile_lens[1], p.y_lens[1] - corner[1]);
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
            u32 row = first + threadIdx.x % COLUMNS, column = p.pitch.divmod(row);
            u32 offset =
                (corner[0] + column) * p.y_strides[0] + (corner[1] + row) * p.y_strides[1] + image * p.y_strides[2];
            if (threadIdx.x < COLUMNS) staging.offsets[threadIdx.x] = column < width && row < height ? offset : -1;
            wgmma_wait_all();
            fence_accumulators(acc);
            staging.store_tile(p.to, acc, channel, COLUMNS, 1, no_hoist(threadIdx.x));
        }
    }
}
