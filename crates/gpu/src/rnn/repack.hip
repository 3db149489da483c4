// Moves rows between a padded layout and the packed order, for some spans of steps and some samples, whose tables come
// in the parameters. A thread copies one vector. Memory-bound.

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256, VECTOR_BYTES = 16, MAX_SPANS = 64, MAX_SAMPLES = 512;
#endif

typedef Word<VECTOR_BYTES>::Type Bits;

struct Span {
    u64 first_step, first_row, batch;
};

struct Params {
    const Bits* from;
    Bits* to;
    u64 packs, is_sorted, span_count, first_sample, vectors, strides[2];
    Divisor width, samples;
    Span spans[MAX_SPANS];
    u32 order[MAX_SAMPLES];
};

KERNEL(p) {
    FOR_EACH_THREAD (index, p.vectors) {
        u64 step = index, column = p.width.divmod(step), own = p.samples.divmod(step), rank = p.first_sample + own;
        step += p.spans[0].first_step;
        u32 at = 0;
        UNROLL_FOR (u32 bit = MAX_SPANS / 2; bit > 0; bit /= 2)
            if (at + bit < p.span_count && p.spans[at + bit].first_step <= step) at += bit;
        if (rank >= p.spans[at].batch) continue;
        u64 packed = p.spans[at].first_row + (step - p.spans[at].first_step) * p.spans[at].batch + rank;
        u64 padded = step * p.strides[0] + (p.is_sorted ? rank : p.order[own]) * p.strides[1];
        p.to[(p.packs ? packed : padded) * p.width.value + column] =
            p.from[(p.packs ? padded : packed) * p.width.value + column];
    }
}
