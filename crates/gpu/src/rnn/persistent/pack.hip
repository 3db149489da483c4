// Puts the recurrent weights in the order of the persistent kernel's registers, and zeroes the memory through which its
// blocks meet. A thread makes its lane's share of one fragment. Bound by the loads, which are of single elements since
// the backward pass wants the transpose.

#include "rnn/persistent/fragment.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256;
#endif

struct Params {
    const T* weights;
    // [direction][block of a team][K step][tile][part][thread].
    Vec128* packed;
    Vec128* zeroed;
    u64 zeroed_vectors, blocks;
    // A row is one of a unit's `unit_rows`, and the strides are those of a direction, of such a row, a unit and K.
    u64 hidden, unit_rows, k, strides[4];
    Divisor tiles, k_steps, team_blocks, units, row_warps;
};

KERNEL(p) {
    FOR_EACH_THREAD (index, p.zeroed_vectors) p.zeroed[index] = {};
    FOR_EACH_BLOCK (block, p.blocks) {
        u64 direction = block, tile = p.tiles.divmod(direction), k_step = p.k_steps.divmod(direction);
        u64 first_unit = p.team_blocks.divmod(direction) * p.units.value;
        u32 slice = threadIdx.x / WAVE, row_warp = p.row_warps.divmod(slice);
        u64 first_k = (slice * p.k_steps.value + k_step) * K_STEP + lane_id() % 4 * VECTOR;

        Vector<Element, VECTOR> vectors[PLANES][LANE_VECTORS];
        UNROLL_FOR (int v = 0; v < LANE_VECTORS; v++) {
            u32 row = (row_warp * p.tiles.value + tile) * 16 + fragment_row(v, lane_id());
            u64 unit = first_unit + p.units.divmod(row);
            const T* from = p.weights + direction * p.strides[0] + row * p.strides[1] + unit * p.strides[2];
            UNROLL_FOR (int e = 0; e < VECTOR; e++) {
                bool exists = row < p.unit_rows && unit < p.hidden && first_k + e < p.k;
                Planes planes = Planes::from(exists ? from[(first_k + e) * p.strides[3]] : T{});
                UNROLL_FOR (int plane = 0; plane < PLANES; plane++) vectors[plane][v].at[e] = planes.of[plane];
            }
        }
        UNROLL_FOR (int part = 0; part < FRAGMENT_PARTS; part++) {
            int plane = part / LANE_VECTORS, v = part % LANE_VECTORS;
            Vec128 words = bit_cast<Vec128>(vectors[plane][v]);
            UNROLL_FOR (int w = 0; w < 4 && TENSOR_CORES; w++)
                words.at[w] = bit_cast<Vec128>(vectors[plane][w % LANE_VECTORS]).at[2 * v + w / 2];
            p.packed[(block * FRAGMENT_PARTS + part) * THREADS + threadIdx.x] = words;
        }
    }
}
