// Many steps of a recurrence in one launch, for both directions, with the recurrent weights held on the chip.
//
// A team of blocks takes some samples of one direction through every step. Each block has the weights of UNITS units,
// and goes through the team's samples in chunks of SAMPLES: a product (product.h), whose slices meet in shared memory,
// and then the cell. That writes the next step's operands to one of two buffers.
//
// If the team is one block, the buffers are in shared memory, and the latency of the product and the cell bounds the
// speed. Otherwise they are in global memory, and the team meets at a barrier after each step, which needs a
// cooperative launch. The trips to L2 then bound it, or at a large batch every block's reading all the team's operands.

#include "rnn/persistent/product.h"
#include "tile/grid_barrier.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int HIDDEN = 100, DIRECTIONS = 2, MAX_SPANS = 48, BARRIER_PITCH = 32;
constexpr bool HAS_CHUNKS = false;
#endif

// A thread runs the cell for one unit of ITEMS samples, which are SAMPLE_STEP apart.
constexpr int UNITS = ROWS / UNIT_ROWS, SAMPLE_STEP = THREADS / UNITS;
constexpr int TEAM_BLOCKS = (HIDDEN + UNITS - 1) / UNITS;
constexpr bool SHARES_UNITS = TEAM_BLOCKS > 1;
constexpr int ITEMS = (SAMPLES + SAMPLE_STEP - 1) / SAMPLE_STEP, UNIT_OPERANDS = BACKWARD ? GATES : 1;

// How many steps early a cell's inputs are brought into L2.
constexpr int PREFETCH_STEPS = SHARES_UNITS ? 2 : 6;

// Consecutive steps in which neither direction's batch changes.
struct Span {
    u32 rows[2], counts[2], steps;
};

struct Params {
    Layer layer;
    const Vec128* packed;
    // As the caller has them.
    const T* weights;
    // For each team: its barrier, and its operands as [buffer][chunk].
    u32* barriers;
    Element* operands;
    u64 blocks;
    Divisor teams;
    // Of each direction, before this launch's first step.
    u32 previous_rows[2], previous_counts[2];
    u32 samples, chunks, first_iteration;
    // Whether the launch starts by writing its first step's operands.
    u32 fills_operands;
    // They end at the first without steps.
    Span spans[MAX_SPANS];
};

// Walks one direction's steps. It has 32-bit rows, since address arithmetic is much of a small layer's step.
struct Cursor {
    u32 row, count, previous_count, span, left;

    INLINE void enter(const Params& p, u32 direction) {
        row = p.spans[span].rows[direction], count = p.spans[span].counts[direction], left = p.spans[span].steps;
    }

    INLINE u32 row_after(u32 steps, u32 direction) const {
        return (direction == 1) != BACKWARD ? row - steps * count : row + steps * count;
    }

    INLINE Cursor next(const Params& p, u32 direction) const {
        Cursor later = {row_after(1, direction), count, count, span, left - 1};
        if (later.left == 0) later.span++, later.enter(p, direction);
        return later;
    }
};

