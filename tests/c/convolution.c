// Every convolution entry point, in each direction. The solver harness covers the geometry.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)

static const float one = 1, zero = 0, two = 2, three = 3;
static miopenHandle_t handle;
static miopenConvolutionDescriptor_t conv;

// One direction through Find, the plain call and immediate mode. Queries and immediate mode take the inputs `a` and
// `b` in the order `first`, `second`. The expected output comes last.
#define PASS(Name, algo, a, b, outDesc, first, second, ...)                                                            \
    do {                                                                                                               \
        const double want[] = {__VA_ARGS__};                                                                           \
        double scaled[COUNT(want)];                                                                                    \
        Array out = filled(miopenFloat, NAN, COUNT(want)), again = filled(miopenFloat, NAN, COUNT(want));              \
        miopenConvAlgoPerf_t found[4];                                                                                 \
        miopenConvSolution_t solution;                                                                                 \
        size_t bytes = 1, solutions = 0;                                                                               \
        int count = 0;                                                                                                 \
        OK(miopenConvolution##Name##GetWorkSpaceSize(handle, first##Desc, second##Desc, conv, outDesc, &bytes));       \
        OK(miopenFindConvolution##Name##Algorithm(handle, a##Desc, a.data, b##Desc, b.data, conv, outDesc, out.data,   \
                                                  4, &count, found, NULL, 0, false));                                  \
        CHECK(bytes == 0 && count == 1 && found->memory == 0 && found->time >= 0);                                     \
        OK(miopenConvolution##Name(handle, &one, a##Desc, a.data, b##Desc, b.data, conv, found->algo, &zero,           \
                                   outDesc, out.data, NULL, 0));                                                       \
        SAME(out, want, COUNT(want));                                                                                  \
        OK(miopenConvolution##Name(handle, &two, a##Desc, a.data, b##Desc, b.data, conv, found->algo, &three,          \
                                   outDesc, out.data, NULL, 0));                                                       \
        for (size_t at = 0; at < COUNT(want); at++) scaled[at] = 5 * want[at];                                         \
        SAME(out, scaled, COUNT(want));                                                                                \
        OK(miopenConvolution##Name##GetSolutionCount(handle, first##Desc, second##Desc, conv, outDesc, &solutions));   \
        OK(miopenConvolution##Name##GetSolution(handle, first##Desc, second##Desc, conv, outDesc, solutions,           \
                                                &solutions, &solution));                                               \
        uint64_t id = solution.solution_id;                                                                            \
        OK(miopenConvolution##Name##GetSolutionWorkspaceSize(handle, first##Desc, second##Desc, conv, outDesc, id,     \
                                                             &bytes));                                                 \
        OK(miopenConvolution##Name##CompileSolution(handle, first##Desc, second##Desc, conv, outDesc, id));            \
        OK(miopenConvolution##Name##Immediate(handle, first##Desc, first.data, second##Desc, second.data, conv,        \
                                              outDesc, again.data, NULL, 0, id));                                      \
        SAME(again, want, COUNT(want));                                                                                \
        BAD(miopenConvolution##Name##CompileSolution(handle, first##Desc, second##Desc, conv, outDesc, id + 9),        \
            "solution_id");                                                                                            \
    } while (0)

static void every_direction(void) {
    miopenTensorDescriptor_t largeDesc = PACKED(miopenFloat, 1, 1, 5), smallDesc = PACKED(miopenFloat, 1, 1, 2);
    miopenTensorDescriptor_t wDesc = PACKED(miopenFloat, 1, 1, 2);
    Array large = ARRAY(miopenFloat, 1, 2, 3, 4, 5), small = ARRAY(miopenFloat, 2, -1), w = ARRAY(miopenFloat, 1, 10);

    OK(miopenInitConvolutionNdDescriptor(conv, 1, INTS(0), INTS(2), INTS(1), miopenConvolution));
    PASS(Forward, fwd_algo, large, w, smallDesc, w, large, 21, 43);
    PASS(BackwardData, bwd_data_algo, small, w, largeDesc, small, w, 2, 20, -1, -10, 0);
    PASS(BackwardWeights, bwd_weights_algo, small, large, wDesc, small, large, -1, 0);

    // The transpose exchanges x and y.
    OK(miopenInitConvolutionNdDescriptor(conv, 1, INTS(0), INTS(2), INTS(1), miopenTranspose));
    OK(miopenSetTransposeConvNdOutputPadding(conv, 1, INTS(1)));
    OK(miopenSetConvolutionAttribute(conv, MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC, 1));
    OK(miopenSetConvolutionFindMode(conv, miopenConvolutionFindModeFast));
    PASS(Forward, fwd_algo, small, w, largeDesc, w, small, 2, 20, -1, -10, 0);
    PASS(BackwardData, bwd_data_algo, large, w, smallDesc, large, w, 21, 43);
    PASS(BackwardWeights, bwd_weights_algo, large, small, wDesc, large, small, -1, 0);
    OK(miopenInitConvolutionDescriptor(conv, miopenConvolution, 0, 0, 1, 1, 1, 1));
}

static miopenStatus_t forward(miopenTensorDescriptor_t xDesc, const void *x, miopenTensorDescriptor_t wDesc,
                              const void *w, miopenTensorDescriptor_t yDesc, void *y) {
    miopenConvFwdAlgorithm_t saved = miopenConvolutionFwdAlgoWinograd;
    return miopenConvolutionForward(handle, &one, xDesc, x, wDesc, w, conv, saved, &zero, yDesc, y, NULL, 0);
}

