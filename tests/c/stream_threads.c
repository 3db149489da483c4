// A stream keeps its order whichever threads queue its work, and a host function holds later work back without
// holding its caller.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#include "host.h"
#include "network.h"

enum { LENGTH = 1024, ADDITIONS = 2000, PATIENCE_SECONDS = 20, HOLD_MICROSECONDS = 30000 };

static const float one = 1;
static hipStream_t blocking, second_blocking, non_blocking;
static hipEvent_t event;
static rocblas_handle rocblas;
static Array ones, y;
static float *pinned;

static pthread_t start(void *(*work)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, argument) == 0);
    return thread;
}

static void join(pthread_t thread) { CHECK(pthread_join(thread, NULL) == 0); }

static struct timespec deadline(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec += PATIENCE_SECONDS, time;
}

static void add_one_on(hipStream_t stream) {
    OK(rocblas_set_stream(rocblas, stream));
    OK(rocblas_saxpy(rocblas, LENGTH, &one, ones.data, 1, y.data, 1));
}

static void clear(void) {
    OK(hipDeviceSynchronize());
    OK(hipMemset(y.data, 0, LENGTH * sizeof(float)));
}

static void check_sums(double expected) {
    static double all[LENGTH];
    for (int at = 0; at < LENGTH; at++) all[at] = expected;
    OK(hipDeviceSynchronize());
    SAME(y, all, LENGTH);
}

// A host function that waits until it is opened. It gives up in the end, so that a fault is a failure and no hang.
static struct {
    sem_t opened;
    int is_passed;
} gate;

static void wait_at_gate(void *unused) {
    struct timespec limit = deadline();
    CHECK(sem_timedwait(&gate.opened, &limit) == 0 && !unused);
    __atomic_store_n(&gate.is_passed, 1, __ATOMIC_SEQ_CST);
}

static bool is_passed(void) { return __atomic_load_n(&gate.is_passed, __ATOMIC_SEQ_CST); }
static void open_gate(void) { sem_post(&gate.opened); }
static void *open_gate_soon(void *unused) { return usleep(HOLD_MICROSECONDS), open_gate(), unused; }

static void *close_gate(void *stream) {
    __atomic_store_n(&gate.is_passed, 0, __ATOMIC_SEQ_CST);
    OK(hipLaunchHostFunc(stream, wait_at_gate, NULL));
    return NULL;
}

static void do_nothing(void *unused) { (void)unused; }

typedef struct {
    hipStream_t stream;
    bool has_host_functions;
    pthread_barrier_t *together;
} Adder;

static void *add_ones(void *argument) {
    const Adder *adder = argument;
    rocblas_handle own;
    OK(rocblas_create_handle(&own));
    OK(rocblas_set_stream(own, adder->stream));
    pthread_barrier_wait(adder->together);
    for (int round = 0; round < ADDITIONS; round++) {
        OK(rocblas_saxpy(own, LENGTH, &one, ones.data, 1, y.data, 1));
        if (adder->has_host_functions && round % 16 == 0) OK(hipLaunchHostFunc(adder->stream, do_nothing, NULL));
        if (adder->has_host_functions && round % 64 == 0) OK(hipStreamSynchronize(adder->stream));
    }
    OK(hipStreamSynchronize(adder->stream));
    OK(rocblas_destroy_handle(own));
    return NULL;
}

