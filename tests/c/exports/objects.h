// A valid handle, descriptor or other object of each type, made when it is first asked for.
//
// They fit one another: 2 x 2 x 2 x 2 images, with filters and windows of 1 x 1.
#ifndef EXPORTS_OBJECTS_H
#define EXPORTS_OBJECTS_H

#include <anyroc.h>
#include <hip/hiprtc.h>
#include <hipblas/hipblas.h>
#include <rocblas/rocblas.h>

#include <functional>

#include "../saved_solutions.h"
#include "interface.h"
#include "matmul.h"

inline bool is_on_cpu() {
    static const bool is_cpu = !strcmp(anyroc_backend(), "cpu");
    return is_cpu;
}

// The GPU's vendor owns these, so a bad one cannot be told from a framework's own.
inline bool is_vendors(const std::string &type) {
    return type == "hipCtx_t" || (!is_on_cpu() && (type == "hipStream_t" || type == "hipEvent_t"));
}

static const char *const KERNEL_SOURCE = "__device__ int global; extern \"C\" __global__ void kernel() { global = 1; }";

class Objects {
  public:
    // `data` is pinned memory, for the fusion arguments.
    explicit Objects(void *data) : data(data) {}
    Objects(const Objects &) = delete;

    ~Objects() {
        for (; !releases.empty(); releases.pop_back()) releases.back().second();
    }

    // A variant tells objects of one type apart. On the CPU a module or function is 0, since there are none.
    Word get(const std::string &type, const std::string &variant = "") {
        auto known = made.find({type, variant});
        return known != made.end() ? known->second : made[{type, variant}] = make(type, variant);
    }

    // Takes over an object that a call made.
    Word own(const std::string &type, Word object) {
        auto release = releasers().find(type);
        if (release != releasers().end()) releases.push_back({object, [=] { release->second(object); }});
        return object;
    }

    // For an object that a call destroyed.
    void forget(Word object) {
        for (auto &release : releases)
            if (release.first == object) release.second = [] {};
    }

    Word tensor(miopenDataType_t type, std::vector<size_t> lens, std::vector<size_t> strides = {}) {
        auto made = create("miopenTensorDescriptor_t", miopenCreateTensorDescriptor);
        if (!lens.empty())
            miopenSetTensorDescriptorV2(made, type, (int)lens.size(), lens.data(), strides.empty() ? nullptr : strides.data());
        return (Word)made;
    }

