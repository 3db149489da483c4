// The driver's modules and launches.

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <string>

#include "driver.h"

using namespace emulator;

thread_local Shape emulator::shape;

namespace {

struct Function {
    const Entry* entry;
    bool is_ours;
    uintptr_t context;
    size_t allowed_shared_bytes;
};

struct alignas(128) Packed {
    char bytes[4096];
};

}  // namespace

extern "C" {

int cuModuleLoadData(void** module, const char* image) {
    if (int status = outside_captures()) return status;
    if (runs_out()) return OUT_OF_MEMORY;
    // The loader knows a library by its name, so no name may come twice.
    static std::atomic<int> serial;
    std::string path = std::filesystem::temp_directory_path() / ("emulator-" + std::to_string(serial++) + "-XXXXXX");
    uint64_t length;
    memcpy(&length, image, sizeof length);
    int file = mkstemp(path.data());
    bool written = write(file, image + sizeof length, length) == (ssize_t)length;
    *module = written ? dlopen(path.c_str(), RTLD_NOW) : nullptr;
    close(file);
    unlink(path.c_str());
    return *module ? OK : INVALID_IMAGE;
}

int cuModuleUnload(void* module) { return dlclose(module), OK; }

int cuModuleGetFunction(Function** function, void* module, const char* name) {
    void* ours = dlsym(module, name) ? dlsym(module, "only_entry") : nullptr;
    auto entry = (const Entry*)(ours ? ours : dlsym(module, ("entry_of_" + std::string(name)).c_str()));
    return entry ? in_context([&] { *function = new Function{entry, ours != nullptr, context, 48 << 10}; }) : NOT_FOUND;
}

int cuModuleGetGlobal_v2(void** address, size_t* bytes, void* module, const char* name) {
    Dl_info info;
    ElfW(Sym)* symbol;
    *address = dlsym(module, name);
    return *address && dladdr1(*address, &info, (void**)&symbol, RTLD_DL_SYMENT) ? (*bytes = symbol->st_size, OK) : NOT_FOUND;
}

int cuFuncSetAttribute(Function* function, int, int bytes) {
    return bytes > shared_limit() ? INVALID_VALUE : (function->allowed_shared_bytes = bytes, OK);
}

int cuFuncGetAttribute(int* value, int attribute, Function*) { return *value = attribute == 0 ? 1024 : 0, OK; }
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Function*, int threads, size_t) { return *blocks = 2048 / threads, OK; }

int cuFuncGetParamInfo(Function* function, size_t index, size_t* offset, size_t* bytes) {
    if (index >= function->entry->count) return INVALID_VALUE;
    return *offset = function->entry->arguments[index].offset, *bytes = function->entry->arguments[index].bytes, OK;
}

struct LaunchAttribute {
    int id;
    uint64_t value[8];
};

struct LaunchConfig {
    Shape shape;
    unsigned shared_bytes;
    Stream* stream;
    const LaunchAttribute* attributes;
    unsigned attribute_count;
};

int cuLaunchKernelEx(const LaunchConfig* config, Function* function, void** arguments, void** extra) {
    const Entry& entry = *function->entry;
    auto [grid, block] = config->shape;
    unsigned blocks = grid.x * grid.y * grid.z, threads = block.x * block.y * block.z, shared_bytes = config->shared_bytes;
    bool is_cooperative = std::any_of(config->attributes, config->attributes + config->attribute_count, [](auto& one) { return one.id == 2 && one.value[0]; });
    if (function->context != context) return INVALID_HANDLE;
    if (!blocks || threads > 1024 || shared_bytes > function->allowed_shared_bytes || (extra && extra[4])) return INVALID_VALUE;
    if (is_cooperative && (int)blocks > (is_limited() ? 1 : sm_count())) return COOPERATIVE_LAUNCH_TOO_LARGE;
    // A smaller grid than was asked for, as a grid limit would make it, shows that our kernels loop over their work.
    if (function->is_ours && !is_cooperative) blocks = std::min(blocks, 16u);

    Packed packed;
    size_t end = 0;
    for (size_t at = 0; at < entry.count; at++) {
        auto [offset, bytes] = entry.arguments[at];
        memcpy(packed.bytes + offset, extra ? (char*)extra[1] + offset : arguments[at], bytes);
        end = offset + bytes;
    }
    if (extra && *(size_t*)extra[3] != end) return OUT_OF_RESOURCES;
    return queue(config->stream, [=, run = entry.run, own = config->shape] {
        shape = own;
        run_grid(run, &packed, blocks, threads, shared_bytes, is_cooperative);
    });
}

int cuLaunchKernel(Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                   unsigned block_z, unsigned shared_bytes, Stream* stream, void** arguments, void** extra) {
    LaunchConfig config = {{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}}, shared_bytes, stream, nullptr, 0};
    return cuLaunchKernelEx(&config, function, arguments, extra);
}

int cuLaunchCooperativeKernel(Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                              unsigned block_z, unsigned shared_bytes, Stream* stream, void** arguments) {
    LaunchAttribute cooperative = {2, {1}};
    LaunchConfig config = {{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}}, shared_bytes, stream, &cooperative, 1};
    return cuLaunchKernelEx(&config, function, arguments, nullptr);
}
}
