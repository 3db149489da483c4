// Seeds dropout's generators. Thread i skips i subsequences, with a jump polynomial for each bit of i. Latency-bound:
// a jump is 160 dependent steps.

#include "dropout/xorwow.h"
#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 128, JUMPS = 14;
#endif

struct Params {
    Xorwow* states;
    u64 count;
    u32 first[10];
    u32 jumps[JUMPS][5];
};

KERNEL(p) {
    FOR_EACH_THREAD (index, p.count) {
        Xorwow state = {p.first[0], {p.first[1], p.first[2], p.first[3]}, {}, p.first[9]};
        UNROLL_FOR (int word = 0; word < 5; word++) state.x[word] = p.first[4 + word];
        NO_UNROLL_FOR (int jump = 0; jump < JUMPS; jump++) {
            if (!(index >> jump & 1)) continue;
            u32 sum[5] = {};
            NO_UNROLL_FOR (int bit = 0; bit < 160; bit++) {
                u32 mask = 0 - (p.jumps[jump][bit / 32] >> bit % 32 & 1);
                UNROLL_FOR (int word = 0; word < 5; word++) sum[word] ^= state.x[word] & mask;
                state.shift();
            }
            UNROLL_FOR (int word = 0; word < 5; word++) state.x[word] = sum[word];
        }
        p.states[index] = state;
    }
}
