// Convolution whose groups have a few input channels, in all three directions. Memory bounds small filters and the
// arithmetic units large ones.
//
// A thread keeps the weights of OUTPUTS output channels in registers for its whole life, or their gradients. It takes
// one TILE_HEIGHT x TILE_WIDTH patch of y after another and reads the patch of x under it through the cache. Its
// accesses are vectors along the width or along the channels, whichever is adjacent in memory.
//
// A strided data gradient sees x with its pixels SPREAD apart and zeros between, the first of them LEAD into a patch.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"

struct Params : Contraction {
    // A block is `lanes` threads across the channels by as many slots as fit, each slot with patches of its own.
    Divisor lanes, lane_blocks, patches_across, patches_down;
    u64 patches, parts;
};

constexpr Operand Y = FINDS_WEIGHTS ? B : D;
constexpr int OUTPUTS = GROUPS * GROUP_OUTPUTS, TAPS = GROUP_INPUTS * FILTER_HEIGHT * FILTER_WIDTH,
              WEIGHTS = OUTPUTS * TAPS;

// A row of x is read from SKEW elements before the patch, where a vector begins.
constexpr int X_ROWS = ((TILE_HEIGHT - 1) * STRIDE_DOWN + FILTER_HEIGHT - 1 - LEAD_DOWN) / SPREAD_DOWN + 1;
constexpr int X_SPAN = ((TILE_WIDTH - 1) * STRIDE_ACROSS + FILTER_WIDTH - 1 - LEAD_ACROSS) / SPREAD_ACROSS + 1;
constexpr int X_COLUMNS = (SKEW + X_SPAN + X_WIDE - 1) / X_WIDE * X_WIDE;

INLINE const Space& pixels(const Params& p) { return FINDS_WEIGHTS ? p.depth : p.rows; }
INLINE const Space& taps(const Params& p) { return FINDS_WEIGHTS ? p.rows : p.depth; }

// Where a weight lies, by its number among those of the output channels from `first_output` on.
INLINE i32 weight_offset(const Params& p, u32 first_output, u32 number) {
    u32 group = first_output + number / TAPS, column = p.columns.len.divmod(group), tap = number % TAPS;
    auto along = [](const Loop& loop, u32 index) { return index * (u32)loop.strides[B]; };
    return (u32)p.origins[B] + along(p.batch, group) + along(p.columns, column) +
           along(taps(p).channel, tap / (FILTER_HEIGHT * FILTER_WIDTH)) +
           along(taps(p).spatial[1], tap / FILTER_WIDTH % FILTER_HEIGHT) +
           along(taps(p).spatial[0], tap % FILTER_WIDTH);
}

struct Patch {
    u32 image, top, left;
    Sum y[OUTPUTS][TILE_HEIGHT][TILE_WIDTH];

    INLINE Patch(const Params& p, u32 index) {
        left = p.patches_across.divmod(index) * TILE_WIDTH;
        top = p.patches_down.divmod(index) * TILE_HEIGHT;
        image = index;
    }

    // Calls `visit(offset, channel, row, column, exists)` for each vector of the patch of y.
    template <class Visit>
    INLINE void for_each_vector(const Params& p, Visit visit) {
        const Loop &across = pixels(p).spatial[0], &down = pixels(p).spatial[1];
        i32 column_stride = Y_WIDE > 1 ? 1 : across.strides[Y],
            channel_stride = GROUPS > 1 && GROUP_OUTPUTS == 1 ? p.batch.strides[Y] : p.columns.strides[Y];
        i32 corner = image * (i32)pixels(p).channel.strides[Y] + top * (i32)down.strides[Y] + left * column_stride;
        UNROLL_FOR (int k = 0; k < OUTPUTS; k += Y_DEEP) {
            UNROLL_FOR (int row = 0; row < TILE_HEIGHT; row++) {
                UNROLL_FOR (int column = 0; column < TILE_WIDTH; column += Y_WIDE) {
                    bool exists = top + row < (u32)down.len.value && left + column < (u32)across.len.value;
                    visit(corner + k * channel_stride + row * (i32)down.strides[Y] + column * column_stride, k, row,
                          column, exists);
                }
            }
        }
    }

