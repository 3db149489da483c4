// Direct convolution whose groups have a few input channels, in all three directions, by FMA. Small filters are
// memory-bound and large ones compute-bound. Here x is the tensor that the filter slides over, so a dgrad's x is dy and
// y is dx.
//
// A thread keeps the weights of OUTPUTS output channels in registers, or for wgrad their gradients. It loops over tiles
// of y, and reads the x under each through L1. Accesses are vectors along the width or along the channels.

#include "contraction/contraction.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 128, BLOCKS = 4, MAX_LANES = 48;
constexpr bool WGRAD = false, HAS_PARTIAL_TILES = false;
constexpr int GROUPS = 2, GROUP_INPUTS = 1, GROUP_OUTPUTS = 1;  // Per thread.
constexpr int FILTER_W = 3, FILTER_H = 3, STRIDE_W = 1, STRIDE_H = 1, TILE_W = 4, TILE_H = 4;
// A strided dgrad treats x as upsampled with zeros. PHASE zeros come before a tile's first real pixel.
constexpr int UPSAMPLE_W = 1, UPSAMPLE_H = 1, PHASE_W = 0, PHASE_H = 0;
constexpr int X_VEC_W = 1, X_VEC_C = 2, Y_VEC_W = 1, Y_VEC_C = 2;  // Columns and channels per access.
constexpr int X_SHIFT = 0;  // A row of x is read from this many elements early, where a vector begins.
#endif

// A block has `lanes` threads along the channels, times `slots` that take different tiles. `tile_blocks` blocks share
// the tiles of the same channels. For wgrad those are the splits of K.
struct Params : Contraction {
    Divisor lanes, channel_blocks, tiles_w, tiles_h;
    u64 y_tiles, tile_blocks;
};

constexpr Operand Y = WGRAD ? B : D;
constexpr int OUTPUTS = GROUPS * GROUP_OUTPUTS, TAPS = GROUP_INPUTS * FILTER_H * FILTER_W, WEIGHTS = OUTPUTS * TAPS;
constexpr int X_ROWS = ((TILE_H - 1) * STRIDE_H + FILTER_H - 1 - PHASE_H) / UPSAMPLE_H + 1;
constexpr int X_SPAN = ((TILE_W - 1) * STRIDE_W + FILTER_W - 1 - PHASE_W) / UPSAMPLE_W + 1;
constexpr int X_COLS = (X_SHIFT + X_SPAN + X_VEC_W - 1) / X_VEC_W * X_VEC_W, Y_VEC = Y_VEC_C * Y_VEC_W;

typedef Acc Weights[OUTPUTS][GROUP_INPUTS][FILTER_H][FILTER_W];

INLINE const Space& pixels(const Params& p) { return WGRAD ? p.k : p.m; }
INLINE const Space& taps(const Params& p) { return WGRAD ? p.m : p.k; }

// `index` counts the weights of the output channels from `first_output` on.
INLINE i32 weight_offset(const Params& p, u32 first_output, u32 index) {
    u32 group = first_output + index / TAPS, n = p.n.len.divmod(group), tap = index % TAPS;
    return (u32)p.origins[B] + p.batch.offset32(B, group) + p.n.offset32(B, n) +
           taps(p).channel.offset32(B, tap / (FILTER_H * FILTER_W)) +
           taps(p).spatial[1].offset32(B, tap / FILTER_W % FILTER_H) + taps(p).spatial[0].offset32(B, tap % FILTER_W);
}

struct TileOfY {
    u32 left, top, image;
    Acc y[OUTPUTS][TILE_H][TILE_W];

    INLINE TileOfY(const Params& p, u32 index)
        : left(p.tiles_w.divmod(index) * TILE_W), top(p.tiles_h.divmod(index) * TILE_H), image(index) {}

    // Calls `visit(offset, channel, row, column, valid)` for each vector of the tile.
    template <class Visit>
    INLINE void for_each_vector(const Params& p, Visit visit) {
        const Loop &w = pixels(p).spatial[0], &h = pixels(p).spatial[1];
        i32 col_stride = Y_VEC_W > 1 ? 1 : w.strides[Y];
        i32 channel_stride = GROUPS > 1 && GROUP_OUTPUTS == 1 ? p.batch.strides[Y] : p.n.strides[Y];
        i32 corner = image * (i32)pixels(p).channel.strides[Y] + top * (i32)h.strides[Y] + left * col_stride;
        UNROLL_FOR (int c = 0; c < OUTPUTS; c += Y_VEC_C) {
            UNROLL_FOR (int row = 0; row < TILE_H; row++) {
                UNROLL_FOR (int col = 0; col < TILE_W; col += Y_VEC_W) {
                    bool valid = top + row < (u32)h.len.value && left + col < (u32)w.len.value;
                    visit(corner + c * channel_stride + row * (i32)h.strides[Y] + col * col_stride, c, row, col, valid);
                }
            }
        }
    }

