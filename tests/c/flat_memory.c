// Memory stays flat over a million cycles of create, run and destroy, and over 100,000 distinct problems.
#define _GNU_SOURCE
#include <pthread.h>

#include "host.h"
#include "network.h"

static const float one = 1, zero = 0;
static Model model;
static Run run;

static size_t device_bytes(void) {
    size_t free_bytes, total;
    OK(hipDeviceSynchronize());
    OK(hipMemGetInfo(&free_bytes, &total));
    return owns_gpu() || on_emulator() ? total - free_bytes : 0;
}

// The first half fills every cache, and the second may add only what an allocator's own habits explain. With a
// million cycles, that is less than the smallest block lost in each.
static void stays_flat(const char *what, long count, void (*step)(long)) {
    size_t host = 0, device = 0;
    for (long at = 0; at < count && !state.failures; at++) {
        if (at == count / 2) device = device_bytes(), host = footprint().resident;
        step(at);
    }
    long device_kib = (long)(device_bytes() - device) / 1024, host_kib = (long)(footprint().resident - host) / 1024;
    printf("%ld %s: the second half added %ld KiB on the host and %ld on the GPU\n", count, what, host_kib, device_kib);
    CHECK(host_kib < 4096 && device_kib <= 0);
}

static void cycle(long number) {
    miopenHandle_t miopen;
    rocblas_handle rocblas;
    hipStream_t stream = NULL;
    hipEvent_t event = NULL;
    void *block = buffer(&run, DX);
    // A driver takes a hundred times longer over its own objects than we do over a cycle. The first ones fill the
    // lists of destroyed streams and events.
    bool has_runtime_objects = on_cpu() || number < 128 || number % 1024 == 0;
    if (has_runtime_objects) {
        OK(hipStreamCreate(&stream));
        OK(hipEventCreate(&event));
        OK(hipMalloc(&block, 64));
    }
    OK(miopenCreateWithStream(&miopen, stream));
    OK(rocblas_create_handle(&rocblas));
    miopenTensorDescriptor_t tensor = new_tensor(miopenFloat, false, 1, 16, 1);
    OK(miopenActivationForward(miopen, model.relu, &one, tensor, buffer(&run, X), &zero, tensor, block));
    OK(miopenDestroyTensorDescriptor(tensor));
    CHECK(miopenDestroyTensorDescriptor(tensor) == miopenStatusBadParm);
    OK(rocblas_destroy_handle(rocblas));
    OK(miopenDestroy(miopen));
    if (has_runtime_objects) {
        OK(hipFree(block));
        OK(hipEventDestroy(event));
        OK(hipStreamDestroy(stream));
    }
}

// A thread that runs the network directly and as a graph, with a stream and scratch memory of its own.
static void *live_briefly(void *unused) {
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t exec;
    OK(hipStreamCreate(&stream));
    Run own = new_run(&model, stream, 1);
    run_network(&own);
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
    run_network(&own);
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiate(&exec, graph, NULL, NULL, 0));
    OK(hipGraphLaunch(exec, stream));
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
    destroy_run(&own);
    OK(hipStreamDestroy(stream));
    return unused;
}

static void thread_cycle(long number) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, live_briefly, &number) == 0 && pthread_join(thread, NULL) == 0);
}

static void new_activation(long number) {
    miopenTensorDescriptor_t tensor;
    int rows = 1 + (int)(number % 16), width = 1 + (int)(number / 16 % 16), pitch = 16 + (int)(number / 256);
    OK(miopenCreateTensorDescriptor(&tensor));
    OK(miopenSetTensorDescriptor(tensor, miopenFloat, 2, INTS(rows, width), INTS(pitch, 1)));
    OK(miopenActivationForward(run.miopen, model.relu, &one, tensor, buffer(&run, X), &zero, tensor, run.memory));
    OK(miopenDestroyTensorDescriptor(tensor));
}

static void new_gemm(long number) {
    int m = 1 + (int)(number % 16), n = 1 + (int)(number / 16 % 16), lda = 16 + (int)(number / 256);
    OK(rocblas_sgemm(run.rocblas, rocblas_operation_none, rocblas_operation_none, m, n, 8, &one, buffer(&run, X), lda,
                     buffer(&run, W), 8, &zero, (float *)run.memory, m));
}

// The sizes come in a mixed order, so that both halves meet large and small ones.
static void new_convolution(long number) {
    miopenTensorDescriptor_t image, filter = new_tensor(miopenFloat, false, 1, 1, 3);
    int mixed = (int)(number * 7919 % 10000);
    OK(miopenCreateTensorDescriptor(&image));
    OK(miopenSet4dTensorDescriptor(image, miopenFloat, 1 + mixed % 4, 1, 2 + mixed / 4 % 50, 2 + mixed / 200));
    OK(miopenConvolutionForward(run.miopen, &one, image, buffer(&run, X), filter, buffer(&run, W), model.conv, 0, &zero,
                                image, run.memory, NULL, 0));
    OK(miopenDestroyTensorDescriptor(image));
    OK(miopenDestroyTensorDescriptor(filter));
}

int main(void) {
    // A run of fewer problems than this would end before the plan caches are full.
    enum { FEWEST_PROBLEMS = 6000 };
    bool shares_card = on_real_gpu() && !owns_gpu();
    model = new_model(miopenFloat, 4, 16, 16);
    run = new_run(&model, NULL, 1);
    if (shares_card) puts("skipped: the long runs and the card's memory, which need ANYROC_TEST_OWNS_GPU=1");
    stays_flat("cycles", scaled(shares_card ? 50000 : 1000000, 1000), cycle);
    stays_flat("activations", scaled(shares_card ? 10000 : 100000, FEWEST_PROBLEMS), new_activation);
    if (!shares_card) {
        stays_flat("threads", scaled(200, 4), thread_cycle);
        stays_flat("GEMMs", scaled(on_cpu() ? 100000 : 20000, FEWEST_PROBLEMS), new_gemm);
    }
    if (on_cpu() || owns_gpu()) stays_flat("convolutions", scaled(10000, FEWEST_PROBLEMS), new_convolution);
    destroy_run(&run);
    destroy_model(&model);
    return finish();
}
