// Copies both inputs of a GEMM into matrices of whole, aligned vectors, with zeros around them. Memory-bound. A thread
// gathers each vector from single elements, which L1 coalesces.

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = u16;
constexpr int THREADS = 256, UNROLL = 2;
#endif

struct Padded {
    T* to;
    const T* from;
    Divisor column_vectors, padded_columns;
    u64 rows, columns, leading, batch_stride, vectors;
};

struct Params {
    Padded matrices[2];
    u64 first_blocks, blocks;  // For the first matrix, and for both.
};

constexpr int WIDTH = 16 / sizeof(T);

INLINE void pad(const Padded& matrix, u64 block) {
    Vector<T, WIDTH> values[UNROLL];
    auto index_of = [&](int i) { return (block * UNROLL + i) * THREADS + threadIdx.x; };
    UNROLL_FOR (int i = 0; i < UNROLL; i++) {
        u64 batch = index_of(i), row = matrix.column_vectors.divmod(batch) * WIDTH,
            column = matrix.padded_columns.divmod(batch);
        bool exists = index_of(i) < matrix.vectors && column < matrix.columns && row < matrix.rows;
        u32 count = exists ? min_of<u64>(matrix.rows - row, WIDTH) : 0;
        const T* from = matrix.from + (batch * matrix.batch_stride + column * matrix.leading + row);
        UNROLL_FOR (int e = 0; e < WIDTH; e++) values[i].at[e] = e < count ? from[e] : 0;
    }
    UNROLL_FOR (int i = 0; i < UNROLL; i++)
        if (index_of(i) < matrix.vectors) store(matrix.to + index_of(i) * WIDTH, values[i]);
}

KERNEL(p) {
    FOR_EACH_BLOCK (block, p.blocks) {
        if (block < p.first_blocks) pad(p.matrices[0], block);
        else pad(p.matrices[1], block - p.first_blocks);
    }
}
