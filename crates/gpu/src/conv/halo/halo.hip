// Forward convolution and dgrad of f16 or bf16, in any layout, on Hopper's tensor cores.
//
// A tile is TILE_M positions by 64 output channels, and the wgmma computes it transposed. The tile's input, with the
// halo that the taps reach, goes to shared memory once for each K block, and a tap only shifts the wgmma's descriptor.
// Two producer warpgroups alternate K blocks. Two consumers alternate tiles (ping-pong), so that one multiplies while
// the other stores. Tensor-core-bound, with shared memory nearly as busy.

#include "conv/halo/params.h"
#include "tile/pipeline.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int TILE_M = 192, WGMMAS = 9, PHASES_W = 1, PHASES_H = 1;  // WGMMAS is for one K block.
constexpr int LOADS_IN_FLIGHT = 3, D_WIDTH = 8, FIXED_BYTES = 21 << 10;
constexpr int VECTOR_CHANNELS = 8;  // Fewer if the input has fewer channels.
// Whether one load reads a vector; whether a K block can end past the last channel; whether D is channels-last.
constexpr bool A_VECTORS = true, HAS_CHANNEL_TAIL = false, ROW_MAJOR = true;
#endif

constexpr int PHASES = PHASES_W * PHASES_H, ACCS = TILE_M / 2, WEIGHT_VECTORS = 2 * WGMMAS * TILE_N;

typedef Pipeline<4>::State State;

// The stages' inputs follow this struct, and then their weights.
struct alignas(128) Shared {
    Pipeline<4> pipeline;
    Mbarrier ping_pong[2];
    i32 d_offsets[2][TILE_M];            // Of each consumer's positions, or -1 for padding positions.
    alignas(16) Out out[2][64][64 + 8];  // Padded to avoid bank conflicts.

    INLINE Vec128* input(const Params& p, u32 stage) { return (Vec128*)(this + 1) + stage * p.stage_vectors; }
    INLINE Vec128* weights(const Params& p, u32 stage, u32 k_block) {
        return input(p, p.stages.value) + (p.keeps_weights ? k_block : stage) * WEIGHT_VECTORS;
    }
};

struct StripTile {
    u32 n, group, position;

    INLINE StripTile(const Params& p, u32 index)
        : n(p.n_tiles.divmod(index) * TILE_N), group(p.batch.len.divmod(index)), position(index * TILE_M) {}
};

// The output pixel at a position. It may lie past the edge of its strip or image.
struct Pixel {
    u32 strip_x, x, y, z, image;

    INLINE Pixel(const Params& p, u32 position) {
        strip_x = p.pitch.divmod(position);
        y = p.height.divmod(position);
        x = p.strips.divmod(position) * p.strip_width + strip_x;
        z = p.m.spatial[2].len.divmod(position);
        image = position;
    }

    INLINE i32 offset(const Params& p, Operand of) const {
        const Loop* dims = p.m.spatial;
        return dims[0].offset32(of, x) + dims[1].offset32(of, y) + dims[2].offset32(of, z) +
               p.m.channel.offset32(of, image);
    }
};

// One K block of input at one position for each thread. With A_VECTORS the lanes of a warp exchange their work, so that
// adjacent lanes load adjacent vectors.
struct InputLoader {
    static constexpr int WORDS = A_VECTORS ? 4 : VECTOR_CHANNELS;
    u32 loaded[PHASES][BLOCK_VECTORS][WORDS];
    u32 valid;  // A bit for each phase that lies in the image, and with A_VECTORS for each load.

    // Which lane's position, and which of its vectors, this thread's load `i` takes.
    static INLINE u32 owner(int i) {
        return A_VECTORS ? (32 * i + threadIdx.x % 32) / BLOCK_VECTORS : threadIdx.x % 32;
    }
    static INLINE u32 vector(int i) { return A_VECTORS ? threadIdx.x % BLOCK_VECTORS : i; }

