// Registered and managed memory, allocation in the order of a stream, host functions, contexts and peers.
#include "check.h"

static hipStream_t stream;

static hipMemoryType type_of(const void *pointer) {
    hipPointerAttribute_t attributes = {.type = hipMemoryTypeArray};
    OK(hipPointerGetAttributes(&attributes, pointer));
    return attributes.type;
}

static void registration(void) {
    enum { BYTES = 1 << 16 };
    char *host = calloc(2, BYTES), *device = allocate(BYTES), *mapped = NULL;
    int is_offered = 0;
    OK(hipDeviceGetAttribute(&is_offered, hipDeviceAttributeHostRegisterSupported, 0));
    CHECK(is_offered == 1);
    OK(hipHostRegister(host, BYTES, hipHostRegisterMapped));
    CHECK(type_of(host + 100) == hipMemoryTypeHost);
    REFUSED(hipHostRegister(host, BYTES, 0), hipErrorHostMemoryAlreadyRegistered, "pinned already");
    OK(hipHostGetDevicePointer((void **)&mapped, host + 8, 0));
    OK(hipMemsetAsync(device, 7, BYTES, stream));
    OK(hipMemcpyAsync(mapped, device, 16, hipMemcpyDefault, stream));
    OK(hipStreamSynchronize(stream));
    CHECK(host[7] == 0 && host[8] == 7 && host[23] == 7 && host[24] == 0);
    OK(hipHostUnregister(host));
    CHECK(type_of(host) == hipMemoryTypeUnregistered);
    REFUSED(hipHostUnregister(host), hipErrorHostMemoryNotRegistered, "not registered");
    REFUSED(hipHostUnregister(device), hipErrorHostMemoryNotRegistered, "not registered");
    REFUSED(hipHostRegister(device, 16, 0), hipErrorInvalidValue, "not host memory");
    REFUSED(hipHostRegister(NULL, 16, 0), hipErrorInvalidValue, "hostPtr is null");
    REFUSED(hipHostRegister(host, 0, 0), hipErrorInvalidValue, "sizeBytes");
    REFUSED(hipHostRegister(host, SIZE_MAX, 0), hipErrorInvalidValue, "address space");
    REFUSED(hipHostRegister(host, 16, 0x100), hipErrorInvalidValue, "flags");
    free(host);
}

static void ordered_allocation(void) {
    int *block = NULL, got[256] = {0};
    for (int round = 1; round <= 50; round++) {
        OK(hipMallocAsync((void **)&block, sizeof got, stream));
        OK(hipMemsetD32Async(block, round, COUNT(got), stream));
        OK(hipMemcpyAsync(got, block, sizeof got, hipMemcpyDeviceToHost, stream));
        OK(hipFreeAsync(block, stream));
        CHECK(got[0] == round && got[255] == round && (uintptr_t)block % 256 == 0);
    }
    // Either call frees what either allocates.
    OK(hipMallocAsync((void **)&block, 64, NULL));
    CHECK(type_of(block) == hipMemoryTypeDevice);
    OK(hipFree(block));
    OK(hipMalloc((void **)&block, 64));
    OK(hipFreeAsync(block, stream));
    OK(hipMallocAsync((void **)&block, 0, stream));
    CHECK(block == NULL);
    OK(hipFreeAsync(NULL, stream));
    REFUSED(hipFreeAsync(got, stream), hipErrorInvalidValue, "not the start of an allocation");
    REFUSED(hipMallocAsync((void **)&block, SIZE_MAX / 2, stream), hipErrorOutOfMemory, "bytes");
    REFUSED(hipMallocAsync(NULL, 64, stream), hipErrorInvalidValue, "dev_ptr is null");
}

