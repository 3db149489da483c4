// Hopper's tensor memory accelerator (TMA), and the clusters of blocks that share its loads.
#pragma once

#include "tile/wgmma.h"

// A CUtensorMap of three or four dimensions, whose box is 128 bytes by some rows, with the 128-byte swizzle.
struct alignas(64) TensorMap {
    u64 words[16];
};

#ifdef __CUDA_ARCH__
// The entry point of a kernel whose parameters hold tensor maps. It calls griddep_wait() itself.
#define TMA_KERNEL(params, cluster)                                                          \
    extern "C" __global__ void __cluster_dims__(cluster, 1, 1) __launch_bounds__(THREADS, 1) \
        ENTRY(const __grid_constant__ Params params)

INLINE void prefetch_tensor_map(const TensorMap& map) { asm volatile("prefetch.tensormap [%0];" ::"l"(&map)); }
INLINE void prefetch_l2(const void* at) { asm volatile("prefetch.global.L2 [%0];" ::"l"(at)); }
INLINE void warp_sync() { __syncwarp(); }

// As an instruction, so that the compiler does not merge several branches' stores into one of selected values.
INLINE void store_shared(f32* to, f32 first, f32 second) {
    asm volatile("st.shared.v2.f32 [%0], {%1, %2};" ::"r"(shared_address(to)), "f"(first), "f"(second) : "memory");
}

// Arrives, and makes the phase wait for copies of this many bytes too.
INLINE void arrive_expecting(Mbarrier& barrier, u32 bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier.address()), "r"(bytes)
                 : "memory");
}

// Starts a copy of the box at (x, y, z), with zeros beyond the tensor. It goes to the same place in the first BLOCKS
// blocks of the cluster, or in this block alone, and its bytes count towards the barrier of each.
template <int BLOCKS>
INLINE void tma_load(void* to, const TensorMap& map, u32 x, u32 y, u32 z, Mbarrier& barrier) {
#define LOAD(mode, mask)                                                                                  \
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes" mode       \
                 " [%0], [%1, {%2, %3, %4}], [%5]" mask ";" ::"r"(shared_address(to)),                    \
                 "l"(&map), "r"(x), "r"(y), "r"(z), "r"(barrier.address()), "h"((u16)((1 << BLOCKS) - 1)) \
                 : "memory")
    if constexpr (BLOCKS == 1) LOAD("", "");
    else LOAD(".multicast::cluster", ", %6");
#undef LOAD
}

// The same at (x, y, z, w), for this block alone.
INLINE void tma_load(void* to, const TensorMap& map, u32 x, u32 y, u32 z, u32 w, Mbarrier& barrier) {
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2, {%3, %4, %5, %6}], "
        "[%0];" ::"r"(barrier.address()),
        "r"(shared_address(to)), "l"(&map), "r"(x), "r"(y), "r"(z), "r"(w)
        : "memory");
}

// The same for some contiguous vectors. It adds their bytes to the phase, which must have yet to get its last arrival.
INLINE void tma_load(void* to, const void* from, u32 bytes, Mbarrier& barrier) {
    asm volatile("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %3;\n" BULK_COPY ::"r"(barrier.address()),
                 "r"(shared_address(to)), "l"(from), "r"(bytes)
                 : "memory");
}

// Arrives at the same barrier in one of the cluster's blocks.
INLINE void arrive_in_block(Mbarrier& barrier, u32 block) {
    asm volatile("{ .reg .b32 at; mapa.shared::cluster.u32 at, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [at]; }"
                 :
                 : "r"(barrier.address()), "r"(block)
                 : "memory");
}

// A barrier for the whole cluster, which also shows each block the mbarriers that the others have initialised.
INLINE void cluster_sync() {
    asm volatile("fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::
                     : "memory");
}
#else
#define TMA_KERNEL(params, cluster) extern "C" __global__ void ENTRY(const Params params)
#endif
