// One pipeline stage of the wgmma kernel, and how the producer warpgroup packs a step of B into it.
#pragma once

#include "contraction/contraction.h"
#include "contraction/wgmma/scale.h"
#include "tile/bf16x3.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 384, CONSUMERS = 2, TILE_N = 128;  // CONSUMERS counts warpgroups.
constexpr bool PADDED = true, SPLIT_K = false;             // PADDED: some taps fall outside the image.
// A and D move in 16-byte vectors along K or N, in pairs of rows, or else in single elements. A may also use patch.h.
constexpr bool A_VECTORS = true, A_ROW_PAIRS = false, A_PATCHES = false, D_VECTORS = true, D_ROW_PAIRS = false;
constexpr bool B_K_MAJOR = true, B_VECTORS = true;
using Stored = f16;  // Out, or Acc for split-K.
#endif

struct Params : Contraction {
    BoundsCheck<PADDED> bounds;
    // The rest is for patch.h.
    u32 taps, patch_words;
    i32 min_tap_offset, max_tap_offset;
    i64 first_pixel;
    u64 all_pixels;
    Divisor image_pixels;
    i64 image_stride, pixel_stride, channel_stride;
};

constexpr bool BF16X3 = Same<In, f32>::value, ROW_PAIRS = A_ROW_PAIRS || D_ROW_PAIRS;
constexpr int TILE_M = 64 * CONSUMERS, PER_WORD = 4 / sizeof(In), TILE_K = 32 * PER_WORD, ACCS = TILE_N / 2;

// The first or second row of the tile in which four adjacent lanes have their accumulators.
INLINE u32 thread_row(int r, u32 quad = threadIdx.x % 32 / 4) {
    return threadIdx.x / 32 * 16 + (ROW_PAIRS ? 2 * quad + r : quad + 8 * r);
}

// A stage has a line of 16-bit numbers for each column of B, in wgmma's swizzle. f32 has one for each bf16 part.
constexpr int PARTS = BF16X3 ? 3 : 1, LINE_WORDS = TILE_K / 2;
INLINE u32 swizzled(u32 line, u32 word) { return word ^ (BF16X3 ? line / 2 % 4 : line % 8) * 4; }

// The lines are permuted, so that a thread's accumulators cover N_RUN adjacent columns.
constexpr int N_RUN = D_VECTORS ? min_of<int>(16 / sizeof(Stored), TILE_N / 4) : 2;
INLINE constexpr u32 column_of(u32 line) {
    u32 inner = line % (4 * N_RUN);
    return line - inner + inner % 8 / 2 * N_RUN + inner / 8 * 2 + inner % 2;
}

// Swaps two adjacent digits of an index. The lower has weight `unit` and base `low`, and the higher base `high`.
INLINE constexpr u32 swap_digits(u32 index, u32 unit, u32 low, u32 high) {
    u32 digits = index / unit % (low * high);
    return index + (digits % low * high + digits / low - digits) * unit;
}

// A wgmma takes every fourth word of a row of A from one thread. K is permuted within B's lines so that those words are
// the ones that LoaderA gives the thread. These map K to a position in a line, and back.
INLINE constexpr u32 position_of(u32 k) {
    return A_PATCHES ? swap_digits(k, 1, 4, BF16X3 ? 2 : 1) : swap_digits(k, 2, BF16X3 ? 2 : 4, 4);
}
INLINE constexpr u32 k_at(u32 position) {
    return A_PATCHES ? swap_digits(position, 1, BF16X3 ? 2 : 1, 4) : swap_digits(position, 2, 4, BF16X3 ? 2 : 4);
}

// What a K index adds to A's offset and to its packed coordinates.
struct KEntry {
    i32 offset;
    u32 coords;
};

INLINE KEntry locate_k(const Params& p, const Tile<>& tile, u32 k, i32& b_offset) {
    Point at = p.k.locate(k);
    b_offset = at.offset[B];
    return {(i32)at.offset[A], k < tile.k_end ? p.bounds.pack(at) : p.bounds.PAST_END_OF_K};
}

struct alignas(1024) Stage {
    u32 b[PARTS][TILE_N][LINE_WORDS];
    KEntry k_table[TILE_K];
    // For f32, of the part of B that each producer warp packed.
    Exponents exponents[4];
    Vec128 default_shift_limits;

    INLINE u32 default_shift_limit() const {
        Vec128 limits = default_shift_limits;
        return min_of(min_of(limits.at[0], limits.at[1]), min_of(limits.at[2], limits.at[3]));
    }
};

INLINE u32 k_steps(const Params& p) { return max_of<u32>((p.k.size + TILE_K - 1) / TILE_K, 1); }

// Where pack_b.hip puts a tile's stage for the step that begins at `k`.
INLINE Stage* packed_stage(const Params& p, const Tile<>& tile, u32 k) {
    u64 steps = k_steps(p);
    return (Stage*)p.packed_b + (tile.batch * p.n_tiles.value + tile.n / TILE_N) * steps + k / TILE_K;
}

// A producer thread's part of one step of B.
struct LoaderB {
    // It takes RUN elements of each of ITERS lines: adjacent in K if B is K-major, and otherwise adjacent in the line.
    static constexpr int RUN = !B_K_MAJOR ? 8 : B_VECTORS ? 4 * PER_WORD : 1, RUN_REGISTERS = B_VECTORS ? 4 : RUN;
    static constexpr int LINE_THREADS = TILE_K / RUN, LINES = 128 / LINE_THREADS, ITERS = TILE_N / LINES;
    u32 loaded[ITERS * RUN_REGISTERS], first_line, run;

