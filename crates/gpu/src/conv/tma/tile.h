// Where one work item of tma.hip lies, and which taps it has.
#pragma once

#include "conv/tma/params.h"

#ifndef ENTRY  // The planner defines this. The value here lets the file parse alone.
constexpr bool IS_DGRAD = false;
#endif

// Pixel `i` of a phase is pixel `i * phases + phase` of the output. Only a strided dgrad has several phases.
struct Tile {
    u32 channel, corner[AXES], phases[AXES] = {}, split;

    INLINE Tile(const Params& p, u32 index) : channel(p.channel_tiles.divmod(index) * (p.consumers * FRAGS * BOX)) {
        UNROLL_FOR (int dim = 0; dim < AXES; dim++) corner[dim] = p.axes[dim].boxes.divmod(index) * p.axes[dim].side;
        UNROLL_FOR (int dim = 0; dim < AXES && IS_DGRAD; dim++) phases[dim] = p.axes[dim].phases.divmod(index);
        split = index;
    }
};

// The taps that reach the input from some pixel of the box, in the order of the input's pixels. A plane is 64 channels
// and one tap of each axis but the last. The splits of K share the planes.
struct Taps {
    i32 first[AXES];  // The box's corner in the input, at the first tap.
    u32 counts[AXES], weight = 0, first_plane, planes;

    static INLINE i32 weight_step(const Axis& axis) {
        return IS_DGRAD ? -(i32)(axis.tap_stride * (u32)axis.phases.value) : axis.tap_stride;
    }

    INLINE Taps(const Params& p, const Tile& tile) {
        u32 all = p.chunks.value;
        UNROLL_FOR (int dim = 0; dim < AXES; dim++) {
            const Axis& axis = p.axes[dim];
            i32 count = axis.taps.value, dilation = axis.dilation.value, start = tile.corner[dim] * axis.stride;
            if constexpr (IS_DGRAD) {
                u32 shift = tile.phases[dim] + axis.pad, tap = axis.phases.divmod(shift), phases = axis.phases.value;
                count = axis.phases.divide_small(count + phases - 1 - tap);
                start += shift - (count - 1) * dilation;
                weight += (tap + (count - 1) * phases) * axis.tap_stride;
            } else {
                start -= axis.pad;
            }
            auto taps_within = [&](i32 distance) {
                return (i32)axis.dilation.divide_small(max_of(distance, 0) + dilation - 1);
            };
            i32 before = taps_within(-start - (axis.side - 1) * axis.stride);
            counts[dim] = max_of(min_of(count, taps_within(axis.input_len - start)) - before, 0);
            first[dim] = start + before * dilation;
            weight += before * weight_step(axis);
            all *= dim < LAST ? counts[dim] : counts[dim] > 0;
        }
        first_plane = p.splits.divide_small(all * tile.split);
        planes = p.splits.divide_small(all * (tile.split + 1)) - first_plane;
    }
};
