// y = alpha * stages(x) + beta * y over a sheet. A stage is activation((x - centre) * scale + shift), and the first
// also adds weight * z. Memory bounds it: each thread asks for its BATCH vectors first, and while they are on their
// way the block works out its groups' coefficients once, in shared memory.

#include "tile/common.h"
#include "tile/activation.h"
#include "grouped/sheet.h"

enum class Origin { Identity, Bias, Scale, Normalize, Table };

struct Stage {
    Origin origin;
    Activation activation;
};

constexpr __device__ Stage stage(int number) {
    constexpr Stage stages[] = {STAGE_LIST};
    return stages[number];
}

struct StageParams {
    Floats scale, bias, mean, variance;
    f64 factors[2], epsilon, coefficients[4];
};

struct Params {
    Stored* y;
    const Stored *x, *z;
    const Compute* table;
    f64 alpha, beta, z_factor;
    StageParams stages[4];
    LoopNest places;
    Sheet sheet;
};

// A group's centre, scale, shift and weight.
typedef Vector<Compute, 4> Entry;

template <int NUMBER>
INLINE Entry find_entry(const Params& p, u64 group) {
    constexpr Origin ORIGIN = stage(NUMBER).origin;
    if (ORIGIN == Origin::Table) return load<4>(p.table + 4 * group);
    const StageParams& own = p.stages[NUMBER];
    i64 at = p.places.locate<NUMBER + 1>(group).of[NUMBER];
    // Adding -0 changes nothing, not even the sign of a zero.
    Entry entry = {{0, (Compute)own.factors[0], -(Compute)0, (Compute)p.z_factor}};
    if (ORIGIN == Origin::Scale || ORIGIN == Origin::Normalize) entry.at[1] *= own.scale.get<Compute>(at);
    if (ORIGIN == Origin::Bias || ORIGIN == Origin::Normalize) {
        entry.at[2] = (Compute)own.factors[1] * own.bias.get<Compute>(at);
    }
    if (ORIGIN == Origin::Normalize) {
        entry.at[0] = own.mean.get<Compute>(at);
        entry.at[1] /= sqrt(own.variance.get<Compute>(at) + (Compute)own.epsilon);
    }
    return entry;
}

// The entries that a block keeps in shared memory, one coefficient after another, and each lane's among them.
struct Entries {
    u64 first_group;
    u32 count, of_lane[LANES];

    INLINE Entries(const Sheet& sheet, const Seat& seat, u64 column) {
        first_group = seat.first_column * LANES;
        u32 skipped = ACROSS ? sheet.spread.divmod(first_group) : 0;
        u32 columns = min_of(sheet.columns - seat.first_column, (u64)1 << sheet.breadth_bits);
        auto group_of = [&](u32 place) { return ACROSS ? sheet.spread.divide_small(skipped + place) : place; };
        count = group_of(columns * LANES - 1) + 1;
        u32 own = (column - seat.first_column) * LANES;
        UNROLL_FOR (int lane = 0; lane < LANES; lane++) of_lane[lane] = group_of(own + lane);
    }

    // A gap after every 32 keeps threads that are a vector apart in different banks.
    INLINE u32 slot(u32 entry, int k) const { return k * (count + count / 32) + entry + entry / 32; }
};

template <int NUMBER = 0>
INLINE void apply_stages(const Params& p, const Entries& entries, const Packed (&x)[BATCH], const Packed (&z)[BATCH],
                         Compute (&values)[BATCH][WIDTH]) {
    constexpr bool ADDS_Z = HAS_Z && NUMBER == 0;
    DYNAMIC_SHARED(bytes);
    Compute* shared = (Compute*)bytes;
    NO_UNROLL_FOR (u32 at = threadIdx.x; at < entries.count; at += THREADS) {
        Entry entry = find_entry<NUMBER>(p, entries.first_group + at);
        UNROLL_FOR (int k = 0; k < 3 + ADDS_Z; k++) shared[entries.slot(at, k)] = entry.at[k];
    }
    __syncthreads();
    const f64* given = p.stages[NUMBER].coefficients;
    Coefficients<Compute> coefficients = {(Compute)given[0], (Compute)given[1], (Compute)given[2], (Compute)given[3]};
    UNROLL_FOR (int e = 0; e < WIDTH; e++) {
        Entry entry = {};
        UNROLL_FOR (int k = 0; k < 3 + ADDS_Z; k++) entry.at[k] = shared[entries.slot(entries.of_lane[e % LANES], k)];
        UNROLL_FOR (int i = 0; i < BATCH; i++) {
            Compute value = ((NUMBER == 0 ? element(x[i], e) : values[i][e]) - entry.at[0]) * entry.at[1] + entry.at[2];
            if (ADDS_Z) value += entry.at[3] * element(z[i], e);
            values[i][e] = activate<stage(NUMBER).activation>(value, coefficients);
        }
    }
    __syncthreads();
    if constexpr (NUMBER + 1 < STAGE_COUNT) apply_stages<NUMBER + 1>(p, entries, x, z, values);
}

KERNEL(p) {
    const Sheet& sheet = p.sheet;
    u64 blocks = sheet.tiles.value * sheet.splits;
    Compute alpha = p.alpha, beta = p.beta;
    bool is_scaled = alpha != 1 || beta != 0;
    FOR_EACH_BLOCK (block, blocks) {
        // Backwards, since the end of x is what the kernel before this one left in the cache.
        Seat seat(sheet, blocks - 1 - block);
        u64 column = min_of(seat.column, sheet.columns - 1);
        Offsets<3> top = sheet.top_of(column), down[BATCH];
        UNROLL_FOR (int i = 0; i < BATCH; i++) down[i] = sheet.down_to(seat.row + i * seat.depth);
        Packed x[BATCH], z[BATCH];
        UNROLL_FOR (int i = 0; i < BATCH; i++) {
            x[i] = *(const Packed*)(p.x + top.of[1] + down[i].of[1]);
            z[i] = HAS_Z ? *(const Packed*)(p.z + top.of[2] + down[i].of[2]) : x[i];
        }
        Compute values[BATCH][WIDTH];
        apply_stages(p, Entries(sheet, seat, column), x, z, values);
        UNROLL_FOR (int i = 0; i < BATCH; i++) {
            if (seat.column >= sheet.columns || seat.row + i * seat.depth >= sheet.rows) break;
            Stored* to = p.y + top.of[0] + down[i].of[0];
            if (is_scaled) {
                Packed old = {};
                if (beta != 0) old = *(const Packed*)to;
                UNROLL_FOR (int e = 0; e < WIDTH; e++) values[i][e] = alpha * values[i][e] + beta * element(old, e);
            }
            Vector<Stored, WIDTH> y;
            UNROLL_FOR (int e = 0; e < WIDTH; e++) y.at[e] = convert<Stored>(values[i][e]);
            store<WIDTH>(to, y);
        }
    }
}
