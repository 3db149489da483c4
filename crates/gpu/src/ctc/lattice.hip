// CTC's recursion. One block sweeps a sample forward, and another backward, which is the same sweep over the reversed
// steps and labels. A thread keeps one pair of states in registers, and gets the label before it through shared memory.
// The latency of one step bounds it, so emissions are loaded AHEAD steps early.
//
// A long sample is swept in tiles of pairs, one after another. Thread 0 is the halo: it replays the last label of the
// tile before from the lattice.

#include "ctc/ctc.h"

constexpr int AHEAD = 4;
constexpr f64 LN_2 = 0.6931471805599453;

// What one step reads from global memory.
struct Loaded {
    f64 blank, label, halo;
};

INLINE void write_loss(const Params& p, u64 sample, Extended total) {
    bool is_invalid = p.totals[sample] != p.totals[sample];
    // A NaN always reaches the mantissa, but a sum may drop it from the exponent.
    bool is_impossible = total.pack() < ZERO / 2;
    f64 loss = is_impossible ? infinity() : 0 - (total.exponent * LN_2 + log(total.mantissa));
    p.losses[sample] = convert<T>(is_invalid ? not_a_number() : loss);
    p.totals[sample] = is_impossible ? not_a_number() : total.pack();
}

KERNEL(p) {
    // Two buffers in turn need one barrier a step.
    __shared__ Extended shared[2][THREADS];
    u32 turn = 0;
    FOR_EACH_BLOCK (block, 2 * p.batch) {
        bool is_backward = block >= p.batch, is_halo = threadIdx.x == 0;
        u64 sample = is_backward ? block - p.batch : block;
        const Sample own = p.samples[sample];
        const i32* labels = p.labels + own.first_label;
        const f64* emissions = p.emissions + sample * p.steps * p.pitch;
        Pair* lattice = p.lattices + block * p.steps * p.pitch;
        auto position_of = [&](i64 pair) { return is_backward ? own.labels - 1 - pair : pair; };

        for (i64 pair = (i64)threadIdx.x - 1, start = 0; start <= own.labels;
             start += THREADS - 1, pair += THREADS - 1) {
            bool has_label = pair >= 0 && pair < own.labels, is_stored = !is_halo && pair <= own.labels;
            bool may_skip = has_label && pair > 0 && labels[position_of(pair)] != labels[position_of(pair - 1)];
            auto load_step = [&](u32 step) {
                Loaded loaded = {ZERO, ZERO, ZERO};
                if (step >= own.steps) return loaded;
                const f64* row = emissions + (is_backward ? own.steps - 1 - step : step) * p.pitch;
                loaded.blank = row[own.labels];
                if (has_label) loaded.label = row[position_of(pair)];
                if (has_label && is_halo) loaded.halo = lattice[step * p.pitch + pair].label;
                return loaded;
            };

            Extended blank = Extended::unpack(pair == 0 ? ONE : ZERO), label = Extended::unpack(ZERO);
            Loaded next[AHEAD], current[AHEAD];
            UNROLL_FOR (int i = 0; i < AHEAD; i++) next[i] = load_step(i);
            for (u32 first = 0; first <= own.steps; first += AHEAD) {
                UNROLL_FOR (int i = 0; i < AHEAD; i++) current[i] = next[i], next[i] = load_step(first + AHEAD + i);
                UNROLL_FOR (int i = 0; i < AHEAD; i++) {
                    u32 step = first + i;
                    if (step > own.steps) break;
                    turn ^= 1;
                    shared[turn][threadIdx.x] = label;
                    __syncthreads();
                    Extended to_blank = blank + shared[turn][is_halo ? 0 : threadIdx.x - 1];
                    label = (label + Extended::either(may_skip, to_blank, blank)).normalized();
                    blank = to_blank.normalized();
                    // The last blank's arrival after the last step sums the two states in which a path may end.
                    if (step == own.steps) break;
                    if (is_stored) lattice[step * p.pitch + pair] = {blank.pack(), label.pack()};
                    label = Extended::either(is_halo, Extended::unpack(current[i].halo), label);
                    label = label * Extended::unpack(current[i].label),
                    blank = blank * Extended::unpack(current[i].blank);
                }
            }
            if (!is_backward && is_stored && pair == own.labels) write_loss(p, sample, blank);
            // The next tile's halo reads what this one stored.
            __syncthreads();
        }
    }
}