    INLINE void load_from(const Params& p, const In* a, u32 position, bool is_needed, u32 z_tap, u32 channels) {
        Pixel pixel(p, position);
        auto is_inside = [&](int dim, u32 at, u32 shift) {
            return (u32)p.image_start[dim] + at * (u32)p.m.spatial[dim].step + shift < (u32)p.image_lens[dim];
        };
        is_needed &=
            (pixel.image < (u32)p.m.channel.len.value) & is_inside(2, pixel.z, z_tap * (u32)p.k.spatial[2].step);
        valid = 0;
        UNROLL_FOR (int phase = 0; phase < PHASES; phase++)
            valid |= (is_needed & is_inside(0, pixel.x, phase % PHASES_W) & is_inside(1, pixel.y, phase / PHASES_W))
                     << phase;
        u32 offset = pixel.offset(p, A);
        auto shift = [&](int phase) {
            return phase % PHASES_W * p.phase_strides[0] + phase / PHASES_W * p.phase_strides[1];
        };

        // Invalid loads read the start of A and are dropped. Predicates would cost instructions, and waits for loads.
        u32 offset_and_valid = offset / 8 * 16 | valid;
        if (A_VECTORS) valid = 0;
        UNROLL_FOR (int i = 0; i < BLOCK_VECTORS && A_VECTORS; i++) {
            u32 word = warp_shuffle(offset_and_valid, owner(i)), phases = vector(i) * 8 < channels ? word % 16 : 0;
            valid |= phases << i * PHASES;
            UNROLL_FOR (int phase = 0; phase < PHASES; phase++) {
                const In* from = phases >> phase & 1 ? a + (word / 16 * 8 + vector(i) * 8 + shift(phase)) : p.a;
                Vec128 words = load<4>((const u32*)from);
                UNROLL_FOR (int e = 0; e < WORDS; e++) loaded[phase][i][e] = words.at[e % 4];
            }
        }
        UNROLL_FOR (int phase = 0; phase < PHASES && !A_VECTORS; phase++) {
            const u8* from = (const u8*)(valid >> phase & 1 ? a + (offset + shift(phase)) : p.a);
            u32 step = valid >> phase & 1 ? (u32)p.k.channel.strides[A] * (u32)sizeof(In) : 0;
            UNROLL_FOR (int c = 0; c < BLOCK_VECTORS * WORDS; c++, from += step)
                loaded[phase][c / WORDS][c % WORDS] = !HAS_CHANNEL_TAIL || c < channels ? *(const u16*)from : 0;
        }
    }

    // `first` is the position of the warp's first lane within the stage.
    INLINE void store_to(const Params& p, Vec128* stage, u32 first) const {
        UNROLL_FOR (int i = 0; i < BLOCK_VECTORS; i++) {
            UNROLL_FOR (int phase = 0; phase < PHASES; phase++) {
                u32 words[8] = {}, position = first + owner(i);
                UNROLL_FOR (int e = 0; e < WORDS; e++) words[e] = loaded[phase][i][e];
                Vec128 value = A_VECTORS ? Vec128{{words[0], words[1], words[2], words[3]}} : pack_halves<8>(words);
                if (!(valid >> (A_VECTORS ? i * PHASES + phase : phase) & 1)) value = {};
                if (position < p.plane_vectors)
                    store((u32*)(stage + (phase * BLOCK_VECTORS + vector(i)) * p.plane_vectors + position), value);
            }
        }
    }
};

