// Sums of millions of equal terms, at which one f32 accumulator stalls, stay within 1e-4 in every routine and layout.
#define _GNU_SOURCE
#include "host.h"

#define N rocblas_operation_none
#define T rocblas_operation_transpose
#define UPPER rocblas_fill_upper
#define F32 rocblas_datatype_f32_r
#define NEAR(array, ...) CLOSE(array, VALUES(__VA_ARGS__), COUNT(VALUES(__VA_ARGS__)), 1e-4 * fabs(*VALUES(__VA_ARGS__)))

static const float one = 1, zero = 0;
static const rocblas_float_complex complex_one = {1, 0}, complex_zero = {0, 0};
static rocblas_handle blas;
static miopenHandle_t miopen;
// Twice `len` of 0.7, and as many of 1.
static int len;
static Array terms, ones;

static Array result(void) { return filled(miopenFloat, NAN, 8); }

static void level1(void) {
    Array sums = result();
    float *at = sums.data;
    OK(rocblas_set_pointer_mode(blas, rocblas_pointer_mode_device));
    OK(rocblas_sdot(blas, len, terms.data, 1, ones.data, 1, at));
    OK(rocblas_sdot(blas, len, terms.data, 2, ones.data, 0, at + 1));
    OK(rocblas_sasum(blas, len, terms.data, 1, at + 2));
    NEAR(sums, 0.7 * len, 0.7 * len, 0.7 * len);
    OK(rocblas_snrm2(blas, len, terms.data, 1, at));
    NEAR(sums, 0.7 * sqrt(len));
    OK(rocblas_set_pointer_mode(blas, rocblas_pointer_mode_host));
}

static void level2(void) {
    Array y = result();
    OK(rocblas_sgemv(blas, N, 2, len, &one, terms.data, 2, ones.data, 1, &zero, y.data, 1));
    NEAR(y, 0.7 * len, 0.7 * len);
    OK(rocblas_sgemv(blas, T, len, 2, &one, terms.data, len, ones.data, 1, &zero, y.data, 1));
    NEAR(y, 0.7 * len, 0.7 * len);
    OK(rocblas_cgemv(blas, N, 2, len / 2, &complex_one, terms.data, 2, ones.data, 1, &complex_zero, y.data, 1));
    CLOSE(y, VALUES(0, 0.7 * len, 0, 0.7 * len), 4, 0.7e-4 * len);

    int n = (int)sqrt(2.0 * len);
    Array x = filled(miopenFloat, 1, (size_t)n), last = {miopenFloat, (float *)x.data + n - 1};
    OK(rocblas_strmv(blas, UPPER, N, rocblas_diagonal_non_unit, n, terms.data, n, x.data, 1));
    NEAR(x, 0.7 * n, 0.7 * (n - 1));
    OK(rocblas_ssymv(blas, UPPER, n, &one, terms.data, n, ones.data, 1, &zero, x.data, 1));
    NEAR(x, 0.7 * n);
    NEAR(last, 0.7 * n);
    OK(rocblas_sgbmv(blas, N, 2, n, 1, n - 2, &one, terms.data, n, ones.data, 1, &zero, y.data, 1));
    NEAR(y, 0.7 * (n - 1), 0.7 * n);
}

// One thread has each output of these, so the sums are shorter.
static void level3(void) {
    Array c = result();
    int k = len / 16;
    OK(rocblas_ssyrk(blas, rocblas_fill_lower, N, 2, k, &one, terms.data, 2, &zero, c.data, 2));
    NEAR(c, 0.49 * k, 0.49 * k);
    OK(rocblas_cgemm(blas, N, N, 2, 2, k, &complex_one, terms.data, 2, ones.data, k, &complex_zero, c.data, 2));
    CLOSE(c, VALUES(0, 1.4 * k, 0, 1.4 * k), 4, 1.4e-4 * k);
    OK(rocblas_geam_ex(blas, N, N, 2, 2, k, &one, terms.data, F32, 2, ones.data, F32, k, &zero, c.data, F32, 2, c.data,
                       F32, 2, F32, rocblas_geam_ex_operation_plus_min));
    NEAR(c, 0.7 * k, 0.7 * k);
}

// One image of two channels.
static miopenTensorDescriptor_t image(bool channels_last, int height, int width) {
    int plane = height * width;
    return describe(miopenFloat, 4, INTS(1, 2, height, width), channels_last ? INTS(2 * plane, 1, 2 * width, 2) : NULL);
}

