// Activation, and the transform, set and scale of whole tensors.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)

static const float one = 1, zero = 0, half = 0.5f, two = 2;
static miopenHandle_t handle;
static miopenActivationDescriptor_t activation;

static void every_mode(void) {
    // With a = 0.5, b = 2 and g = 3: y at -1 and 1.5, then dx for a dy of 2.
    const double e = exp(1), s = 1 / (1 + e), t = 1 / (1 + exp(-1.5)), u = tanh(-0.5), v = tanh(0.75);
    const double expected[11][4] = {
        {-1, 1.5, 2, 2},
        {s, t, 2 * s * (1 - s), 2 * t * (1 - t)},
        {2 * u, 2 * v, 2 * (1 - u * u), 2 * (1 - v * v)},
        {0, 1.5, 0, 2},
        {log(1 + 1 / e), log(1 + exp(1.5)), 2 * s, 2 * t},
        {1, 1.5, -2, 2},
        {0, 42.875, 0, 147},
        {0, 0.5, 0, 0},
        {-0.5, 1.5, 1, 2},
        {0.5 * (1 / e - 1), 1.5, 1 / e, 2},
        {0.5, 1.5, 0, 2},
    };
    miopenTensorDescriptor_t pair = PACKED(miopenFloat, 2);
    Array x = ARRAY(miopenFloat, -1, 1.5), dy = ARRAY(miopenFloat, 2, 2);
    for (int mode = 0; mode < 11; mode++) {
        Array y = filled(miopenFloat, NAN, 2), dx = filled(miopenFloat, NAN, 2);
        OK(miopenSetActivationDescriptor(activation, (miopenActivationMode_t)mode, 0.5, 2, 3));
        OK(miopenActivationForward(handle, activation, &one, pair, x.data, &zero, pair, y.data));
        OK(miopenActivationBackward(handle, activation, &one, pair, y.data, pair, dy.data, pair, x.data, &zero, pair,
                                    dx.data));
        CLOSE(y, expected[mode], 2, 1e-6 * (1 + expected[mode][1]));
        CLOSE(dx, expected[mode] + 2, 2, 1e-6 * (1 + expected[mode][3]));
    }
}

static void relu_in_place(void) {
    miopenTensorDescriptor_t four = PACKED(miopenHalf, 4);
    Array x = ARRAY(miopenHalf, NAN, -INFINITY, -2, 3);
    OK(miopenSetActivationDescriptor(activation, miopenActivationRELU, 0, 0, 0));
    OK(miopenActivationForward(handle, activation, &one, four, x.data, &zero, four, x.data));
    HOLDS(x, NAN, 0, 0, 3);
    OK(miopenActivationForward(handle, activation, &two, four, x.data, &half, four, x.data));
    HOLDS(x, NAN, 0, 0, 7.5);
}

static void transform(void) {
    miopenTensorDescriptor_t columns = describe(miopenFloat, 2, INTS(2, 2), INTS(1, 2)), pair = PACKED(miopenFloat, 2);
    Array x = ARRAY(miopenFloat, 1, 2, 3, 4), y = filled(miopenFloat, NAN, 4);
    OK(miopenTransformTensor(handle, &one, columns, x.data, &zero, PACKED(miopenFloat, 2, 2), y.data));
    HOLDS(y, 1, 3, 2, 4);

    x = ARRAY(miopenFloat, 2, 4), y = ARRAY(miopenFloat, 1, 1);
    OK(miopenTransformTensor(handle, &half, pair, x.data, &two, pair, y.data));
    HOLDS(y, 3, 4);

    x = ARRAY(miopenFloat, 1.5, 70000), y = filled(miopenHalf, NAN, 2);
    OK(miopenTransformTensor(handle, &one, pair, x.data, &zero, PACKED(miopenHalf, 2), y.data));
    HOLDS(y, 1.5, INFINITY);

    x = ARRAY(miopenInt8, 1, 2, 3, 4, 5, 6), y = filled(miopenInt8, 9, 8);
    OK(miopenTransformTensor(handle, &one, PACKED(miopenInt8, 2, 3, 1), x.data, &zero, PACKED(miopenInt8, 2, 4, 1),
                             y.data));
    HOLDS(y, 1, 2, 3, 0, 4, 5, 6, 0);
}

