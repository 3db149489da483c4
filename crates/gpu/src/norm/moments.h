// The accumulator of reduce_2d.h for the sums of d and d², and in a backward pass also of dy and dy·d.
//
// d is x less a pivot, which avoids cancellation. A thread's pivot is the median of three of its first values, so its
// f32 sums stay small whatever the mean and any one outlier. They are rebased in f64 to the channel's first element.
#pragma once

#include "reduce/reduce_2d.h"
#include "tile/activation.h"

#ifndef ENTRY                                  // The planner defines this. The value here lets the file parse alone.
constexpr auto ACTIVATION = Activation::Relu;  // What dy goes back through first.
#endif

constexpr bool BACKWARD = INPUTS == 2;
constexpr int SUMS = 2 * INPUTS;

struct alignas(16) Moments {
    f64 sums[SUMS];

    static INLINE Moments identity() { return {}; }
    INLINE void merge(const Moments& other) {
        UNROLL_FOR (int i = 0; i < SUMS; i++) sums[i] += other.sums[i];
    }
};

struct Accumulator {
    typedef Moments Partial;
    Compute pivot = 0, sums[SUMS] = {};
    Vector<Compute, 4> forward = {};
    Coefficients<Compute> coefficients = {};

    INLINE void start(Compute a, Compute b, Compute c) { pivot = fmax(fmin(a, b), fmin(fmax(a, b), c)); }

    INLINE void add(Compute x, Compute dy, u64) {
        dy = gradient_at<ACTIVATION>(dy, (x - forward.at[0]) * forward.at[1] + forward.at[2], coefficients);
        Compute d = x - pivot, terms[4] = {d, d * d, dy, dy * d};
        UNROLL_FOR (int i = 0; i < SUMS; i++) sums[i] += terms[i];
    }

    INLINE Moments partial(u32 count, T first) const {
        f64 shift = (f64)pivot - convert<f64>(first);
        Moments rebased = {{sums[0] + count * shift, sums[1] + shift * (2.0 * sums[0] + count * shift)}};
        if (BACKWARD) {
            rebased.sums[SUMS - 2] = sums[SUMS - 2];
            rebased.sums[SUMS - 1] = sums[SUMS - 1] + shift * sums[SUMS - 2];
        }
        return rebased;
    }
};
