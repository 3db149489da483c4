// Copies a box of pixels and channels from a 16-bit tensor of any layout to channels-last shared memory.
#pragma once

#include "tile/load.h"

// Where a box lies in its tensor. What is outside the image or past `channels` is read as zero.
template <class T>
struct Box {
    const T* corner;
    i32 x_stride, y_stride, channel_stride;
    u32 left, top, image_width, image_height, channels;
};

// A pixel takes PITCH elements of shared memory. A thread moves runs of up to 8 channels: by cp.async if they are
// aligned VECTORS, and otherwise element by element through registers.
template <class T, int BLOCK_THREADS, int WIDTH, int HEIGHT, int CHANNELS, int PITCH, bool VECTORS>
struct BoxLoader {
    static constexpr int PIXELS = WIDTH * HEIGHT, RUN = min_of(CHANNELS, 8), RUNS = CHANNELS / RUN;
    // Where it costs no registers an iteration takes whole rows, so that only a thread's row changes.
    static constexpr int ROW_STEP = VECTORS || RUNS == 1 ? BLOCK_THREADS / (WIDTH * RUNS) : 0;
    static constexpr int STEP = ROW_STEP ? ROW_STEP * WIDTH * RUNS : BLOCK_THREADS,
                         ITERS = (PIXELS * RUNS + STEP - 1) / STEP;
    typedef T Buffer[HEIGHT][WIDTH][PITCH];
    u32 loaded[VECTORS ? 1 : ITERS][RUN];

    // Adjacent threads take what is adjacent in memory. A run's row is `y + dy`, where `dy` is a constant.
    template <class Visit>
    static INLINE void for_each_run(Visit visit) {
        u32 thread = no_hoist(threadIdx.x);
        if (thread >= STEP) return;
        UNROLL_FOR (int i = 0; i < ITERS; i++) {
            u32 index = thread + (ROW_STEP ? 0 : i * STEP);
            u32 pixel = VECTORS ? index / RUNS : index % PIXELS, run = VECTORS ? index % RUNS : index / PIXELS;
            if ((i + 1) * STEP <= PIXELS * RUNS || i * STEP + thread < PIXELS * RUNS)
                visit(i, pixel % WIDTH, pixel / WIDTH, i * ROW_STEP, RUNS > 1 ? run * RUN : 0);
        }
    }

    INLINE void start(Buffer& to, const Box<T>& box) {
        for_each_run([&](int i, u32 x, u32 y, int dy, u32 c) {
            bool valid = (box.left + x < box.image_width) & (box.top + y + dy < box.image_height);
            i32 offset = x * box.x_stride + y * box.y_stride + c * (VECTORS ? 1 : box.channel_stride);
            const T* from = box.corner + offset + (i64)box.y_stride * dy;
            if (VECTORS) return cp_async<16>(&(to + y)[dy][x][c], from, valid & (c < box.channels));
            UNROLL_FOR (int e = 0; e < RUN; e++)
                loaded[i][e] = valid & (c + e < box.channels) ? load_bits(from + (i64)box.channel_stride * e) : 0;
        });
    }

    INLINE void finish(Buffer& to) const {
        if (VECTORS) return cp_async_wait_all();
        for_each_run(
            [&](int i, u32 x, u32 y, int dy, u32 c) { store((u32*)&(to + y)[dy][x][c], pack_halves<RUN>(loaded[i])); });
    }
};
