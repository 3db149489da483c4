// A thread's part of the additive mask for one tile.
#pragma once

#include "attention/work.h"

class TileMask {
    // A half type is loaded ahead, while the dot products are computed. A lane takes one vector of each 16 x 16 block.
    static constexpr bool LOADS_AHEAD = HAS_MASK && MASK_WIDTH == 8 && RUN == 2;
    static constexpr int WIDTH = 16 / sizeof(Mask);
    Vector<u32, 4> blocks[LOADS_AHEAD ? SCORES / 8 : 1];

    static INLINE const Mask* start(const Attention& p, const Work& work) {
        return (const Mask*)p.mask.data + p.mask.offset(work.batch, work.query_head());
    }

    static INLINE bool has_pairs(const Attention& p, const Work& work) {
        // A warpgroup has 64 rows, even if the tile has fewer.
        return MASK_WIDTH > 1 && RUN == 2 && (KEY_ROWS ? work.row + max_of(ROWS, 64) : work.column + COLUMNS) <= p.keys;
    }

    // Whether the warp's part of the tile holds only these bits, as most of a padding mask's parts do.
    INLINE bool is_uniform(u32 bits) const {
        u32 differences = 0;
        UNROLL_FOR (int n = 0; n < SCORES / 2; n++) differences |= blocks[n / 4].at[n % 4] ^ bits * 0x10001;
#ifdef __CUDA_ARCH__
        return !__any_sync(~0u, differences);
#else
        return warp_sum<WAVE>(u32(differences != 0)) == 0;
#endif
    }

public:
    // Along the keys, whichever side the rows are.
    INLINE void load_ahead(const Attention& p, const Work& work) {
        if (!LOADS_AHEAD || !has_pairs(p, work)) return;
        i32 lane_row = threadIdx.x % 32 / 4;
        UNROLL_FOR (int n = 0; n < SCORES; n += 8) {
            i32 row = work.row + row_of(slot_of(n)) - lane_row, column = work.column + column_step(n);
            i32 query = min_of<i32>((KEY_ROWS ? column : row) + lane_row + threadIdx.x % 2 * 8, p.queries - 1);
            const Mask* from = start(p, work) + query * p.mask.strides[2] + (KEY_ROWS ? row : work.column);
            blocks[n / 8] = load<4>((const u32*)(from + threadIdx.x / 2 % 2 * 8 + (KEY_ROWS ? 0 : column_step(n))));
        }
    }

    // Scales the dot products and adds the mask. Where that is minus infinity, so is the score, whatever the product.
    INLINE void add_to(const Attention& p, const Work& work, Compute scale, Compute (&s)[SCORES]) const {
        auto add = [&](int n, Mask stored) {
            Compute term = (Compute)p.mask_sign * widen(stored);
            s[n] = term == -infinity() ? term : fma(s[n], scale, term);
        };
        if (LOADS_AHEAD && has_pairs(p, work)) {
            u32 first = shuffle(blocks[0].at[0], 0);
            if (is_uniform(first & 0xffff)) {
                Compute term = (Compute)p.mask_sign * widen(bit_cast<Vector<Mask, WIDTH>>(Vector<u32, 4>{first}).at[0]);
                if (term == -infinity()) {
                    UNROLL_FOR (int n = 0; n < SCORES; n++) s[n] = term;
                } else {
                    UNROLL_FOR (int n = 0; n < SCORES; n++) s[n] = fma(s[n], scale, term);
                }
                return;
            }
            UNROLL_FOR (int n = 0; n < SCORES; n += WIDTH) {
                auto terms = bit_cast<Vector<Mask, WIDTH>>(in_tile_order(transposed_in_quad(blocks[n / 8])));
                UNROLL_FOR (int e = 0; e < WIDTH; e++) add(n + e, terms.at[e]);
            }
            return;
        }
        const Mask* rows[THREAD_ROWS];
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++)
            rows[slot] =
                start(p, work) + min_of(work.row + row_of(slot), row_count(p) - 1) * p.mask.strides[KEY_ROWS ? 3 : 2];
        i32 first = work.column + thread_column();
        if (!LOADS_AHEAD && !KEY_ROWS && has_pairs(p, work)) {
            UNROLL_FOR (int n = 0; n < SCORES; n += 2) {
                auto pair = load<2>(rows[slot_of(n)] + first + column_step(n));
                add(n, pair.at[0]), add(n + 1, pair.at[1]);
            }
            return;
        }
        i64 stride = p.mask.strides[KEY_ROWS ? 2 : 3];
        UNROLL_FOR (int n = 0; n < SCORES; n++)
            add(n, rows[slot_of(n)][(u32)min_of(first + column_step(n), column_count(p) - 1) * stride]);
    }
};
