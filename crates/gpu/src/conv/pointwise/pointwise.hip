// 1 x 1 convolution of f16 or bf16, in any layout, on Hopper's tensor cores. M is pixels, N output channels and K input
// channels. The wgmma computes D transposed: 64 output channels for each warpgroup by 128 pixels.
//
// wgmma reads both operands in their tensors' own order, so nothing is transposed on the way. A persistent block feeds
// a ring of stages with cp.async, two steps ahead. A tile's last step is its epilogue: that stage brings C in and takes
// D out. Memory-bound unless K is large. The blocks on an SM hide each other's latency.

#include "contraction/contraction.h"
#include "conv/pointwise/swizzled_tile.h"
#include "tile/wgmma.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 128, BLOCKS = 3, SHARED_BYTES = 72 << 10;
constexpr bool A_PLANAR = true, B_PLANAR = false, D_PLANAR = true;  // See SwizzledTile.
constexpr int A_WIDTH = 8, B_WIDTH = 8, D_WIDTH = 8;
#endif

typedef Contraction Params;

constexpr int TILE_M = 128, TILE_N = THREADS / 2, TILE_K = 64, STAGES = 3, ACCS = TILE_M / 2;

typedef SwizzledTile<In, THREADS, TILE_M, TILE_K, A_PLANAR, A_WIDTH> TileA;
typedef SwizzledTile<In, THREADS, TILE_N, TILE_K, B_PLANAR, B_WIDTH> TileB;
typedef SwizzledTile<Out, THREADS, TILE_M, TILE_N, D_PLANAR, D_WIDTH> TileD;

union Stage {
    struct {
        In a[TileA::ELEMENTS], b[TileB::ELEMENTS];
    } in;
    Out out[TileD::ELEMENTS];
};

// A position in the block's sequence of steps: each tile's steps of K, and then its epilogue.
struct Cursor {
    u32 index, k = 0;
    Tile<> tile;

    INLINE Cursor(const Params& p, u32 index) : index(index), tile(p, index, TILE_M, TILE_N) {}

    INLINE bool is_epilogue() const { return k >= tile.k_end; }
    INLINE void advance(const Params& p) {
        if (!is_epilogue()) k += TILE_K;
        else *this = Cursor(p, index + gridDim.x);
    }

    template <class PixelTile>
    INLINE void set_pixels(const Params& p, PixelTile& pixels, Operand operand) const {
        pixels.set_rows(tile.m, p.m.size, [&](u32 m) { return (i32)p.m.locate(m).offset[operand]; });
    }

    // The offset of the step's first channel: in A or B, and in C or D.
    INLINE u32 k_offset(const Params& p, Operand of) const {
        return p.batch.offset32(of, tile.batch) + p.k.channel.offset32(of, k);
    }
    INLINE u32 n_offset(const Params& p, Operand of) const {
        return p.batch.offset32(of, tile.batch) + p.n.offset32(of, tile.n);
    }
    INLINE u32 n_left(const Params& p) const { return (u32)p.n.len.value - tile.n; }
};

struct Producer {
    Cursor at;
    TileA a;
    TileB b;

    INLINE void load_step(const Params& p, Stage& stage, bool has_beta) {
        if (at.index >= p.tiles) return;
        if (at.k == 0) {
            at.set_pixels(p, a, A);
            b.set_rows(at.tile.n, p.n.len.value, [&](u32 n) { return (i32)(n * p.n.strides[B]); });
        }
        if (!at.is_epilogue()) {
            u32 k_left = at.tile.k_end - at.k;
            b.load_async(stage.in.b, p.b + at.k_offset(p, B), p.k.channel.strides[B], k_left);
            a.load_async(stage.in.a, p.a + at.k_offset(p, A), p.k.channel.strides[A], k_left);
        } else if (has_beta) {
            TileD c;
            at.set_pixels(p, c, C);
            c.load_async(stage.out, p.c + at.n_offset(p, C), p.n.strides[C], at.n_left(p));
        }
        at.advance(p);
    }
};

// Replaces C in the stage by D.
template <bool HAS_BETA>
INLINE void apply_epilogue(const Epilogue& out, Stage& stage, const f32 (&acc)[ACCS], const f32 (&biases)[2]) {
    u32 channel = threadIdx.x / 32 * 16 + threadIdx.x / 8 % 2 * 8, pixel = threadIdx.x / 16 % 2 * 8;
    (D_PLANAR ? channel : pixel) += threadIdx.x % 8;
    u32 index = TileD::index(pixel, channel);
    UNROLL_FOR (int first = 0; first < TILE_M; first += 16) {
        Out* line = stage.out + TileD::advance(index, first, 0);
        Vec128 c = {};
        if (HAS_BETA) ldmatrix<!D_PLANAR>(c.at, line);
        auto values = bit_cast<Vector<Out, 8>>(c);
        UNROLL_FOR (int e = 0; e < 8; e++) {
            f32 value = out.alpha * acc[first / 2 + e] + biases[e / 2 % 2];
            values.at[e] = convert<Out>(out.activation(HAS_BETA ? value + out.beta * widen(values.at[e]) : value));
        }
        stmatrix<!D_PLANAR>(line, bit_cast<Vec128>(values).at);
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    static_assert(STAGES * sizeof(Stage) == SHARED_BYTES, "the launch gives enough shared memory");
    Stage* stages = (Stage*)memory;
    Cursor at(p, blockIdx.x);
    Producer producer{at};
    Epilogue out(p, 0, 0);
    bool has_beta = out.beta != 0;
    u32 warp = warp_shuffle(threadIdx.x / 32, 0);  // Tells the compiler that it is warp-uniform.
    f32 acc[ACCS] = {}, biases[2];

    // The prologue's iterations only fill the ring.
    for (u32 free = 0, prologue = STAGES - 1; at.index < p.tiles;) {
        cp_async_wait_all_but_last();
        fence_proxy_async();
        __syncthreads();
        u32 current = free == STAGES - 1 ? 0 : free + 1;
        Stage& stage = stages[current];
        if (prologue == 0 && !at.is_epilogue()) {
            const In* b = stage.in.b + warp / 4 * 64 * TILE_K;
            fence_operand(acc);
            wgmma_fence();
            UNROLL_FOR (int k = 0; k < TILE_K / 16; k++) wgmma_ss_swizzled<B_PLANAR, A_PLANAR>(acc, b, stage.in.a, k);
            wgmma_commit();
        }
        producer.load_step(p, stages[free], has_beta);
        cp_async_commit();
        free = current;
        UNROLL_FOR (int r = 0; r < 2 && at.k == 0; r++) {
            u32 n = at.tile.n + warp * 16 + threadIdx.x % 32 / 4 + 8 * r;
            biases[r] = out.load_bias(at.tile.batch * (u32)p.n.len.value + clamp_index(n, p.n.len.value));
        }
        wgmma_wait_all();
        fence_operand(acc);

        if (prologue > 0) {
            prologue--;
            continue;
        }
        if (at.is_epilogue()) {
            if (warp * 16 < at.n_left(p))
                has_beta ? apply_epilogue<true>(out, stage, acc, biases)
                         : apply_epilogue<false>(out, stage, acc, biases);
            TileD d;
            at.set_pixels(p, d, D);
            __syncthreads();
            d.store_from(stage.out, p.d + at.n_offset(p, D), p.n.strides[D], at.n_left(p));
            UNROLL_FOR (int e = 0; e < ACCS; e++) acc[e] = 0;
        }
        at.advance(p);
    }
}
