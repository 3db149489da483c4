// dx = rstd * (g - mean(g * x̂) * x̂ - mean(g)), with g = weight * dy, on the tiling of layer.h. Memory-bound.
// Where a parameter is for a column, a block takes the same columns of many rows: it sums their dy * x̂ and dy in
// registers, and loads the next row while it reduces this one. Where it is for a channel, a segment is a channel, and
// the partial sums leave out the weight. Either way a reduction then finishes dw and db.

#include "norm/layer.h"

constexpr bool WRITES = PHASE == NormPhase::Whole || PHASE == NormPhase::Apply;
constexpr bool SUMS_COLUMNS = WRITES && !PER_CHANNEL && (HAS_DW || HAS_DB);
// The next row goes to registers where they have room, and otherwise to L2.
constexpr bool LOADS_NEXT = SUMS_COLUMNS && (ITEMS * WIDTH <= 16 || (TEAM <= WAVE && !HAS_ADDEND));

struct Operands {
    Fragment data;
    Vector<T, WIDTH> dy[ITEMS];
    Compute mean, rstd;

    INLINE void read(const Params& p, const Tile& tile) {
        data.read(p, tile);
        tile.read<DY>(p, p.dy, dy);
        mean = CENTRED ? p.statistics[0].get<Compute>(tile.row) : 0;
        rstd = p.statistics[1].get<Compute>(tile.row);
    }

    static INLINE void prefetch(const Params& p, const Tile& tile) {
        tile.prefetch<X>(p, p.x), tile.prefetch<DY>(p, p.dy);
        if (HAS_ADDEND) tile.prefetch<ADDEND>(p, p.addend);
    }

    INLINE Compute standard(int i, int e) const { return (data.at(i, e) - mean) * rstd; }
};

// A team takes a row, and its work item is that row.
INLINE void merge(const Params& p, u64 row) {
    u64 count = row < p.grid.items ? p.grid.segments.value * p.grid.tiles.value : 0, sample = row;
    u64 first_channel = p.groups.divmod(sample) * p.channels;
    f64 sums[2] = {};
    for (u64 at = threadIdx.x % TEAM; at < count; at += TEAM) {
        u64 segment = at;
        p.grid.tiles.divmod(segment);
        f64 weight = PER_CHANNEL && HAS_WEIGHT ? convert<Compute>(p.weight[first_channel + segment]) : 1;
        UNROLL_FOR (int k = 0; k < 2; k++) sums[k] += weight * ((const Compute*)p.partials[k])[row * count + at];
    }
    UNROLL_FOR (int k = 0; k < 2; k++) {
        f64 mean = team_sum(sums[k]) / p.grid.len;
        if (count > 0 && threadIdx.x % TEAM == 0) p.merged[2 * row + k] = mean;
    }
}

// This thread's terms of the sums of g * x̂ and of g.
INLINE void sum_tile(const Params& p, const Tile& tile, const Operands& own, Compute (&sums)[2]) {
    constexpr bool WEIGHS = HAS_WEIGHT && !PER_CHANNEL;
    UNROLL_FOR (int i = 0; i < ITEMS; i++) {
        if (!tile.has(i)) continue;
        Vector<Compute, WIDTH> weight = {};
        if (WEIGHS) weight = tile.parameters(p, p.weight, i);
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            Compute g = WEIGHS ? widen(own.dy[i].at[e]) * weight.at[e] : widen(own.dy[i].at[e]);
            sums[0] += g * own.standard(i, e);
            sums[1] += g;
        }
    }
}