static void two_threads_lose_no_update(hipStream_t first, hipStream_t second) {
    for (int has_host_functions = 0; has_host_functions < 2; has_host_functions++) {
        pthread_barrier_t together;
        pthread_barrier_init(&together, NULL, 2);
        Adder adders[] = {{first, has_host_functions, &together}, {second, false, &together}};
        clear();
        pthread_t other = start(add_ones, &adders[1]);
        add_ones(&adders[0]);
        join(other);
        check_sums(2 * ADDITIONS);
    }
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void count_under_mutex(void *count) {
    struct timespec limit = deadline();
    if (pthread_mutex_timedlock(&mutex, &limit) == 0) ++*(int *)count, pthread_mutex_unlock(&mutex);
}

static void count_in_callback(hipStream_t stream, hipError_t status, void *count) {
    if (stream == non_blocking && status == hipSuccess) count_under_mutex(count);
}

static void a_host_function_may_need_its_callers_mutex(void) {
    int count = 0;
    hipGraph_t graph;
    hipGraphExec_t exec;
    OK(hipStreamBeginCapture(non_blocking, hipStreamCaptureModeGlobal));
    OK(hipLaunchHostFunc(non_blocking, count_under_mutex, &count));
    add_one_on(non_blocking);
    OK(hipStreamEndCapture(non_blocking, &graph));
    OK(hipGraphInstantiateWithFlags(&exec, graph, 0));
    OK(hipGraphLaunch(exec, non_blocking));
    clear();

    pthread_mutex_lock(&mutex);
    OK(hipLaunchHostFunc(non_blocking, count_under_mutex, &count));
    OK(hipStreamAddCallback(non_blocking, count_in_callback, &count, 0));
    OK(hipGraphLaunch(exec, non_blocking));
    add_one_on(non_blocking);
    CHECK(count == 1);
    pthread_mutex_unlock(&mutex);
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
    check_sums(2);
    CHECK(count == 4);
}

static void queries_see_another_threads_host_function(void) {
    hipEvent_t before;
    float milliseconds = 0;
    OK(hipEventCreate(&before));
    OK(hipEventRecord(before, blocking));
    OK(hipEventSynchronize(before));
    join(start(close_gate, blocking));
    OK(hipEventRecord(event, blocking));
    CHECK(hipStreamQuery(blocking) == hipErrorNotReady && hipEventQuery(event) == hipErrorNotReady);
    CHECK(hipEventElapsedTime(&milliseconds, before, event) == hipErrorNotReady);
    OK(hipEventQuery(before));
    if (on_cpu()) CHECK(hipStreamQuery(NULL) == hipErrorNotReady && hipStreamQuery(second_blocking) == hipSuccess);
    open_gate_soon(NULL);
    OK(hipStreamSynchronize(blocking));
    OK(hipStreamQuery(blocking));
    OK(hipEventElapsedTime(&milliseconds, before, event));
    CHECK(milliseconds > 0.9 * HOLD_MICROSECONDS / 1000);
    OK(hipEventDestroy(before));
}

// Each of these must wait for the blocking stream, on which a host function is followed by an addition.
static void wait_for_stream(void) { OK(hipStreamSynchronize(blocking)); }
static void wait_for_device(void) { OK(hipDeviceSynchronize()); }
static void wait_for_event(void) { OK(hipEventRecord(event, blocking) || hipEventSynchronize(event)); }
static void wait_for_event_on_null(void) { OK(hipEventRecord(event, NULL) || hipEventSynchronize(event)); }
static void free_a_block(void) { OK(hipFree(state.blocks[--state.block_count])); }

static void poll_stream(void) {
    while (hipStreamQuery(blocking) == hipErrorNotReady) usleep(100);
}

static void copy_on_null(void) {
    *pinned = 0;
    OK(hipMemcpy(pinned, y.data, sizeof *pinned, hipMemcpyDeviceToHost));
    CHECK(*pinned == 1);
}

static void copy_to_pageable_memory(void) {
    float got = 0;
    OK(hipMemcpyAsync(&got, y.data, sizeof got, hipMemcpyDeviceToHost, blocking));
    CHECK(got == 1);
}

static void check_dot_on(hipStream_t stream) {
    float sum = 0;
    OK(rocblas_set_stream(rocblas, stream));
    OK(rocblas_sdot(rocblas, LENGTH, ones.data, 1, y.data, 1, &sum));
    CHECK(sum == LENGTH);
}

static void return_a_value(void) { check_dot_on(blocking); }

static void follow_through_an_event(void) {
    OK(hipEventRecord(event, blocking));
    OK(hipStreamWaitEvent(non_blocking, event, 0));
    // The wait is for the record that was the latest.
    OK(hipEventRecord(event, second_blocking));
    check_dot_on(non_blocking);
}

static void follow_through_the_null_stream(void) {
    OK(hipMemcpyAsync(pinned, ones.data, sizeof *pinned, hipMemcpyDeviceToHost, NULL));
    check_dot_on(second_blocking);
}

static void follow_through_a_graph(void) {
    hipGraph_t graph;
    hipGraphExec_t exec;
    OK(hipStreamBeginCapture(non_blocking, hipStreamCaptureModeRelaxed));
    OK(hipStreamWaitEvent(non_blocking, event, hipEventWaitExternal));
    OK(hipMemcpyAsync(pinned, y.data, sizeof *pinned, hipMemcpyDeviceToHost, non_blocking));
    OK(hipStreamEndCapture(non_blocking, &graph));
    OK(hipGraphInstantiateWithFlags(&exec, graph, 0));
    *pinned = 0;
    OK(hipEventRecord(event, blocking));
    OK(hipGraphLaunch(exec, non_blocking));
    OK(hipStreamSynchronize(non_blocking));
    CHECK(*pinned == 1);
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
}

#define WAITS(wait) check_wait(wait, #wait)

static void check_wait(void (*wait)(void), const char *name) {
    clear();
    join(start(close_gate, blocking));
    add_one_on(blocking);
    pthread_t opener = start(open_gate_soon, NULL);
    wait();
    report(is_passed(), __FILE__, __LINE__, name, "has not waited");
    join(opener);
    check_sums(1);
}

// Scalars and the stream itself are gone, and memory is freed, before any of the work runs.
static void queued_work_keeps_what_it_needs(void) {
    enum { SIDE = 32 };
    Model model = new_model(miopenFloat, 2, 8, 8);
    char *expected = plain_results(&model, 1);
    pthread_t opener = pthread_self();
    hipStream_t stream;
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    Run run = new_run(&model, stream, 1);
    Array triangles[] = {filled(miopenFloat, 1, SIDE * SIDE), filled(miopenFloat, 2, SIDE * SIDE)};
    Array inverses[] = {filled(miopenFloat, 0, SIDE * SIDE), filled(miopenFloat, 0, SIDE * SIDE)};
    // The first round loads a GPU's kernels, which would wait for the host function.
    for (int is_gated = 0; is_gated < 2; is_gated++) {
        float *block, alpha = 3;
        clear();
        spoil_results(&run);
        if (is_gated) close_gate(stream);
        // A GPU's driver may wait for the host function when it allocates.
        if (is_gated && !on_cpu()) opener = start(open_gate_soon, NULL);
        run_network(&run);
        OK(hipMallocAsync((void **)&block, LENGTH * sizeof *block, stream));
        OK(hipMemcpyDtoDAsync(block, ones.data, LENGTH * sizeof *block, stream));
        OK(rocblas_saxpy(run.rocblas, LENGTH, &alpha, block, 1, y.data, 1));
        OK(hipFreeAsync(block, stream));
        for (int at = 0; at < 2; at++)
            OK(rocblas_strtri(run.rocblas, rocblas_fill_upper, rocblas_diagonal_non_unit, SIDE, triangles[at].data, SIDE,
                              inverses[at].data, SIDE));
        alpha = NAN;
    }
    OK(hipStreamDestroy(stream));
    if (on_cpu()) CHECK(!is_passed()), open_gate();
    else join(opener);
    check_sums(3);
    use_stream(&run, NULL);
    GIVES(&run, expected);
    HOLDS(inverses[0], 1);
    HOLDS(inverses[1], 0.5);
    destroy_run(&run);
    destroy_model(&model);
    free(expected);
}

// The rest is for the CPU. A GPU may share one hardware queue among streams, and its driver has its own ways.

static void other_streams_go_on(hipStream_t gated, hipStream_t other) {
    float a = 3, b = 4, c, s;
    clear();
    join(start(close_gate, gated));
    add_one_on(other);
    CHECK(*(float *)y.data == 1);
    OK(hipLaunchHostFunc(other, do_nothing, NULL));
    OK(hipStreamSynchronize(other));
    // In host pointer mode this is the host's own arithmetic.
    OK(rocblas_srotg(rocblas, &a, &b, &c, &s));
    CHECK(a == 5 && !is_passed());
    open_gate();
    OK(hipDeviceSynchronize());
    CHECK(is_passed());
}

static int is_done;

static void *multiply_until_done(void *stream) {
    enum { SIDE = 128 };
    const rocblas_operation plain = rocblas_operation_none;
    float *matrices = calloc(2 * SIDE * SIDE, sizeof(float));
    rocblas_handle own;
    OK(rocblas_create_handle(&own));
    OK(rocblas_set_stream(own, stream));
    while (!__atomic_load_n(&is_done, __ATOMIC_SEQ_CST))
        OK(rocblas_sgemm(own, plain, plain, SIDE, SIDE, SIDE, &one, matrices, SIDE, matrices, SIDE, &one,
                         matrices + SIDE * SIDE, SIDE));
    OK(rocblas_destroy_handle(own));
    return free(matrices), NULL;
}

static void a_busy_thread_shows_and_starves_nobody(void) {
    clear();
    pthread_t busy = start(multiply_until_done, blocking);
    time_t limit = deadline().tv_sec;
    while (hipStreamQuery(blocking) == hipSuccess && time(NULL) < limit) usleep(100);
    CHECK(time(NULL) < limit);
    add_one_on(blocking);
    add_one_on(NULL);
    OK(hipStreamSynchronize(blocking) || hipStreamSynchronize(NULL));
    check_sums(2);
    __atomic_store_n(&is_done, 1, __ATOMIC_SEQ_CST);
    join(busy);
}

static void wait_for_itself(void *stream) { REFUSED(hipStreamSynchronize(stream), hipErrorNotSupported, "host function"); }

static void work_in_the_child(void) {
    OK(hipStreamSynchronize(blocking) || hipEventSynchronize(event));
    OK(hipLaunchHostFunc(blocking, do_nothing, NULL));
    add_one_on(blocking);
    check_sums(1);
    // A leak checker would miss what the parent's threads hold.
    fflush(stdout);
    _exit(state.failures != 0);
}

static void exit_behind_a_host_function(void) {
    alarm(PATIENCE_SECONDS / 2);
    close_gate(NULL);
    OK(hipMemsetAsync(allocate(4), 0, 4, NULL));
}

static void queued_work_stays_with_the_parent_of_a_fork(void) {
    clear();
    close_gate(blocking);
    for (int round = 0; round < 2; round++) add_one_on(blocking);
    OK(hipEventRecord(event, blocking));
    IN_CHILD(work_in_the_child);
    open_gate();
    check_sums(2);
}

int main(void) {
    sem_init(&gate.opened, 0, 0);
    if (on_cpu()) IN_CHILD(exit_behind_a_host_function);
    if (on_emulator()) return puts("skipped: the emulated GPU runs host functions on their caller's thread"), 0;
    OK(hipStreamCreate(&blocking) || hipStreamCreate(&second_blocking));
    OK(hipStreamCreateWithFlags(&non_blocking, hipStreamNonBlocking));
    OK(hipEventCreate(&event));
    OK(rocblas_create_handle(&rocblas));
    OK(hipHostMalloc((void **)&pinned, sizeof *pinned, 0));
    ones = filled(miopenFloat, 1, LENGTH), y = filled(miopenFloat, 1, LENGTH);
    check_dot_on(NULL);

    two_threads_lose_no_update(NULL, NULL);
    two_threads_lose_no_update(non_blocking, non_blocking);
    two_threads_lose_no_update(blocking, blocking);
    two_threads_lose_no_update(blocking, NULL);
    two_threads_lose_no_update(NULL, hipStreamPerThread);
    a_host_function_may_need_its_callers_mutex();
    queries_see_another_threads_host_function();
    WAITS(wait_for_stream);
    WAITS(wait_for_device);
    WAITS(wait_for_event);
    WAITS(wait_for_event_on_null);
    WAITS(poll_stream);
    WAITS(copy_on_null);
    WAITS(copy_to_pageable_memory);
    WAITS(return_a_value);
    WAITS(follow_through_an_event);
    WAITS(follow_through_the_null_stream);
    WAITS(follow_through_a_graph);
    allocate(1);
    WAITS(free_a_block);
    queued_work_keeps_what_it_needs();
    if (on_cpu()) {
        other_streams_go_on(non_blocking, NULL);
        other_streams_go_on(NULL, non_blocking);
        other_streams_go_on(blocking, second_blocking);
        other_streams_go_on(hipStreamPerThread, hipStreamPerThread);
        a_busy_thread_shows_and_starves_nobody();
        OK(hipLaunchHostFunc(blocking, wait_for_itself, blocking));
        if (!getenv("ANYROC_TEST_UNDER_VALGRIND")) queued_work_stays_with_the_parent_of_a_fork();
    }
    OK(hipHostFree(pinned));
    OK(rocblas_destroy_handle(rocblas));
    OK(hipEventDestroy(event));
    OK(hipStreamDestroy(blocking) || hipStreamDestroy(second_blocking) || hipStreamDestroy(non_blocking));
    return finish();
}
