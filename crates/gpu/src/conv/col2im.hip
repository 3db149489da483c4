// Each element of dx adds up the products of the pixels of dy and the taps that meet it. Memory bounds it.

#include "tile/common.h"
#include "tile/epilogue.h"

// One spatial dimension. Pixel `o` and tap `t` meet element `i` where o * stride + t * dilation = i + pad. The stride
// and the dilation are given without their greatest common divisor.
struct Side {
    Divisor len, common, stride, dilation;
    u32 pad, pixels, taps;
    // Of the dilation, modulo the stride.
    u32 inverse;
    i64 dx_stride, pixel_stride, tap_stride;
};

struct Params {
    const Sum* products;
    T* dx;
    f64 alpha, beta;
    // Innermost first.
    Side sides[3];
    Divisor channels, group_channels;
    i64 dx_image_stride, dx_channel_stride, image_stride, group_stride, channel_stride;
    u64 count;
};

// The products that one coordinate of dx takes.
struct Run {
    i32 start = 0, step = 0, count = 1;

    Run() = default;

    INLINE Run(const Side& side, u32 i) {
        u32 place = i + side.pad, stride = side.stride.value, dilation = side.dilation.value;
        bool is_met = side.common.divmod(place) == 0;
        u64 multiple = (u64)place * side.inverse;
        u32 tap = side.stride.divmod(multiple);
        is_met &= tap < side.taps && (u64)tap * dilation <= place;
        // Each further tap is `stride` later, and its pixel `dilation` earlier.
        u32 pixel = side.stride.divide_small(place - tap * dilation);
        u32 first = pixel < side.pixels ? 0 : side.dilation.divide_small(pixel - side.pixels) + 1;
        u32 last = min_of(side.dilation.divide_small(pixel), side.stride.divide_small(side.taps - 1 - tap));
        count = is_met ? last + 1 - first : 0;
        step = stride * (u32)side.tap_stride - dilation * (u32)side.pixel_stride;
        start = pixel * (u32)side.pixel_stride + tap * (u32)side.tap_stride + first * step;
    }
};

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.count + THREADS - 1) / THREADS) {
        u32 index = block * THREADS + threadIdx.x;
        if (index >= p.count) continue;
        u32 channel = CHANNELS_LAST ? p.channels.divmod(index) : 0;
        Run runs[3];
        T* to = p.dx;
        UNROLL_FOR (int dim = 0; dim < RANK; dim++) {
            u32 i = p.sides[dim].len.divmod(index);
            runs[dim] = Run(p.sides[dim], i);
            to += i * p.sides[dim].dx_stride;
        }
        if (!CHANNELS_LAST) channel = p.channels.divmod(index);
        to += index * p.dx_image_stride + channel * p.dx_channel_stride;
        u32 group = channel, in_group = p.group_channels.divmod(group);
        u32 start = index * (u32)p.image_stride + group * (u32)p.group_stride + in_group * (u32)p.channel_stride;
        start += runs[0].start + (u32)runs[1].start + runs[2].start;

        Total sum = 0;
        NO_UNROLL_FOR (i32 z = 0; z < runs[2].count; z++) {
            _Pragma("unroll 2") for (i32 y = 0; y < runs[1].count; y++) {
                u32 row = start + z * (u32)runs[2].step + y * (u32)runs[1].step;
                NO_UNROLL_FOR (i32 x = 0; x < runs[0].count; x += 4) {
                    Sum terms[4];
                    UNROLL_FOR (int e = 0; e < 4; e++)
                        terms[e] =
                            load_or_zero<1>(p.products + (row + (x + e) * (u32)runs[0].step), x + e < runs[0].count)
                                .at[0];
                    sum += (terms[0] + terms[1]) + (terms[2] + terms[3]);
                }
            }
        }
        Compute result = p.alpha != 0 ? sum : 0;
        blend<1>(to, to, &result, p.alpha, p.beta);
    }
}
