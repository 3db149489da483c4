// Writes CTC's gradient for the classes that a sample's paths have: their probability, less the posteriors of their
// states. A warp takes a row, and sums the states of each class by a segmented scan of the sorted labels.
// Bound by reading the two lattices.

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

        f64 of_blank = 0, carry = 0;
        for (u32 at = row.rank; at < pairs; at += TEAM)
            of_blank += share(forward[at].blank, backward[labels - at].blank, weight_of(labels));
        for (u32 at = row.rank; at - row.rank + 1 < pairs; at += TEAM) {
            SortedLabel own = at < labels ? sorted[at] : SortedLabel{};
            f64 sum = 0;
            if (at < labels)
                sum = share(forward[own.position].label, backward[labels - 1 - own.position].label,
                            weight_of(own.position));
            UNROLL_FOR (u32 distance = 1; distance < TEAM; distance *= 2) {
                f64 before = shuffle(sum, row.rank - distance);
                if (distance <= min_of<u32>(row.rank, own.earlier)) sum += before;
            }
            if (own.earlier > row.rank) sum += carry;
            carry = shuffle(sum, TEAM - 1);
            if (!own.is_last) continue;
            u64 label = row.label(p, own.position);
            if (label == p.blank) of_blank += sum;
            else write(label, own.position, sum);
        }
        of_blank = warp_sum<TEAM>(of_blank);
        if (row.rank == 0 && pairs > 0) write(p.blank, labels, of_blank);
    }
}
