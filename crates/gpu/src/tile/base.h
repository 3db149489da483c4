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

// 900 on Hopper, and 0 on an AMD GPU.
#ifdef __CUDA_ARCH__
#define NVIDIA_ARCH __CUDA_ARCH__
#else
#define NVIDIA_ARCH 0
#endif

#define INLINE __device__ inline __attribute__((always_inline))
#define UNROLL_FOR(...) _Pragma("unroll") for (__VA_ARGS__)
#define NO_UNROLL_FOR(...) _Pragma("unroll 1") for (__VA_ARGS__)

// From Hopper on, a launch may overlap the one before it. A kernel waits for its predecessor to end, and then lets its
// successor start.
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

#define KERNEL(params) KERNEL_WITH(params, true, THREADS)
// The same, with few enough registers that `blocks` blocks fit one of NVIDIA's processors.
#ifdef __CUDA_ARCH__
#define RESIDENT_KERNEL(params, blocks) KERNEL_WITH(params, true, THREADS, blocks)
#else
#define RESIDENT_KERNEL(params, blocks) KERNEL(params)
#endif
// One that always follows a kernel of ours, and itself waits before it reads what that wrote.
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

// Visits a block's share of `count` pieces of work.
#define FOR_EACH_BLOCK(index, count) for (u64 index = blockIdx.x; index < (count); index += gridDim.x)

template <class A, class B>
struct Same {
    static constexpr bool value = false;
};
template <class A>
struct Same<A, A> {
    static constexpr bool value = true;
};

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
