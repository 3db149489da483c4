// Wgrad of f16 or bf16 whose groups have few channels, on warp-level tensor cores. M is a group's taps and input
// channels (A is x), N its output channels (B is dy, here y), and K the pixels of y. It writes split-K partials.
//
// A block keeps the gradients of a few adjacent groups in registers, and loops over tiles of y. A tile and the patch of
// x under it are double-buffered in shared memory, channels-last, so a tap only shifts the address of an x fragment.
// Groups of fewer than 16 channels are merged to fill a fragment, and the products between them are dropped.
// Memory-bound, or for large filters bound by fragment loads.

#include "contraction/contraction.h"
#include "conv/grouped_wgrad/loader.h"
#include "tile/mma.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 8 * WAVE, BLOCKS = 2, SHARED_BYTES = 80 << 10, GROUP_INPUTS = 4, GROUP_OUTPUTS = 4;
constexpr int MERGE = 4, BLOCK_GROUPS = 4;  // Groups in a merged group; merged groups in a block.
constexpr int FILTER_W = 3, FILTER_H = 3, STRIDE_W = 1, STRIDE_H = 1;
constexpr int TILE_W = 16, TILE_H = 4, PATCH_W = 18, PATCH_H = 6;
constexpr int X_FRAGS = 1, Y_FRAGS = 1, WARP_Y_FRAGS = 1;  // Fragments of 16 channels in a merged group, and in a warp.
constexpr int X_CHANNELS = 64, Y_CHANNELS = 64, X_PITCH = 72, Y_PITCH = 72;  // See BoxLoader.
constexpr bool X_VECTORS = true, Y_VECTORS = true;
constexpr bool FOLDS_TAPS = false;  // x has so few channels that a fragment spans several taps along the width.
constexpr bool Y_K_MAJOR = false;   // y has vectors along its width, and keeps that order in shared memory.
#endif

struct Params : Contraction {
    Divisor group_blocks, tiles_w, tiles_h;
    u64 y_tiles, k_splits;
};

constexpr int MERGED_INPUTS = MERGE * GROUP_INPUTS, MERGED_OUTPUTS = MERGE * GROUP_OUTPUTS;
constexpr int WARP_TAPS_W = FOLDS_TAPS ? 1 : FILTER_W, WARP_TAPS = FILTER_H * WARP_TAPS_W;

// SLICE_WARPS warps cover the block's gradients. SLICES such sets divide a tile's steps of 32 pixels (sliced-K).
constexpr int SLICE_WARPS = BLOCK_GROUPS * X_FRAGS * Y_FRAGS / WARP_Y_FRAGS, SLICES = THREADS / WAVE / SLICE_WARPS;
constexpr int STEP_H = 32 / TILE_W, ACCS = WARP_TAPS * WARP_Y_FRAGS * MMA_ACCS;

// What this thread's warp takes: a fragment of x, the first of its fragments of y, a merged group and a slice.
struct Warp {
    u32 index = threadIdx.x / WAVE, x_frag = index % X_FRAGS;
    u32 y_frag = index / X_FRAGS % (Y_FRAGS / WARP_Y_FRAGS) * WARP_Y_FRAGS;
    u32 group = index % SLICE_WARPS / (SLICE_WARPS / BLOCK_GROUPS), slice = index / SLICE_WARPS;
};

// For a K-major y, the box's width and channels trade places.
constexpr int Y_BOX_W = Y_K_MAJOR ? Y_CHANNELS : TILE_W, Y_BOX_CHANNELS = Y_K_MAJOR ? TILE_W : Y_CHANNELS;
typedef BoxLoader<In, THREADS, PATCH_W, PATCH_H, X_CHANNELS, X_PITCH, X_VECTORS> LoaderX;
typedef BoxLoader<In, THREADS, Y_BOX_W, TILE_H, Y_BOX_CHANNELS, Y_PITCH, Y_VECTORS> LoaderY;
typedef f32 Accumulators[WARP_TAPS][WARP_Y_FRAGS][MMA_ACCS];

struct Stage {
    alignas(16) LoaderX::Buffer x;
    alignas(16) LoaderY::Buffer y;
};

