// What the halo kernel and its weight packing share. strips.rs describes the strips, positions and planes.
// A vector is 8 input channels, and a K block is BLOCK_VECTORS such vectors for every tap across and down.
#pragma once

#include "contraction/contraction.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 512, BLOCK_VECTORS = 2;
#endif

constexpr int MAX_K_VECTORS = 128, TILE_N = 64;

struct Params : Contraction {
    Divisor pitch, height, strips, channel_blocks, stages;
    u32 strip_width, plane_vectors, stage_vectors, k_vectors, k_blocks, strip_tiles;
    i32 phase_strides[2];
    u32 keeps_weights, unused;  // Whether the weights stay in shared memory from one tile to the next.
    // For each wgmma of a K block, where its two vectors of input lie in a stage, as `wgmma_ss` takes them.
    u32 input_offsets[MAX_K_VECTORS / 2];
    // For each vector of a K block, its tap, and in the high byte its number among the channels. 0xffff is zero
    // padding.
    u16 k_order[MAX_K_VECTORS];
};
