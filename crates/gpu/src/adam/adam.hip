// One step of Adam, as ops/adam.rs defines it. Memory-bound: a thread takes one vector of each tensor, and reads them
// all before it writes any. The step count is incremented by a second launch, once every block has read it.

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f32;
using Grad = f16;
using Half = f16;
using Compute = f32;
constexpr int THREADS = 256, WIDTH = 4;
constexpr bool AMSGRAD = true;
#endif

enum { PARAM, EXP_AVG, EXP_AVG_SQ, MAX_EXP_AVG_SQ };

struct Params {
    const T* inputs[4];
    T* outputs[4];
    const Grad* grad;
    Half* half_param;
    const u32* steps;
    u32* new_steps;  // Null but in the second launch.
    const i32* grad_scale;
    const u8* found_inf;
    u64 len;
    f64 grad_sign, l2, betas[2], complements[2], log_betas[2], decay_before, decay_after, step_size, epsilon;
    u32 step, corrects_step_size, corrects_epsilon, padding;
};

template <int N>
INLINE void update(const Params& p, u64 at, bool is_skipped) {
    Vector<T, N> state[4];
    UNROLL_FOR (int k = 0; k < 3 + AMSGRAD; k++) state[k] = load<N>(p.inputs[k] + at);
    auto grad = load<N>(p.grad + at);

    // 1 - beta^step, without cancellation.
    Compute step = p.steps ? *p.steps + 1 : p.step;
    Compute first = -expm1(step * (Compute)p.log_betas[0]), root = sqrt(-expm1(step * (Compute)p.log_betas[1]));
    Compute step_size = (Compute)p.step_size * (p.corrects_step_size ? root / first : 1);
    Compute epsilon = (Compute)p.epsilon * (p.corrects_epsilon ? root : 1), l2 = p.l2;
    Compute grad_factor = (Compute)p.grad_sign / (p.grad_scale ? *p.grad_scale : 1);

    Vector<Half, N> half;
    UNROLL_FOR (int e = 0; e < N; e++) {
        Compute param = widen(state[PARAM].at[e]), g = convert<Compute>(grad.at[e]) * grad_factor;
        if (!is_skipped) {
            if (l2 != 0) g += l2 * param;
            Compute m = (Compute)p.betas[0] * widen(state[EXP_AVG].at[e]) + (Compute)p.complements[0] * g;
            Compute v = (Compute)p.betas[1] * widen(state[EXP_AVG_SQ].at[e]) + (Compute)p.complements[1] * (g * g);
            Compute max = AMSGRAD ? max_of(widen(state[MAX_EXP_AVG_SQ].at[e]), v) : v;
            param = (param * (Compute)p.decay_before - m * step_size / (sqrt(max) + epsilon)) * (Compute)p.decay_after;
            Compute results[4] = {param, m, v, max};
            UNROLL_FOR (int k = 0; k < 3 + AMSGRAD; k++) state[k].at[e] = convert<T>(results[k]);
        }
        half.at[e] = convert<Half>(param);
    }
    UNROLL_FOR (int k = 0; k < 3 + AMSGRAD; k++) store<N>(p.outputs[k] + at, state[k]);
    if (p.half_param) store<N>(p.half_param + at, half);
}

KERNEL(p) {
    bool is_skipped = p.found_inf && *p.found_inf;
    if (p.new_steps) {
        if (threadIdx.x == 0) *p.new_steps = *p.steps + !is_skipped;
        return;
    }
    // The elements after the last whole vector get a thread each.
    u64 vectors = p.len / WIDTH;
    FOR_EACH_THREAD (index, vectors + p.len % WIDTH) {
        if (index < vectors) update<WIDTH>(p, index * WIDTH, is_skipped);
        else update<1>(p, index + vectors * (WIDTH - 1), is_skipped);
    }
}
