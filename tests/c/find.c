// Find 2.0, the tuning policy and the allocator.
//
// find FILE loads the solution in that file and runs it, which is how the test gets a process that has searched nothing.
#define _GNU_SOURCE
#include "host.h"
#include "saved_solutions.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)
#define ARGUMENTS(...) COUNT(((miopenTensorArgument_t[]){__VA_ARGS__})), ((miopenTensorArgument_t[]){__VA_ARGS__}), NULL, 0
#define FLOATS(...) ARRAY(miopenFloat, __VA_ARGS__)
#define XWY(x, w, y) \
    ARGUMENTS({miopenTensorConvolutionX, NULL, (x).data}, {miopenTensorConvolutionW, NULL, (w).data}, {miopenTensorConvolutionY, NULL, (y).data})

static miopenHandle_t handle;

// A 3 x 3 layer with padding 1, and its output.
enum { CHANNELS = 8, SIDE = 6, IMAGE = CHANNELS * SIDE * SIDE, FILTER = CHANNELS * CHANNELS * 9 };
static Array layer_x, layer_w;
static double layer_y[IMAGE];

static void make_layer(void) {
    double x[IMAGE], w[FILTER];
    small_integers(x, IMAGE), small_integers(w, FILTER);
    for (int at = 0; at < IMAGE; at++)
        for (int tap = 0; tap < CHANNELS * 9; tap++) {
            int row = at / SIDE % SIDE + tap / 3 % 3 - 1, column = at % SIDE + tap % 3 - 1;
            if (row >= 0 && row < SIDE && column >= 0 && column < SIDE)
                layer_y[at] += x[(tap / 9 * SIDE + row) * SIDE + column] * w[at / (SIDE * SIDE) * CHANNELS * 9 + tap];
        }
    layer_x = upload(miopenFloat, x, IMAGE), layer_w = upload(miopenFloat, w, FILTER);
}

static void check_layer(miopenSolution_t solution) {
    Array y = filled(miopenFloat, NAN, IMAGE);
    OK(miopenRunSolution(handle, solution, XWY(layer_x, layer_w, y)));
    CLOSE(y, layer_y, IMAGE, 1e-3);
}

static miopenProblem_t convolution(miopenConvolutionMode_t mode, int pad, int find_mode, miopenProblemDirection_t direction,
                                   miopenTensorDescriptor_t x, miopenTensorDescriptor_t w, miopenTensorDescriptor_t y) {
    miopenConvolutionDescriptor_t descriptor = NULL;
    miopenProblem_t problem = NULL;
    OK(miopenCreateConvolutionDescriptor(&descriptor));
    OK(miopenInitConvolutionDescriptor(descriptor, mode, pad, pad, 1, 1, 1, 1));
    OK(miopenHiddenSetConvolutionFindMode(descriptor, find_mode));
    OK(miopenCreateConvProblem(&problem, descriptor, direction));
    OK(miopenDestroyConvolutionDescriptor(descriptor));
    OK(miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionX, x));
    OK(miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionW, w));
    if (y) OK(miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionY, y));
    return problem;
}

static miopenProblem_t layer(int find_mode) {
    miopenTensorDescriptor_t image = PACKED(miopenFloat, 1, CHANNELS, SIDE, SIDE), w = PACKED(miopenFloat, CHANNELS, CHANNELS, 3, 3);
    return convolution(miopenConvolution, 1, find_mode, miopenProblemDirectionForward, image, w, image);
}

static miopenProblem_t activation(miopenActivationMode_t mode, double alpha, miopenProblemDirection_t direction) {
    miopenActivationDescriptor_t descriptor = NULL;
    miopenProblem_t problem = NULL;
    OK(miopenCreateActivationDescriptor(&descriptor));
    OK(miopenSetActivationDescriptor(descriptor, mode, alpha, 0, 0));
    OK(miopenCreateActivationProblem(&problem, descriptor, direction));
    OK(miopenDestroyActivationDescriptor(descriptor));
    return problem;
}

