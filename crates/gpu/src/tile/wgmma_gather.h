// wgmma with A gathered into registers, and B in shared memory as unswizzled 16-byte vectors.
#pragma once

#include "tile/mma_gather.h"
#include "tile/tma.h"

#ifdef __CUDA_ARCH__
// The barrier's phase also waits for this thread's earlier cp.async copies. The thread must still arrive.
INLINE void expect_async_copies(Mbarrier& barrier) {
    asm volatile("cp.async.mbarrier.arrive.shared::cta.b64 [%0];" ::"r"(barrier.address()) : "memory");
}

// `acc += A * B`. B consists of 8 x 8 blocks of 128 bytes, which are `k_bytes` apart along K and `n_bytes` along N.
// WGMMA must agree on whether it is MN-major.
template <class T, bool MN_MAJOR, int N>
INLINE void wgmma_blocks(f32 (&acc)[N], const u32* a, const void* b, u32 k_bytes, u32 n_bytes) {
    u64 descriptor;
    asm("mov.b64 %0, {%1, %2};" : "=l"(descriptor) : "r"(descriptor_address(b) | k_bytes << 12), "r"(n_bytes >> 4));
    asm volatile(WGMMA : WGMMA_ACCS : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor), "r"(1));
}
#endif
