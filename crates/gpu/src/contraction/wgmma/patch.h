// The matrix units' A, by way of shared memory. Three warps copy the pixels under a tile there, with one step's
// channels side by side, and every tap then reads that patch. Offsets in A count pixels here, through all the images.
#pragma once

constexpr int PATCH_THREADS = 96, PER_VECTOR = 16 / sizeof(In);

INLINE const In* element_of_a(const Params& p, const In* a, i32 offset, u32 channel) {
    u32 image = offset + (i32)p.first_pixel, pixel = p.image_pixels.divmod(image);
    return a + image * p.image_stride + pixel * p.pixel_stride + channel * p.channel_stride;
}

INLINE i32 pixel_of(const Params& p, u32 row) { return p.rows.locate(within(row, p.rows.size)).offset[A]; }

// A patch starts where a vector of pixels does.
INLINE i32 patch_start(const Params& p, const Tile<u32>& tile) {
    i32 start = pixel_of(p, tile.row) + p.lowest_tap;
    return start - ((start + (i32)p.first_pixel) & (PIXEL_WIDTH - 1));
}

// Where a pixel's 16 bytes lie, so that those of the 8 rows that a load takes are in different banks.
INLINE u32 word_in_patch(u32 pixel, u32 vector) { return pixel * 32 + (vector ^ (pixel >> PAIRS_ROWS) % 8) * 4; }

struct Patches {
    alignas(128) u32 zeros[32];
    hopper::Gate full[2], empty[2];
    // For f32, the bits of the greatest magnitude that each filling warp has put in each patch.
    u32 magnitudes[2][PATCH_THREADS / 32];

    // The two patches follow this struct.
    INLINE u32* words(const Params& p, u32 serial) { return (u32*)(this + 1) + serial % 2 * p.patch_words; }

    INLINE void init() {
        if (threadIdx.x < 32) zeros[threadIdx.x] = 0;
        if (threadIdx.x < 2) full[threadIdx.x].init(PATCH_THREADS), empty[threadIdx.x].init(128 * GROUPS);
    }

    // A piece is 16 bytes of channels by PIXEL_WIDTH pixels, which a planar image makes a thread turn over.
    struct Piece {
        typedef typename Word<(PLANAR ? PIXEL_WIDTH * sizeof(In) : 16)>::Type Line;
        Line lines[PLANAR ? PER_VECTOR : 1];

        INLINE void read(const Params& p, const In* from, bool exists) {
            UNROLL_FOR (int c = 0; c < (PLANAR ? PER_VECTOR : 1); c++) {
                lines[c] = {};
                if (exists) lines[c] = *(const Line*)(from + c * p.channel_stride);
            }
        }

        INLINE Vector<In, PER_VECTOR> channels(int pixel) const {
            Vector<In, PER_VECTOR> values;
            UNROLL_FOR (int c = 0; c < PER_VECTOR; c++) {
                values.at[c] =
                    bit_cast<Vector<In, sizeof(Line) / sizeof(In)>>(lines[PLANAR ? c : 0]).at[PLANAR ? pixel : c];
            }
            return values;
        }
    };

    INLINE void fill(const Params& p, u32 thread) {
        constexpr int TURN = PATCH_THREADS / 8 * PIXEL_WIDTH,
                      IN_FLIGHT = max_of<int>(PATCH_BYTES_IN_FLIGHT / sizeof(Piece), 1);
        u32 serial = 0, vector = thread % 8;
        for (u32 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
            Tile<u32> tile(p, index, ROWS, COLUMNS);
            i32 start = patch_start(p, tile);
            u32 count = pixel_of(p, tile.row + ROWS - 1) + p.highest_tap + 1 - start;
            for (u32 channel = vector * PER_VECTOR; channel < p.depth.channel.len.value; channel += DEPTH, serial++) {
                u32 magnitude = 0;
                NO_UNROLL_FOR (u32 first = 0; first < count; first += IN_FLIGHT * TURN) {
                    Piece pieces[IN_FLIGHT];
                    UNROLL_FOR (int n = 0; n < IN_FLIGHT; n++) {
                        u32 pixel = first + n * TURN + thread / 8 * PIXEL_WIDTH;
                        const In* from = element_of_a(p, p.a + tile.start(p, A), start + pixel, channel);
                        pieces[n].read(p, from,
                                       pixel < count && start + pixel + (i32)p.first_pixel < (u32)p.all_pixels);
                    }
                    if (first == 0) empty[serial % 2].wait(serial / 2 - 1);
                    UNROLL_FOR (int n = 0; n < IN_FLIGHT; n++) {
                        u32 pixel = first + n * TURN + thread / 8 * PIXEL_WIDTH;
                        if (pixel >= count) continue;
                        if constexpr (SPLITS)
                            magnitude = max_of(magnitude,
                                               max_magnitude(bit_cast<Vector<u32, sizeof(Piece) / 4>>(pieces[n]).at));
                        UNROLL_FOR (int e = 0; e < PIXEL_WIDTH; e++)
                            store((In*)(words(p, serial) + word_in_patch(pixel + e, vector)), pieces[n].channels(e));
                    }
                }
                if (SPLITS) magnitude = hopper::warp_max(magnitude);
                if (SPLITS && thread % 32 == 0) magnitudes[serial % 2][thread / 32] = magnitude;
                full[serial % 2].arrive();
            }
        }
    }
};

// Each lane points at one row's 16 bytes, and the warp shares out what they all point at.
struct Gather {
    u32 pixel, place, magnitude, tap = 0, serial = 0;
    u32 held[16];

    INLINE void begin(const Params& p, const Tile<u32>& tile) {
        Point at = p.rows.locate(within(tile.row + own_row(threadIdx.x / 8 % 2, threadIdx.x % 8), p.rows.size));
        pixel = at.offset[A] - patch_start(p, tile);
        place = p.place_start + place_of(at);
    }

    INLINE void fetch(const Params& p, Patches& patches, const Entry* table) {
        if (tap == 0) {
            patches.full[serial % 2].wait(serial / 2);
            if (SPLITS) magnitude = patches.magnitudes[serial % 2][threadIdx.x / 4 % (PATCH_THREADS / 32)];
        }
        Entry entry = table[0];
        bool inside = is_inside(p, place, entry.place);
        const u32* words = inside ? patches.words(p, serial) : patches.zeros;
        u32 first = word_in_patch(pixel + entry.offset, threadIdx.x / 16 % 2) & (inside ? ~0u : 31);
        UNROLL_FOR (int k = 0; k < 4; k++) hopper::load_fragment(held + 4 * k, words + (first ^ 8 * k));
        if (++tap == p.taps) {
            patches.empty[serial % 2].arrive();
            tap = 0, serial++;
        }
    }

    // Between them, the quads of a warp have the greatest magnitude in the patch.
    INLINE u32 bound(const u32 (&)[16]) const { return magnitude; }

    INLINE u32 word(int r, int n) const { return held[2 * n + r]; }
};
