// A program's own kernels, from HIP source to results.
#define _POSIX_C_SOURCE 200809L
#include <hip/hiprtc.h>

#include "check.h"

static const char *const SOURCE =
    "#include <hip/hip_runtime.h>\n"
    "#include \"offset.h\"\n"
    "__device__ float gain = 2;\n"
    "template <class T> __global__ void scale(T *x, char extra, int count) {\n"
    "    int at = hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x;\n"
    "    if (at < count) x[at] = x[at] * gain + OFFSET + extra;\n"
    "}\n"
    "extern \"C\" __global__ void place(float *to) {\n"
    "    int block = blockIdx.y * gridDim.x + blockIdx.x, thread = threadIdx.z * blockDim.x + threadIdx.x;\n"
    "    to[block * 4 + thread] = BASE + 10 * block + thread;\n"
    "}\n"
    "extern \"C\" __global__ void __launch_bounds__(64) total(float4 *x) {\n"
    "    __shared__ float first;\n"
    "    float4 doubled = x[threadIdx.x] + x[threadIdx.x] * 1.0f;\n"
    "    float sum = doubled.x + doubled.w;\n"
    "    for (int step = 16; step; step /= 2) sum += __shfl_xor(sum, step);\n"
    "    if (threadIdx.x == 0) first = sum;\n"
    "    __syncthreads();\n"
    "    if (threadIdx.x == 32) x[0].x = first + sum;\n"
    "}\n";

static hiprtcProgram program_of(const char *source) {
    const char *header = "#define OFFSET 100\n", *name = "offset.h";
    hiprtcProgram program = NULL;
    OK(hiprtcCreateProgram(&program, source, "own.hip", 1, &header, &name));
    return program;
}

static bool log_holds(hiprtcProgram program, const char *words) {
    size_t bytes = 0;
    OK(hiprtcGetProgramLogSize(program, &bytes));
    char *log = calloc(bytes + 1, 1);
    OK(hiprtcGetProgramLog(program, log));
    bool holds = strstr(log, words) && strlen(log) + 1 == bytes;
    free(log);
    return holds;
}

// Gives whether there is a compiler, which on the CPU is hipcc with its toolchain.
static bool programs_check_their_input(void) {
    hiprtcProgram program = program_of("__global__ void broken() { misspelt; }"), stale = program;
    const char *lowered, *null = NULL;
    size_t bytes;
    int major, minor;
    OK(hiprtcVersion(&major, &minor));
    CHECK(!strcmp(hiprtcGetErrorString(HIPRTC_ERROR_COMPILATION), "HIPRTC_ERROR_COMPILATION"));
    REFUSED(hiprtcGetLoweredName(program, "broken", &lowered), HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION, "compiled");
    REFUSED(hiprtcCompileProgram(program, 1, &null), HIPRTC_ERROR_INVALID_INPUT, "options[0] is null");
    REFUSED(hiprtcCompileProgram(program, -1, NULL), HIPRTC_ERROR_INVALID_INPUT, "-1");
    hiprtcCompileProgram(program, 0, NULL);
    bool has_compiler = strcmp(anyroc_backend(), "cpu") || log_holds(program, "misspelt");
    const char *cause = has_compiler ? "misspelt" : "hipcc";
    REFUSED(hiprtcCompileProgram(program, 0, NULL), HIPRTC_ERROR_COMPILATION, cause);
    CHECK(log_holds(program, cause));
    REFUSED(hiprtcGetCodeSize(program, &bytes), HIPRTC_ERROR_INVALID_PROGRAM, "not been compiled");
    OK(hiprtcDestroyProgram(&program));
    REFUSED(hiprtcCompileProgram(stale, 0, NULL), HIPRTC_ERROR_INVALID_PROGRAM, "destroyed");
    REFUSED(hiprtcCreateProgram(&program, NULL, NULL, 0, NULL, NULL), HIPRTC_ERROR_INVALID_INPUT, "src is null");
    return has_compiler;
}

static hipError_t load_through_file(hipModule_t *module, const char *code, size_t bytes) {
    char name[] = "/tmp/anyroc-module-XXXXXX";
    FILE *file = fdopen(mkstemp(name), "w");
    CHECK(fwrite(code, 1, bytes, file) == bytes && fclose(file) == 0);
    hipError_t status = hipModuleLoad(module, name);
    remove(name);
    return status;
}

static void what_cannot_run_is_named(void) {
    const char amd_code[64] = "__CLANG_OFFLOAD_BUNDLE__";
    const dim3 one = {1, 1, 1};
    hipModule_t module;
    REFUSED(hipLaunchKernel(amd_code, one, one, NULL, 0, NULL), hipErrorInvalidDeviceFunction, "no fat binary has registered");
    REFUSED(hipModuleLoad(&module, "no-such-file.hsaco"), hipErrorFileNotFound, "no-such-file.hsaco");
    REFUSED(load_through_file(&module, "\177ELF\2\1\1", 7), hipErrorInvalidImage, "cut short");
    REFUSED(hipModuleLoadData(&module, NULL), hipErrorInvalidValue, "image is null");
    REFUSED(hipModuleLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL), hipErrorInvalidHandle, "f is null");
    if (!strcmp(anyroc_backend(), "cpu")) REFUSED(hipModuleLoadData(&module, amd_code), hipErrorNoBinaryForGpu, "hipcc");
    if (!strcmp(anyroc_backend(), "cuda")) REFUSED(hipModuleLoadData(&module, amd_code), hipErrorNoBinaryForGpu, "AMD GPU");
}

