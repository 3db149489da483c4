// Generated from src/abi/hipblas by `make headers`.
// hipBLAS's interface, as anyroc offers it.
//
// Routines are queued on the handle's stream. Matrices are column-major and, like vectors, in device memory. With a
// beta of 0 the old output is never read. A call that is refused writes nothing but an `info` on the host.
#ifndef ANYROC_HIPBLAS_H
#define ANYROC_HIPBLAS_H

#include <hip/hip_complex.h>
#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#include <hipblas-common/hipblas-common.h>
#include <stddef.h>
#include <stdint.h>

#define hipblasVersionMajor 3
#define hipblasVersionMinor 2
#define hipblasVersionPatch 0

// AMD's hipSOLVER declares these enums itself unless they are marked so.
#define HIPBLAS_FILL_MODE_DECLARED
#define HIPBLAS_DIAG_TYPE_DECLARED
#define HIPBLAS_SIDE_MODE_DECLARED

// A device, a stream and the modes that routines run in. It is a rocblas_handle.
typedef void *hipblasHandle_t;

typedef int8_t hipblasInt8;

// ROCm 6's names for the data types.
#ifndef HIPBLAS_V2
#define HIPBLAS_V2
#endif
#define HIPBLAS_R_16F HIP_R_16F
#define HIPBLAS_R_16B HIP_R_16BF
#define HIPBLAS_R_32F HIP_R_32F
#define HIPBLAS_R_64F HIP_R_64F
#define HIPBLAS_R_8I HIP_R_8I
#define HIPBLAS_R_8U HIP_R_8U
#define HIPBLAS_R_32I HIP_R_32I
#define HIPBLAS_R_32U HIP_R_32U
#define HIPBLAS_C_16F HIP_C_16F
#define HIPBLAS_C_16B HIP_C_16BF
#define HIPBLAS_C_32F HIP_C_32F
#define HIPBLAS_C_64F HIP_C_64F
#define HIPBLAS_C_8I HIP_C_8I
#define HIPBLAS_C_8U HIP_C_8U
#define HIPBLAS_C_32I HIP_C_32I
#define HIPBLAS_C_32U HIP_C_32U
#define HIPBLAS_DATATYPE_INVALID ((hipDataType)31)

// ROCm 6's names for the complex types.
typedef hipComplex hipblasComplex;
typedef hipDoubleComplex hipblasDoubleComplex;

// An IEEE half-precision number, or its bits.
#if defined(HIPBLAS_USE_HIP_HALF) && defined(__cplusplus)
#include <hip/hip_fp16.h>
typedef __half hipblasHalf;
#else
typedef uint16_t hipblasHalf;
#endif

// The upper 16 bits of a float.
#if defined(HIPBLAS_USE_HIP_BFLOAT16) || defined(HIPBLAS_BFLOAT16_CLASS)
#include <hip/hip_bfloat16.h>
typedef hip_bfloat16 hipblasBfloat16;
#else
typedef struct hipblasBfloat16 {
    uint16_t data;
} hipblasBfloat16;
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Where alpha, beta and scalar results are.
typedef enum hipblasPointerMode_t {
    // In host memory. They are read during the call, and a call with a scalar result waits for it.
    HIPBLAS_POINTER_MODE_HOST = 0,
    // In device memory. They are read and written when the work runs.
    HIPBLAS_POINTER_MODE_DEVICE = 1,
} hipblasPointerMode_t;

// Whether results may vary from run to run.
typedef enum hipblasAtomicsMode_t {
    HIPBLAS_ATOMICS_NOT_ALLOWED = 0,
    HIPBLAS_ATOMICS_ALLOWED = 1,
} hipblasAtomicsMode_t;

// As on ROCm, only the first two are supported.
typedef enum hipblasMath_t {
    // Float GEMMs have float accuracy.
    HIPBLAS_DEFAULT_MATH = 0,
    // Float GEMMs may round their inputs to 10 bits of mantissa.
    HIPBLAS_XF32_XDL_MATH = 1,
    HIPBLAS_PEDANTIC_MATH = 2,
    HIPBLAS_TF32_TENSOR_OP_MATH = 3,
    HIPBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 4,
    HIPBLAS_TENSOR_OP_MATH = 5,
} hipblasMath_t;

// Which triangle of a square matrix is stored. No routine takes both.
typedef enum hipblasFillMode_t {
    HIPBLAS_FILL_MODE_UPPER = 121,
    HIPBLAS_FILL_MODE_LOWER = 122,
    HIPBLAS_FILL_MODE_FULL = 123,
} hipblasFillMode_t;

typedef enum hipblasDiagType_t {
    HIPBLAS_DIAG_NON_UNIT = 131,
    // The diagonal is 1, whatever is stored there.
    HIPBLAS_DIAG_UNIT = 132,
} hipblasDiagType_t;

// Where the symmetric, triangular or diagonal matrix stands in a product. No routine takes both.
typedef enum hipblasSideMode_t {
    HIPBLAS_SIDE_LEFT = 141,
    HIPBLAS_SIDE_RIGHT = 142,
    HIPBLAS_SIDE_BOTH = 143,
} hipblasSideMode_t;

typedef enum hipblasGemmAlgo_t {
    HIPBLAS_GEMM_DEFAULT = 160,
} hipblasGemmAlgo_t;

// Bits with the meanings of `rocblas_gemm_flags`.
typedef enum hipblasGemmFlags_t {
    HIPBLAS_GEMM_FLAGS_NONE = 0,
    HIPBLAS_GEMM_FLAGS_USE_CU_EFFICIENCY = 2,
    HIPBLAS_GEMM_FLAGS_FP16_ALT_IMPL = 4,
    HIPBLAS_GEMM_FLAGS_CHECK_SOLUTION_INDEX = 8,
    HIPBLAS_GEMM_FLAGS_FP16_ALT_IMPL_RNZ = 16,
} hipblasGemmFlags_t;

// The elements from one matrix or vector of a batch to the next.
typedef int64_t hipblasStride;

// Makes a handle that belongs to the current device, works on the null stream and takes scalars from the host.
hipblasStatus_t anyroc_hipblasCreate(hipblasHandle_t *handle);

// Ends a handle. Work that it has queued goes on.
hipblasStatus_t anyroc_hipblasDestroy(hipblasHandle_t handle);

// Sends the handle's later work to a stream of its device.
hipblasStatus_t anyroc_hipblasSetStream(hipblasHandle_t handle, hipStream_t stream);

// The stream that the handle works on.
hipblasStatus_t anyroc_hipblasGetStream(hipblasHandle_t handle, hipStream_t *stream);

// Says where alpha, beta and scalar results are.
hipblasStatus_t anyroc_hipblasSetPointerMode(hipblasHandle_t handle, hipblasPointerMode_t mode);

// Where alpha, beta and scalar results are.
hipblasStatus_t anyroc_hipblasGetPointerMode(hipblasHandle_t handle, hipblasPointerMode_t *mode);

// Says whether results may vary from run to run. A new handle does not allow it.
hipblasStatus_t anyroc_hipblasSetAtomicsMode(hipblasHandle_t handle, hipblasAtomicsMode_t mode);

// Whether results may vary from run to run.
hipblasStatus_t anyroc_hipblasGetAtomicsMode(hipblasHandle_t handle, hipblasAtomicsMode_t *mode);

// Says whether float GEMMs may trade accuracy for speed.
hipblasStatus_t anyroc_hipblasSetMathMode(hipblasHandle_t handle, hipblasMath_t mode);

// Whether float GEMMs may trade accuracy for speed.
hipblasStatus_t anyroc_hipblasGetMathMode(hipblasHandle_t handle, hipblasMath_t *mode);

// Checks the handle and leaves the memory unused, since the library has scratch memory of its own.
hipblasStatus_t anyroc_hipblasSetWorkspace(hipblasHandle_t handle, void *addr, size_t size);

// The name of a status. The text is never freed.
const char *anyroc_hipblasStatusToString(hipblasStatus_t status);

// Copies `n` elements of `elem_size` bytes from `x` on the host to `y` on the device, and waits.
hipblasStatus_t anyroc_hipblasSetVector(int n, int elem_size, const void *x, int incx, void *y, int incy);

// Like `hipblasSetVector`, but queued on `stream`.
hipblasStatus_t anyroc_hipblasSetVectorAsync(int n,
                                             int elem_size,
                                             const void *x,
                                             int incx,
                                             void *y,
                                             int incy,
                                             hipStream_t stream);

// Copies `n` elements of `elem_size` bytes from `x` on the device to `y` on the host, and waits.
hipblasStatus_t anyroc_hipblasGetVector(int n, int elem_size, const void *x, int incx, void *y, int incy);

// Like `hipblasGetVector`, but queued on `stream`.
hipblasStatus_t anyroc_hipblasGetVectorAsync(int n,
                                             int elem_size,
                                             const void *x,
                                             int incx,
                                             void *y,
                                             int incy,
                                             hipStream_t stream);

// Copies a column-major matrix from `a` on the host to `b` on the device, and waits.
hipblasStatus_t anyroc_hipblasSetMatrix(int rows, int cols, int elem_size, const void *a, int lda, void *b, int ldb);

// Like `hipblasSetMatrix`, but queued on `stream`.
hipblasStatus_t anyroc_hipblasSetMatrixAsync(int rows,
                                             int cols,
                                             int elem_size,
                                             const void *a,
                                             int lda,
                                             void *b,
                                             int ldb,
                                             hipStream_t stream);

// Copies a column-major matrix from `a` on the device to `b` on the host, and waits.
hipblasStatus_t anyroc_hipblasGetMatrix(int rows, int cols, int elem_size, const void *a, int lda, void *b, int ldb);

// Like `hipblasGetMatrix`, but queued on `stream`.
hipblasStatus_t anyroc_hipblasGetMatrixAsync(int rows,
                                             int cols,
                                             int elem_size,
                                             const void *a,
                                             int lda,
                                             void *b,
                                             int ldb,
                                             hipStream_t stream);

// `x = alpha * x`. Nothing is done unless `n` and `incx` are positive.
hipblasStatus_t anyroc_hipblasSscal(hipblasHandle_t handle, int n, const float *alpha, float *x, int incx);

// Like `hipblasSscal`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSscal_64(hipblasHandle_t handle, int64_t n, const float *alpha, float *x, int64_t incx);

// `x = alpha * x`. Nothing is done unless `n` and `incx` are positive.
hipblasStatus_t anyroc_hipblasDscal(hipblasHandle_t handle, int n, const double *alpha, double *x, int incx);

// Like `hipblasDscal`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDscal_64(hipblasHandle_t handle, int64_t n, const double *alpha, double *x, int64_t incx);

// `x = alpha * x`. Nothing is done unless `n` and `incx` are positive.
hipblasStatus_t anyroc_hipblasCscal(hipblasHandle_t handle, int n, const hipComplex *alpha, hipComplex *x, int incx);

// Like `hipblasCscal`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCscal_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       hipComplex *x,
                                       int64_t incx);

// `x = alpha * x`. Nothing is done unless `n` and `incx` are positive.
hipblasStatus_t anyroc_hipblasZscal(hipblasHandle_t handle,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    hipDoubleComplex *x,
                                    int incx);

// Like `hipblasZscal`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZscal_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       hipDoubleComplex *x,
                                       int64_t incx);

// `x = alpha * x`. Nothing is done unless `n` and `incx` are positive.
hipblasStatus_t anyroc_hipblasCsscal(hipblasHandle_t handle, int n, const float *alpha, hipComplex *x, int incx);

// Like `hipblasCsscal`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsscal_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const float *alpha,
                                        hipComplex *x,
                                        int64_t incx);

// `x = alpha * x`. Nothing is done unless `n` and `incx` are positive.
hipblasStatus_t anyroc_hipblasZdscal(hipblasHandle_t handle, int n, const double *alpha, hipDoubleComplex *x, int incx);

// Like `hipblasZdscal`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdscal_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const double *alpha,
                                        hipDoubleComplex *x,
                                        int64_t incx);

// `hipblasSscal` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSscalBatched(hipblasHandle_t handle,
                                           int n,
                                           const float *alpha,
                                           float *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasSscalBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSscalBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const float *alpha,
                                              float *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasDscal` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDscalBatched(hipblasHandle_t handle,
                                           int n,
                                           const double *alpha,
                                           double *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasDscalBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDscalBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const double *alpha,
                                              double *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasCscal` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCscalBatched(hipblasHandle_t handle,
                                           int n,
                                           const hipComplex *alpha,
                                           hipComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasCscalBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCscalBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              hipComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasZscal` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZscalBatched(hipblasHandle_t handle,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           hipDoubleComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasZscalBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZscalBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              hipDoubleComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasCsscal` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCsscalBatched(hipblasHandle_t handle,
                                            int n,
                                            const float *alpha,
                                            hipComplex *const *x,
                                            int incx,
                                            int batch_count);

// Like `hipblasCsscalBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsscalBatched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const float *alpha,
                                               hipComplex *const *x,
                                               int64_t incx,
                                               int64_t batch_count);

// `hipblasZdscal` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZdscalBatched(hipblasHandle_t handle,
                                            int n,
                                            const double *alpha,
                                            hipDoubleComplex *const *x,
                                            int incx,
                                            int batch_count);

// Like `hipblasZdscalBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdscalBatched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const double *alpha,
                                               hipDoubleComplex *const *x,
                                               int64_t incx,
                                               int64_t batch_count);

// `hipblasSscal` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSscalStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const float *alpha,
                                                  float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasSscalStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSscalStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const float *alpha,
                                                     float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasDscal` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDscalStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const double *alpha,
                                                  double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasDscalStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDscalStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const double *alpha,
                                                     double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasCscal` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCscalStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasCscalStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCscalStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasZscal` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZscalStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasZscalStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZscalStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasCsscal` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCsscalStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const float *alpha,
                                                   hipComplex *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count);

// Like `hipblasCsscalStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsscalStridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const float *alpha,
                                                      hipComplex *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count);

// `hipblasZdscal` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZdscalStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const double *alpha,
                                                   hipDoubleComplex *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count);

// Like `hipblasZdscalStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdscalStridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const double *alpha,
                                                      hipDoubleComplex *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count);

// `y = x`.
hipblasStatus_t anyroc_hipblasScopy(hipblasHandle_t handle, int n, const float *x, int incx, float *y, int incy);

// Like `hipblasScopy`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasScopy_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const float *x,
                                       int64_t incx,
                                       float *y,
                                       int64_t incy);

// `y = x`.
hipblasStatus_t anyroc_hipblasDcopy(hipblasHandle_t handle, int n, const double *x, int incx, double *y, int incy);

// Like `hipblasDcopy`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDcopy_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const double *x,
                                       int64_t incx,
                                       double *y,
                                       int64_t incy);

// `y = x`.
hipblasStatus_t anyroc_hipblasCcopy(hipblasHandle_t handle,
                                    int n,
                                    const hipComplex *x,
                                    int incx,
                                    hipComplex *y,
                                    int incy);

// Like `hipblasCcopy`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCcopy_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const hipComplex *x,
                                       int64_t incx,
                                       hipComplex *y,
                                       int64_t incy);

// `y = x`.
hipblasStatus_t anyroc_hipblasZcopy(hipblasHandle_t handle,
                                    int n,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    hipDoubleComplex *y,
                                    int incy);

// Like `hipblasZcopy`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZcopy_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       hipDoubleComplex *y,
                                       int64_t incy);

// `hipblasScopy` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasScopyBatched(hipblasHandle_t handle,
                                           int n,
                                           const float *const *x,
                                           int incx,
                                           float *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasScopyBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasScopyBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const float *const *x,
                                              int64_t incx,
                                              float *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasDcopy` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDcopyBatched(hipblasHandle_t handle,
                                           int n,
                                           const double *const *x,
                                           int incx,
                                           double *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasDcopyBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDcopyBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const double *const *x,
                                              int64_t incx,
                                              double *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasCcopy` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCcopyBatched(hipblasHandle_t handle,
                                           int n,
                                           const hipComplex *const *x,
                                           int incx,
                                           hipComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasCcopyBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCcopyBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              hipComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasZcopy` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZcopyBatched(hipblasHandle_t handle,
                                           int n,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           hipDoubleComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasZcopyBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZcopyBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              hipDoubleComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasScopy` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasScopyStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  float *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasScopyStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasScopyStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     float *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasDcopy` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDcopyStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  double *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasDcopyStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDcopyStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     double *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasCcopy` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCcopyStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasCcopyStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCcopyStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasZcopy` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZcopyStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasZcopyStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZcopyStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// Exchanges `x` and `y`.
hipblasStatus_t anyroc_hipblasSswap(hipblasHandle_t handle, int n, float *x, int incx, float *y, int incy);

// Like `hipblasSswap`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSswap_64(hipblasHandle_t handle,
                                       int64_t n,
                                       float *x,
                                       int64_t incx,
                                       float *y,
                                       int64_t incy);

// Exchanges `x` and `y`.
hipblasStatus_t anyroc_hipblasDswap(hipblasHandle_t handle, int n, double *x, int incx, double *y, int incy);

// Like `hipblasDswap`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDswap_64(hipblasHandle_t handle,
                                       int64_t n,
                                       double *x,
                                       int64_t incx,
                                       double *y,
                                       int64_t incy);

// Exchanges `x` and `y`.
hipblasStatus_t anyroc_hipblasCswap(hipblasHandle_t handle, int n, hipComplex *x, int incx, hipComplex *y, int incy);

// Like `hipblasCswap`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCswap_64(hipblasHandle_t handle,
                                       int64_t n,
                                       hipComplex *x,
                                       int64_t incx,
                                       hipComplex *y,
                                       int64_t incy);

// Exchanges `x` and `y`.
hipblasStatus_t anyroc_hipblasZswap(hipblasHandle_t handle,
                                    int n,
                                    hipDoubleComplex *x,
                                    int incx,
                                    hipDoubleComplex *y,
                                    int incy);

// Like `hipblasZswap`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZswap_64(hipblasHandle_t handle,
                                       int64_t n,
                                       hipDoubleComplex *x,
                                       int64_t incx,
                                       hipDoubleComplex *y,
                                       int64_t incy);

// `hipblasSswap` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSswapBatched(hipblasHandle_t handle,
                                           int n,
                                           float *const *x,
                                           int incx,
                                           float *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasSswapBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSswapBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              float *const *x,
                                              int64_t incx,
                                              float *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasDswap` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDswapBatched(hipblasHandle_t handle,
                                           int n,
                                           double *const *x,
                                           int incx,
                                           double *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasDswapBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDswapBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              double *const *x,
                                              int64_t incx,
                                              double *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasCswap` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCswapBatched(hipblasHandle_t handle,
                                           int n,
                                           hipComplex *const *x,
                                           int incx,
                                           hipComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasCswapBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCswapBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              hipComplex *const *x,
                                              int64_t incx,
                                              hipComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasZswap` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZswapBatched(hipblasHandle_t handle,
                                           int n,
                                           hipDoubleComplex *const *x,
                                           int incx,
                                           hipDoubleComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasZswapBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZswapBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              hipDoubleComplex *const *x,
                                              int64_t incx,
                                              hipDoubleComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasSswap` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSswapStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  float *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasSswapStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSswapStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     float *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasDswap` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDswapStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  double *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasDswapStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDswapStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     double *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasCswap` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCswapStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasCswapStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCswapStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasZswap` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZswapStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasZswapStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZswapStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `y = alpha * x + y`. A negative increment walks its vector from the far end.
hipblasStatus_t anyroc_hipblasSaxpy(hipblasHandle_t handle,
                                    int n,
                                    const float *alpha,
                                    const float *x,
                                    int incx,
                                    float *y,
                                    int incy);

// Like `hipblasSaxpy`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSaxpy_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const float *alpha,
                                       const float *x,
                                       int64_t incx,
                                       float *y,
                                       int64_t incy);

// `y = alpha * x + y`. A negative increment walks its vector from the far end.
hipblasStatus_t anyroc_hipblasDaxpy(hipblasHandle_t handle,
                                    int n,
                                    const double *alpha,
                                    const double *x,
                                    int incx,
                                    double *y,
                                    int incy);

// Like `hipblasDaxpy`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDaxpy_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const double *alpha,
                                       const double *x,
                                       int64_t incx,
                                       double *y,
                                       int64_t incy);

// `y = alpha * x + y`. A negative increment walks its vector from the far end.
hipblasStatus_t anyroc_hipblasCaxpy(hipblasHandle_t handle,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *x,
                                    int incx,
                                    hipComplex *y,
                                    int incy);

// Like `hipblasCaxpy`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCaxpy_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *x,
                                       int64_t incx,
                                       hipComplex *y,
                                       int64_t incy);

// `y = alpha * x + y`. A negative increment walks its vector from the far end.
hipblasStatus_t anyroc_hipblasZaxpy(hipblasHandle_t handle,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    hipDoubleComplex *y,
                                    int incy);

// Like `hipblasZaxpy`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZaxpy_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       hipDoubleComplex *y,
                                       int64_t incy);

// `y = alpha * x + y`. A negative increment walks its vector from the far end.
hipblasStatus_t anyroc_hipblasHaxpy(hipblasHandle_t handle,
                                    int n,
                                    const hipblasHalf *alpha,
                                    const hipblasHalf *x,
                                    int incx,
                                    hipblasHalf *y,
                                    int incy);

// Like `hipblasHaxpy`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasHaxpy_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const hipblasHalf *alpha,
                                       const hipblasHalf *x,
                                       int64_t incx,
                                       hipblasHalf *y,
                                       int64_t incy);

// `hipblasSaxpy` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSaxpyBatched(hipblasHandle_t handle,
                                           int n,
                                           const float *alpha,
                                           const float *const *x,
                                           int incx,
                                           float *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasSaxpyBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSaxpyBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const float *alpha,
                                              const float *const *x,
                                              int64_t incx,
                                              float *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasDaxpy` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDaxpyBatched(hipblasHandle_t handle,
                                           int n,
                                           const double *alpha,
                                           const double *const *x,
                                           int incx,
                                           double *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasDaxpyBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDaxpyBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const double *alpha,
                                              const double *const *x,
                                              int64_t incx,
                                              double *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasCaxpy` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCaxpyBatched(hipblasHandle_t handle,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *x,
                                           int incx,
                                           hipComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasCaxpyBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCaxpyBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              hipComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasZaxpy` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZaxpyBatched(hipblasHandle_t handle,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           hipDoubleComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasZaxpyBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZaxpyBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              hipDoubleComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasHaxpy` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasHaxpyBatched(hipblasHandle_t handle,
                                           int n,
                                           const hipblasHalf *alpha,
                                           const hipblasHalf *const *x,
                                           int incx,
                                           hipblasHalf *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasHaxpyBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasHaxpyBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const hipblasHalf *alpha,
                                              const hipblasHalf *const *x,
                                              int64_t incx,
                                              hipblasHalf *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasSaxpy` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSaxpyStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const float *alpha,
                                                  const float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  float *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasSaxpyStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSaxpyStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const float *alpha,
                                                     const float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     float *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasDaxpy` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDaxpyStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const double *alpha,
                                                  const double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  double *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasDaxpyStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDaxpyStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const double *alpha,
                                                     const double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     double *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasCaxpy` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCaxpyStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasCaxpyStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCaxpyStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasZaxpy` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZaxpyStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasZaxpyStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZaxpyStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasHaxpy` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasHaxpyStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const hipblasHalf *alpha,
                                                  const hipblasHalf *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  hipblasHalf *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasHaxpyStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasHaxpyStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const hipblasHalf *alpha,
                                                     const hipblasHalf *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     hipblasHalf *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// The sum of `x[i] * y[i]`, which the half types keep in a float. In host pointer mode the call waits.
hipblasStatus_t anyroc_hipblasSdot(hipblasHandle_t handle,
                                   int n,
                                   const float *x,
                                   int incx,
                                   const float *y,
                                   int incy,
                                   float *result);

// Like `hipblasSdot`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSdot_64(hipblasHandle_t handle,
                                      int64_t n,
                                      const float *x,
                                      int64_t incx,
                                      const float *y,
                                      int64_t incy,
                                      float *result);

// The sum of `x[i] * y[i]`, which the half types keep in a float. In host pointer mode the call waits.
hipblasStatus_t anyroc_hipblasDdot(hipblasHandle_t handle,
                                   int n,
                                   const double *x,
                                   int incx,
                                   const double *y,
                                   int incy,
                                   double *result);

// Like `hipblasDdot`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDdot_64(hipblasHandle_t handle,
                                      int64_t n,
                                      const double *x,
                                      int64_t incx,
                                      const double *y,
                                      int64_t incy,
                                      double *result);

// The sum of `x[i] * y[i]`, which the half types keep in a float. In host pointer mode the call waits.
hipblasStatus_t anyroc_hipblasHdot(hipblasHandle_t handle,
                                   int n,
                                   const hipblasHalf *x,
                                   int incx,
                                   const hipblasHalf *y,
                                   int incy,
                                   hipblasHalf *result);

// Like `hipblasHdot`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasHdot_64(hipblasHandle_t handle,
                                      int64_t n,
                                      const hipblasHalf *x,
                                      int64_t incx,
                                      const hipblasHalf *y,
                                      int64_t incy,
                                      hipblasHalf *result);

// The sum of `x[i] * y[i]`, which the half types keep in a float. In host pointer mode the call waits.
hipblasStatus_t anyroc_hipblasBfdot(hipblasHandle_t handle,
                                    int n,
                                    const hipblasBfloat16 *x,
                                    int incx,
                                    const hipblasBfloat16 *y,
                                    int incy,
                                    hipblasBfloat16 *result);

// Like `hipblasBfdot`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasBfdot_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const hipblasBfloat16 *x,
                                       int64_t incx,
                                       const hipblasBfloat16 *y,
                                       int64_t incy,
                                       hipblasBfloat16 *result);

// `hipblasSdot` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSdotBatched(hipblasHandle_t handle,
                                          int n,
                                          const float *const *x,
                                          int incx,
                                          const float *const *y,
                                          int incy,
                                          int batch_count,
                                          float *result);

// Like `hipblasSdotBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSdotBatched_64(hipblasHandle_t handle,
                                             int64_t n,
                                             const float *const *x,
                                             int64_t incx,
                                             const float *const *y,
                                             int64_t incy,
                                             int64_t batch_count,
                                             float *result);

// `hipblasDdot` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDdotBatched(hipblasHandle_t handle,
                                          int n,
                                          const double *const *x,
                                          int incx,
                                          const double *const *y,
                                          int incy,
                                          int batch_count,
                                          double *result);

// Like `hipblasDdotBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDdotBatched_64(hipblasHandle_t handle,
                                             int64_t n,
                                             const double *const *x,
                                             int64_t incx,
                                             const double *const *y,
                                             int64_t incy,
                                             int64_t batch_count,
                                             double *result);

// `hipblasHdot` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasHdotBatched(hipblasHandle_t handle,
                                          int n,
                                          const hipblasHalf *const *x,
                                          int incx,
                                          const hipblasHalf *const *y,
                                          int incy,
                                          int batch_count,
                                          hipblasHalf *result);

// Like `hipblasHdotBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasHdotBatched_64(hipblasHandle_t handle,
                                             int64_t n,
                                             const hipblasHalf *const *x,
                                             int64_t incx,
                                             const hipblasHalf *const *y,
                                             int64_t incy,
                                             int64_t batch_count,
                                             hipblasHalf *result);

// `hipblasBfdot` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasBfdotBatched(hipblasHandle_t handle,
                                           int n,
                                           const hipblasBfloat16 *const *x,
                                           int incx,
                                           const hipblasBfloat16 *const *y,
                                           int incy,
                                           int batch_count,
                                           hipblasBfloat16 *result);

// Like `hipblasBfdotBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasBfdotBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const hipblasBfloat16 *const *x,
                                              int64_t incx,
                                              const hipblasBfloat16 *const *y,
                                              int64_t incy,
                                              int64_t batch_count,
                                              hipblasBfloat16 *result);

// `hipblasSdot` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSdotStridedBatched(hipblasHandle_t handle,
                                                 int n,
                                                 const float *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 const float *y,
                                                 int incy,
                                                 hipblasStride stride_y,
                                                 int batch_count,
                                                 float *result);

// Like `hipblasSdotStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSdotStridedBatched_64(hipblasHandle_t handle,
                                                    int64_t n,
                                                    const float *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    const float *y,
                                                    int64_t incy,
                                                    hipblasStride stride_y,
                                                    int64_t batch_count,
                                                    float *result);

// `hipblasDdot` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDdotStridedBatched(hipblasHandle_t handle,
                                                 int n,
                                                 const double *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 const double *y,
                                                 int incy,
                                                 hipblasStride stride_y,
                                                 int batch_count,
                                                 double *result);

// Like `hipblasDdotStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDdotStridedBatched_64(hipblasHandle_t handle,
                                                    int64_t n,
                                                    const double *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    const double *y,
                                                    int64_t incy,
                                                    hipblasStride stride_y,
                                                    int64_t batch_count,
                                                    double *result);

// `hipblasHdot` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasHdotStridedBatched(hipblasHandle_t handle,
                                                 int n,
                                                 const hipblasHalf *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 const hipblasHalf *y,
                                                 int incy,
                                                 hipblasStride stride_y,
                                                 int batch_count,
                                                 hipblasHalf *result);

// Like `hipblasHdotStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasHdotStridedBatched_64(hipblasHandle_t handle,
                                                    int64_t n,
                                                    const hipblasHalf *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    const hipblasHalf *y,
                                                    int64_t incy,
                                                    hipblasStride stride_y,
                                                    int64_t batch_count,
                                                    hipblasHalf *result);

// `hipblasBfdot` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasBfdotStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const hipblasBfloat16 *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipblasBfloat16 *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count,
                                                  hipblasBfloat16 *result);

// Like `hipblasBfdotStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasBfdotStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const hipblasBfloat16 *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipblasBfloat16 *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count,
                                                     hipblasBfloat16 *result);

// The sum of `x[i] * y[i]`.
hipblasStatus_t anyroc_hipblasCdotu(hipblasHandle_t handle,
                                    int n,
                                    const hipComplex *x,
                                    int incx,
                                    const hipComplex *y,
                                    int incy,
                                    hipComplex *result);

// Like `hipblasCdotu`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCdotu_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const hipComplex *x,
                                       int64_t incx,
                                       const hipComplex *y,
                                       int64_t incy,
                                       hipComplex *result);

// The sum of `x[i] * y[i]`.
hipblasStatus_t anyroc_hipblasZdotu(hipblasHandle_t handle,
                                    int n,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    const hipDoubleComplex *y,
                                    int incy,
                                    hipDoubleComplex *result);

// Like `hipblasZdotu`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdotu_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       const hipDoubleComplex *y,
                                       int64_t incy,
                                       hipDoubleComplex *result);

// `hipblasCdotu` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCdotuBatched(hipblasHandle_t handle,
                                           int n,
                                           const hipComplex *const *x,
                                           int incx,
                                           const hipComplex *const *y,
                                           int incy,
                                           int batch_count,
                                           hipComplex *result);

// Like `hipblasCdotuBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCdotuBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              const hipComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count,
                                              hipComplex *result);

// `hipblasZdotu` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZdotuBatched(hipblasHandle_t handle,
                                           int n,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           const hipDoubleComplex *const *y,
                                           int incy,
                                           int batch_count,
                                           hipDoubleComplex *result);

// Like `hipblasZdotuBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdotuBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              const hipDoubleComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count,
                                              hipDoubleComplex *result);

// `hipblasCdotu` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCdotuStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count,
                                                  hipComplex *result);

// Like `hipblasCdotuStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCdotuStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count,
                                                     hipComplex *result);

// `hipblasZdotu` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZdotuStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count,
                                                  hipDoubleComplex *result);

// Like `hipblasZdotuStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdotuStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count,
                                                     hipDoubleComplex *result);

// The sum of `conj(x[i]) * y[i]`.
hipblasStatus_t anyroc_hipblasCdotc(hipblasHandle_t handle,
                                    int n,
                                    const hipComplex *x,
                                    int incx,
                                    const hipComplex *y,
                                    int incy,
                                    hipComplex *result);

// Like `hipblasCdotc`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCdotc_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const hipComplex *x,
                                       int64_t incx,
                                       const hipComplex *y,
                                       int64_t incy,
                                       hipComplex *result);

// The sum of `conj(x[i]) * y[i]`.
hipblasStatus_t anyroc_hipblasZdotc(hipblasHandle_t handle,
                                    int n,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    const hipDoubleComplex *y,
                                    int incy,
                                    hipDoubleComplex *result);

// Like `hipblasZdotc`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdotc_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       const hipDoubleComplex *y,
                                       int64_t incy,
                                       hipDoubleComplex *result);

// `hipblasCdotc` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCdotcBatched(hipblasHandle_t handle,
                                           int n,
                                           const hipComplex *const *x,
                                           int incx,
                                           const hipComplex *const *y,
                                           int incy,
                                           int batch_count,
                                           hipComplex *result);

// Like `hipblasCdotcBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCdotcBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              const hipComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count,
                                              hipComplex *result);

// `hipblasZdotc` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZdotcBatched(hipblasHandle_t handle,
                                           int n,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           const hipDoubleComplex *const *y,
                                           int incy,
                                           int batch_count,
                                           hipDoubleComplex *result);

// Like `hipblasZdotcBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdotcBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              const hipDoubleComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count,
                                              hipDoubleComplex *result);

// `hipblasCdotc` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCdotcStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count,
                                                  hipComplex *result);

// Like `hipblasCdotcStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCdotcStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count,
                                                     hipComplex *result);

// `hipblasZdotc` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZdotcStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count,
                                                  hipDoubleComplex *result);

// Like `hipblasZdotcStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdotcStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count,
                                                     hipDoubleComplex *result);

// The sum of `|re| + |im|` over `x`, or 0 unless `n` and `incx` are positive.
hipblasStatus_t anyroc_hipblasSasum(hipblasHandle_t handle, int n, const float *x, int incx, float *result);

// Like `hipblasSasum`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSasum_64(hipblasHandle_t handle, int64_t n, const float *x, int64_t incx, float *result);

// The sum of `|re| + |im|` over `x`, or 0 unless `n` and `incx` are positive.
hipblasStatus_t anyroc_hipblasDasum(hipblasHandle_t handle, int n, const double *x, int incx, double *result);

// Like `hipblasDasum`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDasum_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const double *x,
                                       int64_t incx,
                                       double *result);

// The sum of `|re| + |im|` over `x`, or 0 unless `n` and `incx` are positive.
hipblasStatus_t anyroc_hipblasScasum(hipblasHandle_t handle, int n, const hipComplex *x, int incx, float *result);

// Like `hipblasScasum`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasScasum_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const hipComplex *x,
                                        int64_t incx,
                                        float *result);

// The sum of `|re| + |im|` over `x`, or 0 unless `n` and `incx` are positive.
hipblasStatus_t anyroc_hipblasDzasum(hipblasHandle_t handle,
                                     int n,
                                     const hipDoubleComplex *x,
                                     int incx,
                                     double *result);

// Like `hipblasDzasum`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDzasum_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const hipDoubleComplex *x,
                                        int64_t incx,
                                        double *result);

// `hipblasSasum` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSasumBatched(hipblasHandle_t handle,
                                           int n,
                                           const float *const *x,
                                           int incx,
                                           int batch_count,
                                           float *result);

// Like `hipblasSasumBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSasumBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const float *const *x,
                                              int64_t incx,
                                              int64_t batch_count,
                                              float *result);

// `hipblasDasum` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDasumBatched(hipblasHandle_t handle,
                                           int n,
                                           const double *const *x,
                                           int incx,
                                           int batch_count,
                                           double *result);

// Like `hipblasDasumBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDasumBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const double *const *x,
                                              int64_t incx,
                                              int64_t batch_count,
                                              double *result);

// `hipblasScasum` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasScasumBatched(hipblasHandle_t handle,
                                            int n,
                                            const hipComplex *const *x,
                                            int incx,
                                            int batch_count,
                                            float *result);

// Like `hipblasScasumBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasScasumBatched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const hipComplex *const *x,
                                               int64_t incx,
                                               int64_t batch_count,
                                               float *result);

// `hipblasDzasum` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDzasumBatched(hipblasHandle_t handle,
                                            int n,
                                            const hipDoubleComplex *const *x,
                                            int incx,
                                            int batch_count,
                                            double *result);

// Like `hipblasDzasumBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDzasumBatched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const hipDoubleComplex *const *x,
                                               int64_t incx,
                                               int64_t batch_count,
                                               double *result);

// `hipblasSasum` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSasumStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count,
                                                  float *result);

// Like `hipblasSasumStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSasumStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count,
                                                     float *result);

// `hipblasDasum` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDasumStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count,
                                                  double *result);

// Like `hipblasDasumStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDasumStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count,
                                                     double *result);

// `hipblasScasum` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasScasumStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const hipComplex *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   float *result);

// Like `hipblasScasumStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasScasumStridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const hipComplex *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      float *result);

// `hipblasDzasum` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDzasumStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const hipDoubleComplex *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   double *result);

// Like `hipblasDzasumStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDzasumStridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const hipDoubleComplex *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      double *result);

// The Euclidean length of `x`, which overflows or underflows only if the result does.
hipblasStatus_t anyroc_hipblasSnrm2(hipblasHandle_t handle, int n, const float *x, int incx, float *result);

// Like `hipblasSnrm2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSnrm2_64(hipblasHandle_t handle, int64_t n, const float *x, int64_t incx, float *result);

// The Euclidean length of `x`, which overflows or underflows only if the result does.
hipblasStatus_t anyroc_hipblasDnrm2(hipblasHandle_t handle, int n, const double *x, int incx, double *result);

// Like `hipblasDnrm2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDnrm2_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const double *x,
                                       int64_t incx,
                                       double *result);

// The Euclidean length of `x`, which overflows or underflows only if the result does.
hipblasStatus_t anyroc_hipblasScnrm2(hipblasHandle_t handle, int n, const hipComplex *x, int incx, float *result);

// Like `hipblasScnrm2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasScnrm2_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const hipComplex *x,
                                        int64_t incx,
                                        float *result);

// The Euclidean length of `x`, which overflows or underflows only if the result does.
hipblasStatus_t anyroc_hipblasDznrm2(hipblasHandle_t handle,
                                     int n,
                                     const hipDoubleComplex *x,
                                     int incx,
                                     double *result);

// Like `hipblasDznrm2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDznrm2_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const hipDoubleComplex *x,
                                        int64_t incx,
                                        double *result);

// `hipblasSnrm2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSnrm2Batched(hipblasHandle_t handle,
                                           int n,
                                           const float *const *x,
                                           int incx,
                                           int batch_count,
                                           float *result);

// Like `hipblasSnrm2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSnrm2Batched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const float *const *x,
                                              int64_t incx,
                                              int64_t batch_count,
                                              float *result);

// `hipblasDnrm2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDnrm2Batched(hipblasHandle_t handle,
                                           int n,
                                           const double *const *x,
                                           int incx,
                                           int batch_count,
                                           double *result);

// Like `hipblasDnrm2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDnrm2Batched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const double *const *x,
                                              int64_t incx,
                                              int64_t batch_count,
                                              double *result);

// `hipblasScnrm2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasScnrm2Batched(hipblasHandle_t handle,
                                            int n,
                                            const hipComplex *const *x,
                                            int incx,
                                            int batch_count,
                                            float *result);

// Like `hipblasScnrm2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasScnrm2Batched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const hipComplex *const *x,
                                               int64_t incx,
                                               int64_t batch_count,
                                               float *result);

// `hipblasDznrm2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDznrm2Batched(hipblasHandle_t handle,
                                            int n,
                                            const hipDoubleComplex *const *x,
                                            int incx,
                                            int batch_count,
                                            double *result);

// Like `hipblasDznrm2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDznrm2Batched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const hipDoubleComplex *const *x,
                                               int64_t incx,
                                               int64_t batch_count,
                                               double *result);

// `hipblasSnrm2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSnrm2StridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count,
                                                  float *result);

// Like `hipblasSnrm2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSnrm2StridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count,
                                                     float *result);

// `hipblasDnrm2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDnrm2StridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  const double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count,
                                                  double *result);

// Like `hipblasDnrm2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDnrm2StridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count,
                                                     double *result);

// `hipblasScnrm2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasScnrm2StridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const hipComplex *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   float *result);

// Like `hipblasScnrm2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasScnrm2StridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const hipComplex *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      float *result);

// `hipblasDznrm2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDznrm2StridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const hipDoubleComplex *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   double *result);

// Like `hipblasDznrm2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDznrm2StridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const hipDoubleComplex *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      double *result);

// The position, from 1, of the first element with the largest `|re| + |im|`.
hipblasStatus_t anyroc_hipblasIsamax(hipblasHandle_t handle, int n, const float *x, int incx, int *result);

// Like `hipblasIsamax`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIsamax_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const float *x,
                                        int64_t incx,
                                        int64_t *result);

// The position, from 1, of the first element with the largest `|re| + |im|`.
hipblasStatus_t anyroc_hipblasIdamax(hipblasHandle_t handle, int n, const double *x, int incx, int *result);

// Like `hipblasIdamax`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIdamax_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const double *x,
                                        int64_t incx,
                                        int64_t *result);

// The position, from 1, of the first element with the largest `|re| + |im|`.
hipblasStatus_t anyroc_hipblasIcamax(hipblasHandle_t handle, int n, const hipComplex *x, int incx, int *result);

// Like `hipblasIcamax`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIcamax_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const hipComplex *x,
                                        int64_t incx,
                                        int64_t *result);

// The position, from 1, of the first element with the largest `|re| + |im|`.
hipblasStatus_t anyroc_hipblasIzamax(hipblasHandle_t handle, int n, const hipDoubleComplex *x, int incx, int *result);

// Like `hipblasIzamax`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIzamax_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const hipDoubleComplex *x,
                                        int64_t incx,
                                        int64_t *result);

// `hipblasIsamax` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasIsamaxBatched(hipblasHandle_t handle,
                                            int n,
                                            const float *const *x,
                                            int incx,
                                            int batch_count,
                                            int *result);

// Like `hipblasIsamaxBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIsamaxBatched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const float *const *x,
                                               int64_t incx,
                                               int64_t batch_count,
                                               int64_t *result);

// `hipblasIdamax` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasIdamaxBatched(hipblasHandle_t handle,
                                            int n,
                                            const double *const *x,
                                            int incx,
                                            int batch_count,
                                            int *result);

// Like `hipblasIdamaxBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIdamaxBatched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const double *const *x,
                                               int64_t incx,
                                               int64_t batch_count,
                                               int64_t *result);

// `hipblasIcamax` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasIcamaxBatched(hipblasHandle_t handle,
                                            int n,
                                            const hipComplex *const *x,
                                            int incx,
                                            int batch_count,
                                            int *result);

// Like `hipblasIcamaxBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIcamaxBatched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const hipComplex *const *x,
                                               int64_t incx,
                                               int64_t batch_count,
                                               int64_t *result);

// `hipblasIzamax` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasIzamaxBatched(hipblasHandle_t handle,
                                            int n,
                                            const hipDoubleComplex *const *x,
                                            int incx,
                                            int batch_count,
                                            int *result);

// Like `hipblasIzamaxBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIzamaxBatched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const hipDoubleComplex *const *x,
                                               int64_t incx,
                                               int64_t batch_count,
                                               int64_t *result);

// `hipblasIsamax` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasIsamaxStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const float *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   int *result);

// Like `hipblasIsamaxStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIsamaxStridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const float *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      int64_t *result);

// `hipblasIdamax` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasIdamaxStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const double *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   int *result);

// Like `hipblasIdamaxStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIdamaxStridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const double *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      int64_t *result);

// `hipblasIcamax` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasIcamaxStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const hipComplex *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   int *result);

// Like `hipblasIcamaxStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIcamaxStridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const hipComplex *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      int64_t *result);

// `hipblasIzamax` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasIzamaxStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const hipDoubleComplex *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   int *result);

// Like `hipblasIzamaxStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIzamaxStridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const hipDoubleComplex *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      int64_t *result);

// The position, from 1, of the first element with the smallest `|re| + |im|`.
hipblasStatus_t anyroc_hipblasIsamin(hipblasHandle_t handle, int n, const float *x, int incx, int *result);

// Like `hipblasIsamin`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIsamin_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const float *x,
                                        int64_t incx,
                                        int64_t *result);

// The position, from 1, of the first element with the smallest `|re| + |im|`.
hipblasStatus_t anyroc_hipblasIdamin(hipblasHandle_t handle, int n, const double *x, int incx, int *result);

// Like `hipblasIdamin`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIdamin_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const double *x,
                                        int64_t incx,
                                        int64_t *result);

// The position, from 1, of the first element with the smallest `|re| + |im|`.
hipblasStatus_t anyroc_hipblasIcamin(hipblasHandle_t handle, int n, const hipComplex *x, int incx, int *result);

// Like `hipblasIcamin`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIcamin_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const hipComplex *x,
                                        int64_t incx,
                                        int64_t *result);

// The position, from 1, of the first element with the smallest `|re| + |im|`.
hipblasStatus_t anyroc_hipblasIzamin(hipblasHandle_t handle, int n, const hipDoubleComplex *x, int incx, int *result);

// Like `hipblasIzamin`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIzamin_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const hipDoubleComplex *x,
                                        int64_t incx,
                                        int64_t *result);

// `hipblasIsamin` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasIsaminBatched(hipblasHandle_t handle,
                                            int n,
                                            const float *const *x,
                                            int incx,
                                            int batch_count,
                                            int *result);

// Like `hipblasIsaminBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIsaminBatched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const float *const *x,
                                               int64_t incx,
                                               int64_t batch_count,
                                               int64_t *result);

// `hipblasIdamin` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasIdaminBatched(hipblasHandle_t handle,
                                            int n,
                                            const double *const *x,
                                            int incx,
                                            int batch_count,
                                            int *result);

// Like `hipblasIdaminBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIdaminBatched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const double *const *x,
                                               int64_t incx,
                                               int64_t batch_count,
                                               int64_t *result);

// `hipblasIcamin` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasIcaminBatched(hipblasHandle_t handle,
                                            int n,
                                            const hipComplex *const *x,
                                            int incx,
                                            int batch_count,
                                            int *result);

// Like `hipblasIcaminBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIcaminBatched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const hipComplex *const *x,
                                               int64_t incx,
                                               int64_t batch_count,
                                               int64_t *result);

// `hipblasIzamin` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasIzaminBatched(hipblasHandle_t handle,
                                            int n,
                                            const hipDoubleComplex *const *x,
                                            int incx,
                                            int batch_count,
                                            int *result);

// Like `hipblasIzaminBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIzaminBatched_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const hipDoubleComplex *const *x,
                                               int64_t incx,
                                               int64_t batch_count,
                                               int64_t *result);

// `hipblasIsamin` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasIsaminStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const float *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   int *result);

// Like `hipblasIsaminStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIsaminStridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const float *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      int64_t *result);

// `hipblasIdamin` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasIdaminStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const double *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   int *result);

// Like `hipblasIdaminStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIdaminStridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const double *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      int64_t *result);

// `hipblasIcamin` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasIcaminStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const hipComplex *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   int *result);

// Like `hipblasIcaminStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIcaminStridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const hipComplex *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      int64_t *result);

// `hipblasIzamin` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasIzaminStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   const hipDoubleComplex *x,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   int *result);

// Like `hipblasIzaminStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasIzaminStridedBatched_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const hipDoubleComplex *x,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      int64_t *result);

// `(x, y) = (c * x + s * y, c * y - conj(s) * x)`.
hipblasStatus_t anyroc_hipblasSrot(hipblasHandle_t handle,
                                   int n,
                                   float *x,
                                   int incx,
                                   float *y,
                                   int incy,
                                   const float *c,
                                   const float *s);

// Like `hipblasSrot`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSrot_64(hipblasHandle_t handle,
                                      int64_t n,
                                      float *x,
                                      int64_t incx,
                                      float *y,
                                      int64_t incy,
                                      const float *c,
                                      const float *s);

// `(x, y) = (c * x + s * y, c * y - conj(s) * x)`.
hipblasStatus_t anyroc_hipblasDrot(hipblasHandle_t handle,
                                   int n,
                                   double *x,
                                   int incx,
                                   double *y,
                                   int incy,
                                   const double *c,
                                   const double *s);

// Like `hipblasDrot`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDrot_64(hipblasHandle_t handle,
                                      int64_t n,
                                      double *x,
                                      int64_t incx,
                                      double *y,
                                      int64_t incy,
                                      const double *c,
                                      const double *s);

// `(x, y) = (c * x + s * y, c * y - conj(s) * x)`.
hipblasStatus_t anyroc_hipblasCrot(hipblasHandle_t handle,
                                   int n,
                                   hipComplex *x,
                                   int incx,
                                   hipComplex *y,
                                   int incy,
                                   const float *c,
                                   const hipComplex *s);

// Like `hipblasCrot`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCrot_64(hipblasHandle_t handle,
                                      int64_t n,
                                      hipComplex *x,
                                      int64_t incx,
                                      hipComplex *y,
                                      int64_t incy,
                                      const float *c,
                                      const hipComplex *s);

// `(x, y) = (c * x + s * y, c * y - conj(s) * x)`.
hipblasStatus_t anyroc_hipblasZrot(hipblasHandle_t handle,
                                   int n,
                                   hipDoubleComplex *x,
                                   int incx,
                                   hipDoubleComplex *y,
                                   int incy,
                                   const double *c,
                                   const hipDoubleComplex *s);

// Like `hipblasZrot`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZrot_64(hipblasHandle_t handle,
                                      int64_t n,
                                      hipDoubleComplex *x,
                                      int64_t incx,
                                      hipDoubleComplex *y,
                                      int64_t incy,
                                      const double *c,
                                      const hipDoubleComplex *s);

// `(x, y) = (c * x + s * y, c * y - conj(s) * x)`.
hipblasStatus_t anyroc_hipblasCsrot(hipblasHandle_t handle,
                                    int n,
                                    hipComplex *x,
                                    int incx,
                                    hipComplex *y,
                                    int incy,
                                    const float *c,
                                    const float *s);

// Like `hipblasCsrot`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsrot_64(hipblasHandle_t handle,
                                       int64_t n,
                                       hipComplex *x,
                                       int64_t incx,
                                       hipComplex *y,
                                       int64_t incy,
                                       const float *c,
                                       const float *s);

// `(x, y) = (c * x + s * y, c * y - conj(s) * x)`.
hipblasStatus_t anyroc_hipblasZdrot(hipblasHandle_t handle,
                                    int n,
                                    hipDoubleComplex *x,
                                    int incx,
                                    hipDoubleComplex *y,
                                    int incy,
                                    const double *c,
                                    const double *s);

// Like `hipblasZdrot`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdrot_64(hipblasHandle_t handle,
                                       int64_t n,
                                       hipDoubleComplex *x,
                                       int64_t incx,
                                       hipDoubleComplex *y,
                                       int64_t incy,
                                       const double *c,
                                       const double *s);

// `hipblasSrot` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSrotBatched(hipblasHandle_t handle,
                                          int n,
                                          float *const *x,
                                          int incx,
                                          float *const *y,
                                          int incy,
                                          const float *c,
                                          const float *s,
                                          int batch_count);

// Like `hipblasSrotBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSrotBatched_64(hipblasHandle_t handle,
                                             int64_t n,
                                             float *const *x,
                                             int64_t incx,
                                             float *const *y,
                                             int64_t incy,
                                             const float *c,
                                             const float *s,
                                             int64_t batch_count);

// `hipblasDrot` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDrotBatched(hipblasHandle_t handle,
                                          int n,
                                          double *const *x,
                                          int incx,
                                          double *const *y,
                                          int incy,
                                          const double *c,
                                          const double *s,
                                          int batch_count);

// Like `hipblasDrotBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDrotBatched_64(hipblasHandle_t handle,
                                             int64_t n,
                                             double *const *x,
                                             int64_t incx,
                                             double *const *y,
                                             int64_t incy,
                                             const double *c,
                                             const double *s,
                                             int64_t batch_count);

// `hipblasCrot` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCrotBatched(hipblasHandle_t handle,
                                          int n,
                                          hipComplex *const *x,
                                          int incx,
                                          hipComplex *const *y,
                                          int incy,
                                          const float *c,
                                          const hipComplex *s,
                                          int batch_count);

// Like `hipblasCrotBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCrotBatched_64(hipblasHandle_t handle,
                                             int64_t n,
                                             hipComplex *const *x,
                                             int64_t incx,
                                             hipComplex *const *y,
                                             int64_t incy,
                                             const float *c,
                                             const hipComplex *s,
                                             int64_t batch_count);

// `hipblasZrot` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZrotBatched(hipblasHandle_t handle,
                                          int n,
                                          hipDoubleComplex *const *x,
                                          int incx,
                                          hipDoubleComplex *const *y,
                                          int incy,
                                          const double *c,
                                          const hipDoubleComplex *s,
                                          int batch_count);

// Like `hipblasZrotBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZrotBatched_64(hipblasHandle_t handle,
                                             int64_t n,
                                             hipDoubleComplex *const *x,
                                             int64_t incx,
                                             hipDoubleComplex *const *y,
                                             int64_t incy,
                                             const double *c,
                                             const hipDoubleComplex *s,
                                             int64_t batch_count);

// `hipblasCsrot` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCsrotBatched(hipblasHandle_t handle,
                                           int n,
                                           hipComplex *const *x,
                                           int incx,
                                           hipComplex *const *y,
                                           int incy,
                                           const float *c,
                                           const float *s,
                                           int batch_count);

// Like `hipblasCsrotBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsrotBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              hipComplex *const *x,
                                              int64_t incx,
                                              hipComplex *const *y,
                                              int64_t incy,
                                              const float *c,
                                              const float *s,
                                              int64_t batch_count);

// `hipblasZdrot` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZdrotBatched(hipblasHandle_t handle,
                                           int n,
                                           hipDoubleComplex *const *x,
                                           int incx,
                                           hipDoubleComplex *const *y,
                                           int incy,
                                           const double *c,
                                           const double *s,
                                           int batch_count);

// Like `hipblasZdrotBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdrotBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              hipDoubleComplex *const *x,
                                              int64_t incx,
                                              hipDoubleComplex *const *y,
                                              int64_t incy,
                                              const double *c,
                                              const double *s,
                                              int64_t batch_count);

// `hipblasSrot` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSrotStridedBatched(hipblasHandle_t handle,
                                                 int n,
                                                 float *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 float *y,
                                                 int incy,
                                                 hipblasStride stride_y,
                                                 const float *c,
                                                 const float *s,
                                                 int batch_count);

// Like `hipblasSrotStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSrotStridedBatched_64(hipblasHandle_t handle,
                                                    int64_t n,
                                                    float *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    float *y,
                                                    int64_t incy,
                                                    hipblasStride stride_y,
                                                    const float *c,
                                                    const float *s,
                                                    int64_t batch_count);

// `hipblasDrot` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDrotStridedBatched(hipblasHandle_t handle,
                                                 int n,
                                                 double *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 double *y,
                                                 int incy,
                                                 hipblasStride stride_y,
                                                 const double *c,
                                                 const double *s,
                                                 int batch_count);

// Like `hipblasDrotStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDrotStridedBatched_64(hipblasHandle_t handle,
                                                    int64_t n,
                                                    double *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    double *y,
                                                    int64_t incy,
                                                    hipblasStride stride_y,
                                                    const double *c,
                                                    const double *s,
                                                    int64_t batch_count);

// `hipblasCrot` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCrotStridedBatched(hipblasHandle_t handle,
                                                 int n,
                                                 hipComplex *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 hipComplex *y,
                                                 int incy,
                                                 hipblasStride stride_y,
                                                 const float *c,
                                                 const hipComplex *s,
                                                 int batch_count);

// Like `hipblasCrotStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCrotStridedBatched_64(hipblasHandle_t handle,
                                                    int64_t n,
                                                    hipComplex *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    hipComplex *y,
                                                    int64_t incy,
                                                    hipblasStride stride_y,
                                                    const float *c,
                                                    const hipComplex *s,
                                                    int64_t batch_count);

// `hipblasZrot` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZrotStridedBatched(hipblasHandle_t handle,
                                                 int n,
                                                 hipDoubleComplex *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 hipDoubleComplex *y,
                                                 int incy,
                                                 hipblasStride stride_y,
                                                 const double *c,
                                                 const hipDoubleComplex *s,
                                                 int batch_count);

// Like `hipblasZrotStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZrotStridedBatched_64(hipblasHandle_t handle,
                                                    int64_t n,
                                                    hipDoubleComplex *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    hipDoubleComplex *y,
                                                    int64_t incy,
                                                    hipblasStride stride_y,
                                                    const double *c,
                                                    const hipDoubleComplex *s,
                                                    int64_t batch_count);

// `hipblasCsrot` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCsrotStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  const float *c,
                                                  const float *s,
                                                  int batch_count);

// Like `hipblasCsrotStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsrotStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     const float *c,
                                                     const float *s,
                                                     int64_t batch_count);

// `hipblasZdrot` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZdrotStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  const double *c,
                                                  const double *s,
                                                  int batch_count);

// Like `hipblasZdrotStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdrotStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     const double *c,
                                                     const double *s,
                                                     int64_t batch_count);

// The rotation `c`, `s` that turns `(a, b)` into `(r, 0)`, and `a = r`. All four follow the pointer mode.
hipblasStatus_t anyroc_hipblasSrotg(hipblasHandle_t handle, float *a, float *b, float *c, float *s);

// Like `hipblasSrotg`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSrotg_64(hipblasHandle_t handle, float *a, float *b, float *c, float *s);

// The rotation `c`, `s` that turns `(a, b)` into `(r, 0)`, and `a = r`. All four follow the pointer mode.
hipblasStatus_t anyroc_hipblasDrotg(hipblasHandle_t handle, double *a, double *b, double *c, double *s);

// Like `hipblasDrotg`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDrotg_64(hipblasHandle_t handle, double *a, double *b, double *c, double *s);

// The rotation `c`, `s` that turns `(a, b)` into `(r, 0)`, and `a = r`. All four follow the pointer mode.
hipblasStatus_t anyroc_hipblasCrotg(hipblasHandle_t handle, hipComplex *a, hipComplex *b, float *c, hipComplex *s);

// Like `hipblasCrotg`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCrotg_64(hipblasHandle_t handle, hipComplex *a, hipComplex *b, float *c, hipComplex *s);

// The rotation `c`, `s` that turns `(a, b)` into `(r, 0)`, and `a = r`. All four follow the pointer mode.
hipblasStatus_t anyroc_hipblasZrotg(hipblasHandle_t handle,
                                    hipDoubleComplex *a,
                                    hipDoubleComplex *b,
                                    double *c,
                                    hipDoubleComplex *s);

// Like `hipblasZrotg`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZrotg_64(hipblasHandle_t handle,
                                       hipDoubleComplex *a,
                                       hipDoubleComplex *b,
                                       double *c,
                                       hipDoubleComplex *s);

// `hipblasSrotg` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSrotgBatched(hipblasHandle_t handle,
                                           float *const *a,
                                           float *const *b,
                                           float *const *c,
                                           float *const *s,
                                           int batch_count);

// Like `hipblasSrotgBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSrotgBatched_64(hipblasHandle_t handle,
                                              float *const *a,
                                              float *const *b,
                                              float *const *c,
                                              float *const *s,
                                              int64_t batch_count);

// `hipblasDrotg` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDrotgBatched(hipblasHandle_t handle,
                                           double *const *a,
                                           double *const *b,
                                           double *const *c,
                                           double *const *s,
                                           int batch_count);

// Like `hipblasDrotgBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDrotgBatched_64(hipblasHandle_t handle,
                                              double *const *a,
                                              double *const *b,
                                              double *const *c,
                                              double *const *s,
                                              int64_t batch_count);

// `hipblasCrotg` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCrotgBatched(hipblasHandle_t handle,
                                           hipComplex *const *a,
                                           hipComplex *const *b,
                                           float *const *c,
                                           hipComplex *const *s,
                                           int batch_count);

// Like `hipblasCrotgBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCrotgBatched_64(hipblasHandle_t handle,
                                              hipComplex *const *a,
                                              hipComplex *const *b,
                                              float *const *c,
                                              hipComplex *const *s,
                                              int64_t batch_count);

// `hipblasZrotg` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZrotgBatched(hipblasHandle_t handle,
                                           hipDoubleComplex *const *a,
                                           hipDoubleComplex *const *b,
                                           double *const *c,
                                           hipDoubleComplex *const *s,
                                           int batch_count);

// Like `hipblasZrotgBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZrotgBatched_64(hipblasHandle_t handle,
                                              hipDoubleComplex *const *a,
                                              hipDoubleComplex *const *b,
                                              double *const *c,
                                              hipDoubleComplex *const *s,
                                              int64_t batch_count);

// `hipblasSrotg` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSrotgStridedBatched(hipblasHandle_t handle,
                                                  float *a,
                                                  hipblasStride stride_a,
                                                  float *b,
                                                  hipblasStride stride_b,
                                                  float *c,
                                                  hipblasStride stride_c,
                                                  float *s,
                                                  hipblasStride stride_s,
                                                  int batch_count);

// Like `hipblasSrotgStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSrotgStridedBatched_64(hipblasHandle_t handle,
                                                     float *a,
                                                     hipblasStride stride_a,
                                                     float *b,
                                                     hipblasStride stride_b,
                                                     float *c,
                                                     hipblasStride stride_c,
                                                     float *s,
                                                     hipblasStride stride_s,
                                                     int64_t batch_count);

// `hipblasDrotg` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDrotgStridedBatched(hipblasHandle_t handle,
                                                  double *a,
                                                  hipblasStride stride_a,
                                                  double *b,
                                                  hipblasStride stride_b,
                                                  double *c,
                                                  hipblasStride stride_c,
                                                  double *s,
                                                  hipblasStride stride_s,
                                                  int batch_count);

// Like `hipblasDrotgStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDrotgStridedBatched_64(hipblasHandle_t handle,
                                                     double *a,
                                                     hipblasStride stride_a,
                                                     double *b,
                                                     hipblasStride stride_b,
                                                     double *c,
                                                     hipblasStride stride_c,
                                                     double *s,
                                                     hipblasStride stride_s,
                                                     int64_t batch_count);

// `hipblasCrotg` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCrotgStridedBatched(hipblasHandle_t handle,
                                                  hipComplex *a,
                                                  hipblasStride stride_a,
                                                  hipComplex *b,
                                                  hipblasStride stride_b,
                                                  float *c,
                                                  hipblasStride stride_c,
                                                  hipComplex *s,
                                                  hipblasStride stride_s,
                                                  int batch_count);

// Like `hipblasCrotgStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCrotgStridedBatched_64(hipblasHandle_t handle,
                                                     hipComplex *a,
                                                     hipblasStride stride_a,
                                                     hipComplex *b,
                                                     hipblasStride stride_b,
                                                     float *c,
                                                     hipblasStride stride_c,
                                                     hipComplex *s,
                                                     hipblasStride stride_s,
                                                     int64_t batch_count);

// `hipblasZrotg` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZrotgStridedBatched(hipblasHandle_t handle,
                                                  hipDoubleComplex *a,
                                                  hipblasStride stride_a,
                                                  hipDoubleComplex *b,
                                                  hipblasStride stride_b,
                                                  double *c,
                                                  hipblasStride stride_c,
                                                  hipDoubleComplex *s,
                                                  hipblasStride stride_s,
                                                  int batch_count);

// Like `hipblasZrotgStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZrotgStridedBatched_64(hipblasHandle_t handle,
                                                     hipDoubleComplex *a,
                                                     hipblasStride stride_a,
                                                     hipDoubleComplex *b,
                                                     hipblasStride stride_b,
                                                     double *c,
                                                     hipblasStride stride_c,
                                                     hipDoubleComplex *s,
                                                     hipblasStride stride_s,
                                                     int64_t batch_count);

// Applies the modified rotation in `param`, which follows the pointer mode. A batch needs device mode.
hipblasStatus_t anyroc_hipblasSrotm(hipblasHandle_t handle,
                                    int n,
                                    float *x,
                                    int incx,
                                    float *y,
                                    int incy,
                                    const float *param);

// Like `hipblasSrotm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSrotm_64(hipblasHandle_t handle,
                                       int64_t n,
                                       float *x,
                                       int64_t incx,
                                       float *y,
                                       int64_t incy,
                                       const float *param);

// Applies the modified rotation in `param`, which follows the pointer mode. A batch needs device mode.
hipblasStatus_t anyroc_hipblasDrotm(hipblasHandle_t handle,
                                    int n,
                                    double *x,
                                    int incx,
                                    double *y,
                                    int incy,
                                    const double *param);

// Like `hipblasDrotm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDrotm_64(hipblasHandle_t handle,
                                       int64_t n,
                                       double *x,
                                       int64_t incx,
                                       double *y,
                                       int64_t incy,
                                       const double *param);

// `hipblasSrotm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSrotmBatched(hipblasHandle_t handle,
                                           int n,
                                           float *const *x,
                                           int incx,
                                           float *const *y,
                                           int incy,
                                           const float *const *param,
                                           int batch_count);

// Like `hipblasSrotmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSrotmBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              float *const *x,
                                              int64_t incx,
                                              float *const *y,
                                              int64_t incy,
                                              const float *const *param,
                                              int64_t batch_count);

// `hipblasDrotm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDrotmBatched(hipblasHandle_t handle,
                                           int n,
                                           double *const *x,
                                           int incx,
                                           double *const *y,
                                           int incy,
                                           const double *const *param,
                                           int batch_count);

// Like `hipblasDrotmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDrotmBatched_64(hipblasHandle_t handle,
                                              int64_t n,
                                              double *const *x,
                                              int64_t incx,
                                              double *const *y,
                                              int64_t incy,
                                              const double *const *param,
                                              int64_t batch_count);

// `hipblasSrotm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSrotmStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  float *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  const float *param,
                                                  hipblasStride stride_param,
                                                  int batch_count);

// Like `hipblasSrotmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSrotmStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     float *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     const float *param,
                                                     hipblasStride stride_param,
                                                     int64_t batch_count);

// `hipblasDrotm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDrotmStridedBatched(hipblasHandle_t handle,
                                                  int n,
                                                  double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  double *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  const double *param,
                                                  hipblasStride stride_param,
                                                  int batch_count);

// Like `hipblasDrotmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDrotmStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     double *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     const double *param,
                                                     hipblasStride stride_param,
                                                     int64_t batch_count);

// The modified rotation that zeroes the second of `(sqrt(d1) * x1, sqrt(d2) * y1)`, in either pointer mode.
hipblasStatus_t anyroc_hipblasSrotmg(hipblasHandle_t handle,
                                     float *d1,
                                     float *d2,
                                     float *x1,
                                     const float *y1,
                                     float *param);

// Like `hipblasSrotmg`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSrotmg_64(hipblasHandle_t handle,
                                        float *d1,
                                        float *d2,
                                        float *x1,
                                        const float *y1,
                                        float *param);

// The modified rotation that zeroes the second of `(sqrt(d1) * x1, sqrt(d2) * y1)`, in either pointer mode.
hipblasStatus_t anyroc_hipblasDrotmg(hipblasHandle_t handle,
                                     double *d1,
                                     double *d2,
                                     double *x1,
                                     const double *y1,
                                     double *param);

// Like `hipblasDrotmg`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDrotmg_64(hipblasHandle_t handle,
                                        double *d1,
                                        double *d2,
                                        double *x1,
                                        const double *y1,
                                        double *param);

// `hipblasSrotmg` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSrotmgBatched(hipblasHandle_t handle,
                                            float *const *d1,
                                            float *const *d2,
                                            float *const *x1,
                                            const float *const *y1,
                                            float *const *param,
                                            int batch_count);

// Like `hipblasSrotmgBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSrotmgBatched_64(hipblasHandle_t handle,
                                               float *const *d1,
                                               float *const *d2,
                                               float *const *x1,
                                               const float *const *y1,
                                               float *const *param,
                                               int64_t batch_count);

// `hipblasDrotmg` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDrotmgBatched(hipblasHandle_t handle,
                                            double *const *d1,
                                            double *const *d2,
                                            double *const *x1,
                                            const double *const *y1,
                                            double *const *param,
                                            int batch_count);

// Like `hipblasDrotmgBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDrotmgBatched_64(hipblasHandle_t handle,
                                               double *const *d1,
                                               double *const *d2,
                                               double *const *x1,
                                               const double *const *y1,
                                               double *const *param,
                                               int64_t batch_count);

// `hipblasSrotmg` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSrotmgStridedBatched(hipblasHandle_t handle,
                                                   float *d1,
                                                   hipblasStride stride_d1,
                                                   float *d2,
                                                   hipblasStride stride_d2,
                                                   float *x1,
                                                   hipblasStride stride_x1,
                                                   const float *y1,
                                                   hipblasStride stride_y1,
                                                   float *param,
                                                   hipblasStride stride_param,
                                                   int batch_count);

// Like `hipblasSrotmgStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSrotmgStridedBatched_64(hipblasHandle_t handle,
                                                      float *d1,
                                                      hipblasStride stride_d1,
                                                      float *d2,
                                                      hipblasStride stride_d2,
                                                      float *x1,
                                                      hipblasStride stride_x1,
                                                      const float *y1,
                                                      hipblasStride stride_y1,
                                                      float *param,
                                                      hipblasStride stride_param,
                                                      int64_t batch_count);

// `hipblasDrotmg` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDrotmgStridedBatched(hipblasHandle_t handle,
                                                   double *d1,
                                                   hipblasStride stride_d1,
                                                   double *d2,
                                                   hipblasStride stride_d2,
                                                   double *x1,
                                                   hipblasStride stride_x1,
                                                   const double *y1,
                                                   hipblasStride stride_y1,
                                                   double *param,
                                                   hipblasStride stride_param,
                                                   int batch_count);

// Like `hipblasDrotmgStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDrotmgStridedBatched_64(hipblasHandle_t handle,
                                                      double *d1,
                                                      hipblasStride stride_d1,
                                                      double *d2,
                                                      hipblasStride stride_d2,
                                                      double *x1,
                                                      hipblasStride stride_x1,
                                                      const double *y1,
                                                      hipblasStride stride_y1,
                                                      double *param,
                                                      hipblasStride stride_param,
                                                      int64_t batch_count);

// `y = alpha * op(A) * x + beta * y`, where `A` is stored with `m` rows and `n` columns.
hipblasStatus_t anyroc_hipblasSgemv(hipblasHandle_t handle,
                                    hipblasOperation_t trans,
                                    int m,
                                    int n,
                                    const float *alpha,
                                    const float *A,
                                    int lda,
                                    const float *x,
                                    int incx,
                                    const float *beta,
                                    float *y,
                                    int incy);

// Like `hipblasSgemv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgemv_64(hipblasHandle_t handle,
                                       hipblasOperation_t trans,
                                       int64_t m,
                                       int64_t n,
                                       const float *alpha,
                                       const float *A,
                                       int64_t lda,
                                       const float *x,
                                       int64_t incx,
                                       const float *beta,
                                       float *y,
                                       int64_t incy);

// `y = alpha * op(A) * x + beta * y`, where `A` is stored with `m` rows and `n` columns.
hipblasStatus_t anyroc_hipblasDgemv(hipblasHandle_t handle,
                                    hipblasOperation_t trans,
                                    int m,
                                    int n,
                                    const double *alpha,
                                    const double *A,
                                    int lda,
                                    const double *x,
                                    int incx,
                                    const double *beta,
                                    double *y,
                                    int incy);

// Like `hipblasDgemv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgemv_64(hipblasHandle_t handle,
                                       hipblasOperation_t trans,
                                       int64_t m,
                                       int64_t n,
                                       const double *alpha,
                                       const double *A,
                                       int64_t lda,
                                       const double *x,
                                       int64_t incx,
                                       const double *beta,
                                       double *y,
                                       int64_t incy);

// `y = alpha * op(A) * x + beta * y`, where `A` is stored with `m` rows and `n` columns.
hipblasStatus_t anyroc_hipblasCgemv(hipblasHandle_t handle,
                                    hipblasOperation_t trans,
                                    int m,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *A,
                                    int lda,
                                    const hipComplex *x,
                                    int incx,
                                    const hipComplex *beta,
                                    hipComplex *y,
                                    int incy);

// Like `hipblasCgemv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgemv_64(hipblasHandle_t handle,
                                       hipblasOperation_t trans,
                                       int64_t m,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *A,
                                       int64_t lda,
                                       const hipComplex *x,
                                       int64_t incx,
                                       const hipComplex *beta,
                                       hipComplex *y,
                                       int64_t incy);

// `y = alpha * op(A) * x + beta * y`, where `A` is stored with `m` rows and `n` columns.
hipblasStatus_t anyroc_hipblasZgemv(hipblasHandle_t handle,
                                    hipblasOperation_t trans,
                                    int m,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    const hipDoubleComplex *beta,
                                    hipDoubleComplex *y,
                                    int incy);

// Like `hipblasZgemv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgemv_64(hipblasHandle_t handle,
                                       hipblasOperation_t trans,
                                       int64_t m,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       const hipDoubleComplex *beta,
                                       hipDoubleComplex *y,
                                       int64_t incy);

// `hipblasSgemv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSgemvBatched(hipblasHandle_t handle,
                                           hipblasOperation_t trans,
                                           int m,
                                           int n,
                                           const float *alpha,
                                           const float *const *A,
                                           int lda,
                                           const float *const *x,
                                           int incx,
                                           const float *beta,
                                           float *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasSgemvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgemvBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t trans,
                                              int64_t m,
                                              int64_t n,
                                              const float *alpha,
                                              const float *const *A,
                                              int64_t lda,
                                              const float *const *x,
                                              int64_t incx,
                                              const float *beta,
                                              float *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasDgemv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDgemvBatched(hipblasHandle_t handle,
                                           hipblasOperation_t trans,
                                           int m,
                                           int n,
                                           const double *alpha,
                                           const double *const *A,
                                           int lda,
                                           const double *const *x,
                                           int incx,
                                           const double *beta,
                                           double *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasDgemvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgemvBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t trans,
                                              int64_t m,
                                              int64_t n,
                                              const double *alpha,
                                              const double *const *A,
                                              int64_t lda,
                                              const double *const *x,
                                              int64_t incx,
                                              const double *beta,
                                              double *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasCgemv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCgemvBatched(hipblasHandle_t handle,
                                           hipblasOperation_t trans,
                                           int m,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *A,
                                           int lda,
                                           const hipComplex *const *x,
                                           int incx,
                                           const hipComplex *beta,
                                           hipComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasCgemvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgemvBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t trans,
                                              int64_t m,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              const hipComplex *beta,
                                              hipComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasZgemv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZgemvBatched(hipblasHandle_t handle,
                                           hipblasOperation_t trans,
                                           int m,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           const hipDoubleComplex *beta,
                                           hipDoubleComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasZgemvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgemvBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t trans,
                                              int64_t m,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              const hipDoubleComplex *beta,
                                              hipDoubleComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasSgemv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSgemvStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t trans,
                                                  int m,
                                                  int n,
                                                  const float *alpha,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const float *beta,
                                                  float *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasSgemvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgemvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t trans,
                                                     int64_t m,
                                                     int64_t n,
                                                     const float *alpha,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const float *beta,
                                                     float *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasDgemv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDgemvStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t trans,
                                                  int m,
                                                  int n,
                                                  const double *alpha,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const double *beta,
                                                  double *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasDgemvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgemvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t trans,
                                                     int64_t m,
                                                     int64_t n,
                                                     const double *alpha,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const double *beta,
                                                     double *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasCgemv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCgemvStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t trans,
                                                  int m,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipComplex *beta,
                                                  hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasCgemvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgemvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t trans,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipComplex *beta,
                                                     hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasZgemv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZgemvStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t trans,
                                                  int m,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipDoubleComplex *beta,
                                                  hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasZgemvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgemvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t trans,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipDoubleComplex *beta,
                                                     hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `y = alpha * op(A) * x + beta * y` for a band of `kl` diagonals below the main one and `ku` above.
hipblasStatus_t anyroc_hipblasSgbmv(hipblasHandle_t handle,
                                    hipblasOperation_t trans,
                                    int m,
                                    int n,
                                    int kl,
                                    int ku,
                                    const float *alpha,
                                    const float *A,
                                    int lda,
                                    const float *x,
                                    int incx,
                                    const float *beta,
                                    float *y,
                                    int incy);

// Like `hipblasSgbmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgbmv_64(hipblasHandle_t handle,
                                       hipblasOperation_t trans,
                                       int64_t m,
                                       int64_t n,
                                       int64_t kl,
                                       int64_t ku,
                                       const float *alpha,
                                       const float *A,
                                       int64_t lda,
                                       const float *x,
                                       int64_t incx,
                                       const float *beta,
                                       float *y,
                                       int64_t incy);

// `y = alpha * op(A) * x + beta * y` for a band of `kl` diagonals below the main one and `ku` above.
hipblasStatus_t anyroc_hipblasDgbmv(hipblasHandle_t handle,
                                    hipblasOperation_t trans,
                                    int m,
                                    int n,
                                    int kl,
                                    int ku,
                                    const double *alpha,
                                    const double *A,
                                    int lda,
                                    const double *x,
                                    int incx,
                                    const double *beta,
                                    double *y,
                                    int incy);

// Like `hipblasDgbmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgbmv_64(hipblasHandle_t handle,
                                       hipblasOperation_t trans,
                                       int64_t m,
                                       int64_t n,
                                       int64_t kl,
                                       int64_t ku,
                                       const double *alpha,
                                       const double *A,
                                       int64_t lda,
                                       const double *x,
                                       int64_t incx,
                                       const double *beta,
                                       double *y,
                                       int64_t incy);

// `y = alpha * op(A) * x + beta * y` for a band of `kl` diagonals below the main one and `ku` above.
hipblasStatus_t anyroc_hipblasCgbmv(hipblasHandle_t handle,
                                    hipblasOperation_t trans,
                                    int m,
                                    int n,
                                    int kl,
                                    int ku,
                                    const hipComplex *alpha,
                                    const hipComplex *A,
                                    int lda,
                                    const hipComplex *x,
                                    int incx,
                                    const hipComplex *beta,
                                    hipComplex *y,
                                    int incy);

// Like `hipblasCgbmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgbmv_64(hipblasHandle_t handle,
                                       hipblasOperation_t trans,
                                       int64_t m,
                                       int64_t n,
                                       int64_t kl,
                                       int64_t ku,
                                       const hipComplex *alpha,
                                       const hipComplex *A,
                                       int64_t lda,
                                       const hipComplex *x,
                                       int64_t incx,
                                       const hipComplex *beta,
                                       hipComplex *y,
                                       int64_t incy);

// `y = alpha * op(A) * x + beta * y` for a band of `kl` diagonals below the main one and `ku` above.
hipblasStatus_t anyroc_hipblasZgbmv(hipblasHandle_t handle,
                                    hipblasOperation_t trans,
                                    int m,
                                    int n,
                                    int kl,
                                    int ku,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    const hipDoubleComplex *beta,
                                    hipDoubleComplex *y,
                                    int incy);

// Like `hipblasZgbmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgbmv_64(hipblasHandle_t handle,
                                       hipblasOperation_t trans,
                                       int64_t m,
                                       int64_t n,
                                       int64_t kl,
                                       int64_t ku,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       const hipDoubleComplex *beta,
                                       hipDoubleComplex *y,
                                       int64_t incy);

// `hipblasSgbmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSgbmvBatched(hipblasHandle_t handle,
                                           hipblasOperation_t trans,
                                           int m,
                                           int n,
                                           int kl,
                                           int ku,
                                           const float *alpha,
                                           const float *const *A,
                                           int lda,
                                           const float *const *x,
                                           int incx,
                                           const float *beta,
                                           float *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasSgbmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgbmvBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t trans,
                                              int64_t m,
                                              int64_t n,
                                              int64_t kl,
                                              int64_t ku,
                                              const float *alpha,
                                              const float *const *A,
                                              int64_t lda,
                                              const float *const *x,
                                              int64_t incx,
                                              const float *beta,
                                              float *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasDgbmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDgbmvBatched(hipblasHandle_t handle,
                                           hipblasOperation_t trans,
                                           int m,
                                           int n,
                                           int kl,
                                           int ku,
                                           const double *alpha,
                                           const double *const *A,
                                           int lda,
                                           const double *const *x,
                                           int incx,
                                           const double *beta,
                                           double *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasDgbmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgbmvBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t trans,
                                              int64_t m,
                                              int64_t n,
                                              int64_t kl,
                                              int64_t ku,
                                              const double *alpha,
                                              const double *const *A,
                                              int64_t lda,
                                              const double *const *x,
                                              int64_t incx,
                                              const double *beta,
                                              double *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasCgbmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCgbmvBatched(hipblasHandle_t handle,
                                           hipblasOperation_t trans,
                                           int m,
                                           int n,
                                           int kl,
                                           int ku,
                                           const hipComplex *alpha,
                                           const hipComplex *const *A,
                                           int lda,
                                           const hipComplex *const *x,
                                           int incx,
                                           const hipComplex *beta,
                                           hipComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasCgbmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgbmvBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t trans,
                                              int64_t m,
                                              int64_t n,
                                              int64_t kl,
                                              int64_t ku,
                                              const hipComplex *alpha,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              const hipComplex *beta,
                                              hipComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasZgbmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZgbmvBatched(hipblasHandle_t handle,
                                           hipblasOperation_t trans,
                                           int m,
                                           int n,
                                           int kl,
                                           int ku,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           const hipDoubleComplex *beta,
                                           hipDoubleComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasZgbmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgbmvBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t trans,
                                              int64_t m,
                                              int64_t n,
                                              int64_t kl,
                                              int64_t ku,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              const hipDoubleComplex *beta,
                                              hipDoubleComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasSgbmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSgbmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t trans,
                                                  int m,
                                                  int n,
                                                  int kl,
                                                  int ku,
                                                  const float *alpha,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const float *beta,
                                                  float *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasSgbmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgbmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t trans,
                                                     int64_t m,
                                                     int64_t n,
                                                     int64_t kl,
                                                     int64_t ku,
                                                     const float *alpha,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const float *beta,
                                                     float *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasDgbmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDgbmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t trans,
                                                  int m,
                                                  int n,
                                                  int kl,
                                                  int ku,
                                                  const double *alpha,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const double *beta,
                                                  double *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasDgbmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgbmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t trans,
                                                     int64_t m,
                                                     int64_t n,
                                                     int64_t kl,
                                                     int64_t ku,
                                                     const double *alpha,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const double *beta,
                                                     double *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasCgbmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCgbmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t trans,
                                                  int m,
                                                  int n,
                                                  int kl,
                                                  int ku,
                                                  const hipComplex *alpha,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipComplex *beta,
                                                  hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasCgbmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgbmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t trans,
                                                     int64_t m,
                                                     int64_t n,
                                                     int64_t kl,
                                                     int64_t ku,
                                                     const hipComplex *alpha,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipComplex *beta,
                                                     hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasZgbmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZgbmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t trans,
                                                  int m,
                                                  int n,
                                                  int kl,
                                                  int ku,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipDoubleComplex *beta,
                                                  hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasZgbmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgbmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t trans,
                                                     int64_t m,
                                                     int64_t n,
                                                     int64_t kl,
                                                     int64_t ku,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipDoubleComplex *beta,
                                                     hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `y = alpha * A * x + beta * y` for a symmetric `A`.
hipblasStatus_t anyroc_hipblasSsymv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const float *alpha,
                                    const float *A,
                                    int lda,
                                    const float *x,
                                    int incx,
                                    const float *beta,
                                    float *y,
                                    int incy);

// Like `hipblasSsymv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsymv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const float *alpha,
                                       const float *A,
                                       int64_t lda,
                                       const float *x,
                                       int64_t incx,
                                       const float *beta,
                                       float *y,
                                       int64_t incy);

// `y = alpha * A * x + beta * y` for a symmetric `A`.
hipblasStatus_t anyroc_hipblasDsymv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const double *alpha,
                                    const double *A,
                                    int lda,
                                    const double *x,
                                    int incx,
                                    const double *beta,
                                    double *y,
                                    int incy);

// Like `hipblasDsymv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsymv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const double *alpha,
                                       const double *A,
                                       int64_t lda,
                                       const double *x,
                                       int64_t incx,
                                       const double *beta,
                                       double *y,
                                       int64_t incy);

// `y = alpha * A * x + beta * y` for a symmetric `A`.
hipblasStatus_t anyroc_hipblasCsymv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *A,
                                    int lda,
                                    const hipComplex *x,
                                    int incx,
                                    const hipComplex *beta,
                                    hipComplex *y,
                                    int incy);

// Like `hipblasCsymv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsymv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *A,
                                       int64_t lda,
                                       const hipComplex *x,
                                       int64_t incx,
                                       const hipComplex *beta,
                                       hipComplex *y,
                                       int64_t incy);

// `y = alpha * A * x + beta * y` for a symmetric `A`.
hipblasStatus_t anyroc_hipblasZsymv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    const hipDoubleComplex *beta,
                                    hipDoubleComplex *y,
                                    int incy);

// Like `hipblasZsymv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsymv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       const hipDoubleComplex *beta,
                                       hipDoubleComplex *y,
                                       int64_t incy);

// `hipblasSsymv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSsymvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const float *alpha,
                                           const float *const *A,
                                           int lda,
                                           const float *const *x,
                                           int incx,
                                           const float *beta,
                                           float *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasSsymvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsymvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const float *alpha,
                                              const float *const *A,
                                              int64_t lda,
                                              const float *const *x,
                                              int64_t incx,
                                              const float *beta,
                                              float *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasDsymv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDsymvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const double *alpha,
                                           const double *const *A,
                                           int lda,
                                           const double *const *x,
                                           int incx,
                                           const double *beta,
                                           double *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasDsymvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsymvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const double *alpha,
                                              const double *const *A,
                                              int64_t lda,
                                              const double *const *x,
                                              int64_t incx,
                                              const double *beta,
                                              double *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasCsymv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCsymvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *A,
                                           int lda,
                                           const hipComplex *const *x,
                                           int incx,
                                           const hipComplex *beta,
                                           hipComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasCsymvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsymvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              const hipComplex *beta,
                                              hipComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasZsymv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZsymvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           const hipDoubleComplex *beta,
                                           hipDoubleComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasZsymvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsymvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              const hipDoubleComplex *beta,
                                              hipDoubleComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasSsymv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSsymvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const float *alpha,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const float *beta,
                                                  float *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasSsymvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsymvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const float *alpha,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const float *beta,
                                                     float *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasDsymv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDsymvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const double *alpha,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const double *beta,
                                                  double *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasDsymvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsymvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const double *alpha,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const double *beta,
                                                     double *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasCsymv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCsymvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipComplex *beta,
                                                  hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasCsymvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsymvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipComplex *beta,
                                                     hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasZsymv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZsymvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipDoubleComplex *beta,
                                                  hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasZsymvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsymvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipDoubleComplex *beta,
                                                     hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `y = alpha * A * x + beta * y` for a symmetric band with `k` diagonals on each side.
hipblasStatus_t anyroc_hipblasSsbmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    int k,
                                    const float *alpha,
                                    const float *A,
                                    int lda,
                                    const float *x,
                                    int incx,
                                    const float *beta,
                                    float *y,
                                    int incy);

// Like `hipblasSsbmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsbmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       int64_t k,
                                       const float *alpha,
                                       const float *A,
                                       int64_t lda,
                                       const float *x,
                                       int64_t incx,
                                       const float *beta,
                                       float *y,
                                       int64_t incy);

// `y = alpha * A * x + beta * y` for a symmetric band with `k` diagonals on each side.
hipblasStatus_t anyroc_hipblasDsbmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    int k,
                                    const double *alpha,
                                    const double *A,
                                    int lda,
                                    const double *x,
                                    int incx,
                                    const double *beta,
                                    double *y,
                                    int incy);

// Like `hipblasDsbmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsbmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       int64_t k,
                                       const double *alpha,
                                       const double *A,
                                       int64_t lda,
                                       const double *x,
                                       int64_t incx,
                                       const double *beta,
                                       double *y,
                                       int64_t incy);

// `hipblasSsbmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSsbmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           int k,
                                           const float *alpha,
                                           const float *const *A,
                                           int lda,
                                           const float *const *x,
                                           int incx,
                                           const float *beta,
                                           float *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasSsbmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsbmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              int64_t k,
                                              const float *alpha,
                                              const float *const *A,
                                              int64_t lda,
                                              const float *const *x,
                                              int64_t incx,
                                              const float *beta,
                                              float *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasDsbmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDsbmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           int k,
                                           const double *alpha,
                                           const double *const *A,
                                           int lda,
                                           const double *const *x,
                                           int incx,
                                           const double *beta,
                                           double *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasDsbmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsbmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              int64_t k,
                                              const double *alpha,
                                              const double *const *A,
                                              int64_t lda,
                                              const double *const *x,
                                              int64_t incx,
                                              const double *beta,
                                              double *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasSsbmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSsbmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  int k,
                                                  const float *alpha,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const float *beta,
                                                  float *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasSsbmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsbmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     int64_t k,
                                                     const float *alpha,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const float *beta,
                                                     float *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasDsbmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDsbmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  int k,
                                                  const double *alpha,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const double *beta,
                                                  double *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasDsbmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsbmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     int64_t k,
                                                     const double *alpha,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const double *beta,
                                                     double *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `y = alpha * A * x + beta * y` for a symmetric, packed `A`.
hipblasStatus_t anyroc_hipblasSspmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const float *alpha,
                                    const float *AP,
                                    const float *x,
                                    int incx,
                                    const float *beta,
                                    float *y,
                                    int incy);

// Like `hipblasSspmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSspmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const float *alpha,
                                       const float *AP,
                                       const float *x,
                                       int64_t incx,
                                       const float *beta,
                                       float *y,
                                       int64_t incy);

// `y = alpha * A * x + beta * y` for a symmetric, packed `A`.
hipblasStatus_t anyroc_hipblasDspmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const double *alpha,
                                    const double *AP,
                                    const double *x,
                                    int incx,
                                    const double *beta,
                                    double *y,
                                    int incy);

// Like `hipblasDspmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDspmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const double *alpha,
                                       const double *AP,
                                       const double *x,
                                       int64_t incx,
                                       const double *beta,
                                       double *y,
                                       int64_t incy);

// `hipblasSspmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSspmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const float *alpha,
                                           const float *const *AP,
                                           const float *const *x,
                                           int incx,
                                           const float *beta,
                                           float *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasSspmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSspmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const float *alpha,
                                              const float *const *AP,
                                              const float *const *x,
                                              int64_t incx,
                                              const float *beta,
                                              float *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasDspmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDspmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const double *alpha,
                                           const double *const *AP,
                                           const double *const *x,
                                           int incx,
                                           const double *beta,
                                           double *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasDspmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDspmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const double *alpha,
                                              const double *const *AP,
                                              const double *const *x,
                                              int64_t incx,
                                              const double *beta,
                                              double *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasSspmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSspmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const float *alpha,
                                                  const float *AP,
                                                  hipblasStride stride_ap,
                                                  const float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const float *beta,
                                                  float *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasSspmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSspmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const float *alpha,
                                                     const float *AP,
                                                     hipblasStride stride_ap,
                                                     const float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const float *beta,
                                                     float *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasDspmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDspmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const double *alpha,
                                                  const double *AP,
                                                  hipblasStride stride_ap,
                                                  const double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const double *beta,
                                                  double *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasDspmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDspmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const double *alpha,
                                                     const double *AP,
                                                     hipblasStride stride_ap,
                                                     const double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const double *beta,
                                                     double *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `y = alpha * A * x + beta * y` for a Hermitian `A`.
hipblasStatus_t anyroc_hipblasChemv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *A,
                                    int lda,
                                    const hipComplex *x,
                                    int incx,
                                    const hipComplex *beta,
                                    hipComplex *y,
                                    int incy);

// Like `hipblasChemv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChemv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *A,
                                       int64_t lda,
                                       const hipComplex *x,
                                       int64_t incx,
                                       const hipComplex *beta,
                                       hipComplex *y,
                                       int64_t incy);

// `y = alpha * A * x + beta * y` for a Hermitian `A`.
hipblasStatus_t anyroc_hipblasZhemv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    const hipDoubleComplex *beta,
                                    hipDoubleComplex *y,
                                    int incy);

// Like `hipblasZhemv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhemv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       const hipDoubleComplex *beta,
                                       hipDoubleComplex *y,
                                       int64_t incy);

// `hipblasChemv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasChemvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *A,
                                           int lda,
                                           const hipComplex *const *x,
                                           int incx,
                                           const hipComplex *beta,
                                           hipComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasChemvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChemvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              const hipComplex *beta,
                                              hipComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasZhemv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZhemvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           const hipDoubleComplex *beta,
                                           hipDoubleComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasZhemvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhemvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              const hipDoubleComplex *beta,
                                              hipDoubleComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasChemv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasChemvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipComplex *beta,
                                                  hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasChemvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChemvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipComplex *beta,
                                                     hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasZhemv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZhemvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipDoubleComplex *beta,
                                                  hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasZhemvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhemvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipDoubleComplex *beta,
                                                     hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `y = alpha * A * x + beta * y` for a Hermitian band with `k` diagonals on each side.
hipblasStatus_t anyroc_hipblasChbmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    int k,
                                    const hipComplex *alpha,
                                    const hipComplex *A,
                                    int lda,
                                    const hipComplex *x,
                                    int incx,
                                    const hipComplex *beta,
                                    hipComplex *y,
                                    int incy);

// Like `hipblasChbmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChbmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       int64_t k,
                                       const hipComplex *alpha,
                                       const hipComplex *A,
                                       int64_t lda,
                                       const hipComplex *x,
                                       int64_t incx,
                                       const hipComplex *beta,
                                       hipComplex *y,
                                       int64_t incy);

// `y = alpha * A * x + beta * y` for a Hermitian band with `k` diagonals on each side.
hipblasStatus_t anyroc_hipblasZhbmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    int k,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    const hipDoubleComplex *beta,
                                    hipDoubleComplex *y,
                                    int incy);

// Like `hipblasZhbmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhbmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       int64_t k,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       const hipDoubleComplex *beta,
                                       hipDoubleComplex *y,
                                       int64_t incy);

// `hipblasChbmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasChbmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           int k,
                                           const hipComplex *alpha,
                                           const hipComplex *const *A,
                                           int lda,
                                           const hipComplex *const *x,
                                           int incx,
                                           const hipComplex *beta,
                                           hipComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasChbmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChbmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              int64_t k,
                                              const hipComplex *alpha,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              const hipComplex *beta,
                                              hipComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasZhbmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZhbmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           int k,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           const hipDoubleComplex *beta,
                                           hipDoubleComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasZhbmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhbmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              int64_t k,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              const hipDoubleComplex *beta,
                                              hipDoubleComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasChbmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasChbmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  int k,
                                                  const hipComplex *alpha,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipComplex *beta,
                                                  hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasChbmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChbmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     int64_t k,
                                                     const hipComplex *alpha,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipComplex *beta,
                                                     hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasZhbmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZhbmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  int k,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipDoubleComplex *beta,
                                                  hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasZhbmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhbmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     int64_t k,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipDoubleComplex *beta,
                                                     hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `y = alpha * A * x + beta * y` for a Hermitian, packed `A`.
hipblasStatus_t anyroc_hipblasChpmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *AP,
                                    const hipComplex *x,
                                    int incx,
                                    const hipComplex *beta,
                                    hipComplex *y,
                                    int incy);

// Like `hipblasChpmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChpmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *AP,
                                       const hipComplex *x,
                                       int64_t incx,
                                       const hipComplex *beta,
                                       hipComplex *y,
                                       int64_t incy);

// `y = alpha * A * x + beta * y` for a Hermitian, packed `A`.
hipblasStatus_t anyroc_hipblasZhpmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *AP,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    const hipDoubleComplex *beta,
                                    hipDoubleComplex *y,
                                    int incy);

// Like `hipblasZhpmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhpmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *AP,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       const hipDoubleComplex *beta,
                                       hipDoubleComplex *y,
                                       int64_t incy);

// `hipblasChpmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasChpmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *AP,
                                           const hipComplex *const *x,
                                           int incx,
                                           const hipComplex *beta,
                                           hipComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasChpmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChpmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *AP,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              const hipComplex *beta,
                                              hipComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasZhpmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZhpmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *AP,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           const hipDoubleComplex *beta,
                                           hipDoubleComplex *const *y,
                                           int incy,
                                           int batch_count);

// Like `hipblasZhpmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhpmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *AP,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              const hipDoubleComplex *beta,
                                              hipDoubleComplex *const *y,
                                              int64_t incy,
                                              int64_t batch_count);

// `hipblasChpmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasChpmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *AP,
                                                  hipblasStride stride_ap,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipComplex *beta,
                                                  hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasChpmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChpmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *AP,
                                                     hipblasStride stride_ap,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipComplex *beta,
                                                     hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `hipblasZhpmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZhpmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *AP,
                                                  hipblasStride stride_ap,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipDoubleComplex *beta,
                                                  hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count);

// Like `hipblasZhpmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhpmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *AP,
                                                     hipblasStride stride_ap,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipDoubleComplex *beta,
                                                     hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count);

// `x = op(A) * x` for a triangular `A`.
hipblasStatus_t anyroc_hipblasStrmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const float *A,
                                    int lda,
                                    float *x,
                                    int incx);

// Like `hipblasStrmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStrmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const float *A,
                                       int64_t lda,
                                       float *x,
                                       int64_t incx);

// `x = op(A) * x` for a triangular `A`.
hipblasStatus_t anyroc_hipblasDtrmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const double *A,
                                    int lda,
                                    double *x,
                                    int incx);

// Like `hipblasDtrmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtrmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const double *A,
                                       int64_t lda,
                                       double *x,
                                       int64_t incx);

// `x = op(A) * x` for a triangular `A`.
hipblasStatus_t anyroc_hipblasCtrmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const hipComplex *A,
                                    int lda,
                                    hipComplex *x,
                                    int incx);

// Like `hipblasCtrmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtrmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const hipComplex *A,
                                       int64_t lda,
                                       hipComplex *x,
                                       int64_t incx);

// `x = op(A) * x` for a triangular `A`.
hipblasStatus_t anyroc_hipblasZtrmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    hipDoubleComplex *x,
                                    int incx);

// Like `hipblasZtrmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtrmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       hipDoubleComplex *x,
                                       int64_t incx);

// `hipblasStrmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasStrmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const float *const *A,
                                           int lda,
                                           float *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasStrmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStrmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const float *const *A,
                                              int64_t lda,
                                              float *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasDtrmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDtrmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const double *const *A,
                                           int lda,
                                           double *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasDtrmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtrmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const double *const *A,
                                              int64_t lda,
                                              double *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasCtrmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCtrmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const hipComplex *const *A,
                                           int lda,
                                           hipComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasCtrmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtrmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              hipComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasZtrmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZtrmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           hipDoubleComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasZtrmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtrmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              hipDoubleComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasStrmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasStrmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasStrmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStrmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasDtrmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDtrmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasDtrmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtrmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasCtrmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCtrmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasCtrmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtrmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasZtrmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZtrmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasZtrmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtrmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `x = op(A) * x` for a triangular band with `k` diagonals beside the main one.
hipblasStatus_t anyroc_hipblasStbmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    int k,
                                    const float *A,
                                    int lda,
                                    float *x,
                                    int incx);

// Like `hipblasStbmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStbmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       int64_t k,
                                       const float *A,
                                       int64_t lda,
                                       float *x,
                                       int64_t incx);

// `x = op(A) * x` for a triangular band with `k` diagonals beside the main one.
hipblasStatus_t anyroc_hipblasDtbmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    int k,
                                    const double *A,
                                    int lda,
                                    double *x,
                                    int incx);

// Like `hipblasDtbmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtbmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       int64_t k,
                                       const double *A,
                                       int64_t lda,
                                       double *x,
                                       int64_t incx);

// `x = op(A) * x` for a triangular band with `k` diagonals beside the main one.
hipblasStatus_t anyroc_hipblasCtbmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    int k,
                                    const hipComplex *A,
                                    int lda,
                                    hipComplex *x,
                                    int incx);

// Like `hipblasCtbmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtbmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       int64_t k,
                                       const hipComplex *A,
                                       int64_t lda,
                                       hipComplex *x,
                                       int64_t incx);

// `x = op(A) * x` for a triangular band with `k` diagonals beside the main one.
hipblasStatus_t anyroc_hipblasZtbmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    int k,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    hipDoubleComplex *x,
                                    int incx);

// Like `hipblasZtbmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtbmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       int64_t k,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       hipDoubleComplex *x,
                                       int64_t incx);

// `hipblasStbmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasStbmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           int k,
                                           const float *const *A,
                                           int lda,
                                           float *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasStbmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStbmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              int64_t k,
                                              const float *const *A,
                                              int64_t lda,
                                              float *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasDtbmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDtbmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           int k,
                                           const double *const *A,
                                           int lda,
                                           double *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasDtbmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtbmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              int64_t k,
                                              const double *const *A,
                                              int64_t lda,
                                              double *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasCtbmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCtbmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           int k,
                                           const hipComplex *const *A,
                                           int lda,
                                           hipComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasCtbmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtbmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              int64_t k,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              hipComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasZtbmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZtbmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           int k,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           hipDoubleComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasZtbmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtbmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              int64_t k,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              hipDoubleComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasStbmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasStbmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  int k,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasStbmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStbmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     int64_t k,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasDtbmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDtbmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  int k,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasDtbmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtbmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     int64_t k,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasCtbmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCtbmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  int k,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasCtbmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtbmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     int64_t k,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasZtbmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZtbmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  int k,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasZtbmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtbmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     int64_t k,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `x = op(A) * x` for a triangular, packed `A`.
hipblasStatus_t anyroc_hipblasStpmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const float *AP,
                                    float *x,
                                    int incx);

// Like `hipblasStpmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStpmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const float *AP,
                                       float *x,
                                       int64_t incx);

// `x = op(A) * x` for a triangular, packed `A`.
hipblasStatus_t anyroc_hipblasDtpmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const double *AP,
                                    double *x,
                                    int incx);

// Like `hipblasDtpmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtpmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const double *AP,
                                       double *x,
                                       int64_t incx);

// `x = op(A) * x` for a triangular, packed `A`.
hipblasStatus_t anyroc_hipblasCtpmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const hipComplex *AP,
                                    hipComplex *x,
                                    int incx);

// Like `hipblasCtpmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtpmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const hipComplex *AP,
                                       hipComplex *x,
                                       int64_t incx);

// `x = op(A) * x` for a triangular, packed `A`.
hipblasStatus_t anyroc_hipblasZtpmv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const hipDoubleComplex *AP,
                                    hipDoubleComplex *x,
                                    int incx);

// Like `hipblasZtpmv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtpmv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const hipDoubleComplex *AP,
                                       hipDoubleComplex *x,
                                       int64_t incx);

// `hipblasStpmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasStpmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const float *const *AP,
                                           float *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasStpmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStpmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const float *const *AP,
                                              float *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasDtpmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDtpmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const double *const *AP,
                                           double *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasDtpmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtpmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const double *const *AP,
                                              double *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasCtpmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCtpmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const hipComplex *const *AP,
                                           hipComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasCtpmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtpmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const hipComplex *const *AP,
                                              hipComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasZtpmv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZtpmvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const hipDoubleComplex *const *AP,
                                           hipDoubleComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasZtpmvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtpmvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const hipDoubleComplex *const *AP,
                                              hipDoubleComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasStpmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasStpmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const float *AP,
                                                  hipblasStride stride_ap,
                                                  float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasStpmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStpmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const float *AP,
                                                     hipblasStride stride_ap,
                                                     float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasDtpmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDtpmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const double *AP,
                                                  hipblasStride stride_ap,
                                                  double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasDtpmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtpmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const double *AP,
                                                     hipblasStride stride_ap,
                                                     double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasCtpmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCtpmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const hipComplex *AP,
                                                  hipblasStride stride_ap,
                                                  hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasCtpmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtpmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const hipComplex *AP,
                                                     hipblasStride stride_ap,
                                                     hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasZtpmv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZtpmvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const hipDoubleComplex *AP,
                                                  hipblasStride stride_ap,
                                                  hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasZtpmvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtpmvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const hipDoubleComplex *AP,
                                                     hipblasStride stride_ap,
                                                     hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `x = inverse(op(A)) * x` for a triangular `A`.
hipblasStatus_t anyroc_hipblasStrsv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const float *A,
                                    int lda,
                                    float *x,
                                    int incx);

// Like `hipblasStrsv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStrsv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const float *A,
                                       int64_t lda,
                                       float *x,
                                       int64_t incx);

// `x = inverse(op(A)) * x` for a triangular `A`.
hipblasStatus_t anyroc_hipblasDtrsv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const double *A,
                                    int lda,
                                    double *x,
                                    int incx);

// Like `hipblasDtrsv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtrsv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const double *A,
                                       int64_t lda,
                                       double *x,
                                       int64_t incx);

// `x = inverse(op(A)) * x` for a triangular `A`.
hipblasStatus_t anyroc_hipblasCtrsv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const hipComplex *A,
                                    int lda,
                                    hipComplex *x,
                                    int incx);

// Like `hipblasCtrsv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtrsv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const hipComplex *A,
                                       int64_t lda,
                                       hipComplex *x,
                                       int64_t incx);

// `x = inverse(op(A)) * x` for a triangular `A`.
hipblasStatus_t anyroc_hipblasZtrsv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    hipDoubleComplex *x,
                                    int incx);

// Like `hipblasZtrsv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtrsv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       hipDoubleComplex *x,
                                       int64_t incx);

// `hipblasStrsv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasStrsvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const float *const *A,
                                           int lda,
                                           float *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasStrsvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStrsvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const float *const *A,
                                              int64_t lda,
                                              float *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasDtrsv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDtrsvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const double *const *A,
                                           int lda,
                                           double *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasDtrsvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtrsvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const double *const *A,
                                              int64_t lda,
                                              double *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasCtrsv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCtrsvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const hipComplex *const *A,
                                           int lda,
                                           hipComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasCtrsvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtrsvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              hipComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasZtrsv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZtrsvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           hipDoubleComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasZtrsvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtrsvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              hipDoubleComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasStrsv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasStrsvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasStrsvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStrsvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasDtrsv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDtrsvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasDtrsvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtrsvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasCtrsv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCtrsvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasCtrsvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtrsvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasZtrsv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZtrsvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasZtrsvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtrsvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `x = inverse(op(A)) * x` for a triangular band with `k` diagonals beside the main one.
hipblasStatus_t anyroc_hipblasStbsv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    int k,
                                    const float *A,
                                    int lda,
                                    float *x,
                                    int incx);

// Like `hipblasStbsv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStbsv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       int64_t k,
                                       const float *A,
                                       int64_t lda,
                                       float *x,
                                       int64_t incx);

// `x = inverse(op(A)) * x` for a triangular band with `k` diagonals beside the main one.
hipblasStatus_t anyroc_hipblasDtbsv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    int k,
                                    const double *A,
                                    int lda,
                                    double *x,
                                    int incx);

// Like `hipblasDtbsv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtbsv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       int64_t k,
                                       const double *A,
                                       int64_t lda,
                                       double *x,
                                       int64_t incx);

// `x = inverse(op(A)) * x` for a triangular band with `k` diagonals beside the main one.
hipblasStatus_t anyroc_hipblasCtbsv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    int k,
                                    const hipComplex *A,
                                    int lda,
                                    hipComplex *x,
                                    int incx);

// Like `hipblasCtbsv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtbsv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       int64_t k,
                                       const hipComplex *A,
                                       int64_t lda,
                                       hipComplex *x,
                                       int64_t incx);

// `x = inverse(op(A)) * x` for a triangular band with `k` diagonals beside the main one.
hipblasStatus_t anyroc_hipblasZtbsv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    int k,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    hipDoubleComplex *x,
                                    int incx);

// Like `hipblasZtbsv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtbsv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       int64_t k,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       hipDoubleComplex *x,
                                       int64_t incx);

// `hipblasStbsv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasStbsvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           int k,
                                           const float *const *A,
                                           int lda,
                                           float *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasStbsvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStbsvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              int64_t k,
                                              const float *const *A,
                                              int64_t lda,
                                              float *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasDtbsv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDtbsvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           int k,
                                           const double *const *A,
                                           int lda,
                                           double *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasDtbsvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtbsvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              int64_t k,
                                              const double *const *A,
                                              int64_t lda,
                                              double *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasCtbsv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCtbsvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           int k,
                                           const hipComplex *const *A,
                                           int lda,
                                           hipComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasCtbsvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtbsvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              int64_t k,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              hipComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasZtbsv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZtbsvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           int k,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           hipDoubleComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasZtbsvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtbsvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              int64_t k,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              hipDoubleComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasStbsv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasStbsvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  int k,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasStbsvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStbsvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     int64_t k,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasDtbsv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDtbsvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  int k,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasDtbsvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtbsvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     int64_t k,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasCtbsv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCtbsvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  int k,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasCtbsvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtbsvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     int64_t k,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasZtbsv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZtbsvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  int k,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasZtbsvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtbsvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     int64_t k,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `x = inverse(op(A)) * x` for a triangular, packed `A`.
hipblasStatus_t anyroc_hipblasStpsv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const float *AP,
                                    float *x,
                                    int incx);

// Like `hipblasStpsv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStpsv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const float *AP,
                                       float *x,
                                       int64_t incx);

// `x = inverse(op(A)) * x` for a triangular, packed `A`.
hipblasStatus_t anyroc_hipblasDtpsv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const double *AP,
                                    double *x,
                                    int incx);

// Like `hipblasDtpsv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtpsv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const double *AP,
                                       double *x,
                                       int64_t incx);

// `x = inverse(op(A)) * x` for a triangular, packed `A`.
hipblasStatus_t anyroc_hipblasCtpsv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const hipComplex *AP,
                                    hipComplex *x,
                                    int incx);

// Like `hipblasCtpsv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtpsv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const hipComplex *AP,
                                       hipComplex *x,
                                       int64_t incx);

// `x = inverse(op(A)) * x` for a triangular, packed `A`.
hipblasStatus_t anyroc_hipblasZtpsv(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int n,
                                    const hipDoubleComplex *AP,
                                    hipDoubleComplex *x,
                                    int incx);

// Like `hipblasZtpsv`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtpsv_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t n,
                                       const hipDoubleComplex *AP,
                                       hipDoubleComplex *x,
                                       int64_t incx);

// `hipblasStpsv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasStpsvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const float *const *AP,
                                           float *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasStpsvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStpsvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const float *const *AP,
                                              float *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasDtpsv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDtpsvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const double *const *AP,
                                           double *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasDtpsvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtpsvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const double *const *AP,
                                              double *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasCtpsv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCtpsvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const hipComplex *const *AP,
                                           hipComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasCtpsvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtpsvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const hipComplex *const *AP,
                                              hipComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasZtpsv` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZtpsvBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int n,
                                           const hipDoubleComplex *const *AP,
                                           hipDoubleComplex *const *x,
                                           int incx,
                                           int batch_count);

// Like `hipblasZtpsvBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtpsvBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t n,
                                              const hipDoubleComplex *const *AP,
                                              hipDoubleComplex *const *x,
                                              int64_t incx,
                                              int64_t batch_count);

// `hipblasStpsv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasStpsvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const float *AP,
                                                  hipblasStride stride_ap,
                                                  float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasStpsvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStpsvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const float *AP,
                                                     hipblasStride stride_ap,
                                                     float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasDtpsv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDtpsvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const double *AP,
                                                  hipblasStride stride_ap,
                                                  double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasDtpsvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtpsvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const double *AP,
                                                     hipblasStride stride_ap,
                                                     double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasCtpsv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCtpsvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const hipComplex *AP,
                                                  hipblasStride stride_ap,
                                                  hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasCtpsvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtpsvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const hipComplex *AP,
                                                     hipblasStride stride_ap,
                                                     hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `hipblasZtpsv` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZtpsvStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int n,
                                                  const hipDoubleComplex *AP,
                                                  hipblasStride stride_ap,
                                                  hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  int batch_count);

// Like `hipblasZtpsvStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtpsvStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t n,
                                                     const hipDoubleComplex *AP,
                                                     hipblasStride stride_ap,
                                                     hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     int64_t batch_count);

// `A += alpha * x * y^T`.
hipblasStatus_t anyroc_hipblasSger(hipblasHandle_t handle,
                                   int m,
                                   int n,
                                   const float *alpha,
                                   const float *x,
                                   int incx,
                                   const float *y,
                                   int incy,
                                   float *A,
                                   int lda);

// Like `hipblasSger`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSger_64(hipblasHandle_t handle,
                                      int64_t m,
                                      int64_t n,
                                      const float *alpha,
                                      const float *x,
                                      int64_t incx,
                                      const float *y,
                                      int64_t incy,
                                      float *A,
                                      int64_t lda);

// `A += alpha * x * y^T`.
hipblasStatus_t anyroc_hipblasDger(hipblasHandle_t handle,
                                   int m,
                                   int n,
                                   const double *alpha,
                                   const double *x,
                                   int incx,
                                   const double *y,
                                   int incy,
                                   double *A,
                                   int lda);

// Like `hipblasDger`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDger_64(hipblasHandle_t handle,
                                      int64_t m,
                                      int64_t n,
                                      const double *alpha,
                                      const double *x,
                                      int64_t incx,
                                      const double *y,
                                      int64_t incy,
                                      double *A,
                                      int64_t lda);

// `hipblasSger` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSgerBatched(hipblasHandle_t handle,
                                          int m,
                                          int n,
                                          const float *alpha,
                                          const float *const *x,
                                          int incx,
                                          const float *const *y,
                                          int incy,
                                          float *const *A,
                                          int lda,
                                          int batch_count);

// Like `hipblasSgerBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgerBatched_64(hipblasHandle_t handle,
                                             int64_t m,
                                             int64_t n,
                                             const float *alpha,
                                             const float *const *x,
                                             int64_t incx,
                                             const float *const *y,
                                             int64_t incy,
                                             float *const *A,
                                             int64_t lda,
                                             int64_t batch_count);

// `hipblasDger` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDgerBatched(hipblasHandle_t handle,
                                          int m,
                                          int n,
                                          const double *alpha,
                                          const double *const *x,
                                          int incx,
                                          const double *const *y,
                                          int incy,
                                          double *const *A,
                                          int lda,
                                          int batch_count);

// Like `hipblasDgerBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgerBatched_64(hipblasHandle_t handle,
                                             int64_t m,
                                             int64_t n,
                                             const double *alpha,
                                             const double *const *x,
                                             int64_t incx,
                                             const double *const *y,
                                             int64_t incy,
                                             double *const *A,
                                             int64_t lda,
                                             int64_t batch_count);

// `hipblasSger` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSgerStridedBatched(hipblasHandle_t handle,
                                                 int m,
                                                 int n,
                                                 const float *alpha,
                                                 const float *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 const float *y,
                                                 int incy,
                                                 hipblasStride stride_y,
                                                 float *A,
                                                 int lda,
                                                 hipblasStride stride_a,
                                                 int batch_count);

// Like `hipblasSgerStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgerStridedBatched_64(hipblasHandle_t handle,
                                                    int64_t m,
                                                    int64_t n,
                                                    const float *alpha,
                                                    const float *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    const float *y,
                                                    int64_t incy,
                                                    hipblasStride stride_y,
                                                    float *A,
                                                    int64_t lda,
                                                    hipblasStride stride_a,
                                                    int64_t batch_count);

// `hipblasDger` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDgerStridedBatched(hipblasHandle_t handle,
                                                 int m,
                                                 int n,
                                                 const double *alpha,
                                                 const double *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 const double *y,
                                                 int incy,
                                                 hipblasStride stride_y,
                                                 double *A,
                                                 int lda,
                                                 hipblasStride stride_a,
                                                 int batch_count);

// Like `hipblasDgerStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgerStridedBatched_64(hipblasHandle_t handle,
                                                    int64_t m,
                                                    int64_t n,
                                                    const double *alpha,
                                                    const double *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    const double *y,
                                                    int64_t incy,
                                                    hipblasStride stride_y,
                                                    double *A,
                                                    int64_t lda,
                                                    hipblasStride stride_a,
                                                    int64_t batch_count);

// `A += alpha * x * y^T`.
hipblasStatus_t anyroc_hipblasCgeru(hipblasHandle_t handle,
                                    int m,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *x,
                                    int incx,
                                    const hipComplex *y,
                                    int incy,
                                    hipComplex *A,
                                    int lda);

// Like `hipblasCgeru`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgeru_64(hipblasHandle_t handle,
                                       int64_t m,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *x,
                                       int64_t incx,
                                       const hipComplex *y,
                                       int64_t incy,
                                       hipComplex *A,
                                       int64_t lda);

// `A += alpha * x * y^T`.
hipblasStatus_t anyroc_hipblasZgeru(hipblasHandle_t handle,
                                    int m,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    const hipDoubleComplex *y,
                                    int incy,
                                    hipDoubleComplex *A,
                                    int lda);

// Like `hipblasZgeru`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgeru_64(hipblasHandle_t handle,
                                       int64_t m,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       const hipDoubleComplex *y,
                                       int64_t incy,
                                       hipDoubleComplex *A,
                                       int64_t lda);

// `hipblasCgeru` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCgeruBatched(hipblasHandle_t handle,
                                           int m,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *x,
                                           int incx,
                                           const hipComplex *const *y,
                                           int incy,
                                           hipComplex *const *A,
                                           int lda,
                                           int batch_count);

// Like `hipblasCgeruBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgeruBatched_64(hipblasHandle_t handle,
                                              int64_t m,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              const hipComplex *const *y,
                                              int64_t incy,
                                              hipComplex *const *A,
                                              int64_t lda,
                                              int64_t batch_count);

// `hipblasZgeru` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZgeruBatched(hipblasHandle_t handle,
                                           int m,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           const hipDoubleComplex *const *y,
                                           int incy,
                                           hipDoubleComplex *const *A,
                                           int lda,
                                           int batch_count);

// Like `hipblasZgeruBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgeruBatched_64(hipblasHandle_t handle,
                                              int64_t m,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              const hipDoubleComplex *const *y,
                                              int64_t incy,
                                              hipDoubleComplex *const *A,
                                              int64_t lda,
                                              int64_t batch_count);

// `hipblasCgeru` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCgeruStridedBatched(hipblasHandle_t handle,
                                                  int m,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  int batch_count);

// Like `hipblasCgeruStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgeruStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     int64_t batch_count);

// `hipblasZgeru` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZgeruStridedBatched(hipblasHandle_t handle,
                                                  int m,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  int batch_count);

// Like `hipblasZgeruStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgeruStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     int64_t batch_count);

// `A += alpha * x * y^H`.
hipblasStatus_t anyroc_hipblasCgerc(hipblasHandle_t handle,
                                    int m,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *x,
                                    int incx,
                                    const hipComplex *y,
                                    int incy,
                                    hipComplex *A,
                                    int lda);

// Like `hipblasCgerc`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgerc_64(hipblasHandle_t handle,
                                       int64_t m,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *x,
                                       int64_t incx,
                                       const hipComplex *y,
                                       int64_t incy,
                                       hipComplex *A,
                                       int64_t lda);

// `A += alpha * x * y^H`.
hipblasStatus_t anyroc_hipblasZgerc(hipblasHandle_t handle,
                                    int m,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    const hipDoubleComplex *y,
                                    int incy,
                                    hipDoubleComplex *A,
                                    int lda);

// Like `hipblasZgerc`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgerc_64(hipblasHandle_t handle,
                                       int64_t m,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       const hipDoubleComplex *y,
                                       int64_t incy,
                                       hipDoubleComplex *A,
                                       int64_t lda);

// `hipblasCgerc` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCgercBatched(hipblasHandle_t handle,
                                           int m,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *x,
                                           int incx,
                                           const hipComplex *const *y,
                                           int incy,
                                           hipComplex *const *A,
                                           int lda,
                                           int batch_count);

// Like `hipblasCgercBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgercBatched_64(hipblasHandle_t handle,
                                              int64_t m,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              const hipComplex *const *y,
                                              int64_t incy,
                                              hipComplex *const *A,
                                              int64_t lda,
                                              int64_t batch_count);

// `hipblasZgerc` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZgercBatched(hipblasHandle_t handle,
                                           int m,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           const hipDoubleComplex *const *y,
                                           int incy,
                                           hipDoubleComplex *const *A,
                                           int lda,
                                           int batch_count);

// Like `hipblasZgercBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgercBatched_64(hipblasHandle_t handle,
                                              int64_t m,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              const hipDoubleComplex *const *y,
                                              int64_t incy,
                                              hipDoubleComplex *const *A,
                                              int64_t lda,
                                              int64_t batch_count);

// `hipblasCgerc` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCgercStridedBatched(hipblasHandle_t handle,
                                                  int m,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  int batch_count);

// Like `hipblasCgercStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgercStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     int64_t batch_count);

// `hipblasZgerc` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZgercStridedBatched(hipblasHandle_t handle,
                                                  int m,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  int batch_count);

// Like `hipblasZgercStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgercStridedBatched_64(hipblasHandle_t handle,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     int64_t batch_count);

// `A += alpha * x * x^T` on one triangle.
hipblasStatus_t anyroc_hipblasSsyr(hipblasHandle_t handle,
                                   hipblasFillMode_t uplo,
                                   int n,
                                   const float *alpha,
                                   const float *x,
                                   int incx,
                                   float *A,
                                   int lda);

// Like `hipblasSsyr`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyr_64(hipblasHandle_t handle,
                                      hipblasFillMode_t uplo,
                                      int64_t n,
                                      const float *alpha,
                                      const float *x,
                                      int64_t incx,
                                      float *A,
                                      int64_t lda);

// `A += alpha * x * x^T` on one triangle.
hipblasStatus_t anyroc_hipblasDsyr(hipblasHandle_t handle,
                                   hipblasFillMode_t uplo,
                                   int n,
                                   const double *alpha,
                                   const double *x,
                                   int incx,
                                   double *A,
                                   int lda);

// Like `hipblasDsyr`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyr_64(hipblasHandle_t handle,
                                      hipblasFillMode_t uplo,
                                      int64_t n,
                                      const double *alpha,
                                      const double *x,
                                      int64_t incx,
                                      double *A,
                                      int64_t lda);

// `A += alpha * x * x^T` on one triangle.
hipblasStatus_t anyroc_hipblasCsyr(hipblasHandle_t handle,
                                   hipblasFillMode_t uplo,
                                   int n,
                                   const hipComplex *alpha,
                                   const hipComplex *x,
                                   int incx,
                                   hipComplex *A,
                                   int lda);

// Like `hipblasCsyr`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyr_64(hipblasHandle_t handle,
                                      hipblasFillMode_t uplo,
                                      int64_t n,
                                      const hipComplex *alpha,
                                      const hipComplex *x,
                                      int64_t incx,
                                      hipComplex *A,
                                      int64_t lda);

// `A += alpha * x * x^T` on one triangle.
hipblasStatus_t anyroc_hipblasZsyr(hipblasHandle_t handle,
                                   hipblasFillMode_t uplo,
                                   int n,
                                   const hipDoubleComplex *alpha,
                                   const hipDoubleComplex *x,
                                   int incx,
                                   hipDoubleComplex *A,
                                   int lda);

// Like `hipblasZsyr`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyr_64(hipblasHandle_t handle,
                                      hipblasFillMode_t uplo,
                                      int64_t n,
                                      const hipDoubleComplex *alpha,
                                      const hipDoubleComplex *x,
                                      int64_t incx,
                                      hipDoubleComplex *A,
                                      int64_t lda);

// `hipblasSsyr` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSsyrBatched(hipblasHandle_t handle,
                                          hipblasFillMode_t uplo,
                                          int n,
                                          const float *alpha,
                                          const float *const *x,
                                          int incx,
                                          float *const *A,
                                          int lda,
                                          int batch_count);

// Like `hipblasSsyrBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyrBatched_64(hipblasHandle_t handle,
                                             hipblasFillMode_t uplo,
                                             int64_t n,
                                             const float *alpha,
                                             const float *const *x,
                                             int64_t incx,
                                             float *const *A,
                                             int64_t lda,
                                             int64_t batch_count);

// `hipblasDsyr` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDsyrBatched(hipblasHandle_t handle,
                                          hipblasFillMode_t uplo,
                                          int n,
                                          const double *alpha,
                                          const double *const *x,
                                          int incx,
                                          double *const *A,
                                          int lda,
                                          int batch_count);

// Like `hipblasDsyrBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyrBatched_64(hipblasHandle_t handle,
                                             hipblasFillMode_t uplo,
                                             int64_t n,
                                             const double *alpha,
                                             const double *const *x,
                                             int64_t incx,
                                             double *const *A,
                                             int64_t lda,
                                             int64_t batch_count);

// `hipblasCsyr` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCsyrBatched(hipblasHandle_t handle,
                                          hipblasFillMode_t uplo,
                                          int n,
                                          const hipComplex *alpha,
                                          const hipComplex *const *x,
                                          int incx,
                                          hipComplex *const *A,
                                          int lda,
                                          int batch_count);

// Like `hipblasCsyrBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyrBatched_64(hipblasHandle_t handle,
                                             hipblasFillMode_t uplo,
                                             int64_t n,
                                             const hipComplex *alpha,
                                             const hipComplex *const *x,
                                             int64_t incx,
                                             hipComplex *const *A,
                                             int64_t lda,
                                             int64_t batch_count);

// `hipblasZsyr` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZsyrBatched(hipblasHandle_t handle,
                                          hipblasFillMode_t uplo,
                                          int n,
                                          const hipDoubleComplex *alpha,
                                          const hipDoubleComplex *const *x,
                                          int incx,
                                          hipDoubleComplex *const *A,
                                          int lda,
                                          int batch_count);

// Like `hipblasZsyrBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyrBatched_64(hipblasHandle_t handle,
                                             hipblasFillMode_t uplo,
                                             int64_t n,
                                             const hipDoubleComplex *alpha,
                                             const hipDoubleComplex *const *x,
                                             int64_t incx,
                                             hipDoubleComplex *const *A,
                                             int64_t lda,
                                             int64_t batch_count);

// `hipblasSsyr` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSsyrStridedBatched(hipblasHandle_t handle,
                                                 hipblasFillMode_t uplo,
                                                 int n,
                                                 const float *alpha,
                                                 const float *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 float *A,
                                                 int lda,
                                                 hipblasStride stride_a,
                                                 int batch_count);

// Like `hipblasSsyrStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyrStridedBatched_64(hipblasHandle_t handle,
                                                    hipblasFillMode_t uplo,
                                                    int64_t n,
                                                    const float *alpha,
                                                    const float *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    float *A,
                                                    int64_t lda,
                                                    hipblasStride stride_a,
                                                    int64_t batch_count);

// `hipblasDsyr` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDsyrStridedBatched(hipblasHandle_t handle,
                                                 hipblasFillMode_t uplo,
                                                 int n,
                                                 const double *alpha,
                                                 const double *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 double *A,
                                                 int lda,
                                                 hipblasStride stride_a,
                                                 int batch_count);

// Like `hipblasDsyrStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyrStridedBatched_64(hipblasHandle_t handle,
                                                    hipblasFillMode_t uplo,
                                                    int64_t n,
                                                    const double *alpha,
                                                    const double *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    double *A,
                                                    int64_t lda,
                                                    hipblasStride stride_a,
                                                    int64_t batch_count);

// `hipblasCsyr` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCsyrStridedBatched(hipblasHandle_t handle,
                                                 hipblasFillMode_t uplo,
                                                 int n,
                                                 const hipComplex *alpha,
                                                 const hipComplex *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 hipComplex *A,
                                                 int lda,
                                                 hipblasStride stride_a,
                                                 int batch_count);

// Like `hipblasCsyrStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyrStridedBatched_64(hipblasHandle_t handle,
                                                    hipblasFillMode_t uplo,
                                                    int64_t n,
                                                    const hipComplex *alpha,
                                                    const hipComplex *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    hipComplex *A,
                                                    int64_t lda,
                                                    hipblasStride stride_a,
                                                    int64_t batch_count);

// `hipblasZsyr` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZsyrStridedBatched(hipblasHandle_t handle,
                                                 hipblasFillMode_t uplo,
                                                 int n,
                                                 const hipDoubleComplex *alpha,
                                                 const hipDoubleComplex *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 hipDoubleComplex *A,
                                                 int lda,
                                                 hipblasStride stride_a,
                                                 int batch_count);

// Like `hipblasZsyrStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyrStridedBatched_64(hipblasHandle_t handle,
                                                    hipblasFillMode_t uplo,
                                                    int64_t n,
                                                    const hipDoubleComplex *alpha,
                                                    const hipDoubleComplex *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    hipDoubleComplex *A,
                                                    int64_t lda,
                                                    hipblasStride stride_a,
                                                    int64_t batch_count);

// `A += alpha * x * x^T` on a packed triangle.
hipblasStatus_t anyroc_hipblasSspr(hipblasHandle_t handle,
                                   hipblasFillMode_t uplo,
                                   int n,
                                   const float *alpha,
                                   const float *x,
                                   int incx,
                                   float *AP);

// Like `hipblasSspr`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSspr_64(hipblasHandle_t handle,
                                      hipblasFillMode_t uplo,
                                      int64_t n,
                                      const float *alpha,
                                      const float *x,
                                      int64_t incx,
                                      float *AP);

// `A += alpha * x * x^T` on a packed triangle.
hipblasStatus_t anyroc_hipblasDspr(hipblasHandle_t handle,
                                   hipblasFillMode_t uplo,
                                   int n,
                                   const double *alpha,
                                   const double *x,
                                   int incx,
                                   double *AP);

// Like `hipblasDspr`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDspr_64(hipblasHandle_t handle,
                                      hipblasFillMode_t uplo,
                                      int64_t n,
                                      const double *alpha,
                                      const double *x,
                                      int64_t incx,
                                      double *AP);

// `A += alpha * x * x^T` on a packed triangle.
hipblasStatus_t anyroc_hipblasCspr(hipblasHandle_t handle,
                                   hipblasFillMode_t uplo,
                                   int n,
                                   const hipComplex *alpha,
                                   const hipComplex *x,
                                   int incx,
                                   hipComplex *AP);

// Like `hipblasCspr`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCspr_64(hipblasHandle_t handle,
                                      hipblasFillMode_t uplo,
                                      int64_t n,
                                      const hipComplex *alpha,
                                      const hipComplex *x,
                                      int64_t incx,
                                      hipComplex *AP);

// `A += alpha * x * x^T` on a packed triangle.
hipblasStatus_t anyroc_hipblasZspr(hipblasHandle_t handle,
                                   hipblasFillMode_t uplo,
                                   int n,
                                   const hipDoubleComplex *alpha,
                                   const hipDoubleComplex *x,
                                   int incx,
                                   hipDoubleComplex *AP);

// Like `hipblasZspr`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZspr_64(hipblasHandle_t handle,
                                      hipblasFillMode_t uplo,
                                      int64_t n,
                                      const hipDoubleComplex *alpha,
                                      const hipDoubleComplex *x,
                                      int64_t incx,
                                      hipDoubleComplex *AP);

// `hipblasSspr` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSsprBatched(hipblasHandle_t handle,
                                          hipblasFillMode_t uplo,
                                          int n,
                                          const float *alpha,
                                          const float *const *x,
                                          int incx,
                                          float *const *AP,
                                          int batch_count);

// Like `hipblasSsprBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsprBatched_64(hipblasHandle_t handle,
                                             hipblasFillMode_t uplo,
                                             int64_t n,
                                             const float *alpha,
                                             const float *const *x,
                                             int64_t incx,
                                             float *const *AP,
                                             int64_t batch_count);

// `hipblasDspr` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDsprBatched(hipblasHandle_t handle,
                                          hipblasFillMode_t uplo,
                                          int n,
                                          const double *alpha,
                                          const double *const *x,
                                          int incx,
                                          double *const *AP,
                                          int batch_count);

// Like `hipblasDsprBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsprBatched_64(hipblasHandle_t handle,
                                             hipblasFillMode_t uplo,
                                             int64_t n,
                                             const double *alpha,
                                             const double *const *x,
                                             int64_t incx,
                                             double *const *AP,
                                             int64_t batch_count);

// `hipblasCspr` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCsprBatched(hipblasHandle_t handle,
                                          hipblasFillMode_t uplo,
                                          int n,
                                          const hipComplex *alpha,
                                          const hipComplex *const *x,
                                          int incx,
                                          hipComplex *const *AP,
                                          int batch_count);

// Like `hipblasCsprBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsprBatched_64(hipblasHandle_t handle,
                                             hipblasFillMode_t uplo,
                                             int64_t n,
                                             const hipComplex *alpha,
                                             const hipComplex *const *x,
                                             int64_t incx,
                                             hipComplex *const *AP,
                                             int64_t batch_count);

// `hipblasZspr` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZsprBatched(hipblasHandle_t handle,
                                          hipblasFillMode_t uplo,
                                          int n,
                                          const hipDoubleComplex *alpha,
                                          const hipDoubleComplex *const *x,
                                          int incx,
                                          hipDoubleComplex *const *AP,
                                          int batch_count);

// Like `hipblasZsprBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsprBatched_64(hipblasHandle_t handle,
                                             hipblasFillMode_t uplo,
                                             int64_t n,
                                             const hipDoubleComplex *alpha,
                                             const hipDoubleComplex *const *x,
                                             int64_t incx,
                                             hipDoubleComplex *const *AP,
                                             int64_t batch_count);

// `hipblasSspr` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSsprStridedBatched(hipblasHandle_t handle,
                                                 hipblasFillMode_t uplo,
                                                 int n,
                                                 const float *alpha,
                                                 const float *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 float *AP,
                                                 hipblasStride stride_ap,
                                                 int batch_count);

// Like `hipblasSsprStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsprStridedBatched_64(hipblasHandle_t handle,
                                                    hipblasFillMode_t uplo,
                                                    int64_t n,
                                                    const float *alpha,
                                                    const float *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    float *AP,
                                                    hipblasStride stride_ap,
                                                    int64_t batch_count);

// `hipblasDspr` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDsprStridedBatched(hipblasHandle_t handle,
                                                 hipblasFillMode_t uplo,
                                                 int n,
                                                 const double *alpha,
                                                 const double *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 double *AP,
                                                 hipblasStride stride_ap,
                                                 int batch_count);

// Like `hipblasDsprStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsprStridedBatched_64(hipblasHandle_t handle,
                                                    hipblasFillMode_t uplo,
                                                    int64_t n,
                                                    const double *alpha,
                                                    const double *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    double *AP,
                                                    hipblasStride stride_ap,
                                                    int64_t batch_count);

// `hipblasCspr` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCsprStridedBatched(hipblasHandle_t handle,
                                                 hipblasFillMode_t uplo,
                                                 int n,
                                                 const hipComplex *alpha,
                                                 const hipComplex *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 hipComplex *AP,
                                                 hipblasStride stride_ap,
                                                 int batch_count);

// Like `hipblasCsprStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsprStridedBatched_64(hipblasHandle_t handle,
                                                    hipblasFillMode_t uplo,
                                                    int64_t n,
                                                    const hipComplex *alpha,
                                                    const hipComplex *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    hipComplex *AP,
                                                    hipblasStride stride_ap,
                                                    int64_t batch_count);

// `hipblasZspr` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZsprStridedBatched(hipblasHandle_t handle,
                                                 hipblasFillMode_t uplo,
                                                 int n,
                                                 const hipDoubleComplex *alpha,
                                                 const hipDoubleComplex *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 hipDoubleComplex *AP,
                                                 hipblasStride stride_ap,
                                                 int batch_count);

// Like `hipblasZsprStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsprStridedBatched_64(hipblasHandle_t handle,
                                                    hipblasFillMode_t uplo,
                                                    int64_t n,
                                                    const hipDoubleComplex *alpha,
                                                    const hipDoubleComplex *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    hipDoubleComplex *AP,
                                                    hipblasStride stride_ap,
                                                    int64_t batch_count);

// `A += alpha * x * x^H` on one triangle.
hipblasStatus_t anyroc_hipblasCher(hipblasHandle_t handle,
                                   hipblasFillMode_t uplo,
                                   int n,
                                   const float *alpha,
                                   const hipComplex *x,
                                   int incx,
                                   hipComplex *A,
                                   int lda);

// Like `hipblasCher`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCher_64(hipblasHandle_t handle,
                                      hipblasFillMode_t uplo,
                                      int64_t n,
                                      const float *alpha,
                                      const hipComplex *x,
                                      int64_t incx,
                                      hipComplex *A,
                                      int64_t lda);

// `A += alpha * x * x^H` on one triangle.
hipblasStatus_t anyroc_hipblasZher(hipblasHandle_t handle,
                                   hipblasFillMode_t uplo,
                                   int n,
                                   const double *alpha,
                                   const hipDoubleComplex *x,
                                   int incx,
                                   hipDoubleComplex *A,
                                   int lda);

// Like `hipblasZher`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZher_64(hipblasHandle_t handle,
                                      hipblasFillMode_t uplo,
                                      int64_t n,
                                      const double *alpha,
                                      const hipDoubleComplex *x,
                                      int64_t incx,
                                      hipDoubleComplex *A,
                                      int64_t lda);

// `hipblasCher` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCherBatched(hipblasHandle_t handle,
                                          hipblasFillMode_t uplo,
                                          int n,
                                          const float *alpha,
                                          const hipComplex *const *x,
                                          int incx,
                                          hipComplex *const *A,
                                          int lda,
                                          int batch_count);

// Like `hipblasCherBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCherBatched_64(hipblasHandle_t handle,
                                             hipblasFillMode_t uplo,
                                             int64_t n,
                                             const float *alpha,
                                             const hipComplex *const *x,
                                             int64_t incx,
                                             hipComplex *const *A,
                                             int64_t lda,
                                             int64_t batch_count);

// `hipblasZher` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZherBatched(hipblasHandle_t handle,
                                          hipblasFillMode_t uplo,
                                          int n,
                                          const double *alpha,
                                          const hipDoubleComplex *const *x,
                                          int incx,
                                          hipDoubleComplex *const *A,
                                          int lda,
                                          int batch_count);

// Like `hipblasZherBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZherBatched_64(hipblasHandle_t handle,
                                             hipblasFillMode_t uplo,
                                             int64_t n,
                                             const double *alpha,
                                             const hipDoubleComplex *const *x,
                                             int64_t incx,
                                             hipDoubleComplex *const *A,
                                             int64_t lda,
                                             int64_t batch_count);

// `hipblasCher` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCherStridedBatched(hipblasHandle_t handle,
                                                 hipblasFillMode_t uplo,
                                                 int n,
                                                 const float *alpha,
                                                 const hipComplex *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 hipComplex *A,
                                                 int lda,
                                                 hipblasStride stride_a,
                                                 int batch_count);

// Like `hipblasCherStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCherStridedBatched_64(hipblasHandle_t handle,
                                                    hipblasFillMode_t uplo,
                                                    int64_t n,
                                                    const float *alpha,
                                                    const hipComplex *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    hipComplex *A,
                                                    int64_t lda,
                                                    hipblasStride stride_a,
                                                    int64_t batch_count);

// `hipblasZher` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZherStridedBatched(hipblasHandle_t handle,
                                                 hipblasFillMode_t uplo,
                                                 int n,
                                                 const double *alpha,
                                                 const hipDoubleComplex *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 hipDoubleComplex *A,
                                                 int lda,
                                                 hipblasStride stride_a,
                                                 int batch_count);

// Like `hipblasZherStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZherStridedBatched_64(hipblasHandle_t handle,
                                                    hipblasFillMode_t uplo,
                                                    int64_t n,
                                                    const double *alpha,
                                                    const hipDoubleComplex *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    hipDoubleComplex *A,
                                                    int64_t lda,
                                                    hipblasStride stride_a,
                                                    int64_t batch_count);

// `A += alpha * x * x^H` on a packed triangle.
hipblasStatus_t anyroc_hipblasChpr(hipblasHandle_t handle,
                                   hipblasFillMode_t uplo,
                                   int n,
                                   const float *alpha,
                                   const hipComplex *x,
                                   int incx,
                                   hipComplex *AP);

// Like `hipblasChpr`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChpr_64(hipblasHandle_t handle,
                                      hipblasFillMode_t uplo,
                                      int64_t n,
                                      const float *alpha,
                                      const hipComplex *x,
                                      int64_t incx,
                                      hipComplex *AP);

// `A += alpha * x * x^H` on a packed triangle.
hipblasStatus_t anyroc_hipblasZhpr(hipblasHandle_t handle,
                                   hipblasFillMode_t uplo,
                                   int n,
                                   const double *alpha,
                                   const hipDoubleComplex *x,
                                   int incx,
                                   hipDoubleComplex *AP);

// Like `hipblasZhpr`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhpr_64(hipblasHandle_t handle,
                                      hipblasFillMode_t uplo,
                                      int64_t n,
                                      const double *alpha,
                                      const hipDoubleComplex *x,
                                      int64_t incx,
                                      hipDoubleComplex *AP);

// `hipblasChpr` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasChprBatched(hipblasHandle_t handle,
                                          hipblasFillMode_t uplo,
                                          int n,
                                          const float *alpha,
                                          const hipComplex *const *x,
                                          int incx,
                                          hipComplex *const *AP,
                                          int batch_count);

// Like `hipblasChprBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChprBatched_64(hipblasHandle_t handle,
                                             hipblasFillMode_t uplo,
                                             int64_t n,
                                             const float *alpha,
                                             const hipComplex *const *x,
                                             int64_t incx,
                                             hipComplex *const *AP,
                                             int64_t batch_count);

// `hipblasZhpr` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZhprBatched(hipblasHandle_t handle,
                                          hipblasFillMode_t uplo,
                                          int n,
                                          const double *alpha,
                                          const hipDoubleComplex *const *x,
                                          int incx,
                                          hipDoubleComplex *const *AP,
                                          int batch_count);

// Like `hipblasZhprBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhprBatched_64(hipblasHandle_t handle,
                                             hipblasFillMode_t uplo,
                                             int64_t n,
                                             const double *alpha,
                                             const hipDoubleComplex *const *x,
                                             int64_t incx,
                                             hipDoubleComplex *const *AP,
                                             int64_t batch_count);

// `hipblasChpr` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasChprStridedBatched(hipblasHandle_t handle,
                                                 hipblasFillMode_t uplo,
                                                 int n,
                                                 const float *alpha,
                                                 const hipComplex *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 hipComplex *AP,
                                                 hipblasStride stride_ap,
                                                 int batch_count);

// Like `hipblasChprStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChprStridedBatched_64(hipblasHandle_t handle,
                                                    hipblasFillMode_t uplo,
                                                    int64_t n,
                                                    const float *alpha,
                                                    const hipComplex *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    hipComplex *AP,
                                                    hipblasStride stride_ap,
                                                    int64_t batch_count);

// `hipblasZhpr` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZhprStridedBatched(hipblasHandle_t handle,
                                                 hipblasFillMode_t uplo,
                                                 int n,
                                                 const double *alpha,
                                                 const hipDoubleComplex *x,
                                                 int incx,
                                                 hipblasStride stride_x,
                                                 hipDoubleComplex *AP,
                                                 hipblasStride stride_ap,
                                                 int batch_count);

// Like `hipblasZhprStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhprStridedBatched_64(hipblasHandle_t handle,
                                                    hipblasFillMode_t uplo,
                                                    int64_t n,
                                                    const double *alpha,
                                                    const hipDoubleComplex *x,
                                                    int64_t incx,
                                                    hipblasStride stride_x,
                                                    hipDoubleComplex *AP,
                                                    hipblasStride stride_ap,
                                                    int64_t batch_count);

// `A += alpha * x * y^T + alpha * y * x^T` on one triangle.
hipblasStatus_t anyroc_hipblasSsyr2(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const float *alpha,
                                    const float *x,
                                    int incx,
                                    const float *y,
                                    int incy,
                                    float *A,
                                    int lda);

// Like `hipblasSsyr2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyr2_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const float *alpha,
                                       const float *x,
                                       int64_t incx,
                                       const float *y,
                                       int64_t incy,
                                       float *A,
                                       int64_t lda);

// `A += alpha * x * y^T + alpha * y * x^T` on one triangle.
hipblasStatus_t anyroc_hipblasDsyr2(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const double *alpha,
                                    const double *x,
                                    int incx,
                                    const double *y,
                                    int incy,
                                    double *A,
                                    int lda);

// Like `hipblasDsyr2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyr2_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const double *alpha,
                                       const double *x,
                                       int64_t incx,
                                       const double *y,
                                       int64_t incy,
                                       double *A,
                                       int64_t lda);

// `A += alpha * x * y^T + alpha * y * x^T` on one triangle.
hipblasStatus_t anyroc_hipblasCsyr2(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *x,
                                    int incx,
                                    const hipComplex *y,
                                    int incy,
                                    hipComplex *A,
                                    int lda);

// Like `hipblasCsyr2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyr2_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *x,
                                       int64_t incx,
                                       const hipComplex *y,
                                       int64_t incy,
                                       hipComplex *A,
                                       int64_t lda);

// `A += alpha * x * y^T + alpha * y * x^T` on one triangle.
hipblasStatus_t anyroc_hipblasZsyr2(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    const hipDoubleComplex *y,
                                    int incy,
                                    hipDoubleComplex *A,
                                    int lda);

// Like `hipblasZsyr2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyr2_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       const hipDoubleComplex *y,
                                       int64_t incy,
                                       hipDoubleComplex *A,
                                       int64_t lda);

// `hipblasSsyr2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSsyr2Batched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const float *alpha,
                                           const float *const *x,
                                           int incx,
                                           const float *const *y,
                                           int incy,
                                           float *const *A,
                                           int lda,
                                           int batch_count);

// Like `hipblasSsyr2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyr2Batched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const float *alpha,
                                              const float *const *x,
                                              int64_t incx,
                                              const float *const *y,
                                              int64_t incy,
                                              float *const *A,
                                              int64_t lda,
                                              int64_t batch_count);

// `hipblasDsyr2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDsyr2Batched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const double *alpha,
                                           const double *const *x,
                                           int incx,
                                           const double *const *y,
                                           int incy,
                                           double *const *A,
                                           int lda,
                                           int batch_count);

// Like `hipblasDsyr2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyr2Batched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const double *alpha,
                                              const double *const *x,
                                              int64_t incx,
                                              const double *const *y,
                                              int64_t incy,
                                              double *const *A,
                                              int64_t lda,
                                              int64_t batch_count);

// `hipblasCsyr2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCsyr2Batched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *x,
                                           int incx,
                                           const hipComplex *const *y,
                                           int incy,
                                           hipComplex *const *A,
                                           int lda,
                                           int batch_count);

// Like `hipblasCsyr2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyr2Batched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              const hipComplex *const *y,
                                              int64_t incy,
                                              hipComplex *const *A,
                                              int64_t lda,
                                              int64_t batch_count);

// `hipblasZsyr2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZsyr2Batched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           const hipDoubleComplex *const *y,
                                           int incy,
                                           hipDoubleComplex *const *A,
                                           int lda,
                                           int batch_count);

// Like `hipblasZsyr2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyr2Batched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              const hipDoubleComplex *const *y,
                                              int64_t incy,
                                              hipDoubleComplex *const *A,
                                              int64_t lda,
                                              int64_t batch_count);

// `hipblasSsyr2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSsyr2StridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const float *alpha,
                                                  const float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const float *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  int batch_count);

// Like `hipblasSsyr2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyr2StridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const float *alpha,
                                                     const float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const float *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     int64_t batch_count);

// `hipblasDsyr2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDsyr2StridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const double *alpha,
                                                  const double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const double *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  int batch_count);

// Like `hipblasDsyr2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyr2StridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const double *alpha,
                                                     const double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const double *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     int64_t batch_count);

// `hipblasCsyr2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCsyr2StridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  int batch_count);

// Like `hipblasCsyr2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyr2StridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     int64_t batch_count);

// `hipblasZsyr2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZsyr2StridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  int batch_count);

// Like `hipblasZsyr2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyr2StridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     int64_t batch_count);

// `A += alpha * x * y^T + alpha * y * x^T` on a packed triangle.
hipblasStatus_t anyroc_hipblasSspr2(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const float *alpha,
                                    const float *x,
                                    int incx,
                                    const float *y,
                                    int incy,
                                    float *AP);

// Like `hipblasSspr2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSspr2_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const float *alpha,
                                       const float *x,
                                       int64_t incx,
                                       const float *y,
                                       int64_t incy,
                                       float *AP);

// `A += alpha * x * y^T + alpha * y * x^T` on a packed triangle.
hipblasStatus_t anyroc_hipblasDspr2(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const double *alpha,
                                    const double *x,
                                    int incx,
                                    const double *y,
                                    int incy,
                                    double *AP);

// Like `hipblasDspr2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDspr2_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const double *alpha,
                                       const double *x,
                                       int64_t incx,
                                       const double *y,
                                       int64_t incy,
                                       double *AP);

// `hipblasSspr2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSspr2Batched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const float *alpha,
                                           const float *const *x,
                                           int incx,
                                           const float *const *y,
                                           int incy,
                                           float *const *AP,
                                           int batch_count);

// Like `hipblasSspr2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSspr2Batched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const float *alpha,
                                              const float *const *x,
                                              int64_t incx,
                                              const float *const *y,
                                              int64_t incy,
                                              float *const *AP,
                                              int64_t batch_count);

// `hipblasDspr2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDspr2Batched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const double *alpha,
                                           const double *const *x,
                                           int incx,
                                           const double *const *y,
                                           int incy,
                                           double *const *AP,
                                           int batch_count);

// Like `hipblasDspr2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDspr2Batched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const double *alpha,
                                              const double *const *x,
                                              int64_t incx,
                                              const double *const *y,
                                              int64_t incy,
                                              double *const *AP,
                                              int64_t batch_count);

// `hipblasSspr2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSspr2StridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const float *alpha,
                                                  const float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const float *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  float *AP,
                                                  hipblasStride stride_ap,
                                                  int batch_count);

// Like `hipblasSspr2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSspr2StridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const float *alpha,
                                                     const float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const float *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     float *AP,
                                                     hipblasStride stride_ap,
                                                     int64_t batch_count);

// `hipblasDspr2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDspr2StridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const double *alpha,
                                                  const double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const double *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  double *AP,
                                                  hipblasStride stride_ap,
                                                  int batch_count);

// Like `hipblasDspr2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDspr2StridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const double *alpha,
                                                     const double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const double *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     double *AP,
                                                     hipblasStride stride_ap,
                                                     int64_t batch_count);

// `A += alpha * x * y^H + conj(alpha) * y * x^H` on one triangle.
hipblasStatus_t anyroc_hipblasCher2(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *x,
                                    int incx,
                                    const hipComplex *y,
                                    int incy,
                                    hipComplex *A,
                                    int lda);

// Like `hipblasCher2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCher2_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *x,
                                       int64_t incx,
                                       const hipComplex *y,
                                       int64_t incy,
                                       hipComplex *A,
                                       int64_t lda);

// `A += alpha * x * y^H + conj(alpha) * y * x^H` on one triangle.
hipblasStatus_t anyroc_hipblasZher2(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    const hipDoubleComplex *y,
                                    int incy,
                                    hipDoubleComplex *A,
                                    int lda);

// Like `hipblasZher2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZher2_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       const hipDoubleComplex *y,
                                       int64_t incy,
                                       hipDoubleComplex *A,
                                       int64_t lda);

// `hipblasCher2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCher2Batched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *x,
                                           int incx,
                                           const hipComplex *const *y,
                                           int incy,
                                           hipComplex *const *A,
                                           int lda,
                                           int batch_count);

// Like `hipblasCher2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCher2Batched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              const hipComplex *const *y,
                                              int64_t incy,
                                              hipComplex *const *A,
                                              int64_t lda,
                                              int64_t batch_count);

// `hipblasZher2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZher2Batched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           const hipDoubleComplex *const *y,
                                           int incy,
                                           hipDoubleComplex *const *A,
                                           int lda,
                                           int batch_count);

// Like `hipblasZher2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZher2Batched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              const hipDoubleComplex *const *y,
                                              int64_t incy,
                                              hipDoubleComplex *const *A,
                                              int64_t lda,
                                              int64_t batch_count);

// `hipblasCher2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCher2StridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  int batch_count);

// Like `hipblasCher2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCher2StridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     int64_t batch_count);

// `hipblasZher2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZher2StridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  int batch_count);

// Like `hipblasZher2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZher2StridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     int64_t batch_count);

// `A += alpha * x * y^H + conj(alpha) * y * x^H` on a packed triangle.
hipblasStatus_t anyroc_hipblasChpr2(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *x,
                                    int incx,
                                    const hipComplex *y,
                                    int incy,
                                    hipComplex *AP);

// Like `hipblasChpr2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChpr2_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *x,
                                       int64_t incx,
                                       const hipComplex *y,
                                       int64_t incy,
                                       hipComplex *AP);

// `A += alpha * x * y^H + conj(alpha) * y * x^H` on a packed triangle.
hipblasStatus_t anyroc_hipblasZhpr2(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    const hipDoubleComplex *y,
                                    int incy,
                                    hipDoubleComplex *AP);

// Like `hipblasZhpr2`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhpr2_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       const hipDoubleComplex *y,
                                       int64_t incy,
                                       hipDoubleComplex *AP);

// `hipblasChpr2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasChpr2Batched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *x,
                                           int incx,
                                           const hipComplex *const *y,
                                           int incy,
                                           hipComplex *const *AP,
                                           int batch_count);

// Like `hipblasChpr2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChpr2Batched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              const hipComplex *const *y,
                                              int64_t incy,
                                              hipComplex *const *AP,
                                              int64_t batch_count);

// `hipblasZhpr2` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZhpr2Batched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           const hipDoubleComplex *const *y,
                                           int incy,
                                           hipDoubleComplex *const *AP,
                                           int batch_count);

// Like `hipblasZhpr2Batched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhpr2Batched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              const hipDoubleComplex *const *y,
                                              int64_t incy,
                                              hipDoubleComplex *const *AP,
                                              int64_t batch_count);

// `hipblasChpr2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasChpr2StridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  hipComplex *AP,
                                                  hipblasStride stride_ap,
                                                  int batch_count);

// Like `hipblasChpr2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChpr2StridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     hipComplex *AP,
                                                     hipblasStride stride_ap,
                                                     int64_t batch_count);

// `hipblasZhpr2` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZhpr2StridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const hipDoubleComplex *y,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  hipDoubleComplex *AP,
                                                  hipblasStride stride_ap,
                                                  int batch_count);

// Like `hipblasZhpr2StridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhpr2StridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const hipDoubleComplex *y,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     hipDoubleComplex *AP,
                                                     hipblasStride stride_ap,
                                                     int64_t batch_count);

// `C = alpha * op(A) * op(B) + beta * C`, where `op(A)` is `m` by `k` and `op(B)` is `k` by `n`.
hipblasStatus_t anyroc_hipblasSgemm(hipblasHandle_t handle,
                                    hipblasOperation_t transA,
                                    hipblasOperation_t transB,
                                    int m,
                                    int n,
                                    int k,
                                    const float *alpha,
                                    const float *A,
                                    int lda,
                                    const float *B,
                                    int ldb,
                                    const float *beta,
                                    float *C,
                                    int ldc);

// Like `hipblasSgemm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgemm_64(hipblasHandle_t handle,
                                       hipblasOperation_t transA,
                                       hipblasOperation_t transB,
                                       int64_t m,
                                       int64_t n,
                                       int64_t k,
                                       const float *alpha,
                                       const float *A,
                                       int64_t lda,
                                       const float *B,
                                       int64_t ldb,
                                       const float *beta,
                                       float *C,
                                       int64_t ldc);

// `C = alpha * op(A) * op(B) + beta * C`, where `op(A)` is `m` by `k` and `op(B)` is `k` by `n`.
hipblasStatus_t anyroc_hipblasDgemm(hipblasHandle_t handle,
                                    hipblasOperation_t transA,
                                    hipblasOperation_t transB,
                                    int m,
                                    int n,
                                    int k,
                                    const double *alpha,
                                    const double *A,
                                    int lda,
                                    const double *B,
                                    int ldb,
                                    const double *beta,
                                    double *C,
                                    int ldc);

// Like `hipblasDgemm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgemm_64(hipblasHandle_t handle,
                                       hipblasOperation_t transA,
                                       hipblasOperation_t transB,
                                       int64_t m,
                                       int64_t n,
                                       int64_t k,
                                       const double *alpha,
                                       const double *A,
                                       int64_t lda,
                                       const double *B,
                                       int64_t ldb,
                                       const double *beta,
                                       double *C,
                                       int64_t ldc);

// `C = alpha * op(A) * op(B) + beta * C`, where `op(A)` is `m` by `k` and `op(B)` is `k` by `n`.
hipblasStatus_t anyroc_hipblasCgemm(hipblasHandle_t handle,
                                    hipblasOperation_t transA,
                                    hipblasOperation_t transB,
                                    int m,
                                    int n,
                                    int k,
                                    const hipComplex *alpha,
                                    const hipComplex *A,
                                    int lda,
                                    const hipComplex *B,
                                    int ldb,
                                    const hipComplex *beta,
                                    hipComplex *C,
                                    int ldc);

// Like `hipblasCgemm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgemm_64(hipblasHandle_t handle,
                                       hipblasOperation_t transA,
                                       hipblasOperation_t transB,
                                       int64_t m,
                                       int64_t n,
                                       int64_t k,
                                       const hipComplex *alpha,
                                       const hipComplex *A,
                                       int64_t lda,
                                       const hipComplex *B,
                                       int64_t ldb,
                                       const hipComplex *beta,
                                       hipComplex *C,
                                       int64_t ldc);

// `C = alpha * op(A) * op(B) + beta * C`, where `op(A)` is `m` by `k` and `op(B)` is `k` by `n`.
hipblasStatus_t anyroc_hipblasZgemm(hipblasHandle_t handle,
                                    hipblasOperation_t transA,
                                    hipblasOperation_t transB,
                                    int m,
                                    int n,
                                    int k,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    const hipDoubleComplex *B,
                                    int ldb,
                                    const hipDoubleComplex *beta,
                                    hipDoubleComplex *C,
                                    int ldc);

// Like `hipblasZgemm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgemm_64(hipblasHandle_t handle,
                                       hipblasOperation_t transA,
                                       hipblasOperation_t transB,
                                       int64_t m,
                                       int64_t n,
                                       int64_t k,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       const hipDoubleComplex *B,
                                       int64_t ldb,
                                       const hipDoubleComplex *beta,
                                       hipDoubleComplex *C,
                                       int64_t ldc);

// `C = alpha * op(A) * op(B) + beta * C`, where `op(A)` is `m` by `k` and `op(B)` is `k` by `n`.
hipblasStatus_t anyroc_hipblasHgemm(hipblasHandle_t handle,
                                    hipblasOperation_t transA,
                                    hipblasOperation_t transB,
                                    int m,
                                    int n,
                                    int k,
                                    const hipblasHalf *alpha,
                                    const hipblasHalf *A,
                                    int lda,
                                    const hipblasHalf *B,
                                    int ldb,
                                    const hipblasHalf *beta,
                                    hipblasHalf *C,
                                    int ldc);

// Like `hipblasHgemm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasHgemm_64(hipblasHandle_t handle,
                                       hipblasOperation_t transA,
                                       hipblasOperation_t transB,
                                       int64_t m,
                                       int64_t n,
                                       int64_t k,
                                       const hipblasHalf *alpha,
                                       const hipblasHalf *A,
                                       int64_t lda,
                                       const hipblasHalf *B,
                                       int64_t ldb,
                                       const hipblasHalf *beta,
                                       hipblasHalf *C,
                                       int64_t ldc);

// `hipblasSgemm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSgemmBatched(hipblasHandle_t handle,
                                           hipblasOperation_t transA,
                                           hipblasOperation_t transB,
                                           int m,
                                           int n,
                                           int k,
                                           const float *alpha,
                                           const float *const *A,
                                           int lda,
                                           const float *const *B,
                                           int ldb,
                                           const float *beta,
                                           float *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasSgemmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgemmBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t transA,
                                              hipblasOperation_t transB,
                                              int64_t m,
                                              int64_t n,
                                              int64_t k,
                                              const float *alpha,
                                              const float *const *A,
                                              int64_t lda,
                                              const float *const *B,
                                              int64_t ldb,
                                              const float *beta,
                                              float *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasDgemm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDgemmBatched(hipblasHandle_t handle,
                                           hipblasOperation_t transA,
                                           hipblasOperation_t transB,
                                           int m,
                                           int n,
                                           int k,
                                           const double *alpha,
                                           const double *const *A,
                                           int lda,
                                           const double *const *B,
                                           int ldb,
                                           const double *beta,
                                           double *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasDgemmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgemmBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t transA,
                                              hipblasOperation_t transB,
                                              int64_t m,
                                              int64_t n,
                                              int64_t k,
                                              const double *alpha,
                                              const double *const *A,
                                              int64_t lda,
                                              const double *const *B,
                                              int64_t ldb,
                                              const double *beta,
                                              double *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasCgemm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCgemmBatched(hipblasHandle_t handle,
                                           hipblasOperation_t transA,
                                           hipblasOperation_t transB,
                                           int m,
                                           int n,
                                           int k,
                                           const hipComplex *alpha,
                                           const hipComplex *const *A,
                                           int lda,
                                           const hipComplex *const *B,
                                           int ldb,
                                           const hipComplex *beta,
                                           hipComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasCgemmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgemmBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t transA,
                                              hipblasOperation_t transB,
                                              int64_t m,
                                              int64_t n,
                                              int64_t k,
                                              const hipComplex *alpha,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              const hipComplex *const *B,
                                              int64_t ldb,
                                              const hipComplex *beta,
                                              hipComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasZgemm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZgemmBatched(hipblasHandle_t handle,
                                           hipblasOperation_t transA,
                                           hipblasOperation_t transB,
                                           int m,
                                           int n,
                                           int k,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           const hipDoubleComplex *const *B,
                                           int ldb,
                                           const hipDoubleComplex *beta,
                                           hipDoubleComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasZgemmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgemmBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t transA,
                                              hipblasOperation_t transB,
                                              int64_t m,
                                              int64_t n,
                                              int64_t k,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              const hipDoubleComplex *const *B,
                                              int64_t ldb,
                                              const hipDoubleComplex *beta,
                                              hipDoubleComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasHgemm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasHgemmBatched(hipblasHandle_t handle,
                                           hipblasOperation_t transA,
                                           hipblasOperation_t transB,
                                           int m,
                                           int n,
                                           int k,
                                           const hipblasHalf *alpha,
                                           const hipblasHalf *const *A,
                                           int lda,
                                           const hipblasHalf *const *B,
                                           int ldb,
                                           const hipblasHalf *beta,
                                           hipblasHalf *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasHgemmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasHgemmBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t transA,
                                              hipblasOperation_t transB,
                                              int64_t m,
                                              int64_t n,
                                              int64_t k,
                                              const hipblasHalf *alpha,
                                              const hipblasHalf *const *A,
                                              int64_t lda,
                                              const hipblasHalf *const *B,
                                              int64_t ldb,
                                              const hipblasHalf *beta,
                                              hipblasHalf *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasSgemm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSgemmStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t transA,
                                                  hipblasOperation_t transB,
                                                  int m,
                                                  int n,
                                                  int k,
                                                  const float *alpha,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const float *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  const float *beta,
                                                  float *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasSgemmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgemmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t transA,
                                                     hipblasOperation_t transB,
                                                     int64_t m,
                                                     int64_t n,
                                                     int64_t k,
                                                     const float *alpha,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const float *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     const float *beta,
                                                     float *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasDgemm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDgemmStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t transA,
                                                  hipblasOperation_t transB,
                                                  int m,
                                                  int n,
                                                  int k,
                                                  const double *alpha,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const double *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  const double *beta,
                                                  double *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasDgemmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgemmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t transA,
                                                     hipblasOperation_t transB,
                                                     int64_t m,
                                                     int64_t n,
                                                     int64_t k,
                                                     const double *alpha,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const double *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     const double *beta,
                                                     double *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasCgemm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCgemmStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t transA,
                                                  hipblasOperation_t transB,
                                                  int m,
                                                  int n,
                                                  int k,
                                                  const hipComplex *alpha,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  const hipComplex *beta,
                                                  hipComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasCgemmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgemmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t transA,
                                                     hipblasOperation_t transB,
                                                     int64_t m,
                                                     int64_t n,
                                                     int64_t k,
                                                     const hipComplex *alpha,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipComplex *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     const hipComplex *beta,
                                                     hipComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasZgemm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZgemmStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t transA,
                                                  hipblasOperation_t transB,
                                                  int m,
                                                  int n,
                                                  int k,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipDoubleComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  const hipDoubleComplex *beta,
                                                  hipDoubleComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasZgemmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgemmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t transA,
                                                     hipblasOperation_t transB,
                                                     int64_t m,
                                                     int64_t n,
                                                     int64_t k,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipDoubleComplex *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     const hipDoubleComplex *beta,
                                                     hipDoubleComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasHgemm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasHgemmStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t transA,
                                                  hipblasOperation_t transB,
                                                  int m,
                                                  int n,
                                                  int k,
                                                  const hipblasHalf *alpha,
                                                  const hipblasHalf *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipblasHalf *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  const hipblasHalf *beta,
                                                  hipblasHalf *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasHgemmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasHgemmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t transA,
                                                     hipblasOperation_t transB,
                                                     int64_t m,
                                                     int64_t n,
                                                     int64_t k,
                                                     const hipblasHalf *alpha,
                                                     const hipblasHalf *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipblasHalf *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     const hipblasHalf *beta,
                                                     hipblasHalf *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `C = alpha * A * B + beta * C` for a symmetric `A`, or with `B * A` from the right.
hipblasStatus_t anyroc_hipblasSsymm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    int m,
                                    int n,
                                    const float *alpha,
                                    const float *A,
                                    int lda,
                                    const float *B,
                                    int ldb,
                                    const float *beta,
                                    float *C,
                                    int ldc);

// Like `hipblasSsymm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsymm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       int64_t m,
                                       int64_t n,
                                       const float *alpha,
                                       const float *A,
                                       int64_t lda,
                                       const float *B,
                                       int64_t ldb,
                                       const float *beta,
                                       float *C,
                                       int64_t ldc);

// `C = alpha * A * B + beta * C` for a symmetric `A`, or with `B * A` from the right.
hipblasStatus_t anyroc_hipblasDsymm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    int m,
                                    int n,
                                    const double *alpha,
                                    const double *A,
                                    int lda,
                                    const double *B,
                                    int ldb,
                                    const double *beta,
                                    double *C,
                                    int ldc);

// Like `hipblasDsymm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsymm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       int64_t m,
                                       int64_t n,
                                       const double *alpha,
                                       const double *A,
                                       int64_t lda,
                                       const double *B,
                                       int64_t ldb,
                                       const double *beta,
                                       double *C,
                                       int64_t ldc);

// `C = alpha * A * B + beta * C` for a symmetric `A`, or with `B * A` from the right.
hipblasStatus_t anyroc_hipblasCsymm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    int m,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *A,
                                    int lda,
                                    const hipComplex *B,
                                    int ldb,
                                    const hipComplex *beta,
                                    hipComplex *C,
                                    int ldc);

// Like `hipblasCsymm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsymm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       int64_t m,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *A,
                                       int64_t lda,
                                       const hipComplex *B,
                                       int64_t ldb,
                                       const hipComplex *beta,
                                       hipComplex *C,
                                       int64_t ldc);

// `C = alpha * A * B + beta * C` for a symmetric `A`, or with `B * A` from the right.
hipblasStatus_t anyroc_hipblasZsymm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    int m,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    const hipDoubleComplex *B,
                                    int ldb,
                                    const hipDoubleComplex *beta,
                                    hipDoubleComplex *C,
                                    int ldc);

// Like `hipblasZsymm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsymm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       int64_t m,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       const hipDoubleComplex *B,
                                       int64_t ldb,
                                       const hipDoubleComplex *beta,
                                       hipDoubleComplex *C,
                                       int64_t ldc);

// `hipblasSsymm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSsymmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           int m,
                                           int n,
                                           const float *alpha,
                                           const float *const *A,
                                           int lda,
                                           const float *const *B,
                                           int ldb,
                                           const float *beta,
                                           float *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasSsymmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsymmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              int64_t m,
                                              int64_t n,
                                              const float *alpha,
                                              const float *const *A,
                                              int64_t lda,
                                              const float *const *B,
                                              int64_t ldb,
                                              const float *beta,
                                              float *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasDsymm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDsymmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           int m,
                                           int n,
                                           const double *alpha,
                                           const double *const *A,
                                           int lda,
                                           const double *const *B,
                                           int ldb,
                                           const double *beta,
                                           double *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasDsymmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsymmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              int64_t m,
                                              int64_t n,
                                              const double *alpha,
                                              const double *const *A,
                                              int64_t lda,
                                              const double *const *B,
                                              int64_t ldb,
                                              const double *beta,
                                              double *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasCsymm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCsymmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           int m,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *A,
                                           int lda,
                                           const hipComplex *const *B,
                                           int ldb,
                                           const hipComplex *beta,
                                           hipComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasCsymmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsymmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              int64_t m,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              const hipComplex *const *B,
                                              int64_t ldb,
                                              const hipComplex *beta,
                                              hipComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasZsymm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZsymmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           int m,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           const hipDoubleComplex *const *B,
                                           int ldb,
                                           const hipDoubleComplex *beta,
                                           hipDoubleComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasZsymmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsymmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              int64_t m,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              const hipDoubleComplex *const *B,
                                              int64_t ldb,
                                              const hipDoubleComplex *beta,
                                              hipDoubleComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasSsymm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSsymmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  int m,
                                                  int n,
                                                  const float *alpha,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const float *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  const float *beta,
                                                  float *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasSsymmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsymmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     int64_t m,
                                                     int64_t n,
                                                     const float *alpha,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const float *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     const float *beta,
                                                     float *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasDsymm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDsymmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  int m,
                                                  int n,
                                                  const double *alpha,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const double *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  const double *beta,
                                                  double *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasDsymmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsymmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     int64_t m,
                                                     int64_t n,
                                                     const double *alpha,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const double *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     const double *beta,
                                                     double *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasCsymm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCsymmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  int m,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  const hipComplex *beta,
                                                  hipComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasCsymmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsymmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipComplex *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     const hipComplex *beta,
                                                     hipComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasZsymm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZsymmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  int m,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipDoubleComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  const hipDoubleComplex *beta,
                                                  hipDoubleComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasZsymmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsymmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipDoubleComplex *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     const hipDoubleComplex *beta,
                                                     hipDoubleComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `C = alpha * A * B + beta * C` for a Hermitian `A`, or with `B * A` from the right.
hipblasStatus_t anyroc_hipblasChemm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    int m,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *A,
                                    int lda,
                                    const hipComplex *B,
                                    int ldb,
                                    const hipComplex *beta,
                                    hipComplex *C,
                                    int ldc);

// Like `hipblasChemm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChemm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       int64_t m,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *A,
                                       int64_t lda,
                                       const hipComplex *B,
                                       int64_t ldb,
                                       const hipComplex *beta,
                                       hipComplex *C,
                                       int64_t ldc);

// `C = alpha * A * B + beta * C` for a Hermitian `A`, or with `B * A` from the right.
hipblasStatus_t anyroc_hipblasZhemm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    int m,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    const hipDoubleComplex *B,
                                    int ldb,
                                    const hipDoubleComplex *beta,
                                    hipDoubleComplex *C,
                                    int ldc);

// Like `hipblasZhemm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhemm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       int64_t m,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       const hipDoubleComplex *B,
                                       int64_t ldb,
                                       const hipDoubleComplex *beta,
                                       hipDoubleComplex *C,
                                       int64_t ldc);

// `hipblasChemm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasChemmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           int m,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *A,
                                           int lda,
                                           const hipComplex *const *B,
                                           int ldb,
                                           const hipComplex *beta,
                                           hipComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasChemmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChemmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              int64_t m,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              const hipComplex *const *B,
                                              int64_t ldb,
                                              const hipComplex *beta,
                                              hipComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasZhemm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZhemmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           int m,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           const hipDoubleComplex *const *B,
                                           int ldb,
                                           const hipDoubleComplex *beta,
                                           hipDoubleComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasZhemmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhemmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              int64_t m,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              const hipDoubleComplex *const *B,
                                              int64_t ldb,
                                              const hipDoubleComplex *beta,
                                              hipDoubleComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasChemm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasChemmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  int m,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  const hipComplex *beta,
                                                  hipComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasChemmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasChemmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipComplex *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     const hipComplex *beta,
                                                     hipComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasZhemm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZhemmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  int m,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipDoubleComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  const hipDoubleComplex *beta,
                                                  hipDoubleComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasZhemmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZhemmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipDoubleComplex *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     const hipDoubleComplex *beta,
                                                     hipDoubleComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `C = alpha * op(A) * op(A)^T + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasSsyrk(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    int n,
                                    int k,
                                    const float *alpha,
                                    const float *A,
                                    int lda,
                                    const float *beta,
                                    float *C,
                                    int ldc);

// Like `hipblasSsyrk`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyrk_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       int64_t n,
                                       int64_t k,
                                       const float *alpha,
                                       const float *A,
                                       int64_t lda,
                                       const float *beta,
                                       float *C,
                                       int64_t ldc);

// `C = alpha * op(A) * op(A)^T + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasDsyrk(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    int n,
                                    int k,
                                    const double *alpha,
                                    const double *A,
                                    int lda,
                                    const double *beta,
                                    double *C,
                                    int ldc);

// Like `hipblasDsyrk`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyrk_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       int64_t n,
                                       int64_t k,
                                       const double *alpha,
                                       const double *A,
                                       int64_t lda,
                                       const double *beta,
                                       double *C,
                                       int64_t ldc);

// `C = alpha * op(A) * op(A)^T + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasCsyrk(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    int n,
                                    int k,
                                    const hipComplex *alpha,
                                    const hipComplex *A,
                                    int lda,
                                    const hipComplex *beta,
                                    hipComplex *C,
                                    int ldc);

// Like `hipblasCsyrk`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyrk_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       int64_t n,
                                       int64_t k,
                                       const hipComplex *alpha,
                                       const hipComplex *A,
                                       int64_t lda,
                                       const hipComplex *beta,
                                       hipComplex *C,
                                       int64_t ldc);

// `C = alpha * op(A) * op(A)^T + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasZsyrk(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    int n,
                                    int k,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    const hipDoubleComplex *beta,
                                    hipDoubleComplex *C,
                                    int ldc);

// Like `hipblasZsyrk`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyrk_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       int64_t n,
                                       int64_t k,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       const hipDoubleComplex *beta,
                                       hipDoubleComplex *C,
                                       int64_t ldc);

// `hipblasSsyrk` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSsyrkBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           int n,
                                           int k,
                                           const float *alpha,
                                           const float *const *A,
                                           int lda,
                                           const float *beta,
                                           float *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasSsyrkBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyrkBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              int64_t n,
                                              int64_t k,
                                              const float *alpha,
                                              const float *const *A,
                                              int64_t lda,
                                              const float *beta,
                                              float *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasDsyrk` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDsyrkBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           int n,
                                           int k,
                                           const double *alpha,
                                           const double *const *A,
                                           int lda,
                                           const double *beta,
                                           double *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasDsyrkBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyrkBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              int64_t n,
                                              int64_t k,
                                              const double *alpha,
                                              const double *const *A,
                                              int64_t lda,
                                              const double *beta,
                                              double *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasCsyrk` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCsyrkBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           int n,
                                           int k,
                                           const hipComplex *alpha,
                                           const hipComplex *const *A,
                                           int lda,
                                           const hipComplex *beta,
                                           hipComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasCsyrkBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyrkBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              int64_t n,
                                              int64_t k,
                                              const hipComplex *alpha,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              const hipComplex *beta,
                                              hipComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasZsyrk` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZsyrkBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           int n,
                                           int k,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           const hipDoubleComplex *beta,
                                           hipDoubleComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasZsyrkBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyrkBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              int64_t n,
                                              int64_t k,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              const hipDoubleComplex *beta,
                                              hipDoubleComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasSsyrk` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSsyrkStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  int n,
                                                  int k,
                                                  const float *alpha,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const float *beta,
                                                  float *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasSsyrkStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyrkStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     int64_t n,
                                                     int64_t k,
                                                     const float *alpha,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const float *beta,
                                                     float *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasDsyrk` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDsyrkStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  int n,
                                                  int k,
                                                  const double *alpha,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const double *beta,
                                                  double *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasDsyrkStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyrkStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     int64_t n,
                                                     int64_t k,
                                                     const double *alpha,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const double *beta,
                                                     double *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasCsyrk` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCsyrkStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  int n,
                                                  int k,
                                                  const hipComplex *alpha,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipComplex *beta,
                                                  hipComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasCsyrkStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyrkStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     int64_t n,
                                                     int64_t k,
                                                     const hipComplex *alpha,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipComplex *beta,
                                                     hipComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasZsyrk` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZsyrkStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  int n,
                                                  int k,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipDoubleComplex *beta,
                                                  hipDoubleComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasZsyrkStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyrkStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     int64_t n,
                                                     int64_t k,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipDoubleComplex *beta,
                                                     hipDoubleComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `C = alpha * op(A) * op(A)^H + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasCherk(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    int n,
                                    int k,
                                    const float *alpha,
                                    const hipComplex *A,
                                    int lda,
                                    const float *beta,
                                    hipComplex *C,
                                    int ldc);

// Like `hipblasCherk`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCherk_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       int64_t n,
                                       int64_t k,
                                       const float *alpha,
                                       const hipComplex *A,
                                       int64_t lda,
                                       const float *beta,
                                       hipComplex *C,
                                       int64_t ldc);

// `C = alpha * op(A) * op(A)^H + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasZherk(hipblasHandle_t handle,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    int n,
                                    int k,
                                    const double *alpha,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    const double *beta,
                                    hipDoubleComplex *C,
                                    int ldc);

// Like `hipblasZherk`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZherk_64(hipblasHandle_t handle,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       int64_t n,
                                       int64_t k,
                                       const double *alpha,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       const double *beta,
                                       hipDoubleComplex *C,
                                       int64_t ldc);

// `hipblasCherk` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCherkBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           int n,
                                           int k,
                                           const float *alpha,
                                           const hipComplex *const *A,
                                           int lda,
                                           const float *beta,
                                           hipComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasCherkBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCherkBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              int64_t n,
                                              int64_t k,
                                              const float *alpha,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              const float *beta,
                                              hipComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasZherk` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZherkBatched(hipblasHandle_t handle,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           int n,
                                           int k,
                                           const double *alpha,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           const double *beta,
                                           hipDoubleComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasZherkBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZherkBatched_64(hipblasHandle_t handle,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              int64_t n,
                                              int64_t k,
                                              const double *alpha,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              const double *beta,
                                              hipDoubleComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasCherk` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCherkStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  int n,
                                                  int k,
                                                  const float *alpha,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const float *beta,
                                                  hipComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasCherkStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCherkStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     int64_t n,
                                                     int64_t k,
                                                     const float *alpha,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const float *beta,
                                                     hipComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasZherk` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZherkStridedBatched(hipblasHandle_t handle,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  int n,
                                                  int k,
                                                  const double *alpha,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const double *beta,
                                                  hipDoubleComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasZherkStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZherkStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     int64_t n,
                                                     int64_t k,
                                                     const double *alpha,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const double *beta,
                                                     hipDoubleComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `C = alpha * op(A) * op(B)^T + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasSsyrkx(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasOperation_t trans,
                                     int n,
                                     int k,
                                     const float *alpha,
                                     const float *A,
                                     int lda,
                                     const float *B,
                                     int ldb,
                                     const float *beta,
                                     float *C,
                                     int ldc);

// Like `hipblasSsyrkx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyrkx_64(hipblasHandle_t handle,
                                        hipblasFillMode_t uplo,
                                        hipblasOperation_t trans,
                                        int64_t n,
                                        int64_t k,
                                        const float *alpha,
                                        const float *A,
                                        int64_t lda,
                                        const float *B,
                                        int64_t ldb,
                                        const float *beta,
                                        float *C,
                                        int64_t ldc);

// `C = alpha * op(A) * op(B)^T + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasDsyrkx(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasOperation_t trans,
                                     int n,
                                     int k,
                                     const double *alpha,
                                     const double *A,
                                     int lda,
                                     const double *B,
                                     int ldb,
                                     const double *beta,
                                     double *C,
                                     int ldc);

// Like `hipblasDsyrkx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyrkx_64(hipblasHandle_t handle,
                                        hipblasFillMode_t uplo,
                                        hipblasOperation_t trans,
                                        int64_t n,
                                        int64_t k,
                                        const double *alpha,
                                        const double *A,
                                        int64_t lda,
                                        const double *B,
                                        int64_t ldb,
                                        const double *beta,
                                        double *C,
                                        int64_t ldc);

// `C = alpha * op(A) * op(B)^T + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasCsyrkx(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasOperation_t trans,
                                     int n,
                                     int k,
                                     const hipComplex *alpha,
                                     const hipComplex *A,
                                     int lda,
                                     const hipComplex *B,
                                     int ldb,
                                     const hipComplex *beta,
                                     hipComplex *C,
                                     int ldc);

// Like `hipblasCsyrkx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyrkx_64(hipblasHandle_t handle,
                                        hipblasFillMode_t uplo,
                                        hipblasOperation_t trans,
                                        int64_t n,
                                        int64_t k,
                                        const hipComplex *alpha,
                                        const hipComplex *A,
                                        int64_t lda,
                                        const hipComplex *B,
                                        int64_t ldb,
                                        const hipComplex *beta,
                                        hipComplex *C,
                                        int64_t ldc);

// `C = alpha * op(A) * op(B)^T + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasZsyrkx(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasOperation_t trans,
                                     int n,
                                     int k,
                                     const hipDoubleComplex *alpha,
                                     const hipDoubleComplex *A,
                                     int lda,
                                     const hipDoubleComplex *B,
                                     int ldb,
                                     const hipDoubleComplex *beta,
                                     hipDoubleComplex *C,
                                     int ldc);

// Like `hipblasZsyrkx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyrkx_64(hipblasHandle_t handle,
                                        hipblasFillMode_t uplo,
                                        hipblasOperation_t trans,
                                        int64_t n,
                                        int64_t k,
                                        const hipDoubleComplex *alpha,
                                        const hipDoubleComplex *A,
                                        int64_t lda,
                                        const hipDoubleComplex *B,
                                        int64_t ldb,
                                        const hipDoubleComplex *beta,
                                        hipDoubleComplex *C,
                                        int64_t ldc);

// `hipblasSsyrkx` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSsyrkxBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasOperation_t trans,
                                            int n,
                                            int k,
                                            const float *alpha,
                                            const float *const *A,
                                            int lda,
                                            const float *const *B,
                                            int ldb,
                                            const float *beta,
                                            float *const *C,
                                            int ldc,
                                            int batch_count);

// Like `hipblasSsyrkxBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyrkxBatched_64(hipblasHandle_t handle,
                                               hipblasFillMode_t uplo,
                                               hipblasOperation_t trans,
                                               int64_t n,
                                               int64_t k,
                                               const float *alpha,
                                               const float *const *A,
                                               int64_t lda,
                                               const float *const *B,
                                               int64_t ldb,
                                               const float *beta,
                                               float *const *C,
                                               int64_t ldc,
                                               int64_t batch_count);

// `hipblasDsyrkx` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDsyrkxBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasOperation_t trans,
                                            int n,
                                            int k,
                                            const double *alpha,
                                            const double *const *A,
                                            int lda,
                                            const double *const *B,
                                            int ldb,
                                            const double *beta,
                                            double *const *C,
                                            int ldc,
                                            int batch_count);

// Like `hipblasDsyrkxBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyrkxBatched_64(hipblasHandle_t handle,
                                               hipblasFillMode_t uplo,
                                               hipblasOperation_t trans,
                                               int64_t n,
                                               int64_t k,
                                               const double *alpha,
                                               const double *const *A,
                                               int64_t lda,
                                               const double *const *B,
                                               int64_t ldb,
                                               const double *beta,
                                               double *const *C,
                                               int64_t ldc,
                                               int64_t batch_count);

// `hipblasCsyrkx` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCsyrkxBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasOperation_t trans,
                                            int n,
                                            int k,
                                            const hipComplex *alpha,
                                            const hipComplex *const *A,
                                            int lda,
                                            const hipComplex *const *B,
                                            int ldb,
                                            const hipComplex *beta,
                                            hipComplex *const *C,
                                            int ldc,
                                            int batch_count);

// Like `hipblasCsyrkxBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyrkxBatched_64(hipblasHandle_t handle,
                                               hipblasFillMode_t uplo,
                                               hipblasOperation_t trans,
                                               int64_t n,
                                               int64_t k,
                                               const hipComplex *alpha,
                                               const hipComplex *const *A,
                                               int64_t lda,
                                               const hipComplex *const *B,
                                               int64_t ldb,
                                               const hipComplex *beta,
                                               hipComplex *const *C,
                                               int64_t ldc,
                                               int64_t batch_count);

// `hipblasZsyrkx` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZsyrkxBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasOperation_t trans,
                                            int n,
                                            int k,
                                            const hipDoubleComplex *alpha,
                                            const hipDoubleComplex *const *A,
                                            int lda,
                                            const hipDoubleComplex *const *B,
                                            int ldb,
                                            const hipDoubleComplex *beta,
                                            hipDoubleComplex *const *C,
                                            int ldc,
                                            int batch_count);

// Like `hipblasZsyrkxBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyrkxBatched_64(hipblasHandle_t handle,
                                               hipblasFillMode_t uplo,
                                               hipblasOperation_t trans,
                                               int64_t n,
                                               int64_t k,
                                               const hipDoubleComplex *alpha,
                                               const hipDoubleComplex *const *A,
                                               int64_t lda,
                                               const hipDoubleComplex *const *B,
                                               int64_t ldb,
                                               const hipDoubleComplex *beta,
                                               hipDoubleComplex *const *C,
                                               int64_t ldc,
                                               int64_t batch_count);

// `hipblasSsyrkx` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSsyrkxStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int k,
                                                   const float *alpha,
                                                   const float *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const float *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   const float *beta,
                                                   float *C,
                                                   int ldc,
                                                   hipblasStride stride_c,
                                                   int batch_count);

// Like `hipblasSsyrkxStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyrkxStridedBatched_64(hipblasHandle_t handle,
                                                      hipblasFillMode_t uplo,
                                                      hipblasOperation_t trans,
                                                      int64_t n,
                                                      int64_t k,
                                                      const float *alpha,
                                                      const float *A,
                                                      int64_t lda,
                                                      hipblasStride stride_a,
                                                      const float *B,
                                                      int64_t ldb,
                                                      hipblasStride stride_b,
                                                      const float *beta,
                                                      float *C,
                                                      int64_t ldc,
                                                      hipblasStride stride_c,
                                                      int64_t batch_count);

// `hipblasDsyrkx` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDsyrkxStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int k,
                                                   const double *alpha,
                                                   const double *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const double *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   const double *beta,
                                                   double *C,
                                                   int ldc,
                                                   hipblasStride stride_c,
                                                   int batch_count);

// Like `hipblasDsyrkxStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyrkxStridedBatched_64(hipblasHandle_t handle,
                                                      hipblasFillMode_t uplo,
                                                      hipblasOperation_t trans,
                                                      int64_t n,
                                                      int64_t k,
                                                      const double *alpha,
                                                      const double *A,
                                                      int64_t lda,
                                                      hipblasStride stride_a,
                                                      const double *B,
                                                      int64_t ldb,
                                                      hipblasStride stride_b,
                                                      const double *beta,
                                                      double *C,
                                                      int64_t ldc,
                                                      hipblasStride stride_c,
                                                      int64_t batch_count);

// `hipblasCsyrkx` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCsyrkxStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int k,
                                                   const hipComplex *alpha,
                                                   const hipComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const hipComplex *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   const hipComplex *beta,
                                                   hipComplex *C,
                                                   int ldc,
                                                   hipblasStride stride_c,
                                                   int batch_count);

// Like `hipblasCsyrkxStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyrkxStridedBatched_64(hipblasHandle_t handle,
                                                      hipblasFillMode_t uplo,
                                                      hipblasOperation_t trans,
                                                      int64_t n,
                                                      int64_t k,
                                                      const hipComplex *alpha,
                                                      const hipComplex *A,
                                                      int64_t lda,
                                                      hipblasStride stride_a,
                                                      const hipComplex *B,
                                                      int64_t ldb,
                                                      hipblasStride stride_b,
                                                      const hipComplex *beta,
                                                      hipComplex *C,
                                                      int64_t ldc,
                                                      hipblasStride stride_c,
                                                      int64_t batch_count);

// `hipblasZsyrkx` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZsyrkxStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int k,
                                                   const hipDoubleComplex *alpha,
                                                   const hipDoubleComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const hipDoubleComplex *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   const hipDoubleComplex *beta,
                                                   hipDoubleComplex *C,
                                                   int ldc,
                                                   hipblasStride stride_c,
                                                   int batch_count);

// Like `hipblasZsyrkxStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyrkxStridedBatched_64(hipblasHandle_t handle,
                                                      hipblasFillMode_t uplo,
                                                      hipblasOperation_t trans,
                                                      int64_t n,
                                                      int64_t k,
                                                      const hipDoubleComplex *alpha,
                                                      const hipDoubleComplex *A,
                                                      int64_t lda,
                                                      hipblasStride stride_a,
                                                      const hipDoubleComplex *B,
                                                      int64_t ldb,
                                                      hipblasStride stride_b,
                                                      const hipDoubleComplex *beta,
                                                      hipDoubleComplex *C,
                                                      int64_t ldc,
                                                      hipblasStride stride_c,
                                                      int64_t batch_count);

// `C = alpha * op(A) * op(B)^H + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasCherkx(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasOperation_t trans,
                                     int n,
                                     int k,
                                     const hipComplex *alpha,
                                     const hipComplex *A,
                                     int lda,
                                     const hipComplex *B,
                                     int ldb,
                                     const float *beta,
                                     hipComplex *C,
                                     int ldc);

// Like `hipblasCherkx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCherkx_64(hipblasHandle_t handle,
                                        hipblasFillMode_t uplo,
                                        hipblasOperation_t trans,
                                        int64_t n,
                                        int64_t k,
                                        const hipComplex *alpha,
                                        const hipComplex *A,
                                        int64_t lda,
                                        const hipComplex *B,
                                        int64_t ldb,
                                        const float *beta,
                                        hipComplex *C,
                                        int64_t ldc);

// `C = alpha * op(A) * op(B)^H + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasZherkx(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasOperation_t trans,
                                     int n,
                                     int k,
                                     const hipDoubleComplex *alpha,
                                     const hipDoubleComplex *A,
                                     int lda,
                                     const hipDoubleComplex *B,
                                     int ldb,
                                     const double *beta,
                                     hipDoubleComplex *C,
                                     int ldc);

// Like `hipblasZherkx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZherkx_64(hipblasHandle_t handle,
                                        hipblasFillMode_t uplo,
                                        hipblasOperation_t trans,
                                        int64_t n,
                                        int64_t k,
                                        const hipDoubleComplex *alpha,
                                        const hipDoubleComplex *A,
                                        int64_t lda,
                                        const hipDoubleComplex *B,
                                        int64_t ldb,
                                        const double *beta,
                                        hipDoubleComplex *C,
                                        int64_t ldc);

// `hipblasCherkx` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCherkxBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasOperation_t trans,
                                            int n,
                                            int k,
                                            const hipComplex *alpha,
                                            const hipComplex *const *A,
                                            int lda,
                                            const hipComplex *const *B,
                                            int ldb,
                                            const float *beta,
                                            hipComplex *const *C,
                                            int ldc,
                                            int batch_count);

// Like `hipblasCherkxBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCherkxBatched_64(hipblasHandle_t handle,
                                               hipblasFillMode_t uplo,
                                               hipblasOperation_t trans,
                                               int64_t n,
                                               int64_t k,
                                               const hipComplex *alpha,
                                               const hipComplex *const *A,
                                               int64_t lda,
                                               const hipComplex *const *B,
                                               int64_t ldb,
                                               const float *beta,
                                               hipComplex *const *C,
                                               int64_t ldc,
                                               int64_t batch_count);

// `hipblasZherkx` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZherkxBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasOperation_t trans,
                                            int n,
                                            int k,
                                            const hipDoubleComplex *alpha,
                                            const hipDoubleComplex *const *A,
                                            int lda,
                                            const hipDoubleComplex *const *B,
                                            int ldb,
                                            const double *beta,
                                            hipDoubleComplex *const *C,
                                            int ldc,
                                            int batch_count);

// Like `hipblasZherkxBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZherkxBatched_64(hipblasHandle_t handle,
                                               hipblasFillMode_t uplo,
                                               hipblasOperation_t trans,
                                               int64_t n,
                                               int64_t k,
                                               const hipDoubleComplex *alpha,
                                               const hipDoubleComplex *const *A,
                                               int64_t lda,
                                               const hipDoubleComplex *const *B,
                                               int64_t ldb,
                                               const double *beta,
                                               hipDoubleComplex *const *C,
                                               int64_t ldc,
                                               int64_t batch_count);

// `hipblasCherkx` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCherkxStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int k,
                                                   const hipComplex *alpha,
                                                   const hipComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const hipComplex *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   const float *beta,
                                                   hipComplex *C,
                                                   int ldc,
                                                   hipblasStride stride_c,
                                                   int batch_count);

// Like `hipblasCherkxStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCherkxStridedBatched_64(hipblasHandle_t handle,
                                                      hipblasFillMode_t uplo,
                                                      hipblasOperation_t trans,
                                                      int64_t n,
                                                      int64_t k,
                                                      const hipComplex *alpha,
                                                      const hipComplex *A,
                                                      int64_t lda,
                                                      hipblasStride stride_a,
                                                      const hipComplex *B,
                                                      int64_t ldb,
                                                      hipblasStride stride_b,
                                                      const float *beta,
                                                      hipComplex *C,
                                                      int64_t ldc,
                                                      hipblasStride stride_c,
                                                      int64_t batch_count);

// `hipblasZherkx` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZherkxStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int k,
                                                   const hipDoubleComplex *alpha,
                                                   const hipDoubleComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const hipDoubleComplex *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   const double *beta,
                                                   hipDoubleComplex *C,
                                                   int ldc,
                                                   hipblasStride stride_c,
                                                   int batch_count);

// Like `hipblasZherkxStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZherkxStridedBatched_64(hipblasHandle_t handle,
                                                      hipblasFillMode_t uplo,
                                                      hipblasOperation_t trans,
                                                      int64_t n,
                                                      int64_t k,
                                                      const hipDoubleComplex *alpha,
                                                      const hipDoubleComplex *A,
                                                      int64_t lda,
                                                      hipblasStride stride_a,
                                                      const hipDoubleComplex *B,
                                                      int64_t ldb,
                                                      hipblasStride stride_b,
                                                      const double *beta,
                                                      hipDoubleComplex *C,
                                                      int64_t ldc,
                                                      hipblasStride stride_c,
                                                      int64_t batch_count);

// `C = alpha * op(A) * op(B)^T + alpha * op(B) * op(A)^T + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasSsyr2k(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasOperation_t trans,
                                     int n,
                                     int k,
                                     const float *alpha,
                                     const float *A,
                                     int lda,
                                     const float *B,
                                     int ldb,
                                     const float *beta,
                                     float *C,
                                     int ldc);

// Like `hipblasSsyr2k`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyr2k_64(hipblasHandle_t handle,
                                        hipblasFillMode_t uplo,
                                        hipblasOperation_t trans,
                                        int64_t n,
                                        int64_t k,
                                        const float *alpha,
                                        const float *A,
                                        int64_t lda,
                                        const float *B,
                                        int64_t ldb,
                                        const float *beta,
                                        float *C,
                                        int64_t ldc);

// `C = alpha * op(A) * op(B)^T + alpha * op(B) * op(A)^T + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasDsyr2k(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasOperation_t trans,
                                     int n,
                                     int k,
                                     const double *alpha,
                                     const double *A,
                                     int lda,
                                     const double *B,
                                     int ldb,
                                     const double *beta,
                                     double *C,
                                     int ldc);

// Like `hipblasDsyr2k`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyr2k_64(hipblasHandle_t handle,
                                        hipblasFillMode_t uplo,
                                        hipblasOperation_t trans,
                                        int64_t n,
                                        int64_t k,
                                        const double *alpha,
                                        const double *A,
                                        int64_t lda,
                                        const double *B,
                                        int64_t ldb,
                                        const double *beta,
                                        double *C,
                                        int64_t ldc);

// `C = alpha * op(A) * op(B)^T + alpha * op(B) * op(A)^T + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasCsyr2k(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasOperation_t trans,
                                     int n,
                                     int k,
                                     const hipComplex *alpha,
                                     const hipComplex *A,
                                     int lda,
                                     const hipComplex *B,
                                     int ldb,
                                     const hipComplex *beta,
                                     hipComplex *C,
                                     int ldc);

// Like `hipblasCsyr2k`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyr2k_64(hipblasHandle_t handle,
                                        hipblasFillMode_t uplo,
                                        hipblasOperation_t trans,
                                        int64_t n,
                                        int64_t k,
                                        const hipComplex *alpha,
                                        const hipComplex *A,
                                        int64_t lda,
                                        const hipComplex *B,
                                        int64_t ldb,
                                        const hipComplex *beta,
                                        hipComplex *C,
                                        int64_t ldc);

// `C = alpha * op(A) * op(B)^T + alpha * op(B) * op(A)^T + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasZsyr2k(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasOperation_t trans,
                                     int n,
                                     int k,
                                     const hipDoubleComplex *alpha,
                                     const hipDoubleComplex *A,
                                     int lda,
                                     const hipDoubleComplex *B,
                                     int ldb,
                                     const hipDoubleComplex *beta,
                                     hipDoubleComplex *C,
                                     int ldc);

// Like `hipblasZsyr2k`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyr2k_64(hipblasHandle_t handle,
                                        hipblasFillMode_t uplo,
                                        hipblasOperation_t trans,
                                        int64_t n,
                                        int64_t k,
                                        const hipDoubleComplex *alpha,
                                        const hipDoubleComplex *A,
                                        int64_t lda,
                                        const hipDoubleComplex *B,
                                        int64_t ldb,
                                        const hipDoubleComplex *beta,
                                        hipDoubleComplex *C,
                                        int64_t ldc);

// `hipblasSsyr2k` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSsyr2kBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasOperation_t trans,
                                            int n,
                                            int k,
                                            const float *alpha,
                                            const float *const *A,
                                            int lda,
                                            const float *const *B,
                                            int ldb,
                                            const float *beta,
                                            float *const *C,
                                            int ldc,
                                            int batch_count);

// Like `hipblasSsyr2kBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyr2kBatched_64(hipblasHandle_t handle,
                                               hipblasFillMode_t uplo,
                                               hipblasOperation_t trans,
                                               int64_t n,
                                               int64_t k,
                                               const float *alpha,
                                               const float *const *A,
                                               int64_t lda,
                                               const float *const *B,
                                               int64_t ldb,
                                               const float *beta,
                                               float *const *C,
                                               int64_t ldc,
                                               int64_t batch_count);

// `hipblasDsyr2k` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDsyr2kBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasOperation_t trans,
                                            int n,
                                            int k,
                                            const double *alpha,
                                            const double *const *A,
                                            int lda,
                                            const double *const *B,
                                            int ldb,
                                            const double *beta,
                                            double *const *C,
                                            int ldc,
                                            int batch_count);

// Like `hipblasDsyr2kBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyr2kBatched_64(hipblasHandle_t handle,
                                               hipblasFillMode_t uplo,
                                               hipblasOperation_t trans,
                                               int64_t n,
                                               int64_t k,
                                               const double *alpha,
                                               const double *const *A,
                                               int64_t lda,
                                               const double *const *B,
                                               int64_t ldb,
                                               const double *beta,
                                               double *const *C,
                                               int64_t ldc,
                                               int64_t batch_count);

// `hipblasCsyr2k` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCsyr2kBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasOperation_t trans,
                                            int n,
                                            int k,
                                            const hipComplex *alpha,
                                            const hipComplex *const *A,
                                            int lda,
                                            const hipComplex *const *B,
                                            int ldb,
                                            const hipComplex *beta,
                                            hipComplex *const *C,
                                            int ldc,
                                            int batch_count);

// Like `hipblasCsyr2kBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyr2kBatched_64(hipblasHandle_t handle,
                                               hipblasFillMode_t uplo,
                                               hipblasOperation_t trans,
                                               int64_t n,
                                               int64_t k,
                                               const hipComplex *alpha,
                                               const hipComplex *const *A,
                                               int64_t lda,
                                               const hipComplex *const *B,
                                               int64_t ldb,
                                               const hipComplex *beta,
                                               hipComplex *const *C,
                                               int64_t ldc,
                                               int64_t batch_count);

// `hipblasZsyr2k` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZsyr2kBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasOperation_t trans,
                                            int n,
                                            int k,
                                            const hipDoubleComplex *alpha,
                                            const hipDoubleComplex *const *A,
                                            int lda,
                                            const hipDoubleComplex *const *B,
                                            int ldb,
                                            const hipDoubleComplex *beta,
                                            hipDoubleComplex *const *C,
                                            int ldc,
                                            int batch_count);

// Like `hipblasZsyr2kBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyr2kBatched_64(hipblasHandle_t handle,
                                               hipblasFillMode_t uplo,
                                               hipblasOperation_t trans,
                                               int64_t n,
                                               int64_t k,
                                               const hipDoubleComplex *alpha,
                                               const hipDoubleComplex *const *A,
                                               int64_t lda,
                                               const hipDoubleComplex *const *B,
                                               int64_t ldb,
                                               const hipDoubleComplex *beta,
                                               hipDoubleComplex *const *C,
                                               int64_t ldc,
                                               int64_t batch_count);

// `hipblasSsyr2k` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSsyr2kStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int k,
                                                   const float *alpha,
                                                   const float *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const float *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   const float *beta,
                                                   float *C,
                                                   int ldc,
                                                   hipblasStride stride_c,
                                                   int batch_count);

// Like `hipblasSsyr2kStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSsyr2kStridedBatched_64(hipblasHandle_t handle,
                                                      hipblasFillMode_t uplo,
                                                      hipblasOperation_t trans,
                                                      int64_t n,
                                                      int64_t k,
                                                      const float *alpha,
                                                      const float *A,
                                                      int64_t lda,
                                                      hipblasStride stride_a,
                                                      const float *B,
                                                      int64_t ldb,
                                                      hipblasStride stride_b,
                                                      const float *beta,
                                                      float *C,
                                                      int64_t ldc,
                                                      hipblasStride stride_c,
                                                      int64_t batch_count);

// `hipblasDsyr2k` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDsyr2kStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int k,
                                                   const double *alpha,
                                                   const double *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const double *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   const double *beta,
                                                   double *C,
                                                   int ldc,
                                                   hipblasStride stride_c,
                                                   int batch_count);

// Like `hipblasDsyr2kStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDsyr2kStridedBatched_64(hipblasHandle_t handle,
                                                      hipblasFillMode_t uplo,
                                                      hipblasOperation_t trans,
                                                      int64_t n,
                                                      int64_t k,
                                                      const double *alpha,
                                                      const double *A,
                                                      int64_t lda,
                                                      hipblasStride stride_a,
                                                      const double *B,
                                                      int64_t ldb,
                                                      hipblasStride stride_b,
                                                      const double *beta,
                                                      double *C,
                                                      int64_t ldc,
                                                      hipblasStride stride_c,
                                                      int64_t batch_count);

// `hipblasCsyr2k` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCsyr2kStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int k,
                                                   const hipComplex *alpha,
                                                   const hipComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const hipComplex *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   const hipComplex *beta,
                                                   hipComplex *C,
                                                   int ldc,
                                                   hipblasStride stride_c,
                                                   int batch_count);

// Like `hipblasCsyr2kStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCsyr2kStridedBatched_64(hipblasHandle_t handle,
                                                      hipblasFillMode_t uplo,
                                                      hipblasOperation_t trans,
                                                      int64_t n,
                                                      int64_t k,
                                                      const hipComplex *alpha,
                                                      const hipComplex *A,
                                                      int64_t lda,
                                                      hipblasStride stride_a,
                                                      const hipComplex *B,
                                                      int64_t ldb,
                                                      hipblasStride stride_b,
                                                      const hipComplex *beta,
                                                      hipComplex *C,
                                                      int64_t ldc,
                                                      hipblasStride stride_c,
                                                      int64_t batch_count);

// `hipblasZsyr2k` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZsyr2kStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int k,
                                                   const hipDoubleComplex *alpha,
                                                   const hipDoubleComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const hipDoubleComplex *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   const hipDoubleComplex *beta,
                                                   hipDoubleComplex *C,
                                                   int ldc,
                                                   hipblasStride stride_c,
                                                   int batch_count);

// Like `hipblasZsyr2kStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZsyr2kStridedBatched_64(hipblasHandle_t handle,
                                                      hipblasFillMode_t uplo,
                                                      hipblasOperation_t trans,
                                                      int64_t n,
                                                      int64_t k,
                                                      const hipDoubleComplex *alpha,
                                                      const hipDoubleComplex *A,
                                                      int64_t lda,
                                                      hipblasStride stride_a,
                                                      const hipDoubleComplex *B,
                                                      int64_t ldb,
                                                      hipblasStride stride_b,
                                                      const hipDoubleComplex *beta,
                                                      hipDoubleComplex *C,
                                                      int64_t ldc,
                                                      hipblasStride stride_c,
                                                      int64_t batch_count);

// `C = alpha * op(A) * op(B)^H + conj(alpha) * op(B) * op(A)^H + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasCher2k(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasOperation_t trans,
                                     int n,
                                     int k,
                                     const hipComplex *alpha,
                                     const hipComplex *A,
                                     int lda,
                                     const hipComplex *B,
                                     int ldb,
                                     const float *beta,
                                     hipComplex *C,
                                     int ldc);

// Like `hipblasCher2k`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCher2k_64(hipblasHandle_t handle,
                                        hipblasFillMode_t uplo,
                                        hipblasOperation_t trans,
                                        int64_t n,
                                        int64_t k,
                                        const hipComplex *alpha,
                                        const hipComplex *A,
                                        int64_t lda,
                                        const hipComplex *B,
                                        int64_t ldb,
                                        const float *beta,
                                        hipComplex *C,
                                        int64_t ldc);

// `C = alpha * op(A) * op(B)^H + conj(alpha) * op(B) * op(A)^H + beta * C` on one triangle.
hipblasStatus_t anyroc_hipblasZher2k(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasOperation_t trans,
                                     int n,
                                     int k,
                                     const hipDoubleComplex *alpha,
                                     const hipDoubleComplex *A,
                                     int lda,
                                     const hipDoubleComplex *B,
                                     int ldb,
                                     const double *beta,
                                     hipDoubleComplex *C,
                                     int ldc);

// Like `hipblasZher2k`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZher2k_64(hipblasHandle_t handle,
                                        hipblasFillMode_t uplo,
                                        hipblasOperation_t trans,
                                        int64_t n,
                                        int64_t k,
                                        const hipDoubleComplex *alpha,
                                        const hipDoubleComplex *A,
                                        int64_t lda,
                                        const hipDoubleComplex *B,
                                        int64_t ldb,
                                        const double *beta,
                                        hipDoubleComplex *C,
                                        int64_t ldc);

// `hipblasCher2k` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCher2kBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasOperation_t trans,
                                            int n,
                                            int k,
                                            const hipComplex *alpha,
                                            const hipComplex *const *A,
                                            int lda,
                                            const hipComplex *const *B,
                                            int ldb,
                                            const float *beta,
                                            hipComplex *const *C,
                                            int ldc,
                                            int batch_count);

// Like `hipblasCher2kBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCher2kBatched_64(hipblasHandle_t handle,
                                               hipblasFillMode_t uplo,
                                               hipblasOperation_t trans,
                                               int64_t n,
                                               int64_t k,
                                               const hipComplex *alpha,
                                               const hipComplex *const *A,
                                               int64_t lda,
                                               const hipComplex *const *B,
                                               int64_t ldb,
                                               const float *beta,
                                               hipComplex *const *C,
                                               int64_t ldc,
                                               int64_t batch_count);

// `hipblasZher2k` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZher2kBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasOperation_t trans,
                                            int n,
                                            int k,
                                            const hipDoubleComplex *alpha,
                                            const hipDoubleComplex *const *A,
                                            int lda,
                                            const hipDoubleComplex *const *B,
                                            int ldb,
                                            const double *beta,
                                            hipDoubleComplex *const *C,
                                            int ldc,
                                            int batch_count);

// Like `hipblasZher2kBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZher2kBatched_64(hipblasHandle_t handle,
                                               hipblasFillMode_t uplo,
                                               hipblasOperation_t trans,
                                               int64_t n,
                                               int64_t k,
                                               const hipDoubleComplex *alpha,
                                               const hipDoubleComplex *const *A,
                                               int64_t lda,
                                               const hipDoubleComplex *const *B,
                                               int64_t ldb,
                                               const double *beta,
                                               hipDoubleComplex *const *C,
                                               int64_t ldc,
                                               int64_t batch_count);

// `hipblasCher2k` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCher2kStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int k,
                                                   const hipComplex *alpha,
                                                   const hipComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const hipComplex *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   const float *beta,
                                                   hipComplex *C,
                                                   int ldc,
                                                   hipblasStride stride_c,
                                                   int batch_count);

// Like `hipblasCher2kStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCher2kStridedBatched_64(hipblasHandle_t handle,
                                                      hipblasFillMode_t uplo,
                                                      hipblasOperation_t trans,
                                                      int64_t n,
                                                      int64_t k,
                                                      const hipComplex *alpha,
                                                      const hipComplex *A,
                                                      int64_t lda,
                                                      hipblasStride stride_a,
                                                      const hipComplex *B,
                                                      int64_t ldb,
                                                      hipblasStride stride_b,
                                                      const float *beta,
                                                      hipComplex *C,
                                                      int64_t ldc,
                                                      hipblasStride stride_c,
                                                      int64_t batch_count);

// `hipblasZher2k` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZher2kStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int k,
                                                   const hipDoubleComplex *alpha,
                                                   const hipDoubleComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const hipDoubleComplex *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   const double *beta,
                                                   hipDoubleComplex *C,
                                                   int ldc,
                                                   hipblasStride stride_c,
                                                   int batch_count);

// Like `hipblasZher2kStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZher2kStridedBatched_64(hipblasHandle_t handle,
                                                      hipblasFillMode_t uplo,
                                                      hipblasOperation_t trans,
                                                      int64_t n,
                                                      int64_t k,
                                                      const hipDoubleComplex *alpha,
                                                      const hipDoubleComplex *A,
                                                      int64_t lda,
                                                      hipblasStride stride_a,
                                                      const hipDoubleComplex *B,
                                                      int64_t ldb,
                                                      hipblasStride stride_b,
                                                      const double *beta,
                                                      hipDoubleComplex *C,
                                                      int64_t ldc,
                                                      hipblasStride stride_c,
                                                      int64_t batch_count);

// `C = alpha * op(A) * B` for a triangular `A`, or with `B * op(A)` from the right. `C` may be `B`.
hipblasStatus_t anyroc_hipblasStrmm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int m,
                                    int n,
                                    const float *alpha,
                                    const float *A,
                                    int lda,
                                    const float *B,
                                    int ldb,
                                    float *C,
                                    int ldc);

// Like `hipblasStrmm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStrmm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t m,
                                       int64_t n,
                                       const float *alpha,
                                       const float *A,
                                       int64_t lda,
                                       const float *B,
                                       int64_t ldb,
                                       float *C,
                                       int64_t ldc);

// `C = alpha * op(A) * B` for a triangular `A`, or with `B * op(A)` from the right. `C` may be `B`.
hipblasStatus_t anyroc_hipblasDtrmm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int m,
                                    int n,
                                    const double *alpha,
                                    const double *A,
                                    int lda,
                                    const double *B,
                                    int ldb,
                                    double *C,
                                    int ldc);

// Like `hipblasDtrmm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtrmm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t m,
                                       int64_t n,
                                       const double *alpha,
                                       const double *A,
                                       int64_t lda,
                                       const double *B,
                                       int64_t ldb,
                                       double *C,
                                       int64_t ldc);

// `C = alpha * op(A) * B` for a triangular `A`, or with `B * op(A)` from the right. `C` may be `B`.
hipblasStatus_t anyroc_hipblasCtrmm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int m,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *A,
                                    int lda,
                                    const hipComplex *B,
                                    int ldb,
                                    hipComplex *C,
                                    int ldc);

// Like `hipblasCtrmm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtrmm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t m,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *A,
                                       int64_t lda,
                                       const hipComplex *B,
                                       int64_t ldb,
                                       hipComplex *C,
                                       int64_t ldc);

// `C = alpha * op(A) * B` for a triangular `A`, or with `B * op(A)` from the right. `C` may be `B`.
hipblasStatus_t anyroc_hipblasZtrmm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int m,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    const hipDoubleComplex *B,
                                    int ldb,
                                    hipDoubleComplex *C,
                                    int ldc);

// Like `hipblasZtrmm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtrmm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t m,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       const hipDoubleComplex *B,
                                       int64_t ldb,
                                       hipDoubleComplex *C,
                                       int64_t ldc);

// `hipblasStrmm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasStrmmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int m,
                                           int n,
                                           const float *alpha,
                                           const float *const *A,
                                           int lda,
                                           const float *const *B,
                                           int ldb,
                                           float *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasStrmmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStrmmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t m,
                                              int64_t n,
                                              const float *alpha,
                                              const float *const *A,
                                              int64_t lda,
                                              const float *const *B,
                                              int64_t ldb,
                                              float *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasDtrmm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDtrmmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int m,
                                           int n,
                                           const double *alpha,
                                           const double *const *A,
                                           int lda,
                                           const double *const *B,
                                           int ldb,
                                           double *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasDtrmmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtrmmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t m,
                                              int64_t n,
                                              const double *alpha,
                                              const double *const *A,
                                              int64_t lda,
                                              const double *const *B,
                                              int64_t ldb,
                                              double *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasCtrmm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCtrmmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int m,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *A,
                                           int lda,
                                           const hipComplex *const *B,
                                           int ldb,
                                           hipComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasCtrmmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtrmmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t m,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              const hipComplex *const *B,
                                              int64_t ldb,
                                              hipComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasZtrmm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZtrmmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int m,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           const hipDoubleComplex *const *B,
                                           int ldb,
                                           hipDoubleComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasZtrmmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtrmmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t m,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              const hipDoubleComplex *const *B,
                                              int64_t ldb,
                                              hipDoubleComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasStrmm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasStrmmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int m,
                                                  int n,
                                                  const float *alpha,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const float *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  float *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasStrmmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStrmmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t m,
                                                     int64_t n,
                                                     const float *alpha,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const float *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     float *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasDtrmm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDtrmmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int m,
                                                  int n,
                                                  const double *alpha,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const double *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  double *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasDtrmmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtrmmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t m,
                                                     int64_t n,
                                                     const double *alpha,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const double *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     double *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasCtrmm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCtrmmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int m,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  hipComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasCtrmmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtrmmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipComplex *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     hipComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasZtrmm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZtrmmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int m,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipDoubleComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  hipDoubleComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasZtrmmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtrmmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipDoubleComplex *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     hipDoubleComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `B = alpha * inverse(op(A)) * B` for a triangular `A`, or with `B * inverse(op(A))` from the right.
hipblasStatus_t anyroc_hipblasStrsm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int m,
                                    int n,
                                    const float *alpha,
                                    const float *A,
                                    int lda,
                                    float *B,
                                    int ldb);

// Like `hipblasStrsm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStrsm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t m,
                                       int64_t n,
                                       const float *alpha,
                                       const float *A,
                                       int64_t lda,
                                       float *B,
                                       int64_t ldb);

// `B = alpha * inverse(op(A)) * B` for a triangular `A`, or with `B * inverse(op(A))` from the right.
hipblasStatus_t anyroc_hipblasDtrsm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int m,
                                    int n,
                                    const double *alpha,
                                    const double *A,
                                    int lda,
                                    double *B,
                                    int ldb);

// Like `hipblasDtrsm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtrsm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t m,
                                       int64_t n,
                                       const double *alpha,
                                       const double *A,
                                       int64_t lda,
                                       double *B,
                                       int64_t ldb);

// `B = alpha * inverse(op(A)) * B` for a triangular `A`, or with `B * inverse(op(A))` from the right.
hipblasStatus_t anyroc_hipblasCtrsm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int m,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *A,
                                    int lda,
                                    hipComplex *B,
                                    int ldb);

// Like `hipblasCtrsm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtrsm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t m,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *A,
                                       int64_t lda,
                                       hipComplex *B,
                                       int64_t ldb);

// `B = alpha * inverse(op(A)) * B` for a triangular `A`, or with `B * inverse(op(A))` from the right.
hipblasStatus_t anyroc_hipblasZtrsm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    hipblasFillMode_t uplo,
                                    hipblasOperation_t trans,
                                    hipblasDiagType_t diag,
                                    int m,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    hipDoubleComplex *B,
                                    int ldb);

// Like `hipblasZtrsm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtrsm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       hipblasFillMode_t uplo,
                                       hipblasOperation_t trans,
                                       hipblasDiagType_t diag,
                                       int64_t m,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       hipDoubleComplex *B,
                                       int64_t ldb);

// `hipblasStrsm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasStrsmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int m,
                                           int n,
                                           const float *alpha,
                                           const float *const *A,
                                           int lda,
                                           float *const *B,
                                           int ldb,
                                           int batch_count);

// Like `hipblasStrsmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStrsmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t m,
                                              int64_t n,
                                              const float *alpha,
                                              const float *const *A,
                                              int64_t lda,
                                              float *const *B,
                                              int64_t ldb,
                                              int64_t batch_count);

// `hipblasDtrsm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDtrsmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int m,
                                           int n,
                                           const double *alpha,
                                           const double *const *A,
                                           int lda,
                                           double *const *B,
                                           int ldb,
                                           int batch_count);

// Like `hipblasDtrsmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtrsmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t m,
                                              int64_t n,
                                              const double *alpha,
                                              const double *const *A,
                                              int64_t lda,
                                              double *const *B,
                                              int64_t ldb,
                                              int64_t batch_count);

// `hipblasCtrsm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCtrsmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int m,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *A,
                                           int lda,
                                           hipComplex *const *B,
                                           int ldb,
                                           int batch_count);

// Like `hipblasCtrsmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtrsmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t m,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              hipComplex *const *B,
                                              int64_t ldb,
                                              int64_t batch_count);

// `hipblasZtrsm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZtrsmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           hipblasFillMode_t uplo,
                                           hipblasOperation_t trans,
                                           hipblasDiagType_t diag,
                                           int m,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           hipDoubleComplex *const *B,
                                           int ldb,
                                           int batch_count);

// Like `hipblasZtrsmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtrsmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              hipblasFillMode_t uplo,
                                              hipblasOperation_t trans,
                                              hipblasDiagType_t diag,
                                              int64_t m,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              hipDoubleComplex *const *B,
                                              int64_t ldb,
                                              int64_t batch_count);

// `hipblasStrsm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasStrsmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int m,
                                                  int n,
                                                  const float *alpha,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  float *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  int batch_count);

// Like `hipblasStrsmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasStrsmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t m,
                                                     int64_t n,
                                                     const float *alpha,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     float *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     int64_t batch_count);

// `hipblasDtrsm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDtrsmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int m,
                                                  int n,
                                                  const double *alpha,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  double *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  int batch_count);

// Like `hipblasDtrsmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDtrsmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t m,
                                                     int64_t n,
                                                     const double *alpha,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     double *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     int64_t batch_count);

// `hipblasCtrsm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCtrsmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int m,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  hipComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  int batch_count);

// Like `hipblasCtrsmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCtrsmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     hipComplex *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     int64_t batch_count);

// `hipblasZtrsm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZtrsmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  hipblasFillMode_t uplo,
                                                  hipblasOperation_t trans,
                                                  hipblasDiagType_t diag,
                                                  int m,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  hipDoubleComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  int batch_count);

// Like `hipblasZtrsmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZtrsmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     hipblasFillMode_t uplo,
                                                     hipblasOperation_t trans,
                                                     hipblasDiagType_t diag,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     hipDoubleComplex *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     int64_t batch_count);

// `invA = inverse(A)` for a triangular `A`, with zeros in the other triangle.
hipblasStatus_t anyroc_hipblasStrtri(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasDiagType_t diag,
                                     int n,
                                     const float *A,
                                     int lda,
                                     float *invA,
                                     int ldinvA);

// `invA = inverse(A)` for a triangular `A`, with zeros in the other triangle.
hipblasStatus_t anyroc_hipblasDtrtri(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasDiagType_t diag,
                                     int n,
                                     const double *A,
                                     int lda,
                                     double *invA,
                                     int ldinvA);

// `invA = inverse(A)` for a triangular `A`, with zeros in the other triangle.
hipblasStatus_t anyroc_hipblasCtrtri(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasDiagType_t diag,
                                     int n,
                                     const hipComplex *A,
                                     int lda,
                                     hipComplex *invA,
                                     int ldinvA);

// `invA = inverse(A)` for a triangular `A`, with zeros in the other triangle.
hipblasStatus_t anyroc_hipblasZtrtri(hipblasHandle_t handle,
                                     hipblasFillMode_t uplo,
                                     hipblasDiagType_t diag,
                                     int n,
                                     const hipDoubleComplex *A,
                                     int lda,
                                     hipDoubleComplex *invA,
                                     int ldinvA);

// `hipblasStrtri` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasStrtriBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasDiagType_t diag,
                                            int n,
                                            const float *const *A,
                                            int lda,
                                            float **invA,
                                            int ldinvA,
                                            int batch_count);

// `hipblasDtrtri` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDtrtriBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasDiagType_t diag,
                                            int n,
                                            const double *const *A,
                                            int lda,
                                            double **invA,
                                            int ldinvA,
                                            int batch_count);

// `hipblasCtrtri` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCtrtriBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasDiagType_t diag,
                                            int n,
                                            const hipComplex *const *A,
                                            int lda,
                                            hipComplex **invA,
                                            int ldinvA,
                                            int batch_count);

// `hipblasZtrtri` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZtrtriBatched(hipblasHandle_t handle,
                                            hipblasFillMode_t uplo,
                                            hipblasDiagType_t diag,
                                            int n,
                                            const hipDoubleComplex *const *A,
                                            int lda,
                                            hipDoubleComplex **invA,
                                            int ldinvA,
                                            int batch_count);

// `hipblasStrtri` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasStrtriStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasDiagType_t diag,
                                                   int n,
                                                   const float *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   float *invA,
                                                   int ldinvA,
                                                   hipblasStride stride_inva,
                                                   int batch_count);

// `hipblasDtrtri` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDtrtriStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasDiagType_t diag,
                                                   int n,
                                                   const double *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   double *invA,
                                                   int ldinvA,
                                                   hipblasStride stride_inva,
                                                   int batch_count);

// `hipblasCtrtri` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCtrtriStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasDiagType_t diag,
                                                   int n,
                                                   const hipComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   hipComplex *invA,
                                                   int ldinvA,
                                                   hipblasStride stride_inva,
                                                   int batch_count);

// `hipblasZtrtri` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZtrtriStridedBatched(hipblasHandle_t handle,
                                                   hipblasFillMode_t uplo,
                                                   hipblasDiagType_t diag,
                                                   int n,
                                                   const hipDoubleComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   hipDoubleComplex *invA,
                                                   int ldinvA,
                                                   hipblasStride stride_inva,
                                                   int batch_count);

// `C = alpha * op(A) + beta * op(B)`. `C` may be an input that is not transposed.
hipblasStatus_t anyroc_hipblasSgeam(hipblasHandle_t handle,
                                    hipblasOperation_t transA,
                                    hipblasOperation_t transB,
                                    int m,
                                    int n,
                                    const float *alpha,
                                    const float *A,
                                    int lda,
                                    const float *beta,
                                    const float *B,
                                    int ldb,
                                    float *C,
                                    int ldc);

// Like `hipblasSgeam`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgeam_64(hipblasHandle_t handle,
                                       hipblasOperation_t transA,
                                       hipblasOperation_t transB,
                                       int64_t m,
                                       int64_t n,
                                       const float *alpha,
                                       const float *A,
                                       int64_t lda,
                                       const float *beta,
                                       const float *B,
                                       int64_t ldb,
                                       float *C,
                                       int64_t ldc);

// `C = alpha * op(A) + beta * op(B)`. `C` may be an input that is not transposed.
hipblasStatus_t anyroc_hipblasDgeam(hipblasHandle_t handle,
                                    hipblasOperation_t transA,
                                    hipblasOperation_t transB,
                                    int m,
                                    int n,
                                    const double *alpha,
                                    const double *A,
                                    int lda,
                                    const double *beta,
                                    const double *B,
                                    int ldb,
                                    double *C,
                                    int ldc);

// Like `hipblasDgeam`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgeam_64(hipblasHandle_t handle,
                                       hipblasOperation_t transA,
                                       hipblasOperation_t transB,
                                       int64_t m,
                                       int64_t n,
                                       const double *alpha,
                                       const double *A,
                                       int64_t lda,
                                       const double *beta,
                                       const double *B,
                                       int64_t ldb,
                                       double *C,
                                       int64_t ldc);

// `C = alpha * op(A) + beta * op(B)`. `C` may be an input that is not transposed.
hipblasStatus_t anyroc_hipblasCgeam(hipblasHandle_t handle,
                                    hipblasOperation_t transA,
                                    hipblasOperation_t transB,
                                    int m,
                                    int n,
                                    const hipComplex *alpha,
                                    const hipComplex *A,
                                    int lda,
                                    const hipComplex *beta,
                                    const hipComplex *B,
                                    int ldb,
                                    hipComplex *C,
                                    int ldc);

// Like `hipblasCgeam`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgeam_64(hipblasHandle_t handle,
                                       hipblasOperation_t transA,
                                       hipblasOperation_t transB,
                                       int64_t m,
                                       int64_t n,
                                       const hipComplex *alpha,
                                       const hipComplex *A,
                                       int64_t lda,
                                       const hipComplex *beta,
                                       const hipComplex *B,
                                       int64_t ldb,
                                       hipComplex *C,
                                       int64_t ldc);

// `C = alpha * op(A) + beta * op(B)`. `C` may be an input that is not transposed.
hipblasStatus_t anyroc_hipblasZgeam(hipblasHandle_t handle,
                                    hipblasOperation_t transA,
                                    hipblasOperation_t transB,
                                    int m,
                                    int n,
                                    const hipDoubleComplex *alpha,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    const hipDoubleComplex *beta,
                                    const hipDoubleComplex *B,
                                    int ldb,
                                    hipDoubleComplex *C,
                                    int ldc);

// Like `hipblasZgeam`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgeam_64(hipblasHandle_t handle,
                                       hipblasOperation_t transA,
                                       hipblasOperation_t transB,
                                       int64_t m,
                                       int64_t n,
                                       const hipDoubleComplex *alpha,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       const hipDoubleComplex *beta,
                                       const hipDoubleComplex *B,
                                       int64_t ldb,
                                       hipDoubleComplex *C,
                                       int64_t ldc);

// `hipblasSgeam` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSgeamBatched(hipblasHandle_t handle,
                                           hipblasOperation_t transA,
                                           hipblasOperation_t transB,
                                           int m,
                                           int n,
                                           const float *alpha,
                                           const float *const *A,
                                           int lda,
                                           const float *beta,
                                           const float *const *B,
                                           int ldb,
                                           float *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasSgeamBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgeamBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t transA,
                                              hipblasOperation_t transB,
                                              int64_t m,
                                              int64_t n,
                                              const float *alpha,
                                              const float *const *A,
                                              int64_t lda,
                                              const float *beta,
                                              const float *const *B,
                                              int64_t ldb,
                                              float *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasDgeam` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDgeamBatched(hipblasHandle_t handle,
                                           hipblasOperation_t transA,
                                           hipblasOperation_t transB,
                                           int m,
                                           int n,
                                           const double *alpha,
                                           const double *const *A,
                                           int lda,
                                           const double *beta,
                                           const double *const *B,
                                           int ldb,
                                           double *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasDgeamBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgeamBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t transA,
                                              hipblasOperation_t transB,
                                              int64_t m,
                                              int64_t n,
                                              const double *alpha,
                                              const double *const *A,
                                              int64_t lda,
                                              const double *beta,
                                              const double *const *B,
                                              int64_t ldb,
                                              double *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasCgeam` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCgeamBatched(hipblasHandle_t handle,
                                           hipblasOperation_t transA,
                                           hipblasOperation_t transB,
                                           int m,
                                           int n,
                                           const hipComplex *alpha,
                                           const hipComplex *const *A,
                                           int lda,
                                           const hipComplex *beta,
                                           const hipComplex *const *B,
                                           int ldb,
                                           hipComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasCgeamBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgeamBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t transA,
                                              hipblasOperation_t transB,
                                              int64_t m,
                                              int64_t n,
                                              const hipComplex *alpha,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              const hipComplex *beta,
                                              const hipComplex *const *B,
                                              int64_t ldb,
                                              hipComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasZgeam` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZgeamBatched(hipblasHandle_t handle,
                                           hipblasOperation_t transA,
                                           hipblasOperation_t transB,
                                           int m,
                                           int n,
                                           const hipDoubleComplex *alpha,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           const hipDoubleComplex *beta,
                                           const hipDoubleComplex *const *B,
                                           int ldb,
                                           hipDoubleComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasZgeamBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgeamBatched_64(hipblasHandle_t handle,
                                              hipblasOperation_t transA,
                                              hipblasOperation_t transB,
                                              int64_t m,
                                              int64_t n,
                                              const hipDoubleComplex *alpha,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              const hipDoubleComplex *beta,
                                              const hipDoubleComplex *const *B,
                                              int64_t ldb,
                                              hipDoubleComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasSgeam` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSgeamStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t transA,
                                                  hipblasOperation_t transB,
                                                  int m,
                                                  int n,
                                                  const float *alpha,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const float *beta,
                                                  const float *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  float *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasSgeamStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSgeamStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t transA,
                                                     hipblasOperation_t transB,
                                                     int64_t m,
                                                     int64_t n,
                                                     const float *alpha,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const float *beta,
                                                     const float *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     float *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasDgeam` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDgeamStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t transA,
                                                  hipblasOperation_t transB,
                                                  int m,
                                                  int n,
                                                  const double *alpha,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const double *beta,
                                                  const double *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  double *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasDgeamStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDgeamStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t transA,
                                                     hipblasOperation_t transB,
                                                     int64_t m,
                                                     int64_t n,
                                                     const double *alpha,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const double *beta,
                                                     const double *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     double *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasCgeam` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCgeamStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t transA,
                                                  hipblasOperation_t transB,
                                                  int m,
                                                  int n,
                                                  const hipComplex *alpha,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipComplex *beta,
                                                  const hipComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  hipComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasCgeamStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCgeamStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t transA,
                                                     hipblasOperation_t transB,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipComplex *alpha,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipComplex *beta,
                                                     const hipComplex *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     hipComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasZgeam` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZgeamStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t transA,
                                                  hipblasOperation_t transB,
                                                  int m,
                                                  int n,
                                                  const hipDoubleComplex *alpha,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipDoubleComplex *beta,
                                                  const hipDoubleComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  hipDoubleComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasZgeamStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZgeamStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasOperation_t transA,
                                                     hipblasOperation_t transB,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipDoubleComplex *alpha,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipDoubleComplex *beta,
                                                     const hipDoubleComplex *B,
                                                     int64_t ldb,
                                                     hipblasStride stride_b,
                                                     hipDoubleComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `C = diag(x) * A`, or `A * diag(x)` from the right.
hipblasStatus_t anyroc_hipblasSdgmm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    int m,
                                    int n,
                                    const float *A,
                                    int lda,
                                    const float *x,
                                    int incx,
                                    float *C,
                                    int ldc);

// Like `hipblasSdgmm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSdgmm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       int64_t m,
                                       int64_t n,
                                       const float *A,
                                       int64_t lda,
                                       const float *x,
                                       int64_t incx,
                                       float *C,
                                       int64_t ldc);

// `C = diag(x) * A`, or `A * diag(x)` from the right.
hipblasStatus_t anyroc_hipblasDdgmm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    int m,
                                    int n,
                                    const double *A,
                                    int lda,
                                    const double *x,
                                    int incx,
                                    double *C,
                                    int ldc);

// Like `hipblasDdgmm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDdgmm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       int64_t m,
                                       int64_t n,
                                       const double *A,
                                       int64_t lda,
                                       const double *x,
                                       int64_t incx,
                                       double *C,
                                       int64_t ldc);

// `C = diag(x) * A`, or `A * diag(x)` from the right.
hipblasStatus_t anyroc_hipblasCdgmm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    int m,
                                    int n,
                                    const hipComplex *A,
                                    int lda,
                                    const hipComplex *x,
                                    int incx,
                                    hipComplex *C,
                                    int ldc);

// Like `hipblasCdgmm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCdgmm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       int64_t m,
                                       int64_t n,
                                       const hipComplex *A,
                                       int64_t lda,
                                       const hipComplex *x,
                                       int64_t incx,
                                       hipComplex *C,
                                       int64_t ldc);

// `C = diag(x) * A`, or `A * diag(x)` from the right.
hipblasStatus_t anyroc_hipblasZdgmm(hipblasHandle_t handle,
                                    hipblasSideMode_t side,
                                    int m,
                                    int n,
                                    const hipDoubleComplex *A,
                                    int lda,
                                    const hipDoubleComplex *x,
                                    int incx,
                                    hipDoubleComplex *C,
                                    int ldc);

// Like `hipblasZdgmm`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdgmm_64(hipblasHandle_t handle,
                                       hipblasSideMode_t side,
                                       int64_t m,
                                       int64_t n,
                                       const hipDoubleComplex *A,
                                       int64_t lda,
                                       const hipDoubleComplex *x,
                                       int64_t incx,
                                       hipDoubleComplex *C,
                                       int64_t ldc);

// `hipblasSdgmm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSdgmmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           int m,
                                           int n,
                                           const float *const *A,
                                           int lda,
                                           const float *const *x,
                                           int incx,
                                           float *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasSdgmmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSdgmmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              int64_t m,
                                              int64_t n,
                                              const float *const *A,
                                              int64_t lda,
                                              const float *const *x,
                                              int64_t incx,
                                              float *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasDdgmm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDdgmmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           int m,
                                           int n,
                                           const double *const *A,
                                           int lda,
                                           const double *const *x,
                                           int incx,
                                           double *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasDdgmmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDdgmmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              int64_t m,
                                              int64_t n,
                                              const double *const *A,
                                              int64_t lda,
                                              const double *const *x,
                                              int64_t incx,
                                              double *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasCdgmm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCdgmmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           int m,
                                           int n,
                                           const hipComplex *const *A,
                                           int lda,
                                           const hipComplex *const *x,
                                           int incx,
                                           hipComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasCdgmmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCdgmmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              int64_t m,
                                              int64_t n,
                                              const hipComplex *const *A,
                                              int64_t lda,
                                              const hipComplex *const *x,
                                              int64_t incx,
                                              hipComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasZdgmm` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZdgmmBatched(hipblasHandle_t handle,
                                           hipblasSideMode_t side,
                                           int m,
                                           int n,
                                           const hipDoubleComplex *const *A,
                                           int lda,
                                           const hipDoubleComplex *const *x,
                                           int incx,
                                           hipDoubleComplex *const *C,
                                           int ldc,
                                           int batch_count);

// Like `hipblasZdgmmBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdgmmBatched_64(hipblasHandle_t handle,
                                              hipblasSideMode_t side,
                                              int64_t m,
                                              int64_t n,
                                              const hipDoubleComplex *const *A,
                                              int64_t lda,
                                              const hipDoubleComplex *const *x,
                                              int64_t incx,
                                              hipDoubleComplex *const *C,
                                              int64_t ldc,
                                              int64_t batch_count);

// `hipblasSdgmm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSdgmmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  int m,
                                                  int n,
                                                  const float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const float *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  float *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasSdgmmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasSdgmmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     int64_t m,
                                                     int64_t n,
                                                     const float *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const float *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     float *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasDdgmm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDdgmmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  int m,
                                                  int n,
                                                  const double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const double *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  double *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasDdgmmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDdgmmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     int64_t m,
                                                     int64_t n,
                                                     const double *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const double *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     double *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasCdgmm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCdgmmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  int m,
                                                  int n,
                                                  const hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  hipComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasCdgmmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasCdgmmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     hipComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `hipblasZdgmm` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZdgmmStridedBatched(hipblasHandle_t handle,
                                                  hipblasSideMode_t side,
                                                  int m,
                                                  int n,
                                                  const hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  const hipDoubleComplex *x,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  hipDoubleComplex *C,
                                                  int ldc,
                                                  hipblasStride stride_c,
                                                  int batch_count);

// Like `hipblasZdgmmStridedBatched`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasZdgmmStridedBatched_64(hipblasHandle_t handle,
                                                     hipblasSideMode_t side,
                                                     int64_t m,
                                                     int64_t n,
                                                     const hipDoubleComplex *A,
                                                     int64_t lda,
                                                     hipblasStride stride_a,
                                                     const hipDoubleComplex *x,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     hipDoubleComplex *C,
                                                     int64_t ldc,
                                                     hipblasStride stride_c,
                                                     int64_t batch_count);

// `x = alpha * x`.
hipblasStatus_t anyroc_hipblasScalEx(hipblasHandle_t handle,
                                     int n,
                                     const void *alpha,
                                     hipDataType alpha_type,
                                     void *x,
                                     hipDataType x_type,
                                     int incx,
                                     hipDataType execution_type);

// Like `hipblasScalEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasScalEx_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const void *alpha,
                                        hipDataType alpha_type,
                                        void *x,
                                        hipDataType x_type,
                                        int64_t incx,
                                        hipDataType execution_type);

// `hipblasScalEx` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasScalBatchedEx(hipblasHandle_t handle,
                                            int n,
                                            const void *alpha,
                                            hipDataType alpha_type,
                                            void *x,
                                            hipDataType x_type,
                                            int incx,
                                            int batch_count,
                                            hipDataType execution_type);

// Like `hipblasScalBatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasScalBatchedEx_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const void *alpha,
                                               hipDataType alpha_type,
                                               void *x,
                                               hipDataType x_type,
                                               int64_t incx,
                                               int64_t batch_count,
                                               hipDataType execution_type);

// `hipblasScalEx` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasScalStridedBatchedEx(hipblasHandle_t handle,
                                                   int n,
                                                   const void *alpha,
                                                   hipDataType alpha_type,
                                                   void *x,
                                                   hipDataType x_type,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   hipDataType execution_type);

// Like `hipblasScalStridedBatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasScalStridedBatchedEx_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const void *alpha,
                                                      hipDataType alpha_type,
                                                      void *x,
                                                      hipDataType x_type,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      hipDataType execution_type);

// `y = alpha * x + y`.
hipblasStatus_t anyroc_hipblasAxpyEx(hipblasHandle_t handle,
                                     int n,
                                     const void *alpha,
                                     hipDataType alpha_type,
                                     const void *x,
                                     hipDataType x_type,
                                     int incx,
                                     void *y,
                                     hipDataType y_type,
                                     int incy,
                                     hipDataType execution_type);

// Like `hipblasAxpyEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasAxpyEx_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const void *alpha,
                                        hipDataType alpha_type,
                                        const void *x,
                                        hipDataType x_type,
                                        int64_t incx,
                                        void *y,
                                        hipDataType y_type,
                                        int64_t incy,
                                        hipDataType execution_type);

// `hipblasAxpyEx` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasAxpyBatchedEx(hipblasHandle_t handle,
                                            int n,
                                            const void *alpha,
                                            hipDataType alpha_type,
                                            const void *x,
                                            hipDataType x_type,
                                            int incx,
                                            void *y,
                                            hipDataType y_type,
                                            int incy,
                                            int batch_count,
                                            hipDataType execution_type);

// Like `hipblasAxpyBatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasAxpyBatchedEx_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const void *alpha,
                                               hipDataType alpha_type,
                                               const void *x,
                                               hipDataType x_type,
                                               int64_t incx,
                                               void *y,
                                               hipDataType y_type,
                                               int64_t incy,
                                               int64_t batch_count,
                                               hipDataType execution_type);

// `hipblasAxpyEx` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasAxpyStridedBatchedEx(hipblasHandle_t handle,
                                                   int n,
                                                   const void *alpha,
                                                   hipDataType alpha_type,
                                                   const void *x,
                                                   hipDataType x_type,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   void *y,
                                                   hipDataType y_type,
                                                   int incy,
                                                   hipblasStride stride_y,
                                                   int batch_count,
                                                   hipDataType execution_type);

// Like `hipblasAxpyStridedBatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasAxpyStridedBatchedEx_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const void *alpha,
                                                      hipDataType alpha_type,
                                                      const void *x,
                                                      hipDataType x_type,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      void *y,
                                                      hipDataType y_type,
                                                      int64_t incy,
                                                      hipblasStride stride_y,
                                                      int64_t batch_count,
                                                      hipDataType execution_type);

// The sum of `x[i] * y[i]`.
hipblasStatus_t anyroc_hipblasDotEx(hipblasHandle_t handle,
                                    int n,
                                    const void *x,
                                    hipDataType x_type,
                                    int incx,
                                    const void *y,
                                    hipDataType y_type,
                                    int incy,
                                    void *result,
                                    hipDataType result_type,
                                    hipDataType execution_type);

// Like `hipblasDotEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDotEx_64(hipblasHandle_t handle,
                                       int64_t n,
                                       const void *x,
                                       hipDataType x_type,
                                       int64_t incx,
                                       const void *y,
                                       hipDataType y_type,
                                       int64_t incy,
                                       void *result,
                                       hipDataType result_type,
                                       hipDataType execution_type);

// `hipblasDotEx` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDotBatchedEx(hipblasHandle_t handle,
                                           int n,
                                           const void *x,
                                           hipDataType x_type,
                                           int incx,
                                           const void *y,
                                           hipDataType y_type,
                                           int incy,
                                           int batch_count,
                                           void *result,
                                           hipDataType result_type,
                                           hipDataType execution_type);

// Like `hipblasDotBatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDotBatchedEx_64(hipblasHandle_t handle,
                                              int64_t n,
                                              const void *x,
                                              hipDataType x_type,
                                              int64_t incx,
                                              const void *y,
                                              hipDataType y_type,
                                              int64_t incy,
                                              int64_t batch_count,
                                              void *result,
                                              hipDataType result_type,
                                              hipDataType execution_type);

// `hipblasDotEx` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDotStridedBatchedEx(hipblasHandle_t handle,
                                                  int n,
                                                  const void *x,
                                                  hipDataType x_type,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  const void *y,
                                                  hipDataType y_type,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  int batch_count,
                                                  void *result,
                                                  hipDataType result_type,
                                                  hipDataType execution_type);

// Like `hipblasDotStridedBatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDotStridedBatchedEx_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     const void *x,
                                                     hipDataType x_type,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     const void *y,
                                                     hipDataType y_type,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     int64_t batch_count,
                                                     void *result,
                                                     hipDataType result_type,
                                                     hipDataType execution_type);

// The sum of `conj(x[i]) * y[i]`.
hipblasStatus_t anyroc_hipblasDotcEx(hipblasHandle_t handle,
                                     int n,
                                     const void *x,
                                     hipDataType x_type,
                                     int incx,
                                     const void *y,
                                     hipDataType y_type,
                                     int incy,
                                     void *result,
                                     hipDataType result_type,
                                     hipDataType execution_type);

// Like `hipblasDotcEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDotcEx_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const void *x,
                                        hipDataType x_type,
                                        int64_t incx,
                                        const void *y,
                                        hipDataType y_type,
                                        int64_t incy,
                                        void *result,
                                        hipDataType result_type,
                                        hipDataType execution_type);

// `hipblasDotcEx` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDotcBatchedEx(hipblasHandle_t handle,
                                            int n,
                                            const void *x,
                                            hipDataType x_type,
                                            int incx,
                                            const void *y,
                                            hipDataType y_type,
                                            int incy,
                                            int batch_count,
                                            void *result,
                                            hipDataType result_type,
                                            hipDataType execution_type);

// Like `hipblasDotcBatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDotcBatchedEx_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const void *x,
                                               hipDataType x_type,
                                               int64_t incx,
                                               const void *y,
                                               hipDataType y_type,
                                               int64_t incy,
                                               int64_t batch_count,
                                               void *result,
                                               hipDataType result_type,
                                               hipDataType execution_type);

// `hipblasDotcEx` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDotcStridedBatchedEx(hipblasHandle_t handle,
                                                   int n,
                                                   const void *x,
                                                   hipDataType x_type,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   const void *y,
                                                   hipDataType y_type,
                                                   int incy,
                                                   hipblasStride stride_y,
                                                   int batch_count,
                                                   void *result,
                                                   hipDataType result_type,
                                                   hipDataType execution_type);

// Like `hipblasDotcStridedBatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasDotcStridedBatchedEx_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const void *x,
                                                      hipDataType x_type,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      const void *y,
                                                      hipDataType y_type,
                                                      int64_t incy,
                                                      hipblasStride stride_y,
                                                      int64_t batch_count,
                                                      void *result,
                                                      hipDataType result_type,
                                                      hipDataType execution_type);

// The Euclidean length of `x`.
hipblasStatus_t anyroc_hipblasNrm2Ex(hipblasHandle_t handle,
                                     int n,
                                     const void *x,
                                     hipDataType x_type,
                                     int incx,
                                     void *result,
                                     hipDataType result_type,
                                     hipDataType execution_type);

// Like `hipblasNrm2Ex`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasNrm2Ex_64(hipblasHandle_t handle,
                                        int64_t n,
                                        const void *x,
                                        hipDataType x_type,
                                        int64_t incx,
                                        void *result,
                                        hipDataType result_type,
                                        hipDataType execution_type);

// `hipblasNrm2Ex` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasNrm2BatchedEx(hipblasHandle_t handle,
                                            int n,
                                            const void *x,
                                            hipDataType x_type,
                                            int incx,
                                            int batch_count,
                                            void *result,
                                            hipDataType result_type,
                                            hipDataType execution_type);

// Like `hipblasNrm2BatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasNrm2BatchedEx_64(hipblasHandle_t handle,
                                               int64_t n,
                                               const void *x,
                                               hipDataType x_type,
                                               int64_t incx,
                                               int64_t batch_count,
                                               void *result,
                                               hipDataType result_type,
                                               hipDataType execution_type);

// `hipblasNrm2Ex` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasNrm2StridedBatchedEx(hipblasHandle_t handle,
                                                   int n,
                                                   const void *x,
                                                   hipDataType x_type,
                                                   int incx,
                                                   hipblasStride stride_x,
                                                   int batch_count,
                                                   void *result,
                                                   hipDataType result_type,
                                                   hipDataType execution_type);

// Like `hipblasNrm2StridedBatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasNrm2StridedBatchedEx_64(hipblasHandle_t handle,
                                                      int64_t n,
                                                      const void *x,
                                                      hipDataType x_type,
                                                      int64_t incx,
                                                      hipblasStride stride_x,
                                                      int64_t batch_count,
                                                      void *result,
                                                      hipDataType result_type,
                                                      hipDataType execution_type);

// `(x, y) = (re(c) * x + s * y, re(c) * y - conj(s) * x)`.
hipblasStatus_t anyroc_hipblasRotEx(hipblasHandle_t handle,
                                    int n,
                                    void *x,
                                    hipDataType x_type,
                                    int incx,
                                    void *y,
                                    hipDataType y_type,
                                    int incy,
                                    const void *c,
                                    const void *s,
                                    hipDataType cs_type,
                                    hipDataType execution_type);

// Like `hipblasRotEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasRotEx_64(hipblasHandle_t handle,
                                       int64_t n,
                                       void *x,
                                       hipDataType x_type,
                                       int64_t incx,
                                       void *y,
                                       hipDataType y_type,
                                       int64_t incy,
                                       const void *c,
                                       const void *s,
                                       hipDataType cs_type,
                                       hipDataType execution_type);

// `hipblasRotEx` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasRotBatchedEx(hipblasHandle_t handle,
                                           int n,
                                           void *x,
                                           hipDataType x_type,
                                           int incx,
                                           void *y,
                                           hipDataType y_type,
                                           int incy,
                                           const void *c,
                                           const void *s,
                                           hipDataType cs_type,
                                           int batch_count,
                                           hipDataType execution_type);

// Like `hipblasRotBatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasRotBatchedEx_64(hipblasHandle_t handle,
                                              int64_t n,
                                              void *x,
                                              hipDataType x_type,
                                              int64_t incx,
                                              void *y,
                                              hipDataType y_type,
                                              int64_t incy,
                                              const void *c,
                                              const void *s,
                                              hipDataType cs_type,
                                              int64_t batch_count,
                                              hipDataType execution_type);

// `hipblasRotEx` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasRotStridedBatchedEx(hipblasHandle_t handle,
                                                  int n,
                                                  void *x,
                                                  hipDataType x_type,
                                                  int incx,
                                                  hipblasStride stride_x,
                                                  void *y,
                                                  hipDataType y_type,
                                                  int incy,
                                                  hipblasStride stride_y,
                                                  const void *c,
                                                  const void *s,
                                                  hipDataType cs_type,
                                                  int batch_count,
                                                  hipDataType execution_type);

// Like `hipblasRotStridedBatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasRotStridedBatchedEx_64(hipblasHandle_t handle,
                                                     int64_t n,
                                                     void *x,
                                                     hipDataType x_type,
                                                     int64_t incx,
                                                     hipblasStride stride_x,
                                                     void *y,
                                                     hipDataType y_type,
                                                     int64_t incy,
                                                     hipblasStride stride_y,
                                                     const void *c,
                                                     const void *s,
                                                     hipDataType cs_type,
                                                     int64_t batch_count,
                                                     hipDataType execution_type);

// `c = alpha * op(a) * op(b) + beta * c`, where the scalars have the compute type, and are complex if `c` is.
// The input, output and compute types are all f16, f32 or f64, or complex with f32 or f64; or f16 or bf16, then
// the same or f32, then f32; or i8, i32 and i32.
hipblasStatus_t anyroc_hipblasGemmEx(hipblasHandle_t handle,
                                     hipblasOperation_t transA,
                                     hipblasOperation_t transB,
                                     int m,
                                     int n,
                                     int k,
                                     const void *alpha,
                                     const void *a,
                                     hipDataType a_type,
                                     int lda,
                                     const void *b,
                                     hipDataType b_type,
                                     int ldb,
                                     const void *beta,
                                     void *c,
                                     hipDataType c_type,
                                     int ldc,
                                     hipblasComputeType_t compute_type,
                                     hipblasGemmAlgo_t algo);

// Like `hipblasGemmEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasGemmEx_64(hipblasHandle_t handle,
                                        hipblasOperation_t transA,
                                        hipblasOperation_t transB,
                                        int64_t m,
                                        int64_t n,
                                        int64_t k,
                                        const void *alpha,
                                        const void *a,
                                        hipDataType a_type,
                                        int64_t lda,
                                        const void *b,
                                        hipDataType b_type,
                                        int64_t ldb,
                                        const void *beta,
                                        void *c,
                                        hipDataType c_type,
                                        int64_t ldc,
                                        hipblasComputeType_t compute_type,
                                        hipblasGemmAlgo_t algo);

// `hipblasGemmEx` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasGemmBatchedEx(hipblasHandle_t handle,
                                            hipblasOperation_t transA,
                                            hipblasOperation_t transB,
                                            int m,
                                            int n,
                                            int k,
                                            const void *alpha,
                                            const void **a,
                                            hipDataType a_type,
                                            int lda,
                                            const void **b,
                                            hipDataType b_type,
                                            int ldb,
                                            const void *beta,
                                            void **c,
                                            hipDataType c_type,
                                            int ldc,
                                            int batch_count,
                                            hipblasComputeType_t compute_type,
                                            hipblasGemmAlgo_t algo);

// Like `hipblasGemmBatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasGemmBatchedEx_64(hipblasHandle_t handle,
                                               hipblasOperation_t transA,
                                               hipblasOperation_t transB,
                                               int64_t m,
                                               int64_t n,
                                               int64_t k,
                                               const void *alpha,
                                               const void **a,
                                               hipDataType a_type,
                                               int64_t lda,
                                               const void **b,
                                               hipDataType b_type,
                                               int64_t ldb,
                                               const void *beta,
                                               void **c,
                                               hipDataType c_type,
                                               int64_t ldc,
                                               int64_t batch_count,
                                               hipblasComputeType_t compute_type,
                                               hipblasGemmAlgo_t algo);

// `hipblasGemmEx` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasGemmStridedBatchedEx(hipblasHandle_t handle,
                                                   hipblasOperation_t transA,
                                                   hipblasOperation_t transB,
                                                   int m,
                                                   int n,
                                                   int k,
                                                   const void *alpha,
                                                   const void *a,
                                                   hipDataType a_type,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const void *b,
                                                   hipDataType b_type,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   const void *beta,
                                                   void *c,
                                                   hipDataType c_type,
                                                   int ldc,
                                                   hipblasStride stride_c,
                                                   int batch_count,
                                                   hipblasComputeType_t compute_type,
                                                   hipblasGemmAlgo_t algo);

// Like `hipblasGemmStridedBatchedEx`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasGemmStridedBatchedEx_64(hipblasHandle_t handle,
                                                      hipblasOperation_t transA,
                                                      hipblasOperation_t transB,
                                                      int64_t m,
                                                      int64_t n,
                                                      int64_t k,
                                                      const void *alpha,
                                                      const void *a,
                                                      hipDataType a_type,
                                                      int64_t lda,
                                                      hipblasStride stride_a,
                                                      const void *b,
                                                      hipDataType b_type,
                                                      int64_t ldb,
                                                      hipblasStride stride_b,
                                                      const void *beta,
                                                      void *c,
                                                      hipDataType c_type,
                                                      int64_t ldc,
                                                      hipblasStride stride_c,
                                                      int64_t batch_count,
                                                      hipblasComputeType_t compute_type,
                                                      hipblasGemmAlgo_t algo);

// Like `hipblasGemmEx`, with any combination of flags.
hipblasStatus_t anyroc_hipblasGemmExWithFlags(hipblasHandle_t handle,
                                              hipblasOperation_t transA,
                                              hipblasOperation_t transB,
                                              int m,
                                              int n,
                                              int k,
                                              const void *alpha,
                                              const void *a,
                                              hipDataType a_type,
                                              int lda,
                                              const void *b,
                                              hipDataType b_type,
                                              int ldb,
                                              const void *beta,
                                              void *c,
                                              hipDataType c_type,
                                              int ldc,
                                              hipblasComputeType_t compute_type,
                                              hipblasGemmAlgo_t algo,
                                              hipblasGemmFlags_t flags);

// Like `hipblasGemmExWithFlags`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasGemmExWithFlags_64(hipblasHandle_t handle,
                                                 hipblasOperation_t transA,
                                                 hipblasOperation_t transB,
                                                 int64_t m,
                                                 int64_t n,
                                                 int64_t k,
                                                 const void *alpha,
                                                 const void *a,
                                                 hipDataType a_type,
                                                 int64_t lda,
                                                 const void *b,
                                                 hipDataType b_type,
                                                 int64_t ldb,
                                                 const void *beta,
                                                 void *c,
                                                 hipDataType c_type,
                                                 int64_t ldc,
                                                 hipblasComputeType_t compute_type,
                                                 hipblasGemmAlgo_t algo,
                                                 hipblasGemmFlags_t flags);

// `hipblasGemmExWithFlags` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasGemmBatchedExWithFlags(hipblasHandle_t handle,
                                                     hipblasOperation_t transA,
                                                     hipblasOperation_t transB,
                                                     int m,
                                                     int n,
                                                     int k,
                                                     const void *alpha,
                                                     const void **a,
                                                     hipDataType a_type,
                                                     int lda,
                                                     const void **b,
                                                     hipDataType b_type,
                                                     int ldb,
                                                     const void *beta,
                                                     void **c,
                                                     hipDataType c_type,
                                                     int ldc,
                                                     int batch_count,
                                                     hipblasComputeType_t compute_type,
                                                     hipblasGemmAlgo_t algo,
                                                     hipblasGemmFlags_t flags);

// Like `hipblasGemmBatchedExWithFlags`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasGemmBatchedExWithFlags_64(hipblasHandle_t handle,
                                                        hipblasOperation_t transA,
                                                        hipblasOperation_t transB,
                                                        int64_t m,
                                                        int64_t n,
                                                        int64_t k,
                                                        const void *alpha,
                                                        const void **a,
                                                        hipDataType a_type,
                                                        int64_t lda,
                                                        const void **b,
                                                        hipDataType b_type,
                                                        int64_t ldb,
                                                        const void *beta,
                                                        void **c,
                                                        hipDataType c_type,
                                                        int64_t ldc,
                                                        int64_t batch_count,
                                                        hipblasComputeType_t compute_type,
                                                        hipblasGemmAlgo_t algo,
                                                        hipblasGemmFlags_t flags);

// `hipblasGemmExWithFlags` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasGemmStridedBatchedExWithFlags(hipblasHandle_t handle,
                                                            hipblasOperation_t transA,
                                                            hipblasOperation_t transB,
                                                            int m,
                                                            int n,
                                                            int k,
                                                            const void *alpha,
                                                            const void *a,
                                                            hipDataType a_type,
                                                            int lda,
                                                            hipblasStride stride_a,
                                                            const void *b,
                                                            hipDataType b_type,
                                                            int ldb,
                                                            hipblasStride stride_b,
                                                            const void *beta,
                                                            void *c,
                                                            hipDataType c_type,
                                                            int ldc,
                                                            hipblasStride stride_c,
                                                            int batch_count,
                                                            hipblasComputeType_t compute_type,
                                                            hipblasGemmAlgo_t algo,
                                                            hipblasGemmFlags_t flags);

// Like `hipblasGemmStridedBatchedExWithFlags`, with 64-bit sizes.
hipblasStatus_t anyroc_hipblasGemmStridedBatchedExWithFlags_64(hipblasHandle_t handle,
                                                               hipblasOperation_t transA,
                                                               hipblasOperation_t transB,
                                                               int64_t m,
                                                               int64_t n,
                                                               int64_t k,
                                                               const void *alpha,
                                                               const void *a,
                                                               hipDataType a_type,
                                                               int64_t lda,
                                                               hipblasStride stride_a,
                                                               const void *b,
                                                               hipDataType b_type,
                                                               int64_t ldb,
                                                               hipblasStride stride_b,
                                                               const void *beta,
                                                               void *c,
                                                               hipDataType c_type,
                                                               int64_t ldc,
                                                               hipblasStride stride_c,
                                                               int64_t batch_count,
                                                               hipblasComputeType_t compute_type,
                                                               hipblasGemmAlgo_t algo,
                                                               hipblasGemmFlags_t flags);

// Like `hipblasStrsm` in any of its four types. It solves from `A`, and does not read `invA`.
hipblasStatus_t anyroc_hipblasTrsmEx(hipblasHandle_t handle,
                                     hipblasSideMode_t side,
                                     hipblasFillMode_t uplo,
                                     hipblasOperation_t trans,
                                     hipblasDiagType_t diag,
                                     int m,
                                     int n,
                                     const void *alpha,
                                     void *A,
                                     int lda,
                                     void *B,
                                     int ldb,
                                     const void *invA,
                                     int invA_size,
                                     hipDataType compute_type);

// `hipblasTrsmEx` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasTrsmBatchedEx(hipblasHandle_t handle,
                                            hipblasSideMode_t side,
                                            hipblasFillMode_t uplo,
                                            hipblasOperation_t trans,
                                            hipblasDiagType_t diag,
                                            int m,
                                            int n,
                                            const void *alpha,
                                            void *A,
                                            int lda,
                                            void *B,
                                            int ldb,
                                            int batch_count,
                                            const void *invA,
                                            int invA_size,
                                            hipDataType compute_type);

// `hipblasTrsmEx` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasTrsmStridedBatchedEx(hipblasHandle_t handle,
                                                   hipblasSideMode_t side,
                                                   hipblasFillMode_t uplo,
                                                   hipblasOperation_t trans,
                                                   hipblasDiagType_t diag,
                                                   int m,
                                                   int n,
                                                   const void *alpha,
                                                   void *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   void *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   int batch_count,
                                                   const void *invA,
                                                   int invA_size,
                                                   hipblasStride stride_inva,
                                                   hipDataType compute_type);

// Factors a square `A` as `P * L * U`, in place. Row `i` was swapped with row `ipiv[i]`, counting from 1, and
// with a null `ipiv` none is. `info`, on the device, gets the position of the first 0 on the diagonal, or 0.
hipblasStatus_t anyroc_hipblasSgetrf(hipblasHandle_t handle, int n, float *A, int lda, int *ipiv, int *info);

// Factors a square `A` as `P * L * U`, in place. Row `i` was swapped with row `ipiv[i]`, counting from 1, and
// with a null `ipiv` none is. `info`, on the device, gets the position of the first 0 on the diagonal, or 0.
hipblasStatus_t anyroc_hipblasDgetrf(hipblasHandle_t handle, int n, double *A, int lda, int *ipiv, int *info);

// Factors a square `A` as `P * L * U`, in place. Row `i` was swapped with row `ipiv[i]`, counting from 1, and
// with a null `ipiv` none is. `info`, on the device, gets the position of the first 0 on the diagonal, or 0.
hipblasStatus_t anyroc_hipblasCgetrf(hipblasHandle_t handle, int n, hipComplex *A, int lda, int *ipiv, int *info);

// Factors a square `A` as `P * L * U`, in place. Row `i` was swapped with row `ipiv[i]`, counting from 1, and
// with a null `ipiv` none is. `info`, on the device, gets the position of the first 0 on the diagonal, or 0.
hipblasStatus_t anyroc_hipblasZgetrf(hipblasHandle_t handle, int n, hipDoubleComplex *A, int lda, int *ipiv, int *info);

// `hipblasSgetrf` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSgetrfBatched(hipblasHandle_t handle,
                                            int n,
                                            float *const *A,
                                            int lda,
                                            int *ipiv,
                                            int *info,
                                            int batch_count);

// `hipblasDgetrf` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDgetrfBatched(hipblasHandle_t handle,
                                            int n,
                                            double *const *A,
                                            int lda,
                                            int *ipiv,
                                            int *info,
                                            int batch_count);

// `hipblasCgetrf` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCgetrfBatched(hipblasHandle_t handle,
                                            int n,
                                            hipComplex *const *A,
                                            int lda,
                                            int *ipiv,
                                            int *info,
                                            int batch_count);

// `hipblasZgetrf` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZgetrfBatched(hipblasHandle_t handle,
                                            int n,
                                            hipDoubleComplex *const *A,
                                            int lda,
                                            int *ipiv,
                                            int *info,
                                            int batch_count);

// `hipblasSgetrf` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSgetrfStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   float *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   int *ipiv,
                                                   hipblasStride stride_ipiv,
                                                   int *info,
                                                   int batch_count);

// `hipblasDgetrf` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDgetrfStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   double *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   int *ipiv,
                                                   hipblasStride stride_ipiv,
                                                   int *info,
                                                   int batch_count);

// `hipblasCgetrf` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCgetrfStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   hipComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   int *ipiv,
                                                   hipblasStride stride_ipiv,
                                                   int *info,
                                                   int batch_count);

// `hipblasZgetrf` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZgetrfStridedBatched(hipblasHandle_t handle,
                                                   int n,
                                                   hipDoubleComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   int *ipiv,
                                                   hipblasStride stride_ipiv,
                                                   int *info,
                                                   int batch_count);

// `B = inverse(op(A)) * B`, from the results of getrf. `info`, on the host, gets 0 or minus the position of
// a bad argument.
hipblasStatus_t anyroc_hipblasSgetrs(hipblasHandle_t handle,
                                     hipblasOperation_t trans,
                                     int n,
                                     int nrhs,
                                     float *A,
                                     int lda,
                                     const int *ipiv,
                                     float *B,
                                     int ldb,
                                     int *info);

// `B = inverse(op(A)) * B`, from the results of getrf. `info`, on the host, gets 0 or minus the position of
// a bad argument.
hipblasStatus_t anyroc_hipblasDgetrs(hipblasHandle_t handle,
                                     hipblasOperation_t trans,
                                     int n,
                                     int nrhs,
                                     double *A,
                                     int lda,
                                     const int *ipiv,
                                     double *B,
                                     int ldb,
                                     int *info);

// `B = inverse(op(A)) * B`, from the results of getrf. `info`, on the host, gets 0 or minus the position of
// a bad argument.
hipblasStatus_t anyroc_hipblasCgetrs(hipblasHandle_t handle,
                                     hipblasOperation_t trans,
                                     int n,
                                     int nrhs,
                                     hipComplex *A,
                                     int lda,
                                     const int *ipiv,
                                     hipComplex *B,
                                     int ldb,
                                     int *info);

// `B = inverse(op(A)) * B`, from the results of getrf. `info`, on the host, gets 0 or minus the position of
// a bad argument.
hipblasStatus_t anyroc_hipblasZgetrs(hipblasHandle_t handle,
                                     hipblasOperation_t trans,
                                     int n,
                                     int nrhs,
                                     hipDoubleComplex *A,
                                     int lda,
                                     const int *ipiv,
                                     hipDoubleComplex *B,
                                     int ldb,
                                     int *info);

// `hipblasSgetrs` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSgetrsBatched(hipblasHandle_t handle,
                                            hipblasOperation_t trans,
                                            int n,
                                            int nrhs,
                                            float *const *A,
                                            int lda,
                                            const int *ipiv,
                                            float *const *B,
                                            int ldb,
                                            int *info,
                                            int batch_count);

// `hipblasDgetrs` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDgetrsBatched(hipblasHandle_t handle,
                                            hipblasOperation_t trans,
                                            int n,
                                            int nrhs,
                                            double *const *A,
                                            int lda,
                                            const int *ipiv,
                                            double *const *B,
                                            int ldb,
                                            int *info,
                                            int batch_count);

// `hipblasCgetrs` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCgetrsBatched(hipblasHandle_t handle,
                                            hipblasOperation_t trans,
                                            int n,
                                            int nrhs,
                                            hipComplex *const *A,
                                            int lda,
                                            const int *ipiv,
                                            hipComplex *const *B,
                                            int ldb,
                                            int *info,
                                            int batch_count);

// `hipblasZgetrs` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZgetrsBatched(hipblasHandle_t handle,
                                            hipblasOperation_t trans,
                                            int n,
                                            int nrhs,
                                            hipDoubleComplex *const *A,
                                            int lda,
                                            const int *ipiv,
                                            hipDoubleComplex *const *B,
                                            int ldb,
                                            int *info,
                                            int batch_count);

// `hipblasSgetrs` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSgetrsStridedBatched(hipblasHandle_t handle,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int nrhs,
                                                   float *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const int *ipiv,
                                                   hipblasStride stride_ipiv,
                                                   float *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   int *info,
                                                   int batch_count);

// `hipblasDgetrs` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDgetrsStridedBatched(hipblasHandle_t handle,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int nrhs,
                                                   double *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const int *ipiv,
                                                   hipblasStride stride_ipiv,
                                                   double *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   int *info,
                                                   int batch_count);

// `hipblasCgetrs` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCgetrsStridedBatched(hipblasHandle_t handle,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int nrhs,
                                                   hipComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const int *ipiv,
                                                   hipblasStride stride_ipiv,
                                                   hipComplex *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   int *info,
                                                   int batch_count);

// `hipblasZgetrs` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZgetrsStridedBatched(hipblasHandle_t handle,
                                                   hipblasOperation_t trans,
                                                   int n,
                                                   int nrhs,
                                                   hipDoubleComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   const int *ipiv,
                                                   hipblasStride stride_ipiv,
                                                   hipDoubleComplex *B,
                                                   int ldb,
                                                   hipblasStride stride_b,
                                                   int *info,
                                                   int batch_count);

// `C = inverse(A)` for each of a batch, from the results of getrf. `ipiv` and `info` are as in getrf.
hipblasStatus_t anyroc_hipblasSgetriBatched(hipblasHandle_t handle,
                                            int n,
                                            float *const *A,
                                            int lda,
                                            int *ipiv,
                                            float *const *C,
                                            int ldc,
                                            int *info,
                                            int batch_count);

// `C = inverse(A)` for each of a batch, from the results of getrf. `ipiv` and `info` are as in getrf.
hipblasStatus_t anyroc_hipblasDgetriBatched(hipblasHandle_t handle,
                                            int n,
                                            double *const *A,
                                            int lda,
                                            int *ipiv,
                                            double *const *C,
                                            int ldc,
                                            int *info,
                                            int batch_count);

// `C = inverse(A)` for each of a batch, from the results of getrf. `ipiv` and `info` are as in getrf.
hipblasStatus_t anyroc_hipblasCgetriBatched(hipblasHandle_t handle,
                                            int n,
                                            hipComplex *const *A,
                                            int lda,
                                            int *ipiv,
                                            hipComplex *const *C,
                                            int ldc,
                                            int *info,
                                            int batch_count);

// `C = inverse(A)` for each of a batch, from the results of getrf. `ipiv` and `info` are as in getrf.
hipblasStatus_t anyroc_hipblasZgetriBatched(hipblasHandle_t handle,
                                            int n,
                                            hipDoubleComplex *const *A,
                                            int lda,
                                            int *ipiv,
                                            hipDoubleComplex *const *C,
                                            int ldc,
                                            int *info,
                                            int batch_count);

// Factors `A` as `Q * R` in place, with `Q` as Householder reflectors. `info`, on the host, is as in getrs.
hipblasStatus_t anyroc_hipblasSgeqrf(hipblasHandle_t handle, int m, int n, float *A, int lda, float *tau, int *info);

// Factors `A` as `Q * R` in place, with `Q` as Householder reflectors. `info`, on the host, is as in getrs.
hipblasStatus_t anyroc_hipblasDgeqrf(hipblasHandle_t handle, int m, int n, double *A, int lda, double *tau, int *info);

// Factors `A` as `Q * R` in place, with `Q` as Householder reflectors. `info`, on the host, is as in getrs.
hipblasStatus_t anyroc_hipblasCgeqrf(hipblasHandle_t handle,
                                     int m,
                                     int n,
                                     hipComplex *A,
                                     int lda,
                                     hipComplex *tau,
                                     int *info);

// Factors `A` as `Q * R` in place, with `Q` as Householder reflectors. `info`, on the host, is as in getrs.
hipblasStatus_t anyroc_hipblasZgeqrf(hipblasHandle_t handle,
                                     int m,
                                     int n,
                                     hipDoubleComplex *A,
                                     int lda,
                                     hipDoubleComplex *tau,
                                     int *info);

// `hipblasSgeqrf` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSgeqrfBatched(hipblasHandle_t handle,
                                            int m,
                                            int n,
                                            float *const *A,
                                            int lda,
                                            float *const *tau,
                                            int *info,
                                            int batch_count);

// `hipblasDgeqrf` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDgeqrfBatched(hipblasHandle_t handle,
                                            int m,
                                            int n,
                                            double *const *A,
                                            int lda,
                                            double *const *tau,
                                            int *info,
                                            int batch_count);

// `hipblasCgeqrf` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCgeqrfBatched(hipblasHandle_t handle,
                                            int m,
                                            int n,
                                            hipComplex *const *A,
                                            int lda,
                                            hipComplex *const *tau,
                                            int *info,
                                            int batch_count);

// `hipblasZgeqrf` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZgeqrfBatched(hipblasHandle_t handle,
                                            int m,
                                            int n,
                                            hipDoubleComplex *const *A,
                                            int lda,
                                            hipDoubleComplex *const *tau,
                                            int *info,
                                            int batch_count);

// `hipblasSgeqrf` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSgeqrfStridedBatched(hipblasHandle_t handle,
                                                   int m,
                                                   int n,
                                                   float *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   float *tau,
                                                   hipblasStride stride_tau,
                                                   int *info,
                                                   int batch_count);

// `hipblasDgeqrf` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDgeqrfStridedBatched(hipblasHandle_t handle,
                                                   int m,
                                                   int n,
                                                   double *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   double *tau,
                                                   hipblasStride stride_tau,
                                                   int *info,
                                                   int batch_count);

// `hipblasCgeqrf` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCgeqrfStridedBatched(hipblasHandle_t handle,
                                                   int m,
                                                   int n,
                                                   hipComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   hipComplex *tau,
                                                   hipblasStride stride_tau,
                                                   int *info,
                                                   int batch_count);

// `hipblasZgeqrf` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZgeqrfStridedBatched(hipblasHandle_t handle,
                                                   int m,
                                                   int n,
                                                   hipDoubleComplex *A,
                                                   int lda,
                                                   hipblasStride stride_a,
                                                   hipDoubleComplex *tau,
                                                   hipblasStride stride_tau,
                                                   int *info,
                                                   int batch_count);

// Replaces `B` with the least-squares or least-norm solution of `op(A) * X = B`, and `A` with its QR or LQ factors.
// `info`, on the host, is as in getrs, and `deviceInfo` is as the `info` of getrf.
hipblasStatus_t anyroc_hipblasSgels(hipblasHandle_t handle,
                                    hipblasOperation_t trans,
                                    int m,
                                    int n,
                                    int nrhs,
                                    float *A,
                                    int lda,
                                    float *B,
                                    int ldb,
                                    int *info,
                                    int *deviceInfo);

// Replaces `B` with the least-squares or least-norm solution of `op(A) * X = B`, and `A` with its QR or LQ factors.
// `info`, on the host, is as in getrs, and `deviceInfo` is as the `info` of getrf.
hipblasStatus_t anyroc_hipblasDgels(hipblasHandle_t handle,
                                    hipblasOperation_t trans,
                                    int m,
                                    int n,
                                    int nrhs,
                                    double *A,
                                    int lda,
                                    double *B,
                                    int ldb,
                                    int *info,
                                    int *deviceInfo);

// Replaces `B` with the least-squares or least-norm solution of `op(A) * X = B`, and `A` with its QR or LQ factors.
// `info`, on the host, is as in getrs, and `deviceInfo` is as the `info` of getrf.
hipblasStatus_t anyroc_hipblasCgels(hipblasHandle_t handle,
                                    hipblasOperation_t trans,
                                    int m,
                                    int n,
                                    int nrhs,
                                    hipComplex *A,
                                    int lda,
                                    hipComplex *B,
                                    int ldb,
                                    int *info,
                                    int *deviceInfo);

// Replaces `B` with the least-squares or least-norm solution of `op(A) * X = B`, and `A` with its QR or LQ factors.
// `info`, on the host, is as in getrs, and `deviceInfo` is as the `info` of getrf.
hipblasStatus_t anyroc_hipblasZgels(hipblasHandle_t handle,
                                    hipblasOperation_t trans,
                                    int m,
                                    int n,
                                    int nrhs,
                                    hipDoubleComplex *A,
                                    int lda,
                                    hipDoubleComplex *B,
                                    int ldb,
                                    int *info,
                                    int *deviceInfo);

// `hipblasSgels` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasSgelsBatched(hipblasHandle_t handle,
                                           hipblasOperation_t trans,
                                           int m,
                                           int n,
                                           int nrhs,
                                           float *const *A,
                                           int lda,
                                           float *const *B,
                                           int ldb,
                                           int *info,
                                           int *deviceInfo,
                                           int batch_count);

// `hipblasDgels` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasDgelsBatched(hipblasHandle_t handle,
                                           hipblasOperation_t trans,
                                           int m,
                                           int n,
                                           int nrhs,
                                           double *const *A,
                                           int lda,
                                           double *const *B,
                                           int ldb,
                                           int *info,
                                           int *deviceInfo,
                                           int batch_count);

// `hipblasCgels` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasCgelsBatched(hipblasHandle_t handle,
                                           hipblasOperation_t trans,
                                           int m,
                                           int n,
                                           int nrhs,
                                           hipComplex *const *A,
                                           int lda,
                                           hipComplex *const *B,
                                           int ldb,
                                           int *info,
                                           int *deviceInfo,
                                           int batch_count);

// `hipblasZgels` on each of a batch, given as device arrays of pointers.
hipblasStatus_t anyroc_hipblasZgelsBatched(hipblasHandle_t handle,
                                           hipblasOperation_t trans,
                                           int m,
                                           int n,
                                           int nrhs,
                                           hipDoubleComplex *const *A,
                                           int lda,
                                           hipDoubleComplex *const *B,
                                           int ldb,
                                           int *info,
                                           int *deviceInfo,
                                           int batch_count);

// `hipblasSgels` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasSgelsStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t trans,
                                                  int m,
                                                  int n,
                                                  int nrhs,
                                                  float *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  float *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  int *info,
                                                  int *deviceInfo,
                                                  int batch_count);

// `hipblasDgels` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasDgelsStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t trans,
                                                  int m,
                                                  int n,
                                                  int nrhs,
                                                  double *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  double *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  int *info,
                                                  int *deviceInfo,
                                                  int batch_count);

// `hipblasCgels` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasCgelsStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t trans,
                                                  int m,
                                                  int n,
                                                  int nrhs,
                                                  hipComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  hipComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  int *info,
                                                  int *deviceInfo,
                                                  int batch_count);

// `hipblasZgels` on each of a batch. An input's stride may be 0.
hipblasStatus_t anyroc_hipblasZgelsStridedBatched(hipblasHandle_t handle,
                                                  hipblasOperation_t trans,
                                                  int m,
                                                  int n,
                                                  int nrhs,
                                                  hipDoubleComplex *A,
                                                  int lda,
                                                  hipblasStride stride_a,
                                                  hipDoubleComplex *B,
                                                  int ldb,
                                                  hipblasStride stride_b,
                                                  int *info,
                                                  int *deviceInfo,
                                                  int batch_count);

#ifdef __cplusplus
}
#endif

// The library exports each function with a prefix, so that it can share a process with ROCm.
#define hipblasCreate anyroc_hipblasCreate
#define hipblasDestroy anyroc_hipblasDestroy
#define hipblasSetStream anyroc_hipblasSetStream
#define hipblasGetStream anyroc_hipblasGetStream
#define hipblasSetPointerMode anyroc_hipblasSetPointerMode
#define hipblasGetPointerMode anyroc_hipblasGetPointerMode
#define hipblasSetAtomicsMode anyroc_hipblasSetAtomicsMode
#define hipblasGetAtomicsMode anyroc_hipblasGetAtomicsMode
#define hipblasSetMathMode anyroc_hipblasSetMathMode
#define hipblasGetMathMode anyroc_hipblasGetMathMode
#define hipblasSetWorkspace anyroc_hipblasSetWorkspace
#define hipblasStatusToString anyroc_hipblasStatusToString
#define hipblasSetVector anyroc_hipblasSetVector
#define hipblasSetVectorAsync anyroc_hipblasSetVectorAsync
#define hipblasGetVector anyroc_hipblasGetVector
#define hipblasGetVectorAsync anyroc_hipblasGetVectorAsync
#define hipblasSetMatrix anyroc_hipblasSetMatrix
#define hipblasSetMatrixAsync anyroc_hipblasSetMatrixAsync
#define hipblasGetMatrix anyroc_hipblasGetMatrix
#define hipblasGetMatrixAsync anyroc_hipblasGetMatrixAsync
#define hipblasSscal anyroc_hipblasSscal
#define hipblasSscal_64 anyroc_hipblasSscal_64
#define hipblasDscal anyroc_hipblasDscal
#define hipblasDscal_64 anyroc_hipblasDscal_64
#define hipblasCscal anyroc_hipblasCscal
#define hipblasCscal_64 anyroc_hipblasCscal_64
#define hipblasZscal anyroc_hipblasZscal
#define hipblasZscal_64 anyroc_hipblasZscal_64
#define hipblasCsscal anyroc_hipblasCsscal
#define hipblasCsscal_64 anyroc_hipblasCsscal_64
#define hipblasZdscal anyroc_hipblasZdscal
#define hipblasZdscal_64 anyroc_hipblasZdscal_64
#define hipblasSscalBatched anyroc_hipblasSscalBatched
#define hipblasSscalBatched_64 anyroc_hipblasSscalBatched_64
#define hipblasDscalBatched anyroc_hipblasDscalBatched
#define hipblasDscalBatched_64 anyroc_hipblasDscalBatched_64
#define hipblasCscalBatched anyroc_hipblasCscalBatched
#define hipblasCscalBatched_64 anyroc_hipblasCscalBatched_64
#define hipblasZscalBatched anyroc_hipblasZscalBatched
#define hipblasZscalBatched_64 anyroc_hipblasZscalBatched_64
#define hipblasCsscalBatched anyroc_hipblasCsscalBatched
#define hipblasCsscalBatched_64 anyroc_hipblasCsscalBatched_64
#define hipblasZdscalBatched anyroc_hipblasZdscalBatched
#define hipblasZdscalBatched_64 anyroc_hipblasZdscalBatched_64
#define hipblasSscalStridedBatched anyroc_hipblasSscalStridedBatched
#define hipblasSscalStridedBatched_64 anyroc_hipblasSscalStridedBatched_64
#define hipblasDscalStridedBatched anyroc_hipblasDscalStridedBatched
#define hipblasDscalStridedBatched_64 anyroc_hipblasDscalStridedBatched_64
#define hipblasCscalStridedBatched anyroc_hipblasCscalStridedBatched
#define hipblasCscalStridedBatched_64 anyroc_hipblasCscalStridedBatched_64
#define hipblasZscalStridedBatched anyroc_hipblasZscalStridedBatched
#define hipblasZscalStridedBatched_64 anyroc_hipblasZscalStridedBatched_64
#define hipblasCsscalStridedBatched anyroc_hipblasCsscalStridedBatched
#define hipblasCsscalStridedBatched_64 anyroc_hipblasCsscalStridedBatched_64
#define hipblasZdscalStridedBatched anyroc_hipblasZdscalStridedBatched
#define hipblasZdscalStridedBatched_64 anyroc_hipblasZdscalStridedBatched_64
#define hipblasScopy anyroc_hipblasScopy
#define hipblasScopy_64 anyroc_hipblasScopy_64
#define hipblasDcopy anyroc_hipblasDcopy
#define hipblasDcopy_64 anyroc_hipblasDcopy_64
#define hipblasCcopy anyroc_hipblasCcopy
#define hipblasCcopy_64 anyroc_hipblasCcopy_64
#define hipblasZcopy anyroc_hipblasZcopy
#define hipblasZcopy_64 anyroc_hipblasZcopy_64
#define hipblasScopyBatched anyroc_hipblasScopyBatched
#define hipblasScopyBatched_64 anyroc_hipblasScopyBatched_64
#define hipblasDcopyBatched anyroc_hipblasDcopyBatched
#define hipblasDcopyBatched_64 anyroc_hipblasDcopyBatched_64
#define hipblasCcopyBatched anyroc_hipblasCcopyBatched
#define hipblasCcopyBatched_64 anyroc_hipblasCcopyBatched_64
#define hipblasZcopyBatched anyroc_hipblasZcopyBatched
#define hipblasZcopyBatched_64 anyroc_hipblasZcopyBatched_64
#define hipblasScopyStridedBatched anyroc_hipblasScopyStridedBatched
#define hipblasScopyStridedBatched_64 anyroc_hipblasScopyStridedBatched_64
#define hipblasDcopyStridedBatched anyroc_hipblasDcopyStridedBatched
#define hipblasDcopyStridedBatched_64 anyroc_hipblasDcopyStridedBatched_64
#define hipblasCcopyStridedBatched anyroc_hipblasCcopyStridedBatched
#define hipblasCcopyStridedBatched_64 anyroc_hipblasCcopyStridedBatched_64
#define hipblasZcopyStridedBatched anyroc_hipblasZcopyStridedBatched
#define hipblasZcopyStridedBatched_64 anyroc_hipblasZcopyStridedBatched_64
#define hipblasSswap anyroc_hipblasSswap
#define hipblasSswap_64 anyroc_hipblasSswap_64
#define hipblasDswap anyroc_hipblasDswap
#define hipblasDswap_64 anyroc_hipblasDswap_64
#define hipblasCswap anyroc_hipblasCswap
#define hipblasCswap_64 anyroc_hipblasCswap_64
#define hipblasZswap anyroc_hipblasZswap
#define hipblasZswap_64 anyroc_hipblasZswap_64
#define hipblasSswapBatched anyroc_hipblasSswapBatched
#define hipblasSswapBatched_64 anyroc_hipblasSswapBatched_64
#define hipblasDswapBatched anyroc_hipblasDswapBatched
#define hipblasDswapBatched_64 anyroc_hipblasDswapBatched_64
#define hipblasCswapBatched anyroc_hipblasCswapBatched
#define hipblasCswapBatched_64 anyroc_hipblasCswapBatched_64
#define hipblasZswapBatched anyroc_hipblasZswapBatched
#define hipblasZswapBatched_64 anyroc_hipblasZswapBatched_64
#define hipblasSswapStridedBatched anyroc_hipblasSswapStridedBatched
#define hipblasSswapStridedBatched_64 anyroc_hipblasSswapStridedBatched_64
#define hipblasDswapStridedBatched anyroc_hipblasDswapStridedBatched
#define hipblasDswapStridedBatched_64 anyroc_hipblasDswapStridedBatched_64
#define hipblasCswapStridedBatched anyroc_hipblasCswapStridedBatched
#define hipblasCswapStridedBatched_64 anyroc_hipblasCswapStridedBatched_64
#define hipblasZswapStridedBatched anyroc_hipblasZswapStridedBatched
#define hipblasZswapStridedBatched_64 anyroc_hipblasZswapStridedBatched_64
#define hipblasSaxpy anyroc_hipblasSaxpy
#define hipblasSaxpy_64 anyroc_hipblasSaxpy_64
#define hipblasDaxpy anyroc_hipblasDaxpy
#define hipblasDaxpy_64 anyroc_hipblasDaxpy_64
#define hipblasCaxpy anyroc_hipblasCaxpy
#define hipblasCaxpy_64 anyroc_hipblasCaxpy_64
#define hipblasZaxpy anyroc_hipblasZaxpy
#define hipblasZaxpy_64 anyroc_hipblasZaxpy_64
#define hipblasHaxpy anyroc_hipblasHaxpy
#define hipblasHaxpy_64 anyroc_hipblasHaxpy_64
#define hipblasSaxpyBatched anyroc_hipblasSaxpyBatched
#define hipblasSaxpyBatched_64 anyroc_hipblasSaxpyBatched_64
#define hipblasDaxpyBatched anyroc_hipblasDaxpyBatched
#define hipblasDaxpyBatched_64 anyroc_hipblasDaxpyBatched_64
#define hipblasCaxpyBatched anyroc_hipblasCaxpyBatched
#define hipblasCaxpyBatched_64 anyroc_hipblasCaxpyBatched_64
#define hipblasZaxpyBatched anyroc_hipblasZaxpyBatched
#define hipblasZaxpyBatched_64 anyroc_hipblasZaxpyBatched_64
#define hipblasHaxpyBatched anyroc_hipblasHaxpyBatched
#define hipblasHaxpyBatched_64 anyroc_hipblasHaxpyBatched_64
#define hipblasSaxpyStridedBatched anyroc_hipblasSaxpyStridedBatched
#define hipblasSaxpyStridedBatched_64 anyroc_hipblasSaxpyStridedBatched_64
#define hipblasDaxpyStridedBatched anyroc_hipblasDaxpyStridedBatched
#define hipblasDaxpyStridedBatched_64 anyroc_hipblasDaxpyStridedBatched_64
#define hipblasCaxpyStridedBatched anyroc_hipblasCaxpyStridedBatched
#define hipblasCaxpyStridedBatched_64 anyroc_hipblasCaxpyStridedBatched_64
#define hipblasZaxpyStridedBatched anyroc_hipblasZaxpyStridedBatched
#define hipblasZaxpyStridedBatched_64 anyroc_hipblasZaxpyStridedBatched_64
#define hipblasHaxpyStridedBatched anyroc_hipblasHaxpyStridedBatched
#define hipblasHaxpyStridedBatched_64 anyroc_hipblasHaxpyStridedBatched_64
#define hipblasSdot anyroc_hipblasSdot
#define hipblasSdot_64 anyroc_hipblasSdot_64
#define hipblasDdot anyroc_hipblasDdot
#define hipblasDdot_64 anyroc_hipblasDdot_64
#define hipblasHdot anyroc_hipblasHdot
#define hipblasHdot_64 anyroc_hipblasHdot_64
#define hipblasBfdot anyroc_hipblasBfdot
#define hipblasBfdot_64 anyroc_hipblasBfdot_64
#define hipblasSdotBatched anyroc_hipblasSdotBatched
#define hipblasSdotBatched_64 anyroc_hipblasSdotBatched_64
#define hipblasDdotBatched anyroc_hipblasDdotBatched
#define hipblasDdotBatched_64 anyroc_hipblasDdotBatched_64
#define hipblasHdotBatched anyroc_hipblasHdotBatched
#define hipblasHdotBatched_64 anyroc_hipblasHdotBatched_64
#define hipblasBfdotBatched anyroc_hipblasBfdotBatched
#define hipblasBfdotBatched_64 anyroc_hipblasBfdotBatched_64
#define hipblasSdotStridedBatched anyroc_hipblasSdotStridedBatched
#define hipblasSdotStridedBatched_64 anyroc_hipblasSdotStridedBatched_64
#define hipblasDdotStridedBatched anyroc_hipblasDdotStridedBatched
#define hipblasDdotStridedBatched_64 anyroc_hipblasDdotStridedBatched_64
#define hipblasHdotStridedBatched anyroc_hipblasHdotStridedBatched
#define hipblasHdotStridedBatched_64 anyroc_hipblasHdotStridedBatched_64
#define hipblasBfdotStridedBatched anyroc_hipblasBfdotStridedBatched
#define hipblasBfdotStridedBatched_64 anyroc_hipblasBfdotStridedBatched_64
#define hipblasCdotu anyroc_hipblasCdotu
#define hipblasCdotu_64 anyroc_hipblasCdotu_64
#define hipblasZdotu anyroc_hipblasZdotu
#define hipblasZdotu_64 anyroc_hipblasZdotu_64
#define hipblasCdotuBatched anyroc_hipblasCdotuBatched
#define hipblasCdotuBatched_64 anyroc_hipblasCdotuBatched_64
#define hipblasZdotuBatched anyroc_hipblasZdotuBatched
#define hipblasZdotuBatched_64 anyroc_hipblasZdotuBatched_64
#define hipblasCdotuStridedBatched anyroc_hipblasCdotuStridedBatched
#define hipblasCdotuStridedBatched_64 anyroc_hipblasCdotuStridedBatched_64
#define hipblasZdotuStridedBatched anyroc_hipblasZdotuStridedBatched
#define hipblasZdotuStridedBatched_64 anyroc_hipblasZdotuStridedBatched_64
#define hipblasCdotc anyroc_hipblasCdotc
#define hipblasCdotc_64 anyroc_hipblasCdotc_64
#define hipblasZdotc anyroc_hipblasZdotc
#define hipblasZdotc_64 anyroc_hipblasZdotc_64
#define hipblasCdotcBatched anyroc_hipblasCdotcBatched
#define hipblasCdotcBatched_64 anyroc_hipblasCdotcBatched_64
#define hipblasZdotcBatched anyroc_hipblasZdotcBatched
#define hipblasZdotcBatched_64 anyroc_hipblasZdotcBatched_64
#define hipblasCdotcStridedBatched anyroc_hipblasCdotcStridedBatched
#define hipblasCdotcStridedBatched_64 anyroc_hipblasCdotcStridedBatched_64
#define hipblasZdotcStridedBatched anyroc_hipblasZdotcStridedBatched
#define hipblasZdotcStridedBatched_64 anyroc_hipblasZdotcStridedBatched_64
#define hipblasSasum anyroc_hipblasSasum
#define hipblasSasum_64 anyroc_hipblasSasum_64
#define hipblasDasum anyroc_hipblasDasum
#define hipblasDasum_64 anyroc_hipblasDasum_64
#define hipblasScasum anyroc_hipblasScasum
#define hipblasScasum_64 anyroc_hipblasScasum_64
#define hipblasDzasum anyroc_hipblasDzasum
#define hipblasDzasum_64 anyroc_hipblasDzasum_64
#define hipblasSasumBatched anyroc_hipblasSasumBatched
#define hipblasSasumBatched_64 anyroc_hipblasSasumBatched_64
#define hipblasDasumBatched anyroc_hipblasDasumBatched
#define hipblasDasumBatched_64 anyroc_hipblasDasumBatched_64
#define hipblasScasumBatched anyroc_hipblasScasumBatched
#define hipblasScasumBatched_64 anyroc_hipblasScasumBatched_64
#define hipblasDzasumBatched anyroc_hipblasDzasumBatched
#define hipblasDzasumBatched_64 anyroc_hipblasDzasumBatched_64
#define hipblasSasumStridedBatched anyroc_hipblasSasumStridedBatched
#define hipblasSasumStridedBatched_64 anyroc_hipblasSasumStridedBatched_64
#define hipblasDasumStridedBatched anyroc_hipblasDasumStridedBatched
#define hipblasDasumStridedBatched_64 anyroc_hipblasDasumStridedBatched_64
#define hipblasScasumStridedBatched anyroc_hipblasScasumStridedBatched
#define hipblasScasumStridedBatched_64 anyroc_hipblasScasumStridedBatched_64
#define hipblasDzasumStridedBatched anyroc_hipblasDzasumStridedBatched
#define hipblasDzasumStridedBatched_64 anyroc_hipblasDzasumStridedBatched_64
#define hipblasSnrm2 anyroc_hipblasSnrm2
#define hipblasSnrm2_64 anyroc_hipblasSnrm2_64
#define hipblasDnrm2 anyroc_hipblasDnrm2
#define hipblasDnrm2_64 anyroc_hipblasDnrm2_64
#define hipblasScnrm2 anyroc_hipblasScnrm2
#define hipblasScnrm2_64 anyroc_hipblasScnrm2_64
#define hipblasDznrm2 anyroc_hipblasDznrm2
#define hipblasDznrm2_64 anyroc_hipblasDznrm2_64
#define hipblasSnrm2Batched anyroc_hipblasSnrm2Batched
#define hipblasSnrm2Batched_64 anyroc_hipblasSnrm2Batched_64
#define hipblasDnrm2Batched anyroc_hipblasDnrm2Batched
#define hipblasDnrm2Batched_64 anyroc_hipblasDnrm2Batched_64
#define hipblasScnrm2Batched anyroc_hipblasScnrm2Batched
#define hipblasScnrm2Batched_64 anyroc_hipblasScnrm2Batched_64
#define hipblasDznrm2Batched anyroc_hipblasDznrm2Batched
#define hipblasDznrm2Batched_64 anyroc_hipblasDznrm2Batched_64
#define hipblasSnrm2StridedBatched anyroc_hipblasSnrm2StridedBatched
#define hipblasSnrm2StridedBatched_64 anyroc_hipblasSnrm2StridedBatched_64
#define hipblasDnrm2StridedBatched anyroc_hipblasDnrm2StridedBatched
#define hipblasDnrm2StridedBatched_64 anyroc_hipblasDnrm2StridedBatched_64
#define hipblasScnrm2StridedBatched anyroc_hipblasScnrm2StridedBatched
#define hipblasScnrm2StridedBatched_64 anyroc_hipblasScnrm2StridedBatched_64
#define hipblasDznrm2StridedBatched anyroc_hipblasDznrm2StridedBatched
#define hipblasDznrm2StridedBatched_64 anyroc_hipblasDznrm2StridedBatched_64
#define hipblasIsamax anyroc_hipblasIsamax
#define hipblasIsamax_64 anyroc_hipblasIsamax_64
#define hipblasIdamax anyroc_hipblasIdamax
#define hipblasIdamax_64 anyroc_hipblasIdamax_64
#define hipblasIcamax anyroc_hipblasIcamax
#define hipblasIcamax_64 anyroc_hipblasIcamax_64
#define hipblasIzamax anyroc_hipblasIzamax
#define hipblasIzamax_64 anyroc_hipblasIzamax_64
#define hipblasIsamaxBatched anyroc_hipblasIsamaxBatched
#define hipblasIsamaxBatched_64 anyroc_hipblasIsamaxBatched_64
#define hipblasIdamaxBatched anyroc_hipblasIdamaxBatched
#define hipblasIdamaxBatched_64 anyroc_hipblasIdamaxBatched_64
#define hipblasIcamaxBatched anyroc_hipblasIcamaxBatched
#define hipblasIcamaxBatched_64 anyroc_hipblasIcamaxBatched_64
#define hipblasIzamaxBatched anyroc_hipblasIzamaxBatched
#define hipblasIzamaxBatched_64 anyroc_hipblasIzamaxBatched_64
#define hipblasIsamaxStridedBatched anyroc_hipblasIsamaxStridedBatched
#define hipblasIsamaxStridedBatched_64 anyroc_hipblasIsamaxStridedBatched_64
#define hipblasIdamaxStridedBatched anyroc_hipblasIdamaxStridedBatched
#define hipblasIdamaxStridedBatched_64 anyroc_hipblasIdamaxStridedBatched_64
#define hipblasIcamaxStridedBatched anyroc_hipblasIcamaxStridedBatched
#define hipblasIcamaxStridedBatched_64 anyroc_hipblasIcamaxStridedBatched_64
#define hipblasIzamaxStridedBatched anyroc_hipblasIzamaxStridedBatched
#define hipblasIzamaxStridedBatched_64 anyroc_hipblasIzamaxStridedBatched_64
#define hipblasIsamin anyroc_hipblasIsamin
#define hipblasIsamin_64 anyroc_hipblasIsamin_64
#define hipblasIdamin anyroc_hipblasIdamin
#define hipblasIdamin_64 anyroc_hipblasIdamin_64
#define hipblasIcamin anyroc_hipblasIcamin
#define hipblasIcamin_64 anyroc_hipblasIcamin_64
#define hipblasIzamin anyroc_hipblasIzamin
#define hipblasIzamin_64 anyroc_hipblasIzamin_64
#define hipblasIsaminBatched anyroc_hipblasIsaminBatched
#define hipblasIsaminBatched_64 anyroc_hipblasIsaminBatched_64
#define hipblasIdaminBatched anyroc_hipblasIdaminBatched
#define hipblasIdaminBatched_64 anyroc_hipblasIdaminBatched_64
#define hipblasIcaminBatched anyroc_hipblasIcaminBatched
#define hipblasIcaminBatched_64 anyroc_hipblasIcaminBatched_64
#define hipblasIzaminBatched anyroc_hipblasIzaminBatched
#define hipblasIzaminBatched_64 anyroc_hipblasIzaminBatched_64
#define hipblasIsaminStridedBatched anyroc_hipblasIsaminStridedBatched
#define hipblasIsaminStridedBatched_64 anyroc_hipblasIsaminStridedBatched_64
#define hipblasIdaminStridedBatched anyroc_hipblasIdaminStridedBatched
#define hipblasIdaminStridedBatched_64 anyroc_hipblasIdaminStridedBatched_64
#define hipblasIcaminStridedBatched anyroc_hipblasIcaminStridedBatched
#define hipblasIcaminStridedBatched_64 anyroc_hipblasIcaminStridedBatched_64
#define hipblasIzaminStridedBatched anyroc_hipblasIzaminStridedBatched
#define hipblasIzaminStridedBatched_64 anyroc_hipblasIzaminStridedBatched_64
#define hipblasSrot anyroc_hipblasSrot
#define hipblasSrot_64 anyroc_hipblasSrot_64
#define hipblasDrot anyroc_hipblasDrot
#define hipblasDrot_64 anyroc_hipblasDrot_64
#define hipblasCrot anyroc_hipblasCrot
#define hipblasCrot_64 anyroc_hipblasCrot_64
#define hipblasZrot anyroc_hipblasZrot
#define hipblasZrot_64 anyroc_hipblasZrot_64
#define hipblasCsrot anyroc_hipblasCsrot
#define hipblasCsrot_64 anyroc_hipblasCsrot_64
#define hipblasZdrot anyroc_hipblasZdrot
#define hipblasZdrot_64 anyroc_hipblasZdrot_64
#define hipblasSrotBatched anyroc_hipblasSrotBatched
#define hipblasSrotBatched_64 anyroc_hipblasSrotBatched_64
#define hipblasDrotBatched anyroc_hipblasDrotBatched
#define hipblasDrotBatched_64 anyroc_hipblasDrotBatched_64
#define hipblasCrotBatched anyroc_hipblasCrotBatched
#define hipblasCrotBatched_64 anyroc_hipblasCrotBatched_64
#define hipblasZrotBatched anyroc_hipblasZrotBatched
#define hipblasZrotBatched_64 anyroc_hipblasZrotBatched_64
#define hipblasCsrotBatched anyroc_hipblasCsrotBatched
#define hipblasCsrotBatched_64 anyroc_hipblasCsrotBatched_64
#define hipblasZdrotBatched anyroc_hipblasZdrotBatched
#define hipblasZdrotBatched_64 anyroc_hipblasZdrotBatched_64
#define hipblasSrotStridedBatched anyroc_hipblasSrotStridedBatched
#define hipblasSrotStridedBatched_64 anyroc_hipblasSrotStridedBatched_64
#define hipblasDrotStridedBatched anyroc_hipblasDrotStridedBatched
#define hipblasDrotStridedBatched_64 anyroc_hipblasDrotStridedBatched_64
#define hipblasCrotStridedBatched anyroc_hipblasCrotStridedBatched
#define hipblasCrotStridedBatched_64 anyroc_hipblasCrotStridedBatched_64
#define hipblasZrotStridedBatched anyroc_hipblasZrotStridedBatched
#define hipblasZrotStridedBatched_64 anyroc_hipblasZrotStridedBatched_64
#define hipblasCsrotStridedBatched anyroc_hipblasCsrotStridedBatched
#define hipblasCsrotStridedBatched_64 anyroc_hipblasCsrotStridedBatched_64
#define hipblasZdrotStridedBatched anyroc_hipblasZdrotStridedBatched
#define hipblasZdrotStridedBatched_64 anyroc_hipblasZdrotStridedBatched_64
#define hipblasSrotg anyroc_hipblasSrotg
#define hipblasSrotg_64 anyroc_hipblasSrotg_64
#define hipblasDrotg anyroc_hipblasDrotg
#define hipblasDrotg_64 anyroc_hipblasDrotg_64
#define hipblasCrotg anyroc_hipblasCrotg
#define hipblasCrotg_64 anyroc_hipblasCrotg_64
#define hipblasZrotg anyroc_hipblasZrotg
#define hipblasZrotg_64 anyroc_hipblasZrotg_64
#define hipblasSrotgBatched anyroc_hipblasSrotgBatched
#define hipblasSrotgBatched_64 anyroc_hipblasSrotgBatched_64
#define hipblasDrotgBatched anyroc_hipblasDrotgBatched
#define hipblasDrotgBatched_64 anyroc_hipblasDrotgBatched_64
#define hipblasCrotgBatched anyroc_hipblasCrotgBatched
#define hipblasCrotgBatched_64 anyroc_hipblasCrotgBatched_64
#define hipblasZrotgBatched anyroc_hipblasZrotgBatched
#define hipblasZrotgBatched_64 anyroc_hipblasZrotgBatched_64
#define hipblasSrotgStridedBatched anyroc_hipblasSrotgStridedBatched
#define hipblasSrotgStridedBatched_64 anyroc_hipblasSrotgStridedBatched_64
#define hipblasDrotgStridedBatched anyroc_hipblasDrotgStridedBatched
#define hipblasDrotgStridedBatched_64 anyroc_hipblasDrotgStridedBatched_64
#define hipblasCrotgStridedBatched anyroc_hipblasCrotgStridedBatched
#define hipblasCrotgStridedBatched_64 anyroc_hipblasCrotgStridedBatched_64
#define hipblasZrotgStridedBatched anyroc_hipblasZrotgStridedBatched
#define hipblasZrotgStridedBatched_64 anyroc_hipblasZrotgStridedBatched_64
#define hipblasSrotm anyroc_hipblasSrotm
#define hipblasSrotm_64 anyroc_hipblasSrotm_64
#define hipblasDrotm anyroc_hipblasDrotm
#define hipblasDrotm_64 anyroc_hipblasDrotm_64
#define hipblasSrotmBatched anyroc_hipblasSrotmBatched
#define hipblasSrotmBatched_64 anyroc_hipblasSrotmBatched_64
#define hipblasDrotmBatched anyroc_hipblasDrotmBatched
#define hipblasDrotmBatched_64 anyroc_hipblasDrotmBatched_64
#define hipblasSrotmStridedBatched anyroc_hipblasSrotmStridedBatched
#define hipblasSrotmStridedBatched_64 anyroc_hipblasSrotmStridedBatched_64
#define hipblasDrotmStridedBatched anyroc_hipblasDrotmStridedBatched
#define hipblasDrotmStridedBatched_64 anyroc_hipblasDrotmStridedBatched_64
#define hipblasSrotmg anyroc_hipblasSrotmg
#define hipblasSrotmg_64 anyroc_hipblasSrotmg_64
#define hipblasDrotmg anyroc_hipblasDrotmg
#define hipblasDrotmg_64 anyroc_hipblasDrotmg_64
#define hipblasSrotmgBatched anyroc_hipblasSrotmgBatched
#define hipblasSrotmgBatched_64 anyroc_hipblasSrotmgBatched_64
#define hipblasDrotmgBatched anyroc_hipblasDrotmgBatched
#define hipblasDrotmgBatched_64 anyroc_hipblasDrotmgBatched_64
#define hipblasSrotmgStridedBatched anyroc_hipblasSrotmgStridedBatched
#define hipblasSrotmgStridedBatched_64 anyroc_hipblasSrotmgStridedBatched_64
#define hipblasDrotmgStridedBatched anyroc_hipblasDrotmgStridedBatched
#define hipblasDrotmgStridedBatched_64 anyroc_hipblasDrotmgStridedBatched_64
#define hipblasSgemv anyroc_hipblasSgemv
#define hipblasSgemv_64 anyroc_hipblasSgemv_64
#define hipblasDgemv anyroc_hipblasDgemv
#define hipblasDgemv_64 anyroc_hipblasDgemv_64
#define hipblasCgemv anyroc_hipblasCgemv
#define hipblasCgemv_64 anyroc_hipblasCgemv_64
#define hipblasZgemv anyroc_hipblasZgemv
#define hipblasZgemv_64 anyroc_hipblasZgemv_64
#define hipblasSgemvBatched anyroc_hipblasSgemvBatched
#define hipblasSgemvBatched_64 anyroc_hipblasSgemvBatched_64
#define hipblasDgemvBatched anyroc_hipblasDgemvBatched
#define hipblasDgemvBatched_64 anyroc_hipblasDgemvBatched_64
#define hipblasCgemvBatched anyroc_hipblasCgemvBatched
#define hipblasCgemvBatched_64 anyroc_hipblasCgemvBatched_64
#define hipblasZgemvBatched anyroc_hipblasZgemvBatched
#define hipblasZgemvBatched_64 anyroc_hipblasZgemvBatched_64
#define hipblasSgemvStridedBatched anyroc_hipblasSgemvStridedBatched
#define hipblasSgemvStridedBatched_64 anyroc_hipblasSgemvStridedBatched_64
#define hipblasDgemvStridedBatched anyroc_hipblasDgemvStridedBatched
#define hipblasDgemvStridedBatched_64 anyroc_hipblasDgemvStridedBatched_64
#define hipblasCgemvStridedBatched anyroc_hipblasCgemvStridedBatched
#define hipblasCgemvStridedBatched_64 anyroc_hipblasCgemvStridedBatched_64
#define hipblasZgemvStridedBatched anyroc_hipblasZgemvStridedBatched
#define hipblasZgemvStridedBatched_64 anyroc_hipblasZgemvStridedBatched_64
#define hipblasSgbmv anyroc_hipblasSgbmv
#define hipblasSgbmv_64 anyroc_hipblasSgbmv_64
#define hipblasDgbmv anyroc_hipblasDgbmv
#define hipblasDgbmv_64 anyroc_hipblasDgbmv_64
#define hipblasCgbmv anyroc_hipblasCgbmv
#define hipblasCgbmv_64 anyroc_hipblasCgbmv_64
#define hipblasZgbmv anyroc_hipblasZgbmv
#define hipblasZgbmv_64 anyroc_hipblasZgbmv_64
#define hipblasSgbmvBatched anyroc_hipblasSgbmvBatched
#define hipblasSgbmvBatched_64 anyroc_hipblasSgbmvBatched_64
#define hipblasDgbmvBatched anyroc_hipblasDgbmvBatched
#define hipblasDgbmvBatched_64 anyroc_hipblasDgbmvBatched_64
#define hipblasCgbmvBatched anyroc_hipblasCgbmvBatched
#define hipblasCgbmvBatched_64 anyroc_hipblasCgbmvBatched_64
#define hipblasZgbmvBatched anyroc_hipblasZgbmvBatched
#define hipblasZgbmvBatched_64 anyroc_hipblasZgbmvBatched_64
#define hipblasSgbmvStridedBatched anyroc_hipblasSgbmvStridedBatched
#define hipblasSgbmvStridedBatched_64 anyroc_hipblasSgbmvStridedBatched_64
#define hipblasDgbmvStridedBatched anyroc_hipblasDgbmvStridedBatched
#define hipblasDgbmvStridedBatched_64 anyroc_hipblasDgbmvStridedBatched_64
#define hipblasCgbmvStridedBatched anyroc_hipblasCgbmvStridedBatched
#define hipblasCgbmvStridedBatched_64 anyroc_hipblasCgbmvStridedBatched_64
#define hipblasZgbmvStridedBatched anyroc_hipblasZgbmvStridedBatched
#define hipblasZgbmvStridedBatched_64 anyroc_hipblasZgbmvStridedBatched_64
#define hipblasSsymv anyroc_hipblasSsymv
#define hipblasSsymv_64 anyroc_hipblasSsymv_64
#define hipblasDsymv anyroc_hipblasDsymv
#define hipblasDsymv_64 anyroc_hipblasDsymv_64
#define hipblasCsymv anyroc_hipblasCsymv
#define hipblasCsymv_64 anyroc_hipblasCsymv_64
#define hipblasZsymv anyroc_hipblasZsymv
#define hipblasZsymv_64 anyroc_hipblasZsymv_64
#define hipblasSsymvBatched anyroc_hipblasSsymvBatched
#define hipblasSsymvBatched_64 anyroc_hipblasSsymvBatched_64
#define hipblasDsymvBatched anyroc_hipblasDsymvBatched
#define hipblasDsymvBatched_64 anyroc_hipblasDsymvBatched_64
#define hipblasCsymvBatched anyroc_hipblasCsymvBatched
#define hipblasCsymvBatched_64 anyroc_hipblasCsymvBatched_64
#define hipblasZsymvBatched anyroc_hipblasZsymvBatched
#define hipblasZsymvBatched_64 anyroc_hipblasZsymvBatched_64
#define hipblasSsymvStridedBatched anyroc_hipblasSsymvStridedBatched
#define hipblasSsymvStridedBatched_64 anyroc_hipblasSsymvStridedBatched_64
#define hipblasDsymvStridedBatched anyroc_hipblasDsymvStridedBatched
#define hipblasDsymvStridedBatched_64 anyroc_hipblasDsymvStridedBatched_64
#define hipblasCsymvStridedBatched anyroc_hipblasCsymvStridedBatched
#define hipblasCsymvStridedBatched_64 anyroc_hipblasCsymvStridedBatched_64
#define hipblasZsymvStridedBatched anyroc_hipblasZsymvStridedBatched
#define hipblasZsymvStridedBatched_64 anyroc_hipblasZsymvStridedBatched_64
#define hipblasSsbmv anyroc_hipblasSsbmv
#define hipblasSsbmv_64 anyroc_hipblasSsbmv_64
#define hipblasDsbmv anyroc_hipblasDsbmv
#define hipblasDsbmv_64 anyroc_hipblasDsbmv_64
#define hipblasSsbmvBatched anyroc_hipblasSsbmvBatched
#define hipblasSsbmvBatched_64 anyroc_hipblasSsbmvBatched_64
#define hipblasDsbmvBatched anyroc_hipblasDsbmvBatched
#define hipblasDsbmvBatched_64 anyroc_hipblasDsbmvBatched_64
#define hipblasSsbmvStridedBatched anyroc_hipblasSsbmvStridedBatched
#define hipblasSsbmvStridedBatched_64 anyroc_hipblasSsbmvStridedBatched_64
#define hipblasDsbmvStridedBatched anyroc_hipblasDsbmvStridedBatched
#define hipblasDsbmvStridedBatched_64 anyroc_hipblasDsbmvStridedBatched_64
#define hipblasSspmv anyroc_hipblasSspmv
#define hipblasSspmv_64 anyroc_hipblasSspmv_64
#define hipblasDspmv anyroc_hipblasDspmv
#define hipblasDspmv_64 anyroc_hipblasDspmv_64
#define hipblasSspmvBatched anyroc_hipblasSspmvBatched
#define hipblasSspmvBatched_64 anyroc_hipblasSspmvBatched_64
#define hipblasDspmvBatched anyroc_hipblasDspmvBatched
#define hipblasDspmvBatched_64 anyroc_hipblasDspmvBatched_64
#define hipblasSspmvStridedBatched anyroc_hipblasSspmvStridedBatched
#define hipblasSspmvStridedBatched_64 anyroc_hipblasSspmvStridedBatched_64
#define hipblasDspmvStridedBatched anyroc_hipblasDspmvStridedBatched
#define hipblasDspmvStridedBatched_64 anyroc_hipblasDspmvStridedBatched_64
#define hipblasChemv anyroc_hipblasChemv
#define hipblasChemv_64 anyroc_hipblasChemv_64
#define hipblasZhemv anyroc_hipblasZhemv
#define hipblasZhemv_64 anyroc_hipblasZhemv_64
#define hipblasChemvBatched anyroc_hipblasChemvBatched
#define hipblasChemvBatched_64 anyroc_hipblasChemvBatched_64
#define hipblasZhemvBatched anyroc_hipblasZhemvBatched
#define hipblasZhemvBatched_64 anyroc_hipblasZhemvBatched_64
#define hipblasChemvStridedBatched anyroc_hipblasChemvStridedBatched
#define hipblasChemvStridedBatched_64 anyroc_hipblasChemvStridedBatched_64
#define hipblasZhemvStridedBatched anyroc_hipblasZhemvStridedBatched
#define hipblasZhemvStridedBatched_64 anyroc_hipblasZhemvStridedBatched_64
#define hipblasChbmv anyroc_hipblasChbmv
#define hipblasChbmv_64 anyroc_hipblasChbmv_64
#define hipblasZhbmv anyroc_hipblasZhbmv
#define hipblasZhbmv_64 anyroc_hipblasZhbmv_64
#define hipblasChbmvBatched anyroc_hipblasChbmvBatched
#define hipblasChbmvBatched_64 anyroc_hipblasChbmvBatched_64
#define hipblasZhbmvBatched anyroc_hipblasZhbmvBatched
#define hipblasZhbmvBatched_64 anyroc_hipblasZhbmvBatched_64
#define hipblasChbmvStridedBatched anyroc_hipblasChbmvStridedBatched
#define hipblasChbmvStridedBatched_64 anyroc_hipblasChbmvStridedBatched_64
#define hipblasZhbmvStridedBatched anyroc_hipblasZhbmvStridedBatched
#define hipblasZhbmvStridedBatched_64 anyroc_hipblasZhbmvStridedBatched_64
#define hipblasChpmv anyroc_hipblasChpmv
#define hipblasChpmv_64 anyroc_hipblasChpmv_64
#define hipblasZhpmv anyroc_hipblasZhpmv
#define hipblasZhpmv_64 anyroc_hipblasZhpmv_64
#define hipblasChpmvBatched anyroc_hipblasChpmvBatched
#define hipblasChpmvBatched_64 anyroc_hipblasChpmvBatched_64
#define hipblasZhpmvBatched anyroc_hipblasZhpmvBatched
#define hipblasZhpmvBatched_64 anyroc_hipblasZhpmvBatched_64
#define hipblasChpmvStridedBatched anyroc_hipblasChpmvStridedBatched
#define hipblasChpmvStridedBatched_64 anyroc_hipblasChpmvStridedBatched_64
#define hipblasZhpmvStridedBatched anyroc_hipblasZhpmvStridedBatched
#define hipblasZhpmvStridedBatched_64 anyroc_hipblasZhpmvStridedBatched_64
#define hipblasStrmv anyroc_hipblasStrmv
#define hipblasStrmv_64 anyroc_hipblasStrmv_64
#define hipblasDtrmv anyroc_hipblasDtrmv
#define hipblasDtrmv_64 anyroc_hipblasDtrmv_64
#define hipblasCtrmv anyroc_hipblasCtrmv
#define hipblasCtrmv_64 anyroc_hipblasCtrmv_64
#define hipblasZtrmv anyroc_hipblasZtrmv
#define hipblasZtrmv_64 anyroc_hipblasZtrmv_64
#define hipblasStrmvBatched anyroc_hipblasStrmvBatched
#define hipblasStrmvBatched_64 anyroc_hipblasStrmvBatched_64
#define hipblasDtrmvBatched anyroc_hipblasDtrmvBatched
#define hipblasDtrmvBatched_64 anyroc_hipblasDtrmvBatched_64
#define hipblasCtrmvBatched anyroc_hipblasCtrmvBatched
#define hipblasCtrmvBatched_64 anyroc_hipblasCtrmvBatched_64
#define hipblasZtrmvBatched anyroc_hipblasZtrmvBatched
#define hipblasZtrmvBatched_64 anyroc_hipblasZtrmvBatched_64
#define hipblasStrmvStridedBatched anyroc_hipblasStrmvStridedBatched
#define hipblasStrmvStridedBatched_64 anyroc_hipblasStrmvStridedBatched_64
#define hipblasDtrmvStridedBatched anyroc_hipblasDtrmvStridedBatched
#define hipblasDtrmvStridedBatched_64 anyroc_hipblasDtrmvStridedBatched_64
#define hipblasCtrmvStridedBatched anyroc_hipblasCtrmvStridedBatched
#define hipblasCtrmvStridedBatched_64 anyroc_hipblasCtrmvStridedBatched_64
#define hipblasZtrmvStridedBatched anyroc_hipblasZtrmvStridedBatched
#define hipblasZtrmvStridedBatched_64 anyroc_hipblasZtrmvStridedBatched_64
#define hipblasStbmv anyroc_hipblasStbmv
#define hipblasStbmv_64 anyroc_hipblasStbmv_64
#define hipblasDtbmv anyroc_hipblasDtbmv
#define hipblasDtbmv_64 anyroc_hipblasDtbmv_64
#define hipblasCtbmv anyroc_hipblasCtbmv
#define hipblasCtbmv_64 anyroc_hipblasCtbmv_64
#define hipblasZtbmv anyroc_hipblasZtbmv
#define hipblasZtbmv_64 anyroc_hipblasZtbmv_64
#define hipblasStbmvBatched anyroc_hipblasStbmvBatched
#define hipblasStbmvBatched_64 anyroc_hipblasStbmvBatched_64
#define hipblasDtbmvBatched anyroc_hipblasDtbmvBatched
#define hipblasDtbmvBatched_64 anyroc_hipblasDtbmvBatched_64
#define hipblasCtbmvBatched anyroc_hipblasCtbmvBatched
#define hipblasCtbmvBatched_64 anyroc_hipblasCtbmvBatched_64
#define hipblasZtbmvBatched anyroc_hipblasZtbmvBatched
#define hipblasZtbmvBatched_64 anyroc_hipblasZtbmvBatched_64
#define hipblasStbmvStridedBatched anyroc_hipblasStbmvStridedBatched
#define hipblasStbmvStridedBatched_64 anyroc_hipblasStbmvStridedBatched_64
#define hipblasDtbmvStridedBatched anyroc_hipblasDtbmvStridedBatched
#define hipblasDtbmvStridedBatched_64 anyroc_hipblasDtbmvStridedBatched_64
#define hipblasCtbmvStridedBatched anyroc_hipblasCtbmvStridedBatched
#define hipblasCtbmvStridedBatched_64 anyroc_hipblasCtbmvStridedBatched_64
#define hipblasZtbmvStridedBatched anyroc_hipblasZtbmvStridedBatched
#define hipblasZtbmvStridedBatched_64 anyroc_hipblasZtbmvStridedBatched_64
#define hipblasStpmv anyroc_hipblasStpmv
#define hipblasStpmv_64 anyroc_hipblasStpmv_64
#define hipblasDtpmv anyroc_hipblasDtpmv
#define hipblasDtpmv_64 anyroc_hipblasDtpmv_64
#define hipblasCtpmv anyroc_hipblasCtpmv
#define hipblasCtpmv_64 anyroc_hipblasCtpmv_64
#define hipblasZtpmv anyroc_hipblasZtpmv
#define hipblasZtpmv_64 anyroc_hipblasZtpmv_64
#define hipblasStpmvBatched anyroc_hipblasStpmvBatched
#define hipblasStpmvBatched_64 anyroc_hipblasStpmvBatched_64
#define hipblasDtpmvBatched anyroc_hipblasDtpmvBatched
#define hipblasDtpmvBatched_64 anyroc_hipblasDtpmvBatched_64
#define hipblasCtpmvBatched anyroc_hipblasCtpmvBatched
#define hipblasCtpmvBatched_64 anyroc_hipblasCtpmvBatched_64
#define hipblasZtpmvBatched anyroc_hipblasZtpmvBatched
#define hipblasZtpmvBatched_64 anyroc_hipblasZtpmvBatched_64
#define hipblasStpmvStridedBatched anyroc_hipblasStpmvStridedBatched
#define hipblasStpmvStridedBatched_64 anyroc_hipblasStpmvStridedBatched_64
#define hipblasDtpmvStridedBatched anyroc_hipblasDtpmvStridedBatched
#define hipblasDtpmvStridedBatched_64 anyroc_hipblasDtpmvStridedBatched_64
#define hipblasCtpmvStridedBatched anyroc_hipblasCtpmvStridedBatched
#define hipblasCtpmvStridedBatched_64 anyroc_hipblasCtpmvStridedBatched_64
#define hipblasZtpmvStridedBatched anyroc_hipblasZtpmvStridedBatched
#define hipblasZtpmvStridedBatched_64 anyroc_hipblasZtpmvStridedBatched_64
#define hipblasStrsv anyroc_hipblasStrsv
#define hipblasStrsv_64 anyroc_hipblasStrsv_64
#define hipblasDtrsv anyroc_hipblasDtrsv
#define hipblasDtrsv_64 anyroc_hipblasDtrsv_64
#define hipblasCtrsv anyroc_hipblasCtrsv
#define hipblasCtrsv_64 anyroc_hipblasCtrsv_64
#define hipblasZtrsv anyroc_hipblasZtrsv
#define hipblasZtrsv_64 anyroc_hipblasZtrsv_64
#define hipblasStrsvBatched anyroc_hipblasStrsvBatched
#define hipblasStrsvBatched_64 anyroc_hipblasStrsvBatched_64
#define hipblasDtrsvBatched anyroc_hipblasDtrsvBatched
#define hipblasDtrsvBatched_64 anyroc_hipblasDtrsvBatched_64
#define hipblasCtrsvBatched anyroc_hipblasCtrsvBatched
#define hipblasCtrsvBatched_64 anyroc_hipblasCtrsvBatched_64
#define hipblasZtrsvBatched anyroc_hipblasZtrsvBatched
#define hipblasZtrsvBatched_64 anyroc_hipblasZtrsvBatched_64
#define hipblasStrsvStridedBatched anyroc_hipblasStrsvStridedBatched
#define hipblasStrsvStridedBatched_64 anyroc_hipblasStrsvStridedBatched_64
#define hipblasDtrsvStridedBatched anyroc_hipblasDtrsvStridedBatched
#define hipblasDtrsvStridedBatched_64 anyroc_hipblasDtrsvStridedBatched_64
#define hipblasCtrsvStridedBatched anyroc_hipblasCtrsvStridedBatched
#define hipblasCtrsvStridedBatched_64 anyroc_hipblasCtrsvStridedBatched_64
#define hipblasZtrsvStridedBatched anyroc_hipblasZtrsvStridedBatched
#define hipblasZtrsvStridedBatched_64 anyroc_hipblasZtrsvStridedBatched_64
#define hipblasStbsv anyroc_hipblasStbsv
#define hipblasStbsv_64 anyroc_hipblasStbsv_64
#define hipblasDtbsv anyroc_hipblasDtbsv
#define hipblasDtbsv_64 anyroc_hipblasDtbsv_64
#define hipblasCtbsv anyroc_hipblasCtbsv
#define hipblasCtbsv_64 anyroc_hipblasCtbsv_64
#define hipblasZtbsv anyroc_hipblasZtbsv
#define hipblasZtbsv_64 anyroc_hipblasZtbsv_64
#define hipblasStbsvBatched anyroc_hipblasStbsvBatched
#define hipblasStbsvBatched_64 anyroc_hipblasStbsvBatched_64
#define hipblasDtbsvBatched anyroc_hipblasDtbsvBatched
#define hipblasDtbsvBatched_64 anyroc_hipblasDtbsvBatched_64
#define hipblasCtbsvBatched anyroc_hipblasCtbsvBatched
#define hipblasCtbsvBatched_64 anyroc_hipblasCtbsvBatched_64
#define hipblasZtbsvBatched anyroc_hipblasZtbsvBatched
#define hipblasZtbsvBatched_64 anyroc_hipblasZtbsvBatched_64
#define hipblasStbsvStridedBatched anyroc_hipblasStbsvStridedBatched
#define hipblasStbsvStridedBatched_64 anyroc_hipblasStbsvStridedBatched_64
#define hipblasDtbsvStridedBatched anyroc_hipblasDtbsvStridedBatched
#define hipblasDtbsvStridedBatched_64 anyroc_hipblasDtbsvStridedBatched_64
#define hipblasCtbsvStridedBatched anyroc_hipblasCtbsvStridedBatched
#define hipblasCtbsvStridedBatched_64 anyroc_hipblasCtbsvStridedBatched_64
#define hipblasZtbsvStridedBatched anyroc_hipblasZtbsvStridedBatched
#define hipblasZtbsvStridedBatched_64 anyroc_hipblasZtbsvStridedBatched_64
#define hipblasStpsv anyroc_hipblasStpsv
#define hipblasStpsv_64 anyroc_hipblasStpsv_64
#define hipblasDtpsv anyroc_hipblasDtpsv
#define hipblasDtpsv_64 anyroc_hipblasDtpsv_64
#define hipblasCtpsv anyroc_hipblasCtpsv
#define hipblasCtpsv_64 anyroc_hipblasCtpsv_64
#define hipblasZtpsv anyroc_hipblasZtpsv
#define hipblasZtpsv_64 anyroc_hipblasZtpsv_64
#define hipblasStpsvBatched anyroc_hipblasStpsvBatched
#define hipblasStpsvBatched_64 anyroc_hipblasStpsvBatched_64
#define hipblasDtpsvBatched anyroc_hipblasDtpsvBatched
#define hipblasDtpsvBatched_64 anyroc_hipblasDtpsvBatched_64
#define hipblasCtpsvBatched anyroc_hipblasCtpsvBatched
#define hipblasCtpsvBatched_64 anyroc_hipblasCtpsvBatched_64
#define hipblasZtpsvBatched anyroc_hipblasZtpsvBatched
#define hipblasZtpsvBatched_64 anyroc_hipblasZtpsvBatched_64
#define hipblasStpsvStridedBatched anyroc_hipblasStpsvStridedBatched
#define hipblasStpsvStridedBatched_64 anyroc_hipblasStpsvStridedBatched_64
#define hipblasDtpsvStridedBatched anyroc_hipblasDtpsvStridedBatched
#define hipblasDtpsvStridedBatched_64 anyroc_hipblasDtpsvStridedBatched_64
#define hipblasCtpsvStridedBatched anyroc_hipblasCtpsvStridedBatched
#define hipblasCtpsvStridedBatched_64 anyroc_hipblasCtpsvStridedBatched_64
#define hipblasZtpsvStridedBatched anyroc_hipblasZtpsvStridedBatched
#define hipblasZtpsvStridedBatched_64 anyroc_hipblasZtpsvStridedBatched_64
#define hipblasSger anyroc_hipblasSger
#define hipblasSger_64 anyroc_hipblasSger_64
#define hipblasDger anyroc_hipblasDger
#define hipblasDger_64 anyroc_hipblasDger_64
#define hipblasSgerBatched anyroc_hipblasSgerBatched
#define hipblasSgerBatched_64 anyroc_hipblasSgerBatched_64
#define hipblasDgerBatched anyroc_hipblasDgerBatched
#define hipblasDgerBatched_64 anyroc_hipblasDgerBatched_64
#define hipblasSgerStridedBatched anyroc_hipblasSgerStridedBatched
#define hipblasSgerStridedBatched_64 anyroc_hipblasSgerStridedBatched_64
#define hipblasDgerStridedBatched anyroc_hipblasDgerStridedBatched
#define hipblasDgerStridedBatched_64 anyroc_hipblasDgerStridedBatched_64
#define hipblasCgeru anyroc_hipblasCgeru
#define hipblasCgeru_64 anyroc_hipblasCgeru_64
#define hipblasZgeru anyroc_hipblasZgeru
#define hipblasZgeru_64 anyroc_hipblasZgeru_64
#define hipblasCgeruBatched anyroc_hipblasCgeruBatched
#define hipblasCgeruBatched_64 anyroc_hipblasCgeruBatched_64
#define hipblasZgeruBatched anyroc_hipblasZgeruBatched
#define hipblasZgeruBatched_64 anyroc_hipblasZgeruBatched_64
#define hipblasCgeruStridedBatched anyroc_hipblasCgeruStridedBatched
#define hipblasCgeruStridedBatched_64 anyroc_hipblasCgeruStridedBatched_64
#define hipblasZgeruStridedBatched anyroc_hipblasZgeruStridedBatched
#define hipblasZgeruStridedBatched_64 anyroc_hipblasZgeruStridedBatched_64
#define hipblasCgerc anyroc_hipblasCgerc
#define hipblasCgerc_64 anyroc_hipblasCgerc_64
#define hipblasZgerc anyroc_hipblasZgerc
#define hipblasZgerc_64 anyroc_hipblasZgerc_64
#define hipblasCgercBatched anyroc_hipblasCgercBatched
#define hipblasCgercBatched_64 anyroc_hipblasCgercBatched_64
#define hipblasZgercBatched anyroc_hipblasZgercBatched
#define hipblasZgercBatched_64 anyroc_hipblasZgercBatched_64
#define hipblasCgercStridedBatched anyroc_hipblasCgercStridedBatched
#define hipblasCgercStridedBatched_64 anyroc_hipblasCgercStridedBatched_64
#define hipblasZgercStridedBatched anyroc_hipblasZgercStridedBatched
#define hipblasZgercStridedBatched_64 anyroc_hipblasZgercStridedBatched_64
#define hipblasSsyr anyroc_hipblasSsyr
#define hipblasSsyr_64 anyroc_hipblasSsyr_64
#define hipblasDsyr anyroc_hipblasDsyr
#define hipblasDsyr_64 anyroc_hipblasDsyr_64
#define hipblasCsyr anyroc_hipblasCsyr
#define hipblasCsyr_64 anyroc_hipblasCsyr_64
#define hipblasZsyr anyroc_hipblasZsyr
#define hipblasZsyr_64 anyroc_hipblasZsyr_64
#define hipblasSsyrBatched anyroc_hipblasSsyrBatched
#define hipblasSsyrBatched_64 anyroc_hipblasSsyrBatched_64
#define hipblasDsyrBatched anyroc_hipblasDsyrBatched
#define hipblasDsyrBatched_64 anyroc_hipblasDsyrBatched_64
#define hipblasCsyrBatched anyroc_hipblasCsyrBatched
#define hipblasCsyrBatched_64 anyroc_hipblasCsyrBatched_64
#define hipblasZsyrBatched anyroc_hipblasZsyrBatched
#define hipblasZsyrBatched_64 anyroc_hipblasZsyrBatched_64
#define hipblasSsyrStridedBatched anyroc_hipblasSsyrStridedBatched
#define hipblasSsyrStridedBatched_64 anyroc_hipblasSsyrStridedBatched_64
#define hipblasDsyrStridedBatched anyroc_hipblasDsyrStridedBatched
#define hipblasDsyrStridedBatched_64 anyroc_hipblasDsyrStridedBatched_64
#define hipblasCsyrStridedBatched anyroc_hipblasCsyrStridedBatched
#define hipblasCsyrStridedBatched_64 anyroc_hipblasCsyrStridedBatched_64
#define hipblasZsyrStridedBatched anyroc_hipblasZsyrStridedBatched
#define hipblasZsyrStridedBatched_64 anyroc_hipblasZsyrStridedBatched_64
#define hipblasSspr anyroc_hipblasSspr
#define hipblasSspr_64 anyroc_hipblasSspr_64
#define hipblasDspr anyroc_hipblasDspr
#define hipblasDspr_64 anyroc_hipblasDspr_64
#define hipblasCspr anyroc_hipblasCspr
#define hipblasCspr_64 anyroc_hipblasCspr_64
#define hipblasZspr anyroc_hipblasZspr
#define hipblasZspr_64 anyroc_hipblasZspr_64
#define hipblasSsprBatched anyroc_hipblasSsprBatched
#define hipblasSsprBatched_64 anyroc_hipblasSsprBatched_64
#define hipblasDsprBatched anyroc_hipblasDsprBatched
#define hipblasDsprBatched_64 anyroc_hipblasDsprBatched_64
#define hipblasCsprBatched anyroc_hipblasCsprBatched
#define hipblasCsprBatched_64 anyroc_hipblasCsprBatched_64
#define hipblasZsprBatched anyroc_hipblasZsprBatched
#define hipblasZsprBatched_64 anyroc_hipblasZsprBatched_64
#define hipblasSsprStridedBatched anyroc_hipblasSsprStridedBatched
#define hipblasSsprStridedBatched_64 anyroc_hipblasSsprStridedBatched_64
#define hipblasDsprStridedBatched anyroc_hipblasDsprStridedBatched
#define hipblasDsprStridedBatched_64 anyroc_hipblasDsprStridedBatched_64
#define hipblasCsprStridedBatched anyroc_hipblasCsprStridedBatched
#define hipblasCsprStridedBatched_64 anyroc_hipblasCsprStridedBatched_64
#define hipblasZsprStridedBatched anyroc_hipblasZsprStridedBatched
#define hipblasZsprStridedBatched_64 anyroc_hipblasZsprStridedBatched_64
#define hipblasCher anyroc_hipblasCher
#define hipblasCher_64 anyroc_hipblasCher_64
#define hipblasZher anyroc_hipblasZher
#define hipblasZher_64 anyroc_hipblasZher_64
#define hipblasCherBatched anyroc_hipblasCherBatched
#define hipblasCherBatched_64 anyroc_hipblasCherBatched_64
#define hipblasZherBatched anyroc_hipblasZherBatched
#define hipblasZherBatched_64 anyroc_hipblasZherBatched_64
#define hipblasCherStridedBatched anyroc_hipblasCherStridedBatched
#define hipblasCherStridedBatched_64 anyroc_hipblasCherStridedBatched_64
#define hipblasZherStridedBatched anyroc_hipblasZherStridedBatched
#define hipblasZherStridedBatched_64 anyroc_hipblasZherStridedBatched_64
#define hipblasChpr anyroc_hipblasChpr
#define hipblasChpr_64 anyroc_hipblasChpr_64
#define hipblasZhpr anyroc_hipblasZhpr
#define hipblasZhpr_64 anyroc_hipblasZhpr_64
#define hipblasChprBatched anyroc_hipblasChprBatched
#define hipblasChprBatched_64 anyroc_hipblasChprBatched_64
#define hipblasZhprBatched anyroc_hipblasZhprBatched
#define hipblasZhprBatched_64 anyroc_hipblasZhprBatched_64
#define hipblasChprStridedBatched anyroc_hipblasChprStridedBatched
#define hipblasChprStridedBatched_64 anyroc_hipblasChprStridedBatched_64
#define hipblasZhprStridedBatched anyroc_hipblasZhprStridedBatched
#define hipblasZhprStridedBatched_64 anyroc_hipblasZhprStridedBatched_64
#define hipblasSsyr2 anyroc_hipblasSsyr2
#define hipblasSsyr2_64 anyroc_hipblasSsyr2_64
#define hipblasDsyr2 anyroc_hipblasDsyr2
#define hipblasDsyr2_64 anyroc_hipblasDsyr2_64
#define hipblasCsyr2 anyroc_hipblasCsyr2
#define hipblasCsyr2_64 anyroc_hipblasCsyr2_64
#define hipblasZsyr2 anyroc_hipblasZsyr2
#define hipblasZsyr2_64 anyroc_hipblasZsyr2_64
#define hipblasSsyr2Batched anyroc_hipblasSsyr2Batched
#define hipblasSsyr2Batched_64 anyroc_hipblasSsyr2Batched_64
#define hipblasDsyr2Batched anyroc_hipblasDsyr2Batched
#define hipblasDsyr2Batched_64 anyroc_hipblasDsyr2Batched_64
#define hipblasCsyr2Batched anyroc_hipblasCsyr2Batched
#define hipblasCsyr2Batched_64 anyroc_hipblasCsyr2Batched_64
#define hipblasZsyr2Batched anyroc_hipblasZsyr2Batched
#define hipblasZsyr2Batched_64 anyroc_hipblasZsyr2Batched_64
#define hipblasSsyr2StridedBatched anyroc_hipblasSsyr2StridedBatched
#define hipblasSsyr2StridedBatched_64 anyroc_hipblasSsyr2StridedBatched_64
#define hipblasDsyr2StridedBatched anyroc_hipblasDsyr2StridedBatched
#define hipblasDsyr2StridedBatched_64 anyroc_hipblasDsyr2StridedBatched_64
#define hipblasCsyr2StridedBatched anyroc_hipblasCsyr2StridedBatched
#define hipblasCsyr2StridedBatched_64 anyroc_hipblasCsyr2StridedBatched_64
#define hipblasZsyr2StridedBatched anyroc_hipblasZsyr2StridedBatched
#define hipblasZsyr2StridedBatched_64 anyroc_hipblasZsyr2StridedBatched_64
#define hipblasSspr2 anyroc_hipblasSspr2
#define hipblasSspr2_64 anyroc_hipblasSspr2_64
#define hipblasDspr2 anyroc_hipblasDspr2
#define hipblasDspr2_64 anyroc_hipblasDspr2_64
#define hipblasSspr2Batched anyroc_hipblasSspr2Batched
#define hipblasSspr2Batched_64 anyroc_hipblasSspr2Batched_64
#define hipblasDspr2Batched anyroc_hipblasDspr2Batched
#define hipblasDspr2Batched_64 anyroc_hipblasDspr2Batched_64
#define hipblasSspr2StridedBatched anyroc_hipblasSspr2StridedBatched
#define hipblasSspr2StridedBatched_64 anyroc_hipblasSspr2StridedBatched_64
#define hipblasDspr2StridedBatched anyroc_hipblasDspr2StridedBatched
#define hipblasDspr2StridedBatched_64 anyroc_hipblasDspr2StridedBatched_64
#define hipblasCher2 anyroc_hipblasCher2
#define hipblasCher2_64 anyroc_hipblasCher2_64
#define hipblasZher2 anyroc_hipblasZher2
#define hipblasZher2_64 anyroc_hipblasZher2_64
#define hipblasCher2Batched anyroc_hipblasCher2Batched
#define hipblasCher2Batched_64 anyroc_hipblasCher2Batched_64
#define hipblasZher2Batched anyroc_hipblasZher2Batched
#define hipblasZher2Batched_64 anyroc_hipblasZher2Batched_64
#define hipblasCher2StridedBatched anyroc_hipblasCher2StridedBatched
#define hipblasCher2StridedBatched_64 anyroc_hipblasCher2StridedBatched_64
#define hipblasZher2StridedBatched anyroc_hipblasZher2StridedBatched
#define hipblasZher2StridedBatched_64 anyroc_hipblasZher2StridedBatched_64
#define hipblasChpr2 anyroc_hipblasChpr2
#define hipblasChpr2_64 anyroc_hipblasChpr2_64
#define hipblasZhpr2 anyroc_hipblasZhpr2
#define hipblasZhpr2_64 anyroc_hipblasZhpr2_64
#define hipblasChpr2Batched anyroc_hipblasChpr2Batched
#define hipblasChpr2Batched_64 anyroc_hipblasChpr2Batched_64
#define hipblasZhpr2Batched anyroc_hipblasZhpr2Batched
#define hipblasZhpr2Batched_64 anyroc_hipblasZhpr2Batched_64
#define hipblasChpr2StridedBatched anyroc_hipblasChpr2StridedBatched
#define hipblasChpr2StridedBatched_64 anyroc_hipblasChpr2StridedBatched_64
#define hipblasZhpr2StridedBatched anyroc_hipblasZhpr2StridedBatched
#define hipblasZhpr2StridedBatched_64 anyroc_hipblasZhpr2StridedBatched_64
#define hipblasSgemm anyroc_hipblasSgemm
#define hipblasSgemm_64 anyroc_hipblasSgemm_64
#define hipblasDgemm anyroc_hipblasDgemm
#define hipblasDgemm_64 anyroc_hipblasDgemm_64
#define hipblasCgemm anyroc_hipblasCgemm
#define hipblasCgemm_64 anyroc_hipblasCgemm_64
#define hipblasZgemm anyroc_hipblasZgemm
#define hipblasZgemm_64 anyroc_hipblasZgemm_64
#define hipblasHgemm anyroc_hipblasHgemm
#define hipblasHgemm_64 anyroc_hipblasHgemm_64
#define hipblasSgemmBatched anyroc_hipblasSgemmBatched
#define hipblasSgemmBatched_64 anyroc_hipblasSgemmBatched_64
#define hipblasDgemmBatched anyroc_hipblasDgemmBatched
#define hipblasDgemmBatched_64 anyroc_hipblasDgemmBatched_64
#define hipblasCgemmBatched anyroc_hipblasCgemmBatched
#define hipblasCgemmBatched_64 anyroc_hipblasCgemmBatched_64
#define hipblasZgemmBatched anyroc_hipblasZgemmBatched
#define hipblasZgemmBatched_64 anyroc_hipblasZgemmBatched_64
#define hipblasHgemmBatched anyroc_hipblasHgemmBatched
#define hipblasHgemmBatched_64 anyroc_hipblasHgemmBatched_64
#define hipblasSgemmStridedBatched anyroc_hipblasSgemmStridedBatched
#define hipblasSgemmStridedBatched_64 anyroc_hipblasSgemmStridedBatched_64
#define hipblasDgemmStridedBatched anyroc_hipblasDgemmStridedBatched
#define hipblasDgemmStridedBatched_64 anyroc_hipblasDgemmStridedBatched_64
#define hipblasCgemmStridedBatched anyroc_hipblasCgemmStridedBatched
#define hipblasCgemmStridedBatched_64 anyroc_hipblasCgemmStridedBatched_64
#define hipblasZgemmStridedBatched anyroc_hipblasZgemmStridedBatched
#define hipblasZgemmStridedBatched_64 anyroc_hipblasZgemmStridedBatched_64
#define hipblasHgemmStridedBatched anyroc_hipblasHgemmStridedBatched
#define hipblasHgemmStridedBatched_64 anyroc_hipblasHgemmStridedBatched_64
#define hipblasSsymm anyroc_hipblasSsymm
#define hipblasSsymm_64 anyroc_hipblasSsymm_64
#define hipblasDsymm anyroc_hipblasDsymm
#define hipblasDsymm_64 anyroc_hipblasDsymm_64
#define hipblasCsymm anyroc_hipblasCsymm
#define hipblasCsymm_64 anyroc_hipblasCsymm_64
#define hipblasZsymm anyroc_hipblasZsymm
#define hipblasZsymm_64 anyroc_hipblasZsymm_64
#define hipblasSsymmBatched anyroc_hipblasSsymmBatched
#define hipblasSsymmBatched_64 anyroc_hipblasSsymmBatched_64
#define hipblasDsymmBatched anyroc_hipblasDsymmBatched
#define hipblasDsymmBatched_64 anyroc_hipblasDsymmBatched_64
#define hipblasCsymmBatched anyroc_hipblasCsymmBatched
#define hipblasCsymmBatched_64 anyroc_hipblasCsymmBatched_64
#define hipblasZsymmBatched anyroc_hipblasZsymmBatched
#define hipblasZsymmBatched_64 anyroc_hipblasZsymmBatched_64
#define hipblasSsymmStridedBatched anyroc_hipblasSsymmStridedBatched
#define hipblasSsymmStridedBatched_64 anyroc_hipblasSsymmStridedBatched_64
#define hipblasDsymmStridedBatched anyroc_hipblasDsymmStridedBatched
#define hipblasDsymmStridedBatched_64 anyroc_hipblasDsymmStridedBatched_64
#define hipblasCsymmStridedBatched anyroc_hipblasCsymmStridedBatched
#define hipblasCsymmStridedBatched_64 anyroc_hipblasCsymmStridedBatched_64
#define hipblasZsymmStridedBatched anyroc_hipblasZsymmStridedBatched
#define hipblasZsymmStridedBatched_64 anyroc_hipblasZsymmStridedBatched_64
#define hipblasChemm anyroc_hipblasChemm
#define hipblasChemm_64 anyroc_hipblasChemm_64
#define hipblasZhemm anyroc_hipblasZhemm
#define hipblasZhemm_64 anyroc_hipblasZhemm_64
#define hipblasChemmBatched anyroc_hipblasChemmBatched
#define hipblasChemmBatched_64 anyroc_hipblasChemmBatched_64
#define hipblasZhemmBatched anyroc_hipblasZhemmBatched
#define hipblasZhemmBatched_64 anyroc_hipblasZhemmBatched_64
#define hipblasChemmStridedBatched anyroc_hipblasChemmStridedBatched
#define hipblasChemmStridedBatched_64 anyroc_hipblasChemmStridedBatched_64
#define hipblasZhemmStridedBatched anyroc_hipblasZhemmStridedBatched
#define hipblasZhemmStridedBatched_64 anyroc_hipblasZhemmStridedBatched_64
#define hipblasSsyrk anyroc_hipblasSsyrk
#define hipblasSsyrk_64 anyroc_hipblasSsyrk_64
#define hipblasDsyrk anyroc_hipblasDsyrk
#define hipblasDsyrk_64 anyroc_hipblasDsyrk_64
#define hipblasCsyrk anyroc_hipblasCsyrk
#define hipblasCsyrk_64 anyroc_hipblasCsyrk_64
#define hipblasZsyrk anyroc_hipblasZsyrk
#define hipblasZsyrk_64 anyroc_hipblasZsyrk_64
#define hipblasSsyrkBatched anyroc_hipblasSsyrkBatched
#define hipblasSsyrkBatched_64 anyroc_hipblasSsyrkBatched_64
#define hipblasDsyrkBatched anyroc_hipblasDsyrkBatched
#define hipblasDsyrkBatched_64 anyroc_hipblasDsyrkBatched_64
#define hipblasCsyrkBatched anyroc_hipblasCsyrkBatched
#define hipblasCsyrkBatched_64 anyroc_hipblasCsyrkBatched_64
#define hipblasZsyrkBatched anyroc_hipblasZsyrkBatched
#define hipblasZsyrkBatched_64 anyroc_hipblasZsyrkBatched_64
#define hipblasSsyrkStridedBatched anyroc_hipblasSsyrkStridedBatched
#define hipblasSsyrkStridedBatched_64 anyroc_hipblasSsyrkStridedBatched_64
#define hipblasDsyrkStridedBatched anyroc_hipblasDsyrkStridedBatched
#define hipblasDsyrkStridedBatched_64 anyroc_hipblasDsyrkStridedBatched_64
#define hipblasCsyrkStridedBatched anyroc_hipblasCsyrkStridedBatched
#define hipblasCsyrkStridedBatched_64 anyroc_hipblasCsyrkStridedBatched_64
#define hipblasZsyrkStridedBatched anyroc_hipblasZsyrkStridedBatched
#define hipblasZsyrkStridedBatched_64 anyroc_hipblasZsyrkStridedBatched_64
#define hipblasCherk anyroc_hipblasCherk
#define hipblasCherk_64 anyroc_hipblasCherk_64
#define hipblasZherk anyroc_hipblasZherk
#define hipblasZherk_64 anyroc_hipblasZherk_64
#define hipblasCherkBatched anyroc_hipblasCherkBatched
#define hipblasCherkBatched_64 anyroc_hipblasCherkBatched_64
#define hipblasZherkBatched anyroc_hipblasZherkBatched
#define hipblasZherkBatched_64 anyroc_hipblasZherkBatched_64
#define hipblasCherkStridedBatched anyroc_hipblasCherkStridedBatched
#define hipblasCherkStridedBatched_64 anyroc_hipblasCherkStridedBatched_64
#define hipblasZherkStridedBatched anyroc_hipblasZherkStridedBatched
#define hipblasZherkStridedBatched_64 anyroc_hipblasZherkStridedBatched_64
#define hipblasSsyrkx anyroc_hipblasSsyrkx
#define hipblasSsyrkx_64 anyroc_hipblasSsyrkx_64
#define hipblasDsyrkx anyroc_hipblasDsyrkx
#define hipblasDsyrkx_64 anyroc_hipblasDsyrkx_64
#define hipblasCsyrkx anyroc_hipblasCsyrkx
#define hipblasCsyrkx_64 anyroc_hipblasCsyrkx_64
#define hipblasZsyrkx anyroc_hipblasZsyrkx
#define hipblasZsyrkx_64 anyroc_hipblasZsyrkx_64
#define hipblasSsyrkxBatched anyroc_hipblasSsyrkxBatched
#define hipblasSsyrkxBatched_64 anyroc_hipblasSsyrkxBatched_64
#define hipblasDsyrkxBatched anyroc_hipblasDsyrkxBatched
#define hipblasDsyrkxBatched_64 anyroc_hipblasDsyrkxBatched_64
#define hipblasCsyrkxBatched anyroc_hipblasCsyrkxBatched
#define hipblasCsyrkxBatched_64 anyroc_hipblasCsyrkxBatched_64
#define hipblasZsyrkxBatched anyroc_hipblasZsyrkxBatched
#define hipblasZsyrkxBatched_64 anyroc_hipblasZsyrkxBatched_64
#define hipblasSsyrkxStridedBatched anyroc_hipblasSsyrkxStridedBatched
#define hipblasSsyrkxStridedBatched_64 anyroc_hipblasSsyrkxStridedBatched_64
#define hipblasDsyrkxStridedBatched anyroc_hipblasDsyrkxStridedBatched
#define hipblasDsyrkxStridedBatched_64 anyroc_hipblasDsyrkxStridedBatched_64
#define hipblasCsyrkxStridedBatched anyroc_hipblasCsyrkxStridedBatched
#define hipblasCsyrkxStridedBatched_64 anyroc_hipblasCsyrkxStridedBatched_64
#define hipblasZsyrkxStridedBatched anyroc_hipblasZsyrkxStridedBatched
#define hipblasZsyrkxStridedBatched_64 anyroc_hipblasZsyrkxStridedBatched_64
#define hipblasCherkx anyroc_hipblasCherkx
#define hipblasCherkx_64 anyroc_hipblasCherkx_64
#define hipblasZherkx anyroc_hipblasZherkx
#define hipblasZherkx_64 anyroc_hipblasZherkx_64
#define hipblasCherkxBatched anyroc_hipblasCherkxBatched
#define hipblasCherkxBatched_64 anyroc_hipblasCherkxBatched_64
#define hipblasZherkxBatched anyroc_hipblasZherkxBatched
#define hipblasZherkxBatched_64 anyroc_hipblasZherkxBatched_64
#define hipblasCherkxStridedBatched anyroc_hipblasCherkxStridedBatched
#define hipblasCherkxStridedBatched_64 anyroc_hipblasCherkxStridedBatched_64
#define hipblasZherkxStridedBatched anyroc_hipblasZherkxStridedBatched
#define hipblasZherkxStridedBatched_64 anyroc_hipblasZherkxStridedBatched_64
#define hipblasSsyr2k anyroc_hipblasSsyr2k
#define hipblasSsyr2k_64 anyroc_hipblasSsyr2k_64
#define hipblasDsyr2k anyroc_hipblasDsyr2k
#define hipblasDsyr2k_64 anyroc_hipblasDsyr2k_64
#define hipblasCsyr2k anyroc_hipblasCsyr2k
#define hipblasCsyr2k_64 anyroc_hipblasCsyr2k_64
#define hipblasZsyr2k anyroc_hipblasZsyr2k
#define hipblasZsyr2k_64 anyroc_hipblasZsyr2k_64
#define hipblasSsyr2kBatched anyroc_hipblasSsyr2kBatched
#define hipblasSsyr2kBatched_64 anyroc_hipblasSsyr2kBatched_64
#define hipblasDsyr2kBatched anyroc_hipblasDsyr2kBatched
#define hipblasDsyr2kBatched_64 anyroc_hipblasDsyr2kBatched_64
#define hipblasCsyr2kBatched anyroc_hipblasCsyr2kBatched
#define hipblasCsyr2kBatched_64 anyroc_hipblasCsyr2kBatched_64
#define hipblasZsyr2kBatched anyroc_hipblasZsyr2kBatched
#define hipblasZsyr2kBatched_64 anyroc_hipblasZsyr2kBatched_64
#define hipblasSsyr2kStridedBatched anyroc_hipblasSsyr2kStridedBatched
#define hipblasSsyr2kStridedBatched_64 anyroc_hipblasSsyr2kStridedBatched_64
#define hipblasDsyr2kStridedBatched anyroc_hipblasDsyr2kStridedBatched
#define hipblasDsyr2kStridedBatched_64 anyroc_hipblasDsyr2kStridedBatched_64
#define hipblasCsyr2kStridedBatched anyroc_hipblasCsyr2kStridedBatched
#define hipblasCsyr2kStridedBatched_64 anyroc_hipblasCsyr2kStridedBatched_64
#define hipblasZsyr2kStridedBatched anyroc_hipblasZsyr2kStridedBatched
#define hipblasZsyr2kStridedBatched_64 anyroc_hipblasZsyr2kStridedBatched_64
#define hipblasCher2k anyroc_hipblasCher2k
#define hipblasCher2k_64 anyroc_hipblasCher2k_64
#define hipblasZher2k anyroc_hipblasZher2k
#define hipblasZher2k_64 anyroc_hipblasZher2k_64
#define hipblasCher2kBatched anyroc_hipblasCher2kBatched
#define hipblasCher2kBatched_64 anyroc_hipblasCher2kBatched_64
#define hipblasZher2kBatched anyroc_hipblasZher2kBatched
#define hipblasZher2kBatched_64 anyroc_hipblasZher2kBatched_64
#define hipblasCher2kStridedBatched anyroc_hipblasCher2kStridedBatched
#define hipblasCher2kStridedBatched_64 anyroc_hipblasCher2kStridedBatched_64
#define hipblasZher2kStridedBatched anyroc_hipblasZher2kStridedBatched
#define hipblasZher2kStridedBatched_64 anyroc_hipblasZher2kStridedBatched_64
#define hipblasStrmm anyroc_hipblasStrmm
#define hipblasStrmm_64 anyroc_hipblasStrmm_64
#define hipblasDtrmm anyroc_hipblasDtrmm
#define hipblasDtrmm_64 anyroc_hipblasDtrmm_64
#define hipblasCtrmm anyroc_hipblasCtrmm
#define hipblasCtrmm_64 anyroc_hipblasCtrmm_64
#define hipblasZtrmm anyroc_hipblasZtrmm
#define hipblasZtrmm_64 anyroc_hipblasZtrmm_64
#define hipblasStrmmBatched anyroc_hipblasStrmmBatched
#define hipblasStrmmBatched_64 anyroc_hipblasStrmmBatched_64
#define hipblasDtrmmBatched anyroc_hipblasDtrmmBatched
#define hipblasDtrmmBatched_64 anyroc_hipblasDtrmmBatched_64
#define hipblasCtrmmBatched anyroc_hipblasCtrmmBatched
#define hipblasCtrmmBatched_64 anyroc_hipblasCtrmmBatched_64
#define hipblasZtrmmBatched anyroc_hipblasZtrmmBatched
#define hipblasZtrmmBatched_64 anyroc_hipblasZtrmmBatched_64
#define hipblasStrmmStridedBatched anyroc_hipblasStrmmStridedBatched
#define hipblasStrmmStridedBatched_64 anyroc_hipblasStrmmStridedBatched_64
#define hipblasDtrmmStridedBatched anyroc_hipblasDtrmmStridedBatched
#define hipblasDtrmmStridedBatched_64 anyroc_hipblasDtrmmStridedBatched_64
#define hipblasCtrmmStridedBatched anyroc_hipblasCtrmmStridedBatched
#define hipblasCtrmmStridedBatched_64 anyroc_hipblasCtrmmStridedBatched_64
#define hipblasZtrmmStridedBatched anyroc_hipblasZtrmmStridedBatched
#define hipblasZtrmmStridedBatched_64 anyroc_hipblasZtrmmStridedBatched_64
#define hipblasStrsm anyroc_hipblasStrsm
#define hipblasStrsm_64 anyroc_hipblasStrsm_64
#define hipblasDtrsm anyroc_hipblasDtrsm
#define hipblasDtrsm_64 anyroc_hipblasDtrsm_64
#define hipblasCtrsm anyroc_hipblasCtrsm
#define hipblasCtrsm_64 anyroc_hipblasCtrsm_64
#define hipblasZtrsm anyroc_hipblasZtrsm
#define hipblasZtrsm_64 anyroc_hipblasZtrsm_64
#define hipblasStrsmBatched anyroc_hipblasStrsmBatched
#define hipblasStrsmBatched_64 anyroc_hipblasStrsmBatched_64
#define hipblasDtrsmBatched anyroc_hipblasDtrsmBatched
#define hipblasDtrsmBatched_64 anyroc_hipblasDtrsmBatched_64
#define hipblasCtrsmBatched anyroc_hipblasCtrsmBatched
#define hipblasCtrsmBatched_64 anyroc_hipblasCtrsmBatched_64
#define hipblasZtrsmBatched anyroc_hipblasZtrsmBatched
#define hipblasZtrsmBatched_64 anyroc_hipblasZtrsmBatched_64
#define hipblasStrsmStridedBatched anyroc_hipblasStrsmStridedBatched
#define hipblasStrsmStridedBatched_64 anyroc_hipblasStrsmStridedBatched_64
#define hipblasDtrsmStridedBatched anyroc_hipblasDtrsmStridedBatched
#define hipblasDtrsmStridedBatched_64 anyroc_hipblasDtrsmStridedBatched_64
#define hipblasCtrsmStridedBatched anyroc_hipblasCtrsmStridedBatched
#define hipblasCtrsmStridedBatched_64 anyroc_hipblasCtrsmStridedBatched_64
#define hipblasZtrsmStridedBatched anyroc_hipblasZtrsmStridedBatched
#define hipblasZtrsmStridedBatched_64 anyroc_hipblasZtrsmStridedBatched_64
#define hipblasStrtri anyroc_hipblasStrtri
#define hipblasDtrtri anyroc_hipblasDtrtri
#define hipblasCtrtri anyroc_hipblasCtrtri
#define hipblasZtrtri anyroc_hipblasZtrtri
#define hipblasStrtriBatched anyroc_hipblasStrtriBatched
#define hipblasDtrtriBatched anyroc_hipblasDtrtriBatched
#define hipblasCtrtriBatched anyroc_hipblasCtrtriBatched
#define hipblasZtrtriBatched anyroc_hipblasZtrtriBatched
#define hipblasStrtriStridedBatched anyroc_hipblasStrtriStridedBatched
#define hipblasDtrtriStridedBatched anyroc_hipblasDtrtriStridedBatched
#define hipblasCtrtriStridedBatched anyroc_hipblasCtrtriStridedBatched
#define hipblasZtrtriStridedBatched anyroc_hipblasZtrtriStridedBatched
#define hipblasSgeam anyroc_hipblasSgeam
#define hipblasSgeam_64 anyroc_hipblasSgeam_64
#define hipblasDgeam anyroc_hipblasDgeam
#define hipblasDgeam_64 anyroc_hipblasDgeam_64
#define hipblasCgeam anyroc_hipblasCgeam
#define hipblasCgeam_64 anyroc_hipblasCgeam_64
#define hipblasZgeam anyroc_hipblasZgeam
#define hipblasZgeam_64 anyroc_hipblasZgeam_64
#define hipblasSgeamBatched anyroc_hipblasSgeamBatched
#define hipblasSgeamBatched_64 anyroc_hipblasSgeamBatched_64
#define hipblasDgeamBatched anyroc_hipblasDgeamBatched
#define hipblasDgeamBatched_64 anyroc_hipblasDgeamBatched_64
#define hipblasCgeamBatched anyroc_hipblasCgeamBatched
#define hipblasCgeamBatched_64 anyroc_hipblasCgeamBatched_64
#define hipblasZgeamBatched anyroc_hipblasZgeamBatched
#define hipblasZgeamBatched_64 anyroc_hipblasZgeamBatched_64
#define hipblasSgeamStridedBatched anyroc_hipblasSgeamStridedBatched
#define hipblasSgeamStridedBatched_64 anyroc_hipblasSgeamStridedBatched_64
#define hipblasDgeamStridedBatched anyroc_hipblasDgeamStridedBatched
#define hipblasDgeamStridedBatched_64 anyroc_hipblasDgeamStridedBatched_64
#define hipblasCgeamStridedBatched anyroc_hipblasCgeamStridedBatched
#define hipblasCgeamStridedBatched_64 anyroc_hipblasCgeamStridedBatched_64
#define hipblasZgeamStridedBatched anyroc_hipblasZgeamStridedBatched
#define hipblasZgeamStridedBatched_64 anyroc_hipblasZgeamStridedBatched_64
#define hipblasSdgmm anyroc_hipblasSdgmm
#define hipblasSdgmm_64 anyroc_hipblasSdgmm_64
#define hipblasDdgmm anyroc_hipblasDdgmm
#define hipblasDdgmm_64 anyroc_hipblasDdgmm_64
#define hipblasCdgmm anyroc_hipblasCdgmm
#define hipblasCdgmm_64 anyroc_hipblasCdgmm_64
#define hipblasZdgmm anyroc_hipblasZdgmm
#define hipblasZdgmm_64 anyroc_hipblasZdgmm_64
#define hipblasSdgmmBatched anyroc_hipblasSdgmmBatched
#define hipblasSdgmmBatched_64 anyroc_hipblasSdgmmBatched_64
#define hipblasDdgmmBatched anyroc_hipblasDdgmmBatched
#define hipblasDdgmmBatched_64 anyroc_hipblasDdgmmBatched_64
#define hipblasCdgmmBatched anyroc_hipblasCdgmmBatched
#define hipblasCdgmmBatched_64 anyroc_hipblasCdgmmBatched_64
#define hipblasZdgmmBatched anyroc_hipblasZdgmmBatched
#define hipblasZdgmmBatched_64 anyroc_hipblasZdgmmBatched_64
#define hipblasSdgmmStridedBatched anyroc_hipblasSdgmmStridedBatched
#define hipblasSdgmmStridedBatched_64 anyroc_hipblasSdgmmStridedBatched_64
#define hipblasDdgmmStridedBatched anyroc_hipblasDdgmmStridedBatched
#define hipblasDdgmmStridedBatched_64 anyroc_hipblasDdgmmStridedBatched_64
#define hipblasCdgmmStridedBatched anyroc_hipblasCdgmmStridedBatched
#define hipblasCdgmmStridedBatched_64 anyroc_hipblasCdgmmStridedBatched_64
#define hipblasZdgmmStridedBatched anyroc_hipblasZdgmmStridedBatched
#define hipblasZdgmmStridedBatched_64 anyroc_hipblasZdgmmStridedBatched_64
#define hipblasScalEx anyroc_hipblasScalEx
#define hipblasScalEx_64 anyroc_hipblasScalEx_64
#define hipblasScalBatchedEx anyroc_hipblasScalBatchedEx
#define hipblasScalBatchedEx_64 anyroc_hipblasScalBatchedEx_64
#define hipblasScalStridedBatchedEx anyroc_hipblasScalStridedBatchedEx
#define hipblasScalStridedBatchedEx_64 anyroc_hipblasScalStridedBatchedEx_64
#define hipblasAxpyEx anyroc_hipblasAxpyEx
#define hipblasAxpyEx_64 anyroc_hipblasAxpyEx_64
#define hipblasAxpyBatchedEx anyroc_hipblasAxpyBatchedEx
#define hipblasAxpyBatchedEx_64 anyroc_hipblasAxpyBatchedEx_64
#define hipblasAxpyStridedBatchedEx anyroc_hipblasAxpyStridedBatchedEx
#define hipblasAxpyStridedBatchedEx_64 anyroc_hipblasAxpyStridedBatchedEx_64
#define hipblasDotEx anyroc_hipblasDotEx
#define hipblasDotEx_64 anyroc_hipblasDotEx_64
#define hipblasDotBatchedEx anyroc_hipblasDotBatchedEx
#define hipblasDotBatchedEx_64 anyroc_hipblasDotBatchedEx_64
#define hipblasDotStridedBatchedEx anyroc_hipblasDotStridedBatchedEx
#define hipblasDotStridedBatchedEx_64 anyroc_hipblasDotStridedBatchedEx_64
#define hipblasDotcEx anyroc_hipblasDotcEx
#define hipblasDotcEx_64 anyroc_hipblasDotcEx_64
#define hipblasDotcBatchedEx anyroc_hipblasDotcBatchedEx
#define hipblasDotcBatchedEx_64 anyroc_hipblasDotcBatchedEx_64
#define hipblasDotcStridedBatchedEx anyroc_hipblasDotcStridedBatchedEx
#define hipblasDotcStridedBatchedEx_64 anyroc_hipblasDotcStridedBatchedEx_64
#define hipblasNrm2Ex anyroc_hipblasNrm2Ex
#define hipblasNrm2Ex_64 anyroc_hipblasNrm2Ex_64
#define hipblasNrm2BatchedEx anyroc_hipblasNrm2BatchedEx
#define hipblasNrm2BatchedEx_64 anyroc_hipblasNrm2BatchedEx_64
#define hipblasNrm2StridedBatchedEx anyroc_hipblasNrm2StridedBatchedEx
#define hipblasNrm2StridedBatchedEx_64 anyroc_hipblasNrm2StridedBatchedEx_64
#define hipblasRotEx anyroc_hipblasRotEx
#define hipblasRotEx_64 anyroc_hipblasRotEx_64
#define hipblasRotBatchedEx anyroc_hipblasRotBatchedEx
#define hipblasRotBatchedEx_64 anyroc_hipblasRotBatchedEx_64
#define hipblasRotStridedBatchedEx anyroc_hipblasRotStridedBatchedEx
#define hipblasRotStridedBatchedEx_64 anyroc_hipblasRotStridedBatchedEx_64
#define hipblasGemmEx anyroc_hipblasGemmEx
#define hipblasGemmEx_64 anyroc_hipblasGemmEx_64
#define hipblasGemmBatchedEx anyroc_hipblasGemmBatchedEx
#define hipblasGemmBatchedEx_64 anyroc_hipblasGemmBatchedEx_64
#define hipblasGemmStridedBatchedEx anyroc_hipblasGemmStridedBatchedEx
#define hipblasGemmStridedBatchedEx_64 anyroc_hipblasGemmStridedBatchedEx_64
#define hipblasGemmExWithFlags anyroc_hipblasGemmExWithFlags
#define hipblasGemmExWithFlags_64 anyroc_hipblasGemmExWithFlags_64
#define hipblasGemmBatchedExWithFlags anyroc_hipblasGemmBatchedExWithFlags
#define hipblasGemmBatchedExWithFlags_64 anyroc_hipblasGemmBatchedExWithFlags_64
#define hipblasGemmStridedBatchedExWithFlags anyroc_hipblasGemmStridedBatchedExWithFlags
#define hipblasGemmStridedBatchedExWithFlags_64 anyroc_hipblasGemmStridedBatchedExWithFlags_64
#define hipblasTrsmEx anyroc_hipblasTrsmEx
#define hipblasTrsmBatchedEx anyroc_hipblasTrsmBatchedEx
#define hipblasTrsmStridedBatchedEx anyroc_hipblasTrsmStridedBatchedEx
#define hipblasSgetrf anyroc_hipblasSgetrf
#define hipblasDgetrf anyroc_hipblasDgetrf
#define hipblasCgetrf anyroc_hipblasCgetrf
#define hipblasZgetrf anyroc_hipblasZgetrf
#define hipblasSgetrfBatched anyroc_hipblasSgetrfBatched
#define hipblasDgetrfBatched anyroc_hipblasDgetrfBatched
#define hipblasCgetrfBatched anyroc_hipblasCgetrfBatched
#define hipblasZgetrfBatched anyroc_hipblasZgetrfBatched
#define hipblasSgetrfStridedBatched anyroc_hipblasSgetrfStridedBatched
#define hipblasDgetrfStridedBatched anyroc_hipblasDgetrfStridedBatched
#define hipblasCgetrfStridedBatched anyroc_hipblasCgetrfStridedBatched
#define hipblasZgetrfStridedBatched anyroc_hipblasZgetrfStridedBatched
#define hipblasSgetrs anyroc_hipblasSgetrs
#define hipblasDgetrs anyroc_hipblasDgetrs
#define hipblasCgetrs anyroc_hipblasCgetrs
#define hipblasZgetrs anyroc_hipblasZgetrs
#define hipblasSgetrsBatched anyroc_hipblasSgetrsBatched
#define hipblasDgetrsBatched anyroc_hipblasDgetrsBatched
#define hipblasCgetrsBatched anyroc_hipblasCgetrsBatched
#define hipblasZgetrsBatched anyroc_hipblasZgetrsBatched
#define hipblasSgetrsStridedBatched anyroc_hipblasSgetrsStridedBatched
#define hipblasDgetrsStridedBatched anyroc_hipblasDgetrsStridedBatched
#define hipblasCgetrsStridedBatched anyroc_hipblasCgetrsStridedBatched
#define hipblasZgetrsStridedBatched anyroc_hipblasZgetrsStridedBatched
#define hipblasSgetriBatched anyroc_hipblasSgetriBatched
#define hipblasDgetriBatched anyroc_hipblasDgetriBatched
#define hipblasCgetriBatched anyroc_hipblasCgetriBatched
#define hipblasZgetriBatched anyroc_hipblasZgetriBatched
#define hipblasSgeqrf anyroc_hipblasSgeqrf
#define hipblasDgeqrf anyroc_hipblasDgeqrf
#define hipblasCgeqrf anyroc_hipblasCgeqrf
#define hipblasZgeqrf anyroc_hipblasZgeqrf
#define hipblasSgeqrfBatched anyroc_hipblasSgeqrfBatched
#define hipblasDgeqrfBatched anyroc_hipblasDgeqrfBatched
#define hipblasCgeqrfBatched anyroc_hipblasCgeqrfBatched
#define hipblasZgeqrfBatched anyroc_hipblasZgeqrfBatched
#define hipblasSgeqrfStridedBatched anyroc_hipblasSgeqrfStridedBatched
#define hipblasDgeqrfStridedBatched anyroc_hipblasDgeqrfStridedBatched
#define hipblasCgeqrfStridedBatched anyroc_hipblasCgeqrfStridedBatched
#define hipblasZgeqrfStridedBatched anyroc_hipblasZgeqrfStridedBatched
#define hipblasSgels anyroc_hipblasSgels
#define hipblasDgels anyroc_hipblasDgels
#define hipblasCgels anyroc_hipblasCgels
#define hipblasZgels anyroc_hipblasZgels
#define hipblasSgelsBatched anyroc_hipblasSgelsBatched
#define hipblasDgelsBatched anyroc_hipblasDgelsBatched
#define hipblasCgelsBatched anyroc_hipblasCgelsBatched
#define hipblasZgelsBatched anyroc_hipblasZgelsBatched
#define hipblasSgelsStridedBatched anyroc_hipblasSgelsStridedBatched
#define hipblasDgelsStridedBatched anyroc_hipblasDgelsStridedBatched
#define hipblasCgelsStridedBatched anyroc_hipblasCgelsStridedBatched
#define hipblasZgelsStridedBatched anyroc_hipblasZgelsStridedBatched

#endif
