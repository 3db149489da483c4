// What a GPU compiler builds in, for kernels that the emulator compiles as plain C++.
#pragma once

// Parsing libstdc++'s special functions would be a large part of each compile.
#define _GLIBCXX_BITS_SPECFUN_H
#include <math.h>
#include <stddef.h>

#define __device__
#define __global__
#define __launch_bounds__(...)
#define __shared__ static thread_local
#define DYNAMIC_SHARED(name) unsigned char* const name = emulator::dynamic_shared()

namespace emulator {

struct Index {
    unsigned x;
};

Index thread_index();
Index block_index();
Index grid_size();
unsigned char* dynamic_shared();

// Lets the block's other threads run.
void yield();
// Lets the other blocks of a cooperative launch run.
void yield_block();
void block_barrier();
void named_barrier(int name, int threads);
void arrive_at_named_barrier(int name, int threads);

// Every lane of the wave gives up to LANE_BYTES, and gets all that were given, LANE_BYTES apart.
constexpr size_t LANE_BYTES = 32;
const unsigned char* gather_wave(const void* mine, size_t bytes);

}  // namespace emulator

#define threadIdx emulator::thread_index()
#define blockIdx emulator::block_index()
#define gridDim emulator::grid_size()

inline void __syncthreads() { emulator::block_barrier(); }

inline bool __syncthreads_or(bool vote) {
    __shared__ bool any;
    __syncthreads(), any = false, __syncthreads(), any |= vote, __syncthreads();
    return any;
}

inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }

// A launch's threads take turns, but launches on several streams may run at once.
template <class T> T atomicMax(T* at, T value) {
    T old = __atomic_load_n(at, __ATOMIC_RELAXED);
    while (old < value && !__atomic_compare_exchange_n(at, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
    return old;
}

// Adding 0 is how a block polls for another.
inline unsigned atomicAdd(unsigned* at, unsigned value) {
    if (value == 0) emulator::yield_block();
    return __atomic_fetch_add(at, value, __ATOMIC_SEQ_CST);
}

inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

#ifdef WAVE
template <class T> T __shfl(T value, int lane) {
    const unsigned char* lanes = emulator::gather_wave(&value, sizeof value);
    __builtin_memcpy(&value, lanes + lane * emulator::LANE_BYTES, sizeof value);
    return value;
}
template <class T> T __shfl_xor(T value, int mask) { return __shfl(value, threadIdx.x % WAVE ^ mask); }
#endif

#include "hopper.h"
#include "gather.h"
#include "mma.h"
#include "swizzled.h"
