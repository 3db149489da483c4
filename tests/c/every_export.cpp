// Calls every export with valid arguments, and then with each argument wrong in each way that its type allows.
//
// Whatever the library refuses must have a message that names the function, and leave all memory as it was. The tables
// here say what it need not refuse. A new export is covered as it is, unless it has an exception of its own.
//
// every_export [--kernels] [PATTERN]: on a GPU, the calls that are accepted run only with --kernels, since compiling
// every routine's kernel takes minutes.
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>

#include "exports/valid.h"

enum class Must { Refuse, RefuseOrIdle, Survive };

// These pointers may be null.
static const char *const OPTIONAL = RUNTIME_OPTIONAL RECURRENT_OPTIONAL MATMUL_OPTIONAL
    "miopenGet*NdDescriptor.[sc]*[me]|miopenGetNdPoolingDescriptor.*|miopenGetTensorDescriptor.d*|miopenPoolingBackward.[xy]|"
    "anyroc_attention_*.mask|anyroc_attention_forward.stats|anyroc_attention_backward.dMask|"
    "anyroc_set_host_threads.fork|anyroc_matmul*.c|anyroc_matmul*.bias|anyroc_convolution*.bias|anyroc_convolution*.z|"
    "anyroc_norm_*.weight|anyroc_norm_*.bias|"
    "anyroc_norm_forward.mean|anyroc_norm_forward.rstd|anyroc_norm_backward.d[wb]|"
    "miopenSetOpArgs*.alpha|miopenSetOpArgs*.beta|*BiasActivationForward.alpha?|"
    "*.userData|*.stridesA|*.resultRunning*|*.resultSave*|*.estimated*|*.saved*|miopen*Convolution*.work[sS]pace|"
    "*FusionPlan*.workspace|miopenReduceTensor.workspace|*.list_array|rocblas_trsm*.invA|rocblas_set_workspace.*|*.fitness|*Free*.*ptr|"
    "miopen*LayerNormBackward.d[wb]|miopen*NormForward.bias|miopen*NormForward.mean|miopen*NormForward.rstd|*Adam*.stateStep|"
    "*Adam*.gradScale|*Adam*.foundInf|*.paramOutFloat16|" OPERATOR_WORKSPACES "|"
    "hipPointerGetAttributes.ptr|hipMemGet*.[fpt]*|*.pId|*.pErrorNode|*.pLogBuffer|hipModuleLoadDataEx.option*|*.kernelParams|*.extra|"
    "rocblas_?getr[fi]*.ipiv|"
    "miopenCTCLoss.workSpace|miopenGetCTCLossDescriptor.[ab]*|"
    "anyroc_set_scratch_allocator.*|"
    "miopenSetAllocator.*|miopenSetFindOption*.buffer|*.numSolutions|miopenRunSolution.workspace|miopenSetOpArgsActivBackward.*|"
    "hiprtcCreateProgram.name|hiprtcCompileProgram.options|*PriorityRange.*|miopenGetVersion.*|hipModuleGetGlobal.[db]*";
// These are never looked at, or not for their size.
static const char *const UNUSED = RUNTIME_UNUSED RECURRENT_UNUSED MATMUL_UNUSED
    "miopen*Convolution*.work[sS]pace|*FusionPlan*.workspace|miopenReduceTensor.workspace|rocblas_trsm*.invA*|rocblas_set_workspace.addr|"
    "anyroc_set_scratch_allocator.*|"
    "miopenSetAllocator.*|miopenSetFindOption*.buffer|miopenRunSolution.workspace|miopenCTCLoss.workSpace|"
    "hipHostGetDevicePointer.*|hipMemGetAddressRange.*|hipPointerGetAttributes.*|miopenSetOpArgs*|miopenPoolingBackward.[xy]*|"
    OPERATOR_WORKSPACES;
// A handle only keeps these streams and events, which a framework may have made. It sets one before every call,
// and hipBLASLt takes it in the call itself.
static const char *const KEPT = "anyroc_create_handle.stream|hipblasLt*.stream|miopen*Stream.stream*|rocblas_set_stream.stream|rocblas_set_start_stop_events.s*";
// These integers may be negative.
static const char *const SIGNED = "miopen*.dim|hipblasLt*.ld|*.inc*|rocblas_*.stride*|*.value|*.priority|*.blank_label_id|*.solution_index|*.invA_size|hipMem[PA]*.device";
// rocBLAS's level 1 does nothing, or gives 0, when these are not positive.
static const char *const EMPTY_IF_NEGATIVE = "rocblas_*.n|rocblas_*.batch_count";
// These return no status.
static bool only_answers(const Export &function) { return !matches(function.result, "*tatus*|hipError_t|hiprtcResult"); }

