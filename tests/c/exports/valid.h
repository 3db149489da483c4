// Valid arguments for any export, worked out from its parameters' types and names, and the rule for any refusal.
#ifndef EXPORTS_VALID_H
#define EXPORTS_VALID_H

#include "matmul.h"
#include "objects.h"
#include "operators.h"
#include "recurrent.h"
#include "runtime.h"

// The first rule whose pattern matches "function.parameter".
template <class T> T rule_for(const Parameter &own, const std::vector<std::pair<const char *, T>> &rules, T otherwise) {
    for (auto &[patterns, value] : rules)
        if (matches(own.path, patterns)) return value;
    return otherwise;
}

// What a pointer reaches.
enum class Target { Result, Operand, Members, Integers, Text, Texts, Block, Special };

// All that is needed to give one parameter a valid value.
struct Recipe {
    Target target = Target::Result;
    // An integer, or each element of an array of them.
    Word value = 0;
    std::string variant;
};

inline Target target_of(const Parameter &own) {
    static const std::vector<std::pair<const char *, Target>> RULES = {
        {"*Free*.*ptr", Target::Block},
        {"anyroc_attention_*.options", Target::Special},
        {"anyroc_set_host_threads.fork|anyroc_set_scratch_allocator.*llocator", Target::Special},
        {"miopenSetAllocator.*llocator|miopenRunSolution.tensors", Target::Special},
        {"hip*.fn|hip*.callback|hip*.image|hip*.extra|hipHost*egister.hostPtr|hiprtcDestroyProgram.prog|"
         "hipThreadExchange*.mode", Target::Special},
        {"*.alpha*|*.beta*|*.result|*.results|*_rot_*ex*.[cs]|*.userData|*.function_address", Target::Result},
    };
    bool is_listed = matches(own.path, "*_batched*") && !matches(own.path, "*_strided_*");
    if (own.path == "miopenLoadSolution.data") return Target::Special;
    if (matches(own.path, RUNTIME_RESULTS)) return Target::Result;
    if (matches(own.path, RUNTIME_POINTERS)) return Target::Special;
    if (own.type == "const char *") return Target::Text;
    if (own.type == "const char *const *") return Target::Texts;
    if (matches(own.path, "rocblas_*.ipiv|rocblas_*.deviceInfo|rocblas_?getr[fi]*.info")) return Target::Operand;
    if (matches(own.path, "rocblas_*") && matches(own.type, "*\\*\\*") && is_listed) return Target::Members;
    if (matches(own.type, "const int \\*|const size_t \\*")) return Target::Integers;
    if (matches(own.type, "*\\*const \\*")) return Target::Members;
    if (matches(own.type, "*void \\*")) return rule_for(own, RULES, is_listed ? Target::Members : Target::Operand);
    bool is_array = matches(own.path, "rocblas_*.[ABCxy]|rocblas_*.AP|rocblas_*.invA|rocblas_*.tau");
    return rule_for(own, RULES, is_array ? Target::Operand : Target::Result);
}

