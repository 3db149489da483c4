// Forward convolution and data gradients of f16 or bf16, in any layout, on Hopper's matrix units.
//
// A tile is 64 output channels by PIXELS positions of a frame. Its input, with the halo that the taps reach, is put in
// shared memory once, a chunk of channels at a time. A tap only moves the address at which the units read it.
// Two groups of 128 threads fill chunks by turns. Two more take tiles by turns, so that one multiplies while the other
// writes. The units bound it, and the path to shared memory is nearly as busy.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"
#include "tile/wgmma.h"
#include "conv/halo/frame.h"

constexpr int PHASES = PHASES_ACROSS * PHASES_DOWN, SUMS = PIXELS / 2, MAX_SLOTS = 4;

// Outputs leave through shared memory in squares of this side, whose lines are padded so that writes share no bank.
constexpr int SQUARE = 64, LINE = SQUARE + 8;

struct alignas(128) Shared {
    hopper::Gate full[MAX_SLOTS], empty[MAX_SLOTS], turns[2];
    // Where each of a tile's positions lies in D, or -1.
    i32 offsets[2][PIXELS];
    alignas(16) Out squares[2][SQUARE][LINE];

    INLINE Cell* patch(const Params& p, u32 slot) { return (Cell*)(this + 1) + slot * p.stage_cells; }

    INLINE Cell* weights(const Params& p, u32 slot, u32 chunk) {
        return patch(p, p.slots.value) + (p.keeps_weights ? chunk : slot) * 2 * PAIRS * TILE_CHANNELS;
    }
};

struct FrameTile {
    u32 column, group, first_position;

    INLINE FrameTile(const Params& p, u32 index) {
        column = p.column_tiles.divmod(index) * TILE_CHANNELS;
        group = p.batch.len.divmod(index);
        first_position = index * PIXELS;
    }
};

struct Pixel {
    u32 in_strip, x, y, z, image;

    INLINE Pixel(const Params& p, u32 position) {
        in_strip = p.pitch.divmod(position);
        y = p.height.divmod(position);
        x = p.strips.divmod(position) * p.strip_width + in_strip;
        z = p.rows.spatial[2].len.divmod(position);
        image = position;
    }

    INLINE i32 offset(const Params& p, Operand operand) const {
        auto stride = [&](int dim) { return (u32)p.rows.spatial[dim].strides[operand]; };
        return x * stride(0) + y * stride(1) + z * stride(2) + image * (u32)p.rows.channel.strides[operand];
    }
};

// The cells of one position for each thread. Where one access reads a cell, a warp shares them out so that neighbouring
// lanes read neighbouring cells.
struct Load {
    static constexpr int WORDS = A_HAS_CELLS ? 4 : CELL_CHANNELS;
    u32 held[PHASES][CHUNK_CELLS][WORDS];
    // A bit for each phase that lies in the image, and if A_HAS_CELLS for each turn.
    u32 inside;

    // Whose position, and which of its cells, this thread takes in turn `n`.
    static INLINE u32 owner(int n) {
        return A_HAS_CELLS ? (32 * n + threadIdx.x % 32) / CHUNK_CELLS : threadIdx.x % 32;
    }
    static INLINE u32 cell(int n) { return A_HAS_CELLS ? threadIdx.x % CHUNK_CELLS : n; }

