// output = alpha * OP(inputs) + beta * output over a loop nest. Memory-bound, so each thread keeps UNROLL loads of
// WIDTH elements in flight. The innermost loop counts those vectors.
// Where strides allow no vectors, WARP_RUNS gives each 32 threads a run of 32 * UNROLL elements of one row. The
// innermost loop then counts runs, and a thread computes its offsets only once.

#include "tile/activation.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using In = f32;
using Out = f32;
using Compute = f32;
constexpr auto OP = ElementwiseOp::Add;
constexpr auto ACTIVATION = Activation::Identity;
constexpr auto FORMULA = Formula::Glu;
constexpr int THREADS = 256, INPUTS = 2, WIDTH = 4, UNROLL = 2, RANK = 1;
constexpr int BROADCAST = 0;                       // Bit i is set if input i has stride 0 along a row.
constexpr bool WARP_RUNS = false, RAGGED = false;  // RAGGED: the last vector of a row is partial.
#endif

constexpr bool MOVES_BITS = OP == ElementwiseOp::Copy || OP == ElementwiseOp::Fill;

struct Params {
    Out* output;
    const In* inputs[3];
    ScalarParam alpha, beta;
    f64 coefficients[4];
    u64 bits;  // The fill value.
    u64 vectors, row_len;
    LoopNest nest;
};

constexpr __device__ bool reads(int input) {
    if (OP == ElementwiseOp::Gradient)
        return input == 0 || (input == 1 ? gradient_reads_x(ACTIVATION) : gradient_reads_y(ACTIVATION));
    return input < INPUTS;
}

// To a format with these bits of fraction, this exponent of its smallest normal number, and this largest number.
INLINE Compute round_to(Compute x, int bits, int min_exponent, Compute largest) {
    Compute clamped = fmax(fmin(x, largest), -largest);
    int last_place = max_of(ilogb(clamped), min_exponent) - bits;
    return ldexp(rint(ldexp(clamped, -last_place)), last_place) + x * 0;
}

// As ops/elementwise.rs defines them.
INLINE Compute formula(Compute a, Compute b, Compute c) {
    switch (FORMULA) {
        case Formula::Glu: return a * logistic(b);
        case Formula::GluGateGradient: return a * b * (logistic(c) * logistic(-c));
        case Formula::SoftMargin: return activate<Activation::SoftRelu>(-a * b, {});
        case Formula::SoftMarginGradient: return -a * c * logistic(-b * c);
        case Formula::PreluGradient: return b > 0 ? a : a * c;
        case Formula::RoundToF8: return round_to(a, 3, -7, 240);
        case Formula::RoundToBf8: return round_to(a, 2, -15, 57344);
        default: return b > 0 ? 0 : a * b;
    }
}

INLINE Compute evaluate(Compute a, Compute b, Compute c, Coefficients<Compute> k) {
    switch (OP) {
        case ElementwiseOp::Activation: return activate<ACTIVATION>(a, k);
        case ElementwiseOp::Gradient: return activation_gradient<ACTIVATION>(a, b, c, k);
        case ElementwiseOp::Add: return k.alpha * a + k.beta * b;
        case ElementwiseOp::Mul: return (k.alpha * a) * (k.beta * b);
        case ElementwiseOp::Min: return k.alpha * a != k.alpha * a ? k.alpha * a : min_of(k.alpha * a, k.beta * b);
        case ElementwiseOp::Max: return k.alpha * a != k.alpha * a ? k.alpha * a : max_of(k.alpha * a, k.beta * b);
        case ElementwiseOp::Formula: return formula(a, b, c);
        default: return a;
    }
}

// N consecutive elements of every operand, in registers.
template <int N>
struct Fragment {
    Vector<In, N> inputs[3];
    Vector<Out, N> output;