    // The types that can be made and destroyed.
    static const std::map<std::string, void (*)(Word)> &releasers() {
#define RELEASE(type, function) {#type, [](Word object) { (void)function((type)object); }}
        static const std::map<std::string, void (*)(Word)> all = {
            RELEASE(miopenHandle_t, miopenDestroy),
            RELEASE(miopenTensorDescriptor_t, miopenDestroyTensorDescriptor),
            RELEASE(miopenActivationDescriptor_t, miopenDestroyActivationDescriptor),
            RELEASE(miopenConvolutionDescriptor_t, miopenDestroyConvolutionDescriptor),
            RELEASE(miopenPoolingDescriptor_t, miopenDestroyPoolingDescriptor),
            RELEASE(miopenLRNDescriptor_t, miopenDestroyLRNDescriptor),
            RELEASE(miopenDropoutDescriptor_t, miopenDestroyDropoutDescriptor),
            RELEASE(miopenRNNDescriptor_t, miopenDestroyRNNDescriptor),
            RELEASE(miopenSeqTensorDescriptor_t, miopenDestroySeqTensorDescriptor),
            RELEASE(miopenReduceTensorDescriptor_t, miopenDestroyReduceTensorDescriptor),
            RELEASE(miopenFusionPlanDescriptor_t, miopenDestroyFusionPlan),
            RELEASE(miopenOperatorArgs_t, miopenDestroyOperatorArgs),
            RELEASE(miopenCTCLossDescriptor_t, miopenDestroyCTCLossDescriptor),
            RELEASE(anyroc_weights_t, anyroc_destroy_weights),
            RELEASE(miopenProblem_t, miopenDestroyProblem),
            RELEASE(miopenFindOptions_t, miopenDestroyFindOptions),
            RELEASE(miopenSolution_t, miopenDestroySolution),
            RELEASE(rocblas_handle, rocblas_destroy_handle),
            RELEASE(struct rocblas_device_malloc_base *, rocblas_device_malloc_free),
            RELEASE(hipblasLtHandle_t, hipblasLtDestroy),
            RELEASE(hipblasLtMatmulDesc_t, hipblasLtMatmulDescDestroy),
            RELEASE(hipblasLtMatrixLayout_t, hipblasLtMatrixLayoutDestroy),
            RELEASE(hipblasLtMatmulPreference_t, hipblasLtMatmulPreferenceDestroy),
            RELEASE(hipblasLtMatrixTransformDesc_t, hipblasLtMatrixTransformDescDestroy),
            RELEASE(hipEvent_t, hipEventDestroy),
            RELEASE(hipGraph_t, hipGraphDestroy),
            RELEASE(hipGraphExec_t, hipGraphExecDestroy),
            RELEASE(hipMemPool_t, hipMemPoolDestroy),
            RELEASE(hipMemGenericAllocationHandle_t, hipMemRelease),
            RELEASE(hipUserObject_t, hipUserObjectRelease),
            RELEASE(hipModule_t, hipModuleUnload),
            RELEASE(hipStream_t, end_stream),
            RELEASE(hiprtcProgram, end_program),
            RELEASE(void *, hipFree),
        };
#undef RELEASE
        return all;
    }

    // The CPU's compiler takes seconds a call, so it is kept from finding its toolchain.
    static inline const int WITHOUT_TOOLCHAIN = setenv("ANYROC_TOOLCHAIN", "/dev/null", 1);

    // Empty on the CPU.
    static const std::vector<char> &code() {
        static const std::vector<char> compiled = [] {
            hiprtcProgram program = compiled_program();
            size_t bytes = 0;
            hiprtcGetCodeSize(program, &bytes);
            std::vector<char> code(bytes);
            hiprtcGetCode(program, code.data());
            return code;
        }();
        return compiled;
    }

    static constexpr size_t MAPPED_BYTES = 2 << 20;

    static hipMemPoolProps pool_properties() { return {hipMemAllocationTypePinned, hipMemHandleTypeNone, {hipMemLocationTypeDevice, 0}, nullptr, 0, {}}; }
    static hipMemAllocationProp memory_properties() { return {hipMemAllocationTypePinned, {hipMemHandleTypeNone}, {hipMemLocationTypeDevice, 0}, nullptr, {}}; }
    hipKernelNodeParams kernel_parameters() { return {{1, 1, 1}, nullptr, (void *)get("hipFunction_t"), {1, 1, 1}, nullptr, 0}; }
    char *data_of_nodes() { return (char *)get("void *", "of nodes"); }

  private:
    void *data;
    std::map<std::pair<std::string, std::string>, Word> made;
    std::vector<std::pair<Word, std::function<void()>>> releases;

    static hiprtcProgram new_program() {
        hiprtcProgram program = nullptr;
        hiprtcCreateProgram(&program, KERNEL_SOURCE, "kernel.hip", 0, nullptr, nullptr);
        return hiprtcAddNameExpression(program, "kernel"), program;
    }

    // All calls share one, since a compile is slow.
    static hiprtcProgram compiled_program() {
        static hiprtcProgram program = nullptr;
        size_t bytes;
        if (hiprtcGetProgramLogSize(program, &bytes)) hiprtcCompileProgram(program = new_program(), 0, nullptr);
        return program;
    }

    static hiprtcResult end_program(hiprtcProgram program) { return hiprtcDestroyProgram(&program); }

