// Any contraction of f32, f16 or bf16, on Hopper's matrix units.
//
// A block stays on its processor and takes tile after tile, in steps of 128 bytes of depth. One group of 128 threads
// lays B out in shared memory and lists where each depth index lies in A. Each of GROUPS others gathers 64 rows of A
// straight into registers, a step ahead, and multiplies. Any layout works, since both sides go through threads.
// Where B is PREPARED by an earlier launch, the first group only has it copied in.
//
// An f32 is split into two TF32 numbers, and three products are summed. The units round their sums toward zero, so
// these are moved into ordinary sums after every step. The units bound f32; the gather bounds the half types.

struct Params : Contraction {
    // The three places are fields of one word. Each has a guard bit that is set once it is not negative, and adding
    // `place_limits` clears them all unless one is beyond the window.
    u32 place_start, place_limits, place_guards, unused;
};

enum class Access { Single, RowPairs, Vectors };
constexpr Access A_ACCESS = Access::A_ACCESS_NAME, D_ACCESS = Access::D_ACCESS_NAME;

constexpr bool SPLITS = Same<In, f32>::value;
constexpr int ROWS = 64 * GROUPS, PER_WORD = 4 / sizeof(In), DEPTH = 32 * PER_WORD, SUMS = COLUMNS / 2;
constexpr int STAGES = 4;
constexpr u32 PAST_THE_END = 1u << 31;

// How many adjacent columns a thread's sums cover. B's rows are permuted to make it so.
constexpr int RUN = D_ACCESS == Access::Vectors ? smaller<int>(16 / sizeof(Written), COLUMNS / 4) : 2;

INLINE constexpr u32 column_of(u32 b_row) {
    u32 inner = b_row % (4 * RUN);
    return b_row - inner + inner % 8 / 2 * RUN + inner / 8 * 2 + inner % 2;
}

// A thread holds every fourth word of a row of A. Depth is permuted alike on both sides, so that these are adjacent.
INLINE constexpr u32 position_of(u32 word) { return word / 16 * 16 + word % 4 * 4 + word % 16 / 4; }

struct Entry {
    i32 offset;
    u32 place;
};

// The range of magnitudes that went into a tile, which says whether the split can have lost digits.
struct Extent {
    // Twice the bits less one, so that the sign drops out and zero comes last.
    u32 least_key = ~0u;
    f32 greatest = 0;

    INLINE void merge(Extent other) { *this = {smaller(least_key, other.least_key), fmaxf(greatest, other.greatest)}; }
    INLINE Extent over_warp() const { return {hopper::warp_min(least_key), bit_cast<f32>(hopper::warp_max(bit_cast<u32>(greatest)))}; }

    // Low parts of numbers under 2^-103 are cut off at 2^-136, which can show in a sum below this.
    INLINE f32 doubtful_below() const { return least_key < (24u << 24) ? 0x1p-104f * fmaxf(greatest, 1) : 0; }

    INLINE void split(u32 bits, u32& high, u32& low) {
        merge({bits * 2 - 1, fabsf(bit_cast<f32>(bits))});
        high = (bits + 0x1000) & ~0x1fffu;
        low = bit_cast<u32>(bit_cast<f32>(bits) - bit_cast<f32>(high));
    }
};

// All that one step needs beside A.
struct alignas(1024) Stage {
    u32 b[SPLITS ? 2 : 1][COLUMNS][32];
    Entry table[DEPTH];
    Extent extents[4];
};

struct Shared {
    Stage stages[STAGES];
    i32 b_offsets[2][DEPTH];
    hopper::Gate full[STAGES], empty[STAGES];
};

INLINE u32 place_of(const Point& at) { return CLIPPED ? at.place[0] + at.place[1] + at.place[2] : 0; }

INLINE bool is_inside(const Params& p, u32 row_place, u32 depth_place) {
    u32 place = row_place + depth_place;
    return CLIPPED ? ((~place | (place + p.place_limits)) & p.place_guards) == 0 : depth_place == 0;
}

template <class T> INLINE u32 bits_at(const T* from) { return *(const typename Word<sizeof(T)>::Type*)from; }
template <> INLINE u32 bits_at(const f32* from) { return *(const u32*)from; }

