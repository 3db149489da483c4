// Flash attention, forward and backward. A block owns ROWS rows of one head and walks the other side in tiles of
// COLUMNS, so scores never leave the chip. The products bound the speed, and their header lays out the accumulators.
//
// Each side has two operands: Q and dO, or K and V. Operands 0 give the scores, and operands 1 give dP.
//
//   Launch   Rows     WEIGHS_0: result 0   WEIGHS_1: result 1
//   forward  queries                       O = P V
//   dQ       queries  dQ = dS K
//   dK, dV   keys     dK = dS' Q           dV = P' dO
//
// The backward pass computes the scores twice, and in return needs no atomic sums and gives the same bits every run.
// With SPLIT, a forward block takes only a part of the keys, and combine.hip finishes the rows.

#include "attention/dropout.h"
#include "attention/softmax.h"
#if TENSOR_CORES
#include "attention/mma_products.h"
#else
#include "attention/fma_products.h"
#endif

constexpr int SCORES = COLUMNS / 16 * BLOCK_ACCS;

// A tile of columns: a head of the other side, and a position in it.
struct Step {
    u64 head;
    i32 column;
};

// A block's rows, and the columns that they see.
struct Work {
    const Params& p;
    u64 batch, head, end_head;
    i32 split, row, end_row, first_column, end_column;
    Step first;

    INLINE Work(const Params& p, u64 index) : p(p), batch(index) {
        split = SPLIT ? p.splits.divmod(batch) : 0;
        i32 tile = p.row_tiles.divmod(batch);
        head = p.row_heads.divmod(batch);
        // Under a causal mask the first keys and the last queries take longest, so they go first.
        row = (KEY_ROWS ? tile : (i32)p.row_tiles.value - 1 - tile) * ROWS;
        end_row = min_of(row + ROWS, KEY_ROWS ? p.keys : p.queries);
        first_column = KEY_ROWS ? max_of<i64>(row - p.diagonal, 0) / 16 * 16 : 0;
        end_column = KEY_ROWS ? p.queries : min_of<i64>(end_row + p.diagonal, p.keys);
        if (SPLIT)
            first_column = split * p.split_keys, end_column = min_of<i64>(end_column, first_column + p.split_keys);
        first = {KEY_ROWS ? head * p.group.value : head, first_column};
        if (!KEY_ROWS) p.group.divmod(first.head);
        end_head = first.head + (first_column >= end_column ? 0 : KEY_ROWS ? p.group.value : 1);
    }

    INLINE Step after(Step step) const {
        if (step.column + COLUMNS < end_column) return {step.head, step.column + COLUMNS};
        return {step.head + 1, first_column};
    }

    INLINE Matrix own(const Strided& of, int which) const {
        return of.matrix(batch, head, row, end_row, p.sizes[which]);
    }

    INLINE void rows(Matrix (&to)[2]) const {
        to[0] = own(KEY_ROWS ? p.k : p.q, 0), to[1] = own(KEY_ROWS ? p.v : p.d_o, 1);
    }

    INLINE void columns(Step step, Matrix (&to)[2]) const {
        to[0] = (KEY_ROWS ? p.q : p.k).matrix(batch, step.head, step.column, end_column, p.sizes[0]);
        to[1] = (KEY_ROWS ? p.d_o : p.v).matrix(batch, step.head, step.column, end_column, p.sizes[1]);
    }

    INLINE u64 query_head(Step step) const { return KEY_ROWS ? step.head : head; }
    INLINE u64 head_in_batch(Step step) const { return batch * p.heads + query_head(step); }

    // Where a thread's score `n` lies. It may be beyond the last query or key.
    INLINE void place(Step step, int n, i32& query, i32& key) const {
        (KEY_ROWS ? key : query) = row + row_of(slot_of(n));
        (KEY_ROWS ? query : key) = step.column + column_of(n);
    }

    // Scales the dot products and applies both masks.
    INLINE void finish_scores(Step step, Compute scale, Compute (&s)[SCORES]) const {
        const Mask* mask = (const Mask*)p.mask.data + p.mask.offset(batch, query_head(step));
        i32 query, key;
        UNROLL_FOR (int n = 0; n < SCORES; n++) {
            s[n] *= scale;
            if (!HAS_MASK) continue;
            place(step, n, query, key);
            i64 at = min_of(query, p.queries - 1) * p.mask.strides[2] + min_of(key, p.keys - 1) * p.mask.strides[3];
            s[n] += (Compute)p.mask_sign * widen(mask[at]);
        }
        i32 reach = KEY_ROWS ? row + ROWS - 1 - step.column : step.column + COLUMNS - 1 - row;
        if (reach <= p.diagonal && step.column + COLUMNS <= end_column && (!BACKWARD || row + ROWS <= end_row)) return;
        UNROLL_FOR (int n = 0; n < SCORES; n++) {
            place(step, n, query, key);
            if (key - query > (i32)p.diagonal || key >= p.keys || (BACKWARD && query >= p.queries)) s[n] = -infinity();
        }
    }

