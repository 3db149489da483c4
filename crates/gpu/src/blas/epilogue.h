// The epilogue of a Product: C = alpha * product + beta * C.
#pragma once

#include "blas/blas.h"

// In the order of anyroc_core::ops::blas::Multiplication, which defines them.
enum Multiplication : u64 { PLAIN, IN_PLACE, MIRRORED_PRODUCT, MIN_PLUS, PLUS_MIN };

struct Epilogue {
    T alpha, beta;
    bool reads_inputs, reads_c;

    INLINE Epilogue(const Params& p) : alpha(p.alpha.get()), beta(p.kind == IN_PLACE ? T{} : p.beta.get()) {
        reads_inputs = p.a.sizes[1] > 0 && !equals(alpha, 0);
        reads_c = !equals(beta, 0);
    }

    INLINE bool is_no_op() const { return !reads_inputs && equals(beta, 1); }

    // `product` has been scaled by alpha, and `old` is 0 if it was not to be read.
    INLINE C blend(T product, C old, bool is_real = false) const {
        T addend = scaled(beta, real_if(cast<T>(old), is_real));
        return cast<C>(real_if(!reads_inputs ? addend : reads_c ? product + addend : product, is_real));
    }
};
