// Warp-level tensor cores for tile/mma.h: NVIDIA's mma.sync on warps of 32, and CDNA's MFMA on warps of 64.
#pragma once

#define EMULATES_TENSOR_CORES

namespace emulator {

// `widen` is tile/convert.h's.
template <class T> double number_at(const unsigned char* lanes, unsigned lane, unsigned index) {
    T value = ((const T*)(lanes + lane * LANE_BYTES))[index];
    if constexpr (sizeof value == 4) return value;
    else return widen(value);
}

// One or two products of m16n8k16. Each lane holds four words of A, and two of each B.
template <class T, int COUNT> void mma_sync(float* acc, const unsigned* a, const unsigned* b) {
    unsigned own[8] = {a[0], a[1], a[2], a[3], b[0], b[1], b[2 * COUNT - 2], b[2 * COUNT - 1]}, lane = threadIdx.x % 32;
    const unsigned char* lanes = gather_wave(own, sizeof own);
    double sums[8];
    for (unsigned e = 0; e < 4 * COUNT; e++) sums[e] = acc[e];
    for (unsigned k = 0; k < 16; k++) {
        double rows[2], columns[4];
        for (unsigned i = 0; i < 2; i++) rows[i] = number_at<T>(lanes, lane / 4 * 4 + k / 2 % 4, k / 8 * 4 + i * 2 + k % 2);
        for (unsigned j = 0; j < 2 * COUNT; j++)
            columns[j] = number_at<T>(lanes, (lane % 4 * 2 + j % 2) * 4 + k / 2 % 4, 8 + j / 2 * 4 + k / 8 * 2 + k % 2);
        for (unsigned e = 0; e < 4 * COUNT; e++) sums[e] += rows[e / 2 % 2] * columns[e / 4 * 2 + e % 2];
    }
    // These tensor cores round toward zero.
    for (unsigned e = 0; e < 4 * COUNT; e++)
        acc[e] = fabs((float)sums[e]) > fabs(sums[e]) && isfinite((float)sums[e]) ? nextafterf(sums[e], 0) : sums[e];
}

// 16 x 16 accumulators, and 64 bytes of K. Lane `16 * v + i` holds 16-byte vector `v` of A's row and B's column `i`.
template <class T> void mfma(float* acc, const unsigned* a, const unsigned* b) {
    constexpr unsigned WIDTH = 16 / sizeof(T);
    unsigned own[8] = {a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]}, lane = threadIdx.x % 64;
    const unsigned char* lanes = gather_wave(own, sizeof own);
    for (unsigned k = 0; k < 4 * WIDTH; k++) {
        double column = number_at<T>(lanes, k / WIDTH * 16 + lane % 16, WIDTH + k % WIDTH);
        for (unsigned e = 0; e < 4; e++) acc[e] += number_at<T>(lanes, k / WIDTH * 16 + lane / 16 * 4 + e, k % WIDTH) * column;
    }
}

}  // namespace emulator
