// TMA's copies from shared to global memory. One thread starts them, and waits for them in groups.
#pragma once

#include "tile/tma.h"

#ifdef __CUDA_ARCH__
// Starts a group that copies the box at (x, y, z), less what lies beyond the tensor.
INLINE void tma_store(const TensorMap& map, u32 x, u32 y, u32 z, const void* from) {
    asm volatile(
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4]; cp.async.bulk.commit_group;"
        :
        : "l"(&map), "r"(x), "r"(y), "r"(z), "r"(shared_address(from))
        : "memory");
}

// Waits until all but the thread's last PENDING groups have read their shared memory.
template <int PENDING>
INLINE void tma_store_wait() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory");
}
#endif