    INLINE void read(const Params& p, const Offsets<INPUTS + 1>& at, int skip, Compute beta) {
        UNROLL_FOR (int i = 0; i < INPUTS; i++) {
            if (!reads(i)) continue;
            if (BROADCAST >> i & 1) {
                In scalar = p.inputs[i][at.of[i + 1]];
                UNROLL_FOR (int e = 0; e < N; e++) inputs[i].at[e] = scalar;
            } else {
                inputs[i] = load<N>(p.inputs[i] + at.of[i + 1] + skip);
            }
        }
        if (!MOVES_BITS && beta != 0) output = load<N>(p.output + at.of[0] + skip);
    }

    template <class To>
    INLINE void write(const Params& p, To* to, Compute alpha, Compute beta) {
        auto k = Coefficients<Compute>::from(p.coefficients);
        UNROLL_FOR (int e = 0; e < N; e++) {
            if constexpr (OP == ElementwiseOp::Copy) {
                output.at[e] = convert<To>(inputs[0].at[e]);
            } else if constexpr (OP == ElementwiseOp::Fill) {
                output.at[e] = bit_cast<Vector<To, 8 / sizeof(To)>>(p.bits).at[0];
            } else {
                Compute x[3] = {};
                UNROLL_FOR (int i = 0; i < INPUTS; i++)
                    if (reads(i)) x[i] = convert<Compute>(inputs[i].at[e]);
                Compute y = alpha * evaluate(x[0], x[1], x[2], k);
                output.at[e] = convert<To>(beta != 0 ? y + beta * convert<Compute>(output.at[e]) : y);
            }
        }
        store<N>(to, output);
    }
};

KERNEL(p) {
    static_assert(!WARP_RUNS || 32 * UNROLL == 1 << 8,
                  "the shift below turns the stride of a run into that of an element");
    Compute alpha = p.alpha.get<In, Compute>(), beta = p.beta.get<In, Compute>();
    FOR_EACH_BLOCK (block, (p.vectors + THREADS * UNROLL - 1) / (THREADS * UNROLL)) {
        Fragment<WIDTH> fragments[UNROLL];
        Out* to[UNROLL];
        if (WARP_RUNS) {
            u64 run = block * (THREADS / 32) + threadIdx.x / 32;
            if (run * 32 * UNROLL >= p.vectors) continue;
            auto start = p.nest.locate<INPUTS + 1, RANK>(run);
            u32 len = min_of<u64>(p.row_len - start.innermost * 32 * UNROLL, 32 * UNROLL);
            UNROLL_FOR (int i = 0; i < UNROLL; i++) {
                u32 element = i * 32 + threadIdx.x % 32;
                auto at = start;
                UNROLL_FOR (int n = 0; n <= INPUTS; n++) at.of[n] += element * (p.nest.strides[0][n] >> 8);
                to[i] = element < len ? p.output + at.of[0] : nullptr;
                if (element < len) fragments[i].read(p, at, 0, beta);
            }
        }
        UNROLL_FOR (int i = 0; i < UNROLL && !WARP_RUNS; i++) {
            u64 index = (block * UNROLL + i) * THREADS + threadIdx.x;
            to[i] = nullptr;
            if (index >= p.vectors) continue;
            auto at = p.nest.locate<INPUTS + 1, RANK>(index);
            if (!RAGGED || (at.innermost + 1) * WIDTH <= p.row_len) {
                to[i] = p.output + at.of[0];
                fragments[i].read(p, at, 0, beta);
            } else {
                NO_UNROLL_FOR (int e = 0; e < p.row_len % WIDTH; e++) {
                    Fragment<1> scalar;
                    scalar.read(p, at, e, beta);
                    scalar.write(p, p.output + at.of[0] + e, alpha, beta);
                }
            }
        }
        if (!MOVES_BITS && alpha == 1 && beta == 0) {
            UNROLL_FOR (int i = 0; i < UNROLL; i++)
                if (to[i]) fragments[i].write(p, to[i], 1, 0);
        } else {
            UNROLL_FOR (int i = 0; i < UNROLL; i++)
                if (to[i]) fragments[i].write(p, to[i], alpha, beta);
        }
    }
}
