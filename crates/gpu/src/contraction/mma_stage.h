// One step of 128 bytes of depth: how a block brings its lines of A and B to shared memory, and how a wave multiplies
// them.
#pragma once

constexpr int PER_CELL = 16 / sizeof(In), DEPTH = 8 * PER_CELL;
constexpr int WAVE_ROWS = 32, WAVE_COLUMNS = COLUMNS < 32 ? COLUMNS : 32, DOWN = WAVE_ROWS / 16,
              ACROSS = WAVE_COLUMNS / 16;

typedef f32 WaveSums[DOWN][ACROSS][BLOCK_SUMS];

// Lines are a cell further apart than they are long, and eights of lines one more. Then neither a turned piece's writes
// nor the reads of a fragment share a bank.
constexpr u32 staged_cells(u32 lines) { return lines * 9 + lines / 8; }

template <class Bits>
INLINE void read_if(bool exists, Bits& bits, const void* from) {
    if (exists) bits = *(const Bits*)from;
}

#ifdef __CUDA_ARCH__
// NVRTC's own form takes so many more registers that some spill, and reading those back waits for the loads in flight.
INLINE void read_if(bool exists, Cell& bits, const void* from) {
    asm volatile("{ .reg .pred exists; setp.ne.u32 exists, %5, 0; @exists ld.global.v4.b32 {%0, %1, %2, %3}, [%4]; }"
                 : "+r"(bits.at[0]), "+r"(bits.at[1]), "+r"(bits.at[2]), "+r"(bits.at[3])
                 : "l"(__cvta_generic_to_global(from)), "r"((u32)exists));
}
#endif

// A thread's share of one operand. A piece is one cell of TALL lines, which it turns if memory runs along them.
template <int LINES, bool ALONG_DEPTH, int WIDTH>
struct Fetched {
    static constexpr int TALL = ALONG_DEPTH ? 1 : WIDTH, PIECES = LINES / TALL * 8,
                         TURNS = (PIECES + THREADS - 1) / THREADS;
    static constexpr int STEP = ALONG_DEPTH ? WIDTH : 1, LOADS = PER_CELL / STEP;
    // A turn moves along the lines or along the depth, by the same distance for every thread.
    static constexpr int LANES = ALONG_DEPTH ? 8 : LINES / TALL, LINES_A_TURN = ALONG_DEPTH ? THREADS / 8 : 0,
                         CELLS_A_TURN = ALONG_DEPTH ? 0 : THREADS / LANES;
    typedef typename Word<WIDTH * sizeof(In)>::Type Bits;
    Bits held[TURNS][LOADS];
    u32 thread = unhoisted(threadIdx.x);

    INLINE u32 line(int turn) const { return (ALONG_DEPTH ? thread / 8 : thread % LANES * TALL) + turn * LINES_A_TURN; }
    INLINE u32 cell(int turn) const { return (ALONG_DEPTH ? thread % 8 : thread / LANES) + turn * CELLS_A_TURN; }
    INLINE bool exists(int turn) const { return PIECES % THREADS == 0 || turn * THREADS + thread < PIECES; }

    // `find(line, depth, offset)` says whether an element exists, and where.
    template <class Find>
    INLINE void read(const In* from, Find find) {
        UNROLL_FOR (int turn = 0; turn < TURNS; turn++) {
            UNROLL_FOR (int n = 0; n < LOADS; n++) {
                i32 offset;
                bool is_there = exists(turn) & find(line(turn), cell(turn) * PER_CELL + n * STEP, offset);
                held[turn][n] = {};
                read_if(is_there, held[turn][n], from + offset);
            }
        }
    }

    // Writes the first `lines`, a multiple of 8. Says whether a number is too small or too large to be split.
    INLINE bool write(Cell* staged, u32 lines) const {
        u32 least = ~0u;
        f32 greatest = 0;
        UNROLL_FOR (int turn = 0; turn < TURNS; turn++) {
            UNROLL_FOR (int tall = 0; tall < TALL; tall++) {
                Vector<In, PER_CELL> values;
                UNROLL_FOR (int e = 0; e < PER_CELL; e++)
                    values.at[e] = bit_cast<Vector<In, WIDTH>>(held[turn][e / STEP]).at[ALONG_DEPTH ? e % WIDTH : tall];
                Cell bits = bit_cast<Cell>(values);
                // Twice the bits have no sign, and one less puts zero last.
                UNROLL_FOR (int e = 0; e < 4; e++)
                    least = min_of(least, bits.at[e] * 2 - 1),
                    greatest = fmaxf(greatest, fabsf(bit_cast<f32>(bits.at[e])));
                Cell* to = staged + staged_cells(line(0)) + staged_cells(turn * LINES_A_TURN) + 9 * tall + cell(turn);
                if (exists(turn) && (lines == LINES || line(turn) < lines)) store((u32*)to, bits);
            }
        }
        return SPLITS && (least < (127u - 50) << 24 || greatest > 0x1p50f);
    }
};

// `a` and `b` are the wave's first lines. A step that cannot be split is done in plain f32.
INLINE void multiply_step(WaveSums& sums, const Cell* a, const Cell* b, bool is_unsplittable) {
    if (!HAS_UNITS || (SPLITS && is_unsplittable)) {
        auto lines = [](const Cell* first) {
            return [first](int block, u32 line) { return first + staged_cells(16 * block) + staged_cells(line); };
        };
        return multiply_plainly(sums, lines(a), lines(b));
    }
    _Pragma("unroll (SPLITS ? 1 : 2)") for (int half = 0; half < 2; half++) {
        Fragment x, y[ACROSS];
        UNROLL_FOR (int j = 0; j < ACROSS; j++)
            y[j].read<B>(
                [&](u32 line, u32 cell) { return b + staged_cells(16 * j) + staged_cells(line) + 4 * half + cell; });
        UNROLL_FOR (int i = 0; i < DOWN; i++) {
            x.read<A>(
                [&](u32 line, u32 cell) { return a + staged_cells(16 * i) + staged_cells(line) + 4 * half + cell; });
            UNROLL_FOR (int j = 0; j < ACROSS; j++) multiply(sums[i][j], x, y[j]);
        }
    }
}