static void scalars_have_the_element_type(void) {
    const miopenDataType_t types[] = {miopenHalf, miopenBFloat16, miopenFloat, miopenDouble, miopenInt8, miopenInt32};
    for (size_t at = 0; at < COUNT(types); at++) {
        miopenDataType_t type = types[at];
        miopenTensorDescriptor_t spaced = describe(type, 1, INTS(2), INTS(2));
        Array y = ARRAY(type, 1, 1, 1), x = ARRAY(type, 1, 2);
        void *three = malloc(element_size(type));
        store(type, three, 0, 3);
        OK(miopenSetTensor(handle, spaced, y.data, three));
        OK(miopenScaleTensor(handle, spaced, y.data, three));
        HOLDS(y, 9, 1, 9);
        OK(miopenTransformTensor(handle, three, PACKED(type, 2), x.data, three, spaced, y.data));
        HOLDS(y, 30, 1, 33);
        free(three);
    }
}

static void profiling(void) {
    enum { ELEMENTS = 1 << 20 };
    miopenTensorDescriptor_t tensor = PACKED(miopenFloat, ELEMENTS);
    void *y = allocate(ELEMENTS * sizeof(float));
    for (int enabled = 1; enabled >= 0; enabled--) {
        float milliseconds = -1;
        OK(miopenEnableProfiling(handle, enabled));
        OK(miopenSetTensor(handle, tensor, y, &one));
        OK(miopenGetKernelTime(handle, &milliseconds));
        CHECK(enabled ? milliseconds > 0 : milliseconds == 0);
    }
}

static void bad_input(void) {
    miopenTensorDescriptor_t rows = PACKED(miopenFloat, 2, 2), line = PACKED(miopenFloat, 3);
    miopenTensorDescriptor_t columns = describe(miopenFloat, 2, INTS(2, 2), INTS(1, 2));
    miopenTensorDescriptor_t repeated = describe(miopenFloat, 2, INTS(2, 2), INTS(0, 1));
    Array x = filled(miopenFloat, 1, 4), y = ARRAY(miopenFloat, 5, 6, 7, 8);
    BAD(miopenActivationForward(handle, NULL, &one, rows, x.data, &zero, rows, y.data), "activDesc is null");
    BAD(miopenActivationForward(handle, activation, &one, rows, x.data, NULL, rows, y.data), "beta is null");
    BAD(miopenActivationForward(handle, activation, &one, PACKED(miopenHalf, 2, 2), x.data, &zero, rows, y.data),
        "x is f16");
    REFUSED(miopenActivationForward(handle, activation, &one, line, x.data, &zero, rows, y.data),
            miopenStatusNotImplemented, "x has 3 elements");
    BAD(miopenTransformTensor(handle, &two, line, x.data, &zero, rows, y.data), "x has lengths [3]");
    BAD(miopenSetTensor(handle, rows, y.data, NULL), "alpha is null");
    BAD(miopenScaleTensor(handle, repeated, y.data, &two), "overlap");
    BAD(anyroc_contiguous(handle, rows, NULL, rows, y.data), "anyroc_contiguous: x is null");
    BAD(anyroc_contiguous(handle, columns, y.data, rows, y.data), "overlap");
    BAD(anyroc_contiguous(handle, rows, x.data, (miopenTensorDescriptor_t)activation, y.data), "yDesc is 0x");
    HOLDS(y, 5, 6, 7, 8);
}

int main(void) {
    OK(miopenCreate(&handle));
    OK(miopenCreateActivationDescriptor(&activation));
    every_mode();
    relu_in_place();
    transform();
    scalars_have_the_element_type();
    profiling();
    bad_input();
    OK(miopenDestroyActivationDescriptor(activation));
    OK(miopenDestroy(handle));
    return finish();
}
