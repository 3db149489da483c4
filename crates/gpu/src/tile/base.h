// Number types, and the macros that declare a kernel on either vendor.
// The compiler defines WAVE, the warp size.
#pragma once

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;
struct f16 {
    u16 bits;
};
struct bf16 {
    u16 bits;
};
// An 8-bit float whose largest finite value has the bits LARGEST. If that is 0x7f, its only NaN has the bits of -0.
template <int FRACTION_BITS, int EXPONENT_BIAS, u8 LARGEST>
struct Float8 {
    u8 bits;
};
typedef Float8<3, 8, 0x7f> f8;
typedef Float8<2, 16, 0x7f> bf8;
typedef Float8<3, 7, 0x7e> e4m3;
typedef Float8<2, 15, 0x7b> e5m2;
// Defined in blas/blas.h.
template <class R>
struct Complex;
typedef Complex<f32> c32;
typedef Complex<f64> c64;

// 900 on Hopper, and 0 on an AMD GPU.
#ifdef __CUDA_ARCH__
#define NVIDIA_ARCH __CUDA_ARCH__
#else
#define NVIDIA_ARCH 0
#endif

#define INLINE __device__ inline __attribute__((always_inline))
#define UNROLL_FOR(...) _Pragma("unroll") for (__VA_ARGS__)
#define NO_UNROLL_FOR(...) _Pragma("unroll 1") for (__VA_ARGS__)

// Programmatic dependent launch: from Hopper on, a kernel may start before the previous one ends. It waits for that
// one, and then lets the next one start.
#if NVIDIA_ARCH >= 900
INLINE void griddep_wait() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
INLINE void griddep_launch_dependents() { asm volatile("griddepcontrol.launch_dependents;" ::: "memory"); }
#else
INLINE void griddep_wait() {}
INLINE void griddep_launch_dependents() {}
#endif

#define KERNEL_WITH(params, waits, ...)                                                   \
    INLINE void kernel_body(const Params& params);                                        \
    extern "C" __global__ void __launch_bounds__(__VA_ARGS__) ENTRY(const Params given) { \
        if (waits) griddep_wait();                                                        \
        griddep_launch_dependents();                                                      \
        kernel_body(given);                                                               \
    }                                                                                     \
    INLINE void kernel_body(const Params& params)

// Defines the entry point. The planner supplies ENTRY and THREADS, and the kernel its `Params`.
#define KERNEL(params) KERNEL_WITH(params, true, THREADS)
// The same, with registers limited so that `blocks` blocks fit one NVIDIA SM.
#ifdef __CUDA_ARCH__
#define RESIDENT_KERNEL(params, blocks) KERNEL_WITH(params, true, THREADS, blocks)
#else
#define RESIDENT_KERNEL(params, blocks) KERNEL(params)
#endif
// A kernel that always follows one of ours, and calls griddep_wait() itself before it reads that one's output.
#define EAGER_KERNEL(params, blocks) KERNEL_WITH(params, false, THREADS, blocks)

// NVRTC has no <stddef.h>.
#ifdef __CUDACC_RTC__
#define OFFSET_OF(type, field) __INTADDR__(&((type*)0)->field)
#else
#define OFFSET_OF(type, field) __builtin_offsetof(type, field)
#endif

#ifndef DYNAMIC_SHARED
#define DYNAMIC_SHARED(name) extern __shared__ __attribute__((aligned(1024))) u8 name[]
#endif

// Grid-stride loops over `count` work items, with a block or a thread for each.
#define FOR_EACH_BLOCK(index, count) for (u64 index = blockIdx.x; index < (count); index += gridDim.x)
#define FOR_EACH_THREAD(index, count)                          \
    FOR_EACH_BLOCK (block_, ((count) + THREADS - 1) / THREADS) \
        if (u64 index = block_ * THREADS + threadIdx.x; index < (count))

template <class A, class B>
struct Same {
    static constexpr bool value = false;
};
template <class A>
struct Same<A, A> {
    static constexpr bool value = true;
};

// std::conditional_t, which NVRTC lacks.
template <bool CONDITION, class A, class B>
INLINE auto choose_type() {
    if constexpr (CONDITION) return A{};
    else return B{};
}
template <bool CONDITION, class A, class B>
using Conditional = decltype(choose_type<CONDITION, A, B>());

template <class To, class From>
INLINE To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From), "a bit cast keeps the size");
    To to;
#ifdef __CUDA_ARCH__
    memcpy(&to, &from, sizeof to);
#else
    __builtin_memcpy(&to, &from, sizeof to);
#endif
    return to;
}

template <class T>
INLINE constexpr T min_of(T a, T b) {
    return a < b ? a : b;
}
template <class T>
INLINE constexpr T max_of(T a, T b) {
    return a > b ? a : b;
}
