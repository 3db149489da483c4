// 2-D pooling with a small compile-time window. Memory-bound, so a thread issues all its loads before it computes.
// Forward, it computes RUN neighbouring pixels of one row. Backward, it computes the matching STRIDE_H rows and RUN *
// STRIDE_W columns of dx.

#include "pooling/pooling.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int WINDOW_H = 3, WINDOW_W = 3, PAD_H = 1, PAD_W = 1, STRIDE_H = 2, STRIDE_W = 2, RUN = 1;
// Where CHANNELS is 1, vectors run along the rows instead. These widths divide the rows' lengths.
constexpr int IMAGE_WIDTH = 1, POOLED_WIDTH = 1;
#endif

constexpr int IMAGE_RUN = RUN * STRIDE_W;

// COUNT pixels of a row, in registers. Pixel LEAD is aligned for a vector of WIDTH pixels.
template <class U, int COUNT, int LEAD, int WIDTH>
struct Row {
    Vector<U, CHANNELS> pixels[COUNT];

    // `row` is the address of column 0, and `aligned` is the column of pixel LEAD. A padding row has `len` 0.
    INLINE void read(const U* row, Int aligned, Int len, Int stride, U fallback) {
        UNROLL_FOR (int i = 0; i < COUNT; i++) {
            Int column = aligned + i - LEAD;
            const U* from = row + (WIDTH > 1 ? column : column * stride);
            if (WIDTH == 1 || i < LEAD || i >= LEAD + (COUNT - LEAD) / WIDTH * WIDTH) {
                pixels[i] = load_or<CHANNELS>(from, (Unsigned)column < len, fallback);
            } else if ((i - LEAD) % WIDTH == 0) {
                auto run = load_or<WIDTH>(from, (Unsigned)column < len, fallback);
                UNROLL_FOR (int e = 0; e < WIDTH; e++) pixels[i + e].at[0] = run.at[e];
            }
        }
    }
};

INLINE void forward(const Params& p, const Tile& at) {
    const Axis &height = p.axes[1], &width = p.axes[2];
    Int top = at.h * STRIDE_H - PAD_H, left = at.w * IMAGE_RUN - PAD_W;
    Row<T, IMAGE_RUN - STRIDE_W + WINDOW_W, PAD_W, IMAGE_WIDTH> rows[WINDOW_H];
    UNROLL_FOR (int r = 0; r < WINDOW_H; r++) {
        Int len = (Unsigned)(top + r) < (Int)height.image ? width.image : 0;
        const T* row = p.input + p.image.at(at.n, at.c, 0, top + r, 0);
        rows[r].read(row, left + PAD_W, len, p.image.of[4], convert<T>(identity()));
    }
    UNROLL_FOR (int first = 0; first < RUN; first += POOLED_WIDTH) {
        Int column = at.w * RUN + first;
        Compute results[POOLED_WIDTH * CHANNELS];
        Vector<Index, POOLED_WIDTH * CHANNELS> indices;
        UNROLL_FOR (int i = 0; i < POOLED_WIDTH * CHANNELS; i++) {
            int start = (first + i / CHANNELS) * STRIDE_W;
            auto index = [&](Int r, Int k) -> u32 {
                return IMAGE_INDICES ? (top + r) * (Int)width.image + left + start + k : r * WINDOW_W + k;
            };
            // The padding is narrower than a window, so only a window added by ceil mode can miss the image.
            bool is_empty = MODE == PoolingMode::Max && (top >= (Int)height.image || left + start >= (Int)width.image);
            u32 argmax =
                is_empty ? 0
                         : index(PAD_H ? max_of<Int>(-top, 0) : 0, start < PAD_W ? max_of<Int>(-left - start, 0) : 0);
            results[i] = is_empty ? (Compute)p.empty_result : identity();
            UNROLL_FOR (int r = 0; r < WINDOW_H; r++) {
                UNROLL_FOR (int k = 0; k < WINDOW_W; k++) {
                    accumulate(results[i], argmax, widen(rows[r].pixels[start + k].at[i % CHANNELS]), index(r, k));
                }
            }
            if (MODE != PoolingMode::Max)
                results[i] *= 1 / (height.divisor(at.h) * width.divisor(column + i / CHANNELS));
            indices.at[i] = argmax;
        }
        if (column >= (Int)width.pooled) return;
        T* y = p.output + p.pooled.at(at.n, at.c, 0, at.h, column);
        blend<POOLED_WIDTH * CHANNELS>(y, y, results, p.alpha, p.beta);
        if (INDEXED)
            store<POOLED_WIDTH * CHANNELS>(p.indices + p.index_strides.at(at.n, at.c, 0, at.h, column), indices);
    }
}

