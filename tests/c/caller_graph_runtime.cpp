// A graph runtime: every run makes its descriptors, calls Find and Forward with a null workspace, and then ReLU.
#include <algorithm>
#include <vector>

#include "check.h"

enum { N = 2, C = 5, K = 7, SIDE = 9, OUT = 5 };

static std::vector<double> reference(const std::vector<double> &x, const std::vector<double> &w) {
    std::vector<double> y(N * K * OUT * OUT);
    for (int at = 0; at < (int)y.size(); at++) {
        int n = at / (K * OUT * OUT), k = at / (OUT * OUT) % K;
        for (int tap = 0; tap < C * 9; tap++) {
            int row = at / OUT % OUT * 2 + tap / 3 % 3 - 1, column = at % OUT * 2 + tap % 3 - 1;
            if (row >= 0 && row < SIDE && column >= 0 && column < SIDE)
                y[at] += x[((n * C + tap / 9) * SIDE + row) * SIDE + column] * w[k * C * 9 + tap];
        }
        y[at] = std::max(y[at], 0.0);
    }
    return y;
}

// Returns the time that Find reported.
static float run(miopenHandle_t handle, Array x, Array w, Array y) {
    const int x_lens[] = {N, C, SIDE, SIDE}, w_lens[] = {K, C, 3, 3};
    const float one = 1, zero = 0;
    miopenConvolutionDescriptor_t conv;
    miopenActivationDescriptor_t relu;
    OK(miopenCreateConvolutionDescriptor(&conv));
    OK(miopenInitConvolutionDescriptor(conv, miopenConvolution, 1, 1, 2, 2, 1, 1));
    OK(miopenCreateActivationDescriptor(&relu));
    OK(miopenSetActivationDescriptor(relu, miopenActivationRELU, 0, 0, 0));
    auto xDesc = describe(miopenFloat, 4, x_lens, nullptr), wDesc = describe(miopenFloat, 4, w_lens, nullptr);
    int lens[4], count = 0;
    OK(miopenGetConvolutionForwardOutputDim(conv, xDesc, wDesc, lens, lens + 1, lens + 2, lens + 3));
    auto yDesc = describe(miopenFloat, 4, lens, nullptr);

    miopenConvAlgoPerf_t best;
    OK(miopenFindConvolutionForwardAlgorithm(handle, xDesc, x.data, wDesc, w.data, conv, yDesc, y.data, 1, &count,
                                             &best,
                                             nullptr, 0, false));
    CHECK(count == 1);
    OK(miopenConvolutionForward(handle, &one, xDesc, x.data, wDesc, w.data, conv, best.fwd_algo, &zero, yDesc, y.data,
                                nullptr, 0));
    OK(miopenActivationForward(handle, relu, &one, yDesc, y.data, &zero, yDesc, y.data));
    OK(miopenDestroyActivationDescriptor(relu));
    OK(miopenDestroyConvolutionDescriptor(conv));
    return best.time;
}

int main() {
    std::vector<double> x(N * C * SIDE * SIDE), w(K * C * 9);
    Array weights = filled(miopenFloat, 0, w.size());
    float first_time = 0;
    for (int round = 0; round < 4; round++) {
        miopenHandle_t handle;
        OK(miopenCreate(&handle));
        // The weights change under one pointer.
        small_integers(x.data(), x.size());
        small_integers(w.data(), w.size());
        OK(hipMemcpyDtoD(weights.data, upload(miopenFloat, w.data(), w.size()).data, w.size() * sizeof(float)));
        auto expected = reference(x, w);
        Array y = filled(miopenFloat, NAN, expected.size());
        float time = run(handle, upload(miopenFloat, x.data(), x.size()), weights, y);
        CLOSE(y, expected.data(), expected.size(), 1e-4 * *std::max_element(expected.begin(), expected.end()));
        // A repeated Find measures nothing, so it repeats its figure to the bit.
        if (round == 0) first_time = time;
        CHECK(time == first_time);
        OK(miopenDestroy(handle));
    }
    return finish();
}
