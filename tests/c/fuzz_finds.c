// What the sweep of the exports and the fuzzers have found.
#include "check.h"

static const float ONE = 1, ZERO = 0;
static miopenHandle_t handle;
static rocblas_handle blas;

static void a_size_query_out_of_order_says_so(void) {
    size_t bytes;
    REFUSED(rocblas_stop_device_memory_size_query(blas, &bytes), rocblas_status_size_query_mismatch, "not started");
    REFUSED(rocblas_set_optimal_device_memory_size_impl(blas, 1, (size_t)8), rocblas_status_size_query_mismatch, "impl: ");
    OK(rocblas_start_device_memory_size_query(blas));
    REFUSED(rocblas_start_device_memory_size_query(blas), rocblas_status_size_query_mismatch, "started already");
    OK(rocblas_stop_device_memory_size_query(blas, &bytes));
}

static void a_destroyed_stop_event_is_found_before_the_work(void) {
    Array x = ARRAY(miopenFloat, 1, 2);
    hipEvent_t start, stop;
    OK(hipEventCreate(&start));
    OK(hipEventCreate(&stop));
    OK(rocblas_set_start_stop_events(blas, start, stop));
    OK(hipEventDestroy(stop));
    REFUSED(rocblas_sscal(blas, 2, &ZERO, x.data, 1), rocblas_status_invalid_handle, "destroyed");
    HOLDS(x, 1, 2);
    OK(rocblas_set_start_stop_events(blas, NULL, NULL));
    OK(hipEventDestroy(start));
}

static void a_pooling_index_outside_its_window_selects_nothing(void) {
    miopenTensorDescriptor_t x = PACKED(miopenFloat, 1, 1, 2, 2), y = PACKED(miopenFloat, 1, 1, 1, 1);
    Array dy = ARRAY(miopenFloat, 5), dx = filled(miopenFloat, 7, 4), indices = ARRAY(miopenInt64, 0x3c3c3c3c3c00);
    miopenPoolingDescriptor_t pooling;
    OK(miopenCreatePoolingDescriptor(&pooling));
    OK(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, 2, 2, 0, 0, 1, 1));
    OK(miopenSetPoolingIndexType(pooling, miopenIndexUint64));
    OK(miopenPoolingBackward(handle, pooling, &ONE, y, NULL, y, dy.data, x, NULL, &ZERO, x, dx.data, indices.data));
    HOLDS(dx, 0, 0, 0, 0);
    OK(miopenDestroyPoolingDescriptor(pooling));
}

// A plan that grew with the filter, the stride or the image would take hours here, or all the memory.
static void a_huge_convolution_is_planned_at_once(void) {
    static const struct {
        int width, taps, pad, stride, dilation;
    } CASES[] = {{4, (1 << 30) + 1, 1 << 29, 1, 1}, {INT32_MAX, 3, 0, 1 << 29, 1}, {INT32_MAX, 3, 8, 1, 8}};
    miopenConvolutionDescriptor_t conv;
    OK(miopenCreateConvolutionDescriptor(&conv));
    for (size_t at = 0; at < COUNT(CASES); at++) {
        OK(miopenInitConvolutionDescriptor(conv, miopenConvolution, 0, CASES[at].pad, 1, CASES[at].stride, 1,
                                           CASES[at].dilation));
        miopenTensorDescriptor_t x = PACKED(miopenFloat, 1, 1, 1 << 20, CASES[at].width);
        miopenTensorDescriptor_t w = PACKED(miopenFloat, 1, 1, 1, CASES[at].taps);
        int n, c, height, width;
        OK(miopenGetConvolutionForwardOutputDim(conv, x, w, &n, &c, &height, &width));
        miopenTensorDescriptor_t y = PACKED(miopenFloat, n, c, height, width);
        miopenConvSolution_t solution;
        size_t counts[3] = {0};
        OK(miopenConvolutionForwardGetSolution(handle, w, x, conv, y, 1, &counts[0], &solution));
        OK(miopenConvolutionBackwardDataGetSolution(handle, y, w, conv, x, 1, &counts[1], &solution));
        OK(miopenConvolutionBackwardWeightsGetSolution(handle, y, x, conv, w, 1, &counts[2], &solution));
        CHECK(counts[0] == 1 && counts[1] == 1 && counts[2] == 1);
    }
    OK(miopenDestroyConvolutionDescriptor(conv));
}

