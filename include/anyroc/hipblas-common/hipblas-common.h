// Generated from src/abi/hipblas/common by `make headers`.
// The types that hipBLAS and hipBLASLt share.
#ifndef ANYROC_HIPBLAS_COMMON_H
#define ANYROC_HIPBLAS_COMMON_H

#define HIPBLAS_COMMON_VERSION_MAJOR 1
#define HIPBLAS_COMMON_VERSION_MINOR 4
#define HIPBLAS_COMMON_VERSION_PATCH 0

// AMD's hipSOLVER declares hipblasOperation_t itself unless this is set.
#define HIPBLAS_OPERATION_DECLARED

// What a call returns. After a failure, `anyroc_last_error` gives the cause.
typedef enum hipblasStatus_t {
    HIPBLAS_STATUS_SUCCESS = 0,
    // A null or destroyed handle or descriptor, or no device.
    HIPBLAS_STATUS_NOT_INITIALIZED = 1,
    HIPBLAS_STATUS_ALLOC_FAILED = 2,
    // A bad pointer, size or value.
    HIPBLAS_STATUS_INVALID_VALUE = 3,
    HIPBLAS_STATUS_MAPPING_ERROR = 4,
    HIPBLAS_STATUS_EXECUTION_FAILED = 5,
    HIPBLAS_STATUS_INTERNAL_ERROR = 6,
    HIPBLAS_STATUS_NOT_SUPPORTED = 7,
    HIPBLAS_STATUS_ARCH_MISMATCH = 8,
    HIPBLAS_STATUS_HANDLE_IS_NULLPTR = 9,
    // A number that is none of its enum's values.
    HIPBLAS_STATUS_INVALID_ENUM = 10,
    HIPBLAS_STATUS_UNKNOWN = 11,
} hipblasStatus_t;

// What `op()` does to a stored, column-major matrix: nothing, a transpose or a conjugate transpose.
typedef enum hipblasOperation_t {
    HIPBLAS_OP_N = 111,
    HIPBLAS_OP_T = 112,
    HIPBLAS_OP_C = 113,
} hipblasOperation_t;

// The type of a GEMM's arithmetic. A `FAST` one lets the inputs be rounded to the type that it names, and a `PEDANTIC`
// one forbids such rounding whatever the math mode.
typedef enum hipblasComputeType_t {
    HIPBLAS_COMPUTE_16F = 0,
    HIPBLAS_COMPUTE_16F_PEDANTIC = 1,
    HIPBLAS_COMPUTE_32F = 2,
    HIPBLAS_COMPUTE_32F_PEDANTIC = 3,
    HIPBLAS_COMPUTE_32F_FAST_16F = 4,
    HIPBLAS_COMPUTE_32F_FAST_16BF = 5,
    HIPBLAS_COMPUTE_32F_FAST_TF32 = 6,
    HIPBLAS_COMPUTE_64F = 7,
    HIPBLAS_COMPUTE_64F_PEDANTIC = 8,
    HIPBLAS_COMPUTE_32I = 9,
    HIPBLAS_COMPUTE_32I_PEDANTIC = 10,
    HIPBLAS_COMPUTE_32F_FAST_8F_FNUZ = 100,
    HIPBLAS_COMPUTE_32F_FAST_8BF_FNUZ = 101,
    HIPBLAS_COMPUTE_32F_FAST_8F8BF_FNUZ = 102,
    HIPBLAS_COMPUTE_32F_FAST_8BF8F_FNUZ = 103,
} hipblasComputeType_t;

#endif
