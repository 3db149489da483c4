// The calls that a capture forbids elsewhere in the process. They spoil it and write nothing.
#define _GNU_SOURCE
#include <pthread.h>

#include "host.h"

static hipStream_t blocking, non_blocking, other;
static hipEvent_t earlier, captured;
static rocblas_handle rocblas;
static Array x;
static int host;

static int copy_on_null(void) { return hipMemcpy(&host, x.data, sizeof host, hipMemcpyDeviceToHost); }
static int fill_on_null(void) { return hipMemset(x.data, 0, 4); }
static int queue_on_null(void) { return hipMemsetAsync(x.data, 0, 4, NULL); }
static int record_on_null(void) { return hipEventRecord(earlier, NULL); }
static int wait_for_null(void) { return hipStreamSynchronize(NULL); }
static int wait_for_device(void) { return hipDeviceSynchronize(); }
static int wait_for_other(void) { return hipStreamSynchronize(other); }
static int query_other(void) { return hipStreamQuery(other); }
static int query_earlier(void) { return hipEventQuery(earlier); }
static int query_captured(void) { return hipEventRecord(captured, non_blocking), hipEventQuery(captured); }
static int follow_earlier(void) { return hipStreamWaitEvent(non_blocking, earlier, 0); }
static int upload_on_other(void) { return hipMemcpyAsync((float *)x.data + 1, &host, 4, hipMemcpyHostToDevice, other); }

static int scale_on_null(void) {
    const float two = 2;
    return rocblas_sscal(rocblas, 1, &two, x.data, 1) != rocblas_status_success;
}

static int allocate_one(void) {
    void *block = NULL;
    hipError_t status = hipMalloc(&block, 4);
    if (block) state.blocks[state.block_count++] = block;
    return status;
}

static int free_one(void) {
    hipError_t status = hipFree(state.blocks[state.block_count - 1]);
    state.block_count -= status == hipSuccess;
    return status;
}

static int allocate_relaxed(void) {
    hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
    OK(hipThreadExchangeStreamCaptureMode(&mode));
    int status = allocate_one();
    OK(hipThreadExchangeStreamCaptureMode(&mode));
    return status;
}

static void *allocate_here(void *status) { return *(int *)status = allocate_one(), NULL; }

static void *end_here(void *status) {
    hipGraph_t graph;
    return *(int *)status = hipStreamEndCapture(non_blocking, &graph), NULL;
}

static int on_a_thread(void *(*work)(void *)) {
    pthread_t thread;
    int status = -1;
    CHECK(pthread_create(&thread, NULL, work, &status) == 0 && pthread_join(thread, NULL) == 0);
    return status;
}

static int allocate_on_a_thread(void) { return on_a_thread(allocate_here); }

#define GIVES(stream, mode, call, status) check(stream, hipStreamCaptureMode##mode, call, status, #call, __LINE__)

static void check(hipStream_t stream, hipStreamCaptureMode mode, int (*call)(void), int status, const char *name,
                  int line) {
    hipGraph_t graph = NULL;
    OK(hipStreamBeginCapture(stream, mode));
    check_status(call(), status, "", __FILE__, line, name);
    check_status(hipStreamEndCapture(stream, &graph), status ? hipErrorStreamCaptureInvalidated : 0, "", __FILE__, line,
                 "the end of the capture");
    if (graph) OK(hipGraphDestroy(graph));
}

static int is_freeing;

static void *free_many(void *unused) {
    for (int round = 0; round < 2000; round++) {
        void *block;
        OK(hipMalloc(&block, 64) || hipFree(block));
    }
    __atomic_store_n(&is_freeing, 0, __ATOMIC_SEQ_CST);
    return unused;
}

// A free waits for the device, which must not spoil a capture that begins at the same moment.
static void test_captures_beside_frees(void) {
    pthread_t thread;
    int spoiled = 0;
    is_freeing = 1;
    CHECK(pthread_create(&thread, NULL, free_many, NULL) == 0);
    while (__atomic_load_n(&is_freeing, __ATOMIC_SEQ_CST)) {
        hipGraph_t graph;
        spoiled += hipStreamBeginCapture(non_blocking, hipStreamCaptureModeRelaxed) ||
                   hipStreamEndCapture(non_blocking, &graph) || hipGraphDestroy(graph);
    }
    CHECK(pthread_join(thread, NULL) == 0 && spoiled == 0);
}

