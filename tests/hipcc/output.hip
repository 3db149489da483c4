// printf and assert.

#undef NDEBUG
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <string>

#include "check.h"

// What is written to `descriptor` while `work` runs.
template <class Work>
std::string captured(int descriptor, Work work) {
    FILE* file = std::tmpfile();
    int saved = dup(descriptor);
    dup2(fileno(file), descriptor);
    work();
    std::fflush(nullptr);
    dup2(saved, descriptor);
    std::string text(1 << 21, 0);
    text.resize(pread(fileno(file), text.data(), text.size(), 0));
    return text;
}

__global__ void print_formats(int number) {
    char local[] = "stack";
    printf("%-*.*s 100%%%s\n", 5, 5, "plainer", number < 0 ? nullptr : local);
    printf("%d %5.2f %c %s %s %lld %hd %#x %e %zu\n", number, 2.5f, 'x', "literal", local, 1ll << 40, short(-3), 255u,
           1e100, sizeof(int));
}

// NVIDIA's driver has neither the stars nor the count.
#define COUNTED(n) \
    "%*.*f|%-*hhd|%#.*g|%a|%zx|%*s\n", n, n - 9, 1e22 / 3, -n, 300, n, 0.1, 2.5 * n, sizeof(int), 100 * n, "end"
__global__ void print_counted(int n, int* count) { *count = printf(COUNTED(n)); }

__global__ void print_lines() { printf("thread %03d\n", int(blockIdx.x * blockDim.x + threadIdx.x)); }

__global__ void require_positive(int value) { assert(value > 0); }

int main() {
    std::string text = captured(STDOUT_FILENO, [] {
        print_formats<<<1, 1>>>(-7);
        OK(hipDeviceSynchronize());
    });
    if (!CHECK(text == "plain 100%\n-7  2.50 x literal stack 1099511627776 -3 0xff 1.000000e+100 4\n"))
        fputs(text.c_str(), stderr);

    int count;
    text = captured(STDOUT_FILENO, [&] {
        Array<int> result(1);
        print_counted<<<1, 1>>>(12, result.data);
        OK(hipDeviceSynchronize());
        count = result.read()[0];
    });
    char expected[2000];
    CHECK(count == snprintf(expected, sizeof expected, COUNTED(12)));
    if (!CHECK(text == expected)) fputs(text.c_str(), stderr);

    text = captured(STDOUT_FILENO, [] {
        print_lines<<<3, 50>>>();
        OK(hipDeviceSynchronize());
    });
    CHECK(text.size() == 150 * 11);
    for (int t = 0; t < 150; t++) CHECK(text.find("thread " + std::to_string(1000 + t).substr(1) + "\n") != text.npos);

    // More than NVIDIA's buffer holds by default.
    text = captured(STDOUT_FILENO, [] {
        print_lines<<<100, 1000>>>();
        OK(hipDeviceSynchronize());
    });
    CHECK(std::count(text.begin(), text.end(), '\n') == 100000);

    require_positive<<<1, 4>>>(1);
    OK(hipDeviceSynchronize());
    hipError_t status;
    text = captured(STDERR_FILENO, [&] {
        require_positive<<<1, 1>>>(0);
        status = hipDeviceSynchronize();
    });
    CHECK(status == hipErrorAssert);
    CHECK(text.find("output.hip") != text.npos && text.find("value > 0") != text.npos);
    return failures != 0;
}
