// Flash attention on Hopper, forward and backward: a persistent, warp-specialised kernel over the work items of work.h.
//
// TMA fills rings of rows and of columns in shared memory, and each consumer warpgroup multiplies 64 rows with wgmma.
// The tensor cores bound the speed, or with small heads the exponentials, and in decoding memory. So one warpgroup
// finds its weights while another multiplies, and with WEIGHS_AHEAD also while it multiplies the last tile's weights
// itself.

#include "attention/hopper/producer.h"
#include "attention/hopper/products.h"

// Without the warp_sync after the stores, ptxas takes these loops to be divergent and keeps nothing in uniform
// registers.
INLINE void consume_in_order(const Params& p, Products& products, Weights& weights, Results& results, Totals& totals) {
    Cursor at(p);
    do {
        if (at.is_first) weights.start(p.attention, at.work);
        weights.mask.load_ahead(p.attention, at.work), products.await_tile(at), products.start_dots(at),
            wgmma_wait_all();
        products.weigh(p, at, weights);
        results.prepare(weights, totals);
        bool hides = at.work.hides(p.attention);
        if constexpr (PARTS == 1) {
            products.pack(), products.start_sums(at.step, hides, results), products.finish_sums(at.step, results);
        } else {
            if constexpr (WEIGHS_1) products.add_parts<1>(at.step, hides, results);
            if constexpr (WEIGHS_0) products.add_parts<0>(at.step, hides, results);
        }
        if (at.work.is_last(p.attention))
            results.finish(p.attention, at.work, weights, weights.softmax, totals), warp_sync();
    } while (at.next_tile(p));
}

// Ping-pong scheduling: the consumers take turns to issue their products, so that one's softmax meets the other's
// wgmma. Only with a lazy softmax do they not fall into that order by themselves.
struct PingPong {
    static constexpr bool IS_ON = LAZY && CONSUMERS > 1;
    static constexpr int FIRST_BARRIER = SEARCH_BARRIER + 1;
    const u32 own = warpgroup();

    INLINE void wait() const {
        if (IS_ON) warpgroup_sync<256>(FIRST_BARRIER + own);
    }
    INLINE void pass() const {
        if (IS_ON) warpgroup_arrive<256>(FIRST_BARRIER + (own + 1) % CONSUMERS);
    }
};

// The sums lag one tile behind the dot products, also from one work item to the next.
INLINE void consume_overlapped(const Params& p, Products& products, Weights& weights, Results& results,
                               Totals& totals) {
    Cursor at(p);
    weights.start(p.attention, at.work);
    weights.mask.load_ahead(p.attention, at.work), products.await_tile(at), products.start_dots(at), wgmma_wait_all();
    products.weigh(p, at, weights), products.pack();
    bool hides = at.work.hides(p.attention);
    Work done = at.work;
    PingPong turn;
    if (turn.own == CONSUMERS - 1) turn.pass();
    for (; at.next_tile(p); done = at.work) {
        OnlineSoftmax earlier = weights.softmax;
        if (at.is_first) weights.start(p.attention, at.work);
        weights.mask.load_ahead(p.attention, at.work), products.await_tile(at);
        turn.wait(), products.start_dots(at);
        if (products.needs_correction) results.prepare(weights, totals);
        products.start_sums(at.step - 1, hides, results), turn.pass();
        if constexpr (WEIGHS_AHEAD) {
            wgmma_wait_all_but_last(), products.weigh(p, at, weights), products.finish_sums(at.step - 1, results);
        } else {
            products.finish_sums(at.step - 1, results), products.weigh(p, at, weights);
        }
        products.pack();
        hides = at.work.hides(p.attention);
        if (at.is_first) results.finish(p.attention, done, weights, earlier, totals), warp_sync();
    }
    if (turn.own == 0) turn.wait();
    if (products.needs_correction) results.prepare(weights, totals);
    products.start_sums(at.step - 1, hides, results), products.finish_sums(at.step - 1, results);
    results.finish(p.attention, done, weights, weights.softmax, totals);
}

TMA_KERNEL(p, 1) {
    DYNAMIC_SHARED(memory);
    Shared& shared = *(Shared*)memory;
    static_assert(OFFSET_OF(Shared, row_pipeline) + sizeof shared.row_pipeline <= SHARED_BYTES,
                  "the launch gives enough");
    shared.row_pipeline.init(1, 4 * CONSUMERS);
    shared.stages_0.pipeline.init(1, 4 * CONSUMERS), shared.stages_1.pipeline.init(1, 4 * CONSUMERS);
    if (threadIdx.x < STAGES)
        shared.stages_0.unsearched[threadIdx.x].init(1), shared.stages_1.unsearched[threadIdx.x].init(1);
    if (threadIdx.x / 4 == 8) prefetch_tensor_map((threadIdx.x & 2 ? p.rows : p.columns)[threadIdx.x % 2]);
    fence_proxy_async();
    __syncthreads();
    griddep_wait(), griddep_launch_dependents();
    static_assert(CONSUMERS <= 4, "the registers below add up");
    if (warpgroup() >= CONSUMERS) {
        if constexpr (CONSUMERS > 1) setmaxnreg_dec<CONSUMERS == 2 ? 40 : 32>();
        producer(p, shared, threadIdx.x % 128);
    } else {
        if constexpr (CONSUMERS > 1) setmaxnreg_inc<CONSUMERS == 2 ? 232 : CONSUMERS == 3 ? 160 : 112>();
        Products products(p, shared);
        Weights weights(p.attention);
        Results results;
        Totals totals;
        if constexpr (OVERLAPS) consume_overlapped(p, products, weights, results, totals);
        else consume_in_order(p, products, weights, results, totals);
    }
}
