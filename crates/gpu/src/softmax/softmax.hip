// Softmax, its gradients and the mean, over sets of elements. Memory bounds them, so a set is read once if it can be.
//
// GROUP threads share a set and each holds HELD vectors of it in registers. A vector's WIDTH elements belong to one
// set, or with COLUMNS to as many neighbouring ones. Short sets that do not fill vectors are STAGED: a block copies
// many of them to shared memory and back with full vectors. Longer ones are PEELED of the members outside their
// aligned vectors. A set too long for registers is STREAMED: it is read once for its maximum and total and again for
// the results, and if sets are few, several blocks each take a part.

#include "tile/common.h"
#include "tile/epilogue.h"

enum class Function { Softmax, Log, Gradient, LogGradient, Mean };
constexpr Function FUNCTION = Function::FUNCTION_NAME;
constexpr bool EXPONENTIATES = FUNCTION == Function::Softmax || FUNCTION == Function::Log;
constexpr int INPUTS = FUNCTION == Function::Gradient || FUNCTION == Function::LogGradient ? 2 : 1;
constexpr int SETS = THREADS / GROUP, LANES = COLUMNS ? WIDTH : 1;

// A piece of nothing but -inf has this maximum, so that its total is 0 and not NaN.
constexpr Compute LOWEST = sizeof(Compute) == 4 ? (Compute)-0x1.fffffep127 : (Compute)-0x1.fffffffffffffp1023;

// The total is of the exponentials of the values less the maximum, for the functions that have one.
struct Figures {
    Compute maximum, total;
};

enum Phase : u64 { WHOLE, SUM_PARTS, FINISH_PARTS };

struct Params {
    T* output;
    const T* inputs[2];
    Figures* partials;
    f64 alpha, beta;
    Phase phase;
    u64 blocks, set_count, members_a_set, vectors, chunks_a_part;
    Divisor parts;
    LoopNest sets, members;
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

template <bool MAX>
INLINE Compute join(Compute a, Compute b) {
    return MAX ? fmax(a, b) : a + b;
}

// The maximum or the sum over a set's threads, in all of them. The whole block must call it.
template <bool MAX>
INLINE Compute over_group(Compute value) {
    constexpr int STEP = COLUMNS ? SETS : 1, HOP = STEP > WAVE ? STEP : WAVE, PARTS = STEP * GROUP / HOP;
    UNROLL_FOR (int mask = STEP; mask < STEP * GROUP && mask < WAVE; mask *= 2) {
        value = join<MAX>(value, shuffle_xor(value, mask));
    }
    if constexpr (PARTS > 1) {
        __shared__ Compute shared[THREADS];
        __syncthreads();
        shared[threadIdx.x] = value;
        __syncthreads();
        const Compute* first = shared + (threadIdx.x - threadIdx.x / HOP % PARTS * HOP);
        if constexpr (COLUMNS) {
            value = first[0];
            UNROLL_FOR (int part = 1; part < PARTS; part++) value = join<MAX>(value, first[part * HOP]);
        } else {
            value = first[threadIdx.x % PARTS * HOP];
            UNROLL_FOR (int mask = 1; mask < PARTS; mask *= 2) value = join<MAX>(value, shuffle_xor(value, mask));
        }
    }
    return value;
}

INLINE u32 rank_in_group() { return COLUMNS ? threadIdx.x / SETS : threadIdx.x % GROUP; }

// Where one set's vectors lie. Its results go to `output`, and the values that beta scales are at `old`.
struct Set {
    T* output;
    const T* old;
    const T* inputs[2];
    bool exists;
    u64 vectors;
    // The members before the first vector.
    i32 head;

