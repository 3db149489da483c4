// Convolution, ReLU, contiguous and GEMM on one stream, at the sizes of a ResNet-50 block: a 3x3 convolution over
// 56x56 pixels of 64 channels, then a 1x1 expansion to 256 channels, done as a GEMM on a channels-last copy.
// Apart from the calls that start with anyroc_, this is an ordinary ROCm program.
#include <anyroc.h>
#include <hip/hip_runtime_api.h>
#include <math.h>
#include <miopen/miopen.h>
#include <rocblas/rocblas.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 8, CHANNELS = 64, SIDE = 56, EXPANDED = 256, PIXELS = BATCH * SIDE * SIDE, STEPS = 4, ROUNDS = 10 };

// Success is 0 in all three interfaces.
#define CHECK(call)                                                                                                    \
    do {                                                                                                               \
        if (call) fprintf(stderr, "%s\n", anyroc_last_error()), exit(1);                                               \
    } while (0)

static float image[BATCH][CHANNELS][SIDE][SIDE], filter[CHANNELS][CHANNELS][3][3], expansion[CHANNELS][EXPANDED];
static float result[PIXELS][EXPANDED];

// Fills a host array with random numbers, and returns a copy on the device.
static float *random_array(void *host, size_t bytes) {
    void *device;
    for (size_t at = 0; at < bytes / sizeof(float); at++) ((float *)host)[at] = (float)rand() / (float)RAND_MAX - 0.5f;
    CHECK(hipMalloc(&device, bytes));
    CHECK(hipMemcpy(device, host, bytes, hipMemcpyHostToDevice));
    return device;
}

// The largest error in one pixel of the result, against plain loops.
static double error_at(int pixel) {
    int n = pixel / (SIDE * SIDE), row = pixel / SIDE % SIDE, column = pixel % SIDE;
    double expected[EXPANDED] = {0}, error = 0;
    for (int k = 0; k < CHANNELS; k++) {
        double sum = 0;
        for (int tap = 0; tap < CHANNELS * 9; tap++) {
            int c = tap / 9, i = tap / 3 % 3, j = tap % 3, y = row + i - 1, x = column + j - 1;
            if (y >= 0 && y < SIDE && x >= 0 && x < SIDE) sum += (double)image[n][c][y][x] * filter[k][c][i][j];
        }
        for (int e = 0; e < EXPANDED; e++) expected[e] += fmax(sum, 0) * expansion[k][e];
    }
    for (int e = 0; e < EXPANDED; e++)
        error = isnan(result[pixel][e]) ? INFINITY : fmax(error, fabs(result[pixel][e] - expected[e]));
    return error;
}