inline Recipe recipe_for(const Parameter &own) {
    static const std::vector<std::pair<const char *, Word>> INTEGERS = {
        {"rocblas_*.ld*|miopen*Tensor*.nbDims|*.num_lens|*.dims|*.elem_size", 4},
        {"rocblas_*.stride*", 16},
        {"rocblas_*.[mnk]|*.nrhs|*.batch_count|*.rows|*.cols|miopen*.[nchw]|*.dimsA|*.lens|*patialDim|*.nbDims*|*.width|"
         "*.height", 2},
        {"anyroc_create_handle.device|anyroc_set_host_threads.threads", 0},
        {"miopenLoadSolution.size", SAVED[0].size},
        {"miopenRunSolution.nInputs", 3},
        {"hipMallocManaged.flags", hipMemAttachGlobal},
        {"*.flags|*.pad*|*.adj*|hip*evice*Id|hip*.device|*.ordinal|*.index|*.op_idx|*.solution_index|*.numOptions|"
         "*.sharedMem*|*.dynShared*", 0},
        {"*.*[sS]ize*|*.len|*pitch|hip*.count|*.sizeBytes", 256},
    };
    static const std::vector<std::pair<const char *, Word>> ENUMS = {
        {"rocblas_*.*_type", rocblas_datatype_f32_r}, {"*.dataType|*.reduceTensorCompType|*.cast_type", miopenFloat},
        {"*.bn_mode", miopenBNSpatial},               {"*.tensorLayout", miopenTensorNHWC},
        {"*.uplo", rocblas_fill_upper},               {"*.side", rocblas_side_left},
        {"rocblas_*.trans*", rocblas_operation_none}, {"*.fuseDirection", miopenVerticalFusion},
        {"miopenSet*Tensor*.id", miopenTensorBias},
        {"hip*.kind", hipMemcpyDefault},              {"hipDeviceGetAttribute.attr", hipDeviceAttributeWarpSize},
    };
    static const std::vector<std::pair<const char *, const char *>> VARIANTS = {
        {"anyroc_matmul*.[abcd]Desc|anyroc_matmul_prepared.weights", "logits"},
        {"anyroc_matmul*.biasDesc", "bias"},
        {"anyroc_create_handle.backend", "cpu"},
        {"anyroc_*.weights|*.wDesc|*.dwDesc|*.filterDesc", "filter"},
        {"*.bDesc|*.dbDesc|*.bias*Desc|*.bn*Desc|*.scaleDesc|*.saved*Desc|*.est*Desc|miopen*Reduc*.cDesc", "channels"},
        {"*CTC*.probsDesc|*CTC*.gradientsDesc", "logits"},
        {"rocblas_stop_*|rocblas_set_optimal_*", "querying"},
        {"hiprtcGet*.prog", "compiled"},
        {"hiprtcCreateProgram.src", KERNEL_SOURCE},
        {"hipModuleGetGlobal.name", "global"},
        {"hiprtcCompileProgram.options", "-DUNUSED"},
    };
    Recipe recipe;
    if (own.kind == Kind::Pointer) recipe.target = target_of(own);
    bool is_text = recipe.target == Target::Text || recipe.target == Target::Texts;
    if (own.kind == Kind::Object || is_text) recipe.variant = rule_for(own, VARIANTS, is_text ? "kernel" : "");
    if (own.type == "miopenFusionOpDescriptor_t") recipe.variant = own.name;
    if (own.path == "miopenSetOpArgsBatchNormForward.bnOp") recipe.variant = "bnFwdOp";
    if (own.path == "miopenSetOpArgsBatchNormBackward.bnOp") recipe.variant = "bnBwdOp";
    if (own.kind == Kind::Integer || recipe.target == Target::Integers) recipe.value = rule_for<Word>(own, INTEGERS, 1);
    if (own.kind == Kind::Enum) recipe.value = rule_for(own, ENUMS, own.values->front());
    if (own.kind == Kind::Real) recipe.value = bits_of(0.5);
    if (matches(own.path, RECURRENT)) {
        if (own.type == "miopenTensorDescriptor_t") recipe.variant = rule_for(own, RECURRENT_TENSORS, "");
        if (matches(own.type, "*miopenTensorDescriptor_t \\*")) recipe.target = Target::Special, recipe.variant = "step";
        recipe.value = rule_for(own, RECURRENT_VALUES, recipe.value);
    }
    if (own.type == "hipDataType") recipe.value = HIP_R_32F;
    if (own.type == "hipblasComputeType_t") recipe.value = HIPBLAS_COMPUTE_32F;
    // It is the one routine that takes no f32 arithmetic on f32.
    if (own.path == "rocblas_syrk_ex.execution_type") recipe.value = rocblas_datatype_f64_r;
    if (matches(own.path, OPERATORS)) {
        if (own.type == "miopenTensorDescriptor_t") recipe.variant = rule_for(own, OPERATOR_TENSORS, "");
        if (matches(own.path, OPERATOR_ARRAYS)) recipe.target = Target::Special;
        recipe.value = rule_for(own, OPERATOR_VALUES, recipe.value);
    }
    recipe.value = rule_for(own, MATMUL_VALUES, recipe.value);
    recipe.value = rule_for(own, RUNTIME_VALUES, recipe.value);
    if (matches(own.type, "hipGraph*_t|hipStream_t|const char \\*")) recipe.variant = rule_for(own, RUNTIME_VARIANTS, recipe.variant.c_str());
    return recipe;
}

// The memory that arguments point to. It is pinned, so it does for the host's side of a call and for the device's.
class Arena {
  public:
    static constexpr size_t SLOT = 2048, BYTES = 64 << 10, MEMBERS = 64, ELEMENTS = 8;
    // As a number of any type it is neither 0 nor 1, so no routine takes a short cut.
    static constexpr char FILLING = 0x3c;
    char *bytes;

