// One wave's product of two fragments, on the matrix units of either vendor.
//
// A fragment is 16 lines of A or B by 4 cells of depth, and a cell is 16 bytes. A lane holds FRAGMENT_CELLS cells' worth,
// and BLOCK_SUMS of the product's 16 x 16 sums. The order of the depth within a product is free, as long as both sides
// keep the same.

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
template <Operand SIDE, class CellAt> INLINE Cell read_cell(int n, CellAt cell_at) {
    u32 inner = lane() / 8 % 2, outer = lane() / 16;
    const Cell* from = cell_at(lane() % 8 + 8 * (SIDE == A ? inner : outer), 2 * n + (SIDE == A ? outer : inner));
    Cell words;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3]) : "r"((u32)__cvta_generic_to_shared(from)) : "memory");
    return words;
}

// The same for half types where `lines_at(depth)` points at the 16 lines' adjacent elements.
template <Operand SIDE, class LinesAt> INLINE Cell read_turned_cell(int n, LinesAt lines_at) {
    u32 inner = lane() / 8 % 2, outer = lane() / 16;
    const In* from = lines_at(16 * n + lane() % 8 + 8 * (SIDE == A ? outer : inner)) + 8 * (SIDE == A ? inner : outer);
    Cell words;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3]) : "r"((u32)__cvta_generic_to_shared(from)) : "memory");
    return words;
}

INLINE void multiply_on_units(f32* sums, const Cell* a, const Cell* b) {
    UNROLL for (int n = 0; n < 4; n++) {
        f32* d = sums + n % 2 * 4;
        const u32 *x = a[n / 2].at, *y = b[n / 2].at + n % 2 * 2;
#define MMA(shape_and_types)                                                                                         \
    asm("mma.sync.aligned." shape_and_types ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"   \
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                                             \
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]))
        if (Same<In, f16>::value) MMA("m16n8k16.row.col.f32.f16.f16");
        if (Same<In, bf16>::value) MMA("m16n8k16.row.col.f32.bf16.bf16");
        if (Same<In, f32>::value) MMA("m16n8k8.row.col.f32.tf32.tf32");
    }
}

#else

// CDNA has f32 units, RDNA gets none of that type, and any other chip multiplies on its plain arithmetic units.
#if defined(__GFX9__) || defined(__GFX11__) || defined(__GFX12__)
constexpr bool HAS_UNITS = true;
template <class T, int N> using Lanes = T __attribute__((ext_vector_type(N)));
template <class T, int N> INLINE Lanes<T, N> part(const Cell* cells, int n) { return ((const Lanes<T, N>*)cells)[n]; }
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

template <Operand, class CellAt> INLINE Cell read_cell(int n, CellAt cell_at) { return *cell_at(lane() % 16, fragment_cell(n)); }

template <Operand, class LinesAt> INLINE Cell read_turned_cell(int n, LinesAt lines_at) {
    Vector<In, sizeof(Cell) / sizeof(In)> values;
    UNROLL for (u32 e = 0; e < sizeof(Cell) / sizeof(In); e++) values.at[e] = lines_at(8 * fragment_cell(n) + e)[lane() % 16];
    return bit_cast<Cell>(values);
}


INLINE void multiply_on_units(f32* sums, const Cell* a, const Cell* b) {
#if defined(__GFX9__) || defined(__GFX11__) || defined(__GFX12__)
    Lanes<f32, BLOCK_SUMS> d;
    UNROLL for (int n = 0; n < BLOCK_SUMS; n++) d[n] = sums[n];
    UNROLL for (int n = 0; n < (sizeof(In) == 4 ? 4 : 2); n++) {
#if defined(__GFX9__)
        if (Same<In, f16>::value) d = __builtin_amdgcn_mfma_f32_16x16x16f16(part<_Float16, 4>(a, n), part<_Float16, 4>(b, n), d, 0, 0, 0);
        if (Same<In, bf16>::value) d = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(part<i16, 4>(a, n), part<i16, 4>(b, n), d, 0, 0, 0);
        if (Same<In, f32>::value) d = __builtin_amdgcn_mfma_f32_16x16x4f32(bit_cast<f32>(a->at[n]), bit_cast<f32>(b->at[n]), d, 0, 0, 0);
#elif defined(__GFX11__)
        if (Same<In, f16>::value) d = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(part<_Float16, 16>(a, n), part<_Float16, 16>(b, n), d);
        if (Same<In, bf16>::value) d = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(part<i16, 16>(a, n), part<i16, 16>(b, n), d);
#else
        if (Same<In, f16>::value) d = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(part<_Float16, 8>(a, n), part<_Float16, 8>(b, n), d);
        if (Same<In, bf16>::value) d = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(part<i16, 8>(a, n), part<i16, 8>(b, n), d);
#endif
    }
    UNROLL for (int n = 0; n < BLOCK_SUMS; n++) sums[n] = d[n];
#endif
}

#endif

// A lane's sums lie in LANE_ROWS rows, and `sum_number` finds one by its row and column among the lane's own.
// The lanes that have the same rows are a team. These give a row's team, and its place among that team's rows.
INLINE u32 row_team(u32 row) { return INTERLEAVES_ROWS ? row % (16 / LANE_ROWS) : row / LANE_ROWS; }
INLINE u32 row_rank(u32 row) { return INTERLEAVES_ROWS ? row / (16 / LANE_ROWS) : row % LANE_ROWS; }

// Where SPLITS, an f32 goes to the units as a high and a low TF32 number.
struct Fragment {
    Cell high[FRAGMENT_CELLS], low[FRAGMENT_CELLS];

    // `cell_at(line, cell)` says where a cell is in shared memory.
    template <Operand SIDE, class CellAt> INLINE void read(CellAt cell_at) {
        UNROLL for (int n = 0; n < FRAGMENT_CELLS; n++) {
            high[n] = read_cell<SIDE>(n, cell_at);
            UNROLL for (int e = 0; e < 4 && SPLITS; e++) split_for_tf32(high[n].at[e], high[n].at[e], low[n].at[e]);
        }
    }

    template <Operand SIDE, class LinesAt> INLINE void read_turned(LinesAt lines_at) {
        UNROLL for (int n = 0; n < FRAGMENT_CELLS; n++) high[n] = read_turned_cell<SIDE>(n, lines_at);
    }
};

INLINE void multiply(f32 (&sums)[BLOCK_SUMS], const Fragment& a, const Fragment& b) {
    if (!SPLITS) return multiply_on_units(sums, a.high, b.high);
    // The units round toward zero, so the small products come first and the total is kept outside them.
    f32 part[BLOCK_SUMS] = {};
    multiply_on_units(part, a.low, b.high);
    multiply_on_units(part, a.high, b.low);
    multiply_on_units(part, a.high, b.high);
    UNROLL for (int n = 0; n < BLOCK_SUMS; n++) sums[n] += part[n];
}
