// Row softmax, log-softmax, their gradients, and the row mean. Memory-bound, so a row is read only once if possible.
//
// ROW_THREADS threads share a row, and each keeps VECTORS vectors of it in registers. Together those are a chunk.
// - STAGED: for short unaligned rows, a block copies many rows to shared memory and back with full vectors.
// - PEELED: a longer unaligned row has the elements outside its aligned vectors handled one by one.
// - ONLINE: a row of several chunks is read twice, for its running maximum and sum (online softmax) and then for the
//   results. If rows are few, each is split over several blocks and takes two launches.

#include "tile/epilogue.h"
#include "tile/reduce.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f32;
using Compute = f32;
constexpr auto OP = SoftmaxOp::Softmax;
constexpr int THREADS = 256, ROW_THREADS = 64, WIDTH = 4, VECTORS = 4, ITERATIONS = 1;
constexpr int ROW_RANK = 1, COLUMN_RANK = 1;  // Upper bounds on the loops of the two nests.
constexpr bool INTERLEAVED = false;           // A vector spans WIDTH neighbouring rows, as in a softmax over C of NCHW.
constexpr bool DENSE = true;                  // A row's elements are contiguous.
constexpr bool STAGED = false, PEELED = false, ONLINE = false;
#endif

constexpr bool EXPONENTIATES = OP == SoftmaxOp::Softmax || OP == SoftmaxOp::Log;
constexpr int INPUTS = OP == SoftmaxOp::Gradient || OP == SoftmaxOp::LogGradient ? 2 : 1;
constexpr int BLOCK_ROWS = THREADS / ROW_THREADS, VECTOR_ROWS = INTERLEAVED ? WIDTH : 1;

// The initial maximum is finite, so that a chunk of nothing but -inf sums to 0 and not NaN.
constexpr Compute LOWEST = sizeof(Compute) == 4 ? (Compute)-0x1.fffffep127 : (Compute)-0x1.fffffffffffffp1023;

// A row's running statistics. Forward, `sum` is that of exp(x - maximum).
struct Stats {
    Compute maximum, sum;
};

enum Phase : u64 { UNSPLIT, WRITE_PARTIALS, MERGE_PARTIALS };

struct Params {
    T* output;
    const T* inputs[2];
    Stats* partials;
    f64 alpha, beta;
    Phase phase;
    u64 blocks, rows, row_len, vectors, chunks_per_split;
    Divisor splits;
    LoopNest row_nest, column_nest;
};

INLINE Compute exponential(Compute x) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(T) == 2) {
        f32 y;
        asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"((f32)x * 1.44269504f));
        return y;
    }
#endif
    return exp(x);
}

template <ReduceOp REDUCE>
INLINE Compute reduce_row(Compute value) {
    return block_all_reduce<REDUCE, THREADS, ROW_THREADS, INTERLEAVED>(value);
}

INLINE u32 rank_in_row() { return INTERLEAVED ? threadIdx.x / BLOCK_ROWS : threadIdx.x % ROW_THREADS; }

// Where one row's vectors are. The old values that beta scales are at `old`.
struct Row {
    T* output;
    const T* inputs[2];
    bool exists;
    u64 vectors;
    const T* old = output;
    // The number of elements before the first aligned vector.
    i32 head;

    INLINE void peel(const Params& p) {
        head = -((u64)inputs[0] / sizeof(T)) % WIDTH;
        vectors = (p.row_len - head) / WIDTH;
        inputs[0] += head, inputs[1] += head;
        if (OP != SoftmaxOp::Mean) old = output += head;
    }
};

// One thread's part of a row, in registers: COUNT vectors of N elements, ROW_THREADS vectors apart. In a backward pass
// x() is the forward output. `r` selects one of the VECTOR_ROWS rows that a vector spans.
template <int N, int COUNT>
struct Fragment {
    Vector<T, N> values[INPUTS][COUNT];
    i64 first;
    // The row's vectors from `first` on, capped at one chunk.
    i32 remaining;

