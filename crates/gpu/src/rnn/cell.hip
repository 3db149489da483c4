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
        Compute products[UNIT_ROWS] = {};
        UNROLL_FOR (int row = 0; row < UNIT_ROWS; row++)
            if (sample < p.step.multiplied())
                products[row] = p.products[(sample * UNIT_ROWS + row) * p.layer.hidden + unit];
        Place at = place_of(p.layer, p.direction, p.step.row, sample, unit);
        State state;
        Biases biases;
        Cell cell;
        state.load(p.layer, at);
        biases.load(p.layer, at);
        if (sample < p.step.count) cell.load(p.layer, at);
        cell.run(p.step, sample, products, biases, state);
        state.store(p.layer, at);
        if (sample < p.step.count) cell.store(p.layer, at);
    }
}
