// What the staged depthwise kernels share. Here x is the tensor that the filter slides over, so a dgrad's x is dy and
// its y is dx.
//
// A block has a run of CHANNELS channels, and loops over boxes of y. It copies the next box's patch of x to shared
// memory while it works on this one's. A thread takes two channels and a tile of TILE_W x TILE_H pixels, so its loop
// needs no addresses and no tests for padding.
#pragma once

#include "tile/activation.h"
#include "tile/load.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
typedef f16 T, Bias;
constexpr int THREADS = 128, BLOCKS = 2, CHANNELS = 32, GROUP = 1;  // GROUP: the channels of one.
constexpr int FILTER_W = 3, FILTER_H = 3, STRIDE = 1, TILE_W = 7, TILE_H = 4;
// A strided dgrad treats x as upsampled with zeros. PHASE zeros come before a tile's first real pixel.
constexpr int UPSAMPLE = 1, PHASE_W = 0, PHASE_H = 0;
#endif

constexpr int LANES = CHANNELS / 2, PIXEL_BYTES = 2 * CHANNELS, INPUTS = GROUP > 2 ? GROUP : 2;
constexpr int X_COLUMNS = ((TILE_W - 1) * STRIDE + FILTER_W - 1 - PHASE_W) / UPSAMPLE + 1;
constexpr int X_ROWS = ((TILE_H - 1) * STRIDE + FILTER_H - 1 - PHASE_H) / UPSAMPLE + 1;

// Triples are the width, the height and the images.
struct Image {
    Divisor box_lens[2], pieces;  // Each of a box's columns is copied in pieces.
    u32 lens[3], strides[3];
    i32 starts[2];
    u32 columns, piece_len, box_offset, unused;  // `columns` counts the pieces of all. The offset is in a stage.
};

struct Params {
    const T *x, *other;  // The weights, or a wgrad's dy.
    void* output;        // y, or a wgrad's partials.
    const Bias* bias;
    f64 coefficients[4];
    Image images[2];  // x and y.
    Divisor channel_runs, boxes[2], slots[2];
    u32 box_images, items, parts, channels, stage_bytes;
    i32 w_first, w_strides[5], unused;  // The width, the height, the channels of x and of y, and the groups.
};

// For each tap, input channel of the group and channel of the thread.
typedef f32 Weights[FILTER_H][FILTER_W][GROUP][2];

// A corner in y.
struct Corner {
    u32 at[3];

    INLINE Corner(const Params& p, u32 item) {
        UNROLL_FOR (int dim = 0; dim < 2; dim++)
            at[dim] = p.boxes[dim].divmod(item) * (u32)p.images[1].box_lens[dim].value;
        at[2] = item * p.box_images;
    }
};

// Starts the copy of a box of x (0) or y (1), with zeros outside the image.
template <int SIDE>
INLINE void copy_box(const Params& p, const T* from, u8* stage, const Corner& corner, u32 channel) {
    constexpr u32 VECTORS = CHANNELS / 8;
    const Image& image = p.images[SIDE];
    u32 vector = threadIdx.x % VECTORS, images = channel + 8 * vector < p.channels ? image.lens[2] : 0, first[2];
    UNROLL_FOR (int dim = 0; dim < 2; dim++)
        first[dim] = (SIDE ? corner.at[dim] : corner.at[dim] * STRIDE / UPSAMPLE) + image.starts[dim];
    u32 width = image.box_lens[0].value, height = image.box_lens[1].value;
    // A thread goes down a column, or part of one.
    NO_UNROLL_FOR (u32 column = threadIdx.x / VECTORS; column < image.columns; column += THREADS / VECTORS) {
        u32 n = column, x = image.box_lens[0].divmod(n), row = image.pieces.divmod(n) * image.piece_len;
        u32 end = min_of(row + image.piece_len, height);
        u8* to = stage + image.box_offset + ((n * height + row) * width + x) * PIXEL_BYTES + 16 * vector;
        x += first[0], n += corner.at[2];
        u32 rows = x < image.lens[0] && n < images ? image.lens[1] : 0;
        u32 offset = x * image.strides[0] + n * image.strides[2] + channel + 8 * vector;
#pragma unroll 2
        for (; row < end; row++, to += width * PIXEL_BYTES) {
            u32 y = first[1] + row;
            cp_async<16>(to, from + (y < rows ? offset + y * image.strides[1] : 0), y < rows);
        }
    }
}

