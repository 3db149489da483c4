// What every contraction kernel shares: its parameters, its tile's coordinates and its epilogue.
// They compute D = activation(alpha * A * B + beta * C + bias). mod.rs says how M, N and K map to tensors.
#pragma once

#include "tile/activation.h"
#include "tile/load.h"

#ifndef ENTRY                      // The planner defines these. The values here let the file parse alone.
typedef f16 In, Out, Bias;         // In: A and B. Out: C and D.
typedef f32 Acc, Compute, Scalar;  // Compute: the epilogue's arithmetic. Scalar: alpha and beta in device memory.
constexpr bool IM2COL = true, HAS_BIAS = false;  // IM2COL: M and K are loop nests over an image, as in a convolution.
constexpr bool BIAS_ALONG_M = false, WRITES_AUX = false, READS_AUX = false;
constexpr auto ACTIVATION = Activation::Identity;
#endif

struct Loop {
    Divisor len;
    i64 strides[4];  // In A, B, C and D.
    i64 step;        // In image coordinates.

    INLINE u32 offset32(Operand operand, u32 index) const { return index * (u32)strides[operand]; }
};

// What an M or K index adds to each operand's offset, and to the coordinates in A's image.
struct Point {
    i64 offset[4], coord[3];
};

// M or K: three spatial loops, innermost first, and a channel loop inside or outside them.
struct Space {
    Loop spatial[3], channel;
    u64 channel_innermost, size;

    template <class Index>
    INLINE Point locate(Index index) const {
        Point point = {};
        Index c = index;
        if (IM2COL) {
            if (channel_innermost) c = channel.len.divmod(index);
            UNROLL_FOR (int dim = 0; dim < 3; dim++) {
                i64 digit = spatial[dim].len.divmod(index);
                point.coord[dim] = digit * spatial[dim].step;
                UNROLL_FOR (int i = 0; i < 4; i++) point.offset[i] += digit * spatial[dim].strides[i];
            }
            if (!channel_innermost) c = index;
        }
        UNROLL_FOR (int i = 0; i < 4; i++) point.offset[i] += c * channel.strides[i];
        return point;
    }
};

struct Contraction {
    const In *a, *b;
    const Out* c;
    Out* d;
    ScalarParam alpha, beta;
    const Bias* bias;
    Out* aux;             // The activation's input, stored like D.
    f64 coefficients[4];  // Of the activation.
    u8* packed_b;         // If an earlier kernel has packed B.
    Acc* partials;        // For split-K: a dense copy of D for each split, row-major if D is. Otherwise null.
    Space m, k;
    Loop n, batch;
    i64 origins[4], image_start[3];
    u64 image_lens[3];
    Divisor m_tiles, n_tiles, splits, m_divisor;
    u64 k_per_split, tiles, row_major;
};

// Tests three image coordinates at once. The planner scales the loops' steps so that they are bit fields of one word.
// A field's guard bit is set if it is not negative, and adding `limits` clears that bit unless it is past the image.
template <bool HAS_PADDING>
struct BoundsCheck {
    static constexpr u32 PAST_END_OF_K = 1u << 31;
    u32 start, limits, guards, unused;

    static INLINE u32 pack(const Point& at) { return HAS_PADDING ? at.coord[0] + at.coord[1] + at.coord[2] : 0; }

    // `m_coords` includes `start`.
    INLINE bool contains(u32 m_coords, u32 k_coords) const {
        u32 coords = m_coords + k_coords;
        return HAS_PADDING ? ((~coords | (coords + limits)) & guards) == 0 : k_coords == 0;
    }
};

// One output tile, with one split's range of K. Index may be u32 where every count is below 2^31.
template <class Index = u32>
struct Tile {
    Index m, n, split, batch, k_begin, k_end;

    INLINE Tile(const Contraction& p, Index index, int tile_m, int tile_n) {
        // Consecutive tiles share their part of the larger operand, so that it is read from memory once.
        bool n_first = p.n_tiles.value < p.m_tiles.value;
        if (n_first) n = p.n_tiles.divmod(index) * tile_n;
        m = p.m_tiles.divmod(index) * tile_m;
        if (!n_first) n = p.n_tiles.divmod(index) * tile_n;
        split = p.splits.divmod(index);
        batch = index;
        k_begin = split * (Index)p.k_per_split;
        // An alpha of 0 leaves A and B unread.
        k_end = p.alpha.get<Scalar, Compute>() == 0 ? k_begin : min_of<Index>(p.k.size, k_begin + p.k_per_split);
    }

