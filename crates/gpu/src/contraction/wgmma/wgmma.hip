// Any contraction of f32, f16 or bf16, on Hopper's matrix units.
//
// A block stays on its processor and takes tile after tile, in steps of 128 bytes of depth. One group of 128 threads
// brings each step's B into shared memory, with a table of where its depth indices lie in A: it lays them out itself,
// or has them copied in if an earlier launch has PREPARED them. Each of GROUPS others takes 64 rows of A into
// registers, a step ahead, and multiplies.
//
// An f32 is split into three bf16 parts. The tensor cores round their sums toward zero, so these are moved into
// ordinary sums after every step. The tensor cores bound f32; the gather bounds the half types.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"
#include "contraction/places.h"
#include "tile/wgmma.h"
#include "tile/bf16x3.h"
#include "contraction/wgmma/scale.h"
#include "contraction/wgmma/stage.h"
#include "contraction/wgmma/fallback.h"
#ifdef A_VIA_SHARED
#include "contraction/wgmma/patch.h"
#else
#include "contraction/wgmma/gather.h"
#endif

struct Shared {
    Stage stages[STAGES];
    i32 b_offsets[2][DEPTH];
    hopper::Gate full[STAGES], empty[STAGES];
    Patches patches;
};

INLINE void copy_b(const Params& p, Shared& shared) {
    u32 step = 0;
    for (u32 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
        Tile<u32> tile(p, index, ROWS, COLUMNS);
        // Patches take the taps of one run of channels together.
        u32 taps = IN_PATCHES ? p.taps : 1, depth = tile.depth_start,
            end = IN_PATCHES ? p.depth.channel.len.value : tile.depth_end;
        do {
            for (u32 tap = 0; tap < taps; tap++, step++) {
                Stage* from = staged_step(p, tile, depth + tap * end);
                shared.empty[step % STAGES].wait(step / STAGES - 1);
                shared.full[step % STAGES].arrive_with_copy(&shared.stages[step % STAGES], from, sizeof(Stage));
            }
        } while ((depth += DEPTH) < end);
    }
}

INLINE void stage_b(const Params& p, Shared& shared, u32 thread) {
    // Splitting takes about as long as a load, so where the registers allow, a step is laid out while the next one
    // loads.
    constexpr u32 LAG = SPLITS && COLUMNS <= 64;
    u32 index = blockIdx.x;
    Tile<u32> tile(p, index, ROWS, COLUMNS);
    u32 depth = tile.depth_start;
    Stager loading(thread);
    Entry loading_entry, next;
    if (thread < DEPTH) next = look_up(p, tile, depth + thread, shared.b_offsets[0][thread]);
    for (u32 turn = 0, has_loaded = false; index < p.tiles || (LAG && has_loaded); turn++) {
        Stager loaded = loading;
        Entry entry = loading_entry;
        // Orders the tables of offsets, as the barrier in `lay_out` does for f32.
        if (!SPLITS || turn <= LAG) hopper::sync_group(1);
        has_loaded = index < p.tiles;
        if (has_loaded) fetch_b(p, loading, tile, depth, shared.b_offsets[turn % 2]);

        // The next step is looked up while this one's loads are under way.
        depth += DEPTH;
        if (depth >= tile.depth_end) {
            index += gridDim.x;
            tile = Tile<u32>(p, index, ROWS, COLUMNS);
            depth = tile.depth_start;
        }
        loading_entry = next;
        if (thread < DEPTH) next = look_up(p, tile, depth + thread, shared.b_offsets[(turn + 1) % 2][thread]);
        if (turn < LAG) continue;

        u32 step = turn - LAG;
        shared.empty[step % STAGES].wait(step / STAGES - 1);
        if (thread < DEPTH) shared.stages[step % STAGES].table[thread] = LAG ? entry : loading_entry;
        (LAG ? loaded : loading).lay_out(shared.stages[step % STAGES]);
        hopper::publish_shared();
        shared.full[step % STAGES].arrive();
    }
}

// Sum `n` of a thread lies in its row `n / 2 % 2`, and in this column.
INLINE u32 own_column(u32 n) { return column_of(threadIdx.x % 4 * 2) + column_of(n / 4 * 8 + n % 2); }

// Adds one step's product to the sums. `prefetch` loads the next step's A, once this one's has left the gather.
template <class Prefetch>
INLINE void multiply_halves(f32 (&sums)[SUMS], const Gather& gather, const Stage& stage, Prefetch prefetch) {
    u32 a[16];
    UNROLL_FOR (int n = 0; n < 16; n++) a[n] = gather.word(n % 2, n / 2);
    hopper::pin(a);
    prefetch();
    hopper::pin(sums);
    hopper::begin_products();
    UNROLL_FOR (int k = 0; k < 4; k++) hopper::multiply<In>(sums, a + 4 * k, stage.b[0], 0, k, true);
    hopper::finish_products();
    hopper::pin(sums);
}