// The emulator's driver has only what the libraries need.
static bool has_graph_nodes() {
    static hipGraph_t graph;
    static const bool has = !hipGraphCreate(&graph, 0) && !hipGraphDestroy(graph);
    return has;
}

class Sweep {
  public:
    int calls = 0, refusals = 0, failures = 0;

    void visit(const Export &visited, const std::vector<Recipe> &its_recipes) {
        function = &visited, recipes = &its_recipes;
        if (int status = attempt("valid arguments", Must::Survive, [](auto &, auto &) {})) {
            if (what_is_missing()) printf("skipped: a valid call of %s, which needs %s\n", visited.name.c_str(), what_is_missing());
            else fail("valid arguments", "gave " + std::to_string(status) + " " + arena.last_message);
        }
        has_operands = has_members = false;
        for (size_t at = 0; at < recipes->size(); at++) {
            has_operands |= is_operand(at);
            has_members |= its_recipes[at].target == Target::Members;
        }
        for (size_t at = 0; at < recipes->size(); at++) {
            switch (visited.parameters[at].kind) {
            case Kind::Object: wrong_objects(at); break;
            case Kind::Pointer: wrong_pointers(at); break;
            case Kind::Enum: wrong_enums(at); break;
            case Kind::Integer: wrong_integers(at); break;
            case Kind::Real:
                for (double value : {double(NAN), double(INFINITY), -1.0}) give(at, "not a usual number", Must::Survive, bits_of(value));
            }
        }
    }

    bool scalars_on_device = false;

  private:
    using Change = std::function<void(std::vector<Word> &, Objects &)>;
    Arena arena;
    Objects strangers{arena.bytes};
    const Export *function = nullptr;
    const std::vector<Recipe> *recipes = nullptr;
    bool has_operands = false, has_members = false;

    const char *what_is_missing() const {
        if (matches(function->name, "hipLaunch*Kernel*|hipExtLaunchKernel|hip*Symbol*|hipOccupancy*|hipFuncGetAttributes|hipFuncSet*"))
            return "a program that hipcc built";
        if (matches(function->name, "hipIpc*|hipProfiler*")) return "what no back end has";
        if (function->name == "hipDeviceGetByPCIBusId") return "a device's address";
        if (function->name == "hipCtxPopCurrent") return "a push";
        if (!has_graph_nodes() && matches(function->name, "hipGraph*|*Graph*|*Pool*|*Dependencies|*Limit|hipMem[CRUM]*|hipMemAddress*|hipMem?etA[cl]*"))
            return "a driver that has it";
        if (function->name == "hipModuleLoad") return "a file";
        if (matches(function->name, "hipDevice*ablePeerAccess|hipDeviceGetP2PAttribute")) return "a peer";
        if (arena.last_message.find("Desc is not compiled") != std::string::npos && !is_on_cpu()) return "--kernels";
        return is_on_cpu() && matches(function->name, "hip*Module*|hipFunc*|hipGraph*Kernel*|hiprtcCompile*|hiprtcGet[LC]*") ? "a GPU" : nullptr;
    }

    bool is_operand(size_t at) const {
        return (*recipes)[at].target == Target::Operand && !matches(function->parameters[at].path, UNUSED);
    }

    void fail(const std::string &how, const std::string &fault) {
        if (failures++ < 300) printf("%s with %s %s\n", function->name.c_str(), how.c_str(), fault.c_str());
    }

    int attempt(const std::string &how, Must must, const Change &change) {
        Objects objects(arena.bytes);
        arena.reset();
        std::vector<Word> arguments = arena.valid_arguments(*function, *recipes, objects);
        if (scalars_on_device) rocblas_set_pointer_mode((rocblas_handle)arguments[0], rocblas_pointer_mode_device);
        change(arguments, objects);
        if (getenv("ANYROC_TEST_VERBOSE")) printf("%s with %s\n", function->name.c_str(), how.c_str());

        std::string fault;
        int status = arena.call_checked(*function, arguments, fault);
        if (!status) track(*function, arguments, objects);
        // It got past every check, to the solvers that were left out.
        if (status && arena.last_message.find("ANYROC_SKIP_SOLVERS") != std::string::npos) status = 0;
        calls++, refusals += status != 0;
        if (!status && fault.empty() && !only_answers(*function)) {
            if (must == Must::Refuse) fault = "was accepted";
            if (must == Must::RefuseOrIdle && arena.is_changed && !gives_results()) fault = "was accepted, and wrote";
        }
        if (!fault.empty()) fail(how, fault);
        return status;
    }

