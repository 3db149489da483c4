// The formulas of a Combine problem (copy, scal, axpy, geam, dgmm and the like), for one element.
#pragma once

#include "blas/blas.h"

// In the order of anyroc_core::ops::blas::Formula, which defines them.
enum CombineFormula : u64 { COPY, SCALE, SUM, MIRRORED_SUM, TIMES, IDENTITY };

struct Combiner {
    u64 kind;
    T alpha, beta;
    bool reads_a, reads_b;
    // Whether C is a bitwise copy of B.
    bool keeps_b;

    INLINE Combiner(const Params& p) : kind(p.kind), alpha(p.alpha.get()), beta(p.beta.get()) {
        bool is_sum = kind == SUM || kind == MIRRORED_SUM;
        reads_a = p.a.sizes[0] && (is_sum ? !equals(alpha, 0) : kind != IDENTITY);
        reads_b = p.b.sizes[0] && (is_sum ? !equals(beta, 0) : kind == TIMES);
        keeps_b = is_sum && !reads_a && reads_b && equals(beta, 1);
    }

    INLINE T first_term(A a) const { return reads_a ? scaled(alpha, cast<T>(a)) : T{}; }

    INLINE T sum(T first, B b) const {
        T second = scaled(beta, cast<T>(b));
        return reads_a && reads_b ? first + second : reads_b ? second : first;
    }
};
