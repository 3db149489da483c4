// A test double of the HIP runtime, on which AMD's real MIOpen and rocBLAS run without a GPU. Memory is the host's.
// Kernels are loaded and their launches recorded, but not run. Work counts as pending until someone waits for it,
// or has asked about it a hundred times. It is as strict as the strictest of HIP 6.2 to 7.2, and ends the process
// where that would read a destroyed stream.
//
// HIP_DOUBLE_DEVICES lists the devices' processors; the default is gfx942.
// With HIP_DOUBLE_ONE_STREAM set, a thread that has uploaded on a stream may use no other until it downloads.
#pragma once

#include <hip/hip_runtime_api.h>

#include <functional>

#include "records.h"

namespace hip_double {

std::string processor(int device);
int current_device();
// Keeps a failure for hipGetLastError, as ROCm 7 does.
hipError_t answer(hipError_t status);
hipError_t queue(const std::string& name, hipStream_t stream, bool is_launch = false, bool timed = false);
// Queues a copy, fill or host function. Its effect comes at once, or at each launch of the graph that captures it.
hipError_t perform(const std::string& name, hipStream_t stream, std::function<void()> effect);
bool is_capturing(hipStream_t stream);
// Records a call that a graph cannot hold, and refuses it during a capture.
hipError_t outside_capture(const char* name);
void expect_stream(const hipStream_t* stream);

}  // namespace hip_double
