// What hipBLAS has beyond rocBLAS's routines: its handle, its statuses and its compute types.
#include "check.h"

#include <hipblas/hipblas.h>

static hipblasHandle_t handle;

static void both_interfaces_share_the_handle(void) {
    hipStream_t stream, found;
    hipblasPointerMode_t pointer_mode;
    hipblasAtomicsMode_t atomics_mode;
    hipblasMath_t math_mode;
    rocblas_math_mode rocblas_mode;
    OK(hipStreamCreate(&stream));
    OK(hipblasSetStream(handle, stream));
    OK(rocblas_get_stream((rocblas_handle)handle, &found));
    CHECK(found == stream);
    OK(rocblas_set_stream((rocblas_handle)handle, NULL));
    OK(hipblasGetStream(handle, &found));
    CHECK(!found);
    OK(hipStreamDestroy(stream));
    for (int is_on = 1; is_on >= 0; is_on--) {
        OK(hipblasSetPointerMode(handle, (hipblasPointerMode_t)is_on));
        OK(hipblasSetAtomicsMode(handle, (hipblasAtomicsMode_t)is_on));
        OK(hipblasSetMathMode(handle, (hipblasMath_t)is_on));
        OK(hipblasGetPointerMode(handle, &pointer_mode));
        OK(hipblasGetAtomicsMode(handle, &atomics_mode));
        OK(hipblasGetMathMode(handle, &math_mode));
        OK(rocblas_get_math_mode((rocblas_handle)handle, &rocblas_mode));
        CHECK((int)pointer_mode == is_on && (int)atomics_mode == is_on && (int)math_mode == is_on);
        CHECK((int)rocblas_mode == is_on);
    }
    OK(hipblasSetWorkspace(handle, NULL, 0));
}

static void statuses(void) {
    REFUSED(hipblasCreate(NULL), HIPBLAS_STATUS_HANDLE_IS_NULLPTR, "handle is null");
    REFUSED(hipblasSetMathMode(handle, HIPBLAS_PEDANTIC_MATH), HIPBLAS_STATUS_NOT_SUPPORTED, "HIPBLAS_PEDANTIC_MATH");
    REFUSED(hipblasSetPointerMode(NULL, (hipblasPointerMode_t)2), HIPBLAS_STATUS_INVALID_ENUM, "mode is 2");
    REFUSED(hipblasSsyr(NULL, (hipblasFillMode_t)0, 0, NULL, NULL, 1, NULL, 1), HIPBLAS_STATUS_INVALID_ENUM, "uplo is 0");
    REFUSED(hipblasSsyr(handle, HIPBLAS_FILL_MODE_FULL, 0, NULL, NULL, 1, NULL, 1), HIPBLAS_STATUS_INVALID_VALUE, "uplo");
    CHECK(!strcmp(hipblasStatusToString(HIPBLAS_STATUS_INVALID_ENUM), "HIPBLAS_STATUS_INVALID_ENUM"));
}

static void copies(void) {
    const float given[] = {1, 2, 3, 4};
    float back[4] = {0};
    Array device = filled(miopenFloat, 0, 4);
    OK(hipblasSetVector(2, sizeof(float), given, 1, device.data, 2));
    HOLDS(device, 1, 0, 2, 0);
    OK(hipblasSetMatrixAsync(1, 2, sizeof(float), given + 2, 1, (float *)device.data + 1, 2, NULL));
    OK(hipblasGetMatrix(2, 2, sizeof(float), device.data, 2, back, 2));
    CHECK(back[0] == 1 && back[1] == 3 && back[2] == 2 && back[3] == 4);
}

// TF32 would drop the last bit of these inputs.
static void a_pedantic_compute_type_overrides_the_math_mode(void) {
    enum { SIDE = 128 };
    const float one = 1, zero = 0;
    static double wanted[SIDE * SIDE];
    Array a = filled(miopenFloat, 1 + 0x1p-14, SIDE * SIDE), b = filled(miopenFloat, 1, SIDE * SIDE);
    Array c = filled(miopenFloat, 0, SIDE * SIDE);
    for (size_t at = 0; at < COUNT(wanted); at++) wanted[at] = SIDE * (1 + 0x1p-14);
#define GEMM(input, compute)                                                                                           \
    hipblasGemmEx(handle, HIPBLAS_OP_T, HIPBLAS_OP_N, SIDE, SIDE, SIDE, &one, a.data, input, SIDE, b.data, input,      \
                  SIDE, &zero, c.data, HIP_R_32F, SIDE, compute, HIPBLAS_GEMM_DEFAULT)
    OK(hipblasSetMathMode(handle, HIPBLAS_XF32_XDL_MATH));
    OK(GEMM(HIP_R_32F, HIPBLAS_COMPUTE_32F_PEDANTIC));
    REFUSED(GEMM(HIP_R_32F, HIPBLAS_COMPUTE_32I), HIPBLAS_STATUS_NOT_SUPPORTED, "i32");
    REFUSED(GEMM(HIP_R_4I, HIPBLAS_COMPUTE_32F), HIPBLAS_STATUS_NOT_SUPPORTED, "HIP_R_4I");
    SAME(c, wanted, COUNT(wanted));
}

// The matrix is large enough to go in blocks, and the first call plans them during the capture.
static void a_blocked_solve_replays_from_a_graph(void) {
    enum { SIDE = 70 };
    static double reversal[SIDE * SIDE], sides[SIDE], wanted[SIDE];
    for (int i = 0; i < SIDE; i++) reversal[(SIDE - 1 - i) * SIDE + i] = 2, sides[i] = 2 * i, wanted[SIDE - 1 - i] = i;
    Array a = upload(miopenDouble, reversal, COUNT(reversal)), b = upload(miopenDouble, sides, SIDE);
    int info = 1, *pivots = allocate((SIDE + 1) * sizeof(int));
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t ready;
    OK(hipStreamCreate(&stream));
    OK(hipblasSetStream(handle, stream));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(hipblasDgetrf(handle, SIDE, a.data, SIDE, pivots, pivots + SIDE));
    OK(hipblasDgetrs(handle, HIPBLAS_OP_N, SIDE, 1, a.data, SIDE, pivots, b.data, SIDE, &info));
    OK(hipStreamEndCapture(stream, &graph));
    CHECK(info == 0);
    SAME(b, sides, SIDE);
    OK(hipGraphInstantiate(&ready, graph, NULL, NULL, 0));
    OK(hipGraphLaunch(ready, stream));
    OK(hipStreamSynchronize(stream));
    SAME(b, wanted, SIDE);
    OK(hipblasSetStream(handle, NULL));
    OK(hipGraphExecDestroy(ready));
    OK(hipGraphDestroy(graph));
    OK(hipStreamDestroy(stream));
}

int main(void) {
    OK(hipblasCreate(&handle));
    both_interfaces_share_the_handle();
    statuses();
    copies();
    a_pedantic_compute_type_overrides_the_math_mode();
    a_blocked_solve_replays_from_a_graph();
    OK(hipblasDestroy(handle));
    REFUSED(hipblasDestroy(handle), HIPBLAS_STATUS_NOT_INITIALIZED, "handle");
    return finish();
}
