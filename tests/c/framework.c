// What anyroc.h adds for frameworks: named back ends, dry runs, the host's threads and memory, and PyTorch's forms of the operations.
#include <pthread.h>

#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)

static miopenHandle_t handle;
static const anyroc_activation_t identity = ANYROC_ACTIVATION_NONE, relu = ANYROC_ACTIVATION_RELU;

static void matmul_in_every_order(miopenDataType_t type) {
    // [[1, 2, 3], [4, 5, 6]] and [[1, 0], [0, -1], [2, 1]], by rows and by columns.
    Array a[] = {ARRAY(type, 1, 2, 3, 4, 5, 6), ARRAY(type, 1, 4, 2, 5, 3, 6)};
    Array b[] = {ARRAY(type, 1, 0, 0, -1, 2, 1), ARRAY(type, 1, 0, 2, 0, -1, 1)};
    Array c[] = {ARRAY(type, 1, 2, 3, 4), ARRAY(type, 1, 3, 2, 4)}, bias = ARRAY(type, 10, -8);
    miopenTensorDescriptor_t as[] = {PACKED(type, 2, 3), describe(type, 2, INTS(2, 3), INTS(1, 2))};
    miopenTensorDescriptor_t bs[] = {PACKED(type, 3, 2), describe(type, 2, INTS(3, 2), INTS(1, 3))};
    miopenTensorDescriptor_t ds[] = {PACKED(type, 2, 2), describe(type, 2, INTS(2, 2), INTS(1, 2))};
    for (int order = 0; order < 8; order++) {
        int i = order & 1, j = order >> 1 & 1, k = order >> 2;
        Array d = filled(type, NAN, 4);
        OK(anyroc_matmul(handle, 1, as[i], a[i].data, bs[j], b[j].data, 0, NULL, NULL, NULL, NULL, identity, ds[k], d.data));
        SAME(d, k ? VALUES(7, 16, 1, 1) : VALUES(7, 1, 16, 1), 4);
        OK(anyroc_matmul(handle, 2, as[i], a[i].data, bs[j], b[j].data, 2, ds[k], c[k].data, PACKED(type, 2), bias.data,
                         relu, ds[k], d.data));
        SAME(d, k ? VALUES(26, 48, 0, 2) : VALUES(26, 0, 48, 2), 4);
    }
    // A batch of two rows shares one b, and has a bias for each entry.
    Array d = filled(type, NAN, 4);
    OK(anyroc_matmul(handle, 1, PACKED(type, 2, 1, 3), a[0].data, bs[0], b[0].data, 0, NULL, NULL, PACKED(type, 2, 1, 1),
                     bias.data, identity, PACKED(type, 2, 1, 2), d.data));
    HOLDS(d, 17, 11, 8, -7);
    BAD(anyroc_matmul(handle, 1, as[0], a[0].data, as[0], a[1].data, 0, NULL, NULL, NULL, NULL, identity, ds[0], d.data),
        "b is 1 x 2 x 3");
    BAD(anyroc_matmul(handle, 1, as[0], a[0].data, bs[0], b[0].data, 0, NULL, NULL, PACKED(type, 3), a[1].data, identity,
                      ds[0], d.data),
        "do not broadcast");
    HOLDS(d, 17, 11, 8, -7);
}

static void convolution_with_each_epilogue(void) {
    miopenDataType_t type = miopenFloat;
    miopenConvolutionDescriptor_t conv;
    OK(miopenCreateConvolutionDescriptor(&conv));
    OK(miopenInitConvolutionDescriptor(conv, miopenConvolution, 0, 0, 1, 1, 1, 1));
    miopenTensorDescriptor_t row = PACKED(type, 1, 1, 1, 3), one = PACKED(type, 1, 1, 1, 1);
    Array x = ARRAY(type, -1, 0, 3), w = ARRAY(type, 2), z = ARRAY(type, -1, 0, 0), y = filled(type, NAN, 3);
    OK(anyroc_convolution(handle, conv, row, x.data, one, w.data, NULL, NULL, NULL, NULL, identity, row, y.data));
    HOLDS(y, -2, 0, 6);
    const double results[][3] = {{-1, 2, 8}, {0, 2, 8}, {0, 2, 6}, {-0.158655, 1.954500, 8}, {-0.158808, 1.954598, 8},
                                 {-0.268941, 1.761594, 7.997317}};
    for (size_t at = 0; at < COUNT(results); at++) {
        OK(anyroc_convolution(handle, conv, row, x.data, one, w.data, one, w.data, row, z.data, (anyroc_activation_t)at, row,
                              y.data));
        CLOSE(y, results[at], 3, 3e-6);
    }
    OK(miopenDestroyConvolutionDescriptor(conv));
}

