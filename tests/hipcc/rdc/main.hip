// -fgpu-rdc: device functions and variables of another file, which is in a static library.

#include "../check.h"

extern __device__ int scale;
__device__ int scaled(int x);
void fill_from_library(int* out);

static __device__ int offset = 200;
static __global__ void fill(int* out) { *out = offset; }

int main() {
    EACH_THREAD(8, scaled(t) + scale, 3 * t + 3);
    int five = 5;
    OK(hipMemcpyToSymbol(HIP_SYMBOL(scale), &five, sizeof five));
    OK(hipMemcpyToSymbol(HIP_SYMBOL(offset), &five, sizeof five));
    EACH_THREAD(8, scaled(t), 5 * t);

    Array<int> out(2);
    fill_from_library(out.data);
    fill<<<1, 1>>>(out.data + 1);
    CHECK(out.read() == std::vector{100, 5});
    return failures != 0;
}
