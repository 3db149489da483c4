// Graphs of copies, fills, allocations and host functions, and the rules of a capture.
#include "check.h"

static hipStream_t stream, side;
static int *host, *device;

static hipStreamCaptureStatus status_of(hipStream_t which) {
    hipStreamCaptureStatus status = hipStreamCaptureStatusInvalidated;
    OK(hipStreamIsCapturing(which, &status));
    return status;
}

// Ends the capture, and keeps only what can be launched.
static hipGraphExec_t end(hipStream_t which) {
    hipGraph_t graph = NULL;
    hipGraphExec_t exec = NULL;
    OK(hipStreamEndCapture(which, &graph));
    OK(hipGraphInstantiate(&exec, graph, NULL, NULL, 0));
    OK(hipGraphDestroy(graph));
    return exec;
}

static void launch(hipGraphExec_t exec, hipStream_t on) {
    OK(hipGraphLaunch(exec, on));
    OK(hipStreamSynchronize(on));
}

static void triple(void *value) { *(int *)value *= 3; }

static void work_runs_only_when_launched(hipStream_t which) {
    unsigned long long id = 0;
    hipStreamCaptureStatus status;
    host[0] = 1, host[1] = 0;
    OK(hipStreamBeginCapture(which, hipStreamCaptureModeGlobal));
    OK(hipStreamGetCaptureInfo(which, &status, &id));
    CHECK(status == hipStreamCaptureStatusActive && id != 0 && status_of(side) == hipStreamCaptureStatusNone);
    OK(hipLaunchHostFunc(which, triple, host));
    OK(hipMemcpyAsync(device, host, sizeof(int), hipMemcpyHostToDevice, which));
    OK(hipMemsetD32Async(device + 1, 8, 1, which));
    OK(hipMemcpyAsync(host + 1, device, 2 * sizeof(int), hipMemcpyDeviceToHost, which));
    hipGraphExec_t exec = end(which);
    OK(hipDeviceSynchronize());
    CHECK(host[0] == 1 && host[1] == 0 && status_of(which) == hipStreamCaptureStatusNone);
    launch(exec, which);
    launch(exec, side);
    launch(exec, NULL);
    CHECK(host[1] == 27 && host[2] == 8);
    OK(hipGraphExecDestroy(exec));
    REFUSED(hipGraphLaunch(exec, which), hipErrorInvalidValue, "destroyed");
}

static void a_graph_owns_what_it_allocates(void) {
    int *block = NULL;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
    OK(hipMallocAsync((void **)&block, 4096, stream));
    OK(hipMemsetAsync(block, 0, 4096, stream));
    OK(hipMemcpyAsync(block, host, sizeof(int), hipMemcpyHostToDevice, stream));
    OK(hipMemcpyAsync(host + 1, block, 2 * sizeof(int), hipMemcpyDeviceToHost, stream));
    OK(hipFreeAsync(block, stream));
    hipGraphExec_t exec = end(stream);
    for (host[0] = 1; host[0] < 4; host[0]++) {
        launch(exec, stream);
        CHECK(host[1] == host[0] && host[2] == 0);
    }
    OK(hipGraphExecDestroy(exec));
}

static void streams_fork_and_join(void) {
    hipEvent_t fork, join;
    hipGraph_t graph;
    OK(hipEventCreateWithFlags(&fork, hipEventDisableTiming));
    OK(hipEventCreateWithFlags(&join, hipEventDisableTiming));
    for (int joins = 1; joins >= 0; joins--) {
        host[0] = 0;
        OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
        OK(hipMemsetD32Async(device, 11, 1, stream));
        OK(hipEventRecord(fork, stream));
        OK(hipStreamWaitEvent(side, fork, 0));
        CHECK(status_of(side) == hipStreamCaptureStatusActive);
        OK(hipMemcpyAsync(host, device, sizeof(int), hipMemcpyDeviceToHost, side));
        if (!joins) break;
        OK(hipEventRecord(join, side));
        OK(hipStreamWaitEvent(stream, join, 0));
        OK(hipLaunchHostFunc(stream, triple, host));
        hipGraphExec_t exec = end(stream);
        CHECK(status_of(side) == hipStreamCaptureStatusNone && host[0] == 0);
        launch(exec, stream);
        CHECK(host[0] == 33);
        OK(hipGraphExecDestroy(exec));
    }
    REFUSED(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureUnjoined, "hipStreamEndCapture");
    // Both streams work again.
    OK(hipMemsetAsync(device, 0, 4, side) || hipStreamSynchronize(side));
    work_runs_only_when_launched(stream);
    OK(hipEventDestroy(fork));
    OK(hipEventDestroy(join));
}