    INLINE void peel(const Params& p) {
        head = -((u64)inputs[0] / sizeof(T)) % WIDTH;
        vectors = (p.members_a_set - head) / WIDTH;
        inputs[0] += head, inputs[1] += head;
        if (FUNCTION != Function::Mean) old = output += head;
    }
};

// One thread's share of a set: COUNT vectors of N elements, which are GROUP vectors apart.
template <int N, int COUNT>
struct Share {
    Vector<T, N> held[INPUTS][COUNT];
    i64 first;
    // The vectors of the set from `first` on, or at least the group's share.
    i32 remaining;

    INLINE bool has(int i) const { return i * GROUP < remaining; }
    // A branch pays only where whole waves may have nothing.
    INLINE bool skips(int i) const { return STREAMED && !has(i); }

    // From vector i - 1 to vector i, and from the set to vector 0. Stepping one pointer saves registers.
    INLINE i64 step(const Params& p, int i, int operand) const {
        if (DENSE) return (i ? GROUP : first) * N;
        if (MEMBER_RANK == 1) return (i ? GROUP : first) * p.members.strides[0][operand];
        auto offset = [&](int i) { return p.members.locate<3, MEMBER_RANK>(first + i * GROUP).of[operand]; };
        return offset(i) - (i ? offset(i - 1) : 0);
    }

    INLINE Share(const Params& p, const Set& set, i64 first, i32 remaining)
        : first(first), remaining(set.exists ? remaining : 0) {
        T absent = convert<T>(EXPONENTIATES ? bit_cast<f32>(0xff800000u) : 0.0f);
        const T* from[2] = {set.inputs[0], set.inputs[1]};
        UNROLL_FOR (int i = 0; i < COUNT; i++) {
            UNROLL_FOR (int at = 0; at < INPUTS; at++) {
                held[at][i] = load_or<N>(has(i), from[at] += step(p, i, at + 1), absent);
            }
        }
    }

    INLINE Compute x(int i, int e) const { return widen(held[0][i].at[e]); }
    INLINE Compute dy(int i, int e) const { return widen(held[INPUTS - 1][i].at[e]); }

    INLINE Compute maximum(int lane, Compute highest) const {
        UNROLL_FOR (int i = 0; i < COUNT; i++) {
            UNROLL_FOR (int e = lane; e < N; e += LANES) highest = fmax(highest, x(i, e));
        }
        return highest;
    }

    INLINE Compute total(int lane, Compute maximum) const {
        Compute sum = 0;
        UNROLL_FOR (int i = 0; i < COUNT; i++) {
            if (skips(i)) break;
            UNROLL_FOR (int e = lane; e < N; e += LANES) {
                if (EXPONENTIATES) sum += exponential(x(i, e) - maximum);
                else sum += FUNCTION == Function::Gradient ? x(i, e) * dy(i, e) : dy(i, e);
            }
        }
        return sum;
    }

    // The totals have been through `finished`.
    INLINE void write(const Params& p, const Set& set, const Figures (&figures)[LANES]) const {
        // One test of beta for all the vectors, so that the usual case has no branch among them.
        if ((Compute)p.beta == 0) write_blended(p, set, figures, 0);
        else write_blended(p, set, figures, p.beta);
    }

