// What the two kernels of a halo convolution share. contraction/halo/frame.rs describes frames and cells.
#pragma once

constexpr int MAX_CELLS = 128, TILE_CHANNELS = 64;

struct Params : Contraction {
    Divisor pitch, height, strips, channel_chunks, slots;
    u32 strip_width, plane_cells, stage_cells, cells, chunks, frame_tiles;
    i32 phase_strides[2];
    // A chunk's cells of weights stay in shared memory from one tile to the next.
    u32 keeps_weights, unused;
    // The two cells that each product takes: where the first lies in a stage and, in the high half, how far on the
    // second.
    u32 pairs[MAX_CELLS / 2];
    // Each cell's tap and, in the high byte, its place among the chunk's cells of channels. A filler has all bits set.
    u16 origins_of_cells[MAX_CELLS];
};

typedef Vector<u32, 4> Cell;

INLINE Cell packed(const u32 (&halves)[8]) {
    Cell cell;
    UNROLL_FOR (int n = 0; n < 4; n++) cell.at[n] = halves[2 * n] | halves[2 * n + 1] << 16;
    return cell;
}
