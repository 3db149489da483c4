// Moving tiles from global memory to shared memory, and from there to the tensor cores' registers.
// A tile is K-major if its elements are adjacent in memory along K, and MN-major otherwise.
#pragma once

#include "tile/bf16x3.h"
#include "tile/common.h"

enum Operand { A, B, C, D };

typedef Vector<u32, 4> Vec128;

// An optimisation barrier. What is computed from the result is not hoisted, so it holds no register until it is used.
INLINE u32 no_hoist(u32 value) {
#ifdef __CUDA_ARCH__
    asm volatile("" : "+r"(value));
#endif
    return value;
}

// One element of 2 or 4 bytes, in a register of its own.
template <class T>
INLINE u32 load_bits(const T* from) {
    return sizeof(T) == 4 ? *(const u32*)from : *(const u16*)from;
}

// The low halves of two words, or their high halves.
INLINE u32 pack_same_halves(u32 first, u32 second, bool high = false) {
#ifdef __CUDA_ARCH__
    return __byte_perm(first, second, high ? 0x7632 : 0x5410);
#else
    return high ? first >> 16 | (second & 0xffff0000) : (first & 0xffff) | second << 16;
#endif
}

// Packs N 16-bit values two to a word.
template <int N>
INLINE Vector<u32, N / 2> pack_halves(const u32* halves) {
    Vector<u32, N / 2> words;
    UNROLL_FOR (int i = 0; i < N / 2; i++) words.at[i] = halves[2 * i] | halves[2 * i + 1] << 16;
    return words;
}

template <class Bits>
INLINE void load_if(bool valid, Bits& bits, const void* from) {
    if (valid) bits = *(const Bits*)from;
}

#ifdef __CUDA_ARCH__
// NVRTC's own predicated load takes so many more registers that some spill, and reloading them waits for every load.
INLINE void load_if(bool valid, Vec128& bits, const void* from) {
    asm volatile("{ .reg .pred valid; setp.ne.u32 valid, %5, 0; @valid ld.global.v4.b32 {%0, %1, %2, %3}, [%4]; }"
                 : "+r"(bits.at[0]), "+r"(bits.at[1]), "+r"(bits.at[2]), "+r"(bits.at[3])
                 : "l"(__cvta_generic_to_global(from)), "r"((u32)valid));
}

INLINE u32 shared_address(const void* pointer) { return (u32)__cvta_generic_to_shared(pointer); }

// Loads four 8 x 8 matrices of 16-bit elements, one per word. Lane 8 * i + r points at row r of matrix i.
template <bool TRANSPOSED = false>
INLINE void ldmatrix(u32* words, const void* row) {
#define LOAD(mode)                                                                          \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" mode ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])           \
                 : "r"(shared_address(row))                                                 \
                 : "memory")
    if (TRANSPOSED) LOAD(".trans");
    else LOAD("");
#undef LOAD
}

// Starts a copy of 4, 8 or 16 bytes to shared memory, or of zeros if not `valid`.
template <int BYTES>
INLINE void cp_async(void* to, const void* from, bool valid) {
#define COPY(cache)                                                                               \
    asm volatile("cp.async" cache ".shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(to)), \
                 "l"(__cvta_generic_to_global(from)), "n"(BYTES), "r"(valid ? BYTES : 0)          \
                 : "memory")
    if constexpr (BYTES == 16) COPY(".cg");
    else COPY(".ca");
#undef COPY
}
// The same for the first `bytes` of a vector. Zeros follow them.
INLINE void cp_async_prefix(void* to, const void* from, u32 bytes) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                 "l"(__cvta_generic_to_global(from)), "r"(bytes)
                 : "memory");
}
INLINE void cp_async_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }
INLINE void cp_async_wait_all_but_last() { asm volatile("cp.async.wait_group 1;" ::: "memory"); }
INLINE void cp_async_wait_all() { asm volatile("cp.async.wait_all;" ::: "memory"); }
#else
template <int BYTES>
INLINE void cp_async(void* to, const void* from, bool valid) {
    *(Vector<u32, BYTES / 4>*)to = load_or_zero<BYTES / 4>((const u32*)from, valid);
}
INLINE void cp_async_prefix(void* to, const void* from, u32 bytes) {
    Vector<u8, 16> vector = {};
    for (u32 i = 0; i < bytes; i++) vector.at[i] = ((const u8*)from)[i];
    *(Vector<u8, 16>*)to = vector;
}
INLINE void cp_async_commit() {}
INLINE void cp_async_wait_all_but_last() {}
INLINE void cp_async_wait_all() {}
#endif

