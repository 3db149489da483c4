// A work item: ROWS rows of one head, which walk the other side in tiles of COLUMNS, so that scores never leave the
// chip.
//
// Each side has two operands: Q and dO, or K and V. Operands 0 give the scores, and operands 1 give dP.
//
//   Launch   Rows     WEIGHS_0: result 0   WEIGHS_1: result 1
//   forward  queries                       O = P V
//   dQ       queries  dQ = dS K
//   dK, dV   keys     dK = dS' Q           dV = P' dO
//
// The backward pass computes the scores twice, and in return needs no atomic sums and gives the same bits every run.
// With SPLIT, a forward item takes only a part of the keys, and combine.hip finishes the rows.
#pragma once

#include "attention/layout.h"

INLINE i32 row_count(const Attention& p) { return KEY_ROWS ? p.keys : p.queries; }
INLINE i32 column_count(const Attention& p) { return KEY_ROWS ? p.queries : p.keys; }

// It has at least one tile, even if its rows see none of that.
struct Work {
    Count batch, head;
    i32 split, row, first_column, end_column;
    // The current tile: a head of the other side, and a position in it.
    Count column_head;
    i32 column;

    Work() = default;

    // Under a causal mask the first keys and the last queries take longest. Those come first, or if `alternates` in
    // turn with the shortest.
    INLINE Work(const Attention& p, Count index, bool alternates = false) : batch(index) {
        split = SPLIT ? p.splits.divmod(batch) : 0;
        i32 tile = p.row_tiles.divmod(batch), last = p.row_tiles.value - 1, diagonal = p.diagonal;
        // With an odd count, the middle tiles of two heads make a pair.
        if (alternates && (batch & ~last & 1)) tile = last - tile;
        if (alternates) tile = tile % 2 ? last - tile / 2 : tile / 2;
        head = p.row_heads.divmod(batch);
        row = (KEY_ROWS ? tile : last - tile) * ROWS;
        first_column = KEY_ROWS ? max_of(min_of(row - diagonal, p.queries - 1), 0) / 16 * 16 : 0;
        end_column = KEY_ROWS ? p.queries : min_of(min_of(row + ROWS, p.queries) - 1 + diagonal, p.keys - 1) + 1;
        if (SPLIT)
            first_column = split * p.split_keys, end_column = min_of<i64>(end_column, first_column + p.split_keys);
        column_head = KEY_ROWS ? head * (Count)p.group.value : head, column = first_column;
        if (!KEY_ROWS) p.group.divmod(column_head);
    }

    INLINE bool is_last(const Attention& p) const {
        return column + COLUMNS >= end_column && (!KEY_ROWS || column_head + 1 == (head + 1) * (Count)p.group.value);
    }

    INLINE void advance() {
        column += COLUMNS;
        if (KEY_ROWS && column >= end_column) column = first_column, column_head++;
    }

    INLINE i32 end_row(const Attention& p) const { return min_of(row + ROWS, row_count(p)); }

    INLINE Matrix own(const Attention& p, const Strided& of, int which) const {
        return of.matrix(batch, head, row, end_row(p), p.sizes[which]);
    }

    INLINE Count query_head() const { return KEY_ROWS ? column_head : head; }
    INLINE u64 head_in_batch(const Attention& p) const { return batch * p.heads + query_head(); }
    INLINE const QueryTerms* terms(const Attention& p) const {
        return p.terms + head_in_batch(p) * p.terms_pitch + (KEY_ROWS ? column : row);
    }

    INLINE bool crosses_diagonal(const Attention& p) const {
        i32 last_key = min_of(KEY_ROWS ? row + ROWS : column + COLUMNS, p.keys) - 1;
        return last_key - (KEY_ROWS ? column : row) > (i32)p.diagonal;
    }

    // Whether a row may be masked from a column of the tile.
    INLINE bool hides(const Attention& p) const { return HAS_MASK || crosses_diagonal(p); }

    // Whether `hide` has anything to do. Rows beyond the last are never stored, so only an amax minds them.
    INLINE bool is_edge(const Attention& p) const {
        return crosses_diagonal(p) || column + COLUMNS > column_count(p) || (HAS_AMAX && row + ROWS > row_count(p));
    }

    // Overwrites what lies beyond the diagonal or the last column.
    INLINE void hide(const Attention& p, Compute (&values)[SCORES], Compute with) const {
        i32 first[THREAD_ROWS], end[THREAD_ROWS], start = column + thread_column(), diagonal = p.diagonal;
        UNROLL_FOR (int slot = 0; slot < THREAD_ROWS; slot++) {
            i32 own = min_of(row + row_of(slot), row_count(p) - 1);
            first[slot] = max_of(own - diagonal, 0) - start;
            end[slot] = (KEY_ROWS ? p.queries : max_of(min_of(own + diagonal, p.keys - 1) + 1, 0)) - start;
            if (HAS_AMAX && own < row + row_of(slot)) end[slot] = 0;
        }
        UNROLL_FOR (int n = 0; n < SCORES; n++)
            if (column_step(n) >= end[slot_of(n)] || (KEY_ROWS && column_step(n) < first[slot_of(n)])) values[n] = with;
    }
};
