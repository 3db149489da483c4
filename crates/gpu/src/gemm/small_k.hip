// GEMM with a small K, on NVIDIA's mma.sync. Bound by writing the column-major D, which it does in aligned vectors and
// straight from registers, whatever D's leading dimension.
//
// Columns that are `period` apart have the same alignment, so a block takes only such columns, and starts its rows at a
// boundary. A warp keeps its rows of A in registers, permuted so that each lane accumulates one vector of adjacent
// rows. It loops over the block's columns of B, whose fragments are in shared memory.

#include "gemm/fragments.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256, BLOCKS = 2, SLICES = 2;  // The most threads that a block has; 16 of K each.
#endif

struct Params : Contraction {
    Divisor row_tiles, period, column_tiles;
    u32 warps, groups;  // A block's warps lie along M, and each takes so many groups of eight columns.
    u32 alignment;      // Rows start at a multiple of this many elements.
    u32 c_is_like_d, blocks, unused;
};

constexpr int WIDTH = 16 / sizeof(Out), M_FRAGS = WIDTH / 2, WARP_ROWS = 8 * WIDTH;

// A lane's vector of rows, which may start before the matrix, and the block's columns.
struct Place {
    u32 batch, k, column, columns;
    i32 row;

    INLINE Place(const Params& p, u32 index) : batch(index) {
        u32 row_tile = p.row_tiles.divmod(batch), period = p.period.value, first = p.period.divmod(batch);
        column = first + p.column_tiles.divmod(batch) * p.groups * 8 * period;
        columns = min_of(p.period.divide_small(max_of<i32>(p.n.len.value - column, 0) + period - 1), 8 * p.groups);
        // An alpha of 0 leaves A and B unread.
        k = p.alpha.get<Scalar, Compute>() == 0 ? 0 : p.k.size;
        u32 start = (u64)p.d / sizeof(Out) + p.origins[D] + p.batch.offset32(D, batch) + p.n.offset32(D, column);
        row = (row_tile * p.warps + threadIdx.x / 32) * WARP_ROWS + lane_id() / 4 * WIDTH - (start & (p.alignment - 1));
    }

    // The offsets of a row of A and of a column of B.
    INLINE u32 a(const Params& p, int e) const {
        return p.m.channel.offset32(A, min_of<i32>(max_of(row + e, 0), p.m.size - 1));
    }
    INLINE u32 b(const Params& p, u32 index) const {
        return p.n.offset32(B, column + min_of(index, columns - 1) * (u32)p.period.value);
    }

    INLINE const In* matrix(const Params& p, Operand of) const {
        return (of == A ? p.a : p.b) + p.origins[of] + (i32)p.batch.offset32(of, batch);
    }
};

// A lane's four elements of one slice of K, for COUNT rows of A or columns of B.
template <Operand OF, int COUNT>
struct Gathered {
    u32 bits[COUNT][4] = {};
    i32 k_left;

    INLINE void load(const Params& p, const Place& at, const u32 (&offsets)[COUNT], u32 slice) {
        const In* matrix = at.matrix(p, OF);
        k_left = at.k - 16 * slice - lane_id() % 4;
        UNROLL_FOR (int e = 0; e < 4; e++) {
            if (16 * slice + 4 * e >= at.k) break;
            const In* from = matrix + p.k.channel.offset32(OF, min_of(16 * slice + 4 * e + lane_id() % 4, at.k - 1));
            UNROLL_FOR (int i = 0; i < COUNT; i++) bits[i][e] = load_bits(offset_by(from, offsets[i]));
        }
    }

    INLINE Slice<OF> slice(int index, Bf16x3Range& range) const {
        return Slice<OF>::of([&](int eight, int e) {
            u32 own = bits[index * Slice<OF>::EIGHTS + eight][e];
            range.add(bit_cast<f32>(own));
            return 4 * e < k_left ? own : 0;
        });
    }
};

// Stores a lane's two columns of one group. WHOLE: its vectors are inside the matrix, and beta is 0.
template <bool WHOLE, class Value>
INLINE void store_group(const Params& p, const Epilogue& out, const Place& at, u32 group, Value value) {
    bool is_whole = WHOLE || (at.row >= 0 && at.row + WIDTH <= (i32)p.m.size);
    auto has_row = [&](int e) { return (u32)(at.row + e) < (u32)p.m.size; };
    UNROLL_FOR (int j = 0; j < 2; j++) {
        u32 index = 8 * group + lane_id() % 4 * 2 + j, column = at.column + index * (u32)p.period.value;
        bool exists = index < at.columns;
        f32 values[WIDTH];
        UNROLL_FOR (int e = 0; e < WIDTH; e++) values[e] = out.alpha * value(e, j);
        if (!WHOLE && out.beta != 0 && exists) {
            const Out* c = out.c + (i32)(at.row + p.n.offset32(C, column));
            Vector<Out, WIDTH> old;
            if (is_whole && p.c_is_like_d) old = load<WIDTH>(c);
            else
                UNROLL_FOR (int e = 0; e < WIDTH; e++) old.at[e] = load_or_zero<1>(c + e, has_row(e)).at[0];
            UNROLL_FOR (int e = 0; e < WIDTH; e++) values[e] += out.beta * widen(old.at[e]);
        }
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            u32 place = BIAS_ALONG_M ? (WHOLE || has_row(e) ? at.row + e : 0) : exists ? column : 0;
            values[e] = out.bias_activation(values[e], out.load_bias(place));
        }
        Out* to = out.d + (i32)(at.row + p.n.offset32(D, column));
        auto results = narrow<Out>(values);
        store_if(exists && is_whole, to, results);
        if (!is_whole && exists)
            UNROLL_FOR (int e = 0; e < WIDTH; e++) store_if<Out, 1>(has_row(e), to + e, {results.at[e]});
    }
}

