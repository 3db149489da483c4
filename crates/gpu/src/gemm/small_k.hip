// Plain matrices whose depth is at most STEPS steps, so that writing D bounds the product.
//
// A block puts all that its tile needs of A and B in shared memory. Columns that are PERIOD apart lie alike in D, so a
// wave takes 16 such columns, and starts its rows where a vector does. It hands the rows to the units in an order that
// leaves each lane with RUN adjacent ones, which go straight from its registers to D. Only the runs that a column's
// ends cut short pass through shared memory, so that each leaves in one request.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"
#include "tile/bf16x3.h"
#include "tile/mma.h"
#include "contraction/mma_stage.h"

struct Params : Contraction {
    u32 tile_rows, tile_columns;
};

constexpr int ROWS = 256, WAVES = THREADS / WAVE, PERIOD = COLUMNS / 16, WIDTH = 16 / sizeof(Out);
constexpr int RUN = WIDTH > LANE_ROWS ? WIDTH : LANE_ROWS, RUN_BLOCKS = RUN / LANE_ROWS,
              LANE_COLUMNS = BLOCK_SUMS / LANE_ROWS;

typedef f32 RunSums[RUN_BLOCKS][1][BLOCK_SUMS];

struct alignas(16) Shared {
    Out ends[COLUMNS][2][RUN];
    // The last tile that could not be split.
    u32 plain_tile;
};

struct Staged {
    Cell *a, *b;
    // Between one step and the next.
    u32 a_cells, b_cells;
};

struct Area : Tile<u32> {
    u32 rows, columns;

    INLINE Area(const Params& p, u32 index) : Tile<u32>(p, index, p.tile_rows, p.tile_columns) {
        rows = min_of<u32>(p.rows.size - row, p.tile_rows);
        columns = min_of<u32>(p.columns.len.value - column, p.tile_columns);
    }

    INLINE i32 offset(const Params& p, Operand operand, u32 own_row, u32 own_column) const {
        return row + own_row + (column + own_column) * (u32)p.columns.strides[operand];
    }

    // How far a column starts after a sector of memory does.
    INLINE u32 skew(const Params& p, const Writer& writer, u32 own_column) const {
        return ((u32)((u64)writer.d / sizeof(Out)) + offset(p, D, 0, own_column)) % min_of(PERIOD, 2 * WIDTH);
    }
};

// Says whether a number cannot be split.
INLINE bool stage_step(const Params& p, const Staged& staged, const Area& area, int step) {
    auto finder = [&](Operand operand, u32 first, u32 count, u32 stride) {
        return [&p, &area, operand, step, first, count, stride](u32 line, u32 depth, i32& offset) {
            offset = (first + line) * stride + (step * DEPTH + depth) * (u32)p.depth.channel.strides[operand];
            return (line < count) & (step * DEPTH + depth < area.depth_end);
        };
    };
    Fetched<ROWS, A_ALONG_DEPTH, A_WIDTH> a;
    Fetched<COLUMNS, B_ALONG_DEPTH, B_WIDTH> b;
    a.read(p.a + area.start(p, A), finder(A, area.row, area.rows, p.rows.channel.strides[A]));
    b.read(p.b + area.start(p, B), finder(B, area.column, area.columns, p.columns.strides[B]));
    return a.write(staged.a + step * staged.a_cells, p.tile_rows) |
           b.write(staged.b + step * staged.b_cells, p.tile_columns);
}

template <bool ADDS>
INLINE void write_runs(const Params& p, Shared& shared, const Writer& writer, const Area& area, u32 first, u32 phase,
                       const RunSums& sums) {
    u32 own = unhoisted(lane()), row = first + row_team(sum_row(0, own)) * RUN;
    bool is_whole = row < area.rows && row + RUN <= area.rows,
         is_end = !is_whole && row + RUN - 1 < area.rows + RUN - 1;
    UNROLL_FOR (int n = 0; n < LANE_COLUMNS; n++) {
        u32 column = phase + PERIOD * sum_column(sum_number(0, n), own);
        auto sum = [&](int e) { return sums[e / LANE_ROWS][0][sum_number(e % LANE_ROWS, n)]; };
        Out* to = writer.d + area.offset(p, D, row, column);
        // C may lie otherwise than D, so adding to it takes no vectors.
        UNROLL_FOR (int e = 0; e < RUN && ADDS; e++) {
            if (row + e < area.rows && column < area.columns)
                writer.blend<1>(to + e, {sum(e)}, true, area.offset(p, C, row + e, column), 0, 0);
        }
        UNROLL_FOR (int start = 0; start < RUN && !ADDS; start += WIDTH) {
            Vector<Out, WIDTH> values;
            UNROLL_FOR (int e = 0; e < WIDTH; e++) values.at[e] = convert<Out>(writer.alpha * sum(start + e));
            if (is_whole && column < area.columns) store(to + start, values);
            if (is_end) store(&shared.ends[column][(i32)row >= 0][start], values);
        }
    }
}

