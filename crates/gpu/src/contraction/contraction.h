// What the kernels share that compute D = alpha * A * B + beta * C over the index spaces of contraction/mod.rs.
// A fused convolution then adds a bias to each column and applies an activation.
#pragma once

enum Operand { A, B, C, D };

struct Loop {
    Divisor len;
    i64 strides[4];
    i64 step;
};

// A row's or depth index's share of each operand's offset and of the place in A's window.
struct Point {
    i64 offset[4];
    i64 place[3];
};

struct Space {
    // Three spatial loops, innermost first, and a channel loop that goes inside or outside them.
    Loop spatial[3], channel;
    u64 channel_first, size;

    template <class Index>
    INLINE Point locate(Index index) const {
        Point point = {};
        Index in_channel = index;
        if (WINDOWED) {
            if (channel_first) in_channel = channel.len.divmod(index);
            UNROLL_FOR (int dim = 0; dim < 3; dim++) {
                i64 digit = spatial[dim].len.divmod(index);
                point.place[dim] = digit * spatial[dim].step;
                UNROLL_FOR (int i = 0; i < 4; i++) point.offset[i] += digit * spatial[dim].strides[i];
            }
            if (!channel_first) in_channel = index;
        }
        UNROLL_FOR (int i = 0; i < 4; i++) point.offset[i] += in_channel * channel.strides[i];
        return point;
    }
};

struct Contraction {
    const In *a, *b;
    const Out* c;
    Out* d;
    ScalarParam alpha, beta;
    const Bias* bias;
    f64 coefficients[4];
    // B, as a kernel of its own has laid it out.
    u8* staged;
    // Where the depth is split, each part's sums go here and the finishing kernel adds them in order.
    Sum* partial_sums;
    Space rows, depth;
    Loop columns, batch;
    i64 origins[4];
    i64 window_start[3];
    u64 window_lens[3];
    Divisor row_tiles, column_tiles, splits, row_count;
    u64 depth_a_split, tiles;
    // Whether D, and so the partial sums, run along the columns.
    u64 columns_first;
};

// One piece of a launch. Index is u32 where every count is below 2^31.
template <class Index = u64>
struct Tile {
    Index row, column, split, batch;
    Index depth_start, depth_end;

    INLINE Tile(const Contraction& p, Index index, int rows, int columns) {
        // Neighbours share a tile of the larger operand, so that it is fetched once.
        bool across = p.column_tiles.value < p.row_tiles.value;
        if (across) column = p.column_tiles.divmod(index) * columns;
        row = p.row_tiles.divmod(index) * rows;
        if (!across) column = p.column_tiles.divmod(index) * columns;
        split = p.splits.divmod(index);
        batch = index;
        depth_start = split * (Index)p.depth_a_split;
        bool ignored = p.alpha.get<Stored, Blend>() == 0;
        depth_end = ignored ? depth_start : min_of<Index>(p.depth.size, depth_start + p.depth_a_split);
    }

    INLINE i64 start(const Contraction& p, Operand operand) const {
        return p.origins[operand] + batch * p.batch.strides[operand];
    }
};

// Repeats the last of `count` things, so that every thread can read and only some write.
template <class Index>
INLINE Index within(Index index, u64 count) {
    return min_of<Index>(index, count - 1);
}

// Writes one matrix's sums to D, or to the partial sums.
struct Writer {
    const Contraction& p;
    Blend alpha, beta;
    const Out* c;
    Out* d;
    Sum* partial;
    const Bias* bias;

    INLINE Writer(const Contraction& p, u64 batch, u64 split, bool finishing = false) : p(p) {
        alpha = p.depth.size ? p.alpha.get<Stored, Blend>() : 0;
        beta = p.beta.get<Stored, Blend>();
        c = p.c + p.origins[C] + batch * p.batch.strides[C];
        d = p.d + p.origins[D] + batch * p.batch.strides[D];
        bias = p.bias + batch * p.columns.len.value;
        u64 matrix = split * p.batch.len.value + batch;
        partial = finishing || !p.partial_sums ? nullptr : p.partial_sums + matrix * p.rows.size * p.columns.len.value;
    }

#ifdef FUSED
    INLINE Blend bias_of(u64 column) const { return HAS_BIAS ? convert<Blend>(bias[column]) : 0; }

    INLINE Blend activated(Blend value) const {
        const f64* k = p.coefficients;
        return activate<Activation::FUSED, Blend>(value, {(Blend)k[0], (Blend)k[1], (Blend)k[2], (Blend)k[3]});
    }

    INLINE Blend fused(Blend value, Blend bias) const { return activated(HAS_BIAS ? value + bias : value); }
#else
    INLINE Blend bias_of(u64) const { return 0; }
    INLINE Blend activated(Blend value) const { return value; }
    INLINE Blend fused(Blend value, Blend) const { return value; }
#endif

    // Writes N adjacent elements of D, which are `column_step` columns apart.
    // `adds` says that beta is not 0; kernels test that once, outside their unrolled loops.
    template <int N>
    INLINE void blend(Out* to, Vector<Sum, N> sums, bool adds, i64 c_offset, u64 column, int column_step) const {
        auto values = load_or_zero<N>(c + c_offset, adds);
        UNROLL_FOR (int e = 0; e < N; e++) {
            Blend value = alpha * (Blend)sums.at[e];
            if (adds) value += beta * convert<Blend>(values.at[e]);
            values.at[e] = convert<Out>(fused(value, bias_of(column + e * column_step)));
        }
        store<N>(to, values);
    }

    INLINE void write(u64 row, const Point& at, u64 column, Sum sum) const {
        if (partial) {
            partial[p.columns_first ? row * p.columns.len.value + column : column * p.rows.size + row] = sum;
        } else {
            Out* to = d + at.offset[D] + column * p.columns.strides[D];
            blend<1>(to, {sum}, beta != 0, at.offset[C] + column * p.columns.strides[C], column, 0);
        }
    }
};
