// Memory runs out at each allocation of a process's life in turn. Every call then works or gives the allocation status
// with its output untouched, works once there is memory again, and the network's results are right. Only a BLAS routine
// of several steps may have written a part, and must say so.
#define _GNU_SOURCE
#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "host.h"

static void before_call(void);
static bool must_repeat(int status, const char *call);
#define CALL(call) do before_call(); while (must_repeat((int)(call), #call))
#include "network.h"

// Shared with the children.
static struct {
    long refused_allocations, refused_calls, refusals_here;
    size_t expected_bytes;
    char expected[8 << 20];
} *shared;

// In the calls from now on, `lasting` allocations fail after `granted` have worked.
static long granted, lasting;
static bool is_in_call;

static bool runs_out(void) {
    if (!is_in_call || !lasting) return false;
    long place = __sync_sub_and_fetch(&granted, 1);
    if (place >= 0 || -place > lasting) return false;
    __sync_fetch_and_add(&shared->refusals_here, 1);
    return true;
}

static void end_injection(void) { lasting = 0; }
// Gives the process more memory, after a call was refused.
static void (*relieve)(void) = end_injection;

// Planning repeats the same few allocations tens of thousands of times. One that has the call, the depth of stack and
// the power of two of an earlier one is no new place for memory to run out.
static size_t call_number;

static bool is_new_place(size_t bytes) {
    static bool seen[1 << 16];
    uint64_t place = (uintptr_t)__builtin_frame_address(0) ^ call_number << 48 ^ (uint64_t)__builtin_clzl(bytes | 1) << 58;
    return !__sync_lock_test_and_set(&seen[(place ^ place >> 32) * 0x9e3779b97f4a7c15 >> 48], true);
}

static bool host_runs_out;

static bool malloc_fails(size_t bytes) {
    return host_runs_out && is_in_call && (granted < 0 || is_new_place(bytes)) && runs_out();
}

// These take the place of the C library's in the whole process.
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
#define UNLESS_SHORT(call) (malloc_fails(bytes) ? (errno = ENOMEM, (void *)NULL) : call)
void *malloc(size_t bytes) { return UNLESS_SHORT(__libc_malloc(bytes)); }
void *calloc(size_t count, size_t bytes) { return UNLESS_SHORT(__libc_calloc(count, bytes)); }
void *realloc(void *old, size_t bytes) { return UNLESS_SHORT(__libc_realloc(old, bytes)); }
int posix_memalign(void **block, size_t alignment, size_t bytes) {
    return (*block = UNLESS_SHORT(__libc_memalign(alignment, bytes))) ? 0 : ENOMEM;
}

// The output of the layer that is running, where the host can read it. It starts as NaN.
static const char *watched;
static size_t watched_bytes;

// A limit on the address space that holds during calls only, so that the test's own allocations work.
static struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

static void before_call(void) {
    if (limit.rlim_cur != RLIM_INFINITY) setrlimit(RLIMIT_AS, &limit);
    call_number++, is_in_call = true;
}

