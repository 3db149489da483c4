// Pooling: its descriptors, both passes and the indices between them.
#include <float.h>

#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)

static const float one = 1, zero = 0, two = 2;
static miopenHandle_t handle;
static miopenPoolingDescriptor_t pooling;

static miopenStatus_t forward(miopenTensorDescriptor_t xDesc, Array x, miopenTensorDescriptor_t yDesc, Array y,
                              void *indices, size_t bytes) {
    return miopenPoolingForward(handle, pooling, &one, xDesc, x.data, &zero, yDesc, y.data, true, indices, bytes);
}

static miopenStatus_t backward(miopenTensorDescriptor_t yDesc, Array dy, miopenTensorDescriptor_t xDesc, Array dx,
                               void *indices) {
    return miopenPoolingBackward(handle, pooling, &one, yDesc, NULL, yDesc, dy.data, xDesc, NULL, &zero, xDesc, dx.data,
                                 indices);
}

static void descriptors(void) {
    miopenPoolingMode_t mode;
    miopenIndexType_t type;
    miopenPoolingWorkspaceIndexMode_t counting;
    int got[9] = {0}, rank = 0;
    size_t bytes = 1;
    miopenTensorDescriptor_t x = PACKED(miopenFloat, 2, 3, 11, 20), y = PACKED(miopenFloat, 2, 3, 6, 5);
    BAD(miopenGetPoolingForwardOutputDim(pooling, x, got, got + 1, got + 2, got + 3), "has not been set");

    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingAverage, 3, 5, 1, 0, 2, 4));
    OK(miopenGet2dPoolingDescriptor(pooling, &mode, got, got + 1, got + 2, got + 3, got + 4, got + 5));
    CHECK(mode == miopenPoolingAverage && !memcmp(got, INTS(3, 5, 1, 0, 2, 4), 6 * sizeof *got));
    OK(miopenGetPoolingForwardOutputDim(pooling, x, got, got + 1, got + 2, got + 3));
    CHECK(!memcmp(got, INTS(2, 3, 6, 4), 4 * sizeof *got));
    OK(miopenPoolingGetWorkSpaceSizeV2(pooling, y, &bytes));
    CHECK(bytes == 0);
    OK(miopenPoolingGetWorkSpaceSize(y, &bytes));
    CHECK(bytes == 180);

    OK(miopenSetPoolingIndexType(pooling, miopenIndexUint64));
    OK(miopenSetNdPoolingDescriptor(pooling, miopenPoolingMax, 3, INTS(2, 3, 9), INTS(0, 1, 2), INTS(2, 1, 3)));
    OK(miopenGetPoolingIndexType(pooling, &type));
    OK(miopenGetPoolingWorkSpaceIndexMode(pooling, &counting));
    CHECK(type == miopenIndexUint8 && counting == miopenPoolingWorkspaceIndexImage);
    OK(miopenGetNdPoolingDescriptor(pooling, 8, &mode, &rank, got, got + 3, got + 6));
    CHECK(mode == miopenPoolingMax && rank == 3 && !memcmp(got, INTS(2, 3, 9, 0, 1, 2, 2, 1, 3), sizeof got));
    OK(miopenGetNdPoolingDescriptor(pooling, 1, NULL, NULL, NULL, got, NULL));
    CHECK(got[0] == 0 && got[1] == 3);
    OK(miopenGetPoolingNdForwardOutputDim(pooling, PACKED(miopenFloat, 1, 2, 5, 4, 3), 5, got));
    CHECK(!memcmp(got, INTS(1, 2, 2, 4, 1), 5 * sizeof *got));
    OK(miopenSetPoolingIndexType(pooling, miopenIndexUint32));
    OK(miopenPoolingGetWorkSpaceSizeV2(pooling, y, &bytes));
    CHECK(bytes == 720);

    BAD(miopenGet2dPoolingDescriptor(pooling, &mode, got, got, got, got, got, got), "3 spatial dimensions");
    BAD(miopenGetPoolingNdForwardOutputDim(pooling, x, 4, got), "needs 5 dimensions");
    BAD(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, 0, 2, 0, 0, 1, 1), "windowHeight is 0");
    BAD(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, 2, 2, 0, -1, 1, 1), "pad_w is -1");
    BAD(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, 2, 2, 0, 0, 0, 1), "stride_h is 0");
    BAD(miopenSet2dPoolingDescriptor(pooling, (miopenPoolingMode_t)3, 2, 2, 0, 0, 1, 1), "mode is 3");
    BAD(miopenSetNdPoolingDescriptor(pooling, miopenPoolingMax, 4, got, got, got), "nbDims is 4");
    BAD(miopenSetNdPoolingDescriptor(pooling, miopenPoolingMax, 2, INTS(2, 2), NULL, INTS(1, 1)), "padA is null");
    BAD(miopenSetPoolingIndexType(pooling, (miopenIndexType_t)4), "index_type is 4");
    BAD(miopenGetPoolingIndexType(pooling, NULL), "index_type is null");
    OK(miopenGetPoolingIndexType(pooling, &type));
    CHECK(type == miopenIndexUint32);
}

