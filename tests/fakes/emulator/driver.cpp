// The CUDA driver over host memory. Work is done before its call returns, unless a capture takes it.
// With EMULATOR_LIMITED=1 it is a device without memory pools or concurrent access to managed memory, on which a
// process gets one SM.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "driver.h"
#include "tensor_map.h"

using namespace emulator;

int emulator::setting(const char* name, int otherwise) {
    const char* value = getenv(name);
    return value ? atoi(value) : otherwise;
}

extern "C" {
// If a test sets it, each allocation, pool, stream, event, module and graph instance asks it whether to fail.
bool (*emulator_memory_runs_out)();
}

bool emulator::runs_out() { return emulator_memory_runs_out && emulator_memory_runs_out(); }

namespace {

enum Memory { PINNED = 1, DEVICE = 2, MANAGED };

constexpr size_t MEMORY_BYTES = 8ull << 30;

struct Allocation {
    size_t bytes;
    Memory memory;
    int ordinal;
};

struct Event {
    bool timed;
    std::optional<std::chrono::steady_clock::time_point> recorded;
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

int allocate(char** address, size_t bytes, Memory memory) {
    if (runs_out() || (bytes > MEMORY_BYTES && memory != MANAGED) || posix_memalign((void**)address, 256, bytes)) return OUT_OF_MEMORY;
    // NaN in every float type, so that a read before a write shows.
    memset(*address, 0xff, std::min<size_t>(bytes, 16 << 20));
    std::lock_guard lock(allocations_lock);
    return in_context([&] { allocations[*address] = {bytes, memory, (int)context - 1}; });
}

int release(char* address) {
    std::lock_guard lock(allocations_lock);
    return allocations.erase(address) ? in_context([&] { free(address); }) : INVALID_VALUE;
}

// A stream or an event counts as this much memory, so that a lost one shows.
constexpr size_t OBJECT_BYTES = 64 << 10;
std::atomic<size_t> objects;

template <class Work> int create(Work work) { return runs_out() ? OUT_OF_MEMORY : in_context([&] { objects++, work(); }); }

size_t used_bytes() {
    std::lock_guard lock(allocations_lock);
    size_t bytes = objects * OBJECT_BYTES;
    for (auto& [address, allocation] : allocations) bytes += allocation.memory == PINNED ? 0 : allocation.bytes;
    return std::min(bytes, MEMORY_BYTES);
}

std::set<std::pair<uintptr_t, uintptr_t>> enabled_peers;

int release_now(char* address) {
    int status = outside_captures();
    return status ? status : release(address);
}

int allocate_now(char** address, size_t bytes, Memory memory) {
    int status = outside_captures();
    return status ? status : allocate(address, bytes, memory);
}

}  // namespace

extern "C" {

int cuInit(unsigned) { return OK; }
int cuGetErrorString(int, const char** text) { return *text = "the emulator refuses the call", OK; }
int cuDriverGetVersion(int* version) { return *version = 13000, OK; }
int cuDeviceGetCount(int* count) { return *count = 2, OK; }
int cuDeviceCanAccessPeer(int* can, int, int) { return *can = 1, OK; }
int cuDeviceGetName(char* name, int, int) { return strcpy(name, "Emulated H100"), OK; }
int cuDeviceGetUuid_v2(char* uuid, int device) { return memset(uuid, device + 1, 16), OK; }
int cuDeviceTotalMem_v2(size_t* bytes, int) { return *bytes = MEMORY_BYTES, OK; }

int cuDeviceGetAttribute(int* value, int attribute, int) {
    int capability = emulator::setting("EMULATOR_CAPABILITY", 0);
    // Few SMs, so that small problems reach the paths for large ones.
    const std::map<int, int> attributes = {
        {1, 1024}, {2, 1024}, {3, 1024}, {4, 64}, {5, INT32_MAX}, {6, 65535}, {7, 65535}, {8, 48 << 10},
        {10, emulator::setting("EMULATOR_WAVE", 32)}, {16, sm_count()},
        {38, 1 << 20}, {39, 2048}, {75, capability / 10},
        {76, capability % 10}, {81, shared_limit()}, {89, !is_limited()}, {97, shared_limit()}, {115, !is_limited()}, {120, 0}};
    return *value = attributes.count(attribute) ? attributes.at(attribute) : 1, OK;
}

int cuDevicePrimaryCtxRetain(uintptr_t* primary, int device) { return *primary = device + 1, OK; }
int cuCtxGetCurrent(uintptr_t* current) { return *current = context, OK; }
int cuCtxSetCurrent(uintptr_t current) { return context = current, OK; }
int cuCtxGetDevice(int* device) { return in_context([&] { *device = context - 1; }); }
int cuCtxSynchronize() { return wait_for_device(); }
int cuCtxEnablePeerAccess(uintptr_t peer, unsigned) { return enabled_peers.emplace(context, peer).second ? OK : PEER_ALREADY_ENABLED; }
int cuCtxDisablePeerAccess(uintptr_t peer) { return enabled_peers.erase({context, peer}) ? OK : PEER_NOT_ENABLED; }
int cuCtxGetStreamPriorityRange(int* least, int* greatest) { return in_context([&] { *least = 0, *greatest = -5; }); }

int cuMemGetInfo_v2(size_t* free, size_t* total) { return in_context([&] { *total = MEMORY_BYTES, *free = *total - used_bytes(); }); }
int cuMemAlloc_v2(char** address, size_t bytes) { return allocate_now(address, bytes, DEVICE); }
int cuMemHostAlloc(char** address, size_t bytes, unsigned) { return allocate_now(address, bytes, PINNED); }
int cuMemAllocManaged(char** address, size_t bytes, unsigned) { return allocate_now(address, bytes, MANAGED); }
int cuMemFree_v2(char* address) { return release_now(address); }
int cuMemFreeHost(char* address) { return release_now(address); }
int cuMemPoolCreate(uintptr_t* pool, const void*) { return is_limited() ? NOT_SUPPORTED : create([&] { *pool = context; }); }
int cuMemPoolSetAttribute(uintptr_t, int, void*) { return OK; }
int cuMemPoolTrimTo(uintptr_t, size_t) { return OK; }
int cuMemAllocFromPoolAsync(char** address, size_t bytes, uintptr_t, Stream*) { return allocate(address, bytes, DEVICE); }
int cuMemAllocAsync(char** address, size_t bytes, Stream*) { return is_limited() ? NOT_SUPPORTED : allocate(address, bytes, DEVICE); }
// A graph keeps what it allocates for as long as it lives.
int cuMemFreeAsync(char* address, Stream* stream) {
    return is_capturing(stream) ? queue(stream, [kept = std::shared_ptr<char>(address, release)] {}) : release(address);
}
int cuMemHostGetDevicePointer_v2(char** mapped, char* address, unsigned) { return *mapped = address, OK; }
int cuMemPrefetchAsync(char*, size_t, int, Stream* stream) { return wait_for(stream); }
int cuMemAdvise(char*, size_t, int advice, int) { return advice <= 6 ? OK : INVALID_VALUE; }

int cuMemHostRegister_v2(char* address, size_t bytes, unsigned) {
    std::lock_guard lock(allocations_lock);
    return in_context([&] { allocations[address] = {bytes, PINNED, (int)context - 1}; });
}

int cuMemHostUnregister(char* address) {
    std::lock_guard lock(allocations_lock);
    return allocations.erase(address) ? OK : INVALID_VALUE;
}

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

int cuMemcpyAsync(char* to, const char* from, size_t bytes, Stream* stream) { return queue(stream, [=] { memmove(to, from, bytes); }); }
int cuMemsetD8Async(uint8_t* to, uint8_t value, size_t count, Stream* stream) { return queue(stream, [=] { std::fill_n(to, count, value); }); }
int cuMemsetD16Async(uint16_t* to, uint16_t value, size_t count, Stream* stream) { return queue(stream, [=] { std::fill_n(to, count, value); }); }
int cuMemsetD32Async(uint32_t* to, uint32_t value, size_t count, Stream* stream) { return queue(stream, [=] { std::fill_n(to, count, value); }); }

int cuMemsetD2D8Async(char* to, size_t pitch, uint8_t value, size_t width, size_t height, Stream* stream) {
    return queue(stream, [=] { for (size_t row = 0; row < height; row++) memset(to + row * pitch, value, width); });
}

int cuMemcpy2DAsync_v2(const Copy2d* copy, Stream* stream) {
    return queue(stream, [copy = *copy] {
        auto [from, to, width, height] = copy;
        for (size_t row = 0; row < height; row++) memmove(to.device + row * to.pitch, from.device + row * from.pitch, width);
    });
}

// Only for three or four dimensions, in boxes of 128 bytes with that swizzle. hopper.h reads the map.
int cuTensorMapEncodeTiled(void* to, int type, unsigned rank, uint64_t address, const uint64_t* lens, const uint64_t* strides, const uint32_t* spans, const uint32_t* steps, int, int swizzle, int, int) {
    if (rank - 3 > 2 || swizzle != 3 || spans[0] << type != 128 || address % 16) return INVALID_VALUE;
    emulator::TensorMap map = {address, {1u << type}, {1, 1, 1, 1, 1}, {1, 1, 1, 1, 1}, {1, 1, 1, 1, 1}};
    for (unsigned dim = 0; dim < rank; dim++) {
        if ((dim > 0 && strides[dim - 1] % 16) || spans[dim] - 1 > 255 || steps[dim] - 1 > 7) return INVALID_VALUE;
        if (dim > 0) map.strides[dim] = strides[dim - 1];
        map.lens[dim] = lens[dim], map.counts[dim] = (spans[dim] - 1) / steps[dim] + 1, map.steps[dim] = steps[dim];
    }
    return memcpy(to, &map, sizeof map), OK;
}

int cuLaunchHostFunc(Stream* stream, void (*function)(void*), void* data) { return queue(stream, [=] { function(data); }); }

int cuStreamCreateWithPriority(Stream** stream, unsigned flags, int priority) {
    static std::atomic<uint64_t> next_id = 3;
    return create([&] { *stream = new Stream{flags, std::clamp(priority, -5, 0), next_id++, context}; });
}
int cuStreamDestroy_v2(Stream* stream) { return objects--, delete stream, OK; }
int cuStreamGetId(Stream* stream, uint64_t* id) { return *id = (uintptr_t)stream > 2 ? stream->id : (uintptr_t)stream, OK; }
int cuStreamGetCtx(Stream* stream, uintptr_t* own) { return *own = stream->context, OK; }
int cuStreamGetFlags(Stream* stream, unsigned* flags) { return *flags = stream->flags, OK; }
int cuStreamGetPriority(Stream* stream, int* priority) { return *priority = stream->priority, OK; }
int cuStreamSynchronize(Stream* stream) { return wait_for(stream); }
int cuStreamQuery(Stream* stream) { return wait_for(stream); }
int cuStreamWaitEvent(Stream* stream, Event* event, unsigned) { return event ? (note_wait(stream, event), OK) : INVALID_HANDLE; }

int cuEventCreate(Event** event, unsigned flags) { return create([&] { *event = new Event{!(flags & 2), {}}; }); }
int cuEventDestroy_v2(Event* event) { return event ? (objects--, delete event, OK) : INVALID_HANDLE; }
int cuEventRecord(Event* event, Stream* stream) { return event ? (note_record(event, stream), event->recorded = std::chrono::steady_clock::now(), OK) : INVALID_HANDLE; }
int cuEventSynchronize(Event* event) { return event ? OK : INVALID_HANDLE; }
int cuEventQuery(Event* event) { return event ? OK : INVALID_HANDLE; }

int cuEventElapsedTime(float* milliseconds, Event* start, Event* stop) {
    if (!start || !stop || !start->timed || !stop->timed || !start->recorded || !stop->recorded) return INVALID_HANDLE;
    return *milliseconds = std::chrono::duration<float, std::milli>(*stop->recorded - *start->recorded).count(), OK;
}
}
