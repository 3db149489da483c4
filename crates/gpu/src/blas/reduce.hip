// dot, asum, nrm2, iamax and iamin, in a fixed order. Memory-bound. `splits` blocks share a vector in the slices of
// vector_io.h, and if there are several, a second launch merges their accumulators.

#include "blas/vector_io.h"
#include "tile/reduce.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr auto OP = BlasReduceOp::Dot;
constexpr int ACCUMULATOR_BYTES = 24;
#endif

INLINE Real magnitude(T x) { return IS_COMPLEX<T> ? fabs(real_part(x)) + fabs(imaginary_part(x)) : fabs(real_part(x)); }

struct Sum {
    T sum;

    INLINE void init() { sum = {}; }
    INLINE void merge(Sum other) { sum += other.sum; }
    INLINE void add(T x, T y, i64) {
        if (OP == BlasReduceOp::Dot) multiply_add(sum, x, y);
        else sum += OP == BlasReduceOp::Total ? x : from_parts<T>(magnitude(x));
    }
    template <class Result>
    INLINE Result result() const {
        if constexpr (OP == BlasReduceOp::Magnitudes) return cast<Result>(real_part(sum));
        else return cast<Result>(sum);
    }
};

// The square of any f32 fits an f64. An f64 goes to one of three sums, scaled by its size, after Blue's method.
struct SumOfSquares {
    static constexpr f64 LIMIT = 0x1p480, SHRINK = 0x1p-550, GROW = 0x1p590;
    f64 small, medium, large;

    INLINE void init() { small = medium = large = 0; }
    INLINE void merge(SumOfSquares other) { small += other.small, medium += other.medium, large += other.large; }
    INLINE void add(f64 x) {
        bool is_large = sizeof(Real) == 8 && fabs(x) > LIMIT, is_small = sizeof(Real) == 8 && fabs(x) < 1 / LIMIT;
        if (is_large) large += (x * SHRINK) * (x * SHRINK);
        else if (is_small) small += (x * GROW) * (x * GROW);
        else medium += x * x;
    }
    INLINE void add(T x, T, i64) {
        add(real_part(x));
        if (IS_COMPLEX<T>) add(imaginary_part(x));
    }
    template <class Result>
    INLINE Result result() const {
        f64 scale = large > 0 ? SHRINK : medium == 0 ? GROW : 1;
        f64 sum = large > 0 ? large + medium * SHRINK * SHRINK : medium == 0 ? small : medium + small / GROW / GROW;
        return cast<Result>(sqrt(sum) / scale);
    }
};

// The first index of the highest key. A NaN never compares higher, so at index 0 it counts as infinity.
struct ArgMax {
    Real key;
    i64 index;

    INLINE void init() { key = -infinity(), index = 0; }
    INLINE void merge(ArgMax other) {
        if (other.key > key || (other.key == key && other.index < index)) *this = other;
    }
    INLINE void add(T x, T, i64 at) {
        Real value = OP == BlasReduceOp::Largest ? magnitude(x) : -magnitude(x);
        if (value != value && at == 0) value = infinity();
        if (value > key) key = value, index = at;
    }
    template <class Result>
    INLINE Result result() const {
        return cast<Result>(index + 1);
    }
};

constexpr bool FINDS_INDEX = OP == BlasReduceOp::Largest || OP == BlasReduceOp::Smallest;
typedef Conditional<OP == BlasReduceOp::Norm, SumOfSquares, Conditional<FINDS_INDEX, ArgMax, Sum>> Accumulator;
static_assert(sizeof(Accumulator) <= ACCUMULATOR_BYTES, "the scratch memory is too small");

INLINE void add_elements(const Params& p, const Tile& tile, Accumulator& acc) {
    constexpr i64 CHUNK = THREADS * UNROLL * WIDTH;
    ThreadSlice slice = {tile.row * CHUNK + threadIdx.x * WIDTH, THREADS * WIDTH, p.a.sizes[0]};
    for (; slice.has(0); slice.first += p.splits * CHUNK) {
        Fragment<A> x = Column<A>(p.a, tile.batch, 0).read(slice);
        Fragment<B> y = {};
        if (OP == BlasReduceOp::Dot) y = Column<B>(p.b, tile.batch, 0).read(slice);
        bool is_full = slice.has(UNROLL * WIDTH - 1);
        FOR_EACH_ITEM (n) {
            // The zero padding changes no other reduction.
            if (OP == BlasReduceOp::Smallest && !is_full && !slice.has(n)) continue;
            acc.add(conjugate(cast<T>(x[n]), p.a.is(CONJUGATED)), conjugate(cast<T>(y[n]), p.b.is(CONJUGATED)),
                    slice.index(n));
        }
    }
}

KERNEL(p) {
    Accumulator* partials = (Accumulator*)p.partials;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile tile(p, index, 1, 1);
        Accumulator acc;
        acc.init();
        if (p.second_launch) {
            for (u64 split = threadIdx.x; split < p.splits; split += THREADS)
                acc.merge(partials[index * p.splits + split]);
        } else {
            add_elements(p, tile, acc);
        }
        block_reduce<THREADS>(acc);
        if (threadIdx.x > 0) continue;
        if (partials && !p.second_launch) partials[index] = acc;
        else *p.c.entry<C>(tile.batch) = p.a.sizes[0] ? acc.result<C>() : C{};
    }
}