    INLINE void read(const Params& p, const In* a, u32 position, bool is_wanted, u32 z_tap, u32 channels) {
        Pixel pixel(p, position);
        auto lies_inside = [&](int dim, u32 at, u32 further) {
            return (u32)p.window_start[dim] + at * (u32)p.rows.spatial[dim].step + further < (u32)p.window_lens[dim];
        };
        is_wanted &= (pixel.image < (u32)p.rows.channel.len.value) &
                     lies_inside(2, pixel.z, z_tap * (u32)p.depth.spatial[2].step);
        inside = 0;
        UNROLL_FOR (int phase = 0; phase < PHASES; phase++) {
            inside |= (is_wanted & lies_inside(0, pixel.x, phase % PHASES_ACROSS) &
                       lies_inside(1, pixel.y, phase / PHASES_ACROSS))
                      << phase;
        }
        u32 offset = pixel.offset(p, A);
        auto shift = [&](int phase) {
            return phase % PHASES_ACROSS * p.phase_strides[0] + phase / PHASES_ACROSS * p.phase_strides[1];
        };

        // What is outside is read from the start of A and dropped. Tests would cost instructions, and waits for the
        // loads.
        u32 word = offset / 8 * 16 | inside;
        if (A_HAS_CELLS) inside = 0;
        UNROLL_FOR (int n = 0; n < CHUNK_CELLS && A_HAS_CELLS; n++) {
            u32 taken = hopper::from_lane(word, owner(n)), phases = cell(n) * 8 < channels ? taken % 16 : 0;
            inside |= phases << n * PHASES;
            UNROLL_FOR (int phase = 0; phase < PHASES; phase++) {
                Cell loaded = load<4>(
                    (const u32*)(phases >> phase & 1 ? a + (taken / 16 * 8 + cell(n) * 8 + shift(phase)) : p.a));
                UNROLL_FOR (int e = 0; e < WORDS; e++) held[phase][n][e] = loaded.at[e % 4];
            }
        }
        UNROLL_FOR (int phase = 0; phase < PHASES && !A_HAS_CELLS; phase++) {
            const u8* from = (const u8*)(inside >> phase & 1 ? a + (offset + shift(phase)) : p.a);
            u32 step = inside >> phase & 1 ? (u32)p.depth.channel.strides[A] * (u32)sizeof(In) : 0;
            UNROLL_FOR (int n = 0; n < CHUNK_CELLS * WORDS; n++, from += step) {
                held[phase][n / WORDS][n % WORDS] = !HAS_RAGGED_CHUNK || n < channels ? *(const u16*)from : 0;
            }
        }
    }

    // `first` is the position of the warp's first lane.
    INLINE void write(const Params& p, Cell* patch, u32 first) const {
        UNROLL_FOR (int n = 0; n < CHUNK_CELLS; n++) {
            UNROLL_FOR (int phase = 0; phase < PHASES; phase++) {
                u32 words[8] = {};
                UNROLL_FOR (int e = 0; e < WORDS; e++) words[e] = held[phase][n][e];
                Cell whole = A_HAS_CELLS ? Cell{{words[0], words[1], words[2], words[3]}} : packed(words);
                if (!(inside >> (A_HAS_CELLS ? n * PHASES + phase : phase) & 1)) whole = {};
                u32 position = first + owner(n);
                if (position < p.plane_cells)
                    store((u32*)(patch + (phase * CHUNK_CELLS + cell(n)) * p.plane_cells + position), whole);
            }
        }
    }
};

INLINE void fill_chunks(const Params& p, Shared& shared, u32 team, u32 thread) {
    u32 index = blockIdx.x, chunk = team;
    for (u32 serial = team;; serial += 2, chunk += 2) {
        for (; chunk >= p.chunks; chunk -= p.chunks) index += gridDim.x;
        if (index >= p.frame_tiles) return;
        FrameTile tile(p, index);
        u32 lap = serial, slot = p.slots.divmod(lap);
        u32 z_tap = chunk, channel = p.channel_chunks.divmod(z_tap) * CHUNK_CELLS * 8;
        const In* a = p.a + p.origins[A] + tile.group * p.batch.strides[A] + z_tap * p.depth.spatial[2].strides[A] +
                      channel * p.depth.channel.strides[A];

        NO_UNROLL_FOR (u32 first = 0; first < p.plane_cells; first += LOADS_IN_FLIGHT * 128) {
            Load loads[LOADS_IN_FLIGHT];
            UNROLL_FOR (int n = 0; n < LOADS_IN_FLIGHT; n++) {
                u32 position = first + n * 128 + thread;
                loads[n].read(p, a, tile.first_position + position, position < p.plane_cells, z_tap,
                              (u32)p.depth.channel.len.value - channel);
            }
            if (first == 0) {
                shared.empty[slot].wait(lap - 1);
                bool has_weights = p.keeps_weights && index != blockIdx.x;
                if (has_weights && thread == 0) shared.full[slot].arrive();
                if (!has_weights && thread == 0) {
                    u32 cells = 2 * PAIRS * TILE_CHANNELS,
                        set = tile.group * p.column_tiles.value + tile.column / TILE_CHANNELS;
                    const Cell* weights = (const Cell*)p.staged + (u64)(set * p.chunks + chunk) * cells;
                    if (serial < 2) griddep_wait();
                    shared.full[slot].arrive_with_copy(shared.weights(p, slot, chunk), weights, cells * sizeof(Cell));
                }
            }
            UNROLL_FOR (int n = 0; n < LOADS_IN_FLIGHT; n++)
                loads[n].write(p, shared.patch(p, slot), first + n * 128 + thread / 32 * 32);
        }
        hopper::publish_shared();
        shared.full[slot].arrive();
    }
}

