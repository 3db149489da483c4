// The double's streams, events and captures, and its record of work.

#include <stdio.h>
#include <stdlib.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "double.h"

using namespace hip_double;

struct Capture {
    unsigned long long id;
    hipStream_t origin;
    hipStreamCaptureMode mode;
    // HIP leaves the streams of a capture that has failed in it, until a later one on the same origin ends well.
    bool invalidated, has_ended;
    hipGraph_t graph;
    // Each node follows the one before, whichever stream it is on.
    std::vector<hipGraphNode_t> last;
    // The streams whose last work the origin does not yet follow.
    std::set<hipStream_t> unjoined;
};

struct ihipEvent_t {
    bool timed;
    hipStream_t stream;
    // How many times its stream had been waited for when it was recorded.
    std::optional<size_t> waits;
    std::chrono::steady_clock::time_point time;
    std::shared_ptr<Capture> capture;
    int polls;
};

namespace {

// Enough for any test that reads them.
constexpr size_t MAX_RECORDS = 1 << 16;

struct Stream {
    unsigned flags;
    int priority, device;
    size_t waits;
    std::shared_ptr<Capture> capture;
};

struct State {
    std::recursive_mutex lock;
    std::map<hipStream_t, Stream> streams = {{nullptr, {}}, {hipStreamLegacy, {}}, {hipStreamPerThread, {}}};
    std::vector<Record> records;
    // No stream's or capture's number is used twice.
    uintptr_t serial = 16;
};

// Never destroyed, since libraries call in as the process ends.
State& state = *new State;

thread_local hipStreamCaptureMode capture_mode = hipStreamCaptureModeGlobal;
thread_local std::optional<hipStream_t> expected_stream;

template <class Work> hipError_t on(hipStream_t handle, Work work) {
    std::lock_guard lock(state.lock);
    auto found = state.streams.find(handle);
    if (found == state.streams.end()) fprintf(stderr, "HIP double: stream %p is used after its end\n", (void*)handle), abort();
    return answer(work(found->second));
}

bool is_active(const Stream& stream) { return stream.capture && !stream.capture->invalidated; }

void record(Record record) {
    if (state.records.size() < MAX_RECORDS) state.records.push_back(record);
}

bool is_pending(hipEvent_t event) {
    std::lock_guard lock(state.lock);
    auto found = state.streams.find(event->stream);
    return found != state.streams.end() && event->waits == found->second.waits && ++event->polls < 100;
}

// Spoils the captures that forbid a call.
hipError_t capture_refusal(bool in_any_mode = false) {
    hipError_t status = hipSuccess;
    for (auto& [handle, stream] : state.streams) {
        if (!stream.capture || stream.capture->has_ended) continue;
        if (!in_any_mode && (capture_mode == hipStreamCaptureModeRelaxed || stream.capture->mode == hipStreamCaptureModeRelaxed)) continue;
        stream.capture->invalidated = true, status = hipErrorStreamCaptureUnsupported;
    }
    return answer(status);
}

hipError_t wait_refusal(Stream& stream) {
    return stream.capture ? (stream.capture->invalidated = true, hipErrorStreamCaptureUnsupported) : capture_refusal();
}

}  // namespace

std::vector<Record> hip_double::take_records() {
    std::lock_guard lock(state.lock);
    return std::exchange(state.records, {});
}

void hip_double::expect_stream(const hipStream_t* stream) {
    expected_stream = stream && getenv("HIP_DOUBLE_ONE_STREAM") ? std::optional(*stream) : std::nullopt;
}

hipError_t hip_double::queue(const std::string& name, hipStream_t handle, const hipGraphNodeParams& work, bool timed) {
    if (expected_stream && *expected_stream != handle) {
        fprintf(stderr, "HIP double: %s is on stream %p, not %p\n", name.c_str(), (void*)handle, (void*)*expected_stream);
        abort();
    }
    return on(handle, [&](Stream& stream) {
        record({name, handle, current_device(), work.type == hipGraphNodeTypeKernel, timed});
        if (stream.capture && stream.capture->invalidated) return hipErrorStreamCaptureInvalidated;
        if (stream.capture) stream.capture->unjoined.insert(handle);
        if (handle > hipStreamPerThread && stream.device != current_device()) return hipErrorInvalidHandle;
        if (auto capture = stream.capture) capture->last = {add_node(capture->graph, capture->last, work)};
        else run(work);
        return hipSuccess;
    });
}

bool hip_double::is_capturing(hipStream_t stream) {
    std::lock_guard lock(state.lock);
    return state.streams.count(stream) && state.streams[stream].capture;
}

hipError_t hip_double::outside_capture(const char* name) {
    std::lock_guard lock(state.lock);
    record({name, nullptr, current_device(), false, false});
    return capture_refusal();
}

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
    std::lock_guard lock(state.lock);
    *stream = (hipStream_t)(state.serial += 16);
    state.streams[*stream] = {flags, std::clamp(priority, -1, 1), current_device(), 0, 0};
    return hipSuccess;
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) { return hipStreamCreateWithPriority(stream, flags, 0); }
hipError_t hipStreamDestroy(hipStream_t stream) { return on(stream, [&](Stream&) { return state.streams.erase(stream), hipSuccess; }); }
hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) { return on(stream, [&](Stream& s) { return *flags = s.flags, hipSuccess; }); }
hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) { return on(stream, [&](Stream& s) { return *priority = s.priority, hipSuccess; }); }
int hipGetStreamDeviceId(hipStream_t stream) {
    int device = -1;
    return (void)on(stream, [&](Stream& s) { return device = s.device, hipSuccess; }), device;
}