// ROWS x COLUMNS windows overlap a thread's tile of dx, of which ABOVE rows and BEFORE columns precede its own.
constexpr int ABOVE = (WINDOW_H - PAD_H - 1) / STRIDE_H, ROWS = ABOVE + (STRIDE_H - 1 + PAD_H) / STRIDE_H + 1;
constexpr int BEFORE = (WINDOW_W - PAD_W - 1) / STRIDE_W, COLUMNS = BEFORE + (IMAGE_RUN - 1 + PAD_W) / STRIDE_W + 1;

INLINE void backward(const Params& p, const Tile& at) {
    const Axis &height = p.axes[1], &width = p.axes[2];
    Row<T, COLUMNS, BEFORE, POOLED_WIDTH> dy[ROWS];
    Row<Index, COLUMNS, BEFORE, POOLED_WIDTH> argmax[ROWS];
    Compute weights[ROWS][COLUMNS];
    UNROLL_FOR (int r = 0; r < ROWS; r++) {
        Int row = at.h + r - ABOVE, len = (Unsigned)row < (Int)height.pooled ? width.pooled : 0;
        dy[r].read(p.input + p.pooled.at(at.n, at.c, 0, row, 0), at.w * RUN, len, p.pooled.of[4], T{});
        if (!INDEXED) continue;
        argmax[r].read(p.indices + p.index_strides.at(at.n, at.c, 0, row, 0), at.w * RUN, len, p.index_strides.of[4],
                       0);
    }
    UNROLL_FOR (int r = 0; r < ROWS; r++) {
        UNROLL_FOR (int k = 0; k < COLUMNS; k++) {
            weights[r][k] = 1 / height.divisor(at.h + r - ABOVE) * (1 / width.divisor(at.w * RUN + k - BEFORE));
        }
    }
    UNROLL_FOR (int down = 0; down < STRIDE_H; down++) {
        UNROLL_FOR (int first = 0; first < IMAGE_RUN; first += IMAGE_WIDTH) {
            Int h = at.h * STRIDE_H + down, w = at.w * IMAGE_RUN + first;
            Compute sums[IMAGE_WIDTH * CHANNELS] = {};
            UNROLL_FOR (int i = 0; i < IMAGE_WIDTH * CHANNELS; i++) {
                UNROLL_FOR (int r = 0; r < ROWS; r++) {
                    UNROLL_FOR (int k = 0; k < COLUMNS; k++) {
                        int tap_h = down + PAD_H - (r - ABOVE) * STRIDE_H;
                        int tap_w = first + i / CHANNELS + PAD_W - (k - BEFORE) * STRIDE_W;
                        if (tap_h < 0 || tap_h >= WINDOW_H || tap_w < 0 || tap_w >= WINDOW_W) continue;
                        Compute gradient = widen(dy[r].pixels[k].at[i % CHANNELS]);
                        u32 own_index =
                            IMAGE_INDICES ? h * (Int)width.image + w + i / CHANNELS : tap_h * WINDOW_W + tap_w;
                        if (!INDEXED) sums[i] += weights[r][k] * gradient;
                        else if ((u32)argmax[r].pixels[k].at[i % CHANNELS] == own_index) sums[i] += gradient;
                    }
                }
            }
            T* dx = p.output + p.image.at(at.n, at.c, 0, h, w);
            if (h < (Int)height.image && w < (Int)width.image)
                blend<IMAGE_WIDTH * CHANNELS>(dx, dx, sums, p.alpha, p.beta);
        }
    }
}

KERNEL(p) {
    FOR_EACH_THREAD (index, p.tiles) BACKWARD ? backward(p, Tile(p, index)) : forward(p, Tile(p, index));
}
