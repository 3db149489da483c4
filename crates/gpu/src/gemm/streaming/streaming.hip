// GEMM that is bound by memory, at any alignment: skinny, shallow or a batch of small matrices. NVIDIA's mma.sync.
//
// One ring of cp.async stages runs on from tile to tile. A, B and D all move in aligned vectors (tile/runs.h), and
// warps gather their fragments from shared memory. Only a warp's tile is fixed at compile time. A block's tile has
// several, along M, N and the batch. If it takes more than one step, or warps share its K, each warp has at most one.

#include "gemm/streaming/multiply.h"
#include "tile/runs.h"

#ifndef ENTRY                             // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256, BLOCKS = 2;  // The most threads that a block has.
constexpr bool ROW_MAJOR = false;
#endif

// The contraction's batch counts groups of `tile_entries` entries.
struct Params : Contraction {
    Runs a_runs, b_runs, d_runs;
    Divisor m_tasks, n_tasks;  // A task is one warp's tile.
    Divisor owners;            // The warps that have the same part of K.
    u32 k_warps, threads, tile_m, tile_n, tile_k, stages;
    u32 is_persistent, unused;  // Whether a tile's loads start before the tile before it has ended.
    u32 tile_entries, entries, c_entry_stride;
    u32 entry_runs[3];  // How many runs of A, B and D lie from one entry to the next.
    // In bytes of shared memory. If each warp has only one task, the sums and the output take the place of the stages.
    u32 stage_bytes, b_offset, sums_offset, d_offset;
};

constexpr int ACCS = M_FRAGS * N_FRAGS * 4;
typedef f32 Sums[M_FRAGS][N_FRAGS][4];

// What a stage holds. It goes through shared memory, which saves the registers and the work of a second cursor.
struct alignas(16) Step {
    u32 rows, cols, entries, k;
    u32 a_shift, b_shift, ends_tile, is_last_tile;
    u32 m, n, batch, split;
};

struct alignas(16) Steps {
    Step of[3];
};

struct Producer {
    u32 index, end, rows, cols, entries, m, n, batch, split;
    i32 k_left = 0;
    const In *a, *b;

    // It takes the block's tiles from `first` up to `end`.
    INLINE Producer(u32 first, u32 end) : index(first - gridDim.x), end(end) {}

    INLINE void begin_tile(const Params& p) {
        Tile<> tile(p, index, p.tile_m, p.tile_n);
        m = tile.m, n = tile.n, batch = tile.batch, split = tile.split, k_left = tile.k_end - tile.k_begin;
        rows = min_of<u32>(p.m.size - m, p.tile_m), cols = min_of<u32>(p.n.len.value - n, p.tile_n);
        entries = min_of(p.entries - batch * p.tile_entries, p.tile_entries);
        auto first = [&](Operand of, u32 mn) {
            return (i32)(p.origins[of] + p.batch.offset32(of, batch) + mn + p.k.channel.offset32(of, tile.k_begin));
        };
        a = p.a + first(A, p.m.channel.offset32(A, m)), b = p.b + first(B, p.n.offset32(B, n));
    }

    // Starts the loads of the block's next step, if there is one. A tile without terms has one empty step.
    INLINE void load_step(const Params& p, u8* to, Step& step) {
        if (k_left <= 0) {
            if ((index += gridDim.x) >= end) return;
            begin_tile(p);
        }
        u32 k = min_of<u32>(k_left, p.tile_k), others = entries - 1;
        if (k > 0) {
            p.a_runs.load((In*)to, a, A_K_MAJOR ? k : rows, (A_K_MAJOR ? rows : k) + others * p.entry_runs[0],
                          p.threads);
            p.b_runs.load((In*)(to + p.b_offset), b, B_K_MAJOR ? k : cols,
                          (B_K_MAJOR ? cols : k) + others * p.entry_runs[1], p.threads);
        }
        k_left -= k;
        if (threadIdx.x == 0) {
            step = {rows, cols, entries, k,    misalignment(a), misalignment(b), k_left == 0, index + gridDim.x >= end,
                    m,    n,    batch,   split};
        }
        a += p.k.channel.offset32(A, k), b += p.k.channel.offset32(B, k);
    }
};

