// What the CPU back end takes from its host: threads, time while idle, and memory. The library settles these
// once a process, so each scenario runs in a child of its own.
#define _GNU_SOURCE
#include <glob.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "host.h"

static const float one = 1, zero = 0;
// What a process that binds nothing counts. It is shared with the children.
static int *unbound_processors;

static void multiply(int side, int batch, void *in, void *out) {
    rocblas_handle handle;
    rocblas_stride stride = side * side;
    OK(rocblas_create_handle(&handle));
    OK(rocblas_sgemm_strided_batched(handle, rocblas_operation_transpose, rocblas_operation_transpose, side, side, side,
                                     &one, in, side, stride, in, side, stride, &zero, out, side, stride, batch));
    OK(rocblas_destroy_handle(handle));
}

static void *zeros(size_t bytes) {
    void *block = allocate(bytes);
    OK(hipMemset(block, 0, bytes));
    return block;
}

static void work_for_many_threads(void) { multiply(512, 1, zeros(1 << 20), zeros(1 << 20)); }

typedef struct {
    int count, asleep, fewest_cpus;
    long switches;
} Workers;

static int cpus_of(pid_t thread) {
    cpu_set_t mask;
    CHECK(sched_getaffinity(thread, sizeof mask, &mask) == 0);
    return CPU_COUNT(&mask);
}

// Every thread but this one.
static Workers workers(void) {
    Workers found = {0, 0, CPU_SETSIZE, 0};
    glob_t tasks;
    CHECK(glob("/proc/self/task/*/status", 0, NULL, &tasks) == 0);
    for (size_t at = 0; at < tasks.gl_pathc; at++) {
        pid_t thread = atoi(tasks.gl_pathv[at] + strlen("/proc/self/task/"));
        if (thread == getpid()) continue;
        if (cpus_of(thread) < found.fewest_cpus) found.fewest_cpus = cpus_of(thread);
        FILE *status = fopen(tasks.gl_pathv[at], "r");
        for (char line[4096]; fgets(line, sizeof line, status);) {
            if (strstr(line, "ctxt_switches:")) found.switches += atol(strchr(line, ':') + 1);
            found.asleep += strstr(line, "State:\tS") != NULL;
        }
        found.count++;
        fclose(status);
    }
    globfree(&tasks);
    return found;
}

static void keep_to_one_processor(void) {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(sched_getcpu(), &mask);
    CHECK(sched_setaffinity(0, sizeof mask, &mask) == 0);
}

static void threads_follow_the_affinity_mask(void) {
    keep_to_one_processor();
    work_for_many_threads();
    CHECK(workers().count == 0);
}

static void the_variable_overrides_the_mask(void) {
    keep_to_one_processor();
    setenv("ANYROC_NUM_THREADS", "3", 1);
    multiply(2, 1, zeros(16), zeros(16));
    CHECK(workers().count == 0);
    work_for_many_threads();
    CHECK(workers().count == 2);
}

static void *pin_and_work(void *unused) { return keep_to_one_processor(), work_for_many_threads(), unused; }

// The library counts the processors as it would for an unbound caller, and its workers may use them all.
static void check_pool_is_unbound(int cpus, void (*bind_and_work)(void)) {
    hipDeviceProp_t device;
    bind_and_work();
    OK(hipGetDeviceProperties(&device, 0));
    CHECK(device.multiProcessorCount == *unbound_processors && (workers().count > 0) == (*unbound_processors > 1));
    CHECK(workers().fewest_cpus >= cpus);
}

static void work_on_a_pinned_thread(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, pin_and_work, NULL) == 0 && pthread_join(thread, NULL) == 0);
    // The kernel lists a thread for a moment after it has been joined.
    usleep(50000);
}

static void one_pinned_thread_does_not_shrink_the_pool(void) { check_pool_is_unbound(cpus_of(0), work_on_a_pinned_thread); }

