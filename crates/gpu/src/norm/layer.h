// What the two directions of layer, RMS and group norm share. TEAM threads hold a tile of one row in registers, as
// ITEMS vectors of WIDTH elements each. A row that fits one tile is read once, in the phase Whole. Any other takes
// three launches: Partials sums each tile, Merge combines a row's sums, and Apply reads the row again and writes it.
#pragma once

#include "tile/load.h"
#include "tile/reduce.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f16;
using Weight = f32;
using Compute = f32;
constexpr auto PHASE = NormPhase::Whole;
constexpr int THREADS = 256, TEAM = 32, ITEMS = 3, WIDTH = 8, RANK = 1, BLOCKS = 2;
constexpr bool CENTRED = true, HAS_ADDEND = false, HAS_WEIGHT = true, HAS_BIAS = true, HAS_DW = true, HAS_DB = true;
constexpr bool PER_CHANNEL = false;  // Whether a parameter is for a channel, rather than for a column of every row.
#endif

constexpr int TEAMS = THREADS / TEAM, TILE_LEN = TEAM * ITEMS * WIDTH;

// A row is `segments` runs of `segment_len`, and a segment is `tiles` tiles. Each tile is a work item.
struct Grid {
    u64 items, blocks, len, segment_len;
    Divisor tiles, segments, rows;
};

struct Params {
    T* output;
    const T *x, *addend, *dy;
    const Weight *weight, *bias;
    TypedPointer statistics[2];
    void* partials[2];
    Compute* merged;
    TypedPointer gradients[2];
    f64 epsilon;
    u64 channels;
    Divisor groups, spatial;
    Grid grid;
    LoopNest row_nest;
};

enum { OUTPUT, X, ADDEND, DY };

// A work item beyond the last has a `len` of 0, and the first one's position.
struct Tile {
    u64 item, row, first_column, first_channel;
    u32 len;

    INLINE Tile(const Params& p, u64 first_item) : item(first_item + threadIdx.x / TEAM) {
        const Grid& grid = p.grid;
        row = item < grid.items ? item : 0;
        u64 start = PHASE == NormPhase::Whole ? 0 : grid.tiles.divmod(row) * TILE_LEN;
        first_column = PHASE == NormPhase::Whole ? 0 : grid.segments.divmod(row) * grid.segment_len + start;
        len = item < grid.items ? min_of<u64>(grid.segment_len - start, TILE_LEN) : 0;
        u64 sample = row;
        first_channel = PER_CHANNEL ? p.groups.divmod(sample) * p.channels : 0;
    }

    // Where this thread's vector `i` starts within the tile.
    static INLINE u32 position(int i) { return (i * TEAM + threadIdx.x % TEAM) * WIDTH; }
    INLINE bool has(int i) const { return position(i) < len; }
    INLINE bool leads() const { return len > 0 && threadIdx.x % TEAM == 0; }

    template <int TENSOR, class Element>
    INLINE Element* start(const Params& p, Element* tensor) const {
        return tensor + p.row_nest.locate<TENSOR + 1, RANK>(row).of[TENSOR] + first_column;
    }

    // Vectors beyond the tile are 0.
    template <int TENSOR>
    INLINE void read(const Params& p, const T* tensor, Vector<T, WIDTH> (&to)[ITEMS]) const {
        const T* from = start<TENSOR>(p, tensor);
        UNROLL_FOR (int i = 0; i < ITEMS; i++) to[i] = load_or_zero<WIDTH>(from + position(i), has(i));
    }

    template <int TENSOR>
    INLINE void prefetch(const Params& p, const T* tensor) const {
#ifdef __CUDA_ARCH__
        const T* from = start<TENSOR>(p, tensor);
        UNROLL_FOR (int i = 0; i < ITEMS; i++)
            if (has(i)) asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(from + position(i))));
#endif
    }

    // The weights or biases of vector `i`, or 0 if it is beyond the tile.
    INLINE Vector<Compute, WIDTH> parameters(const Params& p, const Weight* all, int i) const {
        Conditional<PHASE == NormPhase::Whole, u32, u64> column = first_column + position(i);
        Vector<Compute, WIDTH> values;
        if constexpr (PER_CHANNEL) {
            p.spatial.divmod(column);
            Compute value = has(i) ? convert<Compute>(all[first_channel + column]) : 0;
            UNROLL_FOR (int e = 0; e < WIDTH; e++) values.at[e] = value;
        } else {
            auto stored = load_or_zero<WIDTH>(all + column, has(i));
            UNROLL_FOR (int e = 0; e < WIDTH; e++) values.at[e] = convert<Compute>(stored.at[e]);
        }
        return values;
    }
};

// Keeps a half type packed from one pass to the next. The compiler would hold it widened, in twice the registers.
template <int COUNT>
INLINE void keep_packed(Vector<T, COUNT> (&vectors)[ITEMS]) {
    if constexpr (sizeof(T) == 2 && COUNT > 1) {
        UNROLL_FOR (int i = 0; i < ITEMS; i++) {
            auto words = bit_cast<Vector<u32, COUNT * sizeof(T) / 4>>(vectors[i]);
            UNROLL_FOR (int e = 0; e < COUNT / 2; e++) words.at[e] = no_hoist(words.at[e]);
            vectors[i] = bit_cast<Vector<T, COUNT>>(words);
        }
    }
}

// A tile of x and of the addend, as they are stored.
struct Fragment {
    Vector<T, WIDTH> x[ITEMS], addend[ITEMS];

    INLINE void read(const Params& p, const Tile& tile) {
        tile.read<X>(p, p.x, x);
        if (HAS_ADDEND) tile.read<ADDEND>(p, p.addend, addend);
    }

    INLINE void repack() {
        keep_packed(x);
        if (HAS_ADDEND) keep_packed(addend);
    }

    INLINE Compute at(int i, int e) const {
        return HAS_ADDEND ? widen(x[i].at[e]) + widen(addend[i].at[e]) : widen(x[i].at[e]);
    }
};

// The whole block must call it.
template <class V>
INLINE V team_sum(V value) {
    return block_all_reduce<ReduceOp::Sum, THREADS, TEAM, false>(value);
}

// Sums over a team, several behind one barrier. The whole block must call it.
class TeamSums {
    u32 turn = 0;  // A buffer is written again only after the next barrier.

public:
    template <int COUNT>
    INLINE void add_up(Compute (&values)[2]) {
        constexpr int WARPS = max_of<int>(TEAM / WAVE, 1);
        UNROLL_FOR (int k = 0; k < COUNT; k++) values[k] = warp_sum<min_of<int>(TEAM, WAVE)>(values[k]);
        if constexpr (WARPS > 1) {
            Vector<Compute, 2>* shared = buffer(turn ^= 1);
            if (threadIdx.x % WAVE == 0) shared[threadIdx.x / WAVE] = {{values[0], values[1]}};
            __syncthreads();
            Vector<Compute, 2> part = shared[threadIdx.x / TEAM * WARPS + threadIdx.x % WARPS];
            UNROLL_FOR (int k = 0; k < COUNT; k++) values[k] = warp_sum<WARPS>(part.at[k]);
        }
    }

    static INLINE Vector<Compute, 2>* buffer(u32 which) {
        __shared__ Vector<Compute, 2> buffers[2][THREADS / WAVE];
        return buffers[which];
    }
};
