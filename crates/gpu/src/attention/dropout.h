// Which weights dropout keeps. The problem type in the core crate defines the mask.
#pragma once

#include "attention/work.h"

// Philox4x32-10.
INLINE Vector<u32, 4> philox(u64 low, u64 high, u64 key) {
    u32 a = low, b = low >> 32, c = high, d = high >> 32, first_key = key, second_key = key >> 32;
    UNROLL_FOR (int round = 0; round < 10; round++) {
        u64 first = (u64)a * 0xd2511f53, second = (u64)c * 0xcd9e8d57;
        a = (u32)(second >> 32) ^ b ^ first_key, b = second;
        c = (u32)(first >> 32) ^ d ^ second_key, d = first;
        first_key += 0x9e3779b9, second_key += 0xbb67ae85;
    }
    return {{a, b, c, d}};
}

struct Dropout {
    u64 seed = 0, offset = 0;
    u32 threshold = 0;
    Compute gain = 1;

    INLINE Dropout(const DropoutParams& p) {
        if (!HAS_DROPOUT) return;
        f64 probability = p.probability.get<f32, f64>();
        probability = probability > 0 ? min_of(probability, 1.0) : 0;
        threshold = min_of<u64>(probability * 0x1p32, ~0u);
        gain = probability < 1 ? 1 / (1 - probability) : 0;
        seed = p.host[0] + (p.device[0] ? *p.device[0] : 0);
        offset = p.host[1] + (p.device[1] ? *p.device[1] : 0);
    }

    // Bit n says whether the thread's weight n in the current tile is kept.
    INLINE u64 kept(const Attention& p, const Work& work) const {
        static_assert(!HAS_DROPOUT || SCORES <= 64, "the bits fit a word");
        if (!HAS_DROPOUT || threshold == 0) return ~0ull;
        u64 bits = 0, first_row = work.head_in_batch(p) * ((p.queries + 1) / 2), drawn = 0;
        auto block_of = [&](i32 row, i32 column) {
            return (first_row + ((KEY_ROWS ? column : row) >> 1)) * (u32)((p.keys + 1) / 2) +
                   ((KEY_ROWS ? row : column) >> 1);
        };
        if (RUN == 2) {
            // Four weights lie in two blocks, whose other rows a lane 4 away has. Each of the two lanes draws one.
            u32 odd = threadIdx.x / 4 % 2;
            _Pragma("unroll 4") for (int n = 0; n < SCORES; n += 4) {
                u64 block = block_of(work.row + row_of(slot_of(n)) + 8 * odd, work.column + column_of(n));
                Vector<u32, 4> words = philox(offset, block, seed);
                u32 four = 0;
                UNROLL_FOR (int e = 0; e < 4; e++)
                    four |= (words.at[KEY_ROWS ? e % 2 * 2 + e / 2 : e] >= threshold) << e;
                bits |= (u64)four << n;
            }
            constexpr u64 FIRST_ROWS = 0x3333333333333333;
            u64 other = shuffle_xor(bits, 4);
            return odd ? (other >> 2 & FIRST_ROWS) | (bits & ~FIRST_ROWS)
                       : (bits & FIRST_ROWS) | (other & FIRST_ROWS) << 2;
        }
        Vector<u32, 4> words;
        _Pragma("unroll 2") for (int n = 0; n < SCORES; n++) {
            i32 row = work.row + row_of(slot_of(n)), column = work.column + column_of(n);
            i32 query = KEY_ROWS ? column : row, key = KEY_ROWS ? row : column;
            if (n % 2 == 0 || block_of(row, column) != drawn)
                words = philox(offset, drawn = block_of(row, column), seed);
            u32 word = query & 1 ? (key & 1 ? words.at[3] : words.at[2]) : (key & 1 ? words.at[1] : words.at[0]);
            bits |= (u64)(word >= threshold) << n;
        }
        return bits;
    }
};
