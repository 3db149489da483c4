// The CUDA driver over host memory. Work is done before its call returns.

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "emulator.h"

int emulator::setting(const char* name, int otherwise) {
    const char* value = getenv(name);
    return value ? atoi(value) : otherwise;
}

namespace {

enum Status { OK = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_IMAGE = 200, INVALID_CONTEXT = 201, INVALID_HANDLE = 400 };
enum Memory { PINNED = 1, DEVICE = 2, MANAGED };

constexpr size_t MEMORY_BYTES = 8ull << 30;

// A context is its device's ordinal plus one.
thread_local uintptr_t context;

struct Allocation {
    size_t bytes;
    Memory memory;
    int ordinal;
};

struct Stream {
    unsigned flags;
    int priority;
};

struct Event {
    bool timed;
    std::optional<std::chrono::steady_clock::time_point> recorded;
};

struct Function {
    void (*run_thread)(const void*);
    uintptr_t context;
    size_t allowed_shared_bytes;
};

struct CopySide {
    size_t x, y;
    unsigned memory;
    char *host, *device, *array;
    size_t pitch;
};

struct Copy2d {
    CopySide from, to;
    size_t width, height;
};

std::mutex allocations_lock;
std::map<char*, Allocation>& allocations = *new std::map<char*, Allocation>;

// Answers a call that needs a current context.
template <class Work> int in_context(Work work) { return context ? (work(), OK) : INVALID_CONTEXT; }

int allocate(char** address, size_t bytes, Memory memory) {
    if (bytes > MEMORY_BYTES || posix_memalign((void**)address, 256, bytes)) return OUT_OF_MEMORY;
    // NaN in every float type, so that a read before a write shows.
    memset(*address, 0xff, std::min<size_t>(bytes, 16 << 20));
    std::lock_guard lock(allocations_lock);
    return in_context([&] { allocations[*address] = {bytes, memory, (int)context - 1}; });
}

int release(char* address) {
    std::lock_guard lock(allocations_lock);
    return allocations.erase(address) ? in_context([&] { free(address); }) : INVALID_VALUE;
}

int shared_limit() { return emulator::setting("EMULATOR_CAPABILITY", 0) >= 90 ? 227 << 10 : 64 << 10; }

}  // namespace

