// The producer warpgroup. One thread loads the rows and one the columns, and two warps search tiles as non_finite.h
// says.
#pragma once

#include "attention/hopper/stages.h"

constexpr int SEARCHERS = 64, SEARCH_BARRIER = 1;

template <class Tile>
INLINE void load_parts(const Params& p, Mbarrier& barrier, Tile (&to)[PARTS], const TensorMap& map, i32 row, u32 head,
                       u32 batch) {
    UNROLL_FOR (int part = 0; part < PARTS; part++) to[part].load(map, row, head, batch + part * p.batch, barrier);
}

INLINE void load_rows(const Params& p, Shared& shared) {
    Cursor at(p);
    do {
        u32 stage = at.item % ROW_STAGES;
        Mbarrier& barrier = shared.row_pipeline.full[stage];
        shared.row_pipeline.producer_acquire(at.item);
        arrive_expecting(barrier, sizeof shared.rows_0[0] + WEIGHS_0 * sizeof shared.rows_1[0]);
        load_parts(p, barrier, shared.rows_0[stage], p.rows[0], at.work.row, at.work.head, at.work.batch);
        if (WEIGHS_0) load_parts(p, barrier, shared.rows_1[stage], p.rows[1], at.work.row, at.work.head, at.work.batch);
    } while (at.next_item(p));
}

template <int WHICH>
INLINE void load_tile(const Params& p, Shared& shared, const Cursor& at) {
    constexpr u32 TERMS_BYTES = KEY_ROWS && WHICH == 0 ? COLUMNS * sizeof(QueryTerms) : 0;
    auto& stages = shared.stages<WHICH>();
    u32 stage = at.step % STAGES;
    auto& tile = shared.columns<WHICH>()[stage];
    Mbarrier& barrier = (WEIGHS<WHICH> && at.work.hides(p.attention) ? stages.unsearched : stages.pipeline.full)[stage];
    stages.pipeline.producer_acquire(at.step);
    if (TERMS_BYTES)
        tma_load(shared.terms[stage], at.work.terms(p.attention), TERMS_BYTES, stages.pipeline.full[stage]);
    arrive_expecting(barrier, sizeof tile);
    load_parts(p, barrier, tile, p.columns[WHICH], at.work.column, at.work.column_head, at.work.batch);
}

INLINE void load_columns(const Params& p, Shared& shared) {
    Cursor at(p);
    do load_tile<LEADING>(p, shared, at), load_tile<1 - LEADING>(p, shared, at);
    while (at.next_tile(p));
}

// The first part of an f32 has all of an infinity or NaN.
template <int WHICH>
INLINE void search_tile(Shared& shared, u32 stage, u32 phase) {
    auto& stages = shared.stages<WHICH>();
    auto at = [&](u32 row, u32 column) { return shared.columns<WHICH>()[stage][0].at(row, column); };
    u32 thread = threadIdx.x % SEARCHERS;
    stages.unsearched[stage].wait(phase);
    bool has_any = warpgroup_sync_or<SEARCHERS>(SEARCH_BARRIER, NonFinite<WHICH>::template find<SEARCHERS>(thread, at));
    if (has_any) {
        stages.removed[stage].template remove<SEARCHERS>(thread, at);
        fence_proxy_async();
        warpgroup_sync<SEARCHERS>(SEARCH_BARRIER);
    }
    if (thread == 0) stages.has_removed[stage] = has_any, stages.pipeline.full[stage].arrive();
}

INLINE void search_columns(const Params& p, Shared& shared) {
    if (!HAS_MASK && p.attention.diagonal >= p.attention.keys) return;
    Cursor at(p);
    u32 phases = 0;  // A bit for each stage.
    do {
        if (!at.work.hides(p.attention)) continue;
        u32 stage = at.step % STAGES;
        if constexpr (WEIGHS_1) search_tile<1>(shared, stage, phases >> stage);
        if constexpr (WEIGHS_0) search_tile<0>(shared, stage, phases >> stage);
        phases ^= 1 << stage;
    } while (at.next_tile(p));
}

INLINE void producer(const Params& p, Shared& shared, u32 thread) {
    if (thread >= SEARCHERS) search_columns(p, shared);
    else if (thread == 32) load_rows(p, shared);
    else if (thread == 0) load_columns(p, shared);
}
