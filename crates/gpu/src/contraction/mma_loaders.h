// The tile sizes and loaders that the mma and small-K kernels share.
#pragma once

#include "contraction/contraction.h"
#include "tile/mma.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 8 * WAVE, TILE_M = 128, TILE_N = 64;
constexpr bool A_K_MAJOR = true, B_K_MAJOR = false;
constexpr int A_WIDTH = 8, B_WIDTH = 2;  // Elements per load.
#endif

constexpr int TILE_K = 128 / sizeof(In);
constexpr bool BF16X3 = USES_BF16X3<In>;

typedef TileLoader<In, THREADS, TILE_M, A_K_MAJOR, A_WIDTH> LoaderA;
typedef TileLoader<In, THREADS, TILE_N, B_K_MAJOR, B_WIDTH> LoaderB;
