// What the two pooling kernels share. A thread's piece of the output has LANES channels that lie side by side.
// Int is i32 where every offset and position fits it.
#pragma once

enum class Mode { Max, Average, AverageInclusive };
constexpr Mode MODE = Mode::MODE_NAME;

struct Extent {
    i64 window, pad, image, pooled, index_step;
    Divisor stride;

    INLINE Int start(Int at) const { return at * (Int)stride.value - (Int)pad; }
    INLINE Int first_held(Int at) const { return max_of<Int>(start(at), 0); }
    INLINE Int end_held(Int at) const { return min_of<Int>(start(at) + (Int)window, image); }
    INLINE bool is_empty(Int at) const { return first_held(at) >= end_held(at); }

    // The windows that start at or before a position of the padded image, counted from one stride earlier.
    INLINE Int windows(Int reach) const {
        Unsigned count = max_of<Int>(reach, 0);
        stride.divmod(count);
        return min_of<Int>(count, pooled);
    }
    INLINE Int first_holding(Int position) const { return windows(position + (Int)(pad + stride.value - window)); }
    INLINE Int end_holding(Int position) const { return windows(position + (Int)(pad + stride.value)); }

    INLINE Compute divisor(Int at) const {
        return MODE == Mode::Average ? max_of<Int>(end_held(at) - first_held(at), 1) : (Int)window;
    }
    INLINE u32 index_term(Int at, Int position) const {
        return (u32)(position - (OF_IMAGE ? 0 : start(at))) * (u32)index_step;
    }
};

struct Strides {
    i64 of[5];

    INLINE Int at(Int n, Int c, Int d, Int h, Int w) const {
        return n * (Int)of[0] + c * (Int)of[1] + d * (Int)of[2] + h * (Int)of[3] + w * (Int)of[4];
    }
};

struct Params {
    const T* input;
    T* output;
    Index* indices;
    f64 alpha, beta, empty_result;
    u64 pieces;
    // The pieces along the channels, the depth, the height and the width.
    Divisor counts[4];
    Strides image, pooled, indexed;
    Extent extents[3];
};

// A piece's sample and first channel, and its number along each spatial dimension.
struct Piece {
    Int n, c, d, h, w;

    INLINE Piece(const Params& p, Unsigned number) {
        if (CHANNELS_LAST) c = p.counts[0].divmod(number) * LANES;
        w = p.counts[3].divmod(number);
        h = p.counts[2].divmod(number);
        d = DEEP ? p.counts[1].divmod(number) : 0;
        if (!CHANNELS_LAST) c = p.counts[0].divmod(number);
        n = number;
    }
};

INLINE Compute identity() { return MODE == Mode::Max ? bit_cast<f32>(0xff800000u) : 0.0f; }

INLINE void absorb(Compute& result, u32& winner, Compute next, u32 index) {
    if (MODE != Mode::Max) {
        result += next;
    } else if (!INDEXED) {
        result = fmax(result, next);
    } else if (next > result) {
        result = next;
        winner = index;
    }
}

INLINE void solve(const Params& p, const Piece& piece);

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.pieces + THREADS - 1) / THREADS) {
        u64 number = block * THREADS + threadIdx.x;
        if (number < p.pieces) solve(p, Piece(p, number));
    }
}