int main(void) {
    enum { UNSUPPORTED = hipErrorStreamCaptureUnsupported, IMPLICIT = hipErrorStreamCaptureImplicit };
    bool is_cpu = on_cpu();
    if (!strcmp(anyroc_backend(), "rocm")) return puts("skipped: HIP's releases differ in what they refuse"), 0;
    OK(hipStreamCreate(&blocking));
    OK(hipStreamCreateWithFlags(&non_blocking, hipStreamNonBlocking));
    OK(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
    OK(hipEventCreate(&earlier) || hipEventCreate(&captured) || hipEventRecord(earlier, other));
    OK(rocblas_create_handle(&rocblas));
    x = ARRAY(miopenFloat, 5, 0);

    GIVES(blocking, Global, copy_on_null, IMPLICIT);
    GIVES(blocking, Relaxed, copy_on_null, IMPLICIT);
    GIVES(blocking, Global, fill_on_null, IMPLICIT);
    GIVES(blocking, Global, queue_on_null, IMPLICIT);
    GIVES(non_blocking, Global, wait_for_device, UNSUPPORTED);
    GIVES(non_blocking, Global, allocate_one, UNSUPPORTED);
    GIVES(non_blocking, ThreadLocal, allocate_one, UNSUPPORTED);
    GIVES(non_blocking, Global, allocate_on_a_thread, UNSUPPORTED);
    GIVES(non_blocking, ThreadLocal, allocate_on_a_thread, hipSuccess);
    GIVES(non_blocking, Relaxed, allocate_one, hipSuccess);
    GIVES(non_blocking, Global, allocate_relaxed, hipSuccess);
    // NVIDIA does not document these for every driver.
    if (!on_real_gpu()) {
        GIVES(non_blocking, Global, free_one, UNSUPPORTED);
        GIVES(non_blocking, Relaxed, free_one, hipSuccess);
        GIVES(non_blocking, Relaxed, wait_for_device, UNSUPPORTED);
        GIVES(non_blocking, Global, wait_for_other, UNSUPPORTED);
        GIVES(non_blocking, Global, query_other, UNSUPPORTED);
        GIVES(non_blocking, Relaxed, wait_for_other, hipSuccess);
        GIVES(non_blocking, Global, upload_on_other, hipSuccess);
    }
    if (is_cpu) {
        GIVES(hipStreamPerThread, Global, queue_on_null, IMPLICIT);
        GIVES(blocking, Relaxed, record_on_null, IMPLICIT);
        GIVES(blocking, Relaxed, wait_for_null, IMPLICIT);
        GIVES(blocking, Relaxed, scale_on_null, true);
        GIVES(non_blocking, Global, copy_on_null, UNSUPPORTED);
        GIVES(non_blocking, Global, query_earlier, UNSUPPORTED);
        GIVES(non_blocking, Relaxed, query_earlier, hipSuccess);
        GIVES(non_blocking, Relaxed, query_captured, hipErrorCapturedEvent);
        GIVES(non_blocking, Relaxed, follow_earlier, hipErrorStreamCaptureIsolation);
        hipGraph_t graph;
        OK(hipStreamBeginCapture(non_blocking, hipStreamCaptureModeThreadLocal));
        CHECK(on_a_thread(end_here) == hipErrorStreamCaptureWrongThread);
        OK(hipStreamEndCapture(non_blocking, &graph) || hipGraphDestroy(graph));
    }
    test_captures_beside_frees();
    CHECK(host == 0);
    HOLDS(x, 5);
    OK(rocblas_destroy_handle(rocblas));
    OK(hipEventDestroy(earlier) || hipEventDestroy(captured));
    OK(hipStreamDestroy(blocking) || hipStreamDestroy(non_blocking) || hipStreamDestroy(other));
    return finish();
}
