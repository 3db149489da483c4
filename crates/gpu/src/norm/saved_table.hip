// The table that batch_norm.hip wrote in a forward pass, from the statistics that it saved. One thread a channel.

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using Compute = f32;
constexpr int THREADS = 256;
#endif

struct Params {
    Compute* table;
    TypedPointer scale, bias, saved[2];
    u64 channels;
    LoopNest nest;
};

KERNEL(p) {
    FOR_EACH_THREAD (channel, p.channels) {
        i64 at = p.nest.locate<1>(channel).of[0];
        Compute slope = p.scale.get<f64>(at) * p.saved[1].get<f64>(at);
        store<4>(p.table + 4 * channel, {{p.saved[0].get<Compute>(at), slope, p.bias.get<Compute>(at), 0}});
    }
}
