// How a Product's sums reach C.
#pragma once

enum Multiplication : u64 { PLAIN, IN_PLACE, MIRRORED_PRODUCT, MIN_PLUS, PLUS_MIN };

struct Output {
    T alpha, beta;
    bool multiplies, adds;

    INLINE Output(const Params& p) : alpha(p.alpha.get()), beta(p.kind == IN_PLACE ? T{} : p.beta.get()) {
        multiplies = p.a.sizes[1] > 0 && !equals(alpha, 0);
        adds = !equals(beta, 0);
    }

    INLINE bool changes_nothing() const { return !multiplies && equals(beta, 1); }

    // `product` has been scaled by alpha, and `old` is 0 if it was not to be read.
    INLINE C blend(T product, C old, bool is_real = false) const {
        T addend = scaled(beta, made_real(cast<T>(old), is_real));
        return cast<C>(made_real(!multiplies ? addend : adds ? product + addend : product, is_real));
    }
};
