// y = weight * (x - mean) * rstd + bias, on the tiling of layer.h. Memory-bound. A tile's moments come from the
// corrected two-pass algorithm on its registers, and tiles are merged in f64, so a large mean costs no accuracy.

#include "norm/layer.h"

// Of a tile. Its mean is pivot + correction, and `squares` is about that.
struct Moments {
    f64 count, pivot, correction, squares;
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
INLINE Compute tile_variance(const Tile& tile, Fragment& fragment, TeamSums& team, Standardiser& s) {
    Compute share = 1 / (Compute)max_of(tile.len, 1u), sums[2] = {};
    if constexpr (CENTRED) {
        UNROLL_FOR (int n = 0; n < ITEMS * WIDTH; n++) sums[n % 2] += fragment.at(n / WIDTH, n % WIDTH);
        sums[0] += sums[1], team.add_up<1>(sums);
        s.pivot = sums[0] * share, sums[0] = sums[1] = 0;
        fragment.repack();
    }
    UNROLL_FOR (int i = 0; i < ITEMS; i++) {
        Compute squares = 0, sum = 0;
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            Compute distance = fragment.at(i, e) - s.pivot;
            squares += distance * distance, sum += distance;
        }
        if (tile.has(i)) sums[0] += squares, sums[1] += sum;
    }
    team.add_up<1 + CENTRED>(sums), fragment.repack();
    if constexpr (CENTRED) s.correction = sums[1] * share;
    return sums[0] * share - s.correction * s.correction;
}

// Where a block's tile is among all. Apply goes in reverse order, since Partials left the end of x in L2.
INLINE u64 place_of(const Params& p, u64 block) {
    if (PHASE == NormPhase::Apply) block = p.grid.blocks - 1 - block;
    if (PHASE == NormPhase::Whole || PER_CHANNEL || TEAMS > 1) return block;
    // The rows that share some parameters follow each other, so that those are read from memory once.
    u64 row = p.grid.rows.divmod(block);
    return row * p.grid.tiles.value + block;
}

// A team takes a row, and its work item is that row.
INLINE void merge(const Params& p, u64 row) {
    u64 count = row < p.grid.items ? p.grid.tiles.value : 0;
    const Moments* partials = (const Moments*)p.partials[0] + row * count;
    // Means are taken from the first pivot, so that a large one costs them no digits.
    f64 sum = 0, squares = 0, origin = count ? partials->pivot : 0;
    auto mean_of = [&](const Moments& tile) { return (tile.pivot - origin) + tile.correction; };
    for (u64 at = threadIdx.x % TEAM; at < count; at += TEAM) sum += partials[at].count * mean_of(partials[at]);
    f64 mean = team_sum(sum) / p.grid.len;
    for (u64 at = threadIdx.x % TEAM; at < count; at += TEAM) {
        Moments own = partials[at];
        squares += own.squares + own.count * (mean_of(own) - mean) * (mean_of(own) - mean);
    }
    Compute rstd = reciprocal_deviation(p, team_sum(squares) / p.grid.len), pivot = origin + mean;
    if (count == 0 || threadIdx.x % TEAM != 0) return;
    Standardiser s = {pivot, Compute((origin - pivot) + mean), rstd};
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

RESIDENT_KERNEL(p, BLOCKS) {
    TeamSums team;
    FOR_EACH_BLOCK (block, p.grid.blocks) {
        if constexpr (PHASE == NormPhase::Merge) {
            merge(p, block * TEAMS + threadIdx.x / TEAM);
            continue;
        }
        Tile tile(p, place_of(p, block) * TEAMS);
        Fragment fragment;
        fragment.read(p, tile);
        Standardiser s = {};
        if constexpr (PHASE == NormPhase::Apply) {
            s = ((const Standardiser*)p.merged)[tile.row];
        } else if constexpr (PHASE == NormPhase::Whole) {
            s.rstd = reciprocal_deviation(p, tile_variance(tile, fragment, team, s));
            if (tile.leads()) store_statistics(p, tile.row, s);
        } else {
            f64 variance = tile_variance(tile, fragment, team, s), count = tile.len;
            if (tile.leads()) ((Moments*)p.partials[0])[tile.item] = {count, s.pivot, s.correction, variance * count};
        }
        if constexpr (PHASE != NormPhase::Partials) write(p, tile, fragment, s);
    }
}
