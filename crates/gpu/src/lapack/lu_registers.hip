// LU with partial pivoting of matrices that fit the registers: ROWS threads take a matrix, and each keeps one row.
// Rows never move between threads; a swap only changes where two of them will be stored. In each step every warp's best
// row goes to shared memory, so one barrier serves both the choice of the pivot and its broadcast. Small matrices are
// bound by memory, and larger ones by shared-memory accesses.
//
// Unrolling every step would overflow the instruction cache and take long to compile. So the steps of each PANEL
// columns are a loop, which rotates those columns to keep the current one in the same register.

#include "lapack/lapack.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int ROWS = 64, COLUMNS = 48, SHARED_COLUMNS = 16, PANEL = 4;
#endif

constexpr int LANES = ROWS < WAVE ? ROWS : WAVE, WARPS = ROWS / LANES, MATRICES = THREADS / ROWS;
constexpr int WIDTH = 16 / sizeof(T);

struct alignas(16) Chunk {
    T values[WIDTH];
};

struct Offer {
    Chunk row[COLUMNS / WIDTH];
    Candidate candidate;
};

struct Row {
    T registers[COLUMNS - SHARED_COLUMNS];
    // A row that is too long for the registers keeps its first columns in shared memory, since those are updated least.
    Chunk* overflow;

    INLINE T& operator[](int j) {
        return j < SHARED_COLUMNS ? overflow[j / WIDTH * THREADS].values[j % WIDTH] : registers[j - SHARED_COLUMNS];
    }
};

// The block chooses among its rows, from column `left` on. It gives the offer that won, and sets `pivot` to its row.
INLINE const Offer* choose_pivot(Row& x, int left, Candidate own, Offer* offers, u32& pivot) {
    const u32 thread = threadIdx.x % ROWS;
    pivot = own.winning_row<LANES>();
    if (own.row == pivot) {
        UNROLL_FOR (int chunk = left / WIDTH; chunk < COLUMNS / WIDTH; chunk++) {
            Chunk values;
            UNROLL_FOR (int k = 0; k < WIDTH; k++) values.values[k] = x[chunk * WIDTH + k];
            offers[thread / LANES].row[chunk] = values;
        }
        if (WARPS > 1) offers[thread / LANES].candidate = own;
    }
    __syncthreads();
    if constexpr (WARPS == 2) {
        offers += offers[1].candidate.beats(offers[0].candidate);
        pivot = offers->candidate.row;
    } else if constexpr (WARPS > 2) {
        Candidate offered = offers[thread % WARPS].candidate;
        pivot = offered.winning_row<LANES>();
        offers += lanes_max<LANES>(offered.row == pivot ? thread % WARPS : 0);
    }
    return offers;
}

KERNEL(p) {
    // Steps take turns with two sets, since a warp may write the next offer while another still reads this one.
    __shared__ Offer offers[2][MATRICES][WARPS];
    __shared__ Chunk overflow[max_of<int>(SHARED_COLUMNS / WIDTH * THREADS, 1)];
    const View &a = p.a, &pivots = p.b, &info = p.c;
    const int m = a.sizes[0], n = a.sizes[1], row = threadIdx.x % ROWS, matrix = threadIdx.x / ROWS;
    const bool has_pivots = is_used(pivots);
    FOR_EACH_BLOCK (block, (p.tiles + MATRICES - 1) / MATRICES) {
        u64 batch = block * MATRICES + matrix;
        bool exists = batch < p.tiles && row < m;
        T* entry = exists ? a.entry<T>(batch) : nullptr;
        Row x;
        x.overflow = overflow + threadIdx.x;
        UNROLL_FOR (int j = 0; j < COLUMNS; j++) x[j] = exists && j < n ? entry[row + j * a.strides[1]] : T{};

        // Where the row belongs now. Thread `j` keeps the pivot of step `j`.
        int place = row, own_pivot = 0, first_zero = 0;
        UNROLL_FOR (int left = 0; left < COLUMNS; left += PANEL) {
            if (left >= n) break;
            NO_UNROLL_FOR (int turn = 0; turn < PANEL; turn++) {
                if (int j = left + turn; j < n) {
                    // A row that is done loses to all others.
                    Candidate own = {place >= j && has_pivots ? Candidate::magnitude_of(x[left]) : 0,
                                     u32(place >= j ? place : ROWS + place)};
                    u32 pivot;
                    const Offer* best = choose_pivot(x, left, own, offers[j % 2][matrix], pivot);
                    place = place == pivot ? j : place == j ? pivot : place;
                    if (row == j) own_pivot = pivot;

                    Chunk u = best->row[left / WIDTH];
                    T diagonal = u.values[left % WIDTH];
                    if (equals(diagonal, 0) && !first_zero) first_zero = j + 1;
                    if (place > j) {
                        T factor = x[left] = Reciprocal(equals(diagonal, 0) ? cast<T>(1.0f) : diagonal).times(x[left]);
                        UNROLL_FOR (int k = left + 1; k < COLUMNS; k++) {
                            if (k % WIDTH == 0) u = best->row[k / WIDTH];
                            bool is_done = k < left + PANEL && k + turn >= left + PANEL;
                            if (!is_done) x[k] = minus_product(x[k], factor, u.values[k % WIDTH]);
                        }
                    }
                }
                T current = x[left];
                UNROLL_FOR (int k = 1; k < PANEL; k++) x[left + k - 1] = x[left + k];
                x[left + PANEL - 1] = current;
            }
        }

        if (exists) {
            UNROLL_FOR (int j = 0; j < COLUMNS; j++)
                if (j < n) entry[place + j * a.strides[1]] = x[j];
            if (has_pivots && row < n) pivots.entry<i32>(batch)[row] = p.first_row + own_pivot + 1;
            if (is_used(info) && row == 0) *info.entry<i32>(batch) = first_zero;
        }
        __syncthreads();
    }
}
