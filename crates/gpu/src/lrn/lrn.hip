// Local response normalisation: y = x * scale^exponent, where scale = k + weight * (the sum of x² over a window), and
// its gradient. A thread computes WIDTH neighbouring elements and sums its own window. Memory-bound, since overlapping
// windows hit in the caches.

#include "tile/epilogue.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f32;
using Compute = f32;
constexpr int THREADS = 256, WIDTH = 4, RANK = 4;
constexpr int WINDOWED = 0b100;  // Bit d is set if the window extends along dimension d, innermost first.
constexpr bool BACKWARD = false;
#endif

enum Operand { OUTPUT, X, Y, DY, SCALES, OPERANDS };

struct Dimension {
    Divisor len;
    // How far the window extends backwards and forwards.
    i64 reach[2], strides[OPERANDS];
};

struct Params {
    T* operands[OPERANDS];
    f64 alpha, beta, weight, exponent, k;
    u64 vectors;
    Dimension dimensions[5];
};

// One element's offset in every operand.
struct Cursor {
    i64 offsets[OPERANDS];

    INLINE Vector<T, WIDTH> read(const Params& p, Operand operand) const {
        return load<WIDTH>(p.operands[operand] + offsets[operand]);
    }

    INLINE Cursor advanced(const Dimension& along, i64 steps) const {
        Cursor next;
        UNROLL_FOR (int at = 0; at < OPERANDS; at++) next.offsets[at] = offsets[at] + steps * along.strides[at];
        return next;
    }
};

// Adds up the window in the dimensions below DIMS.
template <int DIMS>
INLINE void sum_window(const Params& p, const Cursor& cursor, const i64 (&position)[RANK], Compute (&sums)[WIDTH]) {
    if constexpr (DIMS == 0 && BACKWARD) {
        auto dy = cursor.read(p, DY), y = cursor.read(p, Y), scale = cursor.read(p, SCALES);
        UNROLL_FOR (int e = 0; e < WIDTH; e++) sums[e] += widen(dy.at[e]) * widen(y.at[e]) / widen(scale.at[e]);
    } else if constexpr (DIMS == 0) {
        auto x = cursor.read(p, X);
        UNROLL_FOR (int e = 0; e < WIDTH; e++) sums[e] += widen(x.at[e]) * widen(x.at[e]);
    } else if constexpr (WINDOWED >> (DIMS - 1) & 1) {
        const Dimension& along = p.dimensions[DIMS - 1];
        i64 first = -min_of(along.reach[0], position[DIMS - 1]);
        i64 last = min_of<i64>(along.reach[1], along.len.value - 1 - position[DIMS - 1]);
        for (i64 step = first; step <= last; step++)
            sum_window<DIMS - 1>(p, cursor.advanced(along, step), position, sums);
    } else {
        sum_window<DIMS - 1>(p, cursor, position, sums);
    }
}

// AlexNet's exponent of -0.75 takes two square roots, which are far cheaper than pow.
INLINE Compute power(Compute scale, Compute exponent) {
    if (exponent != (Compute)-0.75) return pow(scale, exponent);
    Compute root = sqrt(scale);
    return 1 / (root * sqrt(root));
}

KERNEL(p) {
    FOR_EACH_THREAD (index, p.vectors) {
        Cursor cursor = {};
        i64 position[RANK];
        UNROLL_FOR (int dim = 0; dim < RANK; dim++) {
            position[dim] = dim == RANK - 1 ? index : p.dimensions[dim].len.divmod(index);
            cursor = cursor.advanced(p.dimensions[dim], position[dim]);
        }
        Compute sums[WIDTH] = {}, results[WIDTH], weight = p.weight;
        sum_window<RANK>(p, cursor, position, sums);
        Vector<T, WIDTH> x = cursor.read(p, X), scaled = BACKWARD ? cursor.read(p, DY) : x, scales;
        if (BACKWARD) scales = cursor.read(p, SCALES);
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            Compute scale = BACKWARD ? widen(scales.at[e]) : (Compute)p.k + weight * sums[e];
            results[e] = widen(scaled.at[e]) * power(scale, p.exponent);
            if (BACKWARD) results[e] += weight * sums[e] * widen(x.at[e]);
            scales.at[e] = convert<T>(scale);
        }
        if (!BACKWARD && p.operands[SCALES]) store<WIDTH>(p.operands[SCALES] + cursor.offsets[SCALES], scales);
        T* output = p.operands[OUTPUT] + cursor.offsets[OUTPUT];
        blend<WIDTH>(output, output, results, p.alpha, p.beta);
    }
}
