// The wgrad of f16 or bf16 as an implicit GEMM on Hopper: a persistent, warp-specialised kernel.
//
// A tile is FRAGS x 64 of dy's channels for each consumer, by UNITS units. A unit is 64 of x's channels at one tap. K
// is the pixels, a box at a time, and a split takes every `splits`th box. If the units are a run of the last axis's
// taps, they share one copy of x. The two consumers share a tile, or take turns as in tma.hip. Tensor-core-bound on
// wide layers, and otherwise bound by L2 or memory.

#include "conv/tma/params.h"

constexpr int UNITS = COLUMNS / BOX, MASKER_THREADS = 96;

// The stages follow this struct. Each has dy's boxes, and then x's.
struct alignas(1024) Shared {
    Ring ring;
    Mbarrier masked[MAX_STAGES], turns[2];

    INLINE u8* dy(const Params& p, u32 stage) {
        return (u8*)(this + 1) + stage * (p.stage_bytes[0] + p.stage_bytes[1]);
    }
    INLINE u8* x(const Params& p, u32 stage) { return dy(p, stage) + p.stage_bytes[1]; }
};

// Of a box in shared memory. Its rows are a multiple of 16, and those past its pixels stay zero.
INLINE u32 box_bytes(const Params& p) { return (p.rows + 15) / 16 * 16 * ROW_BYTES; }

struct Item {
    u32 column_tile, channel, split;

    INLINE Item(const Params& p, u32 index)
        : column_tile(p.column_tiles.divmod(index)),
          channel(p.channel_tiles.divmod(index) * (p.consumers * FRAGS * BOX)),
          split(index) {}
};

struct Unit {
    u32 channel, tap = 0;
    i32 shifts[AXES];
    bool exists;

    INLINE Unit(const Params& p, const Item& item, u32 number) {
        bool shares = p.run > 1;
        u32 index = shares ? item.column_tile : item.column_tile * UNITS + number;
        channel = p.chunks.divmod(index) * BOX;
        UNROLL_FOR (int dim = 0; dim < AXES; dim++) {
            const Axis& axis = p.axes[dim];
            u32 own = dim < LAST ? axis.taps.divmod(index) : shares ? index * UNITS + number : index;
            shifts[dim] = own * (u32)axis.dilation.value - axis.pad, tap += own * axis.tap_stride;
            exists = own < (u32)axis.taps.value;
        }
    }
};

struct Corner {
    i32 at[AXES];

    INLINE Corner(const Params& p, u32 box) {
        UNROLL_FOR (int dim = 0; dim < AXES; dim++) at[dim] = p.axes[dim].boxes.divmod(box) * p.axes[dim].side;
    }
};

// Each lane of a warp starts one of a stage's copies.
INLINE void producer(const Params& p, Shared& shared) {
    u32 lane = threadIdx.x % 32, dy_boxes = p.consumers * FRAGS, x_boxes = p.run > 1 ? 1 : UNITS;
    u32 bytes = dy_boxes * p.rows * ROW_BYTES + x_boxes * p.input_bytes;
    bool is_x = lane < x_boxes;
    Cursor cursor;
    griddep_wait(), griddep_launch_dependents();
    NO_UNROLL_FOR (u32 index = blockIdx.x; index < p.items; index += gridDim.x) {
        Item item(p, index);
        Unit unit(p, item, lane);
        u32 channel = is_x ? unit.channel : item.channel + (lane - x_boxes) * BOX;
        u32 offset = is_x ? p.stage_bytes[1] + lane * box_bytes(p) : (lane - x_boxes) * box_bytes(p);
        NO_UNROLL_FOR (u32 box = item.split; box < p.boxes; box += (u32)p.splits.value) {
            Corner corner(p, box);
            UNROLL_FOR (int dim = 0; dim < AXES; dim++)
                if (is_x) corner.at[dim] = corner.at[dim] * p.axes[dim].stride + unit.shifts[dim];
            if (lane == 0) shared.ring.acquire(cursor, bytes);
            warp_sync();
            u8* to = shared.dy(p, cursor.stage) + offset;
            if (is_x) tma_load_box(to, p.input, channel, corner.at, shared.ring.full[cursor.stage]);
            else if (lane < x_boxes + dy_boxes)
                tma_load_box(to, p.other, channel, corner.at, shared.ring.full[cursor.stage]);
            cursor.advance(p.stages[0]);
        }
    }
}

// A pixel past dy's edge is zero, but the x that it meets may be infinite. So those rows are zeroed too, on the axes
// that `masks` has a bit for.
INLINE void mask_overhangs(const Params& p, Shared& shared, u32 thread) {
    Cursor cursor;
    NO_UNROLL_FOR (u32 index = blockIdx.x; index < p.items; index += gridDim.x) {
        NO_UNROLL_FOR (u32 box = Item(p, index).split; box < p.boxes; box += (u32)p.splits.value) {
            Corner corner(p, box);
            bool overhangs = false;
            UNROLL_FOR (int dim = 0; dim < AXES; dim++)
                overhangs |= p.masks >> dim & 1 && corner.at[dim] + p.axes[dim].side > p.axes[dim].output_len;
            shared.ring.full[cursor.stage].wait(cursor.phase);
            NO_UNROLL_FOR (u32 row = thread; overhangs && row * ROW_BYTES < p.input_bytes; row += MASKER_THREADS) {
                u32 rest = row;
                bool is_past = false;
                UNROLL_FOR (int dim = 0; dim < AXES; dim++) {
                    i32 at = corner.at[dim] + p.axes[dim].box_len.divmod(rest);
                    is_past |= p.masks >> dim & 1 && at >= p.axes[dim].output_len;
                }
                NO_UNROLL_FOR (u32 i = 0; is_past && i < (p.run > 1 ? 8 : 8 * UNITS); i++)
                    ((Vec128*)(shared.x(p, cursor.stage) + i / 8 * box_bytes(p)))[row * 8 + (row + i) % 8] = {};
            }
            fence_proxy_async();
            shared.masked[cursor.stage].arrive();
            cursor.advance(p.stages[0]);
        }
    }
}

