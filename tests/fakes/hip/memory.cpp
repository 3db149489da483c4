// The double's memory.

#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "double.h"

using namespace hip_double;

namespace {

struct Block {
    char* start;
    size_t bytes;
    hipMemoryType type;
    int device;
};

std::mutex blocks_lock;
auto& blocks = *new std::map<const void*, Block>;

std::optional<Block> block_of(const void* address) {
    std::lock_guard lock(blocks_lock);
    auto after = blocks.upper_bound(address);
    if (after == blocks.begin()) return {};
    Block block = (--after)->second;
    return address < block.start + block.bytes ? std::optional(block) : std::nullopt;
}

hipError_t allocate(void** address, size_t bytes, hipMemoryType type, bool is_ordered = false) {
    if (hipError_t status = is_ordered ? hipSuccess : outside_capture("hipMalloc")) return status;
    if (bytes == 0) return *address = nullptr, hipSuccess;
    if (posix_memalign(address, 256, bytes)) return answer(hipErrorOutOfMemory);
    std::lock_guard lock(blocks_lock);
    blocks[*address] = {(char*)*address, bytes, type, current_device()};
    return hipSuccess;
}

// A library that was told of a wrong size would run off the end of its block here.
template <class T> hipError_t fill(void* to, size_t pitch, T value, size_t count, size_t height, hipStream_t stream) {
    auto block = block_of(to);
    if (!block || block->start + block->bytes < (char*)to + (height - 1) * pitch + count * sizeof(T)) return answer(hipErrorInvalidValue);
    return queue("fill", stream, WORK(Memset, memset, (hipMemsetParams{to, sizeof(T), height, pitch, (unsigned)value, count})));
}

}  // namespace

void hip_double::note_block(void* address, size_t bytes) {
    std::lock_guard lock(blocks_lock);
    blocks[address] = {(char*)address, bytes, hipMemoryTypeDevice, current_device()};
}

void hip_double::forget_block(void* address) {
    std::lock_guard lock(blocks_lock);
    blocks.erase(address);
}

hipError_t hipMalloc(void** address, size_t bytes) { return allocate(address, bytes, hipMemoryTypeDevice); }
hipError_t hipHostMalloc(void** address, size_t bytes, unsigned) { return allocate(address, bytes, hipMemoryTypeHost); }
hipError_t hipMallocManaged(void** address, size_t bytes, unsigned) { return allocate(address, bytes, hipMemoryTypeManaged); }
hipError_t hipHostFree(void* address) { return hipFree(address); }

hipError_t hipFree(void* address) {
    if (hipError_t status = outside_capture("hipFree")) return status;
    std::lock_guard lock(blocks_lock);
    return !address || blocks.erase(address) ? (free(address), hipSuccess) : answer(hipErrorInvalidValue);
}

// A program's own calls reach these.
hipError_t hipMallocAsync(void** address, size_t bytes, hipStream_t) { return allocate(address, bytes, hipMemoryTypeDevice, true); }
hipError_t hipMemPrefetchAsync(const void*, size_t, int, hipStream_t stream) { return queue("prefetch", stream, WORK(Empty, reserved2, 0)); }
hipError_t hipMemAdvise(const void*, size_t, hipMemoryAdvise, int) { return hipSuccess; }
hipError_t hipHostGetDevicePointer(void** mapped, void* address, unsigned) { return *mapped = address, hipSuccess; }

hipError_t hipHostRegister(void* address, size_t bytes, unsigned) {
    std::lock_guard lock(blocks_lock);
    return blocks[address] = {(char*)address, bytes, hipMemoryTypeHost, current_device()}, hipSuccess;
}

hipError_t hipHostUnregister(void* address) {
    std::lock_guard lock(blocks_lock);
    return answer(blocks.erase(address) ? hipSuccess : hipErrorHostMemoryNotRegistered);
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* address) {
    Block block = block_of(address).value_or(Block{nullptr, 0, hipMemoryTypeUnregistered, hipInvalidDeviceId});
    *attributes = {block.type, block.device, (void*)address, nullptr, block.type == hipMemoryTypeManaged, 0};
    return answer(address ? hipSuccess : hipErrorInvalidValue);
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* start, size_t* bytes, hipDeviceptr_t address) {
    auto block = block_of(address);
    return block ? (*start = block->start, *bytes = block->bytes, hipSuccess) : answer(hipErrorNotFound);
}

hipError_t hipMemPtrGetInfo(void* address, size_t* bytes) { return hipMemGetAddressRange(&address, bytes, address); }

hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height, hipMemcpyKind, hipStream_t stream) {
    if (!block_of(from)) expect_stream(&stream);
    hipError_t status = queue("copy", stream, copy_of(to, to_pitch, from, from_pitch, width, height));
    if (!block_of(to)) expect_stream(nullptr);
    return status;
}

hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height, hipMemcpyKind kind) {
    hipError_t status = hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, nullptr);
    return status ? status : hipStreamSynchronize(nullptr);
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
    return hipMemcpy2DAsync(to, 0, from, 0, bytes, 1, kind, stream);
}

hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
    hipError_t status = hipMemcpyAsync(to, from, bytes, kind, stream);
    return status ? status : hipStreamSynchronize(stream);
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) { return hipMemcpyWithStream(to, from, bytes, kind, nullptr); }

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) { return fill<uint8_t>(to, 0, value, bytes, 1, stream); }
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count, hipStream_t stream) { return fill(to, 0, value, count, 1, stream); }
hipError_t hipMemsetD16Async(hipDeviceptr_t to, unsigned short value, size_t count, hipStream_t stream) { return fill(to, 0, value, count, 1, stream); }
hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream) { return fill(to, 0, value, count, 1, stream); }

hipError_t hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, hipStream_t stream) {
    return fill<uint8_t>(to, pitch, value, width, height, stream);
}