static void managed_memory(void) {
    enum { BYTES = 4096 };
    char *shared = NULL;
    OK(hipMallocManaged((void **)&shared, BYTES, hipMemAttachGlobal));
    memset(shared, 1, BYTES);
    OK(hipMemAdvise(shared, BYTES, hipMemAdviseSetPreferredLocation, 0));
    OK(hipMemAdvise(shared, BYTES, hipMemAdviseSetCoarseGrain, 0));
    OK(hipMemPrefetchAsync(shared, BYTES, 0, stream));
    OK(hipMemsetAsync(shared, 2, BYTES / 2, stream));
    OK(hipMemPrefetchAsync(shared, BYTES, hipCpuDeviceId, stream));
    OK(hipStreamSynchronize(stream));
    CHECK(shared[0] == 2 && shared[BYTES - 1] == 1 && type_of(shared) == hipMemoryTypeManaged);
    REFUSED(hipMemPrefetchAsync(shared, BYTES, 99, stream), hipErrorInvalidDevice, "device is 99");
    REFUSED(hipMemPrefetchAsync(shared, 1 << 30, 0, stream), hipErrorInvalidValue, "the allocation ends");
    REFUSED(hipMemAdvise(shared, BYTES, (hipMemoryAdvise)9, 0), hipErrorInvalidValue, "advice is 9");
    OK(hipFree(shared));
}

static void triple(void *value) { *(int *)value *= 3; }

static void add_one(hipStream_t own, hipError_t status, void *value) {
    *(int *)value += own == stream && status == hipSuccess;
}

static void host_functions_keep_their_place(void) {
    int *host = NULL, *device = allocate(sizeof *device), got = 0;
    OK(hipHostMalloc((void **)&host, sizeof *host, 0));
    OK(hipMemsetD32Async(device, 5, 1, stream));
    OK(hipMemcpyAsync(host, device, sizeof *host, hipMemcpyDeviceToHost, stream));
    OK(hipLaunchHostFunc(stream, triple, host));
    OK(hipStreamAddCallback(stream, add_one, host, 0));
    OK(hipMemcpyAsync(device, host, sizeof *host, hipMemcpyHostToDevice, stream));
    OK(hipMemcpyWithStream(&got, device, sizeof got, hipMemcpyDeviceToHost, stream));
    CHECK(got == 16);
    REFUSED(hipLaunchHostFunc(stream, NULL, host), hipErrorInvalidValue, "fn is null");
    REFUSED(hipStreamAddCallback(stream, NULL, host, 0), hipErrorInvalidValue, "callback is null");
    REFUSED(hipStreamAddCallback(stream, add_one, host, 1), hipErrorInvalidValue, "flags");
    OK(hipHostFree(host));
}

static void contexts_name_devices(void) {
    int count = 0, device = -1;
    hipCtx_t first = NULL, last = NULL;
    OK(hipGetDeviceCount(&count));
    OK(hipCtxGetCurrent(&first));
    OK(hipSetDevice(count - 1));
    OK(hipCtxGetCurrent(&last));
    OK(hipCtxSetCurrent(first));
    OK(hipGetDevice(&device));
    CHECK(first && device == 0 && (first == last) == (count == 1));
    REFUSED(hipCtxSetCurrent((hipCtx_t)&count), hipErrorInvalidContext, "ctx is");
}

static void peers_can_be_enabled(void) {
    int count = 0, can = 0;
    OK(hipGetDeviceCount(&count));
    OK(hipDeviceCanAccessPeer(&can, 0, count - 1));
    REFUSED(hipDeviceEnablePeerAccess(0, 0), hipErrorInvalidDevice, "no peer");
    REFUSED(hipDeviceDisablePeerAccess(count), hipErrorInvalidDevice, "device count");
    if (!can) return;
    REFUSED(hipDeviceEnablePeerAccess(count - 1, 1), hipErrorInvalidValue, "flags");
    OK(hipDeviceEnablePeerAccess(count - 1, 0));
    REFUSED(hipDeviceEnablePeerAccess(count - 1, 0), hipErrorPeerAccessAlreadyEnabled, "hipDeviceEnablePeerAccess");
    OK(hipDeviceDisablePeerAccess(count - 1));
    REFUSED(hipDeviceDisablePeerAccess(count - 1), hipErrorPeerAccessNotEnabled, "hipDeviceDisablePeerAccess");
}

int main(void) {
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    registration();
    ordered_allocation();
    managed_memory();
    host_functions_keep_their_place();
    contexts_name_devices();
    peers_can_be_enabled();
    OK(hipStreamDestroy(stream));
    return finish();
}
