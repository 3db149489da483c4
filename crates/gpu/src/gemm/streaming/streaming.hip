// GEMM that is bound by memory, at any alignment: skinny, shallow or a batch of small matrices. NVIDIA's mma.sync.
//
// Blocks are persistent, and one ring of cp.async stages runs on from tile to tile. A, B and D all move in aligned
// vectors (tile/runs.h), and warps gather their fragments from shared memory. Only a warp's tile is fixed at compile
// time. The planner arranges up to eight warps along M, N and K.

#include "gemm/streaming/multiply.h"
#include "tile/runs.h"

#ifndef ENTRY                             // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256, BLOCKS = 2;  // The most threads that a block has.
constexpr bool ROW_MAJOR = false;
#endif

struct Params : Contraction {
    Runs a_runs, b_runs, d_runs;
    Divisor m_warps, n_warps;
    u32 k_warps, threads, tile_m, tile_n, tile_k, stages;
    // In bytes of shared memory. If a block has only one tile, its sums and its output take the place of the stages.
    u32 stage_bytes, b_offset, sums_offset, d_offset;
};

constexpr int ACCS = M_FRAGS * N_FRAGS * 4;

// A tile, from some K on.
struct Cursor {
    Tile<> tile;
    u32 rows, cols;
    const In *a, *b;

    INLINE Cursor(const Params& p, u32 index) : tile(p, index, p.tile_m, p.tile_n) {
        rows = min_of<u32>(p.m.size - tile.m, p.tile_m), cols = min_of<u32>(p.n.len.value - tile.n, p.tile_n);
        a = p.a + tile.base(p, A) + p.m.channel.offset32(A, tile.m) + p.k.channel.offset32(A, tile.k_begin);
        b = p.b + tile.base(p, B) + p.n.offset32(B, tile.n) + p.k.channel.offset32(B, tile.k_begin);
    }
};

struct Producer {
    u32 index, end, rows, cols, stage = 0;
    i32 k_left = 0;
    const In *a, *b;

    // It takes the block's tiles from `first` up to `end`.
    INLINE Producer(u32 first, u32 end) : index(first - gridDim.x), end(end) {}

    // Starts the loads of the block's next step, if there is one. A tile without terms has one empty step.
    INLINE void load_step(const Params& p, u8* memory) {
        if (k_left <= 0 && (index += gridDim.x) < end) {
            Cursor next(p, index);
            rows = next.rows, cols = next.cols, a = next.a, b = next.b, k_left = next.tile.k_end - next.tile.k_begin;
        }
        if (k_left > 0) {
            u32 k = min_of<u32>(k_left, p.tile_k);
            u8* to = memory + stage * p.stage_bytes;
            p.a_runs.load((In*)to, a, A_K_MAJOR ? k : rows, A_K_MAJOR ? rows : k, p.threads);
            p.b_runs.load((In*)(to + p.b_offset), b, B_K_MAJOR ? k : cols, B_K_MAJOR ? cols : k, p.threads);
            a += p.k.channel.offset32(A, k), b += p.k.channel.offset32(B, k), k_left -= k;
        }
        cp_async_commit();
        stage = stage + 1 == p.stages ? 0 : stage + 1;
    }
};

// A warp's first row and column in the block's tile, and its number along K.
struct Warp {
    u32 m, n, k;

    INLINE Warp(const Params& p) : k(threadIdx.x / 32) {
        m = p.m_warps.divmod(k) * 16 * M_FRAGS, n = p.n_warps.divmod(k) * 8 * N_FRAGS;
    }
};

// Adds the accumulators of the other warps along K to those of the first.
INLINE void reduce_along_k(const Params& p, f32* sums, Accumulators& acc, u32 warp_k) {
    u32 owners = p.m_warps.value * p.n_warps.value * 32, others = p.threads - owners;
    auto vector_of = [](const f32* own) { return Vector<f32, 4>{own[0], own[1], own[2], own[3]}; };
    if (warp_k > 0) {
        UNROLL_FOR (int i = 0; i < ACCS / 4; i++)
            store(sums + 4 * (i * others + threadIdx.x - owners), vector_of(acc[i / N_FRAGS][i % N_FRAGS]));
    }
    __syncthreads();
    NO_UNROLL_FOR (u32 other = threadIdx.x; warp_k == 0 && other < others; other += owners) {
        UNROLL_FOR (int i = 0; i < ACCS / 4; i++) {
            auto values = load<4>(sums + 4 * (i * others + other));
            UNROLL_FOR (int e = 0; e < 4; e++) acc[i / N_FRAGS][i % N_FRAGS][e] += values.at[e];
        }
    }
}

// Calls `visit(row, column, accumulator)` for a lane's accumulators, with coordinates from the lane's first.
template <class Visit>
INLINE void for_each_output(Accumulators& acc, Visit visit) {
    UNROLL_FOR (int each = 0; each < ACCS; each++) {
        int i = each / 4 / N_FRAGS, j = each / 4 % N_FRAGS, e = each % 4;
        visit(16 * i + e / 2 * 8, 8 * j + e % 2, acc[i][j][e]);
    }
}