INLINE void producer(const Params& p, Shared& shared, u32 id, u32 thread) {
    u32 index = blockIdx.x, k_block = id;
    for (u32 step = id;; step += 2, k_block += 2) {
        for (; k_block >= p.k_blocks; k_block -= p.k_blocks) index += gridDim.x;
        if (index >= p.strip_tiles) return;
        StripTile tile(p, index);
        State state(step, p.stages);
        u32 z_tap = k_block, channel = p.channel_blocks.divmod(z_tap) * BLOCK_VECTORS * 8;
        const In* a = p.a + p.origins[A] + tile.group * p.batch.strides[A] + z_tap * p.k.spatial[2].strides[A] +
                      channel * p.k.channel.strides[A];

        NO_UNROLL_FOR (u32 first = 0; first < p.plane_vectors; first += LOADS_IN_FLIGHT * 128) {
            InputLoader loaders[LOADS_IN_FLIGHT];
            UNROLL_FOR (int i = 0; i < LOADS_IN_FLIGHT; i++) {
                u32 position = first + i * 128 + thread, channels = (u32)p.k.channel.len.value - channel;
                loaders[i].load_from(p, a, tile.position + position, position < p.plane_vectors, z_tap, channels);
            }
            if (first == 0) {
                shared.pipeline.producer_acquire(state);
                // Thread 0 commits a second time, for the weights.
                bool has_weights = p.keeps_weights && index != blockIdx.x;
                if (has_weights && thread == 0) shared.pipeline.producer_commit(state);
                if (!has_weights && thread == 0) {
                    u32 set = tile.group * p.n_tiles.value + tile.n / TILE_N;
                    const Vec128* from = (const Vec128*)p.packed_b + (u64)(set * p.k_blocks + k_block) * WEIGHT_VECTORS;
                    if (step < 2) griddep_wait();
                    shared.pipeline.producer_copy(state, shared.weights(p, state.stage, k_block), from,
                                                  WEIGHT_VECTORS * 16);
                }
            }
            UNROLL_FOR (int i = 0; i < LOADS_IN_FLIGHT; i++)
                loaders[i].store_to(p, shared.input(p, state.stage), first + i * 128 + thread / 32 * 32);
        }
        fence_proxy_async();
        shared.pipeline.producer_commit(state);
    }
}

// The epilogue. Outputs pass through shared memory, 64 positions at a time, so that stores are coalesced.
INLINE void store_tile(const Params& p, Shared& shared, const StripTile& tile, u32 id, u32 thread,
                       const f32 (&acc)[ACCS]) {
    u32 first_channel = thread / 32 * 16 + thread % 32 / 4, channels = (u32)p.n.len.value - tile.n;
    Epilogue out(p, tile.group, 0);
    f32 biases[2];
    UNROLL_FOR (int r = 0; r < 2; r++) biases[r] = out.load_bias(tile.n + clamp_index(first_channel + 8 * r, channels));

    constexpr int LANES = 64 / D_WIDTH, STEP = 128 / LANES, BATCH = 4;
    u32 inner = thread % LANES * D_WIDTH, outer = thread / LANES;
    Out* d = out.d + (tile.n + (ROW_MAJOR ? inner : outer)) * p.n.strides[D];
    auto lines = shared.out[id];
    UNROLL_FOR (int start = 0; start < TILE_M; start += 64) {
        int positions = min_of(64, TILE_M - start);
        UNROLL_FOR (int first = 0; first < 64; first += 16) {
            if (first >= positions) continue;
            Vector<Out, 8> values;
            UNROLL_FOR (int e = 0; e < 8; e++)
                values.at[e] = convert<Out>(out.bias_activation(acc[(start + first) / 2 + e], biases[e / 2 % 2]));
            u32 channel = thread / 32 * 16 + thread / 8 % 2 * 8, position = first + thread / 16 % 2 * 8;
            Out* line = ROW_MAJOR ? &lines[position + thread % 8][channel] : &lines[channel + thread % 8][position];
            stmatrix<ROW_MAJOR>(line, bit_cast<Vec128>(values).at);
        }
        warpgroup_sync(1 + id);
        const i32* offsets = shared.d_offsets[id] + start;
        i32 offset = !ROW_MAJOR && inner < positions ? offsets[inner] : -1;
#pragma unroll 2
        for (int first = 0; first < (ROW_MAJOR ? positions : 64); first += BATCH * STEP) {
            Vector<Out, D_WIDTH> values[BATCH];
            i32 to[BATCH];
            UNROLL_FOR (int i = 0; i < BATCH; i++) {
                u32 line = first + i * STEP;
                values[i] = load<D_WIDTH>(&lines[outer + line][inner]);
                if (ROW_MAJOR) to[i] = line < positions && inner < channels ? offsets[outer + line] : -1;
                else to[i] = offset >= 0 && outer + line < channels ? offset + line * (i32)p.n.strides[D] : -1;
            }
            UNROLL_FOR (int i = 0; i < BATCH; i++)
                if (to[i] >= 0) store(d + to[i], values[i]);
        }
        warpgroup_sync(1 + id);
    }
}

