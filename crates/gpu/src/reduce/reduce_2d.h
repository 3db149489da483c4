// The 2-D reduction: reduces each group of a Grid2d, in a fixed order. Memory-bound, so each thread keeps UNROLL loads
// of each input in flight. A block reduces its tile down the columns. If a group spans several tiles or columns, the
// first launch writes partial results and a second merges them.
//
// An operation supplies a thread's accumulator `Acc`, which has:
//   Partial               the wider type in which threads and blocks are merged, with `identity()` and `merge(other)`;
//   start(a, b, c)        samples three of the first values;
//   add(x, y, index)      one element of the first and last inputs, and its offset in layout 2;
//   partial(count, first) the Partial of the `count` elements added. `first` is the group's first element.
#pragma once

#include "reduce/tiling.h"
#include "tile/reduce.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int INPUTS = 1;
constexpr bool SECOND_LAUNCH = false, FINALIZES = true;  // FINALIZES: it writes results, not partials.
#endif

// The minimum blocks per SM. Stating it lets the compiler spend the registers on loads in flight.
constexpr int MIN_BLOCKS = VECTOR_COLUMNS * INPUTS * sizeof(Compute) > 32 ? 2 : 3;

struct Reduce2d {
    const T* inputs[2];
    void* partials;
    u64 groups, group_len, log2_merge_threads;
    LoopNest group_nest;
    Grid2d grid;
};

template <class Partial, class Finalize>
INLINE void merge_partials(const Reduce2d& p, Finalize finalize) {
    u32 threads = 1 << p.log2_merge_threads, rank = threadIdx.x & (threads - 1);
    u32 block_groups = THREADS >> p.log2_merge_threads;
    u64 columns = p.grid.group_columns.value, count = p.grid.row_tiles * columns;
    const Partial* partials = (const Partial*)p.partials;
    FOR_EACH_BLOCK (block, (p.groups + block_groups - 1) / block_groups) {
        u64 group = block * block_groups + (threadIdx.x >> p.log2_merge_threads);
        Partial total = Partial::identity();
        for (u64 start = rank; group < p.groups && start < count; start += UNROLL * threads) {
            Partial loaded[UNROLL];
            UNROLL_FOR (int i = 0; i < UNROLL; i++) {
                u64 tile = start + i * threads;
                bool exists = tile < count;
                u64 column = p.grid.group_columns.divmod(tile);
                loaded[i] = exists ? partials[(tile * p.groups + group) * columns + column] : Partial::identity();
            }
            UNROLL_FOR (int i = 0; i < UNROLL; i++) total.merge(loaded[i]);
        }
        block_reduce<THREADS>(total, rank, threads);
        if (rank == 0 && group < p.groups) finalize(group, p.group_nest.locate<3>(group), total);
    }
}

// Adds N rows, all in bounds: after a branch the compiler would wait for each load before it issues the next.
template <int N, class Acc>
INLINE void add_rows(const Reduce2d& p, const ThreadCoord& at, const Offsets<3>& base, u32 step, Acc* accs) {
    i64 index_step = ROW_MAJOR ? 0 : p.grid.row_nest.strides[0][2] / WIDTH;
    Offsets<3> rows[N];
    Packed x[N][INPUTS];
    UNROLL_FOR (int i = 0; i < N; i++) rows[i] = p.grid.row_offsets(at.row + (step + i) * at.block_rows);
    UNROLL_FOR (int i = 0; i < N; i++) {
        UNROLL_FOR (int k = 0; k < INPUTS; k++) x[i][k] = *(const Packed*)(p.inputs[k] + base.of[k] + rows[i].of[k]);
    }
    if (step == 0) {
        UNROLL_FOR (int c = 0; c < VECTOR_COLUMNS; c++) {
            accs[c].start(unpack(x[0][0], c), unpack(x[N / 2][0], c), unpack(x[N - 1][0], c));
        }
    }
    UNROLL_FOR (int i = 0; i < N; i++) {
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            u64 index = rows[i].of[2] + e * index_step;
            accs[e % VECTOR_COLUMNS].add(unpack(x[i][0], e), unpack(x[i][INPUTS - 1], e), index);
        }
    }
}

