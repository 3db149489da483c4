// Operations across a wave, and a thread's coordinates.

#include "primitives.h"

INLINE u32 lane() { return __ockl_lane_u32(); }
INLINE u32 ballot(bool predicate) { return __amdgcn_ballot_i64(predicate); }
INLINE u32 active() { return ballot(true); }
INLINE bool is_active(u32 source) { return active() >> source & 1; }

template <class T>
INLINE T shuffle(T value, u32 source) {
    if constexpr (sizeof(T) == 8) {
        u64 word = bits<u64>(value);
        return bits<T>(shuffle<u32>(word, source) | u64(shuffle<u32>(word >> 32, source)) << 32);
    } else if constexpr (sizeof(T) == 2) {
        return bits<T>(u16(shuffle<u32>(bits<u16>(value), source)));
    } else {
        return bits<T>(__amdgcn_ds_bpermute(source * 4, bits<u32>(value)));
    }
}

EXPORT u32 __amdgcn_wavefrontsize() { return WAVE; }
EXPORT u32 __amdgcn_ballot_i32(bool predicate) { return ballot(predicate); }
EXPORT u32 __amdgcn_mbcnt_hi(u32, u32 base) { return base; }
EXPORT u32 __amdgcn_mbcnt_lo(u32 mask, u32 base) {
    if (__builtin_constant_p(mask) && mask == ~0u) return base + lane();
    return base + __builtin_popcount(mask & ((1u << lane()) - 1));
}
EXPORT u32 __ockl_activelane_u32() { return __amdgcn_mbcnt_lo(active(), 0); }

// Folding constants removes the loops with which AMD's `_sync` functions check their masks.
EXPORT bool __ockl_wfany_i32(int predicate) { return __builtin_constant_p(predicate) ? predicate : ballot(predicate); }
EXPORT bool __ockl_wfall_i32(int predicate) { return !__ockl_wfany_i32(!predicate); }

// Nothing defines it, so that its use is a compile error.
extern "C" void __amdgcn_dpp_for_waves_of_64();

// One step of a data-parallel primitive (DPP). Lanes are in rows of 16 and banks of 4.
INLINE u32 dpp(u32 old, u32 value, u32 control, u32 rows, u32 banks, bool zeroes_invalid) {
    u32 row = lane() & 16, column = lane() & 15, amount = control & 15;
    u32 source = control < 0x100    ? (column & 12) | (control >> 2 * (column & 3) & 3)  // quad_perm
                 : control < 0x110  ? column + amount                                    // row_shl
                 : control < 0x120  ? column - amount                                    // row_shr
                 : control < 0x130  ? (column - amount) & 15                             // row_ror
                 : control == 0x140 ? 15 - column                                        // row_mirror
                 : control == 0x141 ? column ^ 7                                         // row_half_mirror
                 : control < 0x160  ? amount                                             // row_share
                                    : column ^ amount;                                    // row_xmask
    // The shifts of a whole wave and the broadcasts between rows, which waves of 32 do not have.
    if (control >= 0x130 && control < 0x150 && control != 0x140 && control != 0x141) __amdgcn_dpp_for_waves_of_64();

    u32 moved = shuffle(value, row | (source & 15));
    bool is_valid = is_active(row | (source & 15)) & (source < 16);
    bool is_written = (rows >> row / 16 & banks >> column / 4) & 1;
    return !is_written ? old : is_valid ? moved : zeroes_invalid ? 0 : old;
}

// Two words hold a lane number of four bits for each lane of a row.
INLINE u32 permute_row(u32 old, u32 value, u32 low, u32 high, u32 row, bool zeroes_invalid) {
    u32 source = row | ((lane() & 8 ? high : low) >> 4 * (lane() & 7) & 15), moved = shuffle(value, source);
    return is_active(source) ? moved : zeroes_invalid ? 0 : old;
}

#define MOVES(T, NAME)                                                                                                 \
    EXPORT T __amdgcn_readlane_##NAME(T value, u32 source) { return shuffle(value, source); }                          \
    EXPORT T __amdgcn_readfirstlane_##NAME(T value) {                                                                  \
        return __builtin_constant_p(value) ? value : shuffle(value, __builtin_ctz(active()));                          \
    }                                                                                                                  \
    EXPORT T __amdgcn_writelane_##NAME(T value, u32 target, T old) { return lane() == target % WAVE ? value : old; }   \
    EXPORT T __amdgcn_update_dpp_##NAME(T old, T value, u32 control, u32 rows, u32 banks, bool zeroes) {               \
        return by_words(old, value, [=](u32 a, u32 b) { return dpp(a, b, control, rows, banks, zeroes); });            \
    }                                                                                                                  \
    EXPORT T __amdgcn_mov_dpp_##NAME(T value, u32 control, u32 rows, u32 banks, bool zeroes) {                         \
        return __amdgcn_update_dpp_##NAME(value, value, control, rows, banks, zeroes);                                 \
    }                                                                                                                  \
    EXPORT T __amdgcn_permlane16_##NAME(T old, T value, u32 low, u32 high, bool, bool zeroes) {                        \
        return by_words(old, value, [=](u32 a, u32 b) { return permute_row(a, b, low, high, lane() & 16, zeroes); });  \
    }                                                                                                                  \
    EXPORT T __amdgcn_permlanex16_##NAME(T old, T value, u32 low, u32 high, bool, bool zeroes) {                       \
        return by_words(old, value, [=](u32 a, u32 b) { return permute_row(a, b, low, high, ~lane() & 16, zeroes); }); \
    }