// GNU's OpenMP binds the thread that loads it.
static void work_under_openmp(void) {
    setenv("OMP_PROC_BIND", "true", 1);
    if (!dlopen("libgomp.so.1", RTLD_NOW | RTLD_LOCAL)) {
        puts("skipped for want of libgomp: OpenMP's binding");
        exit(0);
    }
    work_for_many_threads();
    CHECK(cpus_of(0) == 1);
}

static void openmps_binding_does_not_shrink_the_pool(void) { check_pool_is_unbound(cpus_of(0), work_under_openmp); }

static void taskset_holds_under_openmp(void) {
    keep_to_one_processor();
    work_under_openmp();
    CHECK(workers().count == 0);
}

static void count_unbound_processors(void) {
    hipDeviceProp_t device;
    OK(hipGetDeviceProperties(&device, 0));
    *unbound_processors = device.multiProcessorCount;
}

static bool put(const char *path, const char *format, int number) {
    FILE *file = fopen(path, "w");
    return file && fprintf(file, format, number) > 0 && fclose(file) == 0;
}

// Shows this process alone an empty folder for its cgroup, and enters it.
static bool pretend_cgroup(void) {
    int user = (int)getuid(), group = (int)getgid();
    return unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWCGROUP) == 0 && put("/proc/self/uid_map", "0 %d 1", user) &&
           put("/proc/self/setgroups", "deny", 0) && put("/proc/self/gid_map", "0 %d 1", group) &&
           mount("none", "/sys/fs/cgroup", "tmpfs", 0, NULL) == 0 && chdir("/sys/fs/cgroup") == 0;
}

// In either version of cgroups.
static bool pretend_quota(int processors) {
    return pretend_cgroup() && put("cgroup.controllers", "cpu", 0) && put("cpu.max", "%d00000 100000", processors) &&
           mkdir("cpu", 0700) == 0 && put("cpu/cpu.cfs_quota_us", "%d00000", processors) &&
           put("cpu/cpu.cfs_period_us", "100000", 0);
}

static void check_quota(int processors) {
    cpu_set_t mask;
    CHECK(sched_getaffinity(0, sizeof mask, &mask) == 0);
    if (CPU_COUNT(&mask) < 2 || !pretend_quota(processors)) {
        puts("skipped: the cgroup quota, which needs two processors and a user namespace");
        return;
    }
    work_for_many_threads();
    CHECK(workers().count == processors - 1);
}

static void a_quota_of_one_leaves_no_workers(void) { check_quota(1); }
static void a_quota_of_two_leaves_one(void) { check_quota(2); }

// 256 MiB, of which 100 are used. 36 of those are page cache.
static void check_memory_limit(const char *folder, const char *limit, const char *usage, const char *cache) {
    size_t free = 0, total = 0;
    void *block;
    if (!pretend_cgroup()) {
        puts("skipped: the cgroup's memory limit, which needs a user namespace");
        return;
    }
    mkdir(folder, 0700);
    CHECK(chdir(folder) == 0 && put(limit, "%d\n", 256 << 20) && put(usage, "%d\n", 100 << 20));
    CHECK(put("memory.stat", cache, 36 << 20));
    OK(hipMemGetInfo(&free, &total));
    CHECK(total == 256 << 20 && free == 192 << 20);
    OK(hipDeviceTotalMem(&total, 0));
    CHECK(total == 256 << 20);
    REFUSED(hipMalloc(&block, 300 << 20), hipErrorOutOfMemory, "more than");
}

