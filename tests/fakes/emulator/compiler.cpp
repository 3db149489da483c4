// NVRTC's functions over the host's C++ compiler. The "machine code" is a shared library, after its length.

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <regex>
#include <sstream>
#include <string>

#include "emulator.h"

namespace {

namespace fs = std::filesystem;

constexpr int COMPILATION_FAILED = 6;

// A misaligned vector access, which a GPU would refuse, stops the program.
constexpr const char* FLAGS = "-std=c++17 -O1 -w -shared -fPIC -pipe -fwrapv -fno-strict-aliasing -nostdlib -lm -lc -lgcc"
                              " -fno-gnu-unique -fsanitize=alignment -fsanitize-undefined-trap-on-error";

struct Program {
    std::string source, log, code;
    // The texts by their names, and the symbols by their expressions.
    std::map<std::string, std::string> headers, symbols;

    bool is_anyrocs() const { return headers.count("tile/common.h"); }
};

std::string read_file(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

// This library, beside which the build puts the headers that kernels need.
fs::path own_path() {
    Dl_info info;
    dladdr((void*)&own_path, &info);
    return fs::canonical(info.dli_fname);
}

std::string quoted(const fs::path& path) { return " '" + path.string() + "'"; }

// What follows a source, to tell the driver of its kernels.
std::string entries(const Program& program) {
    if (program.is_anyrocs()) {
        return "static void run(const void* params) { ENTRY(*(const Params*)params); }\n"
               "extern \"C\" const emulator::Entry only_entry = {run, 1, {{0, sizeof(Params)}}};\n";
    }
    auto kernels = program.symbols;
    std::regex plain(R"(extern "C" __global__ void (__launch_bounds__\S* )?(\w+))");
    for (std::sregex_iterator at(program.source.begin(), program.source.end(), plain), end; at != end; ++at) kernels[(*at)[2]] = (*at)[2];
    std::string text;
    for (auto& [expression, symbol] : kernels) {
        if (expression[0] != '&') text += "extern \"C\" const emulator::Entry entry_of_" + symbol + " = emulator::Own<" + expression + ">::entry();\n";
    }
    return text;
}

}  // namespace

extern "C" {

int nvrtcVersion(int* major, int* minor) {
    // No real version, so that the kernel cache keeps this code apart.
    fs::path folder = own_path().parent_path();
    *major = 0;
    *minor = (int)(std::hash<std::string>()(read_file(folder / "device.h") + read_file(folder / "hopper.h") + read_file(folder / "mma.h") + read_file(folder / "swizzled.h") + read_file(folder / "emulator.h") + FLAGS) >> 33);
    return 0;
}

int nvrtcCreateProgram(Program** program, const char* source, const char*, int count, const char** headers, const char** names) {
    *program = new Program{source, "", "", {}, {}};
    while (count--) (*program)->headers[names[count]] = headers[count];
    return 0;
}

// An address is taken to be that of a variable outside any namespace.
int nvrtcAddNameExpression(Program* program, const char* expression) {
    std::string symbol = expression[0] == '&' ? expression + 1 : "lowered_" + std::to_string(program->symbols.size());
    return program->symbols[expression] = symbol, 0;
}

int nvrtcGetLoweredName(Program* program, const char* expression, const char** symbol) { return *symbol = program->symbols.at(expression).c_str(), 0; }

int nvrtcDestroyProgram(Program** program) {
    delete *program;
    return 0;
}

int nvrtcCompileProgram(Program* program, int count, const char** options) {
    std::string folder_name = fs::temp_directory_path() / "emulator-XXXXXX";
    fs::path folder = mkdtemp(folder_name.data());
    std::ofstream(folder / "kernel.cpp") << program->source << "\n" << entries(*program);
    for (auto& [name, text] : program->headers) {
        fs::create_directories((folder / name).parent_path());
        std::ofstream(folder / name) << text;
    }

    std::string command = "g++ -idirafter" + quoted(folder) + quoted(folder / "kernel.cpp");
    for (auto header : {"device.h", program->is_anyrocs() ? "emulator.h" : "program.h"}) command += " -include" + quoted(own_path().parent_path() / header);
    for (int i = 0; i < count; i++) {
        if (!strncmp(options[i], "-D", 2)) command += quoted(options[i]);
        if (!strncmp(options[i], "--pre-include=", 14)) command += " -include" + quoted(folder / (options[i] + 14));
    }
    command += quoted(own_path()) + " " + FLAGS + " -o" + quoted(folder / "kernel.so") + " 2>" + quoted(folder / "log");
    int status = system(command.c_str());

    std::string library = read_file(folder / "kernel.so");
    uint64_t length = library.size();
    program->code = std::string((const char*)&length, sizeof length) + library;
    program->log = read_file(folder / "log");
    fs::remove_all(folder);
    return status ? COMPILATION_FAILED : 0;
}

int nvrtcGetProgramLogSize(Program* program, size_t* bytes) { return *bytes = program->log.size() + 1, 0; }
int nvrtcGetProgramLog(Program* program, char* log) { return strcpy(log, program->log.c_str()), 0; }
int nvrtcGetCUBINSize(Program* program, size_t* bytes) { return *bytes = program->code.size(), 0; }
int nvrtcGetCUBIN(Program* program, char* code) { return program->code.copy(code, program->code.size()), 0; }
}
