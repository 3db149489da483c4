// Every export with its parameters, read from the list that the build makes of the headers, and one way to call them all.
#ifndef EXPORTS_INTERFACE_H
#define EXPORTS_INTERFACE_H

#include <dlfcn.h>
#include <fnmatch.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <utility>
#include <vector>

// An argument's bits.
using Word = int64_t;

enum class Kind { Object, Pointer, Enum, Integer, Real };

struct Parameter {
    // "function.name", which is what rules match.
    std::string path, name, type;
    Kind kind;
    // The values of an enum, or of the enum that a pointer reaches.
    const std::vector<Word> *values;
    int bits;
    bool is_signed;
};

struct Export {
    std::string name, result;
    void *address;
    std::vector<Parameter> parameters;
};

// Shell patterns with | between them.
inline bool matches(const std::string &text, const std::string &patterns) {
    for (size_t start = 0, end; start < patterns.size(); start = end + 1) {
        end = std::min(patterns.find('|', start), patterns.size());
        if (!fnmatch(patterns.substr(start, end - start).c_str(), text.c_str(), 0)) return true;
    }
    return false;
}

inline Word bits_of(double value) {
    Word bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// Rules know a hipBLAS function by the name that rocBLAS would give it, such as rocblas_sgemm_batched.
inline std::string rule_name(const std::string &function) {
    if (!matches(function, "hipblas[A-Z]*") || matches(function, "hipblasLt*")) return function;
    std::string name = "rocblas";
    for (char letter : function.substr(7)) name += isupper(letter) ? std::string{'_', char(tolower(letter))} : std::string{letter};
    return name;
}

struct Interface {
    std::vector<Export> exports;
    std::map<std::string, std::vector<Word>> enums;

    Interface() {
        static const char *const LINES[] = {
#include "interface.inc"
        };
        char type[100], result[100], name[100];
        long long value;
        for (const char *line : LINES)
            if (sscanf(line, "enum %99s %*s = %lli", type, &value) == 2) enums[type].push_back(value);
        for (auto &listed : enums) std::sort(listed.second.begin(), listed.second.end());
        for (const char *line : LINES) {
            if (sscanf(line, "function %99s", result) != 1) continue;
            sscanf(strstr(line, "anyroc_"), "%99[^(]", name);
            add(name, result, strchr(line, '(') + 1);
        }
    }

  private:
    void add(const std::string &symbol, const char *result, const std::string &list) {
        std::string name = matches(symbol, "anyroc_hip*|anyroc_miopen*|anyroc_rocblas_*") ? symbol.substr(7) : symbol;
        Export function = {name, result, dlsym(RTLD_DEFAULT, symbol.c_str()), {}};
        if (!function.address) printf("%s is declared, but not exported\n", symbol.c_str()), exit(1);
        for (size_t start = 0, end; start < list.size(); start = end + 2) {
            end = list.find_first_of(",)", start);
            std::string text = list.substr(start, end - start);
            if (text == "void") break;
            if (text == "...") text = "size_t first_size";
            size_t cut = text.find_last_of(" *") + 1;
            std::string type = text.substr(0, cut - (text[cut - 1] == ' '));
            function.parameters.push_back(parameter(name, type, text.substr(cut)));
            // It fills two registers.
            if (type == "dim3") function.parameters.push_back(function.parameters.back());
        }
        exports.push_back(function);
    }

    Parameter parameter(const std::string &function, std::string type, const std::string &name) {
        if (type == "hipDeviceptr_t") type = "void *";
        if (type == "hipblasHandle_t") type = "rocblas_handle";
        if (type == "miopenAcceleratorQueue_t") type = "hipStream_t";
        auto listed = enums.find(type.substr(0, type.find(' ')));
        Parameter own = {rule_name(function) + "." + name, name, type, Kind::Integer, nullptr, 32, true};
        if (listed != enums.end()) own.values = &listed->second;

        if (type == "struct rocblas_device_malloc_base *") own.kind = Kind::Object;
        else if (type.back() == '*' || matches(type, "hipHostFn_t|hipStreamCallback_t|miopen*llocatorFunction|anyroc_fork_t")) own.kind = Kind::Pointer;
        else if (own.values) own.kind = Kind::Enum;
        else if (matches(type, "double|float")) own.kind = Kind::Real;
        else if (matches(type, "int64_t|long|rocblas_stride|hipblasStride")) own.bits = 64;
        else if (matches(type, "size_t|uint64_t|unsigned long long|dim3")) own.bits = 64, own.is_signed = false;
        else if (matches(type, "unsigned*|uint32_t|_Bool")) own.is_signed = false;
        else if (!matches(type, "int|int32_t|rocblas_int|hipDevice_t")) own.kind = Kind::Object;
        return own;
    }
};

constexpr size_t MAX_WORDS = 40, MAX_REALS = 8;

template <size_t... W, size_t... R>
int call_with(void *address, const Word *words, const double *reals, std::index_sequence<W...>, std::index_sequence<R...>) {
    return reinterpret_cast<int (*)(decltype(void(W), Word())..., decltype(void(R), 0.0)...)>(address)(words[W]..., reals[R]...);
}

// On x86-64 and AArch64 Linux, integers and pointers each take the next register or 8 bytes of stack, doubles have
// registers of their own, and a function ignores arguments beyond its own. So one prototype fits every export.
inline int call(const Export &function, const std::vector<Word> &arguments) {
    Word words[MAX_WORDS] = {}, *word = words;
    double reals[MAX_REALS] = {}, *real = reals;
    for (size_t at = 0; at < arguments.size(); at++) {
        if (function.parameters[at].kind == Kind::Real) memcpy(real++, &arguments[at], sizeof *real);
        else *word++ = arguments[at];
    }
    int status = call_with(function.address, words, reals, std::make_index_sequence<MAX_WORDS>(),
                           std::make_index_sequence<MAX_REALS>());
    return function.result == "const" || function.result == "void" || function.result == "_Bool" || function.result == "int" ||
                   function.result == "rocblas_pointer_mode"
               ? 0
               : status;
}

#endif
