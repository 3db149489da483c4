// A warp's products, from tiles that lie in shared memory as they do in global memory. Rows past the matrix get
// whatever shared memory holds, which reaches no stored output.
//
// f32 is widened for the f64 tensor cores. They are as fast as the f32 FMA units, and leave the issue slots free, where
// bf16x3 would spend ten instructions on each element.
#pragma once

#include "gemm/fragments.h"

#ifndef ENTRY                            // The planner defines these. The values here let the file parse alone.
constexpr int M_FRAGS = 2, N_FRAGS = 4;  // Of 16 rows, and of 8 columns.
constexpr bool A_K_MAJOR = true, B_K_MAJOR = false;
constexpr int A_WIDTH = 8, B_WIDTH = 1;  // Half types are read by ldmatrix (8), in pairs along K, or singly.
#endif

typedef Conditional<IS_F32, f64, f32> Accumulators[M_FRAGS][N_FRAGS][4];

// A warp's rows of A or columns of B in one stage. A lane holds parts of one row in each eight.
template <Operand SIDE, bool K_MAJOR, int WIDTH, int EIGHTS>
struct WarpTile {
    static constexpr int PAIRS = (EIGHTS + 1) / 2;
    const In* first;
    u32 pitch;

    INLINE u32 offset(u32 row, u32 k) const { return K_MAJOR ? row * pitch + k : k * pitch + row; }

    // Which of four words holds the first or second half of K, for the first or second eight of 16 rows.
    static INLINE constexpr int word(int eight, int half) { return SIDE == A ? eight + 2 * half : 2 * eight + half; }

    INLINE void load_halves(u32 (&words)[PAIRS][4], u32 k, u32 k_end) const {
        u32 lane = lane_id();
        if constexpr (WIDTH == 8) {
            u32 row = Fragment<In, SIDE>::mn_half() * 8, column = Fragment<In, SIDE>::k_half() * 8;
            const In* at = first + (K_MAJOR ? offset(row + lane % 8, k + column) : offset(row, k + column + lane % 8));
            UNROLL_FOR (int i = 0; i < PAIRS; i++) ldmatrix<!K_MAJOR>(words[i], at + offset(16 * i, 0));
        } else {
            const In* at = first + offset(lane / 4, k + lane % 4 * 2);
            UNROLL_FOR (int i = 0; i < 2 * EIGHTS; i++) {
                const In *low = at + offset(i / 2 * 8, i % 2 * 8), *high = at + offset(i / 2 * 8, i % 2 * 8 + 1);
                words[i / 4][word(i / 2 % 2, i % 2)] =
                    WIDTH == 2 ? *(const u32*)low : pack_same_halves(load_bits(low), load_bits(high));
            }
        }
        if (k + 16 <= k_end) return;
        UNROLL_FOR (int i = 0; i < 2 * EIGHTS; i++) {
            i32 left = k_end - (k + lane % 4 * 2 + i % 2 * 8);
            words[i / 4][word(i / 2 % 2, i % 2)] &= left > 1 ? ~0u : left > 0 ? 0xffff : 0;
        }
    }

    // Four of K, from `k` on. A lane whose own does not exist gets zeros.
    INLINE void load_floats(f64 (&values)[EIGHTS], u32 k, bool exists) const {
        const In* at = first + offset(lane_id() / 4, lane_id() % 4) + offset(0, k);
        UNROLL_FOR (int i = 0; i < EIGHTS; i++) values[i] = exists ? widen(at[offset(8 * i, 0)]) : 0.f;
    }
};

typedef WarpTile<A, A_K_MAJOR, A_WIDTH, 2 * M_FRAGS> TileOfA;
typedef WarpTile<B, B_K_MAJOR, B_WIDTH, N_FRAGS> TileOfB;

// Lane `4 * r + k` has element `k` of rows `r` and `r + 8` of A, and of column `r` of B.
INLINE void mma_16x8x4(f64* d, const f64* a, f64 b) {
#if NVIDIA_ARCH >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
        : "d"(a[0]), "d"(a[1]), "d"(b));
#else
    for (int k = 0, lane = lane_id(); k < 4; k++) {
        f64 x[2], y[2];
        for (int i = 0; i < 2; i++) x[i] = shuffle(a[i], lane / 4 * 4 + k), y[i] = shuffle(b, lane % 4 * 8 + 4 * i + k);
        for (int e = 0; e < 4; e++) d[e] += x[e / 2] * y[e % 2];
    }
#endif
}

// Each takes 16 of K in every `k_step`, from `k` on.
INLINE void multiply(f32 (&acc)[M_FRAGS][N_FRAGS][4], const TileOfA& a, const TileOfB& b, u32 k, u32 k_step,
                     u32 k_end) {
    NO_UNROLL_FOR (; k < k_end; k += k_step) {
        u32 x[TileOfA::PAIRS][4], y[TileOfB::PAIRS][4];
        a.load_halves(x, k, k_end), b.load_halves(y, k, k_end);
        UNROLL_FOR (int i = 0; i < M_FRAGS; i++)
            UNROLL_FOR (int j = 0; j < N_FRAGS; j++) mma_16x8x16<In>(acc[i][j], x[i], y[j / 2] + j % 2 * 2);
    }
}

INLINE void multiply(f64 (&acc)[M_FRAGS][N_FRAGS][4], const TileOfA& a, const TileOfB& b, u32 k, u32 k_step,
                     u32 k_end) {
    auto multiply_four = [&](u32 k, bool exists) {
        f64 x[2 * M_FRAGS], y[N_FRAGS];
        a.load_floats(x, k, exists), b.load_floats(y, k, exists);
        UNROLL_FOR (int i = 0; i < M_FRAGS; i++)
            UNROLL_FOR (int j = 0; j < N_FRAGS; j++) mma_16x8x4(acc[i][j], x + 2 * i, y[j]);
    };
    NO_UNROLL_FOR (; k + 16 <= k_end; k += k_step)
        UNROLL_FOR (int i = 0; i < 16; i += 4) multiply_four(k + i, true);
    NO_UNROLL_FOR (; k < k_end; k += 4) multiply_four(k, k + lane_id() % 4 < k_end);
}
