// Local response normalisation.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)

static const float one = 1, zero = 0;
static miopenHandle_t handle;
static miopenLRNDescriptor_t lrn;

static miopenStatus_t forward(miopenTensorDescriptor_t xDesc, Array x, miopenTensorDescriptor_t yDesc, Array y,
                              void *scales) {
    return miopenLRNForward(handle, lrn, &one, xDesc, x.data, &zero, yDesc, y.data, true, scales);
}

static void descriptors(void) {
    miopenLRNMode_t mode;
    unsigned len;
    double alpha, beta, k;
    size_t bytes;
    miopenTensorDescriptor_t three = PACKED(miopenFloat, 1, 3, 1, 1);
    Array x = filled(miopenFloat, 1, 3);
    BAD(forward(three, x, three, filled(miopenFloat, 1, 3), allocate(12)), "has not been set");
    OK(miopenSetLRNDescriptor(lrn, miopenLRNCrossChannel, 5, 1e-4, 0.75, 2));
    BAD(miopenSetLRNDescriptor(lrn, miopenLRNWithinChannel, 0, 1, 1, 1), "lrnN is 0");
    BAD(miopenSetLRNDescriptor(lrn, (miopenLRNMode_t)2, 3, 1, 1, 1), "mode is 2");
    BAD(miopenGetLRNDescriptor(lrn, &mode, &len, &alpha, NULL, &k), "lrnBeta is null");
    OK(miopenGetLRNDescriptor(lrn, &mode, &len, &alpha, &beta, &k));
    CHECK(mode == miopenLRNCrossChannel && len == 5 && alpha == 1e-4 && beta == 0.75 && k == 2);
    OK(miopenLRNGetWorkSpaceSize(PACKED(miopenHalf, 2, 3, 4, 5), &bytes));
    CHECK(bytes == 480);
    OK(miopenLRNGetWorkSpaceSize(PACKED(miopenDouble, 2, 3, 4, 5), &bytes));
    CHECK(bytes == 960);
}

static void an_even_window_reaches_ahead(void) {
    miopenTensorDescriptor_t three = PACKED(miopenFloat, 1, 3, 1, 1);
    Array x = ARRAY(miopenFloat, 1, 2, 3), y = filled(miopenFloat, NAN, 3), scales = filled(miopenFloat, NAN, 3);
    Array dy = ARRAY(miopenFloat, 36, 0, 0), dx = filled(miopenFloat, NAN, 3);
    OK(miopenSetLRNDescriptor(lrn, miopenLRNCrossChannel, 2, 2, 1, 1));
    OK(forward(three, x, three, y, scales.data));
    HOLDS(scales, 6, 14, 10);
    CLOSE(y, VALUES(1 / 6.0, 2 / 14.0, 0.3), 3, 1e-7);
    OK(miopenLRNBackward(handle, lrn, &one, three, y.data, three, dy.data, three, x.data, &zero, three, dx.data,
                         scales.data));
    CLOSE(dx, VALUES(4, -4, 0), 3, 2e-6);
}

static void the_area_is_the_same_at_the_edges(void) {
    miopenTensorDescriptor_t row = PACKED(miopenFloat, 1, 1, 1, 3);
    Array x = ARRAY(miopenFloat, 2, 2, 2), y = filled(miopenFloat, NAN, 3);
    OK(miopenSetLRNDescriptor(lrn, miopenLRNWithinChannel, 3, 9, 0.5, 1));
    OK(miopenLRNForward(handle, lrn, &one, row, x.data, &zero, row, y.data, false, NULL));
    CLOSE(y, VALUES(2 / 3.0, 2 / sqrt(13), 2 / 3.0), 3, 2e-7);
}

static void bad_input(void) {
    miopenTensorDescriptor_t three = PACKED(miopenFloat, 1, 3, 1, 1), row = PACKED(miopenFloat, 1, 1, 1, 3);
    Array x = filled(miopenFloat, 1, 3), y = filled(miopenFloat, 7, 3), scales = filled(miopenFloat, 9, 3);
    OK(miopenSetLRNDescriptor(lrn, miopenLRNCrossChannel, 3, 1, 1, 1));
    BAD(forward(three, x, three, y, NULL), "workSpace is null");
    BAD(forward(three, x, three, y, y.data), "also one of the tensors");
    BAD(forward(three, y, three, y, scales.data), "in place");
    BAD(forward(row, x, three, y, scales.data), "x has lengths");
    BAD(forward(PACKED(miopenHalf, 1, 3, 1, 1), x, three, y, scales.data), "x is f16");
    BAD(forward(PACKED(miopenFloat, 1, 3), x, PACKED(miopenFloat, 1, 3), y, scales.data), "2 dimensions");
    BAD(miopenLRNBackward(handle, lrn, &one, three, x.data, three, x.data, three, x.data, &zero, three, y.data, NULL),
        "workSpace is null");
    BAD(miopenLRNBackward(handle, lrn, &one, three, x.data, row, x.data, three, x.data, &zero, three, y.data,
                          scales.data),
        "dy has lengths");
    OK(miopenSetLRNDescriptor(lrn, miopenLRNCrossChannel, 3, 1, 1, 0));
    BAD(forward(three, x, three, y, scales.data), "lrnK is 0");
    HOLDS(y, 7, 7, 7);
    HOLDS(scales, 9, 9, 9);
}

int main(void) {
    OK(miopenCreate(&handle));
    OK(miopenCreateLRNDescriptor(&lrn));
    descriptors();
    an_even_window_reaches_ahead();
    the_area_is_the_same_at_the_edges();
    bad_input();
    OK(miopenDestroyLRNDescriptor(lrn));
    OK(miopenDestroy(handle));
    return finish();
}
