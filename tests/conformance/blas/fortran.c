// The Fortran BLAS on top of rocBLAS, for netlib's testers. They pass host arrays, so it needs the CPU back end.
//
// A routine of level 2 or 3 is its list of arguments. When rocBLAS refuses a call, the argument that anyroc's message
// starts with gives the position for XERBLA, so the testers' error exits check the messages too.
#include <anyroc.h>
#include <complex.h>
#include <ctype.h>
#include <rocblas/rocblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Only the testers of levels 2 and 3 have it.
__attribute__((weak)) void xerbla_(const char *name, const int *position, size_t name_length);

static rocblas_handle handle;

static void succeed(rocblas_status status) {
    if (status == rocblas_status_success) return;
    fprintf(stderr, "%s\n", anyroc_last_error());
    exit(1);
}

__attribute__((constructor)) static void start(void) { succeed(rocblas_create_handle(&handle)); }

static bool starts(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }

// A letter that is not among `letters` gives a value that is in no enum.
static intptr_t option(const char *letters, int first, const char *given) {
    const char *found = strchr(letters, toupper(*given));
    return found ? first + (found - letters) : 0;
}

static intptr_t convert(const char *name, void *argument) {
    if (starts(name, "trans")) return option("NTC", rocblas_operation_none, argument);
    if (starts(name, "uplo")) return option("UL", rocblas_fill_upper, argument);
    if (starts(name, "diag")) return option("NU", rocblas_diagonal_non_unit, argument);
    if (starts(name, "side")) return option("LR", rocblas_side_left, argument);
    return strchr("mnkli", *name) ? *(int *)argument : (intptr_t)argument;
}

// Every argument of rocBLAS is an integer or a pointer, and those travel alike.
typedef rocblas_status (*Routine)(rocblas_handle, ...);

static void call(const char *routine, void (*function)(void), const char *list, void **arguments) {
    char names[15][8], upper[7] = "      ";
    intptr_t w[15] = {0};
    int count = 0;
    for (int used; sscanf(list, "%7s%n", names[count], &used) == 1; list += used, count++)
        w[count] = convert(names[count], arguments[count]);
    // rocBLAS's trmm has an output of its own, which is B again here.
    if (!strcmp(routine + 1, "trmm")) w[count] = w[count - 2], w[count + 1] = w[count - 1];
    rocblas_status status = ((Routine)function)(handle, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9],
                                                w[10], w[11], w[12], w[13], w[14]);
    for (int at = 0; routine[at]; at++) upper[at] = (char)toupper(routine[at]);
    for (int position = 1; status != rocblas_status_success && position <= count; position++) {
        const char *subject = strchr(anyroc_last_error(), ' ') + 1, *name = names[position - 1];
        if (starts(subject, name) && subject[strlen(name)] == ' ') {
            xerbla_(upper, &position, 6);
            return;
        }
    }
    succeed(status);
}

