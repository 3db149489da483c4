// A forward softmax that keeps the first tile's maxima as its shifts, since any shift gives the same result while no
// weight overflows. That saves finding new maxima and correcting the accumulators.
#pragma once

#include "attention/hopper/stages.h"
#include "attention/weights.h"

class LazySoftmax {
    // A half type holds it, and the accumulators lose little of their range.
    static constexpr f32 MAX_WEIGHT = 0x1p14f;
    // After one tile has been weighed in vain, the rest of its work item takes the usual steps.
    bool is_lazy = false;

    // It returns false in the whole warp, with the softmax unchanged, if a weight may be too large.
    static INLINE bool try_step(OnlineSoftmax& softmax, const f32 (&s)[SCORES], f32 factor, u32 (&pairs)[SCORES / 2]) {
        f32 parts[THREAD_ROWS][2] = {};
        UNROLL_FOR (int n = 0; n < SCORES; n += 2) {
            f32 pair[2];
            UNROLL_FOR (int e = 0; e < 2; e++) {
                pair[e] = exponential_2(fma(s[n + e], factor, -(softmax.maxima[slot_of(n)] * factor)));
                parts[slot_of(n)][e] += pair[e];
            }
            pairs[n / 2] = pack_pair<Half>(pair[0], pair[1]);
        }
        bool fits = true;
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++)
            fits &= (parts[slot][0] + parts[slot][1] <= MAX_WEIGHT) &
                    (fabsf(softmax.maxima[slot]) * factor <= MAX_FOLDED_SHIFT);
        if (warp_any(!fits)) return false;
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) softmax.sums[slot] += parts[slot][0] + parts[slot][1];
        return true;
    }

public:
    // From dot products to packed weights. It returns whether the accumulators need `weights.corrections`.
    INLINE bool weigh(const Attention& p, const Cursor& at, Weights& weights, f32 (&s)[SCORES],
                      u32 (&pairs)[SCORES / 2]) {
        weights.score(p, at.work, s);
        if (is_lazy && !at.is_first && try_step(weights.softmax, s, weights.unit() * LOG2_E, pairs)) return false;
        weights.softmax.step(s, weights.unit(), weights.corrections);
        UNROLL_FOR (int n = 0; n < SCORES; n += 2) pairs[n / 2] = pack_pair<Half>(s[n], s[n + 1]);
        is_lazy = at.is_first;
        return !at.is_first;
    }
};