struct Shared {
    union {
        Stage stages[2];
        f32 slice_acc[SLICES > 1 ? ACCS : 1][SLICE_WARPS * WAVE];
    };
    alignas(16) In zeros[16];
};

struct TileOfY {
    u32 left, top, image;

    INLINE TileOfY(const Params& p, u32 index)
        : left(p.tiles_w.divmod(index) * TILE_W), top(p.tiles_h.divmod(index) * TILE_H), image(index) {}

    INLINE const In* corner(const Params& p, Operand of, u32 group) const {
        u32 offset = p.batch.offset32(of, group) + p.k.channel.offset32(of, image) + p.k.spatial[1].offset32(of, top) +
                     p.k.spatial[0].offset32(of, left);
        return (of == A ? p.a : p.b) + p.origins[of] + (i32)offset;
    }

    INLINE Box<In> x_box(const Params& p, u32 group) const {
        i32 x_stride = p.m.spatial[0].strides[A], y_stride = p.m.spatial[1].strides[A],
            c_stride = p.m.channel.strides[A];
        u32 x = left * STRIDE_W + (u32)p.image_start[0], y = top * STRIDE_H + (u32)p.image_start[1];
        u32 width = p.image_lens[0], height = p.image_lens[1];
        u32 channels = FOLDS_TAPS ? GROUP_INPUTS : ((u32)p.batch.len.value - group) * GROUP_INPUTS;
        return {corner(p, A, group), x_stride, y_stride, c_stride, x, y, width, height, channels};
    }

    INLINE Box<In> y_box(const Params& p, u32 group) const {
        u32 width = p.k.spatial[0].len.value, height = p.k.spatial[1].len.value;
        u32 channels = ((u32)p.batch.len.value - group) * GROUP_OUTPUTS;
        i32 x_stride = p.k.spatial[0].strides[B], y_stride = p.k.spatial[1].strides[B], c_stride = p.n.strides[B];
        if (Y_K_MAJOR) return {corner(p, B, group), c_stride, y_stride, 1, 0, top, channels, height, width - left};
        return {corner(p, B, group), x_stride, y_stride, c_stride, left, top, width, height, channels};
    }
};

// Only `width` by `height` pixels of the tile lie in the image. Past them y is zero, but x might be infinite.
template <bool IS_FULL>
INLINE void multiply_tile(const Stage& stage, const In* zeros, const Warp& warp, u32 width, u32 height,
                          Accumulators& acc) {
    NO_UNROLL_FOR (u32 top = STEP_H * warp.slice; top < min_of<u32>(TILE_H, height); top += STEP_H * SLICES) {
        auto y_at = [&](int frag, u32 col, u32 k) {
            u32 channel = warp.group * MERGED_OUTPUTS + 16 * (warp.y_frag + frag) + col, x = k % TILE_W;
            auto row = stage.y[top] + k / TILE_W * Y_BOX_W;
            return Y_K_MAJOR ? &row[channel][x] : &row[x][channel];
        };
        auto x_at = [&](int tap, u32 row, u32 k) {
            u32 x = k % TILE_W, y = k / TILE_W, valid = IS_FULL || (x < width && top + y < height);
            const In* pixel = (stage.x + top * STRIDE_H)[y * STRIDE_H][x * STRIDE_W] +
                              (warp.group * MERGED_INPUTS + 16 * warp.x_frag);
            return (valid ? pixel : zeros) + valid * ((tap / WARP_TAPS_W * PATCH_W + tap % WARP_TAPS_W) * X_PITCH) +
                   row;
        };
        Fragment<In, A> x;
        Fragment<In, B> y[WARP_Y_FRAGS];
        UNROLL_FOR (int j = 0; j < WARP_Y_FRAGS; j++) {
            if (Y_K_MAJOR) y[j].load([&](u32 col, u32 v) { return (const Vec128*)y_at(j, col, 8 * v); });
            else y[j].load_transposed([&](u32 k) { return y_at(j, 0, k); });
        }
        UNROLL_FOR (int tap = 0; tap < WARP_TAPS; tap++) {
            x.load_transposed([&](u32 k) { return x_at(tap, 0, k); });
            UNROLL_FOR (int j = 0; j < WARP_Y_FRAGS; j++) mma(acc[tap][j], x, y[j]);
        }
    }
}

