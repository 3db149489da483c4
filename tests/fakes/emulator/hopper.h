// The Hopper instructions of tile/wgmma.h, tile/tma.h and tile/load.h, from the PTX manual's account of the instructions.
#pragma once

#include "tensor_map.h"

namespace hopper {

struct Mbarrier {
    unsigned short count, arrived;
    int pending_bytes : 24;
    unsigned char phases;

    void init(unsigned threads) { *this = {(unsigned short)threads, 0, 0, 0}; }

    void arrive() { arrived++, complete(0); }

    void complete(int bytes) {
        pending_bytes -= bytes;
        if (arrived == count && !pending_bytes) arrived = 0, phases++;
    }

    void arrive_after_copy(void* to, const void* from, unsigned bytes) {
        __builtin_memcpy(to, from, bytes);
        arrive();
    }

    void wait(unsigned phase) {
        while (*(volatile unsigned char*)&phases % 2 == phase % 2) emulator::yield();
    }
};

template <int COUNT = 128> void warpgroup_sync(int name) { emulator::named_barrier(name, COUNT); }
template <int COUNT> void warpgroup_arrive(int name) { emulator::arrive_at_named_barrier(name, COUNT); }

template <int COUNT = 128> bool warpgroup_sync_or(int name, bool result) {
    __shared__ bool votes[COUNT];
    votes[threadIdx.x % COUNT] = result;
    warpgroup_sync<COUNT>(name);
    for (bool vote : votes) result |= vote;
    warpgroup_sync<COUNT>(name);
    return result;
}

inline void fence_proxy_async() {}
template <int COUNT> void setmaxnreg_dec() {}
template <int COUNT> void setmaxnreg_inc() {}
template <class Registers> void fence_operand(Registers&) {}
inline void wgmma_fence() {}
inline void wgmma_commit() {}
inline void wgmma_wait_all_but_last() {}
inline void wgmma_wait_all() {}

inline void warp_sync() { emulator::gather_wave("", 1); }
inline void store_shared(float* to, float first, float second) { to[0] = first, to[1] = second; }
inline void prefetch_l2(const void*) {}
template <class Map> void prefetch_tensor_map(const Map&) {}

// Copies are done when they return, and the device has no clusters.
inline void arrive_expecting(Mbarrier& barrier, unsigned bytes) { barrier.pending_bytes += bytes, barrier.arrive(); }
inline void arrive_in_block(Mbarrier&, unsigned) { __builtin_trap(); }
inline void cluster_sync() { __builtin_trap(); }

// Calls `visit(row, line, bytes)` with the part of each row of a box that lies in the tensor.
template <class Map, class Visit> void for_each_box_row(const Map& given, unsigned column, const int (&corner)[4], const void* box, Visit visit) {
    const auto& map = (const emulator::TensorMap&)given;
    if ((size_t)box % 1024) __builtin_trap();
    for (unsigned row = 0; row < 1u * map.counts[1] * map.counts[2] * map.counts[3] * map.counts[4]; row++) {
        size_t offset = column * map.strides[0], end = map.lens[0] * map.strides[0], line = map.address + offset;
        for (unsigned dim = 1, rest = row; dim < 5; rest /= map.counts[dim++]) {
            unsigned at = corner[dim - 1] + rest % map.counts[dim] * map.steps[dim];
            line += at * map.strides[dim], end = at < map.lens[dim] ? end : 0;
        }
        visit(row, (char*)line, end <= offset ? 0 : end < offset + 128 ? end - offset : 128);
    }
}

template <class Map> void tma_load_box(void* to, const Map& given, unsigned column, const int (&corner)[4], Mbarrier& barrier) {
    for_each_box_row(given, column, corner, to, [&](unsigned row, const char* line, size_t bytes) {
        for (unsigned at = 0; at < 128; at++) ((char*)to)[row * 128 + (at ^ row % 8 * 16)] = at < bytes ? line[at] : 0;
        barrier.complete(128);
    });
}

template <class Map> void tma_load(void* to, const Map& map, int x, int y, int z, int w, Mbarrier& barrier) {
    tma_load_box(to, map, x, {y, z, w, 0}, barrier);
}

template <int BLOCKS, class Map> void tma_load(void* to, const Map& map, unsigned x, unsigned y, unsigned z, Mbarrier& barrier) {
    tma_load_box(to, map, x, {(int)y, (int)z, 0, 0}, barrier);
}

inline void tma_load(void* to, const void* from, unsigned bytes, Mbarrier&) {
    if (((size_t)to | (size_t)from | bytes) % 16) __builtin_trap();
    __builtin_memcpy(to, from, bytes);
}

template <class Map> void tma_store_box(const Map& given, unsigned column, const int (&corner)[4], const void* from) {
    for_each_box_row(given, column, corner, from, [&](unsigned row, char* line, size_t bytes) {
        for (unsigned at = 0; at < bytes; at++) line[at] = ((const char*)from)[row * 128 + (at ^ row % 8 * 16)];
    });
}

template <class Map> void tma_store(const Map& map, unsigned x, unsigned y, unsigned z, const void* from) {
    tma_store_box(map, x, {(int)y, (int)z, 0, 0}, from);
}
template <int PENDING> void tma_store_wait() {}

inline unsigned word_of(const unsigned char* lanes, int lane, int word) {
    return ((const unsigned*)(lanes + lane * emulator::LANE_BYTES))[word];
}

inline unsigned warp_shuffle(unsigned value, unsigned lane) { return word_of(emulator::gather_wave(&value, sizeof value), lane, 0); }

inline unsigned redux_max(unsigned value) {
    const unsigned char* lanes = emulator::gather_wave(&value, sizeof value);
    for (int lane = 0; lane < 32; lane++) value = word_of(lanes, lane, 0) > value ? word_of(lanes, lane, 0) : value;
    return value;
}

inline bool warp_any(bool result) { return redux_max(result); }
inline unsigned redux_min(unsigned value) { return ~redux_max(~value); }

template <bool TRANSPOSED = false> void ldmatrix(unsigned* words, const void* row) {
    const unsigned char* lanes = emulator::gather_wave(row, 16);
    for (unsigned n = 0, quad = threadIdx.x % 32 / 4; n < 4; n++) {
        words[n] = 0;
        for (unsigned half = 0; half < 2; half++) {
            unsigned own = threadIdx.x % 4 * 2 + half, line = TRANSPOSED ? own : quad, column = TRANSPOSED ? quad : own;
            words[n] |= (word_of(lanes, 8 * n + line, column / 2) >> column % 2 * 16 & 0xffff) << half * 16;
        }
    }
}

template <bool TRANSPOSED> void stmatrix(void* row, const unsigned* words) {
    const unsigned char* lanes = emulator::gather_wave(words, 16);
    for (unsigned e = 0, own = threadIdx.x % 8; e < 8; e++) {
        unsigned line = TRANSPOSED ? e : own, column = TRANSPOSED ? own : e;
        ((unsigned short*)row)[e] = word_of(lanes, line * 4 + column / 2, threadIdx.x % 32 / 8) >> column % 2 * 16;
    }
}

// Tensor cores round toward zero.
inline float toward_zero(double sum) {
    float near = sum;
    unsigned bits = __builtin_bit_cast(unsigned, near);
    return __builtin_bit_cast(float, bits - (fabs(near) > fabs(sum) && isfinite(near)));
}

// The elements of an A that is in the warp's registers.
template <class T> auto fragment_of_a(const unsigned* a) {
    const unsigned char* lanes = emulator::gather_wave(a, 16);
    return [=](unsigned row, int k) { return ((const T*)(lanes + (row % 8 * 4 + k / 2 % 4) * emulator::LANE_BYTES))[k / 8 * 4 + row / 8 % 2 * 2 + k % 2]; };
}

// One K step of 16. `a(row, k)` and `b(column, k)` give the elements, and `widen` is tile/convert.h's.
template <int N, class A, class B> void wgmma(float (&acc)[N], bool adds, A a, B b) {
    for (int e = 0; e < N; e++) {
        unsigned row = threadIdx.x % 128 / 32 * 16 + threadIdx.x % 32 / 4 + e / 2 % 2 * 8, column = e / 4 * 8 + threadIdx.x % 4 * 2 + e % 2;
        double sum = adds ? acc[e] : 0;
        for (int k = 0; k < 16; k++) sum += (double)widen(a(row, k)) * widen(b(column, k));
        acc[e] = toward_zero(sum);
    }
}

template <class T, int N, int WORDS> void wgmma_rs(float (&acc)[N], const unsigned* a, const unsigned (*b)[WORDS], int first, int step, bool adds) {
    wgmma(acc, adds, fragment_of_a<T>(a), [&](unsigned column, int k) { return ((const T*)b[first + column])[(step * 16 + k) ^ column * WORDS / 32 % (WORDS / 4) * 8]; });
}

template <class T, int N> void wgmma_ss(float (&acc)[N], const void* a, unsigned a_offsets, const void* b, unsigned b_offsets, bool adds) {
    auto matrix = [](const void* base, unsigned offsets) {
        return [=](unsigned row, int k) { return ((const T*)base)[((offsets & 0xffff) + k / 8 * (offsets >> 16) + row) * 8 + k % 8]; };
    };
    wgmma(acc, adds, matrix(a, a_offsets), matrix(b, b_offsets));
}

template <bool A_MN_MAJOR, bool B_MN_MAJOR, class T, int N> void wgmma_ss_swizzled(float (&acc)[N], const T* a, const T* b, int step) {
    auto matrix = [step](const T* tile, bool mn_major) {
        return [=](unsigned row, unsigned k) {
            unsigned line = mn_major ? row / 64 * 64 + 16 * step + k : row, inner = mn_major ? row % 64 : 16 * step + k;
            return tile[line * 64 + (inner ^ line % 8 * 8)];
        };
    };
    wgmma(acc, true, matrix(a, A_MN_MAJOR), matrix(b, B_MN_MAJOR));
}

}  // namespace hopper
