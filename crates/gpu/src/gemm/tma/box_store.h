// The epilogue of tma.hip for a half-typed D with a bias, a C and an activation. It works in registers, and a warp
// stores boxes of 64 rows and 16 columns by TMA. C comes into the same buffers.
//
// wgmma and its loads leave little of shared memory's bandwidth, and this takes 4 bytes of it an element, against the
// 10 of vector_store.h.
#pragma once

#include "gemm/tma/tile.h"
#include "tile/tma_store.h"

#ifndef ENTRY                  // The planner defines this. The value here lets the file parse alone.
constexpr int BUFFERS = 2;     // Of each warp.
constexpr bool MAPS_D = true;  // Whether C and D are aligned for TMA. If not, the warp moves their elements.
#endif

constexpr int WARP_COLUMNS = 16, BOXES = TILE_M / BOX * FRAGS;
static_assert(BUFFERS > (HAS_C && MAPS_D), "a box of C arrives while another is in use");

// It starts where the stages end, and so is aligned as the swizzle needs.
struct OutputMemory {
    Out buffers[4 * CONSUMERS][BUFFERS][WARP_COLUMNS * BOX];
    f32 bias[CONSUMERS][256];
    Mbarrier arrivals[4 * CONSUMERS][BUFFERS];  // Of C.

    INLINE void init() {
        if (HAS_C && threadIdx.x < 4 * CONSUMERS * BUFFERS)
            arrivals[threadIdx.x / BUFFERS][threadIdx.x % BUFFERS].init(1);
    }
};

// Copies the `index`th 16 accumulators. Registers cannot be indexed, so it branches.
template <int FIRST = 0, int COUNT = 2 * BOXES>
INLINE void take_sixteen(f32 (&x)[16], const Accumulators& acc, u32 index, f32 alpha) {
    if constexpr (COUNT > 1) {
        if (index < FIRST + COUNT / 2) take_sixteen<FIRST, COUNT / 2>(x, acc, index, alpha);
        else take_sixteen<FIRST + COUNT / 2, COUNT - COUNT / 2>(x, acc, index, alpha);
    } else {
        const f32* own = acc[FIRST / 2 % FRAGS] + FIRST / 2 / FRAGS * 32 + FIRST % 2 * 16;
        UNROLL_FOR (int e = 0; e < 16; e++) x[e] += alpha * own[e];
        fence_operand(x);
    }
}

struct Output {
    OutputMemory& memory;
    u32 warp, tiles_done = 0;
    Bias bias[2];

    INLINE Output(const Params&, OutputMemory& memory) : memory(memory), warp(warp_shuffle(threadIdx.x / 32, 0)) {}

    static INLINE bool is_leader() { return threadIdx.x % 32 == 0; }

    // A GEMM's plan serves any beta.
    static INLINE bool reads_c(const Params& p) { return HAS_C && p.epilogue.beta.value != 0; }

    // Copies a box's elements from C to its buffer, or from there to D.
    template <bool STORES, class T>
    INLINE void move_elements(const Params& p, const Matrices<T>& matrix, const Tile& tile, u32 n, u32 box) {
        u32 lane = threadIdx.x % 32, row = tile.m + box / FRAGS * BOX + lane, column = n + box % FRAGS * BOX;
        i32 rows = p.epilogue.rows - row, columns = p.epilogue.columns - column;
        T* first = matrix.at(tile.entry, row, column);
        NO_UNROLL_FOR (int j = 0; j < min_of(columns, WARP_COLUMNS); j += 4, first += 4 * matrix.leading) {
            auto in_buffer = [&](int e) {
                return memory.buffers[warp][box % BUFFERS] + (j + e / 2) * BOX +
                       (lane ^ j % 8 * 8 ^ (e % 2 * 32 ^ e / 2 * 8));
            };
            auto in_matrix = [&](int e) { return first + e / 2 * matrix.leading + e % 2 * 32; };
            auto exists = [&](int e) { return e % 2 * 32 < rows && j + e / 2 < columns; };
            Vector<Out, 1> values[8];
            UNROLL_FOR (int e = 0; e < 8; e++)
                values[e] = STORES ? load<1>(in_buffer(e)) : load_or_zero<1>(in_matrix(e), exists(e));
            UNROLL_FOR (int e = 0; e < 8; e++) {
                if constexpr (STORES) store_if(exists(e), in_matrix(e), values[e]);
                else store(in_buffer(e), values[e]);
            }
        }
        warp_sync();
    }

    // A warp's columns start at `n`, and are 16 of every 64.
    INLINE void load_c(const Params& p, const Tile& tile, u32 n, u32 box) {
        Mbarrier& arrival = memory.arrivals[warp][box % BUFFERS];
        tma_load<1>(memory.buffers[warp][box % BUFFERS], p.c, tile.m + box / FRAGS * BOX, n + box % FRAGS * BOX,
                    tile.entry * p.is_batched[C], arrival);
        arrive_expecting(arrival, sizeof memory.buffers[0][0]);
    }

