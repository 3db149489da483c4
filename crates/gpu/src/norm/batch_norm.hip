// Batch norm's statistics, on the tiling of reduce_2d.h. Memory-bound. For each channel it sums d and d², and in a
// backward pass also dy and dy·d. From those it writes the coefficients with which chain.hip computes y or dx.
//
// d is x less a pivot, which avoids cancellation. A thread's pivot is the median of three of its first values, so its
// f32 sums stay small whatever the mean and any one outlier. They are rebased in f64 to the channel's first element.

#include "reduce/reduce_2d.h"
#include "tile/activation.h"

#ifndef ENTRY                                  // The planner defines this. The value here lets the file parse alone.
constexpr auto ACTIVATION = Activation::Relu;  // What dy goes back through first.
#endif

constexpr bool BACKWARD = INPUTS == 2;
constexpr int SUMS = 2 * INPUTS;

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
