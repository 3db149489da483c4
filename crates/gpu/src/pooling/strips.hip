// 2-D pooling with a small window that is known when compiling. Memory bounds it, so a thread issues all of its loads
// before it computes. Forward, it makes RUN neighbouring pixels of one row. Backward, it makes the STRIDE_H rows and
// RUN * STRIDE_W columns that those pixels stand for. With one channel a thread, accesses run along the rows instead:
// IMAGE_WIDTH and POOLED_WIDTH elements at once, which divide the rows' lengths.

#include "tile/common.h"
#include "tile/epilogue.h"
#include "pooling/piece.h"

constexpr int IMAGE_RUN = RUN * STRIDE_W;

// COUNT pixels of a row, of which number LEAD is aligned for WIDTH of them.
template <class U, int COUNT, int LEAD, int WIDTH>
struct Row {
    Vector<U, LANES> pixels[COUNT];

    // `row` is the address of column 0, and `aligned` is the column of pixel LEAD. A missing row has no length.
    INLINE void read(const U* row, Int aligned, Int len, Int stride, U absent) {
        UNROLL_FOR (int i = 0; i < COUNT; i++) {
            Int column = aligned + i - LEAD;
            const U* from = row + (WIDTH > 1 ? column : column * stride);
            if (WIDTH == 1 || i < LEAD || i >= LEAD + (COUNT - LEAD) / WIDTH * WIDTH) {
                pixels[i] = load_or<LANES>((Unsigned)column < len, from, absent);
            } else if ((i - LEAD) % WIDTH == 0) {
                auto run = load_or<WIDTH>((Unsigned)column < len, from, absent);
                UNROLL_FOR (int e = 0; e < WIDTH; e++) pixels[i + e].at[0] = run.at[e];
            }
        }
    }
};

INLINE void forward(const Params& p, const Piece& at) {
    const Extent &high = p.extents[1], &wide = p.extents[2];
    Int top = at.h * STRIDE_H - PAD_H, left = at.w * IMAGE_RUN - PAD_W;
    Row<T, IMAGE_RUN - STRIDE_W + WINDOW_W, PAD_W, IMAGE_WIDTH> rows[WINDOW_H];
    UNROLL_FOR (int r = 0; r < WINDOW_H; r++) {
        Int len = (Unsigned)(top + r) < (Int)high.image ? wide.image : 0;
        const T* row = p.input + p.image.at(at.n, at.c, 0, top + r, 0);
        rows[r].read(row, left + PAD_W, len, p.image.of[4], convert<T>(identity()));
    }
    UNROLL_FOR (int first = 0; first < RUN; first += POOLED_WIDTH) {
        Int column = at.w * RUN + first;
        Compute results[POOLED_WIDTH * LANES];
        Vector<Index, POOLED_WIDTH * LANES> indices;
        UNROLL_FOR (int i = 0; i < POOLED_WIDTH * LANES; i++) {
            int start = (first + i / LANES) * STRIDE_W;
            auto index = [&](Int r, Int k) -> u32 {
                return OF_IMAGE ? (top + r) * (Int)wide.image + left + start + k : r * WINDOW_W + k;
            };
            // The padding is narrower than a window, so only one that a ceiling mode adds can miss the image.
            bool is_empty = MODE == Mode::Max && (top >= (Int)high.image || left + start >= (Int)wide.image);
            u32 winner =
                is_empty ? 0
                         : index(PAD_H ? max_of<Int>(-top, 0) : 0, start < PAD_W ? max_of<Int>(-left - start, 0) : 0);
            results[i] = is_empty ? (Compute)p.empty_result : identity();
            UNROLL_FOR (int r = 0; r < WINDOW_H; r++) {
                UNROLL_FOR (int k = 0; k < WINDOW_W; k++) {
                    absorb(results[i], winner, widen(rows[r].pixels[start + k].at[i % LANES]), index(r, k));
                }
            }
            if (MODE != Mode::Max) results[i] *= 1 / (high.divisor(at.h) * wide.divisor(column + i / LANES));
            indices.at[i] = winner;
        }
        if (column >= (Int)wide.pooled) return;
        T* y = p.output + p.pooled.at(at.n, at.c, 0, at.h, column);
        blend<POOLED_WIDTH * LANES>(y, y, results, p.alpha, p.beta);
        if (INDEXED) store<POOLED_WIDTH * LANES>(p.indices + p.indexed.at(at.n, at.c, 0, at.h, column), indices);
    }
}