INLINE void write(const Params& p, const Tile& tile, const Operands& own, const Compute (&means)[2],
                  Compute (&columns)[2][ITEMS * WIDTH]) {
    T* to = tile.start<OUTPUT>(p, p.output);
    UNROLL_FOR (int i = 0; i < ITEMS; i++) {
        if (!tile.has(i)) continue;
        Vector<Compute, WIDTH> weight = {};
        if (HAS_WEIGHT) weight = tile.parameters(p, p.weight, i);
        Vector<T, WIDTH> dx;
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            Compute dy = widen(own.dy[i].at[e]), standard = own.standard(i, e);
            Compute g = HAS_WEIGHT ? dy * weight.at[e] : dy;
            dx.at[e] = convert<T>((g - (standard * means[0] + (CENTRED ? means[1] : 0))) * own.rstd);
            if (SUMS_COLUMNS && HAS_DW) columns[0][i * WIDTH + e] += dy * standard;
            if (SUMS_COLUMNS && HAS_DB) columns[1][i * WIDTH + e] += dy;
        }
        store<WIDTH>(to + tile.position(i), dx);
    }
}

// Adds up the teams' sums for each column. The blocks that share a row fill one row of `to` together.
INLINE void store_columns(const Params& p, u64 block, const Compute (&columns)[ITEMS * WIDTH], const TypedPointer& to) {
    __shared__ Compute shared[TEAMS][TEAM * WIDTH];
    u64 start = p.grid.tiles.divmod(block) * TILE_LEN;
    UNROLL_FOR (int i = 0; i < ITEMS; i++, start += TEAM * WIDTH) {
        __syncthreads();
        UNROLL_FOR (int e = 0; e < WIDTH; e++)
            shared[threadIdx.x / TEAM][threadIdx.x % TEAM * WIDTH + e] = columns[i * WIDTH + e];
        __syncthreads();
        for (u32 column = threadIdx.x; column < TEAM * WIDTH && start + column < p.grid.len; column += THREADS) {
            Compute sum = 0;
            _Pragma("unroll 8") for (int team = 0; team < TEAMS; team++) sum += shared[team][column];
            to.set(block * p.grid.len + start + column, sum);
        }
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    TeamSums team;
    FOR_EACH_BLOCK (block, p.grid.blocks) {
        if constexpr (PHASE == NormPhase::Merge) {
            merge(p, block * TEAMS + threadIdx.x / TEAM);
            continue;
        }
        Compute columns[2][ITEMS * WIDTH] = {};
        Operands own, next;
        if (LOADS_NEXT) own.read(p, Tile(p, block * TEAMS));
        NO_UNROLL_FOR (u64 item = block * TEAMS, step = p.grid.blocks * TEAMS; item < p.grid.items; item += step) {
            Tile tile(p, item);
            if (!LOADS_NEXT) own.read(p, tile);
            if (LOADS_NEXT) next.read(p, Tile(p, item + step));
            else if (SUMS_COLUMNS) Operands::prefetch(p, Tile(p, item + step));
            Compute sums[2] = {};
            if constexpr (PHASE != NormPhase::Apply) {
                sum_tile(p, tile, own, sums), team.add_up<CENTRED || PHASE == NormPhase::Partials ? 2 : 1>(sums);
                if (ITEMS * WIDTH > 16) own.data.repack(), keep_packed(own.dy);
            }
            UNROLL_FOR (int k = 0; k < 2; k++) {
                if (PHASE == NormPhase::Apply) sums[k] = p.merged[2 * tile.row + k];
                if (PHASE == NormPhase::Whole) sums[k] *= 1 / (Compute)p.grid.len;
                if (PHASE == NormPhase::Partials && tile.leads()) ((Compute*)p.partials[k])[tile.item] = sums[k];
            }
            if (WRITES) write(p, tile, own, sums, columns);
            // Otherwise there is a block for every TEAMS work items.
            if (!SUMS_COLUMNS) break;
            if (LOADS_NEXT) own = next;
        }
        if (SUMS_COLUMNS && HAS_DW) store_columns(p, block, columns[0], p.gradients[0]);
        if (SUMS_COLUMNS && HAS_DB) store_columns(p, block, columns[1], p.gradients[1]);
    }
}
