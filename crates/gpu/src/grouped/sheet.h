// How threads share out grouped elements. grouped/sheet.rs explains it, and has the twins of these types.
#pragma once

// The columns that one access covers.
constexpr int LANES = ACROSS ? WIDTH : 1;

// One access, still packed: the compiler would otherwise unpack each, and so wait for it, before it asks for the next.
typedef Word<sizeof(Stored) * WIDTH>::Type Packed;

INLINE Compute element(const Packed& packed, int at) {
    return convert<Compute>(bit_cast<Vector<Stored, WIDTH>>(packed).at[at]);
}

struct Sheet {
    u64 columns, rows;
    Divisor tiles;
    u64 splits;
    u32 steps, breadth_bits;
    Divisor spread;
    LoopNest column_nest, row_nest;

    INLINE Offsets<3> top_of(u64 column) const { return column_nest.locate<3, COLUMN_RANK>(column); }

    // A row past the end repeats the last, so that no branch parts a thread's loads.
    INLINE Offsets<3> down_to(u64 row) const { return row_nest.locate<3, ROW_RANK>(min_of(row, rows - 1)); }
};

// A thread's place on the sheet. It may lie past the last column or row.
struct Seat {
    u64 split, first_column, column, row;
    // The block's threads down one column, this one's place among them, and the difference between their numbers.
    u32 depth, level, pitch;

    INLINE Seat(const Sheet& sheet, u64 block) {
        u32 bits = sheet.breadth_bits;
        split = block;
        first_column = sheet.tiles.divmod(split) << bits;
        depth = THREADS >> bits;
        level = ACROSS ? threadIdx.x >> bits : threadIdx.x & (depth - 1);
        pitch = ACROSS ? 1 << bits : 1;
        column = first_column + (ACROSS ? threadIdx.x & (pitch - 1) : (threadIdx.x << bits) / THREADS);
        row = split * depth * sheet.steps + level;
    }
};

// A buffer whose float type is a run-time value, or nothing if the address is null.
struct Floats {
    void* address;
    u64 kind;

    template <class T>
    INLINE T get(i64 at) const {
        if (kind == 0) return ((const f32*)address)[at];
        if (kind == 3) return ((const f64*)address)[at];
        u16 bits = ((const u16*)address)[at];
        return kind == 1 ? widen(f16{bits}) : widen(bf16{bits});
    }

    // Stores alpha * value + beta * old, and does not read the old value if beta is 0.
    INLINE void blend(i64 at, f64 value, f64 alpha, f64 beta) const {
        if (!address) return;
        value = beta == 0 ? alpha * value : alpha * value + beta * get<f64>(at);
        if (kind == 0) ((f32*)address)[at] = value;
        else if (kind == 3) ((f64*)address)[at] = value;
        else ((u16*)address)[at] = kind == 1 ? convert<f16>(value).bits : convert<bf16>(value).bits;
    }
};