    INLINE void read_y(const Params& p, const In* from) {
        for_each_vector(p, [&](i32 offset, int k, int row, int column, bool exists) {
            auto values = load_or_zero<Y_DEEP * Y_WIDE>(from + offset, exists);
            UNROLL_FOR (int e = 0; e < Y_DEEP * Y_WIDE; e++)
                y[k + e % Y_DEEP][row][column + e / Y_DEEP] = convert<Sum>(values.at[e]);
        });
    }

    template <bool ADDS>
    INLINE void write_y(const Params& p, const Writer& writer, i32 first, u32 first_column) {
        for_each_vector(p, [&](i32 offset, int k, int row, int column, bool exists) {
            if (!exists) return;
            Vector<Sum, Y_DEEP * Y_WIDE> sums;
            UNROLL_FOR (int e = 0; e < Y_DEEP * Y_WIDE; e++) sums.at[e] = y[k + e % Y_DEEP][row][column + e / Y_DEEP];
            writer.blend(writer.d + (first + offset), sums, ADDS, first + offset, first_column + k, Y_DEEP > 1);
        });
    }

    INLINE void correlate(const Params& p, const In* from,
                          Sum (&w)[OUTPUTS][GROUP_INPUTS][FILTER_HEIGHT][FILTER_WIDTH]) {
        i32 column_stride = X_WIDE > 1 ? 1 : taps(p).spatial[0].strides[A], row_stride = taps(p).spatial[1].strides[A];
        i32 channel_stride = GROUP_INPUTS == 1 ? p.batch.strides[A] : taps(p).channel.strides[A];
        u32 x_top = top * STRIDE_DOWN / SPREAD_DOWN, x_left = left * STRIDE_ACROSS / SPREAD_ACROSS - SKEW;
        from += (i32)(image * (i32)pixels(p).channel.strides[A] + x_top * row_stride + x_left * column_stride);
        x_top += (i32)p.window_start[1], x_left += (i32)p.window_start[0];

        UNROLL_FOR (int first = 0; first < GROUPS * GROUP_INPUTS; first += X_DEEP) {
            UNROLL_FOR (int row = 0; row < X_ROWS; row++) {
                Sum x[X_DEEP][X_COLUMNS];
                const In* line = from + (first * channel_stride + row * row_stride);
                u32 width = x_top + row < (u32)p.window_lens[1] ? (u32)p.window_lens[0] : 0;
                UNROLL_FOR (int column = 0; column < X_COLUMNS; column += X_WIDE) {
                    auto values = load_or_zero<X_DEEP * X_WIDE>(line + column * column_stride, x_left + column < width);
                    UNROLL_FOR (int e = 0; e < X_DEEP * X_WIDE; e++)
                        x[e % X_DEEP][column + e / X_DEEP] = convert<Sum>(values.at[e]);
                }
                UNROLL_FOR (int y_row = 0; y_row < TILE_HEIGHT; y_row++) {
                    int r = LEAD_DOWN + row * SPREAD_DOWN - y_row * STRIDE_DOWN;
                    if (r < 0 || r >= FILTER_HEIGHT) continue;
                    // Past the image y is zero, but x may be infinite or NaN.
                    u32 columns = top + y_row < (u32)pixels(p).spatial[1].len.value
                                      ? (u32)pixels(p).spatial[0].len.value - left
                                      : 0;
                    UNROLL_FOR (int n = 0; n < X_DEEP * GROUP_OUTPUTS * FILTER_WIDTH * TILE_WIDTH; n++) {
                        int column = n % TILE_WIDTH, s = n / TILE_WIDTH % FILTER_WIDTH,
                            pair = n / (TILE_WIDTH * FILTER_WIDTH);
                        if (IS_RAGGED && column >= columns) continue;
                        int channel = first + pair / GROUP_OUTPUTS,
                            k = channel / GROUP_INPUTS * GROUP_OUTPUTS + pair % GROUP_OUTPUTS;
                        int place = column * STRIDE_ACROSS + s - LEAD_ACROSS;
                        if (place % SPREAD_ACROSS != 0) continue;
                        Sum pixel = x[channel - first][SKEW + place / SPREAD_ACROSS];
                        Sum &weight = w[k][channel % GROUP_INPUTS][r][s], &output = y[k][y_row][column];
                        if (FINDS_WEIGHTS) weight += pixel * output;
                        else output += pixel * weight;
                    }
                }
            }
        }
    }
};