    INLINE void load_from(const Params& p, const In* from) {
        for_each_vector(p, [&](i32 offset, int c, int row, int col, bool valid) {
            auto values = load_or_zero<Y_VEC>(from + offset, valid);
            UNROLL_FOR (int e = 0; e < Y_VEC; e++)
                y[c + e % Y_VEC_C][row][col + e / Y_VEC_C] = convert<Acc>(values.at[e]);
        });
    }

    template <bool HAS_BETA>
    INLINE void store_to(const Params& p, const Epilogue& out, i32 n_offset, u32 n) {
        for_each_vector(p, [&](i32 offset, int c, int row, int col, bool valid) {
            if (!valid) return;
            Vector<Acc, Y_VEC> acc;
            UNROLL_FOR (int e = 0; e < Y_VEC; e++) acc.at[e] = y[c + e % Y_VEC_C][row][col + e / Y_VEC_C];
            out.store_vector(out.d + (n_offset + offset), acc, HAS_BETA, n_offset + offset, n + c, Y_VEC_C > 1);
        });
    }

    // Loads each row of x once, and adds its products to y, or for wgrad to w.
    INLINE void correlate(const Params& p, const In* from, Weights& w) {
        i32 col_stride = X_VEC_W > 1 ? 1 : taps(p).spatial[0].strides[A], row_stride = taps(p).spatial[1].strides[A];
        i32 channel_stride = GROUP_INPUTS == 1 ? p.batch.strides[A] : taps(p).channel.strides[A];
        u32 x_top = top * STRIDE_H / UPSAMPLE_H, x_left = left * STRIDE_W / UPSAMPLE_W - X_SHIFT;
        from += (i32)(image * (i32)pixels(p).channel.strides[A] + x_top * row_stride + x_left * col_stride);
        x_top += (i32)p.image_start[1], x_left += (i32)p.image_start[0];

        UNROLL_FOR (int first = 0; first < GROUPS * GROUP_INPUTS; first += X_VEC_C) {
            UNROLL_FOR (int row = 0; row < X_ROWS; row++) {
                Acc x[X_VEC_C][X_COLS];
                const In* line = from + (first * channel_stride + row * row_stride);
                u32 width = x_top + row < (u32)p.image_lens[1] ? (u32)p.image_lens[0] : 0;
                UNROLL_FOR (int col = 0; col < X_COLS; col += X_VEC_W) {
                    auto values = load_or_zero<X_VEC_C * X_VEC_W>(line + col * col_stride, x_left + col < width);
                    UNROLL_FOR (int e = 0; e < X_VEC_C * X_VEC_W; e++)
                        x[e % X_VEC_C][col + e / X_VEC_C] = convert<Acc>(values.at[e]);
                }
                UNROLL_FOR (int y_row = 0; y_row < TILE_H; y_row++) {
                    int r = PHASE_H + row * UPSAMPLE_H - y_row * STRIDE_H;
                    if (r < 0 || r >= FILTER_H) continue;
                    // Past the image y is zero, but x may be infinite or NaN.
                    const Loop* dims = pixels(p).spatial;
                    u32 cols = top + y_row < (u32)dims[1].len.value ? (u32)dims[0].len.value - left : 0;
                    UNROLL_FOR (int i = 0; i < X_VEC_C * GROUP_OUTPUTS * FILTER_W * TILE_W; i++) {
                        int col = i % TILE_W, s = i / TILE_W % FILTER_W, pair = i / (TILE_W * FILTER_W);
                        if (HAS_PARTIAL_TILES && col >= cols) continue;
                        int c = first + pair / GROUP_OUTPUTS,
                            k = c / GROUP_INPUTS * GROUP_OUTPUTS + pair % GROUP_OUTPUTS;
                        int x_col = col * STRIDE_W + s - PHASE_W;
                        if (x_col % UPSAMPLE_W != 0) continue;
                        Acc pixel = x[c - first][X_SHIFT + x_col / UPSAMPLE_W];
                        Acc &weight = w[k][c % GROUP_INPUTS][r][s], &output = y[k][y_row][col];
                        if (WGRAD) weight += pixel * output;
                        else output += pixel * weight;
                    }
                }
            }
        }
    }
};

