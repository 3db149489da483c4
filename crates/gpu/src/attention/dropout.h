// Which weights dropout keeps. The problem type in the core crate defines the mask.
#pragma once

#include "attention/work.h"

// Philox4x32-7.
INLINE Vector<u32, 4> philox(u64 low, u64 high, u64 key) {
    u32 a = low, b = low >> 32, c = high, d = high >> 32, first_key = key, second_key = key >> 32;
    UNROLL_FOR (int round = 0; round < 7; round++) {
        u64 first = (u64)a * 0xd2511f53, second = (u64)c * 0xcd9e8d57;
        a = (u32)(second >> 32) ^ b ^ first_key, b = second;
        c = (u32)(first >> 32) ^ d ^ second_key, d = first;
        first_key += 0x9e3779b9, second_key += 0xbb67ae85;
    }
    return {{a, b, c, d}};
}

struct Dropout {
    u64 seed = 0, offset = 0;
    u32 threshold = 0;  // In the upper half.
    Compute gain = 1;

    INLINE Dropout(const DropoutParams& p) {
        if (!HAS_DROPOUT) return;
        f64 probability = p.probability.get<f32, f64>();
        probability = probability > 0 ? min_of(probability, 1.0) : 0;
        threshold = min_of<u32>(probability * 0x1p16, 0xffff) << 16;
        gain = probability < 1 ? 1 / (1 - probability) : 0;
        seed = p.host[0] + (p.device[0] ? *p.device[0] : 0);
        offset = p.host[1] + (p.device[1] ? *p.device[1] : 0);
    }

    // Whether the thread's weight n in the current tile is kept. Calls go in the order of n, and share `words`.
    INLINE bool keeps(const Attention& p, const Work& work, int n, Vector<u32, 4>& words) const {
        // MIOpen's MHA has its probability on the device, so its kernels always have dropout.
        if (!HAS_DROPOUT || (HAS_AMAX && threshold == 0)) return true;
        auto draw = [&](u32 row, u32 column, u32 lane) {
            u64 first = (work.head_in_batch(p) * ((p.queries + 15) / 16u) + (KEY_ROWS ? column : row) / 16) *
                        ((p.keys + 15) / 16u);
            return philox(offset, (first + (KEY_ROWS ? row : column) / 16) * 32 + lane, seed);
        };
        u32 row = work.row + row_of(slot_of(n));
        if (RUN == 2) {
            if (n % 8 == 0) words = in_tile_order(draw(row, work.column + column_step(n), threadIdx.x % 32));
            return words.at[n / 2 % 4] << (n % 2 ? 0 : 16) >= threshold;
        }
        u32 column = work.column + column_of(n), query = KEY_ROWS ? column : row, key = KEY_ROWS ? row : column;
        words = draw(row, column, query % 8 * 4 + key % 8 / 2);
        u32 word = key & 8 ? (query & 8 ? words.at[3] : words.at[2]) : (query & 8 ? words.at[1] : words.at[0]);
        return word << (key % 2 ? 0 : 16) >= threshold;
    }
};
