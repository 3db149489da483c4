// Combines the parts of a forward pass whose keys were split among blocks. A block has one query, and each thread some
// of its outputs. There are few, so latency bounds the speed.

#include "attention/dropout.h"
#include "attention/softmax.h"

typedef Attention Params;

KERNEL(p) {
    const Compute factor = Dropout(p.dropout).gain * p.results[1].factors[0].get() * p.results[1].factors[1].get();
    FOR_EACH_BLOCK (row, p.tiles) {
        const Partial* parts = p.partials + row * p.splits.value;
        Compute maximum = -infinity(), sum = 0;
        _Pragma("unroll 8") for (u32 split = 0; split < p.splits.value; split++) maximum =
            larger(maximum, parts[split].maximum);
        Compute shift = shift_of(maximum);
        _Pragma("unroll 8") for (u32 split = 0; split < p.splits.value; split++) sum +=
            parts[split].sum * exponential(parts[split].maximum - shift);
        if (threadIdx.x == 0) store_statistics(p, row, maximum, inverse_of(sum));

        u64 head = row / p.queries;
        Matrix o = p.results[1].tensor.matrix(head / p.heads, head % p.heads, 0, p.queries, p.sizes[1]);
        for (i32 column = threadIdx.x; column < o.columns; column += THREADS) {
            Compute total = 0;
            _Pragma("unroll 8") for (u32 split = 0; split < p.splits.value; split++) total +=
                parts[split].outputs[column] * exponential(parts[split].maximum - shift);
            *o.at(row % p.queries, column) = convert<T>(total * inverse_of(sum) * factor);
        }
    }
}