// 16 bytes of K of ROWS rows, loaded WIDTH elements at a time. An MN-major block is transposed in registers.
template <class T, bool K_MAJOR, int WIDTH>
struct RegisterBlock {
    static constexpr int K = 16 / sizeof(T), ROWS = K_MAJOR ? 1 : WIDTH, K_STEP = K_MAJOR ? WIDTH : 1;
    typename Word<WIDTH * sizeof(T)>::Type loads[K / K_STEP];

    // The loads are `stride` apart, and give zeros if not `valid`. `<>` picks the plain form of `load_if`.
    INLINE void load_strided(const T* from, i64 stride, bool valid) {
        UNROLL_FOR (int i = 0; i < K / K_STEP; i++) loads[i] = {}, load_if<>(valid, loads[i], from + i * stride);
    }

    INLINE Vec128 row(int r) const {
        Vector<T, K> values;
        UNROLL_FOR (int k = 0; k < K; k++)
            values.at[k] = bit_cast<Vector<T, WIDTH>>(loads[k / K_STEP]).at[K_MAJOR ? k % WIDTH : r];
        return bit_cast<Vec128>(values);
    }
};

// Where a row starts in a TileLoader's shared memory, in 16-byte vectors. Rows of 128 bytes are padded by 16 bytes, and
// again every 8 rows, so that neither transposing stores nor fragment loads have bank conflicts.
constexpr u32 padded_row(u32 row) { return row * 9 + row / 8; }

// Moves ROWS rows of 128 bytes of K from any layout, through registers, to K-major shared memory.
template <class T, int BLOCK_THREADS, int ROWS, bool K_MAJOR, int WIDTH>
struct TileLoader {
    typedef RegisterBlock<T, K_MAJOR, WIDTH> Block;
    static constexpr int COUNT = ROWS / Block::ROWS * 8, ITERS = (COUNT + BLOCK_THREADS - 1) / BLOCK_THREADS;
    // LANES threads lie along the contiguous dimension, and each iteration advances along the other.
    static constexpr int LANES = K_MAJOR ? 8 : ROWS / WIDTH, STEP = BLOCK_THREADS / LANES;
    Block blocks[ITERS];
    u32 thread = no_hoist(threadIdx.x);

    INLINE u32 row(int i) const { return K_MAJOR ? thread / 8 + i * STEP : thread % LANES * WIDTH; }
    INLINE u32 vector(int i) const { return K_MAJOR ? thread % 8 : thread / LANES + i * STEP; }
    INLINE bool is_active(int i) const { return COUNT % BLOCK_THREADS == 0 || i * BLOCK_THREADS + thread < COUNT; }

    // `locate(row, k, offset)` sets an element's offset, and returns false if it is to be read as zero.
    template <class Locate>
    INLINE void load(const T* from, Locate locate) {
        UNROLL_FOR (int i = 0; i < ITERS; i++) {
            UNROLL_FOR (int j = 0; j < Block::K / Block::K_STEP; j++) {
                i32 offset;
                bool valid = is_active(i) & locate(row(i), vector(i) * Block::K + j * Block::K_STEP, offset);
                blocks[i].loads[j] = {};
                load_if(valid, blocks[i].loads[j], from + offset);
            }
        }
    }

    // Stores the first `rows`, a multiple of 8. For f32, returns whether a value is too small or large for bf16x3.
    INLINE bool store_to(Vec128* shared, u32 rows) const {
        Bf16x3Range range;
        UNROLL_FOR (int i = 0; i < ITERS; i++) {
            Vec128* to = shared + padded_row(row(0)) + padded_row(K_MAJOR ? i * STEP : 0) + vector(i);
            UNROLL_FOR (int r = 0; r < Block::ROWS; r++) {
                Vec128 bits = blocks[i].row(r);
                UNROLL_FOR (int e = 0; e < 4; e++) range.add(bit_cast<f32>(bits.at[e]));
                if (is_active(i) && (rows == ROWS || row(i) < rows)) store((u32*)(to + 9 * r), bits);
            }
        }
        return range.is_exceeded();
    }
};
