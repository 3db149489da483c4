// One step's recurrent product and cell, for both directions. Loading the tile from L2 bounds the speed.
//
// A block owns a tile of units and samples, and holds those units' weights and those samples' left operands in shared
// memory. A thread multiplies 4 rows of weights by TILE_SAMPLES samples over one slice of K, or with TENSOR_CORES a
// warp multiplies 16 by 16. The slices' partial sums meet in shared memory, where the cell's threads add them up.

#include "rnn/cell.h"
#include "tile/mma.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256, TILE_SAMPLES = 4, WIDTH = 4;
constexpr bool TENSOR_CORES = false;
#endif

constexpr int TILE_ROWS = 4, VECTOR = 16 / sizeof(T);

// NVIDIA has cp.async from Ampere on. On AMD it stands for a plain copy.
constexpr bool HAS_CP_ASYNC = NVIDIA_ARCH == 0 || NVIDIA_ARCH >= 800;

struct Params {
    Layer layer;
    // [direction][UNIT_ROWS][hidden][k], so transposed for the backward pass.
    const T* weights;
    // h for the forward pass's samples that the step before lacked.
    const T* initial;
    // Of each direction.
    TimeStep steps[2];
    u64 blocks;
    Divisor unit_tiles, sample_tiles, units;
    // Of a tile. Rows are padded to a multiple of TILE_ROWS, and samples are a multiple of TILE_SAMPLES.
    u32 rows, samples;
    // K is padded with zeros to `vectors`. The pitch counts elements and is an odd number of vectors, which avoids bank
    // conflicts.
    u32 k, vectors, pitch, slices;
    // From sample to sample in partials[slice][sample][row].
    u32 partial_pitch, padding;
};

// Starts a warp's copy of one row to shared memory, N elements a lane. A null `from` gives zeros.
template <int N>
INLINE void load_row(const Params& p, T* to, const T* from) {
    _Pragma("unroll 4") for (u32 at = lane_id() * N; at < p.vectors * VECTOR; at += WAVE * N) {
        bool exists = from && at < p.k;
        if constexpr (HAS_CP_ASYNC && N * sizeof(T) >= 4)
            cp_async<N * sizeof(T)>(to + at, exists ? from + at : p.weights, exists);
        else *(Vector<T, N>*)(to + at) = load_or_zero<N>(from + at, exists);
    }
}

template <class Source>
INLINE void load_rows(const Params& p, T* tile, u32 rows, Source source) {
    for (u32 row = threadIdx.x / WAVE; row < rows; row += THREADS / WAVE) {
        const T* from = source(row);
        // An asynchronous copy needs 4 bytes, which most rows of half types can be cut into.
        bool has_pairs = WIDTH * sizeof(T) == 2 && p.k % 2 == 0 && ((u64)from | (u64)p.weights) % 4 == 0;
        if (has_pairs) load_row<sizeof(T) == 2 ? 2 : 1>(p, tile + row * p.pitch, from);
        else load_row<WIDTH>(p, tile + row * p.pitch, from);
    }
}

INLINE void multiply_by_fma(const Params& p, const T* weights, const T* operands, Compute* partials) {
    u32 row_groups = p.rows / TILE_ROWS, sample_groups = p.samples / TILE_SAMPLES;
    for (u32 item = threadIdx.x; item < row_groups * sample_groups * p.slices; item += THREADS) {
        u32 row = item % row_groups, sample = item / row_groups % sample_groups,
            slice = item / row_groups / sample_groups;
        Compute sums[TILE_SAMPLES][TILE_ROWS] = {};
        _Pragma("unroll 2") for (u32 at = slice * VECTOR; at < p.vectors * VECTOR; at += p.slices * VECTOR) {
            Vector<T, VECTOR> w[TILE_ROWS], x[TILE_SAMPLES];
            UNROLL_FOR (int r = 0; r < TILE_ROWS; r++)
                w[r] = load<VECTOR>(weights + (row + r * row_groups) * p.pitch + at);
            UNROLL_FOR (int s = 0; s < TILE_SAMPLES; s++)
                x[s] = load<VECTOR>(operands + (sample + s * sample_groups) * p.pitch + at);
            UNROLL_FOR (int e = 0; e < VECTOR; e++)
                UNROLL_FOR (int s = 0; s < TILE_SAMPLES; s++)
                    UNROLL_FOR (int r = 0; r < TILE_ROWS; r++) sums[s][r] += widen(w[r].at[e]) * widen(x[s].at[e]);
        }
        UNROLL_FOR (int s = 0; s < TILE_SAMPLES; s++)
            UNROLL_FOR (int r = 0; r < TILE_ROWS; r++)
                partials[(slice * p.samples + sample + s * sample_groups) * p.partial_pitch + row + r * row_groups] =
                    sums[s][r];
    }
}