    bool gives_results() const {
        for (const Parameter &own : function->parameters)
            if (own.name.rfind("result", 0) == 0) return true;
        return false;
    }

    void give(size_t at, const std::string &how, Must must, const std::function<Word(Objects &)> &value) {
        attempt(function->parameters[at].name + " " + how, must, [&](auto &arguments, auto &objects) { arguments[at] = value(objects); });
    }

    void give(size_t at, const std::string &how, Must must, Word value) {
        give(at, how, must, [=](Objects &) { return value; });
    }

    void wrong_objects(size_t at) {
        const Parameter &own = function->parameters[at];
        bool may_be_null = matches(own.path, "*tream|*.streamID|hipCtxSetCurrent.ctx|hipExt*Event|hipExt*.hStream|hipStreamCopyAttributes.*|miopenFindSolutions.options|rocblas_set_start_stop_events.s*|rocblas_device_malloc_free.ptr") &&
                           !matches(function->name, "hipStreamDestroy|hipStream*nCapture|hipStreamEndCapture");
        may_be_null |= own.path == "miopenSetRNNDescriptor_V2.dropoutDesc";
        give(at, "null", may_be_null ? Must::Survive : Must::Refuse, Word(0));
        if (is_vendors(own.type) || matches(own.path, KEPT)) return;
        for (Word garbage : {Word(8), Word(-1), Word(0xdeadbeef), Word(arena.bytes)}) give(at, "garbage", Must::Refuse, garbage);
        // For a function that destroys it, this is the second time.
        if (!matches(own.type, "miopenSoftmaxDescriptor_t|miopenMhaDescriptor_t"))  // MIOpen has no call that destroys one.
            give(at, "destroyed", Must::Refuse, [&](Objects &) { return Objects(arena.bytes).get(own.type); });
        for (auto &other : Objects::releasers())
            if (other.first != own.type && strangers.get(other.first))
                give(at, "a " + other.first, Must::Refuse, strangers.get(other.first));
        if (own.type == "miopenTensorDescriptor_t") wrong_tensors(at);
    }

    void wrong_tensors(size_t at) {
        auto tensor = [&](const char *how, Must must, miopenDataType_t type, std::vector<size_t> lens, std::vector<size_t> strides) {
            give(at, how, must, [&](Objects &objects) { return objects.tensor(type, lens, strides); });
        };
        Must in_work = has_operands && !matches(function->parameters[at].path, UNUSED) ? Must::Refuse : Must::Survive;
        bool is_written = false;
        for (size_t other = 0; other < recipes->size(); other++) {
            const Parameter &data = function->parameters[other];
            // Adam's inputs are declared as writable.
            if (matches(data.path, "*Adam*.*In")) continue;
            is_written |= data.type == "void *" && !strcasecmp((data.name + "Desc").c_str(), function->parameters[at].name.c_str());
        }
        is_written &= !matches(function->parameters[at].path, RECURRENT_UNUSED);
        const std::string &variant = (*recipes)[at].variant;
        std::vector<size_t> lens = {variant == "channels" ? 1u : 2u, 2, variant.empty() ? 2u : 1u, variant.empty() ? 2u : 1u};
        tensor("never set", in_work, miopenFloat, {}, {});
        tensor("huge", in_work, miopenFloat, {1 << 20, 2, 1 << 15, 1 << 15}, {});
        tensor("huge in its strides", in_work, miopenFloat, lens, {size_t(1) << 50, size_t(1) << 40, 2, 1});
        tensor("overlapping", is_written ? Must::Refuse : Must::Survive, miopenFloat, lens, {0, 0, 0, 0});
        for (size_t rank : {1, 2, 3, 5, 8}) tensor("of another rank", Must::Survive, miopenFloat, std::vector<size_t>(rank, 1), {});
        for (auto type : {miopenInt8, miopenInt64, miopenHalf}) tensor("of another type", Must::Survive, type, lens, {});
    }