static void pooling(bool channels_last) {
    miopenPoolingDescriptor_t pooling;
    OK(miopenCreatePoolingDescriptor(&pooling));
    int side = (int)fmin(sqrt(len), 4096), thin = len / 16;
    // The image and the window.
    const int sizes[][4] = {{side, side, side, side}, {side / 4, side + 1, side / 4, side}, {thin, 2, thin, 2},
                            {thin, 4, thin, 2},       {1, thin + 1, 1, thin}};
    for (size_t at = 0; at < COUNT(sizes); at++) {
        const int *size = sizes[at], stride = size[3] == 2 ? 2 : 1, width = (size[1] - size[3]) / stride + 1;
        Array y = result();
        OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingAverage, size[2], size[3], 0, 0, 1, stride));
        OK(miopenPoolingForward(miopen, pooling, &one, image(channels_last, size[0], size[1]), terms.data, &zero,
                                image(channels_last, 1, width), y.data, false, NULL, 0));
        NEAR(y, 0.7, 0.7);
    }

    // Every window holds the one pixel.
    Array dx = result();
    side /= 4;
    miopenTensorDescriptor_t xDesc = image(channels_last, 1, 1), yDesc = image(channels_last, side, side);
    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingAverage, side, side, side - 1, side - 1, 1, 1));
    OK(miopenPoolingBackward(miopen, pooling, &one, yDesc, NULL, yDesc, terms.data, xDesc, NULL, &zero, xDesc, dx.data,
                             NULL));
    NEAR(dx, 0.7 * side * side, 0.7 * side * side);
    OK(miopenDestroyPoolingDescriptor(pooling));
}

static void statistics(bool channels_last) {
    miopenTensorDescriptor_t whole = image(channels_last, 1, len), pair = PACKED(miopenFloat, 1, 2, 1, 1);
    Array sums = result(), inverses = result();
    OK(miopenConvolutionBackwardBias(miopen, &one, whole, terms.data, &zero, pair, sums.data));
    NEAR(sums, 0.7 * len, 0.7 * len);

    // The sums must not be taken about a fill value that comes first.
    int count = len / 16;
    Array x = filled(miopenFloat, 0.7, 2 * (size_t)count), y = filled(miopenFloat, NAN, 2 * (size_t)count);
    const float fill = 1e8f;
    OK(hipMemcpy(x.data, &fill, sizeof fill, hipMemcpyHostToDevice));
    whole = image(channels_last, 1, count);
    OK(miopenBatchNormalizationForwardTraining(miopen, miopenBNSpatial, (void *)&one, (void *)&zero, whole, x.data,
                                               whole, y.data, pair, ones.data, ones.data, 1, NULL, NULL, 1e-5,
                                               sums.data, inverses.data));
    NEAR(sums, 0.7 + 1e8 / count);
    NEAR(inverses, count / (1e8 * sqrt(count - 1)));
}

// Beside the first logit's term, each of the others is too small to change an f32 sum.
static void softmax(int classes, int pixels) {
    size_t count = (size_t)classes * (size_t)pixels;
    miopenTensorDescriptor_t tensor = PACKED(miopenFloat, 1, classes, 1, pixels);
    Array x = filled(miopenFloat, 0, count), y = filled(miopenFloat, NAN, count);
    const float peak = 17;
    OK(hipMemcpy(x.data, &peak, sizeof peak, hipMemcpyHostToDevice));
    OK(miopenSoftmaxForward(miopen, &one, tensor, x.data, &zero, tensor, y.data));
    NEAR(y, 1 / (1 + (classes - 1) * exp(-17)));
    OK(miopenSoftmaxBackward(miopen, &one, tensor, ones.data, tensor, terms.data, &zero, tensor, y.data));
    NEAR(y, 0.7 - 0.7 * classes);
}

static void lrn(void) {
    int channels = (int)(5 * sqrt(len));
    miopenLRNDescriptor_t lrn;
    miopenTensorDescriptor_t tensor = PACKED(miopenFloat, 1, channels, 1, 1);
    Array y = filled(miopenFloat, NAN, (size_t)channels);
    OK(miopenCreateLRNDescriptor(&lrn));
    OK(miopenSetLRNDescriptor(lrn, miopenLRNCrossChannel, 2 * (unsigned)channels, 2, 1, 0.01));
    OK(miopenLRNForward(miopen, lrn, &one, tensor, terms.data, &zero, tensor, y.data, false, NULL));
    NEAR(y, 1.4, 1.4);
    OK(miopenDestroyLRNDescriptor(lrn));
}

int main(void) {
    OK(rocblas_create_handle(&blas));
    OK(miopenCreate(&miopen));
    len = 32 * (int)fmin(scaled(625000, 2000), 625000);
    terms = filled(miopenFloat, 0.7, 2 * (size_t)len), ones = filled(miopenFloat, 1, 2 * (size_t)len);
    level1();
    level2();
    level3();
    for (int channels_last = 0; channels_last < 2; channels_last++) pooling(channels_last), statistics(channels_last);
    softmax(len / 100, 1);
    softmax(len / 200, 2);
    softmax(len / 10, 1);
    lrn();
    OK(miopenDestroy(miopen));
    OK(rocblas_destroy_handle(blas));
    return finish();
}
