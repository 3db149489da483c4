// Loads wgmma's A operand through shared memory. Three producer warps copy a patch there: the run of input pixels that
// a tile needs, with one step's channels. Every filter tap then reads that patch.
// Offsets in A count pixels here, through all the images.
#pragma once

#include "contraction/wgmma/stage.h"
#include "tile/pipeline.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr bool CHANNELS_LAST = false;
constexpr int PIXEL_WIDTH = 4, BYTES_IN_FLIGHT = 256;  // Pixels per load; bytes per producer thread.
#endif

constexpr int PATCH_THREADS = 96;

INLINE const In* address_in_a(const Params& p, const In* a, i32 offset, u32 channel) {
    u32 image = offset + (i32)p.first_pixel, pixel = p.image_pixels.divmod(image);
    return a + image * p.image_stride + pixel * p.pixel_stride + channel * p.channel_stride;
}

INLINE i32 pixel_of_row(const Params& p, u32 m) { return p.m.locate(clamp_index(m, p.m.size)).offset[A]; }

// Rounded down to a whole load.
INLINE i32 patch_start(const Params& p, const Tile<>& tile) {
    i32 start = pixel_of_row(p, tile.m) + p.min_tap_offset;
    return start - ((start + (i32)p.first_pixel) & (PIXEL_WIDTH - 1));
}

// Where one of a pixel's 16-byte vectors lies, swizzled so that the 8 rows of an ldmatrix are in different banks.
INLINE u32 word_in_patch(u32 pixel, u32 vector) { return pixel * 32 + (vector ^ (pixel >> ROW_PAIRS) % 8) * 4; }

// The two patches follow this struct in shared memory.
struct Patches {
    alignas(128) u32 zeros[32];  // Stands in for a pixel of the padding.
    Pipeline<2> pipeline;
    u32 magnitudes[2][PATCH_THREADS / 32];  // For f32, the largest magnitude that each producer warp put in each patch.

    INLINE u32* words(const Params& p, u32 step) { return (u32*)(this + 1) + step % 2 * p.patch_words; }

    INLINE void init() {
        if (threadIdx.x < 32) zeros[threadIdx.x] = 0;
        pipeline.init(PATCH_THREADS, 128 * CONSUMERS);
    }

    INLINE void produce(const Params& p, u32 thread) {
        typedef RegisterBlock<In, CHANNELS_LAST, CHANNELS_LAST ? 16 / sizeof(In) : PIXEL_WIDTH> Block;
        constexpr int PIXELS = PATCH_THREADS / 8 * PIXEL_WIDTH, BATCH = max_of<int>(BYTES_IN_FLIGHT / sizeof(Block), 1);
        u32 step = 0, vector = thread % 8;
        for (u32 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
            Tile<> tile(p, index, TILE_M, TILE_N);
            i32 start = patch_start(p, tile);
            u32 count = pixel_of_row(p, tile.m + TILE_M - 1) + p.max_tap_offset + 1 - start;
            for (u32 channel = vector * Block::K; channel < p.k.channel.len.value; channel += TILE_K, step++) {
                u32 magnitude = 0;
                NO_UNROLL_FOR (u32 first = 0; first < count; first += BATCH * PIXELS) {
                    Block blocks[BATCH];
                    UNROLL_FOR (int i = 0; i < BATCH; i++) {
                        u32 pixel = first + i * PIXELS + thread / 8 * PIXEL_WIDTH;
                        const In* from = address_in_a(p, p.a + tile.base(p, A), start + pixel, channel);
                        bool valid = pixel < count && start + pixel + (i32)p.first_pixel < (u32)p.all_pixels;
                        blocks[i].load_strided(from, p.channel_stride, valid);
                    }
                    if (first == 0) pipeline.producer_acquire(step);
                    UNROLL_FOR (int i = 0; i < BATCH; i++) {
                        u32 pixel = first + i * PIXELS + thread / 8 * PIXEL_WIDTH;
                        if (pixel >= count) continue;
                        auto bits = bit_cast<Vector<u32, sizeof(Block) / 4>>(blocks[i]);
                        if (BF16X3) magnitude = max_of(magnitude, max_magnitude(bits.at));
                        UNROLL_FOR (int e = 0; e < PIXEL_WIDTH; e++)
                            store(words(p, step) + word_in_patch(pixel + e, vector), blocks[i].row(e));
                    }
                }
                if (BF16X3) magnitude = redux_max(magnitude);
                if (BF16X3 && thread % 32 == 0) magnitudes[step % 2][thread / 32] = magnitude;
                pipeline.producer_commit(step);
            }
        }
    }
};

// A consumer thread's part of the A fragment, which it reads from the patch with ldmatrix.
struct LoaderA {
    u32 pixel, coords, magnitude, tap = 0, step = 0, loaded[16];

    INLINE void begin_tile(const Params& p, const Tile<>& tile) {
        Point at = p.m.locate(clamp_index(tile.m + thread_row(threadIdx.x / 8 % 2, threadIdx.x % 8), p.m.size));
        pixel = at.offset[A] - patch_start(p, tile);
        coords = p.bounds.start + p.bounds.pack(at);
    }

    // A step's K indices all belong to one tap.
    INLINE void load_step(const Params& p, Patches& patches, const KEntry* k_table) {
        if (tap == 0) {
            patches.pipeline.consumer_wait(step);
            if (BF16X3) magnitude = patches.magnitudes[step % 2][threadIdx.x / 4 % (PATCH_THREADS / 32)];
        }
        KEntry k = k_table[0];
        bool valid = p.bounds.contains(coords, k.coords);
        const u32* words = valid ? patches.words(p, step) : patches.zeros;
        u32 first = word_in_patch(pixel + k.offset, threadIdx.x / 16 % 2) & (valid ? ~0u : 31);
        UNROLL_FOR (int i = 0; i < 4; i++) ldmatrix(loaded + 4 * i, words + (first ^ 8 * i));
        if (++tap == p.taps) patches.pipeline.consumer_release(step), tap = 0, step++;
    }

    // Its maximum over the warp bounds the magnitudes in the patch.
    INLINE u32 magnitude_bound(const u32 (&)[16]) const { return magnitude; }
    INLINE u32 word(int r, int i) const { return loaded[2 * i + r]; }
};
