// GEMM on a large batch of tiny matrices. Memory-bound. A thread computes TILE_M x 4 elements of one D, from blocks of
// A and B that it reads through L1.

#include "contraction/contraction.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
// TILE_M is 4 where every size and stride allows vectors of 4, and otherwise 1, which keeps the stores coalesced.
constexpr int THREADS = 128, TILE_M = 4;
constexpr bool A_K_MAJOR = false, B_K_MAJOR = true;
#endif

typedef Contraction Params;

constexpr bool VECTORS = TILE_M == 4;

// An MN x 4 register tile: MN rows of A or columns of B, over 4 K indices.
template <bool K_MAJOR, int MN>
struct Block {
    Vector<In, 4> vectors[MN];

    // Only the first `mn_left` by `k_left` elements exist.
    INLINE Block(const In* from, i64 mn_stride, i64 k_stride, u32 mn_left, u32 k_left) {
        UNROLL_FOR (int i = 0; i < MN; i++) {
            if (VECTORS) vectors[i] = load<4>(from + i * (K_MAJOR ? mn_stride : k_stride));
            UNROLL_FOR (int k = 0; k < 4 && !VECTORS; k++)
                vectors[i].at[k] =
                    load_or_zero<1>(from + i * mn_stride + k * k_stride, i < mn_left && k < k_left).at[0];
        }
    }

    INLINE Acc at(int i, int k) const {
        return convert<Acc>(K_MAJOR || !VECTORS ? vectors[i].at[k] : vectors[k].at[i]);
    }
};

// With more blocks per SM, the compiler saves registers by waiting for some loads before it starts others.
RESIDENT_KERNEL(p, 4) {
    FOR_EACH_BLOCK (block, (p.tiles + THREADS - 1) / THREADS) {
        u32 index = block * THREADS + threadIdx.x;
        if (index >= p.tiles) continue;
        Tile<> tile(p, index, TILE_M, 4);
        const In* a = p.a + tile.base(p, A) + tile.m * p.m.channel.strides[A];
        // 16-bit columns are short, so neighbouring threads take adjacent ones, which share cache lines.
        constexpr bool INTERLEAVES = VECTORS && B_K_MAJOR && sizeof(In) == 2;
        u32 n = INTERLEAVES ? tile.n / 4 : tile.n, n_step = INTERLEAVES ? p.n_tiles.value : 1;
        u32 cols = VECTORS ? 4 : (u32)p.n.len.value - n;
        const In* b = p.b + tile.base(p, B) + n * p.n.strides[B];

        Vector<Acc, TILE_M> acc[4] = {};
        auto multiply = [&](u32 k0, u32 k_left) {
            i64 a_stride = p.k.channel.strides[A], b_stride = p.k.channel.strides[B];
            Block<A_K_MAJOR, TILE_M> x(a + k0 * a_stride, p.m.channel.strides[A], a_stride, TILE_M, k_left);
            Block<B_K_MAJOR, 4> y(b + k0 * b_stride, n_step * p.n.strides[B], b_stride, cols, k_left);
            UNROLL_FOR (int each = 0; each < 16 * TILE_M; each++) {
                int i = each % TILE_M, j = each / TILE_M % 4, k = each / (4 * TILE_M);
                acc[j].at[i] += x.at(i, k) * y.at(j, k);
            }
        };
        // With vectors, each iteration has 32 bytes of K in flight.
        constexpr int UNROLL = VECTORS ? max_of<int>(8 / sizeof(In), 1) : 1;
        u32 k = 0;
        NO_UNROLL_FOR (; k + 4 * UNROLL <= tile.k_end; k += 4 * UNROLL)
            UNROLL_FOR (int i = 0; i < UNROLL; i++) multiply(k + 4 * i, 4);
        NO_UNROLL_FOR (; k < tile.k_end; k += 4) multiply(k, tile.k_end - k);

        Epilogue out(p, tile.batch, 0);
        UNROLL_FOR (int j = 0; j < 4; j++) {
            auto offset = [&](Operand of) {
                return tile.m * (VECTORS ? 1 : p.m.channel.strides[of]) + (n + j * n_step) * p.n.strides[of];
            };
            u32 first_bias = BIAS_ALONG_M ? tile.m : n + j * n_step;
            if (j < cols)
                out.store_vector(out.d + offset(D), acc[j], out.beta != 0, offset(C), first_bias, BIAS_ALONG_M);
        }
    }
}
