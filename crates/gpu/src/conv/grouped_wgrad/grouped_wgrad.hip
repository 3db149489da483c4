// Weight gradients of f16 or bf16 whose groups have few channels, on the matrix units that a single wave drives.
//
// A block keeps the sums of one slab of groups in registers, and takes tile after tile of y. It puts a tile and the
// patch of x under it in shared memory, pixel by pixel, and a tap only moves the address at which a wave reads x. A
// unit is 16 adjacent elements there: channels of a pixel or, if IS_NARROW, of several pixels, which makes them taps
// too. Groups of fewer than 16 channels share a unit as a bundle, and the products between them are dropped. Memory
// bounds it, or for large filters the path from shared memory to the units.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"
#include "tile/bf16x3.h"
#include "tile/mma.h"
#include "tile/async_copy.h"
#include "conv/grouped_wgrad/stage.h"

struct Params : Contraction {
    Divisor slabs, tiles_across, tiles_down;
    u64 all_tiles, parts;
};

constexpr int BUNDLE_INPUTS = BUNDLE_GROUPS * GROUP_INPUTS, BUNDLE_OUTPUTS = BUNDLE_GROUPS * GROUP_OUTPUTS;
constexpr int WAVE_TAPS_ACROSS = IS_NARROW ? 1 : FILTER_WIDTH, WAVE_TAPS = FILTER_HEIGHT * WAVE_TAPS_ACROSS;

// A wave has one unit of x, WAVE_Y_UNITS of y, and one of SLICES shares of a tile's steps of 32 pixels.
constexpr int TEAM = BUNDLES * X_UNITS * Y_UNITS / WAVE_Y_UNITS, SLICES = THREADS / WAVE / TEAM,
              STEP_HEIGHT = 32 / TILE_WIDTH;

struct Share {
    u32 x_unit, y_unit, bundle, slice;

    INLINE explicit Share(u32 wave) {
        x_unit = wave % X_UNITS;
        y_unit = wave / X_UNITS % (Y_UNITS / WAVE_Y_UNITS) * WAVE_Y_UNITS;
        bundle = wave % TEAM / (TEAM / BUNDLES);
        slice = wave / TEAM;
    }
};

typedef Transfer<PATCH_WIDTH, PATCH_HEIGHT, X_CHANNELS, X_LINE, X_HAS_CELLS> XTransfer;
// If its cells run along the rows, y stays so: channels and columns change places.
typedef Transfer<Y_IN_ROWS ? Y_CHANNELS : TILE_WIDTH, TILE_HEIGHT, Y_IN_ROWS ? TILE_WIDTH : Y_CHANNELS, Y_LINE,
                 Y_HAS_CELLS>
    YTransfer;

struct Buffer {
    alignas(16) XTransfer::Staged x;
    alignas(16) YTransfer::Staged y;
};

typedef f32 Sums[WAVE_TAPS][WAVE_Y_UNITS][BLOCK_SUMS];
constexpr int SUMS = sizeof(Sums) / sizeof(f32);

struct Shared {
    union {
        Buffer buffers[2];
        f32 passing[SLICES > 1 ? SUMS : 1][TEAM * WAVE];
    };
    alignas(16) In zeros[16];
};

struct Place {
    u32 left, top, image;

    INLINE Place(const Params& p, u32 index) {
        left = p.tiles_across.divmod(index) * TILE_WIDTH;
        top = p.tiles_down.divmod(index) * TILE_HEIGHT;
        image = index;
    }

    INLINE const In* corner(const Params& p, Operand operand, u32 group) const {
        auto along = [&](const Loop& loop, u32 index) { return index * (u32)loop.strides[operand]; };
        u32 offset = along(p.batch, group) + along(p.depth.channel, image) + along(p.depth.spatial[1], top) +
                     along(p.depth.spatial[0], left);
        return (operand == A ? p.a : p.b) + p.origins[operand] + (i32)offset;
    }

