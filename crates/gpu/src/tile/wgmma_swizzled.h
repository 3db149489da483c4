// wgmma over tiles with the 128-byte swizzle, for a kernel that needs several shapes. The accumulators give N.
#pragma once

#include "tile/tma.h"

// A tile of a half type as TMA leaves it: blocks of 64 columns, in which a row's eight vectors are permuted by its
// number.
template <class T, int ROW_COUNT, int COLUMN_COUNT>
struct alignas(1024) SwizzledTile {
    static constexpr int BLOCKS = (COLUMN_COUNT + 63) / 64, BLOCK_BYTES = ROW_COUNT * 128;
    T blocks[BLOCKS][ROW_COUNT][64];

    // In bytes, to a row that is a multiple of 8. wgmma applies the swizzle itself.
    static INLINE constexpr u32 offset(int row, int column) {
        return column / 64 * BLOCK_BYTES + row * 128 + column % 64 * 2;
    }

    INLINE T* at(u32 row, u32 column) { return &blocks[column / 64][row][column % 64 ^ row % 8 * 8]; }

    INLINE void load(const TensorMap& map, u32 row, u32 z, u32 w, Mbarrier& barrier) {
        UNROLL_FOR (int block = 0; block < BLOCKS; block++)
            tma_load(blocks[block], map, 64 * block, row, z, w, barrier);
    }
};

#ifdef __CUDA_ARCH__
// The preprocessor cannot count, so the instruction's lists of accumulators are spelled out.
#define REGISTERS_8 "%0, %1, %2, %3, %4, %5, %6, %7"
#define REGISTERS_16 REGISTERS_8 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define REGISTERS_24 REGISTERS_16 ", %16, %17, %18, %19, %20, %21, %22, %23"
#define REGISTERS_32 REGISTERS_24 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define REGISTERS_40 REGISTERS_32 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define REGISTERS_48 REGISTERS_40 ", %40, %41, %42, %43, %44, %45, %46, %47"
#define REGISTERS_56 REGISTERS_48 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define REGISTERS_64 REGISTERS_56 ", %56, %57, %58, %59, %60, %61, %62, %63"
#define REGISTERS_72 REGISTERS_64 ", %64, %65, %66, %67, %68, %69, %70, %71"
#define REGISTERS_80 REGISTERS_72 ", %72, %73, %74, %75, %76, %77, %78, %79"
#define REGISTERS_88 REGISTERS_80 ", %80, %81, %82, %83, %84, %85, %86, %87"
#define REGISTERS_96 REGISTERS_88 ", %88, %89, %90, %91, %92, %93, %94, %95"
#define REGISTERS_104 REGISTERS_96 ", %96, %97, %98, %99, %100, %101, %102, %103"
#define REGISTERS_112 REGISTERS_104 ", %104, %105, %106, %107, %108, %109, %110, %111"
#define REGISTERS_120 REGISTERS_112 ", %112, %113, %114, %115, %116, %117, %118, %119"
#define REGISTERS_128 REGISTERS_120 ", %120, %121, %122, %123, %124, %125, %126, %127"
#define EIGHT_OPERANDS(n)                                                                                   \
    "+f"(acc[n]), "+f"(acc[n + 1]), "+f"(acc[n + 2]), "+f"(acc[n + 3]), "+f"(acc[n + 4]), "+f"(acc[n + 5]), \
        "+f"(acc[n + 6]), "+f"(acc[n + 7])