static void describe_ids(miopenProblem_t problem, miopenTensorDescriptor_t tensor, const int *ids) {
    for (; *ids; ids++) OK(miopenSetProblemTensorDescriptor(problem, (miopenTensorArgumentId_t)*ids, tensor));
}

static void fuse(miopenProblem_t problem, miopenProblem_t next) {
    OK(miopenFuseProblems(problem, next));
    OK(miopenDestroyProblem(next));
}

// It destroys the problem, and gives its best solution as saved and loaded again.
static miopenSolution_t solve(miopenProblem_t problem) {
    miopenSolution_t solution = NULL;
    char bytes[2048];
    size_t size = 0;
    OK(miopenFindSolutions(handle, problem, NULL, &solution, NULL, 1));
    OK(miopenDestroyProblem(problem));
    OK(miopenGetSolutionSize(solution, &size));
    CHECK(size <= sizeof bytes);
    OK(miopenSaveSolution(solution, bytes) || miopenDestroySolution(solution));
    OK(miopenLoadSolution(&solution, bytes, size));
    return solution;
}

#define RUN_ONCE(problem, ...)                            \
    do {                                                  \
        miopenSolution_t once = solve(problem);           \
        OK(miopenRunSolution(handle, once, __VA_ARGS__)); \
        OK(miopenDestroySolution(once));                  \
    } while (0)

// The solver that a new process runs these bytes with, by its log.
static const char *solver_in_new_process(const char *program, const char *bytes, size_t size) {
    static char solver[100];
    char path[] = "/tmp/anyroc-solution-XXXXXX", command[4200], line[4096];
    int file = mkstemp(path);
    CHECK(write(file, bytes, size) == (ssize_t)size && !close(file));
    snprintf(command, sizeof command, "ANYROC_LOG=1 '%s' %s 2>&1", program, path);
    FILE *log = popen(command, "r");
    for (*solver = 0; fgets(line, sizeof line, log);)
        if (strstr(line, "MIOpenDriver conv") && strstr(line, "# ")) sscanf(strstr(line, "# "), "# %99s", solver);
    CHECK(pclose(log) == 0 && *solver && !unlink(path));
    return solver;
}

static void run_file(const char *path) {
    char bytes[2048];
    miopenSolution_t solution = NULL;
    FILE *file = fopen(path, "rb");
    OK(miopenLoadSolution(&solution, bytes, fread(bytes, 1, sizeof bytes, file)));
    check_layer(solution);
    OK(miopenDestroySolution(solution) || fclose(file));
}

// MIGraphX asks for one solution. This asks for all, to see that each runs its own solver.
static void as_migraphx_does(const char *program) {
    miopenProblem_t problem = layer(miopenConvolutionFindModeNormal);
    miopenFindOptions_t options = NULL;
    miopenSolution_t solutions[16];
    size_t count = 0;
    OK(miopenCreateFindOptions(&options));
    OK(miopenSetFindOptionPreallocatedTensor(options, miopenTensorConvolutionX, layer_x.data));
    OK(miopenSetFindOptionPreallocatedTensor(options, miopenTensorConvolutionW, layer_w.data));
    OK(miopenSetFindOptionPreallocatedTensor(options, miopenTensorConvolutionY, filled(miopenFloat, 0, IMAGE).data));
    OK(miopenSetFindOptionPreallocatedWorkspace(options, NULL, 0));
    OK(miopenSetFindOptionTuning(options, 1));
    OK(miopenFindSolutions(handle, problem, options, solutions, &count, COUNT(solutions)));
    OK(miopenDestroyFindOptions(options) || miopenDestroyProblem(problem));
    CHECK(count >= (on_cpu() ? 2 : 1));

    float time = 0, previous_time = 0;
    uint64_t id = 0, previous_id = 0;
    for (size_t at = 0; at < count; at++, previous_time = time, previous_id = id) {
        char bytes[2048];
        size_t size = 0, workspace = 1;
        miopenConvAlgorithm_t algorithm;
        OK(miopenGetSolutionTime(solutions[at], &time) || miopenGetSolutionWorkspaceSize(solutions[at], &workspace));
        OK(miopenGetSolutionSolverId(solutions[at], &id) || miopenGetSolverIdConvAlgorithm(id, &algorithm));
        CHECK(time > 0 && time >= previous_time && id != previous_id && workspace == 0);
        check_layer(solutions[at]);
        OK(miopenGetSolutionSize(solutions[at], &size) || miopenSaveSolution(solutions[at], bytes));
        OK(miopenDestroySolution(solutions[at]));
        if (at > 0 && at + 1 < count) continue;

        const char *solver = solver_in_new_process(program, bytes, size);
        char *name = memmem(bytes, size, solver, strlen(solver));
        CHECK(name && name[-1] == (char)(strlen(solver) + (strlen(solver) < 24 ? 0x60 : 0)));
        if (!name || at > 0) continue;
        // A solver that this release does not have.
        *name = 'X', set_checksum(bytes, size);
        CHECK(*solver_in_new_process(program, bytes, size) != 'X');
    }
}

