// A `contiguous` step over permuted, sliced and broadcast views, of every element size and rank.
#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "check.h"

static std::mt19937 generator(1);

static int below(int limit) { return generator() % limit; }

static void check_view(miopenHandle_t handle, miopenDataType_t type, int rank) {
    std::vector<int> lens(rank), strides(rank), order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), generator);
    size_t size = element_size(type), elements = 1, span = 1, start = below(3);
    for (int dim : order) {
        int step = below(4) ? 1 : 2;
        lens[dim] = 1 + below(rank <= 2 ? 150 : rank <= 4 ? 9 : 3);
        strides[dim] = below(6) ? span * step : 0;
        span *= strides[dim] ? lens[dim] * step : 1;
        elements *= lens[dim];
    }

    // Random bits hold signalling NaNs and subnormals, which must survive.
    std::vector<unsigned char> source((start + span) * size), expected(elements * size), got(expected.size());
    for (auto &byte : source) byte = generator();
    for (size_t index = 0; index < elements; index++) {
        size_t offset = start, rest = index;
        for (int dim = rank - 1; dim >= 0; rest /= lens[dim--]) offset += rest % lens[dim] * strides[dim];
        memcpy(&expected[index * size], &source[offset * size], size);
    }

    auto *x = (char *)allocate(source.size()), *y = (char *)allocate(got.size());
    OK(hipMemcpy(x, source.data(), source.size(), hipMemcpyHostToDevice));
    OK(anyroc_contiguous(handle, describe(type, rank, lens.data(), strides.data()), x + start * size,
                         describe(type, rank, lens.data(), nullptr), y));
    OK(hipMemcpy(got.data(), y, got.size(), hipMemcpyDeviceToHost));
    CHECK(got == expected);
}

int main() {
    miopenHandle_t handle;
    OK(miopenCreate(&handle));
    for (auto type : {miopenFloat8_fnuz, miopenHalf, miopenFloat, miopenDouble})
        for (int rank = 1; rank <= 8; rank++)
            for (int repeat = 0; repeat < 8; repeat++) check_view(handle, type, rank);
    OK(miopenDestroy(handle));
    return finish();
}
