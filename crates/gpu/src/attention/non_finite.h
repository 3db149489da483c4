// Keeps an infinity or NaN from the rows that are masked from it, though a tensor core multiplies it by their weight of
// 0.
//
// A tile of columns that some row may not see is searched in shared memory. Any such value is replaced by 0 and noted,
// and the accumulators that give it a weight become NaN.
#pragma once

#include "attention/layout.h"

// For operand WHICH of a tile. `at(row, column)` points into it, and COUNT threads share the work.
template <int WHICH>
struct NonFinite {
    static constexpr int SIZE = SIZE_OF<WHICH>;
    // A bit for each element. A value in operand 0 also spoils its scores, and so counts for the whole row.
    static constexpr int WORDS = WHICH ? (SIZE + 31) / 32 : 1;
    u32 bits[COLUMNS][WORDS];

    // Has the top bit of each element whose exponent is all ones.
    template <class Element>
    static INLINE u32 flags(const Element*, u32 word) {
        constexpr u32 EXPONENTS = sizeof(Element) == 4        ? 0x7f800000
                                  : Same<Element, f16>::value ? 0x7c007c00
                                                              : 0x7f807f80;
        return ((word & EXPONENTS) + (EXPONENTS & ~(EXPONENTS << 1))) &
               (sizeof(Element) == 4 ? 0x80000000 : 0x80008000);
    }

    // Adds the word times 0, which is NaN or 0. That takes one instruction, and `flags` takes three.
    template <class Element>
    static INLINE u32 probe(const Element* type, u32 word, u32 sum) {
#if NVIDIA_ARCH >= 800
        if (sizeof(Element) == 4) return bit_cast<u32>(fmaf(bit_cast<f32>(word), 0, bit_cast<f32>(sum)));
        if (Same<Element, f16>::value) asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"(0));
        else asm("fma.rn.bf16x2 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"(0));
        return sum;
#else
        return sum | flags(type, word);
#endif
    }

    // Whether this thread's part has any.
    template <int COUNT, class At>
    static INLINE bool find(u32 thread, At at) {
        constexpr int WIDTH = 16 / sizeof(*at(0, 0)), VECTORS_IN_ROW = SIZE / WIDTH;
        u32 sums[2] = {};
        _Pragma("unroll 4") for (u32 index = thread; index < COLUMNS * VECTORS_IN_ROW; index += COUNT) {
            auto* from = at(index / VECTORS_IN_ROW, index % VECTORS_IN_ROW * WIDTH);
            Vec128 vector = *(const Vec128*)from;
            UNROLL_FOR (int e = 0; e < 4; e++) sums[e % 2] = probe(from, vector.at[e], sums[e % 2]);
        }
        return sums[0] | sums[1];
    }

    template <int COUNT, class At>
    INLINE void remove(u32 thread, At at) {
        constexpr int WIDTH = 16 / sizeof(*at(0, 0)), SPAN = WHICH ? 32 : SIZE;
        NO_UNROLL_FOR (u32 index = thread; index < COLUMNS * WORDS; index += COUNT) {
            u32 first = index % WORDS * SPAN, found = 0;
            NO_UNROLL_FOR (u32 column = first; column < min_of<u32>(first + SPAN, SIZE); column += WIDTH) {
                auto* from = at(index / WORDS, column);
                Vec128 vector = *(const Vec128*)from;
                UNROLL_FOR (int e = 0; e < 4; e++) {
                    u32 ones = flags(from, vector.at[e]) >> (WIDTH == 4 ? 31 : 15);
                    vector.at[e] &= ~(ones * (WIDTH == 4 ? ~0u : 0xffff));
                    found |= ((ones | ones >> 15) & 3) << (column % 32 + e * WIDTH / 4);
                }
                *(Vec128*)from = vector;
            }
            bits[index / WORDS][index % WORDS] = WHICH || !found ? found : ~0u;
        }
    }

    // The whole warp must call it. `weighs(n)` says whether the thread's weight n is other than 0.
    template <int COUNT, class Weighs>
    INLINE void poison(f32 (&acc)[COUNT], Weighs weighs) const {
        // A query's statistics are NaN already if it has such a value.
        if (KEY_ROWS && WHICH == 0) return;
        UNROLL_FOR (int word = 0; word < WORDS; word++) {
            u32 seen[THREAD_ROWS] = {};
            UNROLL_FOR (int n = 0; n < SCORES; n++)
                seen[slot_of(n)] |= weighs(n) ? (bits + thread_column())[column_step(n)][word] : 0;
            UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) {
                UNROLL_FOR (int mask = 1; mask < ROW_LANES; mask *= 2) seen[slot] |= shuffle_xor(seen[slot], mask);
                seen[slot] >>= thread_column();
            }
            UNROLL_FOR (int n = 0; n < COUNT; n++)
                if (column_step(n) / 32 % WORDS == word && seen[slot_of(n)] >> column_step(n) % 32 & 1)
                    acc[n] = bit_cast<f32>(~0u);
        }
    }
};
