// Generated from src/abi/hipblaslt by `make headers`.
// hipBLASLt's interface, as anyroc offers it.
//
// Work is queued on the stream that each call names. Matrices, vectors and scales are in device memory. No call needs
// a workspace, and one that is refused writes nothing.
#ifndef ANYROC_HIPBLASLT_H
#define ANYROC_HIPBLASLT_H

#include <hip/hip_bfloat16.h>
#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#include <hipblas-common/hipblas-common.h>
#include <stddef.h>
#include <stdint.h>

// As a bias's, an auxiliary matrix's or a compute input's type, it asks for the default.
#define HIPBLASLT_DATATYPE_INVALID ((hipDataType)255)

#ifdef __cplusplus
extern "C" {
#endif

typedef float hipblasLtFloat;
typedef hip_bfloat16 hipblasLtBfloat16;
typedef int8_t hipblasLtInt8;
typedef int32_t hipblasLtInt32;

// An IEEE half-precision number, or its bits.
#ifdef ROCM_USE_FLOAT16
typedef _Float16 hipblasLtHalf;
#else
typedef struct _hipblasLtHalf {
    uint16_t data;
} hipblasLtHalf;
#endif

// The device that was current when the handle was made.
typedef void *hipblasLtHandle_t;

// Descriptors point to nothing that a program may read. These types have ROCm's names, which C++ symbols hold.
typedef struct {
    uint64_t data[4];
} hipblasLtMatmulDescOpaque_t;
typedef struct {
    uint64_t data[4];
} hipblasLtMatrixLayoutOpaque_t;
typedef struct {
    uint64_t data[5];
} hipblasLtMatmulPreferenceOpaque_t;
typedef struct {
    uint64_t data[8];
} hipblasLtMatrixTransformDescOpaque_t;
typedef hipblasLtMatmulDescOpaque_t *hipblasLtMatmulDesc_t;
typedef hipblasLtMatrixLayoutOpaque_t *hipblasLtMatrixLayout_t;
typedef hipblasLtMatmulPreferenceOpaque_t *hipblasLtMatmulPreference_t;
typedef hipblasLtMatrixTransformDescOpaque_t *hipblasLtMatrixTransformDesc_t;

// One way to do a matmul. Its first four bytes are its index, and all zeros leave the choice to the library.
typedef struct _hipblasLtMatmulAlgo_t {
    uint8_t data[16];
    size_t max_workspace_bytes;
} hipblasLtMatmulAlgo_t;

typedef struct _hipblasLtMatmulHeuristicResult_t {
    hipblasLtMatmulAlgo_t algo;
    size_t workspaceSize;
    hipblasStatus_t state;
    float wavesCount;
    int reserved[4];
} hipblasLtMatmulHeuristicResult_t;

#define HIPBLASLT_VERSION_MAJOR 1

#define HIPBLASLT_VERSION_MINOR 2

#define HIPBLASLT_VERSION_PATCH 2

// Both are only kept, since no algorithm needs a workspace.
typedef enum hipblasLtMatmulPreferenceAttributes_t {
    // uint32_t.
    HIPBLASLT_MATMUL_PREF_SEARCH_MODE = 0,
    // uint64_t.
    HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES = 1,
    HIPBLASLT_MATMUL_PREF_MAX = 2,
} hipblasLtMatmulPreferenceAttributes_t;

// A scale multiplies its matrix, and counts as 1 while its pointer is null.
typedef enum hipblasLtMatmulDescAttributes_t {
    // hipblasOperation_t.
    HIPBLASLT_MATMUL_DESC_TRANSA = 0,
    HIPBLASLT_MATMUL_DESC_TRANSB = 1,
    // hipblasLtEpilogue_t.
    HIPBLASLT_MATMUL_DESC_EPILOGUE = 2,
    // The bias, or the bias gradient, which is summed over the batch too.
    HIPBLASLT_MATMUL_DESC_BIAS_POINTER = 3,
    // hipDataType, by default D's.
    HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE = 4,
    HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER = 5,
    HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER = 6,
    HIPBLASLT_MATMUL_DESC_C_SCALE_POINTER = 7,
    HIPBLASLT_MATMUL_DESC_D_SCALE_POINTER = 8,
    // It multiplies what is stored in the auxiliary matrix.
    HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER = 9,
    // The auxiliary matrix, which has the sizes and the order of D.
    HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER = 10,
    // int64_t. 0 means no gaps, here and in the batch stride.
    HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD = 11,
    HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE = 12,
    // hipblasLtPointerMode_t.
    HIPBLASLT_MATMUL_DESC_POINTER_MODE = 13,
    // It gets the largest magnitude in D, before D's scale and rounding.
    HIPBLASLT_MATMUL_DESC_AMAX_D_POINTER = 14,
    // hipDataType, by default D's.
    HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE = 22,
    // hipblasLtMatmulMatrixScale_t.
    HIPBLASLT_MATMUL_DESC_A_SCALE_MODE = 31,
    HIPBLASLT_MATMUL_DESC_B_SCALE_MODE = 32,
    // hipDataType. If it is narrower than the matrix's, the scaled matrix is rounded to it.
    HIPBLASLT_MATMUL_DESC_COMPUTE_INPUT_TYPE_A_EXT = 100,
    HIPBLASLT_MATMUL_DESC_COMPUTE_INPUT_TYPE_B_EXT = 101,
    // float.
    HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG0_EXT = 102,
    HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG1_EXT = 103,
    HIPBLASLT_MATMUL_DESC_MAX = 104,
} hipblasLtMatmulDescAttributes_t;

typedef enum hipblasLtMatrixLayoutAttribute_t {
    // int32_t, 1 at first.
    HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT = 0,
    // int64_t: the elements from one matrix of a batch to the next, 0 at first.
    HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET = 1,
    // hipDataType.
    HIPBLASLT_MATRIX_LAYOUT_TYPE = 2,
    // hipblasLtOrder_t, column-major at first.
    HIPBLASLT_MATRIX_LAYOUT_ORDER = 3,
    // uint64_t.
    HIPBLASLT_MATRIX_LAYOUT_ROWS = 4,
    // uint64_t.
    HIPBLASLT_MATRIX_LAYOUT_COLS = 5,
    // int64_t: the elements from one column to the next, or from one row of a row-major matrix.
    HIPBLASLT_MATRIX_LAYOUT_LD = 6,
} hipblasLtMatrixLayoutAttribute_t;

typedef enum hipblasLtMatrixTransformDescAttributes_t {
    // hipDataType, of alpha and beta.
    HIPBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE = 0,
    // hipblasLtPointerMode_t.
    HIPBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE = 1,
    // hipblasOperation_t.
    HIPBLASLT_MATRIX_TRANSFORM_DESC_TRANSA = 2,
    HIPBLASLT_MATRIX_TRANSFORM_DESC_TRANSB = 3,
} hipblasLtMatrixTransformDescAttributes_t;

// What follows `T = alpha * op(A) * op(B) + beta * C`. A bias has one element for each row, and is added before the
// activation. AUX also stores the activation's input. GELU is the tanh form.
typedef enum hipblasLtEpilogue_t {
    HIPBLASLT_EPILOGUE_DEFAULT = 1,
    HIPBLASLT_EPILOGUE_RELU = 2,
    HIPBLASLT_EPILOGUE_BIAS = 4,
    HIPBLASLT_EPILOGUE_RELU_BIAS = 6,
    HIPBLASLT_EPILOGUE_GELU = 32,
    HIPBLASLT_EPILOGUE_GELU_BIAS = 36,
    HIPBLASLT_EPILOGUE_RELU_AUX = 130,
    HIPBLASLT_EPILOGUE_RELU_AUX_BIAS = 134,
    HIPBLASLT_EPILOGUE_GELU_AUX = 160,
    HIPBLASLT_EPILOGUE_GELU_AUX_BIAS = 164,
    // T times GELU's derivative at the auxiliary matrix.
    HIPBLASLT_EPILOGUE_DGELU = 192,
    // The same, and the sum of each of its rows goes to the bias pointer.
    HIPBLASLT_EPILOGUE_DGELU_BGRAD = 208,
    // The sums of op(A) over k go to the bias pointer.
    HIPBLASLT_EPILOGUE_BGRADA = 256,
    // The same for op(B).
    HIPBLASLT_EPILOGUE_BGRADB = 512,
    HIPBLASLT_EPILOGUE_SWISH_EXT = 65536,
    HIPBLASLT_EPILOGUE_SWISH_BIAS_EXT = 65540,
    // Clamps to the range from the activation's first argument to its second.
    HIPBLASLT_EPILOGUE_CLAMP_EXT = 131072,
    HIPBLASLT_EPILOGUE_CLAMP_BIAS_EXT = 131076,
    HIPBLASLT_EPILOGUE_CLAMP_AUX_EXT = 131200,
    HIPBLASLT_EPILOGUE_CLAMP_AUX_BIAS_EXT = 131204,
    HIPBLASLT_EPILOGUE_SIGMOID_EXT = 262144,
    HIPBLASLT_EPILOGUE_SIGMOID_BIAS_EXT = 262148,
} hipblasLtEpilogue_t;

// Column-major, row-major, and four swizzled orders that are not supported.
typedef enum hipblasLtOrder_t {
    HIPBLASLT_ORDER_COL = 0,
    HIPBLASLT_ORDER_ROW = 1,
    HIPBLASLT_ORDER_COL16_4R16 = 100,
    HIPBLASLT_ORDER_COL16_4R8 = 101,
    HIPBLASLT_ORDER_COL16_4R4 = 102,
    HIPBLASLT_ORDER_COL16_4R2 = 103,
} hipblasLtOrder_t;

// Where alpha and beta are.
typedef enum hipblasLtPointerMode_t {
    HIPBLASLT_POINTER_MODE_HOST = 0,
    HIPBLASLT_POINTER_MODE_DEVICE = 1,
    // Alpha is on the device, with one element for each row of the output.
    HIPBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST = 4,
} hipblasLtPointerMode_t;

// What the scale of A or B is: one number, or with OUTER_VEC one for each row of op(A) or column of op(B). Scales by
// blocks are not supported.
typedef enum hipblasLtMatmulMatrixScale_t {
    HIPBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F = 0,
    HIPBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3 = 1,
    HIPBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0 = 2,
    HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F = 3,
    HIPBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F = 4,
    HIPBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F = 5,
    HIPBLASLT_MATMUL_MATRIX_SCALE_END = 6,
} hipblasLtMatmulMatrixScale_t;

// Makes a set of preferences for the heuristic.
hipblasStatus_t anyroc_hipblasLtMatmulPreferenceCreate(hipblasLtMatmulPreference_t *pref);

// Ends a set of preferences.
hipblasStatus_t anyroc_hipblasLtMatmulPreferenceDestroy(hipblasLtMatmulPreference_t pref);

// Sets one preference.
hipblasStatus_t anyroc_hipblasLtMatmulPreferenceSetAttribute(hipblasLtMatmulPreference_t pref,
                                                             hipblasLtMatmulPreferenceAttributes_t attr,
                                                             const void *buf,
                                                             size_t sizeInBytes);

// Gives one preference, or for a `sizeInBytes` of 0 its size.
hipblasStatus_t anyroc_hipblasLtMatmulPreferenceGetAttribute(hipblasLtMatmulPreference_t pref,
                                                             hipblasLtMatmulPreferenceAttributes_t attr,
                                                             void *buf,
                                                             size_t sizeInBytes,
                                                             size_t *sizeWritten);

// Lists the algorithms that take a matmul, the one expected to be fastest first.
//
// The first is the library's own choice, and asking for it alone costs nothing. For more, the solvers are planned, which
// may compile their kernels.
hipblasStatus_t anyroc_hipblasLtMatmulAlgoGetHeuristic(hipblasLtHandle_t handle,
                                                       hipblasLtMatmulDesc_t matmulDesc,
                                                       hipblasLtMatrixLayout_t Adesc,
                                                       hipblasLtMatrixLayout_t Bdesc,
                                                       hipblasLtMatrixLayout_t Cdesc,
                                                       hipblasLtMatrixLayout_t Ddesc,
                                                       hipblasLtMatmulPreference_t pref,
                                                       int requestedAlgoCount,
                                                       hipblasLtMatmulHeuristicResult_t *heuristicResultsArray,
                                                       int *returnAlgoCount);

// Describes a matmul without transposes or an epilogue. Alpha and beta have the compute type, or are floats if
// `scaleType` says so beside an integer one. Half types are summed in f32 even with `HIPBLAS_COMPUTE_16F`.
hipblasStatus_t anyroc_hipblasLtMatmulDescCreate(hipblasLtMatmulDesc_t *matmulDesc,
                                                 hipblasComputeType_t computeType,
                                                 hipDataType scaleType);

// Ends a matmul descriptor.
hipblasStatus_t anyroc_hipblasLtMatmulDescDestroy(hipblasLtMatmulDesc_t matmulDesc);

// Sets one attribute of a matmul descriptor.
hipblasStatus_t anyroc_hipblasLtMatmulDescSetAttribute(hipblasLtMatmulDesc_t matmulDesc,
                                                       hipblasLtMatmulDescAttributes_t attr,
                                                       const void *buf,
                                                       size_t sizeInBytes);

// Gives one attribute of a matmul descriptor, or for a `sizeInBytes` of 0 its size.
hipblasStatus_t anyroc_hipblasLtMatmulDescGetAttribute(hipblasLtMatmulDesc_t matmulDesc,
                                                       hipblasLtMatmulDescAttributes_t attr,
                                                       void *buf,
                                                       size_t sizeInBytes,
                                                       size_t *sizeWritten);

// Makes a handle that belongs to the current device.
hipblasStatus_t anyroc_hipblasLtCreate(hipblasLtHandle_t *handle);

// Ends a handle. Work that it has queued goes on.
hipblasStatus_t anyroc_hipblasLtDestroy(hipblasLtHandle_t handle);

// The version of hipBLASLt whose interface this is, as major * 100000 + minor * 100 + patch.
hipblasStatus_t anyroc_hipblasLtGetVersion(hipblasLtHandle_t handle, int *version);

// Writes "anyroc" where hipBLASLt names its commit, which takes 7 bytes.
hipblasStatus_t anyroc_hipblasLtGetGitRevision(hipblasLtHandle_t handle, char *rev);

// The current device's architecture, such as "gfx942" or "sm_90", in memory that the caller gives to `free`.
hipblasStatus_t anyroc_hipblasLtGetArchName(char **archName);

// Describes one column-major matrix, as it is stored. The call that uses a layout checks it.
hipblasStatus_t anyroc_hipblasLtMatrixLayoutCreate(hipblasLtMatrixLayout_t *matLayout,
                                                   hipDataType type,
                                                   uint64_t rows,
                                                   uint64_t cols,
                                                   int64_t ld);

// Ends a layout.
hipblasStatus_t anyroc_hipblasLtMatrixLayoutDestroy(hipblasLtMatrixLayout_t matLayout);

// Sets one attribute of a layout.
hipblasStatus_t anyroc_hipblasLtMatrixLayoutSetAttribute(hipblasLtMatrixLayout_t matLayout,
                                                         hipblasLtMatrixLayoutAttribute_t attr,
                                                         const void *buf,
                                                         size_t sizeInBytes);

// Gives one attribute of a layout, or for a `sizeInBytes` of 0 its size.
hipblasStatus_t anyroc_hipblasLtMatrixLayoutGetAttribute(hipblasLtMatrixLayout_t matLayout,
                                                         hipblasLtMatrixLayoutAttribute_t attr,
                                                         void *buf,
                                                         size_t sizeInBytes,
                                                         size_t *sizeWritten);

// `D = scale_d * activation(alpha * scale_a * scale_b * op(A) * op(B) + beta * scale_c * C + bias)`, rounded once.
//
// Integers and 8-bit floats saturate. C may be D, with the same layout. An alpha of 0 leaves A and B out, and a beta
// of 0 leaves C out. `algo` may be null, and the workspace is not used.
hipblasStatus_t anyroc_hipblasLtMatmul(hipblasLtHandle_t handle,
                                       hipblasLtMatmulDesc_t matmulDesc,
                                       const void *alpha,
                                       const void *A,
                                       hipblasLtMatrixLayout_t Adesc,
                                       const void *B,
                                       hipblasLtMatrixLayout_t Bdesc,
                                       const void *beta,
                                       const void *C,
                                       hipblasLtMatrixLayout_t Cdesc,
                                       void *D,
                                       hipblasLtMatrixLayout_t Ddesc,
                                       const hipblasLtMatmulAlgo_t *algo,
                                       void *workspace,
                                       size_t workspaceSizeInBytes,
                                       hipStream_t stream);

// Describes a transform without transposes, whose alpha and beta are on the host.
hipblasStatus_t anyroc_hipblasLtMatrixTransformDescCreate(hipblasLtMatrixTransformDesc_t *transformDesc,
                                                          hipDataType scaleType);

// Ends a transform descriptor.
hipblasStatus_t anyroc_hipblasLtMatrixTransformDescDestroy(hipblasLtMatrixTransformDesc_t transformDesc);

// Sets one attribute of a transform descriptor.
hipblasStatus_t anyroc_hipblasLtMatrixTransformDescSetAttribute(hipblasLtMatrixTransformDesc_t transformDesc,
                                                                hipblasLtMatrixTransformDescAttributes_t attr,
                                                                const void *buf,
                                                                size_t sizeInBytes);

// Gives one attribute of a transform descriptor, or for a `sizeInBytes` of 0 its size.
hipblasStatus_t anyroc_hipblasLtMatrixTransformDescGetAttribute(hipblasLtMatrixTransformDesc_t transformDesc,
                                                                hipblasLtMatrixTransformDescAttributes_t attr,
                                                                void *buf,
                                                                size_t sizeInBytes,
                                                                size_t *sizeWritten);

// `C = alpha * op(A) + beta * op(B)`, between any orders and real types, rounded once.
//
// A null A or B is left out, and then needs no layout and no scalar. C may be A or B, with the same layout.
hipblasStatus_t anyroc_hipblasLtMatrixTransform(hipblasLtHandle_t lightHandle,
                                                hipblasLtMatrixTransformDesc_t transformDesc,
                                                const void *alpha,
                                                const void *A,
                                                hipblasLtMatrixLayout_t Adesc,
                                                const void *beta,
                                                const void *B,
                                                hipblasLtMatrixLayout_t Bdesc,
                                                void *C,
                                                hipblasLtMatrixLayout_t Cdesc,
                                                hipStream_t stream);

#ifdef __cplusplus
}
#endif

