// Any direction of an ungrouped convolution, in as little code as will do, since it stands in while a faster kernel
// compiles. A block has a tile of 32 x 32 outputs, with a thread for each. Bound by its index arithmetic.

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
typedef f16 T;
constexpr int THREADS = 1024;
#endif

constexpr u32 SIDE = 32;

// A row and a term each have an index along the width, the height, the depth, and the images or channels.
struct Axis {
    Divisor rows, terms, phases;
    u32 row_step, term_step, start, len;  // In the image, whose pixels are `phases` of those units apart.
    u32 row_stride, term_stride, output_stride, other_stride;
};

struct Params {
    const T *image, *other;
    T* output;
    Axis axes[4];
    Divisor column_tiles;
    u32 tiles, rows, columns, terms, other_stride, output_stride;  // The strides are the columns'.
};

KERNEL(p) {
    __shared__ f32 a[SIDE][SIDE + 1], b[SIDE][SIDE + 1];
    __shared__ bool meets[SIDE][SIDE + 4];
    u32 inner = threadIdx.x % SIDE, outer = threadIdx.x / SIDE;
    NO_UNROLL_FOR (u32 tile = blockIdx.x; tile < p.tiles; tile += gridDim.x) {
        u32 index = tile, column = p.column_tiles.divmod(index) * SIDE + outer, row = index * SIDE + inner, to = 0;
        f64 total = 0;
        NO_UNROLL_FOR (u32 first = 0; first < p.terms; first += SIDE) {
            // The thread loads term `outer` of its row, and term `inner` of its column.
            u32 rest[3] = {row, first + outer, first + inner}, from = 0, other = column * p.other_stride;
            bool exists = row < p.rows && first + outer < p.terms;
            to = column * p.output_stride;
            UNROLL_FOR (int dim = 0; dim < 4; dim++) {
                const Axis& axis = p.axes[dim];
                u32 own = axis.rows.divmod(rest[0]), term = axis.terms.divmod(rest[1]);
                to += own * axis.output_stride, other += axis.terms.divmod(rest[2]) * axis.other_stride;
                if (dim < 3) {
                    own = own * axis.row_step + term * axis.term_step + axis.start;
                    exists &= (i32)own >= 0 && axis.phases.divmod(own) == 0 && own < axis.len;
                }
                from += own * axis.row_stride + term * axis.term_stride;
            }
            __syncthreads();
            meets[outer][inner] = exists, a[outer][inner] = exists ? widen(p.image[from]) : 0;
            b[inner][outer] = column < p.columns && first + inner < p.terms ? widen(p.other[other]) : 0;
            __syncthreads();
            f32 sum = 0;
#pragma unroll 4
            for (u32 k = 0; k < SIDE; k++) sum += a[k][inner] * (meets[k][inner] ? b[k][outer] : 0);
            total += sum;
        }
        if (row < p.rows && column < p.columns) p.output[to] = convert<T>((f32)total);
    }
}
