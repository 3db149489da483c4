// Vectorised loads and stores.
#pragma once

#include "tile/base.h"

// N elements that move in one access.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Vector {
    T at[N];
};

// The integer type that holds this many bytes.
template <int BYTES>
struct Word {
    typedef Conditional<BYTES == 1, u8, Conditional<BYTES == 2, u16, Vector<u32, max_of(BYTES / 4, 1)>>> Type;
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

// A predicated load. It selects whole words, which keeps half types packed until they are used.
template <int N, class T>
INLINE Vector<T, N> load_or(const T* from, bool exists, T fallback) {
    Vector<T, N> splat;
    UNROLL_FOR (int e = 0; e < N; e++) splat.at[e] = fallback;
    auto bits = bit_cast<typename Word<sizeof(T) * N>::Type>(splat);
    if (exists) bits = *(const decltype(bits)*)from;
    return bit_cast<Vector<T, N>>(bits);
}

template <int N, class T>
INLINE void store(T* to, Vector<T, N> value) {
    typedef typename Word<sizeof(T) * N>::Type Bits;
    Bits bits = bit_cast<Bits>(value);
#ifdef __CUDA_ARCH__
    // NVRTC would otherwise split some vector stores to global memory into 32-bit ones.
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

// A store to global memory, as a predicated instruction. NVRTC would branch around the store and all that leads to it.
template <class T, int N>
INLINE void store_if(bool valid, T* to, Vector<T, N> values) {
#ifdef __CUDA_ARCH__
#define STORE(type, list, ...)                                                                                     \
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.global" type " [%1], " list "; }" ::"r"((u32)valid), \
                 "l"(to), __VA_ARGS__)
    auto bits = bit_cast<typename Word<sizeof values>::Type>(values);
    if constexpr (sizeof bits == 2) STORE(".b16", "%2", "h"(bits));
    else if constexpr (sizeof bits == 4) STORE(".b32", "%2", "r"(bits.at[0]));
    else if constexpr (sizeof bits == 8) STORE(".v2.b32", "{%2, %3}", "r"(bits.at[0]), "r"(bits.at[1]));
    else STORE(".v4.b32", "{%2, %3, %4, %5}", "r"(bits.at[0]), "r"(bits.at[1]), "r"(bits.at[2]), "r"(bits.at[3]));
#undef STORE
#else
    if (valid) store(to, values);
#endif
}

// `pointer + elements` in global memory. NVRTC would regroup a series of such sums, and spend more on each.
template <class T>
INLINE T* offset_by(T* pointer, i32 elements) {
#ifdef __CUDA_ARCH__
    asm volatile("mad.wide.s32 %0, %1, %2, %0;" : "+l"(pointer) : "r"(elements), "n"((int)sizeof(T)));
    __builtin_assume(__isGlobal(pointer));
    return pointer;
#else
    return pointer + elements;
#endif
}
