// Batch norm's totals for fold.hip: the sums of d and d², and for a backward pass of dy and dy·d.
//
// In a total, d is x less its group's first member. In a thread's tally it is x less the median of the first three
// values that the thread saw, which keeps the narrow sums small whatever the mean is and wherever an outlier lies. They
// are moved to the common origin in f64.

#include "tile/common.h"
#include "grouped/sheet.h"
#include "grouped/job.h"

constexpr bool BACKWARD = INPUTS == 2;
constexpr int SUMS = 2 * INPUTS;

// The job's buffers and numbers. The blended pair is the running statistics, or the gradients of the scale and bias.
enum { TABLE, SCALE, BIAS, SAVED_MEAN, SAVED_INVERSE, FIRST_BLENDED, SECOND_BLENDED };
enum { ALPHA, BETA, EPSILON };

struct alignas(16) Total {
    f64 sums[SUMS];

    static INLINE Total none() { return {}; }

    INLINE void merge(const Total& other) {
        UNROLL_FOR (int i = 0; i < SUMS; i++) sums[i] += other.sums[i];
    }
};

struct Tally {
    Compute pivot = 0, sums[SUMS] = {};

    INLINE void start(Compute a, Compute b, Compute c) { pivot = fmax(fmin(a, b), fmin(fmax(a, b), c)); }

    INLINE void add(Compute x, Compute dy, u64) {
        Compute d = x - pivot, terms[4] = {d, d * d, dy, dy * d};
        UNROLL_FOR (int i = 0; i < SUMS; i++) sums[i] += terms[i];
    }

    INLINE Total total(u32 count, Stored first) const {
        f64 shift = (f64)pivot - convert<f64>(first);
        Total moved = {{sums[0] + count * shift, sums[1] + shift * (2.0 * sums[0] + count * shift)}};
        if (BACKWARD) {
            moved.sums[SUMS - 2] = sums[SUMS - 2];
            moved.sums[SUMS - 1] = sums[SUMS - 1] + shift * sums[SUMS - 2];
        }
        return moved;
    }
};

// Writes the group's statistics or gradients, and its entry in the table of pass.hip.
INLINE void conclude(const Job& job, u64 group, const Offsets<3>& places, f64 members, const Total& total) {
    const Floats* buffers = job.buffers;
    i64 at = places.of[1];
    f64 first = convert<f64>(job.inputs[0][places.of[0]]), scale = buffers[SCALE].get<f64>(at);
    f64 past_first = total.sums[0] / members, variance = total.sums[1] / members - past_first * past_first;
    variance = variance < 0 ? 0 : variance;
    f64 inverse = 1 / sqrt(variance + job.numbers[EPSILON]), slope, shift, weight = 0, blended[2];
    if (BACKWARD) {
        if (buffers[SAVED_MEAN].address) {
            past_first = buffers[SAVED_MEAN].get<f64>(at) - first;
            inverse = buffers[SAVED_INVERSE].get<f64>(at);
        }
        blended[1] = total.sums[SUMS - 2];
        blended[0] = inverse * (total.sums[SUMS - 1] - past_first * blended[1]);
        weight = scale * inverse;
        slope = -weight * inverse * blended[0] / members;
        shift = -weight * blended[1] / members;
    } else {
        slope = scale * inverse;
        shift = buffers[BIAS].get<f64>(at);
        blended[0] = first + past_first;
        blended[1] = variance * members / max_of(members - 1, 1.0);
        buffers[SAVED_MEAN].blend(at, blended[0], 1, 0);
        buffers[SAVED_INVERSE].blend(at, inverse, 1, 0);
    }
    UNROLL_FOR (int i = 0; i < 2; i++) {
        buffers[FIRST_BLENDED + i].blend(at, blended[i], job.numbers[ALPHA], job.numbers[BETA]);
    }
    // The shift makes up for what the centre loses to rounding.
    Compute centre = first + past_first;
    shift += slope * (centre - first - past_first);
    store<4>((Compute*)buffers[TABLE].address + 4 * group, {{centre, (Compute)slope, (Compute)shift, (Compute)weight}});
}

#include "grouped/fold.h"
