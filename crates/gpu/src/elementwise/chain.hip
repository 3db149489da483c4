// y = alpha * stages(x) + beta * y, on the tiling of reduce/tiling.h. A stage is activation((x - centre) * scale +
// shift) with coefficients for each group (channel). The first also adds weight * z. Memory-bound: each thread issues
// its UNROLL loads, and meanwhile the block computes its groups' coefficients into shared memory.

#include "reduce/tiling.h"
#include "tile/activation.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr auto STAGES = ChainStages{1, {AffineOp::Bias}, {Activation::Relu}};
constexpr bool HAS_Z = false;
#endif

enum { SCALE, BIAS, MEAN, VARIANCE };

struct StageParams {
    TypedPointer parameters[4];
    f64 factors[2], epsilon, coefficients[4];
};

struct Params {
    T* y;
    const T *x, *z;
    const Compute *table, *gradient_table;
    f64 alpha, beta, z_factor;
    StageParams stages[4];
    LoopNest group_nest;
    Grid2d grid;
};

// A group's centre, scale, shift and weight.
typedef Vector<Compute, 4> Entry;

template <int STAGE>
INLINE Entry compute_entry(const Params& p, u64 group) {
    constexpr AffineOp AFFINE = STAGES.affine[STAGE];
    if (AFFINE == AffineOp::Table) return load<4>(p.table + 4 * group);
    if (AFFINE == AffineOp::Gradient) return load<4>(p.gradient_table + 4 * group);
    const StageParams& stage = p.stages[STAGE];
    i64 at = p.group_nest.locate<STAGE + 1>(group).of[STAGE];
    // Adding -0 changes nothing, not even the sign of a zero.
    Entry entry = {{0, (Compute)stage.factors[0], -(Compute)0, (Compute)p.z_factor}};
    auto parameter = [&](int which) { return stage.parameters[which].get<Compute>(at); };
    constexpr bool NORMALIZES = AFFINE == AffineOp::Normalize;
    if (AFFINE == AffineOp::Scale || NORMALIZES) entry.at[1] *= parameter(SCALE);
    if (AFFINE == AffineOp::Bias || NORMALIZES) entry.at[2] = (Compute)stage.factors[1] * parameter(BIAS);
    if (NORMALIZES) entry.at[0] = parameter(MEAN);
    if (NORMALIZES) entry.at[1] /= sqrt(parameter(VARIANCE) + (Compute)stage.epsilon);
    return entry;
}

// The layout of the entries of a block's groups in shared memory, as a structure of arrays. `entries` has the entry
// for each column of this thread's vectors.
struct SharedTable {
    u64 first_group;
    u32 count, entries[VECTOR_COLUMNS];

    INLINE SharedTable(const Grid2d& grid, const ThreadCoord& thread, u64 column) {
        first_group = thread.block_column * VECTOR_COLUMNS;
        u32 skipped = ROW_MAJOR ? grid.group_columns.divmod(first_group) : 0;
        u32 columns = min_of(grid.columns - thread.block_column, (u64)1 << grid.log2_block_columns);
        auto group_of = [&](u32 index) { return ROW_MAJOR ? grid.group_columns.divide_small(skipped + index) : index; };
        count = group_of(columns * VECTOR_COLUMNS - 1) + 1;
        u32 own = (column - thread.block_column) * VECTOR_COLUMNS;
        UNROLL_FOR (int c = 0; c < VECTOR_COLUMNS; c++) entries[c] = group_of(own + c);
    }

    // Padded by one slot in 32, to avoid bank conflicts between threads that are a vector apart.
    INLINE u32 slot(u32 entry, int k) const { return k * (count + count / 32) + entry + entry / 32; }
};

