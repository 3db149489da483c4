// c = alpha * reduce(a) + beta * c, with the indices of minima or maxima, on the tiling of reduce_2d.h. Memory-bound.
// Ties go to the lowest index, and a propagated NaN to the highest.

#include "reduce/reduce_2d.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using Index = u32;
constexpr auto OP = ReduceOp::Sum;
constexpr bool PROPAGATES_NAN = false, HAS_INDICES = false;
#endif

constexpr bool SELECTS = OP == ReduceOp::Min || OP == ReduceOp::Max || OP == ReduceOp::AbsMax;

// The index before any element has been seen.
constexpr u64 NO_INDEX = ~0ull;

struct Params {
    Reduce2d reduction;
    TypedPointer c;
    Index* indices;
    f64 alpha, beta;
};

template <class V>
struct alignas(2 * sizeof(V)) ValueIndex {
    V value;
    u64 index;

    static INLINE ValueIndex identity() {
        if (OP == ReduceOp::Min) return {infinity(), NO_INDEX};
        if (OP == ReduceOp::Max) return {-infinity(), NO_INDEX};
        return {V(OP == ReduceOp::Product), NO_INDEX};
    }

    INLINE void merge(const ValueIndex& other) {
        if (!SELECTS) {
            value = OP == ReduceOp::Product ? value * other.value : value + other.value;
            return;
        }
        bool wins = OP == ReduceOp::Min ? other.value < value : other.value > value;
        if (HAS_INDICES) wins |= other.value == value && other.index < index;
        bool is_later = HAS_INDICES && other.index > index;
        if (PROPAGATES_NAN) wins |= other.value != other.value && (value == value || is_later);
        if (wins) *this = other;
    }
};

struct Accumulator {
    typedef ValueIndex<f64> Partial;
    ValueIndex<Compute> running = ValueIndex<Compute>::identity();

    INLINE void start(Compute, Compute, Compute) {}

    INLINE void add(Compute x, Compute, u64 index) {
        constexpr bool DROPS_SIGN = OP == ReduceOp::Norm1 || OP == ReduceOp::AbsMax;
        Compute term = OP == ReduceOp::Norm2 ? x * x : DROPS_SIGN ? fabs(x) : x;
        running.merge({term, HAS_INDICES ? index : NO_INDEX});
    }

    INLINE Partial partial(u32, T) const { return {running.value, running.index}; }
};

RESIDENT_KERNEL(p, MIN_BLOCKS) {
    reduce_2d<Accumulator>(p.reduction, [&](u64, const Offsets<3>& offsets, const ValueIndex<f64>& total) {
        f64 result = total.value;
        if (OP == ReduceOp::Mean) result /= p.reduction.group_len;
        if (OP == ReduceOp::Norm2) result = sqrt(result);
        p.c.set(offsets.of[1], result, p.alpha, p.beta);
        if (HAS_INDICES) p.indices[offsets.of[2]] = total.index == NO_INDEX ? 0 : total.index;
    });
}
