// Hopper's warpgroup products (wgmma), and the instructions that go with them. A warpgroup is 128 threads.
//
// A wgmma has M = 64 and K = 16. Accumulator `e` of a thread lies in row `warp * 16 + lane / 4 + e / 2 % 2 * 8` and
// column `e / 4 * 8 + lane % 4 * 2 + e % 2`.
#pragma once

#include "tile/load.h"

#ifdef __CUDA_ARCH__
// A barrier in shared memory. Each phase completes when `n` threads have arrived.
struct Mbarrier {
    u64 state;

    INLINE u32 address() const { return shared_address(this); }
    INLINE void init(u32 n) { asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(n)); }
    INLINE void arrive() { asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory"); }

    // Starts a bulk (TMA) copy from global to shared memory, and arrives when that is done.
    INLINE void arrive_after_copy(void* to, const void* from, u32 bytes) {
#define BULK_COPY "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];"
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %3;\n" BULK_COPY ::"r"(address()),
                     "r"(shared_address(to)), "l"(from), "r"(bytes)
                     : "memory");
    }

    // Phase -1 is complete from the start.
    INLINE void wait(u32 phase) {
        asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra again; }"
                     :
                     : "r"(address()), "r"(phase & 1)
                     : "memory");
    }
};

// A named barrier for one warpgroup, or for COUNT threads. The second form also returns whether any thread voted true.
template <int COUNT = 128>
INLINE void warpgroup_sync(int id) {
    asm volatile("bar.sync %0, %1;" ::"r"(id), "n"(COUNT) : "memory");
}
template <int COUNT = 128>
INLINE bool warpgroup_sync_or(int id, bool vote) {
    u32 any;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; bar.red.or.pred p, %1, %3, p; selp.u32 %0, 1, 0, p; }"
                 : "=r"(any)
                 : "r"(id), "r"((u32)vote), "n"(COUNT)
                 : "memory");
    return any;
}
// Counts towards such a barrier, and does not wait.
template <int COUNT>
INLINE void warpgroup_arrive(int id) {
    asm volatile("bar.arrive %0, %1;" ::"r"(id), "n"(COUNT) : "memory");
}

// Makes this thread's stores to shared memory visible to wgmma.
INLINE void fence_proxy_async() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// Sets the registers of each thread of a warpgroup. Producers give up what consumers take.
template <int COUNT>
INLINE void setmaxnreg_dec() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(COUNT));
}
template <int COUNT>
INLINE void setmaxnreg_inc() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(COUNT));
}

INLINE bool warp_any(bool vote) { return __any_sync(~0u, vote); }
INLINE u32 warp_shuffle(u32 value, u32 lane) { return __shfl_sync(~0u, value, lane); }
INLINE u32 redux_min(u32 value) { return __reduce_min_sync(~0u, value); }
INLINE u32 redux_max(u32 value) { return __reduce_max_sync(~0u, value); }

// The reverse of `ldmatrix`.
template <bool TRANSPOSED>
INLINE void stmatrix(void* row, const u32* words) {
#define STORE(mode)                                                                                                   \
    asm volatile("stmatrix.sync.aligned.m8n8.x4" mode ".shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(to), "r"(words[0]), \
                 "r"(words[1]), "r"(words[2]), "r"(words[3])                                                          \
                 : "memory")
    u32 to = shared_address(row);
    if (TRANSPOSED) STORE(".trans");
    else STORE("");
#undef STORE
}

// Keeps the compiler from moving a use of these registers across an asynchronous wgmma.
template <class T, int N>
INLINE void fence_operand(T (&values)[N]) {
    UNROLL_FOR (int i = 0; i < N; i++) {
        if constexpr (Same<T, f32>::value) asm volatile("" : "+f"(values[i])::"memory");
        else asm volatile("" : "+r"(values[i])::"memory");
    }
}

INLINE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
INLINE void wgmma_wait_all_but_last() { asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory"); }
INLINE void wgmma_wait_all() { asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory"); }

INLINE u32 descriptor_address(const void* matrix) { return shared_address(matrix) >> 4 & 0x3fff; }

#ifdef WGMMA
// The products below are `acc = A * B`, or `acc += A * B` if `adds`. The planner defines WGMMA, the instruction's text,
// and WGMMA_ACCS, its list of accumulators, which the preprocessor cannot generate.

// A is in registers. B is K step `k` of the columns from `first` on, each of 128 or 64 bytes with that swizzle.
template <class T, int N, int WORDS>
INLINE void wgmma_rs(f32 (&acc)[N], const u32* a, const u32 (*b)[WORDS], int first, int k, bool adds) {
    constexpr u32 SWIZZLE = (WORDS == 32 ? 1u : 2u) << 30, STRIDE_OFFSET = 2 * WORDS, UNUSED_LEADING_OFFSET = 1 << 16;
    u32 low = descriptor_address(b) + (UNUSED_LEADING_OFFSET + first * WORDS / 4 + 2 * k);
    // Given 64-bit arithmetic, the compiler spends several instructions between one wgmma and the next.
    u64 descriptor;
    asm("mov.b64 %0, {%1, %2};" : "=l"(descriptor) : "r"(low), "n"(SWIZZLE | STRIDE_OFFSET));
    asm volatile(WGMMA : WGMMA_ACCS : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor), "r"((u32)adds));
}

// Both are in shared memory, unswizzled, as two arrays of one 16-byte vector per row: K 0 to 7, and 8 to 15. The low
// half of an `offsets` is where the first array starts and the high half how much later the second does, in vectors.
template <class T, int N>
INLINE void wgmma_ss(f32 (&acc)[N], const void* a, u32 a_offsets, const void* b, u32 b_offsets, bool adds) {
    auto descriptor = [](const void* base, u32 offsets) { return 8ull << 32 | (descriptor_address(base) + offsets); };
    asm volatile(WGMMA : WGMMA_ACCS : "l"(descriptor(a, a_offsets)), "l"(descriptor(b, b_offsets)), "r"((u32)adds));
}

// Adds K step `k` of four. Both are in shared memory with the 128-byte swizzle. WGMMA must agree on which is MN-major.
template <bool A_MN_MAJOR, bool B_MN_MAJOR, class T, int N>
INLINE void wgmma_ss_swizzled(f32 (&acc)[N], const T* a, const T* b, int k) {
    constexpr u64 SWIZZLE_128 = 1ull << 62, STRIDE_OFFSET = 64ull << 32, LEADING_OFFSET = 512ull << 16;
    auto descriptor = [&](const T* tile, bool mn_major) {
        return SWIZZLE_128 | STRIDE_OFFSET | LEADING_OFFSET | (descriptor_address(tile) + (mn_major ? 128 : 2) * k);
    };
    asm volatile(WGMMA : WGMMA_ACCS : "l"(descriptor(a, A_MN_MAJOR)), "l"(descriptor(b, B_MN_MAJOR)), "r"(1));
}
#endif
#else
using namespace hopper;  // The emulator's versions.
#endif