static void a_descriptor_may_hold_silu(void) {
    miopenActivationDescriptor_t silu;
    miopenActivationMode_t mode;
    miopenTensorDescriptor_t pair = PACKED(miopenFloat, 1, 1, 1, 2);
    Array x = ARRAY(miopenFloat, -1, 2), y = filled(miopenFloat, NAN, 2);
    float alpha = 1, beta = 0;
    double unused;
    OK(miopenCreateActivationDescriptor(&silu));
    OK(anyroc_set_activation(silu, ANYROC_ACTIVATION_SILU));
    OK(miopenActivationForward(handle, silu, &alpha, pair, x.data, &beta, pair, y.data));
    CLOSE(y, VALUES(-0.268941, 1.761594), 2, 3e-6);
    REFUSED(miopenGetActivationDescriptor(silu, &mode, &unused, &unused, &unused), miopenStatusNotImplemented, "no mode");
    miopenProblem_t problem;
    REFUSED(miopenCreateActivationProblem(&problem, silu, miopenProblemDirectionForward), miopenStatusNotImplemented, "no mode");
    OK(miopenDestroyActivationDescriptor(silu));
}

static void group_norm_and_its_gradients(void) {
    miopenDataType_t type = miopenDouble;
    miopenTensorDescriptor_t all = PACKED(type, 1, 2, 2), pair = PACKED(type, 2), one = PACKED(type, 1);
    Array x = ARRAY(type, 1, 3, 3, 1), w = ARRAY(type, 2, 4), y = filled(type, NAN, 4), dx = filled(type, NAN, 4);
    Array mean = filled(type, NAN, 1), rstd = filled(type, NAN, 1), dw = filled(type, NAN, 2), db = filled(type, NAN, 2);
    OK(anyroc_norm_forward(handle, ANYROC_NORM_GROUP, 1, 3, all, x.data, pair, w.data, NULL, NULL, all, y.data, one,
                           mean.data, one, rstd.data));
    HOLDS(y, -1, 1, 2, -2);
    OK(anyroc_norm_backward(handle, ANYROC_NORM_GROUP, 1, all, ARRAY(type, 8, 0, 0, 0).data, all, x.data, pair, w.data,
                            one, mean.data, one, rstd.data, all, dx.data, pair, dw.data, pair, db.data));
    HOLDS(dx, 5.5, -1.5, -1.5, -2.5);
    HOLDS(dw, -4, 0);
    HOLDS(db, 8, 0);
    OK(anyroc_norm_forward(handle, ANYROC_NORM_RMS, 1, 11, all, x.data, NULL, NULL, NULL, NULL, all, y.data, NULL, NULL,
                           NULL, NULL));
    HOLDS(y, 0.25, 0.75, 0.75, 0.25);
}

static void pooling_may_propagate_nan(void) {
    miopenPoolingDescriptor_t pool;
    OK(miopenCreatePoolingDescriptor(&pool));
    OK(miopenSet2dPoolingDescriptor(pool, miopenPoolingMax, 1, 3, 0, 0, 1, 3));
    Array x = ARRAY(miopenFloat, NAN, NAN, 1, 2, 4, 3), y = filled(miopenFloat, 0, 2), indices = filled(miopenInt8, 9, 2);
    float alpha = 1, beta = 0;
    for (int propagates = 0; propagates < 2; propagates++) {
        OK(anyroc_set_pooling_propagates_nan(pool, propagates));
        OK(miopenPoolingForward(handle, pool, &alpha, PACKED(miopenFloat, 1, 1, 1, 6), x.data, &beta,
                                PACKED(miopenFloat, 1, 1, 1, 2), y.data, true, indices.data, 2));
        HOLDS(y, propagates ? NAN : 1, 4);
        HOLDS(indices, propagates ? 1 : 2, 1);
    }
    OK(miopenDestroyPoolingDescriptor(pool));
}

static void a_dry_run_writes_nothing(void) {
    miopenTensorDescriptor_t pair = PACKED(miopenFloat, 2);
    Array x = ARRAY(miopenFloat, 1, 2), y = filled(miopenFloat, 7, 2);
    OK(anyroc_set_dry_run(handle, true));
    OK(anyroc_contiguous(handle, pair, x.data, pair, y.data));
    BAD(anyroc_contiguous(handle, pair, x.data, PACKED(miopenFloat, 1), y.data), "lengths");
    HOLDS(y, 7, 7);
    OK(anyroc_set_dry_run(handle, false));
    OK(anyroc_contiguous(handle, pair, x.data, pair, y.data));
    HOLDS(y, 1, 2);
}

enum { BLOCK = 1 << 16, BLOCKS = 8 };

// A stack of blocks. Work on one stream runs in order, so a block can be lent again at once.
static struct {
    char *memory;
    int blocks, lent, loans;
} pool;

static void *lend(void *context, size_t bytes) {
    CHECK(context == &pool);
    return bytes > BLOCK || pool.lent == pool.blocks ? NULL : (pool.loans++, pool.memory + BLOCK * pool.lent++);
}

