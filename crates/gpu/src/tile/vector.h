// Vectorised loads and stores.
#pragma once

#include "tile/base.h"

// N elements that move in one access.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Vector {
    T at[N];
};

template <int BYTES>
struct Word {
    typedef Vector<u32, BYTES / 4> Type;
};
template <>
struct Word<2> {
    typedef u16 Type;
};
template <>
struct Word<1> {
    typedef u8 Type;
};

template <int N, class T>
INLINE Vector<T, N> load(const T* from) {
    return bit_cast<Vector<T, N>>(*(const typename Word<sizeof(T) * N>::Type*)from);
}

template <int N, class T>
INLINE Vector<T, N> load_or_zero(const T* from, bool exists) {
    typename Word<sizeof(T) * N>::Type bits = {};
    if (exists) bits = *(const decltype(bits)*)from;
    return bit_cast<Vector<T, N>>(bits);
}

template <int N, class T>
INLINE void store(T* to, Vector<T, N> value) {
    typedef typename Word<sizeof(T) * N>::Type Bits;
    Bits bits = bit_cast<Bits>(value);
#ifdef __CUDA_ARCH__
    // Left to itself, NVRTC breaks some vector stores to global memory into words.
    if constexpr (sizeof bits == 16) {
        if (__isGlobal(to)) {
            asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(to)),
                         "r"(bits.at[0]), "r"(bits.at[1]), "r"(bits.at[2]), "r"(bits.at[3])
                         : "memory");
            return;
        }
    } else if constexpr (sizeof bits == 8) {
        *(u64*)to = bit_cast<u64>(bits);
        return;
    }
#endif
    *(Bits*)to = bits;
}