static hipModule_t build(hipFunction_t *scale) {
    char architecture[300];
    hipDeviceProp_t device;
    OK(hipGetDeviceProperties(&device, 0));
    snprintf(architecture, sizeof architecture, "--offload-arch=%s", device.gcnArchName);
    const char *options[] = {"-O3", architecture, "-std=c++17", "-DBASE=1000", "-munsafe-fp-atomics", "-fno-gpu-rdc"};
    hiprtcProgram program = program_of(SOURCE);
    OK(hiprtcAddNameExpression(program, "scale<float>"));
    OK(hiprtcAddNameExpression(program, "&gain"));
    OK(hiprtcCompileProgram(program, COUNT(options), options));
    REFUSED(hiprtcAddNameExpression(program, "scale<int>"), HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION, "already");

    const char *kernel = "", *variable = "";
    size_t bytes = 1;
    OK(hiprtcGetProgramLogSize(program, &bytes));
    CHECK(bytes == 0);
    REFUSED(hiprtcGetLoweredName(program, "scale<int>", &kernel), HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID, "scale<int>");
    OK(hiprtcGetLoweredName(program, "scale<float>", &kernel));
    OK(hiprtcGetLoweredName(program, "&gain", &variable));
    OK(hiprtcGetCodeSize(program, &bytes));
    char *code = malloc(bytes);
    hipModule_t module = NULL;
    OK(hiprtcGetCode(program, code));
    OK(load_through_file(&module, code, bytes));
    OK(hipModuleUnload(module));
    OK(hipModuleLoadData(&module, code));
    free(code);

    hipDeviceptr_t gain = NULL;
    const float three = 3;
    OK(hipModuleGetFunction(scale, module, kernel));
    OK(hipModuleGetGlobal(&gain, &bytes, module, variable));
    CHECK(bytes == sizeof three);
    HOLDS(((Array){miopenFloat, gain}), 2);
    OK(hipMemcpyHtoD(gain, &three, sizeof three));
    OK(hiprtcDestroyProgram(&program));
    return module;
}

static void arguments_in_both_forms(hipFunction_t scale) {
    Array x = ARRAY(miopenFloat, 1, 2, 3, 4);
    // The struct ends in padding that the kernel does not take.
    struct {
        void *x;
        char extra;
        int count, padding[2];
    } packed = {x.data, 1, 3, {0}};
    size_t bytes = sizeof packed;
    void *listed[] = {&packed.x, &packed.extra, &packed.count};
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes, HIP_LAUNCH_PARAM_END};
    OK(hipModuleLaunchKernel(scale, 2, 1, 1, 2, 1, 1, 0, NULL, listed, NULL));
    HOLDS(x, 104, 107, 110, 4);
    packed.count = 2;
    OK(hipModuleLaunchKernel(scale, 1, 1, 1, 64, 1, 1, 60 << 10, NULL, NULL, extra));
    HOLDS(x, 413, 422, 110, 4);

    REFUSED(hipModuleLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, NULL, listed, extra), hipErrorInvalidValue, "one must be null");
    REFUSED(hipModuleLaunchKernel(scale, 0, 1, 1, 1, 1, 1, 0, NULL, listed, NULL), hipErrorInvalidValue, "the grid is");
    REFUSED(hipModuleLaunchKernel(scale, 1, 1, 1, 64, 64, 1, 0, NULL, listed, NULL), hipErrorInvalidValue, "4096 threads");
    REFUSED(hipModuleLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 1 << 20, NULL, listed, NULL), hipErrorInvalidValue, "sharedMemBytes");
    extra[2] = HIP_LAUNCH_PARAM_END;
    REFUSED(hipModuleLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra), hipErrorInvalidValue, "its size");
    HOLDS(x, 413, 422, 110, 4);
}

