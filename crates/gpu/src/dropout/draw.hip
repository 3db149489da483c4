// Draws a dropout mask, with a thread for each generator. There are too few of those to saturate the memory bus, so
// another kernel applies the mask. The generator's dependent steps bound the speed.

#include "dropout/xorwow.h"
#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 128;
#endif

enum Advance : u64 { NEVER, IF_USED, ALWAYS };

struct Params {
    Xorwow* states;
    u8* mask;
    // The states past `streams` are only marked as used.
    u64 elements, streams, count, threshold;
    Advance advance;
};

KERNEL(p) {
    FOR_EACH_THREAD (index, p.count) {
        Xorwow state = p.states[index];
        if (index < p.streams) {
            _Pragma("unroll 5") for (u64 at = index; at < p.elements; at += p.streams) p.mask[at] =
                state.next() >= p.threshold;
        }
        if (p.advance == ALWAYS) state.is_used = 1;
        if (p.advance != NEVER && state.is_used) p.states[index] = state;
    }
}
