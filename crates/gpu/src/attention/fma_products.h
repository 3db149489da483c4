// The flash kernel's products by FMA, for any type and chip. Shared memory's bandwidth bounds them.
//
// Operands pass through shared memory CHUNK elements of the head at a time, so it does not grow with the head size.
#pragma once

#include "attention/layout.h"

class Products {
    static constexpr int CHUNK = 32, WIDTH = 16 / sizeof(Compute);

    // Rows are padded by 16 bytes to avoid bank conflicts.
    struct Shared {
        Compute rows[ROWS][CHUNK + WIDTH], columns[COLUMNS][CHUNK + WIDTH], weights[ROWS][COLUMNS + WIDTH];
    } & shared;
    Matrix rows[2], columns[2];

    template <int COUNT>
    static INLINE void copy(Compute (&to)[COUNT][CHUNK + WIDTH], const Matrix& from, i32 first) {
        _Pragma("unroll 4") for (i32 row = threadIdx.x / CHUNK; row < COUNT; row += THREADS / CHUNK)
            to[row][threadIdx.x % CHUNK] = widen(from.get(row, first + threadIdx.x % CHUNK));
    }

public:
    INLINE Products(u8* memory) : shared(*(Shared*)memory) {}

    INLINE void start(const Matrix (&own)[2], const Matrix (&)[2]) { rows[0] = own[0], rows[1] = own[1]; }

    INLINE void advance(const Matrix (&current)[2], const Matrix (&)[2], bool, bool) {
        columns[0] = current[0], columns[1] = current[1];
    }

    template <int WHICH>
    INLINE void dots(Compute (&acc)[SCORES]) {
        NO_UNROLL_FOR (i32 first = 0; first < rows[WHICH].columns; first += CHUNK) {
            __syncthreads();
            copy(shared.rows, rows[WHICH], first);
            copy(shared.columns, columns[WHICH], first);
            __syncthreads();
            _Pragma("unroll 2") for (int k = 0; k < CHUNK; k += WIDTH) {
                UNROLL_FOR (int n = 0; n < SCORES; n++) {
                    auto a = load<WIDTH>(&shared.rows[row_of(slot_of(n))][k]);
                    auto b = load<WIDTH>(&shared.columns[column_of(n)][k]);
                    UNROLL_FOR (int e = 0; e < WIDTH; e++) acc[n] += a.at[e] * b.at[e];
                }
            }
        }
    }

    template <int WHICH, int COUNT>
    INLINE void add_weighted(Compute (&acc)[COUNT], const Compute (&weights)[SCORES]) {
        constexpr int CHUNK_ACCS = CHUNK / 16 * BLOCK_ACCS;
        UNROLL_FOR (int chunk = 0; chunk < COUNT / CHUNK_ACCS; chunk++) {
            __syncthreads();
            UNROLL_FOR (int n = 0; n < SCORES && chunk == 0; n++)
                shared.weights[row_of(slot_of(n))][column_of(n)] = weights[n];
            copy(shared.columns, columns[WHICH], chunk * CHUNK);
            __syncthreads();
            // A long sum then rounds once a tile.
            Compute part[CHUNK_ACCS] = {};
            _Pragma("unroll 2") for (int k = 0; k < COLUMNS; k += WIDTH) {
                UNROLL_FOR (int n = 0; n < CHUNK_ACCS; n++) {
                    auto a = load<WIDTH>(&shared.weights[row_of(slot_of(n))][k]);
                    UNROLL_FOR (int e = 0; e < WIDTH; e++) {
                        // A hidden infinity or NaN must not be multiplied by its weight of 0.
                        Compute value = shared.columns[k + e][column_of(n)];
                        part[n] = a.at[e] == 0 ? part[n] : part[n] + a.at[e] * value;
                    }
                }
            }
            UNROLL_FOR (int n = 0; n < CHUNK_ACCS; n++) acc[chunk * CHUNK_ACCS + n] += part[n];
        }
    }
};
