// What the emulated driver puts in a CUtensorMap.
#pragma once

namespace emulator {

// Strides are in bytes, and a box has `counts` elements that are `steps` apart.
struct TensorMap {
    unsigned long long address, strides[5];
    unsigned lens[5];
    unsigned short counts[5], steps[5];
};

}  // namespace emulator