// The thread's tile in a box.
struct Slot {
    u32 at[3];

    INLINE Slot(const Params& p) {
        u32 index = threadIdx.x / LANES;
        at[0] = p.slots[0].divmod(index) * TILE_W, at[1] = p.slots[1].divmod(index) * TILE_H, at[2] = index;
    }

    // Where its channels of x (0) or y (1) start.
    template <int SIDE>
    INLINE const u8* in_stage(const Params& p, const u8* stage) const {
        const Image& image = p.images[SIDE];
        u32 x = SIDE ? at[0] : at[0] * STRIDE / UPSAMPLE, y = SIDE ? at[1] : at[1] * STRIDE / UPSAMPLE;
        u32 pixel = (at[2] * (u32)image.box_lens[1].value + y) * (u32)image.box_lens[0].value + x;
        u32 channel = threadIdx.x % LANES * 2;
        return stage + image.box_offset + pixel * PIXEL_BYTES + (SIDE ? channel : channel / INPUTS * INPUTS) * 2;
    }

    // How much of y lies from its corner on, along a dimension.
    INLINE i32 room(const Params& p, const Corner& corner, int dim) const {
        return p.images[1].lens[dim] - corner.at[dim] - at[dim];
    }
};

template <int N>
INLINE void load_widened(f32 (&values)[N], const u8* from) {
    auto words = load<N / 2>((const u32*)from);
    UNROLL_FOR (int i = 0; i < N; i++) {
        u32 word = words.at[i / 2];
        if constexpr (Same<T, bf16>::value) values[i] = bit_cast<f32>(i % 2 ? word & 0xffff0000 : word << 16);
        else values[i] = widen(T{(u16)(word >> i % 2 * 16)});
    }
}

// Reads each row of the tile's x once. It calls `visit(row, tap, products)` for each row of y that meets it, and that
// calls `products(column, add)`, which calls `add(tap, input, output, x)`.
template <class Visit>
INLINE void for_each_row(const Params& p, const u8* patch, Visit visit) {
    UNROLL_FOR (int x_row = 0; x_row < X_ROWS; x_row++, patch += (u32)p.images[0].box_lens[0].value * PIXEL_BYTES) {
        f32 values[X_COLUMNS][INPUTS];
        UNROLL_FOR (int i = 0; i < X_COLUMNS; i++) load_widened(values[i], patch + i * PIXEL_BYTES);
        auto products = [&](int column, auto add) {
            UNROLL_FOR (int tap = 0; tap < FILTER_W; tap++) {
                int at = column * STRIDE + tap - PHASE_W;
                if (at % UPSAMPLE) continue;
                UNROLL_FOR (int i = 0; i < 2 * GROUP; i++)
                    add(tap, i / 2, i % 2, values[at / UPSAMPLE][GROUP > 1 ? i / 2 : i]);
            }
        };
        UNROLL_FOR (int row = 0; row < TILE_H; row++) {
            int tap = x_row * UPSAMPLE + PHASE_H - row * STRIDE;
            if (tap >= 0 && tap < FILTER_H) visit(row, tap, products);
        }
    }
}

// Calls `work(stage, corner)` for each box of this part. `prepare` runs while the first is on its way.
template <bool COPIES_Y, class Prepare, class Work>
INLINE void for_each_box(const Params& p, u8* memory, u32 part, u32 channel, Prepare prepare, Work work) {
    auto copy = [&](u32 item, u32 stage) {
        copy_box<0>(p, p.x, memory + stage, Corner(p, item), channel);
        if (COPIES_Y) copy_box<1>(p, p.other, memory + stage, Corner(p, item), channel);
    };
    copy(part, 0);
    prepare();
    NO_UNROLL_FOR (u32 item = part, stage = 0; item < p.items; item += p.parts, stage ^= p.stage_bytes) {
        cp_async_wait_all();
        __syncthreads();
        if (item + p.parts < p.items) copy(item + p.parts, stage ^ p.stage_bytes);
        work(memory + stage, Corner(p, item));
    }
}
