// A block's weights, and their product with the operands of SAMPLES samples.
//
// The warps form ROW_WARPS x SLICES. Each has TILES x K_STEPS fragments: their first REGISTER_PARTS parts in registers,
// and the rest in shared memory. Operands go straight to registers, AHEAD K steps before their use.
#pragma once

#include "rnn/cell.h"
#include "rnn/persistent/fragment.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256, ROW_WARPS = 2, TILES = 2, K_STEPS = 4, REGISTER_PARTS = 6, AHEAD = 2, SAMPLES = 2;
#endif

constexpr int SLICES = THREADS / WAVE / ROW_WARPS, ROWS = ROW_WARPS * TILES * 16;

// The operands are [K step][plane][sample][K_STEP], and zero past the end of K.
constexpr int OPERAND_ELEMENTS = SLICES * K_STEPS * PLANES * SAMPLES * K_STEP;
INLINE u32 operand_index(u32 sample, u32 k, int plane) {
    return ((k / K_STEP * PLANES + plane) * SAMPLES + sample) * K_STEP + k % K_STEP;
}

// The padding spreads a warp's accumulators over the banks.
typedef Compute Partials[SLICES][SAMPLES][ROWS + 4];

// The vectors of operands that a lane loads for a K step. Tensor cores spread 8 samples over the lanes.
constexpr int LANE_OPERANDS = TENSOR_CORES ? (SAMPLES + 7) / 8 : SAMPLES;

constexpr int STEP_PARTS = TILES * FRAGMENT_PARTS, SHARED_PARTS = K_STEPS * STEP_PARTS - REGISTER_PARTS;

typedef Vec128 Operands[PLANES][LANE_OPERANDS];

// A warp with few tiles sums even and odd products apart, since an mma.sync takes long to feed the next.
constexpr int CHAINS = TENSOR_CORES && TILES * LANE_OPERANDS <= 3 ? 2 : 1;

struct Accumulators {
    static constexpr int LANE_SUMS = TENSOR_CORES ? 4 : LANE_VECTORS;
    typedef Compute Sums[TILES][LANE_OPERANDS][LANE_SUMS];
    Sums chains[CHAINS] = {};

    // Adds one K step. `weight(tile, part)` gives a part of a fragment.
    template <class Weight>
    INLINE void add(Weight weight, const Operands& operands) {
        if constexpr (!TENSOR_CORES) {
            add_by_fma(weight, operands);
        } else if constexpr (!SPLITS_F32) {
            add_by_mma(weight, operands);
        } else {
            // Tensor cores round toward zero, so f32 accumulates outside them.
            Accumulators step;
            step.add_by_mma(weight, operands);
            for_each([&](int tile, int n, int e) { chains[0][tile][n][e] += step.sum(tile, n, e); });
        }
    }

    template <class Weight>
    INLINE void add_by_fma(Weight weight, const Operands& operands) {
        UNROLL_FOR (int row = 0; row < TILES * LANE_VECTORS; row++) {
            // Widening is kept in the loop, where it would double the registers that half types take.
            Vec128 words = weight(row / LANE_VECTORS, row % LANE_VECTORS);
            UNROLL_FOR (int w = 0; w < 4 && sizeof(T) == 2; w++) words.at[w] = no_hoist(words.at[w]);
            auto weights = bit_cast<Vector<Element, VECTOR>>(words);
            UNROLL_FOR (int n = 0; n < LANE_OPERANDS; n++) {
                auto x = bit_cast<Vector<Element, VECTOR>>(operands[0][n]);
                UNROLL_FOR (int e = 0; e < VECTOR; e++)
                    chains[0][row / LANE_VECTORS][n][row % LANE_VECTORS] += widen(weights.at[e]) * widen(x.at[e]);
            }
        }
    }

    // The smallest planes come first, and consecutive instructions have different accumulators.
    template <class Weight>
    INLINE void add_by_mma(Weight weight, const Operands& operands) {
#if MMA_SYNC
        UNROLL_FOR (int a = PLANES - 1; a >= 0; a--) {
            Vec128 parts[2][TILES];
            UNROLL_FOR (int at = 0; at < 2 * TILES; at++)
                parts[at / TILES][at % TILES] = weight(at % TILES, 2 * a + at / TILES);
            UNROLL_FOR (int b = PLANES - 1 - a; b >= 0; b--) {
                UNROLL_FOR (int at = 0; at < 2 * TILES * LANE_OPERANDS; at++) {
                    int half = at / (TILES * LANE_OPERANDS), tile = at / LANE_OPERANDS % TILES, n = at % LANE_OPERANDS;
                    mma_16x8x16<Element>((f32*)chains[half % CHAINS][tile][n], parts[half][tile].at,
                                         operands[b][n].at + 2 * half);
                }
            }
        }
#endif
    }

