// A predicated load of one element.
#pragma once

#include "tile/load.h"

// One element in a register of its own, or 0. As an instruction, since NVRTC would put the address under the predicate.
template <class T>
INLINE u32 load_bits_if(bool exists, const T* from) {
#ifdef __CUDA_ARCH__
#define LOAD(type)                                                                         \
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global." type " %0, [%1]; }" \
                 : "+r"(bits)                                                              \
                 : "l"(__cvta_generic_to_global(from)), "r"((u32)exists))
    u32 bits = 0;
    if constexpr (sizeof(T) == 2) LOAD("u16");
    else LOAD("u32");
    return bits;
#undef LOAD
#else
    return exists ? load_bits(from) : 0;
#endif
}
