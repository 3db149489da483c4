// Valid arguments for the HIP runtime's graphs, pools, virtual memory and copies in structs.
#ifndef EXPORTS_RUNTIME_H
#define EXPORTS_RUNTIME_H

#include "objects.h"

// Their own tests cover these: the first take structs by value, the next frees the sweep's memory, and the last are
// the compiler's.
static const char *const UNSWEPT = "hipMalloc3D|hipMemset3D*|hipIpcOpen*|hipDeviceReset|anyroc___hip*";

#define RUNTIME_OPTIONAL                                                                                              \
    "hipGraph*.pDependencies|hipGraph*.pDependentNodes|hipGraph*.nodes|*.pRootNodes|hipStream*.dependenc*|*.id_out|" \
    "*.graph_out|*.numDependencies_out|hipMemAddressReserve.addr|hipUserObjectCreate.ptr|hipCtxPopCurrent.ctx|"      \
    "hipMemPtrGetInfo.ptr|"
#define RUNTIME_UNUSED "hipMemPtrGetInfo.*|hipPointerGetAttribute.*|hipMemAddressReserve.addr|hipUserObjectCreate.ptr|"
// A list of this length is read or written.
#define RUNTIME_COUNTS "hip*.numDependencies|hipUserObject*.count|*.initialRefcount|hipGraphRetainUserObject.count"

// What these point to is filled in by `runtime_argument`.
static const char *const RUNTIME_POINTERS =
    "hipGraph*Params|hipGraph*.from|hipGraph*.to|hipGraph*.num[NE]*|hipGraph*.pNum*|hipGraphAddMemFreeNode.dev_ptr|"
    "hipMem*.prop|*.pool_props|hipMem*.location|hipMem*.desc*|hipMemcpy3D*.p|*.pCopy|*SetAttribute.value|*GraphMemAttribute.value|"
    "hipMemMap.ptr|hipMemUnmap.ptr|hipMem?etAccess.ptr|hipMemAddressFree.devPtr|hipMemRetainAllocationHandle.addr|"
    "hipUserObjectCreate.destroy|hipStreamAttachMemAsync.dev_ptr|hipLaunchKernelExC.config";
// These are results in host memory, whatever their types.
static const char *const RUNTIME_RESULTS = "hipGraphMemFreeNodeGetParams.dev_ptr|hip*GetAttribute.value|hipPointerGetAttribute.data";

static const std::vector<std::pair<const char *, Word>> RUNTIME_VALUES = {
    {"hipGraph*Dependencies.numDependencies|hipUserObjectCreate.flags|hipMem*Access.count|hip*UserObject*.count|"
     "hipStreamAttachMemAsync.flags|*.*WorkSize?", 1},
    {"hip*.numDependencies|hip*.offset|*.alignment|hip*.dev|*.srcDevice|hipStreamAttachMemAsync.length", 0},
    {"hipMemCreate.size|hipMemMap.size|hipMemUnmap.size|hipMemSetAccess.size|hipMemAddress*.size", Objects::MAPPED_BYTES},
    {"*.elementSizeBytes", 4},
    {"hipDeviceSetLimit.value", 1024},
    {"hipMemPool*.attr", hipMemPoolAttrReleaseThreshold},
    {"*GraphMemAttribute.attr", hipGraphMemAttrUsedMemHigh},
    {"hipStream?etAttribute.attr|hipGraphKernelNode?etAttribute.attr", hipLaunchAttributePriority},
};

// A graph has one node of its variant, and so has an instance.
static const std::vector<std::pair<const char *, const char *>> RUNTIME_VARIANTS = {
    {"hip*.childGraph", "leaf"},
    {"hipGraphDebugDotPrint.path", "/dev/null"},
    {"hipGraphNodeFindInClone.clonedGraph", "clone"},
    {"hipGraphRemoveDependencies.graph", "edge"},
    {"hipGraphReleaseUserObject.graph", "owner"},
    {"hipStreamEndCapture*.stream|hipStreamUpdateCaptureDependencies.stream", "capturing"},
    {"hipGraph*Kernel*", "kernel"},
    {"hipGraph*Memcpy*", "copy"},
    {"hipGraph*Host*", "host"},
    {"hipGraph*Child*", "child"},
    {"hipGraph*EventWait*", "wait"},
    {"hipGraph*EventRecord*", "record"},
    {"hipGraphMemFree*", "free"},
    {"hipGraph*MemAlloc*|hipGraphAddMemFree*", "allocation"},
};

template <class T> Word placed(char *place, T value) { return (Word)memcpy(place, &value, sizeof value); }

// `place` is pinned, and the half of it from 1024 on serves as the data of copies and fills.
inline Word runtime_argument(const Parameter &own, char *place, Objects &objects) {
    auto is = [&](const char *type) { return own.type.find(type) != std::string::npos; };
    char *to = place + 1024, *from = place + 1536;
    hipMemsetParams fill = {objects.data_of_nodes(), 1, 1, 0, 7, 16};
    if (own.name == "destroy") return (Word) + [] {};
    if (is("hipMemsetParams")) return placed(place, fill);
    if (is("hipHostNodeParams")) return placed(place, hipHostNodeParams{[](void *) {}, nullptr});
    if (is("hipKernelNodeParams")) return placed(place, objects.kernel_parameters());
    if (is("hipMemAllocNodeParams")) return placed(place, hipMemAllocNodeParams{Objects::pool_properties(), nullptr, 0, 256, nullptr});
    if (is("hipMemPoolProps")) return placed(place, Objects::pool_properties());
    if (is("hipMemAllocationProp")) return placed(place, Objects::memory_properties());
    if (is("hipMemLocation")) return placed(place, Objects::memory_properties().location);
    if (is("hipMemAccessDesc")) return placed(place, hipMemAccessDesc{Objects::memory_properties().location, hipMemAccessFlagsProtReadWrite});
    if (is("hipMemcpy3DParms"))
        return placed(place, hipMemcpy3DParms{nullptr, {}, {from, 16, 16, 1}, nullptr, {}, {to, 16, 16, 1}, {16, 1, 1}, hipMemcpyDefault});
    if (is("hip_Memcpy2D"))
        return placed(place, hip_Memcpy2D{0, 0, hipMemoryTypeHost, from, nullptr, nullptr, 16, 0, 0, hipMemoryTypeHost, to, nullptr, nullptr, 16, 8, 2});
    if (is("HIP_MEMCPY3D"))
        return placed(place, HIP_MEMCPY3D{0, 0, 0, 0, hipMemoryTypeHost, from, nullptr, nullptr, 16, 2, 0, 0, 0, 0, hipMemoryTypeHost, to, nullptr, nullptr, 16, 2, 8, 2, 2});
    if (is("hipGraphNodeParams")) {
        hipGraphNodeParams any = {};
        any.type = hipGraphNodeTypeMemset, any.memset = fill;
        return placed(place, any);
    }
    if (own.name == "from" || own.name == "to") {
        const char *graph = matches(own.path, "hipGraphRemove*") ? "edge" : "";
        return placed(place, objects.get("hipGraphNode_t", graph + std::string(own.name == "to" ? " second" : "")));
    }
    if (own.type == "size_t *") return placed(place, size_t(4));
    if (own.path == "hipGraphAddMemFreeNode.dev_ptr") return objects.get("void *", "allocation");
    if (own.name == "dev_ptr") return objects.get("void *", "managed");
    if (matches(own.name, "ptr|devPtr|addr")) return objects.get("void *", matches(own.path, "hipMemMap.*|hipMemAddressFree.*") ? "reserved" : "mapped");
    return (Word)memset(place, 0, 256);
}

#endif