extern "C" {

int cuInit(unsigned) { return OK; }
int cuGetErrorString(int, const char** text) { return *text = "the emulator refuses the call", OK; }
int cuDriverGetVersion(int* version) { return *version = 13000, OK; }
int cuDeviceGetCount(int* count) { return *count = 2, OK; }
int cuDeviceCanAccessPeer(int* can, int, int) { return *can = 1, OK; }
int cuDeviceGetName(char* name, int, int) { return strcpy(name, "Emulated GPU"), OK; }
int cuDeviceGetUuid_v2(char* uuid, int device) { return memset(uuid, device + 1, 16), OK; }
int cuDeviceTotalMem_v2(size_t* bytes, int) { return *bytes = MEMORY_BYTES, OK; }

int cuDeviceGetAttribute(int* value, int attribute, int) {
    int capability = emulator::setting("EMULATOR_CAPABILITY", 0);
    // Few processors, so that small problems reach the paths for large ones.
    const std::map<int, int> attributes = {
        {1, 1024}, {2, 1024}, {3, 1024}, {4, 64}, {5, INT32_MAX}, {6, 65535}, {7, 65535}, {8, 48 << 10},
        {10, emulator::setting("EMULATOR_WAVE", 32)}, {16, emulator::setting("EMULATOR_PROCESSORS", 3)},
        {38, 1 << 20}, {39, 2048}, {75, capability / 10},
        {76, capability % 10}, {81, shared_limit()}, {97, shared_limit()}};
    return *value = attributes.count(attribute) ? attributes.at(attribute) : 1, OK;
}

int cuDevicePrimaryCtxRetain(uintptr_t* primary, int device) { return *primary = device + 1, OK; }
int cuCtxGetCurrent(uintptr_t* current) { return *current = context, OK; }
int cuCtxSetCurrent(uintptr_t current) { return context = current, OK; }
int cuCtxGetDevice(int* device) { return in_context([&] { *device = context - 1; }); }
int cuCtxSynchronize() { return in_context([] {}); }
int cuCtxGetStreamPriorityRange(int* least, int* greatest) { return in_context([&] { *least = 0, *greatest = -5; }); }

int cuMemGetInfo_v2(size_t* free, size_t* total) { return in_context([&] { *free = *total = MEMORY_BYTES; }); }
int cuMemAlloc_v2(char** address, size_t bytes) { return allocate(address, bytes, DEVICE); }
int cuMemHostAlloc(char** address, size_t bytes, unsigned) { return allocate(address, bytes, PINNED); }
int cuMemAllocManaged(char** address, size_t bytes, unsigned) { return allocate(address, bytes, MANAGED); }
int cuMemFree_v2(char* address) { return release(address); }
int cuMemFreeHost(char* address) { return release(address); }
int cuMemPoolCreate(uintptr_t* pool, const void*) { return in_context([&] { *pool = context; }); }
int cuMemPoolSetAttribute(uintptr_t, int, void*) { return OK; }
int cuMemPoolTrimTo(uintptr_t, size_t) { return OK; }
int cuMemAllocFromPoolAsync(char** address, size_t bytes, uintptr_t, Stream*) { return allocate(address, bytes, DEVICE); }
int cuMemFreeAsync(char* address, Stream*) { return release(address); }

int cuPointerGetAttributes(unsigned count, const int* attributes, void** values, char* address) {
    std::lock_guard lock(allocations_lock);
    auto found = allocations.upper_bound(address);
    if (found == allocations.begin() || (--found, address >= found->first + found->second.bytes)) return OK;
    auto [bytes, memory, ordinal] = found->second;
    for (unsigned i = 0; i < count; i++) {
        if (attributes[i] == 2) *(int*)values[i] = std::min(memory, DEVICE);
        if (attributes[i] == 8) *(int*)values[i] = memory == MANAGED;
        if (attributes[i] == 9) *(int*)values[i] = ordinal;
        if (attributes[i] == 11) *(char**)values[i] = found->first;
        if (attributes[i] == 12) *(size_t*)values[i] = bytes;
    }
    return OK;
}

int cuMemcpyAsync(char* to, const char* from, size_t bytes, Stream*) { return in_context([&] { memmove(to, from, bytes); }); }
int cuMemsetD8Async(uint8_t* to, uint8_t value, size_t count, Stream*) { return in_context([&] { std::fill_n(to, count, value); }); }
int cuMemsetD16Async(uint16_t* to, uint16_t value, size_t count, Stream*) { return in_context([&] { std::fill_n(to, count, value); }); }
int cuMemsetD32Async(uint32_t* to, uint32_t value, size_t count, Stream*) { return in_context([&] { std::fill_n(to, count, value); }); }

int cuMemsetD2D8Async(char* to, size_t pitch, uint8_t value, size_t width, size_t height, Stream*) {
    return in_context([&] { while (height--) memset(to + height * pitch, value, width); });
}

int cuMemcpy2DAsync_v2(const Copy2d* copy, Stream*) {
    auto [from, to, width, height] = *copy;
    for (size_t row = 0; row < height; row++) memmove(to.device + row * to.pitch, from.device + row * from.pitch, width);
    return in_context([] {});
}

int cuStreamCreateWithPriority(Stream** stream, unsigned flags, int priority) {
    return in_context([&] { *stream = new Stream{flags, std::clamp(priority, -5, 0)}; });
}
int cuStreamDestroy_v2(Stream* stream) { return delete stream, OK; }
int cuStreamGetFlags(Stream* stream, unsigned* flags) { return *flags = stream->flags, OK; }
int cuStreamGetPriority(Stream* stream, int* priority) { return *priority = stream->priority, OK; }
int cuStreamSynchronize(Stream*) { return in_context([] {}); }
int cuStreamQuery(Stream*) { return in_context([] {}); }
int cuStreamIsCapturing(Stream*, int* status) { return *status = 0, OK; }
int cuStreamWaitEvent(Stream*, Event* event, unsigned) { return event ? OK : INVALID_HANDLE; }

int cuEventCreate(Event** event, unsigned flags) { return in_context([&] { *event = new Event{!(flags & 2), {}}; }); }
int cuEventDestroy_v2(Event* event) { return event ? (delete event, OK) : INVALID_HANDLE; }
int cuEventRecord(Event* event, Stream*) { return event ? (event->recorded = std::chrono::steady_clock::now(), OK) : INVALID_HANDLE; }
int cuEventSynchronize(Event* event) { return event ? OK : INVALID_HANDLE; }
int cuEventQuery(Event* event) { return event ? OK : INVALID_HANDLE; }

int cuEventElapsedTime(float* milliseconds, Event* start, Event* stop) {
    if (!start || !stop || !start->timed || !stop->timed || !start->recorded || !stop->recorded) return INVALID_HANDLE;
    return *milliseconds = std::chrono::duration<float, std::milli>(*stop->recorded - *start->recorded).count(), OK;
}

int cuModuleLoadData(void** module, const char* image) {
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

int cuModuleGetFunction(Function** function, void* module, const char* name) {
    if (!dlsym(module, name)) return INVALID_IMAGE;
    return in_context([&] { *function = new Function{(void (*)(const void*))dlsym(module, "run_thread"), context, 48 << 10}; });
}

int cuFuncSetAttribute(Function* function, int, int bytes) {
    return bytes > shared_limit() ? INVALID_VALUE : (function->allowed_shared_bytes = bytes, OK);
}

int cuLaunchKernel(Function* function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                   unsigned shared_bytes, Stream*, void** arguments, void**) {
    if (function->context != context) return INVALID_HANDLE;
    if (!blocks || threads > 1024 || shared_bytes > function->allowed_shared_bytes) return INVALID_VALUE;
    // A smaller grid than was asked for, as a grid limit would make it, shows that kernels loop over their work.
    emulator::run_grid(function->run_thread, arguments[0], std::min(blocks, 16u), threads, shared_bytes);
    return OK;
}
}
