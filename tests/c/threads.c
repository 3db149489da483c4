// Many threads get what one thread gets, and each thread's own settings stay as they were.
#define _GNU_SOURCE
#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <signal.h>

#include "host.h"
#include "network.h"

enum { THREADS = 32, SEEDS = 4, ROUNDS = 200 };

static const float one = 1, zero = 0;
static Model model;
static char *expected[SEEDS];
static pthread_barrier_t start;

static void on_threads(size_t count, void *(*work)(void *)) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, (unsigned)count);
    for (size_t at = 0; at < count; at++) CHECK(pthread_create(&threads[at], NULL, work, (void *)at) == 0);
    for (size_t at = 0; at < count; at++) CHECK(pthread_join(threads[at], NULL) == 0);
    pthread_barrier_destroy(&start);
}

static char *outcomes[THREADS];

// The threads race through each problem's first call too.
static void *train(void *number) {
    hipStream_t stream;
    OK(hipStreamCreateWithFlags(&stream, (size_t)number % 2 ? hipStreamNonBlocking : hipStreamDefault));
    Run run = new_run(&model, stream, (size_t)number % SEEDS);
    pthread_barrier_wait(&start);
    run_network(&run);
    outcomes[(size_t)number] = results(&run);
    for (long round = scaled(10, 0); round > 0; round--) {
        spoil_results(&run);
        run_network(&run);
        GIVES(&run, outcomes[(size_t)number]);
    }
    destroy_run(&run);
    OK(hipStreamDestroy(stream));
    return NULL;
}

static void threads_that_share_descriptors_agree_with_one(void) {
    on_threads(THREADS, train);
    for (uint32_t seed = 0; seed < SEEDS; seed++) expected[seed] = plain_results(&model, seed);
    for (size_t at = 0; at < THREADS; at++) {
        CHECK(!memcmp(outcomes[at], expected[at % SEEDS], result_bytes(&model)));
        free(outcomes[at]);
    }
}

// One thread keeps replacing these while the others use them.
static miopenHandle_t contested_handle;
static miopenTensorDescriptor_t contested_tensor;
static rocblas_handle contested_blas;
static long calls_left;

static void replace_contested(bool for_good) {
    miopenHandle_t handle = NULL;
    rocblas_handle blas = NULL;
    miopenTensorDescriptor_t tensor = for_good ? NULL : new_tensor(miopenFloat, false, 1, 2, 1);
    if (!for_good) OK(miopenCreate(&handle)), OK(rocblas_create_handle(&blas));
    if ((tensor = __atomic_exchange_n(&contested_tensor, tensor, __ATOMIC_ACQ_REL))) OK(miopenDestroyTensorDescriptor(tensor));
    if ((handle = __atomic_exchange_n(&contested_handle, handle, __ATOMIC_ACQ_REL))) OK(miopenDestroy(handle));
    if ((blas = __atomic_exchange_n(&contested_blas, blas, __ATOMIC_ACQ_REL))) OK(rocblas_destroy_handle(blas));
}

static void *use_or_destroy(void *number) {
    float *x, host[] = {-1, 2, 7, 7, 7, 7};
    OK(hipMalloc((void **)&x, sizeof host));
    pthread_barrier_wait(&start);
    while (!number && __atomic_load_n(&calls_left, __ATOMIC_RELAXED) > 0) replace_contested(false), sched_yield();
    while (number && __sync_fetch_and_sub(&calls_left, 1) > 0) {
        float got[COUNT(host)];
        OK(hipMemcpy(x, host, sizeof host, hipMemcpyHostToDevice));
        miopenTensorDescriptor_t tensor = __atomic_load_n(&contested_tensor, __ATOMIC_ACQUIRE);
        miopenHandle_t handle = __atomic_load_n(&contested_handle, __ATOMIC_ACQUIRE);
        rocblas_handle blas = __atomic_load_n(&contested_blas, __ATOMIC_ACQUIRE);
        miopenStatus_t activated = miopenActivationForward(handle, model.relu, &one, tensor, x, &zero, tensor, x + 2);
        rocblas_status copied = rocblas_scopy(blas, 2, x, 1, x + 4, 1);
        OK(hipMemcpy(got, x, sizeof got, hipMemcpyDeviceToHost));
        CHECK(activated ? activated == miopenStatusBadParm && got[2] == 7 && got[3] == 7 : got[2] == 0 && got[3] == 2);
        CHECK(copied ? copied == rocblas_status_invalid_handle && got[4] == 7 : got[4] == -1 && got[5] == 2);
    }
    OK(hipFree(x));
    return NULL;
}

