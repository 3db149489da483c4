/* What a call costs the host: tiny problems that the library has seen before, and a repeated Find.
 *
 * On a GPU this is the time to queue the work, to be read beside the bare launch on the first
 * line. On the CPU it includes the work. */
#include <anyroc.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <hipblas/hipblas.h>
#include <hipblaslt/hipblaslt.h>
#include <miopen/miopen.h>
#include <rocblas/rocblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/common.h"
#include "support/tensor.h"

/* A round is short enough never to fill a GPU's queue. */
enum { ROUNDS = 51, CALLS_A_ROUND = 200 };

typedef struct {
    Tensor x, w, y;
} Operands;

static miopenHandle_t miopen;
static rocblas_handle rocblas;
static miopenActivationDescriptor_t relu;
static miopenConvolutionDescriptor_t convolution;
static miopenConvAlgoPerf_t best;
static Operands tiny, large;

static hipFunction_t empty_kernel;

static void bare_launch(void) { CHECK(hipModuleLaunchKernel(empty_kernel, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL)); }

static void load_empty_kernel(void) {
    hiprtcProgram program;
    hipModule_t module;
    size_t bytes;
    CHECK(hiprtcCreateProgram(&program, "extern \"C\" __global__ void empty() {}", "empty.hip", 0, NULL, NULL));
    CHECK(hiprtcCompileProgram(program, 0, NULL));
    CHECK(hiprtcGetCodeSize(program, &bytes));
    char *code = malloc(bytes);
    CHECK(hiprtcGetCode(program, code));
    CHECK(hipModuleLoadData(&module, code));
    CHECK(hipModuleGetFunction(&empty_kernel, module, "empty"));
    free(code);
}

static void gemm(void) {
    CHECK(rocblas_sgemm(rocblas, rocblas_operation_none, rocblas_operation_none, 4, 4, 4, &ONE, tiny.x.data, 4,
                        tiny.w.data, 4, &ZERO, tiny.y.data, 4));
}

static void hipblas_gemm(void) {
    CHECK(hipblasSgemm(rocblas, HIPBLAS_OP_N, HIPBLAS_OP_N, 4, 4, 4, &ONE, tiny.x.data, 4, tiny.w.data, 4, &ZERO,
                       tiny.y.data, 4));
}

static void gemm_ex(void) {
    const rocblas_datatype f32 = rocblas_datatype_f32_r;
    CHECK(rocblas_gemm_ex(rocblas, rocblas_operation_none, rocblas_operation_none, 4, 4, 4, &ONE, tiny.x.data, f32, 4,
                          tiny.w.data, f32, 4, &ZERO, tiny.y.data, f32, 4, tiny.y.data, f32, 4, f32,
                          rocblas_gemm_algo_standard, 0, 0));
}

static void hipblas_gemm_ex(void) {
    CHECK(hipblasGemmEx(rocblas, HIPBLAS_OP_N, HIPBLAS_OP_N, 4, 4, 4, &ONE, tiny.x.data, HIP_R_32F, 4, tiny.w.data,
                        HIP_R_32F, 4, &ZERO, tiny.y.data, HIP_R_32F, 4, HIPBLAS_COMPUTE_32F, HIPBLAS_GEMM_DEFAULT));
}

static hipblasLtHandle_t lt;
static hipblasLtMatmulDesc_t biased_relu;
static hipblasLtMatrixLayout_t square;

static void describe_matmul(void) {
    hipblasLtEpilogue_t epilogue = HIPBLASLT_EPILOGUE_RELU_BIAS;
    CHECK(hipblasLtCreate(&lt));
    CHECK(hipblasLtMatrixLayoutCreate(&square, HIP_R_32F, 4, 4, 4));
    CHECK(hipblasLtMatmulDescCreate(&biased_relu, HIPBLAS_COMPUTE_32F, HIP_R_32F));
    CHECK(hipblasLtMatmulDescSetAttribute(biased_relu, HIPBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
    CHECK(hipblasLtMatmulDescSetAttribute(biased_relu, HIPBLASLT_MATMUL_DESC_BIAS_POINTER, &tiny.w.data, sizeof(void *)));
}

static void matmul(void) {
    CHECK(hipblasLtMatmul(lt, biased_relu, &ONE, tiny.x.data, square, tiny.w.data, square, &ZERO, tiny.y.data, square,
                          tiny.y.data, square, NULL, NULL, 0, NULL));
}

static void activation(void) { CHECK(miopenActivationForward(miopen, relu, &ONE, ARG(tiny.x), &ZERO, ARG(tiny.y))); }

static void add(void) {
    CHECK(miopenOpTensor(miopen, miopenTensorOpAdd, &ONE, ARG(tiny.x), &ONE, ARG(tiny.x), &ZERO, ARG(tiny.y)));
}

static void convolve(void) {
    CHECK(miopenConvolutionForward(miopen, &ONE, ARG(tiny.x), ARG(tiny.w), convolution, best.fwd_algo, &ZERO,
                                   ARG(tiny.y), NULL, 0));
}

static void find_for(const Operands *o) {
    int found;
    CHECK(miopenFindConvolutionForwardAlgorithm(miopen, ARG(o->x), ARG(o->w), convolution, ARG(o->y), 1, &found, &best,
                                                NULL, 0, false));
}

static void find(void) { find_for(&large); }

static Operands new_operands(int channels, int side) {
    Shape image = {1, channels, side, side}, filter = {channels, channels, 3, 3};
    return (Operands){tensor_new(image, FLOAT_NCHW), tensor_new(filter, FLOAT_NCHW), tensor_new(image, FLOAT_NCHW)};
}

static int ascending(const void *a, const void *b) {
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

static void report(const char *name, void (*call)(void)) {
    double rounds[ROUNDS], start = seconds();
    call();
    double first = seconds() - start;
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(hipDeviceSynchronize());
        start = seconds();
        for (int i = 0; i < CALLS_A_ROUND; i++) call();
        rounds[round] = (seconds() - start) / CALLS_A_ROUND;
    }
    qsort(rounds, ROUNDS, sizeof *rounds, ascending);
    printf("%-28s %9.2f %10.0f\n", name, 1e3 * first, 1e9 * rounds[ROUNDS / 2]);
}

int main(void) {
    CHECK(miopenCreate(&miopen));
    CHECK(rocblas_create_handle(&rocblas));
    CHECK(miopenCreateActivationDescriptor(&relu));
    CHECK(miopenSetActivationDescriptor(relu, miopenActivationRELU, 0, 0, 0));
    CHECK(miopenCreateConvolutionDescriptor(&convolution));
    CHECK(miopenInitConvolutionDescriptor(convolution, miopenConvolution, 1, 1, 1, 1, 1, 1));
    tiny = new_operands(4, 4);
    large = new_operands(64, 56);
    describe_matmul();

    printf("# host cost on %s\n%-28s %9s %10s\n", anyroc_backend(), "call", "first_ms", "median_ns");
    if (strcmp(anyroc_backend(), "cpu") != 0) {
        load_empty_kernel();
        report("an empty kernel", bare_launch);
    }
    report("sgemm, 4x4x4", gemm);
    report("the same through hipBLAS", hipblas_gemm);
    report("gemm_ex, 4x4x4", gemm_ex);
    report("the same through hipBLAS", hipblas_gemm_ex);
    report("matmul, bias and ReLU, 4x4x4", matmul);
    report("ReLU, 64 elements", activation);
    report("OpTensor, 64 elements", add);
    report("Find, 3x3 on 64x56x56", find);
    find_for(&tiny);
    report("convolution, 3x3 on 4x4x4", convolve);
    return 0;
}
