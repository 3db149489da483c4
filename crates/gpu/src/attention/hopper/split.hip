// Copies an f32 tensor of any strides to its three bf16 parts, each packed, with rows padded to whole vectors. A thread
// takes one vector of each part. Memory-bound.

#include "tile/bf16x3.h"
#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256;
constexpr bool VECTORS = true;  // Every row is whole, aligned 16-byte vectors.
#endif

struct Params {
    const f32* from;
    Vector<u32, 4>* to;
    i64 strides[4];
    Divisor heads, rows, row_vectors;
    u64 vectors, size;
};

KERNEL(p) {
    constexpr int WIDTH = VECTORS ? 4 : 1;
    FOR_EACH_THREAD (index, p.vectors) {
        u64 batch = index, first = 8 * p.row_vectors.divmod(batch), row = p.rows.divmod(batch),
            head = p.heads.divmod(batch);
        const f32* from = p.from + batch * p.strides[0] + head * p.strides[1] + row * p.strides[2];
        Vector<f32, WIDTH> loaded[8 / WIDTH];
        UNROLL_FOR (int e = 0; e < 8; e += WIDTH)
            loaded[e / WIDTH] = load_or_zero<WIDTH>(from + (first + e) * p.strides[3], first + e < p.size);
        Bf16x3 split;
        UNROLL_FOR (int word = 0; word < 4; word++) {
            f32 pair[2];
            u32 non_finite = 0;
            // An infinity or NaN goes to the first part alone.
            UNROLL_FOR (int half = 0; half < 2; half++) {
                f32 value = loaded[(2 * word + half) / WIDTH].at[(2 * word + half) % WIDTH];
                pair[half] = fabsf(value) < infinity() ? value : 0;
                if (!(fabsf(value) < infinity())) non_finite |= (u32)to_bf16(value).bits << 16 * half;
            }
            split.split<true>(word, pair[0], pair[1]);
            split.parts[0][word] |= non_finite;
        }
        UNROLL_FOR (int part = 0; part < 3; part++) {
            const u32* words = split.parts[part];
            store((u32*)(p.to + part * p.vectors + index), Vector<u32, 4>{{words[0], words[1], words[2], words[3]}});
        }
    }
}
