// Allocation wrappers that ask how much is free, fall back to pinned memory, release either kind with hipFree, and
// work on a non-blocking stream.
#include <memory>
#include <vector>

#include "check.h"

using Buffer = std::unique_ptr<float, decltype(&hipFree)>;

// `device_bytes` lets the test make the first attempt fail without filling the device.
static Buffer allocate_anywhere(size_t bytes, size_t device_bytes) {
    size_t free = 0, total = 0;
    OK(hipMemGetInfo(&free, &total));
    CHECK(bytes <= free && free <= total);
    float *block = nullptr;
    if (hipMalloc(&block, device_bytes) != hipSuccess) {
        CHECK(block == nullptr && hipGetLastError() == hipErrorOutOfMemory);
        OK(hipHostMalloc(&block, bytes));
    }
    return {block, hipFree};
}

int main() {
    const size_t count = 4099, bytes = count * sizeof(float);
    hipStream_t stream;
    rocblas_handle handle;
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    OK(rocblas_create_handle(&handle));
    OK(rocblas_set_stream(handle, stream));

    Buffer x = allocate_anywhere(bytes, bytes), y = allocate_anywhere(bytes, size_t(1) << 50);
    hipPointerAttribute_t about;
    OK(hipPointerGetAttributes(&about, y.get()));
    CHECK(about.type == hipMemoryTypeHost);

    std::vector<float> host(count, 2);
    float alpha = 3, sum = 0;
    OK(hipMemcpyAsync(x.get(), host.data(), bytes, hipMemcpyHostToDevice, stream));
    OK(hipMemsetAsync(y.get(), 0, bytes, stream));
    OK(rocblas_saxpy(handle, count, &alpha, x.get(), 1, y.get(), 1));
    OK(rocblas_sdot(handle, count, x.get(), 1, y.get(), 1, &sum));
    CHECK(sum == 12 * count && y.get()[count - 1] == 6);

    OK(hipFree(y.release()));
    OK(hipGetLastError());
    OK(rocblas_destroy_handle(handle));
    OK(hipStreamDestroy(stream));
    return finish();
}
