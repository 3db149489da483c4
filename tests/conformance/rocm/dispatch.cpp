// dispatch GEMM CONVOLUTION: on the HIP double, checks whose kernels each call launches ("amd" or "ours"), and that it
// launches them as promised: on the caller's stream and device, with no search unless asked, and fit for a graph.
#include <dlfcn.h>
#include <hip/hiprtc.h>

#include <algorithm>
#include <functional>
#include <tuple>

#include "../../c/check.h"
#include "../../fakes/hip/records.h"

using hip_double::Record;
using hip_double::take_records;
using Records = std::vector<Record>;
using Call = std::function<void()>;

// The double's own, as a framework would call them.
#undef hipStreamBeginCapture
#undef hipStreamEndCapture
extern "C" int hipStreamBeginCapture(hipStream_t stream, int mode);
extern "C" int hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph);
#undef hipStreamDestroy
#undef hipStreamQuery
extern "C" int hipStreamDestroy(hipStream_t stream);
extern "C" int hipStreamQuery(hipStream_t stream);

namespace {

// What anyroc has last told AMD's libraries.
struct {
    size_t workspace_bytes, size_queries;
    unsigned gemm_flags;
    int fp16_alt = -2;
} told;

void *real_symbol(void *library, const char *name) {
    static auto next = (decltype(&dlsym))dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return next(library, name);
}

// Gives a function that shows its arguments to `note` and then passes them on.
template <class Function, class Note> void *watched(void *real, Note note) {
    static Function *passed_to;
    static Note noted = note;
    passed_to = (Function *)real;
    return (void *)static_cast<Function *>([](auto... arguments) { return noted(arguments...), passed_to(arguments...); });
}

}  // namespace

