// Infinities, NaN and subnormals come out of a large sgemm as plain f32 arithmetic gives them, whatever units it runs on.
// A long sum keeps its last terms.
#include <float.h>

#include "check.h"

enum { SIDE = 256, ELEMENTS = SIDE * SIDE };

static double a[ELEMENTS], b[ELEMENTS], got[ELEMENTS];

// Between 1 and 2, with all 24 bits in use.
static double full_mantissa(void) {
    static uint32_t seed = 1;
    return 1 + ((seed = seed * 1664525 + 1013904223) >> 9) * 0x1p-23;
}

static void draw(double a_scale, double b_scale) {
    for (int at = 0; at < ELEMENTS; at++) {
        a[at] = (float)(full_mantissa() * a_scale);
        b[at] = (float)(full_mantissa() * b_scale);
    }
}

static void check_product(rocblas_handle handle) {
    const float one = 1, zero = 0;
    Array c = filled(miopenFloat, NAN, ELEMENTS);
    OK(rocblas_sgemm(handle, rocblas_operation_none, rocblas_operation_none, SIDE, SIDE, SIDE, &one,
                     upload(miopenFloat, a, ELEMENTS).data, SIDE, upload(miopenFloat, b, ELEMENTS).data, SIDE, &zero,
                     c.data, SIDE));
    download(c, got, ELEMENTS);
    int wrong = 0;
    for (int at = 0; at < ELEMENTS; at++) {
        double sum = 0;
        for (int k = 0; k < SIDE; k++) sum += a[at % SIDE + k * SIDE] * b[k + at / SIDE * SIDE];
        double wanted = (float)sum, slack = fabs(wanted) * 4e-6 + SIDE * 0x1p-149;
        wrong += isfinite(wanted) ? !(fabs(got[at] - wanted) <= slack) : isnan(wanted) ? !isnan(got[at]) : got[at] != wanted;
    }
    CHECK(wrong == 0);
}

// Only the last eight terms are not zero. The terms before them divide into whole tiles under many a split-K.
static void check_last_terms(rocblas_handle handle, int m, int n, int k) {
    const float one = 1, zero = 0;
    const rocblas_datatype bf16 = rocblas_datatype_bf16_r;
    Array left = filled(miopenBFloat16, 0, (size_t)m * k), right = filled(miopenBFloat16, 1, (size_t)n * k);
    Array d = filled(miopenBFloat16, NAN, (size_t)m * n);
    OK(hipMemcpy((uint16_t *)left.data + (size_t)m * (k - 8), right.data, 8 * m * sizeof(uint16_t), hipMemcpyDeviceToDevice));
    OK(rocblas_gemm_ex(handle, rocblas_operation_none, rocblas_operation_transpose, m, n, k, &one, left.data, bf16, m, right.data,
                       bf16, n, &zero, d.data, bf16, m, d.data, bf16, m, rocblas_datatype_f32_r, rocblas_gemm_algo_standard, 0, 0));
    for (int at = 0; at < m * n; at++) got[at] = 8;
    SAME(d, got, (size_t)m * n);
}

int main(void) {
    rocblas_handle handle;
    OK(rocblas_create_handle(&handle));

    draw(1, 1);
    a[3] = INFINITY, a[4 + 9 * SIDE] = -INFINITY, a[200 + 7 * SIDE] = NAN;
    b[40 + 130 * SIDE] = INFINITY, b[0] = 0, b[SIDE] = 1;
    check_product(handle);

    // The largest finite number, which rounds up to infinity in a shorter mantissa.
    draw(1, 0x1p-10);
    a[17] = FLT_MAX;
    check_product(handle);

    // Subnormal and tiny inputs with ordinary results, on either side, and then subnormal results.
    const double scales[][2] = {{0x1p-135, 0x1p100}, {0x1p100, 0x1p-135}, {0x1p-122, 1}, {0x1p-70, 0x1p-70}};
    for (size_t at = 0; at < COUNT(scales); at++) {
        draw(scales[at][0], scales[at][1]);
        check_product(handle);
    }

    // Infinities that meet each other, in sums that stay infinite.
    draw(1, -1);
    for (int at = 0; at < ELEMENTS; at += 301) a[at] = INFINITY, b[at] = -INFINITY;
    check_product(handle);

    // A fill value among ordinary numbers and among tiny ones, on either side. The other factor skips it in places.
    for (int run = 0; run < 4; run++) {
        double *masked = run % 2 ? a : b, *other = run % 2 ? b : a;
        draw(1, 1);
        for (int at = 0; at < ELEMENTS; at++) {
            masked[at] = at % 7 ? (float)(masked[at] * (run < 2 ? 1 : 0x1p-130)) : 9.96921e36f;
            other[at] = at % SIDE == at / SIDE || at % 1021 == 0 ? other[at] : 0;
        }
        check_product(handle);
    }

    // Every exponent side by side, on either side. Some rows and columns hold only the smallest, and must not lose them.
    for (int run = 0; run < 6; run++) {
        double *wide = run % 2 ? a : b, *other = run % 2 ? b : a;
        draw(1, 1);
        for (int at = 0; at < ELEMENTS; at++) {
            int line = run % 2 ? at % SIDE : at / SIDE, is_tiny = run >= 2 && line % 97 == 5;
            wide[at] = (float)ldexp(wide[at], is_tiny ? -140 + at % 23 : -140 + (int)(at * 7919u % 257));
        }
        if (run >= 4) other[200 + 201 * SIDE] = INFINITY;
        check_product(handle);
    }

    check_last_terms(handle, 24, 24, 23048);

    OK(rocblas_destroy_handle(handle));
    return finish();
}
