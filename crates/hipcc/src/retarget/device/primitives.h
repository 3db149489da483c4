// What each target defines, and the portable library is written in. A target also defines __amdgcn_s_barrier,
// __amdgcn_wave_barrier, __amdgcn_s_sleep, __amdgcn_is_shared, __amdgcn_is_private, __assert_fail, the __ockl_
// functions for blocks, grids, the heap and the clock, and the __ocml_ functions for float and double.
#pragma once

#include "types.h"

constexpr u32 WAVE = 32;

extern "C" {
// The value of lane `address / 4 % WAVE`, or 0 if that lane is not active.
u32 __amdgcn_ds_bpermute(u32 address, u32 value);
u64 __amdgcn_ballot_i64(bool predicate);
u32 __ockl_lane_u32();
u64 __ockl_steadyctr_u64();

u64 __ockl_get_local_id(u32 axis);
u64 __ockl_get_local_size(u32 axis);
u64 __ockl_get_group_id(u32 axis);
u64 __ockl_get_num_groups(u32 axis);
}
