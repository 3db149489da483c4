// Loading the tiles of unaligned.hip in aligned vectors, whatever their alignment.
//
// A tile is made of runs of 64 elements that are adjacent in memory: rows if it is K-major, and otherwise 64 rows for
// each K. A run touches nine vectors. Runs that are eight apart are misaligned alike, and one warp takes all of those.
#pragma once

#include "contraction/contraction.h"
#include "tile/runs.h"

constexpr int RUN = 64, WARPS = 8, TILE_K = 64;

template <int PENDING>
INLINE void cp_async_wait() {
#ifdef __CUDA_ARCH__
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

// `Layout::offset(warp, index, vector)` says where a vector of a warp's `index`th run goes, in elements.
template <bool K_MAJOR, int RUNS, class Layout>
class Loader {
    static constexpr int PASSES = RUNS / WARPS / 4;
    const In* from;  // The vector in which the warp's first run starts.
    u32 stride, warp;
    i32 rows;
    // The lane's vector in the first pass, and its ninth vector of some run. There is a bit for each that exists.
    u32 from_offsets[2], to_offsets[2], exists = 0;

    // How far a vector lies after `from`.
    INLINE u32 offset(u32 index, u32 vector) const {
        return (K_MAJOR ? 8 * index * stride : index % 8 * 8 * stride + index / 8 * RUN) + 8 * vector;
    }

    // From this vector's start to its run's end, in a step of `k` terms.
    INLINE i32 elements(u32 index, u32 vector, i32 k) const {
        i32 len = K_MAJOR ? k : min_of<i32>(rows - index / 8 * RUN, RUN);
        i32 line = 8 * (K_MAJOR ? index : index % 8) + warp;
        return index < RUNS / WARPS && line < (K_MAJOR ? rows : k) && len > 0 ? len + shift - 8 * vector : 0;
    }

public:
    u32 shift;  // How many elements into their first vector the warp's runs start.

    INLINE Loader(const In* tile, u32 stride, u32 rows, u32 warp) : stride(stride), warp(warp), rows(rows) {
        from = tile + (i32)(warp * stride), shift = misalignment(from), from -= shift;
        u32 lane = threadIdx.x % 32;
        UNROLL_FOR (int i = 0; i < 2; i++) {
            u32 index = i ? lane : lane / 8, vector = i ? 8 : lane % 8;
            from_offsets[i] = no_hoist(offset(index, vector)),
            to_offsets[i] = no_hoist(Layout::offset(warp, index, vector));
        }
        UNROLL_FOR (int i = 0; i < PASSES; i++) exists |= (elements(4 * i + lane / 8, lane % 8, TILE_K) > 0) << i;
        exists = no_hoist(exists | (elements(lane, 8, TILE_K) > 0) << PASSES);
    }

    INLINE u32 shift_of(u32 other_warp) const { return (shift + (other_warp - warp) * stride) % 8; }

    // Starts to copy the next step, from which on the matrices have `k_left` terms. Zeros follow the last.
    INLINE void load(In* to, i32 k_left) {
        // Far enough from the end, whole vectors stay inside the matrix. They take far fewer instructions.
        if (k_left >= TILE_K + 8) {
            UNROLL_FOR (int i = 0; i <= PASSES; i++) {
                int is_ninth = i == PASSES, index = is_ninth ? 0 : 4 * i;
                const In* source = offset_by(from, from_offsets[is_ninth] + offset(index, 0));
                if (exists >> i & 1)
                    cp_async_prefix(to + to_offsets[is_ninth] + Layout::offset(0, index, 0), source, 16);
            }
        } else {
            NO_UNROLL_FOR (u32 item = no_hoist(threadIdx.x % 32); item < 9 * RUNS / WARPS; item += 32) {
                u32 index = item / 9, vector = item % 9;
                i32 count = min_of(max_of(elements(index, vector, min_of(k_left, TILE_K)), 0), 8);
                const In* source = offset_by(from, offset(index, vector));
                cp_async_prefix(to + Layout::offset(warp, index, vector), source, count * sizeof(In));
            }
        }
        from += (i32)(K_MAJOR ? TILE_K : TILE_K * stride);
    }
};