// The library exports each function with a prefix, so that it can share a process with ROCm.
#define hipblasLtMatmulPreferenceCreate anyroc_hipblasLtMatmulPreferenceCreate
#define hipblasLtMatmulPreferenceDestroy anyroc_hipblasLtMatmulPreferenceDestroy
#define hipblasLtMatmulPreferenceSetAttribute anyroc_hipblasLtMatmulPreferenceSetAttribute
#define hipblasLtMatmulPreferenceGetAttribute anyroc_hipblasLtMatmulPreferenceGetAttribute
#define hipblasLtMatmulAlgoGetHeuristic anyroc_hipblasLtMatmulAlgoGetHeuristic
#define hipblasLtMatmulDescCreate anyroc_hipblasLtMatmulDescCreate
#define hipblasLtMatmulDescDestroy anyroc_hipblasLtMatmulDescDestroy
#define hipblasLtMatmulDescSetAttribute anyroc_hipblasLtMatmulDescSetAttribute
#define hipblasLtMatmulDescGetAttribute anyroc_hipblasLtMatmulDescGetAttribute
#define hipblasLtCreate anyroc_hipblasLtCreate
#define hipblasLtDestroy anyroc_hipblasLtDestroy
#define hipblasLtGetVersion anyroc_hipblasLtGetVersion
#define hipblasLtGetGitRevision anyroc_hipblasLtGetGitRevision
#define hipblasLtGetArchName anyroc_hipblasLtGetArchName
#define hipblasLtMatrixLayoutCreate anyroc_hipblasLtMatrixLayoutCreate
#define hipblasLtMatrixLayoutDestroy anyroc_hipblasLtMatrixLayoutDestroy
#define hipblasLtMatrixLayoutSetAttribute anyroc_hipblasLtMatrixLayoutSetAttribute
#define hipblasLtMatrixLayoutGetAttribute anyroc_hipblasLtMatrixLayoutGetAttribute
#define hipblasLtMatmul anyroc_hipblasLtMatmul
#define hipblasLtMatrixTransformDescCreate anyroc_hipblasLtMatrixTransformDescCreate
#define hipblasLtMatrixTransformDescDestroy anyroc_hipblasLtMatrixTransformDescDestroy
#define hipblasLtMatrixTransformDescSetAttribute anyroc_hipblasLtMatrixTransformDescSetAttribute
#define hipblasLtMatrixTransformDescGetAttribute anyroc_hipblasLtMatrixTransformDescGetAttribute
#define hipblasLtMatrixTransform anyroc_hipblasLtMatrixTransform

#endif
