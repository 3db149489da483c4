// Loads a list of pixels from any layout into shared memory, as vectors of channels. What is outside the image is zero.
#pragma once

#include "conv/direct/fragments.h"
#include "conv/direct/steps.h"
#include "conv/load_bits.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int LOADER_THREADS = THREADS,
              LOAD_REGISTERS = 32;  // The threads that share a load, and what each has in flight.
constexpr u32 ACCESSES = 15;        // A bit for each that the kernel has. Each adds to the time of a compile.
#endif

INLINE bool has_access(const Source& source, u32 access) {
    return ACCESSES == 1 << access || (ACCESSES >> access & 1 && source.access == access);
}

// Writes the tables that `load_pixels` reads. The block must then synchronise.
INLINE void fill_tables(const Params& p, u8* memory) {
    const Source &patch = p.sources[0], &rows = p.sources[1];
    NO_UNROLL_FOR (u32 i = threadIdx.x; i < patch.pixels; i += THREADS) {
        Point at = p.patch.locate(i);
        ((Entry*)(memory + patch.entries))[i] = {at.offset, at.coords};
        ((u16*)(memory + patch.slots))[i] = at.slot / 16;
    }
    NO_UNROLL_FOR (u32 i = threadIdx.x; i < rows.pixels; i += THREADS) {
        Point at = p.rows.locate(i);
        ((Entry*)(memory + rows.entries))[i] = {at.offset, at.coords};
        ((u16*)(memory + rows.slots))[i] = i * rows.pixel_vectors;
        ((u16*)(memory + p.row_slots))[i] = at.slot / 16;
    }
    u32 folded = has_access(patch, Source::FOLDED) ? (u32)p.channels.size + PER_VECTOR : 0;
    NO_UNROLL_FOR (u32 i = threadIdx.x; i < folded; i += THREADS) {
        Point at = p.channels.locate(i);
        ((Entry*)(memory + p.folded_entries))[i] = {at.offset, at.coords};
    }
    if (threadIdx.x == 0) *(Vec128*)(memory + p.zero) = {};
}

// Where a row of the tile has its first tap in the patch.
INLINE u32 row_slot(const Params& p, const u8* memory, u32 row) {
    return p.sources[0].data + ((const u16*)(memory + p.row_slots))[row] * 16;
}

INLINE f32 max_magnitude(f32 largest, Vec128 bits) {
    UNROLL_FOR (int e = 0; e < 4; e++) largest = fmaxf(largest, fabsf(bit_cast<f32>(bits.at[e])));
    return largest;
}

// `count` 16-bit elements that start `shift` elements into two vectors.
INLINE Vec128 realigned(const u32* loaded, u32 shift, u32 count) {
    u32 words[6];
    UNROLL_FOR (int i = 0; i < 6; i++) words[i] = shift & 4 ? loaded[i + 2] : loaded[i];
    UNROLL_FOR (int i = 0; i < 5; i++) words[i] = shift & 2 ? words[i + 1] : words[i];
    Vec128 bits;
    UNROLL_FOR (int i = 0; i < 4; i++) {
        bits.at[i] = ((u64)words[i + 1] << 32 | words[i]) >> shift % 2 * 16;
        bits.at[i] &= count > 2 * i + 1 ? ~0u : count > 2 * i ? 0xffff : 0;
    }
    return bits;
}

struct Loader {
    const Source& source;
    const T* tensor;
    const Entry* folded;
    u8* memory;
    Box box;
    u32 stage, channel;

    // One vector of one pixel. `count` of its channels exist.
    struct Item {
        u32 offset, coords, channel, to;
        i32 count;
    };

    INLINE u32 items() const { return source.pixels * source.vectors; }

    // Items are located several at a time and with no branch between them, so that their table look-ups overlap.
    template <int COUNT>
    INLINE void locate(Item (&all)[COUNT], u32 first) const {
        UNROLL_FOR (int i = 0; i < COUNT; i++) {
            u32 index = min_of(first + i * LOADER_THREADS, items() - 1), inner = source.lanes.divmod(index);
            u32 pixel = source.along_channels ? index : inner, vector = source.along_channels ? inner : index;
            Entry at = ((const Entry*)(memory + source.entries))[pixel];
            u32 to =
                stage + source.data + vector * source.plane_bytes + ((const u16*)(memory + source.slots))[pixel] * 16;
            u32 own = channel + vector * PER_VECTOR;
            i32 count = box.contains(at.coords) ? source.view.channels - own : 0;
            all[i] = {box.offset + at.offset, at.coords, own, to, count};
        }
    }

    INLINE void copy_vectors() const {
        constexpr int COUNT = 4;
        NO_UNROLL_FOR (u32 first = no_hoist(threadIdx.x) % LOADER_THREADS; first < items();
                       first += COUNT * LOADER_THREADS) {
            Item at[COUNT];
            locate(at, first);
            UNROLL_FOR (int i = 0; i < COUNT; i++) {
                const T* from = tensor + (at[i].count > 0 ? at[i].offset + at[i].channel : 0);
                if (first + i * LOADER_THREADS < items()) cp_async<16>(memory + at[i].to, from, at[i].count > 0);
            }
        }
    }

