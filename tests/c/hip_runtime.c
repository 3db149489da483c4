// Devices, memory, streams, events and errors.
#include <hip/hip_runtime.h>

#include "check.h"

static void devices(void) {
    int count = 0, value = -1;
    char name[256], cut[3];
    hipDeviceProp_t device;
    OK(hipGetDeviceCount(&count));
    CHECK(count >= 1);
    for (int ordinal = count - 1; ordinal >= 0; ordinal--) {
        OK(hipSetDevice(ordinal));
        OK(hipGetDevice(&value));
        CHECK(value == ordinal);
    }
    OK(hipGetDeviceProperties(&device, 0));
    OK(hipDeviceGetName(name, sizeof name, 0));
    OK(hipDeviceGetName(cut, sizeof cut, 0));
    CHECK(*name && !strcmp(name, device.name) && strlen(cut) == 2 && device.totalGlobalMem > 0);
    OK(hipDeviceGetAttribute(&value, hipDeviceAttributeMultiprocessorCount, 0));
    CHECK(value >= 1 && value == device.multiProcessorCount);
    OK(hipDeviceCanAccessPeer(&value, 0, 0));
    CHECK(value == 0);
    OK(hipRuntimeGetVersion(&value));
    CHECK(value == HIP_VERSION && value / 100000 == 702);

    REFUSED(hipSetDevice(count), hipErrorInvalidDevice, "hipSetDevice: deviceId is");
    REFUSED(hipGetDeviceProperties(&device, -1), hipErrorInvalidDevice, "deviceId is -1");
    REFUSED(hipGetDeviceProperties(NULL, 0), hipErrorInvalidValue, "prop is null");
    REFUSED(hipDeviceGetAttribute(&value, (hipDeviceAttribute_t)777, 0), hipErrorInvalidValue, "attr is 777");
}

static void allocation(void) {
    void *block = &block, *pinned, *mapped;
    hipPointerAttribute_t about;
    OK(hipMalloc(&block, 0));
    CHECK(block == NULL);
    OK(hipFree(NULL));
    REFUSED(hipMalloc(&block, (size_t)1 << 60), hipErrorOutOfMemory, "hipMalloc");
    REFUSED(hipMalloc(NULL, 4), hipErrorInvalidValue, "ptr is null");
    REFUSED(hipFree(&about), hipErrorInvalidValue, "ptr");
    REFUSED(hipHostMalloc(&pinned, 4, 0x100), hipErrorInvalidValue, "flags is 0x100");

    block = allocate(1000);
    CHECK((uintptr_t)block % 256 == 0);
    OK(hipPointerGetAttributes(&about, (char *)block + 8));
    CHECK(about.type == hipMemoryTypeDevice && about.device == 0 && about.devicePointer == (char *)block + 8);
    OK(hipHostMalloc(&pinned, 64, hipHostMallocMapped));
    OK(hipPointerGetAttributes(&about, pinned));
    OK(hipHostGetDevicePointer(&mapped, pinned, 0));
    CHECK(about.type == hipMemoryTypeHost && about.hostPointer == pinned && mapped == pinned);
    OK(hipHostFree(pinned));
    OK(hipPointerGetAttributes(&about, &about));
    CHECK(about.type == hipMemoryTypeUnregistered);
    about.type = hipMemoryTypeDevice;
    OK(hipPointerGetAttributes(&about, NULL));
    CHECK(about.type == hipMemoryTypeUnregistered && !about.devicePointer && !about.hostPointer);
}

static void copies_and_fills(void) {
    Array from = ARRAY(miopenInt8, 1, 2, 3, 4, 5, 6, 7, 8), to = filled(miopenInt8, 0, 8);
    int8_t *bytes = to.data, host[16] = {0};
    OK(hipMemcpy2D(bytes, 3, from.data, 4, 2, 2, hipMemcpyDeviceToDevice));
    HOLDS(to, 1, 2, 0, 5, 6, 0, 0, 0);
    OK(hipMemset2D(bytes + 1, 4, 0x109, 2, 2));
    HOLDS(to, 1, 9, 9, 5, 6, 9, 9, 0);
    OK(hipMemsetD32(bytes, 0x01010101, 2));
    OK(hipMemsetD16Async(bytes + 2, 0x0202, 2, NULL));
    OK(hipMemsetAsync(bytes + 5, 3, 2, NULL));
    HOLDS(to, 1, 1, 2, 2, 2, 3, 3, 1);

    // The pointers decide the direction, and ordinary host memory is done with when the call returns.
    OK(hipMemcpyAsync(host, from.data, 8, hipMemcpyHostToDevice, NULL));
    CHECK(host[0] == 1 && host[7] == 8);
    OK(hipMemcpyHtoDAsync(bytes, host, 8, NULL));
    memset(host, 0, sizeof host);

    OK(hipMemcpy(NULL, NULL, 0, hipMemcpyDefault));
    REFUSED(hipMemcpy(bytes, NULL, 1, hipMemcpyDefault), hipErrorInvalidValue, "src is null");
    REFUSED(hipMemcpy(bytes, host, 1, (hipMemcpyKind)9), hipErrorInvalidMemcpyDirection, "kind is 9");
    REFUSED(hipMemcpy(bytes, host, 9, hipMemcpyDefault), hipErrorInvalidValue, "hipMemcpy");
    REFUSED(hipMemcpy(bytes, host, SIZE_MAX, hipMemcpyDefault), hipErrorInvalidValue, "dst");
    REFUSED(hipMemcpy2D(bytes, 1, host, 2, 2, 2, hipMemcpyDefault), hipErrorInvalidPitchValue, "dpitch is 1");
    REFUSED(hipMemsetD32(bytes + 1, 0, 1), hipErrorInvalidValue, "not aligned");
    HOLDS(to, 1, 2, 3, 4, 5, 6, 7, 8);
}

