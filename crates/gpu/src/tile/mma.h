// One wave's product of two fragments, on the matrix units of either vendor.
//
// A fragment is 16 lines of A or B by 4 cells of depth, and a cell is 16 bytes. A lane holds FRAGMENT_CELLS cells'
// worth, and BLOCK_SUMS of the product's 16 x 16 sums. The order of the depth within a product is free, as long as both
// sides keep the same.
#pragma once

typedef Vector<u32, 4> Cell;

constexpr int BLOCK_SUMS = 256 / WAVE;

INLINE u32 lane() { return threadIdx.x % WAVE; }

// Keeps what follows from this number out of the registers until it is needed.
INLINE u32 unhoisted(u32 value) {
#ifdef __CUDA_ARCH__
    asm volatile("" : "+r"(value));
#endif
    return value;
}

#if defined(__CUDA_ARCH__)

constexpr bool HAS_UNITS = true, SPLITS = Same<In, f32>::value;
constexpr int FRAGMENT_CELLS = 2, LANE_ROWS = 2;
constexpr bool INTERLEAVES_ROWS = true;
INLINE constexpr int sum_number(int row, int column) { return column % 2 + 2 * row + column / 2 * 4; }
INLINE u32 sum_row(int n, u32 own = lane()) { return own / 4 + n / 2 % 2 * 8; }
INLINE u32 sum_column(int n, u32 own = lane()) { return own % 4 * 2 + n % 2 + n / 4 * 8; }

// Each lane points at one cell, and the wave shares out the words of them all.
template <Operand SIDE, class CellAt>
INLINE Cell read_cell(int n, CellAt cell_at) {
    u32 inner = lane() / 8 % 2, outer = lane() / 16;
    const Cell* from = cell_at(lane() % 8 + 8 * (SIDE == A ? inner : outer), 2 * n + (SIDE == A ? outer : inner));
    Cell words;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3])
                 : "r"((u32)__cvta_generic_to_shared(from))
                 : "memory");
    return words;
}

// The same for half types where `lines_at(depth)` points at the 16 lines' adjacent elements.
template <Operand SIDE, class LinesAt>
INLINE Cell read_turned_cell(int n, LinesAt lines_at) {
    u32 inner = lane() / 8 % 2, outer = lane() / 16;
    const In* from = lines_at(16 * n + lane() % 8 + 8 * (SIDE == A ? outer : inner)) + 8 * (SIDE == A ? inner : outer);
    Cell words;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3])
                 : "r"((u32)__cvta_generic_to_shared(from))
                 : "memory");
    return words;
}

// Over 16 of depth. The parts of an f32 are bf16.
INLINE void mma(f32* sums, const u32* x, const u32* b) {
    UNROLL_FOR (int n = 0; n < 2; n++) {
        f32* d = sums + 4 * n;
        const u32* y = b + 2 * n;
#define MMA(types)                                                             \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." types                         \
        ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                       \
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]))
        if (Same<In, f16>::value) MMA("f16.f16");
        else MMA("bf16.bf16");
    }
}

INLINE void multiply_on_units(f32* sums, const Cell* a, const Cell* b) {
    UNROLL_FOR (int n = 0; n < FRAGMENT_CELLS; n++) mma(sums, a[n].at, b[n].at);
}

#else

// CDNA has f32 units, RDNA gets none of that type, and any other chip multiplies on its plain arithmetic units.
#if defined(__GFX9__) || defined(__GFX11__) || defined(__GFX12__)
constexpr bool HAS_UNITS = true;
template <class T, int N>
using Lanes = T __attribute__((ext_vector_type(N)));
template <class T, int N>
INLINE Lanes<T, N> part(const Cell* cells, int n) {
    return ((const Lanes<T, N>*)cells)[n];
}
#else
constexpr bool HAS_UNITS = false;
#endif
constexpr bool SPLITS = false;
constexpr int LANE_ROWS = BLOCK_SUMS;
INLINE constexpr int sum_number(int row, int) { return row; }
INLINE u32 sum_column(int, u32 own = lane()) { return own % 16; }

#ifdef __GFX11__
// Both halves of a wave hold the whole fragment.
constexpr int FRAGMENT_CELLS = 4;
constexpr bool INTERLEAVES_ROWS = true;
INLINE u32 fragment_cell(int n) { return n; }
INLINE u32 sum_row(int n, u32 own = lane()) { return 2 * n + own / 16; }
#else
constexpr int FRAGMENT_CELLS = 64 / WAVE;
constexpr bool INTERLEAVES_ROWS = false;
INLINE u32 fragment_cell(int n) { return lane() / 16 * FRAGMENT_CELLS + n; }
INLINE u32 sum_row(int n, u32 own = lane()) { return own / 16 * BLOCK_SUMS + n; }
#endif

template <Operand, class CellAt>
INLINE Cell read_cell(int n, CellAt cell_at) {
    return *cell_at(lane() % 16, fragment_cell(n));
}

template <Operand, class LinesAt>
INLINE Cell read_turned_cell(int n, LinesAt lines_at) {
    Vector<In, sizeof(Cell) / sizeof(In)> values;
    UNROLL_FOR (u32 e = 0; e < sizeof(Cell) / sizeof(In); e++)
        values.at[e] = lines_at(8 * fragment_cell(n) + e)[lane() % 16];
    return bit_cast<Cell>(values);
}