    static hipError_t end_stream(hipStream_t stream) {
        hipGraph_t graph;
        if (hipStreamEndCapture(stream, &graph) == hipSuccess) (void)hipGraphDestroy(graph);
        return hipStreamDestroy(stream);
    }

    template <class T, class Status, class... Rest, class... Given>
    T create(const std::string &type, Status (*function)(T *, Rest...), Given... given) {
        T object = nullptr;
        (void)function(&object, given...);
        return object ? (T)own(type, (Word)object) : nullptr;
    }

#define GET(type, ...) ((type)get(#type, "" __VA_ARGS__))
#define IS(name) (type == #name)
    Word make(const std::string &type, const std::string &variant) {
        // A type's number and the lengths, as in "1: 2 3".
        if (IS(miopenTensorDescriptor_t) && matches(variant, "?: *")) {
            std::vector<size_t> lens;
            for (size_t at = 3; at < variant.size(); at += 2) lens.push_back(variant[at] - '0');
            return tensor(miopenDataType_t(variant[0] - '0'), lens);
        }
        if (IS(miopenTensorDescriptor_t)) {
            if (variant == "bias") return tensor(miopenFloat, {2});
            if (variant == "step") return tensor(miopenFloat, {2, 2});
            if (variant == "state") return tensor(miopenFloat, {1, 2, 2});
            if (variant == "logits") return tensor(miopenFloat, {2, 2, 2});
            if (variant == "filter") return tensor(miopenFloat, {2, 2, 1, 1});
            return variant == "channels" ? tensor(miopenFloat, {1, 2, 1, 1}) : tensor(miopenFloat, {2, 2, 2, 2});
        }
        if (type.rfind("miopen", 0) == 0) return make_miopen(type, variant);
        if (IS(anyroc_weights_t)) {
            anyroc_weights_t weights = nullptr;
            anyroc_create_weights(GET(miopenHandle_t), &weights, (miopenTensorDescriptor_t)get("miopenTensorDescriptor_t", variant), data);
            return own(type, (Word)weights);
        }
        if (IS(rocblas_handle)) {
            rocblas_handle handle = create(type, rocblas_create_handle);
            if (variant == "querying") rocblas_start_device_memory_size_query(handle);
            return (Word)handle;
        }
        if (IS(struct rocblas_device_malloc_base *)) {
            rocblas_device_malloc_base *loan = nullptr;
            rocblas_device_malloc_alloc(GET(rocblas_handle), &loan, 1, size_t(64));
            return own(type, (Word)loan);
        }
        if (IS(hipblasLtHandle_t)) return (Word)create(type, hipblasLtCreate);
        if (IS(hipblasLtMatmulDesc_t)) return (Word)create(type, hipblasLtMatmulDescCreate, HIPBLAS_COMPUTE_32F, HIP_R_32F);
        if (IS(hipblasLtMatrixLayout_t)) return (Word)create(type, hipblasLtMatrixLayoutCreate, HIP_R_32F, 2, 2, 2);
        if (IS(hipblasLtMatmulPreference_t)) return (Word)create(type, hipblasLtMatmulPreferenceCreate);
        if (IS(hipblasLtMatrixTransformDesc_t)) return (Word)create(type, hipblasLtMatrixTransformDescCreate, HIP_R_32F);
        return make_hip(type, variant);
    }

