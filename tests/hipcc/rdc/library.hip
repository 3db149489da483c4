// What main.hip calls across files.

#include <hip/hip_runtime.h>

__device__ int scale = 3;
__device__ int scaled(int x) { return x * scale; }

// main.hip has its own of both.
static __device__ int offset = 100;
static __global__ void fill(int* out) { *out = offset++; }

void fill_from_library(int* out) { fill<<<1, 1>>>(out); }