    Arena() {
        if (hipHostMalloc((void **)&bytes, BYTES, 0) || hipHostMalloc((void **)&lists, sizeof(List) * BYTES / SLOT, 0))
            printf("%s\n", anyroc_last_error()), exit(1);
        for (size_t slot = 0; slot < BYTES / SLOT; slot++)
            for (size_t member = 0; member < MEMBERS; member++) lists[slot][member] = bytes + slot * SLOT + member % 4 * 512;
        reset();
    }

    void reset() { memset(bytes, FILLING, BYTES); }

    std::vector<Word> valid_arguments(const Export &function, const std::vector<Recipe> &recipes, Objects &objects) {
        std::vector<Word> arguments;
        size_t slot = 0;
        for (size_t at = 0; at < recipes.size(); at++) {
            const Parameter &own = function.parameters[at];
            if (own.kind == Kind::Object) arguments.push_back(objects.get(own.type, recipes[at].variant));
            else if (own.kind == Kind::Pointer) arguments.push_back(pointer(own, recipes[at], ++slot, objects));
            else arguments.push_back(own.type == "dim3" ? Word(1) << 32 | 1 : recipes[at].value);
        }
        return arguments;
    }

    static void set_element(const Parameter &own, Word array, size_t at, Word value) {
        if (own.type == "const int *") ((int *)array)[at] = (int)value;
        else ((Word *)array)[at] = value;
    }

    // Makes a call. If it is refused, `fault` says which promise that broke, if any.
    int call_checked(const Export &function, const std::vector<Word> &arguments, std::string &fault) {
        static char before[BYTES];
        memcpy(before, bytes, BYTES);
        // This leaves another function's message behind.
        function.name == "hipInit" ? (void)hipGetDevice(nullptr) : (void)hipInit(1);
        int status = call(function, arguments);
        std::string message = anyroc_last_error();
        if (!is_on_cpu() && function.name.find("Capture") == std::string::npos && hipDeviceSynchronize())
            fault = "left the device broken";
        // Later calls would be queued behind a host function, and write after they have returned.
        if (is_on_cpu() && !status && matches(function.name, "hipLaunchHostFunc*|hipStreamAddCallback*|hipGraphLaunch*"))
            wait_for_host_functions();
        is_changed = memcmp(before, bytes, BYTES);
        if (is_answer(function, status)) return 0;

        if (message.rfind(function.name.substr(0, function.name.rfind("_spt")) + ": ", 0)) fault = "gave " + std::to_string(status) + " and no message";
        else if (message.find("a bug in anyroc") != std::string::npos) fault = message;
        else if (is_changed && !matches(function.name, CLEAR_THEIR_RESULTS)) fault = "wrote, and then gave " + message;
        last_message = message;
        return status;
    }

    // About the last call.
    bool is_changed = false;
    std::string last_message;

  private:
    // Unlike the calls that synchronise, a free in the relaxed mode waits for the device and spoils no capture.
    static void wait_for_host_functions() {
        void *block = nullptr;
        hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
        (void)hipThreadExchangeStreamCaptureMode(&mode);
        (void)hipMalloc(&block, 1), (void)hipFree(block);
        (void)hipThreadExchangeStreamCaptureMode(&mode);
    }

    using List = char *[MEMBERS];
    List *lists;

    // As in HIP, these set a pointer to null, or write a log, when they fail. As in LAPACK, the last ones set `info`.
    static constexpr const char *CLEAR_THEIR_RESULTS =
        "hipMalloc*|hipHostMalloc|hipHostAlloc|hipMemAlloc*|hipExtMalloc*|hipGraphInstantiate|hipGraphInstantiateWithParams|hipStreamEndCapture*|"
        "hipblas?getrs*|hipblas?geqrf*|hipblas?gels*";

    // Some statuses are answers, and no failures.
    static bool is_answer(const Export &function, int status) {
        if (function.result == "rocblas_status")
            return !status || status == rocblas_status_size_unchanged || status == rocblas_status_size_increased;
        return !status || function.name.find("LastError") != std::string::npos;
    }