static bool must_repeat(int status, const char *call) {
    is_in_call = false;
    if (limit.rlim_cur != RLIM_INFINITY) setrlimit(RLIMIT_AS, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    int short_of_memory = call[0] == 'h'   ? hipErrorOutOfMemory
                          : call[0] == 'r' ? rocblas_status_memory_error
                                           : miopenStatusAllocFailed;
    if (status != short_of_memory) return check_status(status, 0, "", __FILE__, __LINE__, call), false;
    shared->refused_calls++;
    CHECK(*anyroc_last_error());
    bool untouched = !watched || (*watched == (char)0xff && !memcmp(watched, watched + 1, watched_bytes - 1));
    bool admits_it = call[0] == 'r' && strstr(anyroc_last_error(), "partly written");
    report(untouched || admits_it, __FILE__, __LINE__, call, "was refused, but wrote to its output");
    if (admits_it) watched = NULL;
    relieve();
    return !state.failures;
}

// Another solver may round in another way.
static void compare(const Model *model, const char *got) {
    if (!shared->expected_bytes) memcpy(shared->expected, got, shared->expected_bytes = result_bytes(model));
    for (int layer = 0; layer < LAYERS; layer++) {
        const char *have = got + layer * model->buffer_bytes, *want = shared->expected + layer * model->buffer_bytes;
        if (!memcmp(have, want, model->buffer_bytes)) continue;
        double largest = 0, worst = 0;
        for (size_t at = 0; at < model->buffer_bytes / sizeof(float); at++) {
            double a = load(miopenFloat, have, at), b = load(miopenFloat, want, at);
            largest = fmax(largest, fabs(b));
            worst = fmax(worst, !isnan(a) != !isnan(b) ? INFINITY : fabs(a - b));
        }
        CHECK(worst <= 1e-4 * largest);
    }
}

static int channels = 16, side = 16;

static void life(void) {
    hipStream_t stream = NULL;
    hipEvent_t event = NULL;
    miopenConvAlgoPerf_t found;
    int count;
    CALL(hipStreamCreate(&stream));
    CALL(hipEventCreate(&event));
    Model model = new_model(miopenFloat, 4, channels, side);
    Run run = new_run(&model, stream, 1);
    for (int layer = 0; layer < LAYERS; layer++) {
        watched = on_real_gpu() ? NULL : buffer(&run, layer), watched_bytes = model.buffer_bytes;
        run_layer(&run, layer);
    }
    watched = NULL;
    if (on_cpu()) {
        CALL(miopenSetConvolutionAttribute(model.conv, MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC, 0));
        CALL(miopenFindConvolutionForwardAlgorithm(run.miopen, model.image, buffer(&run, X), model.filter,
                                                   buffer(&run, W), model.conv, model.image, buffer(&run, CONVOLVED), 1,
                                                   &count, &found, NULL, 0, false));
    }
    CALL(hipEventRecord(event, stream));
    char *got = results(&run);
    compare(&model, got);
    free(got);
    destroy_run(&run);
    destroy_model(&model);
    CALL(hipEventDestroy(event));
    CALL(hipStreamDestroy(stream));
}

// Returns whether the child met a failing allocation.
static bool try_child(void (*scenario)(void), const char *what, long number) {
    char subject[100];
    snprintf(subject, sizeof subject, "the process with %s %ld", what, number);
    shared->refusals_here = 0;
    check_outcome(outcome_of(start_child(scenario)), subject, __FILE__, __LINE__);
    shared->refused_allocations += shared->refusals_here > 0;
    return shared->refusals_here > 0;
}

static void summarise(const char *what) {
    printf("%s: %ld processes ran short, and %ld calls were refused\n", what, shared->refused_allocations,
           shared->refused_calls);
    CHECK(shared->refused_allocations > 0 && shared->refused_calls > 0);
    shared->refused_allocations = shared->refused_calls = 0;
}

// Fails one allocation, and then all from that one on, at every `step`th place.
static void fail_at_each_allocation(void (*scenario)(void), long step, const char *what) {
    bool ran_short = true;
    for (granted = 0; ran_short && !state.failures; granted += step) {
        lasting = 1;
        try_child(scenario, "a failure of allocation", granted);
        lasting = 1L << 40;
        ran_short = try_child(scenario, "failures from allocation", granted);
    }
    lasting = 0;
    summarise(what);
}

static void life_with_failing_malloc(void) {
    host_runs_out = true;
    life();
}

// y += convolution + bias, and then an activation that takes a second pass. If that pass ran short after the first,
// another try would add the convolution twice. Its table has an entry for each element, so it needs the most memory.
static void residual_with_failing_malloc(void) {
    enum { CHANNELS = 4, SIDE = 128, LEN = CHANNELS * SIDE * SIDE };
    const float one = 1;
    miopenHandle_t handle;
    miopenConvolutionDescriptor_t convolution;
    miopenActivationDescriptor_t absolute;
    OK(miopenCreate(&handle));
    OK(miopenCreateConvolutionDescriptor(&convolution));
    OK(miopenCreateActivationDescriptor(&absolute));
    OK(miopenSetActivationDescriptor(absolute, miopenActivationABS, 0, 0, 0));
    miopenTensorDescriptor_t image = PACKED(miopenFloat, 1, CHANNELS, SIDE, SIDE);
    miopenTensorDescriptor_t filter = PACKED(miopenFloat, CHANNELS, CHANNELS, 1, 1);
    Array ones = filled(miopenFloat, 1, LEN), y = filled(miopenFloat, 10, LEN);
    host_runs_out = true;
    CALL(miopenConvolutionBiasActivationForward(handle, &one, image, ones.data, filter, ones.data, convolution,
                                                miopenConvolutionFwdAlgoGEMM, NULL, 0, &one, image, y.data, image,
                                                ones.data, absolute, image, y.data));
    HOLDS(y, 10 + CHANNELS + 1);
}

static void life_with_failing_device(void) {
    *(bool (**)(void))emulator_symbol("emulator_memory_runs_out") = runs_out;
    life();
}

static size_t slack;

static void raise_limit(void) {
    shared->refusals_here++;
    limit.rlim_cur += 1 << 20;
}

// The kernel ends a process whose stack cannot grow, whatever a library does.
__attribute__((noinline)) static void grow_stack(void) {
    volatile char pages[2 << 20];
    for (size_t at = sizeof pages; at; at -= 4096) pages[at - 1] = 0;
}

// As under `ulimit -v`, in a program that has used up its heap.
static void life_in_little_address_space(void) {
    grow_stack();
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = footprint().mapped;
    before_call();
    for (size_t bytes = 1 << 16; bytes; bytes /= 2)
        for (void *volatile block = malloc(bytes); block;) block = malloc(bytes);
    must_repeat(0, "malloc");
    limit.rlim_cur += slack;
    relieve = raise_limit;
    life();
}

static void *hoard[1 << 12];
static size_t hoarded;

static void free_some_hoard(void) {
    shared->refusals_here++;
    CHECK(hoarded > 0);
    if (hoarded) OK(hipFree(hoard[--hoarded]));
}

// The card is full, and gets back 16 MiB each time that a call is refused.
static void life_on_a_full_card(void) {
    size_t free_bytes, total, piece = 16 << 20, in_pieces = (size_t)2 << 30;
    void *most = NULL;
    OK(hipMemGetInfo(&free_bytes, &total));
    if (free_bytes > in_pieces) OK(hipMalloc(&most, free_bytes - in_pieces));
    for (; piece >= 1 << 20; piece /= 4)
        while (hoarded < COUNT(hoard) && hipMalloc(&hoard[hoarded], piece) == hipSuccess) hoarded++;
    relieve = free_some_hoard;
    life();
}

static void exit_with_whether_emulated(void) { exit(on_emulator()); }

int main(void) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    setenv("ANYROC_NUM_THREADS", "3", 1);
    // Every fifth place by default, and each with ANYROC_TEST_CASES=5.
    long step = (499 + scaled(100, 1)) / scaled(100, 1);
    if (on_cpu()) {
        IN_CHILD(life);
        fail_at_each_allocation(life_with_failing_malloc, step, "malloc");
        fail_at_each_allocation(residual_with_failing_malloc, 1, "malloc in a fused convolution");
        for (slack = 0; slack < 128 << 20; slack += (size_t)step * (4 << 10) + slack / 8)
            try_child(life_in_little_address_space, "spare bytes of address space:", (long)slack);
        summarise("ulimit -v");
    } else if (owns_gpu()) {
        channels = 32, side = 32;
        IN_CHILD(life);
        try_child(life_on_a_full_card, "free bytes on the card:", 0);
        summarise("a full card");
    } else if (outcome_of(start_child(exit_with_whether_emulated))) {
        channels = side = 8;
        IN_CHILD(life);
        fail_at_each_allocation(life_with_failing_device, 1, "the emulated GPU");
    } else {
        puts("skipped: filling the card, which ANYROC_TEST_OWNS_GPU=1 allows");
    }
    return finish_parent();
}