INLINE void multiply_on_units(f32* sums, const Cell* a, const Cell* b) {
#if defined(__GFX9__) || defined(__GFX11__) || defined(__GFX12__)
    Lanes<f32, BLOCK_SUMS> d;
    UNROLL_FOR (int n = 0; n < BLOCK_SUMS; n++) d[n] = sums[n];
    UNROLL_FOR (int n = 0; n < (sizeof(In) == 4 ? 4 : 2); n++) {
#if defined(__GFX9__)
        if (Same<In, f16>::value)
            d = __builtin_amdgcn_mfma_f32_16x16x16f16(part<_Float16, 4>(a, n), part<_Float16, 4>(b, n), d, 0, 0, 0);
        if (Same<In, bf16>::value)
            d = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(part<i16, 4>(a, n), part<i16, 4>(b, n), d, 0, 0, 0);
        if (Same<In, f32>::value)
            d = __builtin_amdgcn_mfma_f32_16x16x4f32(bit_cast<f32>(a->at[n]), bit_cast<f32>(b->at[n]), d, 0, 0, 0);
#elif defined(__GFX11__)
        if (Same<In, f16>::value)
            d = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(part<_Float16, 16>(a, n), part<_Float16, 16>(b, n), d);
        if (Same<In, bf16>::value)
            d = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(part<i16, 16>(a, n), part<i16, 16>(b, n), d);
#else
        if (Same<In, f16>::value)
            d = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(part<_Float16, 8>(a, n), part<_Float16, 8>(b, n), d);
        if (Same<In, bf16>::value)
            d = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(part<i16, 8>(a, n), part<i16, 8>(b, n), d);
#endif
    }
    UNROLL_FOR (int n = 0; n < BLOCK_SUMS; n++) sums[n] = d[n];
#endif
}

#endif

// A lane's sums lie in LANE_ROWS rows, and `sum_number` finds one by its row and column among the lane's own.
// The lanes that have the same rows are a team. These give a row's team, and its place among that team's rows.
INLINE u32 row_team(u32 row) { return INTERLEAVES_ROWS ? row % (16 / LANE_ROWS) : row / LANE_ROWS; }
INLINE u32 row_rank(u32 row) { return INTERLEAVES_ROWS ? row / (16 / LANE_ROWS) : row % LANE_ROWS; }

struct Fragment {
    Cell cells[FRAGMENT_CELLS];
    // What goes to the units where SPLITS.
    Bf16x3<4> split;

    // `cell_at(line, cell)` says where a cell is in shared memory.
    template <Operand SIDE, class CellAt>
    INLINE void read(CellAt cell_at) {
        UNROLL_FOR (int n = 0; n < FRAGMENT_CELLS; n++) cells[n] = read_cell<SIDE>(n, cell_at);
        UNROLL_FOR (int e = 0; e < 4 && SPLITS; e++)
            split.split(e, bit_cast<f32>(cells[0].at[e]), bit_cast<f32>(cells[FRAGMENT_CELLS - 1].at[e]));
    }

    template <Operand SIDE, class LinesAt>
    INLINE void read_turned(LinesAt lines_at) {
        UNROLL_FOR (int n = 0; n < FRAGMENT_CELLS; n++) cells[n] = read_turned_cell<SIDE>(n, lines_at);
    }
};

INLINE void multiply(f32 (&sums)[BLOCK_SUMS], const Fragment& a, const Fragment& b) {
    if (sizeof(In) == 2) return multiply_on_units(sums, a.cells, b.cells);
    // The total is kept outside the units. It then rounds once a fragment, and to nearest, where NVIDIA's round toward
    // zero.
    f32 product[BLOCK_SUMS] = {};
#ifdef __CUDA_ARCH__
    UNROLL_FOR (int n = 0; n < PART_PRODUCTS; n++)
        mma(product, a.split.parts[part_of_a(n)], b.split.parts[part_of_b(n)]);
#else
    multiply_on_units(product, a.cells, b.cells);
#endif
    UNROLL_FOR (int n = 0; n < BLOCK_SUMS; n++) sums[n] += product[n];
}

// Adds the products of one step of 8 cells in plain arithmetic, for DOWN by ACROSS blocks. `a_line(block, line)` and
// `b_line` say where a line's step starts in shared memory.
template <int DOWN, int ACROSS, class ALine, class BLine>
INLINE void multiply_plainly(f32 (&sums)[DOWN][ACROSS][BLOCK_SUMS], ALine a_line, BLine b_line) {
    constexpr int PER_CELL = sizeof(Cell) / sizeof(In);
    u32 own = unhoisted(lane());
    f32 step_sums[DOWN][ACROSS][BLOCK_SUMS] = {};
    NO_UNROLL_FOR (u32 cell = 0; cell < 8; cell++) {
        UNROLL_FOR (int n = 0; n < DOWN * ACROSS * BLOCK_SUMS; n++) {
            int i = n / BLOCK_SUMS / ACROSS, j = n / BLOCK_SUMS % ACROSS, e = n % BLOCK_SUMS;
            auto x = load<PER_CELL>((const In*)(a_line(i, sum_row(e, own)) + cell));
            auto y = load<PER_CELL>((const In*)(b_line(j, sum_column(e, own)) + cell));
            UNROLL_FOR (int k = 0; k < PER_CELL; k++) step_sums[i][j][e] += widen(x.at[k]) * widen(y.at[k]);
        }
    }
    UNROLL_FOR (int n = 0; n < DOWN * ACROSS * BLOCK_SUMS; n++) {
        int i = n / BLOCK_SUMS / ACROSS, j = n / BLOCK_SUMS % ACROSS, e = n % BLOCK_SUMS;
        sums[i][j][e] += step_sums[i][j][e];
    }
}
