// A consumer warpgroup's product of one step: for half types, for f32 as bf16x3, and the fallback for f32 whose
// exponents span more than bf16x3 can hold.
#pragma once

#include "contraction/wgmma/stage.h"

#ifndef ENTRY  // The planner defines this. The value here lets the file parse alone.
constexpr bool HAS_FAST_F64 = true;
#endif

// acc += A * B for 8 columns. A thread has 8 K indices of two rows of A, and the same ones of one column of B.
INLINE void fallback_16x8(f32* acc, const u32 (&a)[16], const f32 (&b)[8]) {
    auto a_at = [&](int row, int k) { return a[k / 2 * 4 + 2 * row + k % 2]; };
#ifdef __CUDA_ARCH__
    if constexpr (HAS_FAST_F64) {
        f64 d[4] = {};
        UNROLL_FOR (int first = 0; first < 8; first += 4) {
            f64 x[8], y[4];
            UNROLL_FOR (int i = 0; i < 8; i++)
                x[i] = bit_cast<f32>(a_at(i % 2, first + i / 2)), y[i / 2] = b[first + i / 2];
            asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
                "{%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
                : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
                : "d"(x[0]), "d"(x[1]), "d"(x[2]), "d"(x[3]), "d"(x[4]), "d"(x[5]), "d"(x[6]), "d"(x[7]), "d"(y[0]),
                  "d"(y[1]), "d"(y[2]), "d"(y[3]));
        }
        UNROLL_FOR (int e = 0; e < 4; e++) acc[e] += (f32)d[e];
        return;
    }
#endif
    f32 d[4] = {};
    NO_UNROLL_FOR (u32 lane = threadIdx.x % 32, owner = 0; owner < 4; owner++) {
        UNROLL_FOR (int k = 0; k < 8; k++) {
            f32 x[2], y[2];
            UNROLL_FOR (int i = 0; i < 2; i++) {
                x[i] = bit_cast<f32>(warp_shuffle(a_at(i, k), lane / 4 * 4 + owner));
                y[i] = bit_cast<f32>(warp_shuffle(bit_cast<u32>(b[k]), lane % 4 * 8 + 4 * i + owner));
            }
            UNROLL_FOR (int e = 0; e < 4; e++) d[e] += x[e / 2] * y[e % 2];
        }
    }
    UNROLL_FOR (int e = 0; e < 4; e++) acc[e] += d[e];
}

// One warp's step without bf16x3. `a` is in the order of a wgmma fragment. B's f32 values are rebuilt from the stage.
INLINE void fallback(f32 (&acc)[ACCS], const u32 (&a)[16], const Stage& stage, const ScaleOfB& scale) {
    u32 line = threadIdx.x % 8, word = swizzled(line, threadIdx.x % 32 / 8 * 4);
    NO_UNROLL_FOR (u32 first = 0; first < TILE_N; first += 16) {
        u32 parts[2][3][4];
        UNROLL_FOR (int i = 0; i < 6; i++)
            ldmatrix(parts[i / 3][i % 3], &stage.b[i % 3 % PARTS][first + i / 3 * 8 + line][word]);
        auto part = [&](int i, int which) { return unpack_bf16(parts[i / 8][which][i % 8 / 2], i % 2); };
        f32 b[2][8];
        UNROLL_FOR (int i = 0; i < 16; i++)
            b[i / 8][i % 8] = (part(i, 2) + part(i, 1) + part(i, 0)) * power_of_two(-scale.shift);
        UNROLL_FOR (int i = 0; i < 16 && !scale.is_split(); i++)
            if (RawBits::is_in(part(i, 0), part(i, 2)))
                b[i / 8][i % 8] = RawBits::value(part(i, 0), part(i, 1), part(i, 2));
        UNROLL_FOR (int half = 0; half < 2; half++) fallback_16x8(acc + 4 * half, a, b[half]);
        // Registers cannot be indexed, so the accumulators rotate. Unrolling this loop would make the usual path spill.
        f32 front[8];
        UNROLL_FOR (int e = 0; e < 8; e++) front[e] = acc[e];
        UNROLL_FOR (int e = 0; e < ACCS; e++) acc[e] = e + 8 < ACCS ? acc[(e + 8) % ACCS] : front[e % 8];
    }
}