    INLINE void write_blended(const Params& p, const Set& set, const Figures (&figures)[LANES], Compute beta) const {
        T* to = set.output;
        const T* old = set.old;
        UNROLL_FOR (int i = 0; i < COUNT; i++) {
            if (skips(i)) break;
            Compute results[N];
            UNROLL_FOR (int e = 0; e < N; e++) {
                Compute maximum = figures[e % LANES].maximum, total = figures[e % LANES].total;
                if (FUNCTION == Function::Softmax) results[e] = exponential(x(i, e) - maximum) * total;
                if (FUNCTION == Function::Log) results[e] = x(i, e) - maximum - total;
                if (FUNCTION == Function::Gradient) results[e] = x(i, e) * (dy(i, e) - total);
                if (FUNCTION == Function::LogGradient) results[e] = dy(i, e) - exponential(x(i, e)) * total;
            }
            to += step(p, i, 0), old += step(p, i, 0);
            if (has(i)) blend<N, STREAMED>(to, STAGED ? old : to, results, p.alpha, beta);
        }
    }
};

INLINE Share<WIDTH, HELD> chunk_of(const Params& p, const Set& set, u64 number) {
    i64 first = number * (GROUP * HELD) + rank_in_group();
    return {p, set, first, (i32)min_of<i64>(set.vectors - first, GROUP * HELD)};
}

// The members before the first vector and after the last, one for each of the first threads.
INLINE Share<1, 1> edges_of(const Params& p, const Set& set, bool wanted) {
    i64 at = (i32)rank_in_group() - set.head;
    if (at >= 0) at += set.vectors * WIDTH;
    return {p, set, at, wanted && at + set.head < (i64)p.members_a_set};
}

INLINE Compute finished(Compute total) {
    return FUNCTION == Function::Softmax ? 1 / total : FUNCTION == Function::Log ? log(total) : total;
}

INLINE Figures raised_to(Figures figures, Compute maximum) {
    return {maximum, EXPONENTIATES ? figures.total * exponential(figures.maximum - maximum) : figures.total};
}

template <class Held>
INLINE void take_in(Figures (&figures)[LANES], const Held& share) {
    UNROLL_FOR (int lane = 0; lane < LANES; lane++) {
        if (EXPONENTIATES) figures[lane] = raised_to(figures[lane], share.maximum(lane, figures[lane].maximum));
        figures[lane].total += share.total(lane, figures[lane].maximum);
    }
}

INLINE void write_mean(const Params& p, const Set& set, const Figures (&figures)[LANES]) {
    Compute means[LANES];
    UNROLL_FOR (int lane = 0; lane < LANES; lane++) means[lane] = figures[lane].total / (Compute)p.members_a_set;
    if (set.exists && rank_in_group() == 0) blend<LANES>(set.output, set.old, means, p.alpha, p.beta);
}

INLINE void solve_held(const Params& p, const Set& set) {
    auto chunk = chunk_of(p, set, 0);
    auto edges = edges_of(p, set, PEELED);
    Figures figures[LANES];
    UNROLL_FOR (int lane = 0; lane < LANES; lane++) {
        Compute of_edges = PEELED ? edges.maximum(0, LOWEST) : LOWEST;
        Compute maximum = EXPONENTIATES ? over_group<true>(chunk.maximum(lane, of_edges)) : 0;
        Compute total = PEELED ? chunk.total(0, maximum) + edges.total(0, maximum) : chunk.total(lane, maximum);
        figures[lane] = {maximum, finished(over_group<false>(total))};
    }
    if (FUNCTION == Function::Mean) return write_mean(p, set, figures);
    chunk.write(p, set, figures);
    if (PEELED) edges.write(p, set, figures);
}

INLINE void solve_streamed(const Params& p, const Set& set, u64 number, u64 part) {
    u64 chunks = (p.vectors + GROUP * HELD - 1) / (GROUP * HELD);
    u64 start = part * p.chunks_a_part, end = min_of(chunks, start + p.chunks_a_part);
    Figures figures[LANES], *partials = p.partials + number * p.parts.value * LANES;
    UNROLL_FOR (int lane = 0; lane < LANES; lane++) figures[lane] = {LOWEST, 0};
    auto edges = edges_of(p, set, PEELED && part == 0);
    if (p.phase == FINISH_PARTS) {
        for (u64 other = rank_in_group(); set.exists && other < p.parts.value; other += GROUP) {
            UNROLL_FOR (int lane = 0; lane < LANES; lane++) {
                Figures next = partials[other * LANES + lane];
                figures[lane] = raised_to(figures[lane], fmax(figures[lane].maximum, next.maximum));
                figures[lane].total += raised_to(next, figures[lane].maximum).total;
            }
        }
    } else {
        NO_UNROLL_FOR (u64 at = start; at < end; at++) take_in(figures, chunk_of(p, set, at));
        if (PEELED) take_in(figures, edges);
    }
    UNROLL_FOR (int lane = 0; lane < LANES; lane++) {
        if (EXPONENTIATES) figures[lane] = raised_to(figures[lane], over_group<true>(figures[lane].maximum));
        figures[lane].total = over_group<false>(figures[lane].total);
        if (p.phase == SUM_PARTS && set.exists && rank_in_group() == 0) partials[part * LANES + lane] = figures[lane];
        figures[lane].total = finished(figures[lane].total);
    }
    if (p.phase == SUM_PARTS) return;
    if (FUNCTION == Function::Mean) {
        if (part == 0) write_mean(p, set, figures);
        return;
    }
    // Backwards, since the end is the likeliest to be in the cache still.
    NO_UNROLL_FOR (u64 at = end; at-- > start;) chunk_of(p, set, at).write(p, set, figures);
    if (PEELED) edges.write(p, set, figures);
}

// Copies a block's `count` elements, all of a thread's loads before its first store.
template <int MOST>
INLINE void copy_tile(T* to, const T* from, u32 count) {
    constexpr int FULL = 16 / sizeof(T), TURNS = (MOST + THREADS * FULL - 1) / (THREADS * FULL);
    Vector<T, FULL> moving[TURNS];
    u32 first = threadIdx.x * FULL, whole = count / FULL * FULL;
    UNROLL_FOR (int i = 0; i < TURNS; i++) {
        moving[i] = load_or<FULL>(first + i * THREADS * FULL < whole, from + first + i * THREADS * FULL, T{});
    }
    UNROLL_FOR (int i = 0; i < TURNS; i++) {
        if (first + i * THREADS * FULL < whole) store<FULL>(to + first + i * THREADS * FULL, moving[i]);
    }
    if (whole + threadIdx.x < count) to[whole + threadIdx.x] = from[whole + threadIdx.x];
}

// The sets follow each other without gaps, and a block has ROUNDS times as many as its threads hold at once.
template <int TILE = THREADS * HELD * ROUNDS>
INLINE void solve_staged(const Params& p, u64 block) {
    __shared__ Vector<T, TILE> tiles[INPUTS];
    u64 first = block * (SETS * ROUNDS), start = first * p.vectors;
    u32 sets = min_of<u64>(SETS * ROUNDS, p.set_count - first), len = p.vectors;
    UNROLL_FOR (int at = 0; at < INPUTS; at++) copy_tile<TILE>(tiles[at].at, p.inputs[at] + start, sets * len);
    __syncthreads();
    NO_UNROLL_FOR (u32 round = 0; round < ROUNDS; round++) {
        u32 own = round * SETS + threadIdx.x / GROUP, at = own * len;
        Set set = {
            tiles[0].at + at, p.output + start + at, {tiles[0].at + at, tiles[INPUTS - 1].at + at}, own < sets, len};
        if (FUNCTION == Function::Mean) set.old = set.output = p.output + first + own;
        solve_held(p, set);
    }
    __syncthreads();
    if (FUNCTION == Function::Mean) return;
    copy_tile<TILE>(p.output + start, tiles[0].at, sets * len);
    __syncthreads();
}

KERNEL(p) {
    FOR_EACH_BLOCK (block, p.blocks) {
#if STAGED
        solve_staged(p, block);
#else
        u64 tile = block, part = STREAMED ? p.parts.divmod(tile) : 0;
        u64 number = tile * SETS + (COLUMNS ? threadIdx.x % SETS : threadIdx.x / GROUP);
        auto at = p.sets.locate<3, SET_RANK>(number);
        Set set = {p.output + at.of[0],
                   p.output + at.of[0],
                   {p.inputs[0] + at.of[1], p.inputs[1] + at.of[2]},
                   number < p.set_count,
                   p.vectors};
        if (PEELED) set.peel(p);
        if (STREAMED) solve_streamed(p, set, number, part);
        else solve_held(p, set);
#endif
    }
}
