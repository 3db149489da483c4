// A thread's accumulators for the results of a launch, and their stores.
#pragma once

#include "attention/weights.h"

constexpr int ACCS_0 = WEIGHS_0 ? SIZE_0 / 16 * BLOCK_ACCS : 0,
              ACCS = ACCS_0 + (WEIGHS_1 ? SIZE_1 / 16 * BLOCK_ACCS : 0);

// The second level of a long sum. It is seldom used, so `volatile` keeps it in local memory.
struct Totals {
    volatile f64 values[FLUSH_TILES ? ACCS : 1], corrections[THREAD_ROWS];
};

// A predicated store. The compiler would branch around one of `store`.
INLINE void store_if(bool valid, void* to, Vector<u32, 4> words) {
#ifdef __CUDA_ARCH__
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %5, 0; @p st.global.v4.b32 [%0], {%1, %2, %3, %4}; }" ::"l"(
                     __cvta_generic_to_global(to)),
                 "r"(words.at[0]), "r"(words.at[1]), "r"(words.at[2]), "r"(words.at[3]), "r"((u32)valid)
                 : "memory");
#else
    if (valid) store((u32*)to, words);
#endif
}

class Results {
    Compute acc[ACCS] = {};
    u32 tiles = 0;

    INLINE void add_totals(const Totals& totals) {
        UNROLL_FOR (int n = 0; n < ACCS; n++) acc[n] += totals.values[n] * totals.corrections[slot_of(n)];
    }

    // `factors` has one for each of the thread's rows.
    template <int WHICH>
    INLINE void store_tensor(const Attention& p, const Work& work, const Compute (&factors)[THREAD_ROWS]) {
        constexpr int COUNT = SIZE_OF<WHICH> / 16 * BLOCK_ACCS;
        const Result& result = p.results[WHICH];
        Matrix to = work.own(p, result.tensor, WHICH);
        Compute(&values)[COUNT] = of<WHICH>(), after = HAS_AMAX ? result.factors[1].get() : 1, largest = 0;
        UNROLL_FOR (int n = 0; n < COUNT; n++) {
            values[n] *= factors[slot_of(n)];
            if (HAS_AMAX && to.contains(row_of(slot_of(n)), column_of(n)))
                largest = larger_magnitude(largest, values[n]);
            values[n] *= after;
        }
        note_amax(result.amax, largest);
#if TENSOR_CORES
        if constexpr (VECTORS && RUN == 2 && sizeof(T) == 2) {
            // A lane gets one vector of each 16 x 16 block. Branches come last, so that the shuffles overlap.
            Vector<u32, 4> vectors[COUNT / 8];
            UNROLL_FOR (int n = 0; n < COUNT; n += 2)
                vectors[n / 8].at[n / 2 % 4] = pack_pair<T>(values[n], values[n + 1]);
            UNROLL_FOR (int n = 0; n < COUNT / 8; n++) vectors[n] = transposed_in_quad(vectors[n]);
            UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot += 2) {
                i32 row = row_of(slot) + threadIdx.x % 2 * 8, first = threadIdx.x / 2 % 2 * 8;
                i32 end = row < to.rows ? to.columns - first : 0;
                T* start = to.at(row, first);
                UNROLL_FOR (int n = 4 * slot; n < COUNT; n += BLOCK_ACCS)
                    store_if(column_step(n) < end, start + column_step(n), vectors[n / 8]);
            }
            return;
        }
#endif
        constexpr int WIDTH = VECTORS ? RUN : 1;
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) {
            Matrix rest = {to.at(row_of(slot), thread_column()), 0, to.column_stride};
            i32 end = row_of(slot) < to.rows ? to.columns - thread_column() : 0;
            UNROLL_FOR (int n = 0; n < COUNT; n += WIDTH) {
                Vector<T, WIDTH> vector;
                UNROLL_FOR (int e = 0; e < WIDTH; e++) vector.at[e] = convert<T>(values[n + e]);
                if (slot_of(n) == slot && column_step(n) < end) store(rest.at(0, column_step(n)), vector);
            }
        }
    }

    // Divides each gain by its row's sum, and stores the statistics. It gives the largest weight.
    INLINE Compute finish_rows(const Attention& p, const Work& work, Compute unit, const OnlineSoftmax& softmax,
                               Compute (&gains)[THREAD_ROWS]) {
        // Of a row's lanes, the one with its slot's number stores for it.
        Compute sums[THREAD_ROWS], maximum = 0, inverse = 0;
        i32 query = p.queries;
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) {
            sums[slot] = warp_sum<ROW_LANES>((Compute)softmax.sums[slot]), gains[slot] *= inverse_of(sums[slot]);
            // Without the barrier the compiler would index the rows, and so move them to local memory.
            bool is_own = no_hoist(threadIdx.x) % ROW_LANES == slot;
            Compute own_maximum = softmax.maxima[slot] * unit, own_inverse = inverse_of(sums[slot]);
            query = is_own ? work.row + row_of(slot) : query;
            maximum = is_own ? own_maximum : maximum, inverse = is_own ? own_inverse : inverse;
        }
        static_assert(THREAD_ROWS <= ROW_LANES, "each slot has a lane");
        u64 first_row = work.head_in_batch(p) * p.queries;
        if (!SPLIT && query < work.end_row(p)) store_statistics(p, first_row + query, maximum, inverse);
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS && SPLIT; slot++) {
            if (work.row + row_of(slot) >= work.end_row(p)) continue;
            Partial& to = p.partials[(first_row + work.row + row_of(slot)) * p.splits.value + work.split];
            if (thread_column() == 0) to.maximum = softmax.maxima[slot] * unit, to.sum = sums[slot];
            UNROLL_FOR (int n = 0; n < ACCS; n++)
                if (slot_of(n) == slot) to.outputs[column_of(n)] = acc[n];
        }
        return query < p.queries ? inverse : 0;
    }