// A warp's first row and column in the block's tile, and its batch entry.
struct Task {
    u32 m, n, entry;

    INLINE Task(const Params& p, u32 index) : entry(index) {
        m = p.m_tasks.divmod(entry) * 16 * M_FRAGS, n = p.n_tasks.divmod(entry) * 8 * N_FRAGS;
    }
};

// Adds the sums of the other warps along K to those of the first.
INLINE void reduce_along_k(const Params& p, f32* shared, Sums& sums, u32 warp_k) {
    u32 owners = p.owners.value * 32, others = p.threads - owners;
    auto vector_of = [](const f32* own) { return Vector<f32, 4>{own[0], own[1], own[2], own[3]}; };
    if (warp_k > 0) {
        UNROLL_FOR (int i = 0; i < ACCS / 4; i++)
            store(shared + 4 * (i * others + threadIdx.x - owners), vector_of(sums[i / N_FRAGS][i % N_FRAGS]));
    }
    __syncthreads();
    NO_UNROLL_FOR (u32 other = threadIdx.x; warp_k == 0 && other < others; other += owners) {
        UNROLL_FOR (int i = 0; i < ACCS / 4; i++) {
            auto values = load<4>(shared + 4 * (i * others + other));
            UNROLL_FOR (int e = 0; e < 4; e++) sums[i / N_FRAGS][i % N_FRAGS][e] += values.at[e];
        }
    }
}

// Calls `visit(row, column, sum)` for a lane's sums, with coordinates from the lane's first.
template <class Visit>
INLINE void for_each_output(Sums& sums, Visit visit) {
    UNROLL_FOR (int each = 0; each < ACCS; each++) {
        int i = each / 4 / N_FRAGS, j = each / 4 % N_FRAGS, e = each % 4;
        visit(16 * i + e / 2 * 8, 8 * j + e % 2, sums[i][j][e]);
    }
}

// A warp turns its sums into its part of the tile of D in shared memory, or stores them as split-K partials.
INLINE void finish(const Params& p, const Step& at, const Task& task, Sums& sums, Out* staged) {
    Epilogue out(p, at.batch, at.split);
    u32 lane = no_hoist(lane_id()), row = task.m + lane / 4, col = task.n + lane % 4 * 2;
    u32 m = at.m + row, n = at.n + col;
    i32 rows = at.rows - row, cols = at.cols - col;
    if (p.partials) {
        u32 m_stride = ROW_MAJOR ? p.n.len.value : 1, n_stride = ROW_MAJOR ? 1 : p.m.size;
        f32* to = out.partials + ((u64)m * m_stride + (u64)n * n_stride);
        return for_each_output(sums, [&](int i, int j, f32 value) {
            if (i < rows && j < cols) (ROW_MAJOR ? to + i * m_stride + j : to + j * n_stride + i)[0] = value;
        });
    }
    for_each_output(sums, [&](int, int, f32& value) { value *= out.alpha; });
    if (out.beta != 0) {
        const Out* c = out.c + (i32)(task.entry * p.c_entry_stride + p.m.channel.offset32(C, m) + p.n.offset32(C, n));
        for_each_output(sums, [&](int i, int j, f32& value) {
            auto old = load_or_zero<1>(c + (p.m.channel.offset32(C, i) + p.n.offset32(C, j)), i < rows && j < cols);
            value += out.beta * widen(old.at[0]);
        });
    }
    for_each_output(sums, [&](int i, int j, f32& value) {
        u32 place = BIAS_ALONG_M ? clamp_index(m + i, p.m.size) : clamp_index(n + j, p.n.len.value);
        value = out.bias_activation(value, out.load_bias(place));
    });

    u32 pitch = p.d_runs.pitch, first_run = task.entry * p.entry_runs[2];
    staged += ROW_MAJOR ? (first_run + row) * pitch + col : (first_run + col) * pitch + row;
    for_each_output(sums, [&](int i, int j, f32& value) {
        if (j % 2) return;
        auto pair = narrow<Out>({value, (&value)[1]});
        UNROLL_FOR (int e = 0; e < 2; e++)
            if (i < rows && j + e < cols) staged[ROW_MAJOR ? i * pitch + j + e : (j + e) * pitch + i] = pair.at[e];
    });
}

