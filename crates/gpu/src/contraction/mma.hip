// Any contraction of f32, f16 or bf16, on the matrix units that a single wave drives.
//
// A block stages 128 bytes of depth of ROWS lines of A and COLUMNS lines of B in shared memory while it fetches the
// next step, and each wave keeps the sums of 32 rows by at most 32 columns. They leave through shared memory, so that
// writes run along D whatever its alignment. Blocks are small and several share a processor, which suits what memory
// bounds.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"
#include "contraction/places.h"
#include "tile/bf16x3.h"
#include "tile/mma.h"
#include "contraction/mma_stage.h"

typedef Windowed Params;

static_assert(ROWS / WAVE_ROWS * (COLUMNS / WAVE_COLUMNS) * WAVE == THREADS, "the waves cover the tile");

struct Entry {
    i32 offset[4];
    u32 place;
};

// Where N indices of a space lie. Only a window's are worth a table.
template <int N>
struct Entries {
    Entry table[WINDOWED ? N : 1];

    static INLINE Entry locate(const Space& space, u32 index) {
        Point at = space.locate(index);
        return {{(i32)at.offset[A], (i32)at.offset[B], (i32)at.offset[C], (i32)at.offset[D]}, place_of(at)};
    }

    INLINE void fill(const Space& space, u32 first) {
        for (u32 n = threadIdx.x; WINDOWED && n < N; n += THREADS) table[n] = locate(space, first + n);
    }

    INLINE Entry at(const Space& space, u32 first, u32 n) const {
        return WINDOWED ? table[n] : locate(space, first + n);
    }
};

// The sums on their way out, in lines that run as D does.
constexpr int RUN = COLUMNS_FIRST ? COLUMNS : ROWS, RUNS = COLUMNS_FIRST ? ROWS : COLUMNS;

struct Shared {
    union {
        struct {
            Cell a[staged_cells(ROWS)], b[staged_cells(COLUMNS)];
        } factors;
        alignas(16) f32 sums[RUNS][RUN + 4];
    };
    Entries<ROWS> rows;
    Entries<DEPTH> depths;
    // The last step that cannot be split.
    u32 plain_step;
};

template <bool ADDS>
INLINE void write_tile(const Params& p, Shared& shared, const Tile<u32>& tile, const Writer& writer, u32 rows,
                       u32 columns) {
    constexpr int LANES = RUN / D_WIDTH;
    u32 thread = unhoisted(threadIdx.x), inner = thread % LANES * D_WIDTH;
    if (inner >= (COLUMNS_FIRST ? columns : rows)) return;
    _Pragma("unroll 4") for (u32 outer = thread / LANES; outer < (COLUMNS_FIRST ? rows : columns);
                             outer += THREADS / LANES) {
        u32 row = COLUMNS_FIRST ? outer : inner, column = tile.column + (COLUMNS_FIRST ? inner : outer);
        auto sums = load<D_WIDTH>(&shared.sums[outer][inner]);
        if (PARTIAL) {
            store(writer.partial + (COLUMNS_FIRST ? (tile.row + row) * p.columns.len.value + column
                                                  : column * p.rows.size + tile.row + row),
                  sums);
        } else {
            Entry at = shared.rows.at(p.rows, tile.row, row);
            auto offset = [&](Operand operand) {
                return at.offset[operand] + (i32)column * (i32)p.columns.strides[operand];
            };
            writer.blend(writer.d + offset(D), sums, ADDS, offset(C), column, COLUMNS_FIRST);
        }
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    __shared__ Shared shared;
    u32 wave = threadIdx.x / WAVE, own_row = wave % (ROWS / WAVE_ROWS) * WAVE_ROWS,
        own_column = wave / (ROWS / WAVE_ROWS) * WAVE_COLUMNS;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile<u32> tile(p, index, ROWS, COLUMNS);
        u32 rows = min_of<u32>(p.rows.size - tile.row, ROWS),
            columns = min_of<u32>(p.columns.len.value - tile.column, COLUMNS);
        const In *a_start = p.a + tile.start(p, A),
                 *b_start = p.b + tile.start(p, B) + tile.column * p.columns.strides[B];
        Fetched<ROWS, A_ALONG_DEPTH, A_WIDTH> a;
        Fetched<COLUMNS, B_ALONG_DEPTH, B_WIDTH> b;
        auto fetch = [&](u32 start) {
            u32 depths = max_of(tile.depth_end, start) - start;
            a.read(a_start, [&](u32 line, u32 depth, i32& offset) {
                Entry row = shared.rows.at(p.rows, tile.row, line), at = shared.depths.at(p.depth, start, depth);
                offset = (u32)row.offset[A] + at.offset[A];
                return (line < rows) & (depth < depths) &
                       (!CLIPPED || is_inside(p, p.place_start + row.place, at.place));
            });
            b.read(b_start, [&](u32 line, u32 depth, i32& offset) {
                offset = line * (u32)p.columns.strides[B] + shared.depths.at(p.depth, start, depth).offset[B];
                return (line < columns) & (depth < depths);
            });
        };
        shared.rows.fill(p.rows, tile.row);
        shared.depths.fill(p.depth, tile.depth_start);
        if (SPLITS && threadIdx.x == 0) shared.plain_step = ~0u;
        if (WINDOWED) __syncthreads();
        fetch(tile.depth_start);
        if (WINDOWED || SPLITS) __syncthreads();

        WaveSums sums = {};
        for (u32 start = tile.depth_start; start < tile.depth_end; start += DEPTH) {
            if (a.write(shared.factors.a, ROWS) | b.write(shared.factors.b, COLUMNS)) shared.plain_step = start;
            shared.depths.fill(p.depth, start + DEPTH);
            __syncthreads();
            if (start + DEPTH < tile.depth_end) fetch(start + DEPTH);
            if (own_row < rows && own_column < columns) {
                multiply_step(sums, shared.factors.a + staged_cells(own_row),
                              shared.factors.b + staged_cells(own_column), shared.plain_step == start);
            }
            __syncthreads();
        }

        u32 own = unhoisted(lane());
        UNROLL_FOR (int n = 0; n < DOWN * ACROSS * BLOCK_SUMS && own_row < rows && own_column < columns; n++) {
            int i = n / BLOCK_SUMS / ACROSS, j = n / BLOCK_SUMS % ACROSS, e = n % BLOCK_SUMS;
            u32 row = own_row + 16 * i + sum_row(e, own), column = own_column + 16 * j + sum_column(e, own);
            (COLUMNS_FIRST ? shared.sums[row][column] : shared.sums[column][row]) = sums[i][j][e];
        }
        __syncthreads();
        Writer writer(p, tile.batch, tile.split);
        if (!PARTIAL && writer.beta != 0) {
            write_tile<true>(p, shared, tile, writer, rows, columns);
        } else {
            write_tile<false>(p, shared, tile, writer, rows, columns);
        }
        if (index + gridDim.x < p.tiles) __syncthreads();
    }
}
