// The double's graphs. A launch does the work of each node after that of its dependencies, and runs no kernel.

#include <algorithm>
#include <cstring>

#include "double.h"

using namespace hip_double;

struct hipGraphExec : ihipGraph {};

namespace {

using Nodes = std::vector<hipGraphNode_t>;

template <class List> bool has(const List& list, hipGraphNode_t node) { return std::count(list.begin(), list.end(), node); }

hipGraphNode_t copy_in(const ihipGraph& graph, hipGraphNode_t original) {
    for (auto& node : graph.nodes)
        if (node.original == original) return const_cast<hipGraphNode_t>(&node);
    return nullptr;
}

template <class Graph> Graph* clone(const ihipGraph& graph) {
    auto copy = new Graph;
    for (auto& node : graph.nodes) {
        hipGraphNode& own = copy->nodes.emplace_back(node);
        own.original = &node, own.graph = copy;
        if (node.child) own.child.reset(clone<ihipGraph>(*node.child));
    }
    for (auto& node : copy->nodes)
        for (auto& dependency : node.dependencies) dependency = copy_in(*copy, dependency);
    return copy;
}

// A cycle leaves nodes out.
Nodes in_order(ihipGraph& graph) {
    Nodes order;
    auto is_done = [&](hipGraphNode_t node) { return has(order, node); };
    for (size_t known = -1; known != order.size();) {
        known = order.size();
        for (auto& node : graph.nodes)
            if (!is_done(&node) && std::all_of(node.dependencies.begin(), node.dependencies.end(), is_done)) order.push_back(&node);
    }
    return order;
}

void run(ihipGraph& graph) {
    for (hipGraphNode_t node : in_order(graph))
        if (node->is_enabled) node->child ? run(*node->child) : hip_double::run(node->work);
}

hipError_t add(hipGraphNode_t* made, hipGraph_t graph, const hipGraphNode_t* after, size_t count, const hipGraphNodeParams& work) {
    if (!count != !after) return answer(hipErrorInvalidValue);
    return *made = add_node(graph, {after, after + count}, work), hipSuccess;
}

hipError_t set(hipGraphNode_t node, const hipGraphNodeParams& work) {
    if (!node || node->work.type != work.type) return answer(hipErrorInvalidValue);
    if (work.type == hipGraphNodeTypeGraph) node->child.reset(clone<ihipGraph>(*work.graph.graph));
    return node->work = work, hipSuccess;
}

hipError_t set_edges(const hipGraphNode_t* from, const hipGraphNode_t* to, size_t count, bool are_present) {
    for (size_t at = 0; at < count; at++) {
        Nodes& list = to[at]->dependencies;
        if (has(list, from[at]) == are_present) return answer(hipErrorInvalidValue);
        are_present ? list.push_back(from[at]) : (void)list.erase(std::find(list.begin(), list.end(), from[at]));
    }
    return hipSuccess;
}

hipGraphNodeParams linear(void* to, const void* from, size_t bytes) { return copy_of(to, bytes, from, bytes, bytes, 1); }

}  // namespace

hipGraphNodeParams hip_double::copy_of(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height) {
    hipMemcpy3DParms box = {nullptr, {}, {(void*)from, from_pitch, width, height}, nullptr, {}, {to, to_pitch, width, height}, {width, height, 1}, hipMemcpyDefault};
    return WORK(Memcpy, memcpy.copyParams, box);
}

void hip_double::run(const hipGraphNodeParams& work) {
    if (work.type == hipGraphNodeTypeHost) work.host.fn(work.host.userData);
    if (auto& fill = work.memset; work.type == hipGraphNodeTypeMemset)
        for (size_t y = 0; y < fill.height; y++)
            for (size_t x = 0; x < fill.width; x++) memcpy((char*)fill.dst + y * fill.pitch + x * fill.elementSize, &fill.value, fill.elementSize);
    if (auto& box = work.memcpy.copyParams; work.type == hipGraphNodeTypeMemcpy)
        for (size_t z = 0; z < box.extent.depth; z++)
            for (size_t y = 0; y < box.extent.height; y++) {
                auto row = [&](hipPitchedPtr side) { return (char*)side.ptr + (z * side.ysize + y) * side.pitch; };
                memmove(row(box.dstPtr), row(box.srcPtr), box.extent.width);
            }
}

hipGraphNode_t hip_double::add_node(hipGraph_t graph, Nodes dependencies, const hipGraphNodeParams& work) {
    hipGraphNode_t node = &graph->nodes.emplace_back(hipGraphNode{work, dependencies, nullptr, graph, nullptr, true, 0});
    return (void)set(node, work), node;
}

