// y = weight * (x - mean) * rstd + bias, on the tiling of layer.h. Memory-bound. A tile's moments come from the
// corrected two-pass algorithm on its registers, and tiles are merged in f64, so a large mean costs no accuracy.

#include "norm/layer.h"

// Of a tile or a row. `squares` is about the mean.
struct Moments {
    f64 count, mean, squares;
};

// (x - pivot - correction) * rstd is the standardised x.
struct Standardiser {
    Compute pivot, correction, rstd;
};

INLINE Compute reciprocal_deviation(const Params& p, Compute variance) {
    return 1 / sqrt((variance < 0 ? 0 : variance) + (Compute)p.epsilon);
}

INLINE void store_statistics(const Params& p, u64 row, const Standardiser& s) {
    p.statistics[0].set(row, (f64)s.pivot + s.correction);
    p.statistics[1].set(row, s.rstd);
}

// Sets the pivot and the correction, and returns the variance.
INLINE Compute tile_variance(const Tile& tile, const Fragment& fragment, Standardiser& s) {
    Compute share = 1 / (Compute)max_of(tile.len, 1u), sum = 0, squares = 0;
    if constexpr (CENTRED) {
        UNROLL_FOR (int n = 0; n < ITEMS * WIDTH; n++) sum += fragment.at(n / WIDTH, n % WIDTH);
        s.pivot = team_sum(sum) * share;
        sum = 0;
    }
    UNROLL_FOR (int n = 0; n < ITEMS * WIDTH; n++) {
        Compute distance = tile.has(n / WIDTH) ? fragment.at(n / WIDTH, n % WIDTH) - s.pivot : 0;
        sum += distance;
        squares += distance * distance;
    }
    if constexpr (CENTRED) s.correction = team_sum(sum) * share;
    return team_sum(squares) * share - s.correction * s.correction;
}

// A team takes a row, and its work item is that row.
INLINE void merge(const Params& p, u64 row) {
    u64 count = row < p.grid.items ? p.grid.tiles.value : 0;
    const Moments* partials = (const Moments*)p.partials[0] + row * count;
    f64 sum = 0, squares = 0;
    for (u64 at = threadIdx.x % TEAM; at < count; at += TEAM) sum += partials[at].count * partials[at].mean;
    f64 mean = team_sum(sum) / p.grid.len;
    for (u64 at = threadIdx.x % TEAM; at < count; at += TEAM) {
        Moments own = partials[at];
        squares += own.squares + own.count * (own.mean - mean) * (own.mean - mean);
    }
    Compute rstd = reciprocal_deviation(p, team_sum(squares) / p.grid.len), pivot = mean;
    if (count == 0 || threadIdx.x % TEAM != 0) return;
    Standardiser s = {pivot, Compute(mean - pivot), rstd};
    ((Standardiser*)p.merged)[row] = s;
    store_statistics(p, row, s);
}

INLINE void write(const Params& p, const Tile& tile, const Fragment& fragment, const Standardiser& s) {
    T* to = tile.start<OUTPUT>(p, p.output);
    Compute shift = -s.correction * s.rstd;
    UNROLL_FOR (int i = 0; i < ITEMS; i++) {
        Vector<Compute, WIDTH> weight = {}, bias = {};
        if (HAS_WEIGHT) weight = tile.parameters(p, p.weight, i);
        if (HAS_BIAS) bias = tile.parameters(p, p.bias, i);
        Vector<T, WIDTH> y;
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            Compute standard = CENTRED ? (fragment.at(i, e) - s.pivot) * s.rstd + shift : fragment.at(i, e) * s.rstd;
            y.at[e] = convert<T>(HAS_WEIGHT ? standard * weight.at[e] + bias.at[e] : standard);
        }
        if (tile.has(i)) store<WIDTH>(to + tile.position(i), y);
    }
}

KERNEL(p) {
    FOR_EACH_BLOCK (block, p.grid.blocks) {
        if constexpr (PHASE == NormPhase::Merge) {
            merge(p, block * TEAMS + threadIdx.x / TEAM);
            continue;
        }
        // Apply goes in reverse order, since Partials left the end of x in L2.
        Tile tile(p.grid, (PHASE == NormPhase::Apply ? p.grid.blocks - 1 - block : block) * TEAMS);
        Fragment fragment;
        fragment.read(p, tile);
        Standardiser s = {};
        if constexpr (PHASE == NormPhase::Apply) {
            s = ((const Standardiser*)p.merged)[tile.row];
        } else if constexpr (PHASE == NormPhase::Whole) {
            s.rstd = reciprocal_deviation(p, tile_variance(tile, fragment, s));
            if (tile.leads()) store_statistics(p, tile.row, s);
        } else {
            f64 variance = tile_variance(tile, fragment, s), count = tile.len;
            if (tile.leads())
                ((Moments*)p.partials[0])[tile.item] = {count, (f64)s.pivot + s.correction, variance * count};
        }
        if constexpr (PHASE != NormPhase::Partials) write(p, tile, fragment, s);
    }
}