// The same for f32.
template <class Prefetch>
INLINE void multiply_parts(f32 (&sums)[SUMS], const Gather& gather, const Stage& stage, Prefetch prefetch) {
    u32 bits[16];
    UNROLL_FOR (int n = 0; n < 16; n++) bits[n] = gather.word(n / 2 % 2, n / 4 * 2 + n % 2);
    f32 scale = power_of_two(FULL_SHIFT), unscale = power_of_two(-2 * FULL_SHIFT);
    if (__builtin_expect(hopper::any(gather.bound(bits) >= stage.full_shift_limit()), 0)) {
        Exponents exponents = Exponents::over_warp(bits, max_magnitude(bits));
        ScaleOfB b(stage.exponents);
        scale = power_of_two(b.shift_of_a(exponents));
        unscale = power_of_two(-b.shift_of_a(exponents) - b.shift);
        if (!b.multiplies_exactly(exponents)) {
            multiply_step_unsplit(sums, bits, stage, b);
            // The warp must still take part in its group's wgmma, whose result it drops.
            UNROLL_FOR (int n = 0; n < 16; n++) bits[n] = 0;
            unscale = 0;
        }
    }
    f32 values[16];
    UNROLL_FOR (int n = 0; n < 16; n++) values[n] = bit_cast<f32>(bits[n]) * scale;
    hopper::pin(values);
    prefetch();

    // The second half of the step is split while the first half's small products run. Both large ones come last.
    f32 step_sums[SUMS];
    Bf16x3<4> a[2];
    auto multiply = [&](int k, int n) {
        hopper::multiply<bf16>(step_sums, a[k].parts[part_of_a(n)], stage.b[0], part_of_b(n) * COLUMNS, k, k + n > 0);
    };
    UNROLL_FOR (int k = 0; k < 2; k++) {
        UNROLL_FOR (int n = 0; n < 4; n++)
            a[k].template split<true>(n, values[8 * k + 2 * n], values[8 * k + 2 * n + 1]);
        UNROLL_FOR (int part = 0; part < 3; part++) hopper::pin(a[k].parts[part]);
        hopper::begin_products();
        UNROLL_FOR (int n = 0; n < PART_PRODUCTS - 1; n++) multiply(k, n);
    }
    UNROLL_FOR (int k = 0; k < 2; k++) multiply(k, PART_PRODUCTS - 1);
    hopper::finish_products();
    hopper::pin(step_sums);
    UNROLL_FOR (int n = 0; n < SUMS && unscale != 0; n++) sums[n] += step_sums[n] * unscale;
}

// A thread's part of a tile of D, in runs that one access covers.
struct Runs {
    static constexpr int TALL = D_ACCESS == Access::RowPairs ? 2 : 1, WIDE = D_ACCESS == Access::Vectors ? RUN : 1,
                         LENGTH = TALL * WIDE;
    u32 first_row, first_column;

    static INLINE constexpr int sum_number(int r, int own, int e) {
        int across = own + e % WIDE;
        return across / 2 * 4 + (r + e / WIDE) * 2 + across % 2;
    }

    static INLINE constexpr i32 column(int own) { return column_of(own / 2 * 8 + own % 2); }

    INLINE i32 columns(const Params& p, u32 row) const {
        return row < (u32)p.rows.size ? (u32)p.columns.len.value - first_column : 0;
    }

    // Adds C to the sums. A load that followed a store could not start before it, so all come first.
    INLINE void add_old(const Params& p, const Writer& writer, f32 (&sums)[SUMS]) const {
        i64 stride = WIDE > 1 ? 1 : p.columns.strides[C];
        UNROLL_FOR (int r = 0; r < 2; r += TALL) {
            u32 row = first_row + own_row(r);
            const Out* from = writer.c + p.rows.locate(row).offset[C] + first_column * stride;
            Vector<Out, LENGTH> old[SUMS / 2 / WIDE];
            UNROLL_FOR (int own = 0; own < SUMS / 2; own += WIDE) {
                old[own / WIDE] = load_or_zero<LENGTH>(from + column(own) * stride, column(own) < columns(p, row));
            }
            UNROLL_FOR (int own = 0; own < SUMS / 2; own += WIDE) {
                UNROLL_FOR (int e = 0; e < LENGTH; e++)
                    sums[sum_number(r, own, e)] += writer.beta * widen(old[own / WIDE].at[e]);
            }
        }
    }

