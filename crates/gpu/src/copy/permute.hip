// Any copy, a box of its loops at a time. Memory-bound. A block reads the box in x's order and writes it in y's,
// through shared memory, so both sides are coalesced however short the innermost loops are.
//
// On either side the box is a matrix. A thread keeps to one column and takes COUNT rows, whose offsets are in a table.
// Boxes at an edge are moved back inside, and rows past the last repeat it, so no access needs a predicate.

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256, BLOCKS = 4, BYTES = 2, COUNT = 32;  // BYTES: of an element.
#endif

constexpr int MAX_BOX_RANK = 6;

// Some of the box's loops, with their strides in bytes.
struct BoxNest {
    Divisor lens[MAX_BOX_RANK];
    u32 global[MAX_BOX_RANK], shared[MAX_BOX_RANK], rank, size;

    INLINE void locate(u32 index, u32& in_global, u32& in_shared) const {
        in_global = in_shared = 0;
        UNROLL_FOR (int dim = 0; dim < MAX_BOX_RANK; dim++) {
            if (dim >= rank) break;
            u32 coordinate = lens[dim].divmod(index);
            in_global += coordinate * global[dim], in_shared += coordinate * shared[dim];
        }
    }
};

struct Side {
    BoxNest columns, rows;
    Divisor width, slots;  // The columns, and how many threads share each.
};

// A loop over boxes.
struct GridLoop {
    Divisor boxes;
    u64 extent, last, y_stride, x_stride;
};

struct Params {
    u8* y;
    const u8* x;
    u32 rank, boxes;
    Side reads, writes;
    GridLoop grid[8];
};

typedef Word<BYTES>::Type T;

// A thread's column of one side.
struct Column {
    u32 global, shared, slot, slots;
    // For each four of a slot's rows, the offsets in global memory. Those in shared memory follow.
    Vector<u32, 4>* table;

    INLINE Column(const Side& side, void* memory) : slot(threadIdx.x), slots(side.slots.value) {
        table = (Vector<u32, 4>*)memory;
        side.columns.locate(side.width.divmod(slot), global, shared);
        NO_UNROLL_FOR (u32 row = threadIdx.x; row < COUNT * slots; row += THREADS) {
            u32 n = row, owner = side.slots.divmod(n), at = n / 4 * slots + owner;
            side.rows.locate(min_of(row, side.rows.size - 1), table[at].at[n % 4],
                             table[COUNT / 4 * slots + at].at[n % 4]);
        }
    }

    INLINE void* end() const { return table + COUNT / 2 * slots; }
    INLINE bool is_active() const { return slot < slots; }
    INLINE Vector<u32, 4> global_rows(int n) const { return table[n / 4 * slots + slot]; }
    INLINE Vector<u32, 4> shared_rows(int n) const { return table[(COUNT + n) / 4 * slots + slot]; }
};

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    Column reads(p.reads, memory), writes(p.writes, reads.end());
    u8 *staged_to = (u8*)writes.end() + reads.shared, *staged_from = (u8*)writes.end() + writes.shared;
    __syncthreads();

    // Each iteration starts the loads of one box, and then stores the box before it.
    u8* y = nullptr;
    for (u32 box = blockIdx.x;; box += gridDim.x) {
        const u8* x = p.x + reads.global;
        u8* next_y = p.y + writes.global;
        u32 index = box;
        UNROLL_FOR (int dim = 0; dim < 8; dim++) {
            if (dim >= p.rank) break;
            const GridLoop& loop = p.grid[dim];
            u64 start = min_of(loop.boxes.divmod(index) * loop.extent, loop.last);
            x += start * loop.x_stride, next_y += start * loop.y_stride;
        }

        T values[COUNT];
        bool loads = box < p.boxes && reads.is_active();
        if (loads) {
            UNROLL_FOR (int n = 0; n < COUNT; n += 4) {
                auto from = reads.global_rows(n);
                UNROLL_FOR (int e = 0; e < 4; e++) values[n + e] = *(const T*)(x + from.at[e]);
            }
        }
        if (y && writes.is_active()) {
            UNROLL_FOR (int n = 0; n < COUNT; n += 4) {
                auto from = writes.shared_rows(n), to = writes.global_rows(n);
                Vector<T, 1> staged[4];
                UNROLL_FOR (int e = 0; e < 4; e++) staged[e] = load<1>((const T*)(staged_from + from.at[e]));
                UNROLL_FOR (int e = 0; e < 4; e++) store((T*)(y + to.at[e]), staged[e]);
            }
        }
        if (box >= p.boxes) break;
        __syncthreads();
        if (loads) {
            UNROLL_FOR (int n = 0; n < COUNT; n += 4) {
                auto to = reads.shared_rows(n);
                UNROLL_FOR (int e = 0; e < 4; e++) *(T*)(staged_to + to.at[e]) = values[n + e];
            }
        }
        __syncthreads();
        y = next_y;
    }
}
