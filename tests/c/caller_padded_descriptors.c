// A framework that pads descriptors to four or five dimensions with length 1 and stride 1, and reads them back.
#include "check.h"

// A tensor of lengths {n, c, width}, and its element's offset.
typedef struct {
    int lens[5], strides[5];
    miopenTensorDescriptor_t descriptor;
} Padded;

static Padded padded(miopenDataType_t type, int rank, bool channels_last, int n, int c, int width) {
    Padded tensor = {{n, c, width, 1, 1}, {c * width, channels_last ? 1 : width, channels_last ? c : 1, 1, 1}, NULL};
    tensor.descriptor = describe(type, rank, tensor.lens, tensor.strides);

    int size = 0, lens[5], strides[5];
    miopenDataType_t got;
    OK(miopenGetTensorDescriptorSize(tensor.descriptor, &size));
    OK(miopenGetTensorDescriptor(tensor.descriptor, &got, lens, strides));
    CHECK(size == rank && got == type);
    CHECK(!memcmp(lens, tensor.lens, rank * sizeof(int)) && !memcmp(strides, tensor.strides, rank * sizeof(int)));
    return tensor;
}

static int offset(const Padded *tensor, int n, int c, int at) {
    return n * tensor->strides[0] + c * tensor->strides[1] + at * tensor->strides[2];
}

static void convolve(miopenHandle_t handle, miopenDataType_t type, int rank, bool channels_last) {
    enum { N = 2, C = 6, K = 4, WIDTH = 11, TAPS = 2, OUT = WIDTH - TAPS + 1 };
    const float one = 1, zero = 0;
    Padded x = padded(type, rank, channels_last, N, C, WIDTH), w = padded(type, rank, channels_last, K, C, TAPS);
    Padded y = padded(type, rank, channels_last, N, K, OUT);
    double xs[N * C * WIDTH], ws[K * C * TAPS], ys[N * K * OUT] = {0};
    small_integers(xs, COUNT(xs));
    small_integers(ws, COUNT(ws));
    for (int at = 0; at < N * K * OUT; at++)
        for (int tap = 0, n = at / (K * OUT), k = at / OUT % K; tap < C * TAPS; tap++)
            ys[offset(&y, n, k, at % OUT)] +=
                xs[offset(&x, n, tap / TAPS, at % OUT + tap % TAPS)] * ws[offset(&w, k, tap / TAPS, tap % TAPS)];

    miopenConvolutionDescriptor_t conv;
    Array result = filled(type, NAN, COUNT(ys));
    OK(miopenCreateConvolutionDescriptor(&conv));
    OK(miopenInitConvolutionNdDescriptor(conv, rank - 2, INTS(0, 0, 0), INTS(1, 1, 1), INTS(1, 1, 1),
                                         miopenConvolution));
    OK(miopenConvolutionForward(handle, &one, x.descriptor, upload(type, xs, COUNT(xs)).data, w.descriptor,
                                upload(type, ws, COUNT(ws)).data, conv, miopenConvolutionFwdAlgoImplicitGEMM, &zero,
                                y.descriptor, result.data, NULL, 0));
    OK(miopenDestroyConvolutionDescriptor(conv));
    SAME(result, ys, COUNT(ys));
}

int main(void) {
    const miopenDataType_t types[] = {miopenFloat, miopenHalf, miopenBFloat16};
    miopenHandle_t handle;
    OK(miopenCreate(&handle));
    for (int variant = 0; variant < 12; variant++)
        convolve(handle, types[variant / 4], 4 + variant / 2 % 2, variant % 2);
    OK(miopenDestroy(handle));
    return finish();
}