// The staging group's part of one step.
struct Stager {
    // Along the depth a thread takes B_WIDTH elements of a column. Otherwise it takes the 16 bytes of one position.
    static constexpr int ACROSS = B_ALONG_DEPTH ? DEPTH / B_WIDTH : 8, TURN = 128 / ACROSS, TURNS = COLUMNS / TURN;
    static constexpr int HELD = !B_ALONG_DEPTH ? 4 * PER_WORD : B_WIDTH > 1 ? 4 : 1;
    u32 held[TURNS][HELD];
    u32 first_row, slot;

    INLINE explicit Stager(u32 thread) {
        first_row = B_ALONG_DEPTH ? thread / ACROSS : thread % TURN;
        slot = B_ALONG_DEPTH ? thread % ACROSS : thread / TURN;
    }

    INLINE void fetch(const Params& p, const In* b, i32 columns, u32 depths, const i32* table) {
        i32 stride = p.columns.strides[B];
        UNROLL for (int n = 0; n < (B_ALONG_DEPTH ? 1 : HELD); n++) {
            u32 depth = B_ALONG_DEPTH ? slot * B_WIDTH : position_of(slot * 4 + n / PER_WORD) * PER_WORD + n % PER_WORD;
            const In* from = b + (table[depth] + (i32)column_of(first_row) * stride);
            i32 remaining = depth < depths ? columns - (i32)column_of(first_row) : 0;
            UNROLL for (int turn = 0; turn < TURNS; turn++) {
                i32 column = column_of(turn * TURN);
                if (B_ALONG_DEPTH && B_WIDTH > 1) {
                    auto words = load_or_zero<4>((const u32*)(from + column * stride), column < remaining);
                    UNROLL for (int e = 0; e < HELD; e++) held[turn][e] = words.at[e % 4];
                } else {
                    held[turn][n] = column < remaining ? bits_at(from + column * stride) : 0;
                }
            }
        }
    }

    INLINE void lay_out(Stage& stage) {
        auto planes = stage.b;
        Extent extent;
        UNROLL for (int turn = 0; turn < TURNS; turn++) {
            u32 row = first_row + turn * TURN;
            auto swizzled = [&](u32 position) { return position ^ row % 8 * 4; };
            if (B_ALONG_DEPTH && HELD == 1 && !SPLITS) {
                ((u16*)&planes[0][row][swizzled(position_of(slot / 2))])[slot % 2] = held[turn][0];
                continue;
            }
            Vector<u32, 4> parts[2];
            UNROLL for (int e = 0; e < smaller(HELD, 4); e++) {
                parts[0].at[e] = HELD == 8 ? held[turn][2 * e % HELD] | held[turn][(2 * e + 1) % HELD] << 16 : held[turn][e];
                if (SPLITS) extent.split(held[turn][e], parts[0].at[e], parts[1].at[e]);
            }
            UNROLL for (int plane = 0; plane <= SPLITS; plane++) {
                if (B_ALONG_DEPTH) {
                    UNROLL for (int e = 0; e < HELD; e++) planes[plane][row][swizzled(position_of(slot * HELD + e))] = parts[plane].at[e % 4];
                } else {
                    store<4>(&planes[plane][row][swizzled(slot * 4)], parts[plane]);
                }
            }
        }
        if (SPLITS) stage.extents[threadIdx.x % 128 / 32] = extent.over_warp();
    }
};

// Gives the entry of one depth index for A, and notes its offset in B.
INLINE Entry look_up(const Params& p, const Tile<u32>& tile, u32 depth, i32& b_offset) {
    Point at = p.depth.locate(depth);
    b_offset = at.offset[B];
    return {(i32)at.offset[A], depth < tile.depth_end ? place_of(at) : PAST_THE_END};
}

INLINE void fetch_b(const Params& p, Stager& stager, const Tile<u32>& tile, u32 depth, const i32* offsets) {
    const In* b = p.b + tile.start(p, B) + tile.column * p.columns.strides[B];
    stager.fetch(p, b, (u32)p.columns.len.value - tile.column, larger(tile.depth_end, depth) - depth, offsets);
}

INLINE Stage* staged_step(const Params& p, const Tile<u32>& tile, u32 depth) {
    u64 steps = larger<u32>((p.depth.size + DEPTH - 1) / DEPTH, 1);
    return (Stage*)p.staged + (tile.batch * p.column_tiles.value + tile.column / COLUMNS) * steps + depth / DEPTH;
}

