// NVRTC's functions over the host's C++ compiler. The "machine code" is a shared library, after its length.

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <filesystem>
#include <fstream>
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

}  // namespace

extern "C" {

int nvrtcVersion(int* major, int* minor) {
    // No real version, so that the kernel cache keeps this code apart.
    fs::path folder = own_path().parent_path();
    *major = 0;
    *minor = (int)(std::hash<std::string>()(read_file(folder / "device.h") + read_file(folder / "hopper.h") + FLAGS) >> 33);
    return 0;
}

int nvrtcCreateProgram(Program** program, const char* source, const char*, int, const char**, const char**) {
    *program = new Program{source, "", ""};
    return 0;
}

int nvrtcDestroyProgram(Program** program) {
    delete *program;
    return 0;
}

int nvrtcCompileProgram(Program* program, int count, const char** options) {
    std::string folder_name = fs::temp_directory_path() / "emulator-XXXXXX";
    fs::path folder = mkdtemp(folder_name.data());
    std::ofstream(folder / "kernel.cpp") << program->source
        << "extern \"C\" void run_thread(const void* params) { ENTRY(*(const Params*)params); }\n";

    if (const char* kept = getenv("EMULATOR_SOURCES")) {
        std::ofstream(fs::path(kept) / (std::to_string(std::hash<std::string>()(program->source)) + ".hip")) << program->source;
    }

    std::string command = "g++ -include" + quoted(own_path().parent_path() / "device.h") + quoted(folder / "kernel.cpp");
    for (int i = 0; i < count; i++) command += strncmp(options[i], "-D", 2) ? "" : quoted(options[i]);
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
