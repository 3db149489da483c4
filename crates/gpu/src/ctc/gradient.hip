// Writes CTC's gradient for the classes that a sample's paths have: their probability, less the posteriors of their
// states. A team takes a row, and a thread the states of one class. Bound by reading the two lattices.

#include "ctc/ctc.h"

KERNEL(p) {
    FOR_EACH_BLOCK (block, Row::blocks(p)) {
        Row row(p, block);
        u32 labels = row.own.labels, pairs = row.classes > 0 ? labels + 1 : 0;
        const f64* emissions = row.emissions(p);
        const Pair* forward = p.lattices + (row.sample * p.steps + row.step) * p.pitch;
        const Pair* backward = p.lattices + ((p.batch + row.sample) * p.steps + row.own.steps - 1 - row.step) * p.pitch;
        const SortedLabel* sorted = p.sorted + row.sample * p.pitch;
        Extended total = Extended::unpack(p.totals[row.sample]), inverse = {2 / total.mantissa, -total.exponent - 1};

        // The gradient by a probability leaves that probability out, and so is defined where it is 0.
        auto weight_of = [&](u32 at) { return Extended::unpack(p.applies_softmax ? emissions[at] : ONE) * inverse; };
        auto share = [](f64 a, f64 b, Extended weight) {
            return (Extended::unpack(a) * Extended::unpack(b) * weight).plain();
        };
        auto write = [&](u64 label, u32 at, f64 posterior) {
            f64 probability = p.applies_softmax ? Extended::unpack(emissions[at]).plain() : 0;
            p.gradients[row.offset(p.gradient_strides) + label * p.gradient_strides[2]] =
                convert<T>(probability - posterior);
        };

        f64 of_blank = 0;
        for (u32 at = row.rank; at < pairs; at += TEAM) {
            of_blank += share(forward[at].blank, backward[labels - at].blank, weight_of(labels));
            if (at == labels || sorted[at].count == 0) continue;
            SortedLabel first = sorted[at];
            Extended weight = weight_of(first.position);
            f64 of_class = 0;
            for (u32 other = at; other < at + first.count; other++) {
                u32 position = sorted[other].position;
                of_class += share(forward[position].label, backward[labels - 1 - position].label, weight);
            }
            u64 label = row.label(p, first.position);
            if (label == p.blank) of_blank += of_class;
            else write(label, first.position, of_class);
        }
        of_blank = block_all_reduce<ReduceOp::Sum, THREADS, TEAM, false>(of_blank);
        if (row.rank == 0 && pairs > 0) write(p.blank, labels, of_blank);
    }
}
