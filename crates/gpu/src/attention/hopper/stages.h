// What the Hopper kernel's warps share: its parameters, its rings in shared memory, and the order of a block's tiles.
#pragma once

#include "attention/non_finite.h"
#include "attention/work.h"
#include "tile/pipeline.h"
#include "tile/wgmma_swizzled.h"

#ifndef ENTRY  // The planner defines these. The values here let the files parse alone.
constexpr int ROW_STAGES = 2, SHARED_BYTES = 200 << 10;
constexpr bool OVERLAPS = true;  // Whether a tile's dot products start together with the last one's sums.
constexpr bool LAZY = false;     // Whether lazy_softmax.h finds them.
#endif

// Where shared memory has no room for 64 rows, the last ones of a wgmma read what follows, and are never stored.
constexpr int CONSUMERS = (ROWS + 63) / 64;

// Whether a consumer finds a tile's weights while the last one's sums still run. More than two lack the registers.
constexpr bool WEIGHS_AHEAD = OVERLAPS && CONSUMERS <= 2;

// The operand whose stage is free first, and which is loaded and multiplied first.
constexpr int LEADING = WEIGHS_0;

// The shuffle tells the compiler that it is uniform, so that descriptors and counters can be in uniform registers.
INLINE u32 warpgroup() { return warp_shuffle(threadIdx.x / 128, 0); }

// f32 comes as three bf16 parts, from split.hip. They follow each other along the batch.
constexpr int PARTS = sizeof(T) == 4 ? 3 : 1;
typedef Conditional<PARTS == 3, bf16, T> Half;

struct Params {
    TensorMap rows[2], columns[2];
    Attention attention;
    u32 batch, pairs, zero, padding[9];
};

template <int WHICH>
constexpr bool WEIGHS = WHICH ? WEIGHS_1 : WEIGHS_0;

// An array that may be empty, and then takes next to no room.
template <class Element, int COUNT>
struct Array {
    Element elements[COUNT];
    INLINE Element& operator[](u32 at) { return elements[at]; }
};
template <class Element>
struct Array<Element, 0> {
    INLINE Element& operator[](u32) { return *(Element*)this; }
};

template <int WHICH>
struct ColumnStages {
    Array<NonFinite<WHICH>, WEIGHS<WHICH> * STAGES> removed;
    bool has_removed[STAGES];
    Pipeline<STAGES> pipeline;
    // A tile that must be searched for infinities and NaNs is announced here, and in the pipeline after that.
    Mbarrier unsearched[STAGES];
};

struct Shared {
    SwizzledTile<Half, ROWS, SIZE_0> rows_0[ROW_STAGES][PARTS];
    SwizzledTile<Half, COLUMNS, SIZE_0> columns_0[STAGES][PARTS];
    SwizzledTile<Half, COLUMNS, SIZE_1> columns_1[STAGES][PARTS];
    Array<SwizzledTile<Half, ROWS, SIZE_1>[PARTS], WEIGHS_0 * ROW_STAGES> rows_1;
    alignas(16) Array<QueryTerms[COLUMNS], KEY_ROWS * STAGES> terms;  // They come with operand 0.
    ColumnStages<0> stages_0;
    ColumnStages<1> stages_1;
    Pipeline<ROW_STAGES> row_pipeline;

    template <int WHICH>
    INLINE auto& rows() {
        return either<WHICH>(rows_0, rows_1);
    }
    template <int WHICH>
    INLINE auto& columns() {
        return either<WHICH>(columns_0, columns_1);
    }
    template <int WHICH>
    INLINE auto& stages() {
        return either<WHICH>(stages_0, stages_1);
    }
};

// Counts through a block's work items and their tiles. Under a causal mask blocks take the items in pairs, a long one
// and a short one, which evens out their work and keeps a head's K and V in L2.
struct Cursor {
    Work work;
    u32 item = 0, step = 0;
    bool is_first = true;

    static INLINE u32 index_of(const Params& p, u32 item) {
        return (blockIdx.x + (item >> p.pairs) * gridDim.x << p.pairs) + (item & p.pairs);
    }
    static INLINE Work work_of(const Params& p, u32 item) { return Work(p.attention, index_of(p, item), true); }

    INLINE Cursor(const Params& p) : work(work_of(p, 0)) {}

    // These return false at the end.
    INLINE bool next_item(const Params& p) {
        work = work_of(p, ++item);
        return index_of(p, item) < (u32)p.attention.tiles;
    }

    INLINE bool next_tile(const Params& p) {
        step++, is_first = work.is_last(p.attention);
        return is_first ? next_item(p) : (work.advance(), true);
    }
};
