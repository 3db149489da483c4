// The XORWOW generator, as ops/dropout/xorwow.rs defines it.
#pragma once

#include "tile/base.h"

struct Xorwow {
    u32 weyl, normals[3], x[5], is_used;

    INLINE void shift() {
        u32 mixed = x[0] ^ (x[0] >> 2), newest = x[4] ^ (x[4] << 4) ^ mixed ^ (mixed << 1);
        UNROLL_FOR (int word = 0; word < 4; word++) x[word] = x[word + 1];
        x[4] = newest;
    }

    INLINE u32 next() {
        shift();
        weyl += 362437;
        return weyl + x[4];
    }
};