static void a_racing_destroy_gives_the_result_or_a_status(void) {
    calls_left = scaled(on_cpu() ? 100000 : 200, 100);
    replace_contested(false);
    on_threads(4, use_or_destroy);
    replace_contested(true);
}

static miopenFusionPlanDescriptor_t contested_plan;
static miopenFusionOpDescriptor_t last_step;

// One thread adds steps until the other has destroyed the plan.
static void *extend_or_destroy(void *number) {
    miopenFusionOpDescriptor_t step;
    pthread_barrier_wait(&start);
    if (number) OK(miopenDestroyFusionPlan(contested_plan));
    else
        while (!miopenCreateOpActivationForward(contested_plan, &step, miopenActivationRELU)) last_step = step;
    return NULL;
}

static void a_step_ends_with_its_plan_however_late_it_came(void) {
    miopenOperatorArgs_t args;
    OK(miopenCreateOperatorArgs(&args));
    for (long round = scaled(200, 10); round > 0; round--) {
        OK(miopenCreateFusionPlan(&contested_plan, miopenVerticalFusion, model.image));
        OK(miopenCreateOpActivationForward(contested_plan, &last_step, miopenActivationRELU));
        on_threads(2, extend_or_destroy);
        REFUSED(miopenSetOpArgsActivForward(args, last_step, &one, &zero, 0, 0, 0), miopenStatusBadParm, "destroyed");
    }
    OK(miopenDestroyOperatorArgs(args));
}

static hipStream_t common_stream;
static hipEvent_t common_event;
static hipGraphExec_t common_graph;
static long host_calls;

static void count_call(void *calls) { __sync_fetch_and_add((long *)calls, 1); }

static void count_callback(hipStream_t stream, hipError_t status, void *calls) {
    if (stream == common_stream && status == hipSuccess) count_call(calls);
}

static hipGraphExec_t graph_of_one_call(void) {
    hipGraph_t graph = NULL;
    hipGraphExec_t exec = NULL;
    OK(hipStreamBeginCapture(hipStreamPerThread, hipStreamCaptureModeRelaxed));
    OK(hipLaunchHostFunc(hipStreamPerThread, count_call, &host_calls));
    OK(hipStreamEndCapture(hipStreamPerThread, &graph));
    OK(hipGraphInstantiate(&exec, graph, NULL, NULL, 0));
    OK(hipGraphDestroy(graph));
    return exec;
}

// Each round makes four calls on the host.
static void *queue_on_the_common_stream(void *number) {
    pthread_barrier_wait(&start);
    for (int round = 0; round < ROUNDS; round++) {
        int *block = NULL, value = round * THREADS + (int)(size_t)number, got = -1;
        hipGraphExec_t own = graph_of_one_call();
        OK(hipMallocAsync((void **)&block, sizeof *block, common_stream));
        OK(hipMemsetD32Async(block, value, 1, common_stream));
        OK(hipLaunchHostFunc(common_stream, count_call, &host_calls));
        OK(hipStreamAddCallback(common_stream, count_callback, &host_calls, 0));
        OK(hipGraphLaunch(common_graph, common_stream));
        OK(hipGraphLaunch(own, common_stream));
        OK(hipEventRecord(common_event, common_stream));
        OK(hipStreamWaitEvent(hipStreamPerThread, common_event, 0));
        OK(hipMemcpyWithStream(&got, block, sizeof got, hipMemcpyDeviceToHost, common_stream));
        OK(hipFreeAsync(block, common_stream));
        OK(hipGraphExecDestroy(own));
        CHECK(got == value);
    }
    return NULL;
}

