// A reduction's totals for fold.hip: a value, and its index where those are wanted. ops/reduction.rs defines them.

#include "tile/common.h"
#include "grouped/sheet.h"
#include "grouped/job.h"

enum class Reducer { Sum, Product, Min, Max, AbsMax, Mean, Norm1, Norm2 };
constexpr Reducer REDUCER = Reducer::REDUCER_NAME;
constexpr bool SELECTS = REDUCER == Reducer::Min || REDUCER == Reducer::Max || REDUCER == Reducer::AbsMax;

// The index of a total that has no member yet.
constexpr u64 NO_INDEX = ~0ull;

// The job's buffers and numbers.
enum { RESULTS, INDICES };
enum { ALPHA, BETA };

template <class T>
struct alignas(2 * sizeof(T)) Reduced {
    T value;
    u64 index;

    static INLINE Reduced none() {
        T infinity = bit_cast<f32>(0x7f800000);
        if (REDUCER == Reducer::Min) return {infinity, NO_INDEX};
        if (REDUCER == Reducer::Max) return {-infinity, NO_INDEX};
        return {T(REDUCER == Reducer::Product), NO_INDEX};
    }

    INLINE void merge(const Reduced& other) {
        if (!SELECTS) {
            value = REDUCER == Reducer::Product ? value * other.value : value + other.value;
            return;
        }
        bool wins = REDUCER == Reducer::Min ? other.value < value : other.value > value;
        if (HAS_INDICES) wins |= other.value == value && other.index < index;
        bool is_later = HAS_INDICES && other.index > index;
        if (PROPAGATES_NAN) wins |= other.value != other.value && (value == value || is_later);
        if (wins) *this = other;
    }
};

typedef Reduced<f64> Total;

struct Tally {
    Reduced<Compute> so_far = Reduced<Compute>::none();

    INLINE void start(Compute, Compute, Compute) {}

    INLINE void add(Compute x, Compute, u64 index) {
        constexpr bool DROPS_SIGN = REDUCER == Reducer::Norm1 || REDUCER == Reducer::AbsMax;
        Compute term = REDUCER == Reducer::Norm2 ? x * x : DROPS_SIGN ? fabs(x) : x;
        so_far.merge({term, HAS_INDICES ? index : NO_INDEX});
    }

    INLINE Total total(u32, Stored) const { return {so_far.value, so_far.index}; }
};

INLINE void conclude(const Job& job, u64, const Offsets<3>& places, f64 members, const Total& total) {
    f64 result = total.value;
    if (REDUCER == Reducer::Mean) result /= members;
    if (REDUCER == Reducer::Norm2) result = sqrt(result);
    job.buffers[RESULTS].blend(places.of[1], result, job.numbers[ALPHA], job.numbers[BETA]);
    StoredIndex* indices = (StoredIndex*)job.buffers[INDICES].address;
    if (HAS_INDICES) indices[places.of[2]] = total.index == NO_INDEX ? 0 : total.index;
}

#include "grouped/fold.h"
