// Work on a non-blocking stream keeps its order, with no help from the null stream.
#include "check.h"

static hipStream_t stream;
static miopenHandle_t miopen;
static rocblas_handle rocblas;

static void a_transform_follows_a_long_gemm(void) {
    enum { LONGEST = 768 };
    static double expected[LONGEST * LONGEST];
    // Without a host function, the host cannot run ahead of the CPU back end.
    const int side = strcmp(anyroc_backend(), "cpu") ? LONGEST : 96, elements = side * side;
    const float one = 1, zero = 0;
    Array ones = filled(miopenFloat, 1, elements), x = filled(miopenFloat, 0, elements);
    Array y = filled(miopenFloat, NAN, elements);
    miopenTensorDescriptor_t matrix = PACKED(miopenFloat, side, side);
    // The second round has its plans, so the host runs ahead of the device.
    for (int round = 1; round <= 2; round++) {
        for (int repeat = 0; repeat < 4; repeat++)
            OK(rocblas_sgemm(rocblas, rocblas_operation_none, rocblas_operation_none, side, side, side, &one, ones.data,
                             side, ones.data, side, &one, x.data, side));
        OK(miopenTransformTensor(miopen, &one, matrix, x.data, &zero, matrix, y.data));
        OK(hipStreamSynchronize(stream));
        for (int at = 0; at < elements; at++) expected[at] = round * 4 * side;
        SAME(y, expected, elements);
    }
}

static void a_blocking_upload_has_landed(void) {
    enum { ELEMENTS = 1024 };
    const float two = 2;
    float host[ELEMENTS], *x = allocate(sizeof host);
    int stale = 0;
    for (int round = 1; round <= 10000 && !state.failures; round++) {
        for (int at = 0; at < ELEMENTS; at++) host[at] = (float)round;
        OK(hipMemcpy(x, host, sizeof host, hipMemcpyHostToDevice));
        OK(rocblas_sscal(rocblas, ELEMENTS, &two, x, 1));
        OK(hipMemcpyWithStream(host, x, sizeof host, hipMemcpyDeviceToHost, stream));
        for (int at = 0; at < ELEMENTS; at++) stale += host[at] != 2 * round;
    }
    CHECK(stale == 0);
}

int main(void) {
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    OK(miopenCreateWithStream(&miopen, stream));
    OK(rocblas_create_handle(&rocblas));
    OK(rocblas_set_stream(rocblas, stream));
    a_transform_follows_a_long_gemm();
    a_blocking_upload_has_landed();
    OK(rocblas_destroy_handle(rocblas));
    OK(miopenDestroy(miopen));
    OK(hipStreamDestroy(stream));
    return finish();
}