static void grids_waves_and_vectors(hipModule_t module) {
    hipFunction_t place = NULL, total = NULL, again = NULL;
    Array places = filled(miopenFloat, 0, 8), ones = filled(miopenFloat, 1, 256);
    OK(hipModuleGetFunction(&place, module, "place"));
    OK(hipModuleGetFunction(&total, module, "total"));
    OK(hipModuleGetFunction(&again, module, "total"));
    CHECK(again == total);
    REFUSED(hipModuleGetFunction(&again, module, "absent"), hipErrorNotFound, "absent");
    REFUSED(hipModuleGetGlobal(NULL, NULL, module, "absent"), hipErrorNotFound, "absent");
    OK(hipModuleLaunchKernel(place, 1, 2, 1, 2, 1, 2, 0, NULL, (void *[]){&places.data}, NULL));
    HOLDS(places, 1000, 1001, 1002, 1003, 1010, 1011, 1012, 1013);
    OK(hipModuleLaunchKernel(total, 1, 1, 1, 64, 1, 1, 0, NULL, (void *[]){&ones.data}, NULL));
    HOLDS(ones, 256, 1);

    int threads = 0, blocks = 0, grid = 0;
    OK(hipFuncGetAttribute(&threads, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, place));
    OK(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, place, 64, 0));
    CHECK(threads >= 256 && blocks >= 1);
    OK(hipModuleOccupancyMaxPotentialBlockSize(&grid, &threads, place, 0, 128));
    CHECK(grid >= 1 && threads >= 32 && threads <= 128);
    REFUSED(hipFuncGetAttribute(&threads, HIP_FUNC_ATTRIBUTE_MAX, place), hipErrorInvalidValue, "attrib");
}

// Needs the real compiler, and on NVIDIA the CUDA headers that come beside it.
static void the_languages_library(void) {
    const char *source =
        "#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>\n#include <hip/hip_bfloat16.h>\n"
        "#include <hip/hip_complex.h>\n#include <hip/hip_cooperative_groups.h>\n#include <cstdint>\n"
        "extern \"C\" __global__ void mixed(float *x) {\n"
        "    HIP_DYNAMIC_SHARED(float, shared)\n"
        "    shared[threadIdx.x] = x[threadIdx.x];\n"
        "    cooperative_groups::this_thread_block().sync();\n"
        "    std::uint64_t votes = __ballot(threadIdx.x < 3);\n"
        "    float next = __shfl_down(shared[threadIdx.x], 1);\n"
        "    if (__lane_id() != 0) return;\n"
        "    hipFloatComplex z = make_hipFloatComplex(shared[0], next);\n"
        "    x[0] = __half2float(__float2half(shared[2]) * __float2half(0.5f)) + float(hip_bfloat16(shared[3]));\n"
        "    x[1] = hipCimagf(hipCmulf(z, z));\n"
        "    x[2] = votes;\n"
        "}\n";
    hipDeviceProp_t device;
    OK(hipGetDeviceProperties(&device, 0));
    if (strstr(device.name, "Emulated")) return (void)puts("skipped: half types and the like, which the emulator lacks");
    hiprtcProgram program = program_of(source);
    if (hiprtcCompileProgram(program, 0, NULL) && log_holds(program, "open source file \"cuda_"))
        return (void)puts("skipped: half types and the like, since CUDA's headers are not beside NVRTC");
    size_t bytes = 1;
    OK(hiprtcGetCodeSize(program, &bytes));
    char *code = calloc(bytes, 1);
    hipModule_t module = NULL;
    hipFunction_t mixed = NULL;
    Array x = filled(miopenFloat, 3, 32);
    OK(hiprtcGetCode(program, code));
    OK(hipModuleLoadDataEx(&module, code, 0, NULL, NULL));
    OK(hipModuleGetFunction(&mixed, module, "mixed"));
    OK(hipModuleLaunchKernel(mixed, 1, 1, 1, 32, 1, 1, 32 * sizeof(float), NULL, (void *[]){&x.data}, NULL));
    HOLDS(x, 4.5, 18, 7, 3);
    OK(hipModuleUnload(module));
    OK(hiprtcDestroyProgram(&program));
    free(code);
}

static void a_graph_holds_a_launch(hipFunction_t scale) {
    Array x = ARRAY(miopenFloat, 1);
    char extra = -100;
    int count = 1;
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t exec;
    OK(hipStreamCreate(&stream));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(hipModuleLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&x.data, &extra, &count}, NULL));
    OK(hipStreamEndCapture(stream, &graph));
    count = 0;
    OK(hipGraphInstantiateWithFlags(&exec, graph, 0));
    for (int launch = 0; launch < 2; launch++) OK(hipGraphLaunch(exec, stream));
    OK(hipStreamSynchronize(stream));
    HOLDS(x, 9);
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
    OK(hipStreamDestroy(stream));
}

int main(void) {
    bool has_compiler = programs_check_their_input();
    what_cannot_run_is_named();
    if (!has_compiler) return puts("skipped: a program's own kernels, which on the CPU need hipcc's toolchain"), finish();
    hipFunction_t scale = NULL;
    hipModule_t module = build(&scale);
    arguments_in_both_forms(scale);
    grids_waves_and_vectors(module);
    a_graph_holds_a_launch(scale);
    the_languages_library();
    OK(hipModuleUnload(module));
    REFUSED(hipModuleUnload(module), hipErrorInvalidHandle, "destroyed");
    REFUSED(hipModuleLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL), hipErrorInvalidHandle, "destroyed");
    return finish();
}
