// The flash kernel's products on warp-level tensor cores. Those, and the fragment loads that feed them, bound the
// speed.
//
// A warp has 16 or 32 whole rows, so the softmax stays within it. The block's own rows stay in shared memory, and with
// two stages the next tile of columns arrives during the products. On NVIDIA, accumulators have the layout of an A
// fragment, so weights stay in registers; on AMD they pass through shared memory.
#pragma once

#include "attention/non_finite.h"

class Products {
    static constexpr int WIDTH = 16 / sizeof(T), FRAGMENT_K = 4 * WIDTH;
    // Rows are padded by 16 bytes to avoid bank conflicts.
    static constexpr int PITCH_0 = SIZE_0 + WIDTH, PITCH_1 = SIZE_1 + WIDTH, WEIGHTS_PITCH = COLUMNS + WIDTH;
    static constexpr bool HAS_ROWS_1 = WEIGHS_0;
    // Offsets in shared memory, in elements. The planner adds up the same sizes.
    static constexpr int STAGE = COLUMNS * (PITCH_0 + PITCH_1), FIRST_STAGE = ROWS * (PITCH_0 + HAS_ROWS_1 * PITCH_1);
    static constexpr int WEIGHTS = FIRST_STAGE + STAGES * STAGE;

    struct Removed {
        NonFinite<0> of_0;
        NonFinite<1> of_1;
    };

    T* shared;
    int stage = 0;
    bool has_removed = false;

    INLINE T* columns(int which, int of) const { return shared + FIRST_STAGE + of * STAGE + which * COLUMNS * PITCH_0; }
    INLINE Removed& removed() const { return *(Removed*)(shared + WEIGHTS + (MMA_SYNC ? 0 : ROWS * WEIGHTS_PITCH)); }

    INLINE void remove_non_finite() {
        auto of_0 = [&](u32 row, u32 column) { return columns(0, stage) + row * PITCH_0 + column; };
        auto of_1 = [&](u32 row, u32 column) { return columns(1, stage) + row * PITCH_1 + column; };
        has_removed = __syncthreads_or((WEIGHS_0 && NonFinite<0>::find<THREADS>(threadIdx.x, of_0)) |
                                       (WEIGHS_1 && NonFinite<1>::find<THREADS>(threadIdx.x, of_1)));
        if (!has_removed) return;
        if (WEIGHS_0) removed().of_0.remove<THREADS>(threadIdx.x, of_0);
        if (WEIGHS_1) removed().of_1.remove<THREADS>(threadIdx.x, of_1);
        __syncthreads();
    }

    template <int COUNT, int SIZE>
    static INLINE void copy(T* to, const Matrix& from) {
        if constexpr (VECTORS) {
            // LANES threads lie along a row, so that each keeps its columns from row to row.
            constexpr int LANES = SIZE / WIDTH % 8 ? 4 : 8, STEP = THREADS / LANES;
            i32 thread = no_hoist(threadIdx.x);
            UNROLL_FOR (int pass = 0; pass < (COUNT + STEP - 1) / STEP; pass++) {
                UNROLL_FOR (int first = 0; first < SIZE; first += LANES * WIDTH) {
                    i32 row = pass * STEP + (u32)thread / LANES, column = first + (u32)thread % LANES * WIDTH;
                    bool valid = from.contains(row, column);
                    if (COUNT % STEP == 0 || row < COUNT)
                        cp_async<16>(to + row * (SIZE + WIDTH) + column, valid ? from.at(row, column) : from.data,
                                     valid);
                }
            }
        } else {
            _Pragma("unroll 4") for (u32 at = threadIdx.x; at < COUNT * SIZE; at += THREADS)
                to[at / SIZE * (SIZE + WIDTH) + at % SIZE] = from.get(at / SIZE, at % SIZE);
        }
    }

    INLINE void copy_columns(const Matrix (&from)[2], int to) {
        copy<COLUMNS, SIZE_0>(columns(0, to), from[0]);
        copy<COLUMNS, SIZE_1>(columns(1, to), from[1]);
    }

    template <Operand SIDE>
    static INLINE Fragment<T, SIDE> fragment(const T* from, int pitch) {
        Fragment<T, SIDE> fragment;
        fragment.load([=](u32 row, u32 v) { return (const Vec128*)(from + row * pitch) + v; });
        return fragment;
    }

    // A fragment of B whose K runs down the rows, in the order in which `weights_fragment` has it.
    template <class U>
    static INLINE Fragment<U, B> transposed_fragment(const U* from, int pitch) {
        Fragment<U, B> fragment;
        if constexpr (sizeof(U) == 2) {
            fragment.load_transposed([=](u32 k) { return from + k * pitch; });
        } else {
#if MMA_SYNC
            UNROLL_FOR (int word = 0; word < 4; word++) {
                const U* at = from + (lane_id() % 4 * 2 + word % 2 * 8) * pitch + lane_id() / 4 + word / 2 * 8;
                fragment.bf16x3.template split<true>(word, at[0], at[pitch]);
            }
#else
            UNROLL_FOR (int e = 0; e < 4 * FRAGMENT_VECTORS; e++)
                fragment.vectors[e / 4].at[e % 4] =
                    load_bits(from + (4 * k_vector(e / 4) + e % 4) * pitch + lane_id() % 16);
#endif
        }
        return fragment;
    }

