// The runtime's calls that need kernels of the program's own: launches, attributes, symbols, kernel nodes and faults.
#include <hip/hip_ext.h>

#include <cstring>

#include "check.h"

__device__ int counter = 5;
__constant__ int table[4] = {1, 2, 3, 4};
__managed__ int shared_total = 7;

__global__ void add(int* data, char small, long amount) { data[threadIdx.x] += small + amount; }
__global__ void twice(int* data, char, long) { data[threadIdx.x] *= 2; }
__global__ void use_variables(int* result) { *result = table[1] + counter++, shared_total += 10; }
__global__ void fail() { __builtin_trap(); }

__global__ __launch_bounds__(128) void staged(int* data) {
    __shared__ int stage[128];
    stage[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = stage[127 - threadIdx.x];
}

#define HOLDS(array, ...) CHECK((array).read() == std::vector<int>{__VA_ARGS__})
#define REFUSED(call, status) CHECK((call) == (status) && hipGetLastError() == (status))

static void the_device_is_the_one_compiled_for() {
    hipDeviceProp_t device;
    OK(hipGetDeviceProperties(&device, 0));
    CHECK(!strncmp(device.gcnArchName, "gfx", 3) && device.arch.hasWarpShuffle && device.sharedMemPerBlock >= 64 << 10);
    EACH_THREAD(1, warpSize, device.warpSize);
}

static void launches_take_every_form() {
    Array<int> x(2);
    char small = 1;
    long amount = 10;
    void* arguments[] = {&x.data, &small, &amount};
    hipEvent_t start, stop;
    hipFunction_t function;
    float elapsed = -1;
    OK(hipEventCreate(&start));
    OK(hipEventCreate(&stop));
    OK(hipGetFuncBySymbol(&function, (void*)add));
    hipExtLaunchKernelGGL(add, 1, 2, 0, nullptr, start, stop, 0, x.data, small, amount);
    OK(hipEventSynchronize(stop));
    OK(hipEventElapsedTime(&elapsed, start, stop));
    OK(hipLaunchCooperativeKernel(add, 1, 2, arguments, 0, nullptr));
    OK(hipLaunchKernel_spt((void*)add, 1, 1, arguments, 0, nullptr));
    OK(hipExtModuleLaunchKernel(function, 2, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
    hipLaunchAttribute cooperative = {};
    cooperative.id = hipLaunchAttributeCooperative, cooperative.val.cooperative = 1;
    hipLaunchConfig_t configuration = {1, 1, 0, nullptr, &cooperative, 1};
    OK(hipLaunchKernelEx(&configuration, add, x.data, small, amount));
    HOLDS(x, 55, 33), CHECK(elapsed >= 0);

    REFUSED(hipLaunchKernel((void*)add, 0, 1, arguments, 0, nullptr), hipErrorInvalidConfiguration);
    REFUSED(hipLaunchKernel((void*)staged, 1, 256, arguments, 0, nullptr), hipErrorInvalidConfiguration);
    REFUSED(hipLaunchKernel((void*)add, 1, 1, nullptr, 0, nullptr), hipErrorInvalidValue);
    REFUSED(hipLaunchKernel((void*)add, 1, 1, arguments, 1 << 20, nullptr), hipErrorInvalidValue);
    REFUSED(hipLaunchCooperativeKernel(add, 1 << 20, 2, arguments, 0, nullptr), hipErrorCooperativeLaunchTooLarge);
    REFUSED(hipExtModuleLaunchKernel(function, 3, 1, 1, 2, 1, 1, 0, nullptr, arguments, nullptr), hipErrorInvalidValue);
    HOLDS(x, 55, 33);
}

static void kernels_describe_themselves() {
    hipFuncAttributes attributes;
    int grid = 0, block = 0, resident = 0;
    OK(hipFuncGetAttributes(&attributes, (void*)staged));
    CHECK(attributes.maxThreadsPerBlock == 128 && attributes.sharedSizeBytes == 512);
    OK(hipOccupancyMaxPotentialBlockSize(&grid, &block, staged));
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&resident, staged, block, 0));
    CHECK(block > 0 && block <= 128 && resident > 0 && grid % resident == 0);
    OK(hipFuncSetAttribute((void*)staged, hipFuncAttributeMaxDynamicSharedMemorySize, 60 << 10));
    OK(hipFuncSetAttribute((void*)staged, hipFuncAttributePreferredSharedMemoryCarveout, 50));
    REFUSED(hipFuncSetAttribute((void*)staged, hipFuncAttributeMaxDynamicSharedMemorySize, 1 << 20), hipErrorInvalidValue);
}

static void variables_are_reached_by_name() {
    Array<int> result(1);
    int value = 20;
    size_t bytes = 0;
    OK(hipMemcpyToSymbol(HIP_SYMBOL(table), &value, 4, 4));
    OK(hipGetSymbolSize(&bytes, HIP_SYMBOL(table)));
    use_variables<<<1, 1>>>(result.data);
    OK(hipMemcpyFromSymbol(&value, HIP_SYMBOL(counter), 4));
    HOLDS(result, 25), CHECK(value == 6 && bytes == 16);
}

// As ggml does: capture, find a kernel's node by its function, point it at another argument, and update the instance.
static void kernel_nodes_are_edited() {
    Array<int> x(2), y(2);
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t exec;
    hipGraphNode_t node, second, culprit;
    hipGraphExecUpdateResult result;
    hipKernelNodeParams launch;
    size_t count = 1;
    OK(hipStreamCreate(&stream));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    add<<<1, 2, 0, stream>>>(x.data, 1, 2);
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphGetNodes(graph, &node, &count));
    OK(hipGraphKernelNodeGetParams(node, &launch));
    CHECK(launch.func == (void*)add && launch.blockDim.x == 2 && *(long*)launch.kernelParams[2] == 2);
    hipKernelNodeParams other = launch;
    other.func = (void*)twice, other.blockDim = 1;
    OK(hipGraphAddKernelNode(&second, graph, &node, 1, &other));
    OK(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
    OK(hipGraphLaunch(exec, stream));
    HOLDS(x, 6, 3);

    launch.kernelParams[0] = &y.data;
    OK(hipGraphKernelNodeSetParams(node, &launch));
    OK(hipGraphExecUpdate(exec, graph, &culprit, &result));
    OK(hipGraphLaunch(exec, stream));
    HOLDS(x, 12, 3), HOLDS(y, 3, 3);

    char small = 0;
    long amount = 100;
    void* arguments[] = {&x.data, &small, &amount};
    other.func = (void*)add, other.kernelParams = arguments;
    OK(hipGraphExecKernelNodeSetParams(exec, second, &other));
    amount = 0;
    OK(hipGraphLaunch(exec, stream));
    HOLDS(x, 112, 3), HOLDS(y, 6, 6);
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
    OK(hipStreamDestroy(stream));
}

// It comes last, since a GPU takes no more work after it.
static void a_fault_is_the_status_of_the_next_wait() {
    fail<<<1, 1>>>();
    CHECK(hipGetLastError() == hipSuccess && hipDeviceSynchronize() == hipErrorLaunchFailure);
}

int main() {
    CHECK(shared_total == 7);
    kernel_nodes_are_edited();
    the_device_is_the_one_compiled_for();
    launches_take_every_form();
    kernels_describe_themselves();
    variables_are_reached_by_name();
    OK(hipDeviceReset());
    variables_are_reached_by_name();
    CHECK(shared_total == 27);
    a_fault_is_the_status_of_the_next_wait();
    return failures != 0;
}