static void streams_and_events(void) {
    hipStream_t first, second;
    hipEvent_t start, stop, untimed;
    int least, greatest, priority;
    unsigned flags;
    float milliseconds = -1;
    OK(hipDeviceGetStreamPriorityRange(&least, &greatest));
    OK(hipStreamCreateWithPriority(&first, hipStreamNonBlocking, greatest - 5));
    OK(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
    OK(hipStreamGetFlags(first, &flags));
    OK(hipStreamGetPriority(first, &priority));
    CHECK(greatest <= least && flags == hipStreamNonBlocking && priority == greatest);
    REFUSED(hipStreamCreateWithFlags(&first, 8), hipErrorInvalidValue, "flags is 0x8");
    REFUSED(hipStreamDestroy(NULL), hipErrorInvalidHandle, "stream is null");

    OK(hipEventCreate(&start));
    OK(hipEventCreate(&stop));
    OK(hipEventCreateWithFlags(&untimed, hipEventDisableTiming));
    OK(hipEventQuery(start));
    OK(hipEventSynchronize(start));
    REFUSED(hipEventElapsedTime(&milliseconds, start, stop), hipErrorInvalidHandle, "hipEventElapsedTime");
    REFUSED(hipEventRecord(NULL, first), hipErrorInvalidHandle, "event is null");

    size_t bytes = 1 << 24;
    Array copy = filled(miopenInt8, 0, 1);
    char *large = allocate(bytes);
    OK(hipEventRecord(start, first));
    OK(hipMemsetAsync(large, 7, bytes, first));
    OK(hipEventRecord(stop, first));
    OK(hipEventRecord(untimed, first));
    OK(hipStreamWaitEvent(second, untimed, hipEventWaitExternal));
    REFUSED(hipStreamWaitEvent(second, untimed, 2), hipErrorInvalidValue, "flags is 0x2");
    OK(hipMemcpyDtoDAsync(copy.data, large + bytes - 1, 1, second));
    OK(hipStreamSynchronize(second));
    OK(hipStreamQuery(second));
    HOLDS(copy, 7);
    REFUSED(hipEventElapsedTime(&milliseconds, start, untimed), hipErrorInvalidHandle, "hipEventElapsedTime");
    CHECK(milliseconds == -1);
    OK(hipEventElapsedTime(&milliseconds, start, stop));
    CHECK(milliseconds >= 0);
    OK(hipStreamSynchronize(hipStreamPerThread));

    OK(hipEventDestroy(start) || hipEventDestroy(stop) || hipEventDestroy(untimed));
    OK(hipStreamDestroy(first) || hipStreamDestroy(second));
    // AMD's runtime does its own checks.
    if (strcmp(anyroc_backend(), "rocm")) {
        REFUSED(hipMemsetAsync(copy.data, 0, 1, first), hipErrorContextIsDestroyed, "destroyed");
        REFUSED(hipMemcpyDtoDAsync(copy.data, large, 1, second), hipErrorContextIsDestroyed, "destroyed");
        REFUSED(hipStreamDestroy(first), hipErrorContextIsDestroyed, "destroyed");
        REFUSED(hipEventRecord(stop, NULL), hipErrorInvalidHandle, "destroyed");
        REFUSED(hipEventDestroy(stop), hipErrorInvalidHandle, "destroyed");
        REFUSED(hipStreamSynchronize(first), hipErrorContextIsDestroyed, "destroyed");
        REFUSED(hipEventQuery(start), hipErrorInvalidHandle, "destroyed");
    }
}

static void errors(void) {
    CHECK(!strcmp(anyroc_last_error(), ""));
    CHECK(hipSetDevice(-1) == hipErrorInvalidDevice);
    OK(hipDeviceSynchronize());
    CHECK(hipExtGetLastError() == hipSuccess && hipPeekAtLastError() == hipErrorInvalidDevice);
    CHECK(hipGetLastError() == hipErrorInvalidDevice && hipGetLastError() == hipSuccess);
    CHECK(!strcmp(hipGetErrorName(hipErrorNotReady), "hipErrorNotReady"));
    CHECK(!strcmp(hipGetErrorString(hipErrorOutOfMemory), "out of memory"));
    CHECK(!strcmp(hipGetErrorName((hipError_t)-3), "hipErrorUnknown"));
    CHECK(!strcmp(miopenGetErrorString(miopenStatusBadParm), "miopenStatusBadParm"));
    CHECK(!strcmp(rocblas_status_to_string(rocblas_status_invalid_size), "rocblas_status_invalid_size"));
}

int main(void) {
    errors();
    devices();
    allocation();
    copies_and_fills();
    streams_and_events();
    return finish();
}
