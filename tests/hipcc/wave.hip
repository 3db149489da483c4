// Shuffles, votes, barriers, cooperative groups, and code that relies on a wave's lockstep.

#include <hip/hip_runtime.h>

#include <hip/hip_cooperative_groups.h>

#include "check.h"

namespace cg = cooperative_groups;

// Lanes leave the loop at different times, and must meet again for the shuffle.
__device__ int after_divergence(int t) {
    volatile int steps = 0;
    while (steps < t % 7) steps = steps + 1;
    return __shfl_xor(steps, 1);
}

__device__ int in_branches(int t) {
    if (t % 2) return __shfl_xor(t, 2);
    return -__popcll(__ballot(t % 4 == 0));
}

void test_shuffles(int wave) {
    EACH_THREAD(128, __shfl(t, 3), t / wave * wave + 3);
    EACH_THREAD(128, __shfl(t, t + 1, 8), t / 8 * 8 + (t + 1) % 8);
    EACH_THREAD(128, __shfl_up(t, 3, 16), t % 16 < 3 ? t : t - 3);
    EACH_THREAD(128, __shfl_down(t * 0.5, 5) * 2, t % wave + 5 < wave ? t + 5 : t);
    EACH_THREAD(128, __shfl_xor((long long)t << 40, 17), (long long)(t ^ 17) << 40);
    EACH_THREAD(128, __shfl_down_sync(~0ull, t, 1), t % wave + 1 < wave ? t + 1 : t);
    EACH_THREAD(128, after_divergence(t), (t ^ 1) % 7);
    EACH_THREAD(128, in_branches(t), t % 2 ? t ^ 2 : -wave / 4);
    // A lane that does not exist, or is not active, gives 0.
    EACH_THREAD(20, __shfl_xor(t + 1, 16), (t ^ 16) < 20 ? (t ^ 16) + 1 : 0);
    EACH_THREAD(64, t % 2 ? __shfl_xor(t + 1, 1) : -1, t % 2 ? 0 : -1);

    EACH_THREAD(64, __hip_ds_permute((t + 1) % 16 * 4 + (__lane_id() & ~15) * 4, t), t / 16 * 16 + (t + 15) % 16);
    EACH_THREAD(64, __hip_ds_swizzle(t, 0x101f), t ^ 4);
    EACH_THREAD(64, __builtin_amdgcn_update_dpp(-1, t, 0x112, 15, 15, false), t % 16 < 2 ? -1 : t - 2);
    EACH_THREAD(64, __builtin_amdgcn_update_dpp(-1, t, 0x101, 15, 7, true), t % 16 < 12 ? t + 1 : -1);
    EACH_THREAD(64, __builtin_amdgcn_mov_dpp(t, 0xb1, 15, 15, false), t ^ 1);
    EACH_THREAD(64, __builtin_amdgcn_mov_dpp(t, 0x124, 15, 15, false), t / 16 * 16 + (t + 12) % 16);
    EACH_THREAD(64, t % wave > 4 ? __builtin_amdgcn_readfirstlane(t) : 0, t % wave > 4 ? t / wave * wave + 5 : 0);
}

void test_votes(int wave) {
    EACH_THREAD(64, __ballot(t % 32 < 3) & 0xffffffff, 7);
    EACH_THREAD(5, __activemask(), 31);
    EACH_THREAD(128, __any(t == 70), t / wave == 70 / wave);
    EACH_THREAD(128, __all(t != 70), t / wave != 70 / wave);
    EACH_THREAD(16, __match_any(t / 4), 15 << t / 4 * 4);
    EACH_THREAD(32, __reduce_add_sync(0xffffffffull, t), 496);
    EACH_THREAD(10, __reduce_max_sync(0x3ffull, t * 7 % 10), 9);
    EACH_THREAD(100, __syncthreads_count(t % 3 == 0), 34);
    EACH_THREAD(100, __syncthreads_and(t < 99) + 2 * __syncthreads_or(t == 99) + 4 * __syncthreads_and(5), 6);
}

// The reduction of many old programs: no barrier within the last wave.
__device__ int volatile_reduction(int t) {
    __shared__ volatile int sums[64];
    sums[t] = t;
    __syncthreads();
    if (t < 32) {
        for (int distance = 32; distance > 0; distance /= 2) sums[t] = sums[t] + sums[t + distance];
    }
    __syncthreads();
    return sums[0];
}

__device__ int barrier_after_some_have_left(int t) {
    __shared__ int values[50];
    if (t >= 50) return -1;
    values[t] = t;
    __syncthreads();
    return values[49 - t];
}

__global__ void leave_early(int* out) {
    if (threadIdx.x < 50) out[threadIdx.x] = barrier_after_some_have_left(threadIdx.x);
}

template <class Group>
__device__ int tree_sum(Group group, int t) {
    __shared__ int all[128];
    int *sums = all + t - group.thread_rank(), rank = group.thread_rank(), sum = t;
    for (int distance = group.size() / 2; distance > 0; distance /= 2) {
        sums[rank] = sum;
        group.sync();
        sum += sums[rank ^ distance];
        group.sync();
    }
    return sum;
}

__global__ void rotate_across_blocks(int* values, int rounds) {
    cg::grid_group grid = cg::this_grid();
    for (int round = 0; round < rounds; round++) {
        int next = values[(grid.thread_rank() + 65) % grid.size()];
        grid.sync();
        values[grid.thread_rank()] = next + grid.is_valid();
        grid.sync();
    }
}

void test_groups() {
    EACH_THREAD(64, volatile_reduction(t), 2016);
    Array<int> reversed(50);
    leave_early<<<1, 128>>>(reversed.data);
    CHECK(reversed.read()[0] == 49 && reversed.read()[49] == 0);

    EACH_THREAD(128, tree_sum(cg::this_thread_block(), t), 8128);
    EACH_THREAD(128, tree_sum(cg::tiled_partition<16>(cg::this_thread_block()), t), t / 16 * 256 + 120);
    EACH_THREAD(128, tree_sum(cg::tiled_partition(cg::this_thread_block(), 4), t), t / 4 * 16 + 6);
    EACH_THREAD(64, cg::tiled_partition<8>(cg::this_thread_block()).shfl_down(t, 1), t % 8 < 7 ? t + 1 : t);
    EACH_THREAD(32, t % 3 ? -1 : int(cg::coalesced_threads().thread_rank()), t % 3 ? -1 : t / 3);
    EACH_THREAD(1, cg::this_grid().is_valid(), false);

    int per_unit, units, rounds = 5;
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&per_unit, rotate_across_blocks, 64, 0));
    OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
    int blocks = std::min(per_unit * units, 200);
    std::vector<int> counting(blocks * 64);
    for (size_t i = 0; i < counting.size(); i++) counting[i] = i;
    Array<int> values(counting);
    void* arguments[] = {&values.data, &rounds};
    OK(hipLaunchCooperativeKernel(rotate_across_blocks, blocks, 64, arguments, 0, nullptr));
    auto rotated = values.read();
    for (int i = 0; i < blocks * 64; i++) CHECK(rotated[i] == (i + 65 * rounds) % (blocks * 64) + rounds);
}

int main() {
    int wave = evaluate<int>(1, 1, [] __device__(int) { return int(warpSize); })[0], reported;
    OK(hipDeviceGetAttribute(&reported, hipDeviceAttributeWarpSize, 0));
    CHECK(wave == reported);
    test_shuffles(wave);
    test_votes(wave);
    test_groups();
    return failures != 0;
}
