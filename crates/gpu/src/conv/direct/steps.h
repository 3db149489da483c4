// A block's work as a sequence of steps. Working out where a step lies takes a few hundred instructions, so each lane
// of one warp does that for a step of its own, and the others read a table.
//
// An item is one split of a tile. A forward step is a box of taps and a run of channels; a wgrad's is a box of pixels.
#pragma once

#include "conv/direct/params.h"

struct alignas(16) Step {
    Box boxes[2];                     // Of the patch, and of the rows.
    u32 channels[2];                  // The first of the input's, and the tile's first column.
    u32 columns, item, patch, stage;  // The last two number the patch and the packed weights.
    bool is_last;                     // Of its item.
    bool is_empty;                    // It has no taps, or reads only padding.

    template <bool IS_WGRAD>
    static INLINE Step of(const Params& p, u32 item, u32 number) {
        Step step;
        step.item = item, step.is_last = number + 1 == (u32)p.steps_per_split.value;
        u32 split = item, index = p.tiles.divmod(split);
        if constexpr (IS_WGRAD) {
            WeightTile tile(p, index);
            u32 box = split + number * p.splits, corner[AXES];
            take_corner(p, box, corner);
            step.is_empty = box > 0;
            step.boxes[1] = Box(p.sources[1].view, tile.group, corner, {});
            step.set_patch(p, tile.group, corner, tile.taps, tile.columns);
        } else {
            OutputTile tile(p, index);
            number += split * (u32)p.steps_per_split.value;
            step.is_empty = number >= (u32)p.steps.value || !tile.columns.has_taps(p);
            step.boxes[1] = tile.box(p);
            step.set_patch(p, tile.group, tile.corner, TapBox(p, number), tile.columns);
            u32 set = p.weight_sets.divmod(index);
            step.patch = index,
            step.stage = (tile.group * (u32)p.weight_sets.value + set) * (u32)p.steps.value + number;
        }
        return step;
    }

    INLINE void set_patch(const Params& p, u32 group, const u32 (&corner)[AXES], const TapBox& taps,
                          const ColumnTile& tile) {
        const i32 shift[AXES] = {taps.shift(p, 0), taps.shift(p, 1), taps.shift(p, 2), 0};
        boxes[0] = Box(p.sources[0].view, group, corner, shift);
        is_empty |= !p.sources[0].view.meets(corner, shift);
        channels[0] = taps.channel, channels[1] = tile.first, columns = tile.count;
    }
};

// The steps of `items` items, which are `item_step` apart. TEAM threads share the table, and all call `at` alike.
template <bool IS_WGRAD, int TEAM>
struct Steps {
    static constexpr u32 ENTRIES = 32;
    Step* table;
    u32 first_item, item_step, count, table_start;

    INLINE Steps(const Params& p, u8* memory, u32 team, u32 first_item, u32 item_step, u32 items)
        : table((Step*)(memory + p.step_tables) + team * ENTRIES),
          first_item(first_item),
          item_step(item_step),
          count(items * (u32)p.steps_per_split.value),
          table_start(-ENTRIES) {}

    // Each block takes every `gridDim.x`th item.
    static INLINE Steps strided(const Params& p, u8* memory, u32 team) {
        u32 items = (u32)p.tiles.value * p.splits;
        return Steps(p, memory, team, blockIdx.x, gridDim.x, (items - blockIdx.x + gridDim.x - 1) / gridDim.x);
    }

    // Each block takes consecutive items.
    static INLINE Steps consecutive(const Params& p, u8* memory) {
        u32 items = (u32)p.tiles.value * p.splits, share = items / gridDim.x, rest = items % gridDim.x;
        return Steps(p, memory, 0, blockIdx.x * share + min_of<u32>(blockIdx.x, rest), 1, share + (blockIdx.x < rest));
    }

    // `sync` is the team's barrier.
    template <class Sync>
    INLINE const Step* at(const Params& p, u32 number, Sync sync) {
        if (number - table_start >= ENTRIES) {
            table_start = number;
            sync();
            if (u32 lane = threadIdx.x % TEAM; lane < ENTRIES) {
                u32 item = number + lane, in_item = p.steps_per_split.divmod(item);
                Step step = Step::of<IS_WGRAD>(p, first_item + item * item_step, in_item);
                step.is_empty |= number + lane >= count;
                table[lane] = step;
            }
            sync();
        }
        return table + (number - table_start);
    }
};
