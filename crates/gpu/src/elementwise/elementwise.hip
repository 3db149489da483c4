// output = alpha * FUNCTION(inputs) + beta * output over a loop nest. Memory bounds it, so each thread has PIECES
// accesses of WIDTH elements in flight. The innermost loop counts those accesses; the last of a row may be short.
// With SPREAD it counts runs of 32 * PIECES single elements instead, and a thread finds its place in the nest once.

#include "tile/common.h"
#include "tile/activation.h"

enum class Function { Copy, Fill, Convert, Activation, Gradient, Add, Mul, Min, Max };
constexpr Function FUNCTION = Function::FUNCTION_NAME;
constexpr Activation MODE = Activation::MODE_NAME;
constexpr bool MOVES_BITS = FUNCTION == Function::Copy || FUNCTION == Function::Fill;

struct Params {
    Out* output;
    const In* inputs[3];
    ScalarParam alpha, beta;
    f64 coefficients[4];
    u64 bits;
    u64 pieces, row_len;
    LoopNest nest;
};

constexpr __device__ bool reads(int input) {
    if (FUNCTION == Function::Gradient)
        return input == 0 || (input == 1 ? gradient_reads_x(MODE) : gradient_reads_y(MODE));
    return input < INPUTS;
}

INLINE Compute evaluate(Compute a, Compute b, Compute c, Coefficients<Compute> k) {
    switch (FUNCTION) {
        case Function::Activation: return activate<MODE>(a, k);
        case Function::Gradient: return activation_gradient<MODE>(a, b, c, k);
        case Function::Add: return k.alpha * a + k.beta * b;
        case Function::Mul: return (k.alpha * a) * (k.beta * b);
        case Function::Min: return k.alpha * a != k.alpha * a ? k.alpha * a : min_of(k.alpha * a, k.beta * b);
        case Function::Max: return k.alpha * a != k.alpha * a ? k.alpha * a : max_of(k.alpha * a, k.beta * b);
        default: return a;
    }
}

template <int N>
struct Piece {
    Vector<In, N> inputs[3];
    Vector<Out, N> output;

    INLINE void read(const Params& p, const Offsets<INPUTS + 1>& at, int skip, Compute beta) {
        UNROLL_FOR (int i = 0; i < INPUTS; i++) {
            if (!reads(i)) continue;
            if (REPEATED >> i & 1) {
                In one = p.inputs[i][at.of[i + 1]];
                UNROLL_FOR (int e = 0; e < N; e++) inputs[i].at[e] = one;
            } else {
                inputs[i] = load<N>(p.inputs[i] + at.of[i + 1] + skip);
            }
        }
        if (!MOVES_BITS && beta != 0) output = load<N>(p.output + at.of[0] + skip);
    }

    template <class Stored>
    INLINE void write(const Params& p, Stored* to, Compute alpha, Compute beta) {
        Coefficients<Compute> k = {(Compute)p.coefficients[0], (Compute)p.coefficients[1], (Compute)p.coefficients[2],
                                   (Compute)p.coefficients[3]};
        UNROLL_FOR (int e = 0; e < N; e++) {
            if constexpr (FUNCTION == Function::Copy) {
                output.at[e] = convert<Stored>(inputs[0].at[e]);
            } else if constexpr (FUNCTION == Function::Fill) {
                output.at[e] = bit_cast<Vector<Stored, 8 / sizeof(Stored)>>(p.bits).at[0];
            } else {
                Compute x[3] = {};
                UNROLL_FOR (int i = 0; i < INPUTS; i++)
                    if (reads(i)) x[i] = convert<Compute>(inputs[i].at[e]);
                Compute y = alpha * evaluate(x[0], x[1], x[2], k);
                output.at[e] = convert<Stored>(beta != 0 ? y + beta * convert<Compute>(output.at[e]) : y);
            }
        }
        store<N>(to, output);
    }
};

KERNEL(p) {
    static_assert(!SPREAD || 32 * PIECES == 1 << 8, "a run's stride shifts down to an element's");
    Compute alpha = p.alpha.get<In, Compute>(), beta = p.beta.get<In, Compute>();
    FOR_EACH_BLOCK (block, (p.pieces + THREADS * PIECES - 1) / (THREADS * PIECES)) {
        Piece<WIDTH> pieces[PIECES];
        Out* to[PIECES];
        if (SPREAD) {
            u64 run = block * (THREADS / 32) + threadIdx.x / 32;
            if (run * 32 * PIECES >= p.pieces) continue;
            auto start = p.nest.locate<INPUTS + 1, MAX_RANK>(run);
            u32 len = min_of<u64>(p.row_len - start.innermost * 32 * PIECES, 32 * PIECES);
            UNROLL_FOR (int i = 0; i < PIECES; i++) {
                u32 element = i * 32 + threadIdx.x % 32;
                auto at = start;
                UNROLL_FOR (int n = 0; n <= INPUTS; n++) at.of[n] += element * (p.nest.strides[0][n] >> 8);
                to[i] = element < len ? p.output + at.of[0] : nullptr;
                if (element < len) pieces[i].read(p, at, 0, beta);
            }
        }
        UNROLL_FOR (int i = 0; i < PIECES && !SPREAD; i++) {
            u64 index = (block * PIECES + i) * THREADS + threadIdx.x;
            to[i] = nullptr;
            if (index >= p.pieces) continue;
            auto at = p.nest.locate<INPUTS + 1, MAX_RANK>(index);
            if (!RAGGED || (at.innermost + 1) * WIDTH <= p.row_len) {
                to[i] = p.output + at.of[0];
                pieces[i].read(p, at, 0, beta);
            } else {
                NO_UNROLL_FOR (int e = 0; e < p.row_len % WIDTH; e++) {
                    Piece<1> one;
                    one.read(p, at, e, beta);
                    one.write(p, p.output + at.of[0] + e, alpha, beta);
                }
            }
        }
        if (!MOVES_BITS && alpha == 1 && beta == 0) {
            UNROLL_FOR (int i = 0; i < PIECES; i++)
                if (to[i]) pieces[i].write(p, to[i], 1, 0);
        } else {
            UNROLL_FOR (int i = 0; i < PIECES; i++)
                if (to[i]) pieces[i].write(p, to[i], alpha, beta);
        }
    }
}
