// Moves a tile of ROWS x CHANNELS 16-bit elements between a tensor and shared memory, WIDTH elements per access.
//
// A row is a pixel or a filter. Channels have one stride in the tensor, and rows may lie anywhere. Shared memory keeps
// the tensor's order, in wgmma's 128-byte swizzle: a line is one channel's rows if PLANAR, and else one row's channels.
#pragma once

#include "tile/load.h"

template <class T, int BLOCK_THREADS, int ROWS, int CHANNELS, bool PLANAR, int WIDTH>
struct SwizzledTile {
    static constexpr int ELEMENTS = ROWS * CHANNELS, LINES = PLANAR ? CHANNELS : ROWS;
    // LANES threads share a line, so each iteration covers STEP lines.
    static constexpr int LANES = ELEMENTS / LINES / WIDTH, STEP = BLOCK_THREADS / LANES, ITERS = LINES / STEP;

    i32 offsets[PLANAR ? 1 : ITERS];  // Of this thread's rows in the tensor, or -1 past its end.

    static INLINE u32 row(int i) { return PLANAR ? threadIdx.x % LANES * WIDTH : threadIdx.x / LANES + i * STEP; }
    static INLINE u32 first_channel() { return PLANAR ? threadIdx.x / LANES : threadIdx.x % LANES * WIDTH; }

    static INLINE u32 index(u32 row, u32 channel) {
        u32 line = PLANAR ? channel : row, inner = PLANAR ? row : channel;
        return (inner / 64 * LINES + line) * 64 + (inner % 64 ^ line % 8 * 8);
    }

    // The index that lies some rows and channels after `from`. Neither addition may carry.
    static INLINE u32 advance(u32 from, u32 rows, u32 channels) {
        return (from ^ index(rows, channels) % 64) + index(rows, channels) / 64 * 64;
    }

    static INLINE u32 thread_index(int i) {
        return advance(index(row(0), first_channel()), PLANAR ? 0 : i * STEP, PLANAR ? i * STEP : 0);
    }

    // Points the tile at the rows from `first` on, in a tensor that has `count`.
    template <class Locate>
    INLINE void set_rows(u32 first, u32 count, Locate offset_of) {
        UNROLL_FOR (int i = 0; i < (PLANAR ? 1 : ITERS); i++)
            offsets[i] = first + row(i) < count ? offset_of(first + row(i)) : -1;
    }

    // This thread's accesses to a tensor that starts at the tile's first channel, and has `channels` from there on.
    template <class Element>
    struct Iterator {
        const i32* offsets;
        Element* start;
        u32 step_bytes;
        i32 channels_left;

        INLINE Iterator(const i32* offsets, Element* tensor, u32 stride, u32 channels) : offsets(offsets) {
            start = tensor + (PLANAR ? offsets[0] + (u64)first_channel() * stride : first_channel());
            step_bytes = STEP * stride * sizeof(T);
            channels_left = PLANAR && offsets[0] < 0 ? 0 : channels - first_channel();
        }

        INLINE bool valid(int i) const {
            return PLANAR ? i * STEP < channels_left : channels_left > 0 && offsets[i] >= 0;
        }
        INLINE Element* at(int i) const {
            return PLANAR ? (Element*)((const u8*)start + (u64)step_bytes * (u32)i) : start + offsets[i];
        }
        INLINE void skip(int iters) { start = at(iters), channels_left -= iters * STEP; }
    };

    // Fills with zeros past the tensor's edges. Single elements are too small for cp.async, and load synchronously.
    INLINE void load_async(T* shared, const T* tensor, u32 stride, u32 channels) const {
        Iterator<const T> from(offsets, tensor, stride, channels);
        if constexpr (WIDTH > 1) {
            UNROLL_FOR (int i = 0; i < ITERS; i++)
                cp_async<WIDTH * sizeof(T)>(shared + thread_index(i), from.at(i), from.valid(i));
        } else {
            constexpr int BATCH = 32;
            NO_UNROLL_FOR (int left = ITERS; left > 0; left -= BATCH, shared += BATCH * STEP * 64, from.skip(BATCH)) {
                u16 values[BATCH];
                UNROLL_FOR (int i = 0; i < BATCH; i++) values[i] = from.valid(i) ? from.at(i)->bits : 0;
                UNROLL_FOR (int i = 0; i < BATCH; i++) shared[thread_index(i)].bits = values[i];
            }
        }
    }

    INLINE void store_from(const T* shared, T* tensor, u32 stride, u32 channels) const {
        constexpr int BATCH = 8;
        Iterator<T> to(offsets, tensor, stride, channels);
        NO_UNROLL_FOR (int left = ITERS; left > 0; left -= BATCH, shared += BATCH * STEP * 64) {
            Vector<T, WIDTH> values[BATCH];
            UNROLL_FOR (int i = 0; i < BATCH; i++) values[i] = load<WIDTH>(shared + thread_index(i));
            UNROLL_FOR (int i = 0; i < BATCH; i++)
                if (to.valid(i)) store(to.at(i), values[i]);
            if (PLANAR) to.skip(BATCH);
        }
    }
};