    INLINE bool has(int i) const { return i * ROW_THREADS < remaining; }
    // A branch pays only where whole warps may be idle.
    INLINE bool skips(int i) const { return ONLINE && !has(i); }

    // The offset from vector i - 1 to vector i, or from the row to vector 0. Advancing one pointer saves registers.
    INLINE i64 step(const Params& p, int i, int operand) const {
        if (DENSE) return (i ? ROW_THREADS : first) * N;
        if (COLUMN_RANK == 1) return (i ? ROW_THREADS : first) * p.column_nest.strides[0][operand];
        auto offset = [&](int i) { return p.column_nest.locate<3, COLUMN_RANK>(first + i * ROW_THREADS).of[operand]; };
        return offset(i) - (i ? offset(i - 1) : 0);
    }

    INLINE Fragment(const Params& p, const Row& row, i64 first, i32 remaining)
        : first(first), remaining(row.exists ? remaining : 0) {
        T fallback = convert<T>(EXPONENTIATES ? -infinity() : 0.0f);
        const T* from[2] = {row.inputs[0], row.inputs[1]};
        UNROLL_FOR (int i = 0; i < COUNT; i++) {
            UNROLL_FOR (int at = 0; at < INPUTS; at++) {
                values[at][i] = load_or<N>(from[at] += step(p, i, at + 1), has(i), fallback);
            }
        }
    }

    INLINE Compute x(int i, int e) const { return widen(values[0][i].at[e]); }
    INLINE Compute dy(int i, int e) const { return widen(values[INPUTS - 1][i].at[e]); }

    INLINE Compute maximum(int r, Compute highest) const {
        UNROLL_FOR (int i = 0; i < COUNT; i++) {
            UNROLL_FOR (int e = r; e < N; e += VECTOR_ROWS) highest = fmax(highest, x(i, e));
        }
        return highest;
    }

    INLINE Compute sum(int r, Compute maximum) const {
        Compute sum = 0;
        UNROLL_FOR (int i = 0; i < COUNT; i++) {
            if (skips(i)) break;
            UNROLL_FOR (int e = r; e < N; e += VECTOR_ROWS) {
                if (EXPONENTIATES) sum += exponential(x(i, e) - maximum);
                else sum += OP == SoftmaxOp::Gradient ? x(i, e) * dy(i, e) : dy(i, e);
            }
        }
        return sum;
    }

    // Each `sum` has been through normalizer().
    INLINE void write(const Params& p, const Row& row, const Stats (&stats)[VECTOR_ROWS]) const {
        // One test of beta for all the vectors, so that the usual case has no branch among them.
        if ((Compute)p.beta == 0) write_scaled(p, row, stats, 0);
        else write_scaled(p, row, stats, p.beta);
    }

    INLINE void write_scaled(const Params& p, const Row& row, const Stats (&stats)[VECTOR_ROWS], Compute beta) const {
        T* to = row.output;
        const T* old = row.old;
        UNROLL_FOR (int i = 0; i < COUNT; i++) {
            if (skips(i)) break;
            Compute results[N];
            UNROLL_FOR (int e = 0; e < N; e++) {
                Compute maximum = stats[e % VECTOR_ROWS].maximum, sum = stats[e % VECTOR_ROWS].sum;
                if (OP == SoftmaxOp::Softmax) results[e] = exponential(x(i, e) - maximum) * sum;
                if (OP == SoftmaxOp::Log) results[e] = x(i, e) - maximum - sum;
                if (OP == SoftmaxOp::Gradient) results[e] = x(i, e) * (dy(i, e) - sum);
                if (OP == SoftmaxOp::LogGradient) results[e] = dy(i, e) - exponential(x(i, e)) * sum;
            }
            to += step(p, i, 0), old += step(p, i, 0);
            if (has(i)) blend<N, ONLINE>(to, STAGED ? old : to, results, p.alpha, beta);
        }
    }
};

INLINE Fragment<WIDTH, VECTORS> load_chunk(const Params& p, const Row& row, u64 index) {
    i64 first = index * (ROW_THREADS * VECTORS) + rank_in_row();
    return {p, row, first, (i32)min_of<i64>(row.vectors - first, ROW_THREADS * VECTORS)};
}

