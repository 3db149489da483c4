// The alpha/beta epilogue.
#pragma once

#include "tile/common.h"

// Stores N values of alpha * result + beta * old. A beta of 0 leaves `old` unread. STREAMING makes the store
// non-temporal (evict-first). Only `results` decides the type of the arithmetic.
template <int N, bool STREAMING = false, class T, class Acc>
INLINE void blend(T* to, const T* old, const Acc* results, decltype(Acc()) alpha, decltype(Acc()) beta) {
    Vector<T, N> values;
    if (beta != 0) {
        values = load<N>(old);
        UNROLL_FOR (int e = 0; e < N; e++) values.at[e] = convert<T>(alpha * results[e] + beta * widen(values.at[e]));
    } else {
        UNROLL_FOR (int e = 0; e < N; e++) values.at[e] = convert<T>(alpha * results[e]);
    }
#ifdef __CUDA_ARCH__
    if constexpr (STREAMING && sizeof values == 16) {
        auto words = bit_cast<Vector<u32, 4>>(values);
        asm volatile("st.cs.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(words.at[0]), "r"(words.at[1]),
                     "r"(words.at[2]), "r"(words.at[3])
                     : "memory");
        return;
    }
#endif
    store<N>(to, values);
}