    template <class Visit>
    static INLINE void for_each(Visit visit) {
        UNROLL_FOR (int at = 0; at < TILES * LANE_OPERANDS * LANE_SUMS; at++)
            visit(at / (LANE_OPERANDS * LANE_SUMS), at / LANE_SUMS % LANE_OPERANDS, at % LANE_SUMS);
    }

    INLINE Compute sum(int tile, int n, int e) const {
        return CHAINS > 1 ? chains[0][tile][n][e] + chains[CHAINS - 1][tile][n][e] : chains[0][tile][n][e];
    }

    INLINE void store(Partials& partials, u32 slice, u32 first_row) const {
        Sums totals;
        for_each([&](int tile, int n, int e) {
            totals[tile][n][e] = TENSOR_CORES ? sum(tile, n, e) : warp_sum<4>(sum(tile, n, e));
        });
        // On tensor cores a lane has two samples of every 8. Otherwise one lane of four stores their common sums.
        u32 first_sample = lane_id() % 4 * 2;
        if (first_sample >= (TENSOR_CORES ? SAMPLES : 1)) return;
        Compute* to = &partials[slice][first_sample][first_row + lane_id() / 4];
        for_each([&](int tile, int n, int e) {
            int sample = TENSOR_CORES ? 8 * n + e % 2 : n, row = 16 * tile + fragment_row(TENSOR_CORES ? e / 2 : e, 0);
            if (sample < SAMPLES) to[sample * (ROWS + 4) + row] = totals[tile][n][e];
        });
    }
};

// Makes the load of a value end here, by a use that the compiler cannot remove: it does not know that `zero` is 0. A
// first use inside a loop would wait in every iteration, for whatever later loads share its scoreboard.
template <class Value>
INLINE void await_load(Value& value, u32 zero) {
    typedef Conditional<sizeof value == 2, u16, Conditional<sizeof value == 4, u32, u64>> Bits;
    value = bit_cast<Value>((Bits)(bit_cast<Bits>(value) ^ zero));
}

struct Weights {
    Vec128 registers[max_of(REGISTER_PARTS, 1)];
    // [part][thread], from this thread's first on. No other thread reads them.
    Vec128* shared;

    INLINE Weights(const Vec128* packed, Vec128* memory, u32 zero) : shared(memory + threadIdx.x) {
        packed += threadIdx.x;
        _Pragma("unroll 8") for (int part = 0; part < SHARED_PARTS; part++) {
            shared[part * THREADS] = packed[(REGISTER_PARTS + part) * THREADS];
        }
        UNROLL_FOR (int part = 0; part < REGISTER_PARTS; part++) registers[part] = packed[part * THREADS];
        UNROLL_FOR (int part = 0; part < REGISTER_PARTS; part++) await_load(registers[part].at[0], zero);
    }

    INLINE void multiply(const Element* operands, Partials& partials) const {
        u32 warp = threadIdx.x / WAVE, slice = warp / ROW_WARPS;
        u32 own = TENSOR_CORES ? lane_id() % (4 * min_of(SAMPLES, 8)) : lane_id() % 4;
        const Vec128* from = (const Vec128*)operands + slice * K_STEPS * PLANES * SAMPLES * 4 + own;
        Operands ring[AHEAD];
        auto fetch = [&](int step) {
            UNROLL_FOR (int plane = 0; plane < PLANES; plane++) {
                UNROLL_FOR (int n = 0; n < LANE_OPERANDS; n++)
                    ring[step % AHEAD][plane][n] =
                        from[((step * PLANES + plane) * SAMPLES + n * (TENSOR_CORES ? 8 : 1)) * 4];
            }
        };
        Accumulators sums;
        UNROLL_FOR (int step = 0; step < AHEAD; step++) fetch(step);
        UNROLL_FOR (int step = 0; step < K_STEPS; step++) {
            auto weight = [&](int tile, int part) {
                part += step * STEP_PARTS + tile * FRAGMENT_PARTS;
                if (part < REGISTER_PARTS) return registers[part];
                return shared[(part - REGISTER_PARTS) * THREADS];
            };
            sums.add(weight, ring[step % AHEAD]);
            if (step + AHEAD < K_STEPS) fetch(step + AHEAD);
        }
        sums.store(partials, slice, warp % ROW_WARPS * TILES * 16);
    }
};
