// Fragments of NVIDIA's mma.sync, made from single elements. Of each eight rows of A or columns of B, a lane holds four
// elements of one, for 16 of K. Which four is the kernel's choice, as long as A and B agree.
#pragma once

#include "contraction/contraction.h"
#include "tile/mma.h"
#include "tile/wgmma.h"

#if !MMA_SYNC  // This lets the file parse where its kernels do not run.
template <class T>
void mma_16x8x16(f32*, const u32*, const u32*);
#endif

constexpr bool IS_F32 = sizeof(In) == 4;

// 16 rows of A or 8 columns of B. An f32 has three bf16 parts.
template <Operand SIDE>
struct Slice {
    static constexpr int EIGHTS = SIDE == A ? 2 : 1;
    u32 words[IS_F32 ? 3 : 1][2 * EIGHTS];

    // `bits(eight, e)` gives an element, in a word of its own.
    template <class Bits>
    static INLINE Slice of(Bits bits) {
        Slice slice;
        UNROLL_FOR (int word = 0; word < 2 * EIGHTS; word++) {
            u32 low = bits(word % EIGHTS, word / EIGHTS * 2), high = bits(word % EIGHTS, word / EIGHTS * 2 + 1);
            if constexpr (IS_F32) {
                Bf16x3 split;
                split.split(0, bit_cast<f32>(low), bit_cast<f32>(high));
                UNROLL_FOR (int part = 0; part < sizeof slice.words / sizeof *slice.words; part++)
                    slice.words[part][word] = split.parts[part][0];
            } else {
                slice.words[0][word] = pack_same_halves(low, high);
            }
        }
        return slice;
    }
};

// Adds the products of one slice of A with COUNT of B. f32 accumulates outside the tensor cores, which round toward
// zero.
template <int COUNT>
INLINE void multiply_slices(f32 (&acc)[COUNT][4], const Slice<A>& a, const Slice<B> (&b)[COUNT]) {
    if constexpr (IS_F32 && COUNT > 0) {
        f32 product[COUNT][4] = {};
        UNROLL_FOR (int n = 0; n < PART_PRODUCTS; n++)
            UNROLL_FOR (int j = 0; j < COUNT; j++)
                mma_16x8x16<bf16>(product[j], a.words[part_of_a(n)], b[j].words[part_of_b(n)]);
        UNROLL_FOR (int e = 0; e < 4 * COUNT; e++) acc[e / 4][e % 4] += product[e / 4][e % 4];
    } else {
        UNROLL_FOR (int j = 0; j < COUNT; j++) mma_16x8x16<In>(acc[j], a.words[0], b[j].words[0]);
    }
}

// The same by FMA, for values outside bf16x3's range. `a(eight, k)` and `b(j, column, k)` give the elements, where
// `column` counts the lane's two.
template <int COUNT, class OfA, class OfB>
INLINE void multiply_by_fma(f32 (&acc)[COUNT][4], u32 k, u32 k_end, u32 k_step, OfA a, OfB b) {
    f32 product[COUNT][4] = {};
    NO_UNROLL_FOR (; k < k_end; k += k_step)
        UNROLL_FOR (int e = 0; e < 4 * COUNT; e++)
            product[e / 4][e % 4] += widen(a(e / 2 % 2, k)) * widen(b(e / 4, e % 2, k));
    UNROLL_FOR (int e = 0; e < 4 * COUNT; e++) acc[e / 4][e % 4] += product[e / 4][e % 4];
}
