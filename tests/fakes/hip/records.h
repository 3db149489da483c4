// What the HIP double tells a test.
#pragma once

#include <string>
#include <vector>

struct ihipStream_t;

namespace hip_double {

// A launch, copy or fill that was queued, or the name of a call that allocates, loads or waits.
struct Record {
    std::string name;
    ihipStream_t* stream;
    int device;
    bool is_launch;
    // Whether the launch came with events, as it does when a library times it.
    bool timed;
};

// What has happened since the last call.
std::vector<Record> take_records();

}  // namespace hip_double
