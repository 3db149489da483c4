// A tiny 1 x 1 convolution in any direction, as a product of two strided matrices. `lanes` threads share an output.
// Bound by latency, so it has one round of loads where it can, and little code to fetch.

#include "conv/load_bits.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
typedef f16 T;
constexpr int THREADS = 128;
#endif

// Pairs are the two inputs, each of which has one of the output's dimensions.
struct Params {
    const T* inputs[2];
    T* output;
    Divisor rows;
    u32 outputs, terms, lane_bits, unused;
    u32 strides[2], term_strides[2], output_strides[2];
};

INLINE void compute_output(const Params& p, u32 thread) {
    constexpr u32 BATCH = 5;
    u32 column = thread >> p.lane_bits, lanes = 1 << p.lane_bits, lane = threadIdx.x & (lanes - 1);
    u32 terms = column < p.outputs ? p.terms : 0, row = p.rows.divmod(column);
    f32 sum = 0;
    NO_UNROLL_FOR (u32 first = lane; first < terms; first += BATCH * lanes) {
        u32 loaded[BATCH][2];
        UNROLL_FOR (u32 i = 0; i < 2 * BATCH; i++) {
            u32 term = first + i / 2 * lanes,
                offset = (i % 2 ? column : row) * p.strides[i % 2] + term * p.term_strides[i % 2];
            loaded[i / 2][i % 2] = load_bits_if(term < terms, p.inputs[i % 2] + offset);
        }
        auto value = [](u32 bits) { return widen(bit_cast<T>((Conditional < sizeof(T) == 2, u16, u32 >) bits)); };
        UNROLL_FOR (u32 i = 0; i < BATCH; i++) sum += value(loaded[i][0]) * value(loaded[i][1]);
    }
    NO_UNROLL_FOR (u32 mask = lanes / 2; mask > 0; mask /= 2) sum += shuffle_xor(sum, mask);
    if (lane == 0 && terms > 0) p.output[row * p.output_strides[0] + column * p.output_strides[1]] = convert<T>(sum);
}

KERNEL(p) {
    u32 threads = p.outputs << p.lane_bits;
    NO_UNROLL_FOR (u32 first = blockIdx.x * THREADS; first < threads; first += gridDim.x * THREADS)
        compute_output(p, first + threadIdx.x);
}
