// Recomputes the elements of dx that an implicit GEMM made NaN by multiplying a weight that is not finite with the
// zeros around dy.
//
// An item is a slice of one channel of dx. Such a weight also shows in an interior pixel of its channel and phase,
// which is never recomputed. Along a dimension that has no interior, each tap has a probe where it meets dy. With
// finite data the kernel reads only those probes, and its time is one load's latency.

#include "tile/epilogue.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
typedef f16 T;
typedef f32 Acc;
constexpr int THREADS = 256, ITEMS = 4;  // ITEMS: per block.
#endif

// Width, height or depth. Pixel `o` of dy and tap `t` belong to element `o * stride + t * dilation - pad`.
struct Dimension {
    Divisor len, stride, taps, probes;
    u64 pixels, dilation, pad, has_interior, first_probe;
    u64 dx_stride, dy_stride, w_stride;
};

struct Params {
    const T *dy, *w, *old;
    T* dx;
    f64 alpha, beta;
    u64 items, probes;  // `probes`: per channel. 0 if a tap meets only padding.
    Divisor channels, group_inputs, group_outputs;
    Dimension dims[3];
    u64 dx_image_stride, dy_image_stride, dx_channel_stride, dy_channel_stride, w_input_stride, w_output_stride;
    u64 elements, slice_len, taps;  // Of a channel.
    u64 all_read_a_tap;
};

// Later taps of a larger filter count as infinite. Elements beyond the list's end are recomputed as they are found.
constexpr u32 CLASSIFIED_TAPS = 1024, LIST_LEN = 2048;

INLINE bool is_finite(T value) { return fabs(widen(value)) < infinity(); }
INLINE bool is_nan(T value) { return widen(value) != widen(value); }

// What a tap of an element of dx meets.
enum class Meets { Pixel, Padding, Nothing };

struct Element {
    u64 at[3], image, offset = 0;

    INLINE Element(const Params& p, u64 index) : image(index) {
        UNROLL_FOR (int d = 0; d < 3; d++) at[d] = p.dims[d].len.divmod(image), offset += at[d] * p.dims[d].dx_stride;
        offset += image * p.dx_image_stride;
    }

    INLINE Meets meets(const Params& p, u64 tap, u64& dy_offset) const {
        bool is_inside = true;
        dy_offset = image * p.dy_image_stride;
        NO_UNROLL_FOR (int d = 0; d < 3; d++) {
            const Dimension& dim = p.dims[d];
            i64 target = (d == 0 ? at[0] : d == 1 ? at[1] : at[2]) + dim.pad - dim.taps.divmod(tap) * dim.dilation;
            u64 pixel = target < 0 ? -target : target;
            if (dim.stride.divmod(pixel) != 0) return Meets::Nothing;
            is_inside &= target >= 0 && pixel < dim.pixels;
            dy_offset += pixel * dim.dy_stride;
        }
        return is_inside ? Meets::Pixel : Meets::Padding;
    }
};

struct Channel {
    const T *dy, *w;
    u64 offset;

    INLINE Channel(const Params& p, u64 channel) : offset(channel * p.dx_channel_stride) {
        u64 input = p.group_inputs.divmod(channel), first_output = channel * p.group_outputs.value;
        dy = p.dy + first_output * p.dy_channel_stride;
        w = p.w + first_output * p.w_output_stride + input * p.w_input_stride;
    }

    INLINE const T* weights(const Params& p, u64 tap) const {
        const T* first = w;
        NO_UNROLL_FOR (int d = 0; d < 3; d++) first += p.dims[d].taps.divmod(tap) * p.dims[d].w_stride;
        return first;
    }

    INLINE void recompute(const Params& p, const Element& element) const {
        f64 sum = 0;
        NO_UNROLL_FOR (u64 tap = 0, pixel; tap < p.taps && sum == sum; tap++) {
            if (element.meets(p, tap, pixel) != Meets::Pixel) continue;
            const T* weight = weights(p, tap);
#pragma unroll 8
            for (u64 k = 0; k < p.group_outputs.value; k++)
                sum += (f64)widen(weight[k * p.w_output_stride]) * widen(dy[pixel + k * p.dy_channel_stride]);
        }
        Acc result = sum;
        blend<1>(p.dx + offset + element.offset, p.old + offset + element.offset, &result, p.alpha, p.beta);
    }
};

