// What the files of the emulated driver share.
#pragma once

#include <stdint.h>

#include <functional>

#include "emulator.h"

namespace emulator {

enum Status {
    OK = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_IMAGE = 200, INVALID_CONTEXT = 201, INVALID_HANDLE = 400, NOT_FOUND = 500,
    OUT_OF_RESOURCES = 701, PEER_ALREADY_ENABLED = 704, PEER_NOT_ENABLED = 705, COOPERATIVE_LAUNCH_TOO_LARGE = 720,
    NOT_SUPPORTED = 801, CAPTURE_UNSUPPORTED = 900,
    CAPTURE_INVALIDATED = 901, CAPTURE_UNMATCHED = 903, CAPTURE_UNJOINED = 904, CAPTURE_IMPLICIT = 906
};

struct Stream {
    unsigned flags;
    int priority;
    uint64_t id;
    uintptr_t context;
};

// A context is its device's ordinal plus one.
inline thread_local uintptr_t context;

// Answers a call that needs a current context.
template <class Work> int in_context(Work work) { return context ? (work(), OK) : INVALID_CONTEXT; }

inline bool is_limited() { return setting("EMULATOR_LIMITED", 0); }
inline int sm_count() { return setting("EMULATOR_PROCESSORS", 3); }
inline int shared_limit() { return setting("EMULATOR_CAPABILITY", 0) >= 90 ? 227 << 10 : 64 << 10; }

// Counts something that needs device memory, and says whether a test wants it refused.
bool runs_out();

bool is_capturing(Stream* stream);
// Does a step now, or adds it to the stream's capture.
int queue(Stream* stream, std::function<void()> step);
// These three invalidate a capture that forbids them.
int wait_for(Stream* stream);
int wait_for_device();
int outside_captures();
// Events carry a capture from stream to stream.
void note_record(const void* event, Stream* stream);
void note_wait(Stream* stream, const void* event);

}  // namespace emulator
