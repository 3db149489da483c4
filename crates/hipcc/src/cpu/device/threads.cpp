// Indices, waves, barriers and the other services of a GPU, in terms of the few functions that the CPU's passes lower.

#include "types.h"

// `Wait` and the words of `Block::geometry` in the fat binary's `cpu` module.
enum Wait { JOIN, FENCE, SPIN, SHUFFLE, FIRST_LANE, BALLOT, BARRIER, BARRIER_SUM, GRID_BARRIER };
enum Geometry { BLOCK_INDEX = 0, BLOCK_SIZE = 3, GRID_SIZE = 6, IS_COOPERATIVE = 9 };

extern "C" {

__attribute__((const)) u32 __anyroc_thread_x(), __anyroc_thread_y(), __anyroc_thread_z(), __anyroc_thread_rank();
__attribute__((const)) u32 __anyroc_geometry(u32 word);
__attribute__((convergent, nomerge)) u32 __anyroc_wait(Wait, u32 operand, u32 lane);
[[noreturn]] void __anyroc_trap(u32 is_assertion);

void* malloc(u64);
void free(void*);
int clock_gettime(int clock, long* time);
int dprintf(int file, const char* format, ...);
}

// Without the fences, the optimiser would carry what it knows of a `__restrict__` pointer's memory across the wait.
template <Wait KIND>
INLINE u32 ordered_wait(u32 operand = 0) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    u32 result = __anyroc_wait(KIND, operand, 0);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return result;
}

EXPORT u64 __ockl_get_local_id(u32 axis) {
    return axis == 0 ? __anyroc_thread_x() : axis == 1 ? __anyroc_thread_y() : __anyroc_thread_z();
}
EXPORT u64 __ockl_get_group_id(u32 axis) { return __anyroc_geometry(BLOCK_INDEX + axis); }
EXPORT u64 __ockl_get_local_size(u32 axis) { return __anyroc_geometry(BLOCK_SIZE + axis); }
EXPORT u64 __ockl_get_num_groups(u32 axis) { return __anyroc_geometry(GRID_SIZE + axis); }
EXPORT u32 __ockl_lane_u32() { return __anyroc_thread_rank() % 32; }

EXPORT int __amdgcn_ds_bpermute(int address, int value) { return __anyroc_wait(SHUFFLE, value, address >> 2); }
EXPORT int __amdgcn_readfirstlane_i32(int value) {
    return __builtin_constant_p(value) ? value : __anyroc_wait(FIRST_LANE, value, 0);
}
EXPORT u64 __amdgcn_ballot_i64(bool holds) { return __anyroc_wait(BALLOT, holds, 0); }

EXPORT void __amdgcn_wave_barrier() { ordered_wait<JOIN>(); }
EXPORT void __amdgcn_s_sleep(int) { ordered_wait<SPIN>(); }
EXPORT void __amdgcn_s_barrier() { ordered_wait<BARRIER>(); }
EXPORT int __ockl_wgred_add_i32(int value) { return ordered_wait<BARRIER_SUM>(value); }
// HIP passes these two only 0 and 1.
EXPORT int __ockl_wgred_and_i32(int value) { return ordered_wait<BARRIER_SUM>(!value) == 0; }
EXPORT int __ockl_wgred_or_i32(int value) { return ordered_wait<BARRIER_SUM>(value) != 0; }
EXPORT void __ockl_grid_sync() { ordered_wait<GRID_BARRIER>(); }
EXPORT int __ockl_grid_is_valid() { return __anyroc_geometry(IS_COOPERATIVE); }

EXPORT u64 __ockl_dm_alloc(u64 bytes) { return bytes == 0 ? 0 : reinterpret_cast<u64>(malloc(bytes)); }
EXPORT void __ockl_dm_dealloc(u64 address) { free(reinterpret_cast<void*>(address)); }

// In nanoseconds, which is the rate that the runtime reports.
EXPORT u64 __ockl_steadyctr_u64() {
    constexpr int MONOTONIC = 1;
    long time[2];
    clock_gettime(MONOTONIC, time);
    return time[0] * 1000000000 + time[1];
}

extern "C" __attribute__((noinline, cold)) void __assert_fail(const char* assertion, const char* file, u32 line,
                                                              const char* function) {
    dprintf(2, "%s:%u: %s: Device-side assertion `%s' failed.\n", file, line, function, assertion);
    __anyroc_trap(1);
}

EXPORT void __anyroc_llvm_trap() { __anyroc_trap(0); }
EXPORT u64 __anyroc_llvm_readsteadycounter() { return __ockl_steadyctr_u64(); }
// A program may not read AArch64's cycle counter.
EXPORT u64 __anyroc_llvm_readcyclecounter() { return __ockl_steadyctr_u64(); }

// All memory is of one kind, and there is no register that names a compute unit.
EXPORT bool __amdgcn_is_shared(const void*) { return false; }
EXPORT bool __amdgcn_is_private(const void*) { return false; }
EXPORT u32 __amdgcn_s_getreg(u32) { return 0; }
