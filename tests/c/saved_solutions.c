// Saved solutions: those of earlier releases and other devices run, and damaged ones get a status.
#include "saved_solutions.h"

#include "check.h"

#define ARGUMENTS(...) COUNT(((miopenTensorArgument_t[]){__VA_ARGS__})), ((miopenTensorArgument_t[]){__VA_ARGS__}), NULL, 0
#define FLOATS(...) ARRAY(miopenFloat, __VA_ARGS__).data

static miopenHandle_t handle;
static char bytes[2048];

static size_t copy_of(int sample) { return memcpy(bytes, SAVED[sample].bytes, SAVED[sample].size), SAVED[sample].size; }

// Saving it gives the same bytes, so today's writer still writes the format that the samples have.
static miopenSolution_t load_sample(int sample) {
    miopenSolution_t solution = NULL;
    size_t size = 0;
    float time = 0;
    OK(miopenLoadSolution(&solution, SAVED[sample].bytes, SAVED[sample].size));
    OK(miopenGetSolutionSize(solution, &size));
    OK(miopenSaveSolution(solution, bytes));
    OK(miopenGetSolutionTime(solution, &time));
    CHECK(size == SAVED[sample].size && !memcmp(bytes, SAVED[sample].bytes, size) && time == 0.25f);
    return solution;
}

static void the_samples_run(void) {
    miopenSolution_t transposed = load_sample(0), fused = load_sample(1), softmax = load_sample(2);
    Array y = filled(miopenFloat, NAN, 3);
    double epsilon = 1;
    OK(miopenRunSolution(handle, transposed,
                         ARGUMENTS({miopenTensorConvolutionX, NULL, FLOATS(1, 2)},
                                   {miopenTensorConvolutionW, NULL, FLOATS(1, 10)},
                                   {miopenTensorConvolutionY, NULL, y.data})));
    HOLDS(y, 1, 12, 20);
    // The convolution and the bias give 6 and 9, and the batch norm halves them and adds 2.
    OK(miopenRunSolution(handle, fused,
                         ARGUMENTS({miopenTensorConvolutionX, NULL, FLOATS(1, 2, 3)},
                                   {miopenTensorConvolutionW, NULL, FLOATS(1, 2)}, {miopenTensorBias, NULL, FLOATS(1)},
                                   {miopenTensorBatchnormScale, NULL, FLOATS(1)}, {miopenTensorBatchnormBias, NULL, FLOATS(2)},
                                   {miopenTensorBatchnormEstimatedMean, NULL, FLOATS(0)},
                                   {miopenTensorBatchnormEstimatedVariance, NULL, FLOATS(3)},
                                   {miopenScalarBatchnormEpsilon, NULL, &epsilon}, {miopenTensorActivationY, NULL, y.data})));
    HOLDS(y, 5, 6);
    OK(miopenRunSolution(handle, softmax, ARGUMENTS({miopenTensorSoftmaxX, NULL, FLOATS(3, 3)}, {miopenTensorSoftmaxY, NULL, y.data})));
    HOLDS(y, 1, 1);
    OK(miopenDestroySolution(transposed) || miopenDestroySolution(fused) || miopenDestroySolution(softmax));
}

static void each_kind_of_damage_has_its_status(void) {
    miopenSolution_t solution = NULL;
    size_t size = copy_of(0);
    REFUSED(miopenLoadSolution(&solution, NULL, size), miopenStatusBadParm, "data is null");
    REFUSED(miopenLoadSolution(&solution, "nothing like a saved solution", 29), miopenStatusBadParm, "not a solution");
    REFUSED(miopenLoadSolution(&solution, bytes, size + 1), miopenStatusBadParm, "but the solution has");
    for (size_t cut = 0; cut < size; cut++) REFUSED(miopenLoadSolution(&solution, bytes, cut), miopenStatusBadParm, "size is");
    for (size_t bit = 0; bit < 8 * size; bit++) {
        bytes[bit / 8] ^= (char)(1 << bit % 8);
        int status = bit < 64 ? miopenStatusInvalidValue : bit < 96 ? miopenStatusVersionMismatch : miopenStatusBadParm;
        REFUSED(miopenLoadSolution(&solution, bytes, size), status, "miopenLoadSolution");
        bytes[bit / 8] ^= (char)(1 << bit % 8);
    }
    // A map whose unknown key holds arrays within arrays.
    memset(bytes + SAVED_HEADER_BYTES, 0x81, sizeof bytes - SAVED_HEADER_BYTES), memcpy(bytes + SAVED_HEADER_BYTES, "\241ax", 3);
    set_checksum(bytes, sizeof bytes);
    REFUSED(miopenLoadSolution(&solution, bytes, sizeof bytes), miopenStatusBadParm, "RecursionLimit");
    CHECK(solution == NULL);
}

static void an_unknown_key_is_ignored(void) {
    miopenSolution_t solution = NULL;
    size_t size = copy_of(0);
    bytes[SAVED_HEADER_BYTES]++, memcpy(bytes + size, "elater\001", 7), set_checksum(bytes, size + 7);
    OK(miopenLoadSolution(&solution, bytes, size + 7));
    OK(miopenDestroySolution(solution));
}

// The quick form of `make fuzz-solutions`. On a GPU nothing runs, since each new problem would compile a kernel.
static void mutations_with_a_right_checksum(void) {
    const uint8_t values[] = {0, 1, 2, 3, 7, 0x17, 0x1b, 0x20, 0x5b, 0x7b, 0x80, 0x9b, 0x9f, 0xa0, 0xf5, 0xf6, 0xff};
    miopenHandle_t runner = strcmp(anyroc_backend(), "cpu") ? NULL : handle;
    for (int sample = 0; sample < SAVED_COUNT; sample++)
        for (size_t at = SAVED_HEADER_BYTES; at < SAVED[sample].size; at++)
            for (size_t value = 0; value < COUNT(values); value++) {
                size_t size = copy_of(sample);
                bytes[at] = (char)values[value], set_checksum(bytes, size);
                const char *fault = try_saved_solution(runner, bytes, size);
                report(!fault, __FILE__, __LINE__, "a mutation:", fault ? fault : "");
            }
}

int main(void) {
    OK(miopenCreate(&handle));
    the_samples_run();
    each_kind_of_damage_has_its_status();
    an_unknown_key_is_ignored();
    mutations_with_a_right_checksum();
    OK(miopenDestroy(handle));
    return finish();
}
