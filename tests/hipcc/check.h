// What the language tests share. Each is a program that prints its failures, and runs on whichever back end is active.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

inline int failures = 0;

#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
inline bool check(bool holds, const char* what, const char* file, int line) {
    if (!holds && failures++ < 40) std::fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
    return holds;
}

#define OK(call)                                                                                     \
    if (hipError_t status = (call); status != hipSuccess) {                                          \
        std::fprintf(stderr, "%s:%d: %s: %s\n", __FILE__, __LINE__, #call, hipGetErrorName(status)); \
        std::exit(1);                                                                                \
    }

// Device memory that starts as zeros.
template <class T>
struct Array {
    T* data;
    size_t size;

    explicit Array(size_t size) : Array(std::vector<T>(size)) {}
    explicit Array(const std::vector<T>& values) : size(values.size()) {
        OK(hipMalloc(&data, size * sizeof(T)));
        OK(hipMemcpy(data, values.data(), size * sizeof(T), hipMemcpyHostToDevice));
    }
    Array(const Array&) = delete;
    ~Array() { OK(hipFree(data)); }

    std::vector<T> read() const {
        std::vector<T> values(size);
        OK(hipGetLastError());
        OK(hipMemcpy(values.data(), data, size * sizeof(T), hipMemcpyDeviceToHost));
        return values;
    }
};

template <class T, class Function>
__global__ void evaluate_kernel(T* results, Function function) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    results[thread] = function(thread);
}

// What `function` gives in each thread.
template <class T, class Function>
std::vector<T> evaluate(int blocks, int threads, Function function) {
    Array<T> results(blocks * threads);
    evaluate_kernel<<<blocks, threads>>>(results.data, function);
    return results.read();
}

// Compares an expression in each thread `t` of one block with another on the host.
#define EACH_THREAD(threads, on_device, on_host)                                                           \
    do {                                                                                                   \
        auto results = evaluate<long long>(1, threads, [=] __device__(int t) { return on_device; });       \
        for (int t = 0; t < threads; t++) {                                                                \
            if (check(results[t] == (long long)(on_host), #on_device, __FILE__, __LINE__)) continue;       \
            std::fprintf(stderr, "  thread %d has %lld, not %lld\n", t, results[t], (long long)(on_host)); \
            break;                                                                                         \
        }                                                                                                  \
    } while (0)
