// One step of one direction, after a GEMM has made its recurrent products. A thread takes one unit of one sample.
// The launch bounds the speed, except at very large batches.

#include "rnn/cell.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256;
#endif

struct Params {
    Layer layer;
    TimeStep step;
    const Compute* products;
    u64 direction;
    Divisor hidden;
};

KERNEL(p) {
    FOR_EACH_THREAD (index, p.step.touched() * p.layer.hidden) {
        u64 sample = index, unit = p.hidden.divmod(sample);
        Place at = place_of(p.layer, p.direction, p.step.row, sample, unit);
        if constexpr (BACKWARD) {
            T gradients[GATES];
            cell_backward(p.layer, at, sample < p.step.previous_count ? p.products[index] : 0, sample < p.step.count,
                          gradients);
        } else {
            Compute products[GATES];
            UNROLL_FOR (int gate = 0; gate < GATES; gate++)
                products[gate] = p.products[(sample * GATES + gate) * p.layer.hidden + unit];
            T* h = (T*)p.layer.h + at.state;
            *h = cell_forward(p.layer, at, products, *h);
        }
    }
}
