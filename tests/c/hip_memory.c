// Memory pools, virtual memory, copies in three dimensions, and a device's settings and reset.
#include "check.h"

static const hipMemLocation DEVICE = {hipMemLocationTypeDevice, 0};

static uint64_t counter(hipMemPool_t pool, hipMemPoolAttr attribute) {
    uint64_t value = 0;
    return OK(hipMemPoolGetAttribute(pool, attribute, &value)), value;
}

static void a_pool_counts_and_keeps_its_blocks(void) {
    enum { BYTES = 1 << 20 };
    hipMemPoolProps properties = {hipMemAllocationTypePinned, hipMemHandleTypeNone, DEVICE, NULL, 0, {0}};
    hipMemPool_t pool, usual, current;
    hipMemAccessFlags access;
    uint64_t all = UINT64_MAX, zero = 0;
    void *block, *survivor;
    OK(hipDeviceGetDefaultMemPool(&usual, 0)), OK(hipDeviceGetMemPool(&current, 0)), CHECK(current == usual);
    REFUSED(hipMemPoolDestroy(usual), hipErrorInvalidValue, "default");
    OK(hipMemPoolCreate(&pool, &properties)), OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &all));
    OK(hipMemPoolGetAccess(&access, pool, &properties.location)), CHECK(access == hipMemAccessFlagsProtReadWrite);

    OK(hipMallocFromPoolAsync(&block, BYTES, pool, NULL)), OK(hipStreamSynchronize(NULL));
    CHECK(counter(pool, hipMemPoolAttrUsedMemCurrent) == BYTES);
    OK(hipFreeAsync(block, NULL)), OK(hipStreamSynchronize(NULL));
    CHECK(counter(pool, hipMemPoolAttrUsedMemCurrent) == 0 && counter(pool, hipMemPoolAttrReservedMemCurrent) >= BYTES);
    CHECK(counter(pool, hipMemPoolAttrUsedMemHigh) == BYTES);
    REFUSED(hipMemPoolSetAttribute(pool, hipMemPoolAttrUsedMemHigh, &all), hipErrorInvalidValue, "reset to 0");
    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrUsedMemHigh, &zero)), CHECK(counter(pool, hipMemPoolAttrUsedMemHigh) == 0);
    OK(hipMemPoolTrimTo(pool, 0)), CHECK(counter(pool, hipMemPoolAttrReservedMemCurrent) == 0);

    OK(hipDeviceSetMemPool(0, pool)), OK(hipMallocAsync(&survivor, BYTES, NULL)), OK(hipStreamSynchronize(NULL));
    CHECK(counter(pool, hipMemPoolAttrUsedMemCurrent) == BYTES);
    OK(hipMemPoolDestroy(pool)), OK(hipDeviceGetMemPool(&current, 0)), CHECK(current == usual);
    OK(hipMemsetD32(survivor, 5, 1)), HOLDS(((Array){miopenInt32, survivor}), 5), OK(hipFree(survivor));
}