// Sum `n` of a thread lies in the second of its two rows if `n & 2`, and at position `n / 4 * 8 + n % 2` after its
// first.
INLINE void write_tile(const Params& p, Shared& shared, const FrameTile& tile, u32 team, u32 thread,
                       const f32 (&sums)[SUMS]) {
    u32 first_row = thread / 32 * 16 + thread % 32 / 4, channels = (u32)p.columns.len.value - tile.column;
    Writer writer(p, tile.group, 0);
    f32 biases[2];
    UNROLL_FOR (int r = 0; r < 2; r++) biases[r] = writer.bias_of(tile.column + within(first_row + 8 * r, channels));
    auto finished = [&](int n) { return convert<Out>(writer.fused(sums[n], biases[n / 2 % 2])); };

    constexpr int ACROSS = SQUARE / D_WIDTH, TURN = 128 / ACROSS, BATCH = 4;
    u32 inner = thread % ACROSS * D_WIDTH, outer = thread / ACROSS;
    Out* d = writer.d + (tile.column + (CHANNELS_LAST ? inner : outer)) * p.columns.strides[D];
    auto square = shared.squares[team];
    UNROLL_FOR (int start = 0; start < PIXELS; start += SQUARE) {
        int positions = min_of(SQUARE, PIXELS - start);
        UNROLL_FOR (int first = 0; first < SQUARE; first += 16) {
            if (first >= positions) continue;
            Vector<Out, 8> values;
            UNROLL_FOR (int e = 0; e < 8; e++) values.at[e] = finished((start + first) / 2 + e);
            u32 channel = thread / 32 * 16 + thread / 8 % 2 * 8, position = first + thread / 16 % 2 * 8;
            Out* line =
                CHANNELS_LAST ? &square[position + thread % 8][channel] : &square[channel + thread % 8][position];
            hopper::store_fragment<CHANNELS_LAST>(line, bit_cast<Cell>(values).at);
        }
        hopper::sync_group(1 + team);
        const i32* offsets = shared.offsets[team] + start;
        i32 offset = !CHANNELS_LAST && inner < positions ? offsets[inner] : -1;
        _Pragma("unroll 2") for (int first = 0; first < (CHANNELS_LAST ? positions : SQUARE); first += BATCH * TURN) {
            Vector<Out, D_WIDTH> values[BATCH];
            i32 to[BATCH];
            UNROLL_FOR (int n = 0; n < BATCH; n++) {
                u32 line = first + n * TURN;
                values[n] = load<D_WIDTH>(&square[outer + line][inner]);
                if (CHANNELS_LAST) to[n] = line < positions && inner < channels ? offsets[outer + line] : -1;
                if (!CHANNELS_LAST)
                    to[n] = offset >= 0 && outer + line < channels ? offset + line * (i32)p.columns.strides[D] : -1;
            }
            UNROLL_FOR (int n = 0; n < BATCH; n++)
                if (to[n] >= 0) store(d + to[n], values[n]);
        }
        hopper::sync_group(1 + team);
    }
}