    INLINE explicit LoaderB(u32 thread) {
        first_line = B_K_MAJOR ? thread / LINE_THREADS : thread % LINES;
        run = B_K_MAJOR ? thread % LINE_THREADS : thread / LINES;
    }

    INLINE void load_step(const Params& p, const Tile<>& tile, u32 k0, const i32* k_offsets) {
        const In* b = p.b + tile.base(p, B) + tile.n * p.n.strides[B];
        load_from(p, b, (u32)p.n.len.value - tile.n, max_of(tile.k_end, k0) - k0, k_offsets);
    }

    INLINE void load_from(const Params& p, const In* b, i32 cols, u32 k_left, const i32* k_offsets) {
        i32 stride = p.n.strides[B];
        UNROLL_FOR (int j = 0; j < (B_K_MAJOR ? 1 : RUN); j++) {
            u32 k = B_K_MAJOR ? run * RUN : k_at(run * 8) + k_at(j);
            const In* from = b + (k_offsets[k] + (i32)column_of(first_line) * stride);
            i32 cols_left = k < k_left ? cols - (i32)column_of(first_line) : 0;
            UNROLL_FOR (int i = 0; i < ITERS; i++) {
                i32 col = column_of(i * LINES);
                if (B_VECTORS) {
                    auto words = load_or_zero<4>((const u32*)(from + col * stride), col < cols_left);
                    UNROLL_FOR (int e = 0; e < RUN_REGISTERS; e++) loaded[i * RUN_REGISTERS + e] = words.at[e % 4];
                } else {
                    loaded[i * RUN_REGISTERS + j] = col < cols_left ? load_bits(from + col * stride) : 0;
                }
            }
        }
    }

    // Stores the thread's elements `first` to `first + 7`, given as 16-bit numbers.
    INLINE void store_eight(u32 (*lines)[LINE_WORDS], int first, const u32* words) const {
        constexpr bool KEEPS_PAIRS = B_VECTORS && position_of(1) == 1;
        UNROLL_FOR (int e = 0; e < 8; e += !B_K_MAJOR ? 8 : KEEPS_PAIRS ? 2 : 1) {
            u32 line = first_line + (first + e) / RUN * LINES;
            u32 position = B_K_MAJOR ? position_of(run * RUN) + position_of(e % RUN) : run * 8;
            u32* word = &lines[line][swizzled(line, position / 2)];
            if (!B_K_MAJOR) store<4>(word, {{words[0], words[1], words[2], words[3]}});
            else if (KEEPS_PAIRS) *word = words[e / 2];
            else ((u16*)word)[position % 2] = words[e / 2] >> e % 2 * 16;
        }
    }

    // IS_USUAL says that the values can be split and that none is infinite.
    template <bool IS_USUAL>
    INLINE void store_bf16x3(Stage& stage, int shift, bool is_split) const {
        UNROLL_FOR (int first = 0; first < ITERS * RUN_REGISTERS; first += 8) {
            Bf16x3 b;
            const u32* bits = loaded + first;
            auto scaled = [&](int e) { return bit_cast<f32>(bits[e]) * power_of_two(shift); };
            UNROLL_FOR (int i = 0; i < 4; i++) b.split(i, scaled(2 * i), scaled(2 * i + 1));
            if (!IS_USUAL) b.move_infinities();
            UNROLL_FOR (int e = 0; e < 8 && !is_split; e++) {
                u32 mask = RawBits::is_needed(bits[e], shift) ? 0xffffu << e % 2 * 16 : 0;
                UNROLL_FOR (int part = 0; part < 3; part++) {
                    u32& word = b.parts[part][e / 2];
                    word = (word & ~mask) | (RawBits::part(bits[e], part) << e % 2 * 16 & mask);
                }
            }
            UNROLL_FOR (int part = 0; part < PARTS; part++) store_eight(stage.b[part], first, b.parts[part]);
        }
    }

    // The whole warpgroup must call it. For f32 it includes a barrier.
    INLINE void store_to(Stage& stage) const {
        if constexpr (BF16X3) {
            // Assumes the default scale. Waiting for all the exponents would delay every step for a rare case.
            store_bf16x3<true>(stage, DEFAULT_SHIFT, true);
            u32 magnitude = max_magnitude(loaded), warp = threadIdx.x % 128 / 32;
            Exponents own = Exponents::over_warp(loaded, magnitude);
            if (threadIdx.x % 32 == 0)
                stage.exponents[warp] = own, stage.default_shift_limits.at[warp] = own.default_shift_limit();
            bool is_unusual = magnitude == INFINITY_BITS || own.max_shift() < DEFAULT_SHIFT;
            if (__builtin_expect(warpgroup_sync_or(1, is_unusual), 0)) {
                ScaleOfB scale(stage.exponents);
                store_bf16x3<false>(stage, scale.shift, scale.is_split());
            }
        } else {
            UNROLL_FOR (int first = 0; first < ITERS * RUN; first += 8) {
                if (B_VECTORS) store_eight(stage.b[0], first, loaded + first / 2);
                else store_eight(stage.b[0], first, pack_halves<8>(loaded + first).at);
            }
        }
    }
};
