// Reading a vector that does not start at a boundary.
#pragma once

#include "tile/common.h"

// The 16 bytes that start `bytes` into `first` and run on into `second`.
INLINE Vector<u32, 4> funnel_shift(Vector<u32, 4> first, Vector<u32, 4> second, u32 bytes) {
    u32 words[8];
    UNROLL_FOR (int n = 0; n < 4; n++) words[n] = first.at[n], words[n + 4] = second.at[n];
    UNROLL_FOR (int n = 0; n < 6; n++) words[n] = bytes & 8 ? words[n + 2] : words[n];
    UNROLL_FOR (int n = 0; n < 5; n++) words[n] = bytes & 4 ? words[n + 1] : words[n];
    UNROLL_FOR (int n = 0; n < 4; n++) first.at[n] = ((u64)words[n + 1] << 32 | words[n]) >> bytes % 4 * 8;
    return first;
}