static void every_direction_of_a_convolution(void) {
    miopenTensorDescriptor_t two = PACKED(miopenFloat, 1, 1, 1, 2), three = PACKED(miopenFloat, 1, 1, 1, 3);
    Array pair = FLOATS(1, 2), w = FLOATS(1, 10), triple = FLOATS(1, 2, 4), out = filled(miopenFloat, NAN, 3);
    const int fast = miopenConvolutionFindModeFast;
    RUN_ONCE(convolution(miopenTranspose, 0, fast, miopenProblemDirectionForward, two, two, three), XWY(pair, w, out));
    HOLDS(out, 1, 12, 20);
    RUN_ONCE(convolution(miopenTranspose, 0, fast, miopenProblemDirectionBackward, two, two, three), XWY(out, w, triple));
    HOLDS(out, 21, 42);
    RUN_ONCE(convolution(miopenTranspose, 0, fast, miopenProblemDirectionBackwardWeights, two, two, three), XWY(pair, out, triple));
    HOLDS(out, 5, 10);
    RUN_ONCE(convolution(miopenConvolution, 0, fast, miopenProblemDirectionBackward, three, two, two), XWY(out, w, pair));
    HOLDS(out, 1, 12, 20);
    RUN_ONCE(convolution(miopenConvolution, 0, fast, miopenProblemDirectionBackwardWeights, three, two, two), XWY(triple, out, pair));
    HOLDS(out, 5, 10);

    // A run's own descriptor takes the place of the problem's.
    miopenTensorDescriptor_t gaps = describe(miopenFloat, 4, INTS(1, 1, 1, 2), INTS(4, 4, 4, 2));
    RUN_ONCE(convolution(miopenTranspose, 0, fast, miopenProblemDirectionForward, two, two, three),
             ARGUMENTS({miopenTensorConvolutionX, &gaps, triple.data}, {miopenTensorConvolutionW, NULL, w.data},
                       {miopenTensorConvolutionY, NULL, out.data}));
    HOLDS(out, 1, 14, 40);
}

