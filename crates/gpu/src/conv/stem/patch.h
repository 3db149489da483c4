// The parameters of the first layer's kernels, and their patch of the input.
//
// A tile is some rows of a strip of y. Its patch lies in shared memory as one vector for each *position*: the adjacent
// pixels that the first taps of an output read. So each later run of taps only moves an address.
#pragma once

#include "conv/load_bits.h"
#include "conv/staging.h"
#include "tile/wgmma_gather.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 128, INPUTS = 3;
#endif

constexpr int PITCH = INPUTS == 3 ? 4 : INPUTS, RUN = 8 / PITCH, MAX_STEPS = 16;

// One vector of K.
struct TapRun {
    u32 slot, weight;  // Its offsets in the patch, in bytes, and in the weights.
    u32 taps;          // 0 if it only completes a step. It then reads zeros.
};

// Pairs are width and height.
struct Params {
    const T *x, *other;  // The weights, or a wgrad's dy.
    f32* partials;
    Destination to;                                      // A wgrad has only dy's channels here.
    Divisor channel_tiles, tiles[2], pitch, row_phases;  // The rows of each phase of the stride have a plane.
    u32 items, tile_lens[2], x_lens[2], y_lens[2], strides[2], pads[2];
    u32 x_strides[4], y_strides[3];  // Then the images, and the channels.
    u32 w_strides[3];                // The width, and the channels of x and y.
    u32 patch_positions, plane_bytes;
    // A last run of fewer taps has planes of its own, without the other pixels, which may be infinite.
    u32 has_whole_runs, last_taps, last_planes, zeros;
    u32 run_step, taps, share_bytes, patch_offset, dy_pitch;  // See wgrad.hip.
    u32 has_row_vectors, unused;  // Whether every eight positions are one vector of a planar y.
    TapRun runs[2 * MAX_STEPS];
};

struct Tile {
    u32 corner[2], lens[2], image;

    INLINE Tile(const Params& p, u32 index) : image(index) {
        UNROLL_FOR (int dim = 0; dim < 2; dim++) {
            corner[dim] = p.tiles[dim].divmod(image) * p.tile_lens[dim];
            lens[dim] = min_of(p.tile_lens[dim], p.y_lens[dim] - corner[dim]);
        }
    }
};

// By one warpgroup, with BATCH positions of each thread in flight.
template <u32 BATCH>
INLINE void load_patch(const Params& p, u8* patch, const Tile& tile) {
    NO_UNROLL_FOR (u32 first = no_hoist(threadIdx.x) % 128; first < p.patch_positions; first += BATCH * 128) {
        u32 loaded[BATCH][8] = {};
        UNROLL_FOR (u32 i = 0; i < BATCH; i++) {
            u32 row = first + i * 128, x = (tile.corner[0] + p.pitch.divmod(row)) * p.strides[0] - p.pads[0];
            u32 y = tile.corner[1] * p.strides[1] - p.pads[1] + row;
            u32 width = y < p.x_lens[1] && first + i * 128 < p.patch_positions ? p.x_lens[0] : 0;
            const T* from = p.x + (i32)(x * p.x_strides[0] + y * p.x_strides[1] + tile.image * p.x_strides[2]);
            UNROLL_FOR (u32 e = 0; e < 8; e++) {
                if (e % PITCH >= INPUTS) continue;
                loaded[i][e] = load_bits_if(x + e / PITCH < width,
                                            from + (e / PITCH * p.x_strides[0] + e % PITCH * p.x_strides[3]));
            }
        }
        UNROLL_FOR (u32 i = 0; i < BATCH; i++) {
            if (first + i * 128 >= p.patch_positions) break;
            u32 row = first + i * 128, position = p.pitch.divmod(row), phase = p.row_phases.divmod(row);
            u8* to = patch + phase * p.plane_bytes + (row * (u32)p.pitch.value + position) * 16;
            if (p.has_whole_runs) store((u32*)to, pack_halves<8>(loaded[i]));
            UNROLL_FOR (u32 e = PITCH; e < 8; e++) loaded[i][e] = e / PITCH < p.last_taps ? loaded[i][e] : 0;
            if (p.last_taps) store((u32*)(to + p.last_planes), pack_halves<8>(loaded[i]));
        }
    }
}
