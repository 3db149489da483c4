// The instructions of NVIDIA's Hopper chips that our kernels use. The emulator has its own versions.
#pragma once

#ifdef __CUDA_ARCH__
namespace hopper {

INLINE u32 shared_address(const void* pointer) { return (u32)__cvta_generic_to_shared(pointer); }

// A barrier in shared memory that opens each time `arrivals` threads have arrived. Any thread may wait for it.
struct Gate {
    u64 state;

    INLINE void init(u32 arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals));
    }

    INLINE void arrive() {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
    }

    // Arrives once the copy engine has moved these bytes from global to shared memory.
    INLINE void arrive_with_copy(void* to, const void* from, u32 bytes) {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %3;\n"
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];" ::"r"(
                shared_address(this)),
            "r"(shared_address(to)), "l"(from), "r"(bytes)
            : "memory");
    }

    // Waits for the opening with this number. Number -1 is over at the start.
    INLINE void wait(u32 opening) {
        asm volatile(
            "{\n.reg .pred open;\nagain:\n"
            "mbarrier.try_wait.parity.shared::cta.b64 open, [%0], %1;\n"
            "@!open bra again;\n}" ::"r"(shared_address(this)),
            "r"(opening & 1)
            : "memory");
    }
};

// A barrier for the 128 threads of one group of warps.
INLINE void sync_group(int name) { asm volatile("bar.sync %0, 128;" ::"r"(name) : "memory"); }

// The same, and says whether `holds` is true in any of them.
INLINE bool sync_group_any(int name, bool holds) {
    u32 any;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; bar.red.or.pred p, %1, 128, p; selp.u32 %0, 1, 0, p; }"
                 : "=r"(any)
                 : "r"(name), "r"((u32)holds)
                 : "memory");
    return any;
}

// Makes this thread's stores to shared memory visible to the matrix units.
INLINE void publish_shared() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

template <int COUNT>
INLINE void give_up_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(COUNT));
}
template <int COUNT>
INLINE void take_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(COUNT));
}

INLINE bool any(bool holds) { return __any_sync(~0u, holds); }
INLINE u32 from_lane(u32 value, u32 lane) { return __shfl_sync(~0u, value, lane); }
INLINE u32 warp_min(u32 value) { return __reduce_min_sync(~0u, value); }
INLINE u32 warp_max(u32 value) { return __reduce_max_sync(~0u, value); }

// Word n of thread t comes from word t % 4 of the 16 bytes at which lane 8 * n + t / 4 points. If TURNED, each 8 x 8
// square of half-words is transposed on its way.
template <bool TURNED = false>
INLINE void load_fragment(u32* words, const void* row) {
#define LOAD(mode)                                                                          \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" mode ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])           \
                 : "r"(shared_address(row))                                                 \
                 : "memory")
    if (TURNED) LOAD(".trans");
    else LOAD("");
#undef LOAD
}

// The reverse.
template <bool TURNED>
INLINE void store_fragment(void* row, const u32* words) {
#define STORE(mode)                                                                \
    asm volatile("stmatrix.sync.aligned.m8n8.x4" mode                              \
                 ".shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(row)), \
                 "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])        \
                 : "memory")
    if (TURNED) STORE(".trans");
    else STORE("");
#undef STORE
}

// Keeps the compiler from moving a use of these registers across the asynchronous products.
template <int N>
INLINE void pin(f32 (&values)[N]) {
    UNROLL_FOR (int i = 0; i < N; i++) asm volatile("" : "+f"(values[i])::"memory");
}
template <int N>
INLINE void pin(u32 (&values)[N]) {
    UNROLL_FOR (int i = 0; i < N; i++) asm volatile("" : "+r"(values[i])::"memory");
}

INLINE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void close_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
// Waits for all but those since the last `close_products`.
INLINE void finish_earlier_products() {
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 1;" ::: "memory");
}
INLINE void finish_closed_products() { asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory"); }
INLINE void finish_products() {
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::: "memory");
}

// sums (+)= A * B for a group of four warps. A is 64 rows of 8 words, in registers. B is words 8 * step to 8 * step + 7
// of COLUMNS rows from `first_row` on. A row has 32 or 16 words, with the 128-byte or 64-byte swizzle.
// PRODUCT is the instruction's text and PRODUCT_SUMS its list of sums, which the preprocessor cannot count out.
template <class T, int N, int WORDS>
INLINE void multiply(f32 (&sums)[N], const u32* a, const u32 (*b)[WORDS], int first_row, int step, bool adds) {
    constexpr u32 SWIZZLE = (WORDS == 32 ? 1u : 2u) << 30, EIGHT_ROWS = 2 * WORDS, UNUSED_STRIDE = 1 << 16;
    u32 address = (shared_address(b) >> 4 & 0x3fff) + (UNUSED_STRIDE + first_row * WORDS / 4 + 2 * step);
    // Given 64-bit arithmetic, the compiler spends several instructions between one wgmma and the next.
    u64 matrix;
    asm("mov.b64 %0, {%1, %2};" : "=l"(matrix) : "r"(address), "n"(SWIZZLE | EIGHT_ROWS));
    asm volatile(PRODUCT : PRODUCT_SUMS : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(matrix), "r"((u32)adds));
}

// The same with both factors in shared memory, where each row is two cells of 16 bytes and the rows' cells are
// adjacent. A pair gives the first row's first cell, and in its high half how many cells further the second lies.
template <class T, int N>
INLINE void multiply_cells(f32 (&sums)[N], const void* a, u32 a_pair, const void* b, u32 b_pair, bool adds) {
    constexpr u64 EIGHT_ROWS = 8ull << 32;
    auto matrix = [&](const void* cells, u32 pair) {
        return EIGHT_ROWS | ((shared_address(cells) >> 4 & 0x3fff) + pair);
    };
    asm volatile(PRODUCT : PRODUCT_SUMS : "l"(matrix(a, a_pair)), "l"(matrix(b, b_pair)), "r"((u32)adds));
}

// sums += A * B over depths 16 * step to 16 * step + 15 of 64. Each factor is in shared memory, as lines of 64 halves
// in which each 16 bytes' position is xor-ed with the line's number mod 8. A line is one row or column, or if TURNED,
// as PRODUCT must say too, one depth of 64 rows or columns.
template <bool A_TURNED, bool B_TURNED, class T, int N>
INLINE void multiply_panels(f32 (&sums)[N], const T* a, const T* b, int step) {
    constexpr u64 SWIZZLE_128 = 1ull << 62, EIGHT_LINES = 64ull << 32, NEXT_64_COLUMNS = 512ull << 16;
    auto matrix = [&](const T* lines, bool turned) {
        return SWIZZLE_128 | EIGHT_LINES | NEXT_64_COLUMNS |
               ((shared_address(lines) >> 4 & 0x3fff) + (turned ? 128 : 2) * step);
    };
    asm volatile(PRODUCT : PRODUCT_SUMS : "l"(matrix(a, A_TURNED)), "l"(matrix(b, B_TURNED)), "r"(1));
}

}  // namespace hopper
#endif
