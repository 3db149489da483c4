// The parameters and index maps that the direct convolution's kernels share. params.rs fills them in.
//
// Every tensor has four axes: width, height, depth and images. A tile's rows are a box of pixels, and its patch is the
// input that a box of taps reads for them. Both are lists of offsets from the box's corner, which no tile changes.
#pragma once

#include "tile/mma_gather.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
typedef f16 T;
constexpr int THREADS = 256;
#endif

constexpr int PER_VECTOR = 16 / sizeof(T), AXES = 4;

// The coordinates of something that does not exist. It and the sum of two are outside every Box.
constexpr u32 OUTSIDE = 1 << 30;
// The slot of something that must be read as zeros. It is past the end of shared memory.
constexpr u32 NO_SLOT = 1 << 24;

// A stage of packed weights starts with these words: the count of its fragments along K, then each vector's slot.
constexpr int FIRST_SLOT = 4;

// What an index adds to the offset in an image, to its coordinates (bit fields), to the offset in bytes in shared
// memory, and to the offset in the weights.
struct Point {
    u32 offset, coords, slot, weight;
};

struct alignas(8) Entry {
    u32 offset, coords;
};

// Loops, innermost first.
template <int RANK>
struct Nest {
    Divisor lens[RANK];
    Point steps[RANK];
    u64 size;

    INLINE Point locate(u32 index) const {
        Point at = {0, index < (u32)size ? 0 : OUTSIDE, 0, 0};
        UNROLL_FOR (int dim = 0; dim < RANK; dim++) {
            u32 digit = lens[dim].divmod(index);
            at.offset += digit * steps[dim].offset, at.coords += digit * steps[dim].coords;
            at.slot += digit * steps[dim].slot, at.weight += digit * steps[dim].weight;
        }
        return at;
    }
};

// One axis of an image. Pixel `i` of the grid of tiles is at `start + i * step`.
struct ViewAxis {
    i32 len, start, step;
    u32 stride;
    i32 guard;  // The power of two above every coordinate within a box.
    u32 shift;  // Of the bit field.
    i32 reach;  // The largest coordinate within a box.
    u32 unused;

    INLINE i32 coordinate(u32 pixel) const { return start + (i32)pixel * step; }
};

struct View {
    ViewAxis axes[AXES];
    u32 guards, channel_stride, group_stride, channels;

    // Whether a box may have a pixel in the image. See Box for the arguments.
    INLINE bool meets(const u32 (&corner)[AXES], const i32 (&shift)[AXES]) const {
        bool meets = true;
        UNROLL_FOR (int dim = 0; dim < 3; dim++) {
            i32 at = axes[dim].coordinate(corner[dim]) + shift[dim];
            meets &= at < axes[dim].len && at + axes[dim].reach >= 0;
        }
        return meets;
    }
};

// A box's place in an image. Adding `low` sets a field's guard bit unless the coordinate is before the image, and
// adding `high` sets it if the coordinate is after the image.
struct Box {
    u32 offset, low, high, guards;

    Box() = default;

    // `corner` is a pixel of the grid, and `shift` is in the image's own coordinates.
    INLINE Box(const View& view, u32 group, const u32 (&corner)[AXES], const i32 (&shift)[AXES])
        : offset(group * view.group_stride), low(2 * OUTSIDE), high(OUTSIDE), guards(view.guards) {
        UNROLL_FOR (int dim = 0; dim < AXES; dim++) {
            const ViewAxis& axis = view.axes[dim];
            i32 at = axis.coordinate(corner[dim]) + shift[dim];
            offset += at * axis.stride;
            low += (u32)min_of(max_of(axis.guard + at, 0), axis.guard) << axis.shift;
            high += (u32)min_of(max_of(axis.guard + at - axis.len, 0), axis.guard) << axis.shift;
        }
    }

    INLINE bool contains(u32 coords) const { return ((~(coords + low) | (coords + high)) & guards) == 0; }
};

// How a list of pixels gets to shared memory, where each 16-byte vector of channels has a plane.
struct Source {
    enum : u32 { VECTORS, MISALIGNED_VECTORS, ELEMENTS, FOLDED };
    View view;
    Divisor lanes;  // Adjacent threads take this many vectors if `along_channels`, and otherwise this many pixels.
    u32 access, along_channels, pixels, vectors;
    i32 max_misaligned_offset;        // From a later corner, MISALIGNED_VECTORS could read past the tensor's end.
    u32 plane_bytes, entries, slots;  // This and the next line are offsets in shared memory.
    u32 data, pixel_vectors;          // `pixel_vectors`: from one pixel of a plane to the next.
};

// How the grid of tiles and the boxes of taps divide an axis.
struct GridAxis {
    Divisor tiles, lattice;  // The pixels of a tile are `lattice` apart, and as many tiles interleave.
    Divisor tap_boxes, phases, tap_period;
    u32 tile_step, taps, box_taps, long_phases;  // Later phases have one tap fewer.
    i32 box_shift;
    u32 tap_slots[2];  // For the remainder and the quotient of a tap by `tap_period`.
    u32 tap_stride, phase_stride, unused;
};

