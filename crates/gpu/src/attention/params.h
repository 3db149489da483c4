// What the attention kernels are told. params.rs has the Rust twins.
#pragma once

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the files parse alone.
using T = f16;
using Compute = f32;
using Mask = f32;
using Count = u64;  // Of heads and of work items.
constexpr int THREADS = 4 * WAVE, ROWS = 64, WARP_ROWS = 16, COLUMNS = 32;
constexpr int SIZE_0 = 64, SIZE_1 = 64;  // The head sizes of K and of V, rounded up.
constexpr int STAGES = 2;
constexpr bool BACKWARD = true, KEY_ROWS = true, WEIGHS_0 = true, WEIGHS_1 = true;
constexpr bool HAS_MASK = true, HAS_DROPOUT = true, HAS_AMAX = true, STORES_DS = false, SPLIT = false;
constexpr bool VECTORS = true;    // Every row is whole, aligned 16-byte vectors.
constexpr int MASK_WIDTH = 1;     // How many of the mask's keys can be read at a time: 1, 2, or 8 of a half type.
constexpr bool FOLDS = false;     // One FMA scales and shifts a score. Its error is small only beside a half type's.
constexpr int FLUSH_TILES = 512;  // How often f32 sums move to f64, or 0 if they are too short to need it.
#define TENSOR_CORES 1
#endif

// The rest of one head's rows, from some row on. What lies outside reads as zeros.
struct Matrix {
    T* data;
    i64 row_stride, column_stride;
    i32 rows, columns;

    INLINE T* at(i32 row, i32 column) const { return data + row * row_stride + column * (VECTORS ? 1 : column_stride); }
    INLINE bool contains(i32 row, i32 column) const { return row < rows && column < columns; }
    INLINE T get(i32 row, i32 column) const { return contains(row, column) ? *at(row, column) : T{}; }
};

struct Strided {
    void* data;
    i64 strides[4];

    INLINE i64 offset(u64 batch, u64 head) const { return batch * strides[0] + head * strides[1]; }

    INLINE Matrix matrix(u64 batch, u64 head, i32 first_row, i32 end_row, i32 columns) const {
        T* start = (T*)data + offset(batch, head) + first_row * strides[2];
        return {start, strides[2], strides[3], end_row - first_row, columns};
    }
};

struct Factor {
    f64 host;
    const f32* device[3];

    INLINE Compute get() const {
        f64 product = host;
        UNROLL_FOR (int at = 0; at < 3; at++)
            if (device[at]) product *= *device[at];
        return product;
    }
};

struct DropoutParams {
    ScalarParam probability;
    u64 host[2];  // The seed and the offset.
    const u64* device[2];
};

// One output of a launch, with its factors before and after the amax.
struct Result {
    Strided tensor;
    Factor factors[2];
    u32* amax;
};

// What the backward pass needs of each query: delta = rowsum(dO * O), and P = factor * exp(s - shift).
struct alignas(16) PlainTerms {
    Compute shift, delta, factor;
};
// Here P = exp2(s * log2(e) - shift).
struct alignas(8) FoldedTerms {
    f32 shift, delta;
    static constexpr f32 factor = 1;
};
typedef Conditional<FOLDS, FoldedTerms, PlainTerms> QueryTerms;

// One query's softmax over a part of the keys. The outputs are not yet divided by the sum.
struct Partial {
    Compute maximum, sum, outputs[SIZE_1];
};

struct Attention {
    Strided q, k, v, mask, o, d_o;
    Result results[2];
    Compute* statistics[2];  // The maxima and inverse sums, or the log-sum-exps alone.
    QueryTerms* terms;       // A tile may read beyond the last query's, and ignores those.
    Compute* ds;             // Packed, for the mask's gradient.
    Partial* partials;
    u32* weights_amax;
    Factor score, dp, delta;
    f64 mask_sign;
    DropoutParams dropout;
    u64 tiles, heads, terms_pitch;
    Divisor row_tiles, row_heads, group, splits;
    i32 queries, keys, sizes[2];
    i64 diagonal, split_keys;
};