static void take_back(void *context, void *block) {
    pool.lent--;
    CHECK(context == &pool && block == pool.memory + BLOCK * pool.lent);
}

// The mask's gradient takes scratch memory on every back end.
static void scratch_memory_may_be_the_hosts(void) {
    miopenDataType_t type = miopenFloat;
    miopenTensorDescriptor_t one = PACKED(type, 1, 1, 1, 1), keys = PACKED(type, 1, 1, 2, 1), row = PACKED(type, 1, 1, 1, 2);
    Array zeros = filled(type, 0, 2), v = ARRAY(type, 0, 4), o = ARRAY(type, 2), stats = ARRAY(type, 0, 0.5);
    Array dq = filled(type, 7, 1), dk = filled(type, 7, 2), dv = filled(type, 7, 2), dmask = filled(type, 7, 2);
    anyroc_attention_options_t options = {.scale = 1};
    int is_gpu = strcmp(anyroc_backend(), "cpu") != 0;
    OK(hipMalloc((void **)&pool.memory, BLOCK * BLOCKS));
    BAD(anyroc_set_scratch_allocator(handle, lend, NULL, &pool), "only one");
    OK(anyroc_set_scratch_allocator(handle, lend, take_back, &pool));
    for (pool.blocks = is_gpu ? 0 : BLOCKS; pool.blocks <= BLOCKS; pool.blocks += BLOCKS) {
        miopenStatus_t status = anyroc_attention_backward(handle, &options, one, zeros.data, keys, zeros.data, keys, v.data, row,
                                                          zeros.data, one, o.data, stats.data, one, o.data, one, dq.data,
                                                          keys, dk.data, keys, dv.data, row, dmask.data);
        CHECK(status == (pool.blocks ? miopenStatusSuccess : miopenStatusAllocFailed));
        HOLDS(dmask, pool.blocks ? -2 : 7, pool.blocks ? 2 : 7);
    }
    CHECK((pool.loans > 0) == is_gpu && !pool.lent);
    OK(anyroc_set_scratch_allocator(handle, NULL, NULL, NULL));
    OK(hipFree(pool.memory));
}

static struct {
    void (*work)(void *);
    void *data;
    unsigned forks, asked;
} team;

static void *member(void *unused) {
    team.work(team.data);
    return unused;
}

// It starts fewer threads than it is asked for, and the caller is not among them.
static void fork_two(void (*work)(void *), void *data, unsigned threads, unsigned flags) {
    pthread_t members[2];
    team.work = work, team.data = data, team.forks++, team.asked = threads + flags;
    for (int at = 0; at < 2; at++) CHECK(!pthread_create(&members[at], NULL, member, NULL));
    for (int at = 0; at < 2; at++) pthread_join(members[at], NULL);
}

static void the_cpu_runs_on_the_hosts_threads_beside_any_back_end(void) {
    enum { SIDE = 600 };
    static float x[SIDE][SIDE], y[SIDE][SIDE];
    miopenHandle_t cpu;
    BAD(anyroc_create_handle(&cpu, "tpu", 0, NULL), "backend is tpu, but it must be rocm, cuda or cpu");
    BAD(anyroc_create_handle(&cpu, "cpu", 1, NULL), "device is 1, but cpu has 1");
    OK(anyroc_create_handle(&cpu, "cpu", 0, NULL));
    miopenTensorDescriptor_t from = describe(miopenFloat, 2, INTS(SIDE, SIDE), INTS(1, SIDE));
    for (int round = 0; round < 2; round++) {
        for (int at = 0; at < SIDE * SIDE; at++) x[at / SIDE][at % SIDE] = (float)(at + round);
        OK(round ? anyroc_set_host_threads(0, NULL) : anyroc_set_host_threads(3, fork_two));
        OK(anyroc_contiguous(cpu, from, x, PACKED(miopenFloat, SIDE, SIDE), y));
        int wrong = 0;
        for (int at = 0; at < SIDE * SIDE; at++) wrong += y[at / SIDE][at % SIDE] != x[at % SIDE][at / SIDE];
        CHECK(!wrong && team.forks == 1 && team.asked == 3);
    }
    OK(miopenDestroy(cpu));
}

int main(void) {
    OK(anyroc_create_handle(&handle, anyroc_backend(), 0, NULL));
    matmul_in_every_order(miopenFloat);
    matmul_in_every_order(miopenBFloat16);
    convolution_with_each_epilogue();
    a_descriptor_may_hold_silu();
    group_norm_and_its_gradients();
    pooling_may_propagate_nan();
    a_dry_run_writes_nothing();
    scratch_memory_may_be_the_hosts();
    the_cpu_runs_on_the_hosts_threads_beside_any_back_end();
    OK(miopenDestroy(handle));
    return finish();
}