static void memory_follows_a_v1_cgroup(void) {
    check_memory_limit("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "rss 1\ntotal_inactive_file %d\n");
}

static void memory_follows_a_v2_cgroup(void) {
    check_memory_limit(".", "memory.max", "memory.current", "anon 1\ninactive_file %d\n");
}

static void idle_workers_never_wake(void) {
    setenv("ANYROC_NUM_THREADS", "3", 1);
    work_for_many_threads();
    bool still = false;
    for (int attempt = 0; attempt < 100 && !still; attempt++) {
        Workers before = workers();
        usleep(200000);
        Workers after = workers();
        still = before.asleep == 2 && after.asleep == 2 && before.switches == after.switches;
    }
    CHECK(still);
}

enum { CHANNELS = 32, SIDE = 48, BATCH = 16, IMAGE_BYTES = CHANNELS * SIDE * SIDE * 4 };

static miopenTensorDescriptor_t square(bool channels_last, int count, int channels, int side) {
    const int *strides = INTS(channels * side * side, 1, side * channels, channels);
    return describe(miopenFloat, 4, INTS(count, channels, side, side), channels_last ? strides : NULL);
}

// One problem for each algorithm, in both layouts and all directions.
static void convolve(int batch, void *x, void *w, void *y) {
    const struct {
        int taps, stride, groups;
    } problems[] = {{3, 1, 1}, {3, 2, 1}, {1, 1, 1}, {3, 1, 8}, {3, 1, CHANNELS}};
    miopenHandle_t handle;
    miopenConvolutionDescriptor_t conv;
    OK(miopenCreate(&handle));
    OK(miopenCreateConvolutionDescriptor(&conv));
    for (size_t at = 0; at < 2 * COUNT(problems); at++) {
        int taps = problems[at / 2].taps, stride = problems[at / 2].stride, groups = problems[at / 2].groups;
        OK(miopenInitConvolutionDescriptor(conv, miopenConvolution, taps / 2, taps / 2, stride, stride, 1, 1));
        OK(miopenSetConvolutionGroupCount(conv, groups));
        miopenTensorDescriptor_t xd = square(at % 2, batch, CHANNELS, SIDE);
        miopenTensorDescriptor_t wd = square(at % 2, CHANNELS, CHANNELS / groups, taps);
        miopenTensorDescriptor_t yd = square(at % 2, batch, CHANNELS, SIDE / stride);
        OK(miopenConvolutionForward(handle, &one, xd, x, wd, w, conv, 0, &zero, yd, y, NULL, 0));
        OK(miopenConvolutionBackwardData(handle, &one, yd, y, wd, w, conv, 0, &zero, xd, x, NULL, 0));
        OK(miopenConvolutionBackwardWeights(handle, &one, yd, y, xd, x, conv, 0, &zero, wd, w, NULL, 0));
    }
    OK(miopenDestroyConvolutionDescriptor(conv));
    OK(miopenDestroy(handle));
}

static void scratch_is_flat_at_ten_times_the_batch(void) {
    setenv("ANYROC_NUM_THREADS", "2", 1);
    void *x = zeros(10 * BATCH * IMAGE_BYTES), *w = zeros(IMAGE_BYTES), *y = zeros(10 * BATCH * IMAGE_BYTES);
    struct rusage usage[2];
    for (int larger = 0; larger < 2; larger++) {
        int batch = larger ? 10 * BATCH : BATCH;
        convolve(batch, x, w, y);
        multiply(256, batch, x, y);
        CHECK(getrusage(RUSAGE_SELF, &usage[larger]) == 0);
    }
    // Another blocking may take a huge page or two more. Each tensor grows by 40 MiB.
    long grown_kib = usage[1].ru_maxrss - usage[0].ru_maxrss;
    printf("peak memory grew by %ld KiB\n", grown_kib);
    CHECK(grown_kib < 6 << 10);
}

int main(void) {
    setenv("ANYROC_BACKEND", "cpu", 1);
    unsetenv("ANYROC_NUM_THREADS");
    IN_CHILD(threads_follow_the_affinity_mask);
    unbound_processors = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    IN_CHILD(count_unbound_processors);
    IN_CHILD(one_pinned_thread_does_not_shrink_the_pool);
    IN_CHILD(openmps_binding_does_not_shrink_the_pool);
    IN_CHILD(taskset_holds_under_openmp);
    IN_CHILD(memory_follows_a_v1_cgroup);
    IN_CHILD(memory_follows_a_v2_cgroup);
    IN_CHILD(the_variable_overrides_the_mask);
    IN_CHILD(a_quota_of_one_leaves_no_workers);
    IN_CHILD(a_quota_of_two_leaves_one);
    IN_CHILD(idle_workers_never_wake);
    IN_CHILD(scratch_is_flat_at_ten_times_the_batch);
    return finish_parent();
}