template <class T, class Move>
INLINE T by_words(T old, T value, Move move) {
    if constexpr (sizeof(T) == 4) {
        return bits<T>(move(bits<u32>(old), bits<u32>(value)));
    } else {
        u64 a = bits<u64>(old), b = bits<u64>(value), low = move(a, b);
        return bits<T>(low | u64(move(a >> 32, b >> 32)) << 32);
    }
}

MOVES(u32, i32)
MOVES(u64, i64)
MOVES(float, f32)
MOVES(double, f64)

EXPORT u32 __amdgcn_ds_swizzle(u32 value, u32 pattern) {
    u32 self = lane(), mask = pattern & 31, source;
    if (pattern >= 0xe000) {  // FFT
        source = __builtin_bitreverse32(self) >> 27 >> __builtin_popcount(mask) | (self & mask);
    } else if (pattern >= 0xc000) {  // rotation
        u32 amount = pattern >> 5 & 31;
        source = (self & mask) | ((pattern & 0x400 ? self - amount : self + amount) & ~mask);
    } else if (pattern & 0x8000) {  // within four lanes
        source = (self & ~3) | (pattern >> 2 * (self & 3) & 3);
    } else {  // and, or, xor
        source = ((self & mask) | (pattern >> 5 & 31)) ^ (pattern >> 10 & 31);
    }
    return shuffle(value, source % WAVE);
}

// Each lane sends, where bpermute fetches. Of several that send to one lane, the highest wins.
EXPORT u32 __amdgcn_ds_permute(u32 address, u32 value) {
    u32 senders = active();
    for (u32 bit = 0; bit < 5; bit++) {
        u32 ones = ballot(address >> (bit + 2) & 1);
        senders &= lane() >> bit & 1 ? ones : ~ones;
    }
    u32 received = shuffle(value, 31 - __builtin_clz(senders | 1));
    return senders ? received : 0;
}

// Over the active lanes.
template <class T, class Combine>
INLINE T reduce(T value, Combine combine) {
    u32 lanes = active();
    if (lanes == ~0u) {
        for (u32 distance = 1; distance < WAVE; distance *= 2)
            value = combine(value, shuffle(value, lane() ^ distance));
        return value;
    }
    T total = shuffle(value, __builtin_ctz(lanes));
    while (lanes &= lanes - 1) total = combine(total, shuffle(value, __builtin_ctz(lanes)));
    return total;
}

#define REDUCTION(OPERATION, T, NAME, EXPRESSION)                       \
    EXPORT T __ockl_wfred_##OPERATION##_##NAME(T value) {               \
        return reduce(value, [](T a, T b) -> T { return EXPRESSION; }); \
    }
#define ORDERED_REDUCTIONS(T, NAME)                  \
    REDUCTION(add, T, NAME, a + b)                   \
    REDUCTION(min, T, NAME, b < a || a != a ? b : a) \
    REDUCTION(max, T, NAME, b > a || a != a ? b : a)
#define INTEGER_REDUCTIONS(T, NAME) \
    ORDERED_REDUCTIONS(T, NAME)     \
    REDUCTION(and, T, NAME, a& b)   \
    REDUCTION(or, T, NAME, a | b)   \
    REDUCTION(xor, T, NAME, a ^ b)

ORDERED_REDUCTIONS(half, f16)
ORDERED_REDUCTIONS(float, f32)
ORDERED_REDUCTIONS(double, f64)
INTEGER_REDUCTIONS(int, i32)
INTEGER_REDUCTIONS(u32, u32)
INTEGER_REDUCTIONS(i64, i64)
INTEGER_REDUCTIONS(u64, u64)

EXPORT u64 __ockl_get_global_id(u32 axis) {
    return __ockl_get_group_id(axis) * __ockl_get_local_size(axis) + __ockl_get_local_id(axis);
}
EXPORT u64 __ockl_get_global_size(u32 axis) { return __ockl_get_num_groups(axis) * __ockl_get_local_size(axis); }

#define COORDINATES(NAME, AXIS)                                                    \
    EXPORT u32 __amdgcn_workitem_id_##NAME() { return __ockl_get_local_id(AXIS); } \
    EXPORT u32 __amdgcn_workgroup_id_##NAME() { return __ockl_get_group_id(AXIS); }
COORDINATES(x, 0)
COORDINATES(y, 1)
COORDINATES(z, 2)

// No launch spans several devices, so a multi-grid group is never valid. AMD's generic group refers to these.
EXPORT int __ockl_multi_grid_is_valid() { return 0; }
EXPORT u32 __ockl_multi_grid_num_grids() { __builtin_trap(); }
EXPORT u32 __ockl_multi_grid_grid_rank() { __builtin_trap(); }
EXPORT u32 __ockl_multi_grid_size() { __builtin_trap(); }
EXPORT u32 __ockl_multi_grid_thread_rank() { __builtin_trap(); }
EXPORT void __ockl_multi_grid_sync() { __builtin_trap(); }

// Hints to AMD's scheduler.
EXPORT void __amdgcn_s_setprio(u16) {}
EXPORT void __amdgcn_s_nop(u16) {}
EXPORT void __amdgcn_sched_barrier(u32) {}
EXPORT void __amdgcn_sched_group_barrier(u32, u32, u32) {}
EXPORT void __amdgcn_iglp_opt(u32) {}
EXPORT void __amdgcn_s_waitcnt(u32) { __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront"); }