static void the_gradient_goes_to_the_maximum(void) {
    const miopenDataType_t types[] = {miopenFloat, miopenHalf, miopenBFloat16};
    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, 2, 2, 0, 0, 2, 2));
    for (size_t at = 0; at < COUNT(types); at++) {
        miopenTensorDescriptor_t xDesc = PACKED(types[at], 1, 1, 2, 2), yDesc = PACKED(types[at], 1, 1, 1, 1);
        Array y = filled(types[at], NAN, 1), dx = filled(types[at], NAN, 4), index = filled(miopenInt8, -1, 1);
        OK(forward(xDesc, ARRAY(types[at], 1, 4, 2, 3), yDesc, y, index.data, 1));
        OK(backward(yDesc, ARRAY(types[at], 5), xDesc, dx, index.data));
        HOLDS(y, 4);
        HOLDS(index, 1);
        HOLDS(dx, 0, 5, 0, 0);
    }
}

static void indices_count_the_window_or_the_image(void) {
    miopenTensorDescriptor_t xDesc = PACKED(miopenFloat, 1, 1, 2, 4), yDesc = PACKED(miopenFloat, 1, 1, 1, 2);
    Array x = ARRAY(miopenFloat, NAN, 7, 0, 1, 7, 2, 9, 3), y = filled(miopenFloat, NAN, 2);
    Array indices = filled(miopenInt32, -1, 2);
    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, 2, 2, 0, 0, 2, 2));
    OK(miopenSetPoolingIndexType(pooling, miopenIndexUint32));
    OK(forward(xDesc, x, yDesc, y, indices.data, 8));
    HOLDS(y, 7, 9);
    HOLDS(indices, 1, 2);
    OK(miopenSetPoolingWorkSpaceIndexMode(pooling, miopenPoolingWorkspaceIndexImage));
    OK(forward(xDesc, x, yDesc, y, indices.data, 8));
    HOLDS(indices, 1, 6);
}

static void windows_of_pure_padding(void) {
    miopenTensorDescriptor_t xDesc = PACKED(miopenFloat, 1, 1, 1, 1), yDesc = PACKED(miopenFloat, 1, 1, 1, 3);
    Array x = ARRAY(miopenFloat, 5), y = filled(miopenFloat, NAN, 3), around = filled(miopenFloat, -1, 3);
    Array dx = {miopenFloat, (float *)around.data + 1};
    void *indices = allocate(3);
    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, 1, 1, 0, 1, 1, 1));
    OK(forward(xDesc, x, yDesc, y, indices, 3));
    HOLDS(y, -FLT_MAX, 5, -FLT_MAX);
    OK(backward(yDesc, ARRAY(miopenFloat, 1, 2, 4), xDesc, dx, indices));
    HOLDS(around, -1, 2, -1);

    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingAverage, 1, 1, 0, 1, 1, 1));
    OK(forward(xDesc, x, yDesc, y, NULL, 0));
    HOLDS(y, 0, 5, 0);

    // The largest sizes that the descriptor takes cost no more than the image.
    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingAverage, INT32_MAX, 1, 1 << 30, INT32_MAX, 3, INT32_MAX));
    OK(forward(xDesc, x, yDesc, y, NULL, 0));
    HOLDS(y, 0, 5, 0);
    OK(backward(yDesc, ARRAY(miopenFloat, 1, 8, 4), xDesc, dx, NULL));
    HOLDS(around, -1, 8, -1);
}

