#include <hip/hip_runtime.h>

__device__ int launches;
__managed__ int total = 100;

__global__ void count() { total += ++launches; }

extern "C" const void* kernel() { return (const void*)count; }

extern "C" int launch() {
    count<<<1, 1>>>();
    return hipDeviceSynchronize() == hipSuccess ? total : -1;
}
