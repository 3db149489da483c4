// Sums up each group of a sheet. Memory bounds it, so each thread has BATCH accesses to each input in flight.
//
// A block merges its threads' totals down each column. If it saw the whole of each group, it CONCLUDES them. If not,
// it leaves partial totals, and a second launch with MERGES does that. The order of merging is fixed.
#pragma once

struct Params {
    Job job;
    Total* partials;
    u64 groups, members, team_bits;
    LoopNest places;
    Sheet sheet;
};

// Gives the thread at level 0 the total of `depth` threads whose numbers are `pitch` apart. The whole block calls it.
INLINE void merge_down(Total& total, u32 level, u32 depth, u32 pitch) {
    __shared__ Total totals[THREADS];
    // Each place is written once and then read once, so one barrier a round is enough.
    for (u32 half = depth / 2; half > 0; half /= 2) {
        if (level >= half && level < 2 * half) totals[threadIdx.x] = total;
        __syncthreads();
        if (level < half) total.merge(totals[threadIdx.x + half * pitch]);
    }
    if (depth > 1) __syncthreads();
}

INLINE void conclude_group(const Params& p, u64 group, const Total& total) {
    conclude(p.job, group, p.places.locate<3>(group), p.members, total);
}

INLINE void merge_partials(const Params& p) {
    u32 team = 1 << p.team_bits, level = threadIdx.x & (team - 1), teams = THREADS >> p.team_bits;
    u64 spread = p.sheet.spread.value, shares = p.sheet.splits * spread;
    FOR_EACH_BLOCK (block, (p.groups + teams - 1) / teams) {
        u64 group = block * teams + (threadIdx.x >> p.team_bits);
        Total total = Total::none();
        for (u64 start = level; group < p.groups && start < shares; start += BATCH * team) {
            Total parts[BATCH];
            UNROLL_FOR (int i = 0; i < BATCH; i++) {
                u64 split = start + i * team;
                bool exists = split < shares;
                u64 place = p.sheet.spread.divmod(split);
                parts[i] = exists ? p.partials[(split * p.groups + group) * spread + place] : Total::none();
            }
            UNROLL_FOR (int i = 0; i < BATCH; i++) total.merge(parts[i]);
        }
        merge_down(total, level, team, 1);
        if (level == 0 && group < p.groups) conclude_group(p, group, total);
    }
}

// Adds N rows, all of which exist: after a branch the compiler would wait for each load before it asks for the next.
// Layout 2 holds a member's index.
template <int N>
INLINE void take(const Params& p, const Seat& seat, const Offsets<3>& top, u32 step, Tally (&tallies)[LANES]) {
    i64 index_step = ACROSS ? 0 : p.sheet.row_nest.strides[0][2] / WIDTH;
    Offsets<3> down[N];
    Packed values[N][INPUTS];
    UNROLL_FOR (int i = 0; i < N; i++) down[i] = p.sheet.down_to(seat.row + (step + i) * seat.depth);
    UNROLL_FOR (int i = 0; i < N; i++) {
        UNROLL_FOR (int k = 0; k < INPUTS; k++) {
            values[i][k] = *(const Packed*)(p.job.inputs[k] + top.of[k] + down[i].of[k]);
        }
    }
    if (step == 0) {
        UNROLL_FOR (int lane = 0; lane < LANES; lane++) {
            tallies[lane].start(element(values[0][0], lane), element(values[N / 2][0], lane),
                                element(values[N - 1][0], lane));
        }
    }
    UNROLL_FOR (int i = 0; i < N; i++) {
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            u64 index = down[i].of[2] + e * index_step;
            tallies[e % LANES].add(element(values[i][0], e), element(values[i][INPUTS - 1], e), index);
        }
    }
}

// Adds a thread's rows to its tallies, and says how many members each got.
INLINE u32 tally_rows(const Params& p, const Seat& seat, const Offsets<3>& top, Tally (&tallies)[LANES]) {
    u64 rows_left = seat.row < p.sheet.rows ? p.sheet.rows - seat.row : 0;
    u32 reach = min_of(rows_left, (u64)p.sheet.steps * seat.depth);
    u32 steps = ((reach + seat.depth - 1) << p.sheet.breadth_bits) / THREADS, step = 0;
    NO_UNROLL_FOR (; step + BATCH <= steps; step += BATCH) take<BATCH>(p, seat, top, step, tallies);
    NO_UNROLL_FOR (; step < steps; step++) take<1>(p, seat, top, step, tallies);
    return steps * (WIDTH / LANES);
}

INLINE void gather(const Params& p) {
    const Sheet& sheet = p.sheet;
    FOR_EACH_BLOCK (block, sheet.tiles.value * sheet.splits) {
        Seat seat(sheet, block);
        bool exists = seat.column < sheet.columns;
        u64 column = exists ? seat.column : 0;
        auto top = sheet.top_of(column);
        Stored firsts[LANES];
        u64 group = column * LANES;
        u32 place_in_group = ACROSS ? sheet.spread.divmod(group) : 0;
        UNROLL_FOR (int lane = 0; lane < LANES; lane++) {
            u32 groups_on = place_in_group + lane;
            firsts[lane] = p.job.inputs[0][top.of[0] + lane - sheet.spread.divmod(groups_on)];
        }
        Tally tallies[LANES];
        u32 count = exists ? tally_rows(p, seat, top, tallies) : 0;
        UNROLL_FOR (int lane = 0; lane < LANES; lane++) {
            Total total = count ? tallies[lane].total(count, firsts[lane]) : Total::none();
            merge_down(total, seat.level, seat.depth, seat.pitch);
            if (seat.level > 0 || !exists) continue;
            if (CONCLUDES) conclude_group(p, column * LANES + lane, total);
            else p.partials[(seat.split * sheet.columns + column) * LANES + lane] = total;
        }
    }
}

// Naming the blocks lets the compiler spend registers on loads in flight.
RESIDENT_KERNEL(p, LANES* INPUTS * sizeof(Compute) > 32 ? 2 : 3) {
    if constexpr (MERGES) merge_partials(p);
    else gather(p);
}