// Rows and samples past the tile's end repeat its last, and are not stored.
template <class Half>
INLINE void multiply_by_mma(const Params& p, const Half* weights, const Half* operands, Compute* partials) {
    u32 row_groups = (p.rows + 15) / 16, sample_groups = (p.samples + 15) / 16;
    for (u32 item = threadIdx.x / WAVE; item < row_groups * sample_groups * p.slices; item += THREADS / WAVE) {
        u32 row = item % row_groups * 16, sample = item / row_groups % sample_groups * 16,
            slice = item / row_groups / sample_groups;
        f32 sums[1][1][MMA_ACCS] = {};
        for (u32 first = slice * 4; first < p.vectors; first += p.slices * 4) {
            auto a_at = [&](int, u32 own, u32 v) {
                return (const Vec128*)(weights + min_of(row + own, p.rows - 1) * p.pitch) + first + v;
            };
            auto b_at = [&](int, u32 own, u32 v) {
                return (const Vec128*)(operands + min_of(sample + own, p.samples - 1) * p.pitch) + first + v;
            };
            if constexpr (HAS_TENSOR_CORES) {
                Fragment<Half, A> a;
                Fragment<Half, B> b;
                a.load([&](u32 own, u32 v) { return a_at(0, own, v); });
                b.load([&](u32 own, u32 v) { return b_at(0, own, v); });
                mma(sums[0][0], a, b);
            } else {
                mma_fallback<Half, 4>(sums, a_at, b_at);
            }
        }
        UNROLL_FOR (int e = 0; e < MMA_ACCS; e++) {
            u32 own_row = row + acc_row(e, lane_id()), own_sample = sample + acc_column(e, lane_id());
            if (own_row < p.rows && own_sample < p.samples)
                partials[(slice * p.samples + own_sample) * p.partial_pitch + own_row] = sums[0][0][e];
        }
    }
}

KERNEL(p) {
    DYNAMIC_SHARED(memory);
    T *weights = (T*)memory, *operands = weights + p.rows * p.pitch;
    Compute* partials = (Compute*)(operands + p.samples * p.pitch);
    const Layer& layer = p.layer;
    u32 units = p.units.value;

    FOR_EACH_BLOCK (block, p.blocks) {
        u64 direction = block, first_unit = p.unit_tiles.divmod(direction) * units;
        u64 first_sample = p.sample_tiles.divmod(direction) * p.samples;
        TimeStep step = direction ? p.steps[1] : p.steps[0];
        if (first_sample >= step.touched()) continue;

        load_rows(p, weights, p.rows, [&](u32 row) -> const T* {
            u32 gate = row;
            u64 unit = first_unit + p.units.divmod(gate);
            if (gate >= UNIT_ROWS || unit >= layer.hidden) return nullptr;
            return p.weights + ((direction * UNIT_ROWS + gate) * layer.hidden + unit) * p.k;
        });
        load_rows(p, operands, p.samples, [&](u32 own) -> const T* {
            u64 sample = first_sample + own;
            Place before = place_of(layer, direction, step.previous_row, sample, 0);
            if (sample < step.previous_count)
                return BACKWARD ? layer.recurrent_gradients + before.gate : layer.y + before.unit;
            return !BACKWARD && sample < step.count ? p.initial + before.state : nullptr;
        });
        if constexpr (HAS_CP_ASYNC) cp_async_wait_all();
        __syncthreads();

        if constexpr (TENSOR_CORES) multiply_by_mma(p, weights, operands, partials);
        else multiply_by_fma(p, weights, operands, partials);
        __syncthreads();
        for (u32 item = threadIdx.x; item < p.samples * units; item += THREADS) {
            u32 own_sample = item, own_unit = p.units.divmod(own_sample);
            u64 sample = first_sample + own_sample, unit = first_unit + own_unit;
            if (sample >= step.touched() || unit >= layer.hidden) continue;
            Compute products[UNIT_ROWS] = {};
            for (u32 slice = 0; slice < p.slices; slice++)
                UNROLL_FOR (int gate = 0; gate < UNIT_ROWS; gate++)
                    products[gate] +=
                        partials[(slice * p.samples + own_sample) * p.partial_pitch + gate * units + own_unit];
            run_cell(layer, step, sample, place_of(layer, direction, step.row, sample, unit), products);
        }
    }
}
