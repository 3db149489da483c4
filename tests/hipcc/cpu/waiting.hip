// Threads that wait for each other in ways that a CPU must schedule with care.

#include <hip/hip_cooperative_groups.h>

#include "../check.h"

__device__ int sum_by_volatile(int t) {
    __shared__ int values[64];
    volatile int* lanes = values;
    values[t] = t;
    __syncthreads();
    if (t < 32) {
        for (int distance = 32; distance > 0; distance /= 2) lanes[t % 32] = lanes[t] + lanes[t ^ distance];
    }
    __syncthreads();
    return values[t % 32];
}

// It has a data race, but lockstep makes it work on AMD's GPUs.
__device__ int scan_without_volatile(int t, int one) {
    __shared__ int values[64];
    values[t] = 0;
    values[32 + t] = 1;
    for (int distance = one; distance < 32; distance *= 2) values[32 + t] += values[32 + t - distance];
    return values[32 + t];
}

// So does a permutation in place.
__device__ int reversed_in_place(int t) {
    __shared__ int3 values[32];
    values[t] = {t, 2 * t, 3 * t};
    __syncthreads();
    values[31 - t] = values[t];
    __syncthreads();
    return values[t].x + values[t].z;
}

// The flag is cleared with no barrier after its last reading.
__device__ int rounds_until_quiet(int t) {
    __shared__ bool has_changed;
    int rounds = 0;
    do {
        has_changed = false;
        __syncthreads();
        if (++rounds < t % 5) has_changed = true;
        __syncthreads();
    } while (has_changed);
    return rounds;
}

// The first wave waits for the last.
__device__ int passed_backwards(int t) {
    __shared__ volatile int turn;
    if (t == 0) turn = 3;
    __syncthreads();
    while (turn != t / 32) {
    }
    int seen = turn;
    if (t % 32 == 0) turn = seen - 1;
    return seen;
}

// The two waves meet at different barriers.
__device__ int producer_and_consumer(int t) {
    __shared__ int buffer[32];
    int sum = 0;
    if (t < 32) {
        for (int round = 0; round < 4; round++) {
            __syncthreads();
            sum += buffer[t];
            __syncthreads();
        }
    } else {
        for (int round = 0; round < 4; round++) {
            buffer[t - 32] = round * t;
            __syncthreads();
            __syncthreads();
        }
    }
    return sum;
}

// Recursion keeps these waits out of the kernel, so its threads are fibers.
__device__ int recursive_sum(int* values, int t, int count) {
    if (count == 1) return values[0];
    if (t < count / 2) values[t] += values[t + count / 2];
    __syncthreads();
    return recursive_sum(values, t, count / 2) * 2 + __popcll(__ballot(t % 4 == 0));
}

__device__ int sum_by_recursion(int t, int count) {
    __shared__ int values[128];
    values[t] = 1;
    __syncthreads();
    return recursive_sum(values, t, count);
}

__device__ int local_array_across_barriers(int t, int step) {
    int own[40];
    for (int at = 0; at < 40; at++) own[at * step % 40] = at + t;
    int* place = own + t % 40 * step % 40;
    if (t >= 70) return -1;
    int count = __syncthreads_count(t % 2);
    return *place + count;
}

// Each block waits for the next, so they must all be under way at once.
template <bool IS_ATOMIC>
__global__ void chain(int* totals) {
    __shared__ int own[32];
    own[threadIdx.x] = blockIdx.x;
    __syncthreads();
    if (threadIdx.x != 0) return;
    int later = 1;
    if (blockIdx.x + 1 < gridDim.x) {
        while ((later = IS_ATOMIC ? atomicAdd(totals + blockIdx.x + 1, 0) : totals[blockIdx.x + 1]) == 0) {
            if (!IS_ATOMIC) __threadfence();
        }
    }
    atomicExch(totals + blockIdx.x, later + own[31]);
}

__global__ void rotate(int* values, int rounds) {
    __shared__ int kept[64];
    extern __shared__ int also_kept[];
    auto grid = cooperative_groups::this_grid();
    int t = grid.thread_rank();
    for (int round = 0; round < rounds; round++) {
        also_kept[threadIdx.x] = kept[threadIdx.x] = values[(t + 64) % grid.size()];
        grid.sync();
        values[t] = kept[threadIdx.x ^ 1] + also_kept[threadIdx.x ^ 1];
        grid.sync();
    }
}

// A thread sweeps its own entries until each has followed the next one.
__global__ void sweep(volatile int* totals, int count) {
    for (bool is_done = false; !is_done;) {
        is_done = true;
        for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += gridDim.x * blockDim.x) {
            int later = totals[at + 1];
            if (later) totals[at] = later + 1;
            is_done &= later != 0;
        }
    }
}

// The same, but it moves on only once an entry is done.
__global__ void step_when_ready(volatile int* totals, int count) {
    for (int at = count - 1 - (blockIdx.x * blockDim.x + threadIdx.x); at >= 0;) {
        if (int later = totals[at + 1]) totals[at] = later + 1, at -= gridDim.x * blockDim.x;
        __syncthreads();
    }
}

void blocks_wait_for_the_host(void (*kernel)(volatile int*, int)) {
    volatile int* totals;
    OK(hipHostMalloc((void**)&totals, 301 * sizeof(int)));
    for (int at = 0; at <= 300; at++) totals[at] = 0;
    kernel<<<3, 40>>>(totals, 300);
    CHECK(hipStreamQuery(nullptr) == hipErrorNotReady);
    totals[300] = 1;
    OK(hipDeviceSynchronize());
    CHECK(totals[0] == 301);
    OK(hipHostFree((void*)totals));
}