// Adds all of a thread's rows, and returns the number of elements that each accumulator got.
template <class Acc>
INLINE u32 add_all_rows(const Reduce2d& p, const ThreadCoord& at, const Offsets<3>& base, Acc* accs) {
    u64 rows_left = at.row < p.grid.rows ? p.grid.rows - at.row : 0;
    u32 span = min_of(rows_left, (u64)p.grid.rows_per_thread * at.block_rows);
    u32 steps = ((span + at.block_rows - 1) << p.grid.log2_block_columns) / THREADS, step = 0;
    NO_UNROLL_FOR (; step + UNROLL <= steps; step += UNROLL) add_rows<UNROLL>(p, at, base, step, accs);
    NO_UNROLL_FOR (; step < steps; step++) add_rows<1>(p, at, base, step, accs);
    return steps * (WIDTH / VECTOR_COLUMNS);
}

// Merges down the block's rows through shared memory, with a thread for each of a vector's columns. `own(c)` is this
// thread's Partial for column `c` of its vector, and `emit` takes a vector's index, such a column and its total.
template <class Partial, class Own, class Emit>
INLINE void merge_rows(const Grid2d& grid, const ThreadCoord& at, Own own, Emit emit) {
    constexpr int CHUNK = min_of(VECTOR_COLUMNS, sizeof(Partial) <= 16 ? 4 : 2);
    // Padded, to avoid bank conflicts between a vector's columns.
    __shared__ Partial staged[CHUNK][THREADS + 2];
    UNROLL_FOR (int first = 0; first < VECTOR_COLUMNS; first += CHUNK) {
        UNROLL_FOR (int c = 0; c < CHUNK; c++) staged[c][threadIdx.x] = own(first + c);
        __syncthreads();
        NO_UNROLL_FOR (u32 item = threadIdx.x; item < CHUNK * at.stride; item += THREADS) {
            u32 c = item % CHUNK, column = item / CHUNK;
            Partial total = staged[c][column];
            for (u32 from = column + at.stride; from < THREADS; from += at.stride) total.merge(staged[c][from]);
            if (at.block_column + column < grid.columns) emit(at.block_column + column, first + c, total);
        }
        __syncthreads();
    }
}

// One thread for each group calls `finalize(group, its offsets in group_nest, its Partial)`. Each accumulator first
// goes to `prepare(accumulator, its group)`.
template <class Acc, class Finalize, class Prepare>
INLINE void reduce_2d(const Reduce2d& p, Finalize finalize, Prepare prepare) {
    typedef typename Acc::Partial Partial;
    if constexpr (SECOND_LAUNCH) return merge_partials<Partial>(p, finalize);
    const Grid2d& grid = p.grid;
    FOR_EACH_BLOCK (block, grid.column_tiles.value * grid.row_tiles) {
        ThreadCoord at(grid, block);
        bool exists = at.column < grid.columns;
        u64 column = exists ? at.column : 0, first_group = column * VECTOR_COLUMNS;
        auto base = grid.column_offsets(column);
        T firsts[VECTOR_COLUMNS];
        Acc accs[VECTOR_COLUMNS];
        u32 column_in_group = ROW_MAJOR ? grid.group_columns.divmod(first_group) : 0;
        UNROLL_FOR (int c = 0; c < VECTOR_COLUMNS; c++) {
            u32 relative = column_in_group + c;
            firsts[c] = p.inputs[0][base.of[0] + c - grid.group_columns.divmod(relative)];
            prepare(accs[c], first_group + relative);
        }
        u32 count = exists ? add_all_rows(p, at, base, accs) : 0;
        auto own = [&](int c) { return count ? accs[c].partial(count, firsts[c]) : Partial::identity(); };
        auto emit = [&](u64 vector, u32 c, const Partial& total) {
            u64 group = vector * VECTOR_COLUMNS + c;
            if (FINALIZES) finalize(group, p.group_nest.locate<3>(group), total);
            else ((Partial*)p.partials)[at.row_tile * grid.columns * VECTOR_COLUMNS + group] = total;
        };
        if constexpr (VECTOR_COLUMNS > 1) {
            merge_rows<Partial>(grid, at, own, emit);
        } else {
            Partial total = own(0);
            block_reduce<THREADS>(total, at.rank, at.block_rows, at.stride);
            if (at.rank == 0 && exists) emit(column, 0, total);
        }
    }
}

template <class Acc, class Finalize>
INLINE void reduce_2d(const Reduce2d& p, Finalize finalize) {
    reduce_2d<Acc>(p, finalize, [](Acc&, u64) {});
}