    // Starts an item's loads. What `finish` needs to realign them goes in the high bits of `to`.
    template <u32 ACCESS>
    INLINE void start(const Item& at, u32 (&loaded)[PER_VECTOR], u32& to) const {
        to = at.to;
        if constexpr (ACCESS == Source::VECTORS || ACCESS == Source::MISALIGNED_VECTORS) {
            u32 offset = at.offset + at.channel, shift = ACCESS == Source::VECTORS ? 0 : offset % PER_VECTOR;
            u32 count = min_of(max_of(at.count, 0), PER_VECTOR);
            UNROLL_FOR (int half = 0; half < PER_VECTOR / 4; half++) {
                Vec128 bits = {};
                load_if(half ? shift + count > 8 : count > 0, bits, tensor + (offset - shift) + 8 * half);
                UNROLL_FOR (int e = 0; e < 4; e++) loaded[4 * half + e] = bits.at[e];
            }
            if (ACCESS == Source::MISALIGNED_VECTORS) to |= shift << 20 | count << 24;
        } else if constexpr (ACCESS == Source::ELEMENTS) {
            u32 stride = source.view.channel_stride;
            const u8* from = (const u8*)(tensor + (at.offset + at.channel * stride));
            UNROLL_FOR (int e = 0; e < PER_VECTOR; e++)
                loaded[e] = load_bits_if(e < at.count, (const T*)(from + (u64)stride * (u32)(e * sizeof(T))));
        } else {
            const Entry* entries = folded + min_of(at.channel, (source.view.channels - 1) / PER_VECTOR * PER_VECTOR);
            u32 low = box.low + at.coords, high = box.high + at.coords;
            UNROLL_FOR (int e = 0; e < PER_VECTOR; e += 2) {
                Vector<Entry, 2> pair = ::load<2>(entries + e);
                UNROLL_FOR (int h = 0; h < 2; h++) {
                    bool exists = ((~(pair.at[h].coords + low) | (pair.at[h].coords + high)) & box.guards) == 0;
                    loaded[e + h] = load_bits_if(exists, tensor + (at.offset + pair.at[h].offset));
                }
            }
        }
    }

    template <u32 ACCESS>
    static INLINE Vec128 finish(const u32 (&loaded)[PER_VECTOR], u32& to) {
        if constexpr (sizeof(T) == 4) return {{loaded[0], loaded[1], loaded[2], loaded[3]}};
        if constexpr (ACCESS != Source::MISALIGNED_VECTORS) return pack_halves<8>(loaded);
        Vec128 bits = realigned(loaded, to >> 20 & 7, to >> 24);
        to &= 0xfffff;
        return bits;
    }

    // Through registers, with a batch of loads in flight. It returns the largest magnitude, for f32.
    template <u32 ACCESS>
    INLINE f32 load() const {
        // Folded taps are few, and their code is long.
        constexpr int BATCH = ACCESS == Source::FOLDED ? 4 : LOAD_REGISTERS / PER_VECTOR, COUNT = BATCH % 3 ? 2 : 3;
        static_assert(BATCH % COUNT == 0, "a batch is whole groups");
        f32 largest = 0;
        NO_UNROLL_FOR (u32 first = no_hoist(threadIdx.x) % LOADER_THREADS; first < items();
                       first += BATCH * LOADER_THREADS) {
            u32 loaded[BATCH][PER_VECTOR], to[BATCH];
            UNROLL_FOR (int group = 0; group < BATCH; group += COUNT) {
                if (group > 0 && first + group * LOADER_THREADS >= items()) break;
                Item at[COUNT];
                locate(at, first + group * LOADER_THREADS);
                UNROLL_FOR (int i = 0; i < COUNT; i++) start<ACCESS>(at[i], loaded[group + i], to[group + i]);
            }
            UNROLL_FOR (int i = 0; i < BATCH; i++) {
                if (i > 0 && i % COUNT == 0 && first + i * LOADER_THREADS >= items()) break;
                Vec128 bits = finish<ACCESS>(loaded[i], to[i]);
                if (BF16X3) largest = max_magnitude(largest, bits);
                if (first + i * LOADER_THREADS < items()) store((u32*)(memory + to[i]), bits);
            }
        }
        return largest;
    }
};

// Loads the channels from `channel` on into the stage at this offset. Some copies may still be in flight. It returns
// whether this thread has met an f32 that bf16x3 cannot take.
INLINE bool load_pixels(const Params& p, const Source& source, const T* tensor, u8* memory, u32 stage, Box box,
                        u32 channel) {
    Loader loader{source, tensor, (const Entry*)(memory + p.folded_entries), memory, box, stage, channel};
    if constexpr (sizeof(T) == 2) {
        if (has_access(source, Source::VECTORS)) return loader.copy_vectors(), false;
        if (has_access(source, Source::MISALIGNED_VECTORS) && (i32)box.offset <= source.max_misaligned_offset)
            return loader.load<Source::MISALIGNED_VECTORS>(), false;
    } else if (has_access(source, Source::VECTORS)) {
        return loader.load<Source::VECTORS>() >= BF16X3_LIMIT;
    }
    if (has_access(source, Source::FOLDED)) return loader.load<Source::FOLDED>() >= BF16X3_LIMIT;
    constexpr bool HAS_ELEMENTS = ACCESSES & (1 << Source::ELEMENTS | 1 << Source::MISALIGNED_VECTORS);
    return HAS_ELEMENTS && loader.load<Source::ELEMENTS>() >= BF16X3_LIMIT;
}

// A barrier, which for bf16x3 also says whether any thread has met a value that needs the fallback.
INLINE bool sync_and_vote(bool needs_fallback) {
    if constexpr (BF16X3) return __syncthreads_or(needs_fallback);
    __syncthreads();
    return false;
}