static void threads_share_a_stream_an_event_and_a_graph(void) {
    OK(hipStreamCreateWithFlags(&common_stream, hipStreamNonBlocking));
    OK(hipEventCreate(&common_event));
    common_graph = graph_of_one_call();
    on_threads(4, queue_on_the_common_stream);
    OK(hipStreamSynchronize(common_stream));
    CHECK(host_calls == 4 * ROUNDS * 4);
    OK(hipGraphExecDestroy(common_graph));
    OK(hipEventDestroy(common_event));
    OK(hipStreamDestroy(common_stream));
}

// Bits that make the processor treat denormals as 0, as programs built with -ffast-math set them.
#ifdef __x86_64__
#include <xmmintrin.h>
static unsigned control_bits(void) { return _mm_getcsr() & ~0x3fu; }
static void flush_denormals(void) { _mm_setcsr(_mm_getcsr() | 0x8040); }
#else
static unsigned control_bits(void) { return (unsigned)(fegetround() ^ fegetexcept()); }
static void flush_denormals(void) {}
#endif

static void *work_in_an_odd_float_mode(void *unused) {
    Run run = new_run(&model, NULL, 0);
    Array tiny = ARRAY(miopenFloat, FLT_MIN / 4, 0, FLT_MAX);
    const float two = 2;
    fenv_t usual;
    fegetenv(&usual);
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    flush_denormals();
    unsigned before = control_bits();
    run_network(&run);
    OK(rocblas_sscal(run.rocblas, 3, &two, tiny.data, 1));
    CHECK(miopenDestroy(NULL) != miopenStatusSuccess && control_bits() == before);
    fesetenv(&usual);
    GIVES(&run, expected[0]);
    HOLDS(tiny, FLT_MIN / 2, 0, INFINITY);
    destroy_run(&run);
    return unused;
}

static Run foreign;

// The handle belongs to device 0. On NVIDIA, a new thread has no context at all.
static void *work_from_another_context(void *unused) {
    int devices = 0, device = -1;
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), *context = &devices;
    int (*current_context)(void **) = cuda ? dlsym(cuda, "cuCtxGetCurrent") : emulator_symbol("cuCtxGetCurrent");
    run_network(&foreign);
    if (current_context && !strcmp(anyroc_backend(), "cuda")) CHECK(current_context(&context) == 0 && !context);
    OK(hipGetDeviceCount(&devices));
    OK(hipSetDevice(devices - 1));
    run_network(&foreign);
    OK(hipGetDevice(&device));
    CHECK(device == devices - 1);
    return unused;
}

static void the_current_device_stays(void) {
    foreign = new_run(&model, NULL, 1);
    on_threads(1, work_from_another_context);
    GIVES(&foreign, expected[1]);
    destroy_run(&foreign);
}

// A signal that the program blocks would end it if one of our workers took it.
static void workers_take_no_signals(void) {
    sigset_t set;
    int arrived = 0;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    CHECK(kill(getpid(), SIGUSR1) == 0 && sigwait(&set, &arrived) == 0 && arrived == SIGUSR1);
}

int main(void) {
    setenv("ANYROC_NUM_THREADS", "3", 0);
    model = on_real_gpu() ? new_model(miopenFloat, 8, 32, 16) : on_cpu() ? new_model(miopenFloat, 4, 16, 24)
                                                                          : new_model(miopenFloat, 4, 8, 8);
    threads_that_share_descriptors_agree_with_one();
    a_racing_destroy_gives_the_result_or_a_status();
    a_step_ends_with_its_plan_however_late_it_came();
    // A GPU's driver keeps these objects, and CUDA lets only one thread at a time use a graph.
    if (on_cpu()) threads_share_a_stream_an_event_and_a_graph();
    if (getenv("ANYROC_TEST_UNDER_VALGRIND")) puts("skipped: the floating-point mode, which Valgrind does not model");
    else on_threads(1, work_in_an_odd_float_mode);
    the_current_device_stays();
    if (on_cpu()) workers_take_no_signals();
    for (int seed = 0; seed < SEEDS; seed++) free(expected[seed]);
    destroy_model(&model);
    return finish();
}
