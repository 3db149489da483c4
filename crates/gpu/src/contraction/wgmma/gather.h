// The matrix units' A, gathered from global memory straight into registers. Any layout works.
#pragma once

struct Patches {
    INLINE void init() {}
    INLINE void fill(const Params&, u32) {}
};

// A thread's 8 words of each of its two rows of A. They stay as loaded until they are needed, so that no load is waited
// for.
struct Gather {
    static constexpr int ELEMENTS = 8 * PER_WORD;
    const In* rows[2];
    u32 places[2];
    u32 held[2][A_ACCESS == Access::Single ? ELEMENTS : 8];

    INLINE void begin(const Params& p, const Tile<u32>& tile) {
        UNROLL_FOR (int r = 0; r < 2; r++) {
            u32 row = tile.row + own_row(r);
            Point at = p.rows.locate(row < (u32)p.rows.size ? row : 0);
            rows[r] = p.a + tile.start(p, A) + at.offset[A];
            places[r] = p.place_start + place_of(at);
        }
    }

    INLINE void fetch(const Params& p, Patches&, const Entry* table) {
        table += threadIdx.x % 4 * ELEMENTS / 2;
        UNROLL_FOR (int n = 0; n < ELEMENTS; n += A_ACCESS == Access::Vectors ? ELEMENTS / 2 : 1) {
            Entry entry = table[n / (ELEMENTS / 2) * (DEPTH / 2) + n % (ELEMENTS / 2)];
            UNROLL_FOR (int r = 0; r < (A_ACCESS == Access::RowPairs ? 1 : 2); r++) {
                bool inside = is_inside(p, places[r], entry.place);
                const In* from = rows[r] + entry.offset;
                if (A_ACCESS == Access::Vectors) {
                    auto words = load_or_zero<4>((const u32*)from, inside);
                    UNROLL_FOR (int e = 0; e < 4; e++) held[r][n / PER_WORD + e] = words.at[e];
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

    // Between them, the lanes of a warp have the greatest magnitude in its f32 fragment.
    INLINE u32 bound(const u32 (&bits)[16]) const { return max_magnitude(bits); }

    INLINE u32 word(int r, int n) const {
        if (SPLITS || A_ACCESS == Access::Vectors) return held[r][n];
        if (A_ACCESS == Access::Single) return held[r][2 * n] | held[r][2 * n + 1] << 16;
        return r == 0 ? (held[0][n] & 0xffff) | held[1][n] << 16 : held[0][n] >> 16 | (held[1][n] & ~0xffffu);
    }
};
