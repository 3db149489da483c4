// The driver's stream capture. A graph is a list of closures.

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "driver.h"

namespace emulator {

struct Graph {
    unsigned long long id;
    Stream* origin;
    int mode;
    std::thread::id thread;
    bool invalidated;
    std::vector<std::function<void()>> steps;
    // The streams whose last step the origin does not yet follow.
    std::set<Stream*> unjoined;
};

namespace {

enum Mode { GLOBAL, THREAD_LOCAL, RELAXED };

std::recursive_mutex lock;
auto& capturing = *new std::map<Stream*, std::shared_ptr<Graph>>;
auto& captured_events = *new std::map<const void*, std::pair<std::weak_ptr<Graph>, Stream*>>;
thread_local int mode;

std::shared_ptr<Graph> capture_on(Stream* stream) {
    std::lock_guard held(lock);
    return capturing.count(stream) ? capturing[stream] : nullptr;
}

template <class Forbids> int refuse(int status, Forbids forbids) {
    std::lock_guard held(lock);
    bool is_refused = false;
    for (auto& [stream, graph] : capturing) {
        if (forbids(stream, *graph)) is_refused = graph->invalidated = true;
    }
    return is_refused ? status : OK;
}

// The null stream waits for blocking streams.
int refuse_implicit(Stream* used) {
    auto is_blocking = [](Stream* stream, Graph&) { return (uintptr_t)stream <= 2 || !stream->flags; };
    return (uintptr_t)used < 2 ? refuse(CAPTURE_IMPLICIT, is_blocking) : OK;
}

}  // namespace

bool is_capturing(Stream* stream) { return capture_on(stream) != nullptr; }

int queue(Stream* stream, std::function<void()> step) {
    auto graph = capture_on(stream);
    if (int status = refuse_implicit(stream)) return status;
    if (!graph) return in_context(step);
    if (graph->invalidated) return CAPTURE_INVALIDATED;
    graph->unjoined.insert(stream);
    return graph->steps.push_back(step), OK;
}

int wait_for(Stream* stream) {
    if (int status = refuse(CAPTURE_UNSUPPORTED, [&](Stream* other, Graph&) { return other == stream; })) return status;
    if (int status = refuse_implicit(stream)) return status;
    return context ? outside_captures() : INVALID_CONTEXT;
}

int wait_for_device() { return context ? refuse(CAPTURE_UNSUPPORTED, [](Stream*, Graph&) { return true; }) : INVALID_CONTEXT; }

int outside_captures() {
    return refuse(CAPTURE_UNSUPPORTED, [](Stream*, Graph& graph) {
        if (mode == RELAXED || graph.mode == RELAXED) return false;
        return (mode == GLOBAL && graph.mode == GLOBAL) || graph.thread == std::this_thread::get_id();
    });
}

void note_record(const void* event, Stream* stream) {
    std::lock_guard held(lock);
    if (auto graph = capture_on(stream)) captured_events[event] = {graph, stream};
    else captured_events.erase(event);
}

void note_wait(Stream* stream, const void* event) {
    std::lock_guard held(lock);
    if (!captured_events.count(event)) return;
    auto [weak, recorder] = captured_events[event];
    auto graph = weak.lock();
    if (!graph || capture_on(graph->origin) != graph) return;
    capturing[stream] = graph;
    if (stream == graph->origin) graph->unjoined.erase(recorder);
}

extern "C" {

using Handle = std::shared_ptr<Graph>;

int cuStreamBeginCapture_v2(Stream* stream, int mode) {
    static std::atomic<unsigned> serial;
    std::lock_guard held(lock);
    return capturing[stream] = Handle(new Graph{++serial, stream, mode, std::this_thread::get_id(), false, {}, {}}), OK;
}

int cuStreamEndCapture(Stream* stream, Handle** made) {
    std::lock_guard held(lock);
    Handle graph = capture_on(stream);
    if (graph->origin != stream) return CAPTURE_UNMATCHED;
    for (auto at = capturing.begin(); at != capturing.end();) at = at->second == graph ? capturing.erase(at) : ++at;
    graph->unjoined.erase(stream);
    return graph->invalidated ? CAPTURE_INVALIDATED : graph->unjoined.size() ? CAPTURE_UNJOINED : (*made = new Handle(graph), OK);
}

int cuStreamGetCaptureInfo(Stream* stream, int* status, unsigned long long* id) {
    Handle graph = capture_on(stream);
    return *status = graph ? 1 + graph->invalidated : 0, *id = graph && !graph->invalidated ? graph->id : 0, OK;
}

int cuStreamIsCapturing(Stream* stream, int* status) {
    unsigned long long id;
    return cuStreamGetCaptureInfo(stream, status, &id);
}

int cuThreadExchangeStreamCaptureMode(int* other) { return std::swap(mode, *other), OK; }
int cuGraphInstantiateWithFlags(Handle** instance, Handle* graph, unsigned long long) { return runs_out() ? OUT_OF_MEMORY : (*instance = new Handle(*graph), OK); }
int cuGraphDestroy(Handle* graph) { return delete graph, OK; }
int cuGraphExecDestroy(Handle* instance) { return delete instance, OK; }
int cuGraphLaunch(Handle* instance, Stream*) { return in_context([&] { for (auto& step : (*instance)->steps) step(); }); }
}

}  // namespace emulator