RESIDENT_KERNEL(p, BLOCKS) {
    // Weights pass through here, a batch at a time on their way out.
    constexpr int BATCH = min_of<int>(WEIGHTS, 128 / sizeof(Sum));
    __shared__ Sum passing[FINDS_WEIGHTS ? BATCH * (THREADS + 1) : MAX_LANES * (WEIGHTS | 1)];
    u32 lanes = p.lanes.value, slots = p.lanes.divide_small(THREADS), slot = threadIdx.x, lane = p.lanes.divmod(slot);

    FOR_EACH_BLOCK (index, p.lane_blocks.value * p.parts) {
        u32 part = index, first_output = p.lane_blocks.divmod(part) * lanes * OUTPUTS;
        u32 group = first_output + lane * OUTPUTS, column = p.columns.len.divmod(group);
        Sum w[OUTPUTS][GROUP_INPUTS][FILTER_HEIGHT][FILTER_WIDTH] = {};
        auto weight = [&](int n) -> Sum& {
            return w[n / TAPS][n % TAPS / (FILTER_HEIGHT * FILTER_WIDTH)][n / FILTER_WIDTH % FILTER_HEIGHT]
                    [n % FILTER_WIDTH];
        };

        if (!FINDS_WEIGHTS) {
            constexpr int TURNS = (MAX_LANES * WEIGHTS + THREADS - 1) / THREADS;
            In fetched[TURNS];
            UNROLL_FOR (int turn = 0; turn < TURNS; turn++) {
                u32 n = turn * THREADS + threadIdx.x;
                if (n < lanes * WEIGHTS) fetched[turn] = p.b[weight_offset(p, first_output, n)];
            }
            UNROLL_FOR (int turn = 0; turn < TURNS; turn++) {
                u32 n = turn * THREADS + threadIdx.x;
                if (n < lanes * WEIGHTS)
                    passing[n / WEIGHTS * (WEIGHTS | 1) + n % WEIGHTS] = convert<Sum>(fetched[turn]);
            }
            __syncthreads();
            UNROLL_FOR (int n = 0; n < WEIGHTS; n++) weight(n) = passing[lane * (WEIGHTS | 1) + n];
            __syncthreads();
        }

        const In* x = p.a + p.origins[A] + group * p.batch.strides[A];
        i32 first = column * p.columns.strides[Y];
        Writer writer(p, group, 0);
        for (u32 next = part * slots + slot; slot < slots && next < (u32)p.patches; next += (u32)p.parts * slots) {
            Patch patch(p, next);
            if (FINDS_WEIGHTS) {
                patch.read_y(p, p.b + p.origins[B] + group * p.batch.strides[B] + first);
            } else {
                UNROLL_FOR (int n = 0; n < OUTPUTS * TILE_HEIGHT * TILE_WIDTH; n++)
                    patch.y[n / (TILE_HEIGHT * TILE_WIDTH)][n / TILE_WIDTH % TILE_HEIGHT][n % TILE_WIDTH] = 0;
            }
            patch.correlate(p, x, w);
            if (FINDS_WEIGHTS) continue;
            if (writer.beta != 0) {
                patch.write_y<true>(p, writer, first, column);
            } else {
                patch.write_y<false>(p, writer, first, column);
            }
        }

        // Unless they run along the columns, a block's partial sums are adjacent and in the order of `which`.
        Sum* adjacent = p.columns_first ? nullptr : Writer(p, 0, part).partial;
        UNROLL_FOR (int start = 0; FINDS_WEIGHTS && start < WEIGHTS; start += BATCH) {
            int count = min_of(BATCH, WEIGHTS - start);
            UNROLL_FOR (int n = 0; n < count; n++) passing[n * (THREADS + 1) + threadIdx.x] = weight(start + n);
            __syncthreads();
            NO_UNROLL_FOR (u32 n = threadIdx.x; n < lanes * count; n += THREADS) {
                Sum sum = 0;
                _Pragma("unroll 8") for (u32 other = 0; other < slots; other++) sum +=
                    passing[n % count * (THREADS + 1) + other * lanes + n / count];
                u32 which = n / count * WEIGHTS + start + n % count, tap = which % TAPS;
                if (adjacent) {
                    adjacent[(u64)first_output * TAPS + which] = sum;
                    continue;
                }
                u32 group = first_output + which / TAPS, column = p.columns.len.divmod(group);
                Writer(p, group, part).write(tap, taps(p).locate(tap), column, sum);
            }
            __syncthreads();
        }
    }
}