static void softmax_and_activation(void) {
    miopenTensorDescriptor_t pair = PACKED(miopenFloat, 1, 2, 1, 1);
    miopenSoftmaxDescriptor_t descriptor = NULL;
    miopenSoftmaxAlgorithm_t algorithm;
    miopenSoftmaxMode_t mode;
    miopenProblem_t problem = NULL;
    float alpha = 0, beta = 0;
    Array out = FLOATS(1, 2);
    OK(miopenCreateSoftmaxDescriptor(&descriptor));
    OK(miopenSetSoftmaxDescriptor(descriptor, 2, 3, MIOPEN_SOFTMAX_ACCURATE, MIOPEN_SOFTMAX_MODE_CHANNEL));
    OK(miopenGetSoftmaxDescriptor(descriptor, &alpha, &beta, &algorithm, &mode));
    CHECK(alpha == 2 && beta == 3 && algorithm == MIOPEN_SOFTMAX_ACCURATE && mode == MIOPEN_SOFTMAX_MODE_CHANNEL);
    OK(miopenCreateSoftmaxProblem(&problem, descriptor, miopenProblemDirectionBackward));
    describe_ids(problem, pair, INTS(miopenTensorSoftmaxY, miopenTensorSoftmaxDY, miopenTensorSoftmaxDX, 0));
    RUN_ONCE(problem, ARGUMENTS({miopenTensorSoftmaxY, NULL, FLOATS(0.5, 0.5).data}, {miopenTensorSoftmaxDY, NULL, FLOATS(1, 3).data},
                                {miopenTensorSoftmaxDX, NULL, out.data}));
    HOLDS(out, 2, 7);

    miopenSolution_t solution;
    OK(miopenCreateSoftmaxProblem(&problem, descriptor, miopenProblemDirectionForward));
    fuse(problem, activation(miopenActivationRELU, 0, miopenProblemDirectionForward));
    REFUSED(miopenFindSolutions(handle, problem, NULL, &solution, NULL, 1), miopenStatusNotImplemented, "fuse");
    OK(miopenDestroyProblem(problem));

    Array x = FLOATS(-2, 4);
    problem = activation(miopenActivationLEAKYRELU, 0.5, miopenProblemDirectionForward);
    describe_ids(problem, pair, INTS(miopenTensorActivationX, 0));
    RUN_ONCE(problem, ARGUMENTS({miopenTensorActivationX, NULL, x.data}, {miopenTensorActivationY, NULL, out.data}));
    HOLDS(out, -1, 4);
    problem = activation(miopenActivationLEAKYRELU, 0.5, miopenProblemDirectionBackward);
    describe_ids(problem, pair, INTS(miopenTensorActivationX, miopenTensorActivationY, miopenTensorActivationDY, miopenTensorActivationDX, 0));
    RUN_ONCE(problem, ARGUMENTS({miopenTensorActivationX, NULL, x.data}, {miopenTensorActivationY, NULL, out.data},
                                {miopenTensorActivationDY, NULL, FLOATS(6, 7).data}, {miopenTensorActivationDX, NULL, x.data}));
    HOLDS(x, 3, 7);
}

