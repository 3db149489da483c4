// col2im as a gather: each thread adds up the products of dy and the weights that belong to one pixel of dx,
// in REPEATS images or channels, which share the index arithmetic. Memory-bound.

#include "tile/epilogue.h"

#ifndef ENTRY               // The planner defines these. The values here let the file parse alone.
typedef f32 T, Acc, Total;  // The types of dx, the products and their sum (f64 if it has many terms).
constexpr int THREADS = 256, RANK = 2, REPEATS = 8;
constexpr bool CHANNELS_LAST = false;
#endif

// One spatial dimension. Pixel `o` of dy and tap `t` belong to element `i` where o * stride + t * dilation = i + pad.
struct Dimension {
    Divisor len, gcd, stride, dilation;  // The last two are divided by their gcd.
    u32 pad, pixels, taps, inverse;      // `inverse` * dilation = 1, modulo the stride.
    i64 dx_stride, pixel_stride, tap_stride;
};

struct Params {
    const Acc* products;
    T* dx;
    f64 alpha, beta;
    Dimension dims[3];  // Innermost first.
    Divisor channels, group_channels;
    i64 dx_image_stride, dx_channel_stride, image_stride, group_stride, channel_stride;
    u64 count;
    // The thread's images or channels are `repeat_step` apart, and the strides are those of one such step.
    u32 repeats_images, repeat_len, repeat_step, repeat_stride;
    i64 dx_repeat_stride;
};

// The offsets of the products for one coordinate of dx, which form an arithmetic progression.
struct Terms {
    i32 start = 0, step = 0, count = 1;

    Terms() = default;

    INLINE Terms(const Dimension& dim, u32 i) {
        u32 target = i + dim.pad, stride = dim.stride.value, dilation = dim.dilation.value;
        bool has_any = dim.gcd.divmod(target) == 0;
        u64 multiple = (u64)target * dim.inverse;
        u32 tap = dim.stride.divmod(multiple);
        has_any &= tap < dim.taps && (u64)tap * dilation <= target;
        // Each further tap is `stride` later, and its pixel `dilation` earlier.
        u32 pixel = dim.stride.divide_small(target - tap * dilation);
        u32 first = pixel < dim.pixels ? 0 : dim.dilation.divide_small(pixel - dim.pixels) + 1;
        u32 last = min_of(dim.dilation.divide_small(pixel), dim.stride.divide_small(dim.taps - 1 - tap));
        count = has_any ? last + 1 - first : 0;
        step = stride * (u32)dim.tap_stride - dilation * (u32)dim.pixel_stride;
        start = pixel * (u32)dim.pixel_stride + tap * (u32)dim.tap_stride + first * step;
    }
};

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.count + THREADS - 1) / THREADS) {
        u32 index = block * THREADS + threadIdx.x;
        if (index >= p.count) continue;
        u32 channel = CHANNELS_LAST ? p.channels.divmod(index) : 0;
        Terms terms[3];
        T* to = p.dx;
        UNROLL_FOR (int dim = 0; dim < RANK; dim++) {
            u32 i = p.dims[dim].len.divmod(index);
            terms[dim] = Terms(p.dims[dim], i);
            to += i * p.dims[dim].dx_stride;
        }
        if (!CHANNELS_LAST) channel = p.channels.divmod(index);
        to += index * p.dx_image_stride + channel * p.dx_channel_stride;
        u32 group = channel, in_group = p.group_channels.divmod(group);
        u32 start = index * (u32)p.image_stride + group * (u32)p.group_stride + in_group * (u32)p.channel_stride;
        start += terms[0].start + (u32)terms[1].start + terms[2].start;

        u32 first = p.repeats_images ? index : channel;
        auto exists = [&](int i) { return first + i * p.repeat_step < p.repeat_len; };

        constexpr int BATCH = REPEATS > 1 ? 1 : 4;
        Total sums[REPEATS] = {};
        NO_UNROLL_FOR (i32 z = 0; z < terms[2].count; z++) {
#pragma unroll(REPEATS > 1 ? 1 : 2)
            for (i32 y = 0; y < terms[1].count; y++) {
                u32 row = start + z * (u32)terms[2].step + y * (u32)terms[1].step, step = terms[0].step;
                NO_UNROLL_FOR (i32 x = 0; x < terms[0].count; x += BATCH) {
                    UNROLL_FOR (int i = 0; i < REPEATS * BATCH; i++) {
                        const Acc* from = p.products + (row + (x + i % BATCH) * step + i / BATCH * p.repeat_stride);
                        sums[i / BATCH] +=
                            load_or_zero<1>(from, exists(i / BATCH) && x + i % BATCH < terms[0].count).at[0];
                    }
                }
            }
        }
        UNROLL_FOR (int i = 0; i < REPEATS; i++, to += p.dx_repeat_stride) {
            Acc result = p.alpha != 0 ? sums[i] : 0;
            if (exists(i)) blend<1>(to, to, &result, p.alpha, p.beta);
        }
    }
}
