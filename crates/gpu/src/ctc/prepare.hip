// Checks each sample of a CTC loss, finds its first label, and sorts its labels by class, so that the gradient can add
// up a class's states in a fixed order. One block a sample. Each label counts those that go before it.

#include "ctc/ctc.h"

KERNEL(p) {
    FOR_EACH_BLOCK (sample, p.batch) {
        f64 earlier = 0;
        for (u64 at = threadIdx.x; at < sample; at += THREADS) earlier += max_of(p.label_lens[at], 0);
        u64 first = block_all_reduce<ReduceOp::Sum, THREADS, THREADS, false>(earlier);
        // A negative length becomes too large.
        u64 count = (i64)p.label_lens[sample], steps = (i64)p.step_lens[sample];
        bool fits = count < p.pitch && first + count <= p.label_count && steps <= p.steps;
        const i32* labels = p.labels + first;
        f32 errors = !fits;
        for (u32 position = threadIdx.x; fits && position < count; position += THREADS) {
            i32 label = labels[position];
            u32 lower = 0, equal = 0, equal_before = 0;
            for (u32 other = 0; other < count; other++) {
                lower += labels[other] < label, equal += labels[other] == label;
                equal_before += labels[other] == label && other < position;
            }
            p.sorted[sample * p.pitch + lower + equal_before] = {position, equal_before, equal_before + 1 == equal};
            if ((u64)(i64)label >= p.classes) errors = 1;
        }
        bool is_valid = block_all_reduce<ReduceOp::Max, THREADS, THREADS, false>(errors) == 0;
        if (threadIdx.x == 0) {
            p.samples[sample] = {first, is_valid ? (u32)count : 0, is_valid ? (u32)steps : 0};
            p.totals[sample] = is_valid ? ONE : not_a_number();
        }
    }
}