// As ggml's pool does: reserve much, and map more as it is needed.
static void a_range_grows_in_place(void) {
    hipMemAllocationProp properties = {0}, read;
    properties.type = hipMemAllocationTypePinned, properties.location = DEVICE;
    hipMemAccessDesc access = {DEVICE, hipMemAccessFlagsProtReadWrite};
    hipMemGenericAllocationHandle_t first, second, again;
    unsigned long long flags = 9;
    size_t step = 0;
    char *start;
    OK(hipMemGetAllocationGranularity(&step, &properties, hipMemAllocationGranularityRecommended));
    REFUSED(hipMemCreate(&first, step - 1, &properties, 0), hipErrorInvalidValue, "multiple");
    OK(hipMemAddressReserve((void **)&start, 64 * step, 0, NULL, 0));
    OK(hipMemCreate(&first, step, &properties, 0)), OK(hipMemCreate(&second, step, &properties, 0));
    OK(hipMemMap(start, step, 0, first, 0)), OK(hipMemMap(start + step, step, 0, second, 0)), OK(hipMemRelease(second));
    REFUSED(hipMemMap(start, step, 0, first, 0), hipErrorInvalidValue, "mapped already");
    REFUSED(hipMemMap(start + 64 * step, step, 0, second, 0), hipErrorInvalidValue, "destroyed");
    OK(hipMemGetAccess(&flags, &DEVICE, start)), CHECK(flags == hipMemAccessFlagsProtNone);
    REFUSED(hipMemset(start, 0, 4), hipErrorInvalidValue, "hipMemSetAccess");
    OK(hipMemSetAccess(start, 2 * step, &access, 1));

    // A copy and a library's call both cross from one mapping into the next.
    Array across = {miopenFloat, start + step - 8};
    rocblas_handle blas;
    OK(hipMemcpy(across.data, (float[]){1, 2, 3, 4}, 16, hipMemcpyDefault)), OK(rocblas_create_handle(&blas));
    if (!getenv("HIP_DOUBLE_DEVICES")) OK(rocblas_sscal(blas, 4, &(float){-1}, across.data, 1)), HOLDS(across, -1, -2, -3, -4);
    OK(rocblas_destroy_handle(blas)), OK(hipMemcpy(across.data, (float[]){1, 2, 3, 4}, 16, hipMemcpyDefault));
    REFUSED(hipMemset(start + 2 * step - 4, 0, 8), hipErrorInvalidValue, "not mapped");

    // The same memory at a second address, after its handle was released.
    OK(hipMemRetainAllocationHandle(&second, start + step + 5)), OK(hipMemRetainAllocationHandle(&again, start)), CHECK(again == first);
    OK(hipMemGetAllocationPropertiesFromHandle(&read, second)), CHECK(read.type == properties.type);
    access.flags = hipMemAccessFlagsProtRead;
    OK(hipMemMap(start + 8 * step, step, 0, second, 0)), OK(hipMemSetAccess(start + 8 * step, step, &access, 1));
    HOLDS(((Array){miopenFloat, start + 8 * step}), 3, 4);
    REFUSED(hipMemset(start + 8 * step, 0, 4), hipErrorInvalidValue, "hipMemSetAccess");

    REFUSED(hipMemAddressFree(start, 64 * step), hipErrorInvalidValue, "still mapped");
    REFUSED(hipMemUnmap(start, step / 2), hipErrorInvalidValue, "whole mappings");
    OK(hipMemUnmap(start, 2 * step)), OK(hipMemUnmap(start + 8 * step, step)), OK(hipMemAddressFree(start, 64 * step));
    OK(hipMemRelease(first)), OK(hipMemRelease(again)), OK(hipMemRelease(second));
    REFUSED(hipMemRelease(first), hipErrorInvalidValue, "destroyed");
}

static void boxes_are_copied_and_set(void) {
    hipPitchedPtr block;
    char host[2][3][4], got[2][3][4] = {{{0}}};
    size_t bytes = 0;
    for (size_t at = 0; at < sizeof host; at++) ((char *)host)[at] = (char)at;
    hipExtent whole = make_hipExtent(4, 3, 2);
    OK(hipMalloc3D(&block, whole)), CHECK(block.pitch >= 4 && block.xsize == 4 && block.ysize == 3);
    OK(hipMemPtrGetInfo(block.ptr, &bytes)), CHECK(bytes == block.pitch * 6);
    OK(hipMemset3D(block, 90, whole)), OK(hipMemset3DAsync(block, 91, make_hipExtent(1, 1, 2), NULL));
    hipMemcpy3DParms up = {NULL, {2, 0, 0}, {host, 4, 4, 3}, NULL, {1, 1, 0}, block, {2, 2, 2}, hipMemcpyHostToDevice};
    hipMemcpy3DParms down = {NULL, {0, 0, 0}, block, NULL, {0, 0, 0}, {got, 4, 4, 3}, whole, hipMemcpyDeviceToHost};
    OK(hipMemcpy3DAsync(&up, NULL));
    // Its first slice would fit, and must not be written.
    up.dstPos = make_hipPos(0, 0, 1);
    REFUSED(hipMemcpy3D(&up), hipErrorInvalidValue, "past the end");
    up.dstPos = make_hipPos(0, 2, 0);
    REFUSED(hipMemcpy3D(&up), hipErrorInvalidValue, "leave a slice");
    OK(hipMemcpy3D_spt(&down));
    const char wanted[] = {91, 90, 90, 90, 90, 2, 3, 90, 90, 6, 7, 90, 91, 90, 90, 90, 90, 14, 15, 90, 90, 18, 19, 90};
    CHECK(!memcmp(got, wanted, sizeof wanted));

    hip_Memcpy2D rows = {1, 1, hipMemoryTypeDevice, NULL, block.ptr, NULL, block.pitch, 0, 0, hipMemoryTypeHost, got, NULL, NULL, 0, 2, 2};
    OK(hipMemcpyParam2D(&rows)), CHECK(!memcmp(got, (char[]){2, 3, 6, 7}, 4));
    HIP_MEMCPY3D slice = {1, 1, 1, 0, hipMemoryTypeDevice, NULL, block.ptr, NULL, block.pitch, 3, 0, 0, 0, 0, hipMemoryTypeHost, got, NULL, NULL, 0, 0, 2, 2, 1};
    OK(hipDrvMemcpy3D(&slice)), CHECK(!memcmp(got, (char[]){14, 15, 18, 19}, 4));
    OK(hipFree(block.ptr));
}