void blocks_wait_for_each_other() {
    for (auto kernel : {chain<true>, chain<false>}) {
        Array<int> totals(20);
        kernel<<<20, 32>>>(totals.data);
        CHECK(totals.read()[0] == 1 + 19 * 20 / 2);
    }

    std::vector<int> start(37 * 64);
    for (size_t at = 0; at < start.size(); at++) start[at] = at;
    Array<int> values(start);
    int rounds = 4;
    void* arguments[] = {&values.data, &rounds};
    OK(hipLaunchCooperativeKernel(rotate, 37, 64, arguments, 64 * sizeof(int), nullptr));
    auto results = values.read();
    for (size_t at = 0; at < start.size(); at++) CHECK(results[at] == 16 * start[(at + 4 * 64) % start.size()]);

    rotate<<<2, 64, 64 * sizeof(int)>>>(values.data, 1);
    CHECK(hipDeviceSynchronize() == hipErrorLaunchFailure);
    CHECK(hipGetLastError() == hipErrorLaunchFailure);
}

__global__ void trap_after(int count) {
    if (sum_by_recursion(threadIdx.x, count) > 0 && threadIdx.x == 77 && blockIdx.x == 3) __builtin_trap();
}

// Kernels that are finished one by one still share these.
__device__ int counters[2] = {5, 7};
__device__ int* const PLACES[] = {counters, counters + 1};

void kernels_share_variables(int one) {
    EACH_THREAD(1, counters[1] += 10, 17);
    EACH_THREAD(1, ++*PLACES[one], 18);
    int on_host[2];
    OK(hipMemcpyFromSymbol(on_host, counters, sizeof on_host));
    CHECK(on_host[0] == 5 && on_host[1] == 18);
}

// Operands of every length, on a multiple of the divisor and next to one.
__host__ __device__ unsigned long divided(unsigned long t) {
    unsigned long mixed = (t + 1) * 0x9e3779b97f4a7c15, divisor = (mixed >> t % 64) | 1, sum = 0;
    unsigned long dividend = t % 3 ? (~0ul >> t / 64) / divisor * divisor - t % 2 : mixed * mixed;
    for (unsigned long part : {dividend / divisor, dividend % divisor, dividend / 7, dividend % (~0ul - 5)})
        sum = 31 * sum + part;
    long a = dividend, b = t % 5 < 2 && divisor > 1 ? -divisor : divisor;
    for (long part : {a / b, a % b, a / -1000, a % 3}) sum = 31 * sum + part;
    return sum;
}

int main(int count, char**) {
    int one = count, zero = count - 1;
    EACH_THREAD(64, sum_by_volatile(t), 63 * 32);
    EACH_THREAD(32, scan_without_volatile(t, one), t + 1);
    EACH_THREAD(32, reversed_in_place(t), 4 * (31 - t));
    EACH_THREAD(96, rounds_until_quiet(t), 4);
    EACH_THREAD(128, passed_backwards(t), t / 32);
    EACH_THREAD(64, producer_and_consumer(t), t < 32 ? 6 * (t + 32) : 0);
    EACH_THREAD(128, sum_by_recursion(t, 128 * one), 128 * 128 + 127 * 8);
    EACH_THREAD(100, local_array_across_barriers(t, 7 * one), t >= 70 ? -1 : t % 40 + t + 35);
    blocks_wait_for_each_other();
    for (auto kernel : {sweep, step_when_ready}) blocks_wait_for_the_host(kernel);
    kernels_share_variables(one);

    // A trap abandons fibers, and the next launch must not find them.
    trap_after<<<9, 128>>>(128);
    CHECK(hipGetLastError() == hipSuccess && hipDeviceSynchronize() == hipErrorLaunchFailure);
    CHECK(hipGetLastError() == hipErrorLaunchFailure);
    EACH_THREAD(128, sum_by_recursion(t, 2 * one), 2 * 2 + 8);

    // Casts saturate, as on a GPU.
    EACH_THREAD(64, unsigned((t - 32) * 1e9f * one), t <= 32 ? 0 : t > 36 ? UINT_MAX : (t - 32) * 1000000000u);
    EACH_THREAD(64, int((t - 32) * 1e9 * one), t < 30 ? INT_MIN : t > 34 ? INT_MAX : (t - 32) * 1000000000);
    EACH_THREAD(64, (long long)((t - 32) / float(zero)), t < 32 ? LLONG_MIN : t > 32 ? LLONG_MAX : 0);

    // A division by zero gives some number, and all others are exact.
    CHECK(evaluate<long>(1, 64, [=] __device__(int t) {
              return t / zero + t % zero + (long(t) << 40) / zero;
          }).size() == 64);
    EACH_THREAD(256, (INT_MIN + t) / (t - 300 * one) + (INT_MAX - t) % (t + one),
                (INT_MIN + t) / (t - 300) + (INT_MAX - t) % (t + 1));
    EACH_THREAD(256, (~0u - t) / (1u * t * t * t * t + one) + ~0u % (t * 65537u + one),
                (~0u - t) / (1u * t * t * t * t + 1) + ~0u % (t * 65537u + 1));
    EACH_THREAD(1024, divided(t * one), divided(t));
    return failures != 0;
}