// A warp turns its accumulators into its part of the tile of D in shared memory, or stores them as split-K partials.
INLINE void finish(const Params& p, const Epilogue& out, const Cursor& at, const Warp& warp, Accumulators& acc,
                   Out* staged) {
    u32 lane = no_hoist(lane_id()), row = warp.m + lane / 4, col = warp.n + lane % 4 * 2;
    u32 m = at.tile.m + row, n = at.tile.n + col;
    i32 rows = at.rows - row, cols = at.cols - col;
    if (out.partials) {
        u32 m_stride = ROW_MAJOR ? p.n.len.value : 1, n_stride = ROW_MAJOR ? 1 : p.m.size;
        f32* to = out.partials + ((u64)m * m_stride + (u64)n * n_stride);
        return for_each_output(acc, [&](int i, int j, f32 value) {
            if (i < rows && j < cols) (ROW_MAJOR ? to + i * m_stride + j : to + j * n_stride + i)[0] = value;
        });
    }
    for_each_output(acc, [&](int, int, f32& value) { value *= out.alpha; });
    if (out.beta != 0) {
        const Out* c = out.c + (p.m.channel.offset32(C, m) + p.n.offset32(C, n));
        for_each_output(acc, [&](int i, int j, f32& value) {
            auto old = load_or_zero<1>(c + (p.m.channel.offset32(C, i) + p.n.offset32(C, j)), i < rows && j < cols);
            value += out.beta * widen(old.at[0]);
        });
    }
    for_each_output(acc, [&](int i, int j, f32& value) {
        u32 place = BIAS_ALONG_M ? clamp_index(m + i, p.m.size) : clamp_index(n + j, p.n.len.value);
        value = out.bias_activation(value, out.load_bias(place));
    });

    u32 pitch = p.d_runs.pitch;
    staged += ROW_MAJOR ? row * pitch + col : col * pitch + row;
    for_each_output(acc, [&](int i, int j, f32& value) {
        if (j % 2) return;
        auto pair = narrow<Out>({value, (&value)[1]});
        UNROLL_FOR (int e = 0; e < 2; e++)
            if (ROW_MAJOR ? j + e < cols : i < rows)
                staged[ROW_MAJOR ? i * pitch + j + e : (j + e) * pitch + i] = pair.at[e];
    });
}

// Multiplies the block's tiles from `first` up to `end`.
INLINE void multiply_tiles(const Params& p, u8* memory, u32 first, u32 end) {
    Producer producer(first, end);
    NO_UNROLL_FOR (u32 ahead = 1; ahead < p.stages; ahead++) producer.load_step(p, memory);
    for (u32 index = first, stage = 0; index < end; index += gridDim.x) {
        Cursor at(p, index);
        Warp warp(p);
        Epilogue out(p, at.tile.batch, at.tile.split);
        Out *d = out.d + (p.m.channel.offset32(D, at.tile.m) + p.n.offset32(D, at.tile.n)),
            *staged = (Out*)(memory + p.d_offset);
        Accumulators acc = {};
        for (i32 k_left = at.tile.k_end - at.tile.k_begin;;) {
            if (p.stages == 2) cp_async_wait_all();
            else cp_async_wait_all_but_last();
            __syncthreads();
            producer.load_step(p, memory);
            const u8* from = memory + stage * p.stage_bytes;
            stage = stage + 1 == p.stages ? 0 : stage + 1;
            u32 k_end = min_of<u32>(k_left, p.tile_k);
            k_left -= p.tile_k;

            // A tile of one step may have more rows than its warps, which then make several passes.
            do {
                bool has_outputs = warp.m < at.rows && warp.n < at.cols;
                TileOfA a = {(const In*)from + misalignment(at.a), p.a_runs.pitch, at.rows - warp.m};
                TileOfB b = {(const In*)(from + p.b_offset) + misalignment(at.b), p.b_runs.pitch, at.cols - warp.n};
                a.first += a.offset(warp.m, 0), b.first += b.offset(warp.n, 0);
                NO_UNROLL_FOR (u32 k = 16 * warp.k; has_outputs && k < k_end; k += 16 * p.k_warps) {
                    if constexpr (IS_F32) multiply_floats(acc, a, b, k, k_end);
                    else multiply_halves(acc, a, b, k, k_end);
                }
                if (k_left > 0) break;
                if (p.sums_offset == 0) __syncthreads();
                if (p.k_warps > 1) reduce_along_k(p, (f32*)(memory + p.sums_offset), acc, warp.k);
                if (has_outputs && warp.k == 0) finish(p, out, at, warp, acc, staged + misalignment(d));
                for_each_output(acc, [](int, int, f32& value) { value = 0; });
            } while ((warp.m += p.m_warps.value * 16 * M_FRAGS) < at.rows);
            if (k_left <= 0) break;
        }
        if (out.partials) continue;
        __syncthreads();
        p.d_runs.store(d, staged, ROW_MAJOR ? at.cols : at.rows, ROW_MAJOR ? at.rows : at.cols, p.threads);
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    for (u32 first = blockIdx.x;; first += gridDim.x) {
        u32 end = p.sums_offset == 0 ? first + 1 : p.tiles;
        multiply_tiles(p, memory, first, end);
        if (end - 1 + gridDim.x >= (u32)p.tiles) break;
        __syncthreads();
    }
}