// Two convolutions, so that the first writes scratch memory, in a graph.
static void a_fused_problem_in_a_graph(void) {
    miopenTensorDescriptor_t one = PACKED(miopenFloat, 1, 1, 1, 1), two = PACKED(miopenFloat, 1, 1, 1, 2);
    const int normal = miopenConvolutionFindModeNormal;
    miopenProblem_t bias = NULL;
    miopenProblem_t problem = convolution(miopenConvolution, 0, normal, miopenProblemDirectionForward, PACKED(miopenFloat, 1, 1, 1, 3), two, two);
    OK(miopenCreateBiasProblem(&bias, miopenProblemDirectionForward));
    describe_ids(bias, one, INTS(miopenTensorBias, 0));
    fuse(problem, bias), fuse(problem, activation(miopenActivationRELU, 0, miopenProblemDirectionForward));
    fuse(problem, convolution(miopenConvolution, 0, normal, miopenProblemDirectionForward, two, two, NULL));
    BAD(miopenSetProblemTensorDescriptor(problem, miopenTensorActivationY, two), "is fused");

    miopenSolution_t solution = solve(problem);
    Array x = FLOATS(1, 2, 3), w = FLOATS(1, 10), b = FLOATS(-25), y = FLOATS(-1);
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t executable;
    OK(hipStreamCreate(&stream) || miopenSetStream(handle, stream) || hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(miopenRunSolution(handle, solution,
                         ARGUMENTS({miopenTensorConvolutionX, NULL, x.data}, {miopenTensorConvolutionW, NULL, w.data},
                                   {miopenTensorBias, NULL, b.data}, {miopenTensorConvolutionY, NULL, y.data})));
    OK(miopenDestroySolution(solution));
    OK(hipStreamEndCapture(stream, &graph) || hipGraphInstantiateWithFlags(&executable, graph, 0));
    HOLDS(y, -1);
    OK(hipGraphLaunch(executable, stream) || hipStreamSynchronize(stream));
    HOLDS(y, 70);
    OK(hipGraphExecDestroy(executable) || hipGraphDestroy(graph) || miopenSetStream(handle, NULL) || hipStreamDestroy(stream));
}

static void batch_norm_and_activation_train(void) {
    miopenTensorDescriptor_t data = PACKED(miopenFloat, 4, 1, 1, 1), one = PACKED(miopenFloat, 1, 1, 1, 1);
    Array x = FLOATS(1, 1, 5, 5), scale = FLOATS(2), bias = FLOATS(1), y = filled(miopenFloat, NAN, 4);
    Array mean = FLOATS(NAN), inverse = FLOATS(NAN), running_mean = FLOATS(1), running_variance = FLOATS(0);
    double epsilon = 0, factor = 0.75;
    miopenProblem_t problem = NULL;
#define ID(name) miopenTensorBatchnorm##name
    OK(miopenCreateBatchnormProblem(&problem, miopenBNSpatial, true, miopenProblemDirectionForward));
    describe_ids(problem, data, INTS(ID(X), 0));
    describe_ids(problem, one, INTS(ID(Scale), ID(Bias), ID(SavedMean), ID(SavedVariance), ID(RunningMean), ID(RunningVariance), 0));
    fuse(problem, activation(miopenActivationRELU, 0, miopenProblemDirectionForward));
    RUN_ONCE(problem, ARGUMENTS({ID(X), NULL, x.data}, {ID(Scale), NULL, scale.data}, {ID(Bias), NULL, bias.data},
                                {ID(SavedMean), NULL, mean.data}, {ID(SavedVariance), NULL, inverse.data},
                                {ID(RunningMean), NULL, running_mean.data}, {ID(RunningVariance), NULL, running_variance.data},
                                {miopenScalarBatchnormEpsilon, NULL, &epsilon}, {miopenScalarBatchnormExpAvgFactor, NULL, &factor},
                                {miopenTensorActivationY, NULL, y.data}));
    HOLDS(y, 0, 0, 3, 3), HOLDS(mean, 3), HOLDS(inverse, 0.5), HOLDS(running_mean, 2.5), HOLDS(running_variance, 4);

    Array dscale = FLOATS(NAN), dbias = FLOATS(NAN);
    OK(miopenCreateBatchnormProblem(&problem, miopenBNSpatial, false, miopenProblemDirectionBackward));
    describe_ids(problem, data, INTS(ID(X), ID(DY), 0));
    describe_ids(problem, one, INTS(ID(Scale), ID(Bias), ID(SavedMean), ID(SavedVariance), ID(ScaleDiff), ID(BiasDiff), 0));
    fuse(problem, activation(miopenActivationRELU, 0, miopenProblemDirectionBackward));
    RUN_ONCE(problem, ARGUMENTS({ID(X), NULL, x.data}, {ID(DY), NULL, FLOATS(9, 9, 1, 3).data}, {ID(Scale), NULL, scale.data},
                                {ID(Bias), NULL, bias.data}, {ID(SavedMean), NULL, mean.data}, {ID(SavedVariance), NULL, inverse.data},
                                {ID(ScaleDiff), NULL, dscale.data}, {ID(BiasDiff), NULL, dbias.data},
                                {miopenTensorActivationDX, NULL, y.data}));
    HOLDS(y, 0, 0, -1, 1), HOLDS(dscale, 4), HOLDS(dbias, 4);
}

static float time_under(miopenTuningPolicy_t policy, int find_mode) {
    miopenTuningPolicy_t kept;
    float time = -1;
    OK(miopenSetTuningPolicy(handle, policy) || miopenGetTuningPolicy(handle, &kept));
    miopenSolution_t solution = solve(layer(find_mode));
    check_layer(solution);
    OK(miopenGetSolutionTime(solution, &time) || miopenDestroySolution(solution));
    CHECK(kept == policy);
    return time;
}

static void tuning_policies(void) {
    const int normal = miopenConvolutionFindModeNormal, fast = miopenConvolutionFindModeFast;
    miopenTuningPolicy_t policy;
    OK(miopenGetTuningPolicy(handle, &policy));
    CHECK(policy == miopenTuningPolicyNone);
    BAD(miopenSetTuningPolicy(handle, (miopenTuningPolicy_t)6), "newValue is 6");
    CHECK(time_under(miopenTuningPolicyDbClean, normal) == 0);
    CHECK(time_under(miopenTuningPolicyNone, fast) == 0);
    float first = time_under(miopenTuningPolicySearch, fast), second = first;
    CHECK(first > 0 && time_under(miopenTuningPolicySearch, normal) == first);
    // Two searches can measure the same time.
    for (int tries = 0; tries < 20 && second == first; tries++) second = time_under(miopenTuningPolicyDbUpdate, fast);
    CHECK(second > 0 && second != first && time_under(miopenTuningPolicyNone, normal) == second);
}

typedef struct {
    int given, live, limit;
} Blocks;

static void *counting_allocator(void *context, size_t bytes) {
    Blocks *blocks = context;
    void *block = NULL;
    if (blocks->live == blocks->limit) return NULL;
    OK(hipMalloc(&block, bytes));
    return blocks->given++, blocks->live++, block;
}

static void counting_deallocator(void *context, void *block) {
    OK(hipFree(block));
    ((Blocks *)context)->live--;
}

static void the_allocator_gives_a_search_its_tensors(void) {
    Blocks blocks = {0, 0, 2};
    miopenProblem_t problem = layer(miopenConvolutionFindModeNormal);
    miopenSolution_t solution = NULL;
    OK(miopenSetAllocator(handle, counting_allocator, counting_deallocator, &blocks));
    REFUSED(miopenFindSolutions(handle, problem, NULL, &solution, NULL, 1), miopenStatusAllocFailed, "allocator gave null");
    CHECK(blocks.given == 2 && blocks.live == 0 && !solution);
    blocks.limit = 3;
    OK(miopenDestroySolution(solve(problem)));
    OK(miopenSetAllocator(handle, NULL, NULL, NULL));
    OK(miopenDestroySolution(solve(layer(miopenConvolutionFindModeNormal))));
    CHECK(blocks.given == 5 && blocks.live == 0);
}

static void bad_input(void) {
    miopenTensorDescriptor_t two = PACKED(miopenFloat, 1, 1, 1, 2), three = PACKED(miopenFloat, 1, 1, 1, 3);
    miopenProblem_t problem = convolution(miopenTranspose, 0, miopenConvolutionFindModeFast, miopenProblemDirectionForward, two, two, NULL);
    miopenSolution_t solution = NULL;
    miopenConvAlgorithm_t algorithm;
    size_t count = 7;
    REFUSED(miopenFindSolutions(handle, problem, NULL, &solution, &count, 1), miopenStatusInvalidValue, "miopenTensorConvolutionY");
    BAD(miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionX, two), "described already");
    BAD(miopenSetProblemTensorDescriptor(problem, miopenTensorArgumentIdInvalid, two), "names no tensor");
    CHECK(count == 7 && !solution);
    OK(miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionY, three));
    OK(miopenFindSolutions(handle, problem, NULL, NULL, &count, 0));
    CHECK(count == 0);

    solution = solve(problem);
    Array x = FLOATS(1, 2), y = FLOATS(7, 7, 7), null = {miopenFloat, NULL};
    REFUSED(miopenRunSolution(handle, solution, ARGUMENTS({miopenTensorConvolutionY, NULL, y.data})), miopenStatusInvalidValue,
            "no entry for miopenTensorConvolutionX");
    BAD(miopenRunSolution(handle, solution, XWY(x, null, y)), "miopenTensorConvolutionW is null");
    BAD(miopenRunSolution(handle, solution, XWY(y, x, y)), "overlaps an input");
    HOLDS(y, 7, 7, 7);
    OK(miopenDestroySolution(solution));
    REFUSED(miopenGetSolverIdConvAlgorithm(12345, &algorithm), miopenStatusInvalidValue, "solverId is 0x3039");
}