#if PREPARES
// Lays B out once, where many tiles would each do it. A tile of this launch has all the rows and all the depth.
KERNEL(p) {
    DYNAMIC_SHARED(memory);
    Stage& stage = *(Stage*)memory;
    i32* b_offsets = (i32*)(&stage + 1);
    FOR_EACH_BLOCK(index, p.tiles * larger<u32>((p.depth.size + DEPTH - 1) / DEPTH, 1)) {
        Tile<u32> tile(p, index % p.tiles, ROWS, COLUMNS);
        u32 depth = index / p.tiles * DEPTH;
        if (threadIdx.x < DEPTH) stage.table[threadIdx.x] = look_up(p, tile, depth + threadIdx.x, b_offsets[threadIdx.x]);
        __syncthreads();
        Stager stager(threadIdx.x);
        fetch_b(p, stager, tile, depth, b_offsets);
        stager.lay_out(stage);
        __syncthreads();
        u32* to = (u32*)staged_step(p, tile, depth);
        UNROLL for (u32 word = 0; word < sizeof(Stage) / 4; word += 4 * THREADS) {
            u32 own = word + 4 * threadIdx.x;
            if (own < sizeof(Stage) / 4) store(to + own, load<4>((u32*)&stage + own));
        }
        __syncthreads();
    }
}
#else
INLINE void copy_b(const Params& p, Shared& shared) {
    u32 step = 0;
    for (u32 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
        Tile<u32> tile(p, index, ROWS, COLUMNS);
        u32 depth = tile.depth_start;
        do {
            shared.empty[step % STAGES].wait(step / STAGES - 1);
            shared.full[step % STAGES].arrive_with_copy(&shared.stages[step % STAGES], staged_step(p, tile, depth), sizeof(Stage));
        } while (step++, (depth += DEPTH) < tile.depth_end);
    }
}

INLINE void stage_b(const Params& p, Shared& shared, u32 thread) {
    u32 index = blockIdx.x;
    Tile<u32> tile(p, index, ROWS, COLUMNS);
    u32 depth = tile.depth_start;
    Stager stager(thread);
    Entry next;
    if (thread < DEPTH) next = look_up(p, tile, depth + thread, shared.b_offsets[0][thread]);
    for (u32 step = 0; index < p.tiles; step++) {
        hopper::sync_group(1);
        fetch_b(p, stager, tile, depth, shared.b_offsets[step % 2]);

        // The next step is looked up while this one's loads are under way.
        depth += DEPTH;
        if (depth >= tile.depth_end) {
            index += gridDim.x;
            tile = Tile<u32>(p, index, ROWS, COLUMNS);
            depth = tile.depth_start;
        }
        Entry entry = next;
        if (thread < DEPTH) next = look_up(p, tile, depth + thread, shared.b_offsets[(step + 1) % 2][thread]);

        shared.empty[step % STAGES].wait(step / STAGES - 1);
        if (thread < DEPTH) shared.stages[step % STAGES].table[thread] = entry;
        stager.lay_out(shared.stages[step % STAGES]);
        hopper::publish_shared();
        shared.full[step % STAGES].arrive();
    }
}

// One of the two rows of a tile that this thread works on.
INLINE u32 own_row(int which) {
    u32 first = threadIdx.x / 32 * 16, quad = threadIdx.x % 32 / 4;
    return first + (A_ACCESS == Access::RowPairs || D_ACCESS == Access::RowPairs ? 2 * quad + which : quad + 8 * which);
}

// A thread's 8 words of each of its two rows of A. They stay as loaded until they are needed, so that no load is waited for.
struct Gather {
    static constexpr int ELEMENTS = 8 * PER_WORD;
    const In* rows[2];
    u32 places[2];
    u32 held[2][A_ACCESS == Access::Single ? ELEMENTS : 8];

    INLINE void begin(const Params& p, const Tile<u32>& tile) {
        UNROLL for (int r = 0; r < 2; r++) {
            u32 row = tile.row + own_row(r);
            Point at = p.rows.locate(row < (u32)p.rows.size ? row : 0);
            rows[r] = p.a + tile.start(p, A) + at.offset[A];
            places[r] = p.place_start + place_of(at);
        }
    }

