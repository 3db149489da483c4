// Packs the weights into the stages that direct.hip copies to shared memory. A thread writes one vector. Latency-bound.

#include "conv/direct/params.h"

KERNEL(p) {
    u32 stage_vectors = p.k_vectors * p.tile_n;
    FOR_EACH_THREAD (index, p.groups.value * p.weight_sets.value * p.steps.value * stage_vectors) {
        u32 stage = (u32)index / stage_vectors, inner = (u32)index % stage_vectors, group = stage;
        u32 k = p.columns_innermost ? inner / p.tile_n : inner % p.k_vectors;
        u32 n = p.columns_innermost ? inner % p.tile_n : inner / p.k_vectors;
        TapBox taps(p, p.steps.divmod(group));
        ColumnTile columns(p, group);
        WeightVector vector(p, columns, taps, group, k);
        Point column = p.columns.locate(columns.first + n);
        bool exists = vector.exists && n < columns.count && column.slot < p.live_phases;

        u32 loaded[PER_VECTOR];
        UNROLL_FOR (int e = 0; e < PER_VECTOR; e++) {
            u32 channel = vector.channel + e, offset = channel * p.weight_strides[0];
            if (p.sources[0].access == Source::FOLDED) offset = p.channels.locate(channel).weight;
            const T* from = p.inputs[1] + (vector.weight + column.weight + offset);
            loaded[e] = exists && channel < (u32)p.channels.size ? load_bits(from) : 0;
        }
        u32* to = (u32*)(p.packed + (u64)stage * p.stage_bytes);
        if (inner == 0) to[0] = (vector.count + 3) / 4;
        if (n == 0) to[FIRST_SLOT + k] = vector.exists ? vector.slot : NO_SLOT;
        to += p.header_bytes / 4 + (k * p.tile_n + n) * 4;
        if constexpr (sizeof(T) == 2) store(to, pack_halves<8>(loaded));
        else store<4>(to, {{loaded[0], loaded[1], loaded[2], loaded[3]}});
    }
}
