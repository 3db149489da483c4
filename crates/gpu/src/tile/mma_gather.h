// Fragments whose rows lie anywhere in shared memory, and a warp's product of several of them.
//
// A lane names the rows and K indices that it loads, so that a kernel can look their addresses up once for many
// fragments.
#pragma once

#include "tile/mma.h"

// f32 values are scaled by this before the bf16x3 split, so that even a subnormal's parts are normal numbers. From
// BF16X3_LIMIT on, a sum of scaled products could overflow.
constexpr f32 BF16X3_SCALE = 0x1p23f, BF16X3_LIMIT = 0x1p38f;

template <class T, Operand SIDE>
struct GatheredFragment : Fragment<T, SIDE> {
    using Base = Fragment<T, SIDE>;
    using Base::vectors;
    static constexpr int PER_VECTOR = 16 / sizeof(T);

#if MMA_SYNC
    static INLINE u32 own_row() { return lane_id() % 8 + 8 * Base::mn_half(); }
    static INLINE u32 own_vector(int v) { return 2 * Base::k_half() + v; }

    // ldmatrix transposes only 16-bit elements.
    static constexpr int TRANSPOSED_ROWS = sizeof(T) == 4 ? 2 : 1, TRANSPOSED_KS = sizeof(T) == 4 ? 4 : 2;
    static INLINE u32 transposed_row(int r) { return sizeof(T) == 4 ? lane_id() / 4 + 8 * r : 8 * Base::mn_half(); }
    static INLINE u32 transposed_k(int j) {
        return sizeof(T) == 4 ? 4 * j + lane_id() % 4 : 16 * j + lane_id() % 8 + 8 * Base::k_half();
    }
#else
    static INLINE u32 own_row() { return lane_id() % 16; }
    static INLINE u32 own_vector(int v) { return k_vector(v); }

    static constexpr int TRANSPOSED_ROWS = 1, TRANSPOSED_KS = FRAGMENT_VECTORS * PER_VECTOR;
    static INLINE u32 transposed_row(int) { return lane_id() % 16; }
    static INLINE u32 transposed_k(int j) { return k_vector(j / PER_VECTOR) * PER_VECTOR + j % PER_VECTOR; }
#endif

    // From K-major vectors. `at(v)` points at vector `own_vector(v)` of row `own_row()`.
    template <class At>
    INLINE void gather(At at) {
        UNROLL_FOR (int v = 0; v < FRAGMENT_VECTORS; v++) {
#if MMA_SYNC
            ldmatrix(vectors[v].at, at(v));
#else
            vectors[v] = *(const Vec128*)at(v);
#endif
        }
        split();
    }

    // From MN-major vectors. `at(r, j)` points at K index `transposed_k(j)` of row `transposed_row(r)`.
    template <class At>
    INLINE void gather_transposed(At at) {
        UNROLL_FOR (int v = 0; v < FRAGMENT_VECTORS; v++) {
#if MMA_SYNC
            if constexpr (sizeof(T) == 2) ldmatrix<true>(vectors[v].at, at(0, v));
            UNROLL_FOR (int e = 0; e < 4 && sizeof(T) == 4; e++)
                vectors[v].at[e] = *(const u32*)(SIDE == A ? at(e % 2, 2 * v + e / 2) : at(e / 2, 2 * v + e % 2));
#else
            Vector<T, PER_VECTOR> values;
            UNROLL_FOR (int e = 0; e < PER_VECTOR; e++) values.at[e] = *(const T*)at(0, v * PER_VECTOR + e);
            vectors[v] = bit_cast<Vec128>(values);
#endif
        }
        split();
    }

    INLINE void split() {
        auto scaled = [&](int v, int e) { return bit_cast<f32>(vectors[v].at[e]) * BF16X3_SCALE; };
        UNROLL_FOR (int e = 0; e < 4 && USES_BF16X3<T>; e++)
            this->bf16x3.split(e, scaled(0, e), scaled(FRAGMENT_VECTORS - 1, e));
    }
};

// COLUMNS is 16, or with NVIDIA's fragments 8.
template <int COLUMNS, class T>
INLINE void mma(f32 (&acc)[MMA_ACCS], const GatheredFragment<T, A>& a, const GatheredFragment<T, B>& b) {
#if MMA_SYNC
    auto multiply = [](auto type, f32* d, const u32* x, const u32* y) {
        if constexpr (COLUMNS == 8) mma_16x8x16<decltype(type)>(d, x, y);
        else mma_16x16x16<decltype(type)>(d, x, y);
    };
    if constexpr (sizeof(T) == 2) {
        UNROLL_FOR (int v = 0; v < FRAGMENT_VECTORS; v++) multiply(T{}, acc, a.vectors[v].at, b.vectors[v].at);
    } else {
        f32 product[MMA_ACCS] = {};
        UNROLL_FOR (int i = 0; i < PART_PRODUCTS; i++)
            multiply(bf16{}, product, a.bf16x3.parts[part_of_a(i)], b.bf16x3.parts[part_of_b(i)]);
        UNROLL_FOR (int e = 0; e < COLUMNS / 2; e++) acc[e] += product[e] * (1 / (BF16X3_SCALE * BF16X3_SCALE));
    }
#else
    mma<T>(acc, a, b);
#endif
}

// Adds 64 bytes of K to the first `count` rows of fragments. The operand with fewer fragments stays in registers.
template <class T, int COLUMNS, int M, int N, class LoadA, class LoadB>
INLINE void mma_fragments(f32 (&acc)[M][N][MMA_ACCS], u32 count, LoadA load_a, LoadB load_b) {
    GatheredFragment<T, A> a[M < N ? M : 1];
    GatheredFragment<T, B> b[M < N ? 1 : N];
    if constexpr (M < N) {
        UNROLL_FOR (int i = 0; i < M; i++) load_a(i, a[i]);
        UNROLL_FOR (int j = 0; j < N; j++) {
            load_b(j, b[0]);
            UNROLL_FOR (int i = 0; i < M; i++)
                if (i == 0 || i < count) mma<COLUMNS>(acc[i][j], a[i], b[0]);
        }
    } else {
        UNROLL_FOR (int j = 0; j < N; j++) load_b(j, b[j]);
        UNROLL_FOR (int i = 0; i < M; i++) {
            if (i > 0 && i >= count) break;
            load_a(i, a[0]);
            UNROLL_FOR (int j = 0; j < N; j++) mma<COLUMNS>(acc[i][j], a[0], b[j]);
        }
    }
}

// The same by FMA, as `mma_fallback` takes it, but with the registers of only one fragment.
template <class T, int WIDTH, int M, int N, class AAt, class BAt>
INLINE void fma_fragments(f32 (&acc)[M][N][MMA_ACCS], u32 count, AAt a_at, BAt b_at) {
    UNROLL_FOR (int index = 0; index < M * N; index++) {
        int i = index / N, j = index % N;
        if (i >= count) break;
        f32 product[1][1][MMA_ACCS] = {};
        mma_fallback<T, 64 / sizeof(T) / WIDTH, WIDTH>(
            product, [&](int, u32 row, u32 v) { return a_at(16 * i + row, v); },
            [&](int, u32 column, u32 v) { return b_at(16 * j + column, v); });
        UNROLL_FOR (int e = 0; e < MMA_ACCS; e++) acc[i][j][e] += product[0][0][e];
    }
}
