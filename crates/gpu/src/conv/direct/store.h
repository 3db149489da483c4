// Writes a tile of the output in any layout. It passes through shared memory, so that the stores are coalesced.
#pragma once

#include "conv/direct/fragments.h"
#include "conv/direct/steps.h"

#ifndef ENTRY                   // The planner defines these. The values here let the file parse alone.
constexpr int STORE_WIDTH = 8;  // The columns of one store, or 0 if they are planes.
constexpr bool SUMS_TAPS = false;
#endif

constexpr int STORE_THREADS = WARPS * WAVE, STAGED_COLUMNS = TILE_N < 64 ? TILE_N : 64;
// An odd number of vectors, to avoid bank conflicts.
constexpr int STAGING_PITCH = (STAGED_COLUMNS / PER_VECTOR | 1) * PER_VECTOR;

// `count` columns from the output's number `first` on, in shared memory.
struct StagedColumns {
    const Params& p;
    u8* memory;
    u32 first, count;

    INLINE T* row(u32 index) const { return (T*)(memory + p.staging) + index * STAGING_PITCH; }
    INLINE Entry entry(u32 row) const { return ((const Entry*)(memory + p.sources[1].entries))[row]; }
    INLINE Point* columns() const { return (Point*)(memory + p.column_entries); }

    // From the tile's column `from` on.
    INLINE void fill(const Accumulators& acc, int from) const {
        constexpr int RUN = MMA_SYNC ? 2 : 1, FRAGS = (STAGED_COLUMNS + 15) / 16;
        u32 thread = no_hoist(threadIdx.x), lane = thread % WAVE;
        UNROLL_FOR (int index = 0; index < M_FRAGS * FRAGS; index++) {
            int i = index / FRAGS, j = index % FRAGS;
            UNROLL_FOR (int e = 0; e < LANE_ACCS && from / 16 + j < N_FRAGS; e += RUN) {
                T* to = row(16 * own_fragment(i, thread) + acc_row(e, lane)) + 16 * j + acc_column(e, lane);
                const f32* values = acc[i][from / 16 + j] + e;
                if constexpr (RUN == 1) *to = convert<T>(*values);
                else if constexpr (sizeof(T) == 2) *(u32*)to = pack_pair<T>(values[0], values[1]);
                else store<2>((f32*)to, {{values[0], values[1]}});
            }
        }
    }

    // Adjacent threads take adjacent rows, for an output whose columns are planes.
    INLINE void store_planes(Box box) const {
        u32 stride = p.sources[1].view.channel_stride;
        // If there are more threads than rows, they share the columns.
        constexpr int SHARES = max_of(STORE_THREADS / TILE_M, 1);
        NO_UNROLL_FOR (u32 index = threadIdx.x; index < TILE_M * SHARES; index += STORE_THREADS) {
            Entry at = entry(index % TILE_M);
            u32 end = box.contains(at.coords) ? count : 0, n = index / TILE_M * PER_VECTOR;
            const T* from = row(index % TILE_M);
            T* to = p.output + (box.offset + at.offset + (first + n) * stride);
            auto next = load<PER_VECTOR>(from + min_of<u32>(n, STAGED_COLUMNS - PER_VECTOR));
            NO_UNROLL_FOR (; n + PER_VECTOR <= end;
                           n += SHARES * PER_VECTOR, to += (u64)stride * (SHARES * PER_VECTOR)) {
                auto values = next;
                next = load<PER_VECTOR>(from + min_of<u32>(n + SHARES * PER_VECTOR, STAGED_COLUMNS - PER_VECTOR));
                UNROLL_FOR (int e = 0; e < PER_VECTOR; e++)
                    *(T*)((u8*)to + (u64)stride * (u32)(e * sizeof(T))) = values.at[e];
            }
            NO_UNROLL_FOR (; n < end; n++, to += stride) *to = from[n];
        }
    }

    // `store_lanes` adjacent threads take WIDTH columns each.
    template <int WIDTH>
    INLINE void store_rows(Box box) const {
        constexpr int BATCH = 4;
        u32 first_row = no_hoist(threadIdx.x), lane = p.store_lanes.divmod(first_row);
        u32 row_step = p.store_lanes.divide_small(STORE_THREADS), rows = first_row < row_step ? p.rows.size : 0;
        NO_UNROLL_FOR (u32 n = lane * WIDTH; n < count; n += (u32)p.store_lanes.value * WIDTH) {
            Point column = columns()[n];
            Box shifted = box;
            shifted.offset += column.offset, shifted.low += column.coords, shifted.high += column.coords;
            // The weights of a phase that has no taps are zeros, which may have met an infinity.
            bool has_taps = column.slot < p.live_phases;
            NO_UNROLL_FOR (u32 first = first_row; first < rows; first += BATCH * row_step) {
                Entry at[BATCH];
                Vector<T, WIDTH> values[BATCH];
                UNROLL_FOR (int i = 0; i < BATCH; i++) {
                    u32 index = min_of(first + i * row_step, rows - 1);
                    at[i] = entry(index), values[i] = load_or_zero<WIDTH>(row(index) + n, has_taps);
                }
                UNROLL_FOR (int i = 0; i < BATCH; i++)
                    if (first + i * row_step < rows && shifted.contains(at[i].coords))
                        store(p.output + (shifted.offset + at[i].offset), values[i]);
            }
        }
    }
};

template <class Sync>
INLINE void store_tap_sums(const Params& p, u8* memory, const Box& box, const Accumulators& acc, Sync sync) {
    constexpr u32 PADDING = 4;  // Avoids bank conflicts.
    f32* staging = (f32*)(memory + p.staging);
    sync();
    store_partials(p, staging, acc, PADDING);
    sync();
    const Source& rows = p.sources[1];
    u32 pitch = (u32)p.fragments.value * 16 + PADDING, tap_step = rows.view.channels * pitch + p.column_tap_rows;
    NO_UNROLL_FOR (u32 row = no_hoist(threadIdx.x); row < (u32)p.rows.size; row += STORE_THREADS) {
        Entry at = ((const Entry*)(memory + rows.entries))[row];
        if (!box.contains(at.coords) || !starts_output(p, row)) continue;
#pragma unroll 2
        for (u32 n = 0; n < rows.view.channels; n++) {
            f32 sum = 0;
            NO_UNROLL_FOR (u32 tap = 0; tap < p.column_taps; tap++) sum += staging[n * pitch + row + tap * tap_step];
            p.output[box.offset + at.offset + n * rows.view.channel_stride] = convert<T>(sum);
        }
    }
}

// `sync` is a barrier for the warps that multiply.
template <class Sync>
INLINE void store_tile(const Params& p, u8* memory, const Step& step, const Accumulators& acc, Sync sync) {
    if (SUMS_TAPS) return store_tap_sums(p, memory, step.boxes[1], acc, sync);
    NO_UNROLL_FOR (u32 from = 0; from < TILE_N && from < step.columns; from += STAGED_COLUMNS) {
        StagedColumns staged{p, memory, step.channels[1] + from, min_of<u32>(step.columns - from, STAGED_COLUMNS)};
        sync();
        UNROLL_FOR (int each = 0; each < TILE_N; each += STAGED_COLUMNS)
            if (each == from) staged.fill(acc, each);
        if (STORE_WIDTH > 0 && threadIdx.x < STAGED_COLUMNS)
            staged.columns()[threadIdx.x] = p.columns.locate(staged.first + no_hoist(threadIdx.x));
        sync();
        if constexpr (STORE_WIDTH == 0) staged.store_planes(step.boxes[1]);
        else staged.store_rows<STORE_WIDTH>(step.boxes[1]);
    }
}
