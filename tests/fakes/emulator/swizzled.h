// The instructions of tile/wgmma_swizzled.h.
#pragma once

namespace hopper {

// The 128-byte swizzle permutes 16-byte vectors by the next three bits of their address.
template <class T> T* swizzled_at(T* base, size_t offset) {
    size_t address = (size_t)base + offset;
    return (T*)(address ^ (address >> 3 & 0x70));
}

// A warp computes its 16 rows together, since widening each element for every product would be slow.
template <class T, int N, class A> void wgmma_by_warp(float (&acc)[N], bool adds, A a, const T* b, unsigned offset, unsigned leading) {
    __shared__ float a_values[32][16][16], b_values[32][2 * N][16];
    unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32, k = lane % 16;
    for (unsigned row = lane / 16; row < 16; row += 2) a_values[warp][row][k] = widen(a(row, k));
    for (unsigned n = lane / 16; n < 2 * N; n += 2)
        b_values[warp][n][k] = widen(*swizzled_at(b, offset + (leading ? n / 64 * leading + k * 128 + n % 64 * 2 : n * 128 + k * 2)));
    warp_sync();
    for (int e = 0; e < N; e++) {
        const float *row = a_values[warp][lane / 4 + e / 2 % 2 * 8], *column = b_values[warp][e / 4 * 8 + lane % 4 * 2 + e % 2];
        double sum = adds ? acc[e] : 0;
        for (int k = 0; k < 16; k++) sum += (double)row[k] * column[k];
        acc[e] = toward_zero(sum);
    }
    warp_sync();
}

template <class T, int N> void wgmma_tiles(float (&acc)[N], const T* a, unsigned a_offset, const T* b, unsigned b_offset, bool adds) {
    a_offset += threadIdx.x % 128 / 32 * 16 * 128;
    wgmma_by_warp(acc, adds, [&](unsigned row, unsigned k) { return *swizzled_at(a, a_offset + row * 128 + k * 2); }, b, b_offset, 0);
}

template <unsigned LEADING, class T, int N> void wgmma_registers(float (&acc)[N], const unsigned* a, const T* b, unsigned b_offset, bool adds) {
    wgmma_by_warp(acc, adds, fragment_of_a<T>(a), b, b_offset, LEADING);
}

template <bool A_MN_MAJOR, bool B_MN_MAJOR, class T, int N> void wgmma_boxes(float (&acc)[N], const T* a, const T* b, unsigned leading) {
    unsigned first = threadIdx.x % 128 / 32 * 16;
    auto of_a = [&](unsigned row, unsigned k) { return *swizzled_at(a, A_MN_MAJOR ? k * 128 + (first + row) * 2 : (first + row) * 128 + k * 2); };
    wgmma_by_warp(acc, true, of_a, b, 0, B_MN_MAJOR ? leading : 0);
}

}  // namespace hopper
