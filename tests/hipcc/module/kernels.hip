// For --genco.

#include <hip/hip_runtime.h>

__device__ int addend = 1;

extern "C" __global__ void scale(char factor, int* values) {
    values[threadIdx.x] = values[threadIdx.x] * factor + addend;
}
