// Sums up each group of a sheet. Memory bounds it, so each thread has BATCH accesses to each input in flight.
//
// A block merges its threads' totals down each column. If it saw the whole of each group, it CONCLUDES them. If not,
// it leaves partial totals, and a second launch with MERGES does that. The order of merging is fixed.

struct Params {
    Job job;
    Total* partials;
    u64 groups, members, team_bits;
    Nest places;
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
    FOR_EACH_BLOCK(block, (p.groups + teams - 1) / teams) {
        u64 group = block * teams + (threadIdx.x >> p.team_bits);
        Total total = Total::none();
        for (u64 start = level; group < p.groups && start < shares; start += BATCH * team) {
            Total parts[BATCH];
            UNROLL for (int i = 0; i < BATCH; i++) {
                u64 split = start + i * team;
                bool exists = split < shares;
                u64 place = p.sheet.spread.split(split);
                parts[i] = exists ? p.partials[(split * p.groups + group) * spread + place] : Total::none();
            }
            UNROLL for (int i = 0; i < BATCH; i++) total.merge(parts[i]);
        }
        merge_down(total, level, team, 1);
        if (level == 0 && group < p.groups) conclude_group(p, group, total);
    }
}

// Adds a thread's rows to its tallies, and says how many members each got. Layout 2 holds a member's index.
INLINE u32 tally_rows(const Params& p, const Seat& seat, const Offsets<3>& top, Tally (&tallies)[LANES]) {
    const Sheet& sheet = p.sheet;
    i64 index_step = ACROSS ? 0 : sheet.row_nest.strides[0][2] / WIDTH;
    u32 count = 0;
    _Pragma("unroll 1") for (u32 step = 0; step < sheet.steps; step += BATCH) {
        u64 row = seat.row + step * seat.depth, indices[BATCH];
        if (row >= sheet.rows) break;
        Vector<Stored, WIDTH> values[BATCH][INPUTS];
        UNROLL for (int i = 0; i < BATCH; i++) {
            // A row past the end repeats the last, so that no branch parts the loads.
            auto at = sheet.row_nest.locate<3, MAX_RANK>(smaller(row + i * seat.depth, sheet.rows - 1));
            UNROLL for (int k = 0; k < INPUTS; k++) values[i][k] = load<WIDTH>(p.job.inputs[k] + top.of[k] + at.of[k]);
            indices[i] = at.of[2];
        }
        if (step == 0) {
            UNROLL for (int lane = 0; lane < LANES; lane++) tallies[lane].start(convert<Compute>(values[0][0].at[lane]));
        }
        UNROLL for (int i = 0; i < BATCH; i++) {
            if (row + i * seat.depth >= sheet.rows) break;
            count += WIDTH / LANES;
            UNROLL for (int e = 0; e < WIDTH; e++) {
                Compute first = convert<Compute>(values[i][0].at[e]), second = convert<Compute>(values[i][INPUTS - 1].at[e]);
                tallies[e % LANES].add(first, second, indices[i] + e * index_step);
            }
        }
    }
    return count;
}

INLINE void gather(const Params& p) {
    const Sheet& sheet = p.sheet;
    FOR_EACH_BLOCK(block, sheet.tiles.value * sheet.splits) {
        Seat seat(sheet, block);
        bool exists = seat.column < sheet.columns;
        u64 column = exists ? seat.column : 0;
        auto top = sheet.column_nest.locate<3, MAX_RANK>(column);
        Stored firsts[LANES];
        UNROLL for (int lane = 0; lane < LANES; lane++) {
            u64 group = column * LANES + lane;
            firsts[lane] = p.job.inputs[0][top.of[0] + lane - (ACROSS ? (i64)sheet.spread.split(group) : 0)];
        }
        Tally tallies[LANES];
        u32 count = exists ? tally_rows(p, seat, top, tallies) : 0;
        UNROLL for (int lane = 0; lane < LANES; lane++) {
            Total total = count ? tallies[lane].total(count, firsts[lane]) : Total::none();
            merge_down(total, seat.level, seat.depth, seat.pitch);
            if (seat.level > 0 || !exists) continue;
            if (CONCLUDES) conclude_group(p, column * LANES + lane, total);
            else p.partials[(seat.split * sheet.columns + column) * LANES + lane] = total;
        }
    }
}

KERNEL(p) {
    if constexpr (MERGES) merge_partials(p);
    else gather(p);
}
