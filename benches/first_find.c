/* first_find TYPE LAYOUT DIRECTION N C K SIDE FILTER STRIDE GROUPS
 * prints the milliseconds of a process's first Find and of the call after it, and then the same with one more image. */
#include <hip/hip_runtime_api.h>
#include <miopen/miopen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/common.h"
#include "support/tensor.h"

int main(int argc, char **argv) {
    if (argc != 11) return fputs("usage: first_find f32|f16 nchw|nhwc fwd|bwd|wrw N C K SIDE FILTER STRIDE GROUPS\n", stderr), 2;
    Format format = {strcmp(argv[1], "f16") ? miopenFloat : miopenHalf,
                     strcmp(argv[2], "nhwc") ? miopenTensorNCHW : miopenTensorNHWC};
    int n = atoi(argv[4]), c = atoi(argv[5]), k = atoi(argv[6]), side = atoi(argv[7]), filter = atoi(argv[8]);
    int stride = atoi(argv[9]), groups = atoi(argv[10]), found;
    if (stride < 1 || groups < 1) return fputs("STRIDE and GROUPS are at least 1\n", stderr), 2;
    int pad = filter / 2, out = (side + 2 * pad - filter) / stride + 1;

    miopenHandle_t miopen;
    miopenConvolutionDescriptor_t convolution;
    miopenConvAlgoPerf_t best;
    CHECK(miopenCreate(&miopen));
    CHECK(miopenCreateConvolutionDescriptor(&convolution));
    CHECK(miopenInitConvolutionDescriptor(convolution, miopenConvolution, pad, pad, stride, stride, 1, 1));
    CHECK(miopenSetConvolutionGroupCount(convolution, groups));
    Tensor w = tensor_new((Shape){k, c / groups, filter, filter}, format);

    for (int images = n; images < n + 2; images++) {
        Tensor x = tensor_new((Shape){images, c, side, side}, format), y = tensor_new((Shape){images, k, out, out}, format);
        CHECK(hipDeviceSynchronize());
        double start = seconds();
#define FIND(name, a, b, result) name(miopen, ARG(a), ARG(b), convolution, ARG(result), 1, &found, &best, NULL, 0, false)
        CHECK(!strcmp(argv[3], "bwd")   ? FIND(miopenFindConvolutionBackwardDataAlgorithm, y, w, x)
              : !strcmp(argv[3], "wrw") ? FIND(miopenFindConvolutionBackwardWeightsAlgorithm, y, x, w)
                                        : FIND(miopenFindConvolutionForwardAlgorithm, x, w, y));
        double searched = seconds();
        const float one = 1, zero = 0;
#define CALL(name, a, b, algorithm, result) name(miopen, &one, ARG(a), ARG(b), convolution, best.algorithm, &zero, ARG(result), NULL, 0)
        CHECK(!strcmp(argv[3], "bwd")   ? CALL(miopenConvolutionBackwardData, y, w, bwd_data_algo, x)
              : !strcmp(argv[3], "wrw") ? CALL(miopenConvolutionBackwardWeights, y, x, bwd_weights_algo, w)
                                        : CALL(miopenConvolutionForward, x, w, fwd_algo, y));
        CHECK(hipDeviceSynchronize());
        printf(" %6.0f %6.0f", 1e3 * (searched - start), 1e3 * (seconds() - searched));
    }
    return 0;
}