// anyroc finds AMD's functions through this one.
extern "C" void *dlsym(void *library, const char *name) {
    void *real = real_symbol(library, name);
#define WATCH(function, ...) \
    if (real && !strcmp(name, #function)) return watched<decltype(anyroc_##function)>(real, __VA_ARGS__)
    WATCH(rocblas_set_workspace, [](auto, auto, size_t bytes) { told.workspace_bytes = bytes; });
    WATCH(rocblas_start_device_memory_size_query, [](auto) { told.size_queries++; });
    WATCH(rocblas_gemm_strided_batched_ex, [](auto... all) { told.gemm_flags = std::get<sizeof...(all) - 1>(std::tuple(all...)); });
    WATCH(miopenSetConvolutionAttribute, [](auto, auto, int value) { told.fp16_alt = value; });
    return real;
}

namespace {

const float ONE = 1, ZERO = 0;

Records records_of(const Call &call) {
    take_records();
    call();
    return take_records();
}

size_t count(const Records &records, const char *name) {
    return count_if(records.begin(), records.end(), [&](auto &record) { return record.name == name; });
}

// One stream of one device, with the handles and buffers that its calls need.
struct Lane {
    int device;
    hipStream_t stream;
    miopenHandle_t miopen;
    rocblas_handle rocblas;
    miopenConvolutionDescriptor_t convolution;
    miopenTensorDescriptor_t image, filter;
    float *x, *w, *y;

    Lane(int device, int batch, int channels, miopenDataType_t type = miopenFloat) : device(device) {
        const int image_lens[] = {batch, channels, 14, 14}, filter_lens[] = {channels, channels, 1, 1};
        image = describe(type, 4, image_lens, nullptr);
        filter = describe(type, 4, filter_lens, nullptr);
        OK(hipSetDevice(device));
        for (float **buffer : {&x, &w, &y}) *buffer = (float *)allocate(64 << 20);
        OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
        OK(miopenCreateWithStream(&miopen, stream));
        OK(rocblas_create_handle(&rocblas));
        OK(rocblas_set_stream(rocblas, stream));
        OK(miopenCreateConvolutionDescriptor(&convolution));
        OK(miopenInitConvolutionDescriptor(convolution, miopenConvolution, 0, 0, 1, 1, 1, 1));
        OK(hipSetDevice(0));
    }

    ~Lane() {
        OK(miopenDestroyConvolutionDescriptor(convolution));
        OK(rocblas_destroy_handle(rocblas));
        OK(miopenDestroy(miopen));
        OK(hipStreamDestroy(stream));
    }

    void forward(float alpha = 1) {
        OK(miopenConvolutionForward(miopen, &alpha, image, x, filter, w, convolution, miopenConvolutionFwdAlgoGEMM, &ZERO, image, y, nullptr, 0));
    }

    void backward_data() {
        OK(miopenConvolutionBackwardData(miopen, &ONE, image, y, filter, w, convolution, miopenConvolutionBwdDataAlgoGEMM, &ZERO, image, x, nullptr, 0));
    }

    void backward_weights() {
        OK(miopenConvolutionBackwardWeights(miopen, &ONE, image, y, image, x, convolution, miopenConvolutionBwdWeightsAlgoGEMM, &ZERO, filter, w, nullptr, 0));
    }

    void find() {
        miopenConvAlgoPerf_t found;
        int count;
        OK(miopenFindConvolutionForwardAlgorithm(miopen, image, x, filter, w, convolution, image, y, 1, &count, &found, nullptr, 0, false));
    }

    void gemm() { OK(rocblas_sgemm(rocblas, rocblas_operation_none, rocblas_operation_transpose, 200, 300, 100, &ONE, x, 200, w, 300, &ZERO, y, 200)); }

    void gemm(rocblas_datatype type, int side, int k, unsigned flags = 0) {
        OK(rocblas_gemm_ex(rocblas, rocblas_operation_none, rocblas_operation_transpose, side, side, k, &ONE, x, type, side, w, type, side, &ZERO, y, type, side,
                           y, type, side, rocblas_datatype_f32_r, rocblas_gemm_algo_standard, 0, flags));
    }

    // Long enough to need scratch memory, whoever takes it.
    void dot() {
        OK(rocblas_set_pointer_mode(rocblas, rocblas_pointer_mode_device));
        OK(rocblas_sdot(rocblas, 1 << 23, x, 1, w, 1, y));
        OK(rocblas_set_pointer_mode(rocblas, rocblas_pointer_mode_host));
    }

    void check_launches(const Records &records, const std::string &owner) const {
        CHECK(any_of(records.begin(), records.end(), [](auto &record) { return record.is_launch; }));
        for (const Record &record : records) {
            CHECK(record.device == device);
            if (!record.is_launch) continue;
            report(owner == (record.name.rfind("anyroc_", 0) ? "amd" : "ours"), __FILE__, __LINE__, record.name.c_str(), "has the wrong owner");
            CHECK(record.stream == stream && !record.timed);
        }
    }

    // The first call may load and allocate. Later ones only queue work, and a capture takes them.
    void check(const std::string &owner, const Call &call) {
        check_launches(records_of(call), owner);
        Records again = records_of(call);
        check_launches(again, owner);
        for (const Record &record : again) report(record.stream == stream, __FILE__, __LINE__, record.name.c_str(), "is in a repeated call");
        OK(hipStreamBeginCapture(stream, 0));
        check_launches(records_of(call), owner);
        hipGraph_t graph;
        OK(hipStreamEndCapture(stream, &graph));
        int current = -1;
        CHECK(hipGetDevice(&current) == hipSuccess && current == 0);
    }
};

void check_calls(int device, const std::string &gemm_owner, const std::string &convolution_owner) {
    Lane lane(device, 4, 64);
    lane.check(gemm_owner, [&] { lane.gemm(); });
    lane.check(gemm_owner, [&] { lane.dot(); });
    lane.check(convolution_owner, [&] { lane.forward(); });
    lane.check(convolution_owner, [&] { lane.backward_data(); });
    lane.check(convolution_owner, [&] { lane.backward_weights(); });
    lane.check("ours", [&] { lane.forward(2); });
}

// MIOpen's own search shows as launches that it times.
void check_find(bool miopen_searches) {
    Lane lane(0, 2, 32);
    auto has_timed = [](const Records &records) { return any_of(records.begin(), records.end(), [](auto &record) { return record.timed; }); };
    CHECK(has_timed(records_of([&] { lane.find(); })) == miopen_searches);
    CHECK(records_of([&] { lane.find(); }).empty());
    CHECK(!has_timed(records_of([&] { lane.forward(); })));
}

void check_scratch() {
    Lane first(0, 1, 1), second(0, 1, 1);
    auto new_blocks = [](Lane &lane) { return count(records_of([&] { lane.dot(); }), "hipMalloc"); };
    auto captured_blocks = [&](Lane &lane) {
        OK(hipStreamBeginCapture(lane.stream, 0));
        size_t blocks = new_blocks(lane) + new_blocks(lane);
        hipGraph_t graph;
        OK(hipStreamEndCapture(lane.stream, &graph));
        return blocks;
    };
    first.dot();
    CHECK(new_blocks(first) == 0);
    // A block changes streams only when its work is done.
    CHECK(new_blocks(second) == 1);
    OK(hipStreamSynchronize(first.stream));
    Lane third(0, 1, 1);
    CHECK(new_blocks(third) == 0);
    // Each graph keeps one block, which nothing else gets.
    CHECK(captured_blocks(first) == 1 && captured_blocks(first) == 1);
    CHECK(new_blocks(first) == 1);

    // A graph of ours gives its block back once it is gone and its last launch is done.
    hipGraph_t graph;
    hipGraphExec_t exec;
    OK(anyroc_hipStreamBeginCapture(first.stream, hipStreamCaptureModeGlobal));
    first.dot();
    OK(anyroc_hipStreamEndCapture(first.stream, &graph));
    OK(hipGraphInstantiateWithFlags(&exec, graph, 0));
    OK(hipGraphLaunch(exec, third.stream));
    OK(hipGraphDestroy(graph));
    OK(hipGraphExecDestroy(exec));
    Lane fourth(0, 1, 1), fifth(0, 1, 1), sixth(0, 1, 1);
    CHECK(new_blocks(fourth) == 1);
    OK(hipStreamSynchronize(third.stream));
    CHECK(new_blocks(fifth) == 0 && new_blocks(sixth) == 0);
}

// A framework warms up, captures and destroys its streams without telling us.
void check_foreign_streams() {
    auto all_calls = [](Lane &lane) { lane.gemm(), lane.dot(), lane.forward(); };
    hipGraph_t graph;
    Lane first(0, 4, 64), second(0, 4, 64);
    for (int is_done = 0; is_done < 2; is_done++) {
        all_calls(first);
        if (is_done) OK(hipStreamSynchronize(first.stream));
        OK(hipStreamBeginCapture(first.stream, hipStreamCaptureModeGlobal));
        all_calls(first);
        all_calls(second);
        OK(hipStreamEndCapture(first.stream, &graph));
    }
    for (int round = 0; round < 3; round++) {
        Lane brief(0, 4, 64);
        all_calls(brief);
    }

    OK(hipStreamBeginCapture(first.stream, hipStreamCaptureModeGlobal));
    CHECK(hipStreamQuery(first.stream) && hipStreamEndCapture(first.stream, &graph) == hipErrorStreamCaptureInvalidated);
    OK(anyroc_hipStreamBeginCapture(first.stream, hipStreamCaptureModeGlobal));
    all_calls(first);
    OK(anyroc_hipStreamEndCapture(first.stream, &graph));
    OK(hipGraphDestroy(graph));
}

void check_gemm_workspace(const std::string &processor) {
    Lane lane(0, 1, 1);
    size_t queries = told.size_queries, wanted = processor == "gfx942" ? 128 << 20 : 32 << 20;
    for (auto type : {rocblas_datatype_f16_r, rocblas_datatype_bf16_r, rocblas_datatype_f32_r}) {
        told.workspace_bytes = 0;
        Records records = records_of([&] { lane.gemm(type, 128, 65536); });
        CHECK(told.size_queries == queries && told.workspace_bytes == wanted);
        // A split of K is followed by its reduction.
        auto launches = count_if(records.begin(), records.end(), [](auto &record) { return record.is_launch; });
        if (processor == "gfx942" && type == rocblas_datatype_f32_r) CHECK(launches > 1);
    }
    told.workspace_bytes = 0;
    OK(rocblas_ssymm(lane.rocblas, rocblas_side_left, rocblas_fill_upper, 512, 512, &ONE, lane.x, 512, lane.w, 512, &ZERO, lane.y, 512));
    CHECK(told.workspace_bytes >= wanted);
}

void check_fp16_alt(const std::string &processor) {
    const bool flushes = processor == "gfx90a";
    Lane lane(0, 4, 64, miopenHalf);
    for (unsigned flags : {0, 4, 20}) {
        lane.gemm(rocblas_datatype_f16_r, 256, 256, flags);
        CHECK(told.gemm_flags == (flushes ? flags : 0));
    }
    told.gemm_flags = 99;
    const auto half = rocblas_datatype_f16_r;
    OK(rocblas_gemm_batched_ex(lane.rocblas, rocblas_operation_transpose, rocblas_operation_none, 512, 512, 512, &ONE, lane.x, half, 512, lane.w, half, 512,
                               &ZERO, lane.y, half, 512, lane.y, half, 512, 1, rocblas_datatype_f32_r, rocblas_gemm_algo_standard, 0, 4));
    CHECK(told.gemm_flags == (flushes ? 99 : 0));

    // Only a problem's first call describes it to MIOpen.
    auto attribute_in = [](const Call &call) { return told.fp16_alt = -2, call(), told.fp16_alt; };
    CHECK(attribute_in([&] { lane.forward(); }) == 0);
    CHECK(attribute_in([&] { lane.backward_data(); }) == flushes);
    CHECK(attribute_in([&] { lane.backward_weights(); }) == flushes);
    OK(miopenSetConvolutionAttribute(lane.convolution, MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL, 1));
    CHECK(attribute_in([&] { lane.forward(); }) == flushes);
    OK(miopenSetConvolutionAttribute(lane.convolution, MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL, 0));
    CHECK(attribute_in([&] { lane.backward_data(); }) == 0);

    // An alpha leaves the convolution to our kernels, of which `waves` has the matrix instructions.
    Lane large(0, 64, 256, miopenHalf);
    CHECK(count(records_of([&] { large.forward(2); }), "anyroc_mma") == !flushes);
}

// The real hipRTC compiles it, with or without AMD's headers.
void check_own_kernel() {
    const char *source = "#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>\n"
                         "template <class T> __global__ void clear(T *x) { x[hipThreadIdx_x] = 0; }";
    const char *symbol = "";
    hiprtcProgram program;
    size_t bytes = 0;
    OK(hiprtcCreateProgram(&program, source, nullptr, 0, nullptr, nullptr));
    OK(hiprtcAddNameExpression(program, "clear<__half>"));
    OK(hiprtcCompileProgram(program, 0, nullptr));
    OK(hiprtcGetLoweredName(program, "clear<__half>", &symbol));
    OK(hiprtcGetCodeSize(program, &bytes));
    std::string code(bytes, 0);
    OK(hiprtcGetCode(program, code.data()));
    CHECK(code.find(symbol) != code.npos && symbol[0] == '_');
    hipModule_t module;
    hipFunction_t function;
    void *x = allocate(128), *arguments[] = {&x};
    OK(hipModuleLoadData(&module, code.data()));
    OK(hipModuleGetFunction(&function, module, symbol));
    CHECK(count(records_of([&] { OK(hipModuleLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr)); }), symbol) == 1);
    OK(hipModuleUnload(module));
    OK(hiprtcDestroyProgram(&program));
}

}  // namespace

int main(int argument_count, char **arguments) {
    if (argument_count != 3) return puts("usage: dispatch amd|ours amd|ours"), 2;
    std::string gemm_owner = arguments[1], convolution_owner = arguments[2];
    int devices = 0;
    CHECK(strcmp(anyroc_backend(), "rocm") == 0);
    OK(hipGetDeviceCount(&devices));
    check_scratch();
    check_own_kernel();
    for (int device = 0; device < devices; device++) check_calls(device, gemm_owner, convolution_owner);
    check_find(gemm_owner == "amd" && convolution_owner == "amd");
    check_foreign_streams();
    if (gemm_owner == "amd" && convolution_owner == "amd") {
        hipDeviceProp_t device;
        OK(hipGetDeviceProperties(&device, 0));
        std::string processor(device.gcnArchName, strcspn(device.gcnArchName, ":"));
        check_gemm_workspace(processor);
        check_fp16_alt(processor);
    }
    return finish();
}
