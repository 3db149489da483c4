// Warp-level tensor-core products on either vendor: NVIDIA's mma.sync, and AMD's MFMA and WMMA.
//
// A fragment is 16 rows of A or columns of B by 64 bytes of K. A lane holds FRAGMENT_VECTORS 16-byte vectors of it, and
// MMA_ACCS of the 16 x 16 accumulators, in LANE_ROWS rows. K may be permuted, as long as A and B are permuted alike.
#pragma once

#include "tile/bf16x3.h"
#include "tile/load.h"

// Whether fragments and accumulators have NVIDIA's layout.
#if defined(__CUDA_ARCH__) || (defined(EMULATES_TENSOR_CORES) && WAVE == 32)
#define MMA_SYNC 1
#else
#define MMA_SYNC 0
#endif

// The emulator's are too slow for the kernels that can use `mma_fallback`.
#if defined(__CUDA_ARCH__) || defined(__GFX9__) || defined(__GFX11__) || defined(__GFX12__)
constexpr bool HAS_TENSOR_CORES = true;
#else
constexpr bool HAS_TENSOR_CORES = false;
#endif

#if MMA_SYNC && !defined(__CUDA_ARCH__)
using hopper::ldmatrix;
#endif

constexpr int MMA_ACCS = 256 / WAVE;

// Only CDNA multiplies f32 natively. RDNA is never given it.
template <class T>
constexpr bool USES_BF16X3 = MMA_SYNC && Same<T, f32>::value;

INLINE u32 lane_id() { return threadIdx.x % WAVE; }

// `acc_row` and `acc_column` place a lane's accumulator `e` in the 16 x 16 block. `acc_index` finds `e` from the
// numbers of its row and column among the lane's own.
#if MMA_SYNC
constexpr bool INTERLEAVES_ROWS = true;
constexpr int FRAGMENT_VECTORS = 2, LANE_ROWS = 2;
INLINE constexpr int acc_index(int row, int column) { return column % 2 + 2 * row + column / 2 * 4; }
INLINE u32 acc_row(int e, u32 lane) { return lane / 4 + e / 2 % 2 * 8; }
INLINE u32 acc_column(int e, u32 lane) { return lane % 4 * 2 + e % 2 + e / 4 * 8; }

template <class T>
INLINE void mma_16x8x16(f32* d, const u32* a, const u32* b) {
#ifdef EMULATES_TENSOR_CORES
    emulator::mma_sync<T, 1>(d, a, b);
#else
#define MMA(types)                                                             \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." types                         \
        ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                       \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
    if (Same<T, f16>::value) MMA("f16.f16");
    else MMA("bf16.bf16");
#endif
}

template <class T>
INLINE void mma_16x16x16(f32* acc, const u32* a, const u32* b) {
#ifdef EMULATES_TENSOR_CORES
    emulator::mma_sync<T, 2>(acc, a, b);
#else
    UNROLL_FOR (int half = 0; half < 2; half++) mma_16x8x16<T>(acc + 4 * half, a, b + 2 * half);
#endif
}

template <class T>
INLINE void mma_native(f32* acc, const Vec128* a, const Vec128* b) {
    UNROLL_FOR (int v = 0; v < FRAGMENT_VECTORS; v++) mma_16x16x16<T>(acc, a[v].at, b[v].at);
}
#else
constexpr int LANE_ROWS = MMA_ACCS;
INLINE constexpr int acc_index(int row, int) { return row; }
INLINE u32 acc_column(int, u32 lane) { return lane % 16; }

// `k_vector` says which 16 bytes of K a lane's vector `v` holds. On RDNA 3 each half of a warp holds them all.
#ifdef __GFX11__
constexpr int FRAGMENT_VECTORS = 4;
constexpr bool INTERLEAVES_ROWS = true;
INLINE u32 k_vector(int v) { return v; }
INLINE u32 acc_row(int e, u32 lane) { return 2 * e + lane / 16; }
#else
constexpr int FRAGMENT_VECTORS = 64 / WAVE;
constexpr bool INTERLEAVES_ROWS = false;
INLINE u32 k_vector(int v) { return lane_id() / 16 * FRAGMENT_VECTORS + v; }
INLINE u32 acc_row(int e, u32 lane) { return lane / 16 * MMA_ACCS + e; }
#endif

#if defined(__GFX9__) || defined(__GFX11__) || defined(__GFX12__)
template <class T, int N>
using NativeVector = T __attribute__((ext_vector_type(N)));

template <class T>
INLINE void mma_native(f32* acc, const Vec128* a, const Vec128* b) {
#define MMA(name, type, n, ...) \
    d = __builtin_amdgcn_##name(((const NativeVector<type, n>*)a)[i], ((const NativeVector<type, n>*)b)[i], __VA_ARGS__)
    NativeVector<f32, MMA_ACCS> d;
    UNROLL_FOR (int e = 0; e < MMA_ACCS; e++) d[e] = acc[e];
    UNROLL_FOR (int i = 0; i < (sizeof(T) == 4 ? 4 : 2); i++) {
#if defined(__GFX9__)
        if (Same<T, f16>::value) MMA(mfma_f32_16x16x16f16, _Float16, 4, d, 0, 0, 0);
        if (Same<T, bf16>::value) MMA(mfma_f32_16x16x16bf16_1k, i16, 4, d, 0, 0, 0);
        if (Same<T, f32>::value)
            d = __builtin_amdgcn_mfma_f32_16x16x4f32(bit_cast<f32>(a->at[i]), bit_cast<f32>(b->at[i]), d, 0, 0, 0);
#elif defined(__GFX11__)
        if (Same<T, f16>::value) MMA(wmma_f32_16x16x16_f16_w32, _Float16, 16, d);
        if (Same<T, bf16>::value) MMA(wmma_f32_16x16x16_bf16_w32, i16, 16, d);
#else
        if (Same<T, f16>::value) MMA(wmma_f32_16x16x16_f16_w32_gfx12, _Float16, 8, d);
        if (Same<T, bf16>::value) MMA(wmma_f32_16x16x16_bf16_w32_gfx12, i16, 8, d);
#endif
    }
    UNROLL_FOR (int e = 0; e < MMA_ACCS; e++) acc[e] = d[e];
}
#elif defined(EMULATES_TENSOR_CORES)
template <class T>
INLINE void mma_native(f32* acc, const Vec128* a, const Vec128* b) {
    emulator::mfma<T>(acc, a->at, b->at);
}
#else
template <class T>
INLINE void mma_native(f32*, const Vec128*, const Vec128*) {}
#endif
#endif

