// The double's virtual memory and pools, which only a program's own calls may reach.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "double.h"

using namespace hip_double;

// By attribute. It keeps what is freed until it is trimmed.
struct ihipMemPoolHandle_t {
    uint64_t values[9];
};

namespace {

constexpr size_t GRANULARITY = 4096;
auto& loans = *new std::map<void*, std::pair<hipMemPool_t, size_t>>;

hipError_t checked(bool has_worked) { return answer(has_worked ? hipSuccess : hipErrorInvalidValue); }
void* reserve(void* address, size_t bytes, int flags) { return mmap(address, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0); }

}  // namespace

hipError_t hipMemGetAllocationGranularity(size_t* bytes, const hipMemAllocationProp*, hipMemAllocationGranularity_flags) { return *bytes = GRANULARITY, hipSuccess; }
hipError_t hipMemAddressReserve(void** address, size_t bytes, size_t, void*, unsigned long long) { return checked((*address = reserve(nullptr, bytes, 0)) != MAP_FAILED); }
hipError_t hipMemAddressFree(void* address, size_t bytes) { return checked(!munmap(address, bytes)); }
hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) { return checked(!close((intptr_t)handle)); }
hipError_t hipMemUnmap(void* address, size_t bytes) { return forget_block(address), checked(reserve(address, bytes, MAP_FIXED) == address); }
hipError_t hipMemSetAccess(void* address, size_t bytes, const hipMemAccessDesc* rule, size_t) { return checked(!mprotect(address, bytes, rule->flags)); }

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t bytes, const hipMemAllocationProp* properties, unsigned long long) {
    intptr_t file = memfd_create("double", 0);
    *handle = (hipMemGenericAllocationHandle_t)file;
    return checked(properties->type == hipMemAllocationTypePinned && properties->location.type == hipMemLocationTypeDevice && !ftruncate(file, bytes));
}

// HIP describes an address by its one mapping.
hipError_t hipMemMap(void* address, size_t bytes, size_t offset, hipMemGenericAllocationHandle_t handle, unsigned long long) {
    return note_block(address, bytes), checked(mmap(address, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, (intptr_t)handle, offset) == address);
}

// The libraries must not depend on memory pools, so the double has none without HIP_DOUBLE_POOLS.
hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps*) {
    return getenv("HIP_DOUBLE_POOLS") ? (*pool = new ihipMemPoolHandle_t{}, hipSuccess) : answer(hipErrorNotSupported);
}

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int) { return hipMemPoolCreate(pool, nullptr); }
hipError_t hipMemPoolDestroy(hipMemPool_t) { return hipSuccess; }
hipError_t hipMemPoolSetAccess(hipMemPool_t, const hipMemAccessDesc*, size_t) { return hipSuccess; }
hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr which, void* value) { return pool->values[which] = *(uint64_t*)value, hipSuccess; }
hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr which, void* value) { return *(uint64_t*)value = pool->values[which], hipSuccess; }
hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t) { return pool->values[hipMemPoolAttrReservedMemCurrent] = pool->values[hipMemPoolAttrUsedMemCurrent], hipSuccess; }
hipError_t hipDeviceGetGraphMemAttribute(int, hipGraphMemAttributeType, void* value) { return *(uint64_t*)value = GRANULARITY, hipSuccess; }
hipError_t hipDeviceSetGraphMemAttribute(int, hipGraphMemAttributeType, void*) { return hipSuccess; }
hipError_t hipDeviceGraphMemTrim(int) { return hipSuccess; }

hipError_t hipMallocFromPoolAsync(void** address, size_t bytes, hipMemPool_t pool, hipStream_t stream) {
    uint64_t used = pool->values[hipMemPoolAttrUsedMemCurrent] += bytes;
    for (auto peak : {hipMemPoolAttrUsedMemHigh, hipMemPoolAttrReservedMemCurrent}) pool->values[peak] = std::max(pool->values[peak], used);
    hipError_t status = hipMallocAsync(address, bytes, stream);
    return loans[*address] = {pool, bytes}, status;
}

// A graph keeps what it allocates for good.
hipError_t hipFreeAsync(void* address, hipStream_t stream) {
    if (auto loan = loans.extract(address)) loan.mapped().first->values[hipMemPoolAttrUsedMemCurrent] -= loan.mapped().second;
    return is_capturing(stream) ? hipSuccess : hipFree(address);
}
