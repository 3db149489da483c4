// The layout in which the matrix units take B, and how threads put one step of it in shared memory.
#pragma once

struct Params : Windowed {
    // For an A that is read in patches.
    u32 taps, patch_words;
    i32 lowest_tap, highest_tap;
    i64 first_pixel;
    u64 all_pixels;
    Divisor image_pixels;
    i64 image_stride, pixel_stride, channel_stride;
};

enum class Access { Single, RowPairs, Vectors, Patches };
constexpr Access A_ACCESS = Access::A_ACCESS_NAME, D_ACCESS = Access::D_ACCESS_NAME;

constexpr bool SPLITS = Same<In, f32>::value;
constexpr int ROWS = 64 * GROUPS, PER_WORD = 4 / sizeof(In), DEPTH = 32 * PER_WORD, SUMS = COLUMNS / 2;
constexpr int STAGES = 4;

// A row of a stage is one column's step of 16-bit numbers. f32 takes three planes of such rows, one for each bf16 part.
constexpr int PLANES = SPLITS ? 3 : 1, ROW_WORDS = DEPTH / 2;

INLINE u32 swizzled(u32 row, u32 word) { return word ^ (SPLITS ? row / 2 % 4 : row % 8) * 4; }

// How many adjacent columns a thread's sums cover. B's rows are permuted to make it so.
constexpr int RUN = D_ACCESS == Access::Vectors ? min_of<int>(16 / sizeof(Written), COLUMNS / 4) : 2;

INLINE constexpr u32 column_of(u32 b_row) {
    u32 inner = b_row % (4 * RUN);
    return b_row - inner + inner % 8 / 2 * RUN + inner / 8 * 2 + inner % 2;
}

// A wgmma takes every fourth word of a row of A from one thread. Depth is permuted on both sides, so that these are
// what the thread has loaded: 16-byte vectors if it gathers, and every fourth word of a patch.
constexpr bool IN_PATCHES = A_ACCESS == Access::Patches;

// Exchanges the two fields of an index that start at `unit`, where the lower counts to `low` and the higher to `high`.
INLINE constexpr u32 exchange(u32 index, u32 unit, u32 low, u32 high) {
    u32 fields = index / unit % (low * high);
    return index + (fields % low * high + fields / low - fields) * unit;
}

INLINE constexpr u32 position_of(u32 depth) {
    return IN_PATCHES ? exchange(depth, 1, 4, SPLITS ? 2 : 1) : exchange(depth, 2, SPLITS ? 2 : 4, 4);
}

INLINE constexpr u32 depth_at(u32 position) {
    return IN_PATCHES ? exchange(position, 1, SPLITS ? 2 : 1, 4) : exchange(position, 2, 4, SPLITS ? 2 : 4);
}

struct Entry {
    i32 offset;
    u32 place;
};

// All that one step needs beside A.
struct alignas(1024) Stage {
    u32 b[PLANES][COLUMNS][ROW_WORDS];
    Entry table[DEPTH];
    // Of each staging warp's share of B.
    Exponents exponents[4];
    Vector<u32, 4> full_shift_limits;

    INLINE u32 full_shift_limit() const {
        Vector<u32, 4> limits = full_shift_limits;
        return min_of(min_of(limits.at[0], limits.at[1]), min_of(limits.at[2], limits.at[3]));
    }
};

template <class T>
INLINE u32 bits_at(const T* from) {
    return *(const typename Word<sizeof(T)>::Type*)from;
}
template <>
INLINE u32 bits_at(const f32* from) {
    return *(const u32*)from;
}

// The staging group's part of one step.
struct Stager {
    // Along the depth a thread takes B_WIDTH elements of a column. Otherwise it takes 8 adjacent positions of a row.
    static constexpr int ACROSS = B_ALONG_DEPTH ? DEPTH / B_WIDTH : DEPTH / 8, TURN = 128 / ACROSS,
                         TURNS = COLUMNS / TURN;
    static constexpr int HELD = !B_ALONG_DEPTH ? 8 : B_WIDTH > 1 ? 4 : 1;
    u32 held[TURNS * HELD];
    u32 first_row, slot;

    INLINE explicit Stager(u32 thread) {
        first_row = B_ALONG_DEPTH ? thread / ACROSS : thread % TURN;
        slot = B_ALONG_DEPTH ? thread % ACROSS : thread / TURN;
    }

    INLINE void fetch(const Params& p, const In* b, i32 columns, u32 depths, const i32* table) {
        i32 stride = p.columns.strides[B];
        UNROLL_FOR (int n = 0; n < (B_ALONG_DEPTH ? 1 : HELD); n++) {
            u32 depth = B_ALONG_DEPTH ? slot * B_WIDTH : depth_at(slot * 8) + depth_at(n);
            const In* from = b + (table[depth] + (i32)column_of(first_row) * stride);
            i32 remaining = depth < depths ? columns - (i32)column_of(first_row) : 0;
            UNROLL_FOR (int turn = 0; turn < TURNS; turn++) {
                i32 column = column_of(turn * TURN);
                if (B_ALONG_DEPTH && B_WIDTH > 1) {
                    auto words = load_or_zero<4>((const u32*)(from + column * stride), column < remaining);
                    UNROLL_FOR (int e = 0; e < HELD; e++) held[turn * HELD + e] = words.at[e % 4];
                } else {
                    held[turn * HELD + n] = column < remaining ? bits_at(from + column * stride) : 0;
                }
            }
        }
    }

