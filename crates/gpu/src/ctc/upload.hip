// Copies integers from the kernel's parameters to device memory. A graph keeps a launch's parameters, but of a copy
// from the host it would keep only the address.

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256, CAPACITY = 960;
#endif

struct Params {
    i32* to;
    u64 count;
    i32 values[CAPACITY];
};

KERNEL(p) {
    for (u32 at = threadIdx.x; at < p.count; at += THREADS) p.to[at] = p.values[at];
}