INLINE void multiply(const Params& p, Shared& shared, Accumulators& acc, u32 box, Cursor& cursor, u32 own) {
    u32 leading = p.run > 1 ? p.tap_bytes : box_bytes(p);
    i32 held = -1;
    NO_UNROLL_FOR (; box < p.boxes; box += (u32)p.splits.value) {
        // Units that share a copy cannot be masked along the last axis, so the sum stops at its edge.
        const Axis& last = p.axes[LAST];
        u32 rows = min_of(p.rows, (last.output_len - Corner(p, box).at[LAST]) * p.inner_rows);
        (p.masks ? shared.masked : shared.ring.full)[cursor.stage].wait(cursor.phase);
        const u8 *a = shared.dy(p, cursor.stage) + (own & (p.consumers - 1)) * FRAGS * box_bytes(p),
                 *b = shared.x(p, cursor.stage);
        auto product = [&](u32 k) {
            const u8* first = a + k * ROW_BYTES;
            UNROLL_FOR (int j = 0; j < FRAGS; j++)
                wgmma_boxes<true, true>(acc[j], (const T*)(first + j * box_bytes(p)), (const T*)b + k * BOX, leading);
        };
        multiply_stage(acc, rows, product, [&] {
            if (held >= 0) shared.ring.release(held);
        });
        held = cursor.stage;
        cursor.advance(p.stages[0]);
    }
    if (p.consumers == 1) shared.turns[1 - own].arrive();
    wgmma_wait_all();
    fence_accumulators(acc);
    shared.ring.release(held);
}

// To dw or to a split's partials, with `weight_strides` for dy's channels and the taps. Adjacent lanes trade pairs,
// so that each stores four of x's channels.
template <class Out>
INLINE void store_tile(const Params& p, Out* to, const Accumulators& acc, const Item& item, u32 own) {
    u32 thread = no_hoist(threadIdx.x) % 128,
        first = item.channel + (own & (p.consumers - 1)) * FRAGS * BOX + thread / 32 * 16 + thread % 32 / 4;
    UNROLL_FOR (int number = 0; number < UNITS; number++) {
        Unit unit(p, item, number);
        u32 column = unit.channel + thread % 2 * 8 + thread % 4 / 2 * 4;
        UNROLL_FOR (int i = 0; i < 2 * FRAGS; i++) {
            u32 row = first + i / 2 * BOX + i % 2 * 8;
            i32 left = unit.exists && row < p.to.channels ? p.inputs - column : 0;
            Out* line = to + (row * p.weight_strides[0] + unit.tap * p.weight_strides[1] + column);
            UNROLL_FOR (int e = 0; e < BOX; e += 16) {
                const f32* pairs = acc[i / 2] + (number * BOX + e) / 2 + i % 2 * 2;
                f32 four[4];
                UNROLL_FOR (int h = 0; h < 2; h++) {
                    f32 traded = shuffle_xor(thread % 2 ? pairs[h] : pairs[4 + h], 1);
                    four[h] = thread % 2 ? traded : pairs[h], four[2 + h] = thread % 2 ? pairs[4 + h] : traded;
                }
                store_if(e < left, line + e, narrow<Out>(four));
            }
        }
    }
}

INLINE void consumer(const Params& p, Shared& shared, u32 own) {
    Cursor cursor;
    griddep_wait();
    NO_UNROLL_FOR (u32 count = 0, index = blockIdx.x; index < p.items; count++, index += gridDim.x) {
        u32 split = Item(p, index).split;
        if (p.consumers == 1 && count % 2 != own) {
            cursor.skip(p.splits.divide_small(p.boxes - split - 1) + 1, p.stages[0]);
            continue;
        }
        Accumulators acc = {};
        // The first consumer's first turn is phase -1, which is complete from the start.
        if (p.consumers == 1) shared.turns[own].wait(count / 2 + own - 1);
        multiply(p, shared, acc, split, cursor, own);
        Item item(p, no_hoist(index));
        if (p.partials) store_tile(p, p.partials + (u64)item.split * p.partial_elements, acc, item, own);
        else store_tile(p, p.to.output, acc, item, own);
    }
}

TMA_KERNEL(p, 1) {
    DYNAMIC_SHARED(memory);
    Shared& shared = *(Shared*)memory;
    shared.ring.init(4 * p.consumers);
    if (threadIdx.x < MAX_STAGES) shared.masked[threadIdx.x].init(MASKER_THREADS);
    u32 boxes = p.rows % 16 ? p.stages[0] * (p.consumers * FRAGS + UNITS) : 0;
    NO_UNROLL_FOR (u32 i = threadIdx.x; i < boxes * 128; i += THREADS)
        ((Vec128*)(shared.dy(p, 0) + (i / 128 + 1) * box_bytes(p)))[-1 - (i32)(i % 128)] = {};
    if (threadIdx.x < 2) shared.turns[threadIdx.x].init(128);
    auto load = [&] {
        if (threadIdx.x < CONSUMER_THREADS + 32) producer(p, shared);
        else if (p.masks) mask_overhangs(p, shared, threadIdx.x - CONSUMER_THREADS - 32);
    };
    run_roles(p, load, [&](u32 own) { consumer(p, shared, own); });
}