INLINE void write_ends(const Params& p, const Shared& shared, const Writer& writer, const Area& area) {
    constexpr int TURN = THREADS / (2 * RUN);
    static_assert(TURN % PERIOD == 0, "a thread's columns lie alike");
    u32 element = threadIdx.x % RUN, is_tail = threadIdx.x / RUN % 2, column = threadIdx.x / (2 * RUN);
    u32 skew = area.skew(p, writer, column) % RUN, first = (is_tail ? (area.rows + skew) / RUN * RUN : 0) - skew,
        row = first + element;
    if (row >= area.rows || ((i32)first >= 0) != is_tail) return;
    _Pragma("unroll 4") for (; column < area.columns; column += TURN) writer.d[area.offset(p, D, row, column)] =
        shared.ends[column][is_tail][element];
}

INLINE void multiply_columns(const Params& p, Shared& shared, const Staged& staged, const Writer& writer,
                             const Area& area, u32 phase, bool is_plain) {
    auto b_line = [&](u32 line) { return staged.b + staged_cells(min_of(phase + PERIOD * line, area.columns - 1)); };
    Fragment y[2 * STEPS];
    UNROLL_FOR (int n = 0; n < 2 * STEPS; n++)
        y[n].read<B>([&](u32 line, u32 cell) { return b_line(line) + n / 2 * staged.b_cells + n % 2 * 4 + cell; });

    NO_UNROLL_FOR (u32 first = -area.skew(p, writer, phase); (i32)first < (i32)area.rows; first += 16 * RUN_BLOCKS) {
        auto a_line = [&](int i, u32 line) {
            return staged.a +
                   staged_cells(min_of(first + row_team(line) * RUN + i * LANE_ROWS + row_rank(line), area.rows - 1));
        };
        RunSums sums = {};
        if (is_plain) {
            NO_UNROLL_FOR (u32 step = 0; step < STEPS; step++) {
                multiply_plainly(
                    sums, [&](int i, u32 line) { return a_line(i, line) + step * staged.a_cells; },
                    [&](int, u32 line) { return b_line(line) + step * staged.b_cells; });
            }
        } else {
            UNROLL_FOR (int n = 0; n < 2 * STEPS; n++) {
                UNROLL_FOR (int i = 0; i < RUN_BLOCKS; i++) {
                    Fragment x;
                    x.read<A>([&](u32 line, u32 cell) {
                        return a_line(i, line) + n / 2 * staged.a_cells + n % 2 * 4 + cell;
                    });
                    multiply(sums[i][0], x, y[n]);
                }
            }
        }
        if (writer.beta != 0) {
            write_runs<true>(p, shared, writer, area, first, phase, sums);
        } else {
            write_runs<false>(p, shared, writer, area, first, phase, sums);
        }
    }
}

RESIDENT_KERNEL(p, 2) {
    DYNAMIC_SHARED(memory);
    static_assert(sizeof(Shared) <= FIXED_BYTES, "the launch gives enough shared memory");
    Shared& shared = *(Shared*)memory;
    Cell* cells = (Cell*)(&shared + 1);
    Staged staged = {cells, cells + STEPS * staged_cells(p.tile_rows), staged_cells(p.tile_rows),
                     staged_cells(p.tile_columns)};
    if (SPLITS && threadIdx.x == 0) shared.plain_tile = ~0u;
    if (SPLITS) __syncthreads();

    FOR_EACH_BLOCK (index, p.tiles) {
        Area area(p, index);
        bool is_unsplittable = false;
        UNROLL_FOR (int step = 0; step < STEPS; step++) is_unsplittable |= stage_step(p, staged, area, step);
        if (is_unsplittable) shared.plain_tile = index;
        __syncthreads();
        Writer writer(p, area.batch, 0);
        bool is_plain = !HAS_UNITS || (SPLITS && shared.plain_tile == (u32)index);
        NO_UNROLL_FOR (u32 phase = threadIdx.x / WAVE; phase < min_of<u32>(PERIOD, area.columns); phase += WAVES) {
            multiply_columns(p, shared, staged, writer, area, phase, is_plain);
        }
        __syncthreads();
        if (writer.beta == 0) write_ends(p, shared, writer, area);
    }
}
