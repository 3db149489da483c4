// Loads wgmma's A operand from global memory straight into registers. Any layout works.
#pragma once

#include "contraction/wgmma/stage.h"

// Nothing of A passes through shared memory.
struct Patches {
    INLINE void init() {}
    INLINE void produce(const Params&, u32) {}
};

// A thread's 8 words of each of its two rows. They are rearranged only when used, so that no load is waited for early.
struct LoaderA {
    static constexpr int ELEMENTS = 8 * PER_WORD;
    static constexpr bool SCALARS = !A_VECTORS && !A_ROW_PAIRS;
    const In* rows[2];
    u32 coords[2], loaded[2][SCALARS ? ELEMENTS : 8];

    INLINE void begin_tile(const Params& p, const Tile<>& tile) {
        UNROLL_FOR (int r = 0; r < 2; r++) {
            u32 m = tile.m + thread_row(r);
            Point at = p.m.locate(m < (u32)p.m.size ? m : 0);
            rows[r] = p.a + tile.base(p, A) + at.offset[A];
            coords[r] = p.bounds.start + p.bounds.pack(at);
        }
    }

    INLINE void load_step(const Params& p, Patches&, const KEntry* k_table) {
        k_table += threadIdx.x % 4 * ELEMENTS / 2;
        UNROLL_FOR (int i = 0; i < ELEMENTS; i += A_VECTORS ? ELEMENTS / 2 : 1) {
            KEntry k = k_table[i / (ELEMENTS / 2) * (TILE_K / 2) + i % (ELEMENTS / 2)];
            UNROLL_FOR (int r = 0; r < (A_ROW_PAIRS ? 1 : 2); r++) {
                bool valid = p.bounds.contains(coords[r], k.coords);
                const In* from = rows[r] + k.offset;
                if (A_VECTORS) {
                    auto words = load_or_zero<4>((const u32*)from, valid);
                    UNROLL_FOR (int e = 0; e < 4; e++) loaded[r][i / PER_WORD + e] = words.at[e];
                } else if (SCALARS) {
                    loaded[r][i] = valid ? load_bits(from) : 0;
                } else if (BF16X3) {
                    auto pair = load_or_zero<2>((const u32*)from, valid);
                    loaded[0][i] = pair.at[0], loaded[1][i] = pair.at[1];
                } else {
                    loaded[i % 2][i / 2] = valid ? *(const u32*)from : 0;
                }
            }
        }
    }

    // Its maximum over the warp bounds the magnitudes in the warp's f32 fragment.
    INLINE u32 magnitude_bound(const u32 (&bits)[16]) const { return max_magnitude(bits); }

    INLINE u32 word(int r, int i) const {
        if (BF16X3 || A_VECTORS) return loaded[r][i];
        if (SCALARS) return loaded[r][2 * i] | loaded[r][2 * i + 1] << 16;
        return r == 0 ? (loaded[0][i] & 0xffff) | loaded[1][i] << 16 : loaded[0][i] >> 16 | (loaded[1][i] & ~0xffffu);
    }
};