// Whether all of the warp's accumulators have at least this magnitude. Rows whose A is zero in this step lose nothing,
// and only the tile's first `columns` are stored.
INLINE bool absorb_losses(const f32 (&acc)[ACCS], const u32 (&a)[16], u32 magnitude, i32 columns) {
    columns -= column_of(threadIdx.x % 4 * 2);
    bool is_too_small = false;
    UNROLL_FOR (int r = 0; r < 2; r++) {
        u32 row = 0;
        UNROLL_FOR (int k = 0; k < 8; k++) row |= a[k / 2 * 4 + 2 * r + k % 2];
        UNROLL_FOR (int mask = 1; mask < 4; mask *= 2) row |= shuffle_xor(row, mask);
        f32 smallest = infinity();
        UNROLL_FOR (int j = 0; j < ACCS / 2; j++)
            if ((i32)column_of(j / 2 * 8 + j % 2) < columns)
                smallest = fminf(smallest, fabsf(acc[j / 2 * 4 + 2 * r + j % 2]));
        is_too_small |= row != 0 && bit_cast<u32>(smallest) < magnitude;
    }
    return magnitude != ~0u && !warp_any(is_too_small);
}

// `prefetch` starts loading the next step's A. It is called once this step's has left the loader's registers.
template <class Loader, class Prefetch>
INLINE void multiply_halves(f32 (&acc)[ACCS], const Loader& loader, const Stage& stage, Prefetch prefetch) {
    u32 a[16];
    UNROLL_FOR (int i = 0; i < 16; i++) a[i] = loader.word(i % 2, i / 2);
    fence_operand(a);
    prefetch();
    fence_operand(acc);
    wgmma_fence();
    UNROLL_FOR (int k = 0; k < 4; k++) wgmma_rs<In>(acc, a + 4 * k, stage.b[0], 0, k, true);
    wgmma_commit(), wgmma_wait_all();
    fence_operand(acc);
}

// Tensor cores round toward zero, so each step has accumulators of its own, which are then added to `acc` by FMA.
// `columns` gives the number of columns from the tile's first to the end of the matrix.
template <class Loader, class Prefetch, class Columns>
INLINE void multiply_bf16x3(f32 (&acc)[ACCS], const Loader& loader, const Stage& stage, Prefetch prefetch,
                            Columns columns) {
    u32 bits[16];
    UNROLL_FOR (int i = 0; i < 16; i++) bits[i] = loader.word(i / 2 % 2, i / 4 * 2 + i % 2);
    f32 scale = power_of_two(DEFAULT_SHIFT), unscale = power_of_two(-2 * DEFAULT_SHIFT);
    if (__builtin_expect(warp_any(loader.magnitude_bound(bits) >= stage.default_shift_limit()), 0)) {
        Exponents exponents = Exponents::over_warp(bits, max_magnitude(bits));
        ScaleOfB b(stage.exponents);
        scale = power_of_two(b.shift_of_a(exponents));
        unscale = power_of_two(-b.shift_of_a(exponents) - b.shift);
        u32 magnitude = b.absorbing_magnitude(exponents);
        if (magnitude != 0 && !absorb_losses(acc, bits, magnitude, columns())) {
            fallback(acc, bits, stage, b);
            // The warp must still take part in its warpgroup's wgmma, whose result it drops.
            UNROLL_FOR (int i = 0; i < 16; i++) bits[i] = 0;
            unscale = 0;
        }
    }
    f32 values[16];
    UNROLL_FOR (int i = 0; i < 16; i++) values[i] = bit_cast<f32>(bits[i]) * scale;
    fence_operand(values);
    prefetch();

    // The second half of the step is split while the first half's small products run. Both large ones come last.
    f32 step_acc[ACCS];
    Bf16x3 a[2];
    auto multiply = [&](int k, int i) {
        wgmma_rs<bf16>(step_acc, a[k].parts[part_of_a(i)], stage.b[0], part_of_b(i) * TILE_N, k, k + i > 0);
    };
    UNROLL_FOR (int k = 0; k < 2; k++) {
        UNROLL_FOR (int i = 0; i < 4; i++) a[k].split<true>(i, values[8 * k + 2 * i], values[8 * k + 2 * i + 1]);
        UNROLL_FOR (int part = 0; part < 3; part++) fence_operand(a[k].parts[part]);
        wgmma_fence();
        UNROLL_FOR (int i = 0; i < PART_PRODUCTS - 1; i++) multiply(k, i);
    }
    UNROLL_FOR (int k = 0; k < 2; k++) multiply(k, PART_PRODUCTS - 1);
    wgmma_commit(), wgmma_wait_all();
    fence_operand(step_acc);
    UNROLL_FOR (int e = 0; e < ACCS && unscale != 0; e++) acc[e] += step_acc[e] * unscale;
}
