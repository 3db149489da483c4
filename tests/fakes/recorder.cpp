// GPUs that only take note of what they are asked to compile: one for each of the targets in RECORDER_TARGETS.
//
// This library stands for both vendors' drivers and compilers. It is linked to the emulated GPU and to the real HIP
// runtime, where the loader finds every function that is not here. Each source goes to a file in RECORDER_FOLDER, after
// a line with its options. Each header follows it, after a form feed and a line with its path.

#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <stdlib.h>
#include <string.h>

#include <fstream>
#include <sstream>
#include <string>
#include <vector>

// Our header gives the types, and would give these functions our prefix.
#undef hipInit
#undef hipModuleLoadData
#undef hipModuleGetFunction
#undef hipFuncGetAttribute
#undef hipRuntimeGetVersion
#undef hipGetDeviceCount
#undef hipGetDevice
#undef hipSetDevice
#undef hipGetDevicePropertiesR0600

namespace {

// The rest of each target's name, for those that begin with `prefix`.
std::vector<std::string> targets(const std::string& prefix) {
    std::istringstream text(getenv("RECORDER_TARGETS"));
    std::vector<std::string> found;
    for (std::string name; text >> name;) {
        if (name.rfind(prefix, 0) == 0) found.push_back(name.substr(prefix.size()));
    }
    return found;
}

thread_local int amd_device;

}  // namespace

extern "C" {

#define COMPILER(prefix, code)                                                                                        \
    int prefix##Version(int*, int*) { return 0; }                                                                     \
    int prefix##CreateProgram(std::string** program, const char* source, const char*, int count, const char** texts,  \
                              const char** paths) {                                                                   \
        *program = new std::string(source);                                                                           \
        for (int i = 0; i < count; i++) **program += std::string("\f") + paths[i] + "\n" + texts[i];                  \
        return 0;                                                                                                     \
    }                                                                                                                 \
    int prefix##DestroyProgram(std::string** program) { return delete *program, 0; }                                  \
    int prefix##CompileProgram(std::string* program, int count, const char** options) { return record(*program, count, options); } \
    int prefix##AddNameExpression() { return 0; }                                                                     \
    int prefix##GetLoweredName() { return 0; }                                                                        \
    int prefix##GetProgramLogSize(std::string*, size_t* bytes) { return *bytes = 0, 0; }                              \
    int prefix##GetProgramLog() { return 0; }                                                                         \
    int prefix##Get##code##Size(std::string*, size_t* bytes) { return *bytes = 0, 0; }                                \
    int prefix##Get##code() { return 0; }

static int record(const std::string& source, int count, const char** options) {
    std::string text;
    for (int i = 0; i < count; i++) text += options[i] + std::string(i + 1 < count ? " " : "\n");
    text += source;
    std::ofstream file(std::string(getenv("RECORDER_FOLDER")) + "/" + std::to_string(std::hash<std::string>()(text)));
    return !(file << text << std::flush);
}

COMPILER(nvrtc, CUBIN)
COMPILER(hiprtc, Code)

int cuModuleLoadData() { return 0; }
int cuModuleGetFunction() { return 0; }
int cuFuncSetAttribute() { return 0; }
int cuDeviceGetCount(int* count) { return *count = targets("sm_").size(), 0; }

int cuDeviceGetAttribute(int* value, int attribute, int device) {
    enum { MAJOR = 75, MINOR = 76, SHARED_PER_PROCESSOR = 81, MAX_SHARED_PER_BLOCK = 97 };
    int capability = stoi(targets("sm_").at(device));
    int shared_bytes = (capability >= 90 ? 227 : capability == 80 ? 163 : 99) << 10;
    switch (attribute) {
        case MAJOR: return *value = capability / 10, 0;
        case MINOR: return *value = capability % 10, 0;
        case SHARED_PER_PROCESSOR: return *value = shared_bytes + 1024, 0;
        case MAX_SHARED_PER_BLOCK: return *value = shared_bytes, 0;
        default: return ((decltype(&cuDeviceGetAttribute))dlsym(RTLD_NEXT, __func__))(value, attribute, device);
    }
}

int hipInit() { return 0; }
int hipModuleLoadData() { return 0; }
int hipModuleGetFunction() { return 0; }
int hipFuncGetAttribute(int* value, hipFunction_attribute, hipFunction_t) { return *value = 0, 0; }
int hipRuntimeGetVersion(int* version) { return *version = HIP_VERSION, 0; }
int hipGetDeviceCount(int* count) { return *count = targets("gfx").size(), 0; }
int hipGetDevice(int* device) { return *device = amd_device, 0; }
int hipSetDevice(int device) { return amd_device = device, 0; }

int hipGetDevicePropertiesR0600(hipDeviceProp_t* properties, int device) {
    std::string number = targets("gfx").at(device);
    hipDeviceProp_t& p = *properties = {};
    strcpy(p.gcnArchName, ("gfx" + number).c_str());
    p.major = stoi(number.substr(0, number.size() - 2));
    p.minor = number[number.size() - 2] - '0';
    p.warpSize = p.major == 9 ? 64 : 32;
    // Few CUs, as in the emulator, so that small problems reach the paths for large ones.
    p.multiProcessorCount = 3;
    p.l2CacheSize = 1 << 20;
    p.totalGlobalMem = 8ull << 30;
    p.maxThreadsPerBlock = 1024;
    p.maxThreadsPerMultiProcessor = 2048;
    p.sharedMemPerBlock = p.maxSharedMemoryPerMultiProcessor = 64 << 10;
    return 0;
}
}
