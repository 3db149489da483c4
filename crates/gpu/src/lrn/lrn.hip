// Local response normalisation, WIDTH neighbouring elements a thread. Each sums its own window, whose loads its
// neighbours share through the caches. Bit d of REACHING says whether dimension d has a window.

#include "tile/common.h"
#include "tile/epilogue.h"

enum Operand { OUTPUT, X, Y, DY, SCALES, OPERANDS };

struct Dimension {
    Divisor len;
    i64 behind, ahead, strides[OPERANDS];
};

struct Params {
    T* operands[OPERANDS];
    f64 alpha, beta, weight, exponent, k;
    u64 pieces;
    Dimension dimensions[5];
};

struct Place {
    i64 offsets[OPERANDS];

    INLINE Vector<T, WIDTH> read(const Params& p, Operand operand) const {
        return load<WIDTH>(p.operands[operand] + offsets[operand]);
    }

    INLINE Place moved(const Dimension& along, i64 steps) const {
        Place next;
        UNROLL_FOR (int at = 0; at < OPERANDS; at++) next.offsets[at] = offsets[at] + steps * along.strides[at];
        return next;
    }
};

// Adds up the window in the dimensions below DIMS.
template <int DIMS>
INLINE void sum_window(const Params& p, const Place& place, const i64 (&position)[RANK], Compute (&sums)[WIDTH]) {
    if constexpr (DIMS == 0 && BACKWARD) {
        auto dy = place.read(p, DY), y = place.read(p, Y), scale = place.read(p, SCALES);
        UNROLL_FOR (int e = 0; e < WIDTH; e++) sums[e] += widen(dy.at[e]) * widen(y.at[e]) / widen(scale.at[e]);
    } else if constexpr (DIMS == 0) {
        auto x = place.read(p, X);
        UNROLL_FOR (int e = 0; e < WIDTH; e++) sums[e] += widen(x.at[e]) * widen(x.at[e]);
    } else if constexpr (REACHING >> (DIMS - 1) & 1) {
        const Dimension& along = p.dimensions[DIMS - 1];
        i64 first = -min_of(along.behind, position[DIMS - 1]);
        i64 last = min_of<i64>(along.ahead, along.len.value - 1 - position[DIMS - 1]);
        for (i64 step = first; step <= last; step++) sum_window<DIMS - 1>(p, place.moved(along, step), position, sums);
    } else {
        sum_window<DIMS - 1>(p, place, position, sums);
    }
}

// The usual exponent takes two roots, which are far cheaper than a power.
INLINE Compute power(Compute scale, Compute exponent) {
    if (exponent != (Compute)-0.75) return pow(scale, exponent);
    Compute root = sqrt(scale);
    return 1 / (root * sqrt(root));
}

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.pieces + THREADS - 1) / THREADS) {
        u64 number = block * THREADS + threadIdx.x;
        if (number >= p.pieces) continue;
        Place place = {};
        i64 position[RANK];
        UNROLL_FOR (int dim = 0; dim < RANK; dim++) {
            position[dim] = dim == RANK - 1 ? number : p.dimensions[dim].len.divmod(number);
            place = place.moved(p.dimensions[dim], position[dim]);
        }
        Compute sums[WIDTH] = {}, results[WIDTH], weight = p.weight;
        sum_window<RANK>(p, place, position, sums);
        Vector<T, WIDTH> x = place.read(p, X), scaled = BACKWARD ? place.read(p, DY) : x, scales;
        if (BACKWARD) scales = place.read(p, SCALES);
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            Compute scale = BACKWARD ? widen(scales.at[e]) : (Compute)p.k + weight * sums[e];
            results[e] = widen(scaled.at[e]) * power(scale, p.exponent);
            if (BACKWARD) results[e] += weight * sums[e] * widen(x.at[e]);
            scales.at[e] = convert<T>(scale);
        }
        if (!BACKWARD && p.operands[SCALES]) store<WIDTH>(p.operands[SCALES] + place.offsets[SCALES], scales);
        T* output = p.operands[OUTPUT] + place.offsets[OUTPUT];
        blend<WIDTH>(output, output, results, p.alpha, p.beta);
    }
}
