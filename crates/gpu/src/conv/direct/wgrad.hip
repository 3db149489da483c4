// The wgrad of f32, f16 or bf16 in any layout and geometry, on warp-level tensor cores, in the steps of wgrad.h.
//
// A tap only moves a fragment's addresses in the patch. `m_warps` warps share the tile's fragments, and the others
// share the pixels. reduce.hip writes dw. The bounds on speed are those of direct.hip.

#include "conv/direct/wgrad.h"

INLINE u32 warp_fragment(const Params& p, u32 i) { return (threadIdx.x / WAVE & (p.m_warps - 1)) + i * p.m_warps; }

INLINE void multiply(const Params& p, u8* memory, Accumulators& acc, bool needs_fallback) {
    const Source& dy = p.sources[1];
    u32 k = threadIdx.x / WAVE * p.k_warps / WARPS * FRAGMENT_K, k_step = p.k_warps * FRAGMENT_K;
    u32 count = ((u32)p.fragments.value + p.m_warps - 1 - warp_fragment(p, 0)) * p.k_warps / WARPS;
    if (count == 0) return;
    const u32* pixels = pixel_slots(p, memory, 0);
    auto row_at = [&](u32 i, u32 row) { return weight_row_slot(p, memory, 16 * warp_fragment(p, i) + row); };
    auto column_at = [&](u32 n) {
        return dy.data + n % TILE_N / PER_VECTOR * dy.plane_bytes + n % PER_VECTOR * (u32)sizeof(T);
    };
    if (BF16X3 && needs_fallback) {
        for (; k < dy.pixels; k += k_step) {
            fma_fragments<T, 1>(
                acc, count,
                [&](u32 row, u32 e) { return memory + min_of(row_at(row / 16, row % 16) + pixels[k + e], p.zero); },
                [&](u32 column, u32 e) { return memory + column_at(column) + (k + e) * dy.pixel_vectors * 16; });
        }
        return;
    }
    u32 rows[M_FRAGS][FragmentA::TRANSPOSED_ROWS], columns[FragmentB::TRANSPOSED_ROWS];
    UNROLL_FOR (int r = 0; r < FragmentA::TRANSPOSED_ROWS; r++) {
        UNROLL_FOR (int i = 0; i < M_FRAGS; i++) rows[i][r] = row_at(i, FragmentA::transposed_row(r));
        columns[r] = column_at(FragmentB::transposed_row(r));
    }
    NO_UNROLL_FOR (; k < dy.pixels; k += k_step) {
        u32 own[FragmentA::TRANSPOSED_KS];
        UNROLL_FOR (int e = 0; e < FragmentA::TRANSPOSED_KS; e++) own[e] = pixels[k + FragmentA::transposed_k(e)];
        auto load_a = [&](int i, FragmentA& a) {
            a.gather_transposed([&](int r, int e) { return memory + min_of(rows[i][r] + own[e], p.zero); });
        };
        auto load_b = [&](int j, FragmentB& b) {
            const u8* first = memory + 16 * j / PER_VECTOR * dy.plane_bytes + k * dy.pixel_vectors * 16;
            b.gather_transposed([&](int r, int e) {
                return first + columns[r] + FragmentB::transposed_k(e) * (sizeof(T) == 2 ? dy.pixel_vectors : 1) * 16;
            });
        };
        mma_fragments<T, FRAGMENT_COLUMNS>(acc, count, load_a, load_b);
    }
}

// Adds up the warps that shared the pixels, always in the same order.
INLINE void add_up_warps(const Params& p, u8* memory, f32* partials, const Accumulators& acc) {
    u32 size = tile_partials(p), copy = no_hoist(threadIdx.x) / WAVE * p.k_warps / WARPS;
    f32* staging = (f32*)(memory + p.staging);
    __syncthreads();
    store_columns(p, p.k_warps > 1 ? staging + copy * size : partials, acc, [&](int i) { return warp_fragment(p, i); });
    if (p.k_warps == 1) return;
    __syncthreads();
    for (u32 at = 4 * threadIdx.x; at < size; at += 4 * THREADS) {
        Vector<f32, 4> sums = {};
        for (u32 copy = 0; copy < p.k_warps; copy++) {
            auto values = load<4>(staging + copy * size + at);
            UNROLL_FOR (int e = 0; e < 4; e++) sums.at[e] += values.at[e];
        }
        store(partials + at, sums);
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    fill_tables(p, memory);
    auto steps = Steps<true, THREADS>::strided(p, memory, 0);
    for (u32 number = 0, item = blockIdx.x; number < steps.count; item += gridDim.x) {
        fill_vector_slots(p, memory, item);
        Accumulators acc = {};
        for (u32 left = p.steps_per_split.value; left > 0; left--) {
            const Step* step = steps.at(p, number++, [] { __syncthreads(); });
            if (step->is_empty) continue;
            __syncthreads();
            bool is_unusual = load_step(p, memory, 0, *step);
            cp_async_wait_all();
            multiply(p, memory, acc, sync_and_vote(is_unusual));
        }
        add_up_warps(p, memory, p.partials + (u64)item * tile_partials(p), acc);
    }
}