struct Params {
    const T* inputs[2];  // The image, and the weights or a wgrad's dy.
    T* output;
    u8* packed;
    f32* partials;
    Source sources[2];  // The patch, and the rows: a wgrad's dy, or else the output.
    Nest<7> patch;
    Nest<4> rows;
    Nest<4> channels;  // The input's, with the taps that are folded into them. `slot` is that of the width.
    Nest<4> columns;   // The output's channels, with the phases that are folded into them. `slot` is that of the width.
    GridAxis axes[AXES];
    Divisor column_tiles, groups, steps, tiles, fragments, store_lanes, weight_sets, stages, steps_per_split;
    u32 splits, step_tables, tile_columns, tile_n, live_phases;
    u32 weight_origin, weight_group_stride, is_reversed, taps_innermost, columns_innermost;
    // With few output channels, `column_taps` adjacent taps of the width count as columns (kn2row). A tile's rows then
    // overlap the next tile's, and an output is the sum of columns in rows that are `column_tap_rows` apart.
    u32 column_taps, column_tap_rows;
    u32 weight_strides[2];  // For the channels of the input and the output.
    u32 k_vectors, stage_bytes, header_bytes, stage_stride;
    u32 unused, keeps_operands, m_warps, k_warps, reduce_lanes, reduced_columns;
    u32 last_folded_taps;                                                                 // In the width's last tap.
    u32 folded_entries, row_slots, vector_slots, column_entries, weights, staging, zero;  // Offsets in shared memory.
};

// Takes a tile's first pixel out of `index`.
INLINE void take_corner(const Params& p, u32& index, u32 (&corner)[AXES]) {
    UNROLL_FOR (int dim = 0; dim < AXES; dim++) {
        u32 tile = p.axes[dim].tiles.divmod(index), first = dim < 3 ? p.axes[dim].lattice.divmod(tile) : 0;
        corner[dim] = first + tile * p.axes[dim].tile_step;
    }
}

// The columns of a tile, which select its weights.
struct ColumnTile {
    u32 first, count;
    i32 phases[AXES] = {};

    INLINE ColumnTile(const Params& p, u32& index) : first(p.column_tiles.divmod(index) * p.tile_columns) {
        count = min_of(p.tile_columns, (u32)p.columns.size - first);
        UNROLL_FOR (int dim = 0; dim < 3; dim++) phases[dim] = p.axes[dim].phases.divmod(index);
    }

    INLINE u32 taps(const Params& p, int dim) const {
        return p.axes[dim].taps - ((u32)phases[dim] >= p.axes[dim].long_phases);
    }
    INLINE bool has_taps(const Params& p) const { return taps(p, 0) && taps(p, 1) && taps(p, 2); }
};

// A box of taps and a run of the input's channels.
struct TapBox {
    u32 boxes[3], channel;

    INLINE TapBox(const Params& p, u32 index) {
        UNROLL_FOR (int dim = 0; dim < 3; dim++) boxes[dim] = p.axes[dim].tap_boxes.divmod(index);
        channel = index * p.sources[0].vectors * PER_VECTOR;
    }

    INLINE i32 shift(const Params& p, int dim) const { return dim < 3 ? (i32)boxes[dim] * p.axes[dim].box_shift : 0; }
};

// One of a TapBox's vectors of weights. Those that exist come first.
struct WeightVector {
    u32 count, slot, weight, channel;
    bool exists, ends_width;

    INLINE WeightVector(const Params& p, const ColumnTile& columns, const TapBox& box, u32 group, u32 index) {
        u32 vectors = min_of(p.sources[0].vectors, ((u32)p.channels.size - box.channel - 1) / PER_VECTOR + 1);
        u32 rest = p.taps_innermost ? index : index / vectors;
        count = vectors, slot = 0, weight = p.weight_origin + group * p.weight_group_stride;
        UNROLL_FOR (int dim = 0; dim < 3; dim++) {
            const GridAxis& axis = p.axes[dim];
            u32 first = box.boxes[dim] * axis.box_taps, taps = min_of(axis.box_taps, columns.taps(p, dim) - first);
            u32 tap = taps > 1 ? rest % taps : 0;
            if (taps > 1) rest /= taps;
            if (dim == 0) ends_width = first + tap + 1 == axis.taps;
            count *= taps;
            weight += (first + tap) * axis.tap_stride + columns.phases[dim] * axis.phase_stride;
            if (p.is_reversed) tap = axis.box_taps - 1 - tap;
            slot += axis.tap_period.divmod(tap) * axis.tap_slots[0];
            slot += tap * axis.tap_slots[1];
        }
        u32 vector = p.taps_innermost ? rest : index % vectors;
        exists = index < count;
        slot += vector * p.sources[0].plane_bytes, channel = box.channel + vector * PER_VECTOR;
    }
};

// A tile of a forward pass or dgrad.
struct OutputTile {
    ColumnTile columns;
    u32 corner[AXES], group;

    INLINE OutputTile(const Params& p, u32 index) : columns(p, index) {
        take_corner(p, index, corner);
        group = index;
    }

    INLINE Box box(const Params& p) const { return Box(p.sources[1].view, group, corner, columns.phases); }
};

// Whether a row of a tile starts an output's sum, and is not only in the overlap.
INLINE bool starts_output(const Params& p, u32 row) {
    return p.column_taps == 1 || p.rows.lens[0].divmod(row) < p.axes[0].tile_step;
}

// A tile of a wgrad.
struct WeightTile {
    ColumnTile columns;
    TapBox taps;
    u32 group;

    INLINE WeightTile(const Params& p, u32 index) : columns(p, index), taps(p, p.steps.divmod(index)), group(index) {}
};
