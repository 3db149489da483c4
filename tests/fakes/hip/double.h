// A test double of the HIP runtime, on which AMD's real MIOpen and rocBLAS run without a GPU. Memory is the host's.
// Kernels are loaded and their launches recorded, but not run. Work counts as pending until someone waits for it,
// or has asked about it a hundred times. It is as strict as the strictest of HIP 6.2 to 7.2, and ends the process
// where that would read a destroyed stream.
//
// HIP_DOUBLE_DEVICES lists the devices' processors; the default is gfx942.
// With HIP_DOUBLE_ONE_STREAM set, a thread that has uploaded on a stream may use no other until it downloads.
#pragma once

#include <hip/hip_runtime_api.h>

#include <list>
#include <memory>

#include "records.h"

struct hipGraphNode {
    hipGraphNodeParams work;
    std::vector<hipGraphNode_t> dependencies;
    std::shared_ptr<ihipGraph> child;
    hipGraph_t graph;
    const hipGraphNode* original;
    bool is_enabled;
    int is_cooperative;
};

struct ihipGraph {
    std::list<hipGraphNode> nodes;
};

// A node's parameters, of which one field is set.
#define WORK(kind, field, value) [&] { hipGraphNodeParams work = {}; return work.type = hipGraphNodeType##kind, work.field = value, work; }()

namespace hip_double {

std::string processor(int device);
int current_device();
// Keeps a failure for hipGetLastError, as ROCm 7 does.
hipError_t answer(hipError_t status);
// Queues work. Its effect comes at once, or at each launch of the graph that captures it.
hipError_t queue(const std::string& name, hipStream_t stream, const hipGraphNodeParams& work, bool timed = false);
void run(const hipGraphNodeParams& work);
hipGraphNodeParams copy_of(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height);
hipGraphNode_t add_node(hipGraph_t graph, std::vector<hipGraphNode_t> dependencies, const hipGraphNodeParams& work);
void note_block(void* address, size_t bytes);
void forget_block(void* address);
bool is_capturing(hipStream_t stream);
// Records a call that a graph cannot hold, and refuses it during a capture.
hipError_t outside_capture(const char* name);
void expect_stream(const hipStream_t* stream);

}  // namespace hip_double
