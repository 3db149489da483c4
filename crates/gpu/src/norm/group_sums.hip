// The sums of moments.h for each channel of each sample, on the tiling of reduce_2d.h. Memory-bound.

#include "norm/moments.h"

struct Params {
    Reduce2d reduction;
    f64 (*channels)[5];  // A channel's first element, and then its sums.
};

RESIDENT_KERNEL(p, MIN_BLOCKS) {
    reduce_2d<Accumulator>(p.reduction, [&](u64, const Offsets<3>& offsets, const Moments& total) {
        f64* channel = p.channels[offsets.of[1]];
        channel[0] = convert<f64>(p.reduction.inputs[0][offsets.of[0]]);
        UNROLL_FOR (int i = 0; i < SUMS; i++) channel[1 + i] = total.sums[i];
    });
}