#define ROUTINE(name, list)                                                                                            \
    void name##_(void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, void *k,    \
                 void *l, void *m) {                                                                                   \
        call(#name, (void (*)(void))rocblas_##name, list, (void *[]){a, b, c, d, e, f, g, h, i, j, k, l, m});          \
    }
#define REAL(name, list) ROUTINE(s##name, list) ROUTINE(d##name, list)
#define COMPLEX(name, list) ROUTINE(c##name, list) ROUTINE(z##name, list)
#define FOUR(name, list) REAL(name, list) COMPLEX(name, list)
#define TWINS(symmetric, hermitian, list) REAL(symmetric, list) COMPLEX(hermitian, list)

FOUR(scal, "n alpha x incx")
ROUTINE(csscal, "n alpha x incx")
ROUTINE(zdscal, "n alpha x incx")
FOUR(copy, "n x incx y incy")
FOUR(swap, "n x incx y incy")
FOUR(axpy, "n alpha x incx y incy")
REAL(rot, "n x incx y incy c s")
REAL(rotm, "n x incx y incy param")
REAL(rotg, "a b c s")
REAL(rotmg, "d1 d2 x1 y1 param")

FOUR(gemv, "trans m n alpha A lda x incx beta y incy")
FOUR(gbmv, "trans m n kl ku alpha A lda x incx beta y incy")
TWINS(symv, hemv, "uplo n alpha A lda x incx beta y incy")
TWINS(sbmv, hbmv, "uplo n k alpha A lda x incx beta y incy")
TWINS(spmv, hpmv, "uplo n alpha AP x incx beta y incy")
FOUR(trmv, "uplo trans diag n A lda x incx")
FOUR(trsv, "uplo trans diag n A lda x incx")
FOUR(tbmv, "uplo trans diag n k A lda x incx")
FOUR(tbsv, "uplo trans diag n k A lda x incx")
FOUR(tpmv, "uplo trans diag n AP x incx")
FOUR(tpsv, "uplo trans diag n AP x incx")
TWINS(ger, geru, "m n alpha x incx y incy A lda")
COMPLEX(gerc, "m n alpha x incx y incy A lda")
TWINS(syr, her, "uplo n alpha x incx A lda")
TWINS(spr, hpr, "uplo n alpha x incx AP")
TWINS(syr2, her2, "uplo n alpha x incx y incy A lda")
TWINS(spr2, hpr2, "uplo n alpha x incx y incy AP")

FOUR(gemm, "transA transB m n k alpha A lda B ldb beta C ldc")
FOUR(symm, "side uplo m n alpha A lda B ldb beta C ldc")
COMPLEX(hemm, "side uplo m n alpha A lda B ldb beta C ldc")
FOUR(syrk, "uplo trans n k alpha A lda beta C ldc")
COMPLEX(herk, "uplo trans n k alpha A lda beta C ldc")
FOUR(syr2k, "uplo trans n k alpha A lda B ldb beta C ldc")
COMPLEX(her2k, "uplo trans n k alpha A lda B ldb beta C ldc")
FOUR(trmm, "side uplo trans diag m n alpha A lda B ldb")
FOUR(trsm, "side uplo trans diag m n alpha A lda B ldb")

#define DOT(Result, name)                                                                                              \
    Result name##_(int *n, void *x, int *incx, void *y, int *incy) {                                                   \
        Result result;                                                                                                 \
        succeed(rocblas_##name(handle, *n, x, *incx, y, *incy, (void *)&result));                                      \
        return result;                                                                                                 \
    }
DOT(float, sdot)
DOT(double, ddot)
DOT(float complex, cdotu)
DOT(float complex, cdotc)
DOT(double complex, zdotu)
DOT(double complex, zdotc)

double dsdot_(int *n, float *x, int *incx, float *y, int *incy) {
    rocblas_datatype narrow = rocblas_datatype_f32_r, wide = rocblas_datatype_f64_r;
    double result;
    succeed(rocblas_dot_ex(handle, *n, x, narrow, *incx, y, narrow, *incy, &result, wide, wide));
    return result;
}

float sdsdot_(int *n, float *start, float *x, int *incx, float *y, int *incy) {
    return (float)(*start + dsdot_(n, x, incx, y, incy));
}

#define MEASURE(Result, name)                                                                                          \
    Result name##_(int *n, void *x, int *incx) {                                                                       \
        Result result;                                                                                                 \
        succeed(rocblas_##name(handle, *n, x, *incx, &result));                                                        \
        return result;                                                                                                 \
    }
MEASURE(float, sasum)
MEASURE(double, dasum)
MEASURE(float, scasum)
MEASURE(double, dzasum)
MEASURE(int, isamax)
MEASURE(int, idamax)
MEASURE(int, icamax)
MEASURE(int, izamax)

// Netlib's nrm2 takes any increment, and rocBLAS's only a positive one, so the vector is gathered first.
#define NRM2(Result, name, copy)                                                                                       \
    Result name##_(int *n, void *x, int *incx) {                                                                       \
        Result result;                                                                                                 \
        void *dense = calloc((size_t)abs(*n) + 1, 2 * sizeof result);                                                  \
        succeed(rocblas_##copy(handle, *n, x, *incx, dense, 1));                                                       \
        succeed(rocblas_##name(handle, *n, dense, 1, &result));                                                        \
        free(dense);                                                                                                   \
        return result;                                                                                                 \
    }
NRM2(float, snrm2, scopy)
NRM2(double, dnrm2, dcopy)
NRM2(float, scnrm2, ccopy)
NRM2(double, dznrm2, zcopy)