template <int STAGE = 0>
INLINE void apply_stages(const Params& p, const SharedTable& table, const Packed (&x)[UNROLL],
                         const Packed (&z)[UNROLL], Compute (&values)[UNROLL][WIDTH]) {
    constexpr bool IS_GRADIENT = STAGES.affine[STAGE] == AffineOp::Gradient;
    constexpr bool ADDS_Z = HAS_Z && STAGE == (STAGES.affine[1] == AffineOp::Gradient);
    constexpr Activation ACTIVATION = STAGES.activation[STAGE];
    DYNAMIC_SHARED(bytes);
    Compute* shared = (Compute*)bytes;
    NO_UNROLL_FOR (u32 at = threadIdx.x; at < table.count; at += THREADS) {
        Entry entry = compute_entry<STAGE>(p, table.first_group + at);
        UNROLL_FOR (int k = 0; k < 3 + ADDS_Z; k++) shared[table.slot(at, k)] = entry.at[k];
    }
    __syncthreads();
    auto coefficients = Coefficients<Compute>::from(p.stages[STAGE].coefficients);
    UNROLL_FOR (int e = 0; e < WIDTH; e++) {
        Entry entry = {};
        UNROLL_FOR (int k = 0; k < 3 + ADDS_Z; k++)
            entry.at[k] = shared[table.slot(table.entries[e % VECTOR_COLUMNS], k)];
        UNROLL_FOR (int i = 0; i < UNROLL; i++) {
            Compute input = STAGE == 0 || IS_GRADIENT ? unpack(x[i], e) : values[i][e];
            Compute value = (input - entry.at[0]) * entry.at[1] + entry.at[2];
            if constexpr (IS_GRADIENT) {
                values[i][e] =
                    value + entry.at[3] * gradient_at<ACTIVATION>(unpack(z[i], e), values[i][e], coefficients);
            } else {
                if (ADDS_Z) value += entry.at[3] * unpack(z[i], e);
                values[i][e] = activate<ACTIVATION>(value, coefficients);
            }
        }
    }
    __syncthreads();
    if constexpr (STAGE + 1 < STAGES.count) apply_stages<STAGE + 1>(p, table, x, z, values);
}

KERNEL(p) {
    const Grid2d& grid = p.grid;
    u64 blocks = grid.column_tiles.value * grid.row_tiles;
    Compute alpha = p.alpha, beta = p.beta;
    bool is_scaled = alpha != 1 || beta != 0;
    FOR_EACH_BLOCK (block, blocks) {
        // In reverse order, since the previous kernel left the end of x in L2.
        ThreadCoord thread(grid, blocks - 1 - block);
        u64 column = min_of(thread.column, grid.columns - 1);
        Offsets<3> base = grid.column_offsets(column), rows[UNROLL];
        UNROLL_FOR (int i = 0; i < UNROLL; i++) rows[i] = grid.row_offsets(thread.row + i * thread.block_rows);
        Packed x[UNROLL], z[UNROLL];
        UNROLL_FOR (int i = 0; i < UNROLL; i++) {
            x[i] = *(const Packed*)(p.x + base.of[1] + rows[i].of[1]);
            z[i] = HAS_Z ? *(const Packed*)(p.z + base.of[2] + rows[i].of[2]) : x[i];
        }
        Compute values[UNROLL][WIDTH];
        apply_stages(p, SharedTable(grid, thread, column), x, z, values);
        UNROLL_FOR (int i = 0; i < UNROLL; i++) {
            if (thread.column >= grid.columns || thread.row + i * thread.block_rows >= grid.rows) break;
            T* to = p.y + base.of[0] + rows[i].of[0];
            if (is_scaled) {
                Packed old = {};
                if (beta != 0) old = *(const Packed*)to;
                UNROLL_FOR (int e = 0; e < WIDTH; e++) values[i][e] = alpha * values[i][e] + beta * unpack(old, e);
            }
            Vector<T, WIDTH> y;
            UNROLL_FOR (int e = 0; e < WIDTH; e++) y.at[e] = convert<T>(values[i][e]);
            store<WIDTH>(to, y);
        }
    }
}