public:
    template <int WHICH>
    INLINE auto& of() {
        return *(Compute(*)[SIZE_OF<WHICH> / 16 * BLOCK_ACCS])(acc + WHICH * ACCS_0);
    }

    // Comes between a tile's weights and their products.
    INLINE void prepare(const Weights& weights, Totals& totals) {
        UNROLL_FOR (int n = 0; n < ACCS && !BACKWARD; n++) acc[n] *= weights.corrections[slot_of(n)];
        if constexpr (FLUSH_TILES > 0) {
            constexpr u32 PERIOD = max_of(FLUSH_TILES, 1);
            UNROLL_FOR (int slot = 0; slot < THREAD_ROWS && !BACKWARD && tiles >= PERIOD; slot++)
                totals.corrections[slot] = totals.corrections[slot] * weights.corrections[slot];
            if (++tiles % PERIOD) return;
            UNROLL_FOR (int n = 0; n < ACCS; n++) {
                totals.values[n] = acc[n] + (tiles > PERIOD ? totals.values[n] * totals.corrections[slot_of(n)] : 0);
                acc[n] = 0;
            }
            UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) totals.corrections[slot] = 1;
        }
    }

    // Stores a work item's results, and starts the next one's.
    INLINE void finish(const Attention& p, const Work& work, const Weights& weights, const OnlineSoftmax& softmax,
                       const Totals& totals) {
        if (FLUSH_TILES > 0 && tiles >= (u32)FLUSH_TILES) add_totals(totals);
        Compute factors[THREAD_ROWS], gains[THREAD_ROWS], largest = weights.largest_ds * (Compute)fabs(p.score.host);
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++)
            factors[slot] = weights.result_factors[0], gains[slot] = weights.result_factors[1];
        if (!BACKWARD) largest = finish_rows(p, work, weights.unit(), softmax, gains);
        if (!KEY_ROWS) note_amax(p.weights_amax, largest);
        if constexpr (WEIGHS_0) store_tensor<0>(p, work, factors);
        if constexpr (WEIGHS_1 && !SPLIT) store_tensor<1>(p, work, gains);
        *this = {};
    }
};
