// Atomic operations on global and shared memory, and the fences that order other data around them.

#include <hip/hip_fp16.h>

#include "check.h"

constexpr int BLOCKS = 20, THREADS = 100, ALL = BLOCKS * THREADS;

// The word after every thread has applied `update` to it.
template <class T, class Update>
T after(T first, Update update) {
    Array<T> word(std::vector<T>{first});
    evaluate<char>(BLOCKS, THREADS, [=, address = word.data] __device__(int t) { return update(address, t), 0; });
    return word.read()[0];
}
#define AFTER(first, ...) after(first, [] __device__(auto* word, int t) { __VA_ARGS__; })

__device__ float shared_sum(int t) {
    __shared__ float sum;
    if (t == 0) sum = 0;
    __syncthreads();
    atomicAdd(&sum, t);
    __syncthreads();
    return sum;
}

__device__ void multiply(unsigned* word, unsigned factor) {
    for (unsigned old = *word, seen; (seen = atomicCAS(word, old, old * factor)) != old;) old = seen;
}

// The last block to finish adds up what the others have written.
__global__ void last_block_sums(int* partial, unsigned* finished, int* total) {
    if (threadIdx.x != 0) return;
    partial[blockIdx.x] = blockIdx.x + 1;
    __threadfence();
    if (__hip_atomic_fetch_add(finished, 1, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_AGENT) != gridDim.x - 1) return;
    for (unsigned block = 0; block < gridDim.x; block++) {
        *total += __hip_atomic_load(partial + block, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
    }
    __atomic_store_n(finished, 0, __ATOMIC_SEQ_CST);
}

int main() {
    constexpr int SUM = ALL * (ALL - 1) / 2;
    CHECK(AFTER(0, atomicAdd(word, t)) == SUM);
    CHECK(AFTER(0, atomicSub(word, t)) == -SUM);
    CHECK(AFTER(0.f, atomicAdd(word, float(t))) == SUM);
    CHECK(AFTER(0.f, unsafeAtomicAdd(word, float(t))) == SUM);
    CHECK(AFTER(0.5, atomicAdd_system(word, double(t))) == SUM + 0.5);
    CHECK(AFTER(0ull, atomicAdd(word, 1ull << 33)) == (unsigned long long)ALL << 33);
    CHECK(AFTER(0, atomicMin(word, 7 - t)) == 8 - ALL);
    CHECK(AFTER(0u, atomicMax(word, unsigned(-t))) == ~0u);
    CHECK(AFTER(0ll, atomicMin(word, -(long long)t << 32)) == -((long long)(ALL - 1) << 32));
    CHECK(AFTER(-5.f, atomicMax(word, -4.f + t)) == ALL - 5);
    CHECK(AFTER(5., atomicMin(word, -1. * t)) == 1 - ALL);
    CHECK(AFTER(0, atomicOr(word, 1 << t % 20)) == 0xfffff);
    CHECK(AFTER(-1, atomicAnd(word, ~(1 << t % 20))) == ~0xfffff);
    CHECK(AFTER(0, atomicXor(word, t + 1)) == ALL);
    CHECK(AFTER(0u, atomicInc(word, 16)) == ALL % 17);
    CHECK(AFTER(0u, atomicDec(word, 16)) == 17 - ALL % 17);
    CHECK(AFTER(0.f, atomicExch(word, 3.f)) == 3);
    CHECK(AFTER((unsigned char)0, __atomic_fetch_add(word, 1, __ATOMIC_RELAXED)) == ALL % 256);
    CHECK(float(AFTER(__half(0.f), unsafeAtomicAdd(word, __half(1.f)))) == ALL);

    unsigned product = 1;
    for (int t = 0; t < ALL; t++) product *= 2 * t + 1;
    CHECK(AFTER(1u, multiply(word, 2 * t + 1)) == product);
    EACH_THREAD(200, shared_sum(t), 19900);

    Array<int> partial(300), total(1);
    Array<unsigned> finished(1);
    last_block_sums<<<300, 32>>>(partial.data, finished.data, total.data);
    CHECK(total.read()[0] == 45150 && finished.read()[0] == 0);
    return failures != 0;
}