static void bias_gradients(void) {
    miopenTensorDescriptor_t data = PACKED(miopenFloat, 2, 2, 1, 2), channels = PACKED(miopenFloat, 1, 2, 1, 1);
    for (int direction = miopenProblemDirectionBackward; direction <= miopenProblemDirectionBackwardWeights; direction++) {
        Array dy = FLOATS(1, 2, 4, 8, 16, 32, 64, 128), dx = filled(miopenFloat, 7, 8), db = FLOATS(NAN, NAN);
        miopenProblem_t problem = NULL;
        OK(miopenCreateBiasProblem(&problem, (miopenProblemDirection_t)direction));
        describe_ids(problem, data, INTS(miopenTensorBiasX, miopenTensorBiasY, 0));
        describe_ids(problem, channels, INTS(miopenTensorBias, 0));
        RUN_ONCE(problem, ARGUMENTS({miopenTensorBiasX, NULL, dx.data}, {miopenTensorBiasY, NULL, dy.data}, {miopenTensorBias, NULL, db.data}));
        HOLDS(db, 51, 204);
        if (direction == miopenProblemDirectionBackward) HOLDS(dx, 1, 2, 4, 8, 16, 32, 64, 128);
        else HOLDS(dx, 7, 7, 7, 7, 7, 7, 7, 7);
    }
}