    INLINE void fetch(const Params& p, const Entry* table) {
        table += threadIdx.x % 4 * ELEMENTS / 2;
        UNROLL for (int n = 0; n < ELEMENTS; n += A_ACCESS == Access::Vectors ? ELEMENTS / 2 : 1) {
            Entry entry = table[n / (ELEMENTS / 2) * (DEPTH / 2) + n % (ELEMENTS / 2)];
            UNROLL for (int r = 0; r < (A_ACCESS == Access::RowPairs ? 1 : 2); r++) {
                bool inside = is_inside(p, places[r], entry.place);
                const In* from = rows[r] + entry.offset;
                if (A_ACCESS == Access::Vectors) {
                    auto words = load_or_zero<4>((const u32*)from, inside);
                    UNROLL for (int e = 0; e < 4; e++) held[r][n / PER_WORD + e] = words.at[e];
                } else if (A_ACCESS == Access::Single) {
                    held[r][n] = inside ? bits_at(from) : 0;
                } else if (SPLITS) {
                    auto pair = load_or_zero<2>((const u32*)from, inside);
                    held[0][n] = pair.at[0], held[1][n] = pair.at[1];
                } else {
                    held[n % 2][n / 2] = inside ? *(const u32*)from : 0;
                }
            }
        }
    }

    INLINE u32 word(int r, int n) const {
        if (SPLITS || A_ACCESS == Access::Vectors) return held[r][n];
        if (A_ACCESS == Access::Single) return held[r][2 * n] | held[r][2 * n + 1] << 16;
        return r == 0 ? (held[0][n] & 0xffff) | held[1][n] << 16 : held[0][n] >> 16 | (held[1][n] & ~0xffffu);
    }
};

// Sum `n` of a thread lies in its row `n / 2 % 2`, and in this column.
INLINE u32 own_column(u32 n) { return column_of(threadIdx.x % 4 * 2) + column_of(n / 4 * 8 + n % 2); }

// Splitting turns an infinity into NaN and drops the last bits of tiny numbers. Such sums are done again in plain f32.
INLINE void mend(const Params& p, const Tile<u32>& tile, f32 doubtful_below, f32 (&sums)[SUMS]) {
    auto is_sound = [&](f32 sum) { return fabsf(sum) >= doubtful_below && fabsf(sum) <= 0x1p127f; };
    bool all_sound = true;
    UNROLL for (int n = 0; n < SUMS; n++) all_sound &= is_sound(sums[n]);
    if (all_sound) return;

    u64 unsound = 0;
    UNROLL for (int n = 0; n < SUMS; n++) unsound |= (u64)!is_sound(sums[n]) << n;
    _Pragma("unroll 1") for (u32 n = 0; n < SUMS; n++) {
        u32 row = tile.row + own_row(n / 2 % 2), column = tile.column + own_column(n);
        if (!(unsound >> n & 1) || row >= p.rows.size || column >= p.columns.len.value) continue;
        Point from = p.rows.locate(row);
        const In* a = p.a + tile.start(p, A) + from.offset[A];
        const In* b = p.b + tile.start(p, B) + column * p.columns.strides[B];
        f32 sum = 0;
        _Pragma("unroll 1") for (u32 depth = tile.depth_start; depth < tile.depth_end; depth++) {
            Point at = p.depth.locate(depth);
            if (is_inside(p, p.place_start + place_of(from), place_of(at))) sum += widen(a[(i32)at.offset[A]]) * widen(b[(i32)at.offset[B]]);
        }
        UNROLL for (int other = 0; other < SUMS; other++) sums[other] = other == n ? sum : sums[other];
    }
}

template <bool ADDS> INLINE void write_tile(const Params& p, const Tile<u32>& tile, const Writer& writer, const f32 (&sums)[SUMS]) {
    constexpr int TALL = D_ACCESS == Access::RowPairs ? 2 : 1, WIDE = D_ACCESS == Access::Vectors ? RUN : 1;
    u32 first_column = tile.column + own_column(0);
    i32 remaining = (u32)p.columns.len.value - first_column;
    i64 stride = WIDE > 1 ? 1 : !PARTIAL ? p.columns.strides[D] : p.columns_first ? 1 : p.rows.size;
    UNROLL for (int r = 0; r < 2; r += TALL) {
        u32 row = tile.row + own_row(r);
        if (row >= (u32)p.rows.size) continue;
        Point at = p.rows.locate(row);
        Written* to = PARTIAL ? (Written*)writer.partial + (p.columns_first ? row * p.columns.len.value : row) : (Written*)writer.d + at.offset[D];
        to += first_column * stride;
        UNROLL for (int own = 0; own < SUMS / 2; own += WIDE) {
            i32 column = column_of(own / 2 * 8 + own % 2);
            if (column >= remaining) continue;
            Vector<f32, TALL * WIDE> values;
            UNROLL for (int e = 0; e < TALL * WIDE; e++) {
                int across = own + e % WIDE;
                values.at[e] = sums[across / 2 * 4 + (r + e / WIDE) * 2 + across % 2];
            }
            if (PARTIAL) {
                store((f32*)(to + column * stride), values);
            } else {
                i64 c_offset = at.offset[C] + (first_column + column) * (WIDE > 1 ? 1 : p.columns.strides[C]);
                writer.blend((Out*)(to + column * stride), values, ADDS, c_offset, first_column + (u64)column, WIDE > 1);
            }
        }
    }
}