// Leaves the total in the first slice.
INLINE void reduce_slices(Shared& shared, const Warp& warp, Accumulators& acc) {
    auto for_each = [&](auto visit) {
        UNROLL_FOR (int i = 0; i < ACCS; i++)
            visit(acc[i / MMA_ACCS / WARP_Y_FRAGS][i / MMA_ACCS % WARP_Y_FRAGS][i % MMA_ACCS],
                  shared.slice_acc[SLICES > 1 ? i : 0][threadIdx.x % (SLICE_WARPS * WAVE)]);
    };
    NO_UNROLL_FOR (u32 slice = 1; slice < SLICES; slice++) {
        if (warp.slice == slice) for_each([](f32 own, f32& other) { other = own; });
        __syncthreads();
        if (warp.slice == 0) for_each([](f32& own, f32 other) { own += other; });
        __syncthreads();
    }
}

INLINE void store_partials(const Params& p, const Warp& warp, u32 first_group, u32 split, const Accumulators& acc) {
    constexpr int M = FILTER_H * FILTER_W * GROUP_INPUTS;
    f32* partials = Epilogue(p, first_group, split).partials;
    u32 lane = no_hoist(lane_id()), m_stride = p.row_major ? GROUP_OUTPUTS : 1, n_stride = p.row_major ? 1 : M;
    UNROLL_FOR (int i = 0; i < WARP_Y_FRAGS * MMA_ACCS; i++) {
        int j = i / MMA_ACCS, e = i % MMA_ACCS;
        u32 input = 16 * warp.x_frag + acc_row(e, lane), output = 16 * (warp.y_frag + j) + acc_column(e, lane);
        u32 tap_x = FOLDS_TAPS ? input / X_CHANNELS : 0;
        input -= tap_x * X_CHANNELS;
        u32 group = warp.group * MERGE + input / GROUP_INPUTS, m = tap_x * GROUP_INPUTS + input % GROUP_INPUTS;
        bool valid = input < MERGED_INPUTS && tap_x < FILTER_W && first_group + group < (u32)p.batch.len.value;
        if (!valid || input / GROUP_INPUTS != output / GROUP_OUTPUTS) continue;
        f32* to = partials + (group * M * GROUP_OUTPUTS + m * m_stride + output % GROUP_OUTPUTS * n_stride);
        UNROLL_FOR (int tap = 0; tap < WARP_TAPS; tap++) to[tap * (M / WARP_TAPS) * m_stride] = acc[tap][j][e];
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    static_assert(sizeof(Shared) <= SHARED_BYTES, "the launch gives enough shared memory");
    Shared& shared = *(Shared*)memory;
    Warp warp;
    if (threadIdx.x < 16) shared.zeros[threadIdx.x] = {};
    FOR_EACH_BLOCK (index, p.group_blocks.value * p.k_splits) {
        u32 split = index, group = p.group_blocks.divmod(split) * BLOCK_GROUPS * MERGE, width = 0, height = 0;
        Accumulators acc = {};
        // Each iteration loads one tile, and multiplies the one before.
        NO_UNROLL_FOR (u32 next = split, i = 0; next < (u32)(p.y_tiles + p.k_splits); next += p.k_splits, i++) {
            Stage& loading = shared.stages[i % 2];
            LoaderX x;
            LoaderY y;
            bool has_next = next < (u32)p.y_tiles;
            TileOfY tile(p, next);
            if (has_next) x.start(loading.x, tile.x_box(p, group)), y.start(loading.y, tile.y_box(p, group));
            if (width >= TILE_W && (height >= TILE_H || height % STEP_H == 0))
                multiply_tile<true>(shared.stages[1 - i % 2], shared.zeros, warp, width, height, acc);
            else multiply_tile<false>(shared.stages[1 - i % 2], shared.zeros, warp, width, height, acc);
            width = (u32)p.k.spatial[0].len.value - tile.left, height = (u32)p.k.spatial[1].len.value - tile.top;
            if (has_next) x.finish(loading.x), y.finish(loading.y);
            __syncthreads();
        }
        reduce_slices(shared, warp, acc);
        if (warp.slice == 0) store_partials(p, warp, group, split, acc);
    }
}