    INLINE Rectangle of_x(const Params& p, u32 group) const {
        return {corner(p, A, group),
                (i32)p.rows.spatial[0].strides[A],
                (i32)p.rows.spatial[1].strides[A],
                (i32)p.rows.channel.strides[A],
                left * STRIDE_ACROSS + (u32)p.window_start[0],
                top * STRIDE_DOWN + (u32)p.window_start[1],
                (u32)p.window_lens[0],
                (u32)p.window_lens[1],
                IS_NARROW ? GROUP_INPUTS : ((u32)p.batch.len.value - group) * GROUP_INPUTS};
    }

    INLINE Rectangle of_y(const Params& p, u32 group) const {
        const Loop &across = p.depth.spatial[0], &down = p.depth.spatial[1];
        u32 width = across.len.value, height = down.len.value,
            channels = ((u32)p.batch.len.value - group) * GROUP_OUTPUTS;
        i32 next_row = down.strides[B], next_channel = p.columns.strides[B];
        if (Y_IN_ROWS) return {corner(p, B, group), next_channel, next_row, 1, 0, top, channels, height, width - left};
        return {
            corner(p, B, group), (i32)across.strides[B], next_row, next_channel, left, top, width, height, channels};
    }
};

// Only `width` by `height` pixels of the tile lie in the image. Past them y is zero, but x might be infinite.
template <bool IS_WHOLE>
INLINE void multiply_tile(const Buffer& buffer, const In* zeros, const Share& share, u32 width, u32 height,
                          Sums& sums) {
    NO_UNROLL_FOR (u32 top = STEP_HEIGHT * share.slice; top < min_of<u32>(TILE_HEIGHT, height);
                   top += STEP_HEIGHT * SLICES) {
        auto y_at = [&](int unit, u32 depth, u32 line) {
            u32 channel = share.bundle * BUNDLE_OUTPUTS + 16 * (share.y_unit + unit) + line, x = depth % TILE_WIDTH;
            auto row = buffer.y[top] + depth / TILE_WIDTH * (sizeof buffer.y[0] / sizeof buffer.y[0][0]);
            return Y_IN_ROWS ? &row[channel][x] : &row[x][channel];
        };
        auto x_at = [&](int tap, u32 depth) {
            u32 x = depth % TILE_WIDTH, y = depth / TILE_WIDTH, is_inside = IS_WHOLE || (x < width && top + y < height);
            const In* pixel = (buffer.x + top * STRIDE_DOWN)[y * STRIDE_DOWN][x * STRIDE_ACROSS] +
                              (share.bundle * BUNDLE_INPUTS + 16 * share.x_unit);
            return (is_inside ? pixel : zeros) +
                   is_inside * ((tap / WAVE_TAPS_ACROSS * PATCH_WIDTH + tap % WAVE_TAPS_ACROSS) * X_LINE);
        };
        Fragment x, y[WAVE_Y_UNITS];
        UNROLL_FOR (int unit = 0; unit < WAVE_Y_UNITS; unit++) {
            if (Y_IN_ROWS) y[unit].read<B>([&](u32 line, u32 cell) { return (const Cell*)y_at(unit, 8 * cell, line); });
            if (!Y_IN_ROWS) y[unit].read_turned<B>([&](u32 depth) { return y_at(unit, depth, 0); });
        }
        UNROLL_FOR (int tap = 0; tap < WAVE_TAPS; tap++) {
            x.read_turned<A>([&](u32 depth) { return x_at(tap, depth); });
            UNROLL_FOR (int unit = 0; unit < WAVE_Y_UNITS; unit++) {
                multiply(sums[tap][unit], x, y[unit]);
                for (int n = 0; n < 32 * BLOCK_SUMS && !HAS_UNITS; n++) {
                    sums[tap][unit][n / 32] +=
                        widen(x_at(tap, n % 32)[sum_row(n / 32)]) * widen(*y_at(unit, n % 32, sum_column(n / 32)));
                }
            }
        }
    }
}

