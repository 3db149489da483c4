// BLAS at the ends of its ranges: tiny and huge diagonals, NaN beside a triangle or a band, and sizes of 2^31.
#include "check.h"

#define N rocblas_operation_none
#define LOWER rocblas_fill_lower
#define NON_UNIT rocblas_diagonal_non_unit
#define F32 rocblas_datatype_f32_r

static rocblas_handle handle;

// Zeros, but for `value` in every `step`th place. A complex one's imaginary part is `im` times that.
static Array pattern(miopenDataType_t type, int parts, int len, int step, double value, double im) {
    double *values = calloc((size_t)(parts * len), sizeof *values);
    for (int at = 0; at < len; at += step) values[parts * at + parts - 1] = value * im, values[parts * at] = value;
    Array array = upload(type, values, (size_t)(parts * len));
    free(values);
    return array;
}

static void check_pattern(Array got, int parts, int len, int step, int line) {
    double *wanted = calloc((size_t)(parts * len), sizeof *wanted);
    for (int at = 0; at < len; at += step) wanted[parts * at] = 1;
    check_array(got, wanted, (size_t)(parts * len), got.type == miopenFloat ? 1e-6 : 1e-15, __FILE__, line);
    free(wanted);
}

#define CALL(name, ...)                                                                                     \
    OK(type == miopenFloat ? parts == 1 ? rocblas_s##name(__VA_ARGS__) : rocblas_c##name(__VA_ARGS__)       \
       : parts == 1        ? rocblas_d##name(__VA_ARGS__)                                                   \
                           : rocblas_z##name(__VA_ARGS__))

// The solution of d X = d is 1, whether or not the inverse or the square of d is in range.
static void solves(miopenDataType_t type, int parts, int n, double size, double im) {
    const float narrow[] = {1, 0};
    const double wide[] = {1, 0};
    const void *one = type == miopenFloat ? (const void *)narrow : wide;
    Array a = pattern(type, parts, n * n, n + 1, size, im), b;
    for (int side = rocblas_side_left; side <= rocblas_side_right; side++) {
        b = pattern(type, parts, n * n, n + 1, size, im);
        CALL(trsm, handle, (rocblas_side)side, LOWER, N, NON_UNIT, n, n, one, a.data, n, b.data, n);
        check_pattern(b, parts, n * n, n + 1, __LINE__);
    }
    b = pattern(type, parts, n, 1, size, im);
    CALL(trsv, handle, LOWER, rocblas_operation_transpose, NON_UNIT, n, a.data, n, b.data, 1);
    check_pattern(b, parts, n, 1, __LINE__);
    b = pattern(type, parts, n, 1, size, im);
    CALL(tbsv, handle, LOWER, N, NON_UNIT, n, 2, a.data, n + 1, b.data, 1);
    check_pattern(b, parts, n, 1, __LINE__);
}

// One tiny element on an otherwise ordinary diagonal, in packed storage and in the second entry of a batch.
static void one_tiny_element(void) {
    enum { ORDER = 70, TINY = 45, STORED = ORDER * (ORDER + 1) / 2 };
    static double packed[2][STORED], right[2][ORDER], ones[2][ORDER];
    for (int at = 0; at < 2 * ORDER; at++) {
        int j = at % ORDER;
        packed[at / ORDER][j * (j + 3) / 2] = right[at / ORDER][j] = at == ORDER + TINY ? 1e-310 : 2;
        ones[at / ORDER][j] = 1;
    }
    Array a = upload(miopenDouble, *packed, 2 * STORED), x = upload(miopenDouble, *right, 2 * ORDER);
    OK(rocblas_dtpsv_strided_batched(handle, rocblas_fill_upper, N, NON_UNIT, ORDER, a.data, STORED, x.data, 1, ORDER, 2));
    SAME(x, *ones, 2 * ORDER);
    x = upload(miopenDouble, right[1], ORDER);
    OK(rocblas_dtpsv(handle, rocblas_fill_upper, N, NON_UNIT, ORDER, (double *)a.data + STORED, x.data, 1));
    SAME(x, *ones, ORDER);
}

// The square of the diagonal leaves the range, though its inverse does not.
static void inverses(double size) {
    enum { ORDER = 40 };
    Array a = pattern(miopenDouble, 2, ORDER * ORDER, ORDER + 1, size, 1), inverse = filled(miopenDouble, 0, 2 * ORDER * ORDER);
    OK(rocblas_ztrtri(handle, LOWER, NON_UNIT, ORDER, a.data, ORDER, inverse.data, ORDER));
    CLOSE(inverse, VALUES(0.5 / size, -0.5 / size, 0, 0), 4, 1e-14 / size);
}

static void nan_reaches_only_the_rows_that_read_it(void) {
    enum { ORDER = 100, BAD = 37 };
    const float one = 1, zero = 0;
    double x[ORDER], banded[ORDER], triangular[ORDER];
    for (int i = 0; i < ORDER; i++) {
        x[i] = i == BAD ? NAN : 1;
        banded[i] = abs(i - BAD) <= 1 ? NAN : 2 + (i > 0 && i < ORDER - 1);
        triangular[i] = i >= BAD ? NAN : i + 1;
    }
    Array a = filled(miopenFloat, 1, ORDER * ORDER), input = upload(miopenFloat, x, ORDER), y = filled(miopenFloat, 0, ORDER);
    OK(rocblas_sgbmv(handle, N, ORDER, ORDER, 1, 1, &one, a.data, 3, input.data, 1, &zero, y.data, 1));
    SAME(y, banded, ORDER);
    OK(rocblas_ssbmv(handle, LOWER, ORDER, 1, &one, a.data, 2, input.data, 1, &zero, y.data, 1));
    SAME(y, banded, ORDER);
    OK(rocblas_strmv(handle, LOWER, N, NON_UNIT, ORDER, a.data, ORDER, input.data, 1));
    SAME(input, triangular, ORDER);
}

// With alpha 0 and beta 1 nothing is touched, so no size is too large. `data` is null or a small block.
static void idle_calls(const void *zero, const void *one, void *data) {
    const int64_t big = INT64_C(1) << 31;
    OK(rocblas_sgemm_64(handle, N, N, big, big, big, zero, data, big, data, big, one, data, big));
    OK(rocblas_cgemm_batched_64(handle, N, N, big, big, big, zero, data, big, data, big, one, data, big, big));
    OK(rocblas_sgemm_strided_batched_64(handle, N, N, big, big, big, zero, data, big, big, data, big, big, one, data, big,
                                        big, big));
    for (int64_t n = 0; n <= (data ? big : 0); n += big)
        OK(rocblas_gemm_ex_64(handle, N, N, big, n, big, zero, data, F32, big, data, F32, big, one, data, F32, big, data,
                              F32, big, F32, rocblas_gemm_algo_standard, 0, 0));
    OK(rocblas_sgemv_64(handle, N, big, big, zero, data, big, data, 1, one, data, 1));
    OK(rocblas_sgbmv_64(handle, N, big, big, big, big, zero, data, 2 * big + 1, data, 1, one, data, 1));
    OK(rocblas_ssbmv_64(handle, LOWER, big, big, zero, data, big + 1, data, 1, one, data, 1));
    OK(rocblas_chbmv_batched_64(handle, LOWER, big, big, zero, data, big + 1, data, 1, one, data, 1, big));
    OK(rocblas_sspmv_64(handle, LOWER, big, zero, data, data, 1, one, data, 1));
    OK(rocblas_ssyrk_64(handle, LOWER, N, big, big, zero, data, big, one, data, big));
    OK(rocblas_sger_64(handle, big, big, zero, data, 1, data, 1, data, big));
}

static void sizes_of_2_to_the_31(void) {
    const int64_t big = INT64_C(1) << 31;
    const float zero[] = {0, 0}, one[] = {1, 0};
    Array block = ARRAY(miopenFloat, 5, 6, 7, 8), result = filled(miopenFloat, NAN, 1);
    idle_calls(zero, one, NULL);
    idle_calls(zero, one, block.data);
    OK(rocblas_sscal_64(handle, big, one, block.data, 1));
    // Only the operands that alpha leaves out may be that large.
    OK(rocblas_gemm_ex_64(handle, rocblas_operation_transpose, N, 1, 1, big * big, zero, NULL, F32, big * big, NULL, F32,
                          big * big, one, block.data, F32, 1, result.data, F32, 1, F32, rocblas_gemm_algo_standard, 0, 0));
    HOLDS(result, 5);
    REFUSED(rocblas_sgemm_64(handle, N, N, big, big, big, zero, NULL, big, NULL, big, zero, block.data, big),
            rocblas_status_invalid_size, "beyond any address");
    REFUSED(rocblas_ssbmv_64(handle, LOWER, 1, big, one, block.data, big + 1, block.data, 1, one, result.data, 1),
            rocblas_status_invalid_size, "31 bits");

    OK(rocblas_set_pointer_mode(handle, rocblas_pointer_mode_device));
    idle_calls(ARRAY(miopenFloat, 0, 0).data, ARRAY(miopenFloat, 1, 0).data, NULL);
    idle_calls(ARRAY(miopenFloat, 0, 0).data, ARRAY(miopenFloat, 1, 0).data, block.data);
    HOLDS(block, 5, 6, 7, 8);
}

int main(void) {
    OK(rocblas_create_handle(&handle));
    const int orders[] = {3, 33, 150};
    for (size_t at = 0; at < COUNT(orders) * 3; at++) {
        // Real, complex with no imaginary part, and complex.
        int n = orders[at / 3], parts = at % 3 ? 2 : 1, im = at % 3 == 2;
        const double sizes[][2] = {{1e-40, 1e-310}, {1e-25, 1e-200}, {1e25, 1e200}, {3e38, 1.7e308}};
        for (size_t size = 0; size < COUNT(sizes); size++) {
            solves(miopenFloat, parts, n, sizes[size][0], im);
            solves(miopenDouble, parts, n, sizes[size][1], im);
        }
    }
    one_tiny_element();
    inverses(1e-300);
    inverses(1e300);
    nan_reaches_only_the_rows_that_read_it();
    sizes_of_2_to_the_31();
    OK(rocblas_destroy_handle(handle));
    return finish();
}