static void never_called(hipStream_t own, hipError_t status, void *data) { CHECK(!own && status && data); }

static void a_wait_spoils_the_capture(void) {
    hipGraph_t graph = (hipGraph_t)&graph;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
    hipGraphExec_t empty = end(stream);
    launch(empty, stream);
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    REFUSED(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), hipErrorIllegalState, "capturing already");
    REFUSED(hipStreamAddCallback(stream, never_called, NULL, 0), hipErrorStreamCaptureUnsupported, "cannot hold");
    REFUSED(hipGraphLaunch(empty, stream), hipErrorStreamCaptureUnsupported, "cannot hold");
    REFUSED(hipStreamEndCapture(stream, NULL), hipErrorInvalidValue, "pGraph is null");
    CHECK(status_of(stream) == hipStreamCaptureStatusActive);
    REFUSED(hipStreamSynchronize(stream), hipErrorStreamCaptureUnsupported, "hipStreamSynchronize");
    CHECK(status_of(stream) == hipStreamCaptureStatusInvalidated);
    REFUSED(hipMemsetAsync(device, 0, 4, stream), hipErrorStreamCaptureInvalidated, "hipMemsetAsync");
    REFUSED(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureInvalidated, "hipStreamEndCapture");
    CHECK(graph == NULL);
    OK(hipStreamSynchronize(stream));
    OK(hipGraphExecDestroy(empty));
    work_runs_only_when_launched(stream);
}

static void bad_input(void) {
    hipGraph_t graph;
    hipGraphExec_t exec;
    hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
    char log[64] = "";
    OK(hipThreadExchangeStreamCaptureMode(&mode));
    CHECK(mode == hipStreamCaptureModeGlobal);
    OK(hipThreadExchangeStreamCaptureMode(&mode));
    CHECK(mode == hipStreamCaptureModeRelaxed);
    REFUSED(hipStreamBeginCapture(NULL, hipStreamCaptureModeGlobal), hipErrorStreamCaptureUnsupported, "null stream");
    REFUSED(hipStreamBeginCapture(stream, (hipStreamCaptureMode)3), hipErrorInvalidValue, "mode is 3");
    REFUSED(hipStreamEndCapture(stream, &graph), hipErrorIllegalState, "not capturing");
    REFUSED(hipGraphInstantiate(&exec, (hipGraph_t)log, NULL, log, sizeof log), hipErrorInvalidValue, "not a graph");
    CHECK(strstr(log, "not a graph"));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(hipStreamEndCapture(stream, &graph));
    REFUSED(hipGraphInstantiateWithFlags(&exec, graph, 64), hipErrorInvalidValue, "flags is 0x40");
    REFUSED(hipGraphInstantiateWithFlags(&exec, graph, hipGraphInstantiateFlagDeviceLaunch), hipErrorNotSupported, "kernel");
    REFUSED(hipGraphLaunch((hipGraphExec_t)graph, stream), hipErrorInvalidValue, "not an instantiated graph");
    OK(hipGraphInstantiateWithFlags(&exec, graph, hipGraphInstantiateFlagAutoFreeOnLaunch));
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
    REFUSED(hipGraphDestroy(graph), hipErrorInvalidValue, "destroyed");
}

int main(void) {
    OK(hipStreamCreate(&stream));
    OK(hipStreamCreateWithFlags(&side, hipStreamNonBlocking));
    OK(hipHostMalloc((void **)&host, 4 * sizeof(int), 0));
    device = allocate(4 * sizeof(int));
    work_runs_only_when_launched(stream);
    work_runs_only_when_launched(hipStreamPerThread);
    a_graph_owns_what_it_allocates();
    a_wait_spoils_the_capture();
    bad_input();
    streams_fork_and_join();
    OK(hipStreamDestroy(stream));
    OK(hipStreamDestroy(side));
    OK(hipHostFree(host));
    return finish();
}