    Word make_miopen(const std::string &type, const std::string &variant) {
        if (IS(miopenHandle_t)) return (Word)create(type, miopenCreate);
        if (IS(miopenActivationDescriptor_t)) {
            auto made = create(type, miopenCreateActivationDescriptor);
            return miopenSetActivationDescriptor(made, miopenActivationRELU, 1, 1, 1), (Word)made;
        }
        if (IS(miopenConvolutionDescriptor_t)) {
            auto made = create(type, miopenCreateConvolutionDescriptor);
            return miopenInitConvolutionDescriptor(made, miopenConvolution, 0, 0, 1, 1, 1, 1), (Word)made;
        }
        if (IS(miopenPoolingDescriptor_t)) {
            auto made = create(type, miopenCreatePoolingDescriptor);
            return miopenSet2dPoolingDescriptor(made, miopenPoolingMax, 1, 1, 0, 0, 1, 1), (Word)made;
        }
        if (IS(miopenLRNDescriptor_t)) {
            auto made = create(type, miopenCreateLRNDescriptor);
            return miopenSetLRNDescriptor(made, miopenLRNCrossChannel, 1, 1, 1, 1), (Word)made;
        }
        if (IS(miopenDropoutDescriptor_t)) {
            constexpr size_t BYTES = 10240;
            auto made = create(type, miopenCreateDropoutDescriptor);
            void *states = create("void *", +[](void **block) { return hipMalloc(block, BYTES); });
            miopenRestoreDropoutDescriptor(made, GET(miopenHandle_t), 0.5, states, BYTES, 1, false, false, MIOPEN_RNG_PSEUDO_XORWOW);
            return (Word)made;
        }
        if (IS(miopenRNNDescriptor_t)) {
            auto made = create(type, miopenCreateRNNDescriptor);
            miopenSetRNNDescriptor(made, 2, 1, miopenRNNlinear, miopenRNNunidirection, miopenLSTM, miopenRNNwithBias,
                                   miopenRNNdefault, miopenFloat);
            return (Word)made;
        }
        if (IS(miopenSeqTensorDescriptor_t)) {
            const int lengths[] = {1, 2};
            auto made = create(type, miopenCreateSeqTensorDescriptor);
            miopenSetRNNDataSeqTensorDescriptor(made, miopenFloat, miopenRNNDataSeqMajorPadded, 2, 2, 2, lengths, nullptr);
            return (Word)made;
        }
        if (IS(miopenReduceTensorDescriptor_t)) {
            auto made = create(type, miopenCreateReduceTensorDescriptor);
            miopenSetReduceTensorDescriptor(made, MIOPEN_REDUCE_TENSOR_MAX, miopenFloat, MIOPEN_PROPAGATE_NAN,
                                            MIOPEN_REDUCE_TENSOR_FLATTENED_INDICES, MIOPEN_32BIT_INDICES);
            return (Word)made;
        }
        if (IS(miopenFusionPlanDescriptor_t)) {
            auto plan = create(type, miopenCreateFusionPlan, miopenVerticalFusion, GET(miopenTensorDescriptor_t));
            auto channels = GET(miopenTensorDescriptor_t, "channels");
            miopenFusionOpDescriptor_t step;
            auto unshared = GET(miopenConvolutionDescriptor_t, "in a plan");
            miopenCreateOpConvForward(plan, &step, unshared, GET(miopenTensorDescriptor_t, "filter"));
            miopenCreateOpBiasForward(plan, &step, channels);
            miopenCreateOpBatchNormInference(plan, &step, miopenBNSpatial, channels);
            miopenCreateOpActivationForward(plan, &step, miopenActivationRELU);
            return miopenCompileFusionPlan(GET(miopenHandle_t), plan), (Word)plan;
        }
        if (IS(miopenCTCLossDescriptor_t)) return (Word)create(type, miopenCreateCTCLossDescriptor);
        if (IS(miopenMhaDescriptor_t)) return (Word)create(type, miopenCreateMhaDescriptor);
        if (IS(miopenSoftmaxDescriptor_t)) return (Word)create(type, miopenCreateSoftmaxDescriptor);
        if (IS(miopenFindOptions_t)) return (Word)create(type, miopenCreateFindOptions);
        if (IS(miopenSolution_t)) return (Word)create(type, miopenLoadSolution, SAVED[0].bytes, SAVED[0].size);
        if (IS(miopenProblem_t)) {
            auto unshared = GET(miopenConvolutionDescriptor_t, "in a plan");
            auto problem = create(type, miopenCreateConvProblem, unshared, miopenProblemDirectionForward);
            miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionX, GET(miopenTensorDescriptor_t));
            miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionW, GET(miopenTensorDescriptor_t, "filter"));
            miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionY, GET(miopenTensorDescriptor_t));
            return (Word)problem;
        }
        if (IS(miopenFusionOpDescriptor_t) && matches(variant, "bn?wdOp|activBwdOp")) {
            auto plan = create("miopenFusionPlanDescriptor_t", miopenCreateFusionPlan, miopenVerticalFusion, GET(miopenTensorDescriptor_t));
            miopenFusionOpDescriptor_t step = nullptr;
            if (variant == "bnFwdOp") miopenCreateOpBatchNormForward(plan, &step, miopenBNSpatial, true);
            if (variant == "bnBwdOp") miopenCreateOpBatchNormBackward(plan, &step, miopenBNSpatial);
            if (variant == "activBwdOp") miopenCreateOpActivationBackward(plan, &step, miopenActivationRELU);
            return (Word)step;
        }
        if (IS(miopenFusionOpDescriptor_t)) {
            miopenFusionOpDescriptor_t step = nullptr;
            int number = variant == "biasOp" ? 1 : variant == "bnOp" ? 2 : variant == "activFwdOp" ? 3 : 0;
            return miopenFusionPlanGetOp(GET(miopenFusionPlanDescriptor_t), number, &step), (Word)step;
        }
        if (IS(miopenOperatorArgs_t)) {
            auto args = create(type, miopenCreateOperatorArgs);
            float one = 1, zero = 0;
            miopenSetOpArgsConvForward(args, GET(miopenFusionOpDescriptor_t, "convOp"), &one, &zero, data);
            miopenSetOpArgsBiasForward(args, GET(miopenFusionOpDescriptor_t, "biasOp"), &one, &zero, data);
            miopenSetOpArgsBatchNormInference(args, GET(miopenFusionOpDescriptor_t, "bnOp"), &one, &zero, data, data, data, data, 1);
            miopenSetOpArgsActivForward(args, GET(miopenFusionOpDescriptor_t, "activFwdOp"), &one, &zero, 1, 1, 1);
            return (Word)args;
        }
        return unknown(type);
    }

    Word make_hip(const std::string &type, const std::string &variant) {
        if (IS(void *) && variant == "allocation") return get("hipGraph_t", variant), made[{type, variant}];
        if (IS(void *) && matches(variant, "reserved|mapped")) return make_range(variant == "mapped");
        if (IS(void *)) {
            void *block = nullptr;
            if (variant == "managed") return (void)hipMallocManaged(&block, 256), own(type, (Word)block);
            return (void)hipMalloc(&block, variant == "tiny" ? 1 : 256), own(type, (Word)block);
        }
        if (IS(hipStream_t)) {
            hipStream_t stream = create(type, hipStreamCreateWithFlags, hipStreamNonBlocking);
            if (variant == "capturing") (void)hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed);
            return (Word)stream;
        }
        if (IS(hipEvent_t)) {
            hipEvent_t event = create(type, hipEventCreate);
            return (void)hipEventRecord(event, nullptr), (void)hipEventSynchronize(event), (Word)event;
        }
        if (IS(hipGraph_t)) return make_graph(variant);
        if (IS(hipGraphNode_t)) return get("hipGraph_t", variant.substr(0, variant.find(' '))), made[{type, variant}];
        if (IS(hipGraphExec_t)) return (Word)create(type, hipGraphInstantiateWithFlags, (hipGraph_t)get("hipGraph_t", variant), 0);
        if (IS(hipUserObject_t)) return (Word)create(type, hipUserObjectCreate, nullptr, +[](void *) {}, 1, hipUserObjectNoDestructorSync);
        hipMemPoolProps pool = pool_properties();
        hipMemAllocationProp memory = memory_properties();
        if (IS(hipMemPool_t)) return (Word)create(type, hipMemPoolCreate, &pool);
        if (IS(hipMemGenericAllocationHandle_t)) return (Word)create(type, hipMemCreate, MAPPED_BYTES, &memory, 0);
        if (IS(hipCtx_t)) {
            hipCtx_t context = nullptr;
            return (void)hipCtxGetCurrent(&context), (Word)context;
        }
        if (IS(hiprtcProgram)) return variant == "compiled" ? (Word)compiled_program() : own(type, (Word)new_program());
        if (IS(hipModule_t)) return (Word)create(type, hipModuleLoadData, code().data());
        if (IS(hipFunction_t)) return (Word)create(type, hipModuleGetFunction, GET(hipModule_t), "kernel");
        return unknown(type);
    }

    Word make_range(bool is_mapped) {
        void *start = nullptr;
        (void)hipMemAddressReserve(&start, MAPPED_BYTES, 0, nullptr, 0);
        if (is_mapped) (void)hipMemMap(start, MAPPED_BYTES, 0, GET(hipMemGenericAllocationHandle_t), 0);
        releases.push_back({(Word)start, [=] { (void)hipMemUnmap(start, MAPPED_BYTES), (void)hipMemAddressFree(start, MAPPED_BYTES); }});
        return (Word)start;
    }

    // A node of the variant's kind, or else a fill, and a second that is empty. A driver that builds no graphs gives none.
    Word make_graph(const std::string &variant) {
        if (variant == "clone") return (Word)create("hipGraph_t", hipGraphClone, GET(hipGraph_t));
        char *block = data_of_nodes();
        hipGraph_t graph = create("hipGraph_t", hipGraphCreate, 0);
        if (!graph) return (void)hipStreamEndCapture(GET(hipStream_t, "capturing"), &graph), own("hipGraph_t", (Word)graph);
        hipGraphNode_t node = nullptr, second = nullptr;
        hipMemsetParams fill = {block, 1, 1, 0, 7, 16};
        hipHostNodeParams call = {[](void *) {}, nullptr};
        hipMemAllocNodeParams allocation = {pool_properties(), nullptr, 0, 256, nullptr};
        if (variant == "kernel") {
            hipKernelNodeParams launch = kernel_parameters();
            (void)hipGraphAddKernelNode(&node, graph, nullptr, 0, &launch);
        } else if (variant == "copy") (void)hipGraphAddMemcpyNode1D(&node, graph, nullptr, 0, data, (char *)data + 512, 16, hipMemcpyDefault);
        else if (variant == "host") (void)hipGraphAddHostNode(&node, graph, nullptr, 0, &call);
        else if (variant == "child") (void)hipGraphAddChildGraphNode(&node, graph, nullptr, 0, GET(hipGraph_t, "leaf"));
        else if (variant == "wait") (void)hipGraphAddEventWaitNode(&node, graph, nullptr, 0, GET(hipEvent_t));
        else if (variant == "record") (void)hipGraphAddEventRecordNode(&node, graph, nullptr, 0, GET(hipEvent_t));
        else if (matches(variant, "allocation|free")) (void)hipGraphAddMemAllocNode(&node, graph, nullptr, 0, &allocation);
        else (void)hipGraphAddMemsetNode(&node, graph, nullptr, 0, &fill);
        if (variant == "free") (void)hipGraphAddMemFreeNode(&second, graph, &node, 1, allocation.dptr), node = second;
        if (variant == "allocation") made[{"void *", variant}] = own("void *", (Word)allocation.dptr);
        if (variant == "owner") (void)hipGraphRetainUserObject(graph, GET(hipUserObject_t));
        (void)hipGraphAddEmptyNode(&second, graph, &node, variant == "edge");
        made[{"hipGraphNode_t", variant}] = (Word)node, made[{"hipGraphNode_t", variant + " second"}] = (Word)second;
        return (Word)graph;
    }
#undef GET
#undef IS

    static Word unknown(const std::string &type) {
        printf("tests/c/exports/objects.h does not know how to make a %s\n", type.c_str());
        exit(1);
    }
};

#endif