// The windows before a piece's first that reach into it, and all that do.
constexpr int ABOVE = (WINDOW_H - PAD_H - 1) / STRIDE_H, ROWS = ABOVE + (STRIDE_H - 1 + PAD_H) / STRIDE_H + 1;
constexpr int BEFORE = (WINDOW_W - PAD_W - 1) / STRIDE_W, COLUMNS = BEFORE + (IMAGE_RUN - 1 + PAD_W) / STRIDE_W + 1;

INLINE void backward(const Params& p, const Piece& at) {
    const Extent &high = p.extents[1], &wide = p.extents[2];
    Row<T, COLUMNS, BEFORE, POOLED_WIDTH> dy[ROWS];
    Row<Index, COLUMNS, BEFORE, POOLED_WIDTH> winners[ROWS];
    Compute weights[ROWS][COLUMNS];
    UNROLL_FOR (int r = 0; r < ROWS; r++) {
        Int row = at.h + r - ABOVE, len = (Unsigned)row < (Int)high.pooled ? wide.pooled : 0;
        dy[r].read(p.input + p.pooled.at(at.n, at.c, 0, row, 0), at.w * RUN, len, p.pooled.of[4], T{});
        if (!INDEXED) continue;
        winners[r].read(p.indices + p.indexed.at(at.n, at.c, 0, row, 0), at.w * RUN, len, p.indexed.of[4], 0);
    }
    UNROLL_FOR (int r = 0; r < ROWS; r++) {
        UNROLL_FOR (int k = 0; k < COLUMNS; k++) {
            weights[r][k] = 1 / high.divisor(at.h + r - ABOVE) * (1 / wide.divisor(at.w * RUN + k - BEFORE));
        }
    }
    UNROLL_FOR (int down = 0; down < STRIDE_H; down++) {
        UNROLL_FOR (int first = 0; first < IMAGE_RUN; first += IMAGE_WIDTH) {
            Int h = at.h * STRIDE_H + down, w = at.w * IMAGE_RUN + first;
            Compute sums[IMAGE_WIDTH * LANES] = {};
            UNROLL_FOR (int i = 0; i < IMAGE_WIDTH * LANES; i++) {
                UNROLL_FOR (int r = 0; r < ROWS; r++) {
                    UNROLL_FOR (int k = 0; k < COLUMNS; k++) {
                        int tap_h = down + PAD_H - (r - ABOVE) * STRIDE_H;
                        int tap_w = first + i / LANES + PAD_W - (k - BEFORE) * STRIDE_W;
                        if (tap_h < 0 || tap_h >= WINDOW_H || tap_w < 0 || tap_w >= WINDOW_W) continue;
                        Compute gradient = widen(dy[r].pixels[k].at[i % LANES]);
                        u32 own = OF_IMAGE ? h * (Int)wide.image + w + i / LANES : tap_h * WINDOW_W + tap_w;
                        if (!INDEXED) sums[i] += weights[r][k] * gradient;
                        else if ((u32)winners[r].pixels[k].at[i % LANES] == own) sums[i] += gradient;
                    }
                }
            }
            T* dx = p.output + p.image.at(at.n, at.c, 0, h, w);
            if (h < (Int)high.image && w < (Int)wide.image) blend<IMAGE_WIDTH * LANES>(dx, dx, sums, p.alpha, p.beta);
        }
    }
}

INLINE void solve(const Params& p, const Piece& piece) { BACKWARD ? backward(p, piece) : forward(p, piece); }
