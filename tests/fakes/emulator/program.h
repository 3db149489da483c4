// What a program's own kernels need beyond ours: three dimensions, vectors, and any list of arguments.
#pragma once

#include <string.h>

#include <utility>

#include "emulator.h"

#define __constant__

namespace emulator {

inline Sizes split(unsigned index, Sizes sizes) {
    return {index % sizes.x, index / sizes.x % sizes.y, index / sizes.x / sizes.y};
}

template <auto kernel> struct Own;

template <class... Arguments, void (*kernel)(Arguments...)> struct Own<kernel> {
    template <class T> static T take(const void* packed, Place place) { return *(const T*)((const char*)packed + place.offset); }

    template <size_t... at> static void run_with(const void* packed, std::index_sequence<at...>) {
        constexpr Entry known = entry();
        kernel(take<Arguments>(packed, known.arguments[at])...);
    }

    static void run(const void* packed) { run_with(packed, std::index_sequence_for<Arguments...>()); }

    static constexpr Entry entry() {
        Entry made = {run, 0, {}};
        size_t end = 0;
        ((end += -end % alignof(Arguments), made.arguments[made.count++] = {end, sizeof(Arguments)}, end += sizeof(Arguments)), ...);
        return made;
    }
};

}  // namespace emulator

#undef threadIdx
#undef blockIdx
#undef gridDim
#define blockDim emulator::shape.block
#define gridDim emulator::shape.grid
#define threadIdx emulator::split(emulator::thread_index().x, blockDim)
#define blockIdx emulator::split(emulator::block_index().x, gridDim)

template <class T> T __shfl_xor_sync(unsigned, T value, int mask) {
    const unsigned char* lanes = emulator::gather_wave(&value, sizeof value);
    memcpy(&value, lanes + (emulator::thread_index().x % emulator::setting("EMULATOR_WAVE", 32) ^ mask) * emulator::LANE_BYTES, sizeof value);
    return value;
}

#define VECTORS(name, T) struct name##2 { T x, y; }; struct name##3 { T x, y, z; }; struct name##4 { T x, y, z, w; };
VECTORS(float, float) VECTORS(double, double) VECTORS(char, signed char) VECTORS(uchar, unsigned char)
VECTORS(short, short) VECTORS(ushort, unsigned short) VECTORS(int, int) VECTORS(uint, unsigned)
#undef VECTORS
