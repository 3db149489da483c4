// What hipRTC knows without an include, in CUDA's terms.

#define __HIP__ 1
#define __HIPCC__ 1
#define __HIPCC_RTC__ 1
#define __HIP_DEVICE_COMPILE__ 1
#ifndef __HIP_PLATFORM_NVIDIA__
#define __HIP_PLATFORM_NVIDIA__ 1
#endif
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

// CUDA's headers come before the macros below, some of whose names they declare.
#if defined(ANYROC_USES_HALF) && __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>
#endif
#if defined(ANYROC_USES_BFLOAT16) && __has_include(<cuda_bf16.h>)
#include <hip/hip_bf16.h>
#endif
#if defined(ANYROC_USES_GROUPS) && __has_include(<cooperative_groups.h>)
#include <cooperative_groups.h>
#endif
#ifdef ANYROC_USES_COMPLEX
#include <hip/hip_complex.h>
#endif

// HIP's wave functions take no mask. All of a wave must reach a shuffle, and a vote is among the lanes that reach it.
#define __shfl(...) __shfl_sync(~0u, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(~0u, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(~0u, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(~0u, __VA_ARGS__)
#define __ballot(...) ((unsigned long long)__ballot_sync(__activemask(), __VA_ARGS__))
#define __any(...) __any_sync(__activemask(), __VA_ARGS__)
#define __all(...) __all_sync(__activemask(), __VA_ARGS__)
#define __lane_id() (((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 32)

#define unsafeAtomicAdd atomicAdd
#define safeAtomicAdd atomicAdd
#define atomicAddNoRet atomicAdd

// HIP's vectors have arithmetic. These are templates, so that a program's own operators go first.
namespace anyroc {

template <class V> struct Lanes {};

#define ANYROC_LANES(name, T)                                                                                          \
    template <> struct Lanes<name##2> {                                                                                \
        typedef name##2 Vector;                                                                                        \
        typedef T Element;                                                                                             \
        static Vector all(T a) { return {a, a}; }                                                                      \
        template <class F> static Vector zip(Vector a, Vector b, F f) {                                                \
            return {Element(f(a.x, b.x)), Element(f(a.y, b.y))};                                                       \
        }                                                                                                              \
    };                                                                                                                 \
    template <> struct Lanes<name##3> {                                                                                \
        typedef name##3 Vector;                                                                                        \
        typedef T Element;                                                                                             \
        static Vector all(T a) { return {a, a, a}; }                                                                   \
        template <class F> static Vector zip(Vector a, Vector b, F f) {                                                \
            return {Element(f(a.x, b.x)), Element(f(a.y, b.y)), Element(f(a.z, b.z))};                                 \
        }                                                                                                              \
    };                                                                                                                 \
    template <> struct Lanes<name##4> {                                                                                \
        typedef name##4 Vector;                                                                                        \
        typedef T Element;                                                                                             \
        static Vector all(T a) { return {a, a, a, a}; }                                                                \
        template <class F> static Vector zip(Vector a, Vector b, F f) {                                                \
            return {Element(f(a.x, b.x)), Element(f(a.y, b.y)), Element(f(a.z, b.z)), Element(f(a.w, b.w))};           \
        }                                                                                                              \
    };
ANYROC_LANES(float, float)
ANYROC_LANES(double, double)
ANYROC_LANES(char, signed char)
ANYROC_LANES(uchar, unsigned char)
ANYROC_LANES(short, short)
ANYROC_LANES(ushort, unsigned short)
ANYROC_LANES(int, int)
ANYROC_LANES(uint, unsigned)
#undef ANYROC_LANES

template <class V> using Vector = typename Lanes<V>::Vector;
template <class V> using Element = typename Lanes<V>::Element;

}  // namespace anyroc

#define ANYROC_OPERATOR(op)                                                                                            \
    template <class V> anyroc::Vector<V> operator op(V a, V b) {                                                       \
        return anyroc::Lanes<V>::zip(a, b, [](anyroc::Element<V> x, anyroc::Element<V> y) { return x op y; });         \
    }                                                                                                                  \
    template <class V> V operator op(V a, anyroc::Element<V> b) { return a op anyroc::Lanes<V>::all(b); }              \
    template <class V> V operator op(anyroc::Element<V> a, V b) { return anyroc::Lanes<V>::all(a) op b; }              \
    template <class V, class B> anyroc::Vector<V>& operator op##=(V& a, B b) { return a = a op b; }
ANYROC_OPERATOR(+)
ANYROC_OPERATOR(-)
ANYROC_OPERATOR(*)
ANYROC_OPERATOR(/)
#undef ANYROC_OPERATOR

template <class V> anyroc::Vector<V> operator-(V a) { return a * anyroc::Element<V>(-1); }