// Leaves the total in the first slice.
INLINE void add_slices(Shared& shared, const Share& share, Sums& sums) {
    auto for_each_sum = [&](auto visit) {
        UNROLL_FOR (int n = 0; n < SUMS; n++) {
            visit(sums[n / BLOCK_SUMS / WAVE_Y_UNITS][n / BLOCK_SUMS % WAVE_Y_UNITS][n % BLOCK_SUMS],
                  shared.passing[SLICES > 1 ? n : 0][threadIdx.x % (TEAM * WAVE)]);
        }
    };
    NO_UNROLL_FOR (u32 slice = 1; slice < SLICES; slice++) {
        if (share.slice == slice) for_each_sum([](f32 own, f32& passed) { passed = own; });
        __syncthreads();
        if (share.slice == 0) for_each_sum([](f32& own, f32 passed) { own += passed; });
        __syncthreads();
    }
}

INLINE void write_partial_sums(const Params& p, const Share& share, u32 first_group, u32 part, const Sums& sums) {
    constexpr int ROWS = FILTER_HEIGHT * FILTER_WIDTH * GROUP_INPUTS, TAP_ROWS = ROWS / WAVE_TAPS;
    f32* partial = Writer(p, first_group, part).partial;
    u32 own = unhoisted(lane()), row_stride = p.columns_first ? GROUP_OUTPUTS : 1,
        column_stride = p.columns_first ? 1 : ROWS;
    UNROLL_FOR (int n = 0; n < WAVE_Y_UNITS * BLOCK_SUMS; n++) {
        int unit = n / BLOCK_SUMS, e = n % BLOCK_SUMS;
        u32 input = 16 * share.x_unit + sum_row(e, own), output = 16 * (share.y_unit + unit) + sum_column(e, own);
        u32 across = IS_NARROW ? input / X_CHANNELS : 0;
        input -= across * X_CHANNELS;
        u32 group = share.bundle * BUNDLE_GROUPS + input / GROUP_INPUTS,
            row = across * GROUP_INPUTS + input % GROUP_INPUTS;
        bool exists = input < BUNDLE_INPUTS && across < FILTER_WIDTH && first_group + group < (u32)p.batch.len.value;
        if (!exists || input / GROUP_INPUTS != output / GROUP_OUTPUTS) continue;
        f32* to = partial + (group * ROWS * GROUP_OUTPUTS + row * row_stride + output % GROUP_OUTPUTS * column_stride);
        UNROLL_FOR (int tap = 0; tap < WAVE_TAPS; tap++) to[tap * TAP_ROWS * row_stride] = sums[tap][unit][e];
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    static_assert(sizeof(Shared) <= SHARED_BYTES, "the launch gives enough shared memory");
    Shared& shared = *(Shared*)memory;
    Share share(threadIdx.x / WAVE);
    if (threadIdx.x < 16) shared.zeros[threadIdx.x] = {};
    FOR_EACH_BLOCK (index, p.slabs.value * p.parts) {
        u32 part = index, group = p.slabs.divmod(part) * BUNDLES * BUNDLE_GROUPS;
        Sums sums = {};
        u32 width = 0, height = 0;
        // Each turn multiplies the tile that the one before fetched.
        NO_UNROLL_FOR (u32 next = part, turn = 0; next < (u32)(p.all_tiles + p.parts); next += p.parts, turn++) {
            Buffer& filling = shared.buffers[turn % 2];
            XTransfer x;
            YTransfer y;
            bool has_next = next < (u32)p.all_tiles;
            Place place(p, next);
            if (has_next) x.start(filling.x, place.of_x(p, group)), y.start(filling.y, place.of_y(p, group));
            if (width >= TILE_WIDTH && (height >= TILE_HEIGHT || height % STEP_HEIGHT == 0)) {
                multiply_tile<true>(shared.buffers[1 - turn % 2], shared.zeros, share, width, height, sums);
            } else {
                multiply_tile<false>(shared.buffers[1 - turn % 2], shared.zeros, share, width, height, sums);
            }
            width = (u32)p.depth.spatial[0].len.value - place.left,
            height = (u32)p.depth.spatial[1].len.value - place.top;
            if (has_next) x.finish(filling.x), y.finish(filling.y);
            __syncthreads();
        }
        add_slices(shared, share, sums);
        if (share.slice == 0) write_partial_sums(p, share, group, part, sums);
    }
}