    // The weights of row fragment `i`, from column `k` on.
    INLINE Fragment<T, A> weights_fragment(const f32* weights, int i, int k) const {
#if MMA_SYNC
        Fragment<T, A> a;
        UNROLL_FOR (int word = 0; word < FRAGMENT_K / 4; word++) {
            const f32* pair = weights + (k / 16 + word / 4) * BLOCK_ACCS + i * MMA_ACCS + word % 4 * 2;
            if (sizeof(T) == 4) a.bf16x3.split(word, pair[0], pair[1]);
            else a.vectors[word / 4].at[word % 4] = pack_pair<T>(pair[0], pair[1]);
        }
        return a;
#else
        return fragment<A>(shared + WEIGHTS + (threadIdx.x / WAVE * WARP_ROWS + 16 * i) * WEIGHTS_PITCH + k,
                           WEIGHTS_PITCH);
#endif
    }

    static INLINE void multiply(f32* acc, const Fragment<T, A> (&a)[M_FRAGS], const Fragment<T, B>& b) {
        UNROLL_FOR (int i = 0; i < M_FRAGS; i++) mma(*(f32(*)[MMA_ACCS])(acc + i * MMA_ACCS), a[i], b);
    }

public:
    INLINE Products(u8* memory) : shared((T*)memory) {}

    // Starts on a block's own rows and its first tile of columns. `advance` must follow.
    INLINE void start(const Matrix (&own)[2], const Matrix (&first)[2]) {
        __syncthreads();
        copy<ROWS, SIZE_0>(shared, own[0]);
        if (HAS_ROWS_1) copy<ROWS, SIZE_1>(shared + ROWS * PITCH_0, own[1]);
        if (STAGES == 2) copy_columns(first, stage ^ 1);
    }

    // Makes `current` the tile of columns that the products use. `hides` says that some row may not see all of it.
    INLINE void advance(const Matrix (&current)[2], const Matrix (&next)[2], bool has_next, bool hides) {
        if (STAGES == 1) __syncthreads(), copy_columns(current, 0);
        cp_async_wait_all();
        __syncthreads();
        stage ^= STAGES - 1;
        if (STAGES == 2 && has_next) copy_columns(next, stage ^ 1);
        has_removed = false;
        if (hides) remove_non_finite();
    }

    // Adds the dot products of the block's rows with the tile's, in operand WHICH of each.
    template <int WHICH>
    INLINE void dots(f32 (&acc)[SCORES]) {
        constexpr int SIZE = WHICH ? SIZE_1 : SIZE_0, PITCH = SIZE + WIDTH;
        const T* rows = shared + WHICH * ROWS * PITCH_0 + threadIdx.x / WAVE * WARP_ROWS * PITCH;
        constexpr int UNROLLED = sizeof(T) == 2 ? 8 : 1;
#pragma unroll UNROLLED
        for (int k = 0; k < SIZE; k += FRAGMENT_K) {
            Fragment<T, A> a[M_FRAGS];
            UNROLL_FOR (int i = 0; i < M_FRAGS; i++) a[i] = fragment<A>(rows + 16 * i * PITCH + k, PITCH);
            UNROLL_FOR (int j = 0; j < COLUMNS / 16; j++)
                multiply(acc + j * BLOCK_ACCS, a, fragment<B>(columns(WHICH, stage) + 16 * j * PITCH + k, PITCH));
        }
    }

    // Adds the tile's rows of operand WHICH, weighted.
    template <int WHICH, int COUNT>
    INLINE void add_weighted(f32 (&acc)[COUNT], const f32 (&weights)[SCORES]) {
        constexpr int PITCH = WHICH ? PITCH_1 : PITCH_0;
        if (has_removed)
            either<WHICH>(removed().of_0, removed().of_1).poison(acc, [&](int n) { return weights[n] != 0; });
        if (!MMA_SYNC) {
            __syncthreads();
            UNROLL_FOR (int n = 0; n < SCORES; n++)
                shared[WEIGHTS + row_of(slot_of(n)) * WEIGHTS_PITCH + column_of(n)] = convert<T>(weights[n]);
            __syncthreads();
        }
        UNROLL_FOR (int k = 0; k < COLUMNS; k += FRAGMENT_K) {
            Fragment<T, A> a[M_FRAGS];
            UNROLL_FOR (int i = 0; i < M_FRAGS; i++) a[i] = weights_fragment(weights, i, k);
            UNROLL_FOR (int j = 0; j < COUNT / BLOCK_ACCS; j++)
                multiply(acc + j * BLOCK_ACCS, a,
                         transposed_fragment(columns(WHICH, stage) + k * PITCH + 16 * j, PITCH));
        }
    }
};