static void a_saved_algorithm_needs_no_find(void) {
    Array ones = filled(miopenFloat, 1, 9), y = filled(miopenFloat, NAN, 4);
    miopenTensorDescriptor_t square = PACKED(miopenFloat, 1, 1, 2, 2);
    OK(forward(PACKED(miopenFloat, 1, 1, 3, 3), ones.data, square, ones.data, square, y.data));
    HOLDS(y, 4, 4, 4, 4);
}

static void floats_keep_their_low_bits_even_after_find(void) {
    enum { ELEMENTS = 8 * 64 * 16 * 16 };
    static double values[ELEMENTS], identity[64 * 64];
    for (int at = 0; at < ELEMENTS; at++) values[at] = 1 + 1.0 / 4096;
    for (int at = 0; at < 64; at++) identity[at * 65] = 1;
    Array x = upload(miopenFloat, values, ELEMENTS), w = upload(miopenFloat, identity, 64 * 64);
    miopenTensorDescriptor_t image = PACKED(miopenFloat, 8, 64, 16, 16), filter = PACKED(miopenFloat, 64, 64, 1, 1);
    for (int round = 0; round < 2; round++) {
        Array y = filled(miopenFloat, NAN, ELEMENTS);
        miopenConvAlgoPerf_t found;
        int count;
        OK(forward(image, x.data, filter, w.data, image, y.data));
        SAME(y, values, ELEMENTS);
        OK(miopenFindConvolutionForwardAlgorithm(handle, image, x.data, filter, w.data, conv, image, y.data, 1, &count,
                                                 &found, NULL, 0, true));
        CHECK(found.time > 0);
    }
}

static void other_types(void) {
    Array x = ARRAY(miopenInt8, 100, -128, 127, 1), w = ARRAY(miopenInt8, 100, 2), y = filled(miopenInt32, 0, 2);
    OK(forward(PACKED(miopenInt8, 1, 2, 1, 2), x.data, PACKED(miopenInt8, 1, 2, 1, 1), w.data,
               PACKED(miopenInt32, 1, 1, 1, 2), y.data));
    HOLDS(y, 10254, -12798);

    const double alpha = 1 + 0x1p-40, beta = 0;
    miopenTensorDescriptor_t point = PACKED(miopenDouble, 1, 1, 1, 1);
    x = ARRAY(miopenDouble, 2), y = ARRAY(miopenDouble, NAN);
    OK(miopenConvolutionForward(handle, &alpha, point, x.data, point, x.data, conv, miopenConvolutionFwdAlgoDirect,
                                &beta, point, y.data, NULL, 0));
    HOLDS(y, 4 * alpha);
}

static void bad_input(void) {
    miopenTensorDescriptor_t image = PACKED(miopenFloat, 1, 1, 2, 2), point = PACKED(miopenFloat, 1, 1, 1, 1);
    Array x = filled(miopenFloat, 1, 8), y = ARRAY(miopenFloat, 5, 6, 7, 8);
    int count = -1;
    miopenConvAlgoPerf_t found;
    BAD(forward(NULL, x.data, point, x.data, image, y.data), "miopenConvolutionForward: xDesc is null");
    BAD(forward(image, x.data, point, NULL, image, y.data), "w is null");
    BAD(forward(image, (char *)x.data + 1, point, x.data, image, y.data), "not aligned for f32");
    BAD(forward(image, x.data, point, x.data, point, y.data), "y has lengths [1, 1, 1, 1]");
    BAD(forward(image, x.data, PACKED(miopenFloat, 1, 2, 1, 1), x.data, image, y.data), "x has 1 channels");
    BAD(forward(image, x.data, PACKED(miopenHalf, 1, 1, 1, 1), x.data, image, y.data), "w is f16");
    BAD(forward(image, x.data, PACKED(miopenFloat, 1, 1, 1), x.data, image, y.data), "w has 3 dimensions");
    BAD(forward(image, y.data, point, x.data, image, y.data), "in place");
    BAD(forward(image, x.data, point, x.data, describe(miopenFloat, 4, INTS(1, 1, 2, 2), INTS(4, 4, 0, 1)), y.data),
        "overlap");
    BAD(miopenConvolutionForward(handle, &one, image, x.data, point, x.data, conv, (miopenConvFwdAlgorithm_t)4, &zero,
                                 image, y.data, NULL, 0), "algo is 4");
    BAD(miopenConvolutionBackwardData(handle, NULL, image, x.data, point, x.data, conv,
                                      miopenConvolutionBwdDataAlgoGEMM, &zero, image, y.data, NULL, 0),
        "alpha is null");
    BAD(miopenFindConvolutionForwardAlgorithm(handle, image, x.data, point, x.data, conv, image, y.data, 0, &count,
                                              &found, NULL, 0, false), "requestAlgoCount is 0");
    BAD(miopenFindConvolutionForwardAlgorithm(handle, image, x.data, point, x.data, conv, image, y.data, 1, &count,
                                              NULL, NULL, 0, false), "perfResults is null");
    CHECK(count == -1);
    HOLDS(y, 5, 6, 7, 8);
}

int main(void) {
    OK(miopenCreate(&handle));
    OK(miopenCreateConvolutionDescriptor(&conv));
    a_saved_algorithm_needs_no_find();
    every_direction();
    floats_keep_their_low_bits_even_after_find();
    other_types();
    bad_input();
    OK(miopenDestroyConvolutionDescriptor(conv));
    OK(miopenDestroy(handle));
    return finish();
}