// With every solver: windows of 2 and 3 at strides of 1 to 3, and of the whole image, in both layouts.
static void windows_of_minus_infinity(void) {
    enum { CHANNELS = 2, SIDE = 6, LEN = CHANNELS * SIDE * SIDE };
    const int windows[][3] = {{2, 0, 2}, {3, 1, 2}, {3, 1, 1}, {3, 1, 3}, {5, 2, 3}, {SIDE, 0, 1}};
    for (size_t at = 0; at < COUNT(windows) * 8; at++) {
        int len = windows[at / 8][0], pad = windows[at / 8][1], stride = windows[at / 8][2];
        int side = (SIDE + 2 * pad - len) / stride + 1, pixel = at & 1 ? CHANNELS : 1;
        double mask = at & 2 ? -FLT_MAX : -INFINITY, maxima[LEN], gradients[LEN] = {0};
        miopenTensorDescriptor_t xDesc = describe(miopenFloat, 4, INTS(1, CHANNELS, SIDE, SIDE),
                                                  INTS(LEN, at & 1 ? 1 : SIDE * SIDE, SIDE * pixel, pixel));
        miopenTensorDescriptor_t yDesc = describe(miopenFloat, 4, INTS(1, CHANNELS, side, side),
                                                  INTS(LEN, at & 1 ? 1 : side * side, side * pixel, pixel));
        for (int out = 0; out < CHANNELS * side * side; out++) {
            int h = out / side % side * stride - pad, w = out % side * stride - pad;
            maxima[out] = mask;
            gradients[out / (side * side) * (at & 1 ? 1 : SIDE * SIDE) + ((h > 0) * h * SIDE + (w > 0) * w) * pixel]++;
        }
        Array y = filled(miopenFloat, NAN, LEN), dx = filled(miopenFloat, NAN, LEN);
        void *indices = allocate(LEN);
        OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, len, len, pad, pad, stride, stride));
        OK(miopenSetPoolingWorkSpaceIndexMode(pooling, at & 4 ? miopenPoolingWorkspaceIndexImage
                                                              : miopenPoolingWorkspaceIndexMask));
        OK(forward(xDesc, filled(miopenFloat, mask, LEN), yDesc, y, indices, LEN));
        OK(backward(yDesc, filled(miopenFloat, 1, LEN), xDesc, dx, indices));
        SAME(y, maxima, (size_t)(CHANNELS * side * side));
        SAME(dx, gradients, LEN);
    }
}

// As AMD's driver calls it.
static void a_workspace_size_of_0_is_unknown(void) {
    miopenTensorDescriptor_t xDesc = PACKED(miopenFloat, 1, 1, 2, 2), yDesc = PACKED(miopenFloat, 1, 1, 1, 1);
    Array y = filled(miopenFloat, NAN, 1), index = filled(miopenInt8, -1, 1);
    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, 2, 2, 0, 0, 2, 2));
    OK(forward(xDesc, ARRAY(miopenFloat, 1, 2, 4, 3), yDesc, y, index.data, 0));
    HOLDS(y, 4);
    HOLDS(index, 2);
}

