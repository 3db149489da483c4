// What every kernel starts with. It includes nothing, and covers the differences between the vendors.
// The compiler defines WAVE; THREADS, ENTRY and the other defines of a specialisation follow this file.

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
struct f16 { u16 bits; };
struct bf16 { u16 bits; };

#define INLINE __device__ inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")

// From Hopper on, a launch may overlap the one before it. A kernel waits for its predecessor to end, and then lets its
// successor start.
#if __CUDA_ARCH__ >= 900
INLINE void await_predecessor() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
INLINE void admit_successor() { asm volatile("griddepcontrol.launch_dependents;" ::: "memory"); }
#else
INLINE void await_predecessor() {}
INLINE void admit_successor() {}
#endif

#define KERNEL_WITH(params, waits, ...)                                                   \
    INLINE void kernel_body(const Params& params);                                        \
    extern "C" __global__ void __launch_bounds__(__VA_ARGS__) ENTRY(const Params given) { \
        if (waits) await_predecessor();                                                   \
        admit_successor();                                                                \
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

#ifndef DYNAMIC_SHARED
#define DYNAMIC_SHARED(name) extern __shared__ __attribute__((aligned(1024))) u8 name[]
#endif

// Visits a block's share of `count` pieces of work.
#define FOR_EACH_BLOCK(index, count) for (u64 index = blockIdx.x; index < (count); index += gridDim.x)

template <class A, class B> struct Same { static constexpr bool value = false; };
template <class A> struct Same<A, A> { static constexpr bool value = true; };

template <class To, class From> INLINE To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From), "a bit cast keeps the size");
    To to;
#ifdef __CUDA_ARCH__
    memcpy(&to, &from, sizeof to);
#else
    __builtin_memcpy(&to, &from, sizeof to);
#endif
    return to;
}

template <class T> INLINE constexpr T smaller(T a, T b) { return a < b ? a : b; }
template <class T> INLINE constexpr T larger(T a, T b) { return a > b ? a : b; }

// Conversions. Each rounds once, to nearest even; integers saturate, and NaN gives 0.

#ifdef __CUDA_ARCH__
INLINE f32 widen(f16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x.bits)); return y; }
INLINE f16 to_f16(f32 x) { f16 y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y.bits) : "f"(x)); return y; }
#else
INLINE f32 widen(f16 x) { return bit_cast<_Float16>(x); }
INLINE f16 to_f16(f32 x) { return bit_cast<f16>((_Float16)x); }
#endif
INLINE f32 widen(bf16 x) { return bit_cast<f32>((u32)x.bits << 16); }
template <class T> INLINE T widen(T x) { return x; }

INLINE bf16 to_bf16(f32 x) {
#if __CUDA_ARCH__ >= 800
    bf16 y; asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(y.bits) : "f"(x)); return y;