// For values outside bf16x3's range.
INLINE void multiply_columns_by_fma(const Params& p, const Epilogue& out, const Place& at) {
    constexpr int COUNT = 4;
    NO_UNROLL_FOR (u32 group = 0; 8 * group < at.columns; group += COUNT) {
        f32 acc[M_FRAGS][COUNT][4] = {};
        UNROLL_FOR (int i = 0; i < M_FRAGS; i++) {
            auto a = [&](int eight, u32 k) {
                return at.matrix(p, A)[at.a(p, 2 * i + eight) + p.k.channel.offset32(A, k)];
            };
            auto b = [&](int j, int own, u32 k) {
                return at.matrix(p, B)[at.b(p, 8 * (group + j) + lane_id() % 4 * 2 + own) + p.k.channel.offset32(B, k)];
            };
            multiply_by_fma(acc[i], 0, at.k, 1, a, b);
        }
        NO_UNROLL_FOR (int next = 0; next < COUNT; next++) {
            store_group<false>(p, out, at, group + next, [&](int e, int j) { return acc[e / 2][0][e % 2 * 2 + j]; });
            UNROLL_FOR (int e = 0; e < M_FRAGS * (COUNT - 1) * 4; e++)
                acc[e % M_FRAGS][e / M_FRAGS / 4][e / M_FRAGS % 4] =
                    acc[e % M_FRAGS][e / M_FRAGS / 4 + 1][e / M_FRAGS % 4];
        }
    }
}

// One slice of B for each lane, with each part apart from the next to avoid bank conflicts.
struct StagedSlice {
    static constexpr int PARTS = IS_F32 ? 3 : 1;
    Vector<u32, 2> parts[PARTS][32];
};

template <bool WHOLE>
INLINE void multiply_columns(const Params& p, const Epilogue& out, const Place& at,
                             const Slice<A> (&a)[SLICES][M_FRAGS], const StagedSlice* staged) {
    NO_UNROLL_FOR (u32 group = 0; 8 * group < at.columns; group++) {
        f32 acc[M_FRAGS][1][4] = {};
        UNROLL_FOR (int slice = 0; slice < SLICES; slice++) {
            Vector<u32, 2> parts[StagedSlice::PARTS];
            UNROLL_FOR (int part = 0; part < StagedSlice::PARTS; part++)
                parts[part] = staged[group * SLICES + slice].parts[part][lane_id()];
            Slice<B> b[1];
            UNROLL_FOR (int i = 0; i < 2 * StagedSlice::PARTS; i++) b[0].words[i / 2][i % 2] = parts[i / 2].at[i % 2];
            UNROLL_FOR (int i = 0; i < M_FRAGS; i++) multiply_slices(acc[i], a[slice][i], b);
        }
        store_group<WHOLE>(p, out, at, group, [&](int e, int j) { return acc[e / 2][0][e % 2 * 2 + j]; });
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    StagedSlice* staged = (StagedSlice*)memory;
    FOR_EACH_BLOCK (index, p.blocks) {
        Place at(p, index);
        if (at.columns == 0) continue;
        Bf16x3Range range;
        // The loads of the first slice of A are in flight beside those of B.
        u32 rows[WIDTH];
        UNROLL_FOR (int e = 0; e < WIDTH; e++) rows[e] = at.a(p, e);
        Gathered<A, WIDTH> of_a;
        of_a.load(p, at, rows, 0);

        // A warp stages one slice of UNROLL groups at a time.
        constexpr int UNROLL = 4;
        u32 groups = (at.columns + 7) / 8;
        NO_UNROLL_FOR (u32 item = threadIdx.x / 32; item < (groups + UNROLL - 1) / UNROLL * SLICES; item += p.warps) {
            u32 first = item / SLICES * UNROLL, slice = item % SLICES, columns[UNROLL];
            UNROLL_FOR (int i = 0; i < UNROLL; i++) columns[i] = at.b(p, 8 * (first + i) + lane_id() / 4);
            Gathered<B, UNROLL> of_b;
            of_b.load(p, at, columns, slice);
            UNROLL_FOR (int i = 0; i < UNROLL; i++) {
                auto b = of_b.slice(i, range);
                UNROLL_FOR (int part = 0; part < StagedSlice::PARTS; part++)
                    staged[(first + i) * SLICES + slice].parts[part][lane_id()] = {b.words[part][0], b.words[part][1]};
            }
        }

        Slice<A> a[SLICES][M_FRAGS];
        UNROLL_FOR (int slice = 0; slice < SLICES; slice++) {
            if (slice > 0) of_a.load(p, at, rows, slice);
            UNROLL_FOR (int i = 0; i < M_FRAGS; i++) a[slice][i] = of_a.slice(i, range);
        }
        bool needs_fallback = __syncthreads_or(IS_F32 && range.is_exceeded());

        Epilogue out(p, at.batch, 0);
        i32 first_row = at.row - lane_id() / 4 * WIDTH;
        if (IS_F32 && needs_fallback) multiply_columns_by_fma(p, out, at);
        else if (first_row >= 0 && first_row + WARP_ROWS <= (i32)p.m.size && out.beta == 0)
            multiply_columns<true>(p, out, at, a, staged);
        else if (first_row < (i32)p.m.size) multiply_columns<false>(p, out, at, a, staged);
        if (index + gridDim.x < p.blocks) __syncthreads();
    }
}
