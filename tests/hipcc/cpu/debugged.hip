// For gdb and AddressSanitizer. With an argument, a kernel runs over the end of that kind of memory.

#include <string>

#include "../check.h"

__global__ void reverse(int* values, int in_global, int in_static, int in_dynamic) {
    __shared__ int tile[64];
    extern __shared__ int dynamic_tile[];
    int own = threadIdx.x, doubled = values[own + in_global] * 2;  // global
    tile[own + in_static] = doubled;                               // static
    dynamic_tile[own + in_dynamic] = doubled;                      // dynamic
    __syncthreads();
    values[own] = tile[63 - own] + dynamic_tile[63 - own];  // breakpoint
}

int main(int count, char** arguments) {
    std::string overrun = count > 1 ? arguments[1] : "";
    std::vector<int> start(64);
    for (int at = 0; at < 64; at++) start[at] = 100 + at;
    Array<int> values(start);
    reverse<<<1, 64, 64 * sizeof(int)>>>(values.data, overrun == "global", overrun == "static", overrun == "dynamic");
    CHECK(values.read()[3] == 4 * 160);
    return failures != 0;
}
