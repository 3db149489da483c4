// The double's devices and errors.

#include <stdlib.h>
#include <string.h>

#include <set>
#include <sstream>
#include <utility>

#include "double.h"

using namespace hip_double;

namespace {

constexpr size_t MEMORY_BYTES = 16ull << 30;

std::set<std::pair<int, int>> enabled_peers;
size_t limits[3];
thread_local int current;
thread_local hipError_t last_error;

const std::vector<std::string>& processors() {
    static const auto& listed = *[] {
        const char* setting = getenv("HIP_DOUBLE_DEVICES");
        std::istringstream text(setting ? setting : "gfx942");
        auto names = new std::vector<std::string>;
        for (std::string name; getline(text, name, ',');) names->push_back(name);
        return names;
    }();
    return listed;
}

bool exists(int device) { return device >= 0 && device < (int)processors().size(); }

}  // namespace

std::string hip_double::processor(int device) { return processors().at(device); }
int hip_double::current_device() { return current; }

hipError_t hip_double::answer(hipError_t status) {
    if (status != hipSuccess && status != hipErrorNotReady) last_error = status;
    return status;
}

hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
// This one has only the latest call's status, and no library asks for it after a call that failed.
hipError_t hipExtGetLastError() { return hipSuccess; }
const char* hipGetErrorName(hipError_t) { return "hipErrorOfTheDouble"; }
const char* hipGetErrorString(hipError_t) { return "the double refuses the call"; }
hipError_t hipDrvGetErrorString(hipError_t status, const char** text) { return *text = hipGetErrorString(status), hipSuccess; }

hipError_t hipInit(unsigned) { return hipSuccess; }
hipError_t hipRuntimeGetVersion(int* version) { return *version = HIP_VERSION, hipSuccess; }
hipError_t hipDriverGetVersion(int* version) { return hipRuntimeGetVersion(version); }
hipError_t hipGetDeviceCount(int* count) { return *count = processors().size(), hipSuccess; }
hipError_t hipGetDevice(int* device) { return *device = current, hipSuccess; }
hipError_t hipSetDevice(int device) { return exists(device) ? (current = device, hipSuccess) : answer(hipErrorInvalidDevice); }
hipError_t hipDeviceCanAccessPeer(int* can, int, int) { return *can = 1, hipSuccess; }
hipError_t hipDeviceEnablePeerAccess(int peer, unsigned) { return answer(enabled_peers.emplace(current, peer).second ? hipSuccess : hipErrorPeerAccessAlreadyEnabled); }
hipError_t hipDeviceDisablePeerAccess(int peer) { return answer(enabled_peers.erase({current, peer}) ? hipSuccess : hipErrorPeerAccessNotEnabled); }
hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t bytes) { return limits[limit] = bytes, hipSuccess; }
hipError_t hipDeviceGetLimit(size_t* bytes, hipLimit_t limit) { return *bytes = limits[limit], hipSuccess; }
hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t) { return *bytes = MEMORY_BYTES, hipSuccess; }
hipError_t hipMemGetInfo(size_t* free, size_t* total) { return *free = *total = MEMORY_BYTES, hipSuccess; }
hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) { return *least = 1, *greatest = -1, hipSuccess; }

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
    if (!exists(device)) return answer(hipErrorInvalidDevice);
    std::string name = processor(device);
    bool is_cdna = name[3] == '9';
    hipDeviceProp_t& p = *properties = {};
    strcpy(p.name, "HIP double");
    strcpy(p.gcnArchName, (name + (is_cdna ? ":sramecc+:xnack-" : "")).c_str());
    p.major = stoi(name.substr(3, name.size() - 5));
    p.minor = name[name.size() - 2] - '0';
    p.warpSize = is_cdna ? 64 : 32;
    p.multiProcessorCount = is_cdna ? 304 : 48;
    p.totalGlobalMem = p.totalConstMem = MEMORY_BYTES;
    p.sharedMemPerBlock = p.sharedMemPerBlockOptin = p.maxSharedMemoryPerMultiProcessor = 64 << 10;
    p.maxThreadsPerBlock = p.maxThreadsDim[0] = p.maxThreadsDim[1] = p.maxThreadsDim[2] = 1024;
    p.maxGridSize[0] = INT32_MAX;
    p.maxGridSize[1] = p.maxGridSize[2] = UINT16_MAX;
    p.maxThreadsPerMultiProcessor = 2048;
    p.maxBlocksPerMultiProcessor = 2;
    p.regsPerBlock = p.regsPerMultiprocessor = 64 << 10;
    p.l2CacheSize = 4 << 20;
    p.clockRate = 2100000;
    p.managedMemory = p.concurrentManagedAccess = p.memoryPoolsSupported = 1;
    p.pciBusID = device + 1;
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
    hipDeviceProp_t p;
    if (hipError_t status = hipGetDeviceProperties(&p, device)) return status;
    switch (attribute) {
        case hipDeviceAttributeWarpSize: return *value = p.warpSize, hipSuccess;
        case hipDeviceAttributeMultiprocessorCount:
        case hipDeviceAttributePhysicalMultiProcessorCount: return *value = p.multiProcessorCount, hipSuccess;
        case hipDeviceAttributeMaxSharedMemoryPerBlock: return *value = p.sharedMemPerBlock, hipSuccess;
        case hipDeviceAttributeMaxThreadsPerBlock: return *value = p.maxThreadsPerBlock, hipSuccess;
        case hipDeviceAttributeMaxGridDimX: return *value = p.maxGridSize[0], hipSuccess;
        case hipDeviceAttributeMaxGridDimY:
        case hipDeviceAttributeMaxGridDimZ: return *value = p.maxGridSize[1], hipSuccess;
        case hipDeviceAttributeVirtualMemoryManagementSupported: return *value = 1, hipSuccess;
        default: return *value = 0, hipSuccess;
    }
}
