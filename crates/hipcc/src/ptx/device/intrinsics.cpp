// AMD's intrinsics on an NVIDIA GPU. A warp runs in lockstep here, so its operations take no mask.

#include "formatter.h"
#include "types.h"

extern "C" {
// The driver's.
void __assertfail(const char* assertion, const char* file, u32 line, const char* function, u64 character_bytes);
int vprintf(const char* format, void* arguments);
void* malloc(u64 bytes);
void free(void* block);
}

#define COORDINATE(NAME, REGISTER)                                       \
    EXPORT u64 __ockl_get_##NAME(u32 axis) {                             \
        return u32(axis == 0   ? __nvvm_read_ptx_sreg_##REGISTER##_x()   \
                   : axis == 1 ? __nvvm_read_ptx_sreg_##REGISTER##_y()   \
                               : __nvvm_read_ptx_sreg_##REGISTER##_z()); \
    }

COORDINATE(local_id, tid)
COORDINATE(local_size, ntid)
COORDINATE(group_id, ctaid)
COORDINATE(num_groups, nctaid)

EXPORT u32 __ockl_lane_u32() {
    u32 lane = __nvvm_read_ptx_sreg_laneid();
    __builtin_assume(lane < 32);
    return lane;
}

EXPORT u64 __amdgcn_ballot_i64(bool predicate) { return u32(__nvvm_vote_ballot(predicate)); }
EXPORT u32 __amdgcn_ds_bpermute(u32 address, u32 value) { return __nvvm_shfl_idx_i32(value, address / 4, 31); }

// It stops the assembler from moving one lane's store past another's load.
EXPORT void __amdgcn_wave_barrier() { __nvvm_bar_warp_sync(__nvvm_activemask()); }
EXPORT void __amdgcn_s_barrier() { __syncthreads(); }
EXPORT void __amdgcn_s_sleep(u32) {}

EXPORT void __anyroc_fence_thread() { asm volatile("" ::: "memory"); }
EXPORT void __anyroc_fence_wave() { __amdgcn_wave_barrier(); }
EXPORT void __anyroc_fence_block() { __nvvm_membar_cta(); }
EXPORT void __anyroc_fence_device() { __nvvm_membar_gl(); }
EXPORT void __anyroc_fence_system() { __nvvm_membar_sys(); }

// HIP's `__syncthreads_count` and its relatives pass 0 or 1.
EXPORT int __ockl_wgred_add_i32(int predicate) { return __nvvm_bar0_popc(predicate); }
EXPORT int __ockl_wgred_and_i32(int predicate) { return __nvvm_bar0_and(predicate); }
EXPORT int __ockl_wgred_or_i32(int predicate) { return __nvvm_bar0_or(predicate); }

// The driver gives a cooperative launch a workspace, in two registers that are 0 in any other launch. Its second word
// counts the blocks that have arrived.
INLINE u32* grid_workspace() {
    u32 high, low;
    asm("mov.u32 %0, %%envreg1; mov.u32 %1, %%envreg2;" : "=r"(high), "=r"(low));
    return bits<u32*>(u64(high) << 32 | low);
}

EXPORT int __ockl_grid_is_valid() { return grid_workspace() != nullptr; }

// The arrivals add up to the counter's top bit, so each barrier flips that bit and leaves the others as they were.
EXPORT void __ockl_grid_sync() {
    constexpr u32 TOP = 1u << 31;
    // Blocks that may not all be resident would wait for ever.
    if (!__ockl_grid_is_valid()) __builtin_trap();
    __syncthreads();
    if ((__ockl_get_local_id(0) | __ockl_get_local_id(1) | __ockl_get_local_id(2)) == 0) {
        u32* arrivals = grid_workspace() + 1;
        u32 blocks = __ockl_get_num_groups(0) * __ockl_get_num_groups(1) * __ockl_get_num_groups(2);
        bool is_first = (__ockl_get_group_id(0) | __ockl_get_group_id(1) | __ockl_get_group_id(2)) == 0;
        __nvvm_membar_gl();
        u32 before = __scoped_atomic_fetch_add(arrivals, is_first ? TOP - (blocks - 1) : 1, __ATOMIC_RELAXED,
                                               __MEMORY_SCOPE_SYSTEM);
        while (!((before ^ *static_cast<volatile u32*>(arrivals)) & TOP)) {
        }
        __nvvm_membar_gl();
    }
    __syncthreads();
}

EXPORT bool __amdgcn_is_shared(const void* pointer) { return __nvvm_isspacep_shared(pointer); }
EXPORT bool __amdgcn_is_private(const void* pointer) { return __nvvm_isspacep_local(pointer); }

// In nanoseconds.
EXPORT u64 __ockl_steadyctr_u64() { return __builtin_readsteadycounter(); }