INLINE void prefetch_l2(const void* address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// A product in plain arithmetic, for one that overflowed or met an infinity on the tensor cores. It stops at a NaN,
// so a network that has diverged costs little.
INLINE f32 plain_product(const T* weights, const Element* operands, u32 sample) {
    constexpr u32 K = HIDDEN * UNIT_OPERANDS;
    f32 sum = 0;
    NO_UNROLL_FOR (u32 first = 0; first < K && sum == sum; first += 4) {
        f32 part = 0;
        UNROLL_FOR (u32 k = first; k < first + 4; k++) {
            Planes operand;
            UNROLL_FOR (int plane = 0; plane < PLANES; plane++)
                operand.of[plane] = operands[operand_index(sample, k, plane)];
            if (k < K) part += widen(weights[(u64)k * (BACKWARD ? HIDDEN : 1)]) * operand.joined();
        }
        sum += part;
    }
    return sum;
}

// A thread's share of the cells of a chunk.
struct Items {
    const Params& p;
    const Layer& layer;
    u32 direction, unit, first_sample;

    // Calls `visit` with each item that exists, its sample in the chunk and its sample in the batch.
    template <class Visit>
    INLINE void each(u32 chunk, Visit visit) const {
        UNROLL_FOR (int item = 0; item < ITEMS; item++) {
            u32 own = threadIdx.x / UNITS + item * SAMPLE_STEP, sample = first_sample + chunk * SAMPLES + own;
            bool exists = threadIdx.x < UNITS * SAMPLE_STEP && own < SAMPLES && unit < HIDDEN;
            if (exists && sample < p.samples) visit(item, own, sample);
        }
    }

    INLINE Place place(u32 row, u32 sample) const {
        Place at = place_of(layer, direction, 0, 0, unit);
        u64 start = (u64)(row + sample) * (DIRECTIONS * HIDDEN);
        return {at.unit + start, at.gate + start * GATES, at.state + (u64)sample * HIDDEN, at.bias};
    }

    INLINE void load(Cell (&cells)[ITEMS], const Cursor& at, u32 chunk) const {
        each(chunk, [&](int item, u32, u32 sample) {
            if (sample >= at.count) return;
            cells[item].load(layer, place(at.row, sample));
            if (at.left <= PREFETCH_STEPS) return;
            cells[item].for_each_input(layer, place(at.row_after(PREFETCH_STEPS, direction), sample),
                                       [](auto&, auto* from) { prefetch_l2(from); });
        });
    }

    INLINE void publish(Element* operands, u32 own, int index, T value) const {
        Planes planes = Planes::from(value);
        UNROLL_FOR (int plane = 0; plane < PLANES; plane++)
            operands[operand_index(own, index * HIDDEN + unit, plane)] = planes.of[plane];
    }

    INLINE void sum_products(Compute* products, const Partials& partials, u32 own, const Element* operands) const {
        bool is_finite = true;
        UNROLL_FOR (int row = 0; row < UNIT_ROWS; row++) {
            products[row] = partials[0][own][row * UNITS + threadIdx.x % UNITS];
            UNROLL_FOR (int slice = 1; slice < SLICES; slice++)
                products[row] += partials[slice][own][row * UNITS + threadIdx.x % UNITS];
            if (SPLITS_F32) products[row] *= 1 / (SPLIT_SCALE * SPLIT_SCALE);
            is_finite &= fabs(products[row]) < infinity();
        }
        if (!SPLITS_F32 || is_finite) return;
        NO_UNROLL_FOR (int row = 0; row < UNIT_ROWS; row++) {
            u64 first = (u64)(direction * GATES + row) * HIDDEN * HIDDEN + (u64)unit * (BACKWARD ? 1 : HIDDEN);
            Compute product = plain_product(p.weights + first, operands, own);
            UNROLL_FOR (int to = 0; to < UNIT_ROWS; to++) products[to] = to == row ? product : products[to];
        }
    }
};

struct Shared {
    Vec128 weights[max_of(SHARED_PARTS * THREADS, 1)];
    Partials partials;
    alignas(16) Element operands[SHARES_UNITS ? VECTOR : 2 * OPERAND_ELEMENTS];
};

RESIDENT_KERNEL(p, 1) {
    DYNAMIC_SHARED(memory);
    Shared& shared = *(Shared*)memory;
    Layer layer = p.layer;
    layer.hidden = HIDDEN, layer.directions = DIRECTIONS;
    const u32 chunks = HAS_CHUNKS ? p.chunks : 1;
    // The last warp has the least work in the cell.
    const bool leader = threadIdx.x == THREADS - 1;

    FOR_EACH_BLOCK (block, p.blocks) {
        u32 team = (u32)block / TEAM_BLOCKS, member = (u32)block % TEAM_BLOCKS;
        u32 direction = team, group = p.teams.divmod(direction);
        if (DIRECTIONS == 1) direction = 0;
        const Items items = {p, layer, direction, member * UNITS + threadIdx.x % UNITS, group * chunks * SAMPLES};
        const GridBarrier barrier = {p.barriers + team * BARRIER_PITCH};
        Element* buffers = SHARES_UNITS ? p.operands + (u64)team * 2 * chunks * OPERAND_ELEMENTS : shared.operands;
        auto operands = [&](u32 iteration, u32 chunk) {
            return buffers + (iteration % 2 * chunks + chunk) * OPERAND_ELEMENTS;
        };
        auto arrive = [&] { SHARES_UNITS ? barrier.arrive(leader) : __syncthreads(); };
        Cursor at = {0, 0, p.previous_counts[direction], 0};
        at.enter(p, direction);

        if constexpr (!SHARES_UNITS) {
            for (u32 index = threadIdx.x; index < 2 * OPERAND_ELEMENTS; index += THREADS) buffers[index] = {};
            __syncthreads();
        }
        if (p.fills_operands) {
            NO_UNROLL_FOR (u32 chunk = 0; chunk < chunks; chunk++) {
                items.each(chunk, [&](int, u32 own, u32 sample) {
                    Place before = items.place(p.previous_rows[direction], sample);
                    const T* from = BACKWARD ? layer.recurrent_gradients + before.gate : (T*)layer.h + before.state;
                    if (BACKWARD && sample >= at.previous_count) return;
                    UNROLL_FOR (int index = 0; index < UNIT_OPERANDS; index++)
                        items.publish(operands(p.first_iteration, chunk), own, index, from[index * HIDDEN]);
                });
            }
            arrive();
        }

        Biases biases = {};
        State states[ITEMS] = {};
        Cell cells[ITEMS], next_cells[ITEMS];
        if (items.unit < HIDDEN) biases.load(layer, items.place(0, 0));
        auto load_states = [&](u32 chunk) {
            items.each(chunk, [&](int item, u32, u32 sample) { states[item].load(layer, items.place(0, sample)); });
        };
        auto store_states = [&](u32 chunk) {
            items.each(chunk, [&](int item, u32, u32 sample) { states[item].store(layer, items.place(0, sample)); });
        };
        if (!HAS_CHUNKS) load_states(0);
        if (!SHARES_UNITS) items.load(next_cells, at, 0);
        u64 first_part = (u64)(direction * TEAM_BLOCKS + member) * K_STEPS * STEP_PARTS;
        const u32 zero = p.first_iteration >> 31;
        const Weights weights(p.packed + first_part * THREADS, shared.weights, zero);
        UNROLL_FOR (int item = 0; item < ITEMS; item++)
            await_load(states[item].h, zero), await_load(states[item].c, zero);
        UNROLL_FOR (int gate = 0; gate < GATES; gate++)
            await_load(biases.input[gate], zero), await_load(biases.recurrent[gate], zero);

        for (u32 iteration = p.first_iteration; at.left > 0; iteration++) {
            const Cursor later = at.next(p, direction);
            NO_UNROLL_FOR (u32 chunk = 0; chunk < chunks; chunk++) {
                if constexpr (SHARES_UNITS) {
                    items.load(cells, at, chunk);
                    if (HAS_CHUNKS) load_states(chunk);
                    if (chunk == 0) barrier.wait(leader, (iteration + 1) * TEAM_BLOCKS);
                } else {
                    // With no wait to hide behind, the loads start a whole step early.
                    UNROLL_FOR (int item = 0; item < ITEMS; item++) cells[item] = next_cells[item];
                    items.load(next_cells, later, 0);
                }
                weights.multiply(operands(iteration, chunk), shared.partials);
                __syncthreads();
                items.each(chunk, [&](int item, u32 own, u32 sample) {
                    Compute products[UNIT_ROWS];
                    items.sum_products(products, shared.partials, own, operands(iteration, chunk));
                    cells[item].run({at.row, at.count, 0, at.previous_count}, sample, products, biases, states[item]);
                    UNROLL_FOR (int index = 0; index < UNIT_OPERANDS; index++) {
                        T gradient = sample < at.count ? cells[item].operands[index] : T{};
                        items.publish(operands(iteration + 1, chunk), own, index,
                                      BACKWARD ? gradient : convert<T>(states[item].h));
                    }
                });
                if (chunk + 1 == chunks) arrive();
                else __syncthreads();
                // These come after the arrival, which would have to wait for them.
                items.each(chunk, [&](int item, u32, u32 sample) {
                    if (sample < at.count) cells[item].store(layer, items.place(at.row, sample));
                });
                if (HAS_CHUNKS) store_states(chunk);
            }
            at = later;
        }
        if (!HAS_CHUNKS) store_states(0);
    }
}