int main(void) {
    hipDeviceProp_t device;
    hipStream_t stream;
    miopenHandle_t miopen;
    rocblas_handle rocblas;
    CHECK(hipGetDeviceProperties(&device, 0));
    CHECK(hipStreamCreate(&stream));
    CHECK(miopenCreateWithStream(&miopen, stream));
    CHECK(rocblas_create_handle(&rocblas));
    CHECK(rocblas_set_stream(rocblas, stream));
    printf("back end: %s (%s)\n", anyroc_backend(), device.name);

    float *x = random_array(image, sizeof image), *w = random_array(filter, sizeof filter);
    float *e = random_array(expansion, sizeof expansion);
    void *y, *rows, *z;
    CHECK(hipMalloc(&y, sizeof image));
    CHECK(hipMalloc(&rows, sizeof image));
    CHECK(hipMalloc(&z, sizeof result));

    const int lens[] = {BATCH, CHANNELS, SIDE, SIDE};
    miopenTensorDescriptor_t nchw, nhwc, taps;
    miopenConvolutionDescriptor_t conv;
    miopenActivationDescriptor_t relu;
    CHECK(miopenCreateTensorDescriptor(&nchw));
    CHECK(miopenCreateTensorDescriptor(&nhwc));
    CHECK(miopenCreateTensorDescriptor(&taps));
    CHECK(miopenSetNdTensorDescriptorWithLayout(nchw, miopenFloat, miopenTensorNCHW, lens, 4));
    CHECK(miopenSetNdTensorDescriptorWithLayout(nhwc, miopenFloat, miopenTensorNHWC, lens, 4));
    CHECK(miopenSet4dTensorDescriptor(taps, miopenFloat, CHANNELS, CHANNELS, 3, 3));
    CHECK(miopenCreateConvolutionDescriptor(&conv));
    CHECK(miopenInitConvolutionDescriptor(conv, miopenConvolution, 1, 1, 1, 1, 1, 1));
    CHECK(miopenCreateActivationDescriptor(&relu));
    CHECK(miopenSetActivationDescriptor(relu, miopenActivationRELU, 0, 0, 0));

    int found;
    miopenConvAlgoPerf_t best;
    CHECK(miopenFindConvolutionForwardAlgorithm(miopen, nchw, x, taps, w, conv, nchw, y, 1, &found, &best, NULL, 0, 0));

    const float one = 1, zero = 0;
    float fastest[STEPS];
    hipEvent_t marks[STEPS + 1];
    for (int step = 0; step <= STEPS; step++) CHECK(hipEventCreate(&marks[step]));
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(hipEventRecord(marks[0], stream));
        CHECK(miopenConvolutionForward(miopen, &one, nchw, x, taps, w, conv, best.fwd_algo, &zero, nchw, y, NULL, 0));
        CHECK(hipEventRecord(marks[1], stream));
        CHECK(miopenActivationForward(miopen, relu, &one, nchw, y, &zero, nchw, y));
        CHECK(hipEventRecord(marks[2], stream));
        CHECK(anyroc_contiguous(miopen, nchw, y, nhwc, rows));
        CHECK(hipEventRecord(marks[3], stream));
        // rocBLAS is column-major, so the row-major product rows * e is written e * rows.
        CHECK(rocblas_sgemm(rocblas, rocblas_operation_none, rocblas_operation_none, EXPANDED, PIXELS, CHANNELS, &one,
                            e, EXPANDED, rows, CHANNELS, &zero, z, EXPANDED));
        CHECK(hipEventRecord(marks[4], stream));
        CHECK(hipStreamSynchronize(stream));
        for (int step = 0; step < STEPS; step++) {
            float milliseconds;
            CHECK(hipEventElapsedTime(&milliseconds, marks[step], marks[step + 1]));
            fastest[step] = round ? fminf(fastest[step], milliseconds) : milliseconds;
        }
    }

    const double gigaflop = 2e-9 * PIXELS * CHANNELS, gigabytes = 2e-9 * sizeof image;
    printf("convolution %8.3f ms %8.0f GFLOP/s\n", fastest[0], gigaflop * CHANNELS * 9 / fastest[0] * 1e3);
    printf("ReLU        %8.3f ms %8.0f GB/s\n", fastest[1], gigabytes / fastest[1] * 1e3);
    printf("contiguous  %8.3f ms %8.0f GB/s\n", fastest[2], gigabytes / fastest[2] * 1e3);
    printf("GEMM        %8.3f ms %8.0f GFLOP/s\n", fastest[3], gigaflop * EXPANDED / fastest[3] * 1e3);

    CHECK(hipMemcpy(result, z, sizeof result, hipMemcpyDeviceToHost));
    double error = error_at(PIXELS - 1);
    for (int pixel = 0; pixel < PIXELS; pixel += 97) error = fmax(error, error_at(pixel));
    printf("largest error %.1e: %s\n", error, error < 2e-3 ? "right" : "WRONG");

    for (int step = 0; step <= STEPS; step++) CHECK(hipEventDestroy(marks[step]));
    CHECK(miopenDestroyActivationDescriptor(relu) || miopenDestroyConvolutionDescriptor(conv));
    CHECK(miopenDestroyTensorDescriptor(nchw) || miopenDestroyTensorDescriptor(nhwc));
    CHECK(miopenDestroyTensorDescriptor(taps));
    CHECK(hipFree(x) || hipFree(w) || hipFree(e) || hipFree(y) || hipFree(rows) || hipFree(z));
    CHECK(rocblas_destroy_handle(rocblas) || miopenDestroy(miopen) || hipStreamDestroy(stream));
    return !(error < 2e-3);
}