    INLINE void finish(const Params& p, const Writer& writer, f32 (&sums)[SUMS]) const {
        UNROLL_FOR (int n = 0; n < SUMS; n++) sums[n] *= writer.alpha;
        if (writer.beta != 0) add_old(p, writer, sums);
        UNROLL_FOR (int own = 0; own < SUMS / 2; own++) {
            f32 bias = writer.bias_of(within<u32>(first_column + column(own), p.columns.len.value));
            UNROLL_FOR (int r = 0; r < 2; r++)
                sums[sum_number(r, own, 0)] = writer.fused(sums[sum_number(r, own, 0)], bias);
        }
    }

    INLINE void write(const Params& p, const Writer& writer, const f32 (&sums)[SUMS]) const {
        i64 stride = WIDE > 1 ? 1 : !PARTIAL ? p.columns.strides[D] : p.columns_first ? 1 : p.rows.size;
        UNROLL_FOR (int r = 0; r < 2; r += TALL) {
            u32 row = first_row + own_row(r);
            Written* to = PARTIAL ? (Written*)writer.partial + (p.columns_first ? row * p.columns.len.value : row)
                                  : (Written*)writer.d + p.rows.locate(row).offset[D];
            to += first_column * stride;
            UNROLL_FOR (int own = 0; own < SUMS / 2; own += WIDE) {
                Vector<Written, LENGTH> values;
                UNROLL_FOR (int e = 0; e < LENGTH; e++) values.at[e] = convert<Written>(sums[sum_number(r, own, e)]);
                if (column(own) < columns(p, row)) store(to + column(own) * stride, values);
            }
        }
    }
};

INLINE void multiply_tiles(const Params& p, Shared& shared) {
    Gather gather;
    u32 step = 0, steps_of_tile;
    auto begin = [&](u32 index) {
        Tile<u32> tile(p, index, ROWS, COLUMNS);
        u32 depth = IN_PATCHES ? p.depth.size : tile.depth_end - tile.depth_start;
        steps_of_tile = max_of((depth + DEPTH - 1) / DEPTH, 1u);
        gather.begin(p, tile);
    };
    auto fetch = [&](u32 step) {
        shared.full[step % STAGES].wait(step / STAGES);
        gather.fetch(p, shared.patches, shared.stages[step % STAGES].table);
    };
    begin(blockIdx.x);
    fetch(0);

    for (u32 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
        f32 sums[SUMS] = {};
        for (u32 left = steps_of_tile; left > 0; left--, step++) {
            auto prefetch = [&] {
                bool more = left > 1 || index + gridDim.x < p.tiles;
                if (left == 1 && more) begin(index + gridDim.x);
                if (more) fetch(step + 1);
            };
            if constexpr (SPLITS) {
                multiply_parts(sums, gather, shared.stages[step % STAGES], prefetch);
            } else {
                multiply_halves(sums, gather, shared.stages[step % STAGES], prefetch);
            }
            shared.empty[step % STAGES].arrive();
        }

        Tile<u32> tile(p, index, ROWS, COLUMNS);
        Writer writer(p, tile.batch, tile.split);
        Runs runs{tile.row, tile.column + own_column(0)};
        if (!PARTIAL) runs.finish(p, writer, sums);
        runs.write(p, writer, sums);
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    static_assert(sizeof(Shared) <= FIXED_BYTES, "the launch gives enough shared memory");
    Shared& shared = *(Shared*)memory;
    if (threadIdx.x < STAGES) {
        shared.full[threadIdx.x].init(PREPARED ? 1 : 128);
        shared.empty[threadIdx.x].init(128 * GROUPS);
    }
    shared.patches.init();
    hopper::publish_shared();
    __syncthreads();
    if (threadIdx.x >= 128 * GROUPS) {
#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 0
        // Its ptxas refuses a decrease that changes nothing (C7406).
        if constexpr (STAGING_REGISTERS != MULTIPLYING_REGISTERS)
#endif
            hopper::give_up_registers<STAGING_REGISTERS>();
        u32 thread = threadIdx.x - 128 * GROUPS;
        if (!PREPARED) stage_b(p, shared, thread);
        if (PREPARED && thread == 0) copy_b(p, shared);
        if (thread >= 32) shared.patches.fill(p, thread - 32);
    } else {
        hopper::take_registers<MULTIPLYING_REGISTERS>();
        multiply_tiles(p, shared);
    }
}
