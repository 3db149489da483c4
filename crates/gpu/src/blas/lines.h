// How the kernels that memory bounds read and write a vector, or a column of a matrix: a thread has STEPS accesses of
// 16 bytes in flight for each operand. Whether an operand allows that is seen here, since only the device can read a
// list.
#pragma once

constexpr int WIDEST = sizeof(A) > sizeof(B) ? sizeof(A) : sizeof(B);
constexpr int STEPS = 4, WIDTH = WIDEST > 1 ? 16 / WIDEST : 8;

// A thread's STEPS runs of WIDTH elements.
struct Share {
    i64 first, apart, len;

    INLINE i64 index(int n) const { return first + n / WIDTH * apart + n % WIDTH; }
    INLINE bool has(int n) const { return index(n) < len; }
};

template <class X>
struct Held {
    Vector<X, WIDTH> runs[STEPS];

    INLINE X& operator[](int n) { return runs[n / WIDTH].at[n % WIDTH]; }
};

template <class X>
struct Line {
    X* start;
    i64 step;

    INLINE Line(const View& view, u64 batch, i64 column)
        : start(view.member<X>(batch) + view.along(1, column)), step(view.strides[0]) {}

    INLINE bool takes_vectors(const Share& share) const {
        return step == 1 && (u64)start % alignof(Vector<X, WIDTH>) == 0 && share.has(STEPS * WIDTH - 1);
    }

    // Elements past the end are 0.
    INLINE Held<X> read(const Share& share) const {
        Held<X> held;
        if (takes_vectors(share)) {
            UNROLL_FOR (int run = 0; run < STEPS; run++) held.runs[run] = load<WIDTH>(start + share.index(run * WIDTH));
        } else {
            UNROLL_FOR (int n = 0; n < STEPS * WIDTH; n++) held[n] = share.has(n) ? start[share.index(n) * step] : X{};
        }
        return held;
    }

    INLINE void write(const Share& share, Held<X>& held) const {
        if (takes_vectors(share)) {
            UNROLL_FOR (int run = 0; run < STEPS; run++) store<WIDTH>(start + share.index(run * WIDTH), held.runs[run]);
        } else {
            UNROLL_FOR (int n = 0; n < STEPS * WIDTH; n++)
                if (share.has(n)) start[share.index(n) * step] = held[n];
        }
    }
};

#define FOR_EACH_HELD(n) UNROLL_FOR (int n = 0; n < STEPS * WIDTH; n++)

// Gives `work` this thread's share of each of its tiles. A tile has 2^extent threads, so that short lines fill a block.
template <class Work>
INLINE void for_each_share(const Params& p, i64 len, Work work) {
    u32 lanes = 1u << p.extent;
    FOR_EACH_BLOCK (block, ((p.tiles << p.extent) + THREADS - 1) / THREADS) {
        u64 index = (block * THREADS + threadIdx.x) >> p.extent;
        if (index >= p.tiles) continue;
        Tile tile(p, index, lanes * STEPS * WIDTH, 1);
        work(tile, Share{tile.row + (threadIdx.x & (lanes - 1)) * WIDTH, lanes * WIDTH, len});
    }
}
