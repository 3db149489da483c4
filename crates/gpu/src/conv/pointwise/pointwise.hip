// Convolutions of one tap in f16 or bf16, in any layout, on Hopper's matrix units.
//
// A tile is PIXELS pixels by 64 output channels for each group of 128 threads. The units read both factors in the order
// that their tensors have, so nothing is turned over. A block takes tile after tile through a ring of stages, which it
// fills two steps ahead. A tile's last step is its output: the stage brings C in, and takes D out. Memory bounds all
// but deep layers, and the blocks on a processor cover each other's waits.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"
#include "tile/wgmma.h"
#include "tile/async_copy.h"
#include "conv/pointwise/swizzled_tile.h"

typedef Contraction Params;

constexpr int PIXELS = 128, CHANNELS = THREADS / 2, DEPTH = 64, STAGES = 3, SUMS = PIXELS / 2;

typedef Panel<PIXELS, DEPTH, A_PLANAR, A_WIDTH> Image;
typedef Panel<CHANNELS, DEPTH, B_PLANAR, B_WIDTH> Weights;
typedef Panel<PIXELS, CHANNELS, D_PLANAR, D_WIDTH> Output;

union Stage {
    struct {
        In image[Image::ELEMENTS], weights[Weights::ELEMENTS];
    } factors;
    Out output[Output::ELEMENTS];
};

// A block's place in its run of steps.
struct Cursor {
    u32 index, depth = 0;
    Tile<u32> tile;

    INLINE Cursor(const Params& p, u32 index) : index(index), tile(p, index, PIXELS, CHANNELS) {}

    INLINE bool multiplies() const { return depth < tile.depth_end; }
    INLINE void advance(const Params& p) {
        if (multiplies()) depth += DEPTH;
        else *this = Cursor(p, index + gridDim.x);
    }

    template <class Pixels>
    INLINE void aim(const Params& p, Pixels& panel, Operand operand) const {
        panel.aim(tile.row, p.rows.size, [&](u32 row) { return (i32)p.rows.locate(row).offset[operand]; });
    }

    INLINE u32 start(const Params& p, Operand operand) const { return tile.batch * (u32)p.batch.strides[operand]; }
    INLINE u32 depth_start(const Params& p, Operand operand) const {
        return start(p, operand) + depth * (u32)p.depth.channel.strides[operand];
    }
    INLINE u32 output_start(const Params& p, Operand operand) const {
        return start(p, operand) + tile.column * (u32)p.columns.strides[operand];
    }
    INLINE u32 outputs_left(const Params& p) const { return (u32)p.columns.len.value - tile.column; }
};

struct Reader {
    Cursor at;
    Image image;
    Weights weights;

    INLINE void start_step(const Params& p, Stage& stage, bool adds) {
        if (at.index >= p.tiles) return;
        if (at.depth == 0) {
            at.aim(p, image, A);
            weights.aim(at.tile.column, p.columns.len.value,
                        [&](u32 column) { return (i32)(column * p.columns.strides[B]); });
        }
        if (at.multiplies()) {
            const i64* strides = p.depth.channel.strides;
            u32 left = at.tile.depth_end - at.depth;
            weights.start_reading(stage.factors.weights, p.b + at.depth_start(p, B), strides[B], left);
            image.start_reading(stage.factors.image, p.a + at.depth_start(p, A), strides[A], left);
        } else if (adds) {
            Output old;
            at.aim(p, old, C);
            old.start_reading(stage.output, p.c + at.output_start(p, C), p.columns.strides[C], at.outputs_left(p));
        }
        at.advance(p);
    }
};

// Sum `n` of a thread lies in the second of its two channels if `n & 2`, and at pixel `n / 4 * 8 + n % 2` after its
// first.
template <bool ADDS>
INLINE void blend(const Writer& writer, Stage& stage, const f32 (&sums)[SUMS], const f32 (&biases)[2]) {
    u32 channel = threadIdx.x / 32 * 16 + threadIdx.x / 8 % 2 * 8, pixel = threadIdx.x / 16 % 2 * 8;
    (D_PLANAR ? channel : pixel) += threadIdx.x % 8;
    u32 own = Output::index(pixel, channel);
    UNROLL_FOR (int first = 0; first < PIXELS; first += 16) {
        Out* line = stage.output + Output::further(own, first, 0);
        Vector<u32, 4> words = {};
        if (ADDS) hopper::load_fragment<!D_PLANAR>(words.at, line);
        auto values = bit_cast<Vector<Out, 8>>(words);
        UNROLL_FOR (int e = 0; e < 8; e++) {
            f32 value = writer.alpha * sums[first / 2 + e] + biases[e / 2 % 2];
            values.at[e] = convert<Out>(writer.activated(ADDS ? value + writer.beta * widen(values.at[e]) : value));
        }
        hopper::store_fragment<!D_PLANAR>(line, bit_cast<Vector<u32, 4>>(values).at);
    }
}

INLINE void write_tile(const Params& p, const Cursor& at, const Stage& stage) {
    Output output;
    at.aim(p, output, D);
    __syncthreads();
    output.write(stage.output, p.d + at.output_start(p, D), p.columns.strides[D], at.outputs_left(p));
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    static_assert(STAGES * sizeof(Stage) == SHARED_BYTES, "the launch gives enough shared memory");
    Stage* stages = (Stage*)memory;
    Cursor at(p, blockIdx.x);
    Reader reader{at};
    Writer writer(p, 0, 0);
    bool adds = writer.beta != 0;
    // This tells the compiler that a warp agrees on it.
    u32 warp = hopper::from_lane(threadIdx.x / 32, 0);
    f32 sums[SUMS] = {}, biases[2];

    // The first turns only fill the ring.
    for (u32 free = 0, empty = STAGES - 1; at.index < p.tiles;) {
        finish_copies_but<STAGES - 2>();
        hopper::publish_shared();
        __syncthreads();
        u32 current = free == STAGES - 1 ? 0 : free + 1;
        Stage& stage = stages[current];
        if (empty == 0 && at.multiplies()) {
            const In* weights = stage.factors.weights + warp / 4 * 64 * DEPTH;
            hopper::pin(sums);
            hopper::begin_products();
            UNROLL_FOR (int k = 0; k < DEPTH / 16; k++)
                hopper::multiply_panels<B_PLANAR, A_PLANAR>(sums, weights, stage.factors.image, k);
            hopper::close_products();
        }
        reader.start_step(p, stages[free], adds);
        close_copies();
        free = current;
        UNROLL_FOR (int r = 0; r < 2 && at.depth == 0; r++) {
            u32 channel = at.tile.column + warp * 16 + threadIdx.x % 32 / 4 + 8 * r;
            biases[r] = writer.bias_of(at.tile.batch * (u32)p.columns.len.value + within(channel, p.columns.len.value));
        }
        hopper::finish_closed_products();
        hopper::pin(sums);

        if (empty > 0) {
            empty--;
            continue;
        }
        if (!at.multiplies()) {
            if (warp * 16 < at.outputs_left(p))
                adds ? blend<true>(writer, stage, sums, biases) : blend<false>(writer, stage, sums, biases);
            write_tile(p, at, stage);
            UNROLL_FOR (int n = 0; n < SUMS; n++) sums[n] = 0;
        }
        at.advance(p);
    }
}