hipError_t hipGraphCreate(hipGraph_t* graph, unsigned) { return *graph = new ihipGraph, hipSuccess; }
hipError_t hipGraphDestroy(hipGraph_t graph) { return delete graph, hipSuccess; }
hipError_t hipGraphNodeFindInClone(hipGraphNode_t* found, hipGraphNode_t node, hipGraph_t copy) { return *found = copy_in(*copy, node), hipSuccess; }
hipError_t hipGraphNodeGetType(hipGraphNode_t node, hipGraphNodeType* type) { return *type = node->work.type, hipSuccess; }
hipError_t hipGraphAddDependencies(hipGraph_t, const hipGraphNode_t* from, const hipGraphNode_t* to, size_t count) { return set_edges(from, to, count, true); }
hipError_t hipGraphRemoveDependencies(hipGraph_t, const hipGraphNode_t* from, const hipGraphNode_t* to, size_t count) { return set_edges(from, to, count, false); }

hipError_t hipGraphClone(hipGraph_t* copy, hipGraph_t graph) {
    for (auto& node : graph->nodes)
        if (node.work.type == hipGraphNodeTypeMemAlloc) return answer(hipErrorNotSupported);
    return *copy = clone<ihipGraph>(*graph), hipSuccess;
}

hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count) {
    for (auto& node : graph->nodes)
        if (nodes) *nodes++ = &node;
    return *count = graph->nodes.size(), hipSuccess;
}

hipError_t hipGraphGetEdges(hipGraph_t graph, hipGraphNode_t* from, hipGraphNode_t* to, size_t* count) {
    *count = 0;
    for (auto& node : graph->nodes)
        for (auto dependency : node.dependencies)
            if (++*count, from) *from++ = dependency, *to++ = &node;
    return hipSuccess;
}

hipError_t hipGraphDestroyNode(hipGraphNode_t node) {
    for (auto& other : node->graph->nodes)
        if (auto to = &other; has(other.dependencies, node)) (void)set_edges(&node, &to, 1, false);
    return node->graph->nodes.remove_if([&](auto& other) { return &other == node; }), hipSuccess;
}

#define NEW_NODE hipGraphNode_t *made, hipGraph_t graph, const hipGraphNode_t *after, size_t count
#define WRITERS(add_name, set_name, update_name, work, ...)                                      \
    hipError_t add_name(NEW_NODE, __VA_ARGS__) { return add(made, graph, after, count, work); } \
    hipError_t set_name(hipGraphNode_t node, __VA_ARGS__) { return set(node, work); }           \
    hipError_t update_name(hipGraphExec_t exec, hipGraphNode_t node, __VA_ARGS__) { return set(copy_in(*exec, node), work); }
#define READER(name, type, field) \
    hipError_t name(hipGraphNode_t node, type* value) { return memcpy(value, &node->work.field, sizeof node->work.field), hipSuccess; }

WRITERS(hipGraphAddKernelNode, hipGraphKernelNodeSetParams, hipGraphExecKernelNodeSetParams, WORK(Kernel, kernel, *p), const hipKernelNodeParams* p)
WRITERS(hipGraphAddMemsetNode, hipGraphMemsetNodeSetParams, hipGraphExecMemsetNodeSetParams, WORK(Memset, memset, *p), const hipMemsetParams* p)
WRITERS(hipGraphAddHostNode, hipGraphHostNodeSetParams, hipGraphExecHostNodeSetParams, WORK(Host, host, *p), const hipHostNodeParams* p)
WRITERS(hipGraphAddEventWaitNode, hipGraphEventWaitNodeSetEvent, hipGraphExecEventWaitNodeSetEvent, WORK(WaitEvent, eventWait.event, e), hipEvent_t e)
WRITERS(hipGraphAddEventRecordNode, hipGraphEventRecordNodeSetEvent, hipGraphExecEventRecordNodeSetEvent, WORK(EventRecord, eventRecord.event, e), hipEvent_t e)
WRITERS(hipGraphAddMemcpyNode1D, hipGraphMemcpyNodeSetParams1D, hipGraphExecMemcpyNodeSetParams1D, linear(to, from, bytes), void* to, const void* from, size_t bytes, hipMemcpyKind)
READER(hipGraphKernelNodeGetParams, hipKernelNodeParams, kernel)
READER(hipGraphMemcpyNodeGetParams, hipMemcpy3DParms, memcpy.copyParams)
READER(hipGraphMemsetNodeGetParams, hipMemsetParams, memset)
READER(hipGraphHostNodeGetParams, hipHostNodeParams, host)
READER(hipGraphEventWaitNodeGetEvent, hipEvent_t, eventWait)
READER(hipGraphEventRecordNodeGetEvent, hipEvent_t, eventRecord)
READER(hipGraphMemAllocNodeGetParams, hipMemAllocNodeParams, alloc)
READER(hipGraphMemFreeNodeGetParams, void, free)

