// What a device says of its memory is what it does.
#define _GNU_SOURCE
#include "host.h"

static int attribute(hipDeviceAttribute_t which) {
    int value = -1;
    OK(hipDeviceGetAttribute(&value, which, 0));
    return value;
}

int main(void) {
    void *block = NULL;
    hipDeviceProp_t device;
    OK(hipGetDeviceProperties(&device, 0));
    bool has_pools = hipMallocAsync(&block, 64, NULL) == hipSuccess;
    CHECK(device.memoryPoolsSupported == has_pools && attribute(hipDeviceAttributeMemoryPoolsSupported) == has_pools);
    OK(hipFree(block));

    // A real card could hang on memory beyond its own, so only the emulated one is given any.
    if (on_emulator()) {
        CHECK(device.managedMemory == 1);
        CHECK(attribute(hipDeviceAttributeConcurrentManagedAccess) == !getenv("EMULATOR_LIMITED"));
        REFUSED(hipMalloc(&block, device.totalGlobalMem + 1), hipErrorOutOfMemory, "more than");
        REFUSED(hipMallocManaged(&block, (size_t)1 << 46, hipMemAttachGlobal), hipErrorOutOfMemory, "more than");
        // The emulator needs the host to promise that much.
        if ((size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) > device.totalGlobalMem * 5 / 4) {
            OK(hipMallocManaged(&block, device.totalGlobalMem + 1, hipMemAttachGlobal));
            OK(hipFree(block));
        }
    }
    return finish();
}
