// The epilogue of a warpgroup whose wgmmas have channels for rows and pixels for columns. It passes through shared
// memory, 64 pixels at a time, so that stores are coalesced in any layout.
#pragma once

#include "tile/activation.h"
#include "tile/wgmma.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
typedef f16 T, Bias;
constexpr int FRAGS = 2, COLUMNS = 192;  // A warpgroup has FRAGS wgmmas of 64 x COLUMNS.
constexpr bool HAS_BIAS = false;
constexpr auto ACTIVATION = Activation::Identity;
#endif

constexpr int BOX = 64, CHANNELS = FRAGS * BOX, ACCS = COLUMNS / 2, STAGED_PIXELS = 64;

typedef f32 Accumulators[FRAGS][ACCS];

struct Destination {
    T* output;
    const Bias* bias;
    f64 coefficients[4];
    u32 channels, channel_stride;
    u32 store_width, unused;  // Adjacent channels in one store, or 0 for planes.
};

INLINE void fence_accumulators(Accumulators& acc) {
    UNROLL_FOR (int j = 0; j < FRAGS; j++) fence_operand(acc[j]);
}

// A thread's, for each wgmma and row. `channel` is the warpgroup's first.
struct Biases {
    f32 of[FRAGS][2];

    INLINE Biases(const Destination& p, u32 channel, u32 thread) {
        UNROLL_FOR (int i = 0; i < 2 * FRAGS && HAS_BIAS; i++) {
            u32 own = channel + i / 2 * BOX + thread / 32 * 16 + thread % 32 / 4 + i % 2 * 8;
            of[i / 2][i % 2] = convert<f32>(p.bias[min_of(own, p.channels - 1)]);
        }
    }

    // The results of wgmma `j` for 16 pixels, as `stmatrix` takes them. If only 8 are left, it gives those twice.
    INLINE void finish(u32 (&words)[4], const Destination& p, const Accumulators& acc, int j, int pixel) const {
        UNROLL_FOR (int i = 0; i < 4; i++) {
            f32 pair[2];
            UNROLL_FOR (int e = 0; e < 2; e++) pair[e] = acc[j][pixel / 2 + 2 * (pixel + 8 < COLUMNS ? i : i % 2) + e];
            // Otherwise the whole tile's results are hoisted out of a loop over its pieces, and spill.
            if constexpr (HAS_BIAS || ACTIVATION != Activation::Identity) fence_operand(pair);
            UNROLL_FOR (int e = 0; e < 2; e++) {
                if constexpr (HAS_BIAS) pair[e] += of[j][i % 2];
                if constexpr (ACTIVATION != Activation::Identity)
                    pair[e] = activate<ACTIVATION, f32>(pair[e], Coefficients<f32>::from(p.coefficients));
            }
            words[i] = pack_pair<T>(pair[0], pair[1]);
        }
    }
};

// One warpgroup's.
struct Staging {
    i32 offsets[256];                                 // Of each pixel in the output, or -1.
    alignas(16) T rows[STAGED_PIXELS][CHANNELS + 8];  // Padded to avoid bank conflicts.

    INLINE void fill(const Destination& p, const Accumulators& acc, const Biases& biases, int start, u32 thread) {
        UNROLL_FOR (int index = 0; index < FRAGS * STAGED_PIXELS / 16; index++) {
            int j = index % FRAGS, first = index / FRAGS * 16;
            if (start + first >= COLUMNS) continue;
            u32 words[4];
            biases.finish(words, p, acc, j, start + first);
            u32 channel = j * BOX + thread / 32 * 16 + thread / 8 % 2 * 8;
            stmatrix<true>(&rows[first + thread / 16 % 2 * 8 + thread % 8][channel], words);
        }
    }

    // Adjacent threads take adjacent runs of WIDTH channels.
    template <int WIDTH>
    INLINE void store_rows(T* to, u32 start, u32 channels, u32 thread) const {
        constexpr u32 LANES = CHANNELS / WIDTH, STEP = 128 / LANES, BATCH = 4;
        u32 channel = thread % LANES * WIDTH,
            end = channel < channels ? min_of<u32>(COLUMNS - start, STAGED_PIXELS) : 0;
        NO_UNROLL_FOR (u32 row = thread / LANES; row < end; row += BATCH * STEP) {
            Vector<T, WIDTH> values[BATCH];
            i32 at[BATCH];
            UNROLL_FOR (u32 i = 0; i < BATCH; i++)
                values[i] = load<WIDTH>(&rows[row + i * STEP][channel]), at[i] = offsets[start + row + i * STEP];
            UNROLL_FOR (u32 i = 0; i < BATCH; i++) store_if(at[i] >= 0, to + (at[i] + channel), values[i]);
        }
    }

    // Adjacent threads take adjacent pixels.
    INLINE void store_planes(T* to, u32 stride, u32 start, u32 channels, u32 thread) const {
        u32 row = thread % STAGED_PIXELS, end = offsets[start + row] >= 0 ? min_of<u32>(channels, CHANNELS) : 0;
        NO_UNROLL_FOR (u32 channel = thread / STAGED_PIXELS * 8; channel < end; channel += 128 / STAGED_PIXELS * 8) {
            auto values = load<8>(&rows[row][channel]);
            T* first = to + (offsets[start + row] + channel * stride);
            UNROLL_FOR (u32 e = 0; e < 8; e++) store_if<T, 1>(channel + e < end, first + e * stride, {{values.at[e]}});
        }
    }

    // `channel` is the warpgroup's first, and exists.
    INLINE void store_tile(const Destination& p, const Accumulators& acc, u32 channel, u32 pixels, u32 barrier,
                           u32 thread) {
        Biases biases(p, channel, thread);
        T* to = p.output + channel * p.channel_stride;
        NO_UNROLL_FOR (u32 start = 0; start < pixels; start += STAGED_PIXELS) {
            UNROLL_FOR (int each = 0; each < COLUMNS; each += STAGED_PIXELS)
                if (each == start) fill(p, acc, biases, each, thread);
            warpgroup_sync(barrier);
            if (p.store_width == 8) store_rows<8>(to, start, p.channels - channel, thread);
            else if (p.store_width == 1) store_rows<1>(to, start, p.channels - channel, thread);
            else store_planes(to, p.channel_stride, start, p.channels - channel, thread);
            warpgroup_sync(barrier);
        }
    }
};
