// Forward convolution and dgrad of f16 or bf16 as an implicit GEMM on Hopper: a persistent, warp-specialised kernel.
//
// A tile is a box of up to COLUMNS pixels, which are the wgmma's N, by FRAGS x 64 channels for each consumer. One
// thread loads the input and the weights by TMA, each into a ring of its own, and skips the taps that read only
// padding. The two consumers share a tile, or take turns at tiles of their own, so that one's epilogue hides behind the
// other's products. Tensor-core-bound on wide layers, and otherwise bound by L2 or memory.

#include "conv/tma/box_store.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int FIXED_BYTES = 37 << 10;
constexpr bool SPLITS_K = false, STORES_BOXES = false;
#endif

// The rings' stages follow this struct.
struct alignas(1024) Shared {
    Ring inputs, weights;
    Mbarrier turns[2];
    Conditional<STORES_BOXES, BoxStaging, Staging> staging[2];

    INLINE u8* input(const Params& p, u32 stage) { return (u8*)(this + 1) + stage * p.stage_bytes[0]; }
    INLINE u8* weight(const Params& p, u32 stage) { return input(p, p.stages[0]) + stage * p.stage_bytes[1]; }
};

INLINE void producer(const Params& p, Shared& shared) {
    Cursor input, weight;
    NO_UNROLL_FOR (u32 index = blockIdx.x; index < p.items; index += gridDim.x) {
        Tile tile(p, index);
        Taps taps(p, tile);
        u32 rest = taps.first_plane, chunk = p.chunks.divmod(rest), digits[LAST] = {};
        UNROLL_FOR (int dim = 0; dim < LAST && SPLITS_K; dim++)
            if (rest > 0) digits[dim] = rest % taps.counts[dim], rest /= taps.counts[dim];
        if (index == blockIdx.x) griddep_wait(), griddep_launch_dependents();
        NO_UNROLL_FOR (u32 left = taps.planes; left > 0; left--) {
            i32 at[AXES];
            u32 tap = taps.weight;
            UNROLL_FOR (int dim = 0; dim < LAST; dim++) {
                at[dim] = taps.first[dim] + digits[dim] * (u32)p.axes[dim].dilation.value;
                tap += digits[dim] * Taps::weight_step(p.axes[dim]);
            }
            NO_UNROLL_FOR (u32 done = 0, in_run = 0; done < taps.counts[LAST]; done++) {
                if (in_run == 0) {
                    at[LAST] = taps.first[LAST] + done * (u32)p.axes[LAST].dilation.value;
                    Mbarrier& full = shared.inputs.acquire(input, p.input_bytes);
                    tma_load_box(shared.input(p, input.stage), p.input, chunk * BOX, at, full);
                    input.advance(p.stages[0]), in_run = p.run;
                }
                Mbarrier& full = shared.weights.acquire(weight, p.stage_bytes[1]);
                NO_UNROLL_FOR (u32 first = 0; first * ROW_BYTES < p.stage_bytes[1]; first += BOX) {
                    u32 own = tile.channel + first, other = chunk * BOX;
                    tma_load<1>(shared.weight(p, weight.stage) + first * ROW_BYTES, p.other, IS_DGRAD ? own : other,
                                IS_DGRAD ? other : own, tap, full);
                }
                weight.advance(p.stages[1]), in_run--, tap += Taps::weight_step(p.axes[LAST]);
            }
            bool carries = ++chunk == (u32)p.chunks.value;
            if (carries) chunk = 0;
            UNROLL_FOR (int dim = 0; dim < LAST; dim++) {
                digits[dim] += carries, carries = digits[dim] == taps.counts[dim];
                if (carries) digits[dim] = 0;
            }
        }
    }
}

// All that a consumer needs of an item's taps.
struct Steps {
    u32 planes, taps, chunk;

    INLINE Steps(const Params& p, u32 index) {
        Taps all(p, Tile(p, index));
        planes = all.planes, taps = all.counts[LAST], chunk = p.chunks.divmod(all.first_plane);
    }
};

// It leaves the last products running, and the stages that they read in `held`.
INLINE void multiply(const Params& p, Shared& shared, Accumulators& acc, Steps steps, Cursor& input, Cursor& weight,
                     u32 first_row, i32 (&held)[2]) {
    NO_UNROLL_FOR (; steps.planes > 0; steps.planes--) {
        u32 channels = p.inputs - steps.chunk * BOX;
        steps.chunk = channels > BOX ? steps.chunk + 1 : 0;
        NO_UNROLL_FOR (u32 left = steps.taps, in_run = 0; left > 0; left--) {
            if (in_run == 0) shared.inputs.full[input.stage].wait(input.phase);
            shared.weights.full[weight.stage].wait(weight.phase);
            const T* a = (const T*)(shared.weight(p, weight.stage) + first_row * ROW_BYTES);
            const T* b = (const T*)(shared.input(p, input.stage) + in_run * p.tap_bytes);
            auto product = [&](u32 k) {
                UNROLL_FOR (int j = 0; j < FRAGS; j++)
                    wgmma_boxes<IS_DGRAD, false>(acc[j], a + j * BOX * BOX + (IS_DGRAD ? k * BOX : k), b + k, 16);
            };
            multiply_stage(acc, min_of<u32>(channels, BOX), product, [&] {
                if (held[0] >= 0) shared.inputs.release(held[0]);
                if (held[1] >= 0) shared.weights.release(held[1]);
            });
            held[0] = -1, held[1] = weight.stage;
            weight.advance(p.stages[1]);
            if (++in_run == p.run || left == 1) held[0] = input.stage, in_run = 0, input.advance(p.stages[0]);
        }
    }
}

