// Folds a vector into one number, always in the same order. Memory bounds it. `extent` blocks share a vector, and where
// that is more than one, a second launch merges their tallies.

#include "tile/common.h"
#include "blas/blas.h"
#include "blas/lines.h"

enum class Measure { Dot, Total, Magnitudes, Norm, Largest, Smallest };

INLINE Real magnitude(T x) {
    return Parts<T>::COUNT == 2 ? fabs(real_part(x)) + fabs(imaginary_part(x)) : fabs(real_part(x));
}

template <Measure M>
struct Sum {
    T sum;

    INLINE void start() { sum = {}; }
    INLINE void merge(Sum other) { sum += other.sum; }
    INLINE void add(T x, T y, i64) {
        if (M == Measure::Dot) add_product(sum, x, y);
        else sum += M == Measure::Total ? x : number<T>(magnitude(x));
    }
    template <class Result>
    INLINE Result result() const {
        if constexpr (M == Measure::Magnitudes) return cast<Result>(real_part(sum));
        else return cast<Result>(sum);
    }
};

// The square of any f32 fits an f64. An f64 goes to one of three sums, scaled by its size, after Blue's method.
struct Squares {
    static constexpr f64 LIMIT = 0x1p480, SHRINK = 0x1p-550, GROW = 0x1p590;
    f64 small, middling, large;

    INLINE void start() { small = middling = large = 0; }
    INLINE void merge(Squares other) { small += other.small, middling += other.middling, large += other.large; }
    INLINE void add(f64 x) {
        bool is_large = sizeof(Real) == 8 && fabs(x) > LIMIT, is_small = sizeof(Real) == 8 && fabs(x) < 1 / LIMIT;
        if (is_large) large += (x * SHRINK) * (x * SHRINK);
        else if (is_small) small += (x * GROW) * (x * GROW);
        else middling += x * x;
    }
    INLINE void add(T x, T, i64) {
        add(real_part(x));
        if (Parts<T>::COUNT == 2) add(imaginary_part(x));
    }
    template <class Result>
    INLINE Result result() const {
        f64 scale = large > 0 ? SHRINK : middling == 0 ? GROW : 1;
        f64 sum = large > 0       ? large + middling * SHRINK * SHRINK
                  : middling == 0 ? small
                                  : middling + small / GROW / GROW;
        return cast<Result>(sqrt(sum) / scale);
    }
};

// The first place with the highest key. A NaN never is higher, so at the first place it counts as infinite.
template <Measure M>
struct Extreme {
    Real key;
    i64 place;

    INLINE static Real infinity() { return bit_cast<f32>(0x7f800000u); }
    INLINE void start() { key = -infinity(), place = 0; }
    INLINE void merge(Extreme other) {
        if (other.key > key || (other.key == key && other.place < place)) *this = other;
    }
    INLINE void add(T x, T, i64 at) {
        Real own = M == Measure::Largest ? magnitude(x) : -magnitude(x);
        if (own != own && at == 0) own = infinity();
        if (own > key) key = own, place = at;
    }
    template <class Result>
    INLINE Result result() const {
        return cast<Result>(place + 1);
    }
};

template <Measure M>
struct TallyOf {
    typedef Sum<M> Type;
};
template <>
struct TallyOf<Measure::Norm> {
    typedef Squares Type;
};
template <>
struct TallyOf<Measure::Largest> {
    typedef Extreme<Measure::Largest> Type;
};
template <>
struct TallyOf<Measure::Smallest> {
    typedef Extreme<Measure::Smallest> Type;
};
typedef TallyOf<Measure::MEASURE>::Type Tally;
static_assert(sizeof(Tally) <= TALLY_BYTES, "a tally fits its scratch memory");

INLINE void add_elements(const Params& p, const Tile& tile, Tally& tally) {
    constexpr i64 ROUND = THREADS * STEPS * WIDTH;
    Share share = {tile.row * ROUND + threadIdx.x * WIDTH, THREADS * WIDTH, p.a.sizes[0]};
    for (; share.has(0); share.first += p.extent * ROUND) {
        Held<A> x = Line<A>(p.a, tile.batch, 0).read(share);
        Held<B> y = {};
        if (Measure::MEASURE == Measure::Dot) y = Line<B>(p.b, tile.batch, 0).read(share);
        bool is_whole = share.has(STEPS * WIDTH - 1);
        FOR_EACH_HELD(n) {
            // The zeros past the end change no other measure.
            if (Measure::MEASURE == Measure::Smallest && !is_whole && !share.has(n)) continue;
            tally.add(conjugate(cast<T>(x[n]), p.a.is(CONJUGATED)), conjugate(cast<T>(y[n]), p.b.is(CONJUGATED)),
                      share.index(n));
        }
    }
}

KERNEL(p) {
    __shared__ Tally tallies[THREADS];
    Tally* parts = (Tally*)p.parts;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile tile(p, index, 1, 1);
        Tally tally;
        tally.start();
        if (p.finishing) {
            for (u64 part = threadIdx.x; part < p.extent; part += THREADS) tally.merge(parts[index * p.extent + part]);
        } else {
            add_elements(p, tile, tally);
        }
        for (u32 half = THREADS / 2; half > 0; half /= 2) {
            if (threadIdx.x >= half && threadIdx.x < 2 * half) tallies[threadIdx.x] = tally;
            __syncthreads();
            if (threadIdx.x < half) tally.merge(tallies[threadIdx.x + half]);
        }
        __syncthreads();
        if (threadIdx.x > 0) continue;
        if (parts && !p.finishing) parts[index] = tally;
        else *p.c.member<C>(tile.batch) = p.a.sizes[0] ? tally.result<C>() : C{};
    }
}
