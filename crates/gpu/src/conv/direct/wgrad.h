// The steps of a wgrad. A tile is a box of taps and a run of x's channels, by some of dy's channels. Each step loads a
// box of dy's pixels and their patch of x. An item is one split of a tile, and takes every `splits`th box.
#pragma once

#include "conv/direct/loader.h"

constexpr int FRAGMENT_K = 4 * PER_VECTOR;

// The slots of the tile's vectors of rows. The block, or its consumers, must synchronise before and after.
INLINE void fill_vector_slots(const Params& p, u8* memory, u32 item) {
    NO_UNROLL_FOR (u32 i = threadIdx.x; i < TILE_M / PER_VECTOR; i += WARPS * WAVE) {
        WeightTile tile(p, item - p.tiles.divide_small(item) * (u32)p.tiles.value);
        WeightVector vector(p, tile.columns, tile.taps, tile.group, i);
        ((u32*)(memory + p.vector_slots))[i] = p.sources[0].data + (vector.exists ? vector.slot : 0);
    }
}

INLINE u32 weight_row_slot(const Params& p, const u8* memory, u32 row) {
    return ((const u32*)(memory + p.vector_slots))[row / PER_VECTOR] + row % PER_VECTOR * (u32)sizeof(T);
}

// What each pixel of a step adds to those. It lies where a forward pass has its weights.
INLINE u32* pixel_slots(const Params& p, u8* memory, u32 stage) { return (u32*)(memory + p.weights + stage); }

// Returns what `load_pixels` does.
INLINE bool load_step(const Params& p, u8* memory, u32 stage, const Step& step) {
    // A pixel beyond dy must not read x, which may be infinite there.
    NO_UNROLL_FOR (u32 i = threadIdx.x % LOADER_THREADS; i < p.sources[1].pixels; i += LOADER_THREADS) {
        bool exists = step.boxes[1].contains(((const Entry*)(memory + p.sources[1].entries))[i].coords);
        pixel_slots(p, memory, stage)[i] = exists ? stage + ((const u16*)(memory + p.row_slots))[i] * 16 : NO_SLOT;
    }
    bool is_unusual = false;
    NO_UNROLL_FOR (int which = 1; which >= 0; which--)
        is_unusual |=
            load_pixels(p, p.sources[which], p.inputs[which], memory, stage, step.boxes[which], step.channels[which]);
    return is_unusual;
}
