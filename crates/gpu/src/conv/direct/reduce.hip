// Adds up a convolution's split-K partials, always in the same order, and stores each sum in its place. `reduce_lanes`
// threads share four columns of a tile's row. Bound by L2, or by latency.

#include "conv/direct/params.h"

#ifndef ENTRY  // The planner defines this. The value here lets the file parse alone.
constexpr bool IS_WGRAD = true;
#endif

constexpr int COLUMNS = 4;

// Where some columns of a row go.
struct Places {
    u32 offsets[COLUMNS];
    bool exists[COLUMNS], has_taps[COLUMNS];

    INLINE Places(const Params& p, u32 index, u32 m, u32 n) {
        if constexpr (IS_WGRAD) {
            WeightTile tile(p, index);
            WeightVector vector(p, tile.columns, tile.taps, tile.group, m / PER_VECTOR);
            Point channel = p.channels.locate(vector.channel + m % PER_VECTOR);
            vector.exists &= channel.coords < OUTSIDE && !(vector.ends_width && channel.slot >= p.last_folded_taps);
            UNROLL_FOR (int e = 0; e < COLUMNS; e++) {
                offsets[e] = vector.weight + channel.weight + (tile.columns.first + n + e) * p.weight_strides[1];
                exists[e] = vector.exists && n + e < tile.columns.count, has_taps[e] = true;
            }
        } else {
            OutputTile tile(p, index);
            Point row = p.rows.locate(m);
            Box box = tile.box(p);
            UNROLL_FOR (int e = 0; e < COLUMNS; e++) {
                Point column = p.columns.locate(tile.columns.first + n + e);
                offsets[e] = box.offset + row.offset + column.offset, has_taps[e] = column.slot < p.live_phases;
                exists[e] = n + e < min_of(tile.columns.count, p.reduced_columns) && starts_output(p, m) &&
                            box.contains(row.coords + column.coords);
            }
        }
    }
};

// It works out the places while the kernel before it ends.
EAGER_KERNEL(p, 4) {
    __shared__ f32 shares[COLUMNS][THREADS];
    u32 rows = (u32)p.fragments.value * 16, quads = (p.reduced_columns + COLUMNS - 1) / COLUMNS;
    u32 count = (u32)p.tiles.value * quads * rows, elements = THREADS / p.reduce_lanes;
    u32 element = threadIdx.x % elements, lane = threadIdx.x / elements;
    FOR_EACH_BLOCK (block, (count + elements - 1) / elements) {
        u32 index = (u32)block * elements + element, tile = index / 16, m = p.fragments.divmod(tile) * 16 + index % 16;
        u32 n = tile % quads * COLUMNS;
        tile /= quads;
        const f32* first = p.partials + ((tile * p.tile_n + n) * rows + m);
        Places places(p, tile, m, n);
        griddep_wait();
        f32 sums[COLUMNS] = {};
        NO_UNROLL_FOR (u32 tap = 0; tap < p.column_taps && index < count; tap++) {
#pragma unroll 6
            for (u32 split = lane; split < p.splits; split += p.reduce_lanes) {
                const f32* from = first + (u64)split * ((u32)p.tiles.value * p.tile_n * rows);
                UNROLL_FOR (int e = 0; e < COLUMNS; e++) sums[e] += places.exists[e] ? from[e * rows] : 0;
            }
            first += p.reduced_columns * rows + p.column_tap_rows;
        }
        if (p.reduce_lanes > 1) {
            UNROLL_FOR (int e = 0; e < COLUMNS; e++) shares[e][threadIdx.x] = sums[e];
            __syncthreads();
            for (u32 other = 1; other < p.reduce_lanes && lane == 0; other++)
                UNROLL_FOR (int e = 0; e < COLUMNS; e++) sums[e] += shares[e][other * elements + element];
            __syncthreads();
        }
        UNROLL_FOR (int e = 0; e < COLUMNS; e++)
            if (index < count && lane == 0 && places.exists[e])
                p.output[places.offsets[e]] = convert<T>(places.has_taps[e] ? sums[e] : 0);
    }
}