INLINE void consumer(const Params& p, Shared& shared, u32 id, u32 thread) {
    constexpr u32 WEIGHT_OFFSETS = TILE_N << 16;
    for (u32 count = id, index = blockIdx.x + id * gridDim.x; index < p.strip_tiles;
         count += 2, index += 2 * gridDim.x) {
        f32 acc[ACCS];
#if defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ == 12
        // This ptxas would define the accumulators inside the loop, and then serialise every wgmma (C7515).
        UNROLL_FOR (int e = 0; e < ACCS; e++) acc[e] = 0;
        fence_operand(acc);
#endif
        State last;
        shared.ping_pong[id].wait((count + 1) / 2 - 1);
        NO_UNROLL_FOR (u32 k_block = 0; k_block < p.k_blocks; k_block++) {
            State state(count * p.k_blocks + k_block, p.stages);
            const Vec128 *weights = shared.weights(p, state.stage, k_block), *input = shared.input(p, state.stage);
            shared.pipeline.consumer_wait(state);
            wgmma_fence();
            wgmma_ss<In>(acc, weights, WEIGHT_OFFSETS, input, p.input_offsets[0], k_block > 0);
            wgmma_commit(), wgmma_wait_all_but_last();
            if (k_block > 0) shared.pipeline.consumer_release(last);
            wgmma_fence();
            UNROLL_FOR (int i = 1; i < WGMMAS; i++)
                wgmma_ss<In>(acc, weights, WEIGHT_OFFSETS + 2 * i * TILE_N, input, p.input_offsets[i], true);
            wgmma_commit();
            last = state;
        }
        shared.ping_pong[1 - id].arrive();

        // This overlaps the last wgmmas.
        StripTile tile(p, index);
        UNROLL_FOR (u32 first = 0; first < TILE_M; first += 128) {
            Pixel pixel(p, tile.position + first + thread);
            bool valid = (pixel.strip_x < p.strip_width) & (pixel.x < (u32)p.m.spatial[0].len.value) &
                         (pixel.y < (u32)p.m.spatial[1].len.value) & (pixel.image < (u32)p.m.channel.len.value);
            if (first + thread < TILE_M) shared.d_offsets[id][first + thread] = valid ? pixel.offset(p, D) : -1;
        }
        wgmma_commit(), wgmma_wait_all();
        fence_operand(acc);
        shared.pipeline.consumer_release(last);
        store_tile(p, shared, tile, id, thread, acc);
    }
}

// It overlaps pack_weights.hip, and waits for that only to read the weights. All earlier kernels have ended by then.
EAGER_KERNEL(p, 1) {
    DYNAMIC_SHARED(memory);
    static_assert(sizeof(Shared) <= FIXED_BYTES, "the launch gives enough shared memory");
    Shared& shared = *(Shared*)memory;
    shared.pipeline.init(128 + 1, 128);
    if (threadIdx.x < 2) shared.ping_pong[threadIdx.x].init(128);
    // Zeros follow each stage's planes, for a K block with an odd number of vectors.
    u32 padding = PHASES * BLOCK_VECTORS * p.plane_vectors + threadIdx.x;
    for (u32 stage = 0; stage < p.stages.value && padding < p.stage_vectors; stage++)
        shared.input(p, stage)[padding] = {};
    fence_proxy_async();
    __syncthreads();
    u32 warpgroup = warp_shuffle(threadIdx.x / 128, 0);  // Tells the compiler that it is warp-uniform.
    if (warpgroup >= 2) {
        setmaxnreg_dec<120>();
        producer(p, shared, warpgroup - 2, threadIdx.x % 128);
    } else {
        setmaxnreg_inc<136>();
        consumer(p, shared, warpgroup, threadIdx.x % 128);
    }
}
