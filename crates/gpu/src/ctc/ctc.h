// What CTC's kernels share: their parameters, and the extended-range probabilities of ops/ctc.rs.
//
// A sample with L labels has L + 1 pairs of states: pair j is blank j and then label j. The last has no label.
#pragma once

#include "tile/reduce.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f32;
using Compute = f32;
constexpr int THREADS = 256;
constexpr int TEAM = 32;  // The threads that share a row of the tensors.
#endif

// An invalid sample has no steps and no labels.
struct alignas(16) Sample {
    u64 first_label;
    u32 labels, steps;
};

// One of a sample's labels, in the order of their classes.
struct alignas(8) SortedLabel {
    u32 position;
    // How many of its class go before it, and whether none follows.
    u32 earlier : 31, is_last : 1;
};

// The probabilities of arriving at a pair's states at one step, before that step's emission.
struct alignas(16) Pair {
    f64 blank, label;
};

struct Params {
    const T* x;
    T *gradients, *losses;
    const i32 *labels, *label_lens, *step_lens;
    Sample* samples;
    // Each sample's probability, or NaN where it has no gradient.
    f64* totals;
    SortedLabel* sorted;
    // For each sample and step, the probability of each label and then that of the blank.
    f64* emissions;
    // The forward lattices, and then the backward ones, whose steps and states are in reverse order.
    Pair* lattices;
    u64 steps, batch, classes, blank, label_count, applies_softmax;
    // The most labels of a sample, plus 1.
    u64 pitch;
    u64 x_strides[3], gradient_strides[3];
};

// Packed probabilities. Sums of any number of the first stay finite.
constexpr f64 ZERO = -1e200, ONE = 0;

INLINE f64 not_a_number() { return bit_cast<f64>(0x7ff8ull << 48); }

// For a whole exponent. Below the normal range it gives 0.
INLINE f64 power_of_two(f64 exponent) {
    constexpr f64 MAGIC = 0x1.8p52 + 1023;
    return bit_cast<f64>(bit_cast<u64>(fmin(fmax(exponent, -1023.0), 1023.0) + MAGIC) << 52);
}

// mantissa * 2^exponent, with a mantissa of at least 1 and a whole exponent.
struct alignas(16) Extended {
    f64 mantissa, exponent;

    static INLINE Extended unpack(f64 packed) { return {packed - floor(packed) + 1, floor(packed)}; }
    // The mantissa must be below 2.
    INLINE f64 pack() const { return exponent + (mantissa - 1); }
    INLINE f64 plain() const { return mantissa * power_of_two(exponent); }

    INLINE Extended normalized() const {
        int shift = (int)(bit_cast<u64>(mantissa) >> 52) - 1023;
        return {mantissa * bit_cast<f64>((u64)(1023 - shift) << 52), exponent + shift};
    }

    INLINE Extended operator*(Extended other) const { return {mantissa * other.mantissa, exponent + other.exponent}; }

    INLINE Extended operator+(Extended other) const {
        Extended high = either(exponent > other.exponent, *this, other),
                 low = either(exponent > other.exponent, other, *this);
        return {high.mantissa + low.mantissa * power_of_two(low.exponent - high.exponent), high.exponent};
    }

    static INLINE Extended either(bool is_first, Extended first, Extended second) {
        return {is_first ? first.mantissa : second.mantissa, is_first ? first.exponent : second.exponent};
    }
};

// A team's row of the tensors. Every team of a block takes part in its barriers, so one without a row has no classes.
struct Row {
    u64 sample, step, classes;
    Sample own;
    u32 rank;

    INLINE Row(const Params& p, u64 block) {
        u64 index = block * (THREADS / TEAM) + threadIdx.x / TEAM;
        step = index / p.batch, sample = index - step * p.batch, rank = threadIdx.x % TEAM;
        own = p.samples[sample];
        classes = step < own.steps ? p.classes : 0;
    }

    // Clamped, since a caller's outputs may overwrite labels that have been checked.
    INLINE u64 label(const Params& p, u32 at) const {
        return min_of<u64>(p.labels[own.first_label + at], p.classes - 1);
    }

    static INLINE u64 blocks(const Params& p) { return (p.steps * p.batch + THREADS / TEAM - 1) / (THREADS / TEAM); }
    INLINE u64 offset(const u64 (&strides)[3]) const { return step * strides[0] + sample * strides[1]; }
    INLINE f64* emissions(const Params& p) const { return p.emissions + (sample * p.steps + step) * p.pitch; }
};
