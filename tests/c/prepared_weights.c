// Prepared weights give what the plain calls give: at any batch size, in a graph, and with other weights at the same address.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)

enum { CHANNELS = 48, SIDE = 9, MAX_BATCH = 3, FILTER = CHANNELS * CHANNELS * 9, IMAGE = CHANNELS * SIDE * SIDE };

static miopenHandle_t handle;
static miopenConvolutionDescriptor_t conv;
static double values[FILTER], expected[MAX_BATCH * IMAGE];

static Array integers(miopenDataType_t type, size_t count) {
    small_integers(values, count);
    return upload(type, values, count);
}

static miopenTensorDescriptor_t channels_last(miopenDataType_t type, int count, int side) {
    return describe(type, 4, INTS(count, CHANNELS, side, side), INTS(side * side * CHANNELS, 1, side * CHANNELS, CHANNELS));
}

static void convolution(miopenDataType_t type, int taps, anyroc_activation_t activation) {
    Array x = integers(type, MAX_BATCH * IMAGE), w = integers(type, FILTER), bias = integers(type, CHANNELS);
    miopenTensorDescriptor_t filter = channels_last(type, CHANNELS, taps), by_channel = PACKED(type, 1, CHANNELS, 1, 1);
    OK(miopenInitConvolutionDescriptor(conv, miopenConvolution, taps / 2, taps / 2, 1, 1, 1, 1));
    for (int round = 0; round < 2; round++) {
        anyroc_weights_t weights;
        OK(hipMemcpy(w.data, integers(type, FILTER).data, FILTER * element_size(type), hipMemcpyDeviceToDevice));
        OK(anyroc_create_weights(handle, &weights, filter, w.data));
        for (int batch = 1; batch <= MAX_BATCH; batch += 2) {
            miopenTensorDescriptor_t images = channels_last(type, batch, SIDE);
            Array plain = filled(type, NAN, batch * IMAGE), y = filled(type, NAN, batch * IMAGE);
            OK(anyroc_convolution(handle, conv, images, x.data, filter, w.data, by_channel, bias.data, images, x.data,
                                  activation, images, plain.data));
            OK(anyroc_convolution_prepared(handle, conv, images, x.data, weights, by_channel, bias.data, images, x.data,
                                           activation, images, y.data));
            download(plain, expected, batch * IMAGE);
            SAME(y, expected, batch * IMAGE);
        }
        OK(anyroc_destroy_weights(weights));
    }
}

static void matmul(miopenDataType_t type, bool by_rows) {
    enum { N = 70, K = 100, MAX_M = 40 };
    Array a = integers(type, MAX_M * K), b = integers(type, K * N), c = integers(type, MAX_M * N), bias = integers(type, N);
    miopenTensorDescriptor_t matrix = describe(type, 2, INTS(K, N), by_rows ? INTS(N, 1) : INTS(1, K));
    anyroc_weights_t weights;
    OK(anyroc_create_weights(handle, &weights, matrix, b.data));
    for (int m = 1; m <= MAX_M; m += 13) {
        miopenTensorDescriptor_t rows = PACKED(type, m, K), out = describe(type, 2, INTS(m, N), m % 3 ? INTS(N, 1) : INTS(1, m));
        Array plain = filled(type, NAN, m * N), d = filled(type, NAN, m * N);
        OK(anyroc_matmul(handle, 1, rows, a.data, matrix, b.data, m % 2, out, c.data, PACKED(type, N), bias.data,
                         ANYROC_ACTIVATION_RELU, out, plain.data));
        OK(anyroc_matmul_prepared(handle, 1, rows, a.data, weights, m % 2, out, c.data, PACKED(type, N), bias.data,
                                  ANYROC_ACTIVATION_RELU, out, d.data));
        download(plain, expected, m * N);
        SAME(d, expected, m * N);
    }
    BAD(anyroc_matmul_prepared(handle, 1, PACKED(type, 2, 3), a.data, weights, 0, NULL, NULL, NULL, NULL,
                               ANYROC_ACTIVATION_NONE, PACKED(type, 2, N), c.data),
        "b is 1 x 100 x 70");
    OK(anyroc_destroy_weights(weights));
}

static void a_graph_outlives_the_weights(void) {
    miopenTensorDescriptor_t images = channels_last(miopenFloat, 1, SIDE), filter = channels_last(miopenFloat, CHANNELS, 3);
    Array x = integers(miopenFloat, IMAGE), w = integers(miopenFloat, FILTER), y = filled(miopenFloat, NAN, IMAGE);
    const anyroc_activation_t none = ANYROC_ACTIVATION_NONE;
    anyroc_weights_t weights;
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t instance;
    OK(miopenInitConvolutionDescriptor(conv, miopenConvolution, 1, 1, 1, 1, 1, 1));
    OK(anyroc_convolution(handle, conv, images, x.data, filter, w.data, NULL, NULL, NULL, NULL, none, images, y.data));
    download(y, expected, IMAGE);
    y = filled(miopenFloat, NAN, IMAGE);
    OK(hipStreamCreate(&stream));
    OK(miopenSetStream(handle, stream));
    OK(anyroc_create_weights(handle, &weights, filter, w.data));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(anyroc_convolution_prepared(handle, conv, images, x.data, weights, NULL, NULL, NULL, NULL, none, images, y.data));
    OK(hipStreamEndCapture(stream, &graph));
    OK(anyroc_destroy_weights(weights));
    BAD(anyroc_convolution_prepared(handle, conv, images, x.data, weights, NULL, NULL, NULL, NULL, none, images, y.data), "weights");
    SAME(y, VALUES(NAN), 1);
    OK(hipGraphInstantiate(&instance, graph, NULL, NULL, 0));
    OK(hipGraphLaunch(instance, stream));
    OK(hipStreamSynchronize(stream));
    SAME(y, expected, IMAGE);
    OK(hipGraphExecDestroy(instance));
    OK(hipGraphDestroy(graph));
    OK(miopenSetStream(handle, NULL));
    OK(hipStreamDestroy(stream));
}

int main(void) {
    OK(miopenCreate(&handle));
    OK(miopenCreateConvolutionDescriptor(&conv));
    convolution(miopenFloat, 3, ANYROC_ACTIVATION_RELU);
    convolution(miopenFloat, 1, ANYROC_ACTIVATION_SILU);
    convolution(miopenBFloat16, 3, ANYROC_ACTIVATION_RELU);
    matmul(miopenFloat, true);
    matmul(miopenBFloat16, false);
    a_graph_outlives_the_weights();
    OK(miopenDestroyConvolutionDescriptor(conv));
    OK(miopenDestroy(handle));
    return finish();
}