// The whole block must call it.
INLINE void fix_up(const Params& p, u64 slice) {
    __shared__ bool has_non_finite[CLASSIFIED_TAPS], has_nan[CLASSIFIED_TAPS];
    __shared__ u64 list[LIST_LEN];
    __shared__ u32 listed;
    Channel channel(p, p.channels.divmod(slice));
    u32 classified = min_of<u64>(p.taps, CLASSIFIED_TAPS);
    __syncthreads();
    if (threadIdx.x == 0) listed = 0;
    NO_UNROLL_FOR (u32 tap = threadIdx.x / WAVE; tap < classified; tap += THREADS / WAVE) {
        const T* weights = channel.weights(p, tap);
        u32 non_finite = 0, nan = 0;
#pragma unroll 8
        for (u64 k = threadIdx.x % WAVE; k < p.group_outputs.value; k += WAVE) {
            T weight = weights[k * p.w_output_stride];
            non_finite |= !is_finite(weight), nan |= is_nan(weight);
        }
        non_finite = warp_sum<WAVE>(non_finite), nan = warp_sum<WAVE>(nan);
        if (threadIdx.x % WAVE == 0) has_non_finite[tap] = non_finite, has_nan[tap] = nan;
    }
    __syncthreads();
    bool all_finite = classified == p.taps, all_nan = all_finite;
    NO_UNROLL_FOR (u32 tap = 0; tap < classified; tap++) all_finite &= !has_non_finite[tap], all_nan &= has_nan[tap];
    if (all_finite || (all_nan && p.all_read_a_tap)) return;

    u64 end = min_of(p.elements, (slice + 1) * p.slice_len);
    NO_UNROLL_FOR (u64 index = slice * p.slice_len + threadIdx.x; index < end; index += THREADS) {
        Element element(p, index);
        bool is_wrong = false, reads_nan = false;
        NO_UNROLL_FOR (u64 tap = 0, pixel; tap < p.taps && !reads_nan; tap++) {
            if (tap < classified && !has_non_finite[tap]) continue;
            Meets meets = element.meets(p, tap, pixel);
            is_wrong |= meets == Meets::Padding;
            reads_nan = meets == Meets::Pixel && tap < classified && has_nan[tap];
        }
        if (!is_wrong || reads_nan || !is_nan(p.dx[channel.offset + element.offset])) continue;
        // Listed, the few wrong elements fill whole warps.
        if (u32 slot = atomicAdd(&listed, 1u); slot < LIST_LEN) list[slot] = index;
        else channel.recompute(p, element);
    }
    __syncthreads();
    NO_UNROLL_FOR (u32 i = threadIdx.x; i < min_of(listed, LIST_LEN); i += THREADS)
        channel.recompute(p, Element(p, list[i]));
}

INLINE u64 probe_offset(const Params& p, u64 probe) {
    u64 offset = 0;
    UNROLL_FOR (int d = 0; d < 3; d++) {
        const Dimension& dim = p.dims[d];
        u64 own = dim.probes.divmod(probe), at = own * dim.dilation - dim.pad;
        if ((i64)at < 0) {
            u64 before = -at - 1;
            at = dim.stride.value - 1 - dim.stride.divmod(before);
        }
        offset += (dim.has_interior ? dim.first_probe + own : at) * dim.dx_stride;
    }
    return offset;
}

// It finds its first probes while the convolution ends.
EAGER_KERNEL(p, 2) {
    FOR_EACH_BLOCK (block, (p.items + ITEMS - 1) / ITEMS) {
        u64 item = block * ITEMS + threadIdx.x % ITEMS, slice = item;
        const T* channel = p.dx + p.channels.divmod(slice) * p.dx_channel_stride;
        bool is_suspect = p.probes == 0;
        NO_UNROLL_FOR (u64 probe = threadIdx.x / ITEMS; probe < p.probes; probe += THREADS / ITEMS) {
            u64 offset = probe_offset(p, probe);
            griddep_wait();
            is_suspect |= !is_finite(channel[offset]);
        }
        griddep_wait();
        is_suspect &= item < p.items;
        if (!__syncthreads_or(is_suspect)) continue;
        NO_UNROLL_FOR (u32 i = 0; i < ITEMS; i++)
            if (__syncthreads_or(is_suspect && threadIdx.x % ITEMS == i)) fix_up(p, block * ITEMS + i);
    }
}