#else
    u32 bits = bit_cast<u32>(x);
    return {(u16)(x != x ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
#endif
}

// Keeps a trace of the lost bits, so that a second rounding gives what a single one would.
INLINE f32 round_to_odd(f64 x) {
    f32 near = (f32)x;
    if (near == x || x != x) return near;
    return bit_cast<f32>((bit_cast<u32>(near) - (fabs((f64)near) > fabs(x))) | 1);
}
INLINE f32 round_to_odd(f32 x) { return x; }

template <class To, class From> INLINE To convert(From from) {
    auto x = widen(from);
    constexpr bool is_float = Same<decltype(x), f32>::value || Same<decltype(x), f64>::value;
    if constexpr (Same<To, From>::value) {
        return from;
    } else if constexpr (Same<To, f16>::value) {
        return to_f16(round_to_odd(x));
    } else if constexpr (Same<To, bf16>::value) {
        return to_bf16(round_to_odd(x));
    } else if constexpr (Same<To, f32>::value || Same<To, f64>::value || !is_float) {
        return (To)x;
    } else {
        constexpr To highest = (To)(~0ull >> (65 - 8 * sizeof(To)));
        f64 whole = rint((f64)x);
        return x != x ? 0 : whole >= (f64)highest ? highest : whole <= -1.0 - highest ? -highest - 1 : (To)whole;
    }
}

// N elements that move in one access.
template <class T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Vector {
    T at[N];
};

template <int BYTES> struct Word { typedef Vector<u32, BYTES / 4> Type; };
template <> struct Word<2> { typedef u16 Type; };
template <> struct Word<1> { typedef u8 Type; };

template <int N, class T> INLINE Vector<T, N> load(const T* from) {
    return bit_cast<Vector<T, N>>(*(const typename Word<sizeof(T) * N>::Type*)from);
}

template <int N, class T> INLINE Vector<T, N> load_or_zero(const T* from, bool exists) {
    typename Word<sizeof(T) * N>::Type bits = {};
    if (exists) bits = *(const decltype(bits)*)from;
    return bit_cast<Vector<T, N>>(bits);
}

template <int N, class T> INLINE void store(T* to, Vector<T, N> value) {
    typedef typename Word<sizeof(T) * N>::Type Bits;
    Bits bits = bit_cast<Bits>(value);
#ifdef __CUDA_ARCH__
    // Left to itself, NVRTC breaks some vector stores to global memory into words.
    if constexpr (sizeof bits == 16) {
        if (__isGlobal(to)) {
            asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(to)),
                         "r"(bits.at[0]), "r"(bits.at[1]), "r"(bits.at[2]), "r"(bits.at[3]) : "memory");
            return;
        }
    } else if constexpr (sizeof bits == 8) {
        *(u64*)to = bit_cast<u64>(bits);
        return;
    }
#endif
    *(Bits*)to = bits;
}

// The value of the lane whose number differs from this one's by `mask`. The whole wave must call it.
template <class T> INLINE T shuffle_xor(T value, int mask) {
#ifdef __CUDA_ARCH__
    return __shfl_xor_sync(~0u, value, mask);
#else
    return __shfl_xor(value, mask);
#endif
}

// The sum over each aligned run of LANES lanes, in all of them.
template <int LANES, class T> INLINE T sum_over_lanes(T value) {
    UNROLL for (int mask = LANES / 2; mask > 0; mask /= 2) value += shuffle_xor(value, mask);
    return value;
}

// The twins of these parameter types are in nest.rs.

struct Scalar {
    f64 value;
    const void* address;

    template <class Stored, class T> INLINE T get() const { return address ? convert<T>(*(const Stored*)address) : (T)value; }
};

__device__ __attribute__((noinline)) u64 divide_slowly(u64 n, u64 d) { return n / d; }

struct Divisor {
    u64 value;
    u32 multiplier, shift;

    // For a number and a divisor below 2^31.
    INLINE u32 divide_small(u32 n) const { return (__umulhi(n, multiplier) + n) >> shift; }

    // Takes the remainder off `n`, as the lowest digit of a number in mixed bases.
    INLINE u64 split(u64& n) const {
        u64 quotient = (n | value) >> 31 ? divide_slowly(n, value) : divide_small((u32)n);
        u64 remainder = n - quotient * value;
        n = quotient;
        return remainder;
    }

    INLINE u32 split(u32& n) const {
        u32 quotient = divide_small(n), remainder = n - quotient * (u32)value;
        n = quotient;
        return remainder;
    }
};

template <int N> struct Offsets {
    i64 of[N];
    u64 innermost;
};

struct Nest {
    u64 rank;
    Divisor lens[8];
    i64 strides[8][4];

    // The first N operands' offsets at one step of a nest of at most RANK loops.
    template <int N, int RANK = 8> INLINE Offsets<N> locate(u64 index) const {
        Offsets<N> offsets = {};
        UNROLL for (int dim = 0; dim < RANK; dim++) {
            bool last = dim == RANK - 1 || dim + 1 >= rank;
            u64 digit = last ? index : lens[dim].split(index);
            if (dim == 0) offsets.innermost = digit;
            UNROLL for (int i = 0; i < N; i++) offsets.of[i] += digit * strides[dim][i];
            if (last) break;
        }
        return offsets;
    }
};