INLINE void locate_pixels(const Params& p, i32* offsets, const Tile& tile, u32 thread) {
    NO_UNROLL_FOR (u32 row = thread; row < 256; row += 128) {
        u32 rest = row, offset = 0;
        bool exists = row < p.rows;
        UNROLL_FOR (int dim = 0; dim < AXES; dim++) {
            const Axis& axis = p.axes[dim];
            u32 at = tile.corner[dim] + axis.box_len.divmod(rest);
            if (IS_DGRAD) at = at * (u32)axis.phases.value + tile.phases[dim];
            exists &= at < (u32)axis.output_len, offset += at * axis.output_stride;
        }
        offsets[row] = exists ? offset : -1;
    }
}

// A split's partials lie as the output does.
INLINE void store_partials(const Params& p, const i32* offsets, const Accumulators& acc, f32* to, u32 channel,
                           u32 thread) {
    channel += thread / 32 * 16 + thread % 32 / 4;
    UNROLL_FOR (int column = 0; column < COLUMNS / 4; column++) {
        i32 at = offsets[column / 2 * 8 + thread % 4 * 2 + column % 2];
        UNROLL_FOR (int i = 0; i < 2 * FRAGS; i++) {
            u32 own = channel + i / 2 * BOX + i % 2 * 8;
            f32 value = acc[i / 2][column / 2 * 4 + i % 2 * 2 + column % 2];
            if (at >= 0 && own < p.to.channels) to[at + own * p.to.channel_stride] = value;
        }
    }
}

template <class Output>
INLINE void consumer(const Params& p, Shared& shared, Output& staging, u32 own) {
    bool takes_turns = p.consumers == 1;
    u32 first_row = takes_turns ? 0 : own * CHANNELS;
    Cursor input, weight;
    NO_UNROLL_FOR (u32 count = 0, index = blockIdx.x; index < p.items; count++, index += gridDim.x) {
        Steps steps(p, index);
        if (takes_turns && count % 2 != own) {
            input.skip(steps.planes * ((steps.taps + p.run - 1) / p.run), p.stages[0]);
            weight.skip(steps.planes * steps.taps, p.stages[1]);
            continue;
        }
        Tile tile(p, index);
        if constexpr (!STORES_BOXES) locate_pixels(p, staging.offsets, tile, no_hoist(threadIdx.x) % 128);
        if (count <= 1) griddep_wait();
        Accumulators acc = {};
        i32 held[2] = {-1, -1};
        // The first consumer's first turn is phase -1, which is complete from the start.
        if (takes_turns) shared.turns[own].wait(count / 2 + own - 1);
        multiply(p, shared, acc, steps, input, weight, first_row, held);
        if (takes_turns) shared.turns[1 - own].arrive();
        wgmma_wait_all();
        fence_accumulators(acc);
        if (held[1] >= 0) shared.inputs.release(held[0]), shared.weights.release(held[1]);

        u32 channel = tile.channel + first_row, thread = no_hoist(threadIdx.x) % 128;
        if constexpr (STORES_BOXES) {
            if (channel < p.to.channels) staging.store_tile(p, acc, tile, channel, 1 + own, thread);
        } else if constexpr (SPLITS_K) {
            warpgroup_sync(1 + own);
            store_partials(p, staging.offsets, acc, p.partials + (u64)tile.split * p.partial_elements, channel, thread);
            warpgroup_sync(1 + own);
        } else if (channel < p.to.channels) {
            staging.store_tile(p.to, acc, channel, p.rows, 1 + own, thread);
        }
    }
    if (STORES_BOXES && threadIdx.x % 128 == 0) tma_store_wait<0>();
}

TMA_KERNEL(p, 1) {
    DYNAMIC_SHARED(memory);
    static_assert(sizeof(Shared) <= FIXED_BYTES, "the launch gives enough shared memory");
    Shared& shared = *(Shared*)memory;
    shared.inputs.init(4 * p.consumers), shared.weights.init(4 * p.consumers);
    if (threadIdx.x < 2) shared.turns[threadIdx.x].init(128);
    auto load = [&] {
        if (threadIdx.x == CONSUMER_THREADS) producer(p, shared);
    };
    run_roles(p, load, [&](u32 own) { consumer(p, shared, shared.staging[own], own); });
}
