// The double's modules and launches.

#include <map>

#include "double.h"

using namespace hip_double;

struct ihipModule_t {
    int device;
};

struct ihipModuleSymbol_t {
    std::string name;
    int device;
};

namespace {

struct Configuration {
    dim3 grid, block;
    size_t shared_bytes;
    hipStream_t stream;
};

thread_local Configuration pushed;

// The kernels that libraries have built in, by the address of their host stubs.
std::map<const void*, const char*>& registered() {
    static auto& names = *new std::map<const void*, const char*>;
    return names;
}

hipError_t launch(const ihipModuleSymbol_t& function, const Configuration& shape, bool timed = false) {
    size_t threads = (size_t)shape.block.x * shape.block.y * shape.block.z;
    if (function.device != current_device()) return answer(hipErrorInvalidDevice);
    if (!threads || threads > 1024 || !shape.grid.x || !shape.grid.y || !shape.grid.z || shape.shared_bytes > 64 << 10) {
        return answer(hipErrorInvalidConfiguration);
    }
    return queue(function.name, shape.stream, WORK(Kernel, kernel.func, (void*)&function), timed);
}

}  // namespace

hipError_t hipModuleLoadData(hipModule_t* module, const void*) { return *module = new ihipModule_t{current_device()}, outside_capture("hipModuleLoad"); }
hipError_t hipModuleLoad(hipModule_t* module, const char*) { return hipModuleLoadData(module, nullptr); }
hipError_t hipModuleUnload(hipModule_t module) { return delete module, hipSuccess; }
hipError_t hipModuleGetGlobal(hipDeviceptr_t*, size_t*, hipModule_t, const char*) { return answer(hipErrorNotFound); }
hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t) { return *value = attribute == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0, hipSuccess; }
hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t, int, size_t) { return *blocks = 2, hipSuccess; }

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
    return *function = new ihipModuleSymbol_t{name, module->device}, hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream, void**, void**) {
    return launch(*function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream});
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                                            unsigned block_y, unsigned block_z, unsigned shared_bytes, hipStream_t stream, void**) {
    return launch(*function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream});
}

hipError_t hipLaunchKernel(const void* stub, dim3 grid, dim3 block, void**, size_t shared_bytes, hipStream_t stream) {
    return launch({registered().at(stub), current_device()}, {grid, block, shared_bytes, stream});
}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream) {
    return pushed = {grid, block, shared_bytes, stream}, hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, hipStream_t* stream) {
    return *grid = pushed.grid, *block = pushed.block, *shared_bytes = pushed.shared_bytes, *stream = pushed.stream, hipSuccess;
}

// The headers declare these only to HIP's own compiler.
extern "C" {

hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t total_x, uint32_t total_y, uint32_t total_z, uint32_t block_x, uint32_t block_y,
                                    uint32_t block_z, size_t shared_bytes, hipStream_t stream, void**, void**, hipEvent_t start, hipEvent_t stop, uint32_t) {
    hipError_t status = start ? hipEventRecord(start, stream) : hipSuccess;
    if (!status) status = launch(*function, {{total_x, total_y, total_z}, {block_x, block_y, block_z}, shared_bytes, stream}, stop);
    return !status && stop ? hipEventRecord(stop, stream) : status;
}

const void* __hipRegisterFatBinary(const void* binary) { return binary; }
void __hipUnregisterFatBinary(void*) {}
void __hipRegisterFunction(void*, const void* stub, char*, const char* name, unsigned, void*, void*, void*, void*, int*) { registered()[stub] = name; }
}