// `__smid` joins fields of the hardware's id register, which the operand gives as size - 1, offset and register. The
// SM's number is spread over them so that it comes out whole.
EXPORT u32 __amdgcn_s_getreg(u32 field) {
    constexpr u32 WGP_OFFSET = 10, ARRAY_OFFSET = 16, ENGINE_OFFSET = 18;
    u32 sm = __nvvm_read_ptx_sreg_smid(), offset = field >> 6 & 31;
    return offset == WGP_OFFSET      ? sm & 15
           : offset == ARRAY_OFFSET  ? sm >> 4 & 1
           : offset == ENGINE_OFFSET ? sm >> 5
                                     : 0;
}

EXPORT u64 __ockl_dm_alloc(u64 bytes) { return bits<u64>(malloc(bytes)); }
EXPORT void __ockl_dm_dealloc(u64 block) { free(bits<void*>(block)); }

static void write(const char* text) { vprintf("%s", &text); }

extern "C" __attribute__((noinline, cold)) int __anyroc_printf(const char* format, const u64* arguments, int count) {
    Formatter<write> formatter;
    return formatter.print(format, arguments, count);
}

// LLVM would call a runtime library for these. The bits that do not fit in a word can only break a tie.
#define WIDE_CASTS(NAME, T)                                                           \
    EXPORT T __anyroc_u128_to_##NAME(u128 x) {                                        \
        int shift = 64 - __builtin_clzg(u64(x >> 64), 64);                            \
        T word = u64(x >> shift) | (x >> shift << shift != x);                        \
        return word * T(1ul << shift / 2) * T(1ul << (shift - shift / 2));            \
    }                                                                                 \
    EXPORT T __anyroc_i128_to_##NAME(u128 x) {                                        \
        return x >> 127 ? -__anyroc_u128_to_##NAME(-x) : __anyroc_u128_to_##NAME(x);  \
    }                                                                                 \
    EXPORT u128 __anyroc_##NAME##_to_u128(T x) {                                      \
        u64 high = x * T(0x1p-64);                                                    \
        return u128(high) << 64 | u64(x - high * T(0x1p64));                          \
    }                                                                                 \
    EXPORT u128 __anyroc_##NAME##_to_i128(T x) {                                      \
        return x < 0 ? -__anyroc_##NAME##_to_u128(-x) : __anyroc_##NAME##_to_u128(x); \
    }

using u128 = unsigned __int128;
WIDE_CASTS(f32, float)
WIDE_CASTS(f64, double)

extern "C" void __assert_fail(const char* assertion, const char* file, u32 line, const char* function) {
    __assertfail(assertion, file, line, function, 1);
}

#define DOT(NAME, Word, TYPES)                                                                           \
    EXPORT Word __amdgcn_##NAME(Word a, Word b, Word addend, bool saturates) {                           \
        Word sum;                                                                                        \
        asm("dp4a." TYPES " %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(b), "r"(saturates ? 0 : addend)); \
        return saturates ? __builtin_elementwise_add_sat(sum, addend) : sum;                             \
    }

DOT(sdot4, int, "s32.s32")
DOT(udot4, u32, "u32.u32")

// Packs the low four bits of each byte, as `prmt` takes them.
INLINE u32 nibbles(u32 bytes) { return __nvvm_prmt(bytes | bytes >> 4, 0, 0x20); }

// See the portable version. Most callers only select bytes, and LLVM then knows that bit 3 and above are clear.
EXPORT u32 __amdgcn_perm(u32 high, u32 low, u32 selector) {
    u32 bytes = __nvvm_prmt(low, high, nibbles(selector & 0x07070707));
    u32 above = selector & 0xf8f8f8f8;
    if (above == 0) return bytes;
#pragma unroll
    for (u32 shift = 0; shift < 32; shift += 8) {
        u8 choice = selector >> shift;
        u8 byte = choice < 12 ? __nvvm_prmt(low, high, 9 + 2 * (choice & 3)) : -(choice > 12);
        if (choice >= 8) bytes = (bytes & ~(0xffu << shift)) | u32(byte) << shift;
    }
    return bytes;
}

// Approximations that flush denormals, as AMD's do.
EXPORT float __amdgcn_rcp_f32(float x) { return __nvvm_rcp_approx_ftz_f(x); }
EXPORT float __amdgcn_rsq_f32(float x) { return __nvvm_rsqrt_approx_ftz_f(x); }
EXPORT float __amdgcn_sqrt_f32(float x) { return __nvvm_sqrt_approx_ftz_f(x); }
EXPORT float __amdgcn_exp2_f32(float x) { return __nvvm_ex2_approx_ftz_f(x); }
EXPORT float __amdgcn_log_f32(float x) { return __nvvm_lg2_approx_ftz_f(x); }
