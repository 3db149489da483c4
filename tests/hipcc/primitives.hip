// rocPRIM's scans, which use data-parallel primitives, assembly for 128-bit atomics, and blocks that wait for others.

#include <hipcub/block/block_radix_sort.hpp>
#include <numeric>
#include <rocprim/device/device_scan.hpp>

#include "check.h"

__device__ int sorted(int t) {
    using Sort = hipcub::BlockRadixSort<int, 128, 1>;
    __shared__ Sort::TempStorage storage;
    int keys[] = {t * 37 % 128 - 50};
    Sort(storage).Sort(keys);
    return keys[0];
}

int main() {
    EACH_THREAD(128, sorted(t), t - 50);

    std::vector<long> values(100000);
    for (size_t i = 0; i < values.size(); i++) values[i] = (i * 7919 % 1000) << 24;
    Array<long> in(values), out(values.size());
    size_t bytes;
    OK(rocprim::inclusive_scan(nullptr, bytes, in.data, out.data, values.size()));
    Array<char> scratch(bytes);
    OK(rocprim::inclusive_scan(scratch.data, bytes, in.data, out.data, values.size()));
    std::partial_sum(values.begin(), values.end(), values.begin());
    CHECK(out.read() == values);
    return failures != 0;
}
