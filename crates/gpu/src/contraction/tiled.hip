// Any contraction of any type and size, without tensor cores (SIMT). FMA-bound. A block holds one step of A and B in
// shared memory while it loads the next into registers, and a thread accumulates SIDE x SIDE outputs.

#include "contraction/contraction.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256, TILE_M = 64, TILE_N = 64, SIDE = 4;
constexpr int FLUSH_K = 1024;  // After this much of K, the accumulators are added to a second level, for accuracy.
using Coord = u32;             // Holds any image coordinate.
#endif

typedef Contraction Params;

constexpr int TILE_K = 16, M_THREADS = TILE_M / SIDE, N_THREADS = TILE_N / SIDE;
constexpr int A_LOADS = TILE_M * TILE_K / THREADS, B_LOADS = TILE_N * TILE_K / THREADS;
static_assert(M_THREADS * N_THREADS == THREADS, "the threads cover the tile");

// The coordinate of an index past the end of M or K. It stays outside every image, whatever is added to it.
constexpr Coord OUTSIDE = (Coord)3 << (8 * sizeof(Coord) - 3);

// What an M or K index adds to A's offset and coordinates.
struct Entry {
    i64 offset;
    Coord coord[3];
};

// The element of an MN x TILE_K tile that this thread's load `i` takes, so that loads are coalesced.
template <int MN>
struct Element {
    u32 mn, k;

    INLINE Element(int i, bool k_major) {
        u32 index = i * THREADS + threadIdx.x;
        mn = k_major ? index / TILE_K : index % MN;
        k = k_major ? index % TILE_K : index / MN;
    }
};

// A thread's row or column `i` in the tile. They come in runs of four, so that it reads shared memory in vectors.
INLINE u32 in_tile(u32 thread, int threads, int i) { return (i / 4 * threads + thread) * 4 + i % 4; }

KERNEL(p) {
    __shared__ Vector<Acc, 4> a_tile[TILE_K][TILE_M / 4 + 1], b_tile[TILE_K][TILE_N / 4 + 1];
    __shared__ Entry m_table[TILE_M], k_table[TILE_K];
    __shared__ i64 b_offsets[TILE_K];

    const Loop& inner_k = IM2COL && !p.k.channel_innermost ? p.k.spatial[0] : p.k.channel;
    const Loop& inner_m = IM2COL && !p.m.channel_innermost ? p.m.spatial[0] : p.m.channel;
    bool a_k_major = inner_k.strides[A] == 1 && inner_m.strides[A] != 1, b_k_major = p.n.strides[B] != 1;
    bool row_major = p.row_major;
    u32 m_thread = row_major ? threadIdx.x / N_THREADS : threadIdx.x % M_THREADS;
    u32 n_thread = row_major ? threadIdx.x % N_THREADS : threadIdx.x / M_THREADS;

    FOR_EACH_BLOCK (index, p.tiles) {
        Tile<u64> tile(p, index, TILE_M, TILE_N);
        const In* b = p.b + tile.base(p, B) + tile.n * p.n.strides[B];
        u32 cols = min_of<u64>(TILE_N, p.n.len.value - tile.n);

        auto fill_k_table = [&](u64 k0) {
            if (threadIdx.x >= TILE_K) return;
            Point at = p.k.locate(k0 + threadIdx.x);
            Coord x = k0 + threadIdx.x < tile.k_end ? (Coord)at.coord[0] : OUTSIDE;
            k_table[threadIdx.x] = {at.offset[A], {x, (Coord)at.coord[1], (Coord)at.coord[2]}};
            b_offsets[threadIdx.x] = at.offset[B];
        };
        In a_next[A_LOADS], b_next[B_LOADS];
        auto load_step = [&] {
            UNROLL_FOR (int i = 0; i < A_LOADS; i++) {
                Element<TILE_M> e(i, a_k_major);
                const Entry &m = m_table[e.mn], &k = k_table[e.k];
                bool valid = true;
                UNROLL_FOR (int dim = 0; dim < (IM2COL ? 3 : 1); dim++)
                    valid &= (Coord)(m.coord[dim] + k.coord[dim]) < (Coord)p.image_lens[dim];
                a_next[i] = valid ? p.a[m.offset + k.offset] : In{};
            }
            UNROLL_FOR (int i = 0; i < B_LOADS; i++) {
                Element<TILE_N> e(i, b_k_major);
                bool valid = e.mn < cols && k_table[e.k].coord[0] != OUTSIDE;
                b_next[i] = valid ? b[b_offsets[e.k] + e.mn * p.n.strides[B]] : In{};
            }
        };

        for (u32 r = threadIdx.x; r < TILE_M; r += THREADS) {
            Point at = p.m.locate(tile.m + r);
            m_table[r].offset = tile.base(p, A) + at.offset[A];
            UNROLL_FOR (int dim = 0; dim < 3; dim++) m_table[r].coord[dim] = at.coord[dim] + p.image_start[dim];
            if (tile.m + r >= p.m.size) m_table[r].coord[0] = OUTSIDE;
        }
        fill_k_table(tile.k_begin);
        __syncthreads();
        load_step();
        __syncthreads();

        Acc acc[SIDE][SIDE] = {};
        volatile Acc totals[SIDE * SIDE];  // Seldom used, so `volatile` keeps them out of the registers.
        for (u64 k0 = tile.k_begin; k0 < tile.k_end; k0 += TILE_K) {
            UNROLL_FOR (int i = 0; i < A_LOADS; i++) {
                Element<TILE_M> e(i, a_k_major);
                a_tile[e.k][e.mn / 4].at[e.mn % 4] = convert<Acc>(a_next[i]);
            }
            UNROLL_FOR (int i = 0; i < B_LOADS; i++) {
                Element<TILE_N> e(i, b_k_major);
                b_tile[e.k][e.mn / 4].at[e.mn % 4] = convert<Acc>(b_next[i]);
            }
            fill_k_table(k0 + TILE_K);
            __syncthreads();
            load_step();
#pragma unroll 4
            for (int k = 0; k < TILE_K; k++) {
                Vector<Acc, 4> x[SIDE / 4], y[SIDE / 4];
                UNROLL_FOR (int i = 0; i < SIDE / 4; i++)
                    x[i] = a_tile[k][i * M_THREADS + m_thread], y[i] = b_tile[k][i * N_THREADS + n_thread];
                UNROLL_FOR (int i = 0; i < SIDE; i++)
                    UNROLL_FOR (int j = 0; j < SIDE; j++) acc[i][j] += x[i / 4].at[i % 4] * y[j / 4].at[j % 4];
            }
            __syncthreads();

            u64 done = k0 + TILE_K - tile.k_begin;
            bool is_last = k0 + TILE_K >= tile.k_end;
            if (is_last ? done <= FLUSH_K : done % FLUSH_K != 0) continue;
            UNROLL_FOR (int i = 0; i < SIDE * SIDE; i++) {
                Acc &sum = acc[i / SIDE][i % SIDE], total = done > FLUSH_K ? totals[i] + sum : sum;
                totals[i] = total;
                sum = is_last ? total : 0;
            }
        }

        Epilogue out(p, tile.batch, tile.split);
        UNROLL_FOR (int i = 0; i < SIDE; i++) {
            u64 m = tile.m + in_tile(m_thread, M_THREADS, i);
            if (m >= p.m.size) continue;
            Point at = p.m.locate(m);
            UNROLL_FOR (int j = 0; j < SIDE; j++) {
                u32 col = in_tile(n_thread, N_THREADS, j);
                if (col < cols) out.store_element(m, at, tile.n + col, acc[i][j]);
            }
        }
    }
}
