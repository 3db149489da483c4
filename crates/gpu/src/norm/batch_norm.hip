// Batch norm's statistics, on the tiling of reduce_2d.h. Memory-bound. From each channel's sums of moments.h it
// writes the coefficients with which chain.hip computes y or dx.

#include "norm/moments.h"

struct Params {
    Reduce2d reduction;
    Compute* table;
    // The forward pass's table, which gives the activation's input.
    const Compute* forward_table;
    f64 coefficients[4];
    TypedPointer scale, bias;
    // The mean and the inverse standard deviation.
    TypedPointer saved[2];
    // Blended by alpha and beta: the running mean and variance, or the gradients of the scale and bias.
    TypedPointer updated[2];
    f64 alpha, beta, epsilon;
};

// The table's entry means: output = (x - centre) * slope + shift + dy * dy_weight.
INLINE void finalize(const Params& p, u64 channel, const Offsets<3>& offsets, const Moments& total) {
    i64 at = offsets.of[1];
    f64 count = p.reduction.group_len;
    f64 first = convert<f64>(p.reduction.inputs[0][offsets.of[0]]), scale = p.scale.get<f64>(at);
    f64 mean_d = total.sums[0] / count, variance = total.sums[1] / count - mean_d * mean_d;
    variance = variance < 0 ? 0 : variance;
    f64 inv_std = 1 / sqrt(variance + p.epsilon), slope, shift, dy_weight = 0, updates[2];
    if (BACKWARD) {
        if (p.saved[0].address) mean_d = p.saved[0].get<f64>(at) - first, inv_std = p.saved[1].get<f64>(at);
        updates[1] = total.sums[SUMS - 2];
        updates[0] = inv_std * (total.sums[SUMS - 1] - mean_d * updates[1]);
        dy_weight = scale * inv_std;
        slope = -dy_weight * inv_std * updates[0] / count;
        shift = -dy_weight * updates[1] / count;
    } else {
        slope = scale * inv_std;
        shift = p.bias.get<f64>(at);
        updates[0] = first + mean_d;
        updates[1] = variance * count / max_of(count - 1, 1.0);
        p.saved[0].set(at, updates[0]);
        p.saved[1].set(at, inv_std);
    }
    UNROLL_FOR (int i = 0; i < 2; i++) p.updated[i].set(at, updates[i], p.alpha, p.beta);
    // The shift compensates for the rounding of the centre.
    Compute centre = first + mean_d;
    shift += slope * (centre - first - mean_d);
    store<4>(p.table + 4 * channel, {{centre, (Compute)slope, (Compute)shift, (Compute)dy_weight}});
}

RESIDENT_KERNEL(p, MIN_BLOCKS) {
    auto prepare = [&](Accumulator& accumulator, u64 channel) {
        if (ACTIVATION == Activation::Identity) return;
        accumulator.forward = load<4>(p.forward_table + 4 * channel);
        accumulator.coefficients = Coefficients<Compute>::from(p.coefficients);
    };
    reduce_2d<Accumulator>(p.reduction, [&](const auto&... result) { finalize(p, result...); }, prepare);
}