hipError_t hipGraphAddMemcpyNode(NEW_NODE, const hipMemcpy3DParms* p) { return add(made, graph, after, count, WORK(Memcpy, memcpy.copyParams, *p)); }
hipError_t hipGraphMemcpyNodeSetParams(hipGraphNode_t node, const hipMemcpy3DParms* p) { return set(node, WORK(Memcpy, memcpy.copyParams, *p)); }
hipError_t hipGraphExecMemcpyNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node, hipMemcpy3DParms* p) { return hipGraphMemcpyNodeSetParams(copy_in(*exec, node), p); }
hipError_t hipGraphAddEmptyNode(NEW_NODE) { return add(made, graph, after, count, WORK(Empty, reserved2, 0)); }
hipError_t hipGraphAddChildGraphNode(NEW_NODE, hipGraph_t child) { return add(made, graph, after, count, WORK(Graph, graph.graph, child)); }
hipError_t hipGraphChildGraphNodeGetGraph(hipGraphNode_t node, hipGraph_t* child) { return *child = node->child.get(), hipSuccess; }
hipError_t hipGraphExecChildGraphNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node, hipGraph_t child) { return set(copy_in(*exec, node), WORK(Graph, graph.graph, child)); }
hipError_t hipGraphKernelNodeSetAttribute(hipGraphNode_t node, hipKernelNodeAttrID, const hipKernelNodeAttrValue* value) { return node->is_cooperative = value->cooperative, hipSuccess; }
hipError_t hipGraphKernelNodeGetAttribute(hipGraphNode_t node, hipKernelNodeAttrID, hipKernelNodeAttrValue* value) { return value->cooperative = node->is_cooperative, hipSuccess; }

// A graph keeps what it allocates for good.
hipError_t hipGraphAddMemAllocNode(NEW_NODE, hipMemAllocNodeParams* p) {
    return (void)hipMallocAsync(&p->dptr, p->bytesize, nullptr), add(made, graph, after, count, WORK(MemAlloc, alloc, *p));
}

hipError_t hipGraphAddMemFreeNode(NEW_NODE, void* address) {
    auto allocates = [&](auto& node) { return node.work.type == hipGraphNodeTypeMemAlloc && node.work.alloc.dptr == address; };
    if (std::none_of(graph->nodes.begin(), graph->nodes.end(), allocates)) return answer(hipErrorInvalidValue);
    return add(made, graph, after, count, WORK(MemFree, free.dptr, address));
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* exec, hipGraph_t graph, unsigned long long) {
    return in_order(*graph).size() == graph->nodes.size() ? (*exec = clone<hipGraphExec>(*graph), hipSuccess) : answer(hipErrorInvalidValue);
}

hipError_t hipGraphExecDestroy(hipGraphExec_t exec) { return delete exec, hipSuccess; }
hipError_t hipGraphUpload(hipGraphExec_t, hipStream_t) { return hipSuccess; }
hipError_t hipGraphNodeSetEnabled(hipGraphExec_t exec, hipGraphNode_t node, unsigned value) { return copy_in(*exec, node)->is_enabled = value, hipSuccess; }
hipError_t hipGraphNodeGetEnabled(hipGraphExec_t exec, hipGraphNode_t node, unsigned* value) { return *value = copy_in(*exec, node)->is_enabled, hipSuccess; }

hipError_t hipGraphLaunch(hipGraphExec_t exec, hipStream_t stream) {
    hipError_t status = queue("graph", stream, WORK(Empty, reserved2, 0));
    return status ? status : (run(*exec), hipSuccess);
}

hipError_t hipGraphExecUpdate(hipGraphExec_t exec, hipGraph_t graph, hipGraphNode_t*, hipGraphExecUpdateResult* result) {
    if (exec->nodes.size() != graph->nodes.size()) return *result = hipGraphExecUpdateErrorTopologyChanged, answer(hipErrorGraphExecUpdateFailure);
    auto from = graph->nodes.begin();
    for (auto& node : exec->nodes) (void)set(&node, from++->work);
    return *result = hipGraphExecUpdateSuccess, hipSuccess;
}
