// Softmax and its gradient, plain and V2.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)

static const float one = 1, zero = 0, two = 2;
static miopenHandle_t handle;

static void beta_of_zero_ignores_the_old_output(void) {
    const miopenDataType_t types[] = {miopenFloat, miopenHalf, miopenBFloat16};
    for (size_t at = 0; at < COUNT(types); at++) {
        miopenTensorDescriptor_t pair = PACKED(types[at], 1, 2, 1, 1);
        Array x = ARRAY(types[at], 0, 0), y = filled(types[at], NAN, 2), dx = filled(types[at], NAN, 2);
        OK(miopenSoftmaxForward(handle, &one, pair, x.data, &zero, pair, y.data));
        HOLDS(y, 0.5, 0.5);
        OK(miopenSoftmaxBackward(handle, &one, pair, y.data, pair, ARRAY(types[at], 1, 3).data, &zero, pair, dx.data));
        HOLDS(dx, -0.5, 0.5);
        OK(miopenSoftmaxForward(handle, &two, pair, x.data, &one, pair, y.data));
        HOLDS(y, 1.5, 1.5);
    }
}

static void algorithms_modes_and_layouts(void) {
    const double unit = 1, none = 0, shift = 1000;
    miopenTensorDescriptor_t nchw = PACKED(miopenDouble, 1, 2, 1, 2);
    miopenTensorDescriptor_t nhwc = describe(miopenDouble, 4, INTS(1, 2, 1, 2), INTS(4, 1, 4, 2));
    Array x = ARRAY(miopenDouble, shift, shift + log(2), shift + log(3), shift + log(2));
    Array y = filled(miopenDouble, NAN, 4), dy = ARRAY(miopenDouble, 8, 0, 0, 0);
    OK(miopenSoftmaxForward(handle, &unit, nchw, x.data, &none, nchw, y.data));
    CLOSE(y, VALUES(0.25, 0.5, 0.75, 0.5), 4, 1e-12);
    OK(miopenSoftmaxForward(handle, &unit, nhwc, x.data, &none, nhwc, y.data));
    CLOSE(y, VALUES(1 / 3.0, 2 / 3.0, 0.6, 0.4), 4, 1e-12);
    OK(miopenSoftmaxForward_V2(handle, &unit, nchw, x.data, &none, nchw, y.data, MIOPEN_SOFTMAX_FAST,
                               MIOPEN_SOFTMAX_MODE_INSTANCE));
    CLOSE(y, VALUES(0.125, 0.25, 0.375, 0.25), 4, 1e-12);
    OK(miopenSoftmaxForward_V2(handle, &unit, nchw, x.data, &none, nchw, x.data, MIOPEN_SOFTMAX_LOG,
                               MIOPEN_SOFTMAX_MODE_INSTANCE));
    CLOSE(x, VALUES(log(0.125), log(0.25), log(0.375), log(0.25)), 4, 1e-12);
    OK(miopenSoftmaxBackward_V2(handle, &unit, nchw, x.data, nchw, dy.data, &none, nchw, dy.data, MIOPEN_SOFTMAX_LOG,
                                MIOPEN_SOFTMAX_MODE_INSTANCE));
    CLOSE(dy, VALUES(7, -2, -3, -2), 4, 1e-11);
}

static void bad_input(void) {
    miopenTensorDescriptor_t square = PACKED(miopenFloat, 2, 2, 1, 1), row = PACKED(miopenFloat, 1, 4, 1, 1);
    miopenTensorDescriptor_t turned = describe(miopenFloat, 4, INTS(2, 2, 1, 1), INTS(1, 2, 1, 1));
    Array x = filled(miopenFloat, 1, 4), y = filled(miopenFloat, 7, 4);
    BAD(miopenSoftmaxForward(handle, &one, row, x.data, &zero, square, y.data), "x has lengths [1, 4, 1, 1]");
    BAD(miopenSoftmaxForward(handle, &one, PACKED(miopenHalf, 1, 4, 1, 1), x.data, &zero, row, y.data), "x is f16");
    BAD(miopenSoftmaxForward(handle, &one, row, NULL, &zero, row, y.data), "x is null");
    BAD(miopenSoftmaxForward(handle, &one, row, x.data, NULL, row, y.data), "beta is null");
    BAD(miopenSoftmaxForward(handle, &one, NULL, x.data, &zero, row, y.data), "xDesc");
    BAD(miopenSoftmaxForward(handle, &one, turned, y.data, &zero, square, y.data), "other strides");
    BAD(miopenSoftmaxForward_V2(handle, &one, row, x.data, &zero, row, y.data, (miopenSoftmaxAlgorithm_t)3,
                                MIOPEN_SOFTMAX_MODE_CHANNEL),
        "algorithm is 3");
    BAD(miopenSoftmaxBackward_V2(handle, &one, row, x.data, row, x.data, &zero, row, y.data, MIOPEN_SOFTMAX_LOG,
                                 (miopenSoftmaxMode_t)2),
        "mode is 2");
    BAD(miopenSoftmaxBackward(handle, &one, row, x.data, square, x.data, &zero, row, y.data), "dy has lengths");
    HOLDS(y, 7, 7, 7, 7);
}

int main(void) {
    OK(miopenCreate(&handle));
    beta_of_zero_ignores_the_old_output();
    algorithms_modes_and_layouts();
    bad_input();
    OK(miopenDestroy(handle));
    return finish();
}