hipError_t hipStreamQuery(hipStream_t stream) { return stream ? on(stream, wait_refusal) : hipSuccess; }

hipError_t hipStreamSynchronize(hipStream_t stream) {
    return on(stream, [](Stream& s) { return s.waits++, s.capture ? wait_refusal(s) : outside_capture("hipStreamSynchronize"); });
}

hipError_t hipDeviceSynchronize() {
    std::lock_guard lock(state.lock);
    if (hipError_t status = capture_refusal(true)) return status;
    for (auto& entry : state.streams) entry.second.waits++;
    return outside_capture("hipDeviceSynchronize");
}

// An event carries its capture to the stream. No other event may be waited for if either stream is capturing.
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
    return on(stream, [&](Stream& s) {
        if (!event) return hipErrorInvalidHandle;
        if (flags == hipEventWaitExternal) return s.capture ? hipSuccess : hipErrorInvalidHandle;
        if (!state.streams.count(event->stream)) return hipSuccess;
        if (!event->capture || event->capture->has_ended) {
            return s.capture || is_active(state.streams[event->stream]) ? hipErrorStreamCaptureIsolation : hipSuccess;
        }
        s.capture = event->capture;
        if (stream == s.capture->origin) s.capture->unjoined.erase(event->stream);
        return hipSuccess;
    });
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* data) { return queue("host function", stream, WORK(Host, host, (hipHostNodeParams{function, data}))); }

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) { return hipStreamBeginCaptureToGraph(stream, new ihipGraph, nullptr, nullptr, 0, mode); }

hipError_t hipStreamBeginCaptureToGraph(hipStream_t stream, hipGraph_t graph, const hipGraphNode_t* after, const hipGraphEdgeData*, size_t count, hipStreamCaptureMode mode) {
    return on(stream, [&](Stream& s) {
        if (is_active(s)) return hipErrorIllegalState;
        return s.capture.reset(new Capture{state.serial += 16, stream, mode, false, false, graph, {after, after + count}, {}}), hipSuccess;
    });
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
    return on(stream, [&](Stream& s) {
        auto capture = s.capture;
        if (!capture) return hipErrorIllegalState;
        if (std::exchange(capture->has_ended, true)) return hipErrorStreamCaptureWrongThread;
        capture->unjoined.erase(stream);
        if (capture->invalidated) return hipErrorStreamCaptureInvalidated;
        if (capture->unjoined.size()) return hipErrorStreamCaptureUnjoined;
        for (auto& entry : state.streams) {
            if (entry.second.capture && entry.second.capture->origin == stream) entry.second.capture = nullptr;
        }
        return *graph = capture->graph, hipSuccess;
    });
}

hipError_t hipStreamGetCaptureInfo_v2(hipStream_t stream, hipStreamCaptureStatus* status, unsigned long long* id, hipGraph_t* graph, const hipGraphNode_t** last, size_t* count) {
    return on(stream, [&](Stream& s) {
        return *graph = s.capture->graph, *last = s.capture->last.data(), *count = s.capture->last.size(), hipStreamGetCaptureInfo(stream, status, id);
    });
}

hipError_t hipStreamUpdateCaptureDependencies(hipStream_t stream, hipGraphNode_t* last, size_t count, unsigned flags) {
    return on(stream, [&](Stream& s) { return s.capture->last = {last, last + count}, flags == hipStreamSetCaptureDependencies ? hipSuccess : hipErrorNotSupported; });
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) { return hipStreamGetCaptureInfo(stream, status, nullptr); }
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) { return std::swap(*mode, capture_mode), hipSuccess; }

hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status, unsigned long long* id) {
    return on(stream, [&](Stream& s) {
        *status = hipStreamCaptureStatus(s.capture ? 1 + s.capture->invalidated : 0);
        if (id && is_active(s)) *id = s.capture->id;
        return hipSuccess;
    });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) { return *event = new ihipEvent_t{!(flags & hipEventDisableTiming), nullptr, {}, {}, {}, 0}, hipSuccess; }
hipError_t hipEventCreate(hipEvent_t* event) { return hipEventCreateWithFlags(event, 0); }
hipError_t hipEventDestroy(hipEvent_t event) { return event ? (delete event, hipSuccess) : answer(hipErrorInvalidHandle); }

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    return on(stream, [&](Stream& s) {
        return event ? (*event = {event->timed, stream, s.waits, std::chrono::steady_clock::now(), s.capture, 0}, hipSuccess) : hipErrorInvalidHandle;
    });
}

hipError_t hipEventQuery(hipEvent_t event) {
    if (!event) return answer(hipErrorInvalidHandle);
    return on(event->stream, [&](Stream& s) {
        if (is_active(s)) return s.capture->invalidated = true, hipErrorCapturedEvent;
        if (hipError_t status = capture_refusal()) return status;
        return is_pending(event) ? hipErrorNotReady : hipSuccess;
    });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    return !event ? answer(hipErrorInvalidHandle) : is_pending(event) ? hipStreamSynchronize(event->stream) : hipSuccess;
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
    if (!start || !stop || !start->timed || !stop->timed || !start->waits || !stop->waits) return answer(hipErrorInvalidHandle);
    *milliseconds = std::chrono::duration<float, std::milli>(stop->time - start->time).count();
    return is_pending(stop) ? hipErrorNotReady : hipSuccess;
}
