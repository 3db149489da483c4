// From a tile's dot products to its weights: P in the forward pass, by the online softmax, and P and dS in the
// backward.
#pragma once

#include "attention/dropout.h"
#include "attention/mask.h"
#include "attention/softmax.h"

// A larger shift must be subtracted before it is scaled, or its rounding could overflow the weight.
constexpr f32 MAX_FOLDED_SHIFT = 1024;

// The running maximum of each of a thread's rows, and the thread's own part of each row's sum.
struct OnlineSoftmax {
    Compute maxima[THREAD_ROWS];
    Conditional<(FLUSH_TILES > 0), f64, Compute> sums[THREAD_ROWS];

    INLINE OnlineSoftmax() {
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) maxima[slot] = -infinity(), sums[slot] = 0;
    }

    // Turns scores, in multiples of a positive `unit`, into weights. `corrections` is for what earlier ones have added
    // up.
    INLINE void step(Compute (&s)[SCORES], Compute unit, Compute (&corrections)[THREAD_ROWS]) {
        // Two chains for each row hide the latency.
        Compute largest[THREAD_ROWS][2], shifts[THREAD_ROWS], parts[THREAD_ROWS][2] = {};
        auto chain = [](int n) { return n / (RUN == 2 ? 1 : BLOCK_ACCS) % 2; };
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) largest[slot][0] = largest[slot][1] = maxima[slot];
        UNROLL_FOR (int n = 0; n < SCORES; n++)
            largest[slot_of(n)][chain(n)] = larger(largest[slot_of(n)][chain(n)], s[n]);
        Compute largest_shift = 0, factor = unit * LOG2_E;
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) {
            Compute maximum = warp_largest<ROW_LANES>(larger(largest[slot][0], largest[slot][1]));
            shifts[slot] = shift_of(maximum);
            corrections[slot] = FOLDS ? exponential_2((maxima[slot] - shifts[slot]) * factor)
                                      : exponential(maxima[slot] - shifts[slot]);
            maxima[slot] = maximum;
            largest_shift = larger(largest_shift, fabs(shifts[slot]));
        }
        if (!FOLDS || largest_shift * factor > MAX_FOLDED_SHIFT) {
            UNROLL_FOR (int n = 0; n < SCORES; n++) s[n] -= shifts[slot_of(n)];
            UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) shifts[slot] = 0;
        }
        UNROLL_FOR (int n = 0; n < SCORES; n++) {
            s[n] = FOLDS ? exponential_2(fma(s[n], factor, -(shifts[slot_of(n)] * factor))) : exponential(s[n]);
            parts[slot_of(n)][chain(n)] += s[n];
        }
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++)
            sums[slot] = sums[slot] * corrections[slot] + (parts[slot][0] + parts[slot][1]);
    }
};

// What a thread keeps from tile to tile, beside its accumulators.
struct Weights {
    Dropout dropout;
    TileMask mask;
    Compute scale, dp_factor, largest_ds = 0;
    Compute result_factors[2];  // All that come before an amax.
    OnlineSoftmax softmax;
    Compute corrections[THREAD_ROWS];
    QueryTerms row_terms[THREAD_ROWS];

    INLINE Weights(const Attention& p)
        : dropout(p.dropout), scale(p.score.get()), dp_factor(p.dp.get() * dropout.gain) {
        UNROLL_FOR (int which = 0; which < 2; which++) {
            const Factor* factors = p.results[which].factors;
            result_factors[which] = factors[0].get() * (HAS_AMAX ? 1 : factors[1].get()) * (which ? dropout.gain : 1);
        }
    }

    // What the softmax's maxima are multiples of.
    INLINE Compute unit() const { return FOLDS && !HAS_MASK && scale > 0 ? scale : 1; }

    INLINE void start(const Attention& p, const Work& work) {
        softmax = {};
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS && BACKWARD && !KEY_ROWS; slot++)
            row_terms[slot] = work.terms(p)[row_of(slot)];
    }

    // From dot products to scores, in multiples of `unit()`. A backward pass that folds the scale leaves them as they
    // are.
    INLINE void score(const Attention& p, const Work& work, Compute (&s)[SCORES]) const {
        if constexpr (HAS_MASK) {
            mask.add_to(p, work, scale, s);
        } else if (!FOLDS || (!BACKWARD && !(scale > 0))) {
            // A plain product could be fused with the shift, which is a rounded one.
            UNROLL_FOR (int n = 0; n < SCORES; n++) s[n] = fma(s[n], scale, Compute(0));
        }
        if (!BACKWARD && work.is_edge(p)) work.hide(p, s, -infinity());
    }

    // `s` becomes P after dropout, and `dp` becomes dS. Both are exactly 0 where a key is hidden from a query.
    INLINE void weigh(const Attention& p, const Work& work, const QueryTerms* column_terms, Compute (&s)[SCORES],
                      Compute (&dp)[SCORES]) {
        Vector<u32, 4> words;
        score(p, work, s);
        if (!BACKWARD) {
            softmax.step(s, unit(), corrections);
            UNROLL_FOR (int n = 0; n < SCORES; n++) s[n] = dropout.keeps(p, work, n, words) ? s[n] : 0;
            return;
        }
        UNROLL_FOR (int n = 0; n < SCORES; n++) {
            QueryTerms of = KEY_ROWS ? (column_terms + thread_column())[column_step(n)] : row_terms[slot_of(n)];
            Compute weight = FOLDS ? exponential_2(fma(s[n], Compute(scale * LOG2_E), -(Compute)of.shift))
                                   : exponential(s[n] - of.shift) * of.factor;
            bool is_masked = HAS_MASK && s[n] == -infinity(), is_kept = dropout.keeps(p, work, n, words);
            if (WEIGHS_0) dp[n] = is_masked ? 0 : weight * ((is_kept ? dp[n] : 0) * dp_factor - of.delta);
            s[n] = is_masked || !is_kept ? 0 : weight;
        }
        if (work.is_edge(p)) {
            if (WEIGHS_0) work.hide(p, dp, 0);
            if (WEIGHS_1) work.hide(p, s, 0);
        }
        UNROLL_FOR (int n = 0; n < SCORES && HAS_AMAX && !KEY_ROWS; n++)
            largest_ds = larger_magnitude(largest_ds, dp[n]);
        if (STORES_DS) store_ds(p, work, dp);
    }

    static INLINE void store_ds(const Attention& p, const Work& work, const Compute (&ds)[SCORES]) {
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) {
            i32 query = work.row + row_of(slot), start = work.column + thread_column();
            Compute* to = p.ds + (work.head_in_batch(p) * p.queries + query) * p.keys + start;
            i32 end = query < work.end_row(p) ? p.keys - start : 0;
            UNROLL_FOR (int n = 0; n < SCORES; n++)
                if (slot_of(n) == slot && column_step(n) < end) to[column_step(n)] = ds[n];
        }
    }
};
