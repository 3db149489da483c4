// An emulated GPU: one library that stands in for NVIDIA's driver and for NVRTC. It compiles our kernels with the host's
// C++ compiler and runs their threads as coroutines, so that their logic is tested on a machine with no GPU.
//
// EMULATOR_WAVE sets the wave size (32 or 64), and EMULATOR_CAPABILITY the compute capability (such as 90). The
// default, 0, keeps to the portable kernels and to 64 KB of shared memory. There are two devices.
// EMULATOR_PROCESSORS sets how many processors they report.
// A test can have it run out of memory, through `emulator_memory_runs_out`.
#pragma once

#include <stddef.h>

namespace emulator {

int setting(const char* name, int otherwise);

struct Place {
    size_t offset, bytes;
};

// What compiled code tells the driver about a kernel. `run` takes the arguments packed like a struct.
struct Entry {
    void (*run)(const void* packed);
    size_t count;
    Place arguments[32];
};

struct Sizes {
    unsigned x, y, z;
};

// Of the launch that is running.
extern thread_local struct Shape {
    Sizes grid, block;
} shape;

// Runs one block after another on the calling thread, or each block of a cooperative launch on a thread of its own.
void run_grid(void (*kernel)(const void*), const void* params, unsigned blocks, unsigned threads, size_t shared_bytes, bool is_cooperative);

}  // namespace emulator
