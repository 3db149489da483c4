// The instructions of tile/wgmma_gather.h.
#pragma once

namespace hopper {

inline void expect_async_copies(Mbarrier&) {}

template <class T, bool MN_MAJOR, int N> void wgmma_blocks(float (&acc)[N], const unsigned* a, const void* b, unsigned k_bytes, unsigned n_bytes) {
    wgmma(acc, true, fragment_of_a<T>(a), [&](unsigned n, unsigned k) {
        const T* block = (const T*)((const char*)b + k / 8 * k_bytes + n / 8 * n_bytes);
        return MN_MAJOR ? block[k % 8 * 8 + n % 8] : block[n % 8 * 8 + k % 8];
    });
}

}  // namespace hopper
