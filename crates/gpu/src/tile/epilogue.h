// What kernels over one float type share. A specialisation defines the stored type T and the type Compute.
#pragma once

template <int N, class U>
INLINE Vector<U, N> repeat(U value) {
    Vector<U, N> all;
    UNROLL_FOR (int e = 0; e < N; e++) all.at[e] = value;
    return all;
}

// The choice is made on whole words, which keeps half types packed until they are used.
template <int N, class U>
INLINE Vector<U, N> load_or(bool exists, const U* from, U absent) {
    typedef typename Word<sizeof(U) * N>::Type Bits;
    Bits bits = bit_cast<Bits>(repeat<N>(absent));
    if (exists) bits = *(const Bits*)from;
    return bit_cast<Vector<U, N>>(bits);
}

// Stores alpha * result + beta * old. The old values are at `old`, and a beta of 0 leaves them unread.
// With EVICTED, the results are the first to leave the cache.
template <int N, bool EVICTED = false>
INLINE void blend(T* to, const T* old, const Compute* results, Compute alpha, Compute beta) {
    Vector<T, N> values;
    if (beta != 0) {
        values = load<N>(old);
        UNROLL_FOR (int e = 0; e < N; e++) values.at[e] = convert<T>(alpha * results[e] + beta * widen(values.at[e]));
    } else {
        UNROLL_FOR (int e = 0; e < N; e++) values.at[e] = convert<T>(alpha * results[e]);
    }
#ifdef __CUDA_ARCH__
    if constexpr (EVICTED && sizeof values == 16) {
        auto words = bit_cast<Vector<u32, 4>>(values);
        asm volatile("st.cs.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(words.at[0]), "r"(words.at[1]),
                     "r"(words.at[2]), "r"(words.at[3])
                     : "memory");
        return;
    }
#endif
    store<N>(to, values);
}