RESIDENT_KERNEL(p, BLOCKS) {
    // Weights come in through shared memory, and gradients are reduced there, BATCH at a time. Odd pitches avoid bank
    // conflicts.
    constexpr int BATCH = min_of<int>(WEIGHTS, 128 / sizeof(Acc)), PITCH = WGRAD ? THREADS + 1 : WEIGHTS | 1;
    __shared__ Acc shared[(WGRAD ? BATCH : MAX_LANES) * PITCH];
    u32 lanes = p.lanes.value, slots = p.lanes.divide_small(THREADS), slot = threadIdx.x, lane = p.lanes.divmod(slot);

    FOR_EACH_BLOCK (index, p.channel_blocks.value * p.tile_blocks) {
        u32 tile_block = index, first_output = p.channel_blocks.divmod(tile_block) * lanes * OUTPUTS;
        u32 group = first_output + lane * OUTPUTS, n = p.n.len.divmod(group);
        Weights w = {};
        auto weight = [&](int i) -> Acc& {
            return w[i / TAPS][i % TAPS / (FILTER_H * FILTER_W)][i / FILTER_W % FILTER_H][i % FILTER_W];
        };

        if (!WGRAD) {
            constexpr int ITERS = (MAX_LANES * WEIGHTS + THREADS - 1) / THREADS;
            In loaded[ITERS];
            UNROLL_FOR (int iter = 0; iter < ITERS; iter++) {
                u32 i = iter * THREADS + threadIdx.x;
                if (i < lanes * WEIGHTS) loaded[iter] = p.b[weight_offset(p, first_output, i)];
            }
            UNROLL_FOR (int iter = 0; iter < ITERS; iter++) {
                u32 i = iter * THREADS + threadIdx.x;
                if (i < lanes * WEIGHTS) shared[i / WEIGHTS * PITCH + i % WEIGHTS] = convert<Acc>(loaded[iter]);
            }
            __syncthreads();
            UNROLL_FOR (int i = 0; i < WEIGHTS; i++) weight(i) = shared[lane * PITCH + i];
            __syncthreads();
        }

        const In* x = p.a + p.origins[A] + group * p.batch.strides[A];
        i32 n_offset = n * p.n.strides[Y];
        Epilogue out(p, group, 0);
        for (u32 t = tile_block * slots + slot; slot < slots && t < (u32)p.y_tiles; t += (u32)p.tile_blocks * slots) {
            TileOfY tile(p, t);
            if (WGRAD) tile.load_from(p, p.b + p.origins[B] + group * p.batch.strides[B] + n_offset);
            UNROLL_FOR (int i = 0; i < OUTPUTS * TILE_H * TILE_W && !WGRAD; i++)
                tile.y[i / (TILE_H * TILE_W)][i / TILE_W % TILE_H][i % TILE_W] = 0;
            tile.correlate(p, x, w);
            if (WGRAD) continue;
            if (out.beta != 0) tile.store_to<true>(p, out, n_offset, n);
            else tile.store_to<false>(p, out, n_offset, n);
        }

        // A block's column-major partials are contiguous, in the order of `which`.
        Acc* contiguous = p.row_major ? nullptr : Epilogue(p, 0, tile_block).partials;
        UNROLL_FOR (int start = 0; WGRAD && start < WEIGHTS; start += BATCH) {
            int count = min_of(BATCH, WEIGHTS - start);
            UNROLL_FOR (int i = 0; i < count; i++) shared[i * PITCH + threadIdx.x] = weight(start + i);
            __syncthreads();
            NO_UNROLL_FOR (u32 i = threadIdx.x; i < lanes * count; i += THREADS) {
                Acc sum = 0;
#pragma unroll 8
                for (u32 other = 0; other < slots; other++)
                    sum += shared[i % count * PITCH + other * lanes + i / count];
                u32 which = i / count * WEIGHTS + start + i % count, tap = which % TAPS;
                if (contiguous) {
                    contiguous[(u64)first_output * TAPS + which] = sum;
                    continue;
                }
                u32 group = first_output + which / TAPS, n = p.n.len.divmod(group);
                Epilogue(p, group, tile_block).store_element(tap, taps(p).locate(tap), n, sum);
            }
            __syncthreads();
        }
    }
}