    // `factors` has one for each of the thread's rows.
    template <int WHICH, int COUNT>
    INLINE void store_result(const Compute (&acc)[COUNT], const Compute (&factors)[THREAD_ROWS]) const {
        constexpr int WIDTH = VECTORS ? RUN : 1;
        const Result& result = p.results[WHICH];
        Matrix to = own(result.tensor, WHICH);
        Compute before = result.factors[0].get(), after = result.factors[1].get(), largest = 0;
        UNROLL_FOR (int n = 0; n < COUNT; n += WIDTH) {
            if (!to.contains(row_of(slot_of(n)), column_of(n))) continue;
            Vector<T, WIDTH> values;
            UNROLL_FOR (int e = 0; e < WIDTH; e++) {
                Compute value = acc[n + e] * (factors[slot_of(n)] * before);
                largest = larger_magnitude(largest, value);
                values.at[e] = convert<T>(value * after);
            }
            store(to.at(row_of(slot_of(n)), column_of(n)), values);
        }
        note_amax(result.amax, largest);
    }
};

// The running maximum of each of a thread's rows, and the thread's own part of each row's sum.
struct OnlineSoftmax {
    Compute maxima[THREAD_ROWS], sums[THREAD_ROWS];

    INLINE OnlineSoftmax() {
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) maxima[slot] = -infinity(), sums[slot] = 0;
    }

    // Turns scores into weights, and rescales what the earlier ones have added up.
    template <int COUNT>
    INLINE void step(Compute (&s)[SCORES], Compute (&acc)[COUNT]) {
        Compute shifts[THREAD_ROWS], corrections[THREAD_ROWS], parts[THREAD_ROWS] = {};
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) shifts[slot] = maxima[slot];
        UNROLL_FOR (int n = 0; n < SCORES; n++) shifts[slot_of(n)] = larger(shifts[slot_of(n)], s[n]);
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) {
            Compute maximum = warp_largest<ROW_LANES>(shifts[slot]);
            shifts[slot] = maximum == -infinity() ? 0 : maximum;
            corrections[slot] = exponential(maxima[slot] - shifts[slot]);
            maxima[slot] = maximum;
        }
        UNROLL_FOR (int n = 0; n < SCORES; n++) parts[slot_of(n)] += s[n] = exponential(s[n] - shifts[slot_of(n)]);
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) sums[slot] = sums[slot] * corrections[slot] + parts[slot];
        UNROLL_FOR (int n = 0; n < COUNT; n++) acc[n] *= corrections[slot_of(n)];
    }

    // Stores the statistics, and divides each factor by its row's sum.
    INLINE void finish(const Work& work, Compute (&factors)[THREAD_ROWS]) const {
        const Params& p = work.p;
        Compute largest = 0;
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) {
            Compute sum = warp_sum<ROW_LANES>(sums[slot]), inverse = inverse_of(sum);
            factors[slot] *= inverse;
            i32 query = work.row + row_of(slot);
            if (query >= p.queries || threadIdx.x % ROW_LANES) continue;
            store_statistics(p, work.head_in_batch({}) * p.queries + query, maxima[slot], sum);
            largest = larger(largest, inverse);
        }
        note_amax(p.weights_amax, largest);
    }

    template <int COUNT>
    INLINE void store_partials(const Work& work, const Compute (&acc)[COUNT]) const {
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) {
            Compute sum = warp_sum<ROW_LANES>(sums[slot]);
            i32 query = work.row + row_of(slot);
            if (query >= work.p.queries) continue;
            u64 row = work.head_in_batch({}) * work.p.queries + query;
            Partial& to = work.p.partials[row * work.p.splits.value + work.split];
            if (threadIdx.x % ROW_LANES == 0) to.maximum = maxima[slot], to.sum = sum;
            UNROLL_FOR (int n = 0; n < COUNT; n++)
                if (slot_of(n) == slot) to.outputs[column_of(n)] = acc[n];
        }
    }
};