INLINE Out* first_of_d(const Params& p, const Step& at) {
    return p.d +
           (i32)(p.origins[D] + p.batch.offset32(D, at.batch) + p.m.channel.offset32(D, at.m) + p.n.offset32(D, at.n));
}

// Multiplies one stage, and stores the tile if that ends it. The whole block must call it.
INLINE void consume(const Params& p, u8* memory, const u8* stage, const Step& at, Accumulators& acc) {
    u32 warp_k = threadIdx.x / 32, index = p.owners.divmod(warp_k);
    Out* staged = (Out*)(memory + p.d_offset);
    do {
        Task task(p, index);
        bool has_outputs = task.m < at.rows && task.n < at.cols && task.entry < at.entries;
        if (has_outputs) {
            TileOfA a = {(const In*)stage + at.a_shift, p.a_runs.pitch};
            TileOfB b = {(const In*)(stage + p.b_offset) + at.b_shift, p.b_runs.pitch};
            a.first += a.offset(task.m, 0) + task.entry * p.entry_runs[0] * a.pitch;
            b.first += b.offset(task.n, 0) + task.entry * p.entry_runs[1] * b.pitch;
            multiply(acc, a, b, 16 * warp_k, 16 * p.k_warps, at.k);
        }
        if (!at.ends_tile) return;

        Sums sums;
        UNROLL_FOR (int each = 0; each < ACCS; each++) {
            auto& own = acc[each / 4 / N_FRAGS][each / 4 % N_FRAGS][each % 4];
            sums[each / 4 / N_FRAGS][each / 4 % N_FRAGS][each % 4] = own;
        }
        if (p.sums_offset == 0) __syncthreads();
        if (p.k_warps > 1) reduce_along_k(p, (f32*)(memory + p.sums_offset), sums, warp_k);
        if (has_outputs && warp_k == 0) finish(p, at, task, sums, staged + misalignment(first_of_d(p, at)));
        UNROLL_FOR (int each = 0; each < ACCS; each++) acc[each / 4 / N_FRAGS][each / 4 % N_FRAGS][each % 4] = 0;
    } while ((index += p.owners.value) < (u32)p.m_tasks.value * (u32)p.n_tasks.value * at.entries);
    if (p.partials) return;
    __syncthreads();
    u32 runs = (ROW_MAJOR ? at.rows : at.cols) + (at.entries - 1) * p.entry_runs[2];
    p.d_runs.store(first_of_d(p, at), staged, ROW_MAJOR ? at.cols : at.rows, runs, p.threads);
}

INLINE void multiply_tiles(const Params& p, Steps& steps, u8* memory, Producer producer) {
    Accumulators acc = {};
    // The first iterations only fill the ring. One loop keeps the code short, which a cold instruction cache rewards.
    NO_UNROLL_FOR (u32 stage = 0, unfilled = p.stages - 1;;) {
        if (unfilled == 0) {
            if (p.stages == 2) cp_async_wait_all();
            else cp_async_wait_all_but_last();
            __syncthreads();
        }
        producer.load_step(p, memory + stage * p.stage_bytes, steps.of[stage]);
        cp_async_commit();
        stage = stage + 1 == p.stages ? 0 : stage + 1;
        if (unfilled > 0) {
            unfilled--;
            continue;
        }
        const Step& at = steps.of[stage];
        consume(p, memory, memory + stage * p.stage_bytes, at, acc);
        if (at.ends_tile && at.is_last_tile) break;
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    for (u32 first = blockIdx.x;; first += gridDim.x) {
        multiply_tiles(p, *(Steps*)memory, memory + sizeof(Steps),
                       Producer(first, p.is_persistent ? p.tiles : first + 1));
        if (p.is_persistent || first + gridDim.x >= (u32)p.tiles) break;
        __syncthreads();
    }
}
