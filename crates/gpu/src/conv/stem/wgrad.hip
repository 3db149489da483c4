// The wgrad of f16 or bf16 images of up to four channels, on Hopper's tensor cores.
//
// A is 64 of dy's channels, K is 16 pixels of a row, and B is the patch: a vector for each row of the filter. A
// warpgroup has a wgmma for each of the FRAGS runs of taps. A block's warpgroups take tiles of their own and hide each
// other's loads, and then add up to one split's partials. Bound by dy's memory.

#include "conv/stem/patch.h"

#ifndef ENTRY                      // The planner defines this. The value here lets the file parse alone.
constexpr bool IS_PLANAR = false;  // Whether dy's vectors lie along the width.
#endif

constexpr int WARPGROUPS = THREADS / 128, FILTER_H = COLUMNS / 8;

// Each warpgroup has `share_bytes`: its tile of dy, whose lines are `dy_pitch` apart, and then its patch.
INLINE void copy_dy(const Params& p, T* to, const Tile& tile, u32 channel) {
    u32 thread = no_hoist(threadIdx.x) % 128, vector = thread % 8 * 8, line = thread / 8;
    const T* first = p.other + (tile.corner[0] * p.y_strides[0] + tile.corner[1] * p.y_strides[1] +
                                tile.image * p.y_strides[2] + channel * p.to.channel_stride);
    NO_UNROLL_FOR (u32 row = 0; row < tile.lens[1]; row++, first += p.y_strides[1]) {
        NO_UNROLL_FOR (u32 x = IS_PLANAR ? vector : line; x < tile.lens[0]; x += IS_PLANAR ? 64 : 16) {
            UNROLL_FOR (u32 i = 0; i < (IS_PLANAR ? 4 : 1); i++) {
                u32 own = IS_PLANAR ? line + 16 * i : vector, pixel = row * p.tile_lens[0] + x;
                bool exists = channel + own < p.to.channels;
                u32 offset = IS_PLANAR ? own * p.to.channel_stride + x : x * p.y_strides[0] + own;
                cp_async<16>(to + (IS_PLANAR ? own * p.dy_pitch + pixel : pixel * p.dy_pitch + own),
                             first + (exists ? offset : 0), exists);
            }
        }
    }
}

INLINE void multiply(const Params& p, Accumulators& acc, const T* dy, const u8* patch, const Tile& tile) {
    u32 lane = no_hoist(threadIdx.x) % 32, channel = threadIdx.x % 128 / 32 * 16, step = IS_PLANAR ? 1 : p.dy_pitch;
    dy += IS_PLANAR ? (channel + lane % 16) * p.dy_pitch + lane / 16 * 8
                    : (lane % 8 + lane / 16 * 8) * p.dy_pitch + channel + lane / 8 % 2 * 8;
    u32 row_bytes = (u32)p.pitch.value * 16;
    NO_UNROLL_FOR (u32 row = 0; row < tile.lens[1]; row++, patch += p.strides[1] * row_bytes) {
        NO_UNROLL_FOR (u32 x = 0; x < tile.lens[0]; x += 16) {
            u32 a[4];
            ldmatrix<!IS_PLANAR>(a, dy + (row * p.tile_lens[0] + x) * step);
            fence_accumulators(acc);
            wgmma_fence();
            UNROLL_FOR (int run = 0; run < FRAGS; run++)
                wgmma_blocks<T, true>(acc[run], a, patch + (x + run * p.run_step) * 16, 128, row_bytes);
            wgmma_commit(), wgmma_wait_all();
            fence_accumulators(acc);
        }
    }
}

// The partials have the taps outermost, then x's channels, and then dy's. `taps` is the filter's width.
INLINE void store_partials(const Params& p, u8* memory, const Accumulators& acc, u32 split, u32 channel) {
    constexpr u32 LINE = BOX + 4;  // Padded to avoid bank conflicts.
    u32 thread = no_hoist(threadIdx.x) % 128, lines = FILTER_H * p.taps * INPUTS, pitch = (p.to.channels + 3) / 4 * 4;
    f32* own = (f32*)(memory + threadIdx.x / 128 * p.share_bytes) + thread / 32 * 16 + thread % 32 / 4;
    UNROLL_FOR (int i = 0; i < 2 * FRAGS; i++) {
        u32 element = thread % 4 * 2 + i % 2, tap = i / 2 * RUN + element / PITCH, input = element % PITCH;
        if (tap >= p.taps || input >= INPUTS) continue;
        UNROLL_FOR (int e = 0; e < 2 * FILTER_H; e++)
            own[((e / 2 * p.taps + tap) * INPUTS + input) * LINE + e % 2 * 8] = acc[i / 2][2 * e + i % 2];
    }
    __syncthreads();
    u32 column = threadIdx.x % 16 * 4;
    NO_UNROLL_FOR (u32 line = threadIdx.x / 16; line < lines && channel + column < pitch; line += THREADS / 16) {
        Vector<f32, 4> total = {};
        UNROLL_FOR (int i = 0; i < WARPGROUPS; i++) {
            auto terms = load<4>((const f32*)(memory + i * p.share_bytes) + line * LINE + column);
            UNROLL_FOR (int e = 0; e < 4; e++) total.at[e] += terms.at[e];
        }
        store(p.partials + ((u64)(split * lines + line) * pitch + channel + column), total);
    }
}

RESIDENT_KERNEL(p, 1) {
    DYNAMIC_SHARED(memory);
    u32 own = warp_shuffle(threadIdx.x / 128, 0);  // Tells the compiler that it is warp-uniform.
    // The grid is a multiple of the tiles of channels.
    u32 split = blockIdx.x, channel = p.channel_tiles.divmod(split) * BOX;
    u32 splits = p.channel_tiles.divide_small(gridDim.x);
    u8* share = memory + own * p.share_bytes;
    Accumulators acc = {};
    NO_UNROLL_FOR (u32 index = own * splits + split; index < p.items; index += WARPGROUPS * splits) {
        Tile tile(p, index);
        copy_dy(p, (T*)share, tile, channel);
        load_patch<4>(p, share + p.patch_offset, tile);
        cp_async_wait_all();
        fence_proxy_async();
        warpgroup_sync(1 + own);
        multiply(p, acc, (const T*)share, share + p.patch_offset, tile);
        warpgroup_sync(1 + own);
    }
    __syncthreads();
    store_partials(p, memory, acc, split, channel);
}