INLINE void multiply_tiles(const Params& p, Shared& shared, u32 team, u32 thread) {
    // The two cells of a product's weights are a row of 64 apart.
    constexpr u32 WEIGHT_PAIR = TILE_CHANNELS << 16;
    for (u32 round = team, index = blockIdx.x + team * gridDim.x; index < p.frame_tiles;
         round += 2, index += 2 * gridDim.x) {
        f32 sums[SUMS];
#if __CUDACC_VER_MAJOR__ == 12
        // Its ptxas would define the accumulators inside the loop, and then serialise every wgmma (C7515).
        UNROLL_FOR (int n = 0; n < SUMS; n++) sums[n] = 0;
        hopper::pin(sums);
#endif
        u32 last_slot;
        shared.turns[team].wait((round + 1) / 2 - 1);
        NO_UNROLL_FOR (u32 chunk = 0; chunk < p.chunks; chunk++) {
            u32 lap = round * p.chunks + chunk, slot = p.slots.divmod(lap);
            const Cell *weights = shared.weights(p, slot, chunk), *patch = shared.patch(p, slot);
            shared.full[slot].wait(lap);
            hopper::begin_products();
            hopper::multiply_cells<In>(sums, weights, WEIGHT_PAIR, patch, p.pairs[0], chunk > 0);
            hopper::finish_earlier_products();
            if (chunk > 0) shared.empty[last_slot].arrive();
            hopper::begin_products();
            UNROLL_FOR (int pair = 1; pair < PAIRS; pair++) {
                hopper::multiply_cells<In>(sums, weights, WEIGHT_PAIR + 2 * pair * TILE_CHANNELS, patch, p.pairs[pair],
                                           true);
            }
            hopper::close_products();
            last_slot = slot;
        }
        shared.turns[1 - team].arrive();

        // The units are still at work.
        FrameTile tile(p, index);
        UNROLL_FOR (u32 first = 0; first < PIXELS; first += 128) {
            Pixel pixel(p, tile.first_position + first + thread);
            bool exists = (pixel.in_strip < p.strip_width) & (pixel.x < (u32)p.rows.spatial[0].len.value) &
                          (pixel.y < (u32)p.rows.spatial[1].len.value) & (pixel.image < (u32)p.rows.channel.len.value);
            if (first + thread < PIXELS) shared.offsets[team][first + thread] = exists ? pixel.offset(p, D) : -1;
        }
        hopper::finish_products();
        hopper::pin(sums);
        shared.empty[last_slot].arrive();
        write_tile(p, shared, tile, team, thread, sums);
    }
}

// Its predecessor lays out the weights, and all else is done by the time that starts.
EAGER_KERNEL(p, 1) {
    DYNAMIC_SHARED(memory);
    static_assert(sizeof(Shared) <= FIXED_BYTES, "the launch gives enough shared memory");
    Shared& shared = *(Shared*)memory;
    if (threadIdx.x < MAX_SLOTS) shared.full[threadIdx.x].init(128 + 1), shared.empty[threadIdx.x].init(128);
    if (threadIdx.x < 2) shared.turns[threadIdx.x].init(128);
    for (u32 slot = 0, filler = PHASES * CHUNK_CELLS * p.plane_cells + threadIdx.x;
         slot < p.slots.value && filler < p.stage_cells; slot++) {
        shared.patch(p, slot)[filler] = {};
    }
    hopper::publish_shared();
    __syncthreads();
    // This tells the compiler that a warp agrees on it.
    u32 group = hopper::from_lane(threadIdx.x / 128, 0);
    if (group >= 2) {
        hopper::give_up_registers<120>();
        fill_chunks(p, shared, group - 2, threadIdx.x % 128);
    } else {
        hopper::take_registers<136>();
        multiply_tiles(p, shared, group, threadIdx.x % 128);
    }
}