#define OPERANDS_8 EIGHT_OPERANDS(0)
#define OPERANDS_16 OPERANDS_8, EIGHT_OPERANDS(8)
#define OPERANDS_24 OPERANDS_16, EIGHT_OPERANDS(16)
#define OPERANDS_32 OPERANDS_24, EIGHT_OPERANDS(24)
#define OPERANDS_40 OPERANDS_32, EIGHT_OPERANDS(32)
#define OPERANDS_48 OPERANDS_40, EIGHT_OPERANDS(40)
#define OPERANDS_56 OPERANDS_48, EIGHT_OPERANDS(48)
#define OPERANDS_64 OPERANDS_56, EIGHT_OPERANDS(56)
#define OPERANDS_72 OPERANDS_64, EIGHT_OPERANDS(64)
#define OPERANDS_80 OPERANDS_72, EIGHT_OPERANDS(72)
#define OPERANDS_88 OPERANDS_80, EIGHT_OPERANDS(80)
#define OPERANDS_96 OPERANDS_88, EIGHT_OPERANDS(88)
#define OPERANDS_104 OPERANDS_96, EIGHT_OPERANDS(96)
#define OPERANDS_112 OPERANDS_104, EIGHT_OPERANDS(104)
#define OPERANDS_120 OPERANDS_112, EIGHT_OPERANDS(112)
#define OPERANDS_128 OPERANDS_120, EIGHT_OPERANDS(120)
// N, and the numbers of the six operands after the accumulators, the first of which is also their count.
#define FOR_EACH_SHAPE(CASE)            \
    CASE(16, 8, 9, 10, 11, 12, 13)      \
    CASE(32, 16, 17, 18, 19, 20, 21)    \
    CASE(48, 24, 25, 26, 27, 28, 29)    \
    CASE(64, 32, 33, 34, 35, 36, 37)    \
    CASE(80, 40, 41, 42, 43, 44, 45)    \
    CASE(96, 48, 49, 50, 51, 52, 53)    \
    CASE(112, 56, 57, 58, 59, 60, 61)   \
    CASE(128, 64, 65, 66, 67, 68, 69)   \
    CASE(192, 96, 97, 98, 99, 100, 101) \
    CASE(256, 128, 129, 130, 131, 132, 133)
#define FOR_EITHER_TYPE(n, count, adds, tail, ...)                                                    \
    if constexpr (COUNT == count) {                                                                   \
        if constexpr (Same<T, f16>::value) INSTRUCTION(n, count, "f16.f16", adds, tail, __VA_ARGS__); \
        else INSTRUCTION(n, count, "bf16.bf16", adds, tail, __VA_ARGS__);                             \
    } else
#define INSTRUCTION(n, count, types, adds, tail, ...)                                                                  \
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %" #adds ", 0; wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." types \
                 " {" REGISTERS_##count "}, " tail "; }"                                                               \
                 : OPERANDS_##count                                                                                    \
                 : __VA_ARGS__)

// `leading` is the distance between the blocks of 64 columns. Both it and `offset` are in bytes.
INLINE u64 swizzled_descriptor(const void* tile, u32 offset, u32 leading = 16) {
    constexpr u32 SWIZZLE_128 = 1 << 30, STRIDE_OFFSET = 1024 / 16;
    u64 descriptor;
    asm("mov.b64 %0, {%1, %2};"
        : "=l"(descriptor)
        : "r"(descriptor_address(tile) + (leading / 16 << 16 | offset / 16)), "n"(SWIZZLE_128 | STRIDE_OFFSET));
    return descriptor;
}

// `acc = A * B`, or `acc += A * B` if `adds`, with both K-major. Each starts some bytes after its pointer.
template <class T, int COUNT>
INLINE void wgmma_tiles(f32 (&acc)[COUNT], const T* a, u32 a_offset, const T* b, u32 b_offset, bool adds) {
    u64 of_a = swizzled_descriptor(a, a_offset), of_b = swizzled_descriptor(b, b_offset);
#define CASE(n, count, second, third, ...) \
    FOR_EITHER_TYPE(n, count, third, "%" #count ", %" #second ", p, 1, 1, 0, 0", "l"(of_a), "l"(of_b), "r"((u32)adds))
    FOR_EACH_SHAPE(CASE) static_assert(COUNT < 0, "the shape is listed");
#undef CASE
}

// The same with A in registers. B is K-major if LEADING is 0, and else MN-major, in blocks of 64 that many bytes apart.
template <u32 LEADING, class T, int COUNT>
INLINE void wgmma_registers(f32 (&acc)[COUNT], const u32* a, const T* b, u32 b_offset, bool adds) {
    u64 of_b = swizzled_descriptor(b, b_offset, LEADING ? LEADING : 16);
#define CASE(n, count, second, third, fourth, fifth, sixth)                                                    \
    FOR_EITHER_TYPE(n, count, sixth,                                                                           \
                    "{%" #count ", %" #second ", %" #third ", %" #fourth "}, %" #fifth ", p, 1, 1, " MN_MAJOR, \
                    "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(of_b), "r"((u32)adds))
    if constexpr (LEADING > 0) {
#define MN_MAJOR "1"
        FOR_EACH_SHAPE(CASE) static_assert(COUNT < 0, "the shape is listed");
#undef MN_MAJOR
    } else {
#define MN_MAJOR "0"
        FOR_EACH_SHAPE(CASE) static_assert(COUNT < 0, "the shape is listed");
#undef MN_MAJOR
    }
#undef CASE
}
#endif