static void a_gradient_of_a_trillion_phases_gets_an_answer(void) {
    miopenTensorDescriptor_t x = PACKED(miopenFloat, 1, 1, 1 << 20, 1 << 20), one = PACKED(miopenFloat, 1, 1, 1, 1);
    miopenConvolutionDescriptor_t conv;
    OK(miopenCreateConvolutionDescriptor(&conv));
    OK(miopenInitConvolutionDescriptor(conv, miopenConvolution, 0, 0, 1 << 20, 1 << 20, 1, 1));
    miopenConvSolution_t solution;
    size_t count = 0;
    OK(miopenConvolutionBackwardDataGetSolution(handle, one, one, conv, x, 1, &count, &solution));
    CHECK(count == 1);
    OK(miopenDestroyConvolutionDescriptor(conv));
}

// Along one row, with two groups of one channel, in all three directions.
static void convolves_a_row(miopenDataType_t type, int width, int taps, int pad, int stride, int dilation) {
    int steps = (width + 2 * pad - (taps - 1) * dilation - 1) / stride + 1, lens[3] = {width, taps, steps};
    double *given[3], *sums[3];
    miopenTensorDescriptor_t descs[3];
    Array in[3], out[3];
    for (int at = 0; at < 3; at++) {
        small_integers(given[at] = calloc(2 * lens[at], sizeof(double)), 2 * lens[at]);
        sums[at] = calloc(2 * lens[at], sizeof(double));
        descs[at] = PACKED(type, at == 1 ? 2 : 1, at == 1 ? 1 : 2, 1, lens[at]);
        in[at] = upload(type, given[at], 2 * lens[at]), out[at] = filled(type, 7, 2 * lens[at]);
    }
    for (int y = 0; y < 2 * steps; y++)
        for (int tap = 0, group = y / steps; tap < taps; tap++) {
            int column = y % steps * stride + tap * dilation - pad, x = group * width + column, w = group * taps + tap;
            if (column < 0 || column >= width) continue;
            sums[0][x] += given[1][w] * given[2][y];
            sums[1][w] += given[0][x] * given[2][y];
            sums[2][y] += given[0][x] * given[1][w];
        }
    miopenConvolutionDescriptor_t conv;
    OK(miopenCreateConvolutionDescriptor(&conv));
    OK(miopenInitConvolutionDescriptor(conv, miopenConvolution, 0, pad, 1, stride, 1, dilation));
    OK(miopenSetConvolutionGroupCount(conv, 2));
    OK(miopenConvolutionBackwardData(handle, &ONE, descs[2], in[2].data, descs[1], in[1].data, conv,
                                     miopenConvolutionBwdDataAlgoDirect, &ZERO, descs[0], out[0].data, NULL, 0));
    OK(miopenConvolutionBackwardWeights(handle, &ONE, descs[2], in[2].data, descs[0], in[0].data, conv,
                                        miopenConvolutionBwdWeightsAlgoDirect, &ZERO, descs[1], out[1].data, NULL, 0));
    OK(miopenConvolutionForward(handle, &ONE, descs[0], in[0].data, descs[1], in[1].data, conv,
                                miopenConvolutionFwdAlgoDirect, &ZERO, descs[2], out[2].data, NULL, 0));
    for (int at = 0; at < 3; at++) {
        SAME(out[at], sums[at], 2 * lens[at]);
        free(given[at]), free(sums[at]);
    }
    OK(miopenDestroyConvolutionDescriptor(conv));
}

static void a_filter_or_stride_too_large_for_tables_gives_right_sums(void) {
    const int LARGE = (1 << 20) + 1;
    convolves_a_row(miopenFloat, 9, LARGE, 3 * (LARGE / 2), 2, 3);
    convolves_a_row(miopenHalf, LARGE + 7, 3, 1, LARGE, 2);
}

static void more_phases_than_a_gpu_plan_holds_give_right_sums(void) {
    const int STRIDE = (1 << 16) + 1;
    convolves_a_row(miopenHalf, STRIDE + 7, 3, 1, STRIDE, 2);
}

int main(void) {
    OK(miopenCreate(&handle));
    OK(rocblas_create_handle(&blas));
    a_size_query_out_of_order_says_so();
    if (strcmp(anyroc_backend(), "rocm")) a_destroyed_stop_event_is_found_before_the_work();
    if (!strcmp(anyroc_backend(), "cpu")) {
        a_huge_convolution_is_planned_at_once();
        a_filter_or_stride_too_large_for_tables_gives_right_sums();
    }
    a_pooling_index_outside_its_window_selects_nothing();
    a_gradient_of_a_trillion_phases_gets_an_answer();
    more_phases_than_a_gpu_plan_holds_give_right_sums();
    OK(miopenDestroy(handle));
    OK(rocblas_destroy_handle(blas));
    return finish();
}
