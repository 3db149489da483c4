// The parameters, pipeline and instructions that the TMA convolution kernels share. params.rs fills the parameters in.
//
// The images have channels innermost and four more axes, in the planner's order. A box of pixels by 64 channels is one
// TMA copy, which leaves a row of 128 bytes for each pixel and zeros for padding. The taps of the last axis can share a
// copy, since a tap then only moves to later rows.
#pragma once

#include "conv/staging.h"
#include "tile/pipeline.h"
#include "tile/tma.h"

#ifndef ENTRY  // The planner defines this. The value here lets the file parse alone.
constexpr int THREADS = 384;
#endif

constexpr int AXES = 4, LAST = AXES - 1, ROW_BYTES = 128, MAX_STAGES = 8, CONSUMER_THREADS = 256;

struct Axis {
    Divisor boxes, box_len, phases, dilation, taps;
    i32 side, input_len, output_len, stride, pad;
    u32 tap_stride, output_stride;
    u32 unused;
};

struct Params {
    TensorMap input, other;  // The image that the filter slides over, and the weights or a wgrad's dy.
    TensorMap output;        // If STORES_BOXES.
    Destination to;
    f32* partials;  // Null unless K is split.
    Axis axes[AXES];
    Divisor channel_tiles, chunks, splits;
    Divisor column_tiles;                 // Of a wgrad.
    u32 items, inputs;                    // The latter counts channels.
    u32 run, tap_bytes;                   // The taps that share a copy, and how far apart they are in it.
    u32 rows, consumers;                  // A box's pixels, and the consumers that share a tile.
    u32 stages[2], stage_bytes[2];        // Of the input, and of the other operand.
    u32 input_bytes, partial_elements;    // Of one copy, and of one split.
    u32 weight_strides[2], masks, boxes;  // See wgrad.hip.
    u32 inner_rows;                       // A box's pixels for each of the last axis.
    u32 unused[13];
};

// A place in a ring of stages.
struct Cursor {
    u32 stage = 0, phase = 0;

    INLINE void advance(u32 stages) {
        if (++stage == stages) stage = 0, phase ^= 1;
    }
    INLINE void skip(u32 steps, u32 stages) { stage += steps, phase ^= stage / stages & 1, stage %= stages; }
};

struct Ring {
    Mbarrier full[MAX_STAGES], empty[MAX_STAGES];

    INLINE void init(u32 consumer_warps) {
        if (threadIdx.x < MAX_STAGES) full[threadIdx.x].init(1), empty[threadIdx.x].init(consumer_warps);
    }

    // Waits until the stage is free, and gives the barrier for copies of this many bytes.
    INLINE Mbarrier& acquire(Cursor at, u32 bytes) {
        empty[at.stage].wait(at.phase ^ 1);
        arrive_expecting(full[at.stage], bytes);
        return full[at.stage];
    }

    INLINE void release(u32 stage) {
        if (threadIdx.x % 32 == 0) empty[stage].arrive();
    }
};

#ifdef __CUDA_ARCH__
INLINE void tma_load_box(void* to, const TensorMap& map, u32 channel, const i32 (&at)[AXES], Mbarrier& barrier) {
    asm volatile(
        "cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2, {%3, %4, %5, %6, %7}], "
        "[%0];" ::"r"(barrier.address()),
        "r"(shared_address(to)), "l"(&map), "r"(channel), "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3])
        : "memory");
}

// Starts a group that copies the box, less what lies beyond the tensor.
INLINE void tma_store_box(const TensorMap& map, u32 channel, const i32 (&at)[AXES], const void* from) {
    asm volatile(
        "cp.async.bulk.tensor.5d.global.shared::cta.bulk_group [%0, {%2, %3, %4, %5, %6}], [%1]; "
        "cp.async.bulk.commit_group;" ::"l"(&map),
        "r"(shared_address(from)), "r"(channel), "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3])
        : "memory");
}

// `acc += A * B` for 16 of K, from any rows of swizzled boxes. An MN-major B has its boxes `leading` bytes apart.
template <bool A_MN_MAJOR, bool B_MN_MAJOR, class In, int N>
INLINE void wgmma_boxes(f32 (&acc)[N], const In* a, const In* b, u32 leading) {
#ifdef WGMMA
    auto descriptor = [](const In* first, u32 leading) {
        constexpr u32 SWIZZLE_128 = 1 << 30, STRIDE_OFFSET = 1024 / 16;
        u64 both;
        asm("mov.b64 %0, {%1, %2};"
            : "=l"(both)
            : "r"(descriptor_address(first) | leading << 12), "n"(SWIZZLE_128 | STRIDE_OFFSET));
        return both;
    };
    asm volatile(WGMMA : WGMMA_ACCS : "l"(descriptor(a, 16)), "l"(descriptor(b, leading)), "r"(1));
#endif
}
#endif

// Starts `product(k)` for every 16 of K, and calls `release` once the stage before has been read. The compiler ends a
// group of wgmmas at each branch, so a wait after the loop would drain them all.
template <class Product, class Release>
INLINE void multiply_stage(Accumulators& acc, u32 len, Product product, Release release) {
    fence_accumulators(acc);
    wgmma_fence();
    u32 k = len > 48 ? 64 : 16;
    if (len > 48) {
        UNROLL_FOR (int step = 0; step < 64; step += 16) product(step);
        wgmma_commit(), wgmma_wait_all_but_last();
    } else {
        product(0);
        wgmma_commit(), wgmma_wait_all_but_last();
    }
    release();
    NO_UNROLL_FOR (; k < len; k += 16) wgmma_fence(), product(k), wgmma_commit();
}

// The last warpgroup loads, and the others multiply. The barriers must have been initialised.
template <class Producer, class Consumer>
INLINE void run_roles(const Params& p, Producer producer, Consumer consumer) {
    if (threadIdx.x == CONSUMER_THREADS) prefetch_tensor_map(p.input), prefetch_tensor_map(p.other);
    fence_proxy_async();
    __syncthreads();
    u32 warpgroup = warp_shuffle(threadIdx.x / 128, 0);  // Tells the compiler that it is warp-uniform.
    if (warpgroup == 2) {
        setmaxnreg_dec<40>();
        producer();
    } else {
        setmaxnreg_inc<232>();
        consumer(warpgroup);
    }
}