    Word pointer(const Parameter &own, const Recipe &recipe, size_t slot, Objects &objects) {
        char *place = bytes + slot * SLOT;
        if (recipe.variant == "step")
            return std::fill_n((Word *)place, MEMBERS, objects.get("miopenTensorDescriptor_t", "step")), (Word)place;
        switch (recipe.target) {
        case Target::Result:
        case Target::Operand: break;
        case Target::Members: return (Word)lists[slot];
        case Target::Integers:
            for (size_t at = 0; at < ELEMENTS; at++) set_element(own, (Word)place, at, recipe.value);
            break;
        case Target::Text: return (Word)recipe.variant.c_str();
        case Target::Texts:
            for (size_t at = 0; at < MEMBERS; at++) ((const char **)place)[at] = recipe.variant.c_str();
            break;
        case Target::Block: return objects.get("void *");
        case Target::Special:
            if (matches(own.path, RUNTIME_POINTERS)) return runtime_argument(own, place, objects);
            return (matches(own.path, OPERATORS) ? operator_array : special)(own, place, objects);
        }
        return (Word)place;
    }

    static Word special(const Parameter &own, char *place, Objects &objects) {
        alignas(4096) static char unpinned[4096];
        if (own.name == "fn" || own.name == "callback") return (Word) + [] {};
        if (own.name == "fork") return (Word) + [](void (*work)(void *), void *data, unsigned, unsigned) { work(data); };
        if (own.name == "image") return (Word)(is_on_cpu() ? place : Objects::code().data());
        if (own.name == "extra") return 0;
        if (own.type == "const anyroc_attention_options_t *")
            return (Word) new (place) anyroc_attention_options_t{0.5, ANYROC_CAUSAL_TOP_LEFT, 0.25, 1, 2, nullptr, nullptr, 0};
        if (own.name == "deallocator") return (Word) + [](void *, void *block) { (void)hipFree(block); };
        if (own.name == "allocator") return (Word) + [](void *block, size_t bytes) { return hipMalloc(&block, bytes) ? nullptr : block; };
        if (own.name == "data") return (Word)memcpy(place, SAVED[0].bytes, SAVED[0].size);
        if (own.name == "tensors") {
            for (int at = 0; at < 3; at++)
                ((miopenTensorArgument_t *)place)[at] = {miopenTensorArgumentId_t(at + 1), nullptr, place + 512 * (at + 1)};
            return (Word)place;
        }
        if (own.name == "hostPtr") {
            if (own.path == "hipHostRegister.hostPtr") (void)hipHostUnregister(unpinned);
            else (void)hipHostRegister(unpinned, sizeof unpinned, 0);
            return (Word)unpinned;
        }
        *(Word *)place = own.name == "prog" ? objects.get("hiprtcProgram") : Word(hipStreamCaptureModeGlobal);
        return (Word)place;
    }
};

// Every export but the unswept and the one whose job is to abort, with its recipes.
inline const std::vector<std::pair<Export, std::vector<Recipe>>> &all_exports() {
    static const Interface interface;
    static const auto all = [] {
        std::vector<std::pair<Export, std::vector<Recipe>>> all;
        for (const Export &function : interface.exports) {
            if (function.name == "rocblas_abort" || matches(function.name, UNSWEPT)) continue;
            all.push_back({function, {}});
            for (const Parameter &own : function.parameters) all.back().second.push_back(recipe_for(own));
        }
        return all;
    }();
    return all;
}

// Keeps `objects` true to what a successful call has made or destroyed. It gives the type of what was made, and that.
inline std::pair<std::string, Word> track(const Export &function, const std::vector<Word> &arguments, Objects &objects) {
    if (matches(function.name, "*Destroy*|*destroy*|*Free*|*Unload|*_free") && !arguments.empty()) objects.forget(arguments[0]);
    // No object ends a capture on the thread's own stream.
    if (hipGraph_t graph; function.name == "hipStreamBeginCapture_spt" && !hipStreamEndCapture_spt(nullptr, &graph)) (void)hipGraphDestroy(graph);
    if (char *name; function.name == "hipblasLtGetArchName") memcpy(&name, (void *)arguments[0], sizeof name), free(name);
    if (!matches(function.name, "*Create*|*create*|miopenLoadSolution|hip*Malloc*|hipHostAlloc|*_alloc|*Instantiate*|*EndCapture*|hipModuleLoad*|"
                                "hipMemAlloc*|hipGraphClone|hipMemRetain*"))
        return {};
    for (size_t at = 0; at < arguments.size(); at++) {
        std::string type = function.parameters[at].type;
        if (function.parameters[at].kind != Kind::Pointer || !arguments[at]) continue;
        type.erase(type.size() - (type[type.size() - 2] == ' ' ? 2 : 1));
        Word object;
        memcpy(&object, (void *)arguments[at], sizeof object);
        return {type, objects.own(type, object)};
    }
    return {};
}

#endif