INLINE void multiply_tiles(const Params& p, Shared& shared) {
    Gather gather;
    u32 step = 0, steps_of_tile;
    auto begin = [&](u32 index) {
        Tile<u32> tile(p, index, ROWS, COLUMNS);
        steps_of_tile = larger((tile.depth_end - tile.depth_start + DEPTH - 1) / DEPTH, 1u);
        gather.begin(p, tile);
    };
    auto fetch = [&](u32 step) {
        shared.full[step % STAGES].wait(step / STAGES);
        gather.fetch(p, shared.stages[step % STAGES].table);
    };
    begin(blockIdx.x);
    fetch(0);

    for (u32 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
        f32 sums[SUMS] = {};
        Extent extent;
        for (u32 left = steps_of_tile; left > 0; left--, step++) {
            u32 high[16], low[16];
            UNROLL for (int n = 0; n < 16; n++) {
                high[n] = gather.word(n % 2, n / 2);
                if (SPLITS) extent.split(high[n], high[n], low[n]);
            }
            hopper::pin(high);
            if (SPLITS) hopper::pin(low);

            bool more = left > 1 || index + gridDim.x < p.tiles;
            if (left == 1 && more) begin(index + gridDim.x);
            if (SPLITS) extent.merge(shared.stages[step % STAGES].extents[threadIdx.x % 4]);
            if (more) fetch(step + 1);

            auto b = shared.stages[step % STAGES].b;
            if (SPLITS) {
                f32 part[SUMS];
                hopper::begin_products();
                // The small products come first, so that only four additions round at full size.
                UNROLL for (int k = 0; k < 4; k++) hopper::multiply<In>(part, low + 4 * k, b[0][0], k, k > 0);
                UNROLL for (int k = 0; k < 4; k++) hopper::multiply<In>(part, high + 4 * k, b[SPLITS][0], k, true);
                UNROLL for (int k = 0; k < 4; k++) hopper::multiply<In>(part, high + 4 * k, b[0][0], k, true);
                hopper::finish_products();
                hopper::pin(part);
                UNROLL for (int n = 0; n < SUMS; n++) sums[n] += part[n];
            } else {
                hopper::pin(sums);
                hopper::begin_products();
                UNROLL for (int k = 0; k < 4; k++) hopper::multiply<In>(sums, high + 4 * k, b[0][0], k, true);
                hopper::finish_products();
                hopper::pin(sums);
            }
            shared.empty[step % STAGES].arrive();
        }

        Tile<u32> tile(p, index, ROWS, COLUMNS);
        if (SPLITS) mend(p, tile, extent.over_warp().doubtful_below(), sums);
        Writer writer(p, tile.batch, tile.split);
        if (!PARTIAL && writer.beta != 0) {
            write_tile<true>(p, tile, writer, sums);
        } else {
            write_tile<false>(p, tile, writer, sums);
        }
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    static_assert(sizeof(Shared) <= SHARED_BYTES, "the launch gives enough shared memory");
    Shared& shared = *(Shared*)memory;
    if (threadIdx.x < STAGES) {
        shared.full[threadIdx.x].init(PREPARED ? 1 : 4);
        shared.empty[threadIdx.x].init(4 * GROUPS);
    }
    __syncthreads();
    if (threadIdx.x >= 128 * GROUPS) {
        hopper::give_up_registers<STAGING_REGISTERS>();
        if (!PREPARED) stage_b(p, shared, threadIdx.x - 128 * GROUPS);
        if (PREPARED && threadIdx.x == 128 * GROUPS) copy_b(p, shared);
    } else {
        hopper::take_registers<MULTIPLYING_REGISTERS>();
        multiply_tiles(p, shared);
    }
}
#endif