// Lanes whose accumulators lie in the same rows form a set. These give a row's set, and its number within the set.
INLINE u32 row_set(u32 row) { return INTERLEAVES_ROWS ? row % (16 / LANE_ROWS) : row / LANE_ROWS; }
INLINE u32 row_in_set(u32 row) { return INTERLEAVES_ROWS ? row / (16 / LANE_ROWS) : row % LANE_ROWS; }

template <class T, Operand SIDE>
struct Fragment {
    Vec128 vectors[FRAGMENT_VECTORS];
    Bf16x3 bf16x3;

    // Which of ldmatrix's four 8 x 8 matrices this lane points into, along M or N and along K.
    static INLINE u32 mn_half() { return SIDE == A ? lane_id() / 8 % 2 : lane_id() / 16; }
    static INLINE u32 k_half() { return SIDE == A ? lane_id() / 16 : lane_id() / 8 % 2; }

    // From K-major shared memory. `at(row, v)` points at a row's vector `v`.
    template <class At>
    INLINE void load(At at) {
        UNROLL_FOR (int v = 0; v < FRAGMENT_VECTORS; v++) {
#if MMA_SYNC
            ldmatrix(vectors[v].at, at(lane_id() % 8 + 8 * mn_half(), 2 * v + k_half()));
#else
            vectors[v] = *at(lane_id() % 16, k_vector(v));
#endif
        }
        UNROLL_FOR (int e = 0; e < 4 && USES_BF16X3<T>; e++)
            bf16x3.split(e, bit_cast<f32>(vectors[0].at[e]), bit_cast<f32>(vectors[FRAGMENT_VECTORS - 1].at[e]));
    }

    // From MN-major shared memory, for half types. `at(k)` points at the 16 adjacent elements of that K index.
    template <class At>
    INLINE void load_transposed(At at) {
        UNROLL_FOR (int v = 0; v < FRAGMENT_VECTORS; v++) {
#if MMA_SYNC
            ldmatrix<true>(vectors[v].at, at(16 * v + lane_id() % 8 + 8 * k_half()) + 8 * mn_half());
#else
            Vector<T, 8> values;
            UNROLL_FOR (u32 e = 0; e < 8; e++) values.at[e] = at(8 * k_vector(v) + e)[lane_id() % 16];
            vectors[v] = bit_cast<Vec128>(values);
#endif
        }
    }
};

template <class T>
INLINE void mma(f32 (&acc)[MMA_ACCS], const Fragment<T, A>& a, const Fragment<T, B>& b) {
    if (sizeof(T) == 2) return mma_native<T>(acc, a.vectors, b.vectors);
    // f32 accumulates outside the tensor cores: once per fragment and to nearest, where NVIDIA's round toward zero.
    f32 product[MMA_ACCS] = {};
#if MMA_SYNC
    UNROLL_FOR (int i = 0; i < PART_PRODUCTS; i++)
        mma_16x16x16<bf16>(product, a.bf16x3.parts[part_of_a(i)], b.bf16x3.parts[part_of_b(i)]);
#else
    mma_native<T>(product, a.vectors, b.vectors);
#endif
    UNROLL_FOR (int e = 0; e < MMA_ACCS; e++) acc[e] += product[e];
}

// The same product of M x N blocks by FMA, over VECTORS runs of WIDTH elements of K. `a_at(block, row, v)` and
// `b_at(block, column, v)` point at a run in shared memory.
template <class T, int VECTORS = 8, int WIDTH = 16 / sizeof(T), int M, int N, class AAt, class BAt>
INLINE void mma_fallback(f32 (&acc)[M][N][MMA_ACCS], AAt a_at, BAt b_at) {
    u32 lane = no_hoist(lane_id());
    f32 product[M][N][MMA_ACCS] = {};
    NO_UNROLL_FOR (u32 v = 0; v < VECTORS; v++) {
        UNROLL_FOR (int index = 0; index < M * N * MMA_ACCS; index++) {
            int i = index / MMA_ACCS / N, j = index / MMA_ACCS % N, e = index % MMA_ACCS;
            auto a = load<WIDTH>((const T*)a_at(i, acc_row(e, lane), v));
            auto b = load<WIDTH>((const T*)b_at(j, acc_column(e, lane), v));
            UNROLL_FOR (int k = 0; k < WIDTH; k++) product[i][j][e] += widen(a.at[k]) * widen(b.at[k]);
        }
    }
    UNROLL_FOR (int index = 0; index < M * N * MMA_ACCS; index++) {
        int i = index / MMA_ACCS / N, j = index / MMA_ACCS % N, e = index % MMA_ACCS;
        acc[i][j][e] += product[i][j][e];
    }
}