    INLINE void begin_tile(const Params& p, const Tile& tile, u32 n) {
        UNROLL_FOR (u32 i = 0; i < 2 && BIAS != Broadcast::None; i++) {
            u32 own = 128 * i + threadIdx.x % 128;
            bias[i] =
                p.epilogue.bias[BIAS == Broadcast::PerRow ? min_of<u32>(tile.m + own, p.epilogue.rows - 1)
                                                          : min_of<u32>(n / BOX * BOX + own, p.epilogue.columns - 1)];
        }
        if (!reads_c(p)) return;
        if (MAPS_D && is_leader()) {
            tma_store_wait<0>();
            UNROLL_FOR (int box = 0; box < BUFFERS; box++) load_c(p, tile, n, box);
        }
        UNROLL_FOR (u32 box = MAPS_D ? BUFFERS : 0; box < BOXES; box += 2) {
            u32 own = box + threadIdx.x % 32 / 16, row = tile.m + own / FRAGS * BOX;
            u32 column = n + own % FRAGS * BOX + threadIdx.x % 16;
            if (own < BOXES && row < (u32)p.epilogue.rows && column < (u32)p.epilogue.columns)
                prefetch_l2(p.epilogue.c.at(tile.entry, row, column));
        }
    }

    // Half of a box: 32 rows.
    INLINE void store_half(const Params& p, const Accumulators& acc, const Tile& tile, u32 n, u32 index) {
        u32 lane = threadIdx.x % 32, box = index / 2, half = index % 2, buffer = box % BUFFERS;
        auto row_of_lane = [&](int i) {
            return memory.buffers[warp][buffer] + lane % 16 * BOX + ((4 * half + 2 * i + lane / 16) ^ lane % 8) * 8;
        };

        f32 x[16];
        const f32* biases = memory.bias[warp / 4];
        UNROLL_FOR (int e = 0; e < 16; e += 2) {
            Vector<f32, 2> pair = {-0.f, -0.f};
            if (BIAS == Broadcast::PerRow)
                pair = load<2>(biases + box / FRAGS * BOX + 32 * half + e / 4 * 8 + lane % 4 * 2);
            if (BIAS == Broadcast::PerColumn)
                pair.at[0] = pair.at[1] = biases[box % FRAGS * BOX + warp % 4 * 16 + e / 2 % 2 * 8 + lane / 4];
            x[e] = pair.at[0], x[e + 1] = pair.at[1];
        }
        if (reads_c(p)) {
            u32 uses = BOXES / BUFFERS + (buffer < BOXES % BUFFERS);
            if (MAPS_D && half == 0) memory.arrivals[warp][buffer].wait(tiles_done * uses + box / BUFFERS);
            if (!MAPS_D && half == 0) move_elements<false>(p, p.epilogue.c, tile, n, box);
            Vector<u32, 8> words;
            UNROLL_FOR (int i = 0; i < 2; i++) ldmatrix(words.at + 4 * i, row_of_lane(i));
            auto c = bit_cast<Vector<u16, 16>>(words);
            UNROLL_FOR (int e = 0; e < 16; e++) x[e] += p.epilogue.beta.value * widen(Out{c.at[e]});
        }
        take_sixteen(x, acc, index, p.epilogue.alpha.value);

        auto [first, second, third, epsilon] = p.epilogue.coefficients;
        Coefficients<f32> coefficients = {first.value, second.value, third.value, epsilon.value};
        UNROLL_FOR (int e = 0; e < 16; e++) x[e] = activate<ACTIVATION>(x[e], coefficients);
        auto words = bit_cast<Vector<u32, 8>>(narrow<Out>(x));

        if (MAPS_D && !reads_c(p) && half == 0) {
            if (is_leader()) BOXES % BUFFERS != 0 && box == 0 ? tma_store_wait<0>() : tma_store_wait<BUFFERS - 1>();
            warp_sync();
        }
        UNROLL_FOR (int i = 0; i < 2; i++) stmatrix<false>(row_of_lane(i), words.at + 4 * i);
        if (half == 0) return;
        if (MAPS_D) fence_proxy_async();
        warp_sync();
        if (!MAPS_D) move_elements<true>(p, p.epilogue.d, tile, n, box);
        if (MAPS_D && is_leader()) {
            tma_store(p.d, tile.m + box / FRAGS * BOX, n + box % FRAGS * BOX, tile.entry, memory.buffers[warp][buffer]);
            if (reads_c(p) && box > 0 && box - 1 + BUFFERS < BOXES)
                tma_store_wait<1>(), load_c(p, tile, n, box - 1 + BUFFERS);
        }
        warp_sync();
    }

    INLINE void store_tile(const Params& p, const Accumulators& acc, const Tile& tile, u32 n) {
        if (BIAS != Broadcast::None) {
            warpgroup_sync(1 + warp / 4);
            UNROLL_FOR (int i = 0; i < 2; i++)
                memory.bias[warp / 4][128 * i + threadIdx.x % 128] = convert<f32>(bias[i]);
            warpgroup_sync(1 + warp / 4);
        }
        // Unrolled it is faster, but moving elements would make it too large for the instruction cache.
        if constexpr (!MAPS_D) {
            NO_UNROLL_FOR (u32 index = 0; index < 2 * BOXES; index++) store_half(p, acc, tile, n, index);
        } else {
            UNROLL_FOR (u32 index = 0; index < 2 * BOXES; index++) store_half(p, acc, tile, n, index);
        }
        tiles_done++;
    }

    // Shared memory must outlive the stores' reads.
    INLINE void finish() {
        if (is_leader()) tma_store_wait<0>();
    }
};
