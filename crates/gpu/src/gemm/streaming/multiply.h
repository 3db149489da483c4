// A warp's products of 16 of K, from tiles that lie in shared memory as they do in global memory.
#pragma once

#include "gemm/fragments.h"

#ifndef ENTRY                            // The planner defines these. The values here let the file parse alone.
constexpr int M_FRAGS = 2, N_FRAGS = 4;  // Of 16 rows, and of 8 columns.
constexpr bool A_K_MAJOR = true, B_K_MAJOR = false, A_ALIGNED = true, B_ALIGNED = false;
#endif

typedef f32 Accumulators[M_FRAGS][N_FRAGS][4];

// A warp's rows of A or columns of B in one stage. A lane holds parts of one row in each eight.
template <Operand SIDE, bool K_MAJOR, bool ALIGNED, int EIGHTS>
struct WarpTile {
    static constexpr int PAIRS = (EIGHTS + 1) / 2;
    const In* first;
    u32 pitch, rows;

    INLINE u32 offset(u32 row, u32 k) const { return K_MAJOR ? row * pitch + k : k * pitch + row; }
    INLINE const In* at(u32 row, u32 k) const { return first + offset(min_of(row, rows - 1), k); }

    // Which of four words holds the first or second half of K, for the first or second eight of 16 rows.
    static INLINE constexpr int word(int eight, int half) { return SIDE == A ? eight + 2 * half : 2 * eight + half; }

    // Rows past the matrix get whatever shared memory holds, which reaches no stored output.
    INLINE void load_halves(u32 (&words)[PAIRS][4], u32 k, u32 k_end) const {
        u32 lane = lane_id();
        if constexpr (ALIGNED) {
            u32 row = Fragment<In, SIDE>::mn_half() * 8, column = Fragment<In, SIDE>::k_half() * 8;
            const In* at = first + (K_MAJOR ? offset(row + lane % 8, k + column) : offset(row, k + column + lane % 8));
            UNROLL_FOR (int i = 0; i < PAIRS; i++) ldmatrix<!K_MAJOR>(words[i], at + offset(16 * i, 0));
        } else {
            const In* at = first + offset(lane / 4, k + lane % 4 * 2);
            UNROLL_FOR (int i = 0; i < 2 * EIGHTS; i++) {
                u32 low = load_bits(at + offset(i / 2 * 8, i % 2 * 8)),
                    high = load_bits(at + offset(i / 2 * 8, i % 2 * 8 + 1));
                words[i / 4][word(i / 2 % 2, i % 2)] = pack_same_halves(low, high);
            }
        }
        if (k + 16 <= k_end) return;
        UNROLL_FOR (int i = 0; i < 2 * EIGHTS; i++) {
            i32 left = k_end - (k + lane % 4 * 2 + i % 2 * 8);
            words[i / 4][word(i / 2 % 2, i % 2)] &= left > 1 ? ~0u : left > 0 ? 0xffff : 0;
        }
    }

    // K is permuted, alike in A and B, so that four lanes read adjacent elements.
    INLINE void load_floats(u32 (&bits)[EIGHTS][4], u32 k, u32 k_end, Bf16x3Range& range) const {
        auto k_of = [&](int i) { return k + i % 4 * 4 + lane_id() % 4; };
        UNROLL_FOR (int i = 0; i < 4 * EIGHTS; i++)
            bits[i / 4][i % 4] = load_bits(at(i / 4 * 8 + lane_id() / 4, k_of(i)));
        if (k + 16 > k_end) {
            UNROLL_FOR (int i = 0; i < 4 * EIGHTS; i++)
                if (k_of(i) >= k_end) bits[i / 4][i % 4] = 0;
        }
        UNROLL_FOR (int i = 0; i < 4 * EIGHTS; i++) range.add(bit_cast<f32>(bits[i / 4][i % 4]));
    }
};

typedef WarpTile<A, A_K_MAJOR, A_ALIGNED, 2 * M_FRAGS> TileOfA;
typedef WarpTile<B, B_K_MAJOR, B_ALIGNED, N_FRAGS> TileOfB;

INLINE void multiply_halves(Accumulators& acc, const TileOfA& a, const TileOfB& b, u32 k, u32 k_end) {
    u32 x[TileOfA::PAIRS][4], y[TileOfB::PAIRS][4];
    a.load_halves(x, k, k_end), b.load_halves(y, k, k_end);
    UNROLL_FOR (int i = 0; i < M_FRAGS; i++)
        UNROLL_FOR (int j = 0; j < N_FRAGS; j++) mma_16x8x16<In>(acc[i][j], x[i], y[j / 2] + j % 2 * 2);
}

INLINE void multiply_floats(Accumulators& acc, const TileOfA& a, const TileOfB& b, u32 k, u32 k_end) {
    u32 x[2 * M_FRAGS][4], y[N_FRAGS][4];
    Bf16x3Range range;
    a.load_floats(x, k, k_end, range), b.load_floats(y, k, k_end, range);
    if (warp_any(range.is_exceeded())) {
        u32 lane = no_hoist(lane_id());
        UNROLL_FOR (int i = 0; i < M_FRAGS; i++) {
            auto of_a = [&](int eight, u32 k) { return *a.at(16 * i + 8 * eight + lane / 4, k); };
            auto of_b = [&](int j, int own, u32 k) { return *b.at(8 * j + lane % 4 * 2 + own, k); };
            multiply_by_fma(acc[i], k, min_of(k + 16, k_end), 1, of_a, of_b);
        }
        return;
    }
    Slice<B> columns[N_FRAGS];
    UNROLL_FOR (int j = 0; j < N_FRAGS; j++) columns[j] = Slice<B>::of([&](int, int e) { return y[j][e]; });
    UNROLL_FOR (int i = 0; i < M_FRAGS; i++)
        multiply_slices(acc[i], Slice<A>::of([&](int eight, int e) { return x[2 * i + eight][e]; }), columns);
}