// Finds the terms of a thread's queries, and leaves them for the launch whose rows are keys.
INLINE void prepare_terms(const Work& work, QueryTerms (&terms)[THREAD_ROWS]) {
    constexpr int WIDTH = VECTORS ? 16 / sizeof(T) : 1;
    const Params& p = work.p;
    Matrix o = work.own(p.o, 1), d_o = work.own(p.d_o, 1);
    UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) {
        i32 row = row_of(slot);
        Compute sum = 0;
        for (i32 column = threadIdx.x % ROW_LANES * WIDTH; o.contains(row, column); column += ROW_LANES * WIDTH) {
            auto a = load<WIDTH>(o.at(row, column)), b = load<WIDTH>(d_o.at(row, column));
            UNROLL_FOR (int e = 0; e < WIDTH; e++) sum += widen(a.at[e]) * widen(b.at[e]);
        }
        u64 at = work.head_in_batch({}) * p.queries + min_of(work.row + row, p.queries - 1);
        Compute shift = p.statistics[0][at], delta = warp_sum<ROW_LANES>(sum) * p.delta.get();
        terms[slot] = {shift == -infinity() ? 0 : shift, delta, p.statistics[1][at]};
        if (row < o.rows && threadIdx.x % ROW_LANES == 0) p.terms[at] = terms[slot];
    }
}

KERNEL(p) {
    DYNAMIC_SHARED(memory);
    Products products(memory);
    const Dropout dropout(p.dropout);
    const Compute scale = p.score.get(), dp_factor = p.dp.get() * dropout.gain;

    FOR_EACH_BLOCK (index, p.tiles) {
        const Work work(p, index);
        Matrix current[2], next[2];
        work.rows(current), work.columns(work.first, next);
        if (work.first.head < work.end_head) products.start(current, next);
        QueryTerms terms[THREAD_ROWS];
        if (BACKWARD && !KEY_ROWS) prepare_terms(work, terms);
        OnlineSoftmax softmax;
        Compute acc_0[WEIGHS_0 ? SIZE_0 / 16 * BLOCK_ACCS : 1] = {},
                                                            acc_1[WEIGHS_1 ? SIZE_1 / 16 * BLOCK_ACCS : 1] = {};
        Compute largest_ds = 0;

        for (Step step = work.first; step.head < work.end_head; step = work.after(step)) {
            work.columns(step, current), work.columns(work.after(step), next);
            products.advance(current, next, work.after(step).head < work.end_head);
            auto place = [&](int n, i32& query, i32& key) { work.place(step, n, query, key); };
            u64 kept = dropout.kept<SCORES>(p, work.head_in_batch(step), place);
            auto drop = [=](int n, Compute value) { return !HAS_DROPOUT || kept >> n % 64 & 1 ? value : 0; };

            Compute s[SCORES] = {}, ds[SCORES] = {};
            products.dots<0>(s);
            if constexpr (WEIGHS_0) products.dots<1>(ds);
            work.finish_scores(step, scale, s);
            if constexpr (!BACKWARD) softmax.step(s, acc_1);
            const QueryTerms* column_terms = p.terms + work.head_in_batch(step) * p.queries;
            UNROLL_FOR (int n = 0; n < SCORES; n++) {
                if (BACKWARD) {
                    QueryTerms of =
                        KEY_ROWS ? column_terms[min_of(step.column + column_of(n), p.queries - 1)] : terms[slot_of(n)];
                    s[n] = exponential(s[n] - of.shift) * of.factor;
                    ds[n] = s[n] * (drop(n, ds[n]) * dp_factor - of.delta);
                    largest_ds = larger_magnitude(largest_ds, ds[n]);
                }
                s[n] = drop(n, s[n]);
            }
            if constexpr (WEIGHS_1) products.add_weighted<1>(acc_1, s);
            if constexpr (WEIGHS_0) products.add_weighted<0>(acc_0, ds);
        }

        if constexpr (SPLIT) {
            softmax.store_partials(work, acc_1);
            continue;
        }
        Compute ones[THREAD_ROWS], gains[THREAD_ROWS];
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) ones[slot] = 1, gains[slot] = dropout.gain;
        if (!BACKWARD) softmax.finish(work, gains);
        if (BACKWARD && !KEY_ROWS) note_amax(p.weights_amax, largest_ds * (Compute)fabs(p.score.host));
        if constexpr (WEIGHS_0) work.store_result<0>(acc_0, ones);
        if constexpr (WEIGHS_1) work.store_result<1>(acc_1, gains);
    }
}