// The unaligned head and tail of a PEELED row, one element for each of the first threads.
INLINE Fragment<1, 1> load_edges(const Params& p, const Row& row, bool enabled) {
    i64 at = (i32)rank_in_row() - row.head;
    if (at >= 0) at += row.vectors * WIDTH;
    return {p, row, at, enabled && at + row.head < (i64)p.row_len};
}

INLINE Compute normalizer(Compute sum) {
    return OP == SoftmaxOp::Softmax ? 1 / sum : OP == SoftmaxOp::Log ? log(sum) : sum;
}

INLINE Stats rescaled(Stats stats, Compute maximum) {
    return {maximum, EXPONENTIATES ? stats.sum * exponential(stats.maximum - maximum) : stats.sum};
}

template <class Chunk>
INLINE void accumulate(Stats (&stats)[VECTOR_ROWS], const Chunk& fragment) {
    UNROLL_FOR (int r = 0; r < VECTOR_ROWS; r++) {
        if (EXPONENTIATES) stats[r] = rescaled(stats[r], fragment.maximum(r, stats[r].maximum));
        stats[r].sum += fragment.sum(r, stats[r].maximum);
    }
}

INLINE void write_mean(const Params& p, const Row& row, const Stats (&stats)[VECTOR_ROWS]) {
    Compute means[VECTOR_ROWS];
    UNROLL_FOR (int r = 0; r < VECTOR_ROWS; r++) means[r] = stats[r].sum / (Compute)p.row_len;
    if (row.exists && rank_in_row() == 0) blend<VECTOR_ROWS>(row.output, row.old, means, p.alpha, p.beta);
}

INLINE void softmax_in_registers(const Params& p, const Row& row) {
    auto chunk = load_chunk(p, row, 0);
    auto edges = load_edges(p, row, PEELED);
    Stats stats[VECTOR_ROWS];
    UNROLL_FOR (int r = 0; r < VECTOR_ROWS; r++) {
        Compute of_edges = PEELED ? edges.maximum(0, LOWEST) : LOWEST;
        Compute maximum = EXPONENTIATES ? reduce_row<ReduceOp::Max>(chunk.maximum(r, of_edges)) : 0;
        Compute sum = PEELED ? chunk.sum(0, maximum) + edges.sum(0, maximum) : chunk.sum(r, maximum);
        stats[r] = {maximum, normalizer(reduce_row<ReduceOp::Sum>(sum))};
    }
    if (OP == SoftmaxOp::Mean) return write_mean(p, row, stats);
    chunk.write(p, row, stats);
    if (PEELED) edges.write(p, row, stats);
}

INLINE void softmax_online(const Params& p, const Row& row, u64 index, u64 split) {
    u64 chunks = (p.vectors + ROW_THREADS * VECTORS - 1) / (ROW_THREADS * VECTORS);
    u64 start = split * p.chunks_per_split, end = min_of(chunks, start + p.chunks_per_split);
    Stats stats[VECTOR_ROWS], *partials = p.partials + index * p.splits.value * VECTOR_ROWS;
    UNROLL_FOR (int r = 0; r < VECTOR_ROWS; r++) stats[r] = {LOWEST, 0};
    auto edges = load_edges(p, row, PEELED && split == 0);
    if (p.phase == MERGE_PARTIALS) {
        for (u64 other = rank_in_row(); row.exists && other < p.splits.value; other += ROW_THREADS) {
            UNROLL_FOR (int r = 0; r < VECTOR_ROWS; r++) {
                Stats next = partials[other * VECTOR_ROWS + r];
                stats[r] = rescaled(stats[r], fmax(stats[r].maximum, next.maximum));
                stats[r].sum += rescaled(next, stats[r].maximum).sum;
            }
        }
    } else {
        NO_UNROLL_FOR (u64 at = start; at < end; at++) accumulate(stats, load_chunk(p, row, at));
        if (PEELED) accumulate(stats, edges);
    }
    UNROLL_FOR (int r = 0; r < VECTOR_ROWS; r++) {
        if (EXPONENTIATES) stats[r] = rescaled(stats[r], reduce_row<ReduceOp::Max>(stats[r].maximum));
        stats[r].sum = reduce_row<ReduceOp::Sum>(stats[r].sum);
        if (p.phase == WRITE_PARTIALS && row.exists && rank_in_row() == 0) partials[split * VECTOR_ROWS + r] = stats[r];
        stats[r].sum = normalizer(stats[r].sum);
    }
    if (p.phase == WRITE_PARTIALS) return;
    if (OP == SoftmaxOp::Mean) {
        if (split == 0) write_mean(p, row, stats);
        return;
    }
    // In reverse order, since the end of the row is the likeliest to be in L2 still.
    NO_UNROLL_FOR (u64 at = end; at-- > start;) load_chunk(p, row, at).write(p, row, stats);
    if (PEELED) edges.write(p, row, stats);
}

