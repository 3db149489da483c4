// A large batch of tiny matrices, which memory bounds. A thread computes TALL x 4 of one D from blocks of A and B that
// it reads through the cache. TALL is 4 where every size and stride allows vectors of 4, and otherwise 1, so that
// neighbouring threads still write neighbouring elements.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"

typedef Contraction Params;

constexpr bool HAS_VECTORS = TALL == 4;

// `at(i, k)`, where i is one of LINES rows of A or columns of B, and k one of 4 depth indices.
template <bool ALONG_DEPTH, int LINES>
struct Block {
    Vector<In, 4> vectors[LINES];

    // Only the first `lines` and `depths` exist.
    INLINE Block(const In* corner, i64 across, i64 deeper, u32 lines, u32 depths) {
        UNROLL_FOR (int n = 0; n < LINES; n++) {
            if (HAS_VECTORS) vectors[n] = load<4>(corner + n * (ALONG_DEPTH ? across : deeper));
            UNROLL_FOR (int k = 0; k < 4 && !HAS_VECTORS; k++)
                vectors[n].at[k] = load_or_zero<1>(corner + n * across + k * deeper, n < lines && k < depths).at[0];
        }
    }

    INLINE Sum at(int i, int k) const {
        return convert<Sum>(ALONG_DEPTH || !HAS_VECTORS ? vectors[i].at[k] : vectors[k].at[i]);
    }
};

// With more blocks, the compiler saves registers by waiting for some loads before it starts others.
RESIDENT_KERNEL(p, 4) {
    FOR_EACH_BLOCK (block, (p.tiles + THREADS - 1) / THREADS) {
        u32 index = block * THREADS + threadIdx.x;
        if (index >= p.tiles) continue;
        Tile<u32> tile(p, index, TALL, 4);
        const In* a = p.a + tile.start(p, A) + tile.row * p.rows.channel.strides[A];
        // Half-typed columns are so short that a thread takes ones far apart, to share lines of the cache with its
        // neighbours.
        constexpr bool SPREADS = HAS_VECTORS && B_ALONG_DEPTH && sizeof(In) == 2;
        u32 column = SPREADS ? tile.column / 4 : tile.column, apart = SPREADS ? p.column_tiles.value : 1;
        u32 columns = HAS_VECTORS ? 4 : (u32)p.columns.len.value - column;
        const In* b = p.b + tile.start(p, B) + column * p.columns.strides[B];

        Vector<Sum, TALL> sums[4] = {};
        auto add_products = [&](u32 depth, u32 depths) {
            i64 a_deeper = p.depth.channel.strides[A], b_deeper = p.depth.channel.strides[B];
            Block<A_ALONG_DEPTH, TALL> x(a + depth * a_deeper, p.rows.channel.strides[A], a_deeper, TALL, depths);
            Block<B_ALONG_DEPTH, 4> y(b + depth * b_deeper, apart * p.columns.strides[B], b_deeper, columns, depths);
            UNROLL_FOR (int n = 0; n < 16 * TALL; n++) {
                int i = n % TALL, j = n / TALL % 4, k = n / (4 * TALL);
                sums[j].at[i] += x.at(i, k) * y.at(j, k);
            }
        };
        // With vectors, each turn has 32 bytes of every line in flight.
        constexpr int STEPS = HAS_VECTORS ? max_of<int>(8 / sizeof(In), 1) : 1;
        u32 depth = 0;
        NO_UNROLL_FOR (; depth + 4 * STEPS <= tile.depth_end; depth += 4 * STEPS) {
            UNROLL_FOR (int step = 0; step < STEPS; step++) add_products(depth + 4 * step, 4);
        }
        NO_UNROLL_FOR (; depth < tile.depth_end; depth += 4) add_products(depth, tile.depth_end - depth);

        Writer writer(p, tile.batch, 0);
        UNROLL_FOR (int j = 0; j < 4; j++) {
            auto offset = [&](Operand operand) {
                return tile.row * (HAS_VECTORS ? 1 : p.rows.channel.strides[operand]) +
                       (column + j * apart) * p.columns.strides[operand];
            };
            if (j < columns) writer.blend(writer.d + offset(D), sums[j], writer.beta != 0, offset(C), 0, 0);
        }
    }
}