    // Stores 8 of the thread's elements as 16-bit numbers, from number `first` on.
    INLINE void store_eight(u32 (*rows)[ROW_WORDS], int first, const u32* words) const {
        constexpr int HELD_ELEMENTS = B_ALONG_DEPTH ? B_WIDTH : 8;
        constexpr bool KEEPS_PAIRS = B_WIDTH > 1 && position_of(1) == 1;
        UNROLL_FOR (int e = 0; e < 8; e += !B_ALONG_DEPTH ? 8 : KEEPS_PAIRS ? 2 : 1) {
            u32 row = first_row + (first + e) / HELD_ELEMENTS * TURN;
            u32 position = B_ALONG_DEPTH ? position_of(slot * B_WIDTH) + position_of(e % B_WIDTH) : slot * 8;
            u32* word = &rows[row][swizzled(row, position / 2)];
            if (!B_ALONG_DEPTH) {
                store<4>(word, {{words[0], words[1], words[2], words[3]}});
            } else if (KEEPS_PAIRS) {
                *word = words[e / 2];
            } else {
                ((u16*)word)[position % 2] = words[e / 2] >> e % 2 * 16;
            }
        }
    }

    INLINE void lay_out_halves(Stage& stage) const {
        constexpr int PER_HELD = B_ALONG_DEPTH && B_WIDTH > 1 ? 2 : 1;
        UNROLL_FOR (int first = 0; first < TURNS * HELD * PER_HELD; first += 8) {
            u32 words[4];
            UNROLL_FOR (int n = 0; n < 4; n++)
                words[n] = PER_HELD == 2 ? held[first / 2 + n] : held[first + 2 * n] | held[first + 2 * n + 1] << 16;
            store_eight(stage.b[0], first, words);
        }
    }

    // IS_ORDINARY says that the numbers can be split and that none is infinite.
    template <bool IS_ORDINARY>
    INLINE void lay_out_parts(Stage& stage, int shift, bool is_split) const {
        UNROLL_FOR (int first = 0; first < TURNS * HELD; first += 8) {
            Bf16x3<4> b;
            const u32* bits = held + first;
            UNROLL_FOR (int n = 0; n < 4; n++)
                b.split(n, bit_cast<f32>(bits[2 * n]) * power_of_two(shift),
                        bit_cast<f32>(bits[2 * n + 1]) * power_of_two(shift));
            if (!IS_ORDINARY) b.move_infinities();
            UNROLL_FOR (int n = 0; n < 4 && !is_split; n++) {
                b.parts[0][n] = bits[2 * n] >> 16 | (bits[2 * n + 1] & 0xffff0000);
                b.parts[1][n] = (bits[2 * n] & 0xffff) | bits[2 * n + 1] << 16;
            }
            UNROLL_FOR (int plane = 0; plane < PLANES; plane++) store_eight(stage.b[plane], first, b.parts[plane]);
        }
    }

    // All of the group's threads must call it. For f32 it includes a barrier.
    INLINE void lay_out(Stage& stage) const {
        if constexpr (SPLITS) {
            // Waiting for the other warps' exponents first would hold up every step, for the sake of a rare one.
            lay_out_parts<true>(stage, FULL_SHIFT, true);
            u32 magnitude = max_magnitude(held), warp = threadIdx.x % 128 / 32;
            Exponents own = Exponents::over_warp(held, magnitude);
            if (threadIdx.x % 32 == 0)
                stage.exponents[warp] = own, stage.full_shift_limits.at[warp] = own.full_shift_limit();
            if (__builtin_expect(hopper::sync_group_any(1, magnitude == INFINITE || own.max_shift() < FULL_SHIFT), 0)) {
                ScaleOfB scale(stage.exponents);
                lay_out_parts<false>(stage, scale.shift, scale.is_split());
            }
        } else {
            lay_out_halves(stage);
        }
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
    stager.fetch(p, b, (u32)p.columns.len.value - tile.column, max_of(tile.depth_end, depth) - depth, offsets);
}

INLINE Stage* staged_step(const Params& p, const Tile<u32>& tile, u32 depth) {
    u64 steps = max_of<u32>((p.depth.size + DEPTH - 1) / DEPTH, 1);
    return (Stage*)p.staged + (tile.batch * p.column_tiles.value + tile.column / COLUMNS) * steps + depth / DEPTH;
}

constexpr bool PAIRS_ROWS = A_ACCESS == Access::RowPairs || D_ACCESS == Access::RowPairs;

// One of the two rows of a tile that four threads of this warp work on.
INLINE u32 own_row(int which, u32 quad = threadIdx.x % 32 / 4) {
    return threadIdx.x / 32 * 16 + (PAIRS_ROWS ? 2 * quad + which : quad + 8 * which);
}
