// From the sums of group_sums.hip, TEAM threads find a group's statistics, and write the coefficients with which
// chain.hip computes y or dx for each of its channels. Its data is small, so latency bounds it.

#include "tile/reduce.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using Compute = f32;
constexpr int THREADS = 256, TEAM = 32;
constexpr bool BACKWARD = false;
#endif

struct Params {
    const f64 (*sums)[5];
    Compute* table;
    f64* terms[2];  // The sums of dy * x̂ and of dy, for each sample and channel. They may be null.
    TypedPointer weight, bias, statistics[2];
    u64 rows, channels, spatial, table_strides[2];
    Divisor groups;
    f64 epsilon;
};

enum { FIRST, D, D_SQUARED, DY, DY_D };

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.rows * TEAM + THREADS - 1) / THREADS) {
        u64 row = block * (THREADS / TEAM) + threadIdx.x / TEAM, count = row < p.rows ? p.channels : 0;
        u64 sample = row, first_channel = p.groups.divmod(sample) * p.channels;
        auto sums = p.sums + row * p.channels;
        auto weight = [&](u64 c) { return p.weight.address ? p.weight.get<f64>(first_channel + c) : 1; };
        // Over the group's elements. The whole block must call it.
        auto average = [&](auto term) {
            f64 total = 0;
            for (u64 c = threadIdx.x % TEAM; c < count; c += TEAM) total += term(c);
            return block_all_reduce<ReduceOp::Sum, THREADS, TEAM, false>(total) / (p.channels * p.spatial);
        };

        f64 mean = 0, rstd = 0, slope = 0, shift = 0;
        auto product = [&](u64 c) { return rstd * (sums[c][DY_D] + (sums[c][FIRST] - mean) * sums[c][DY]); };
        if constexpr (BACKWARD) {
            if (count > 0) mean = p.statistics[0].get<f64>(row), rstd = p.statistics[1].get<f64>(row);
            slope = -rstd * rstd * average([&](u64 c) { return weight(c) * product(c); });
            shift = -rstd * average([&](u64 c) { return weight(c) * sums[c][DY]; });
        } else {
            mean = average([&](u64 c) { return sums[c][FIRST] * p.spatial + sums[c][D]; });
            f64 variance = average([&](u64 c) {
                f64 distance = sums[c][FIRST] - mean;
                return sums[c][D_SQUARED] + distance * (2 * sums[c][D] + p.spatial * distance);
            });
            rstd = 1 / sqrt((variance < 0 ? 0 : variance) + p.epsilon);
            if (count > 0 && threadIdx.x % TEAM == 0) p.statistics[0].set(row, mean), p.statistics[1].set(row, rstd);
        }

        for (u64 c = threadIdx.x % TEAM; c < count; c += TEAM) {
            if (!BACKWARD) slope = rstd * weight(c), shift = p.bias.address ? p.bias.get<f64>(first_channel + c) : 0;
            if (p.terms[0]) p.terms[0][row * p.channels + c] = product(c);
            if (p.terms[1]) p.terms[1][row * p.channels + c] = sums[c][DY];
            // The shift compensates for the rounding of the centre.
            Compute centre = mean, dy_weight = BACKWARD ? rstd * weight(c) : 0;
            Compute* entry = p.table + 4 * (sample * p.table_strides[0] + (first_channel + c) * p.table_strides[1]);
            store<4>(entry, {{centre, (Compute)slope, Compute(shift + slope * (centre - mean)), dy_weight}});
        }
    }
}