// x is rounded to 3 bits of fraction, with ties to even, a largest value of 240 and a smallest of 2^-10. w, 2.9, becomes 3.
static void casts_to_8_bit_floats(void) {
    miopenTensorDescriptor_t five = PACKED(miopenFloat, 1, 1, 1, 5), one = PACKED(miopenFloat, 1, 1, 1, 1);
    Array x = FLOATS(17, 19, -1000, 0.0007, 0.0004), w = FLOATS(2.9), y = filled(miopenFloat, NAN, 5);
    miopenConvolutionDescriptor_t descriptor = NULL;
    const float alpha = 2, beta = 0;
    OK(miopenSetTensorCastType(five, miopenFloat8_fnuz) || miopenSetTensorCastType(one, miopenBFloat8_fnuz));
    REFUSED(miopenSetTensorCastType(five, miopenInt8), miopenStatusNotImplemented, "cast_type is i8");
    REFUSED(miopenSetTensorCastType(five, miopenHalf), miopenStatusNotImplemented, "must be to an 8-bit float");
    OK(miopenCreateConvolutionDescriptor(&descriptor) || miopenInitConvolutionDescriptor(descriptor, miopenConvolution, 0, 0, 1, 1, 1, 1));
#define FORWARD miopenConvolutionForward(handle, &alpha, five, x.data, one, w.data, descriptor, miopenConvolutionFwdAlgoDirect, &beta, five, y.data, NULL, 0)
    OK(FORWARD);
    HOLDS(y, 96, 120, -1440, 6.0 / 1024, 0);
    RUN_ONCE(convolution(miopenConvolution, 0, miopenConvolutionFindModeNormal, miopenProblemDirectionForward, five, one, five), XWY(x, w, y));
    HOLDS(y, 48, 60, -720, 3.0 / 1024, 0);

    miopenFusionPlanDescriptor_t plan = NULL;
    REFUSED(miopenCreateFusionPlan(&plan, miopenVerticalFusion, five), miopenStatusNotImplemented, "is cast to f8");
    OK(miopenSetTensorCastType(five, miopenDouble));
    x = FLOATS(17, 19, -1000, 0, 1);
    OK(FORWARD);
    HOLDS(y, 102, 114, -6000, 0, 6);
    OK(miopenDestroyConvolutionDescriptor(descriptor));
}

int main(int count, char **words) {
    (void)on_cpu();
    OK(miopenCreate(&handle));
    make_layer();
    if (count > 1) {
        run_file(words[1]);
    } else {
        as_migraphx_does(words[0]);
        every_direction_of_a_convolution();
        softmax_and_activation();
        a_fused_problem_in_a_graph();
        batch_norm_and_activation_train();
        bias_gradients();
        casts_to_8_bit_floats();
        tuning_policies();
        the_allocator_gives_a_search_its_tensors();
        bad_input();
    }
    OK(miopenDestroy(handle));
    return finish();
}