static void streams_know_their_device_and_hints(void) {
    hipStream_t stream, other;
    hipStreamAttrValue value = {{0}};
    unsigned long long ids[3];
    hipIpcMemHandle_t handle;
    int last = 0;
    OK(hipGetDeviceCount(&last)), OK(hipSetDevice(--last)), OK(hipStreamCreate(&stream)), OK(hipSetDevice(0));
    CHECK(hipGetStreamDeviceId(stream) == last && hipGetStreamDeviceId(NULL) == 0);
    OK(hipStreamGetId(stream, &ids[0])), OK(hipStreamGetId(stream, &ids[1])), OK(hipStreamDestroy(stream));
    OK(hipStreamCreate(&stream)), OK(hipStreamCreate(&other)), OK(hipStreamGetId(stream, &ids[2]));
    CHECK(ids[0] == ids[1] && ids[0] != ids[2]);
    value.syncPolicy = hipSyncPolicyYield;
    OK(hipStreamSetAttribute(stream, hipStreamAttributeSynchronizationPolicy, &value));
    OK(hipStreamGetAttribute(other, hipStreamAttributeSynchronizationPolicy, &value)), CHECK(value.syncPolicy == hipSyncPolicyAuto);
    OK(hipStreamCopyAttributes(other, stream));
    OK(hipStreamGetAttribute(other, hipStreamAttributeSynchronizationPolicy, &value)), CHECK(value.syncPolicy == hipSyncPolicyYield);
    OK(hipStreamDestroy(stream)), OK(hipStreamDestroy(other));
    REFUSED(hipIpcGetMemHandle(&handle, &last), hipErrorNotSupported, "another process");
}

static void the_null_stream_can_be_the_threads(void) {
    hipGraph_t graph;
    hipStreamCaptureStatus status;
    OK(hipStreamBeginCapture_spt(NULL, hipStreamCaptureModeGlobal));
    OK(hipStreamIsCapturing(hipStreamPerThread, &status)), CHECK(status == hipStreamCaptureStatusActive);
    OK(hipStreamEndCapture_spt(NULL, &graph)), OK(hipGraphDestroy(graph));
}

static void a_reset_frees_and_forgets(void) {
    void *block;
    unsigned flags = 0;
    size_t bytes = 0;
    OK(hipDeviceSetLimit(hipLimitStackSize, 2048)), OK(hipDeviceGetLimit(&bytes, hipLimitStackSize)), CHECK(bytes == 2048);
    REFUSED(hipDeviceGetLimit(&bytes, (hipLimit_t)77), hipErrorUnsupportedLimit, "77");
    REFUSED(hipSetDeviceFlags(hipDeviceScheduleSpin | hipDeviceScheduleYield), hipErrorInvalidValue, "more than one");
    OK(hipSetDeviceFlags(hipDeviceScheduleBlockingSync | hipDeviceMapHost)), OK(hipGetDeviceFlags(&flags));
    CHECK(flags == hipDeviceScheduleBlockingSync);
    OK(hipMalloc(&block, 64)), OK(hipDeviceReset()), OK(hipGetDeviceFlags(&flags)), CHECK(flags == hipDeviceScheduleAuto);
    REFUSED(hipFree(block), hipErrorInvalidValue, "not the start");
    HOLDS(ARRAY(miopenFloat, 1, 2), 1, 2);
}

int main(void) {
    int has_pools = 0, has_virtual_memory = 0;
    OK(hipDeviceGetAttribute(&has_pools, hipDeviceAttributeMemoryPoolsSupported, 0));
    OK(hipDeviceGetAttribute(&has_virtual_memory, hipDeviceAttributeVirtualMemoryManagementSupported, 0));
    a_reset_frees_and_forgets();
    has_pools ? a_pool_counts_and_keeps_its_blocks() : (void)puts("skipped: pools, which the device lacks");
    has_virtual_memory ? a_range_grows_in_place() : (void)puts("skipped: virtual memory, which the device lacks");
    boxes_are_copied_and_set();
    streams_know_their_device_and_hints();
    the_null_stream_can_be_the_threads();
    return finish();
}
