// Which weights dropout keeps. The problem type in the core crate defines the mask.
#pragma once

#include "attention/params.h"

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

    // Bit n says whether weight n of a thread's COUNT is kept. `place(n, query, key)` locates it, and `head` counts
    // through the whole batch. Neighbours that lie in one 2 x 2 block share its draw.
    template <int COUNT, class Place>
    INLINE u64 kept(const Params& p, u64 head, Place place) const {
        static_assert(!HAS_DROPOUT || COUNT <= 64, "the bits fit a word");
        if (!HAS_DROPOUT || threshold == 0) return ~0ull;
        u64 bits = 0, first_row = head * ((p.queries + 1) / 2), drawn = 0;
        Vector<u32, 4> words;
        _Pragma("unroll 2") for (int n = 0; n < COUNT; n++) {
            i32 query, key;
            place(n, query, key);
            u64 block = (first_row + (query >> 1)) * (u32)((p.keys + 1) / 2) + (key >> 1);
            if (n % 2 == 0 || block != drawn) words = philox(offset, drawn = block, seed);
            u32 word = query & 1 ? (key & 1 ? words.at[3] : words.at[2]) : (key & 1 ? words.at[1] : words.at[0]);
            bits |= (u64)(word >= threshold) << n;
        }
        return bits;
    }
};
