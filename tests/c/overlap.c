// An output that shares elements with an input is refused and left untouched. Parts of one array that share none work.
#include "check.h"

#define N rocblas_operation_none
#define T rocblas_operation_transpose
#define LEFT rocblas_side_left
#define UPPER rocblas_fill_upper
#define NON_UNIT rocblas_diagonal_non_unit
#define F32 rocblas_datatype_f32_r
#define OVERLAPS(call) REFUSED(call, rocblas_status_invalid_value, "overlaps")
#define BAD(call) REFUSED(call, miopenStatusBadParm, "overlap")

enum { SIDE = 64, LD = 2 * SIDE, LEN = LD * LD };

static const float one = 1, zero = 0;
static rocblas_handle blas;
static double values[LEN];
static Array whole;

static float *at(int row, int column) { return (float *)whole.data + row + column * LD; }

static void *list_of(float *entry) {
    void *list = allocate(sizeof entry);
    OK(hipMemcpy(list, &entry, sizeof entry, hipMemcpyHostToDevice));
    return list;
}

static rocblas_status gemm(const float *a, const float *b, float *c) {
    return rocblas_sgemm(blas, N, N, SIDE, SIDE, SIDE, &one, a, LD, b, LD, &zero, c, LD);
}

static void blas_refusals(void) {
    const rocblas_float_complex complex_one = {1, 0};
    float *a = at(0, 0), *b = at(SIDE, 0), *c = at(SIDE, SIDE);
    OVERLAPS(gemm(a, b, a));
    OVERLAPS(gemm(a, b, b));
    // One corner element in common.
    OVERLAPS(gemm(a, a, at(SIDE - 1, SIDE - 1)));
    OVERLAPS(rocblas_gemm_ex(blas, N, N, 8, 8, 8, &one, a, F32, LD, b, F32, LD, &one, c, F32, LD, c + 1, F32, LD, F32,
                             rocblas_gemm_algo_standard, 0, 0));
    OVERLAPS(rocblas_cgemm(blas, N, N, 8, 8, 8, &complex_one, (void *)a, 8, (void *)c, 8, &complex_one, (void *)a, 8));
    // The first output is the second input.
    OVERLAPS(rocblas_sgemm_strided_batched(blas, N, N, 4, 4, 4, &one, a, 4, 16, c, 4, 0, &zero, a + 16, 4, 16, 2));
    void *list = list_of(a), *other = list_of(c);
    OVERLAPS(rocblas_sgemm_batched(blas, N, N, 8, 8, 8, &one, list, LD, other, LD, &zero, list, LD, 1));
    // A GPU's lists cannot be read without waiting.
    if (!strcmp(anyroc_backend(), "cpu"))
        OVERLAPS(rocblas_sgemm_batched(blas, N, N, 8, 8, 8, &one, list, LD, other, LD, &zero, list_of(a + 1), LD, 1));

    OVERLAPS(rocblas_sgemv(blas, N, SIDE, SIDE, &one, a, LD, c, 1, &zero, c, 1));
    OVERLAPS(rocblas_sgemv(blas, N, SIDE, SIDE, &one, a, LD, c, 1, &zero, at(5, 0), -LD));
    OVERLAPS(rocblas_sgbmv(blas, N, 8, 8, 1, 1, &one, a, LD, c, 1, &zero, at(2, 3), 1));
    OVERLAPS(rocblas_sspmv(blas, UPPER, 8, &one, a, c, 1, &zero, a + 35, 1));
    OVERLAPS(rocblas_sger(blas, 8, 8, &one, a, 1, c, 1, a, LD));
    OVERLAPS(rocblas_ssyrk(blas, UPPER, N, 8, 8, &one, a, LD, &zero, a, LD));
    OVERLAPS(rocblas_ssymm(blas, LEFT, UPPER, 8, 8, &one, a, LD, c, LD, &zero, c, LD));
    OVERLAPS(rocblas_strmm(blas, LEFT, UPPER, N, NON_UNIT, 8, 8, &one, a, LD, c, LD, c + 1, LD));
    OVERLAPS(rocblas_strmm(blas, LEFT, UPPER, N, NON_UNIT, 8, 8, &one, a, LD, c, LD, a, LD));
    OVERLAPS(rocblas_strsm(blas, LEFT, UPPER, N, NON_UNIT, 8, 8, &one, a, LD, a, LD));
    OVERLAPS(rocblas_sgeam(blas, N, N, 8, 8, &one, a, LD, &one, c, LD, a + 1, LD));
    OVERLAPS(rocblas_sdgmm(blas, LEFT, 8, 8, a, LD, a, 1, a, LD));
    OVERLAPS(rocblas_saxpy(blas, 8, &one, a, 1, a + 1, 1));
    OVERLAPS(rocblas_scopy(blas, 8, a, -1, a, 1));
    OVERLAPS(rocblas_sswap(blas, 8, a, 1, a + 7, 1));
    SAME(whole, values, LEN);
}