// Copies a block's `count` elements, all of a thread's loads before its first store.
template <int MAX_COUNT>
INLINE void copy_tile(T* to, const T* from, u32 count) {
    constexpr int N = 16 / sizeof(T), STEPS = (MAX_COUNT + THREADS * N - 1) / (THREADS * N);
    Vector<T, N> values[STEPS];
    u32 first = threadIdx.x * N, vectorised = count / N * N;
    UNROLL_FOR (int i = 0; i < STEPS; i++) {
        values[i] = load_or<N>(from + first + i * THREADS * N, first + i * THREADS * N < vectorised, T{});
    }
    UNROLL_FOR (int i = 0; i < STEPS; i++) {
        if (first + i * THREADS * N < vectorised) store<N>(to + first + i * THREADS * N, values[i]);
    }
    if (vectorised + threadIdx.x < count) to[vectorised + threadIdx.x] = from[vectorised + threadIdx.x];
}

// The rows are contiguous, and a block takes ITERATIONS * BLOCK_ROWS of them.
template <int TILE = THREADS * VECTORS * ITERATIONS>
INLINE void softmax_staged(const Params& p, u64 block) {
    __shared__ Vector<T, TILE> tiles[INPUTS];
    u64 first = block * (BLOCK_ROWS * ITERATIONS), start = first * p.vectors;
    u32 rows = min_of<u64>(BLOCK_ROWS * ITERATIONS, p.rows - first), len = p.vectors;
    UNROLL_FOR (int at = 0; at < INPUTS; at++) copy_tile<TILE>(tiles[at].at, p.inputs[at] + start, rows * len);
    __syncthreads();
    NO_UNROLL_FOR (u32 iteration = 0; iteration < ITERATIONS; iteration++) {
        u32 local_row = iteration * BLOCK_ROWS + threadIdx.x / ROW_THREADS, at = local_row * len;
        T* staged = tiles[0].at + at;
        Row row = {staged, {staged, tiles[INPUTS - 1].at + at}, local_row < rows, len, p.output + start + at};
        if (OP == SoftmaxOp::Mean) row.old = row.output = p.output + first + local_row;
        softmax_in_registers(p, row);
    }
    __syncthreads();
    if (OP == SoftmaxOp::Mean) return;
    copy_tile<TILE>(p.output + start, tiles[0].at, rows * len);
    __syncthreads();
}

KERNEL(p) {
    FOR_EACH_BLOCK (block, p.blocks) {
        if constexpr (STAGED) {
            softmax_staged(p, block);
            continue;
        }
        u64 tile = block, split = ONLINE ? p.splits.divmod(tile) : 0;
        u64 index = tile * BLOCK_ROWS + (INTERLEAVED ? threadIdx.x % BLOCK_ROWS : threadIdx.x / ROW_THREADS);
        auto at = p.row_nest.locate<3, ROW_RANK>(index);
        Row row = {p.output + at.of[0], {p.inputs[0] + at.of[1], p.inputs[1] + at.of[2]}, index < p.rows, p.vectors};
        if (PEELED) row.peel(p);
        if (ONLINE) softmax_online(p, row, index, split);
        else softmax_in_registers(p, row);
    }
}