    // The offset of this batch entry's matrix.
    INLINE i64 base(const Contraction& p, Operand of) const { return p.origins[of] + batch * p.batch.strides[of]; }
};

// Lets threads past the edge of a matrix read without a test. Their results are not stored.
template <class Index>
INLINE Index clamp_index(Index index, u64 count) {
    return min_of<Index>(index, count - 1);
}

// Turns one batch entry's accumulators into D, or stores them as split-K partials.
struct Epilogue {
    const Contraction& p;
    Compute alpha, beta;
    const Out* c;
    Out* d;
    Acc* partials;
    const Bias* bias;

    INLINE Epilogue(const Contraction& p, u64 batch, u64 split, bool is_reduction = false) : p(p) {
        alpha = p.k.size ? p.alpha.get<Scalar, Compute>() : 0;
        beta = p.beta.get<Scalar, Compute>();
        c = p.c + p.origins[C] + batch * p.batch.strides[C];
        d = p.d + p.origins[D] + batch * p.batch.strides[D];
        bias = p.bias + (IM2COL ? batch * p.n.len.value : 0);
        u64 matrix = split * p.batch.len.value + batch;
        partials = is_reduction || !p.partials ? nullptr : p.partials + matrix * p.m.size * p.n.len.value;
    }

    INLINE Compute load_bias(u64 at) const { return HAS_BIAS ? convert<Compute>(bias[at]) : 0; }
    INLINE Compute bias_activation(Compute x, Compute bias) const {
        // Even an empty call makes NVRTC spend more instructions on the addresses of the stores.
        return HAS_BIAS || ACTIVATION != Activation::Identity ? activation(HAS_BIAS ? x + bias : x) : x;
    }

    template <class T>
    INLINE T activation(T x) const {
        if constexpr (ACTIVATION == Activation::Identity) return x;
        else return activate<ACTIVATION, T>(x, Coefficients<T>::from(p.coefficients));
    }

    template <class T>
    INLINE T gradient(T dy, Out x) const {
        if constexpr (ACTIVATION == Activation::Identity) return dy;
        else return gradient_at<ACTIVATION>(dy, convert<T>(x), Coefficients<T>::from(p.coefficients));
    }

    // Where the auxiliary matrix has this element of D.
    INLINE Out* aux_of(const Out* in_d) const { return p.aux + (in_d - p.d); }

    // Stores WIDTH adjacent elements of D, whose biases are `bias_step` apart from `first_bias` on.
    // `has_beta` is `beta != 0`, which kernels test outside their unrolled loops.
    template <int WIDTH>
    INLINE void store_vector(Out* to, Vector<Acc, WIDTH> acc, bool has_beta, i64 c_offset, u64 first_bias,
                             int bias_step) const {
        auto values = load_or_zero<WIDTH>(c + c_offset, has_beta), aux = load_or_zero<WIDTH>(aux_of(to), READS_AUX);
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            Compute value = alpha * (Compute)acc.at[e], bias = load_bias(first_bias + e * bias_step);
            if (has_beta) value += beta * convert<Compute>(values.at[e]);
            if (WRITES_AUX) aux.at[e] = convert<Out>(value + bias);
            values.at[e] = convert<Out>(READS_AUX ? gradient(value + bias, aux.at[e]) : bias_activation(value, bias));
        }
        if (WRITES_AUX) store<WIDTH>(aux_of(to), aux);
        store<WIDTH>(to, values);
    }

    // `at` is `p.m.locate(m)`.
    INLINE void store_element(u64 m, const Point& at, u64 n, Acc acc) const {
        if (partials) {
            partials[p.row_major ? m * p.n.len.value + n : n * p.m.size + m] = acc;
        } else {
            Out* to = d + at.offset[D] + n * p.n.strides[D];
            store_vector<1>(to, {acc}, beta != 0, at.offset[C] + n * p.n.strides[C], BIAS_ALONG_M ? m : n, 0);
        }
    }
};