// As LAPACK's blocked factorisations pass them.
static void blocks_of_one_matrix(void) {
    OK(gemm(at(SIDE, 0), at(0, SIDE), at(SIDE, SIDE)));
    for (int place = 0; place < SIDE * SIDE; place++) {
        int i = SIDE + place % SIDE, j = SIDE + place / SIDE;
        values[i + j * LD] = 0;
        for (int k = 0; k < SIDE; k++) values[i + j * LD] += values[i + k * LD] * values[k + j * LD];
    }
    // A row from a column and the block below it.
    OK(rocblas_sgemv(blas, T, 9, 9, &one, at(1, 1), LD, at(1, 0), 1, &zero, at(0, 1), LD));
    for (int j = 1; j < 10; j++) {
        values[j * LD] = 0;
        for (int i = 1; i < 10; i++) values[j * LD] += values[i + j * LD] * values[i];
    }
    // The vector lies in the square of a unit triangle, on its diagonal and below.
    OK(rocblas_strmv(blas, UPPER, N, rocblas_diagonal_unit, 2, at(20, 20), LD, at(20, 20), 1));
    values[20 + 20 * LD] += values[20 + 21 * LD] * values[21 + 20 * LD];
    // Even and odd elements, and operands that are the very same.
    OK(rocblas_scopy(blas, 8, at(0, 30), 2, at(1, 30), 2));
    OK(rocblas_saxpy(blas, 16, &one, at(0, 30), 1, at(0, 30), 1));
    for (int i = 15; i >= 0; i--) values[i + 30 * LD] = 2 * values[i / 2 * 2 + 30 * LD];
    OK(rocblas_sswap(blas, LD, at(3, 0), LD, at(3, 0), LD));
    // An alpha of 0 ignores the inputs.
    OK(rocblas_sgemm(blas, N, N, 1, 1, 1, &zero, at(0, 0), 1, at(0, 0), 1, &zero, at(0, 0), 1));
    values[0] = 0;
    SAME(whole, values, LEN);
}

// A layer reads some channels of a channels-last buffer and writes the next ones, as in a DenseNet.
static void channels_of_one_tensor(void) {
    miopenHandle_t miopen;
    miopenConvolutionDescriptor_t convolution;
    miopenPoolingDescriptor_t pooling;
    miopenActivationDescriptor_t identity;
    OK(miopenCreate(&miopen));
    OK(miopenCreateConvolutionDescriptor(&convolution));
    OK(miopenCreatePoolingDescriptor(&pooling));
    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, 1, 1, 0, 0, 1, 1));
    OK(miopenCreateActivationDescriptor(&identity));
    miopenTensorDescriptor_t pair = describe(miopenFloat, 4, INTS(1, 2, 1, 2), INTS(8, 1, 8, 4));
    miopenTensorDescriptor_t filter = PACKED(miopenFloat, 2, 2, 1, 1), biases = PACKED(miopenFloat, 1, 2, 1, 1);
    Array buffer = ARRAY(miopenFloat, 1, 2, 0, 0, 3, 4, 0, 0, 0), w = ARRAY(miopenFloat, 1, 1, 1, -1, 0, 0, 0, 0);
    float *x = buffer.data;
#define CONVOLVE(y)                                                                                            \
    miopenConvolutionForward(miopen, &one, pair, x, filter, w.data, convolution, miopenConvolutionFwdAlgoGEMM, \
                             &zero, pair, y, NULL, 0)
    BAD(CONVOLVE(x + 1));
    BAD(CONVOLVE((float *)w.data + 1));
    BAD(miopenConvolutionBiasActivationForward(miopen, &one, pair, x, filter, w.data, convolution,
                                               miopenConvolutionFwdAlgoGEMM, NULL, 0, &one, pair, x + 3, biases, w.data,
                                               identity, pair, x + 2));
    BAD(miopenPoolingForward(miopen, pooling, &one, pair, x, &zero, pair, x + 1, false, NULL, 0));
    BAD(miopenActivationForward(miopen, identity, &one, pair, x, &zero, pair, x + 1));
    BAD(miopenSoftmaxForward(miopen, &one, pair, x, &zero, pair, x + 1));
    BAD(miopenTransformTensor(miopen, &one, pair, x, &zero, pair, x + 1));
    HOLDS(buffer, 1, 2, 0, 0, 3, 4, 0, 0, 0);
    OK(CONVOLVE(x + 2));
    HOLDS(buffer, 1, 2, 3, -1, 3, 4, 7, -1, 0);
    OK(miopenActivationForward(miopen, identity, &one, pair, x, &zero, pair, x + 2));
    HOLDS(buffer, 1, 2, 1, 2, 3, 4, 3, 4, 0);
    OK(miopenDestroyActivationDescriptor(identity));
    OK(miopenDestroyPoolingDescriptor(pooling));
    OK(miopenDestroyConvolutionDescriptor(convolution));
    OK(miopenDestroy(miopen));
}

int main(void) {
    OK(rocblas_create_handle(&blas));
    small_integers(values, LEN);
    whole = upload(miopenFloat, values, LEN);
    blas_refusals();
    blocks_of_one_matrix();
    channels_of_one_tensor();
    OK(rocblas_destroy_handle(blas));
    return finish();
}