static void averages_with_scalars(void) {
    miopenTensorDescriptor_t xDesc = PACKED(miopenFloat, 1, 1, 1, 3), yDesc = PACKED(miopenFloat, 1, 1, 1, 2);
    Array x = ARRAY(miopenFloat, 2, 4, 8), y = ARRAY(miopenFloat, 10, 20);
    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingAverage, 1, 2, 0, 1, 1, 2));
    OK(miopenPoolingForward(handle, pooling, &two, xDesc, x.data, &one, yDesc, y.data, false, NULL, 0));
    HOLDS(y, 14, 32);
    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingAverageInclusive, 1, 2, 0, 1, 1, 2));
    OK(forward(xDesc, x, yDesc, y, NULL, 0));
    HOLDS(y, 1, 6);
    // Rounding the output's length up adds a window over the edge.
    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingAverage, 1, 2, 0, 0, 1, 2));
    OK(forward(xDesc, x, yDesc, y, NULL, 0));
    HOLDS(y, 3, 8);
}

static void bad_input(void) {
    miopenTensorDescriptor_t xDesc = PACKED(miopenFloat, 1, 1, 2, 4), yDesc = PACKED(miopenFloat, 1, 1, 1, 2);
    Array x = filled(miopenFloat, 1, 256), y = filled(miopenFloat, 7, 8), indices = filled(miopenInt8, 9, 8);
    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, 2, 2, 0, 0, 2, 2));
    BAD(forward(xDesc, x, yDesc, y, indices.data, 1), "workSpaceSize is 1, but the indices take 2");
    BAD(forward(xDesc, x, yDesc, y, NULL, 2), "workSpace is null");
    BAD(forward(xDesc, x, yDesc, y, y.data, 2), "also one of the tensors");
    BAD(forward(xDesc, y, yDesc, y, indices.data, 2), "in place");
    BAD(forward(xDesc, x, PACKED(miopenFloat, 1, 1, 1, 3), y, indices.data, 8), "gives [1, 1, 1, 2]");
    BAD(forward(xDesc, x, PACKED(miopenFloat, 1, 2, 1, 2), y, indices.data, 8), "y has lengths");
    BAD(forward(xDesc, x, PACKED(miopenFloat, 1, 1, 1), y, indices.data, 8), "y has lengths");
    BAD(forward(xDesc, x, PACKED(miopenHalf, 1, 1, 1, 2), y, indices.data, 8), "y is f16");
    BAD(backward(yDesc, x, xDesc, y, NULL), "workSpace is null");
    BAD(miopenPoolingBackward(handle, pooling, &one, yDesc, NULL, xDesc, x.data, xDesc, NULL, &zero, xDesc, y.data,
                              indices.data),
        "dy has lengths");
    BAD(miopenPoolingForward(handle, NULL, &one, xDesc, x.data, &zero, yDesc, y.data, false, NULL, 0), "poolDesc");
    BAD(miopenPoolingForward(handle, pooling, NULL, xDesc, x.data, &zero, yDesc, y.data, false, NULL, 0), "alpha");
    OK(miopenSetPoolingIndexType(pooling, miopenIndexUint16));
    BAD(forward(xDesc, x, yDesc, y, indices.data, 2), "the indices take 4");
    BAD(forward(xDesc, x, yDesc, y, (char *)indices.data + 1, 4), "not aligned");
    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, 16, 16, 0, 0, 1, 1));
    BAD(forward(PACKED(miopenFloat, 1, 1, 16, 16), x, PACKED(miopenFloat, 1, 1, 1, 1), y, indices.data, 8),
        "256 positions");
    HOLDS(y, 7, 7, 7, 7, 7, 7, 7, 7);
    HOLDS(indices, 9, 9, 9, 9, 9, 9, 9, 9);
}

int main(void) {
    OK(miopenCreate(&handle));
    OK(miopenCreatePoolingDescriptor(&pooling));
    descriptors();
    the_gradient_goes_to_the_maximum();
    indices_count_the_window_or_the_image();
    windows_of_pure_padding();
    windows_of_minus_infinity();
    a_workspace_size_of_0_is_unknown();
    averages_with_scalars();
    bad_input();
    OK(miopenDestroyPoolingDescriptor(pooling));
    BAD(miopenDestroyPoolingDescriptor(pooling), "poolDesc");
    OK(miopenDestroy(handle));
    return finish();
}