    void wrong_pointers(size_t at) {
        const Parameter &own = function->parameters[at];
        Target target = (*recipes)[at].target;
        give(at, "null", matches(own.path, OPTIONAL) ? Must::Survive : Must::Refuse, Word(0));
        if (is_operand(at) || target == Target::Members) {
            // The block has one byte, and so has foundInf.
            Must must = matches(own.path, UNUSED) || own.name == "foundInf" ? Must::Survive : Must::Refuse;
            give(at, "in too small a block", must, [](Objects &objects) { return objects.get("void *", "tiny"); });
        }
        if (target == Target::Operand || target == Target::Result)
            if (!matches(function->name, "*Create*|*create*"))
                attempt(own.name + " misaligned", Must::Survive, [&](auto &arguments, auto &) { arguments[at]++; });
        if (target == Target::Block) {
            give(at, "freed", Must::Refuse, [&](Objects &) { return Objects(arena.bytes).get("void *"); });
            give(at, "inside a block", Must::Refuse, [](Objects &objects) { return objects.get("void *") + 16; });
            give(at, "garbage", Must::Refuse, Word(0xdeadbeef));
        }
        if (target == Target::Integers)
            for (Word value : {Word(-1), Word(0), Word(INT32_MAX), Word(INT32_MIN)})
                attempt(own.name + " holding " + std::to_string(value), value < 0 ? Must::Refuse : Must::Survive, [&](auto &arguments, auto &) {
                    for (size_t element = 0; element < Arena::ELEMENTS; element++) Arena::set_element(own, arguments[at], element, value);
                });
    }

    void wrong_enums(size_t at) {
        const Parameter &own = function->parameters[at];
        for (Word value : {Word(-1), Word(54321), Word(INT32_MAX), Word(INT32_MIN)}) give(at, std::to_string(value), Must::Refuse, value);
        if (own.values->size() < 20)
            for (Word value : *own.values) give(at, std::to_string(value), Must::Survive, value);
    }

    void wrong_integers(size_t at) {
        const Parameter &own = function->parameters[at];
        Word most = own.bits == 64 ? INT64_MAX : INT32_MAX;
        Must negative = !own.is_signed || matches(own.path, SIGNED) ? Must::Survive
                        : matches(own.path, EMPTY_IF_NEGATIVE)      ? Must::RefuseOrIdle
                                                                    : Must::Refuse;
        bool is_extent = matches(own.path, "rocblas_*.[mn]|*.nrhs|rocblas_*.ld*|*.inc*|rocblas_*.stride_[abcxyd]|*.batch_count|*.rows|*.cols|"
                                           "hipMem[cs]*.sizeBytes|hipMem*.count|hipMem*pitch|hipMem*.width|hipMem*.height");
        give(at, "0", Must::Survive, Word(0));
        give(at, "-1", negative, Word(-1));
        // The library cannot see how large a list's members are, or how much room the host has for results and texts.
        bool is_trusted = (has_members && own.name != "batch_count") || matches(own.path, "hiprtc*.num*|*_rot*g_*");
        if (is_trusted && (own.bits == 32 || !has_members)) return;
        if (matches(own.path, RECURRENT_COUNTS) || matches(own.path, RUNTIME_COUNTS)) return;
        // The largest grid is valid, and slow.
        if (own.name == "gridDimX" || own.name == "globalWorkSizeX") return;
        give(at, "as small as can be", negative, -most - 1);
        give(at, "as large as can be", is_extent && (has_operands || has_members) ? Must::Refuse : Must::Survive, most);
    }
};

// The library reads its settings at the first call, so a child asks which back end it will be.
static void leave_out_gpu_solvers() {
    int status = 0;
    if (!fork()) _exit(!is_on_cpu());
    if (wait(&status) < 0 || !status) return;
    setenv("ANYROC_SKIP_SOLVERS", "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z", 1);
    printf("skipped: the kernels of the calls that are accepted, which `every_export --kernels` runs\n");
}

int main(int count, char **words) {
    bool runs_kernels = count > 1 && !strcmp(words[1], "--kernels");
    const char *only = count > 1 + runs_kernels ? words[1 + runs_kernels] : "*";
    if (!runs_kernels) leave_out_gpu_solvers();
    setvbuf(stdout, nullptr, _IOLBF, 0);
    Sweep sweep;
    int exports = 0;
    for (auto &[function, recipes] : all_exports()) {
        if (!matches(function.name, only)) continue;
        exports++;
        sweep.scalars_on_device = false;
        if (!matches(rule_name(function.name), "rocblas_?rotm_*batched*")) sweep.visit(function, recipes);
        sweep.scalars_on_device = true;
        // The two dialects share what follows their enums, so one pointer mode is enough for hipBLAS.
        bool is_routine = recipes.size() > 4 && function.parameters[0].type == "rocblas_handle";
        if (is_routine && matches(function.name, "rocblas_*|hipblas?rotm[BS]*")) sweep.visit(function, recipes);
    }
    printf("%d of %d calls of %d exports failed on %s; %d were refused\n", sweep.failures, sweep.calls, exports,
           anyroc_backend(), sweep.refusals);
    return sweep.failures || !exports;
}
